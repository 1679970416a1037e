/** This machine's GPUs, and the way to the nearest from each adapter. */
import { listSysfs, readSysfs } from "../../ffi/sysfs.ts";
import { redirectingBridges } from "./acs.ts";
import type { Machine } from "./machine.ts";
import { pciAddressOf, type PciDevice, readPciDevice } from "./pci.ts";

export interface Gpu extends PciDevice {
  /** Vendor and device, as in `10de:2330`. */
  readonly model: string;
}

/** The nearest first: through PCIe switches alone, through one processor's root complex, or across processors. */
const DISTANCES = ["switch", "numa-node", "system"] as const;

export type GpuWay = {
  readonly address: string;
  readonly via: typeof DISTANCES[number];
  /** Only through a switch: the bridges at which ACS redirects traffic. It is unknown without root. */
  readonly redirectedAt?: readonly string[];
};

/** Display controllers and processing accelerators. */
const GPU_CLASS = /^0x(03|12)/;
/** NVIDIA, AMD and Habana. A management controller's display is of another make. */
const GPU_VENDORS = ["10de", "1002", "1da3"];

/** Those that are handed to virtual machines are not this host's. */
export function readGpus({ sys }: Machine): Gpu[] {
  const root = `${sys}/bus/pci/devices`;
  // A GPU is the first function of its device. Most of a server's hundreds of functions are later ones.
  const firsts = listSysfs("", root)?.filter((address) => address.endsWith(".0")) ?? [];
  return firsts.flatMap((address) => {
    const read = (file: string): string => readSysfs(`${address}/${file}`, root) ?? "";
    if (!GPU_CLASS.test(read("class"))) return [];
    const vendor = read("vendor").slice(2);
    if (!GPU_VENDORS.includes(vendor) || /^DRIVER=.*vfio/m.test(read("uevent"))) return [];
    const device = readPciDevice(`${root}/${address}`);
    return device ? { ...device, model: `${vendor}:${read("device").slice(2)}` } : [];
  });
}

/** The bridges that only one of the two is behind; undefined if they do not meet below the root complex. */
function bridgesBetween(adapter: PciDevice, gpu: PciDevice): string[] | undefined {
  const all = [...adapter.bridges, ...gpu.bridges];
  const own = all.filter((bridge) => adapter.bridges.includes(bridge) !== gpu.bridges.includes(bridge));
  return own.length < all.length ? own : undefined;
}

export function wayToGpu(adapter: PciDevice, gpus: readonly Gpu[]): GpuWay | undefined {
  const ways = gpus.map((gpu) => {
    const bridges = bridgesBetween(adapter, gpu);
    const beyondRoot: GpuWay["via"] = gpu.numaNode === adapter.numaNode ? "numa-node" : "system";
    return { address: gpu.address, via: bridges ? "switch" as const : beyondRoot, bridges };
  });
  ways.sort((a, b) =>
    DISTANCES.indexOf(a.via) - DISTANCES.indexOf(b.via) || (a.bridges?.length ?? 0) - (b.bridges?.length ?? 0)
  );
  if (ways.length === 0) return undefined;
  const [{ address, via, bridges }] = ways;
  return {
    address,
    via,
    redirectedAt: bridges && redirectingBridges(adapter.folder, bridges)?.map(pciAddressOf),
  };
}
