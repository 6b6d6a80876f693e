// A lack of memory gives a status, and only the calls that end in _new allocate.

#define _POSIX_C_SOURCE 200809L

#include <sys/resource.h>

#include "heap.h"
#include "helpers.h"

// It comes first, so that it includes whatever the library does on first use.
static void keys_in_the_callers_memory_need_no_heap(void) {
    static uint8_t memory[4096], text[32], tag[64];
    const combcrypt_algorithm *algorithm;
    for (size_t i = 0; (algorithm = combcrypt_algorithm_at(i)); i++) {
        combcrypt_kind kind = combcrypt_algorithm_kind(algorithm);
        combcrypt_key_job key = key_job(context = combcrypt_algorithm_name(algorithm));
        if (kind == COMBCRYPT_KIND_KDF) {
            combcrypt_kdf_job job = {.op = COMBCRYPT_OP_DERIVE, .algorithm = algorithm, .output = tag,
                                     .output_len = 64, .secret = SECRET, .secret_len = 16,
                                     .iterations = context[0] == 'p'};
            CHECK(combcrypt_kdf_run(&job, 1, NULL) == COMBCRYPT_OK);
            continue;
        }
        key.key = (combcrypt_key *)(memory + -(uintptr_t)memory % 64), key.key_size = sizeof memory - 64;
        CHECK(!combcrypt_key_init(&key, 1, NULL) && !combcrypt_key_rekey(&key, 1, NULL));
        CHECK(!run_one((combcrypt_job){.op = op_for(kind, 0), .key = key.key, .input = text, .input_len = 32,
                                       .nonce = SECRET, .nonce_len = combcrypt_algorithm_nonce_len(algorithm),
                                       .output = text, .output_len = encrypts(kind) ? 32 : 0,
                                       .tag = tag, .tag_len = combcrypt_algorithm_tag_len(algorithm)}));
        combcrypt_key_wipe(key.key);
    }
    context = "";
    CHECK(allocations == 0);
}

static void a_key_is_one_allocation_and_fails_alone(void) {
    combcrypt_key_job jobs[] = {key_job("aes-128-gcm"), key_job("aes-128-cbc-hmac-sha1"), key_job("sha256")};
    heap_limit = allocations + 2;
    CHECK(combcrypt_key_new(jobs, 3, NULL) == COMBCRYPT_ERROR_OUT_OF_MEMORY && jobs[0].key && jobs[1].key && !jobs[2].key);
    for (int i = 0; i < 3; i++) combcrypt_key_free(jobs[i].key);

    combcrypt_aead_key *aead;
    combcrypt_mac_key *mac;
    combcrypt_hazmat_key *cipher;
    combcrypt_hazmat_cbc_hmac_key *both;
    CHECK(combcrypt_mac_key_new("hmac-sha1", SECRET, 16, 0, &mac) == COMBCRYPT_ERROR_OUT_OF_MEMORY && !mac);
    CHECK(combcrypt_hazmat_key_new("hc-128", SECRET, 16, &cipher) == COMBCRYPT_ERROR_OUT_OF_MEMORY && !cipher);
    CHECK(combcrypt_hazmat_cbc_hmac_key_new("aes-128-cbc-hmac-sha1", SECRET, 16, SECRET, 20, 0, &both) ==
          COMBCRYPT_ERROR_OUT_OF_MEMORY && !both);
    heap_limit = allocations + 1;
    CHECK(combcrypt_aead_key_new("aes-128-gcm", SECRET, 16, 0, &aead) == COMBCRYPT_OK);
    combcrypt_aead_key_free(aead);
    heap_limit = SIZE_MAX;
}

// Lets one more allocation succeed each time, until the stream is made.
static void each_allocation_of_a_stream_may_fail(void) {
    const combcrypt_algorithm *algorithm;
    for (size_t i = 0; (algorithm = combcrypt_algorithm_at(i)); i++) {
        combcrypt_kind kind = combcrypt_algorithm_kind(algorithm);
        if (kind == COMBCRYPT_KIND_KDF) continue;
        combcrypt_key *key = key_for(context = combcrypt_algorithm_name(algorithm));
        combcrypt_stream *stream;
        combcrypt_status status;
        size_t allowed = 0;
        do {
            heap_limit = allocations + allowed++;
            status = combcrypt_stream_new(op_for(kind, 0), key, SECRET, combcrypt_algorithm_nonce_len(algorithm), &stream);
            CHECK((stream != NULL) == (status == COMBCRYPT_OK) && allowed < 10);
        } while (status == COMBCRYPT_ERROR_OUT_OF_MEMORY);
        CHECK(status == COMBCRYPT_ERROR_UNSUPPORTED || (status == COMBCRYPT_OK && allowed > 1));
        if (stream) {
            uint8_t text[48] = {0};
            combcrypt_stream_job job = {COMBCRYPT_OP_UPDATE, -1, stream, text, 48, text, encrypts(kind) ? 48 : 0, NULL, 0};
            CHECK(combcrypt_stream_run(&job, 1, NULL) == COMBCRYPT_OK && allocations == heap_limit);
        }
        heap_limit = SIZE_MAX;
        combcrypt_stream_free(stream);
        combcrypt_key_free(key);
    }
    context = "";
}

static void a_real_limit_gives_a_status_and_freeing_lifts_it(void) {
    enum { MOST = 200000 };
    static combcrypt_aead_key *keys[MOST];
    const struct rlimit limit = {100000 << 10, 100000 << 10};
    CHECK(!setrlimit(RLIMIT_AS, &limit));
    for (int round = 0; round < 2; round++) {
        combcrypt_status status;
        size_t count = 0;
        while (!(status = combcrypt_aead_key_new("aes-128-gcm", SECRET, 16, 0, &keys[count]))) CHECK(++count < MOST);
        CHECK(status == COMBCRYPT_ERROR_OUT_OF_MEMORY && keys[count] == NULL && count > 1000);
        while (count > 0) combcrypt_aead_key_free(keys[--count]);
    }
}

int main(void) {
    keys_in_the_callers_memory_need_no_heap();
    a_key_is_one_allocation_and_fails_alone();
    each_allocation_of_a_stream_may_fail();
    a_real_limit_gives_a_status_and_freeing_lifts_it();
    puts("a lack of memory gives a status");
    return 0;
}
