#include "session.h"

#include <errno.h>
#include <string.h>

#include "algorithms.h"
#include "log.h"

/* Where cryptodev puts CCM's nonce and associated data. */
#define CCM_IV_SKIP 1
#define CCM_AAD_SKIP 18

const char session_owner;

typedef struct rte_cryptodev_symmetric_capability capability;

size_t
session_size(void)
{
	size_t chain = algorithm_largest_key(RTE_CRYPTO_SYM_XFORM_CIPHER) +
		algorithm_largest_key(RTE_CRYPTO_SYM_XFORM_AUTH);

	return sizeof(struct session) + RTE_MAX(chain, algorithm_largest_key(RTE_CRYPTO_SYM_XFORM_AEAD));
}

static bool
size_is_offered(const char *what, uint16_t size, const struct rte_crypto_param_range *range)
{
	if (algorithm_size_in_range(size, range))
		return true;
	LOG(ERR, "this algorithm's %s has %u to %u bytes in steps of %u, not %u",
		what, range->min, range->max, RTE_MAX(range->increment, 1), size);
	return false;
}

/* Expands a key behind those that the session already has. */
static int
expand_key(struct session *session, struct step *step, combcrypt_key_job job)
{
	if (job.algorithm == NULL)
		return -ENOTSUP;
	job.key = (combcrypt_key *)&session->key_memory[session->key_bytes];
	job.key_size = combcrypt_key_size(job.algorithm);
	session->key_bytes += job.key_size;
	if (combcrypt_key_init(&job, 1, NULL) != COMBCRYPT_OK) {
		LOG(ERR, "%s: %s", combcrypt_algorithm_name(job.algorithm),
			combcrypt_status_text(job.status));
		return -EINVAL;
	}
	step->key = job.key;
	return 0;
}

static int
init_aead(struct session *session, const capability *offer,
	const struct rte_crypto_aead_xform *xform)
{
	if (!size_is_offered("key", xform->key.length, &offer->aead.key_size) ||
	    !size_is_offered("IV", xform->iv.length, &offer->aead.iv_size) ||
	    !size_is_offered("digest", xform->digest_length, &offer->aead.digest_size))
		return -EINVAL;

	session->verifies = xform->op == RTE_CRYPTO_AEAD_OP_DECRYPT;
	session->cipher.op = session->verifies ? COMBCRYPT_OP_OPEN : COMBCRYPT_OP_SEAL;
	session->cipher.iv_offset = xform->iv.offset;
	session->cipher.iv_len = xform->iv.length;
	session->aad_len = xform->aad_length;
	session->digest_len = xform->digest_length;
	if (xform->algo == RTE_CRYPTO_AEAD_AES_CCM) {
		session->iv_skip = CCM_IV_SKIP;
		session->aad_skip = CCM_AAD_SKIP;
	}
	return expand_key(session, &session->cipher, (combcrypt_key_job){
		.algorithm = algorithm_in_library(offer, xform->key.length),
		.secret = xform->key.data,
		.secret_len = xform->key.length,
		.tag_len = xform->digest_length,
	});
}

static int
init_cipher(struct session *session, const capability *offer,
	const struct rte_crypto_cipher_xform *xform)
{
	bool has_iv = offer->cipher.iv_size.max > 0;

	if (xform->algo == RTE_CRYPTO_CIPHER_NULL)
		return 0;
	if (!size_is_offered("key", xform->key.length, &offer->cipher.key_size) ||
	    (has_iv && !size_is_offered("IV", xform->iv.length, &offer->cipher.iv_size)))
		return -EINVAL;
	if (xform->algo == RTE_CRYPTO_CIPHER_AES_XTS && xform->dataunit_len != 0) {
		LOG(ERR, "XTS takes one data unit in each operation, so dataunit_len must be 0");
		return -ENOTSUP;
	}

	session->cipher.op = xform->op == RTE_CRYPTO_CIPHER_OP_DECRYPT ?
		COMBCRYPT_OP_HAZMAT_DECRYPT : COMBCRYPT_OP_HAZMAT_ENCRYPT;
	session->cipher.iv_offset = xform->iv.offset;
	session->cipher.iv_len = offer->cipher.iv_size.max;
	if (xform->algo == RTE_CRYPTO_CIPHER_AES_CTR)
		session->short_counter = xform->iv.length < offer->cipher.iv_size.max;
	else if (xform->algo == RTE_CRYPTO_CIPHER_AES_XTS)
		session->least_length = offer->cipher.block_size;
	else
		session->length_mask = offer->cipher.block_size - 1;
	return expand_key(session, &session->cipher, (combcrypt_key_job){
		.algorithm = algorithm_in_library(offer, xform->key.length),
		.secret = xform->key.data,
		.secret_len = xform->key.length,
	});
}

