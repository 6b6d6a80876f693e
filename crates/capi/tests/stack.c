// Measures the stack of each call with each algorithm, and holds it to COMBCRYPT_MAX_STACK.
//
// The calls run on a stack that is filled with a pattern first. With any argument, the program
// prints each algorithm's depth.

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>

#include "helpers.h"

enum { COUNT = 256, LONGEST = 1200, STACK = 256 << 10, PATTERN = 0xa5 };

static uint8_t texts[COUNT][LONGEST + 16], tags[COUNT][64], *stack;
static const combcrypt_algorithm *algorithm;
static const combcrypt_config *config;
// The address from which the calls' use of the stack counts.
static uintptr_t top;

// A job may fail because the algorithm lacks its operation, or its tag or padding is wrong.
static void check_ran(combcrypt_status status) {
    CHECK(status == COMBCRYPT_OK || status == COMBCRYPT_ERROR_UNSUPPORTED ||
          status == COMBCRYPT_ERROR_AUTHENTICATION || status == COMBCRYPT_ERROR_PADDING);
}

static size_t length_of(int job) {
    size_t block = combcrypt_algorithm_block_len(algorithm);
    return (16 + job * job * 37 % (job % 8 ? 200 : LONGEST - 16)) / block * block;
}

static void run_jobs(combcrypt_job *jobs, const combcrypt_key *key, combcrypt_op op, int in_segments) {
    static combcrypt_segment segments[COUNT][2];
    combcrypt_kind kind = combcrypt_algorithm_kind(algorithm);
    for (int i = 0; i < COUNT; i++) {
        segments[i][0] = (combcrypt_segment){texts[i], texts[i], 5};
        segments[i][1] = (combcrypt_segment){texts[i] + 5, texts[i] + 5, length_of(i) - 5};
        jobs[i] = (combcrypt_job){
            .op = op, .key = key, .nonce = SECRET, .nonce_len = combcrypt_algorithm_nonce_len(algorithm),
            .aad = SECRET, .aad_len = kind == COMBCRYPT_KIND_HASH || kind == COMBCRYPT_KIND_CIPHER ? 0 : 20,
            .input = texts[i], .input_len = in_segments ? 0 : length_of(i),
            .output = texts[i], .output_len = encrypts(kind) && !in_segments ? sizeof texts[i] : 0,
            .tag = tags[i], .tag_len = combcrypt_algorithm_tag_len(algorithm),
            .segments = segments[i], .segment_count = in_segments ? 2 : 0,
        };
        if (op == COMBCRYPT_OP_QUIC_MASK) jobs[i].nonce_len = 16, jobs[i].input_len = 0;
    }
    combcrypt_status status = combcrypt_run(jobs, COUNT, config);
    check_ran(status);
    CHECK(status == COMBCRYPT_OK || op != op_for(kind, 0) || in_segments);
}

static void run_streams(const combcrypt_key *key, combcrypt_op op) {
    static combcrypt_stream_job jobs[2 * COUNT];
    int writes = encrypts(combcrypt_algorithm_kind(algorithm));
    for (int i = 0; i < COUNT; i++) {
        combcrypt_stream *it;
        check_ran(combcrypt_stream_new(op, key, SECRET, combcrypt_algorithm_nonce_len(algorithm), &it));
        if (!it) return;
        jobs[i] = (combcrypt_stream_job){COMBCRYPT_OP_UPDATE, -1, it, texts[i], length_of(i), texts[i], writes * LONGEST, NULL, 0};
        combcrypt_stream_job end = {op, -1, it, NULL, 0, NULL, 0, tags[i], combcrypt_algorithm_tag_len(algorithm)};
        jobs[COUNT + i] = writes ? jobs[i] : end;
    }
    check_ran(combcrypt_stream_run(jobs, 2 * COUNT, config));
    for (int i = 0; i < COUNT; i++) combcrypt_stream_free(jobs[i].stream);
}

