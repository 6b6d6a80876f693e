// Runs every algorithm on the lines of both files of answers, all in the same calls, with keys in
// the test's own memory.

#include "answers.h"
#include "helpers.h"

enum { MOST_LINES = 160, PBKDF2_ITERATIONS = 3 };

static struct line {
    const combcrypt_algorithm *algorithm;
    combcrypt_kind kind;
    field secret, mac_secret, nonce, aad, message, ciphertext, tag;
    combcrypt_key *key;
} lines[MOST_LINES], derivations[MOST_LINES];
static size_t line_count, derivation_count;

static void read_lines(void) {
    for (char name[32]; read_name(name);) {
        context = name;
        const combcrypt_algorithm *algorithm = combcrypt_algorithm_by_name(name);
        CHECK(algorithm && !strcmp(combcrypt_algorithm_name(algorithm), name));
        CHECK(line_count + derivation_count < MOST_LINES);
        combcrypt_kind kind = combcrypt_algorithm_kind(algorithm);
        struct line *l = kind == COMBCRYPT_KIND_KDF ? &derivations[derivation_count++] : &lines[line_count++];
        l->algorithm = algorithm, l->kind = kind;
        field *fields[] = {&l->secret, &l->mac_secret, &l->nonce, &l->aad, &l->message, &l->ciphertext, &l->tag};
        for (size_t i = 0; i < LENGTH(fields); i++) read_field(fields[i]);
    }
    context = "";
}

static void every_algorithm_has_an_answer(void) {
    const combcrypt_algorithm *algorithm;
    for (size_t index = 0; (algorithm = combcrypt_algorithm_at(index)); index++) {
        int found = 0;
        for (size_t i = 0; i < MOST_LINES; i++)
            found |= lines[i].algorithm == algorithm || derivations[i].algorithm == algorithm;
        context = combcrypt_algorithm_name(algorithm);
        CHECK(found);
    }
}

// Packs the keys as tightly as the header allows. They get wrong secrets first, and then the right
// ones. The caller frees the result.
static void *make_keys(const combcrypt_config *config) {
    static combcrypt_key_job jobs[MOST_LINES];
    size_t align = combcrypt_key_align();
    uint8_t *memory = malloc(line_count * combcrypt_key_size(NULL) + align);
    uint8_t *next = memory + align - (uintptr_t)memory % align;
    for (size_t i = 0; i < line_count; i++) {
        jobs[i] = key_job(combcrypt_algorithm_name(lines[i].algorithm));
        jobs[i].key = lines[i].key = (combcrypt_key *)next;
        jobs[i].tag_len = lines[i].tag.len;
        next += jobs[i].key_size = combcrypt_key_size(lines[i].algorithm);
    }
    CHECK(combcrypt_key_init(jobs, line_count, config) == COMBCRYPT_OK);
    for (size_t i = 0; i < line_count; i++) {
        struct line *l = &lines[i];
        jobs[i] = (combcrypt_key_job){0, -1, l->key, 0, NULL, PAIR(l->secret), PAIR(l->mac_secret), 0};
        // HMAC pads its key with zeros, so one zero byte stands for the empty key, which is refused.
        if (l->secret.len == 0 && combcrypt_algorithm_kind(l->algorithm) == COMBCRYPT_KIND_MAC)
            jobs[i].secret = (const uint8_t *)"", jobs[i].secret_len = 1;
    }
    CHECK(combcrypt_key_rekey(jobs, line_count, config) == COMBCRYPT_OK);
    return memory;
}

// The jobs of each line. Those that go forth and back are into a separate buffer, and in place.
enum { FORTH, FORTH_IN_PLACE, BACK, BACK_IN_PLACE, FORGED, WAYS };