static int
init_auth(struct session *session, const capability *offer,
	const struct rte_crypto_auth_xform *xform)
{
	combcrypt_key_job job = { .algorithm = algorithm_in_library(offer, xform->key.length) };

	if (!size_is_offered("digest", xform->digest_length, &offer->auth.digest_size))
		return -EINVAL;
	session->verifies = xform->op == RTE_CRYPTO_AUTH_OP_VERIFY;
	session->digest_len = xform->digest_length;
	session->full_digest_len = offer->auth.digest_size.max;

	if (offer->auth.key_size.max == 0) {
		session->auth_kind = AUTH_HASH;
		session->auth.op = COMBCRYPT_OP_DIGEST;
		return expand_key(session, &session->auth, job);
	}

	if (!size_is_offered("key", xform->key.length, &offer->auth.key_size))
		return -EINVAL;
	if (xform->algo == RTE_CRYPTO_AUTH_AES_GMAC) {
		if (!size_is_offered("IV", xform->iv.length, &offer->auth.iv_size))
			return -EINVAL;
		session->auth_kind = AUTH_GMAC;
		session->auth.op = session->verifies ? COMBCRYPT_OP_OPEN : COMBCRYPT_OP_SEAL;
		session->auth.iv_offset = xform->iv.offset;
		session->auth.iv_len = xform->iv.length;
	} else {
		session->auth_kind = AUTH_MAC;
		session->auth.op = session->verifies ? COMBCRYPT_OP_VERIFY : COMBCRYPT_OP_SIGN;
		/* SRTP cuts HMAC to 4 bytes. */
		job.flags = COMBCRYPT_KEY_HAZMAT_SHORT_TAG;
	}
	job.secret = xform->key.data;
	job.secret_len = xform->key.length;
	job.tag_len = xform->digest_length;
	return expand_key(session, &session->auth, job);
}

static bool
is_null_auth(const struct rte_crypto_sym_xform *xform)
{
	return xform->type == RTE_CRYPTO_SYM_XFORM_AUTH && xform->auth.algo == RTE_CRYPTO_AUTH_NULL;
}

/* The null MAC has no step, so a chain with it is just its cipher. */
static int
shape_of(const struct rte_crypto_sym_xform *first)
{
	const struct rte_crypto_sym_xform *second = first->next;
	bool cipher_first = first->type == RTE_CRYPTO_SYM_XFORM_CIPHER;

	if (second == NULL) {
		if (first->type == RTE_CRYPTO_SYM_XFORM_AEAD)
			return SHAPE_AEAD;
		return cipher_first ? SHAPE_CIPHER : SHAPE_AUTH;
	}
	if (second->next != NULL || first->type == second->type ||
	    first->type == RTE_CRYPTO_SYM_XFORM_AEAD || second->type == RTE_CRYPTO_SYM_XFORM_AEAD) {
		LOG(ERR, "a session is one AEAD, one cipher, one MAC or hash, or one of each of the last two");
		return -ENOTSUP;
	}
	if (is_null_auth(first) || is_null_auth(second))
		return SHAPE_CIPHER;
	return cipher_first ? SHAPE_CIPHER_THEN_AUTH : SHAPE_AUTH_THEN_CIPHER;
}

static int
init_step(struct session *session, const struct rte_crypto_sym_xform *xform)
{
	const capability *offer = algorithm_capability(xform);

	if (offer == NULL) {
		LOG(ERR, "a transform's algorithm is not among the device's capabilities");
		return -ENOTSUP;
	}
	if (xform->type == RTE_CRYPTO_SYM_XFORM_AEAD)
		return init_aead(session, offer, &xform->aead);
	if (xform->type == RTE_CRYPTO_SYM_XFORM_CIPHER)
		return init_cipher(session, offer, &xform->cipher);
	return is_null_auth(xform) ? 0 : init_auth(session, offer, &xform->auth);
}

int
session_init(struct session *session, const struct rte_crypto_sym_xform *xform)
{
	int shape = xform == NULL ? -EINVAL : shape_of(xform);

	RTE_BUILD_BUG_ON(sizeof(*session) != RTE_CACHE_LINE_MIN_SIZE);
	memset(session, 0, sizeof(*session));
	if (shape < 0)
		return shape;
	for (; xform != NULL; xform = xform->next) {
		int error = init_step(session, xform);

		if (error != 0) {
			session_clear(session);
			return error;
		}
	}
	session->shape = shape;
	session->has_cipher_and_mac =
		session->cipher.key != NULL && session->auth.key != NULL && session->auth_kind == AUTH_MAC;
	session->owner = &session_owner;
	return 0;
}

void
session_clear(struct session *session)
{
	/* A key in the caller's memory owns nothing else, so any process can wipe it like this. */
	explicit_bzero(session, sizeof(*session) + session->key_bytes);
}
