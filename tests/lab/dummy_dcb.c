/*
 * A module for the guest kernel. Only hardware drivers have DCB, so it gives the dummy interfaces d0 to d3 a driver's
 * DCB and ethtool operations. `dcb` and `ethtool` then set, and anyone reads, their settings through the real kernel.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/dcbnl.h>

static struct {
	struct ieee_pfc pfc;
	struct ieee_ets ets;
	struct ethtool_pauseparam pause;
	u32 fec;
} ports[4];

#define PORT ports[device->name[1] - '0']

static int get_pfc(struct net_device *device, struct ieee_pfc *out) { *out = PORT.pfc; return 0; }
static int set_pfc(struct net_device *device, struct ieee_pfc *in) { PORT.pfc = *in; return 0; }
static int get_ets(struct net_device *device, struct ieee_ets *out) { *out = PORT.ets; return 0; }
static int set_ets(struct net_device *device, struct ieee_ets *in) { PORT.ets = *in; return 0; }
static u8 get_mode(struct net_device *device) { return DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE; }

static const struct dcbnl_rtnl_ops dcb = {
	.ieee_getpfc = get_pfc, .ieee_setpfc = set_pfc, .ieee_getets = get_ets, .ieee_setets = set_ets, .getdcbx = get_mode,
};

/* The last is as long as a name can be. */
static const char names[][ETH_GSTRING_LEN] = {
	"rx0_packets", "rx_prio3_bytes", "rx_prio3_pause", "tx_prio3_pause", "rx_prio3_pause_duration",
	"rx_corrected_bits_of_a_lane_phy",
};

static void get_pause(struct net_device *device, struct ethtool_pauseparam *out)
{
	out->rx_pause = PORT.pause.rx_pause;
	out->tx_pause = PORT.pause.tx_pause;
}
static int set_pause(struct net_device *device, struct ethtool_pauseparam *in) { PORT.pause = *in; return 0; }
static int get_fec(struct net_device *device, struct ethtool_fecparam *out) { out->fec = out->active_fec = PORT.fec; return 0; }
static int set_fec(struct net_device *device, struct ethtool_fecparam *in) { PORT.fec = in->fec; return 0; }
static int count(struct net_device *device, int set) { return set == ETH_SS_STATS ? ARRAY_SIZE(names) : -EOPNOTSUPP; }
static void get_names(struct net_device *device, u32 set, u8 *out) { memcpy(out, names, sizeof(names)); }
static void get_values(struct net_device *device, struct ethtool_stats *stats, u64 *out)
{
	for (int index = 0; index < ARRAY_SIZE(names); index++)
		out[index] = (1ULL << 12 * index) + device->ifindex;
}

static const struct ethtool_ops ethtool = {
	.get_pauseparam = get_pause, .set_pauseparam = set_pause, .get_fecparam = get_fec, .set_fecparam = set_fec,
	.get_sset_count = count, .get_strings = get_names, .get_ethtool_stats = get_values,
};

static int __init attach(void)
{
	for (char name[] = "d0"; name[1] < '0' + ARRAY_SIZE(ports); name[1]++) {
		struct net_device *device = dev_get_by_name(&init_net, name);

		if (!device)
			return -ENODEV;
		PORT.pfc.pfc_cap = PORT.ets.ets_cap = 8;
		PORT.fec = ETHTOOL_FEC_OFF;
		device->dcbnl_ops = &dcb;
		device->ethtool_ops = &ethtool;
		dev_put(device);
	}
	return 0;
}
module_init(attach);
MODULE_DESCRIPTION("DCB and ethtool for dummy interfaces");
MODULE_LICENSE("Dual MIT/GPL");
