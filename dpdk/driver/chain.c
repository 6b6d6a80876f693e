#include "chain.h"

#include <string.h>

static bool
next_segment(struct chain *chain)
{
	if (chain->mbufs != NULL) {
		chain->data = rte_pktmbuf_mtod(chain->mbufs, uint8_t *);
		chain->len = chain->mbufs->data_len;
		chain->mbufs = chain->mbufs->next;
		return true;
	}
	if (chain->vec_count == 0)
		return false;
	chain->data = chain->vecs->base;
	chain->len = chain->vecs->len;
	chain->vecs++;
	chain->vec_count--;
	return true;
}

bool
chain_skip(struct chain *chain, uint64_t len)
{
	while (len >= chain->len) {
		len -= chain->len;
		chain->data = RTE_PTR_ADD(chain->data, chain->len);
		chain->len = 0;
		if (!next_segment(chain))
			return len == 0;
	}
	chain->data += len;
	chain->len -= len;
	return true;
}

void
chain_read(struct chain chain, uint8_t *to, size_t len)
{
	for (size_t piece = 0; len > 0; to += piece, len -= piece) {
		chain_skip(&chain, piece);
		piece = RTE_MIN(len, chain.len);
		memcpy(to, chain.data, piece);
	}
}

void
chain_write(struct chain chain, const uint8_t *from, size_t len)
{
	for (size_t piece = 0; len > 0; from += piece, len -= piece) {
		chain_skip(&chain, piece);
		piece = RTE_MIN(len, chain.len);
		memcpy(chain.data, from, piece);
	}
}
