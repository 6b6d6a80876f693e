#include "queue.h"

#include <cryptodev_pmd.h>
#include <rte_malloc.h>
#include <rte_prefetch.h>
#include <rte_ring.h>

#include "scattered.h"
#include "shortcut.h"

/* Enough to stage 28 jumbo frames in one batch. */
#define SCRATCH_SIZE (256 * 1024)

struct queue {
	/* The enqueueing thread's side. */
	struct rte_ring *waiting;
	uint64_t enqueued, refused;

	/* The dequeueing thread's side. */
	alignas(RTE_CACHE_LINE_SIZE) uint64_t dequeued;
	uint64_t failed;
	unsigned int max_batch;
	/* The last batch's operations. Those from `next` on have not been dequeued yet. */
	unsigned int next, count;
	struct rte_crypto_op *ops[BATCH_MAX];
	/* For an operation that brings its transforms and no session. */
	struct session *own_session;
	struct batch batch;
	alignas(RTE_CACHE_LINE_SIZE) uint8_t scratch[SCRATCH_SIZE];
};

struct queue *
queue_create(uint32_t descriptors, unsigned int max_batch, int socket_id)
{
	ssize_t ring_size = rte_ring_get_memsize(rte_align32pow2(descriptors + 1));
	struct queue *queue = rte_zmalloc_socket(NULL, sizeof(*queue), RTE_CACHE_LINE_SIZE, socket_id);

	if (queue == NULL)
		return NULL;
	queue->waiting = rte_zmalloc_socket(NULL, ring_size, RTE_CACHE_LINE_SIZE, socket_id);
	queue->own_session = rte_zmalloc_socket(NULL, session_size(), RTE_CACHE_LINE_SIZE, socket_id);
	if (queue->waiting == NULL || queue->own_session == NULL ||
	    rte_ring_init(queue->waiting, "combcrypt", descriptors,
			  RING_F_SP_ENQ | RING_F_SC_DEQ | RING_F_EXACT_SZ) != 0) {
		queue_free(queue);
		return NULL;
	}
	queue->max_batch = max_batch;
	batch_init(&queue->batch, queue->scratch, sizeof(queue->scratch));
	return queue;
}

void
queue_free(struct queue *queue)
{
	if (queue == NULL)
		return;
	rte_free(queue->waiting);
	rte_free(queue->own_session);
	rte_free(queue);
}

static void
add_with_session(struct batch *batch, unsigned int index, const struct rte_crypto_op *op,
	const struct session *session)
{
	const struct rte_crypto_sym_op *sym = op->sym;
	const struct rte_mbuf *src = sym->m_src, *dst = sym->m_dst != NULL ? sym->m_dst : src;
	struct request request = {
		.session = session,
		.index = index,
		.cipher_iv = rte_crypto_op_ctod_offset(op, const uint8_t *, session->cipher.iv_offset),
		.auth_iv = rte_crypto_op_ctod_offset(op, const uint8_t *, session->auth.iv_offset),
	};

	if (session->shape == SHAPE_AEAD) {
		request.cipher = (struct range){ sym->aead.data.offset, sym->aead.data.length };
		request.auth = request.cipher;
		request.aad = sym->aead.aad.data;
		request.digest = sym->aead.digest.data;
	} else {
		request.cipher = (struct range){ sym->cipher.data.offset, sym->cipher.data.length };
		request.auth = (struct range){ sym->auth.data.offset, sym->auth.data.length };
		request.digest = sym->auth.digest.data;
		if (session->shape == SHAPE_CIPHER)
			request.auth = request.cipher;
		else if (session->shape == SHAPE_AUTH)
			request.cipher = request.auth;
	}

	if (unlikely(src == NULL || !request_is_valid(&request))) {
		batch->status[index] = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	} else if (likely(request_end(&request) <= RTE_MIN(src->data_len, dst->data_len) &&
			  ((src == dst && src->nb_segs == 1) || !request_authenticates_plaintext(&request)))) {
		request_add_contiguous(batch, &request, rte_pktmbuf_mtod(src, const uint8_t *),
			rte_pktmbuf_mtod(dst, uint8_t *), 0);
	} else {
		scattered_add(batch, request, chain_of_mbuf(src), chain_of_mbuf(dst));
	}
}

