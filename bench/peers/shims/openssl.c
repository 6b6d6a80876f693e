/* OpenSSL, with a keyed context for each key and direction. MD5, SHA-1, SHA-2, HMAC and CMAC use
 * the deprecated low-level calls, which cost less per message than EVP. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/cmac.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

#include "shim.h"

enum cipher { NO_CIPHER, PLAIN, AEAD, CCM, SIV, GCM_SIV, CMAC };
enum hash { NO_HASH, HASH_SHA1, HASH_SHA256, HASH_SHA512, HASH_MD5, HASH_EVP };

static const struct mode {
    const char *name, *evp_name;
    enum cipher cipher;
    enum hash hash;
    bool hmac;
} MODES[] = {
    {"ecb", "ECB", PLAIN, NO_HASH, false},
    {"cbc", "CBC", PLAIN, NO_HASH, false},
    {"cfb", "CFB", PLAIN, NO_HASH, false},
    {"ofb", "OFB", PLAIN, NO_HASH, false},
    {"ctr", "CTR", PLAIN, NO_HASH, false},
    {"xts", "XTS", PLAIN, NO_HASH, false},
    {"gcm", "GCM", AEAD, NO_HASH, false},
    {"ocb", "OCB", AEAD, NO_HASH, false},
    {"gcm-siv", "GCM-SIV", GCM_SIV, NO_HASH, false},
    {"chacha20-poly1305", "ChaCha20-Poly1305", AEAD, NO_HASH, false},
    {"ccm", "CCM", CCM, NO_HASH, false},
    {"siv", "SIV", SIV, NO_HASH, false},
    {"cmac", "CBC", CMAC, NO_HASH, false},
    {"sha1", NULL, NO_CIPHER, HASH_SHA1, false},
    {"sha256", NULL, NO_CIPHER, HASH_SHA256, false},
    {"sha512", NULL, NO_CIPHER, HASH_SHA512, false},
    {"md5", NULL, NO_CIPHER, HASH_MD5, false},
    {"sha3-256", NULL, NO_CIPHER, HASH_EVP, false},
    {"sha3-512", NULL, NO_CIPHER, HASH_EVP, false},
    {"hmac-sha1", NULL, NO_CIPHER, HASH_SHA1, true},
    {"hmac-sha256", NULL, NO_CIPHER, HASH_SHA256, true},
    {"cbc-hmac-sha1", "CBC", PLAIN, HASH_SHA1, true},
    {"cbc-hmac-sha256", "CBC", PLAIN, HASH_SHA256, true},
    {"ctr-hmac-sha1", "CTR", PLAIN, HASH_SHA1, true},
    {"ctr-hmac-sha256", "CTR", PLAIN, HASH_SHA256, true},
};

union sha {
    MD5_CTX md5;
    SHA_CTX sha1;
    SHA256_CTX sha256;
    SHA512_CTX sha512;
};

struct key {
    /* To encrypt, and to decrypt. */
    EVP_CIPHER_CTX *contexts[2];
    CMAC_CTX *cmac;
    /* The hash's start, or HMAC's states after the padded key. */
    union sha inner, outer;
};

struct state {
    const struct setup *setup;
    struct mode mode;
    EVP_CIPHER *cipher;
    /* For HASH_EVP. */
    EVP_MD *digest;
    EVP_MD_CTX *digest_context;
    struct key keys[];
};

static void begin(enum hash hash, union sha *sha, const uint8_t *block) {
    size_t len = block ? 64 : 0;
    if (hash == HASH_SHA1)
        SHA1_Init(&sha->sha1), SHA1_Update(&sha->sha1, block, len);
    else if (hash == HASH_SHA256)
        SHA256_Init(&sha->sha256), SHA256_Update(&sha->sha256, block, len);
    else if (hash == HASH_MD5)
        MD5_Init(&sha->md5);
    else
        SHA512_Init(&sha->sha512);
}

