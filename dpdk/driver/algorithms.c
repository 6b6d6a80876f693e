#include "algorithms.h"

#include <stdio.h>

#define RANGE(least, most, step) { .min = least, .max = most, .increment = step }
#define ONLY(size) RANGE(size, size, 0)
#define AES_KEYS RANGE(16, 32, 8)
#define GCM_TAGS RANGE(4, 16, 4)
#define GCM_IVS RANGE(1, 255, 1)
#define ANY_AAD RANGE(0, UINT16_MAX, 1)

#define SYMMETRIC(type, ...) { \
	.op = RTE_CRYPTO_OP_TYPE_SYMMETRIC, \
	.sym = { .xform_type = RTE_CRYPTO_SYM_XFORM_##type, __VA_ARGS__ } }
#define AEAD(name, block, keys, ivs, tags) SYMMETRIC(AEAD, .aead = { \
	.algo = RTE_CRYPTO_AEAD_##name, .block_size = block, .key_size = keys, \
	.iv_size = ivs, .digest_size = tags, .aad_size = ANY_AAD })
#define CIPHER(name, block, keys, ivs) SYMMETRIC(CIPHER, .cipher = { \
	.algo = RTE_CRYPTO_CIPHER_##name, .block_size = block, .key_size = keys, .iv_size = ivs })
#define AUTH(name, block, keys, ivs, digests) SYMMETRIC(AUTH, .auth = { \
	.algo = name, .block_size = block, .key_size = keys, .iv_size = ivs, .digest_size = digests })
