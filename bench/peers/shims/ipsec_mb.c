/* intel-ipsec-mb, through each of its interfaces on its widest manager and on its SSE one, which
 * is often the faster for SHA. Jobs go through the calls that skip argument checks. */
#include <intel-ipsec-mb.h>
#include <stdlib.h>

#include "shim.h"

#define VERSION_2 (IMB_VERSION_NUM >= IMB_VERSION(2, 0, 0))

enum calls { TYPED_BURST, BURST, JOBS, DIRECT, CALL_KINDS };

static const char *const INTERFACES[] = {
    "widest manager, typed bursts", "widest manager, bursts", "widest manager, jobs", "widest manager, direct",
    "SSE manager, typed bursts",    "SSE manager, bursts",    "SSE manager, jobs",    "SSE manager, direct",
    "both managers, typed bursts",
};

/* The cipher on the widest manager, and then HMAC on the SSE one. */
enum { BOTH_MANAGERS = 2 * CALL_KINDS };

static const struct mode {
    const char *name;
    IMB_CIPHER_MODE cipher;
    IMB_HASH_ALG hash;
} MODES[] = {
    {"cbc", IMB_CIPHER_CBC, IMB_AUTH_NULL},
    {"ctr", IMB_CIPHER_CNTR, IMB_AUTH_NULL},
    {"ecb", IMB_CIPHER_ECB, IMB_AUTH_NULL},
#if VERSION_2
    {"cfb", IMB_CIPHER_CFB, IMB_AUTH_NULL},
#endif
    {"xcbc", IMB_CIPHER_NULL, IMB_AUTH_AES_XCBC},
    {"cmac", IMB_CIPHER_NULL, IMB_AUTH_AES_CMAC},
    {"ccm", IMB_CIPHER_CCM, IMB_AUTH_AES_CCM},
    {"gcm", IMB_CIPHER_GCM, IMB_AUTH_AES_GMAC},
    {"chacha20-poly1305", IMB_CIPHER_CHACHA20_POLY1305, IMB_AUTH_CHACHA20_POLY1305},
    {"sha1", IMB_CIPHER_NULL, IMB_AUTH_SHA_1},
    {"sha256", IMB_CIPHER_NULL, IMB_AUTH_SHA_256},
    {"sha512", IMB_CIPHER_NULL, IMB_AUTH_SHA_512},
    {"hmac-sha1", IMB_CIPHER_NULL, IMB_AUTH_HMAC_SHA_1},
    {"hmac-sha256", IMB_CIPHER_NULL, IMB_AUTH_HMAC_SHA_256},
    {"cbc-hmac-sha1", IMB_CIPHER_CBC, IMB_AUTH_HMAC_SHA_1},
    {"cbc-hmac-sha256", IMB_CIPHER_CBC, IMB_AUTH_HMAC_SHA_256},
    {"ctr-hmac-sha1", IMB_CIPHER_CNTR, IMB_AUTH_HMAC_SHA_1},
    {"ctr-hmac-sha256", IMB_CIPHER_CNTR, IMB_AUTH_HMAC_SHA_256},
};

struct key {
    /* The subkeys of CMAC or XCBC, or HMAC's inner and outer states. */
    _Alignas(64) uint8_t first[32];
    uint8_t second[32];
    /* Round keys, or ChaCha20's key. */
    uint8_t encrypt[256], decrypt[256];
};

struct state {
    IMB_MGR *manager, *hash_manager;
    const struct setup *setup;
    struct mode mode;
    enum calls calls;
    struct key *keys;
    struct gcm_key_data *gcm_keys;
    /* The library computes a tag when it opens, and leaves the comparison to its caller. */
    uint8_t (*computed)[64];
    /* What general bursts take in each job, to encrypt and to decrypt. */
    uint32_t suites[2][2];
    IMB_JOB jobs[256];
};

static bool is_hmac(IMB_HASH_ALG hash) {
    return hash == IMB_AUTH_HMAC_SHA_1 || hash == IMB_AUTH_HMAC_SHA_256;
}

static bool is_sha(IMB_HASH_ALG hash) {
    return hash == IMB_AUTH_SHA_1 || hash == IMB_AUTH_SHA_256 || hash == IMB_AUTH_SHA_512;
}

static bool offers(struct mode mode, enum calls calls) {
    if (calls == DIRECT)
        return mode.cipher == IMB_CIPHER_GCM || mode.cipher == IMB_CIPHER_CHACHA20_POLY1305 || is_sha(mode.hash);
    if (calls != TYPED_BURST || is_hmac(mode.hash))
        return true;
    if (mode.hash == IMB_AUTH_NULL)
        return VERSION_2 || mode.cipher != IMB_CIPHER_ECB;
    return VERSION_2 && (is_sha(mode.hash) || mode.hash == IMB_AUTH_AES_CMAC || mode.hash == IMB_AUTH_AES_CCM);
}

