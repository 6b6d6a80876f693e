/* The driver's log, which --log-level=pmd.crypto.combcrypt:LEVEL controls. */

#ifndef COMBCRYPT_PMD_LOG_H
#define COMBCRYPT_PMD_LOG_H

#include <rte_log.h>

extern int combcrypt_logtype;

#define LOG(level, format, ...) \
	rte_log(RTE_LOG_##level, combcrypt_logtype, "crypto_combcrypt: " format "\n", ##__VA_ARGS__)

#endif
