// Runs the typed calls on the lines of known_answers.txt, from standard input.
//
// Each call has two jobs: one into a separate buffer, and one in place.

#include "answers.h"

static field key, mac_key, nonce, aad, message, ciphertext, tag;

static void check_aead(combcrypt_aead_key *k) {
    field out = blank(&message), data = message, tags[2] = {blank(&tag), blank(&tag)};
    combcrypt_aead_seal_job seals[] = {
        {k, PAIR(nonce), PAIR(aad), PAIR(message), PAIR(out), PAIR(tags[0]), -1},
        {k, PAIR(nonce), PAIR(aad), PAIR(data), PAIR(data), PAIR(tags[1]), -1},
    };
    CHECK(combcrypt_aead_seal(seals, 2) == COMBCRYPT_OK && !seals[0].status && !seals[1].status);
    CHECK(equal(&out, &ciphertext) && equal(&data, &ciphertext));
    CHECK(equal(&tags[0], &tag) && equal(&tags[1], &tag));

    combcrypt_aead_open_job opens[] = {
        {k, PAIR(nonce), PAIR(aad), PAIR(ciphertext), PAIR(out), PAIR(tag), -1},
        {k, PAIR(nonce), PAIR(aad), PAIR(data), PAIR(data), PAIR(tag), -1},
    };
    CHECK(combcrypt_aead_open(opens, 2) == COMBCRYPT_OK);
    CHECK(equal(&out, &message) && equal(&data, &message));
    tag.bytes[0] ^= 1;
    CHECK(combcrypt_aead_open(opens, 1) == COMBCRYPT_ERROR_AUTHENTICATION);
    combcrypt_aead_key_free(k);
}

static void check_mac(combcrypt_mac_key *k) {
    field tags[2] = {blank(&tag), blank(&tag)};
    const uint8_t *m = message.bytes;
    size_t third = message.len / 3, rest = message.len - 2 * third;
    combcrypt_mac_sign_job signs[] = {
        {k, NULL, 0, PAIR(message), NULL, 0, PAIR(tags[0]), -1},
        {k, m, third, m + third, third, m + 2 * third, rest, PAIR(tags[1]), -1},
    };
    CHECK(combcrypt_mac_sign(signs, 2) == COMBCRYPT_OK);
    CHECK(equal(&tags[0], &tag) && equal(&tags[1], &tag));

    tags[0].bytes[tag.len - 1] ^= 1;
    combcrypt_mac_verify_job verifies[] = {
        {k, NULL, 0, PAIR(message), NULL, 0, PAIR(tags[0]), -1},
        {k, m, third, m + third, third, m + 2 * third, rest, PAIR(tag), -1},
    };
    CHECK(combcrypt_mac_verify(verifies, 2) == COMBCRYPT_ERROR_AUTHENTICATION);
    CHECK(verifies[0].status == COMBCRYPT_ERROR_AUTHENTICATION && !verifies[1].status);
    combcrypt_mac_key_free(k);
}

static void check_cipher(combcrypt_hazmat_key *k) {
    field out = blank(&message), data = message;
    combcrypt_hazmat_encrypt_job encrypts[] = {
        {k, PAIR(nonce), PAIR(message), PAIR(out), -1},
        {k, PAIR(nonce), PAIR(data), PAIR(data), -1},
    };
    CHECK(combcrypt_hazmat_encrypt(encrypts, 2) == COMBCRYPT_OK);
    CHECK(equal(&out, &ciphertext) && equal(&data, &ciphertext));

    combcrypt_hazmat_decrypt_job decrypts[] = {
        {k, PAIR(nonce), PAIR(ciphertext), PAIR(out), -1},
        {k, PAIR(nonce), PAIR(data), PAIR(data), -1},
    };
    CHECK(combcrypt_hazmat_decrypt(decrypts, 2) == COMBCRYPT_OK);
    CHECK(equal(&out, &message) && equal(&data, &message));
    combcrypt_hazmat_key_free(k);
}

static void check_cbc_hmac(combcrypt_hazmat_cbc_hmac_key *k) {
    field out = blank(&message), data = message, tags[2] = {blank(&tag), blank(&tag)};
    combcrypt_hazmat_cbc_hmac_seal_job seals[] = {
        {k, PAIR(nonce), PAIR(aad), PAIR(message), PAIR(out), NULL, 0, PAIR(tags[0]), -1},
        {k, PAIR(nonce), PAIR(aad), PAIR(data), PAIR(data), PAIR(key), PAIR(tags[1]), -1},
    };
    CHECK(combcrypt_hazmat_cbc_hmac_seal(seals, 2) == COMBCRYPT_OK);
    CHECK(equal(&out, &ciphertext) && equal(&data, &ciphertext));
    // The second job has a suffix, which only its tag shows.
    CHECK(equal(&tags[0], &tag) && !equal(&tags[1], &tag));

    combcrypt_hazmat_cbc_hmac_open_job opens[] = {
        {k, PAIR(nonce), PAIR(aad), PAIR(ciphertext), PAIR(out), NULL, 0, PAIR(tag), -1},
        {k, PAIR(nonce), PAIR(aad), PAIR(data), PAIR(data), PAIR(key), PAIR(tags[1]), -1},
    };
    CHECK(combcrypt_hazmat_cbc_hmac_open(opens, 2) == COMBCRYPT_OK);
    CHECK(equal(&out, &message) && equal(&data, &message));
    tag.bytes[0] ^= 1;
    CHECK(combcrypt_hazmat_cbc_hmac_open(opens, 1) == COMBCRYPT_ERROR_AUTHENTICATION);
    combcrypt_hazmat_cbc_hmac_key_free(k);
}

static void check_hash(const combcrypt_hash_algorithm *algorithm) {
    field digest = blank(&tag);
    combcrypt_hash_digest_job job = {algorithm, PAIR(message), PAIR(digest), -1};
    CHECK(combcrypt_hash_digest(&job, 1) == COMBCRYPT_OK && equal(&digest, &tag));
}

int main(void) {
    int count = 0;
    char name[32];
    context = name;
    for (; read_name(name); count++) {
        field *fields[] = {&key, &mac_key, &nonce, &aad, &message, &ciphertext, &tag};
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) read_field(fields[i]);

        combcrypt_aead_key *aead;
        combcrypt_mac_key *mac;
        combcrypt_hazmat_key *cipher;
        combcrypt_hazmat_cbc_hmac_key *both;
        if (!combcrypt_aead_key_new(name, PAIR(key), tag.len, &aead))
            check_aead(aead);
        else if (!combcrypt_mac_key_new(name, PAIR(key), tag.len, &mac))
            check_mac(mac);
        else if (!combcrypt_hazmat_key_new(name, PAIR(key), &cipher))
            check_cipher(cipher);
        else if (!combcrypt_hazmat_cbc_hmac_key_new(name, PAIR(key), PAIR(mac_key), tag.len, &both))
            check_cbc_hmac(both);
        else
            check_hash(combcrypt_hash_by_name(name));
    }
    CHECK(count > 0);
    printf("%d algorithms give their known answers\n", count);
    return 0;
}