static void one_call_runs_them_all(const combcrypt_config *config) {
    static combcrypt_job jobs[MOST_LINES * WAYS];
    static field outputs[MOST_LINES * WAYS], tags[MOST_LINES * WAYS];
    for (size_t i = 0; i < line_count * WAYS; i++) {
        struct line *l = &lines[i / WAYS];
        int way = i % WAYS, back = way >= BACK, writes = encrypts(l->kind);
        const field *input = back && writes ? &l->ciphertext : &l->message;
        int in_place = writes && (way == FORTH_IN_PLACE || way == BACK_IN_PLACE);
        outputs[i] = in_place ? *input : blank(&l->ciphertext);
        if (!in_place) memset(outputs[i].bytes, 0xee, MOST);
        tags[i] = back ? l->tag : blank(&l->tag);
        tags[i].bytes[0] ^= way == FORGED;
        jobs[i] = (combcrypt_job){op_for(l->kind, back), -1, l->key, PAIR(l->nonce), PAIR(l->aad),
                                  in_place ? outputs[i].bytes : input->bytes, input->len,
                                  PAIR(outputs[i]), PAIR(tags[i]), NULL, 0, NULL, 0, 999};
    }
    CHECK(combcrypt_run(jobs, line_count * WAYS, config) == COMBCRYPT_ERROR_AUTHENTICATION);
    for (size_t i = 0; i < line_count * WAYS; i++) {
        struct line *l = &lines[i / WAYS];
        context = combcrypt_algorithm_name(l->algorithm);
        if (i % WAYS == FORGED && l->tag.len > 0 && l->kind != COMBCRYPT_KIND_HASH) {
            CHECK(jobs[i].status == COMBCRYPT_ERROR_AUTHENTICATION && jobs[i].result_len == 0);
            CHECK(all_are(PAIR(outputs[i]), 0));
            continue;
        }
        CHECK(jobs[i].status == COMBCRYPT_OK && jobs[i].result_len == l->ciphertext.len);
        CHECK(equal(&outputs[i], i % WAYS >= BACK && encrypts(l->kind) ? &l->message : &l->ciphertext));
        CHECK(equal(&tags[i], &l->tag));
    }
}

static int name_has(const struct line *l, const char *part) {
    return strstr(combcrypt_algorithm_name(l->algorithm), part) != NULL;
}

static void segments_give_the_same_answer_wherever_they_are_cut(const struct line *l) {
    int promised = l->kind == COMBCRYPT_KIND_CIPHER_HMAC || name_has(l, "poly1305") ||
                   (l->kind == COMBCRYPT_KIND_AEAD && name_has(l, "cm") && !name_has(l, "siv"));
    for (size_t cut = 0, len = l->message.len; cut <= len; cut++) {
        field text = l->message, tag = blank(&l->tag);
        combcrypt_segment segments[] = {
            {l->message.bytes, text.bytes, cut}, {NULL, NULL, 0}, {text.bytes + cut, text.bytes + cut, len - cut}};
        combcrypt_job job = {op_for(l->kind, 0), -1, l->key, PAIR(l->nonce), PAIR(l->aad), NULL, 0,
                             NULL, 0, PAIR(tag), NULL, 0, segments, 3, 999};
        if (!promised) {
            CHECK(run_one(job) == COMBCRYPT_ERROR_UNSUPPORTED && equal(&text, &l->message));
            return;
        }
        CHECK(combcrypt_run(&job, 1, NULL) == COMBCRYPT_OK && job.result_len == len);
        CHECK(equal(&text, &l->ciphertext) && equal(&tag, &l->tag));
        job.op = COMBCRYPT_OP_OPEN;
        segments[0].input = l->ciphertext.bytes;
        CHECK(run_one(job) == COMBCRYPT_OK && equal(&text, &l->message));
        tag.bytes[0] ^= 1;
        CHECK(run_one(job) == COMBCRYPT_ERROR_AUTHENTICATION && all_are(PAIR(text), 0));
    }
}

