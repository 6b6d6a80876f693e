#include "shortcut.h"

#include <cryptodev_pmd.h>

#include "job.h"

static __rte_always_inline bool
find_range(const struct rte_mbuf *mbuf, uint32_t offset, uint32_t len, struct bytes *range)
{
	*range = (struct bytes){ rte_pktmbuf_mtod_offset(mbuf, uint8_t *, offset), len };
	return (uint64_t)offset + len <= mbuf->data_len;
}

static __rte_always_inline bool
fill_aead(combcrypt_job *job, const struct rte_crypto_op *op, const struct session *session)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	const uint8_t *iv = rte_crypto_op_ctod_offset(op, const uint8_t *, session->cipher.iv_offset);
	struct bytes data, tag = { sym->aead.digest.data, session->digest_len };

	if (unlikely(!find_range(sym->m_src, sym->aead.data.offset, sym->aead.data.length, &data) ||
		     bytes_overlap(tag, data) || (sym->aead.aad.data == NULL && session->aad_len > 0)))
		return false;
	job_fill(job, &session->cipher, (struct bytes){ iv + session->iv_skip, session->cipher.iv_len },
		(struct bytes){ RTE_PTR_ADD(sym->aead.aad.data, session->aad_skip), session->aad_len },
		data, data, tag);
	return true;
}

static __rte_always_inline bool
fill_cipher_and_mac(combcrypt_job *cipher_job, combcrypt_job *mac_job, uint8_t block[16],
	const struct rte_crypto_op *op, const struct session *session)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	const uint8_t *iv = rte_crypto_op_ctod_offset(op, const uint8_t *, session->cipher.iv_offset);
	struct bytes data, tag = { sym->auth.digest.data, session->digest_len };

	/* An encrypted digest may run on into a second segment. */
	if (unlikely(sym->m_src->nb_segs > 1 ||
		     !find_range(sym->m_src, sym->auth.data.offset, sym->auth.data.length, &data) ||
		     tag.data == NULL || bytes_overlap(tag, data)))
		return false;
	job_fill(mac_job, &session->auth, NO_BYTES, NO_BYTES, data, NO_BYTES, tag);
	if (unlikely(!find_range(sym->m_src, sym->cipher.data.offset, sym->cipher.data.length, &data) ||
		     !session_takes_length(session, data.len)))
		return false;
	job_fill(cipher_job, &session->cipher, job_cipher_iv(session, iv, block), NO_BYTES, data, data, NO_BYTES);
	return true;
}

unsigned int
shortcut_add(struct batch *batch, struct rte_crypto_op *const *ops, unsigned int index, unsigned int count)
{
	struct round *first = &batch->rounds[0], *second = &batch->rounds[1];
	combcrypt_job *first_job = &first->jobs[first->job_count], *second_job = &second->jobs[second->job_count];
	uint8_t *first_owner = &first->owners[first->job_count];

	for (; index < count; index++, first_job++) {
		const struct rte_crypto_op *op = ops[index];
		const struct rte_crypto_sym_op *sym = op->sym;
		const struct session *session;

		if (unlikely(op->type != RTE_CRYPTO_OP_TYPE_SYMMETRIC || op->sess_type != RTE_CRYPTO_OP_WITH_SESSION ||
			     sym->session == NULL || sym->m_src == NULL ||
			     (sym->m_dst != NULL && sym->m_dst != sym->m_src)))
			break;
		session = CRYPTODEV_GET_SYM_SESS_PRIV(sym->session);
		if (unlikely(!session_is_usable(session)))
			break;

		if (session->shape == SHAPE_AEAD) {
			if (!fill_aead(first_job, op, session))
				break;
		} else {
			bool cipher_first = session->shape == SHAPE_CIPHER_THEN_AUTH;

			if (!session->has_cipher_and_mac ||
			    !fill_cipher_and_mac(cipher_first ? first_job : second_job,
						 cipher_first ? second_job : first_job, batch->blocks[index], op, session))
				break;
			second->owners[second->job_count++] = index;
			second_job++;
		}
		*first_owner++ = index;
	}
	first->job_count = first_job - first->jobs;
	return index;
}
