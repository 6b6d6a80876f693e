/* What the parts of test-driver share. */

#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_cryptodev.h>

#define CHECK(condition, ...) do { \
	if (!(condition)) { \
		fprintf(stderr, "%s:%d: %s is false: ", __FILE__, __LINE__, #condition); \
		fprintf(stderr, __VA_ARGS__); \
		fputc('\n', stderr); \
		exit(1); \
	} \
} while (0)

#define QUEUE_PAIRS 3
#define DESCRIPTORS 300

extern struct rte_mempool *session_pool, *op_pool, *mbuf_pool;
/* The calls that this thread has made to malloc and its like. */
extern __thread unsigned long allocations;

/* Seeded, so that a failure repeats. */
uint32_t random_between(uint32_t least, uint32_t most);
void random_fill(uint8_t *bytes, size_t len);

static inline bool
one_in(uint32_t n)
{
	return random_between(1, n) == 1;
}

/* Creates and starts a device whose arguments give it this name. */
uint8_t start_device(const char *vdev, const char *name, const char *args);

void test_bursts(uint8_t dev);
void test_cpu_crypto(uint8_t dev);
void test_two_threads(uint8_t dev);
void test_control_path(uint8_t dev);

#endif
