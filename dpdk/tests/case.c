#include "case.h"

#include <rte_version.h>

#include "harness.h"
#include "oracle.h"

#define CIPHER(c) ((c)->margins.ofs.cipher)
#define AUTH(c) ((c)->margins.ofs.auth)
#define LEN(c, range) ((c)->len - range(c).head - range(c).tail)

static bool
authenticates_plaintext(const struct transforms *t)
{
	return t->auth != NULL && t->has_output && t->auth_first != t->inbound;
}

/* Mostly those of ESP, in which the digest also covers a header and a sequence number. */
union rte_crypto_sym_ofs
case_draw_margins(const struct transforms *t)
{
	union rte_crypto_sym_ofs margins = { .ofs.auth = { random_between(0, 40), random_between(0, 20) } };

	margins.ofs.cipher = margins.ofs.auth;
	if (t->auth == NULL || !t->has_output)
		return margins;
	if (authenticates_plaintext(t) && one_in(2)) {
		/* The cipher covers all of the digest, or only its start. */
		margins.ofs.cipher.tail += t->digest_len;
		margins.ofs.auth.tail = margins.ofs.cipher.tail + random_between(1, t->digest_len + 15);
	} else if (one_in(4)) {
		margins.ofs.cipher.head = random_between(0, 80);
		margins.ofs.cipher.tail = margins.ofs.auth.tail + random_between(0, 80);
	} else {
		margins.ofs.cipher.head += 8 * random_between(0, 3);
		margins.ofs.cipher.tail += 4 * random_between(0, 1);
	}
	return margins;
}

static uint32_t
draw_len(const struct test_case *c)
{
	const struct rte_crypto_cipher_xform *cipher = c->transforms->cipher;
	uint32_t around = CIPHER(c).head + CIPHER(c).tail;
	uint32_t len = random_between(0, one_in(2) ? 100 : one_in(5) ? 8900 : 1500);

	/* The authenticated range must exist, and an encrypted digest lie within the cipher's. */
	len += RTE_MAX(around, (uint32_t)AUTH(c).head + AUTH(c).tail) - around;
	if (cipher != NULL && cipher->algo == RTE_CRYPTO_CIPHER_AES_XTS)
		len = RTE_MAX(len, 16U);
	else if (cipher != NULL && cipher->algo != RTE_CRYPTO_CIPHER_AES_CTR)
		len = RTE_ALIGN_CEIL(len, 16);
	return around + len;
}

/* Some packets have empty segments, and a few have more than the driver passes on as a list. */
static struct rte_mbuf *
to_mbuf(const uint8_t *bytes, uint32_t len)
{
	uint32_t longest = one_in(2) ? 0 : one_in(40) && len < 1500 ? 5 : len / 2 + 1;
	struct rte_mbuf *first = NULL;

	do {
		struct rte_mbuf *segment = rte_pktmbuf_alloc(mbuf_pool);
		uint32_t piece = longest == 0 ? len : one_in(10) ? 0 : random_between(1, longest);

		CHECK(segment != NULL, "no mbuf");
		piece = RTE_MIN(piece, len);
		memcpy(rte_pktmbuf_append(segment, piece), bytes, piece);
		if (first == NULL)
			first = segment;
		else
			rte_pktmbuf_chain(first, segment);
		bytes += piece;
		len -= piece;
	} while (len > 0);
	return first;
}

static uint8_t *
byte_at(const struct rte_mbuf *mbuf, uint32_t offset)
{
	for (; offset >= mbuf->data_len && mbuf->next != NULL; mbuf = mbuf->next)
		offset -= mbuf->data_len;
	return rte_pktmbuf_mtod_offset(mbuf, uint8_t *, offset);
}

