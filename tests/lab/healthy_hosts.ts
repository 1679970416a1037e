import { card, changed, eth, gpuServer, ib, LOSSLESS, roce, times, UNPLUGGED } from "./hosts.ts";

const rails = (count, make) => ({ cards: times(count, (index) => card("MT_0000000838", [make(index)])) });
const onboard = card(
  undefined,
  times(4, (index) => eth({ name: `irdma${index}`, gbps: 10, ...index ? UNPLUGGED : {} })),
  {
    files: { device: "0x37d2" },
  },
);
const TRANSLATING = { all: { acs: 0x1d, iommu: "DMA-FQ" } };

/** Hosts with nothing wrong, of every sort that has been mistaken for a faulty one. */
export const HEALTHY = {
  "GPU server": gpuServer(),
  "GPU server, without root": changed(gpuServer(), { isRoot: false }),
  "GPU server with a spare management port": changed(gpuServer(), { ports: { 9: UNPLUGGED } }),
  "GPU server whose storage cards have no cables": changed(gpuServer(), {
    ports: { 8: UNPLUGGED, 9: UNPLUGGED, 10: UNPLUGGED, 11: UNPLUGGED },
  }),
  "GPU server with idle GPUs": changed(gpuServer(), {
    cards: { 0: { gpu: { speed: 2 } }, 1: { gpu: { speed: 2 } } },
  }),
  "GPU server with the IOMMU in passthrough": changed(gpuServer(), { cards: { all: { iommu: "identity" } } }),
  "GPU server with ACS set on purpose": changed(gpuServer(), {
    cards: TRANSLATING,
    cmdline: "pci=config_acs=xx111x0@0000:12:00.0",
  }),
  "host of virtual machines": {
    cards: times(2, () => card("A", [ib()], { ...TRANSLATING.all, gpu: { driver: "vfio-pci" } })),
  },
  "virtual machine with GPUs, in older slots": changed(gpuServer(), {
    product: "KVM",
    cards: { all: { ...TRANSLATING.all, link: { speed: 16 }, uplink: { speed: 2, width: 1 } } },
  }),
  "virtual machine with virtual functions": {
    product: "Virtual Machine",
    cards: times(4, (index) => card("A", [roce(index)], { link: { width: 0, maxWidth: 0 } })),
  },
  "host with no GPU, with ACS and a low memlock": changed(rails(2, () => ib()), {
    cards: TRANSLATING,
    memlock: 65536,
  }),
  "dual-port card with one cable": { cards: [card("A", [ib(), ib(UNPLUGGED)])] },
  "dual-port card with its second port cabled": { cards: [card("A", [ib(UNPLUGGED), ib()])] },
  "dual-port cards with one cable each, and one more for storage": {
    cards: times(4, (index) => card("A", [ib(), ib(index ? UNPLUGGED : {})])),
  },
  "cards whose second ports are slower": { cards: times(2, () => card("A", [ib(), ib({ gbps: 200 })])) },
  "InfiniBand beside an onboard Ethernet card": { cards: [card("A", [ib()]), onboard] },
  "InfiniBand beside two Ethernet cards, one unused": {
    cards: [
      card("A", [ib()]),
      card("B", [eth({ gbps: 25, address: "10.0.0.1" })]),
      card("B", [eth(UNPLUGGED)]),
    ],
  },
  "RoCE card with a storage port and a management port": {
    cards: [card("A", [roce(0, LOSSLESS), eth({ gbps: 25, address: "10.9.0.1", pfc: [] })])],
  },
  "RoCE rails beside an unused InfiniBand card": {
    cards: [...rails(4, roce).cards, card("B", [ib(UNPLUGGED)])],
  },
  "switchdev, with idle representors": rails(
    2,
    () => eth({ hasGids: false, representors: [eth(), eth(UNPLUGGED), eth(UNPLUGGED)] }),
  ),
  "BlueField, with subfunctions": {
    cards: [
      card("BF3", times(2, () => eth({ hasGids: false, representors: [eth(UNPLUGGED)] }))),
      card("BF3", [roce(0), eth(UNPLUGGED)], { files: { sfnum: 0 } }),
    ],
  },
  "multi-plane adapters": {
    cards: times(2, (index) => card("CX8", [ib({ gbps: 800 }), ib({ name: `smi${index}`, ...UNPLUGGED })])),
  },
  "Kubernetes host whose virtual functions have the addresses": {
    cards: [
      ...times(4, () => card("A", [eth({ gbps: 400 })], { files: { sriov_numvfs: 8 } })),
      card("A", [eth(UNPLUGGED), eth({ address: "10.0.0.9" })], { files: { "physfn/vendor": "0x15b3" } }),
    ],
  },
  "Kubernetes host with a pod on one rail": {
    ...rails(4, (index) => roce(index, index ? { address: undefined } : {})),
    files: { "class/infiniband/mlx5_0/ports/1/gid_attrs/ndevs/3": "net1" },
  },
  "cloud machine whose virtual functions are below its own interfaces": rails(
    4,
    (index) => eth({ netFiles: { "master/uevent": `INTERFACE=synthetic${index}` } }),
  ),
  "container": rails(4, (index) => roce(index, { isForeign: true })),
  "lossless RoCE": gpuServer((index) => roce(index, LOSSLESS)),
  "lossless RoCE by VLAN priority": rails(
    4,
    (index) => roce(index, { tos: 106, pfc: [3], pcp: 3, vlan: {} }),
  ),
  "lossless RoCE by its UDP port": rails(4, (index) => roce(index, { pfc: [3], rocePriority: 3 })),
  "lossy RoCE": rails(4, (index) => roce(index, { tos: 106, pfc: [], dscp: { 26: 3 } })),
  "RoCE with global pause": rails(4, (index) => roce(index, { pfc: [], pause: { rx: true, tx: true } })),
  "RoCE over IPv6": rails(
    4,
    (index) => roce(index, { address: `fd00:000${index}:0000:0000:0000:0000:0000:0001` }),
  ),
  "RoCE with MTUs that both hold 4096 bytes": rails(4, (index) => roce(index, { mtu: index ? 9000 : 4200 })),
  "RoCE rails beside a bond of the same board": rails(
    4,
    (index) => roce(index, index ? LOSSLESS : { mtu: 1500, bond: [{}, {}] }),
  ),
  "soft-RoCE on interfaces of different speeds": rails(
    2,
    (index) => roce(index, { name: `rxe${index}`, gbps: index ? 10 : 2.5 }),
  ),
  "bonded RoCE": rails(
    2,
    (index) => roce(index, { ...LOSSLESS, name: `mlx5_bond_${index}`, bond: [{}, {}] }),
  ),
};
