/* combcrypt, as a C program calls it: fill an array of jobs, make one call, and look at the result.
 * The library is loaded at run time, so that two builds can take turns in one process. */
#include <combcrypt.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "shim.h"

#define CALLS(X)                                                                                           \
    X(hazmat_key_new) X(hazmat_key_free) X(hazmat_encrypt) X(hazmat_decrypt)                               \
    X(aead_key_new) X(aead_key_free) X(aead_seal) X(aead_open)                                             \
    X(mac_key_new) X(mac_key_free) X(mac_sign) X(hash_by_name) X(hash_digest)                              \
    X(hazmat_cbc_hmac_key_new) X(hazmat_cbc_hmac_key_free) X(hazmat_cbc_hmac_seal) X(hazmat_cbc_hmac_open) \
    X(algorithm_by_name) X(key_new) X(key_free) X(run)

union key {
    combcrypt_hazmat_key *cipher;
    combcrypt_aead_key *aead;
    combcrypt_mac_key *mac;
    const combcrypt_hash_algorithm *hash;
    combcrypt_hazmat_cbc_hmac_key *cbc_hmac;
    /* CTR with HMAC has no typed calls. */
    combcrypt_key *general;
};

struct state {
#define DECLARE(name) __typeof__(combcrypt_##name) *name;
    CALLS(DECLARE)
    const struct setup *setup;
    void *jobs;
    union key keys[];
};

void *load_combcrypt(const char *file, const char **error) {
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (library && dlsym(library, "combcrypt_version"))
        return library;
    *error = dlerror();
    return NULL;
}

static bool make_key(struct state *s, size_t index) {
    const struct setup *setup = s->setup;
    const uint8_t *bytes = key_bytes(setup, index);
    union key *key = &s->keys[index];
    switch (setup->kind) {
    case KIND_CIPHER:
        return !s->hazmat_key_new(setup->algorithm, bytes, setup->key_len, &key->cipher);
    case KIND_AEAD:
        return !s->aead_key_new(setup->algorithm, bytes, setup->key_len, setup->tag_len, &key->aead);
    case KIND_MAC:
        return !s->mac_key_new(setup->algorithm, bytes, setup->key_len, setup->tag_len, &key->mac);
    case KIND_HASH:
        return (key->hash = s->hash_by_name(setup->algorithm));
    case KIND_CTR_HMAC: {
        if (!s->run)
            return false;
        combcrypt_key_job job = {
            .algorithm = s->algorithm_by_name(setup->algorithm),
            .secret = bytes, .secret_len = setup->key_len,
            .mac_secret = bytes + setup->key_len, .mac_secret_len = setup->mac_key_len,
            .tag_len = setup->tag_len,
        };
        return !s->key_new(&job, 1, NULL) && (key->general = job.key);
    }
    default:
        return !s->hazmat_cbc_hmac_key_new(setup->algorithm, bytes, setup->key_len, bytes + setup->key_len,
                                           setup->mac_key_len, setup->tag_len, &key->cbc_hmac);
    }
}

static void destroy(void *state) {
    struct state *s = state;
    for (size_t i = 0; i < s->setup->key_count; i++) {
        if (s->setup->kind == KIND_CIPHER)
            s->hazmat_key_free(s->keys[i].cipher);
        else if (s->setup->kind == KIND_AEAD)
            s->aead_key_free(s->keys[i].aead);
        else if (s->setup->kind == KIND_MAC)
            s->mac_key_free(s->keys[i].mac);
        else if (s->setup->kind == KIND_CTR_HMAC && s->run)
            s->key_free(s->keys[i].general);
        else if (s->setup->kind == KIND_CBC_HMAC)
            s->hazmat_cbc_hmac_key_free(s->keys[i].cbc_hmac);
    }
    free(s->jobs);
    free(s);
}

static void *create(const struct setup *setup, size_t interface) {
    (void)interface;
    struct state *s = calloc(1, sizeof *s + setup->key_count * sizeof *s->keys);
#define FIND(name) s->name = dlsym(setup->library, "combcrypt_" #name);
    CALLS(FIND)
    s->setup = setup;
    /* No other job is larger. */
    s->jobs = calloc(setup->batch, sizeof(combcrypt_job));
    for (size_t i = 0; i < setup->key_count; i++) {
        if (!make_key(s, i)) {
            destroy(s);
            return NULL;
        }
    }
    return s;
}

