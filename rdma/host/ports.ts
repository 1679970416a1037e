/** This machine's RDMA ports, InfiniBand and RoCE alike, as sysfs shows them to anyone. */
import { sortedByName } from "../../base/lists.ts";
import { guidOf } from "../../base/text.ts";
import { listSysfs, readSysfs, SYSFS_DEVICES } from "../../ffi/sysfs.ts";

/** A PCIe link, or the most that one end of it can do. */
export interface PcieLink {
  /** Transfers a second on each lane, in billions. */
  readonly speed: number;
  readonly width: number;
}

export interface HostDevice {
  readonly name: string;
  readonly guid?: bigint;
  /** What like cards share. */
  readonly board: string;
  readonly isVirtualFunction: boolean;
  /** `slot` is what the bridge above the card can do. A virtual machine may show none of these. */
  readonly pcie: { readonly current?: PcieLink; readonly card?: PcieLink; readonly slot?: PcieLink };
}

export interface HostPort {
  readonly device: HostDevice;
  readonly number: number;
  /** `mlx5_0/1`. */
  readonly key: string;
  /** Its folder, from the root of the devices. */
  readonly path: string;
  readonly guid?: bigint;
  readonly linkLayer: string;
  /** The codes of PortInfo, which RoCE ports use too, and the kernel's names for them. 0 if they cannot be read. */
  readonly state: number;
  readonly physicalState: number;
  readonly statesText: string;
  /** As the kernel gives it, such as `40 Gb/sec (4X QDR)`, and the nominal Gb/s in it. */
  readonly rateText: string;
  readonly rateGbps?: number;
  readonly lid: number;
}

export interface HostChoice {
  readonly device?: string;
  readonly port?: number;
}

function readDevice(name: string, root: string): HostDevice {
  const read = (file: string): string | undefined => readSysfs(`${name}/${file}`, root);
  const link = (prefix: string): PcieLink | undefined => {
    const speed = parseFloat(read(`${prefix}_link_speed`) ?? "");
    const width = parseInt(read(`${prefix}_link_width`) ?? "");
    // The kernel gives "Unknown" and 0 or 255 where it cannot tell.
    return speed > 0 && width > 0 && width <= 32 ? { speed, width } : undefined;
  };
  return {
    name,
    guid: guidOf(read("node_guid") ?? "") || undefined,
    board: read("board_id") ?? read("hca_type") ?? read("device/device") ?? "",
    isVirtualFunction: read("device/physfn/vendor") !== undefined,
    pcie: { current: link("device/current"), card: link("device/max"), slot: link("device/../max") },
  };
}

function readPort(device: HostDevice, number: number, root: string): HostPort {
  const path = `${device.name}/ports/${number}`;
  const read = (file: string): string => readSysfs(`${path}/${file}`, root) ?? "";
  const states = [read("state"), read("phys_state")];
  const linkLayer = read("link_layer") || "InfiniBand";
  const rateText = read("rate");
  const portGuid = linkLayer === "InfiniBand" ? guidOf(read("gids/0").slice(-19)) : undefined;
  return {
    device,
    number,
    key: `${device.name}/${number}`,
    path,
    guid: portGuid || device.guid,
    linkLayer,
    state: parseInt(states[0]) || 0,
    physicalState: parseInt(states[1]) || 0,
    statesText: states.map((text) => text.replace(/^\d+: */, "") || "unreadable").join("/"),
    rateText,
    rateGbps: parseFloat(rateText) || undefined,
    lid: Number(read("lid")) || 0,
  };
}

export function hostPorts(choice: HostChoice, root = SYSFS_DEVICES): HostPort[] {
  const names = sortedByName(listSysfs("", root) ?? [], String).filter((name) =>
    name === (choice.device ?? name)
  );
  return names.flatMap((name) => {
    const device = readDevice(name, root);
    const numbers = (listSysfs(`${name}/ports`, root) ?? []).map(Number).sort((a, b) => a - b);
    return numbers.filter((number) => number === (choice.port || number)).map((number) =>
      readPort(device, number, root)
    );
  });
}

export function portName({ device, number }: HostPort): string {
  return `${device.name} port ${number}`;
}

const ACTIVE = 4;

export function isActive({ state }: HostPort): boolean {
  return state === ACTIVE;
}

/**
 * The ports that have cables of their own. Virtual functions share their card's, and so do the planes that a
 * multi-plane adapter shows again as a device for subnet management.
 */
export function physicalPorts(ports: readonly HostPort[]): HostPort[] {
  const real = ports.filter(({ device }) => !device.isVirtualFunction && !/^smi\d+$/.test(device.name));
  return real.length ? real : [...ports];
}
