/** The way from a PCIe device up to its root port. */
import { readSysfs, resolveSysfs } from "../../ffi/sysfs.ts";

/** The speed and width of a PCIe link, or the most that one end of it can do. */
export type PcieMode = {
  /** Transfers a second on each lane, in billions. */
  readonly speed: number;
  readonly width: number;
};

/** A virtual function shows none of its modes. */
export interface PcieLink {
  /** The folders of the device or switch below the link, and of the port above it. */
  readonly lower: string;
  readonly upper: string;
  readonly current?: PcieMode;
  readonly lowerMax?: PcieMode;
  readonly upperMax?: PcieMode;
}

export interface PciDevice {
  /** Such as `0000:1a:00.0`. */
  readonly address: string;
  readonly folder: string;
  /** The folders of the bridges above it, the nearest first. */
  readonly bridges: readonly string[];
  /** Its own first, and the root port's last. */
  readonly links: readonly PcieLink[];
  readonly numaNode?: number;
  readonly iommu: "off" | "passthrough" | "translated";
}

const ADDRESS = /\/[\da-f]{4,5}:[\da-f]{2}:[\da-f]{2}\.[0-7]$/;

export function pciAddressOf(folder: string): string {
  return folder.slice(folder.lastIndexOf("/") + 1);
}

function parentOf(folder: string): string {
  return folder.slice(0, folder.lastIndexOf("/"));
}

/** The functions of one card share this. */
export function cardOf(folder: string): string {
  return folder.replace(/\.[0-7]$/, "");
}

export function pcieModeText({ speed, width }: PcieMode): string {
  return `${speed} GT/s x${width}`;
}

function readMode(folder: string, prefix: "current" | "max"): PcieMode | undefined {
  const speed = parseFloat(readSysfs(`${prefix}_link_speed`, folder) ?? "");
  const width = parseInt(readSysfs(`${prefix}_link_width`, folder) ?? "");
  // The kernel gives "Unknown" and 0 or 255 where it cannot tell.
  return speed > 0 && width > 0 && width <= 32 ? { speed, width } : undefined;
}

function isFunction(folder: string): boolean {
  return ADDRESS.test(folder) || readSysfs("max_link_speed", folder) !== undefined;
}

function iommuOf(folder: string): PciDevice["iommu"] {
  const type = readSysfs("iommu_group/type", folder);
  if (type === undefined) return "off";
  return type === "identity" ? "passthrough" : "translated";
}

/** `link` leads to a PCI function, or to a device directly below one, as virtio's and subfunctions are. */
export function readPciDevice(link: string): PciDevice | undefined {
  const target = resolveSysfs("", link);
  const folder = target && [target, parentOf(target)].find(isFunction);
  if (!folder) return undefined;
  const chain = [folder];
  while (isFunction(parentOf(chain.at(-1)!))) chain.push(parentOf(chain.at(-1)!));
  // Upwards, links alternate with the inside of a switch.
  const links = chain.filter((_, index) => index % 2 === 0).map((lower) => ({
    lower,
    upper: parentOf(lower),
    current: readMode(lower, "current"),
    lowerMax: readMode(lower, "max"),
    upperMax: readMode(parentOf(lower), "max"),
  }));
  const numaNode = parseInt(readSysfs("numa_node", folder) ?? "");
  return {
    address: pciAddressOf(folder),
    folder,
    bridges: chain.slice(1),
    links,
    numaNode: numaNode >= 0 ? numaNode : undefined,
    iommu: iommuOf(folder),
  };
}
