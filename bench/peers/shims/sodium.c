/* libsodium's Salsa20 and ChaCha20-Poly1305, which have no contexts. */
#include <sodium.h>
#include <stdlib.h>

#include "shim.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

struct state {
    const struct setup *setup;
    /* NULL for ChaCha20-Poly1305. */
    int (*apply)(uint8_t *, const uint8_t *, unsigned long long, const uint8_t *, const uint8_t *);
};

static void *create(const struct setup *setup, size_t interface) {
    (void)interface;
    struct state state = {
        setup,
        is_mode(setup, "salsa20")      ? crypto_stream_salsa20_xor
        : is_mode(setup, "salsa20-12") ? crypto_stream_salsa2012_xor
        : is_mode(setup, "salsa20-8")  ? crypto_stream_salsa208_xor
                                       : NULL,
    };
    bool known = state.apply || is_mode(setup, "chacha20-poly1305");
    if (!known || setup->key_len != crypto_stream_salsa20_KEYBYTES || sodium_init() < 0)
        return NULL;
    return memcpy(malloc(sizeof state), &state, sizeof state);
}

static bool run(void *state, bool decrypt, const struct batch *batch) {
    const struct state *s = state;
    int error = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *key = key_bytes(s->setup, key_of(batch, i)), *nonce = batch->nonces[i];
        uint8_t *data = data_of(batch, i), *output = output_of(batch, i), *tag = batch->tags[i];
        size_t len = len_of(batch, i), aad_len = s->setup->aad_len;
        if (s->apply)
            error |= s->apply(output, data, len, nonce, key);
        else if (decrypt)
            error |= crypto_aead_chacha20poly1305_ietf_decrypt_detached(output, NULL, data, len, tag, data - aad_len,
                                                                        aad_len, nonce, key);
        else
            error |= crypto_aead_chacha20poly1305_ietf_encrypt_detached(output, tag, NULL, data, len, data - aad_len,
                                                                        aad_len, NULL, nonce, key);
    }
    return !error;
}

static const char *interface(size_t index) {
    return index == 0 ? "one-shot calls" : NULL;
}

const struct peer peer_sodium = {sodium_version_string, interface, create, run, free};
