#include "traffic.h"

#include <stdlib.h>
#include <sys/mman.h>

#include <rte_malloc.h>
#include <rte_random.h>

/* The SPI and the sequence number. */
#define ESP_HEADER 8
#define LONGEST_PACKET 1600
#define CCM_AAD_SKIP 18
/* More than a driver ever holds. */
#define IN_FLIGHT 1023

/* What lies behind an operation. */
struct op_room {
	uint8_t iv[16];
	uint8_t aad[32];
	unsigned int index;
};

#define ROOM_OFFSET (sizeof(struct rte_crypto_op) + sizeof(struct rte_crypto_sym_op))
#define ROOM(op) rte_crypto_op_ctod_offset(op, struct op_room *, ROOM_OFFSET)

/* The header, the IV, the payload and the digest, before and after encryption. */
static struct packet {
	unsigned int association, payload_len;
	uint8_t input[DIRECTIONS][LONGEST_PACKET];
} packets[PACKETS];

static uint8_t keys[ASSOCIATIONS][2][64];
static const struct suite *suite;
static unsigned int payload_offset;
static struct rte_mempool *session_pool, *op_pool, *mbuf_pool;

/*
 * Gateways keep their pools in hugepages. Without those, DPDK would give each mbuf and session a
 * small page of its own, and all would share a few cache sets. So the pools get a heap of
 * transparent hugepages, which need no setting up. Returns the heap's socket.
 */
static int
create_heap(void)
{
	const size_t size = 8 * RTE_PGSIZE_2M;
	void *memory = aligned_alloc(RTE_PGSIZE_2M, size);

	if (memory == NULL || rte_malloc_heap_create("pools") != 0)
		rte_exit(EXIT_FAILURE, "There is no memory for the heap.\n");
	if (madvise(memory, size, MADV_HUGEPAGE) != 0)
		puts("This kernel has no transparent hugepages, which will slow both drivers.");
	memset(memory, 0, size);
	if (rte_malloc_heap_memory_add("pools", memory, size, NULL, size / RTE_PGSIZE_2M, RTE_PGSIZE_2M) != 0)
		rte_exit(EXIT_FAILURE, "DPDK refuses the heap's memory.\n");
	return rte_malloc_heap_get_socket("pools");
}

void
traffic_init(unsigned int session_size)
{
	int socket = create_heap();

	session_pool = rte_cryptodev_sym_session_pool_create("sessions", 8 * ASSOCIATIONS, session_size, 0, 0, socket);
	op_pool = rte_crypto_op_pool_create("ops", RTE_CRYPTO_OP_TYPE_SYMMETRIC, IN_FLIGHT, 256,
		sizeof(struct op_room), socket);
	mbuf_pool = rte_pktmbuf_pool_create("mbufs", IN_FLIGHT, 256, 0, RTE_MBUF_DEFAULT_BUF_SIZE, socket);
	if (session_pool == NULL || op_pool == NULL || mbuf_pool == NULL)
		rte_exit(EXIT_FAILURE, "There is no memory for the pools.\n");
}

static void
fill_at_random(void *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++)
		((uint8_t *)bytes)[i] = rte_rand();
}

/* The mix of the library's own benchmarks. */
static unsigned int
draw_length(void)
{
	unsigned int percent = rte_rand_max(100);

	if (percent < 44)
		return 40 + rte_rand_max(61);
	return percent < 44 + 37 ? 1400 + rte_rand_max(101) : 101 + rte_rand_max(1299);
}

static unsigned int
packet_len(const struct packet *packet)
{
	return payload_offset + packet->payload_len + suite->digest_len;
}

void
traffic_draw(const struct suite *chosen)
{
	bool cbc = chosen->cipher == RTE_CRYPTO_CIPHER_AES_CBC;

	suite = chosen;
	payload_offset = ESP_HEADER + (cbc ? 16 : 8);
	rte_srand(2015);
	fill_at_random(keys, sizeof(keys));
	for (struct packet *packet = packets; packet < packets + PACKETS; packet++) {
		unsigned int len = draw_length();

		packet->association = rte_rand_max(ASSOCIATIONS);
		packet->payload_len = RTE_ALIGN_CEIL(len, cbc ? 16 : 4);
		fill_at_random(packet->input[ENCRYPT], packet_len(packet));
	}
}

