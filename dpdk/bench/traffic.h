/* The ESP load: packets of mixed lengths, each of which belongs to one of 64 associations. */

#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <stdbool.h>

#include <rte_cryptodev.h>

#define ASSOCIATIONS 64
/* So many that the branch predictor cannot learn their lengths. */
#define PACKETS 2048

enum direction { ENCRYPT, DECRYPT, DIRECTIONS };

/* An AEAD, or a cipher with a MAC. */
struct suite {
	const char *name;
	enum rte_crypto_aead_algorithm aead;
	enum rte_crypto_cipher_algorithm cipher;
	enum rte_crypto_auth_algorithm auth;
	uint16_t key_len, iv_len, auth_key_len, digest_len;
};

/* Makes the pools. Sessions of any device must fit in `session_size` bytes. */
void traffic_init(unsigned int session_size);

/* Draws the keys and the packets of a suite. The other calls work on those. */
void traffic_draw(const struct suite *suite);

void *traffic_create_session(uint8_t dev, unsigned int association, enum direction direction);

/* Copies a packet into an mbuf, as a network card would, and describes it as a gateway would. */
struct rte_crypto_op *traffic_receive(unsigned int index, enum direction direction, void *const sessions[ASSOCIATIONS]);

/* Keeps an encrypted packet, as the right answer and as the input of decryption. */
void traffic_record(const struct rte_crypto_op *op);
bool traffic_is_right(const struct rte_crypto_op *op, enum direction direction);
void traffic_release(struct rte_crypto_op *op);

#endif
