// Algorithms' lengths, and the life of a key.

#define _POSIX_C_SOURCE 200809L

#include "helpers.h"

static uint8_t *memory;
static size_t room;

static void the_macros_give_the_librarys_version(void) {
    char text[32];
    sprintf(text, "%d.%d.%d", COMBCRYPT_VERSION_MAJOR, COMBCRYPT_VERSION_MINOR, COMBCRYPT_VERSION_PATCH);
    CHECK(!strcmp(text, combcrypt_version()));
}

static void an_algorithm_tells_its_lengths(void) {
    const struct { const char *name; combcrypt_kind kind; size_t key, nonce, tag, block; } rows[] = {
        {"AES-256-GCM", COMBCRYPT_KIND_AEAD, 32, 12, 16, 1},
        {"aes-192-cmac", COMBCRYPT_KIND_MAC, 24, 0, 16, 1},
        {"sha384", COMBCRYPT_KIND_HASH, 0, 0, 48, 1},
        {"aes-128-ecb", COMBCRYPT_KIND_CIPHER, 16, 0, 0, 16},
        {"aes-256-xts", COMBCRYPT_KIND_CIPHER, 64, 16, 0, 1},
        {"aes-128-cbc-hmac-sha1", COMBCRYPT_KIND_CIPHER_HMAC, 16, 16, 20, 16},
        {"aes-256-ctr-hmac-sha512", COMBCRYPT_KIND_CIPHER_HMAC, 32, 16, 64, 1},
        {"hkdf-sha256", COMBCRYPT_KIND_KDF, 0, 0, 32, 1},
        {"aes-128-otr", 0, 0, 0, 0, 0},
        {"rc4", 0, 0, 0, 0, 0},
        {"sha", 0, 0, 0, 0, 0},
        {"sha2567", 0, 0, 0, 0, 0},
        {"", 0, 0, 0, 0, 0},
        {(const char *)SECRET, 0, 0, 0, 0, 0},
    };
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const combcrypt_algorithm *it = combcrypt_algorithm_by_name(context = rows[i].name);
        CHECK((it != NULL) == (rows[i].kind != 0) && combcrypt_algorithm_kind(it) == rows[i].kind);
        CHECK(combcrypt_algorithm_key_len(it) == rows[i].key && combcrypt_algorithm_nonce_len(it) == rows[i].nonce);
        CHECK(combcrypt_algorithm_tag_len(it) == rows[i].tag && combcrypt_algorithm_block_len(it) == rows[i].block);
    }
    context = "";
    CHECK(!combcrypt_algorithm_by_name(NULL) && !combcrypt_algorithm_name(NULL) && !combcrypt_algorithm_at(SIZE_MAX));
    CHECK(combcrypt_key_size(combcrypt_algorithm_by_name("hkdf-sha256")) == 0);
}

static void the_cap_and_the_features_reach_the_library(void) {
    const combcrypt_algorithm *cbc = combcrypt_algorithm_by_name("aes-128-cbc");
    const combcrypt_algorithm *sha = combcrypt_algorithm_by_name("sha256");
    const combcrypt_config zeros = {0, 0}, two = {2, 0}, portable = {0, COMBCRYPT_FEATURE_ALL};
    CHECK(combcrypt_algorithm_lanes(cbc, NULL) > 2 && combcrypt_algorithm_lanes(cbc, &two) == 2);
    CHECK(combcrypt_algorithm_lanes(cbc, &zeros) == combcrypt_algorithm_lanes(cbc, NULL));
    CHECK(combcrypt_algorithm_lanes(sha, &portable) == 1);
}

static combcrypt_key_job in_memory(const char *name) {
    combcrypt_key_job job = key_job(name);
    memset(memory, 0xee, room);
    job.key = (combcrypt_key *)memory, job.key_size = combcrypt_key_size(job.algorithm);
    return job;
}

static combcrypt_status sign(const void *key, uint8_t *tag, size_t tag_len) {
    return run_one((combcrypt_job){.op = COMBCRYPT_OP_SIGN, .key = key, .tag = tag, .tag_len = tag_len});
}

static void a_key_stays_within_its_size(void) {
    const combcrypt_algorithm *algorithm;
    for (size_t i = 0; (algorithm = combcrypt_algorithm_at(i)); i++) {
        if (combcrypt_algorithm_kind(algorithm) == COMBCRYPT_KIND_KDF) continue;
        combcrypt_key_job job = in_memory(context = combcrypt_algorithm_name(algorithm));
        size_t size = job.key_size--;
        CHECK(size <= combcrypt_key_size(NULL) && size % combcrypt_key_align() == 0);
        CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_ERROR_KEY_MEMORY && all_are(memory, room, 0xee));
        job.key_size = room;
        CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_OK);
        combcrypt_key_wipe(job.key);
        CHECK(all_are(memory, size, 0) && all_are(memory + size, room - size, 0xee));
    }
    context = "";
}

