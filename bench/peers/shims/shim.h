/* What each C or C++ library offers to src/native.rs, which mirrors these types. A shim loops over a
 * whole batch, so that a peer pays for no call from Rust per message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum kind { KIND_CIPHER, KIND_AEAD, KIND_MAC, KIND_HASH, KIND_CBC_HMAC, KIND_CTR_HMAC };

struct setup {
    /* combcrypt's name for the algorithm. */
    const char *algorithm;
    enum kind kind;
    /* The algorithm's name without "aes-N-", such as "cbc", "cbc-hmac-sha1" or "salsa20-12". */
    const char *mode;
    /* N, or 0 if the algorithm has no AES. */
    size_t aes_bits;
    /* key_count entries, each a cipher's or MAC's key and then the MAC key of encrypt-then-MAC. */
    const uint8_t *keys;
    size_t key_count, key_len, mac_key_len;
    size_t nonce_len, aad_len, tag_len;
    /* The most messages in a batch. */
    size_t batch;
    /* For combcrypt alone, which is loaded at run time: the handle from dlopen. */
    void *library;
};

struct message {
    /* Its offset in both arenas. Associated data lies just before it in the input. */
    uint32_t start;
    uint32_t len, key;
};

struct batch {
    /* The same arena twice to work in place. */
    uint8_t *input, *output;
    const struct message *messages;
    const uint8_t (*nonces)[32];
    uint8_t (*tags)[64];
    size_t count;
};

struct peer {
    const char *(*version)(void);
    /* The name of one way to call the library, or NULL past the last. */
    const char *(*interface)(size_t index);
    /* NULL if that interface lacks the algorithm. The setup outlives the state. */
    void *(*create)(const struct setup *setup, size_t interface);
    bool (*run)(void *state, bool decrypt, const struct batch *batch);
    void (*destroy)(void *state);
};

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline bool is_mode(const struct setup *setup, const char *mode) {
    return strcmp(setup->mode, mode) == 0;
}

static inline const uint8_t *key_bytes(const struct setup *setup, size_t key) {
    return setup->keys + key * (setup->key_len + setup->mac_key_len);
}

static inline size_t key_of(const struct batch *batch, size_t message) {
    return batch->messages[message].key;
}

static inline uint8_t *data_of(const struct batch *batch, size_t message) {
    return batch->input + batch->messages[message].start;
}

static inline uint8_t *output_of(const struct batch *batch, size_t message) {
    return batch->output + batch->messages[message].start;
}

static inline size_t len_of(const struct batch *batch, size_t message) {
    return batch->messages[message].len;
}

/* In CBC+HMAC the IV is the end of the associated data, as in an ESP packet. */
static inline const uint8_t *iv_of(const struct setup *setup, const struct batch *batch, size_t message) {
    return setup->kind == KIND_CBC_HMAC ? data_of(batch, message) - setup->nonce_len : batch->nonces[message];
}

/* The first block of HMAC's inner (0x36) or outer (0x5c) hash. The key fits in a block. */
static inline void hmac_pad(const struct setup *setup, size_t key, uint8_t pad, uint8_t block[128]) {
    size_t skip = setup->mac_key_len ? setup->key_len : 0;
    size_t len = setup->mac_key_len ? setup->mac_key_len : setup->key_len;
    for (size_t i = 0; i < 128; i++)
        block[i] = pad ^ (i < len ? key_bytes(setup, key)[skip + i] : 0);
}
