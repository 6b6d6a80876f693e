// Seals a burst of IPsec ESP packets with AES-GCM (RFC 4106), in place, and opens it again.
//
//     cc esp.c $(pkg-config --cflags --libs combcrypt) -o esp

#include <combcrypt.h>
#include <stdio.h>
#include <string.h>

enum { BURST = 32, TAG_LEN = 16 };

struct packet {
    uint8_t header[8];  // SPI and sequence number: the associated data
    uint8_t iv[8];
    uint8_t payload[8];  // "hello", then ESP's padding and trailer
    uint8_t tag[TAG_LEN];
};

// Fixed here so that the answer can be checked. A gateway gets them from its key exchange.
static const uint8_t SECRET[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const uint8_t SALT[4] = {0xc0, 0xc1, 0xc2, 0xc3};

static const struct packet FIRST = {{0, 0, 1, 0, 0, 0, 0, 1},
                                    {0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5, 0xa6, 0xa7},
                                    {'h', 'e', 'l', 'l', 'o', 1, 1, 0xfd},
                                    {0}};

// The ciphertext and tag that Scapy gives for that packet.
static const char KNOWN[] = "\xf0\xe3\x3a\xaa\x97\xcd\xbb\xa1"
                            "\x64\x66\x74\x87\x84\xd7\x4b\x4e\xd8\x45\x45\xef\x5a\x05\x5d\xcf";

static int fail(const char *why) {
    fprintf(stderr, "esp: %s\n", why);
    return 1;
}

static int round_trip(const combcrypt_key *key) {
    struct packet packets[BURST];
    uint8_t nonces[BURST][12];
    combcrypt_job jobs[BURST];

    for (int i = 0; i < BURST; i++) {
        struct packet *p = &packets[i];
        *p = FIRST;
        p->header[7] += i;
        p->iv[7] += i;  // An IV must never repeat under one key.
        memcpy(nonces[i], SALT, 4);
        memcpy(nonces[i] + 4, p->iv, 8);
        jobs[i] = (combcrypt_job){
            .op = COMBCRYPT_OP_SEAL, .key = key,
            .nonce = nonces[i], .nonce_len = sizeof nonces[i],
            .aad = p->header, .aad_len = sizeof p->header,
            .input = p->payload, .input_len = sizeof p->payload,
            .output = p->payload, .output_len = sizeof p->payload,
            .tag = p->tag, .tag_len = TAG_LEN,
        };
    }
    combcrypt_status status = combcrypt_run(jobs, BURST, NULL);
    if (status != COMBCRYPT_OK) return fail(combcrypt_status_text(status));
    if (memcmp(packets[0].payload, KNOWN, 8) || memcmp(packets[0].tag, KNOWN + 8, TAG_LEN))
        return fail("the first packet is not the known answer");

    packets[5].payload[0] ^= 1;  // One packet is damaged on its way.

    // The receiver's jobs name the same buffers.
    for (int i = 0; i < BURST; i++) jobs[i].op = COMBCRYPT_OP_OPEN;
    if (combcrypt_run(jobs, BURST, NULL) == COMBCRYPT_OK) return fail("a damaged packet passed");

    // The call failed, so each job's status tells which packets to keep.
    int delivered = 0;
    for (int i = 0; i < BURST; i++) {
        if (jobs[i].status != COMBCRYPT_OK)
            printf("dropped packet %d: %s\n", i, combcrypt_status_text(jobs[i].status));
        else if (memcmp(packets[i].payload, "hello", 5) == 0)
            delivered++;
    }
    printf("combcrypt %s delivered %d of %d packets\n", combcrypt_version(), delivered, BURST);
    return delivered == BURST - 1 ? 0 : fail("a good packet was lost");
}

int main(void) {
    combcrypt_key_job made = {
        .algorithm = combcrypt_algorithm_by_name("aes-128-gcm"),
        .secret = SECRET, .secret_len = sizeof SECRET,
        .tag_len = TAG_LEN,
    };
    combcrypt_status status = combcrypt_key_new(&made, 1, NULL);
    if (status != COMBCRYPT_OK) return fail(combcrypt_status_text(status));
    int failed = round_trip(made.key);
    combcrypt_key_free(made.key);
    return failed;
}
