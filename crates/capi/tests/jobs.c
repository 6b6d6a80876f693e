// What combcrypt_run refuses, and the operations that have no line among the known answers.

#include "helpers.h"

// Every buffer of a job lies in here, with gaps between them.
static uint8_t arena[512];
static combcrypt_key *keys[COMBCRYPT_KIND_KDF];

static combcrypt_job good_job(combcrypt_kind kind) {
    for (size_t i = 0; i < sizeof arena; i++) arena[i] = (uint8_t)i;
    int is_hash = kind == COMBCRYPT_KIND_HASH, is_cipher = kind == COMBCRYPT_KIND_CIPHER;
    return (combcrypt_job){
        .op = op_for(kind, 0), .key = keys[kind], .result_len = 999,
        .nonce = arena, .nonce_len = encrypts(kind) ? 16 : 0,
        .aad = arena + 20, .aad_len = is_hash || is_cipher ? 0 : 8,
        .suffix = arena + 30,
        .input = arena + 64, .input_len = 32,
        .output = arena + 128, .output_len = encrypts(kind) ? 48 : 0,
        .tag = arena + 200, .tag_len = is_cipher ? 0 : kind == COMBCRYPT_KIND_AEAD ? 16 : 32,
    };
}

// Neighbours that are alike take a way of their own, so the job runs both alone and twice over.
static int refused(combcrypt_job job, combcrypt_status expected) {
    uint8_t before[sizeof arena];
    memcpy(before, arena, sizeof arena);
    combcrypt_job both[] = {job, job};
    return run_one(job) == expected && combcrypt_run(both, 2, NULL) == expected &&
           both[1].status == expected && !memcmp(before, arena, sizeof arena);
}

#define WITH(kind, ...) (job = good_job(kind), __VA_ARGS__, job)
#define EACH_KIND for (combcrypt_kind kind = COMBCRYPT_KIND_AEAD; kind < COMBCRYPT_KIND_KDF; kind++)

static void an_op_works_only_with_its_kind_of_key(void) {
    combcrypt_job job;
    EACH_KIND {
        CHECK(run_one(good_job(kind)) == COMBCRYPT_OK);
        for (combcrypt_op op = 0; op < 20; op++) {
            int offered = op == op_for(kind, 0) || op == op_for(kind, 1) ||
                          (kind == COMBCRYPT_KIND_CIPHER && op > COMBCRYPT_OP_DIGEST && op <= COMBCRYPT_OP_QUIC_MASK);
            CHECK(offered || refused(WITH(kind, job.op = op), COMBCRYPT_ERROR_UNSUPPORTED));
        }
    }
}

// Spoils one buffer in each way, or fills it if the job does not use it.
#define SPOIL(buffer)                                                                      \
    if (job = base, job.buffer##_len == 0) {                                               \
        job.buffer##_len = 1;                                                              \
        CHECK(refused(job, COMBCRYPT_ERROR_UNUSED_FIELD));                                 \
    } else {                                                                               \
        job.buffer = NULL;                                                                 \
        CHECK(refused(job, COMBCRYPT_ERROR_NULL));                                         \
        job = base, job.buffer##_len = (size_t)-4;                                         \
        CHECK(refused(job, COMBCRYPT_ERROR_TOO_LONG));                                     \
    }

static void no_field_is_trusted_or_ignored(void) {
    EACH_KIND for (int back = 0; back < 2; back++) {
        combcrypt_job job, base = good_job(kind);
        base.op = op_for(kind, back);
        base.suffix_len = kind == COMBCRYPT_KIND_MAC || kind == COMBCRYPT_KIND_CIPHER_HMAC ? 4 : 0;
        SPOIL(nonce) SPOIL(aad) SPOIL(input) SPOIL(output) SPOIL(tag) SPOIL(suffix)
        job = base, job.key = NULL;
        CHECK(refused(job, COMBCRYPT_ERROR_NULL));
        if (encrypts(kind)) {
            job = base, job.output_len = 31;
            CHECK(refused(job, COMBCRYPT_ERROR_OUTPUT_LENGTH));
            job = base, job.output = arena + 65;
            CHECK(refused(job, COMBCRYPT_ERROR_OVERLAP));
            job = base, job.nonce_len = 0;
            CHECK(refused(job, COMBCRYPT_ERROR_NONCE_LENGTH));
        }
        if (base.tag_len > 0) {
            job = base, job.tag_len = 0;
            CHECK(refused(job, kind == COMBCRYPT_KIND_HASH ? COMBCRYPT_ERROR_OUTPUT_LENGTH : COMBCRYPT_ERROR_TAG_LENGTH));
            job = base, job.tag = arena + 95;
            CHECK(back || refused(job, COMBCRYPT_ERROR_OVERLAP));
        }
    }
    CHECK(combcrypt_run(NULL, 0, NULL) == COMBCRYPT_OK && combcrypt_run(NULL, 1, NULL) == COMBCRYPT_ERROR_NULL);
}