/* Fills `src`, `result` and `right_digest`. The oracle only encrypts, so inbound cases work backwards. */
static void
work_out_answer(struct test_case *c)
{
	const struct transforms *t = c->transforms;
	const uint8_t *cipher_iv = rte_crypto_op_ctod_offset(c->op, uint8_t *, CIPHER_IV_OFFSET);
	const uint8_t *auth_iv = rte_crypto_op_ctod_offset(c->op, uint8_t *, AUTH_IV_OFFSET);
	uint8_t *plain = t->inbound ? c->result : c->src, *sealed = t->inbound ? c->src : c->result;

	random_fill(plain, c->len);
	memcpy(sealed, plain, c->len);
	if (authenticates_plaintext(t))
		oracle_digest(t->auth, auth_iv, plain + AUTH(c).head, LEN(c, AUTH), c->right_digest);
	if (c->digest_encrypted) {
		memcpy(sealed + c->len - AUTH(c).tail, c->right_digest, t->digest_len);
		if (t->inbound)
			memcpy(plain, sealed, c->len);
	}
	if (t->aead != NULL)
		oracle_seal(t->aead, cipher_iv, c->aad, sealed + CIPHER(c).head, LEN(c, CIPHER), c->right_digest);
	if (t->cipher != NULL)
		oracle_encrypt(t->cipher, cipher_iv, sealed + CIPHER(c).head, LEN(c, CIPHER));
	if (t->auth != NULL && !authenticates_plaintext(t))
		oracle_digest(t->auth, auth_iv, sealed + AUTH(c).head, LEN(c, AUTH), c->right_digest);
}

static bool
fault_applies(const struct test_case *c, enum fault fault)
{
	const struct transforms *t = c->transforms;

	switch (fault) {
	case FORGED_DIGEST:
		return t->inbound && t->digest_len > 0 && !c->digest_encrypted;
	case FORGED_DATA:
		/* A shorter digest would let some forgeries pass by chance. */
		return t->inbound && t->digest_len >= 4 && LEN(c, AUTH) > 0;
	case NO_DIGEST:
		return t->digest_len > 0;
	default:
		return true;
	}
}

static void
fill_op(struct test_case *c)
{
	const struct transforms *t = c->transforms;
	struct rte_crypto_sym_op *sym = c->op->sym;
	uint8_t *digest = c->digest;
	uint32_t beyond = c->fault == PACKET_TOO_SHORT ? c->len + 1 : 0;

	if (c->digest_encrypted)
		digest = byte_at(sym->m_dst != NULL && one_in(2) ? sym->m_dst : sym->m_src, c->len - AUTH(c).tail);
	if (c->fault == NO_DIGEST)
		digest = NULL;
	if (t->aead != NULL) {
		sym->aead.data.offset = beyond ? beyond - LEN(c, CIPHER) : CIPHER(c).head;
		sym->aead.data.length = LEN(c, CIPHER);
		sym->aead.aad.data = c->aad;
		sym->aead.digest.data = digest;
	} else {
		sym->cipher.data.offset = beyond ? beyond - LEN(c, CIPHER) : CIPHER(c).head;
		sym->cipher.data.length = LEN(c, CIPHER);
		sym->auth.data.offset = beyond && !t->has_output ? beyond - LEN(c, AUTH) : AUTH(c).head;
		sym->auth.data.length = LEN(c, AUTH);
		sym->auth.digest.data = digest;
	}
	rte_crypto_op_attach_sym_session(c->op, c->fault == NO_SESSION ? NULL : t->session);
}

void
case_create(struct test_case *c, const struct transforms *t, union rte_crypto_sym_ofs margins,
	enum fault fault, bool in_place)
{
	c->transforms = t;
	c->margins = margins;
	c->len = draw_len(c);
	c->digest_encrypted = AUTH(c).tail > CIPHER(c).tail;
	c->fault = fault_applies(c, fault) ? fault : NO_FAULT;
	c->op = rte_crypto_op_alloc(op_pool, RTE_CRYPTO_OP_TYPE_SYMMETRIC);
	CHECK(c->op != NULL, "no operation");
	random_fill(rte_crypto_op_ctod_offset(c->op, uint8_t *, CIPHER_IV_OFFSET), 2 * IV_ROOM);
	random_fill(c->aad, sizeof(c->aad));
	work_out_answer(c);

	memset(c->digest, 0xee, sizeof(c->digest));
	if (t->inbound)
		memcpy(c->digest, c->right_digest, t->digest_len);
	if (c->fault == FORGED_DIGEST)
		c->digest[random_between(0, t->digest_len - 1)] ^= 1 << random_between(0, 7);
	if (c->fault == FORGED_DATA)
		c->src[AUTH(c).head + random_between(0, LEN(c, AUTH) - 1)] ^= 1 << random_between(0, 7);

