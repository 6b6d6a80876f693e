// Streams, key derivation and SIV with a list of strings, beyond their known answers.

#include "helpers.h"

static uint8_t output[256], tag[32];

// Runs `base` with some changes, and gives its status.
#define STATUS(call, ...) (job = base, __VA_ARGS__, call(&job, 1, NULL))

static void many_streams_advance_in_one_call_and_go_on_after_a_digest(void) {
    enum { STREAMS = 150, STEPS = 4 };
    static combcrypt_stream_job jobs[STEPS][STREAMS];
    static uint8_t digests[STEPS][STREAMS][32];
    combcrypt_key *key = key_for("sha256");
    for (int i = 0; i < STREAMS; i++) {
        combcrypt_stream *stream;
        size_t cut = i % 60;
        CHECK(combcrypt_stream_new(COMBCRYPT_OP_DIGEST, key, NULL, 0, &stream) == COMBCRYPT_OK);
        for (int step = 0; step < STEPS; step++)
            jobs[step][i] = (combcrypt_stream_job){COMBCRYPT_OP_DIGEST, -1, stream, NULL, 0, NULL, 0, digests[step][i], 32};
        jobs[0][i] = (combcrypt_stream_job){COMBCRYPT_OP_UPDATE, -1, stream, SECRET, cut, NULL, 0, NULL, 0};
        jobs[2][i] = (combcrypt_stream_job){COMBCRYPT_OP_UPDATE, -1, stream, SECRET + cut, 64 - cut, NULL, 0, NULL, 0};
    }
    CHECK(combcrypt_stream_run((combcrypt_stream_job *)jobs, STEPS * STREAMS, NULL) == COMBCRYPT_OK);
    for (int i = 0; i < STREAMS; i++) {
        for (int step = 1; step < STEPS; step += 2) {
            CHECK(!run_one((combcrypt_job){.op = COMBCRYPT_OP_DIGEST, .key = key, .input = SECRET,
                                           .input_len = step == 1 ? i % 60 : 64, .tag = tag, .tag_len = 32}));
            CHECK(!memcmp(tag, digests[step][i], 32));
        }
        combcrypt_stream_free(jobs[0][i].stream);
    }
    combcrypt_key_free(key);
}

static void a_bad_step_leaves_its_stream_where_it_was(void) {
    combcrypt_key *cbc = key_for("aes-128-cbc");
    combcrypt_stream *stream;
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_HAZMAT_ENCRYPT, cbc, SECRET, 15, &stream) == COMBCRYPT_ERROR_NONCE_LENGTH);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_HAZMAT_ENCRYPT, cbc, NULL, 16, &stream) == COMBCRYPT_ERROR_NULL);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_HAZMAT_ENCRYPT, NULL, SECRET, 16, &stream) == COMBCRYPT_ERROR_NULL);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_HAZMAT_ENCRYPT, cbc, SECRET, 16, NULL) == COMBCRYPT_ERROR_NULL);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_SIGN, cbc, NULL, 0, &stream) == COMBCRYPT_ERROR_UNSUPPORTED && !stream);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_HAZMAT_ENCRYPT, cbc, SECRET, 16, &stream) == COMBCRYPT_OK);

    combcrypt_stream_job job, base = {COMBCRYPT_OP_UPDATE, -1, stream, SECRET, 32, output, 32, tag, 0};
    CHECK(STATUS(combcrypt_stream_run, job.stream = NULL) == COMBCRYPT_ERROR_NULL);
    CHECK(STATUS(combcrypt_stream_run, job.op = COMBCRYPT_OP_SIGN) == COMBCRYPT_ERROR_UNSUPPORTED);
    CHECK(STATUS(combcrypt_stream_run, job.tag_len = 16) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_stream_run, job.input_len = 17) == COMBCRYPT_ERROR_MESSAGE_LENGTH);
    CHECK(STATUS(combcrypt_stream_run, job.output_len = 16) == COMBCRYPT_ERROR_OUTPUT_LENGTH);
    CHECK(STATUS(combcrypt_stream_run, job.input = output + 1) == COMBCRYPT_ERROR_OVERLAP);
    CHECK(combcrypt_stream_run(&base, 1, NULL) == COMBCRYPT_OK);
    CHECK(!run_one((combcrypt_job){.op = COMBCRYPT_OP_HAZMAT_DECRYPT, .key = cbc, .nonce = SECRET, .nonce_len = 16,
                                   .input = output, .input_len = 32, .output = output, .output_len = 32}));
    CHECK(!memcmp(output, SECRET, 32));

    combcrypt_key_wipe(cbc);
    CHECK(combcrypt_stream_run(&base, 1, NULL) == COMBCRYPT_ERROR_INVALID_KEY);
    combcrypt_stream_free(stream);
    combcrypt_stream_free(NULL);
    combcrypt_key_free(cbc);
}

