/* What the driver refuses, what it wipes, and the operations that random bursts do not draw. */

#include <rte_bus_vdev.h>
#include <rte_errno.h>

#include "case.h"
#include "harness.h"
#include "oracle.h"

static uint8_t key[32];

static struct rte_crypto_sym_xform
cbc_xform(void)
{
	return (struct rte_crypto_sym_xform){ .type = RTE_CRYPTO_SYM_XFORM_CIPHER,
		.cipher = { .algo = RTE_CRYPTO_CIPHER_AES_CBC, .key = { key, 16 }, .iv = { CIPHER_IV_OFFSET, 16 } } };
}

static struct rte_crypto_sym_xform
hmac_xform(void)
{
	return (struct rte_crypto_sym_xform){ .type = RTE_CRYPTO_SYM_XFORM_AUTH,
		.auth = { .op = RTE_CRYPTO_AUTH_OP_GENERATE, .algo = RTE_CRYPTO_AUTH_SHA256_HMAC,
			.key = { key, 32 }, .digest_length = 16 } };
}

static bool
is_refused(uint8_t dev, struct rte_crypto_sym_xform *xform, int error)
{
	void *session = rte_cryptodev_sym_session_create(dev, xform, session_pool);

	rte_cryptodev_sym_session_free(dev, session);
	return session == NULL && rte_errno == error;
}

/* DPDK's own check of a capability is the judge. */
static void
a_size_works_exactly_if_it_is_listed(uint8_t dev)
{
	struct rte_cryptodev_info info;
	struct transforms t;

	rte_cryptodev_info_get(dev, &info);
	for (unsigned int round = 0; round < 200 * capability_count(dev); round++) {
		unsigned int index = round % capability_count(dev);
		const struct rte_cryptodev_symmetric_capability *offer = &info.capabilities[index].sym;
		struct rte_crypto_sym_xform *x = t.chain;
		uint16_t size = random_between(0, 70);
		bool listed;

		transforms_draw(&t, dev, index, false);
		if (t.aead != NULL) {
			*(one_in(3) ? &x->aead.key.length : one_in(2) ? &x->aead.iv.length : &x->aead.digest_length) = size;
			listed = rte_cryptodev_sym_capability_check_aead(offer, x->aead.key.length, x->aead.digest_length,
				x->aead.aad_length, x->aead.iv.length) == 0;
		} else if (t.cipher != NULL) {
			*(x->cipher.iv.length > 0 && one_in(2) ? &x->cipher.iv.length : &x->cipher.key.length) = size;
			listed = rte_cryptodev_sym_capability_check_cipher(offer, x->cipher.key.length, x->cipher.iv.length) == 0;
		} else if (t.auth != NULL) {
			*(x->auth.iv.length > 0 && one_in(3) ? &x->auth.iv.length :
			  x->auth.key.length > 0 && one_in(2) ? &x->auth.key.length : &x->auth.digest_length) = size;
			listed = rte_cryptodev_sym_capability_check_auth(offer, x->auth.key.length, x->auth.digest_length,
				x->auth.iv.length) == 0;
		} else {
			continue;
		}
		CHECK(is_refused(dev, x, EINVAL) != listed, "capability %u with a size of %u", index, size);
	}
}

static void
other_algorithms_and_chains_are_refused(uint8_t dev)
{
	struct rte_crypto_sym_xform first = cbc_xform(), second = cbc_xform(), third = hmac_xform();

	first.cipher.algo = RTE_CRYPTO_CIPHER_3DES_CBC;
	CHECK(is_refused(dev, &first, ENOTSUP), "3DES");
	first = cbc_xform();
	first.next = &second;
	CHECK(is_refused(dev, &first, ENOTSUP), "two ciphers");
	second = hmac_xform();
	second.next = &third;
	CHECK(is_refused(dev, &first, ENOTSUP), "three transforms");
	third.auth.key.data = NULL;
	CHECK(is_refused(dev, &third, EINVAL), "no key");
}