	random_fill(c->dst, c->len);
	if (in_place)
		memcpy(c->dst, c->src, c->len);
	c->op->sym->m_src = to_mbuf(c->src, c->len);
	c->op->sym->m_dst = in_place ? NULL : to_mbuf(c->dst, c->len);
	fill_op(c);
}

static enum rte_crypto_op_status
right_status(const struct test_case *c)
{
	switch (c->fault) {
	case NO_FAULT:
		return RTE_CRYPTO_OP_STATUS_SUCCESS;
	case FORGED_DIGEST:
	case FORGED_DATA:
		return RTE_CRYPTO_OP_STATUS_AUTH_FAILED;
	case NO_SESSION:
		return RTE_CRYPTO_OP_STATUS_INVALID_SESSION;
	default:
		return RTE_CRYPTO_OP_STATUS_INVALID_ARGS;
	}
}

static bool
byte_is_right(const struct test_case *c, uint32_t at, uint8_t byte)
{
	const struct transforms *t = c->transforms;
	bool in_digest = c->digest_encrypted && at < c->len - AUTH(c).tail + t->digest_len;
	bool ciphered = t->has_output && at >= CIPHER(c).head && (at < c->len - CIPHER(c).tail || in_digest);
	/* A digest that is made or checked second reads the destination, so all of its range goes there. */
	bool copied = t->auth != NULL && !t->auth_first && at >= AUTH(c).head && at < c->len - AUTH(c).tail;

	if (c->fault == NO_FAULT)
		return byte == (ciphered || copied ? c->result : c->dst)[at];
	if (right_status(c) != RTE_CRYPTO_OP_STATUS_AUTH_FAILED || byte == c->dst[at])
		return byte == c->dst[at];
	if (ciphered)
		return byte == 0 || (t->aead == NULL && t->cipher == NULL && byte == c->src[at]);
	return copied && byte == c->src[at];
}

#if RTE_VERSION >= RTE_VERSION_NUM(23, 3, 0, 0)
#define NAME(kind) rte_cryptodev_get_##kind##_algo_string(t->kind->algo)
#else
#define NAME(kind) rte_crypto_##kind##_algorithm_strings[t->kind->algo]
#endif

#define ABOUT "%s%s%s, %s, fault %d, %u bytes in %u segments, %s", \
	t->aead != NULL ? NAME(aead) : t->cipher != NULL ? NAME(cipher) : "no cipher", \
	t->auth_first ? " after " : " before ", \
	t->auth != NULL ? NAME(auth) : "no digest", \
	t->inbound ? "inbound" : "outbound", c->fault, c->len, src->nb_segs, dst == src ? "in place" : "out of place"

bool
case_finish(struct test_case *c, enum rte_crypto_op_status status)
{
	const struct transforms *t = c->transforms;
	struct rte_mbuf *src = c->op->sym->m_src, *dst = c->op->sym->m_dst != NULL ? c->op->sym->m_dst : src;
	uint8_t room[LONGEST_PACKET];
	const uint8_t *bytes = rte_pktmbuf_read(dst, 0, c->len, room);

	CHECK(status == right_status(c), ABOUT);
	for (uint32_t at = 0; at < c->len; at++)
		CHECK(byte_is_right(c, at, bytes[at]), ABOUT);
	if (dst != src && c->len > 0)
		CHECK(memcmp(rte_pktmbuf_read(src, 0, c->len, room), c->src, c->len) == 0, ABOUT);
	if (c->fault == NO_FAULT && !c->digest_encrypted)
		CHECK(memcmp(c->digest, c->right_digest, t->digest_len) == 0, ABOUT);
	for (unsigned int at = t->digest_len; at < sizeof(c->digest); at++)
		CHECK(c->digest[at] == 0xee, ABOUT);

	rte_pktmbuf_free(c->op->sym->m_dst);
	rte_pktmbuf_free(src);
	rte_crypto_op_free(c->op);
	return c->fault == NO_FAULT;
}
