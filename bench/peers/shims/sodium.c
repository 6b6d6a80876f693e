/* libsodium's Salsa20, which has no contexts. */
#include <sodium.h>
#include <stdlib.h>

#include "shim.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

struct state {
    const struct setup *setup;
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
    if (!state.apply || setup->key_len != crypto_stream_salsa20_KEYBYTES || sodium_init() < 0)
        return NULL;
    return memcpy(malloc(sizeof state), &state, sizeof state);
}

static bool run(void *state, bool decrypt, const struct batch *batch) {
    (void)decrypt;
    const struct state *s = state;
    int error = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint8_t *data = data_of(batch, i);
        error |= s->apply(data, data, len_of(batch, i), batch->nonces[i], key_bytes(s->setup, key_of(s->setup, i)));
    }
    return !error;
}

static const char *interface(size_t index) {
    return index == 0 ? "one-shot calls" : NULL;
}

const struct peer peer_sodium = {sodium_version_string, interface, create, run, free};
