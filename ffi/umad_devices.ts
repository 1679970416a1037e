import { IbtoolError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { listSysfs, readSysfs } from "./sysfs.ts";
import { libibumad, UMAD_LAYOUTS } from "./umad_symbols.ts";

/** A port of an adapter in this machine, as the kernel describes it. */
export interface LocalPort {
  readonly device: string;
  readonly number: number;
  readonly guid: bigint;
  readonly gidPrefix: bigint;
  readonly lid: number;
  readonly lmc: number;
  readonly smLid: number;
  readonly smSl: number;
  readonly state: number;
  readonly physicalState: number;
  /** In whole Gb/s. */
  readonly rate: number;
  readonly capabilityMask: number;
  readonly pkeys: readonly number[];
  /** `InfiniBand` or `Ethernet`; `IB` where the kernel does not say. */
  readonly linkLayer: string;
}

export interface UnreadablePort {
  readonly number: number;
  readonly reason: string;
}

/** An adapter in this machine. */
export interface LocalDevice {
  readonly name: string;
  readonly nodeType: number;
  readonly model: string;
  readonly firmwareVersion: string;
  readonly hardwareVersion: string;
  readonly nodeGuid: bigint;
  readonly systemGuid: bigint;
  readonly ports: readonly LocalPort[];
  /** Ports that exist but could not be read. One of them does not hide the rest. */
  readonly unreadablePorts?: readonly UnreadablePort[];
}

const LIST = UMAD_LAYOUTS["struct umad_device_node"];

/** The names of all RDMA devices, sorted. */
export function localDeviceNames(): string[] {
  const head = libibumad().umad_get_ca_device_list();
  const names: string[] = [];
  for (let entry = head; entry;) {
    const view = new Deno.UnsafePointerView(entry);
    names.push(Deno.UnsafePointerView.getCString(view.getPointer(LIST.ca_name)!));
    entry = view.getPointer(LIST.next);
  }
  libibumad().umad_free_ca_device_list(head);
  return names.sort();
}

/**
 * Reads one device from sysfs. Throws if it cannot be read, or none of its ports can.
 *
 * libibumad's `umad_get_ca` reads the same files, but fails a whole device for a port numbered 10 or more, for a port
 * with no GID, P_Key or rate, and for a name of 20 characters.
 */
export function readLocalDevice(name: string): LocalDevice {
  const numbers = numberedEntries(`${name}/ports`);
  if (numbers.length === 0) throw new IbtoolError(`cannot read device ${name}: it has no ports`);
  const ports: LocalPort[] = [];
  const unreadablePorts: UnreadablePort[] = [];
  for (const number of numbers) {
    try {
      ports.push(readPort(name, number));
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      unreadablePorts.push({ number, reason: error.message });
    }
  }
  if (ports.length === 0) throw new IbtoolError(unreadablePorts[0].reason);
  const required = (file: string): string => requiredFile(name, file, `device ${name}`);
  return {
    name,
    nodeType: leadingNumber(required("node_type")),
    model: readSysfs(`${name}/hca_type`) ?? "",
    firmwareVersion: readSysfs(`${name}/fw_ver`) ?? "",
    hardwareVersion: readSysfs(`${name}/hw_rev`) ?? "",
    nodeGuid: colonNumber(required("node_guid")),
    systemGuid: colonNumber(required("sys_image_guid")),
    ports,
    unreadablePorts,
  };
}

/** A switchdev representor has no GID or P_Key table, and the kernel refuses the rate of a port with no width. */
function readPort(device: string, number: number): LocalPort {
  const folder = `${device}/ports/${number}`;
  const required = (file: string): number =>
    leadingNumber(requiredFile(folder, file, `${device} port ${number}`));
  // A file for each of 128 entries, on a host with a dozen ports of which a command uses one.
  const pkeys = lazy(() =>
    numberedEntries(`${folder}/pkeys`).map((index) => leadingNumber(readSysfs(`${folder}/pkeys/${index}`)))
  );
  const gid = colonNumber(readSysfs(`${folder}/gids/0`));
  return {
    device,
    number,
    guid: BigInt.asUintN(64, gid),
    gidPrefix: gid >> 64n,
    lid: required("lid"),
    lmc: required("lid_mask_count"),
    smLid: required("sm_lid"),
    smSl: required("sm_sl"),
    state: required("state"),
    physicalState: required("phys_state"),
    rate: leadingNumber(readSysfs(`${folder}/rate`)),
    capabilityMask: required("cap_mask"),
    get pkeys(): readonly number[] {
      return pkeys();
    },
    linkLayer: readSysfs(`${folder}/link_layer`) ?? "IB",
  };
}

function requiredFile(folder: string, file: string, owner: string): string {
  const text = readSysfs(`${folder}/${file}`);
  if (text === undefined) throw new IbtoolError(`cannot read ${owner}: its ${file} is unreadable`);
  return text;
}

/** The entries of a folder that are numbers, in rising order. */
function numberedEntries(folder: string): number[] {
  const names = listSysfs(folder) ?? [];
  return names.filter((name) => /^\d+$/.test(name)).map(Number).sort((a, b) => a - b);
}

/** Reads `0x7`, `4: ACTIVE` and `40 Gb/sec (4X QDR)`. Anything else is 0. */
function leadingNumber(text = ""): number {
  return parseInt(text) || 0;
}

/** Reads a GUID or a GID, which is groups of four hex digits. */
function colonNumber(text = ""): bigint {
  return text.split(":").reduce((value, group) => value << 16n | BigInt(parseInt(group, 16) || 0), 0n);
}
