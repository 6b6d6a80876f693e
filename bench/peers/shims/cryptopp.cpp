// Crypto++'s stream ciphers, with an object for each key and a new IV for each message.
#include <cryptopp/algparam.h>
#include <cryptopp/argnames.h>
#include <cryptopp/hc128.h>
#include <cryptopp/rabbit.h>
#include <cryptopp/salsa.h>
#include <cryptopp/sosemanuk.h>

#include <memory>
#include <string>
#include <vector>

#include "shim.h"

namespace {
using namespace CryptoPP;

struct State {
    const struct setup *setup;
    std::vector<std::unique_ptr<SymmetricCipher>> ciphers;
    // Version 8.7 gives wrong bytes in place for HC-128 and Rabbit, so they write here first.
    bool through_scratch;
    std::vector<uint8_t> scratch;
};

template <typename Cipher> State *keyed(const struct setup *setup, bool through_scratch, int rounds = 0) {
    State *state = new State{setup, {}, through_scratch, {}};
    const uint8_t iv[16] = {};
    for (size_t i = 0; i < setup->key_count; i++) {
        auto parameters = MakeParameters(Name::IV(), ConstByteArrayParameter(iv, setup->nonce_len), false);
        state->ciphers.push_back(std::make_unique<typename Cipher::Encryption>());
        state->ciphers[i]->SetKey(key_bytes(setup, i), setup->key_len, parameters(Name::Rounds(), rounds, false));
    }
    return state;
}

void *create(const struct setup *setup, size_t) {
    return is_mode(setup, "salsa20")      ? keyed<Salsa20>(setup, false, 20)
           : is_mode(setup, "salsa20-12") ? keyed<Salsa20>(setup, false, 12)
           : is_mode(setup, "salsa20-8")  ? keyed<Salsa20>(setup, false, 8)
           : is_mode(setup, "sosemanuk")  ? keyed<Sosemanuk>(setup, false)
           : is_mode(setup, "rabbit")     ? keyed<RabbitWithIV>(setup, true)
           : is_mode(setup, "hc-128")     ? keyed<HC128>(setup, true)
                                          : nullptr;
}

bool run(void *opaque, bool, const struct batch *batch) {
    State &state = *static_cast<State *>(opaque);
    for (size_t i = 0; i < batch->count; i++) {
        SymmetricCipher &cipher = *state.ciphers[key_of(batch, i)];
        uint8_t *data = data_of(batch, i);
        size_t len = len_of(batch, i);
        cipher.Resynchronize(batch->nonces[i], state.setup->nonce_len);
        if (!state.through_scratch || batch->output != batch->input) {
            cipher.ProcessData(output_of(batch, i), data, len);
            continue;
        }
        if (state.scratch.size() < len)
            state.scratch.resize(len);
        cipher.ProcessData(state.scratch.data(), data, len);
        memcpy(data, state.scratch.data(), len);
    }
    return true;
}

void destroy(void *state) {
    delete static_cast<State *>(state);
}

const char *version() {
    static const std::string text = std::to_string(LibraryVersion() / 100) + "." + std::to_string(LibraryVersion() / 10 % 10);
    return text.c_str();
}

const char *interface(size_t index) {
    return index == 0 ? "reused objects" : nullptr;
}
} // namespace

extern "C" const struct peer peer_cryptopp = {version, interface, create, run, destroy};
