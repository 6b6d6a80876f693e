// Holds the typed calls to the promises at the top of the header.
//
// It uses nothing that the first release lacked, so that it also builds against that header.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>

#include "check.h"
#include "heap.h"

static const uint8_t SECRET[32] = {1, 2, 3}, ZEROS[32] = {0};
static combcrypt_aead_key *gcm;

// Every buffer of a job lies in here, with gaps between them.
static uint8_t arena[256];

static combcrypt_aead_seal_job good_job(void) {
    for (size_t i = 0; i < sizeof arena; i++) arena[i] = (uint8_t)i;
    return (combcrypt_aead_seal_job){gcm, arena,       12, arena + 16,  8,  arena + 64,
                                32,  arena + 128, 32, arena + 200, 16, -1};
}

static int refused(combcrypt_aead_seal_job job, combcrypt_status expected) {
    uint8_t before[sizeof arena];
    memcpy(before, arena, sizeof arena);
    return combcrypt_aead_seal(&job, 1) == expected && job.status == expected &&
           memcmp(before, arena, sizeof arena) == 0;
}

static int accepted(combcrypt_aead_seal_job job) {
    return combcrypt_aead_seal(&job, 1) == COMBCRYPT_OK && job.status == COMBCRYPT_OK;
}

#define WITH(changes) (job = good_job(), changes, job)

