/* The synchronous call, rte_cryptodev_sym_cpu_crypto_process(). */

#ifndef COMBCRYPT_PMD_CPU_CRYPTO_H
#define COMBCRYPT_PMD_CPU_CRYPTO_H

#include "session.h"

/* Gives each packet a status of 0, EBADMSG or EINVAL, and returns how many succeeded. */
uint32_t cpu_crypto_process(const struct session *session, union rte_crypto_sym_ofs ofs,
	const struct rte_crypto_sym_vec *vec);

#endif
