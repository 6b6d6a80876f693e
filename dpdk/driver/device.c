#include "device.h"

#include <errno.h>
#include <inttypes.h>

#include "algorithms.h"
#include "cpu_crypto.h"
#include "log.h"
#include "queue.h"

#define MAX_DESCRIPTORS (1U << 24)

#define FEATURES (RTE_CRYPTODEV_FF_SYMMETRIC_CRYPTO | \
	RTE_CRYPTODEV_FF_SYM_OPERATION_CHAINING | \
	RTE_CRYPTODEV_FF_SYM_SESSIONLESS | \
	RTE_CRYPTODEV_FF_SYM_CPU_CRYPTO | \
	RTE_CRYPTODEV_FF_DIGEST_ENCRYPTED | \
	RTE_CRYPTODEV_FF_IN_PLACE_SGL | \
	RTE_CRYPTODEV_FF_OOP_LB_IN_LB_OUT | \
	RTE_CRYPTODEV_FF_OOP_LB_IN_SGL_OUT | \
	RTE_CRYPTODEV_FF_OOP_SGL_IN_LB_OUT | \
	RTE_CRYPTODEV_FF_OOP_SGL_IN_SGL_OUT)

static int
configure(struct rte_cryptodev *dev __rte_unused, struct rte_cryptodev_config *config __rte_unused)
{
	return 0;
}

static int
start(struct rte_cryptodev *dev __rte_unused)
{
	return 0;
}

static void
get_info(struct rte_cryptodev *dev, struct rte_cryptodev_info *info)
{
	const struct device_settings *settings = dev->data->dev_private;

	info->driver_id = dev->driver_id;
	info->feature_flags = dev->feature_flags;
	info->capabilities = algorithm_capabilities;
	info->max_nb_queue_pairs = settings->max_queue_pairs;
	/* No limit. */
	info->sym.max_nb_sessions = 0;
}

static int
release_queue_pair(struct rte_cryptodev *dev, uint16_t id)
{
	queue_free(dev->data->queue_pairs[id]);
	dev->data->queue_pairs[id] = NULL;
	return 0;
}

static int
set_up_queue_pair(struct rte_cryptodev *dev, uint16_t id, const struct rte_cryptodev_qp_conf *conf,
	int socket_id)
{
	const struct device_settings *settings = dev->data->dev_private;

	if (conf->nb_descriptors == 0 || conf->nb_descriptors > MAX_DESCRIPTORS) {
		LOG(ERR, "a queue pair has 1 to %u descriptors, not %u", MAX_DESCRIPTORS,
			conf->nb_descriptors);
		return -EINVAL;
	}
	release_queue_pair(dev, id);
	dev->data->queue_pairs[id] = queue_create(conf->nb_descriptors, settings->max_batch, socket_id);
	return dev->data->queue_pairs[id] == NULL ? -ENOMEM : 0;
}

static int
close_device(struct rte_cryptodev *dev)
{
	/* A secondary process only lets go of the device, which the primary still uses. */
	if (rte_eal_process_type() != RTE_PROC_PRIMARY)
		return 0;
	for (uint16_t id = 0; id < dev->data->nb_queue_pairs; id++)
		release_queue_pair(dev, id);
	return 0;
}

static void
get_stats(struct rte_cryptodev *dev, struct rte_cryptodev_stats *stats)
{
	for (uint16_t id = 0; id < dev->data->nb_queue_pairs; id++)
		if (dev->data->queue_pairs[id] != NULL)
			queue_add_stats(dev->data->queue_pairs[id], stats);
}

static void
reset_stats(struct rte_cryptodev *dev)
{
	for (uint16_t id = 0; id < dev->data->nb_queue_pairs; id++)
		if (dev->data->queue_pairs[id] != NULL)
			queue_reset_stats(dev->data->queue_pairs[id]);
}

/* Some applications never look at an operation's status, and this line shows what they missed. */
static void
stop(struct rte_cryptodev *dev)
{
	struct rte_cryptodev_stats stats = { 0 };

	get_stats(dev, &stats);
	LOG(INFO, "%s returned %" PRIu64 " operations, of which %" PRIu64 " failed", dev->data->name,
		stats.dequeued_count, stats.dequeue_err_count);
}

static unsigned int
get_session_size(struct rte_cryptodev *dev __rte_unused)
{
	return session_size();
}

static int
configure_session(struct rte_cryptodev *dev __rte_unused, struct rte_crypto_sym_xform *xform,
	struct rte_cryptodev_sym_session *session)
{
	return session_init(CRYPTODEV_GET_SYM_SESS_PRIV(session), xform);
}

static void
clear_session(struct rte_cryptodev *dev __rte_unused, struct rte_cryptodev_sym_session *session)
{
	session_clear(CRYPTODEV_GET_SYM_SESS_PRIV(session));
}

static uint32_t
process_on_cpu(struct rte_cryptodev *dev __rte_unused, struct rte_cryptodev_sym_session *session,
	union rte_crypto_sym_ofs ofs, struct rte_crypto_sym_vec *vec)
{
	return cpu_crypto_process(session == NULL ? NULL : CRYPTODEV_GET_SYM_SESS_PRIV(session), ofs, vec);
}

static struct rte_cryptodev_ops ops = {
	.dev_configure = configure,
	.dev_start = start,
	.dev_stop = stop,
	.dev_close = close_device,
	.dev_infos_get = get_info,
	.stats_get = get_stats,
	.stats_reset = reset_stats,
	.queue_pair_setup = set_up_queue_pair,
	.queue_pair_release = release_queue_pair,
	.sym_session_get_size = get_session_size,
	.sym_session_configure = configure_session,
	.sym_session_clear = clear_session,
	.sym_cpu_process = process_on_cpu,
};

void
device_init(struct rte_cryptodev *dev)
{
	dev->dev_ops = &ops;
	dev->enqueue_burst = queue_enqueue;
	dev->dequeue_burst = queue_dequeue;
	dev->feature_flags = FEATURES;
}