static void
count_key(struct rte_mempool *pool, void *count, void *object, unsigned int index __rte_unused)
{
	*(unsigned int *)count += memmem(object, pool->elt_size, key, 16) != NULL;
}

/* The first round key of AES is the key itself. */
static unsigned int
sessions_that_hold_the_key(void)
{
	unsigned int count = 0;

	rte_mempool_obj_iter(session_pool, count_key, &count);
	return count;
}

static void
no_key_stays_in_the_pool(uint8_t dev)
{
	struct rte_crypto_sym_xform cipher = cbc_xform(), auth = hmac_xform();
	void *session = rte_cryptodev_sym_session_create(dev, &cipher, session_pool);

	CHECK(sessions_that_hold_the_key() == 1, "this test cannot see the key");
	rte_cryptodev_sym_session_free(dev, session);
	CHECK(sessions_that_hold_the_key() == 0, "a freed session kept its key");

	/* DPDK itself does not clear a session whose second transform was refused. */
	cipher.next = &auth;
	auth.auth.digest_length = 33;
	CHECK(is_refused(dev, &cipher, EINVAL) && sessions_that_hold_the_key() == 0, "a refused session kept its key");
}

/* An operation on `len` bytes of zeros, in full segments. */
static struct rte_crypto_op *
new_op(void *session, uint32_t len)
{
	struct rte_crypto_op *op = rte_crypto_op_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC);

	rte_crypto_op_attach_sym_session(op, session);
	op->sym->cipher.data.length = op->sym->auth.data.length = len;
	for (uint32_t piece; len > 0; len -= piece) {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(mbuf_pool);

		piece = RTE_MIN(len, (uint32_t)SEGMENT_ROOM);
		memset(rte_pktmbuf_append(segment, piece), 0, piece);
		if (op->sym->m_src == NULL)
			op->sym->m_src = segment;
		else
			rte_pktmbuf_chain(op->sym->m_src, segment);
	}
	return op;
}

static enum rte_crypto_op_status
status_of(uint8_t dev, struct rte_crypto_op *op)
{
	CHECK(rte_cryptodev_enqueue_burst(dev, 0, &op, 1) == 1 && rte_cryptodev_dequeue_burst(dev, 0, &op, 1) == 1,
		"an operation was lost");
	return op->status;
}

static void
bad_operations_are_refused(uint8_t dev)
{
	struct rte_crypto_sym_xform cipher = cbc_xform();
	void *session = rte_cryptodev_sym_session_create(dev, &cipher, session_pool);
	struct rte_crypto_op *op = new_op(session, 64);

	CHECK(status_of(dev, new_op(session, 0)) == RTE_CRYPTO_OP_STATUS_INVALID_ARGS, "no mbuf");
	CHECK(status_of(dev, new_op(session, 17)) == RTE_CRYPTO_OP_STATUS_INVALID_ARGS, "part of a block");
	CHECK(status_of(dev, new_op(session, 66 * 1024)) == RTE_CRYPTO_OP_STATUS_SUCCESS, "the longest copy");
	CHECK(status_of(dev, new_op(session, 66 * 1024 + 16)) == RTE_CRYPTO_OP_STATUS_INVALID_ARGS, "a longer one");
	op->sym->cipher.data.offset = UINT32_MAX - 15;
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_INVALID_ARGS, "a range that wraps");
	op->sym->cipher.data.offset = 0;
	op->sym->m_dst = new_op(session, 63)->sym->m_src;
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_INVALID_ARGS, "a short destination");
	op->sym->m_dst = NULL;
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_SUCCESS, "the same operation, mended");
	rte_cryptodev_sym_session_free(dev, session);
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_INVALID_SESSION, "a freed session");
}