/* Fills a job for each message `i` from the given fields.
 * Every field is named, or the compiler would clear each job first. */
#define FILL(type, ...)                                                                                    \
    do {                                                                                                   \
        type *jobs = s->jobs;                                                                              \
        for (size_t i = 0; i < batch->count; i++) {                                                        \
            union key key = s->keys[key_of(batch, i)];                                                     \
            const uint8_t *data = data_of(batch, i);                                                       \
            size_t len = len_of(batch, i);                                                                 \
            jobs[i] = (type){.input = data, .input_len = len, .status = 0, __VA_ARGS__};                   \
        }                                                                                                  \
    } while (0)

/* Returns whether the typed call succeeded. */
#define FILL_AND_CALL(call, ...)                                                                           \
    do {                                                                                                   \
        FILL(combcrypt_##call##_job, __VA_ARGS__);                                                         \
        return s->call(s->jobs, batch->count) == COMBCRYPT_OK;                                             \
    } while (0)

#define OUTPUT .output = output_of(batch, i), .output_len = len
#define NONCE .nonce = batch->nonces[i], .nonce_len = setup.nonce_len
#define TAG .tag = batch->tags[i], .tag_len = setup.tag_len
#define AAD .aad = data - setup.aad_len, .aad_len = setup.aad_len
#define NO_SUFFIX .suffix = NULL, .suffix_len = 0
/* The header ends with the IV, which the library authenticates by itself. */
#define CBC_HEADER                                                                                         \
    .nonce = data - setup.nonce_len, .nonce_len = setup.nonce_len, .aad = data - setup.aad_len,            \
    .aad_len = setup.aad_len - setup.nonce_len

static bool run(void *state, bool decrypt, const struct batch *shared) {
    /* Copies, which the compiler need not read again after each store to a job. */
    const struct state *s = state;
    const struct setup setup = *s->setup;
    const struct batch *batch = &(struct batch){shared->input,  shared->output, shared->messages,
                                                shared->nonces, shared->tags,   shared->count};
    switch (setup.kind) {
    case KIND_CIPHER:
        if (decrypt)
            FILL_AND_CALL(hazmat_decrypt, .key = key.cipher, NONCE, OUTPUT);
        FILL_AND_CALL(hazmat_encrypt, .key = key.cipher, NONCE, OUTPUT);
    case KIND_AEAD:
        if (decrypt)
            FILL_AND_CALL(aead_open, .key = key.aead, NONCE, AAD, OUTPUT, TAG);
        FILL_AND_CALL(aead_seal, .key = key.aead, NONCE, AAD, OUTPUT, TAG);
    case KIND_MAC:
        FILL_AND_CALL(mac_sign, .key = key.mac, .prefix = NULL, .prefix_len = 0, NO_SUFFIX, TAG);
    case KIND_HASH:
        FILL_AND_CALL(hash_digest, .algorithm = key.hash, .digest = batch->tags[i], .digest_len = setup.tag_len);
    case KIND_CTR_HMAC:
        FILL(combcrypt_job, .op = decrypt ? COMBCRYPT_OP_OPEN : COMBCRYPT_OP_SEAL, .key = key.general, NONCE, AAD,
             OUTPUT, NO_SUFFIX, TAG, .segments = NULL, .segment_count = 0, .result_len = 0);
        return s->run(s->jobs, batch->count, NULL) == COMBCRYPT_OK;
    default:
        if (decrypt)
            FILL_AND_CALL(hazmat_cbc_hmac_open, .key = key.cbc_hmac, CBC_HEADER, OUTPUT, NO_SUFFIX, TAG);
        FILL_AND_CALL(hazmat_cbc_hmac_seal, .key = key.cbc_hmac, CBC_HEADER, OUTPUT, NO_SUFFIX, TAG);
    }
}

static bool run_sequential(void *state, bool decrypt, const struct batch *batch) {
    bool ok = true;
    for (size_t i = 0; i < batch->count; i++) {
        struct batch one = {batch->input, batch->output, batch->messages + i, batch->nonces + i, batch->tags + i, 1};
        ok &= run(state, decrypt, &one);
    }
    return ok;
}

static const char *interface(size_t index) {
    return index == 0 ? "jobs" : NULL;
}

/* The caller labels each build. */
static const char *version(void) {
    return "";
}

const struct peer peer_combcrypt = {version, interface, create, run, destroy};
const struct peer peer_combcrypt_sequential = {version, interface, create, run_sequential, destroy};
