/** What `check --local --json` prints, and `compare-hosts` reads. */
import { type VerdictJson, verdictJson } from "../../diagnosis/verdict.ts";
import { type PortDetails, portDetails } from "../host/details.ts";
import type { PortFacts } from "../host/facts.ts";
import type { GpuWay } from "../host/gpus.ts";
import type { Bond } from "../host/netdevs.ts";
import type { PciDevice, PcieMode } from "../host/pci.ts";
import type { FlowControl } from "../host/roce.ts";
import type { PortRole, Roles } from "../host/roles.ts";
import type { HostDiagnosis } from "./diagnose.ts";
import { type HostFindingJson, hostFindingJson } from "./finding.ts";

export type HostPortJson = {
  device: string;
  port: number;
  linkLayer: string;
  state: string;
  rateGbps?: number;
  pcie?: PcieMode;
  role: PortRole;
  board: string;
  /** Which port of its card it is, from 0. */
  position: number;
  firmware?: string;
  driver?: string;
  pciAddress?: string;
  numaNode?: number;
  iommu?: PciDevice["iommu"];
  gpu?: GpuWay;
  netdev?: string;
  bond?: Bond;
  mtu?: number;
  gidIndex?: number;
  address?: string;
  tos?: number;
  flowControl?: readonly FlowControl[];
};

export type HostJson = {
  name: string;
  kernel?: string;
  product?: string;
  virtualMachine: boolean;
  /** The model of each. */
  gpus: string[];
  /** In bytes; null for no limit. */
  memlock?: number | null;
};

export type HostReport = VerdictJson & {
  host: HostJson;
  findings: HostFindingJson[];
  notLookedAt: readonly string[];
  ports: HostPortJson[];
};

function hostPortJson(port: PortFacts, roles: Roles): HostPortJson {
  const { device, pci, netdev, roce } = port;
  return {
    device: device.name,
    port: port.number,
    linkLayer: port.linkLayer,
    state: port.statesText,
    rateGbps: port.rateGbps,
    pcie: pci?.links[0].current,
    role: roles.of(port),
    board: device.board,
    position: roles.position(port),
    firmware: port.firmware,
    driver: port.driver,
    pciAddress: pci?.address,
    numaNode: pci?.numaNode,
    iommu: pci?.iommu,
    gpu: port.gpu,
    netdev: netdev?.name,
    bond: netdev?.bond,
    mtu: roce?.mtu,
    gidIndex: roce?.gid?.index,
    address: roce?.gid?.address,
    tos: roce?.tos,
    flowControl: roce?.cables,
  };
}

export function hostReport(diagnosis: HostDiagnosis): HostReport {
  const { host: { name, kernel, product, isVirtualMachine, gpus, memlock }, ports, roles } =
    diagnosis.evidence;
  return {
    host: {
      name,
      kernel,
      product,
      virtualMachine: isVirtualMachine,
      gpus: gpus.map(({ model }) => model),
      memlock: memlock === Infinity ? null : memlock,
    },
    findings: diagnosis.findings.map(hostFindingJson),
    ...verdictJson(diagnosis),
    notLookedAt: diagnosis.blindSpots,
    ports: ports.map((port) => hostPortJson(port, roles)),
  };
}

export type HostDescription = Omit<HostReport, "ports"> & { ports: (HostPortJson & PortDetails)[] };

/** The report, with every port and all that is known of it. */
export function hostDescription(diagnosis: HostDiagnosis): HostDescription {
  const { host, roles } = diagnosis.evidence;
  return {
    ...hostReport(diagnosis),
    ports: host.ports.map((port) => ({ ...hostPortJson(port, roles), ...portDetails(port) })),
  };
}