static void null_is_fine_only_with_length_zero(void) {
    combcrypt_aead_seal_job job;
    CHECK(accepted(WITH((job.aad = NULL, job.aad_len = 0))));
    CHECK(accepted(WITH((job.input = job.output = NULL, job.input_len = job.output_len = 0))));
    CHECK(refused(WITH(job.key = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.nonce = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.aad = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.input = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.output = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.input = job.output = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH(job.tag = NULL), COMBCRYPT_ERROR_NULL));
    CHECK(refused(WITH((job.output = NULL, job.output_len = 0)), COMBCRYPT_ERROR_OUTPUT_LENGTH));
    CHECK(combcrypt_aead_seal(NULL, 0) == COMBCRYPT_OK);
    CHECK(combcrypt_aead_seal(NULL, 1) == COMBCRYPT_ERROR_NULL);

    combcrypt_hash_digest_job digest = {NULL, NULL, 0, arena, 32, -1};
    CHECK(combcrypt_hash_digest(&digest, 1) == COMBCRYPT_ERROR_NULL);
}

static void wrong_lengths_are_named_and_leave_the_buffers_alone(void) {
    combcrypt_aead_seal_job job;
    CHECK(refused(WITH(job.nonce_len = 0), COMBCRYPT_ERROR_NONCE_LENGTH));
    CHECK(refused(WITH(job.tag_len = 15), COMBCRYPT_ERROR_TAG_LENGTH));
    CHECK(refused(WITH((job.tag = NULL, job.tag_len = 0)), COMBCRYPT_ERROR_TAG_LENGTH));
    CHECK(refused(WITH(job.output_len = 31), COMBCRYPT_ERROR_OUTPUT_LENGTH));
    CHECK(refused(WITH(job.aad_len = (size_t)-4), COMBCRYPT_ERROR_TOO_LONG));
    CHECK(refused(WITH(job.input_len = job.output_len = (size_t)-4), COMBCRYPT_ERROR_TOO_LONG));
    CHECK(combcrypt_aead_seal(&job, (size_t)-1) == COMBCRYPT_ERROR_TOO_LONG);

    combcrypt_hash_digest_job digest = {combcrypt_hash_by_name("sha256"), NULL, 0, arena, 31, -1};
    CHECK(combcrypt_hash_digest(&digest, 1) == COMBCRYPT_ERROR_OUTPUT_LENGTH);
}

static int share_a_byte(const uint8_t *a, size_t a_len, const uint8_t *b, size_t b_len) {
    for (size_t i = 0; i < a_len; i++)
        if (a + i >= b && a + i < b + b_len) return 1;
    return 0;
}

static int judged_rightly(combcrypt_aead_seal_job j) {
    int overlaps = share_a_byte(j.output, j.input_len, j.nonce, j.nonce_len) ||
                   share_a_byte(j.output, j.input_len, j.aad, j.aad_len) ||
                   share_a_byte(j.output, j.input_len, j.tag, j.tag_len) ||
                   share_a_byte(j.tag, j.tag_len, j.nonce, j.nonce_len) ||
                   share_a_byte(j.tag, j.tag_len, j.aad, j.aad_len) ||
                   share_a_byte(j.tag, j.tag_len, j.input, j.input_len) ||
                   (j.input != j.output && share_a_byte(j.output, j.input_len, j.input, j.input_len));
    return overlaps ? refused(j, COMBCRYPT_ERROR_OVERLAP) : accepted(j);
}

static void exactly_the_overlaps_with_a_written_byte_are_refused(void) {
    combcrypt_aead_seal_job job;
    for (uint8_t *at = arena; at + 40 <= arena + sizeof arena; at++) {
        CHECK(judged_rightly(WITH((job.output = at, job.output_len = 40))));
        CHECK(judged_rightly(WITH(job.input = job.output = at)));
        CHECK(judged_rightly(WITH(job.tag = at)));
        CHECK(judged_rightly(WITH(job.nonce = at)));
        CHECK(judged_rightly(WITH((job.aad = at, job.aad_len = 0))));
        CHECK(judged_rightly(WITH((job.output = at, job.input_len = 0))));
    }
    combcrypt_aead_open_job open = {gcm, arena, 12, NULL, 0, arena + 64, 32, arena + 64, 32, arena + 95, 16, -1};
    CHECK(combcrypt_aead_open(&open, 1) == COMBCRYPT_ERROR_OVERLAP);
    combcrypt_hash_digest_job digest = {combcrypt_hash_by_name("sha256"), arena, 32, arena, 32, -1};
    CHECK(combcrypt_hash_digest(&digest, 1) == COMBCRYPT_ERROR_OVERLAP);
}

static void a_bad_job_fails_alone_in_a_long_batch_that_allocates_nothing(void) {
    enum { COUNT = 700 };
    static combcrypt_aead_seal_job seals[COUNT];
    static combcrypt_aead_open_job opens[COUNT];
    static uint8_t nonces[COUNT][12], sealed[COUNT][32], opened[COUNT][32], tags[COUNT][16];
    size_t allocated = allocations;

    for (int i = 0; i < COUNT; i++) {
        size_t len = 1 + i % 32;
        memcpy(nonces[i], &i, sizeof i);
        seals[i] = (combcrypt_aead_seal_job){gcm, nonces[i], 12,  NULL,    0,  SECRET,
                                        len, sealed[i], len, tags[i], 16, -1};
        opens[i] = (combcrypt_aead_open_job){gcm, nonces[i], 12,  NULL,    0,  sealed[i],
                                        len, opened[i], len, tags[i], 16, -1};
    }
    CHECK(combcrypt_aead_seal(seals, COUNT) == COMBCRYPT_OK);

    memset(opened, 0xee, sizeof opened);
    for (int i = 3; i < COUNT; i += 7) tags[i][0] ^= 1;
    for (int i = 5; i < COUNT; i += 7) opens[i].key = NULL;
    CHECK(combcrypt_aead_open(opens, COUNT) == COMBCRYPT_ERROR_AUTHENTICATION);
    for (int i = 0; i < COUNT; i++) {
        size_t len = opens[i].input_len;
        if (i % 7 == 3)
            CHECK(opens[i].status == COMBCRYPT_ERROR_AUTHENTICATION && !memcmp(opened[i], ZEROS, len));
        else if (i % 7 == 5)
            CHECK(opens[i].status == COMBCRYPT_ERROR_NULL && opened[i][0] == 0xee);
        else
            CHECK(opens[i].status == COMBCRYPT_OK && !memcmp(opened[i], SECRET, len));
    }
    CHECK(combcrypt_aead_open(opens + 4, 7) == COMBCRYPT_ERROR_NULL);
    CHECK(allocated > 0 && allocations == allocated);
}

static combcrypt_status aead_status(const char *name, const uint8_t *key, size_t len, size_t tag_len) {
    combcrypt_aead_key *made = gcm;
    combcrypt_status status = combcrypt_aead_key_new(name, key, len, tag_len, &made);
    CHECK(made != gcm && (made != NULL) == (status == COMBCRYPT_OK));
    combcrypt_aead_key_free(made);
    return status;
}

static void a_bad_key_names_its_fault_and_research_is_absent(void) {
    CHECK(aead_status("AES-256-GCM", SECRET, 32, 12) == COMBCRYPT_OK);
    CHECK(aead_status("aes-256-gcm", SECRET, 16, 0) == COMBCRYPT_ERROR_KEY_LENGTH);
    CHECK(aead_status("aes-256-gcm", SECRET, 32, 3) == COMBCRYPT_ERROR_TAG_LENGTH);
    CHECK(aead_status("aes-256-gcm", NULL, 32, 0) == COMBCRYPT_ERROR_NULL);
    CHECK(aead_status(NULL, SECRET, 32, 0) == COMBCRYPT_ERROR_NULL);
    CHECK(aead_status("\xff", SECRET, 16, 0) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(aead_status("aes-128-cbc", SECRET, 16, 0) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(aead_status("aes-128-otr", SECRET, 16, 0) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(combcrypt_aead_key_new("aes-128-gcm", SECRET, 16, 0, NULL) == COMBCRYPT_ERROR_NULL);
    CHECK(combcrypt_hash_by_name("md4") == NULL && combcrypt_hash_by_name(NULL) == NULL);

    combcrypt_hazmat_key *rc4;
    CHECK(combcrypt_hazmat_key_new("rc4", SECRET, 16, &rc4) == COMBCRYPT_ERROR_ALGORITHM);
}

static void each_status_has_a_text_of_its_own(void) {
    for (int a = COMBCRYPT_OK; a <= COMBCRYPT_ERROR_INTERNAL; a++)
        for (int b = -1; b < a; b++) CHECK(strcmp(combcrypt_status_text(a), combcrypt_status_text(b)));
}

static void a_length_past_32_bits_arrives_whole(void) {
    size_t len = ((size_t)1 << 32) + 5;
    uint8_t *zeros = calloc(len, 1), digest[32];
    combcrypt_hash_digest_job job = {combcrypt_hash_by_name("sha256"), zeros, len, digest, 32, -1};
    CHECK(combcrypt_hash_digest(&job, 1) == COMBCRYPT_OK);
    CHECK(!memcmp(digest, "\x70\x9f\xc0\xb7\x4f\x7c\x91\x6c\xed\xcc\xb2\x12\xd6\x81\xc0\x35", 16));
    free(zeros);
}

// Flips a bit of the tag, then cuts it to nothing. Neither may pass.
#define ONLY_THE_RIGHT_TAG_PASSES(call, job, tag)                      \
    CHECK(call(&job, 1) == COMBCRYPT_OK);                              \
    tag[3] ^= 4;                                                       \
    CHECK(call(&job, 1) == COMBCRYPT_ERROR_AUTHENTICATION);            \
    job.tag_len = 0;                                                   \
    CHECK(call(&job, 1) == COMBCRYPT_ERROR_TAG_LENGTH)

static void an_empty_message_still_needs_its_tag(void) {
    const char *aeads[] = {"aes-128-gcm", "aes-128-ccm", "aes-128-ocb", "aes-128-siv"};
    const char *macs[] = {"aes-128-cmac", "aes-128-pmac", "hmac-sha1", "hmac-sha512"};
    for (int way = 0; way < 16; way++) {
        uint8_t tag[16], *empty = way & 4 ? arena : NULL;
        const uint8_t *aad = way & 8 ? SECRET : empty;
        size_t aad_len = way & 8 ? 5 : 0;

        combcrypt_aead_key *aead;
        context = aeads[way % 4];
        CHECK(!combcrypt_aead_key_new(context, SECRET, way % 4 == 3 ? 32 : 16, 0, &aead));
        combcrypt_aead_seal_job seal = {aead, ZEROS, 12, aad, aad_len, empty, 0, empty, 0, tag, 16, -1};
        combcrypt_aead_open_job open = {aead, ZEROS, 12, aad, aad_len, empty, 0, empty, 0, tag, 16, -1};
        CHECK(!combcrypt_aead_seal(&seal, 1));
        ONLY_THE_RIGHT_TAG_PASSES(combcrypt_aead_open, open, tag);
        combcrypt_aead_key_free(aead);

        combcrypt_mac_key *mac;
        context = macs[way % 4];
        CHECK(!combcrypt_mac_key_new(context, SECRET, 16, 16, &mac));
        combcrypt_mac_sign_job sign = {mac, aad, aad_len, empty, 0, empty, 0, tag, 16, -1};
        combcrypt_mac_verify_job verify = {mac, aad, aad_len, empty, 0, empty, 0, tag, 16, -1};
        CHECK(!combcrypt_mac_sign(&sign, 1));
        ONLY_THE_RIGHT_TAG_PASSES(combcrypt_mac_verify, verify, tag);
        combcrypt_mac_key_free(mac);

        combcrypt_hazmat_cbc_hmac_key *both;
        context = "aes-128-cbc-hmac-sha256";
        CHECK(!combcrypt_hazmat_cbc_hmac_key_new(context, SECRET, 16, ZEROS, 32, 16, &both));
        combcrypt_hazmat_cbc_hmac_seal_job seal_both = {
            both, ZEROS, 16, aad, aad_len, empty, 0, empty, 0, empty, 0, tag, 16, -1};
        combcrypt_hazmat_cbc_hmac_open_job open_both = {
            both, ZEROS, 16, aad, aad_len, empty, 0, empty, 0, empty, 0, tag, 16, -1};
        CHECK(!combcrypt_hazmat_cbc_hmac_seal(&seal_both, 1));
        ONLY_THE_RIGHT_TAG_PASSES(combcrypt_hazmat_cbc_hmac_open, open_both, tag);
        combcrypt_hazmat_cbc_hmac_key_free(both);
    }
    context = "";
}

// GCM's ciphertext is that of CTR from counter 2, and its last byte is under the tag.
static void lengths_past_16_bits_of_bytes_and_of_blocks_arrive_whole(void) {
    combcrypt_hazmat_key *ctr;
    CHECK(!combcrypt_hazmat_key_new("aes-128-ctr", SECRET, 16, &ctr));
    for (size_t len = (1 << 16) + 3; len < 1 << 21; len += 15 << 16) {
        uint8_t *text = calloc(len, 2), *copy = text + len, tag[16], counter[16] = {[15] = 2};
        combcrypt_aead_seal_job seal = {gcm, ZEROS, 12, NULL, 0, text, len, text, len, tag, 16, -1};
        combcrypt_aead_open_job open = {gcm, ZEROS, 12, NULL, 0, copy, len, copy, len, tag, 16, -1};
        combcrypt_hazmat_encrypt_job encrypt = {ctr, counter, 16, copy, len, copy, len, -1};
        CHECK(!combcrypt_aead_seal(&seal, 1) && !combcrypt_hazmat_encrypt(&encrypt, 1));
        CHECK(!memcmp(text, copy, len) && memcmp(text + len - 16, ZEROS, 16));
        copy[len - 1] ^= 1;
        CHECK(combcrypt_aead_open(&open, 1) == COMBCRYPT_ERROR_AUTHENTICATION);
        free(text);
    }
    combcrypt_hazmat_key_free(ctr);
}

static void *run_all(void *unused) {
    CHECK(combcrypt_aead_key_new("aes-128-gcm", SECRET, 16, 0, &gcm) == COMBCRYPT_OK);
    null_is_fine_only_with_length_zero();
    wrong_lengths_are_named_and_leave_the_buffers_alone();
    exactly_the_overlaps_with_a_written_byte_are_refused();
    a_bad_job_fails_alone_in_a_long_batch_that_allocates_nothing();
    a_bad_key_names_its_fault_and_research_is_absent();
    each_status_has_a_text_of_its_own();
    an_empty_message_still_needs_its_tag();
    lengths_past_16_bits_of_bytes_and_of_blocks_arrive_whole();
    a_length_past_32_bits_arrives_whole();
    combcrypt_aead_key_free(gcm);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t small_stack;
    CHECK(!pthread_attr_init(&small_stack) && !pthread_attr_setstacksize(&small_stack, 128 << 10));
    CHECK(!pthread_create(&thread, &small_stack, run_all, NULL) && !pthread_join(thread, NULL));
    puts("the header's promises hold");
    return 0;
}
