/* Registers the driver on the bus of virtual devices, and reads a device's arguments. */

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include <bus_vdev_driver.h>
#include <rte_kvargs.h>
#include <rte_string_fns.h>

#include "batch.h"
#include "device.h"
#include "log.h"

/* DPDK's test suite runs only on drivers whose names it knows, so its build passes another. */
#ifndef DRIVER_NAME
#define DRIVER_NAME crypto_combcrypt
#endif

#define MAX_BATCH_ARG "max_batch"

static uint8_t driver_id;

struct number {
	unsigned int value, least, most;
};

static int
parse_number(const char *key, const char *text, void *opaque)
{
	struct number *number = opaque;
	unsigned long value = 0;
	char *end = NULL;

	if (text != NULL && isdigit((unsigned char)text[0]))
		value = strtoul(text, &end, 10);
	if (end == NULL || *end != '\0' || value < number->least || value > number->most) {
		LOG(ERR, "%s takes a number from %u to %u", key, number->least, number->most);
		return -EINVAL;
	}
	number->value = value;
	return 0;
}

static int
parse_name(const char *key, const char *text, void *name)
{
	if (text != NULL && rte_strscpy(name, text, RTE_CRYPTODEV_NAME_MAX_LEN) > 0)
		return 0;
	LOG(ERR, "%s takes 1 to %u characters", key, RTE_CRYPTODEV_NAME_MAX_LEN - 1);
	return -EINVAL;
}

/* rte_cryptodev_pmd_parse_input_args() would refuse the driver's own argument. */
static int
parse_args(const char *args, struct rte_cryptodev_pmd_init_params *params, struct device_settings *settings)
{
	static const char *const keys[] = { RTE_CRYPTODEV_PMD_NAME_ARG, RTE_CRYPTODEV_PMD_MAX_NB_QP_ARG,
		RTE_CRYPTODEV_PMD_SOCKET_ID_ARG, MAX_BATCH_ARG, NULL };
	struct number queue_pairs = { RTE_CRYPTODEV_PMD_DEFAULT_MAX_NB_QUEUE_PAIRS, 1, UINT16_MAX };
	struct number socket = { rte_socket_id(), 0, RTE_MAX_NUMA_NODES - 1 };
	struct number max_batch = { BATCH_MAX, 1, BATCH_MAX };
	struct rte_kvargs *list = rte_kvargs_parse(args == NULL ? "" : args, keys);
	bool valid;

	if (list == NULL) {
		LOG(ERR, "the arguments are %s, %s, %s and %s, each as key=value",
			keys[0], keys[1], keys[2], keys[3]);
		return -EINVAL;
	}
	valid = rte_kvargs_process(list, RTE_CRYPTODEV_PMD_NAME_ARG, parse_name, params->name) == 0 &&
		rte_kvargs_process(list, RTE_CRYPTODEV_PMD_MAX_NB_QP_ARG, parse_number, &queue_pairs) == 0 &&
		rte_kvargs_process(list, RTE_CRYPTODEV_PMD_SOCKET_ID_ARG, parse_number, &socket) == 0 &&
		rte_kvargs_process(list, MAX_BATCH_ARG, parse_number, &max_batch) == 0;
	rte_kvargs_free(list);

	params->socket_id = socket.value;
	params->max_nb_queue_pairs = queue_pairs.value;
	*settings = (struct device_settings){ .max_queue_pairs = queue_pairs.value, .max_batch = max_batch.value };
	return valid ? 0 : -EINVAL;
}

static int
probe(struct rte_vdev_device *vdev)
{
	struct rte_cryptodev_pmd_init_params params = { .private_data_size = sizeof(struct device_settings) };
	struct device_settings settings;
	struct rte_cryptodev *dev;
	int error = parse_args(rte_vdev_device_args(vdev), &params, &settings);

	if (error != 0)
		return error;
	dev = rte_cryptodev_pmd_create(rte_vdev_device_name(vdev), &vdev->device, &params);
	if (dev == NULL)
		return -ENODEV;
	if (rte_eal_process_type() == RTE_PROC_PRIMARY)
		*(struct device_settings *)dev->data->dev_private = settings;
	dev->driver_id = driver_id;
	device_init(dev);
	rte_cryptodev_pmd_probing_finish(dev);
	return 0;
}

/* The `name` argument may have given the crypto device another name than the bus knows. */
static int
remove_device(struct rte_vdev_device *vdev)
{
	for (unsigned int id = 0; id < RTE_CRYPTO_MAX_DEVS; id++) {
		struct rte_cryptodev *dev = rte_cryptodev_pmd_get_dev(id);

		if (dev->attached && dev->device == &vdev->device)
			return rte_cryptodev_pmd_destroy(dev);
	}
	return -ENODEV;
}

static struct rte_vdev_driver vdev_driver = { .probe = probe, .remove = remove_device };
static struct cryptodev_driver crypto_driver;

/* This expands the name before DPDK's macros paste it. */
#define REGISTER(name) \
	RTE_PMD_REGISTER_VDEV(name, vdev_driver); \
	RTE_PMD_REGISTER_PARAM_STRING(name, "name=<string> max_nb_queue_pairs=<int> socket_id=<int> max_batch=<int>")

REGISTER(DRIVER_NAME);
RTE_PMD_REGISTER_CRYPTO_DRIVER(crypto_driver, vdev_driver.driver, driver_id)
RTE_LOG_REGISTER(combcrypt_logtype, pmd.crypto.combcrypt, NOTICE);