/* The queue pair has room for one such session, so the batch runs before it is wiped. */
static void
add_sessionless(struct queue *queue, unsigned int index, const struct rte_crypto_op *op)
{
	if (session_init(queue->own_session, op->sym->xform) != 0) {
		queue->batch.status[index] = RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
		return;
	}
	add_with_session(&queue->batch, index, op, queue->own_session);
	batch_run(&queue->batch);
	session_clear(queue->own_session);
}

static __rte_noinline void
add_any_op(struct queue *queue, unsigned int index)
{
	const struct rte_crypto_op *op = queue->ops[index];
	struct batch *batch = &queue->batch;

	if (op->type != RTE_CRYPTO_OP_TYPE_SYMMETRIC)
		batch->status[index] = RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	else if (op->sess_type == RTE_CRYPTO_OP_WITH_SESSION && op->sym->session != NULL &&
		 session_is_usable(CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session)))
		add_with_session(batch, index, op, CRYPTODEV_GET_SYM_SESS_PRIV(op->sym->session));
	else if (op->sess_type == RTE_CRYPTO_OP_SESSIONLESS)
		add_sessionless(queue, index, op);
	else
		batch->status[index] = RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
}

static void
process_next_batch(struct queue *queue)
{
	unsigned int count =
		rte_ring_sc_dequeue_burst(queue->waiting, (void **)queue->ops, queue->max_batch, NULL);

	queue->next = 0;
	queue->count = count;
	if (count == 0)
		return;
	/* With many associations these miss the cache. In a loop this short, their misses overlap. */
	for (unsigned int i = 0; i < count; i++) {
		const struct rte_crypto_sym_op *sym = queue->ops[i]->sym;

		rte_prefetch0(RTE_PTR_ADD(sym->session, offsetof(struct rte_cryptodev_sym_session, driver_priv_data)));
		rte_prefetch0(sym->m_src);
	}
	for (unsigned int i = 0; (i = shortcut_add(&queue->batch, queue->ops, i, count)) < count; i++)
		add_any_op(queue, i);
	batch_run(&queue->batch);
}

uint16_t
queue_enqueue(void *opaque, struct rte_crypto_op **ops, uint16_t count)
{
	struct queue *queue = opaque;
	unsigned int taken = rte_ring_sp_enqueue_burst(queue->waiting, (void **)ops, count, NULL);

	queue->enqueued += taken;
	queue->refused += count - taken;
	return taken;
}

uint16_t
queue_dequeue(void *opaque, struct rte_crypto_op **ops, uint16_t count)
{
	struct queue *queue = opaque;
	unsigned int given = 0, failed = 0;

	while (given < count) {
		unsigned int next, ready;

		if (queue->next == queue->count)
			process_next_batch(queue);
		next = queue->next;
		ready = RTE_MIN(queue->count - next, count - given);
		if (ready == 0)
			break;
		for (unsigned int i = 0; i < ready; i++) {
			struct rte_crypto_op *op = queue->ops[next + i];
			uint8_t status = queue->batch.status[next + i];

			op->status = status;
			failed += status != RTE_CRYPTO_OP_STATUS_SUCCESS;
			ops[given + i] = op;
		}
		queue->next = next + ready;
		given += ready;
	}
	queue->dequeued += given;
	queue->failed += failed;
	return given;
}

void
queue_add_stats(const struct queue *queue, struct rte_cryptodev_stats *total)
{
	total->enqueued_count += queue->enqueued;
	total->enqueue_err_count += queue->refused;
	total->dequeued_count += queue->dequeued;
	total->dequeue_err_count += queue->failed;
}

void
queue_reset_stats(struct queue *queue)
{
	queue->enqueued = 0;
	queue->refused = 0;
	queue->dequeued = 0;
	queue->failed = 0;
}
