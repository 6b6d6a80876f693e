/* One random operation, with what it must leave behind. */

#ifndef CASE_H
#define CASE_H

#include "transforms.h"

#define SEGMENT_ROOM 9300
#define LONGEST_PACKET 9216

enum fault {
	NO_FAULT,
	FORGED_DIGEST,
	FORGED_DATA,
	/* A range ends one byte behind the packet. */
	PACKET_TOO_SHORT,
	NO_DIGEST,
	NO_SESSION,
	FAULT_COUNT,
};

struct test_case {
	const struct transforms *transforms;
	enum fault fault;
	/* The bytes before and after each range. */
	union rte_crypto_sym_ofs margins;
	uint32_t len;
	/* Whether the digest is right behind the authenticated range, and is encrypted with it. */
	bool digest_encrypted;
	struct rte_crypto_op *op;
	uint8_t aad[18 + LONGEST], digest[64], right_digest[64];
	/* The source before, the destination before, and the source after a success in place. */
	uint8_t src[LONGEST_PACKET], dst[LONGEST_PACKET], result[LONGEST_PACKET];
};

union rte_crypto_sym_ofs case_draw_margins(const struct transforms *transforms);

void case_create(struct test_case *c, const struct transforms *transforms, union rte_crypto_sym_ofs margins,
	enum fault fault, bool in_place);

/* Checks the status and every byte of the packets, and frees them. Returns whether it succeeded. */
bool case_finish(struct test_case *c, enum rte_crypto_op_status status);

#endif