static void a_bad_job_fails_alone_wherever_it_stands(void) {
    enum { COUNT = 260 };
    static combcrypt_job jobs[COUNT];
    static uint8_t sealed[COUNT][48];
    combcrypt_job alone = good_job(COMBCRYPT_KIND_AEAD);
    alone.tag = alone.output + 32;
    CHECK(run_one(alone) == COMBCRYPT_OK);
    for (int bad = 0; bad < COUNT; bad++) {
        memset(sealed, 0, sizeof sealed);
        for (int i = 0; i < COUNT; i++) {
            jobs[i] = alone;
            jobs[i].status = -1, jobs[i].output = sealed[i], jobs[i].tag = sealed[i] + 32 - (i == bad);
        }
        CHECK(combcrypt_run(jobs, COUNT, NULL) == COMBCRYPT_ERROR_OVERLAP);
        for (int i = 0; i < COUNT; i++) {
            CHECK(jobs[i].status == (i == bad ? COMBCRYPT_ERROR_OVERLAP : COMBCRYPT_OK));
            CHECK(jobs[i].result_len == (i == bad ? 0 : 32));
            CHECK(i == bad ? all_are(sealed[i], 48, 0) : !memcmp(sealed[i], alone.output, 48));
        }
    }
}

static void the_tag_covers_aad_input_and_suffix_in_that_order(void) {
    uint8_t joined[8 + 32 + 4];
    combcrypt_key *hmac = key_from("hmac-sha256", SECRET + 32, 20), *ctr = key_for("aes-128-ctr-hmac-sha256");
    for (int seals = 0; seals < 2; seals++) {
        combcrypt_job job = good_job(seals ? COMBCRYPT_KIND_CIPHER_HMAC : COMBCRYPT_KIND_MAC);
        job.key = seals ? ctr : hmac, job.suffix_len = 4;
        CHECK(run_one(job) == COMBCRYPT_OK);
        memcpy(joined, job.aad, 8);
        memcpy(joined + 8, seals ? job.output : job.input, 32);
        memcpy(joined + 40, job.suffix, 4);
        CHECK(!run_one((combcrypt_job){.op = COMBCRYPT_OP_VERIFY, .key = hmac, .input = joined,
                                       .input_len = sizeof joined, .tag = job.tag, .tag_len = 32}));
        job.op++, job.input = seals ? job.output : job.input;
        CHECK(run_one(job) == COMBCRYPT_OK);
    }
    combcrypt_key_free(hmac);
    combcrypt_key_free(ctr);
}

