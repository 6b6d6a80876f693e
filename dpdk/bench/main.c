/*
 * Times the ESP load on this driver and on crypto_aesni_mb.
 *
 *	bench-esp EAL-OPTION... [-- SUITE...]
 *
 * The loop is a gateway's: enqueue a burst, dequeue up to a burst, and go on. So a driver that
 * keeps operations until its lanes are full is not made to flush. Only those two calls are timed.
 */

#include <dlfcn.h>
#include <stdlib.h>

#include <rte_bus_vdev.h>
#include <rte_cycles.h>
#include <rte_eal.h>

#include "clock.h"
#include "traffic.h"

#define TRIALS 101
#define LONGEST_BURST 128

static const struct suite suites[] = {
	{ "aes-128-gcm", .aead = RTE_CRYPTO_AEAD_AES_GCM, .key_len = 16, .iv_len = 12, .digest_len = 16 },
	{ "aes-128-ccm", .aead = RTE_CRYPTO_AEAD_AES_CCM, .key_len = 16, .iv_len = 11, .digest_len = 16 },
	{ "chacha20-poly1305", .aead = RTE_CRYPTO_AEAD_CHACHA20_POLY1305, .key_len = 32, .iv_len = 12,
		.digest_len = 16 },
	{ "aes-128-cbc-hmac-sha1", .cipher = RTE_CRYPTO_CIPHER_AES_CBC, .auth = RTE_CRYPTO_AUTH_SHA1_HMAC,
		.key_len = 16, .iv_len = 16, .auth_key_len = 20, .digest_len = 12 },
	{ "aes-128-cbc-hmac-sha256", .cipher = RTE_CRYPTO_CIPHER_AES_CBC, .auth = RTE_CRYPTO_AUTH_SHA256_HMAC,
		.key_len = 16, .iv_len = 16, .auth_key_len = 32, .digest_len = 16 },
	{ "aes-128-ctr-hmac-sha1", .cipher = RTE_CRYPTO_CIPHER_AES_CTR, .auth = RTE_CRYPTO_AUTH_SHA1_HMAC,
		.key_len = 16, .iv_len = 12, .auth_key_len = 20, .digest_len = 12 },
};

enum { PEER, OURS, TIMED, DEVICES };

static struct device {
	const char *name;
	uint8_t id;
	void *sessions[DIRECTIONS][ASSOCIATIONS];
} devices[DEVICES] = {
	[PEER] = { .name = "crypto_aesni_mb" },
	[OURS] = { .name = "crypto_combcrypt" },
	[TIMED] = { .name = "crypto_timed" },
};

/* What becomes of the packets that a device returns, apart from a look at their status. */
enum fate { DROP, RECORD, COMPARE };

/* Sends every packet through a device once. Returns the ticks, and adds to `failed`. */
static uint64_t
pass(const struct device *device, enum direction direction, unsigned int burst, enum fate fate, unsigned int *failed)
{
	struct rte_crypto_op *ops[LONGEST_BURST];
	uint64_t ticks = 0;

	for (unsigned int sent = 0, received = 0; received < PACKETS;) {
		unsigned int count = RTE_MIN(burst, PACKETS - sent);
		uint64_t start;

		for (unsigned int i = 0; i < count; i++)
			ops[i] = traffic_receive(sent++, direction, device->sessions[direction]);
		start = rte_rdtsc_precise();
		if (rte_cryptodev_enqueue_burst(device->id, 0, ops, count) != count)
			rte_exit(EXIT_FAILURE, "%s refused operations.\n", device->name);
		count = rte_cryptodev_dequeue_burst(device->id, 0, ops, burst);
		ticks += rte_rdtsc() - start;

		for (unsigned int i = 0; i < count; i++, received++) {
			if (fate == RECORD)
				traffic_record(ops[i]);
			*failed += ops[i]->status != RTE_CRYPTO_OP_STATUS_SUCCESS ||
				(fate == COMPARE && !traffic_is_right(ops[i], direction));
			traffic_release(ops[i]);
		}
	}
	return ticks;
}

static int
compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double
percentile(double values[TRIALS], unsigned int percent)
{
	qsort(values, TRIALS, sizeof(*values), compare_doubles);
	return values[(TRIALS - 1) * percent / 100];
}

