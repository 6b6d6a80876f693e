/* The right answers, from OpenSSL. IVs and associated data are laid out as cryptodev has them. */

#ifndef ORACLE_H
#define ORACLE_H

#include <rte_crypto.h>

void oracle_seal(const struct rte_crypto_aead_xform *aead, const uint8_t *iv, const uint8_t *aad,
	uint8_t *data, size_t len, uint8_t digest[64]);
void oracle_encrypt(const struct rte_crypto_cipher_xform *cipher, const uint8_t *iv, uint8_t *data, size_t len);
void oracle_digest(const struct rte_crypto_auth_xform *auth, const uint8_t *iv, const uint8_t *data,
	size_t len, uint8_t digest[64]);

#endif