static void padding_is_added_and_removed_at_every_length(void) {
    combcrypt_job job;
    for (size_t len = 0; len <= 32; len++) {
        size_t padded = len / 16 * 16 + 16;
        combcrypt_job pad = WITH(COMBCRYPT_KIND_CIPHER, job.op = COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED, job.input_len = len);
        job.output_len = padded - 1;
        CHECK(refused(job, COMBCRYPT_ERROR_OUTPUT_LENGTH));
        job = pad, job.nonce = job.output + padded - 1;
        CHECK(refused(job, COMBCRYPT_ERROR_OVERLAP));
        if (len % 2) pad.input = memcpy(pad.output, pad.input, len);
        CHECK(combcrypt_run(&pad, 1, NULL) == COMBCRYPT_OK && pad.result_len == padded);
        CHECK(pad.output[padded] == 128 + padded);

        combcrypt_job both[] = {pad, pad};
        for (int i = 0; i < 2; i++) {
            both[i].op = i ? COMBCRYPT_OP_HAZMAT_DECRYPT_PADDED : COMBCRYPT_OP_HAZMAT_DECRYPT;
            both[i].input = pad.output, both[i].input_len = padded, both[i].output = arena + 256 + 64 * i;
        }
        CHECK(combcrypt_run(both, 2, NULL) == COMBCRYPT_OK && both[0].result_len == padded && both[1].result_len == len);
        CHECK(!memcmp(both[0].output, arena + 64, len) && all_are(both[0].output + len, padded - len, padded - len));
        CHECK(!memcmp(both[1].output, arena + 64, len));

        // This makes the last byte of the padding greater than 16.
        (padded == 16 ? arena : pad.output + padded - 32)[15] ^= 0x80;
        CHECK(run_one(both[1]) == COMBCRYPT_ERROR_PADDING && all_are(both[1].output, padded, 0));
    }
    combcrypt_key *ctr = key_for("aes-128-ctr");
    job = WITH(COMBCRYPT_KIND_CIPHER, job.op = COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED, job.key = ctr);
    CHECK(refused(job, COMBCRYPT_ERROR_UNSUPPORTED));
    job.input_len = SIZE_MAX;
    CHECK(refused(job, COMBCRYPT_ERROR_TOO_LONG));
    combcrypt_key_free(ctr);
}

// RFC 9001, appendix A.2.
static void a_quic_mask_is_five_bytes(void) {
    combcrypt_key *key = key_from("aes-128-ecb", "\x9f\x50\x44\x9e\x04\xa0\xe8\x10\x28\x3a\x1e\x99\x33\xad\xed\xd2", 16);
    combcrypt_job job, mask = WITH(COMBCRYPT_KIND_CIPHER, job.op = COMBCRYPT_OP_QUIC_MASK, job.key = key, job.input_len = 0);
    memcpy(arena, "\xd1\xb1\xc9\x8d\xd7\x68\x9f\xb8\xec\x11\xd2\x42\xb1\x23\xdc\x9b", 16);
    CHECK(combcrypt_run(&mask, 1, NULL) == COMBCRYPT_OK && mask.result_len == 5);
    CHECK(!memcmp(mask.output, "\x43\x7b\x9a\xec\x36\x85", 6));
    CHECK(refused((job = mask, job.output_len = 4, job), COMBCRYPT_ERROR_OUTPUT_LENGTH));
    CHECK(refused((job = mask, job.nonce_len = 15, job), COMBCRYPT_ERROR_NONCE_LENGTH));
    CHECK(refused((job = mask, job.input_len = 16, job), COMBCRYPT_ERROR_UNUSED_FIELD));
    CHECK(refused((job = mask, job.key = keys[COMBCRYPT_KIND_CIPHER], job), COMBCRYPT_ERROR_UNSUPPORTED));
    combcrypt_key_free(key);
}

static combcrypt_job chained(combcrypt_segment *segments, size_t count) {
    combcrypt_job job;
    return WITH(COMBCRYPT_KIND_AEAD, job.input_len = job.output_len = 0, job.segments = segments, job.segment_count = count);
}

static int segment_refused(const uint8_t *input, uint8_t *output, size_t len, combcrypt_status expected) {
    combcrypt_segment segments[] = {{arena + 64, arena + 128, 16}, {input, output, len}};
    return refused(chained(segments, 2), expected);
}

