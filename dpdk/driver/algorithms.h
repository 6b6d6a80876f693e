/* The algorithms that both cryptodev and combcrypt name, and the sizes that each takes. */

#ifndef COMBCRYPT_PMD_ALGORITHMS_H
#define COMBCRYPT_PMD_ALGORITHMS_H

#include <stdbool.h>

#include <rte_cryptodev.h>

#include <combcrypt.h>

/* Sessions are checked against this table, so it is exactly what works. */
extern const struct rte_cryptodev_capabilities algorithm_capabilities[];

/* The table's entry for a transform's algorithm, or NULL. */
const struct rte_cryptodev_symmetric_capability *
algorithm_capability(const struct rte_crypto_sym_xform *xform);

bool algorithm_size_in_range(uint16_t size, const struct rte_crypto_param_range *range);

/* The library's algorithm for a key of this length, or NULL for the null cipher and MAC. */
const combcrypt_algorithm *
algorithm_in_library(const struct rte_cryptodev_symmetric_capability *capability, uint16_t key_len);

/* The bytes that the largest expanded key for this type of transform needs. */
size_t algorithm_largest_key(enum rte_crypto_sym_xform_type type);

#endif
