/** Made-up servers: a whole sysfs, laid out as the kernel does, and the answers of their network drivers. */
import { hex } from "../../base/text.ts";
import { diagnoseHost, hostEvidenceOf } from "../../rdma/check/diagnose.ts";
import { parseExpectations } from "../../diagnosis/expected_ports.ts";
import type { HostDemands, HostEvidence } from "../../rdma/check/finding.ts";
import { readHostFacts } from "../../rdma/host/facts.ts";
import type { Machine } from "../../rdma/host/machine.ts";
import type { HostPort } from "../../rdma/host/ports.ts";
import { BINARY, run, Scratch } from "./process.ts";

type Files = Record<string, string | number | Uint8Array | undefined>;
type Link = Partial<Record<"speed" | "width" | "maxSpeed" | "maxWidth" | "acs", number>>;

type Port = Partial<{
  name: string;
  isEthernet: boolean;
  isDown: boolean;
  /** Its device is of another network namespace. */
  isForeign: boolean;
  state: string;
  gbps: number;
  width: number;
  packets: number;
  counters: Files;
  representors: Port[];
  hasGids: boolean;
  address: string;
  gidIndex: number;
  gidSlots: number;
  mtu: number;
  vlan: { mtu?: number };
  bond: (Port & { aggregator?: number })[];
  netFiles: Files;
  tos: number;
  pcp: number;
  /** A driver with no DCB has none. */
  pfc: number[];
  dscp: Record<number, number>;
  rocePriority: number;
  pause: { rx: boolean; tx: boolean };
  fec: string;
  statistics: Record<string, bigint>;
}>;

/** Each sits behind a PCIe switch. `link` is its own, `slot` the port above it, and `uplink` that of the switch. */
interface Card {
  board?: string;
  ports: Port[];
  isGone?: boolean;
  firmware?: string;
  link?: Link;
  slot?: Link;
  uplink?: Link;
  gpu?: Link & { driver?: string };
  acs?: number;
  iommu?: string;
  files?: Files;
}

export interface Design {
  cards: Card[];
  product?: string;
  isRoot?: boolean;
  memlock?: string | number;
  cmdline?: string;
  files?: Files;
}

type Demands = Omit<HostDemands, "expect"> & { expect?: string };
type Changes = Omit<Design, "cards"> & {
  ports?: Record<number, Port>;
  cards?: Record<string, Partial<Card>>;
};

export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** A port that has never had a link since boot. */
export const UNPLUGGED = { isDown: true, packets: 0, address: undefined };
/** DSCP 26 in priority 3, which has PFC. */
export const LOSSLESS = { tos: 106, pfc: [3], dscp: { 26: 3, 48: 6 } };

export const ib = (more: Port = {}): Port => ({ gbps: 400, ...more });
export const eth = (more: Port = {}): Port => ({ isEthernet: true, gbps: 100, mtu: 1500, ...more });
export const roce = (index: number, more: Port = {}) =>
  eth({ gbps: 400, mtu: 9000, address: `10.${index}.0.1`, ...more });
export const card = (board: string, ports: Port[], more = {}): Card => ({ board, ports, ...more });

/** Eight rails, each on a PCIe switch with its GPU, and two cards with a storage port and a management port each. */
export function gpuServer(rail = (_: number) => ib()) {
  const rails = times(8, (index) => card("MT_0000000838", [rail(index)], { gpu: {} }));
  const storage = times(2, (index) => card("MT_0000000834", [ib(), eth({ address: `192.168.${index}.1` })]));
  return { product: "GPU Server", cards: [...rails, ...storage] };
}

/** Extended configuration space, with a capability before that of ACS. */
function configOf(acs: number) {
  const view = new DataView(new ArrayBuffer(4096));
  view.setUint32(0x100, 0x14810001, true);
  view.setUint32(0x148, 0x0001000d, true);
  view.setUint16(0x148 + 6, acs, true);
  return new Uint8Array(view.buffer);
}

/** A card's ports are the devices mlx5_N in turn, with the interfaces ethN, unless they have a `name`. */
export class MadeUpHost implements Machine {
  scratch = new Scratch();
  sys = `${this.scratch.path}/sys`;
  proc = `${this.scratch.path}/proc`;
  isRoot: boolean;
  #netdevs = new Map<string, Port>();
  #ports = new Map<string, Port>();

