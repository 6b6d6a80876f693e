/*
 * A request is an operation in the form that queue pairs and the CPU-crypto call share. This
 * file turns one whose data is contiguous into jobs. It is inline, since it runs for each packet.
 */

#ifndef COMBCRYPT_PMD_REQUEST_H
#define COMBCRYPT_PMD_REQUEST_H

#include <string.h>

#include "batch.h"
#include "job.h"

/* Bytes of a packet. */
struct range {
	uint32_t offset, len;
};

struct request {
	const struct session *session;
	/* The operation's place in the batch. */
	unsigned int index;
	/* A session with one step has that step's range in both. */
	struct range cipher, auth;
	const uint8_t *cipher_iv, *auth_iv, *aad;
	uint8_t *digest;
};

static inline uint64_t
range_end(struct range range)
{
	return (uint64_t)range.offset + range.len;
}

static inline uint32_t
request_start(const struct request *request)
{
	return RTE_MIN(request->cipher.offset, request->auth.offset);
}

static inline uint64_t
request_end(const struct request *request)
{
	return RTE_MAX(range_end(request->cipher), range_end(request->auth));
}

/* The checks that must come before any buffer is written. The library makes the others. */
static __rte_always_inline bool
request_is_valid(const struct request *request)
{
	const struct session *session = request->session;

	return session_takes_length(session, request->cipher.len) &&
		(request->digest != NULL || session->digest_len == 0) &&
		(request->aad != NULL || session->aad_len == 0);
}

/* Whether the digest is of the plaintext, so that it may itself be encrypted. */
static inline bool
request_authenticates_plaintext(const struct request *request)
{
	const struct session *session = request->session;

	return session->shape == (session->verifies ? SHAPE_CIPHER_THEN_AUTH : SHAPE_AUTH_THEN_CIPHER);
}

static __rte_always_inline combcrypt_job *
add_job(struct round *round, unsigned int owner, const struct step *step, struct bytes nonce,
	struct bytes aad, struct bytes input, struct bytes output, struct bytes tag)
{
	unsigned int index = round->job_count++;

	round->owners[index] = owner;
	job_fill(&round->jobs[index], step, nonce, aad, input, output, tag);
	return &round->jobs[index];
}

/* Gives the round's next job a digest in the batch's memory. */
static __rte_always_inline uint8_t *
hold_digest(struct round *round, const struct request *request)
{
	struct held_digest *held = &round->held[round->held_count++];

	held->theirs = request->digest;
	held->len = request->session->digest_len;
	held->compare = request->session->verifies;
	held->job = round->job_count;
	return held->bytes;
}

/*
 * cryptodev lets a digest lie inside the data, which the library refuses. So such a digest is
 * copied: before the job if it is checked, and after the job if it is made.
 */
static __rte_always_inline combcrypt_job *
add_aead_job(struct batch *batch, const struct request *request, struct bytes input, struct bytes output)
{
	const struct session *session = request->session;
	struct bytes tag = { request->digest, session->digest_len };
	struct bytes nonce = { request->cipher_iv + session->iv_skip, session->cipher.iv_len };
	struct bytes aad = { RTE_PTR_ADD(request->aad, session->aad_skip), session->aad_len };

	if (unlikely(bytes_overlap(tag, input) || bytes_overlap(tag, output)))
		tag.data = session->verifies ? memcpy(batch->blocks[request->index], tag.data, tag.len) :
			hold_digest(&batch->rounds[0], request);
	return add_job(&batch->rounds[0], request->index, &session->cipher, nonce, aad, input, output, tag);
}

static __rte_always_inline void
add_auth_job(struct round *round, const struct request *request, struct bytes data)
{
	const struct session *session = request->session;
	struct bytes tag = { request->digest, session->digest_len };

	/* The library neither cuts nor checks a plain hash. */
	if (session->auth_kind == AUTH_HASH && (session->verifies || tag.len < session->full_digest_len))
		tag = (struct bytes){ hold_digest(round, request), session->full_digest_len };
	else if (unlikely(bytes_overlap(tag, data)) && !session->verifies)
		tag.data = hold_digest(round, request);

	if (session->auth_kind == AUTH_GMAC)
		add_job(round, request->index, &session->auth,
			(struct bytes){ request->auth_iv, session->auth.iv_len }, data, NO_BYTES, NO_BYTES, tag);
	else
		add_job(round, request->index, &session->auth, NO_BYTES, NO_BYTES, data, NO_BYTES, tag);
}

static __rte_always_inline void
add_cipher_job(struct batch *batch, struct round *round, const struct request *request,
	struct bytes input, struct bytes output)
{
	const struct session *session = request->session;
	struct bytes iv = job_cipher_iv(session, request->cipher_iv, batch->blocks[request->index]);

	add_job(round, request->index, &session->cipher, iv, NO_BYTES, input, output, NO_BYTES);
}

/* The parts of the authenticated range before and after the cipher's. Either may be empty. */
static inline void
request_clear_parts(const struct request *request, struct range parts[2])
{
	struct range auth = request->auth;
	uint64_t head_end = RTE_MIN(range_end(auth), request->cipher.offset);
	uint64_t tail_start = RTE_MAX(range_end(request->cipher), auth.offset);

	parts[0] = (struct range){ auth.offset, head_end > auth.offset ? head_end - auth.offset : 0 };
	parts[1] = (struct range){ RTE_MIN(tail_start, range_end(auth)),
		range_end(auth) > tail_start ? range_end(auth) - tail_start : 0 };
}

/*
 * Adds the jobs of a valid request. `src` and `dst` point to the packets' bytes at offset `base`,
 * and the request's ranges are contiguous behind them. They are equal for work in place.
 */
static __rte_always_inline void
request_add_contiguous(struct batch *batch, const struct request *request, const uint8_t *src,
	uint8_t *dst, uint32_t base)
{
	const struct session *session = request->session;
	struct round *first = &batch->rounds[0], *second = &batch->rounds[1];
	uint32_t cipher_at = request->cipher.offset - base, auth_at = request->auth.offset - base;
	struct bytes input = { src + cipher_at, request->cipher.len };
	struct bytes output = { dst + cipher_at, request->cipher.len };
	struct bytes auth_data = { src + auth_at, request->auth.len };

	if (session->shape == SHAPE_AEAD) {
		add_aead_job(batch, request, input, output);
		return;
	}

	/* A digest that is made second is of the output, which then needs the clear bytes too. */
	if (unlikely(src != dst) && session->shape == SHAPE_CIPHER_THEN_AUTH) {
		struct range parts[2];

		request_clear_parts(request, parts);
		for (unsigned int i = 0; i < RTE_DIM(parts); i++)
			memmove(dst + (parts[i].offset - base), src + (parts[i].offset - base), parts[i].len);
		auth_data.data = dst + auth_at;
	}

	if (session->cipher.key == NULL) {
		if (src != dst && session->shape != SHAPE_AUTH)
			memmove(dst + cipher_at, input.data, input.len);
		if (session->auth.key == NULL)
			batch->status[request->index] = RTE_CRYPTO_OP_STATUS_SUCCESS;
		else
			add_auth_job(first, request, auth_data);
	} else if (session->shape == SHAPE_CIPHER) {
		add_cipher_job(batch, first, request, input, output);
	} else {
		bool cipher_first = session->shape == SHAPE_CIPHER_THEN_AUTH;

		add_cipher_job(batch, cipher_first ? first : second, request, input, output);
		add_auth_job(cipher_first ? second : first, request, auth_data);
	}
}

#endif
