#include "transforms.h"

#include "harness.h"

static const struct rte_cryptodev_capabilities *
capabilities(uint8_t dev)
{
	struct rte_cryptodev_info info;

	rte_cryptodev_info_get(dev, &info);
	return info.capabilities;
}

unsigned int
capability_count(uint8_t dev)
{
	unsigned int count = 0;

	while (capabilities(dev)[count].op != RTE_CRYPTO_OP_TYPE_UNDEFINED)
		count++;
	return count;
}

/* Half of the sizes are at an end of the range. */
static uint16_t
draw_size(struct rte_crypto_param_range range)
{
	uint16_t steps = range.increment == 0 ? 0 : (RTE_MIN(range.max, LONGEST) - range.min) / range.increment;

	return range.min + range.increment * (one_in(2) ? random_between(0, steps) : one_in(2) ? 0 : steps);
}

static void
draw_one(struct transforms *t, unsigned int place, const struct rte_cryptodev_symmetric_capability *offer)
{
	struct rte_crypto_sym_xform *xform = &t->chain[place];

	xform->type = offer->xform_type;
	random_fill(t->keys[place], LONGEST);
	if (xform->type == RTE_CRYPTO_SYM_XFORM_AEAD) {
		xform->aead = (struct rte_crypto_aead_xform){
			.op = t->inbound ? RTE_CRYPTO_AEAD_OP_DECRYPT : RTE_CRYPTO_AEAD_OP_ENCRYPT,
			.algo = offer->aead.algo,
			.key = { t->keys[place], draw_size(offer->aead.key_size) },
			.iv = { CIPHER_IV_OFFSET, draw_size(offer->aead.iv_size) },
			.digest_length = draw_size(offer->aead.digest_size),
			.aad_length = draw_size(offer->aead.aad_size),
		};
		t->aead = &xform->aead;
		t->digest_len = xform->aead.digest_length;
		t->has_output = true;
	} else if (xform->type == RTE_CRYPTO_SYM_XFORM_CIPHER) {
		xform->cipher = (struct rte_crypto_cipher_xform){
			.op = t->inbound ? RTE_CRYPTO_CIPHER_OP_DECRYPT : RTE_CRYPTO_CIPHER_OP_ENCRYPT,
			.algo = offer->cipher.algo,
			.key = { t->keys[place], draw_size(offer->cipher.key_size) },
			.iv = { CIPHER_IV_OFFSET, draw_size(offer->cipher.iv_size) },
		};
		t->cipher = offer->cipher.algo == RTE_CRYPTO_CIPHER_NULL ? NULL : &xform->cipher;
		t->has_output = true;
	} else {
		xform->auth = (struct rte_crypto_auth_xform){
			.op = t->inbound ? RTE_CRYPTO_AUTH_OP_VERIFY : RTE_CRYPTO_AUTH_OP_GENERATE,
			.algo = offer->auth.algo,
			.key = { t->keys[place], draw_size(offer->auth.key_size) },
			.iv = { AUTH_IV_OFFSET, draw_size(offer->auth.iv_size) },
			.digest_length = draw_size(offer->auth.digest_size),
		};
		t->auth = offer->auth.algo == RTE_CRYPTO_AUTH_NULL ? NULL : &xform->auth;
		t->digest_len = xform->auth.digest_length;
		t->auth_first = place == 0;
	}
}

void
transforms_draw(struct transforms *t, uint8_t dev, unsigned int index, bool may_chain)
{
	const struct rte_cryptodev_symmetric_capability *offer = &capabilities(dev)[index].sym, *other;
	unsigned int place;

	*t = (struct transforms){ .inbound = one_in(2) };
	if (!may_chain || offer->xform_type == RTE_CRYPTO_SYM_XFORM_AEAD || one_in(3)) {
		draw_one(t, 0, offer);
		return;
	}
	do
		other = &capabilities(dev)[random_between(0, capability_count(dev) - 1)].sym;
	while (other->xform_type == offer->xform_type || other->xform_type == RTE_CRYPTO_SYM_XFORM_AEAD);
	place = one_in(2);
	draw_one(t, place, offer);
	draw_one(t, !place, other);
	t->chain[0].next = &t->chain[1];
}