/* Prints one row, and returns how many operations failed. */
static unsigned int
measure(const char *name, enum direction direction, unsigned int burst)
{
	double ticks[DEVICES][TRIALS], speeds[TRIALS], cycles[DEVICES];
	unsigned int failed[DEVICES] = { 0 };

	for (unsigned int d = 0; d < DEVICES; d++)
		pass(&devices[d], direction, burst, COMPARE, &failed[d]);
	for (unsigned int trial = 0; trial < TRIALS; trial++) {
		speeds[trial] = clock_cycles_per_tick();
		for (unsigned int d = 0; d < DEVICES; d++) {
			clock_ticks_in_library = 0;
			ticks[d][trial] = pass(&devices[d], direction, burst, DROP, &failed[d]);
			ticks[d][trial] -= clock_ticks_in_library;
		}
	}
	/* Other work on the core only ever adds time, so the fast trials are the true ones. */
	for (unsigned int d = 0; d < DEVICES; d++)
		cycles[d] = percentile(ticks[d], 5) * percentile(speeds, 50) / PACKETS;
	printf("%-24s %-8s %5u %9.0f %9.0f %6.2f %7.0f %9u %9u\n", name, direction == ENCRYPT ? "encrypt" : "decrypt",
		burst, cycles[PEER], cycles[OURS], cycles[PEER] / cycles[OURS], cycles[TIMED], failed[PEER],
		failed[OURS] + failed[TIMED]);
	fflush(stdout);
	return failed[PEER] + failed[OURS] + failed[TIMED];
}

static unsigned int
run_suite(const struct suite *suite)
{
	unsigned int failed = 0;

	traffic_draw(suite);
	for (struct device *device = devices; device < devices + DEVICES; device++)
		for (enum direction direction = 0; direction < DIRECTIONS; direction++)
			for (unsigned int i = 0; i < ASSOCIATIONS; i++)
				device->sessions[direction][i] = traffic_create_session(device->id, i, direction);
	pass(&devices[PEER], ENCRYPT, 32, RECORD, &failed);

	for (enum direction direction = 0; direction < DIRECTIONS; direction++)
		failed += measure(suite->name, direction, 32) + measure(suite->name, direction, LONGEST_BURST);

	for (struct device *device = devices; device < devices + DEVICES; device++)
		for (enum direction direction = 0; direction < DIRECTIONS; direction++)
			for (unsigned int i = 0; i < ASSOCIATIONS; i++)
				rte_cryptodev_sym_session_free(device->id, device->sessions[direction][i]);
	return failed;
}

static uint8_t
start_device(const char *name)
{
	struct rte_cryptodev_config config = { .socket_id = SOCKET_ID_ANY, .nb_queue_pairs = 1 };
	struct rte_cryptodev_qp_conf queue = { .nb_descriptors = 2048 };
	int id = rte_vdev_init(name, NULL) == 0 ? rte_cryptodev_get_dev_id(name) : -1;

	if (id < 0 || rte_cryptodev_configure(id, &config) != 0 ||
	    rte_cryptodev_queue_pair_setup(id, 0, &queue, SOCKET_ID_ANY) != 0 || rte_cryptodev_start(id) != 0)
		rte_exit(EXIT_FAILURE, "%s did not start. Is its driver loaded?\n", name);
	return id;
}

/* Two versions of intel-ipsec-mb may be loaded, so this asks the one that the device's code uses. */
static const char *
peer_version(void)
{
	const char *(*version)(void) = NULL;
	Dl_info code;

	if (dladdr(rte_crypto_fp_ops[devices[PEER].id].dequeue_burst, &code) != 0)
		version = dlsym(dlopen(code.dli_fname, RTLD_NOW | RTLD_NOLOAD), "imb_get_version_str");
	return version == NULL ? "of an unknown version" : version();
}

static const struct suite *
suite_named(const char *name)
{
	for (unsigned int i = 0; i < RTE_DIM(suites); i++)
		if (strcasecmp(suites[i].name, name) == 0)
			return &suites[i];
	fprintf(stderr, "The suites are:\n");
	for (unsigned int i = 0; i < RTE_DIM(suites); i++)
		fprintf(stderr, "    %s\n", suites[i].name);
	rte_exit(EXIT_FAILURE, "There is no suite %s.\n", name);
}

int
main(int argc, char **argv)
{
	int taken = rte_eal_init(argc, argv);
	unsigned int session_size = 0, failed = 0;

	if (taken < 0)
		rte_exit(EXIT_FAILURE, "DPDK did not start.\n");
	for (struct device *device = devices; device < devices + DEVICES; device++) {
		device->id = start_device(device->name);
		session_size = RTE_MAX(session_size, rte_cryptodev_sym_get_private_session_size(device->id));
	}
	traffic_init(session_size);

	printf("The peer is crypto_aesni_mb with intel-ipsec-mb %s.\n", peer_version());
	printf("Figures are core cycles a packet. \"driver\" is the part of ours outside the library.\n\n");
	printf("%-24s %-8s %5s %9s %9s %6s %7s %19s\n", "", "", "burst", "peer", "ours", "gain", "driver",
		"failed: peer, ours");
	for (int i = taken + 1; i < argc; i++)
		failed += run_suite(suite_named(argv[i]));
	for (unsigned int i = 0; taken + 1 == argc && i < RTE_DIM(suites); i++)
		failed += run_suite(&suites[i]);
	if (failed > 0)
		rte_exit(EXIT_FAILURE, "%u operations failed, so the figures mean nothing.\n", failed);
	for (struct device *device = devices; device < devices + DEVICES; device++)
		rte_cryptodev_stop(device->id);
	return rte_eal_cleanup();
}
