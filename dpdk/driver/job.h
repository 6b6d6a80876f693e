/* Fills one of the library's jobs. */

#ifndef COMBCRYPT_PMD_JOB_H
#define COMBCRYPT_PMD_JOB_H

#include <string.h>

#include <rte_byteorder.h>

#include "session.h"

struct bytes {
	const uint8_t *data;
	size_t len;
};

#define NO_BYTES ((struct bytes){ NULL, 0 })

/* It may also be true of an empty buffer that lies within the other. */
static inline bool
bytes_overlap(struct bytes a, struct bytes b)
{
	return (uintptr_t)a.data - (uintptr_t)b.data + a.len - 1 < a.len + b.len - 1;
}

/* Sets each field by itself, since clearing the job first would double the cost. */
static __rte_always_inline void
job_fill(combcrypt_job *job, const struct step *step, struct bytes nonce, struct bytes aad,
	struct bytes input, struct bytes output, struct bytes tag)
{
	job->op = step->op;
	job->key = step->key;
	job->nonce = nonce.data;
	job->nonce_len = nonce.len;
	job->aad = aad.data;
	job->aad_len = aad.len;
	job->input = input.data;
	job->input_len = input.len;
	job->output = (uint8_t *)(uintptr_t)output.data;
	job->output_len = output.len;
	job->tag = (uint8_t *)(uintptr_t)tag.data;
	job->tag_len = tag.len;
	job->suffix = NULL;
	job->suffix_len = 0;
	job->segments = NULL;
	job->segment_count = 0;
}

/* A cipher's IV as the library takes it. One that lacks its counter is completed in `block`. */
static __rte_always_inline struct bytes
job_cipher_iv(const struct session *session, const uint8_t *iv, uint8_t block[16])
{
	const rte_be32_t one = RTE_BE32(1);

	if (!session->short_counter)
		return (struct bytes){ iv, session->cipher.iv_len };
	memcpy(block, iv, 12);
	memcpy(block + 12, &one, 4);
	return (struct bytes){ block, 16 };
}

#endif