static void expand(struct state *s, size_t index) {
    IMB_MGR *m = s->manager;
    const uint8_t *bytes = key_bytes(s->setup, index);
    struct key *key = &s->keys[index];
    bool wide = s->setup->aes_bits == 256;
    if (s->mode.cipher == IMB_CIPHER_GCM)
        (wide ? m->gcm256_pre : m->gcm128_pre)(bytes, &s->gcm_keys[index]);
    else if (s->mode.cipher == IMB_CIPHER_CHACHA20_POLY1305)
        memcpy(key->encrypt, bytes, s->setup->key_len);
    else if (s->mode.hash == IMB_AUTH_AES_XCBC)
        IMB_AES_XCBC_KEYEXP(m, bytes, key->encrypt, key->first, key->second);
    else if (s->setup->aes_bits)
        (wide ? m->keyexp_256 : m->keyexp_128)(bytes, key->encrypt, key->decrypt);
    if (s->mode.hash == IMB_AUTH_AES_CMAC)
        IMB_AES_CMAC_SUBKEY_GEN_128(m, key->encrypt, key->first, key->second);
    if (is_hmac(s->mode.hash)) {
        hash_one_block_t hash = s->mode.hash == IMB_AUTH_HMAC_SHA_1 ? m->sha1_one_block : m->sha256_one_block;
        uint8_t block[128];
        hmac_pad(s->setup, index, 0x36, block);
        hash(block, key->first);
        hmac_pad(s->setup, index, 0x5c, block);
        hash(block, key->second);
    }
}

static IMB_MGR *new_manager(bool widest) {
    IMB_MGR *manager = alloc_mb_mgr(0);
    if (widest)
        init_mb_mgr_auto(manager, NULL);
    else
        init_mb_mgr_sse(manager);
    return manager;
}

static inline __attribute__((always_inline)) void choose_algorithm(const struct state *s, IMB_JOB *job, bool decrypt) {
    job->cipher_mode = s->mode.cipher;
    job->hash_alg = s->mode.hash;
    job->cipher_direction = decrypt ? IMB_DIR_DECRYPT : IMB_DIR_ENCRYPT;
    /* CCM authenticates the plaintext, and the others the ciphertext. */
    bool hash_first = decrypt != (s->mode.cipher == IMB_CIPHER_CCM);
    job->chain_order = hash_first ? IMB_ORDER_HASH_CIPHER : IMB_ORDER_CIPHER_HASH;
    job->key_len_in_bytes = s->setup->key_len;
}

static void *create(const struct setup *setup, size_t interface) {
    const struct mode *mode = MODES;
    while (mode < MODES + COUNT(MODES) && !is_mode(setup, mode->name))
        mode++;
    if (mode == MODES + COUNT(MODES) || !offers(*mode, interface % CALL_KINDS))
        return NULL;
    if (setup->aes_bits == 192 || (setup->aes_bits == 256 && mode->hash == IMB_AUTH_AES_CMAC))
        return NULL;
    if (interface == BOTH_MANAGERS && !setup->mac_key_len)
        return NULL;
    struct state *s = calloc(1, sizeof *s);
    s->manager = new_manager(interface < CALL_KINDS || interface == BOTH_MANAGERS);
    s->hash_manager = new_manager(interface < CALL_KINDS);
    s->setup = setup;
    s->mode = *mode;
    s->calls = interface % CALL_KINDS;
    s->keys = aligned_alloc(64, setup->key_count * sizeof *s->keys);
    s->gcm_keys = aligned_alloc(64, setup->key_count * sizeof *s->gcm_keys);
    for (size_t i = 0; i < setup->key_count; i++)
        expand(s, i);
    s->computed = calloc(setup->batch, sizeof *s->computed);
#if VERSION_2
    for (int decrypt = 0; decrypt < 2; decrypt++) {
        choose_algorithm(s, &s->jobs[0], decrypt);
        s->manager->set_suite_id(s->manager, &s->jobs[0]);
        memcpy(s->suites[decrypt], s->jobs[0].suite_id, sizeof *s->suites);
    }
#endif
    return s;
}

