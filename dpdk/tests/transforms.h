/* Random chains of transforms, with sizes drawn from a device's capabilities. */

#ifndef TRANSFORMS_H
#define TRANSFORMS_H

#include <stdbool.h>

#include <rte_cryptodev.h>

/* An operation has room for two IVs. */
#define IV_ROOM 256
#define CIPHER_IV_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define AUTH_IV_OFFSET (CIPHER_IV_OFFSET + IV_ROOM)
/* The longest key or associated data that is drawn. */
#define LONGEST 300

struct transforms {
	/* Those of a null algorithm are in the chain, but are NULL here. */
	const struct rte_crypto_aead_xform *aead;
	const struct rte_crypto_cipher_xform *cipher;
	const struct rte_crypto_auth_xform *auth;
	/* Whether any transform has a cipher's range. */
	bool has_output;
	/* Whether they decrypt and verify, rather than encrypt and generate. */
	bool inbound;
	bool auth_first;
	uint16_t digest_len;
	struct rte_crypto_sym_xform chain[2];
	uint8_t keys[2][LONGEST];
	void *session;
};

/* How many capabilities the device has. */
unsigned int capability_count(uint8_t dev);

/* Draws a chain that has the capability of this index and, if `may_chain`, perhaps one more. */
void transforms_draw(struct transforms *transforms, uint8_t dev, unsigned int index, bool may_chain);

#endif
