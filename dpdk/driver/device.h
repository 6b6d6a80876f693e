/* The control path: what cryptodev calls to configure a device. */

#ifndef COMBCRYPT_PMD_DEVICE_H
#define COMBCRYPT_PMD_DEVICE_H

#include <cryptodev_pmd.h>

/* A device's private data. */
struct device_settings {
	unsigned int max_queue_pairs;
	unsigned int max_batch;
};

/* Gives a new device its calls and feature flags. */
void device_init(struct rte_cryptodev *dev);

#endif
