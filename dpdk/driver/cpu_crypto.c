#include "cpu_crypto.h"

#include <errno.h>

#include "scattered.h"

/*
 * Callers leave uninitialised what their session has no use for, so nothing else is read. That
 * includes `dest_sgl`: the call always works in place.
 */
static void
add_packet(struct batch *batch, unsigned int index, const struct session *session,
	union rte_crypto_sym_ofs ofs, const struct rte_crypto_sym_vec *vec, uint32_t packet)
{
	const struct rte_crypto_sgl *sgl = &vec->src_sgl[packet];
	struct request request = { .session = session, .index = index };
	uint64_t len = 0;

	if (session->shape == SHAPE_AUTH)
		ofs.ofs.cipher = ofs.ofs.auth;
	else if (session->auth.key == NULL)
		ofs.ofs.auth = ofs.ofs.cipher;
	for (uint32_t i = 0; i < sgl->num; i++)
		len += sgl->vec[i].len;
	request.cipher = (struct range){ ofs.ofs.cipher.head, len - ofs.ofs.cipher.head - ofs.ofs.cipher.tail };
	request.auth = (struct range){ ofs.ofs.auth.head, len - ofs.ofs.auth.head - ofs.ofs.auth.tail };

	if (session->cipher.iv_len > 0)
		request.cipher_iv = vec->iv[packet].va;
	/* GMAC alone takes its IV from `iv`, as it does in DPDK's own drivers. */
	if (session->auth.iv_len > 0)
		request.auth_iv = (session->shape == SHAPE_AUTH ? vec->iv : vec->auth_iv)[packet].va;
	if (session->aad_len > 0)
		request.aad = vec->aad[packet].va;
	if (session->digest_len > 0)
		request.digest = vec->digest[packet].va;

	/* A head and tail that are longer than the packet give a range that ends beyond it. */
	if (len > UINT32_MAX || request_end(&request) > len || !request_is_valid(&request) ||
	    (session->cipher.iv_len > 0 && request.cipher_iv == NULL) ||
	    (session->auth.iv_len > 0 && request.auth_iv == NULL))
		batch->status[index] = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	else if (likely(sgl->num == 1))
		request_add_contiguous(batch, &request, sgl->vec->base, sgl->vec->base, 0);
	else
		scattered_add(batch, request, chain_of_sgl(sgl), chain_of_sgl(sgl));
}

uint32_t
cpu_crypto_process(const struct session *session, union rte_crypto_sym_ofs ofs,
	const struct rte_crypto_sym_vec *vec)
{
	/* Any thread may make this call, and brings no queue pair, so the memory is the stack's. */
	alignas(RTE_CACHE_LINE_SIZE) uint8_t scratch[SCATTERED_MAX_COPY];
	struct batch batch;
	uint32_t succeeded = 0;

	if (session == NULL || !session_is_usable(session)) {
		for (uint32_t i = 0; i < vec->num; i++)
			vec->status[i] = EINVAL;
		return 0;
	}

	batch_init(&batch, scratch, sizeof(scratch));
	for (uint32_t first = 0, count; first < vec->num; first += count) {
		count = RTE_MIN(vec->num - first, (uint32_t)BATCH_MAX);
		for (uint32_t i = 0; i < count; i++)
			add_packet(&batch, i, session, ofs, vec, first + i);
		batch_run(&batch);
		for (uint32_t i = 0; i < count; i++) {
			bool ok = batch.status[i] == RTE_CRYPTO_OP_STATUS_SUCCESS;

			vec->status[first + i] = ok ? 0 :
				batch.status[i] == RTE_CRYPTO_OP_STATUS_AUTH_FAILED ? EBADMSG : EINVAL;
			succeeded += ok;
		}
	}
	return succeeded;
}
