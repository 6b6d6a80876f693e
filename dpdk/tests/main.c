/* Tests the driver through cryptodev's public calls. The arguments are DPDK's. */

#include <rte_bus_vdev.h>
#include <rte_eal.h>
#include <rte_random.h>

#include "case.h"
#include "harness.h"

struct rte_mempool *session_pool, *op_pool, *mbuf_pool;
__thread unsigned long allocations;

/* These replace glibc's in the whole process, the driver included. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t align, size_t size);

void *
malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *
calloc(size_t count, size_t size)
{
	allocations++;
	return __libc_calloc(count, size);
}

int
posix_memalign(void **memory, size_t align, size_t size)
{
	allocations++;
	*memory = __libc_memalign(align, size);
	return *memory == NULL ? ENOMEM : 0;
}

uint32_t
random_between(uint32_t least, uint32_t most)
{
	return least + rte_rand_max((uint64_t)most - least + 1);
}

void
random_fill(uint8_t *bytes, size_t len)
{
	for (size_t at = 0; at < len; at += sizeof(uint64_t)) {
		uint64_t word = rte_rand();

		memcpy(bytes + at, &word, RTE_MIN(sizeof(word), len - at));
	}
}

uint8_t
start_device(const char *vdev, const char *name, const char *args)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = QUEUE_PAIRS };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = DESCRIPTORS };
	int dev;

	CHECK(rte_vdev_init(vdev, args) == 0, "is the driver loaded?");
	dev = rte_cryptodev_get_dev_id(name);
	CHECK(dev >= 0 && rte_cryptodev_configure(dev, &config) == 0, "%s", name);
	for (uint16_t id = 0; id < QUEUE_PAIRS; id++)
		CHECK(rte_cryptodev_queue_pair_setup(dev, id, &queue, SOCKET_ID_ANY) == 0, "%u", id);
	CHECK(rte_cryptodev_start(dev) == 0, "%s", name);
	return dev;
}

int
main(int argc, char **argv)
{
	const char *seed = getenv("COMBCRYPT_SEED");
	uint8_t dev, narrow;

	CHECK(rte_eal_init(argc, argv) >= 0, "DPDK did not start");
	rte_srand(seed == NULL ? 2015 : strtoull(seed, NULL, 10));
	dev = start_device("crypto_combcrypt", "crypto_combcrypt", NULL);
	narrow = start_device("crypto_combcrypt1", "narrow", "name=narrow,max_batch=7,socket_id=0");

	session_pool = rte_cryptodev_sym_session_pool_create("sessions", 512,
		rte_cryptodev_sym_get_private_session_size(dev), 0, 0, SOCKET_ID_ANY);
	op_pool = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, 1024, 0, 2 * IV_ROOM, SOCKET_ID_ANY);
	mbuf_pool = rte_pktmbuf_pool_create("mbufs", 40000, 0, 0, RTE_PKTMBUF_HEADROOM + SEGMENT_ROOM, SOCKET_ID_ANY);
	CHECK(session_pool != NULL && op_pool != NULL && mbuf_pool != NULL, "no memory");

	test_bursts(dev);
	test_bursts(narrow);
	test_cpu_crypto(dev);
	test_two_threads(dev);
	test_control_path(dev);
	rte_cryptodev_stop(dev);
	rte_cryptodev_stop(narrow);
	return rte_eal_cleanup();
}