/* dpdk-test-crypto-perf does this with --imix. */
static void
a_digest_may_lie_inside_its_data(uint8_t dev)
{
	struct rte_crypto_sym_xform hmac = hmac_xform(), gcm = { .type = RTE_CRYPTO_SYM_XFORM_AEAD,
		.aead = { .algo = RTE_CRYPTO_AEAD_AES_GCM, .key = { key, 16 }, .iv = { CIPHER_IV_OFFSET, 12 },
			.digest_length = 16 } };
	struct rte_crypto_op *op = new_op(rte_cryptodev_sym_session_create(dev, &hmac, session_pool), 100);
	uint8_t zeros[100] = { 0 }, right[64];

	op->sym->auth.digest.data = rte_pktmbuf_mtod_offset(op->sym->m_src, uint8_t *, 90);
	oracle_digest(&hmac.auth, NULL, zeros, sizeof(zeros), right);
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_SUCCESS && memcmp(op->sym->auth.digest.data, right, 16) == 0,
		"HMAC");

	op = new_op(rte_cryptodev_sym_session_create(dev, &gcm, session_pool), 100);
	op->sym->aead.digest.data = rte_pktmbuf_mtod_offset(op->sym->m_src, uint8_t *, 20);
	oracle_seal(&gcm.aead, rte_crypto_op_ctod_offset(op, uint8_t *, CIPHER_IV_OFFSET), NULL, zeros, sizeof(zeros), right);
	CHECK(status_of(dev, op) == RTE_CRYPTO_OP_STATUS_SUCCESS && memcmp(op->sym->aead.digest.data, right, 16) == 0,
		"GCM");
}

static void
a_full_queue_refuses_and_counts(uint8_t dev)
{
	struct rte_crypto_op *ops[DESCRIPTORS + 5];
	struct rte_cryptodev_stats stats;

	for (unsigned int i = 0; i < RTE_DIM(ops); i++)
		ops[i] = new_op(NULL, 0);
	rte_cryptodev_stats_reset(dev);
	CHECK(rte_cryptodev_enqueue_burst(dev, 1, ops, RTE_DIM(ops)) == DESCRIPTORS, "the queue's size");
	CHECK(rte_cryptodev_dequeue_burst(dev, 1, ops, RTE_DIM(ops)) == DESCRIPTORS, "all come back at once");
	rte_cryptodev_stats_get(dev, &stats);
	CHECK(stats.enqueued_count == DESCRIPTORS && stats.enqueue_err_count == 5, "the statistics are wrong");
}

static void
devices_take_their_arguments_and_can_be_removed(void)
{
	static const char *const bad[] = { "max_batch=0", "max_batch=129", "max_batch=-1", "max_batch=3x", "max_batch",
		"max_nb_queue_pairs=0", "socket_id=99999", "name=", "batch=8" };
	struct rte_cryptodev_info info;
	uint8_t dev;

	for (unsigned int i = 0; i < RTE_DIM(bad); i++)
		CHECK(rte_vdev_init("crypto_combcrypt2", bad[i]) != 0, "%s", bad[i]);
	dev = start_device("crypto_combcrypt2", "renamed", "name=renamed,max_nb_queue_pairs=5");
	rte_cryptodev_info_get(dev, &info);
	CHECK(info.max_nb_queue_pairs == 5, "it has %u", info.max_nb_queue_pairs);
	rte_cryptodev_stop(dev);
	CHECK(rte_vdev_uninit("crypto_combcrypt2") == 0 && rte_cryptodev_get_dev_id("renamed") < 0, "it is still there");
}

void
test_control_path(uint8_t dev)
{
	random_fill(key, sizeof(key));
	a_size_works_exactly_if_it_is_listed(dev);
	other_algorithms_and_chains_are_refused(dev);
	no_key_stays_in_the_pool(dev);
	bad_operations_are_refused(dev);
	a_digest_may_lie_inside_its_data(dev);
	a_full_queue_refuses_and_counts(dev);
	devices_take_their_arguments_and_can_be_removed();
	puts("bad sessions, operations and arguments were refused");
}
