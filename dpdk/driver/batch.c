#include "batch.h"

#include <string.h>

static void
empty(struct batch *batch)
{
	batch->scratch_used = 0;
	batch->staged_count = 0;
	batch->segment_count = 0;
	for (unsigned int i = 0; i < RTE_DIM(batch->rounds); i++) {
		batch->rounds[i].job_count = 0;
		batch->rounds[i].held_count = 0;
	}
}

void
batch_init(struct batch *batch, uint8_t *scratch, size_t scratch_size)
{
	batch->scratch = scratch;
	batch->scratch_size = scratch_size;
	empty(batch);
}

/* Its time depends on `len` alone. */
static bool
same_bytes(const volatile uint8_t *a, const volatile uint8_t *b, size_t len)
{
	uint8_t difference = 0;

	for (size_t i = 0; i < len; i++)
		difference |= a[i] ^ b[i];
	return difference == 0;
}

/* Returns whether every job succeeded. */
static bool
run_round(struct round *round)
{
	bool all_succeeded = combcrypt_run(round->jobs, round->job_count, NULL) == COMBCRYPT_OK;

	for (unsigned int i = 0; i < round->held_count; i++) {
		struct held_digest *held = &round->held[i];
		combcrypt_job *job = &round->jobs[held->job];

		if (job->status != COMBCRYPT_OK)
			continue;
		if (!held->compare) {
			memcpy(held->theirs, held->bytes, held->len);
		} else if (!same_bytes(held->theirs, held->bytes, held->len)) {
			job->status = COMBCRYPT_ERROR_AUTHENTICATION;
			all_succeeded = false;
		}
		explicit_bzero(held->bytes, sizeof(held->bytes));
	}
	return all_succeeded;
}

static enum rte_crypto_op_status
status_of(const combcrypt_job *job)
{
	switch (job->status) {
	case COMBCRYPT_OK:
		return RTE_CRYPTO_OP_STATUS_SUCCESS;
	case COMBCRYPT_ERROR_AUTHENTICATION:
		return RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	case COMBCRYPT_ERROR_INVALID_KEY:
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	case COMBCRYPT_ERROR_INTERNAL:
		return RTE_CRYPTO_OP_STATUS_ERROR;
	default:
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	}
}

/* Returns whether every job succeeded. */
static bool
run_first_round(struct batch *batch)
{
	struct round *round = &batch->rounds[0];
	bool succeeded = run_round(round);

	for (unsigned int i = 0, count = round->job_count; i < count; i++)
		batch->status[round->owners[i]] =
			likely(succeeded) ? RTE_CRYPTO_OP_STATUS_SUCCESS : status_of(&round->jobs[i]);
	return succeeded;
}

static void
run_second_round(struct batch *batch, bool first_succeeded)
{
	struct round *first = &batch->rounds[0], *round = &batch->rounds[1];

	/* The library refuses a job without a key, and touches none of its buffers. */
	for (unsigned int i = 0; !first_succeeded && i < round->job_count; i++)
		if (batch->status[round->owners[i]] != RTE_CRYPTO_OP_STATUS_SUCCESS)
			round->jobs[i].key = NULL;

	if (run_round(round))
		return;

	for (unsigned int i = 0, earlier = 0; i < round->job_count; i++) {
		uint8_t *status = &batch->status[round->owners[i]];

		if (round->jobs[i].status == COMBCRYPT_OK || *status != RTE_CRYPTO_OP_STATUS_SUCCESS)
			continue;
		*status = status_of(&round->jobs[i]);
		/* What the operation's first job wrote may be plaintext that has now failed its check. */
		while (first->owners[earlier] != round->owners[i])
			earlier++;
		if (first->jobs[earlier].output_len > 0)
			memset(first->jobs[earlier].output, 0, first->jobs[earlier].output_len);
	}
}

void
batch_run(struct batch *batch)
{
	bool succeeded = run_first_round(batch);

	if (batch->rounds[1].job_count > 0)
		run_second_round(batch, succeeded);

	for (unsigned int i = 0; i < batch->staged_count; i++) {
		const struct staged_output *staged = &batch->staged[i];

		if (batch->status[staged->owner] == RTE_CRYPTO_OP_STATUS_SUCCESS)
			chain_write(staged->to, staged->from, staged->len);
	}
	if (batch->scratch_used > 0)
		explicit_bzero(batch->scratch, batch->scratch_used);
	empty(batch);
}