static void a_bad_segment_is_refused(void) {
    uint8_t *free = arena + 300;
    CHECK(segment_refused(NULL, free, 1, COMBCRYPT_ERROR_NULL) && segment_refused(free, NULL, 1, COMBCRYPT_ERROR_NULL));
    CHECK(segment_refused(free, free, (size_t)-4, COMBCRYPT_ERROR_TOO_LONG));
    CHECK(segment_refused(free, free, PTRDIFF_MAX - 15, COMBCRYPT_ERROR_TOO_LONG));
    uint8_t *in_use[] = {arena + 15, arena + 27, arena + 79, arena + 143, arena + 215, free + 1};
    for (size_t i = 0; i < LENGTH(in_use); i++) CHECK(segment_refused(free, in_use[i], 2, COMBCRYPT_ERROR_OVERLAP));
    CHECK(segment_refused(arena + 143, free, 2, COMBCRYPT_ERROR_OVERLAP));
    CHECK(segment_refused(arena + 199, free, 2, COMBCRYPT_ERROR_OVERLAP));

    combcrypt_segment own = {free, (uint8_t *)&own, 1}, good = {free, free, 1};
    CHECK(refused(chained(&own, 1), COMBCRYPT_ERROR_OVERLAP));
    CHECK(refused(chained(NULL, 1), COMBCRYPT_ERROR_NULL));
    CHECK(refused(chained(&good, COMBCRYPT_MAX_SEGMENTS + 1), COMBCRYPT_ERROR_TOO_LONG));
    combcrypt_job job = chained(&good, 1);
    job.input_len = job.output_len = 32;
    CHECK(refused(job, COMBCRYPT_ERROR_UNUSED_FIELD));
}

// Segments of two bytes lie in a scrambled order, and every other one is in place.
static void any_two_of_many_segments_are_checked_for_overlap(size_t count) {
    static combcrypt_segment segments[COMBCRYPT_MAX_SEGMENTS];
    static uint8_t inputs[2 * COMBCRYPT_MAX_SEGMENTS], outputs[sizeof inputs + 1], whole[sizeof inputs], tag[16];
    for (size_t i = 0; i < count; i++) {
        size_t at = 2 * (i * 7919 % count);
        for (size_t j = 0; j < 2; j++) whole[2 * i + j] = inputs[at + j] = outputs[at + j] = (uint8_t)(i + j);
        segments[i] = (combcrypt_segment){(i % 2 ? inputs : outputs) + at, outputs + at, 2};
    }
    combcrypt_job job, parts = chained(segments, count);
    CHECK(!run_one(WITH(COMBCRYPT_KIND_AEAD, job.input = job.output = whole, job.input_len = job.output_len = 2 * count, job.tag = tag)));
    CHECK(run_one(parts) == COMBCRYPT_OK && !memcmp(parts.tag, tag, 16));
    for (size_t i = 0; i < count; i++) CHECK(!memcmp(segments[i].output, whole + 2 * i, 2));

    for (int trial = 0; trial < 200 && count < COMBCRYPT_MAX_SEGMENTS; trial++) {
        size_t a = rand() % count, b = (a + 1 + rand() % (count - 1)) % count;
        combcrypt_segment before = segments[a];
        if (trial % 3 != 0) segments[a].input = segments[b].output + trial % 2;
        if (trial % 3 != 1) segments[a].output = segments[b].output + trial % 2;
        CHECK(run_one(parts) == COMBCRYPT_ERROR_OVERLAP);
        segments[a] = before;
    }
}

static void each_status_has_a_text_of_its_own(void) {
    for (int a = COMBCRYPT_OK; a <= COMBCRYPT_ERROR_ITERATIONS; a++)
        for (int b = -1; b < a; b++) CHECK(strcmp(combcrypt_status_text(a), combcrypt_status_text(b)));
}

int main(void) {
    const char *names[] = {"", "aes-128-gcm", "hmac-sha256", "sha256", "aes-128-cbc", "aes-128-cbc-hmac-sha256"};
    EACH_KIND keys[kind] = key_for(names[kind]);
    an_op_works_only_with_its_kind_of_key();
    no_field_is_trusted_or_ignored();
    a_bad_job_fails_alone_wherever_it_stands();
    the_tag_covers_aad_input_and_suffix_in_that_order();
    padding_is_added_and_removed_at_every_length();
    a_quic_mask_is_five_bytes();
    a_bad_segment_is_refused();
    const size_t counts[] = {2, 16, 17, 1300, COMBCRYPT_MAX_SEGMENTS};
    for (size_t i = 0; i < LENGTH(counts); i++) any_two_of_many_segments_are_checked_for_overlap(counts[i]);
    each_status_has_a_text_of_its_own();
    EACH_KIND combcrypt_key_free(keys[kind]);
    puts("combcrypt_run refuses each bad job, and pads and masks rightly");
    return 0;
}
