/*
 * A batch: the library's jobs for up to BATCH_MAX operations, and what is left to do after them.
 *
 * The jobs of one library call have no order, while the two steps of a chained operation do.
 * So a batch has two rounds, each of which is one call:
 *
 *	operation     0      1        2       3
 *	round 0       seal   encrypt  verify  digest
 *	round 1              sign     decrypt
 *
 * An operation's second job runs only if its first has succeeded.
 */

#ifndef COMBCRYPT_PMD_BATCH_H
#define COMBCRYPT_PMD_BATCH_H

#include <combcrypt.h>

#include "chain.h"

#define BATCH_MAX 128
#define BATCH_MAX_SEGMENTS 512
#define BATCH_MAX_DIGEST 64

/* A digest that a job has in the batch's memory, and not where the operation has it. */
struct held_digest {
	uint8_t bytes[BATCH_MAX_DIGEST];
	/* The operation's digest, which after the round is written or compared. */
	uint8_t *theirs;
	uint8_t len, job;
	bool compare;
};

struct round {
	unsigned int job_count, held_count;
	/* The operation of each job, in ascending order. */
	uint8_t owners[BATCH_MAX];
	combcrypt_job jobs[BATCH_MAX];
	struct held_digest held[BATCH_MAX];
};

/* Output in the scratch memory, which goes to its packet if the operation succeeds. */
struct staged_output {
	struct chain to;
	const uint8_t *from;
	uint32_t len;
	uint8_t owner;
};

struct batch {
	/* The caller's memory for packets that have to be copied into one piece. */
	uint8_t *scratch;
	size_t scratch_size, scratch_used;
	unsigned int staged_count, segment_count;
	/* The rte_crypto_op_status of each operation. */
	uint8_t status[BATCH_MAX];
	struct round rounds[2];
	/* An operation's counter block, or its copy of a digest that decryption would overwrite. */
	uint8_t blocks[BATCH_MAX][16];
	struct staged_output staged[BATCH_MAX];
	combcrypt_segment segments[BATCH_MAX_SEGMENTS];
};

void batch_init(struct batch *batch, uint8_t *scratch, size_t scratch_size);

/* Runs the jobs, sets the status of their operations, and empties the batch. Other statuses stay. */
void batch_run(struct batch *batch);

#endif