static void finish(enum hash hash, const union sha *from, const uint8_t *data, size_t len, uint8_t *digest) {
    union sha sha;
    if (hash == HASH_SHA1)
        sha.sha1 = from->sha1, SHA1_Update(&sha.sha1, data, len), SHA1_Final(digest, &sha.sha1);
    else if (hash == HASH_SHA256)
        sha.sha256 = from->sha256, SHA256_Update(&sha.sha256, data, len), SHA256_Final(digest, &sha.sha256);
    else if (hash == HASH_MD5)
        sha.md5 = from->md5, MD5_Update(&sha.md5, data, len), MD5_Final(digest, &sha.md5);
    else
        sha.sha512 = from->sha512, SHA512_Update(&sha.sha512, data, len), SHA512_Final(digest, &sha.sha512);
}

static void expand(struct state *s, size_t index) {
    const struct setup *setup = s->setup;
    struct key *key = &s->keys[index];
    enum cipher cipher = s->mode.cipher;
    if (cipher == CMAC) {
        key->cmac = CMAC_CTX_new();
        CMAC_Init(key->cmac, key_bytes(setup, index), setup->key_len, s->cipher, NULL);
    } else if (cipher != NO_CIPHER) {
        for (int decrypt = 0; decrypt < 2; decrypt++) {
            EVP_CIPHER_CTX *context = key->contexts[decrypt] = EVP_CIPHER_CTX_new();
            EVP_CipherInit_ex2(context, s->cipher, NULL, NULL, !decrypt, NULL);
            if (cipher == AEAD || cipher == CCM)
                EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_IVLEN, setup->nonce_len, NULL);
            if (cipher == CCM)
                EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, setup->tag_len, NULL);
            EVP_CipherInit_ex2(context, NULL, key_bytes(setup, index), NULL, !decrypt, NULL);
        }
    }
    uint8_t block[128];
    if (s->mode.hmac) {
        hmac_pad(setup, index, 0x36, block);
        begin(s->mode.hash, &key->inner, block);
        hmac_pad(setup, index, 0x5c, block);
        begin(s->mode.hash, &key->outer, block);
    } else if (s->mode.hash != NO_HASH && s->mode.hash != HASH_EVP) {
        begin(s->mode.hash, &key->inner, NULL);
    }
}

static void *create(const struct setup *setup, size_t interface) {
    (void)interface;
    for (const struct mode *mode = MODES; mode < MODES + COUNT(MODES); mode++) {
        if (!is_mode(setup, mode->name))
            continue;
        struct state *s = calloc(1, sizeof *s + setup->key_count * sizeof *s->keys);
        s->setup = setup;
        s->mode = *mode;
        if (mode->evp_name) {
            char name[32];
            snprintf(name, sizeof name, "AES-%zu-%s", setup->aes_bits, mode->evp_name);
            s->cipher = EVP_CIPHER_fetch(NULL, setup->aes_bits ? name : mode->evp_name, NULL);
            /* GCM-SIV came with version 3.2. */
            if (!s->cipher) {
                free(s);
                return NULL;
            }
        }
        if (mode->hash == HASH_EVP) {
            s->digest = EVP_MD_fetch(NULL, mode->name, NULL);
            s->digest_context = EVP_MD_CTX_new();
        }
        for (size_t i = 0; i < setup->key_count; i++)
            expand(s, i);
        return s;
    }
    return NULL;
}