#define HASH(name, block, digest) \
	AUTH(RTE_CRYPTO_AUTH_##name, block, ONLY(0), ONLY(0), RANGE(1, digest, 1))
#define HASH_AND_HMAC(name, block, digest) \
	AUTH(RTE_CRYPTO_AUTH_##name, block, ONLY(0), ONLY(0), RANGE(1, digest, 1)), \
	AUTH(RTE_CRYPTO_AUTH_##name##_HMAC, block, RANGE(1, UINT16_MAX, 1), ONLY(0), RANGE(4, digest, 1))

const struct rte_cryptodev_capabilities algorithm_capabilities[] = {
	AEAD(AES_GCM, 16, AES_KEYS, GCM_IVS, GCM_TAGS),
	AEAD(AES_CCM, 16, AES_KEYS, RANGE(7, 13, 1), RANGE(4, 16, 2)),
	AEAD(CHACHA20_POLY1305, 64, ONLY(32), ONLY(12), ONLY(16)),

	CIPHER(AES_CBC, 16, AES_KEYS, ONLY(16)),
	CIPHER(AES_CTR, 16, AES_KEYS, RANGE(8, 16, 4)),
	CIPHER(AES_ECB, 16, AES_KEYS, ONLY(0)),
	CIPHER(AES_XTS, 16, RANGE(32, 64, 32), ONLY(16)),
	CIPHER(NULL, 1, ONLY(0), ONLY(0)),

	AUTH(RTE_CRYPTO_AUTH_AES_GMAC, 16, AES_KEYS, GCM_IVS, GCM_TAGS),
	AUTH(RTE_CRYPTO_AUTH_AES_CMAC, 16, AES_KEYS, ONLY(0), RANGE(4, 16, 1)),
	AUTH(RTE_CRYPTO_AUTH_AES_XCBC_MAC, 16, ONLY(16), ONLY(0), RANGE(4, 16, 1)),
	HASH_AND_HMAC(MD5, 64, 16),
	HASH_AND_HMAC(SHA1, 64, 20),
	HASH_AND_HMAC(SHA224, 64, 28),
	HASH_AND_HMAC(SHA256, 64, 32),
	HASH_AND_HMAC(SHA384, 128, 48),
	HASH_AND_HMAC(SHA512, 128, 64),
	HASH(SHA3_224, 144, 28),
	HASH(SHA3_256, 136, 32),
	HASH(SHA3_384, 104, 48),
	HASH(SHA3_512, 72, 64),
	AUTH(RTE_CRYPTO_AUTH_NULL, 1, ONLY(0), ONLY(0), ONLY(0)),

	RTE_CRYPTODEV_END_OF_CAPABILITIES_LIST()
};

/* combcrypt's names. Those of AES modes follow "aes-N-". */
struct name {
	const char *text;
	/* How many AES keys the key holds. */
	unsigned int aes_keys;
};

static const struct name aead_names[] = {
	[RTE_CRYPTO_AEAD_AES_GCM] = { "gcm", 1 },
	[RTE_CRYPTO_AEAD_AES_CCM] = { "ccm", 1 },
	[RTE_CRYPTO_AEAD_CHACHA20_POLY1305] = { "chacha20-poly1305", 0 },
};

static const struct name cipher_names[] = {
	[RTE_CRYPTO_CIPHER_AES_CBC] = { "cbc", 1 },
	[RTE_CRYPTO_CIPHER_AES_CTR] = { "ctr", 1 },
	[RTE_CRYPTO_CIPHER_AES_ECB] = { "ecb", 1 },
	[RTE_CRYPTO_CIPHER_AES_XTS] = { "xts", 2 },
};

static const struct name auth_names[] = {
	[RTE_CRYPTO_AUTH_AES_GMAC] = { "gcm", 1 },
	[RTE_CRYPTO_AUTH_AES_CMAC] = { "cmac", 1 },
	[RTE_CRYPTO_AUTH_AES_XCBC_MAC] = { "xcbc", 1 },
	[RTE_CRYPTO_AUTH_MD5] = { "md5", 0 },
	[RTE_CRYPTO_AUTH_MD5_HMAC] = { "hmac-md5", 0 },
	[RTE_CRYPTO_AUTH_SHA1] = { "sha1", 0 },
	[RTE_CRYPTO_AUTH_SHA1_HMAC] = { "hmac-sha1", 0 },
	[RTE_CRYPTO_AUTH_SHA224] = { "sha224", 0 },
	[RTE_CRYPTO_AUTH_SHA224_HMAC] = { "hmac-sha224", 0 },
	[RTE_CRYPTO_AUTH_SHA256] = { "sha256", 0 },
	[RTE_CRYPTO_AUTH_SHA256_HMAC] = { "hmac-sha256", 0 },
	[RTE_CRYPTO_AUTH_SHA384] = { "sha384", 0 },
	[RTE_CRYPTO_AUTH_SHA384_HMAC] = { "hmac-sha384", 0 },
	[RTE_CRYPTO_AUTH_SHA512] = { "sha512", 0 },
	[RTE_CRYPTO_AUTH_SHA512_HMAC] = { "hmac-sha512", 0 },
	[RTE_CRYPTO_AUTH_SHA3_224] = { "sha3-224", 0 },
	[RTE_CRYPTO_AUTH_SHA3_256] = { "sha3-256", 0 },
	[RTE_CRYPTO_AUTH_SHA3_384] = { "sha3-384", 0 },
	[RTE_CRYPTO_AUTH_SHA3_512] = { "sha3-512", 0 },
};

#define FOR_EACH_CAPABILITY(entry) \
	for (const struct rte_cryptodev_capabilities *entry = algorithm_capabilities; \
	     entry->op != RTE_CRYPTO_OP_TYPE_UNDEFINED; entry++)

const struct rte_cryptodev_symmetric_capability *
algorithm_capability(const struct rte_crypto_sym_xform *xform)
{
	FOR_EACH_CAPABILITY(entry) {
		const struct rte_cryptodev_symmetric_capability *sym = &entry->sym;

		if (sym->xform_type != xform->type)
			continue;
		if (xform->type == RTE_CRYPTO_SYM_XFORM_AEAD ? sym->aead.algo == xform->aead.algo :
		    xform->type == RTE_CRYPTO_SYM_XFORM_AUTH ? sym->auth.algo == xform->auth.algo :
		    sym->cipher.algo == xform->cipher.algo)
			return sym;
	}
	return NULL;
}

bool
algorithm_size_in_range(uint16_t size, const struct rte_crypto_param_range *range)
{
	return size >= range->min && size <= range->max &&
		(range->increment == 0 || (size - range->min) % range->increment == 0);
}

const combcrypt_algorithm *
algorithm_in_library(const struct rte_cryptodev_symmetric_capability *capability, uint16_t key_len)
{
	struct name name =
		capability->xform_type == RTE_CRYPTO_SYM_XFORM_AEAD ? aead_names[capability->aead.algo] :
		capability->xform_type == RTE_CRYPTO_SYM_XFORM_AUTH ? auth_names[capability->auth.algo] :
		cipher_names[capability->cipher.algo];
	char text[32];

	if (name.text == NULL)
		return NULL;
	if (name.aes_keys == 0)
		return combcrypt_algorithm_by_name(name.text);
	snprintf(text, sizeof(text), "aes-%u-%s", 8 * key_len / name.aes_keys, name.text);
	return combcrypt_algorithm_by_name(text);
}

size_t
algorithm_largest_key(enum rte_crypto_sym_xform_type type)
{
	size_t largest = 0;

	FOR_EACH_CAPABILITY(entry) {
		const struct rte_cryptodev_symmetric_capability *sym = &entry->sym;
		const combcrypt_algorithm *algorithm;

		if (sym->xform_type != type)
			continue;
		algorithm = algorithm_in_library(sym,
			type == RTE_CRYPTO_SYM_XFORM_AEAD ? sym->aead.key_size.max :
			type == RTE_CRYPTO_SYM_XFORM_AUTH ? sym->auth.key_size.max :
			sym->cipher.key_size.max);
		if (algorithm != NULL)
			largest = RTE_MAX(largest, combcrypt_key_size(algorithm));
	}
	return largest;
}
