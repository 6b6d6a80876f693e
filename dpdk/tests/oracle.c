#include "oracle.h"

#include <openssl/evp.h>
#include <openssl/modes.h>

#include "harness.h"

#define MUST(call) CHECK((call) > 0, "OpenSSL failed")

/* No mode of AES means ChaCha20-Poly1305. */
static EVP_CIPHER_CTX *
new_context(const char *mode, size_t key_len)
{
	EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
	char name[32];

	snprintf(name, sizeof(name), "aes-%zu-%s", 8 * key_len, mode == NULL ? "" : mode);
	MUST(EVP_EncryptInit(context, mode == NULL ? EVP_chacha20_poly1305() : EVP_get_cipherbyname(name), NULL, NULL));
	return context;
}

static void
encrypt_in_mode(const char *mode, const uint8_t *key, size_t key_len, const uint8_t *iv, uint8_t *data, size_t len)
{
	EVP_CIPHER_CTX *context = new_context(mode, key_len);
	int written;

	MUST(EVP_EncryptInit(context, NULL, key, iv));
	MUST(EVP_EncryptUpdate(context, data, &written, data, len));
	EVP_CIPHER_CTX_free(context);
}

static void
encrypt_block(const uint8_t in[16], uint8_t out[16], const void *context)
{
	MUST(EVP_Cipher((EVP_CIPHER_CTX *)(uintptr_t)context, out, in, 16));
}

/* Through the low-level calls, since EVP takes IVs of at most 128 bytes. */
static void
gcm(const uint8_t *key, size_t key_len, const uint8_t *iv, size_t iv_len, const uint8_t *aad, size_t aad_len,
	uint8_t *data, size_t len, uint8_t tag[16])
{
	EVP_CIPHER_CTX *aes = new_context("ecb", key_len);
	GCM128_CONTEXT *context;

	MUST(EVP_EncryptInit(aes, NULL, key, NULL));
	context = CRYPTO_gcm128_new(aes, encrypt_block);
	CRYPTO_gcm128_setiv(context, iv, iv_len);
	MUST(CRYPTO_gcm128_aad(context, aad, aad_len) == 0 && CRYPTO_gcm128_encrypt(context, data, data, len) == 0);
	CRYPTO_gcm128_tag(context, tag, 16);
	CRYPTO_gcm128_release(context);
	EVP_CIPHER_CTX_free(aes);
}

void
oracle_seal(const struct rte_crypto_aead_xform *aead, const uint8_t *iv, const uint8_t *aad,
	uint8_t *data, size_t len, uint8_t digest[64])
{
	bool ccm = aead->algo == RTE_CRYPTO_AEAD_AES_CCM;
	EVP_CIPHER_CTX *context;
	int written;

	if (aead->algo == RTE_CRYPTO_AEAD_AES_GCM) {
		gcm(aead->key.data, aead->key.length, iv, aead->iv.length, aad, aead->aad_length, data, len, digest);
		return;
	}
	context = new_context(ccm ? "ccm" : NULL, aead->key.length);
	MUST(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, aead->iv.length, NULL));
	if (ccm)
		MUST(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, aead->digest_length, NULL));
	MUST(EVP_EncryptInit(context, NULL, aead->key.data, ccm ? iv + 1 : iv));
	if (ccm)
		MUST(EVP_EncryptUpdate(context, NULL, &written, NULL, len));
	if (aead->aad_length > 0)
		MUST(EVP_EncryptUpdate(context, NULL, &written, ccm ? aad + 18 : aad, aead->aad_length));
	MUST(EVP_EncryptUpdate(context, data, &written, data, len));
	MUST(EVP_EncryptFinal(context, data + len, &written));
	MUST(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, aead->digest_length, digest));
	EVP_CIPHER_CTX_free(context);
}

void
oracle_encrypt(const struct rte_crypto_cipher_xform *cipher, const uint8_t *iv, uint8_t *data, size_t len)
{
	static const char *const modes[] = {
		[RTE_CRYPTO_CIPHER_AES_CBC] = "cbc", [RTE_CRYPTO_CIPHER_AES_CTR] = "ctr",
		[RTE_CRYPTO_CIPHER_AES_ECB] = "ecb", [RTE_CRYPTO_CIPHER_AES_XTS] = "xts",
	};
	size_t aes_keys = cipher->algo == RTE_CRYPTO_CIPHER_AES_XTS ? 2 : 1;
	uint8_t block[16] = { [15] = 1 };

	memcpy(block, iv, cipher->iv.length == 16 ? 16 : 12);
	encrypt_in_mode(modes[cipher->algo], cipher->key.data, cipher->key.length / aes_keys, block, data, len);
}

/* RFC 3566, which OpenSSL lacks. */
static void
xcbc(const uint8_t *key, const uint8_t *data, size_t len, uint8_t tag[16])
{
	size_t padded = len == 0 ? 16 : RTE_ALIGN_CEIL(len, 16);
	uint8_t subkeys[3][16], zero[16] = { 0 }, *blocks = calloc(1, padded);

	for (unsigned int i = 0; i < 3; i++)
		memset(subkeys[i], i + 1, 16);
	encrypt_in_mode("ecb", key, 16, NULL, (uint8_t *)subkeys, sizeof(subkeys));
	memcpy(blocks, data, len);
	if (len < padded)
		blocks[len] = 0x80;
	for (unsigned int i = 0; i < 16; i++)
		blocks[padded - 16 + i] ^= subkeys[len < padded ? 2 : 1][i];
	encrypt_in_mode("cbc", subkeys[0], 16, zero, blocks, padded);
	memcpy(tag, blocks + padded - 16, 16);
	free(blocks);
}

#define HASH(dpdk, openssl) [RTE_CRYPTO_AUTH_##dpdk] = openssl, [RTE_CRYPTO_AUTH_##dpdk##_HMAC] = openssl

void
oracle_digest(const struct rte_crypto_auth_xform *auth, const uint8_t *iv, const uint8_t *data,
	size_t len, uint8_t digest[64])
{
	static const char *const hashes[] = {
		HASH(MD5, "md5"), HASH(SHA1, "sha1"), HASH(SHA224, "sha224"), HASH(SHA256, "sha256"),
		HASH(SHA384, "sha384"), HASH(SHA512, "sha512"), HASH(SHA3_224, "sha3-224"),
		HASH(SHA3_256, "sha3-256"), HASH(SHA3_384, "sha3-384"), HASH(SHA3_512, "sha3-512"),
	};
	bool cmac = auth->algo == RTE_CRYPTO_AUTH_AES_CMAC;
	char cbc[32];

	snprintf(cbc, sizeof(cbc), "aes-%u-cbc", 8 * auth->key.length);
	if (auth->algo == RTE_CRYPTO_AUTH_AES_GMAC)
		gcm(auth->key.data, auth->key.length, iv, auth->iv.length, data, len, NULL, 0, digest);
	else if (auth->algo == RTE_CRYPTO_AUTH_AES_XCBC_MAC)
		xcbc(auth->key.data, data, len, digest);
	else if (auth->key.length == 0)
		MUST(EVP_Q_digest(NULL, hashes[auth->algo], NULL, data, len, digest, NULL));
	else
		MUST(EVP_Q_mac(NULL, cmac ? "cmac" : "hmac", NULL, cmac ? cbc : hashes[auth->algo], NULL,
			auth->key.data, auth->key.length, data, len, digest, 64, NULL) != NULL);
}
