/* A session: a chain of transforms turned into expanded keys and the steps that use them. */

#ifndef COMBCRYPT_PMD_SESSION_H
#define COMBCRYPT_PMD_SESSION_H

#include <stdalign.h>
#include <stdbool.h>

#include <rte_crypto.h>

#include <combcrypt.h>

enum session_shape {
	SHAPE_AEAD,
	SHAPE_CIPHER,
	SHAPE_AUTH,
	SHAPE_CIPHER_THEN_AUTH,
	SHAPE_AUTH_THEN_CIPHER,
};

enum auth_kind {
	AUTH_MAC,
	/* GCM with no message, and the data as its associated data. */
	AUTH_GMAC,
	AUTH_HASH,
};

/* What one transform asks of the library. */
struct step {
	/* NULL for the null cipher and MAC. */
	combcrypt_key *key;
	uint8_t op;
	uint8_t iv_len;
	/* From the start of an operation. */
	uint16_t iv_offset;
};

/* All that the data path reads of it, apart from the keys, lies in one cache line. */
struct session {
	/* See session_is_usable(). */
	const void *owner;
	/* An AEAD is a `cipher` with a digest. */
	struct step cipher, auth;
	/* How much of `key_memory` is in use. */
	uint32_t key_bytes;
	uint16_t aad_len;
	/* CCM's nonce and associated data do not start where their pointers do. */
	uint8_t iv_skip, aad_skip;
	uint8_t shape, auth_kind;
	uint8_t digest_len;
	/* A hash's digest before it is cut. */
	uint8_t full_digest_len;
	bool verifies;
	/* Neither is null, and the MAC is of the kind AUTH_MAC. */
	bool has_cipher_and_mac;
	/* A CTR session whose IV leaves out the 32-bit counter, which then starts at 1. */
	bool short_counter;
	/* A cipher's length must have none of the bits of the mask, and be at least the least. */
	uint8_t length_mask, least_length;

	alignas(RTE_CACHE_LINE_MIN_SIZE) uint8_t key_memory[];
};

extern const char session_owner;

/*
 * Expanded keys point into the library's code, so they serve only a process that has it at the
 * same address. This also refuses a session that has been cleared, or is another driver's.
 */
static inline bool
session_is_usable(const struct session *session)
{
	return session->owner == &session_owner;
}

static inline bool
session_takes_length(const struct session *session, uint32_t cipher_len)
{
	return (cipher_len & session->length_mask) == 0 && cipher_len >= session->least_length;
}

/* The bytes that any session needs, its keys included. */
size_t session_size(void);

/* Returns 0, -ENOTSUP for an algorithm or chain that is not offered, or -EINVAL. */
int session_init(struct session *session, const struct rte_crypto_sym_xform *xform);

/* Wipes the keys. */
void session_clear(struct session *session);

#endif