/* Writes only the fields that the algorithm reads. */
static inline __attribute__((always_inline)) void fill(const struct state *s, IMB_JOB *job, bool decrypt,
                                                       const struct batch *batch, size_t i) {
    const struct setup *setup = s->setup;
    const struct key *key = &s->keys[key_of(batch, i)];
    uint8_t *data = data_of(batch, i);
    size_t len = len_of(batch, i), header = is_hmac(s->mode.hash) ? setup->aad_len : 0;
    job->src = data - header;
    if (s->calls != TYPED_BURST)
        choose_algorithm(s, job, decrypt);
#if VERSION_2
    if (s->calls == BURST)
        memcpy(job->suite_id, s->suites[decrypt], sizeof job->suite_id);
#endif
    if (s->mode.cipher != IMB_CIPHER_NULL) {
        job->enc_keys = key->encrypt;
        bool inverts = s->mode.cipher == IMB_CIPHER_CBC || s->mode.cipher == IMB_CIPHER_ECB;
        job->dec_keys = inverts ? key->decrypt : key->encrypt;
        job->dst = output_of(batch, i);
        job->cipher_start_src_offset_in_bytes = header;
        job->msg_len_to_cipher_in_bytes = len;
        job->iv = iv_of(setup, batch, i);
        job->iv_len_in_bytes = setup->nonce_len;
    }
    if (s->mode.hash == IMB_AUTH_NULL)
        return;
    job->hash_start_src_offset_in_bytes = 0;
    job->msg_len_to_hash_in_bytes = header + len;
    job->auth_tag_output = decrypt ? s->computed[i] : batch->tags[i];
    job->auth_tag_output_len_in_bytes = setup->tag_len;
    if (s->mode.hash == IMB_AUTH_AES_CMAC) {
        job->u.CMAC._key_expanded = key->encrypt;
        job->u.CMAC._skey1 = key->first;
        job->u.CMAC._skey2 = key->second;
    } else if (s->mode.hash == IMB_AUTH_AES_XCBC) {
        job->u.XCBC._k1_expanded = (const uint32_t *)key->encrypt;
        job->u.XCBC._k2 = key->first;
        job->u.XCBC._k3 = key->second;
    } else if (s->mode.hash == IMB_AUTH_CHACHA20_POLY1305) {
        job->u.CHACHA20_POLY1305.aad = data - setup->aad_len;
        job->u.CHACHA20_POLY1305.aad_len_in_bytes = setup->aad_len;
    } else if (s->mode.hash == IMB_AUTH_AES_CCM) {
        job->u.CCM.aad = data - setup->aad_len;
        job->u.CCM.aad_len_in_bytes = setup->aad_len;
    } else if (s->mode.hash == IMB_AUTH_AES_GMAC) {
        job->enc_keys = job->dec_keys = &s->gcm_keys[key_of(batch, i)];
        job->u.GCM.aad = data - setup->aad_len;
        job->u.GCM.aad_len_in_bytes = setup->aad_len;
    } else if (is_hmac(s->mode.hash)) {
        job->u.HMAC._hashed_auth_key_xor_ipad = key->first;
        job->u.HMAC._hashed_auth_key_xor_opad = key->second;
    }
}

/* Each of these returns how many messages were completed. */

static size_t submit_typed(struct state *s, bool decrypt, size_t n) {
    IMB_CIPHER_DIRECTION direction = decrypt ? IMB_DIR_DECRYPT : IMB_DIR_ENCRYPT;
#if VERSION_2
    if (s->mode.cipher == IMB_CIPHER_CCM)
        return IMB_SUBMIT_AEAD_BURST_NOCHECK(s->manager, s->jobs, n, s->mode.cipher, direction, s->setup->key_len);
#endif
    if (s->mode.hash != IMB_AUTH_NULL && decrypt)
        n = IMB_SUBMIT_HASH_BURST_NOCHECK(s->hash_manager, s->jobs, n, s->mode.hash);
    if (s->mode.cipher != IMB_CIPHER_NULL)
        n = IMB_SUBMIT_CIPHER_BURST_NOCHECK(s->manager, s->jobs, n, s->mode.cipher, direction, s->setup->key_len);
    if (s->mode.hash != IMB_AUTH_NULL && !decrypt)
        n = IMB_SUBMIT_HASH_BURST_NOCHECK(s->hash_manager, s->jobs, n, s->mode.hash);
    return n;
}

static size_t run_typed_bursts(struct state *s, bool decrypt, const struct batch *batch) {
    size_t done = 0;
    for (size_t first = 0; first < batch->count; first += COUNT(s->jobs)) {
        size_t n = batch->count - first < COUNT(s->jobs) ? batch->count - first : COUNT(s->jobs);
        for (size_t i = 0; i < n; i++)
            fill(s, &s->jobs[i], decrypt, batch, first + i);
        done += submit_typed(s, decrypt, n);
    }
    return done;
}

/* Version 1.3 miscounts its queue once that wraps, and then flushes too many jobs in a burst. So
 * this counts the free slots itself, and flushes job by job. */
