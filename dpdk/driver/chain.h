/* A packet in segments, whether those are mbufs or the vectors of the CPU-crypto call. */

#ifndef COMBCRYPT_PMD_CHAIN_H
#define COMBCRYPT_PMD_CHAIN_H

#include <stdbool.h>

#include <rte_crypto.h>
#include <rte_mbuf.h>

/* A place in a packet. It is passed by value, so that each user walks a copy. */
struct chain {
	/* The rest of the current segment. */
	uint8_t *data;
	uint32_t len;
	/* The later segments are either `vec_count` vectors, or mbufs. */
	uint32_t vec_count;
	const struct rte_crypto_vec *vecs;
	const struct rte_mbuf *mbufs;
};

static inline struct chain
chain_of_mbuf(const struct rte_mbuf *mbuf)
{
	return (struct chain){ .mbufs = mbuf };
}

static inline struct chain
chain_of_sgl(const struct rte_crypto_sgl *sgl)
{
	return (struct chain){ .vecs = sgl->vec, .vec_count = sgl->num };
}

/*
 * Moves forward, and on to the next segment that has bytes, if the current one is used up.
 * Returns false if the packet has fewer than `len` bytes left.
 */
bool chain_skip(struct chain *chain, uint64_t len);

static inline bool
chain_has(struct chain chain, uint64_t len)
{
	return chain_skip(&chain, len);
}

/* The place `offset` bytes further on, which must exist. */
static inline struct chain
chain_at(struct chain chain, uint64_t offset)
{
	chain_skip(&chain, offset);
	return chain;
}

/* These copy `len` bytes, which the packet must have. */
void chain_read(struct chain chain, uint8_t *to, size_t len);
void chain_write(struct chain chain, const uint8_t *from, size_t len);

#endif
