/*
 * The short way from an operation to its jobs, for what gateways send: an AEAD or a cipher with a
 * MAC, in place, within the first segment, and with the digest outside the data. It makes the same
 * jobs as request.h does, and leaves every other operation to that, the bad ones included.
 */

#ifndef COMBCRYPT_PMD_SHORTCUT_H
#define COMBCRYPT_PMD_SHORTCUT_H

#include "batch.h"

/* Adds operations from `ops[index]` on. Returns the index of the first that it leaves, or `count`. */
unsigned int shortcut_add(struct batch *batch, struct rte_crypto_op *const *ops, unsigned int index,
	unsigned int count);

#endif