static size_t run_bursts(struct state *s, bool decrypt, const struct batch *batch) {
    IMB_JOB *jobs[IMB_MAX_BURST_SIZE];
    size_t done = 0, n;
    for (size_t first = 0; first < batch->count; first += n) {
        n = batch->count - first < COUNT(jobs) ? batch->count - first : COUNT(jobs);
        size_t room = IMB_MAX_JOBS - 1 - (first - done);
        n = IMB_GET_NEXT_BURST(s->manager, n < room ? n : room, jobs);
        for (size_t i = 0; i < n; i++)
            fill(s, jobs[i], decrypt, batch, first + i);
        done += n ? IMB_SUBMIT_BURST_NOCHECK(s->manager, n, jobs) : IMB_FLUSH_JOB(s->manager) != NULL;
    }
    while (IMB_FLUSH_JOB(s->manager))
        done++;
    return done;
}

static size_t run_jobs(struct state *s, bool decrypt, const struct batch *batch) {
    size_t done = 0;
    IMB_JOB *job;
    for (size_t i = 0; i < batch->count; i++) {
        fill(s, IMB_GET_NEXT_JOB(s->manager), decrypt, batch, i);
        for (job = IMB_SUBMIT_JOB_NOCHECK(s->manager); job; job = IMB_GET_COMPLETED_JOB(s->manager))
            done += job->status == IMB_STATUS_COMPLETED;
    }
    while ((job = IMB_FLUSH_JOB(s->manager)))
        done += job->status == IMB_STATUS_COMPLETED;
    return done;
}

static size_t run_direct_chacha(struct state *s, bool decrypt, const struct batch *batch) {
    IMB_MGR *m = s->manager;
    const struct setup *setup = s->setup;
    chacha_poly_enc_dec_update_t update = decrypt ? m->chacha20_poly1305_dec_update : m->chacha20_poly1305_enc_update;
    struct chacha20_poly1305_context_data context;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *key = s->keys[key_of(batch, i)].encrypt, *data = data_of(batch, i);
        m->chacha20_poly1305_init(key, &context, batch->nonces[i], data - setup->aad_len, setup->aad_len);
        update(key, &context, output_of(batch, i), data, len_of(batch, i));
        m->chacha20_poly1305_finalize(&context, decrypt ? s->computed[i] : batch->tags[i], setup->tag_len);
    }
    return batch->count;
}

static size_t run_direct(struct state *s, bool decrypt, const struct batch *batch) {
    IMB_MGR *m = s->manager;
    const struct setup *setup = s->setup;
    if (s->mode.cipher == IMB_CIPHER_CHACHA20_POLY1305)
        return run_direct_chacha(s, decrypt, batch);
    if (is_sha(s->mode.hash)) {
        hash_fn_t hash = s->mode.hash == IMB_AUTH_SHA_1 ? m->sha1 : s->mode.hash == IMB_AUTH_SHA_256 ? m->sha256 : m->sha512;
        for (size_t i = 0; i < batch->count; i++)
            hash(data_of(batch, i), len_of(batch, i), batch->tags[i]);
        return batch->count;
    }
    aes_gcm_enc_dec_t gcm = setup->aes_bits == 256 ? (decrypt ? m->gcm256_dec : m->gcm256_enc)
                                                   : (decrypt ? m->gcm128_dec : m->gcm128_enc);
    struct gcm_context_data context;
    for (size_t i = 0; i < batch->count; i++) {
        uint8_t *data = data_of(batch, i);
        gcm(&s->gcm_keys[key_of(batch, i)], &context, output_of(batch, i), data, len_of(batch, i), batch->nonces[i],
            data - setup->aad_len, setup->aad_len, decrypt ? s->computed[i] : batch->tags[i], setup->tag_len);
    }
    return batch->count;
}

static bool run(void *state, bool decrypt, const struct batch *batch) {
    static size_t (*const RUN[])(struct state *, bool, const struct batch *) = {
        run_typed_bursts, run_bursts, run_jobs, run_direct};
    struct state *s = state;
    bool ok = RUN[s->calls](s, decrypt, batch) == batch->count;
    if (decrypt && s->setup->tag_len)
        for (size_t i = 0; i < batch->count; i++)
            ok &= memcmp(s->computed[i], batch->tags[i], s->setup->tag_len) == 0;
    return ok;
}

static void destroy(void *state) {
    struct state *s = state;
    free_mb_mgr(s->manager);
    free_mb_mgr(s->hash_manager);
    free(s->keys);
    free(s->gcm_keys);
    free(s->computed);
    free(s);
}

static const char *interface(size_t index) {
    return index < COUNT(INTERFACES) ? INTERFACES[index] : NULL;
}

const struct peer peer_ipsec_mb = {imb_get_version_str, interface, create, run, destroy};
