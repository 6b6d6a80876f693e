// Short ways to make keys and run jobs, for the tests of combcrypt_run and its kin.

#include "check.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// Its halves differ, as XTS requires.
#define SECRET ((const uint8_t *)"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ+/")

// A job for a key of the usual lengths.
static inline combcrypt_key_job key_job(const char *name) {
    const combcrypt_algorithm *algorithm = combcrypt_algorithm_by_name(name);
    CHECK(algorithm != NULL);
    return (combcrypt_key_job){
        .algorithm = algorithm,
        .secret = SECRET,
        .secret_len = combcrypt_algorithm_key_len(algorithm),
        .mac_secret = SECRET + 32,
        .mac_secret_len = combcrypt_algorithm_kind(algorithm) == COMBCRYPT_KIND_CIPHER_HMAC ? 20 : 0,
    };
}

static inline combcrypt_key *key_from(const char *name, const void *secret, size_t len) {
    combcrypt_key_job job = key_job(name);
    job.secret = secret, job.secret_len = len;
    CHECK(combcrypt_key_new(&job, 1, NULL) == COMBCRYPT_OK);
    return job.key;
}

static inline combcrypt_key *key_for(const char *name) {
    return key_from(name, SECRET, key_job(name).secret_len);
}

static inline combcrypt_status run_one(combcrypt_job job) {
    combcrypt_status status = combcrypt_run(&job, 1, NULL);
    CHECK(job.status == status && (status == COMBCRYPT_OK || job.result_len == 0));
    return status;
}

static inline int all_are(const void *bytes, size_t len, uint8_t value) {
    for (size_t i = 0; i < len; i++)
        if (((const uint8_t *)bytes)[i] != value) return 0;
    return 1;
}

// The operation that encrypts, signs or hashes with a kind of algorithm, and the one that undoes
// or checks it.
static inline combcrypt_op op_for(combcrypt_kind kind, int back) {
    if (kind == COMBCRYPT_KIND_HASH) return COMBCRYPT_OP_DIGEST;
    if (kind == COMBCRYPT_KIND_MAC) return back ? COMBCRYPT_OP_VERIFY : COMBCRYPT_OP_SIGN;
    if (kind == COMBCRYPT_KIND_CIPHER) return back ? COMBCRYPT_OP_HAZMAT_DECRYPT : COMBCRYPT_OP_HAZMAT_ENCRYPT;
    return back ? COMBCRYPT_OP_OPEN : COMBCRYPT_OP_SEAL;
}

static inline int encrypts(combcrypt_kind kind) {
    return kind != COMBCRYPT_KIND_HASH && kind != COMBCRYPT_KIND_MAC;
}