static void run_strings(const combcrypt_key *key, combcrypt_op op) {
    static combcrypt_siv_job jobs[COUNT];
    const combcrypt_string string = {SECRET, 20};
    for (int i = 0; i < COUNT; i++)
        jobs[i] = (combcrypt_siv_job){op, -1, key, &string, 1, texts[i], length_of(i), texts[i], LONGEST, tags[i], 16};
    check_ran(combcrypt_siv_run(jobs, COUNT, config));
}

static void derive(void) {
    static combcrypt_kdf_job jobs[COUNT];
    for (int i = 0; i < COUNT; i++)
        jobs[i] = (combcrypt_kdf_job){COMBCRYPT_OP_DERIVE, -1, algorithm, texts[i], length_of(i), SECRET, 8,
                                      NULL, 0, tags[i], 64, context[0] == 'p' ? 2 : 0};
    CHECK(combcrypt_kdf_run(jobs, COUNT, config) == COMBCRYPT_OK);
}

// Its array of jobs lies on the stack, as a caller's often does.
static void *make_every_call(void *unused) {
    static combcrypt_key_job keys[COUNT];
    combcrypt_job jobs[COUNT];
    top = (uintptr_t)jobs;
    combcrypt_kind kind = combcrypt_algorithm_kind(algorithm);
    if (kind == COMBCRYPT_KIND_KDF) return derive(), unused;
    for (int i = 0; i < COUNT; i++) keys[i] = i ? keys[0] : key_job(context);
    CHECK(combcrypt_key_new(keys, COUNT, config) == COMBCRYPT_OK);
    for (int back = 0; back < 2; back++) {
        run_jobs(jobs, keys[0].key, op_for(kind, back), 1);
        run_jobs(jobs, keys[0].key, op_for(kind, back), 0);
        run_streams(keys[0].key, op_for(kind, back));
        run_strings(keys[0].key, op_for(kind, back));
    }
    for (combcrypt_op op = COMBCRYPT_OP_HAZMAT_ENCRYPT_PADDED; op <= COMBCRYPT_OP_QUIC_MASK; op++)
        run_jobs(jobs, keys[0].key, op, 0);
    for (int i = 0; i < COUNT; i++) combcrypt_key_free(keys[i].key);
    return unused;
}

// Runs the calls on `stack`, or else on a thread that has 128 KiB and a guard page.
static void on_a_thread(int measured) {
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes));
    CHECK(!(measured ? pthread_attr_setstack(&attributes, stack, STACK) : pthread_attr_setstacksize(&attributes, 128 << 10)));
    CHECK(!pthread_create(&thread, &attributes, make_every_call, NULL) && !pthread_join(thread, NULL));
    CHECK(!pthread_attr_destroy(&attributes));
}

static size_t depth(void) {
    memset(stack, PATTERN, STACK);
    on_a_thread(1);
    const uint8_t *lowest = stack;
    while (*lowest == PATTERN) lowest++;
    return top - (uintptr_t)lowest;
}

int main(int argument_count, char **arguments) {
    const combcrypt_config configs[] = {
        {0, 0}, {0, COMBCRYPT_FEATURE_SHA}, {0, COMBCRYPT_FEATURE_AVX512}, {0, COMBCRYPT_FEATURE_AVX2}, {0, COMBCRYPT_FEATURE_ALL}};
    size_t deepest = 0;
    (void)arguments;
    CHECK(!posix_memalign((void **)&stack, 1 << 16, STACK));
    for (size_t i = 0; (algorithm = combcrypt_algorithm_at(i)); i++) {
        size_t most = 0;
        context = combcrypt_algorithm_name(algorithm);
        for (config = configs; config < configs + LENGTH(configs); config++) {
            size_t used = depth();
            most = used > most ? used : most;
        }
        if (argument_count > 1) printf("%s %zu\n", context, most);
        else CHECK(most <= COMBCRYPT_MAX_STACK);
        deepest = most > deepest ? most : deepest;
    }
    algorithm = combcrypt_algorithm_by_name(context = "hc-128"), config = NULL;
    on_a_thread(0);
    printf("the deepest call uses %zu bytes of stack\n", deepest);
    return 0;
}