  constructor(
    { cards, product = "Server", isRoot = true, memlock = "unlimited", cmdline = "", files = {} }: Design,
  ) {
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

  write(folder: string, files: Files) {
    for (const [name, text] of Object.entries(files)) {
      if (text === undefined) continue;
      this.scratch.write(`sys/${folder}/${name}`, text instanceof Uint8Array ? text : `${text}\n`);
    }
  }

  dcb = (netdev: string) => {
    const { pfc, dscp = {}, rocePriority } = this.#netdevs.get(netdev)!;
    return pfc &&
      { pfc, rocePriority, dscpPriorities: new Map(Object.entries(dscp).map(([key, to]) => [+key, to])) };
  };
  pause = (netdev: string) => this.#netdevs.get(netdev)!.pause ?? { rx: false, tx: false };
  fec = (netdev: string) => this.#netdevs.get(netdev)!.fec ?? "RS";
  statistics = (netdev: string) => new Map(Object.entries(this.#netdevs.get(netdev)!.statistics ?? {}));
  defaultPath = ({ key }: HostPort) => ({
    trafficClass: this.#ports.get(key)!.tos ?? 0,
    sl: this.#ports.get(key)!.pcp ?? 0,
  });

  evidence({ expect, ...demands }: Demands = {}, state?: HostEvidence["state"]) {
    const all = { ...demands, expect: expect ? parseExpectations(expect) : undefined };
    return hostEvidenceOf(readHostFacts(demands, this), all, state);
  }

  diagnose(demands: Demands = {}, state?: HostEvidence["state"]) {
    return diagnoseHost(this.evidence(demands, state));
  }

  /** The start of a command line that sees this sysfs, and no network. */
  get prefix() {
    return ["unshare", "-rmn", "sh", "-c", 'mount --bind "$0" /sys && exec "$@"', this.sys];
  }

  /** Runs the binary. It asks the real kernel, which knows none of these interfaces, so it sees no DCB. */
  run(...args: string[]) {
    return run([...this.prefix, ...BINARY, ...args], { cwd: this.scratch.path });
  }

  [Symbol.dispose]() {
    this.scratch[Symbol.dispose]();
  }

  /** Links are relative, so that they hold when the tree is mounted as /sys. */
  #link(path: string, target: string) {
    Deno.mkdirSync(`${this.sys}/${path}`.replace(/\/[^/]*$/, ""), { recursive: true });
    Deno.symlinkSync("../".repeat(path.split("/").length - 1) + target, `${this.sys}/${path}`);
  }

  #addFunction(
    folder: string,
    { speed = 32, width = 16, maxSpeed = 32, maxWidth = 16, acs = 0 }: Link = {},
    files = {},
  ) {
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

  #addCard(
    { board, ports, link, slot: slotLink, uplink, acs, gpu, iommu, firmware, files }: Card,
    slot: number,
    first: number,
  ) {
    const bus = (offset: number) => `0000:${hex(16 * (slot + 1) + offset, 2)}`;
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

  #addPort(device: string, number: number, port: Port, pci = "", index = 0) {
    const { isEthernet, isDown, gbps, packets = 1000, counters, isForeign, hasGids = true, tos } = port;
    const folder = `class/infiniband/${device}/ports/${number}`;
    this.#ports.set(`${device}/${number}`, port);
    this.write(folder, {
      link_layer: isEthernet ? "Ethernet" : "InfiniBand",
      state: port.state ?? (isDown ? "1: DOWN" : "4: ACTIVE"),
      phys_state: !isDown ? "5: LinkUp" : isEthernet ? "3: Disabled" : "2: Polling",
      rate: isDown ? "10 Gb/sec (4X SDR)" : `${gbps} Gb/sec (${port.width ?? 4}X NDR)`,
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

  #addGids(folder: string, { address, gidIndex = 3, vlan, gidSlots = 8 }: Port, netdev: string) {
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

  #addNetdev(name: string, port: Port, pci: string) {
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
export function changed(design: Design, { ports = {}, cards = {}, ...rest }: Changes): Design {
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
