// Times bursts of 32 packets of 3,008 bytes, whole and in three segments that are cut at random.
//
// The two take turns, and each figure is the median turn.

#include <combcrypt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BURST = 32, LEN = 3008, SETS = 64, TURNS = 101 };

static _Alignas(64) uint8_t data[BURST][LEN];
static uint8_t secret[32], nonce[16], aad[8], tags[BURST][64];
static size_t cuts[SETS][BURST][2];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

// Nanoseconds for a packet.
static double turn(const combcrypt_key_job *made, int chained) {
    static combcrypt_job jobs[BURST];
    static combcrypt_segment segments[BURST][3];
    size_t nonce_len = combcrypt_algorithm_nonce_len(made->algorithm);
    size_t tag_len = combcrypt_algorithm_tag_len(made->algorithm), whole = chained ? 0 : LEN;
    double start = now();
    for (int set = 0; set < SETS; set++) {
        for (int i = 0; i < BURST; i++) {
            size_t ends[] = {0, cuts[set][i][0], cuts[set][i][1], LEN};
            for (int n = 0; chained && n < 3; n++)
                segments[i][n] = (combcrypt_segment){data[i] + ends[n], data[i] + ends[n], ends[n + 1] - ends[n]};
            jobs[i] = (combcrypt_job){COMBCRYPT_OP_SEAL, 0, made->key, nonce, nonce_len, aad, sizeof aad,
                                      data[i], whole, data[i], whole, tags[i], tag_len, NULL, 0,
                                      segments[i], chained ? 3 : 0, 0};
        }
        if (combcrypt_run(jobs, BURST, NULL) != COMBCRYPT_OK) exit(1);
    }
    return (now() - start) / (SETS * BURST);
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    const char *names[] = {"aes-128-gcm", "chacha20-poly1305", "aes-128-ccm", "aes-128-cbc-hmac-sha256",
                           "aes-128-ctr-hmac-sha1"};
    for (int set = 0; set < SETS; set++)
        for (int i = 0; i < BURST; i++)
            cuts[set][i][0] = 800 + rand() % 400, cuts[set][i][1] = 1800 + rand() % 400;

    puts("| Algorithm | Whole, ns | In segments, ns | Extra |\n|---|--:|--:|--:|");
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        const combcrypt_algorithm *algorithm = combcrypt_algorithm_by_name(names[n]);
        combcrypt_key_job made = {.algorithm = algorithm, .secret = secret, .mac_secret = secret};
        made.secret_len = combcrypt_algorithm_key_len(algorithm);
        made.mac_secret_len = combcrypt_algorithm_kind(algorithm) == COMBCRYPT_KIND_CIPHER_HMAC ? 32 : 0;
        if (combcrypt_key_new(&made, 1, NULL) != COMBCRYPT_OK) return 1;

        double times[2][TURNS];
        for (int i = 0; i < 2 * TURNS; i++) times[i % 2][i / 2] = turn(&made, i % 2);
        for (int chained = 0; chained < 2; chained++) qsort(times[chained], TURNS, sizeof(double), by_value);
        double whole = times[0][TURNS / 2], parts = times[1][TURNS / 2];
        printf("| `%s` | %.0f | %.0f | %.0f%% |\n", names[n], whole, parts, 100 * (parts / whole - 1));
        combcrypt_key_free(made.key);
    }
}