// Both ways to make a key give this status, and leave no key after an error.
static int gives(combcrypt_key_job job, combcrypt_status expected) {
    combcrypt_key_job heap = job;
    CHECK(combcrypt_key_new(&heap, 1, NULL) == expected && heap.status == expected);
    CHECK((heap.key != NULL) == (expected == COMBCRYPT_OK));
    combcrypt_key_free(heap.key);
    CHECK(combcrypt_key_init(&job, 1, NULL) == expected && job.status == expected);
    CHECK((sign(job.key, NULL, 0) == COMBCRYPT_ERROR_INVALID_KEY) == (expected != COMBCRYPT_OK));
    combcrypt_key_wipe(job.key);
    return 1;
}

#define WITH(name, ...) (job = in_memory(name), __VA_ARGS__, job)

static void a_bad_key_names_its_fault(void) {
    const uint32_t SHORT = COMBCRYPT_KEY_HAZMAT_SHORT_TAG;
    combcrypt_key_job job;
    CHECK(gives(WITH("aes-128-gcm", job.algorithm = NULL), COMBCRYPT_ERROR_ALGORITHM));
    CHECK(gives(WITH("hkdf-sha256", job.key_size = room), COMBCRYPT_ERROR_ALGORITHM));
    CHECK(gives(WITH("aes-128-gcm", job.secret = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(gives(WITH("aes-128-gcm", job.secret_len = 17), COMBCRYPT_ERROR_KEY_LENGTH));
    CHECK(gives(WITH("aes-128-gcm", job.secret_len = (size_t)-16), COMBCRYPT_ERROR_TOO_LONG));
    CHECK(gives(WITH("aes-128-gcm", job.mac_secret_len = 16), COMBCRYPT_ERROR_UNUSED_FIELD));
    CHECK(gives(WITH("aes-128-gcm", job.flags = 2), COMBCRYPT_ERROR_UNSUPPORTED));
    CHECK(gives(WITH("aes-128-gcm", job.tag_len = 3, job.flags = SHORT), COMBCRYPT_ERROR_TAG_LENGTH));
    CHECK(gives(WITH("aes-128-ctr", job.tag_len = 16), COMBCRYPT_ERROR_TAG_LENGTH));
    CHECK(gives(WITH("hmac-sha256", job.secret_len = 0), COMBCRYPT_ERROR_KEY_LENGTH));
    CHECK(gives(WITH("sha256", job.secret_len = 16), COMBCRYPT_ERROR_KEY_LENGTH));
    CHECK(gives(WITH("sha256", job.tag_len = 16), COMBCRYPT_ERROR_TAG_LENGTH));
    CHECK(gives(WITH("aes-128-ctr-hmac-sha1", job.mac_secret_len = 0), COMBCRYPT_ERROR_KEY_LENGTH));
    CHECK(gives(WITH("aes-128-cbc-hmac-sha1", job.secret_len = 24), COMBCRYPT_ERROR_KEY_LENGTH));

    const char *hmacs[] = {"hmac-sha1", "aes-128-ctr-hmac-sha1", "aes-128-cbc-hmac-sha256"};
    for (size_t i = 0; i < LENGTH(hmacs); i++) {
        CHECK(gives(WITH(hmacs[i], job.tag_len = 4), COMBCRYPT_ERROR_TAG_LENGTH));
        CHECK(gives(WITH(hmacs[i], job.tag_len = 4, job.flags = SHORT), COMBCRYPT_OK));
        CHECK(gives(WITH(hmacs[i], job.tag_len = 3, job.flags = SHORT), COMBCRYPT_ERROR_TAG_LENGTH));
    }

    job = WITH("aes-128-gcm", job.key = (combcrypt_key *)(memory + 8));
    CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_ERROR_KEY_MEMORY && all_are(memory, room, 0xee));
    job = WITH("aes-128-gcm", job.key = NULL);
    CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_ERROR_NULL);
    job = WITH("aes-128-gcm", job.secret = memory + 100);
    CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_ERROR_OVERLAP);
    CHECK(combcrypt_key_init(NULL, 0, NULL) == COMBCRYPT_OK && combcrypt_key_new(NULL, 1, NULL) == COMBCRYPT_ERROR_NULL);
    CHECK(combcrypt_key_rekey(&job, (size_t)-1, NULL) == COMBCRYPT_ERROR_TOO_LONG);
}

static void a_moved_or_wiped_key_is_refused(void) {
    uint8_t tag[32];
    combcrypt_key_job job = in_memory("hmac-sha256");
    CHECK(combcrypt_key_init(&job, 1, NULL) == COMBCRYPT_OK);
    void *copy = memcpy(memory + job.key_size, memory, job.key_size);
    CHECK(sign(copy, tag, 32) == COMBCRYPT_ERROR_INVALID_KEY);
    combcrypt_key_wipe(copy);
    CHECK(all_are(copy, job.key_size, 0) && sign(job.key, tag, 32) == COMBCRYPT_OK);
    combcrypt_key_free(job.key);
    CHECK(all_are(memory, job.key_size, 0) && sign(job.key, tag, 32) == COMBCRYPT_ERROR_INVALID_KEY);
    CHECK(combcrypt_key_rekey(&job, 1, NULL) == COMBCRYPT_ERROR_INVALID_KEY);

    combcrypt_key *heap = key_for("hmac-sha256");
    combcrypt_key_wipe(heap);
    combcrypt_key_wipe(heap);
    CHECK(sign(heap, tag, 32) == COMBCRYPT_ERROR_INVALID_KEY);
    combcrypt_key_free(heap);
    combcrypt_key_wipe(NULL);
    combcrypt_key_free(NULL);
}

