/** The settings in which hosts of one kind should agree. What a host could not see is left out, and so never odd. */
import { distinct } from "../../base/collections.ts";
import { sortedHostlist } from "../../base/lists.ts";
import type { Kind } from "../../diagnosis/kind.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import { NO_ROUTABLE_GID, ODD_GID_INDEX } from "../check/gids.ts";
import type { HostPortJson, HostReport } from "../check/json.ts";
import { ODD_MTU } from "../check/mtu.ts";
import { SLOW_PCIE } from "../check/pcie.ts";
import { PORT_DOWN, PORT_NOT_ACTIVE, SLOW_PORT } from "../check/ports.ts";
import { ODD_TOS } from "../check/qos.ts";
import { roceMtuOf } from "../host/netdevs.ts";
import { pcieModeText } from "../host/pci.ts";
import type { FlowControl } from "../host/roce.ts";
import { memlockText, pauseText, pfcText, scheduleText } from "../host/wording.ts";

type Value = string | number | undefined;

export interface Setting {
  /** As `--skip` takes it. */
  readonly name: string;
  /** What stands before its value in a sentence. */
  readonly label: string;
  /** A host that is odd in one of these is odd in this one as a result. */
  readonly follows?: readonly string[];
  /** A host's own faults of these kinds say as much as a difference at the same ports. */
  readonly toldBy?: readonly Kind[];
  /** It is a count of the active ports in this role. */
  readonly role?: HostPortJson["role"];
  /** A warning by default. */
  readonly severityOf?: (value: string, usual: string) => Severity;
  /** It is a setting of the host, of each port, or of each active port and its cables. */
  readonly ofHost?: (report: HostReport) => Value;
  readonly ofPort?: (port: HostPortJson) => Value;
  readonly ofLink?: (port: HostPortJson) => Value | Value[];
}

export function isUp({ state }: HostPortJson): boolean {
  return state.startsWith("ACTIVE");
}

function ofCables(valueOf: (cable: FlowControl) => Value): Setting["ofLink"] {
  return ({ flowControl = [] }) => flowControl.map(valueOf);
}

function activeCount(role: HostPortJson["role"]): Pick<Setting, "role" | "toldBy" | "ofHost"> {
  const ofHost = ({ ports }: HostReport): Value =>
    ports.some((port) => port.role)
      ? ports.filter((port) => port.role === role && isUp(port)).length
      : undefined;
  return { role, toldBy: [PORT_DOWN, PORT_NOT_ACTIVE], ofHost };
}

/** Some systems make the limit a share of the memory, which differs a little from host to host. */
export function memlockOf({ host }: HostReport): Value {
  if (!host?.gpus.length || host.memlock === undefined) return undefined;
  const bytes = host.memlock ?? Infinity;
  return bytes > 2 ** 30 && bytes < Infinity ? "over 1 GiB" : memlockText(bytes);
}

function acsOf({ gpu }: HostPortJson): Value {
  return gpu?.redirectedAt && (gpu.redirectedAt.length ? "enabled" : "disabled");
}

function gidIndexOf({ gidIndex, mtu }: HostPortJson): Value {
  return gidIndex ?? (mtu === undefined ? undefined : "none");
}

/** Causes before their effects. */
export const SETTINGS: readonly Setting[] = [
  { name: "kernel", label: "kernel", ofHost: ({ host }) => host?.kernel },
  { name: "driver", label: "driver", ofPort: ({ driver }) => driver },
  { name: "firmware", label: "firmware", ofPort: ({ firmware }) => firmware },
  {
    name: "boards",
    label: "boards",
    ofHost: ({ ports }) => distinct(ports.map(({ board }) => board)).sort().join(" and "),
  },
  { name: "rails", label: "active rails", ...activeCount("rail") },
  { name: "ports", label: "other active ports", ...activeCount("other") },
  {
    name: "names",
    label: "device names",
    ofHost: ({ ports }) => sortedHostlist(ports.map(({ device }) => device)),
  },
  {
    name: "rate",
    label: "rate",
    toldBy: [SLOW_PORT],
    ofLink: ({ rateGbps }) => rateGbps && `${rateGbps} Gb/s`,
  },
  { name: "pcie", label: "PCIe link", toldBy: [SLOW_PCIE], ofLink: ({ pcie }) => pcie && pcieModeText(pcie) },
  { name: "bonds", label: "bond", ofLink: ({ bond }) => bond && `${bond.mode} of ${bond.members.length}` },
  { name: "gid", label: "GID index", toldBy: [NO_ROUTABLE_GID, ODD_GID_INDEX], ofLink: gidIndexOf },
  {
    name: "mtu",
    label: "MTU",
    toldBy: [ODD_MTU],
    ofLink: ({ mtu }) => mtu,
    severityOf: (value, usual) =>
      Number(value) && roceMtuOf(Number(value)) === roceMtuOf(Number(usual)) ? "advice" : "warning",
  },
  { name: "tos", label: "default ToS", toldBy: [ODD_TOS], ofLink: ({ tos }) => tos },
  { name: "pfc", label: "PFC", ofLink: ofCables(({ pfc }) => pfc && pfcText(pfc)) },
  {
    name: "dscp",
    label: "DSCP map",
    ofLink: ofCables(({ trust, dscpMap }) => trust && (dscpMap ?? "none (it trusts PCP)")),
  },
  {
    name: "priority",
    label: "RoCE priority",
    follows: ["tos", "dscp"],
    ofLink: ofCables(({ priority }) => priority),
  },
  {
    name: "ets",
    label: "RoCE scheduling",
    follows: ["tos", "dscp", "priority"],
    ofLink: ofCables(({ ets }) => ets && scheduleText(ets)),
  },
  {
    name: "pause",
    label: "global pause",
    follows: ["pfc"],
    ofLink: ofCables(({ pause }) => pause && pauseText(pause)),
  },
  // The cable decides it.
  {
    name: "fec",
    label: "FEC",
    follows: ["rate"],
    severityOf: () => "advice",
    ofLink: ofCables(({ fec }) => fec),
  },
  { name: "gpus", label: "GPUs", ofHost: ({ host }) => host?.gpus.length },
  { name: "gpu-path", label: "nearest GPU by", follows: ["gpus", "names"], ofPort: ({ gpu }) => gpu?.via },
  {
    name: "numa",
    label: "NUMA node",
    follows: ["names"],
    severityOf: () => "advice",
    ofPort: ({ numaNode }) => numaNode,
  },
  { name: "iommu", label: "IOMMU", ofPort: ({ iommu }) => iommu },
  { name: "acs", label: "ACS redirection", ofPort: acsOf },
  { name: "memlock", label: "memlock", ofHost: memlockOf },
];
