/*
 * ipsec-secgw wants ports that check IPv4 checksums, which net_pcap does not, and that take chains
 * of mbufs, which it does without saying so. The virtual device `pcap_offloads`, given after the
 * ports, makes them claim both.
 */

#include <bus_vdev_driver.h>
#include <ethdev_driver.h>

static const struct eth_dev_ops *pcap_ops;
static struct eth_dev_ops wrapped_ops;

static int
get_info(struct rte_eth_dev *dev, struct rte_eth_dev_info *info)
{
	int result = pcap_ops->dev_infos_get(dev, info);

	info->rx_offload_capa |= RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_SCATTER;
	info->tx_offload_capa |= RTE_ETH_TX_OFFLOAD_MULTI_SEGS;
	return result;
}

static int
probe(struct rte_vdev_device *vdev __rte_unused)
{
	uint16_t port;

	RTE_ETH_FOREACH_DEV(port) {
		struct rte_eth_dev *dev = &rte_eth_devices[port];

		if (strcmp(dev->device->driver->name, "net_pcap") != 0)
			continue;
		pcap_ops = dev->dev_ops;
		wrapped_ops = *pcap_ops;
		wrapped_ops.dev_infos_get = get_info;
		dev->dev_ops = &wrapped_ops;
	}
	return 0;
}

static int
remove_device(struct rte_vdev_device *vdev __rte_unused)
{
	return 0;
}

static struct rte_vdev_driver driver = { .probe = probe, .remove = remove_device };
RTE_PMD_REGISTER_VDEV(pcap_offloads, driver);
