/** This machine's RDMA ports, InfiniBand and RoCE alike, as sysfs shows them to anyone. */
import { sortedByName } from "../../base/lists.ts";
import { guidOf } from "../../base/text.ts";
import { listSysfs, readSysfs, SYSFS_DEVICES } from "../../ffi/sysfs.ts";

export interface HostDevice {
  readonly name: string;
  readonly guid?: bigint;
  /** What like cards share. */
  readonly board: string;
  /** It shares the cables of another device: a virtual function, a subfunction, or the planes of a multi-plane port. */
  readonly isVirtual: boolean;
  /** Soft-RoCE or soft-iWARP, which exists only because someone added it. */
  readonly isSoftware: boolean;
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
  return {
    name,
    guid: guidOf(read("node_guid") ?? "") || undefined,
    board: read("board_id") ?? read("hca_type") ?? read("device/device") ?? "",
    isVirtual: /^smi\d+$/.test(name) || (read("device/physfn/vendor") ?? read("device/sfnum")) !== undefined,
    isSoftware: /^(rxe|siw)/.test(name) || read("parent") !== undefined,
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

export function whyNoPort({ device }: HostChoice): string {
  return `${SYSFS_DEVICES} has no port${device ? ` of ${device}` : ""}`;
}

export function portName({ device, number }: HostPort): string {
  return `${device.name} port ${number}`;
}

const ACTIVE = 4;
const LINK_UP = 5;

export function isActive({ state }: HostPort): boolean {
  return state === ACTIVE;
}

/** It has a link, which a subnet manager may have yet to activate. */
export function hasLink(port: HostPort): boolean {
  return isActive(port) || port.physicalState === LINK_UP;
}

export function isEthernet({ linkLayer }: HostPort): boolean {
  return linkLayer === "Ethernet";
}

/** Whether one of the names, such as `mlx5_0` or `mlx5_0/1`, is of this port. */
export function isNamedBy(names: readonly string[], key: string): boolean {
  return names.some((name) => key === name || key.startsWith(`${name}/`));
}