static bool run_cipher(struct state *s, bool decrypt, const struct batch *batch, size_t i) {
    const struct setup *setup = s->setup;
    EVP_CIPHER_CTX *context = s->keys[key_of(batch, i)].contexts[decrypt];
    enum cipher cipher = s->mode.cipher;
    uint8_t *data = data_of(batch, i), *output = output_of(batch, i);
    int len = len_of(batch, i), written, last, ok = 1;
    /* A SIV context serves one message, and then needs its key again. */
    if (cipher == SIV)
        ok &= EVP_CipherInit_ex2(context, NULL, key_bytes(setup, key_of(batch, i)), NULL, -1, NULL);
    else if (setup->nonce_len)
        ok &= EVP_CipherInit_ex2(context, NULL, NULL, iv_of(setup, batch, i), -1, NULL);
    /* This call neither buffers nor pads. */
    if (cipher == PLAIN)
        return ok && EVP_Cipher(context, output, data, len) > 0;
    if (decrypt)
        ok &= EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, setup->tag_len, batch->tags[i]);
    if (cipher == CCM)
        ok &= EVP_CipherUpdate(context, NULL, &written, NULL, len);
    /* This context keeps earlier associated data until it is given an empty piece. */
    if (cipher == GCM_SIV)
        ok &= EVP_CipherUpdate(context, NULL, &written, data, 0);
    ok &= EVP_CipherUpdate(context, NULL, &written, data - setup->aad_len, setup->aad_len);
    if (cipher == SIV)
        ok &= EVP_CipherUpdate(context, NULL, &written, batch->nonces[i], setup->nonce_len);
    ok &= EVP_CipherUpdate(context, output, &written, data, len);
    if (cipher != CCM)
        ok &= EVP_CipherFinal_ex(context, output + written, &last);
    if (!decrypt)
        ok &= EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, setup->tag_len, batch->tags[i]);
    return ok;
}

/* Hashes the message and the header before it. */
static bool run_hash(struct state *s, const struct batch *batch, size_t i, uint8_t *tag) {
    const struct key *key = &s->keys[key_of(batch, i)];
    const uint8_t *data = data_of(batch, i) - s->setup->aad_len;
    size_t len = s->setup->aad_len + len_of(batch, i);
    if (s->mode.hash == HASH_EVP)
        return EVP_DigestInit_ex2(s->digest_context, s->digest, NULL) &&
               EVP_DigestUpdate(s->digest_context, data, len) && EVP_DigestFinal_ex(s->digest_context, tag, NULL);
    finish(s->mode.hash, &key->inner, data, len, tag);
    if (s->mode.hmac)
        finish(s->mode.hash, &key->outer, tag, s->setup->tag_len, tag);
    return true;
}

static bool run(void *state, bool decrypt, const struct batch *batch) {
    struct state *s = state;
    const struct setup *setup = s->setup;
    bool ok = true;
    for (size_t i = 0; i < batch->count; i++) {
        struct key *key = &s->keys[key_of(batch, i)];
        uint8_t *data = data_of(batch, i), *tag = batch->tags[i];
        size_t len = len_of(batch, i), tag_len;
        uint8_t computed[64];
        if (s->mode.hash != NO_HASH && decrypt)
            ok &= run_hash(s, batch, i, computed) && CRYPTO_memcmp(computed, tag, setup->tag_len) == 0;
        if (s->mode.cipher == CMAC)
            ok &= CMAC_Init(key->cmac, NULL, 0, NULL, NULL) && CMAC_Update(key->cmac, data, len) &&
                  CMAC_Final(key->cmac, tag, &tag_len);
        else if (s->mode.cipher != NO_CIPHER)
            ok &= run_cipher(s, decrypt, batch, i);
        if (s->mode.hash != NO_HASH && !decrypt)
            ok &= run_hash(s, batch, i, tag);
    }
    return ok;
}

static void destroy(void *state) {
    struct state *s = state;
    for (size_t i = 0; i < s->setup->key_count; i++) {
        EVP_CIPHER_CTX_free(s->keys[i].contexts[0]);
        EVP_CIPHER_CTX_free(s->keys[i].contexts[1]);
        CMAC_CTX_free(s->keys[i].cmac);
    }
    EVP_CIPHER_free(s->cipher);
    EVP_MD_CTX_free(s->digest_context);
    EVP_MD_free(s->digest);
    free(s);
}

static const char *version(void) {
    return OpenSSL_version(OPENSSL_VERSION_STRING);
}

static const char *interface(size_t index) {
    return index == 0 ? "reused contexts" : NULL;
}

const struct peer peer_openssl = {version, interface, create, run, destroy};