static void a_stream_refuses_a_wrong_tag(void) {
    combcrypt_key *key = key_for("hmac-sha256");
    combcrypt_stream_job job, base = {.op = COMBCRYPT_OP_VERIFY, .input = SECRET, .tag = tag, .tag_len = 32};
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_VERIFY, key, SECRET, 1, &base.stream) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(combcrypt_stream_new(COMBCRYPT_OP_VERIFY, key, NULL, 0, &base.stream) == COMBCRYPT_OK);
    CHECK(STATUS(combcrypt_stream_run, job.op = COMBCRYPT_OP_SIGN) == COMBCRYPT_OK);
    CHECK(STATUS(combcrypt_stream_run, job.tag_len = 0) == COMBCRYPT_ERROR_TAG_LENGTH);
    CHECK(STATUS(combcrypt_stream_run, job.input_len = 1) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_stream_run, job.op = COMBCRYPT_OP_UPDATE) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_stream_run, tag[31] ^= 1) == COMBCRYPT_ERROR_AUTHENTICATION);
    CHECK(STATUS(combcrypt_stream_run, tag[31] ^= 1) == COMBCRYPT_OK);
    combcrypt_stream_free(base.stream);
    combcrypt_key_free(key);
}

static void a_bad_derivation_names_its_fault(void) {
    static uint8_t longest[255 * 32 + 1];
    const combcrypt_algorithm *hkdf = combcrypt_algorithm_by_name("hkdf-sha256");
    combcrypt_kdf_job job, base = {COMBCRYPT_OP_DERIVE, -1, hkdf, SECRET, 16, SECRET, 8, SECRET, 4, longest, 40, 0};
    CHECK(STATUS(combcrypt_kdf_run, job.algorithm = NULL) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(STATUS(combcrypt_kdf_run, job.algorithm = combcrypt_algorithm_by_name("sha256")) == COMBCRYPT_ERROR_ALGORITHM);
    CHECK(STATUS(combcrypt_kdf_run, job.op = 0) == COMBCRYPT_ERROR_UNSUPPORTED);
    CHECK(STATUS(combcrypt_kdf_run, job.salt = NULL) == COMBCRYPT_ERROR_NULL);
    CHECK(STATUS(combcrypt_kdf_run, job.secret = longest) == COMBCRYPT_ERROR_OVERLAP);
    CHECK(STATUS(combcrypt_kdf_run, job.iterations = 1000) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_kdf_run, job.op = COMBCRYPT_OP_EXTRACT) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_kdf_run, job.op = COMBCRYPT_OP_EXPAND) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_kdf_run, job.op = COMBCRYPT_OP_EXTRACT, job.info_len = 0) == COMBCRYPT_ERROR_OUTPUT_LENGTH);
    CHECK(STATUS(combcrypt_kdf_run, job.output_len = sizeof longest) == COMBCRYPT_ERROR_OUTPUT_LENGTH);
    CHECK(STATUS(combcrypt_kdf_run, job.output_len = 0) == COMBCRYPT_ERROR_OUTPUT_LENGTH);
    CHECK(STATUS(combcrypt_kdf_run, job.secret_len = 0) == COMBCRYPT_ERROR_KEY_LENGTH);

    base.algorithm = combcrypt_algorithm_by_name("pbkdf2-sha256");
    CHECK(STATUS(combcrypt_kdf_run, job.iterations = 1) == COMBCRYPT_ERROR_UNUSED_FIELD);
    CHECK(STATUS(combcrypt_kdf_run, job.info_len = 0) == COMBCRYPT_ERROR_ITERATIONS);
    CHECK(STATUS(combcrypt_kdf_run, job.op = COMBCRYPT_OP_EXPAND) == COMBCRYPT_ERROR_UNSUPPORTED);
    CHECK(all_are(longest, sizeof longest, 0));
    CHECK(STATUS(combcrypt_kdf_run, job.algorithm = hkdf, job.output_len = sizeof longest - 1) == COMBCRYPT_OK);
    CHECK(STATUS(combcrypt_kdf_run, job.algorithm = hkdf, job.secret_len = 0, job.secret = NULL) == COMBCRYPT_OK);
}

