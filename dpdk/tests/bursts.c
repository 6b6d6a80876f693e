/* The data path, with full bursts that mix every algorithm, layout and fault. */

#include <rte_launch.h>

#include "case.h"
#include "harness.h"

#define SESSIONS 300
#define ROUNDS 30

static struct transforms sessions[SESSIONS];
static struct test_case cases[DESCRIPTORS];
static struct rte_crypto_op *ops[DESCRIPTORS], *returned[DESCRIPTORS];

/* Every capability has several. */
static void
create_sessions(uint8_t dev)
{
	for (unsigned int i = 0; i < SESSIONS; i++) {
		struct transforms *t = &sessions[i];

		/* The table starts with the three AEADs, which get a third of the sessions. */
		transforms_draw(t, dev, i < SESSIONS / 3 ? i % 3 : i % capability_count(dev), true);
		t->session = rte_cryptodev_sym_session_create(dev, t->chain, session_pool);
		CHECK(t->session != NULL, "capability %u is listed, but was refused", i % capability_count(dev));
	}
}

static void
free_sessions(uint8_t dev)
{
	for (unsigned int i = 0; i < SESSIONS; i++)
		CHECK(rte_cryptodev_sym_session_free(dev, sessions[i].session) == 0, "session %u", i);
}

/* With few sessions, their jobs fill the library's lanes. */
static void
create_cases(unsigned int count)
{
	unsigned int spread = one_in(2) ? SESSIONS : 4, first = random_between(0, SESSIONS - spread);

	for (unsigned int i = 0; i < count; i++) {
		struct transforms *t = &sessions[first + random_between(0, spread - 1)];

		case_create(&cases[i], t, case_draw_margins(t), one_in(3) ? random_between(1, FAULT_COUNT - 1) : NO_FAULT,
			one_in(2));
		ops[i] = cases[i].op;
		if (cases[i].fault != NO_SESSION && one_in(100)) {
			ops[i]->sess_type = RTE_CRYPTO_OP_SESSIONLESS;
			ops[i]->sym->xform = t->chain;
		}
	}
}

/* Returns how many failed. */
static unsigned int
finish_cases(unsigned int count)
{
	unsigned int failed = 0;

	for (unsigned int i = 0; i < count; i++) {
		CHECK(returned[i] == ops[i], "operation %u came back out of order", i);
		failed += !case_finish(&cases[i], returned[i]->status);
	}
	return failed;
}

/* Enqueues and dequeues in bursts of random sizes, of which each must be served in full. */
static void
pass_through(uint8_t dev, uint16_t queue, unsigned int count)
{
	unsigned long allocations_before = allocations;

	for (unsigned int sent = 0, received = 0; received < count;) {
		unsigned int send = random_between(0, count - sent), ask = random_between(1, 200), got;

		CHECK(rte_cryptodev_enqueue_burst(dev, queue, ops + sent, send) == send, "the queue has room");
		sent += send;
		CHECK(rte_cryptodev_dequeue_burst(dev, (queue + 1) % QUEUE_PAIRS, returned, 1) == 0,
			"another queue pair had an operation");
		got = rte_cryptodev_dequeue_burst(dev, queue, returned + received, ask);
		CHECK(got == RTE_MIN(ask, sent - received), "operations were kept waiting");
		received += got;
	}
	CHECK(allocations == allocations_before, "the data path allocated");
}

void
test_bursts(uint8_t dev)
{
	unsigned int total = 0, failed = 0;
	struct rte_cryptodev_stats stats;

	create_sessions(dev);
	for (unsigned int round = 0; round < ROUNDS; round++) {
		unsigned int count = one_in(4) ? random_between(1, 40) : DESCRIPTORS;

		create_cases(count);
		pass_through(dev, round % QUEUE_PAIRS, count);
		failed += finish_cases(count);
		total += count;
	}
	free_sessions(dev);

	rte_cryptodev_stats_get(dev, &stats);
	CHECK(stats.enqueued_count == total && stats.dequeued_count == total &&
		stats.enqueue_err_count == 0 && stats.dequeue_err_count == failed, "the statistics are wrong");
	printf("%s: %u operations, of which %u were bad and failed alone\n", rte_cryptodev_name_get(dev), total, failed);
}