static void a_failed_rekey_changes_nothing(void) {
    uint8_t before[8], after[8];
    combcrypt_key_job made = in_memory("aes-128-cmac");
    made.tag_len = 8;
    CHECK(combcrypt_key_init(&made, 1, NULL) == COMBCRYPT_OK && sign(made.key, before, 8) == COMBCRYPT_OK);
    made.secret++;

    combcrypt_key_job jobs[] = {made, made, made, made, made};
    jobs[0].algorithm = combcrypt_algorithm_by_name("aes-128-pmac");
    jobs[1].tag_len = 16;
    jobs[2].secret_len = 32;
    CHECK(combcrypt_key_rekey(jobs, 3, NULL) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(jobs[1].status == COMBCRYPT_ERROR_TAG_LENGTH && jobs[2].status == COMBCRYPT_ERROR_KEY_LENGTH);
    CHECK(sign(made.key, after, 8) == COMBCRYPT_OK && !memcmp(before, after, 8));

    // Of two neighbouring jobs for one key, the first counts.
    CHECK(combcrypt_key_rekey(jobs + 3, 2, NULL) == COMBCRYPT_ERROR_INVALID_KEY && jobs[3].status == COMBCRYPT_OK);
    CHECK(sign(made.key, after, 8) == COMBCRYPT_OK && memcmp(before, after, 8));
}

static void a_bad_key_fails_alone_in_a_long_batch(void) {
    enum { COUNT = 200 };
    const char *names[] = {"aes-128-cmac", "aes-128-cmac", "aes-256-gcm", "aes-192-pmac"};
    combcrypt_key_job jobs[COUNT];
    for (int i = 0; i < COUNT; i++) {
        jobs[i] = key_job(names[i % 4]);
        jobs[i].secret += i % 29;
        if (i % 7 == 3) jobs[i].secret_len = 15;
        if (i % 7 == 5) jobs[i].algorithm = NULL;
    }
    CHECK(combcrypt_key_new(jobs, COUNT, NULL) == COMBCRYPT_ERROR_KEY_LENGTH);
    for (int i = 0; i < COUNT; i++) {
        CHECK(jobs[i].status == (i % 7 == 3 ? COMBCRYPT_ERROR_KEY_LENGTH : i % 7 == 5 ? COMBCRYPT_ERROR_ALGORITHM : 0));
        if (jobs[i].key && i % 4 != 2) {
            uint8_t ours[16], alone[16];
            combcrypt_key *key = key_from(names[i % 4], jobs[i].secret, jobs[i].secret_len);
            CHECK(!sign(jobs[i].key, ours, 16) && !sign(key, alone, 16) && !memcmp(ours, alone, 16));
            combcrypt_key_free(key);
        }
        combcrypt_key_free(jobs[i].key);
    }
}

// The tag is what Python's hmac gives for an IV of zeros and an empty key.
static void the_typed_call_takes_an_empty_mac_key(void) {
    combcrypt_hazmat_cbc_hmac_key *key;
    uint8_t iv[16] = {0}, tag[10];
    CHECK(!combcrypt_hazmat_cbc_hmac_key_new("aes-128-cbc-hmac-sha1", SECRET, 16, NULL, 0, 10, &key));
    combcrypt_hazmat_cbc_hmac_seal_job job = {.key = key, .nonce = iv, .nonce_len = 16, .tag = tag, .tag_len = 10};
    CHECK(!combcrypt_hazmat_cbc_hmac_seal(&job, 1) && !memcmp(tag, "\xc6\x9c\x13\xe0\x05\xae\x8e\xc6\x28\xec", 10));
    combcrypt_hazmat_cbc_hmac_key_free(key);
}

int main(void) {
    room = 2 * combcrypt_key_size(NULL);
    CHECK(!posix_memalign((void **)&memory, combcrypt_key_align(), room));
    the_macros_give_the_librarys_version();
    an_algorithm_tells_its_lengths();
    the_cap_and_the_features_reach_the_library();
    a_key_stays_within_its_size();
    a_bad_key_names_its_fault();
    a_moved_or_wiped_key_is_refused();
    a_failed_rekey_changes_nothing();
    a_bad_key_fails_alone_in_a_long_batch();
    the_typed_call_takes_an_empty_mac_key();
    free(memory);
    puts("keys are made, refused, rekeyed and wiped as the header says");
    return 0;
}