// The answer is Tink's, whose associated data is always one string.
static void an_empty_string_counts_in_siv(void) {
    uint8_t secret[64];
    for (int i = 0; i < 64; i++) secret[i] = (uint8_t)i;
    combcrypt_key *key = key_from("aes-256-siv", secret, 64), *gcm = key_for("aes-128-gcm");
    static combcrypt_string strings[200];
    combcrypt_siv_job job, base = {COMBCRYPT_OP_SEAL, -1, key, strings, 1, (const uint8_t *)"ann", 3, output + 16, 3, output, 16};
    CHECK(combcrypt_siv_run(&base, 1, NULL) == COMBCRYPT_OK);
    CHECK(!memcmp(output, "\xeb\x5c\x5a\xf4\x19\xba\x08\xc6\x34\x7e\xec\xd8\x1c\x19\x6f\xf0\xe0\x62\x9c", 19));

    for (int back = 0; back < 2; back++) {
        if (back) base.op = COMBCRYPT_OP_OPEN, base.input = output + 16, base.output = output + 32;
        CHECK(STATUS(combcrypt_siv_run, job.key = gcm) == COMBCRYPT_ERROR_UNSUPPORTED);
        CHECK(STATUS(combcrypt_siv_run, job.op = COMBCRYPT_OP_SIGN) == COMBCRYPT_ERROR_UNSUPPORTED);
        CHECK(STATUS(combcrypt_siv_run, job.strings = NULL) == COMBCRYPT_ERROR_NULL);
        CHECK(STATUS(combcrypt_siv_run, job.string_count = 127) == COMBCRYPT_ERROR_AAD_LENGTH);
        CHECK(STATUS(combcrypt_siv_run, job.string_count = 200) == COMBCRYPT_ERROR_AAD_LENGTH);
        CHECK(STATUS(combcrypt_siv_run, strings[0].len = 1) == COMBCRYPT_ERROR_NULL);
        CHECK(STATUS(combcrypt_siv_run, strings[0].bytes = job.output + 2) == COMBCRYPT_ERROR_OVERLAP);
        strings[0] = (combcrypt_string){NULL, 0};
    }
    CHECK(combcrypt_siv_run(&base, 1, NULL) == COMBCRYPT_OK && !memcmp(base.output, "ann", 3));
    CHECK(STATUS(combcrypt_siv_run, job.string_count = 0) == COMBCRYPT_ERROR_AUTHENTICATION && all_are(job.output, 3, 0));
    combcrypt_key_free(key);
    combcrypt_key_free(gcm);
}

static void jobs_with_any_number_of_strings_share_a_call(void) {
    enum { COUNT = 127 };
    static combcrypt_string strings[2 * COUNT];
    static combcrypt_siv_job jobs[COUNT];
    static uint8_t tags[COUNT][16];
    combcrypt_key *key = key_for("aes-128-siv");
    for (int i = 0; i < 2 * COUNT; i++) strings[i] = (combcrypt_string){SECRET + i % 31, i % 23};
    for (int i = 0; i < COUNT; i++)
        jobs[i] = (combcrypt_siv_job){COMBCRYPT_OP_SEAL, -1, key, strings + i, i, NULL, 0, NULL, 0, tags[i], 16};
    CHECK(combcrypt_siv_run(jobs, COUNT, NULL) == COMBCRYPT_OK);
    for (int i = 0; i < COUNT; i++) {
        jobs[i].op = COMBCRYPT_OP_OPEN;
        CHECK(combcrypt_siv_run(&jobs[i], 1, NULL) == COMBCRYPT_OK);
    }
    combcrypt_key_free(key);
}

int main(void) {
    many_streams_advance_in_one_call_and_go_on_after_a_digest();
    a_bad_step_leaves_its_stream_where_it_was();
    a_stream_refuses_a_wrong_tag();
    a_bad_derivation_names_its_fault();
    an_empty_string_counts_in_siv();
    jobs_with_any_number_of_strings_share_a_call();
    puts("streams, derivations and SIV's strings keep the header's promises");
    return 0;
}
