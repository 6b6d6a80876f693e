// Reads lines of known answers from standard input.

#include "check.h"

enum { MOST = 512 };

typedef struct {
    uint8_t bytes[MOST];
    size_t len;
} field;

#define PAIR(field) (field).bytes, (field).len

// Reads the name that starts the next line, past any comments.
static int read_name(char name[32]) {
    while (scanf("%31s", name) == 1) {
        if (name[0] != '#') return 1;
        CHECK(scanf("%*[^\n]") == 0);
    }
    return 0;
}

static void read_field(field *into) {
    char hex[2 * MOST + 1];
    CHECK(scanf("%1024s", hex) == 1);
    into->len = strlen(hex) / 2;
    for (size_t i = 0; i < into->len; i++) CHECK(sscanf(hex + 2 * i, "%2hhx", &into->bytes[i]) == 1);
}

static int equal(const field *a, const field *b) {
    return a->len == b->len && memcmp(a->bytes, b->bytes, a->len) == 0;
}

static field blank(const field *like) { return (field){.len = like->len}; }
