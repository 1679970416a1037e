/** The adapters in this machine, and the choice of the port to send from. */
import { reasonOf } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { guidText } from "../../base/text.ts";
import { listSysfs, readSysfs } from "../../ffi/sysfs.ts";
import {
  type LocalDevice,
  localDeviceNames,
  type LocalPort,
  readLocalDevice,
} from "../../ffi/umad_devices.ts";
import { LocalPortError } from "../../ffi/umad_port.ts";
import { Capability, PhysicalState, PortState } from "../attributes/port_info.ts";

export { LocalPortError };

/** This machine has no InfiniBand port at all. */
export class NoInfiniBandError extends LocalPortError {}

export interface LocalDevices {
  readonly devices: readonly LocalDevice[];
  /** Devices that exist but could not be read. One of them does not hide the rest. */
  readonly unreadable: readonly { readonly name: string; readonly reason: string }[];
  /** The names of RDMA devices that have neither InfiniBand's ports nor RoCE's, as EFA and usNIC. */
  readonly otherKinds?: readonly string[];
}

/** Which local port to use. What is left out is chosen as the classic tools choose. */
export interface PortChoice {
  readonly device?: string;
  readonly port?: number;
  readonly portGuid?: bigint;
}

/** The two halves of a port. They are the same but on multi-plane adapters. */
export interface PortHalves {
  /** Carries subnet management. */
  readonly smi: LocalPort;
  /** Carries every other class. */
  readonly gsi: LocalPort;
}

export function listLocalDevices(): LocalDevices {
  const devices: LocalDevice[] = [];
  const unreadable: { name: string; reason: string }[] = [];
  const names = localDeviceNames();
  const otherKinds: string[] = [];
  // libibumad leaves out, without a word, a device whose type it does not know or cannot read.
  for (const name of listSysfs()?.filter((name) => !names.includes(name)) ?? []) {
    if (readSysfs(`${name}/node_type`) !== undefined) otherKinds.push(name);
    else unreadable.push({ name, reason: `cannot read device ${name}: its node_type is unreadable` });
  }
  for (const name of names) {
    try {
      devices.push(readLocalDevice(name));
    } catch (error) {
      unreadable.push({ name, reason: reasonOf(error) });
    }
  }
  return { devices, unreadable, otherKinds };
}

/** Why the InfiniBand tools pass over these devices. */
export function otherKindsText(names: readonly string[]): string {
  const are = names.length > 1 ? "are RDMA devices" : "is an RDMA device";
  return `${
    shortList(names)
  } ${are} of another kind, such as EFA or iWARP; \`ibtool show --local\` lists every kind`;
}

export function isInfiniBand(port: LocalPort): boolean {
  return port.linkLayer === "InfiniBand" || port.linkLayer === "IB";
}

/** The first active InfiniBand port that fits the choice; else the first that is up; else any not disabled. */
export function choosePort(local: LocalDevices, choice: PortChoice = {}): PortHalves {
  const all = local.devices.flatMap((device) => device.ports);
  const fitting = portsFitting(local, choice);
  const candidates = fitting.filter(isInfiniBand);
  if (candidates.length === 0) {
    const found = fitting.slice(0, 4).map((port) =>
      `${port.device} port ${port.number} is ${port.linkLayer}`
    );
    throw new (all.some(isInfiniBand) ? LocalPortError : NoInfiniBandError)(
      `no InfiniBand port: the link layer of ${found.join(", ")}. For RoCE, use \`ibtool rdma\``,
    );
  }
  const rank = (port: LocalPort): number =>
    [
      port.state === PortState.Active,
      port.physicalState === PhysicalState.LinkUp,
      port.physicalState !== PhysicalState.Disabled,
      true,
    ]
      .indexOf(true);
  const ranked = candidates.toSorted((a, b) => rank(a) - rank(b)).map((port) => pairOf(port, all));
  // A half that cannot send SMPs, and has no partner, is the last resort among equals.
  return ranked.find((pair) => !isGsiOnly(pair.smi) && rank(pair.gsi) <= rank(ranked[0].gsi)) ?? ranked[0];
}

function portsFitting(
  { devices, unreadable, otherKinds = [] }: LocalDevices,
  { device, port, portGuid }: PortChoice,
): LocalPort[] {
  const named = devices.filter(({ name }) => !device || name === device);
  if (named.length === 0) {
    const broken = unreadable.find(({ name }) => !device || name === device);
    if (broken) throw new LocalPortError(broken.reason);
    const others = otherKinds.filter((name) => !device || name === device);
    if (others.length) {
      throw new (devices.length ? LocalPortError : NoInfiniBandError)(
        `no InfiniBand device found: ${otherKindsText(others)}`,
      );
    }
    if (devices.length) {
      throw new LocalPortError(
        `there is no device "${device}"; this machine has ${devices.map((d) => d.name).join(", ")}`,
      );
    }
    throw new NoInfiniBandError(
      "no InfiniBand device found; load the adapter's driver (such as `modprobe mlx5_ib`)",
    );
  }
  // A switch has only its management port 0, whichever port is asked for.
  const ports = named.flatMap(({ ports }) => ports)
    .filter(({ number, guid }) =>
      (!port || number === port || number === 0) && (!portGuid || guid === portGuid)
    );
  if (ports.length) return ports;
  const unread = named.flatMap(({ unreadablePorts = [] }) => unreadablePorts).find(({ number }) =>
    number === port
  );
  if (unread) throw new LocalPortError(unread.reason);
  const wanted = portGuid ? `with GUID ${guidText(portGuid)}` : port ?? "";
  throw new LocalPortError(`${device ?? "this machine"} has no port ${wanted}`.trim());
}

function isGsiOnly(port: LocalPort): boolean {
  return (port.capabilityMask & Capability.SmDisabled) !== 0;
}

function pairOf(port: LocalPort, all: readonly LocalPort[]): PortHalves {
  const halves = all.filter((other) =>
    port.guid !== 0n && other.guid === port.guid && isInfiniBand(other) &&
    isGsiOnly(other) !== isGsiOnly(port)
  );
  const partner = halves.find((half) => half.physicalState === PhysicalState.LinkUp) ?? halves[0] ?? port;
  return isGsiOnly(port) ? { smi: partner, gsi: port } : { smi: port, gsi: partner };
}
