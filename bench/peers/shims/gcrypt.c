/* libgcrypt, with a handle for each key. */
#include <gcrypt.h>
#include <stdlib.h>

#include "shim.h"

static const struct mode {
    const char *name;
    int id;
} MODES[] = {
    {"ecb", GCRY_CIPHER_MODE_ECB}, {"cbc", GCRY_CIPHER_MODE_CBC}, {"cfb", GCRY_CIPHER_MODE_CFB},
    {"ofb", GCRY_CIPHER_MODE_OFB}, {"ctr", GCRY_CIPHER_MODE_CTR}, {"xts", GCRY_CIPHER_MODE_XTS},
    {"ccm", GCRY_CIPHER_MODE_CCM}, {"gcm", GCRY_CIPHER_MODE_GCM}, {"ocb", GCRY_CIPHER_MODE_OCB},
    {"siv", GCRY_CIPHER_MODE_SIV}, {"cmac", GCRY_CIPHER_MODE_NONE}, {"gcm-siv", GCRY_CIPHER_MODE_GCM_SIV},
    {"chacha20-poly1305", GCRY_CIPHER_MODE_POLY1305},
};

struct state {
    const struct setup *setup;
    int mode;
    struct key {
        gcry_cipher_hd_t cipher;
        gcry_mac_hd_t mac;
    } keys[];
};

static const char *version(void) {
    return gcry_check_version(NULL);
}

static void *create(const struct setup *setup, size_t interface) {
    (void)interface;
    version();
    gcry_control(GCRYCTL_INITIALIZATION_FINISHED, 0);
    int aes = setup->aes_bits == 128 ? GCRY_CIPHER_AES128 : setup->aes_bits == 192 ? GCRY_CIPHER_AES192 : GCRY_CIPHER_AES256;
    for (const struct mode *mode = MODES; mode < MODES + COUNT(MODES); mode++) {
        if (!is_mode(setup, mode->name))
            continue;
        struct state *s = calloc(1, sizeof *s + setup->key_count * sizeof *s->keys);
        s->setup = setup;
        s->mode = mode->id;
        for (size_t i = 0; i < setup->key_count; i++) {
            if (mode->id == GCRY_CIPHER_MODE_NONE) {
                gcry_mac_open(&s->keys[i].mac, GCRY_MAC_CMAC_AES, 0, NULL);
                gcry_mac_setkey(s->keys[i].mac, key_bytes(setup, i), setup->key_len);
            } else {
                gcry_cipher_open(&s->keys[i].cipher, setup->aes_bits ? aes : GCRY_CIPHER_CHACHA20, mode->id, 0);
                gcry_cipher_setkey(s->keys[i].cipher, key_bytes(setup, i), setup->key_len);
            }
        }
        return s;
    }
    return NULL;
}

static gcry_error_t run_cipher(struct state *s, bool decrypt, const struct batch *batch, size_t i) {
    const struct setup *setup = s->setup;
    gcry_cipher_hd_t cipher = s->keys[key_of(batch, i)].cipher;
    uint8_t *data = data_of(batch, i);
    size_t len = len_of(batch, i);
    gcry_error_t error = 0;
    /* SIV takes its nonce after the associated data. */
    bool siv = s->mode == GCRY_CIPHER_MODE_SIV;
    bool tag_first = siv || s->mode == GCRY_CIPHER_MODE_GCM_SIV;
    if (tag_first)
        error |= gcry_cipher_reset(cipher);
    if (siv)
        error |= gcry_cipher_authenticate(cipher, data - setup->aad_len, setup->aad_len);
    if (s->mode == GCRY_CIPHER_MODE_CTR)
        error |= gcry_cipher_setctr(cipher, batch->nonces[i], setup->nonce_len);
    else if (setup->nonce_len)
        error |= gcry_cipher_setiv(cipher, batch->nonces[i], setup->nonce_len);
    if (s->mode == GCRY_CIPHER_MODE_CCM) {
        uint64_t lengths[] = {len, setup->aad_len, setup->tag_len};
        error |= gcry_cipher_ctl(cipher, GCRYCTL_SET_CCM_LENGTHS, lengths, sizeof lengths);
    }
    if (setup->aad_len && !siv)
        error |= gcry_cipher_authenticate(cipher, data - setup->aad_len, setup->aad_len);
    if (s->mode == GCRY_CIPHER_MODE_OCB)
        error |= gcry_cipher_final(cipher);
    if (decrypt && tag_first)
        error |= gcry_cipher_set_decryption_tag(cipher, batch->tags[i], setup->tag_len);
    error |= (decrypt ? gcry_cipher_decrypt : gcry_cipher_encrypt)(cipher, output_of(batch, i), len, data, len);
    if (setup->tag_len && !(decrypt && tag_first))
        error |= decrypt ? gcry_cipher_checktag(cipher, batch->tags[i], setup->tag_len)
                         : gcry_cipher_gettag(cipher, batch->tags[i], setup->tag_len);
    return error;
}

static bool run(void *state, bool decrypt, const struct batch *batch) {
    struct state *s = state;
    gcry_error_t error = 0;
    for (size_t i = 0; i < batch->count; i++) {
        gcry_mac_hd_t mac = s->keys[key_of(batch, i)].mac;
        size_t tag_len = s->setup->tag_len;
        if (mac) {
            error |= gcry_mac_reset(mac);
            error |= gcry_mac_write(mac, data_of(batch, i), len_of(batch, i));
            error |= gcry_mac_read(mac, batch->tags[i], &tag_len);
        } else {
            error |= run_cipher(s, decrypt, batch, i);
        }
    }
    return !error;
}

static void destroy(void *state) {
    struct state *s = state;
    for (size_t i = 0; i < s->setup->key_count; i++) {
        gcry_cipher_close(s->keys[i].cipher);
        gcry_mac_close(s->keys[i].mac);
    }
    free(s);
}

static const char *interface(size_t index) {
    return index == 0 ? "reused handles" : NULL;
}

const struct peer peer_gcrypt = {version, interface, create, run, destroy};
