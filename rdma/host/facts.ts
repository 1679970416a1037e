/** All that is known of this host's RDMA ports, gathered once and as plain data. Nothing is changed or sent. */
import { memoized } from "../../base/collections.ts";
import { listSysfs, readSysfs, resolveSysfs } from "../../ffi/sysfs.ts";
import { redirectingBridges } from "./acs.ts";
import { type Gpu, type GpuWay, readGpus, wayToGpu } from "./gpus.ts";
import { devicesFolder, type Machine, THIS_MACHINE } from "./machine.ts";
import { pciAddressOf, type PciDevice, readPciDevice } from "./pci.ts";
import { type HostChoice, type HostDevice, type HostPort, hostPorts, isEthernet } from "./ports.ts";
import { readRoce, type Roce } from "./roce.ts";
import { type PortTraffic, readTraffic } from "./traffic.ts";

/** What the ports of one device share. */
export interface AdapterFacts {
  readonly firmware?: string;
  /** The module and, if it is not the kernel's own, its version. */
  readonly driver?: string;
  readonly pci?: PciDevice;
  readonly gpu?: GpuWay;
  /** Only in a thorough reading, as root: the bridges above it at which ACS redirects its traffic. */
  readonly redirectingBridges?: readonly string[];
  /** Its virtual functions are enabled, so they may have the addresses. */
  readonly hasVirtualFunctions: boolean;
}

export interface PortFacts extends HostPort, AdapterFacts, PortTraffic {
  /** It has no cable of its own, but stands for a virtual function at the adapter's own switch. */
  readonly isRepresentor: boolean;
  readonly roce?: Roce;
}

export interface HostFacts {
  /** Slurm's name for it, if that is known, since it need not be the host's own. */
  readonly name: string;
  readonly kernel?: string;
  /** The model of the server. */
  readonly product?: string;
  readonly isVirtualMachine: boolean;
  /** The kernel's command line sets ACS bridge by bridge, as some GPU servers need. */
  readonly hasChosenAcs: boolean;
  /** How many bytes this process may lock; Infinity for no limit. */
  readonly memlock?: number;
  readonly gpus: readonly Gpu[];
  readonly ports: readonly PortFacts[];
}

export interface Reading extends HostChoice {
  /** Also read what no check needs, and what takes a while: every counter, and the whole of each GID table. */
  readonly isThorough?: boolean;
}

const HYPERVISORS =
  /QEMU|KVM|VMware|Virtual ?Machine|VirtualBox|Xen|OpenStack|Amazon EC2|Compute Engine|AHV/i;
/** No adapter has more cables on one RDMA device; in switchdev mode each virtual function adds a port. */
const MOST_CABLED_PORTS = 2;

function readAdapter(
  machine: Machine,
  device: HostDevice,
  gpus: readonly Gpu[],
  isThorough: boolean,
): AdapterFacts {
  const folder = `${devicesFolder(machine)}/${device.name}`;
  const parent = readSysfs("parent", folder);
  const pci = readPciDevice(`${parent ? `${machine.sys}/class/net/${parent}` : folder}/device`);
  const module = resolveSysfs("device/driver/module", folder);
  return {
    firmware: readSysfs("fw_ver", folder) || undefined,
    driver: module && `${pciAddressOf(module)} ${readSysfs("version", module) ?? ""}`.trim(),
    pci,
    gpu: pci && wayToGpu(pci, gpus),
    redirectingBridges: pci && isThorough ? redirectingBridges(pci.folder, pci.bridges) : undefined,
    hasVirtualFunctions: Number(readSysfs("device/sriov_numvfs", folder)) > 0,
  };
}

function isRepresentorPort(port: HostPort, siblings: number, root: string): boolean {
  if (!isEthernet(port) || port.number === 1) return false;
  return siblings > MOST_CABLED_PORTS || readSysfs(`${port.path}/gids/0`, root) === undefined;
}

function readPortFacts(
  machine: Machine,
  port: HostPort,
  adapter: AdapterFacts,
  isThorough: boolean,
): PortFacts {
  const traffic = readTraffic(machine, port, isThorough);
  const { netdev } = traffic;
  return {
    ...port,
    ...adapter,
    ...traffic,
    isRepresentor: netdev?.isRepresentor ?? false,
    roce: isEthernet(port) ? readRoce(machine, port, netdev, isThorough) : undefined,
  };
}

function readMemlock({ proc }: Machine): number | undefined {
  const limit = /^Max locked memory +(\S+)/m.exec(readSysfs("self/limits", proc) ?? "")?.[1];
  if (limit === undefined) return undefined;
  return limit === "unlimited" ? Infinity : Number(limit);
}

export function readHostFacts(reading: Reading, machine: Machine = THIS_MACHINE): HostFacts {
  const { sys, proc } = machine;
  const { isThorough = false } = reading;
  const root = devicesFolder(machine);
  const gpus = readGpus(machine);
  const adapterOf = memoized((device: HostDevice) => readAdapter(machine, device, gpus, isThorough));
  const siblingsOf = memoized((device: HostDevice) => listSysfs(`${device.name}/ports`, root)?.length ?? 0);
  const ports = hostPorts(reading, root).map((port): PortFacts => {
    const adapter = adapterOf(port.device);
    const isRepresentor = isRepresentorPort(port, siblingsOf(port.device), root);
    // There may be hundreds of these, and no check looks at them.
    if (isRepresentor && !isThorough) return { ...port, ...adapter, isRepresentor };
    const facts = readPortFacts(machine, port, adapter, isThorough);
    return { ...facts, isRepresentor: isRepresentor || facts.isRepresentor };
  });
  const product = ["sys_vendor", "product_name"].flatMap((file) =>
    readSysfs(`class/dmi/id/${file}`, sys) ?? []
  )
    .join(" ");
  return {
    name: Deno.env.get("SLURMD_NODENAME") || Deno.hostname(),
    kernel: readSysfs("sys/kernel/osrelease", proc),
    product: product || undefined,
    isVirtualMachine: HYPERVISORS.test(product) && !product.includes(".metal"),
    hasChosenAcs: /\bconfig_acs=/.test(readSysfs("cmdline", proc) ?? ""),
    memlock: readMemlock(machine),
    gpus,
    ports,
  };
}
