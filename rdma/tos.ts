/** What a type-of-service byte means, and the default that RoCE ports use without one. */
import { IbtoolError, reasonOf } from "../base/errors.ts";
import { statOf } from "../base/files.ts";
import { linkName, type RdmaLink } from "./devices.ts";
import { nodeTypeName } from "./names.ts";
import { Attr } from "./protocol.ts";

export type RdmaTransport = "InfiniBand" | "RoCE" | "iWARP";

const CONFIG = "/sys/kernel/config/rdma_cm";
const ECN_NAMES = ["Not-ECT", "ECT(1)", "ECT(0)", "CE"];
/** Indexed by bits 4 and 3 of the value. The kernel still uses this table from before DSCP. */
const LINUX_PRIORITIES = [0, 2, 6, 4];
const OTHER_DSCP_NAMES: Readonly<Record<number, string>> = { 1: "LE", 44: "VOICE-ADMIT", 46: "EF" };

export interface TosMeaning {
  readonly tos: number;
  readonly dscp: number;
  readonly dscpName?: string;
  readonly ecn: number;
  readonly ecnName: string;
  readonly linuxPriority: number;
}

export function explainTos(tos: number): TosMeaning {
  const dscp = tos >> 2;
  const ecn = tos & 3;
  const linuxPriority = LINUX_PRIORITIES[tos >> 3 & 3];
  return { tos, dscp, dscpName: dscpName(dscp), ecn, ecnName: ECN_NAMES[ecn], linuxPriority };
}

function dscpName(dscp: number): string | undefined {
  const group = dscp >> 3;
  const drop = dscp & 7;
  if (drop === 0) return `CS${group}`;
  return group >= 1 && group <= 4 && drop % 2 === 0 ? `AF${group}${drop / 2}` : OTHER_DSCP_NAMES[dscp];
}

/** The code point with a name such as `AF31`, in any case. */
export function dscpNamed(name: string): number | undefined {
  return Array.from({ length: 64 }, (_, dscp) => dscp).find((dscp) => dscpName(dscp) === name.toUpperCase());
}

/** The ports of one adapter can differ, and only sysfs tells them apart. */
export function transportOf({ device, port }: RdmaLink): RdmaTransport {
  if (nodeTypeName(device.attributes.get(Attr.DEV_NODE_TYPE)?.number ?? 0) === "rnic") return "iWARP";
  const path = `/sys/class/infiniband/${device.name}/ports/${port}/link_layer`;
  try {
    return Deno.readTextFileSync(path).trim() === "Ethernet" ? "RoCE" : "InfiniBand";
  } catch (error) {
    throw new IbtoolError(`cannot read ${path}: ${reasonOf(error)}`);
  }
}

export function readDefaultTos(link: RdmaLink): number {
  return withDefaultFile(link, "read", (path) => Number(Deno.readTextFileSync(path)));
}

export function writeDefaultTos(link: RdmaLink, tos: number): void {
  withDefaultFile(link, "set", (path) => Deno.writeTextFileSync(path, `${tos}\n`, { create: false }));
}

/** The file exists only while the device's folder does. The value outlives it, so configfs is left as found. */
function withDefaultFile<T>(link: RdmaLink, verb: string, use: (path: string) => T): T {
  const failure = (reason: string): Error =>
    new IbtoolError(`cannot ${verb} the default type of service of ${linkName(link)}: ${reason}`);
  if (!statOf(CONFIG)) {
    throw failure(
      `${CONFIG} is missing; run \`modprobe rdma_cm\` and \`mount -t configfs none /sys/kernel/config\``,
    );
  }
  const folder = `${CONFIG}/${link.device.name}`;
  const existed = statOf(folder);
  try {
    if (!existed) Deno.mkdirSync(folder);
    try {
      return use(`${folder}/ports/${link.port}/default_roce_tos`);
    } finally {
      if (!existed) Deno.removeSync(folder);
    }
  } catch (error) {
    throw failure(
      error instanceof Deno.errors.PermissionDenied ? "permission denied; run as root" : reasonOf(error),
    );
  }
}