// Both pieces and the end are jobs of one call.
static void a_stream_gives_the_same_answer(const struct line *l, int back) {
    combcrypt_stream *stream;
    combcrypt_op op = op_for(l->kind, back);
    combcrypt_status status = combcrypt_stream_new(op, l->key, PAIR(l->nonce), &stream);
    if (op == COMBCRYPT_OP_SEAL || op == COMBCRYPT_OP_OPEN || name_has(l, "xts") || name_has(l, "ccm")) {
        CHECK(status == COMBCRYPT_ERROR_UNSUPPORTED && stream == NULL);
        return;
    }
    CHECK(status == COMBCRYPT_OK);
    int writes = encrypts(l->kind);
    const field *input = back && writes ? &l->ciphertext : &l->message;
    field output = blank(&l->ciphertext), tag = back ? l->tag : blank(&l->tag);
    size_t block = combcrypt_algorithm_block_len(l->algorithm);
    size_t cut = input->len * 2 / 3 / block * block, rest = input->len - cut;
    combcrypt_stream_job jobs[] = {
        {COMBCRYPT_OP_UPDATE, -1, stream, input->bytes, cut, output.bytes, writes * cut, NULL, 0},
        {COMBCRYPT_OP_UPDATE, -1, stream, input->bytes + cut, rest, output.bytes + cut, writes * rest, NULL, 0},
        {op, -1, stream, NULL, 0, NULL, 0, PAIR(tag)},
    };
    CHECK(combcrypt_stream_run(jobs, writes ? 2 : 3, NULL) == COMBCRYPT_OK);
    CHECK(equal(&output, back && writes ? &l->message : &l->ciphertext) && equal(&tag, &l->tag));
    combcrypt_stream_free(stream);
}

// A line has the salt as its nonce, `info` as its aad, and the result as its ciphertext. For HKDF,
// the tag is the result of the first step.
static void one_call_derives_them_all(const combcrypt_config *config) {
    static combcrypt_kdf_job jobs[3 * MOST_LINES];
    static field outputs[3 * MOST_LINES];
    const field *expected[3 * MOST_LINES];
    size_t count = 0;
    for (struct line *l = derivations; l < derivations + derivation_count; l++) {
        int is_hkdf = name_has(l, "hkdf");
        combcrypt_kdf_job ways[] = {
            {COMBCRYPT_OP_DERIVE, -1, l->algorithm, PAIR(l->secret), PAIR(l->nonce), PAIR(l->aad), NULL, 0,
             is_hkdf ? 0 : PBKDF2_ITERATIONS},
            {COMBCRYPT_OP_EXTRACT, -1, l->algorithm, PAIR(l->secret), PAIR(l->nonce), NULL, 0, NULL, 0, 0},
            {COMBCRYPT_OP_EXPAND, -1, l->algorithm, PAIR(l->tag), NULL, 0, PAIR(l->aad), NULL, 0, 0},
        };
        for (int way = 0; way < (is_hkdf ? 3 : 1); way++, count++) {
            expected[count] = ways[way].op == COMBCRYPT_OP_EXTRACT ? &l->tag : &l->ciphertext;
            outputs[count] = blank(expected[count]);
            jobs[count] = ways[way];
            jobs[count].output = outputs[count].bytes, jobs[count].output_len = outputs[count].len;
        }
    }
    CHECK(combcrypt_kdf_run(jobs, count, config) == COMBCRYPT_OK);
    for (size_t i = 0; i < count; i++) CHECK(equal(&outputs[i], expected[i]));
}

int main(void) {
    const combcrypt_config configs[] = {{0, 0}, {1, 0}, {3, COMBCRYPT_FEATURE_AVX512}, {0, COMBCRYPT_FEATURE_ALL}};
    read_lines();
    every_algorithm_has_an_answer();
    for (const combcrypt_config *config = configs; config < configs + LENGTH(configs); config++) {
        void *memory = make_keys(config);
        one_call_runs_them_all(config);
        one_call_derives_them_all(config);
        for (struct line *l = lines; l < lines + line_count; l++) {
            context = combcrypt_algorithm_name(l->algorithm);
            segments_give_the_same_answer_wherever_they_are_cut(l);
            a_stream_gives_the_same_answer(l, 0);
            a_stream_gives_the_same_answer(l, 1);
            combcrypt_key_wipe(l->key);
            CHECK(all_are(l->key, combcrypt_key_size(l->algorithm), 0));
        }
        free(memory);
    }
    printf("%zu algorithms give their known answers in mixed calls\n", line_count + derivation_count);
    return 0;
}
