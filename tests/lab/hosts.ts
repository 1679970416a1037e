/** Made-up servers: a whole sysfs, laid out as the kernel does, and the answers of their network drivers. */
import { hex } from "../../base/text.ts";
import { diagnoseHost, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import { parseExpectations } from "../../diagnosis/expected_ports.ts";
import { readHostFacts } from "../../rdma/host/facts.ts";
import { BINARY, run, Scratch } from "./process.ts";

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A port that has never had a link since boot. */
export const UNPLUGGED = { isDown: true, packets: 0, address: undefined };
/** DSCP 26 in priority 3, which has PFC. */
export const LOSSLESS = { tos: 106, pfc: [3], dscp: { 26: 3, 48: 6 } };

export const ib = (more = {}) => ({ gbps: 400, ...more });
export const eth = (more = {}) => ({ isEthernet: true, gbps: 100, mtu: 1500, ...more });
export const roce = (index, more = {}) => eth({ gbps: 400, mtu: 9000, address: `10.${index}.0.1`, ...more });
export const card = (board, ports, more = {}) => ({ board, ports, ...more });

/** Eight rails, each on a PCIe switch with its GPU, and two cards with a storage port and a management port each. */
export function gpuServer(rail = () => ib()) {
  const rails = times(8, (index) => card("MT_0000000838", [rail(index)], { gpu: {} }));
  const storage = times(2, (index) => card("MT_0000000834", [ib(), eth({ address: `192.168.${index}.1` })]));
  return { product: "GPU Server", cards: [...rails, ...storage] };
}

/** Extended configuration space, with a capability before that of ACS. */
function configOf(acs) {
  const view = new DataView(new ArrayBuffer(4096));
  view.setUint32(0x100, 0x14810001, true);
  view.setUint32(0x148, 0x0001000d, true);
  view.setUint16(0x148 + 6, acs, true);
  return new Uint8Array(view.buffer);
}

/** A card's ports are the devices mlx5_N in turn, with the interfaces ethN, unless they have a `name`. */
export class MadeUpHost {
  scratch = new Scratch();
  sys = `${this.scratch.path}/sys`;
  proc = `${this.scratch.path}/proc`;
  #netdevs = new Map();
  #ports = new Map();

  constructor({ cards, product = "Server", isRoot = true, memlock = "unlimited", cmdline = "", files = {} }) {
    this.isRoot = isRoot;
    this.write("", { "class/dmi/id/product_name": product, "module/mlx5_core/version": "24.10-1.1.4" });
    this.#link("bus/pci/drivers/mlx5_core/module", "module/mlx5_core");
    this.write("../proc", {
      "self/limits": `Max locked memory         ${memlock}            ${memlock}            bytes`,
      "sys/kernel/osrelease": "6.8.0-45-generic",
      cmdline,
    });
    let count = 0;
    cards.forEach((card, slot) => {
      const first = count;
      count += card.ports.length;
      if (!card.isGone) this.#addCard(card, slot, first);
      else count = first;
    });
    this.write("", files);
  }

  write(folder, files) {
    for (const [name, text] of Object.entries(files)) {
      if (text === undefined) continue;
      this.scratch.write(`sys/${folder}/${name}`, text instanceof Uint8Array ? text : `${text}\n`);
    }
  }

  dcb = (netdev) => {
    const { pfc, dscp = {}, rocePriority } = this.#netdevs.get(netdev);
    return pfc &&
      { pfc, rocePriority, dscpPriorities: new Map(Object.entries(dscp).map(([key, to]) => [+key, to])) };
  };
  pause = (netdev) => this.#netdevs.get(netdev).pause ?? { rx: false, tx: false };
  fec = (netdev) => this.#netdevs.get(netdev).fec ?? "RS";
  statistics = (netdev) => new Map(Object.entries(this.#netdevs.get(netdev).statistics ?? {}));
  defaultPath = ({ key }) => ({
    trafficClass: this.#ports.get(key).tos ?? 0,
    sl: this.#ports.get(key).pcp ?? 0,
  });

  evidence({ expect, ...demands } = {}, state = undefined) {
    const all = { ...demands, expect: expect && parseExpectations(expect) };
    return hostEvidenceOf(readHostFacts(demands, this), all, state);
  }

  diagnose(demands = {}, state = undefined) {
    return diagnoseHost(this.evidence(demands, state));
  }

  /** The start of a command line that sees this sysfs, and no network. */
  get prefix() {
    return ["unshare", "-rmn", "sh", "-c", 'mount --bind "$0" /sys && exec "$@"', this.sys];
  }

  /** Runs the binary. It asks the real kernel, which knows none of these interfaces, so it sees no DCB. */
  run(...args) {
    return run([...this.prefix, ...BINARY, ...args], { cwd: this.scratch.path });
  }

  [Symbol.dispose]() {
    this.scratch[Symbol.dispose]();
  }

  /** Links are relative, so that they hold when the tree is mounted as /sys. */
  #link(path, target) {
    Deno.mkdirSync(`${this.sys}/${path}`.replace(/\/[^/]*$/, ""), { recursive: true });
    Deno.symlinkSync("../".repeat(path.split("/").length - 1) + target, `${this.sys}/${path}`);
  }

  #addFunction(folder, { speed = 32, width = 16, maxSpeed = 32, maxWidth = 16, acs = 0 } = {}, files = {}) {
    this.write(folder, {
      current_link_speed: `${speed}.0 GT/s PCIe`,
      current_link_width: width,
      max_link_speed: `${maxSpeed}.0 GT/s PCIe`,
      max_link_width: maxWidth,
      config: configOf(acs).subarray(0, this.isRoot ? 4096 : 64),
      class: "0x060400",
      ...files,
    });
    this.#link(`bus/pci/devices/${folder.split("/").at(-1)}`, folder);
  }

  #addCard({ board, ports, link, slot: slotLink, uplink, acs, gpu, iommu, firmware, files }, slot, first) {
    const bus = (offset) => `0000:${hex(16 * (slot + 1) + offset, 2)}`;
    const numa = { numa_node: Number(slot >= 4), "iommu_group/type": iommu };
    const upstream = `devices/pci${bus(0)}/${bus(0)}:01.0/${bus(1)}:00.0`;
    this.#addFunction(upstream.replace(/\/[^/]*$/, ""), uplink);
    this.#addFunction(upstream, uplink);
    this.#addFunction(`${upstream}/${bus(2)}:00.0`, { ...link, ...slotLink, acs });
    if (gpu) {
      this.#addFunction(`${upstream}/${bus(2)}:01.0`, { acs });
      const identity = {
        class: "0x030200",
        vendor: "0x10de",
        device: "0x2330",
        uevent: `DRIVER=${gpu.driver}`,
      };
      this.#addFunction(`${upstream}/${bus(2)}:01.0/${bus(4)}:00.0`, gpu, { ...numa, ...identity });
    }
    ports.forEach((port, position) => {
      const index = first + position, name = port.name ?? `mlx5_${index}`;
      const pci = `${upstream}/${bus(2)}:00.0/${bus(3)}:00.${position}`, device = `class/infiniband/${name}`;
      this.#addFunction(pci, link, {
        ...numa,
        class: "0x020700",
        vendor: "0x15b3",
        uevent: "DRIVER=mlx5_core",
        ...files,
      });
      this.#link(`${pci}/driver`, "bus/pci/drivers/mlx5_core");
      this.#link(`${device}/device`, pci);
      this.write(device, {
        board_id: board,
        fw_ver: firmware ?? "28.43.1014",
        node_guid: `0002:c903:0000:${hex(index + 1, 4)}`,
      });
      this.#addPort(name, 1, port, pci, index);
      port.representors?.forEach((other, at) => this.#addPort(name, at + 2, { ...other, hasGids: false }));
    });
  }

  #addPort(device, number, port, pci, index) {
    const { isEthernet, isDown, gbps, packets = 1000, counters, isForeign, hasGids = true, tos } = port;
    const folder = `class/infiniband/${device}/ports/${number}`;
    this.#ports.set(`${device}/${number}`, port);
    this.write(folder, {
      link_layer: isEthernet ? "Ethernet" : "InfiniBand",
      state: port.state ?? (isDown ? "1: DOWN" : "4: ACTIVE"),
      phys_state: !isDown ? "5: LinkUp" : isEthernet ? "3: Disabled" : "2: Polling",
      rate: isDown ? "10 Gb/sec (4X SDR)" : `${gbps} Gb/sec (4X NDR)`,
    });
    const counts = {
      symbol_error: 0,
      link_downed: 0,
      port_rcv_errors: 0,
      port_rcv_packets: packets,
      ...counters,
    };
    if (!isForeign) this.write(`${folder}/counters`, counts);
    if (!isEthernet || !pci) return;
    this.write(`kernel/config/rdma_cm/${device}/ports/1`, { default_roce_tos: tos });
    const netdev = port.bond ? `bond${index}` : `eth${index}`;
    if (hasGids) this.#addGids(folder, port, netdev);
    if (!isForeign) this.#addNetdev(netdev, port, pci);
  }

  #addGids(folder, { address, gidIndex = 3, vlan, gidSlots = 8 }, netdev) {
    const mapped = address &&
      address.split(".").map((byte) => hex(+byte, 2)).join("").replace(/^.{4}/, "$&:");
    const routable = address?.includes(":") ? address : `0000:0000:0000:0000:0000:ffff:${mapped}`;
    for (let index = 0; index < gidSlots; index++) {
      const isOwn = address && (index === gidIndex || index === gidIndex - 1), isUsed = isOwn || index < 2;
      const gid = isOwn
        ? routable
        : index < 2
        ? "fe80:0000:0000:0000:0202:c9ff:fe00:0001"
        : "0000:".repeat(7) + "0000";
      this.write(folder, {
        [`gids/${index}`]: gid,
        [`gid_attrs/types/${index}`]: !isUsed
          ? undefined
          : index === 1 || index === gidIndex
          ? "RoCE v2"
          : "IB/RoCE v1",
        [`gid_attrs/ndevs/${index}`]: !isUsed ? undefined : isOwn && vlan ? `${netdev}.100` : netdev,
      });
    }
  }

  #addNetdev(name, port, pci) {
    const { mtu, bond, vlan, netFiles } = port;
    this.#netdevs.set(name, port);
    this.write(`class/net/${name}`, {
      mtu,
      "statistics/rx_crc_errors": 0,
      carrier_down_count: 1,
      ...netFiles,
    });
    if (vlan) this.write(`class/net/${name}.100`, { mtu: vlan.mtu ?? mtu, uevent: "DEVTYPE=vlan" });
    if (!bond) {
      this.#link(`class/net/${name}/device`, pci);
      return this.#link(`${pci}/net/${name}`, `class/net/${name}`);
    }
    const members = bond.map((_, at) => name.replace("bond", "eth") + "ab"[at]);
    this.write(`class/net/${name}/bonding`, {
      slaves: members.join(" "),
      mode: "802.3ad 4",
      ad_aggregator: 1,
    });
    members.forEach((member, at) => {
      const { isDown, aggregator = 1, ...own } = bond[at];
      this.#addNetdev(member, { ...port, bond: undefined, vlan: undefined, ...own }, pci);
      this.write(`class/net/${member}/bonding_slave`, {
        mii_status: isDown ? "down" : "up",
        ad_aggregator_id: aggregator,
      });
    });
  }
}

/** A copy of a design, with changes to ports and cards: `{ ports: { 3: UNPLUGGED }, cards: { 0: { acs: 0x1d } } }`. */
export function changed(design, { ports = {}, cards = {}, ...rest }) {
  let index = 0;
  return {
    ...design,
    ...rest,
    cards: design.cards.map((card, slot) => ({
      ...card,
      ...cards.all,
      ...cards[slot],
      ports: card.ports.map((port) => ({ ...port, ...ports[index++] })),
    })),
  };
}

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
  "bonded RoCE": rails(
    2,
    (index) => roce(index, { ...LOSSLESS, name: `mlx5_bond_${index}`, bond: [{}, {}] }),
  ),
};