static int
enqueue_in_small_bursts(void *dev)
{
	for (unsigned int sent = 0; sent < DESCRIPTORS; rte_delay_us_block(5))
		sent += rte_cryptodev_enqueue_burst(*(uint8_t *)dev, 0, ops + sent, RTE_MIN(3U, DESCRIPTORS - sent));
	return 0;
}

void
test_two_threads(uint8_t dev)
{
	create_sessions(dev);
	create_cases(DESCRIPTORS);
	CHECK(rte_eal_remote_launch(enqueue_in_small_bursts, &dev, 1) == 0, "there is no second lcore");
	for (unsigned int received = 0; received < DESCRIPTORS;)
		received += rte_cryptodev_dequeue_burst(dev, 0, returned + received, 32);
	rte_eal_mp_wait_lcore();
	finish_cases(DESCRIPTORS);
	free_sessions(dev);
	puts("one thread enqueued while another dequeued");
}

/* One call, in which all packets share the session and the margins. */
static void
call_cpu_crypto(uint8_t dev, const struct transforms *t, unsigned int count)
{
	static struct rte_crypto_vec vecs[40000];
	struct rte_crypto_sgl sgls[DESCRIPTORS];
	struct rte_crypto_va_iova_ptr ivs[DESCRIPTORS], digests[DESCRIPTORS], aads[DESCRIPTORS];
	int32_t status[DESCRIPTORS];
	struct rte_crypto_sym_vec call = { .num = count, .src_sgl = sgls, .iv = ivs, .digest = digests, .aad = aads,
		.status = status };
	union rte_crypto_sym_ofs margins = case_draw_margins(t);
	struct rte_crypto_vec *vec = vecs;
	uint32_t succeeded;

	for (unsigned int i = 0; i < count; i++) {
		struct test_case *c = &cases[i];

		case_create(c, t, margins, one_in(2) ? NO_FAULT : one_in(4) ? NO_DIGEST : random_between(FORGED_DIGEST, FORGED_DATA),
			true);
		sgls[i] = (struct rte_crypto_sgl){ vec, c->op->sym->m_src->nb_segs };
		for (const struct rte_mbuf *m = c->op->sym->m_src; m != NULL; m = m->next)
			*vec++ = (struct rte_crypto_vec){ .base = rte_pktmbuf_mtod(m, void *), .len = m->data_len };
		ivs[i].va = rte_crypto_op_ctod_offset(c->op, void *, t->has_output ? CIPHER_IV_OFFSET : AUTH_IV_OFFSET);
		/* The same field holds the IV of a MAC that follows or precedes a cipher. */
		aads[i].va = t->aead != NULL ? c->aad : rte_crypto_op_ctod_offset(c->op, void *, AUTH_IV_OFFSET);
		digests[i].va = t->aead != NULL ? c->op->sym->aead.digest.data : c->op->sym->auth.digest.data;
	}
	succeeded = rte_cryptodev_sym_cpu_crypto_process(dev, t->session, margins, &call);
	for (unsigned int i = 0; i < count; i++)
		succeeded -= case_finish(&cases[i], status[i] == 0 ? RTE_CRYPTO_OP_STATUS_SUCCESS :
			status[i] == EBADMSG ? RTE_CRYPTO_OP_STATUS_AUTH_FAILED :
			status[i] == EINVAL ? RTE_CRYPTO_OP_STATUS_INVALID_ARGS : RTE_CRYPTO_OP_STATUS_ERROR);
	CHECK(succeeded == 0, "the call miscounted its successes");
}

void
test_cpu_crypto(uint8_t dev)
{
	create_sessions(dev);
	for (unsigned int i = 0; i < SESSIONS; i++)
		call_cpu_crypto(dev, &sessions[i], one_in(25) ? DESCRIPTORS : random_between(0, 32));
	free_sessions(dev);
	printf("%u CPU-crypto calls\n", SESSIONS);
}