void *
traffic_create_session(uint8_t dev, unsigned int association, enum direction direction)
{
	bool encrypts = direction == ENCRYPT;
	struct rte_crypto_sym_xform aead = { .type = RTE_CRYPTO_SYM_XFORM_AEAD, .aead = {
		.op = encrypts ? RTE_CRYPTO_AEAD_OP_ENCRYPT : RTE_CRYPTO_AEAD_OP_DECRYPT,
		.algo = suite->aead,
		.key = { keys[association][0], suite->key_len },
		.iv = { ROOM_OFFSET, suite->iv_len },
		.digest_length = suite->digest_len,
		.aad_length = ESP_HEADER,
	} };
	struct rte_crypto_sym_xform cipher = { .type = RTE_CRYPTO_SYM_XFORM_CIPHER, .cipher = {
		.op = encrypts ? RTE_CRYPTO_CIPHER_OP_ENCRYPT : RTE_CRYPTO_CIPHER_OP_DECRYPT,
		.algo = suite->cipher,
		.key = { keys[association][0], suite->key_len },
		.iv = { ROOM_OFFSET, suite->iv_len },
	} };
	struct rte_crypto_sym_xform auth = { .type = RTE_CRYPTO_SYM_XFORM_AUTH, .auth = {
		.op = encrypts ? RTE_CRYPTO_AUTH_OP_GENERATE : RTE_CRYPTO_AUTH_OP_VERIFY,
		.algo = suite->auth,
		.key = { keys[association][1], suite->auth_key_len },
		.digest_length = suite->digest_len,
	} };
	struct rte_crypto_sym_xform *first = encrypts ? &cipher : &auth;
	void *session;

	first->next = encrypts ? &auth : &cipher;
	session = rte_cryptodev_sym_session_create(dev, suite->aead != 0 ? &aead : first, session_pool);
	if (session == NULL)
		rte_exit(EXIT_FAILURE, "%s refuses %s.\n", rte_cryptodev_name_get(dev), suite->name);
	return session;
}

struct rte_crypto_op *
traffic_receive(unsigned int index, enum direction direction, void *const sessions[ASSOCIATIONS])
{
	const struct packet *packet = &packets[index];
	struct rte_crypto_op *op = rte_crypto_op_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	struct rte_mbuf *mbuf = rte_pktmbuf_alloc(mbuf_pool);
	struct rte_crypto_sym_op *sym;
	uint8_t *data, *digest;

	if (op == NULL || mbuf == NULL)
		rte_exit(EXIT_FAILURE, "A driver holds more than %u operations.\n", IN_FLIGHT);
	data = memcpy(rte_pktmbuf_append(mbuf, packet_len(packet)), packet->input[direction], packet_len(packet));
	digest = data + payload_offset + packet->payload_len;
	memcpy(ROOM(op)->iv, data + payload_offset - 16, 16);
	ROOM(op)->index = index;
	rte_crypto_op_attach_sym_session(op, sessions[packet->association]);
	sym = op->sym;
	sym->m_src = mbuf;
	if (suite->aead != 0) {
		memcpy(ROOM(op)->aad + (suite->aead == RTE_CRYPTO_AEAD_AES_CCM ? CCM_AAD_SKIP : 0), data, ESP_HEADER);
		sym->aead.aad.data = ROOM(op)->aad;
		sym->aead.data.offset = payload_offset;
		sym->aead.data.length = packet->payload_len;
		sym->aead.digest.data = digest;
	} else {
		sym->cipher.data.offset = payload_offset;
		sym->cipher.data.length = packet->payload_len;
		sym->auth.data.offset = 0;
		sym->auth.data.length = payload_offset + packet->payload_len;
		sym->auth.digest.data = digest;
	}
	return op;
}

void
traffic_record(const struct rte_crypto_op *op)
{
	struct packet *packet = &packets[ROOM(op)->index];

	memcpy(packet->input[DECRYPT], rte_pktmbuf_mtod(op->sym->m_src, void *), packet_len(packet));
}

bool
traffic_is_right(const struct rte_crypto_op *op, enum direction direction)
{
	const struct packet *packet = &packets[ROOM(op)->index];

	return memcmp(packet->input[!direction], rte_pktmbuf_mtod(op->sym->m_src, void *),
		packet_len(packet) - (direction == DECRYPT ? suite->digest_len : 0)) == 0;
}

void
traffic_release(struct rte_crypto_op *op)
{
	rte_pktmbuf_free(op->sym->m_src);
	rte_crypto_op_free(op);
}
