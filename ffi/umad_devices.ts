import { IbtoolError } from "../base/errors.ts";
import { cString } from "../base/text.ts";
import { errnoText, toCString } from "./libc.ts";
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
}

const { "struct umad_device_node": LIST, umad_ca_t: CA, umad_port_t: PORT } = UMAD_LAYOUTS;
const NAME_BYTES = 20;
const MAX_PORTS = 10;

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

/** Reads one device. Throws if it, or one of its ports, cannot be read. */
export function readLocalDevice(name: string): LocalDevice {
  const bytes = new Uint8Array(CA.sizeof);
  const view = new DataView(bytes.buffer);
  const result = libibumad().umad_get_ca(toCString(name), bytes);
  if (result < 0) throw new IbtoolError(`cannot read device ${name}: ${errnoText(Math.abs(result))}`);
  const pointers = new Deno.UnsafePointerView(Deno.UnsafePointer.of(bytes)!);
  const ports = Array.from({ length: MAX_PORTS }, (_, index) => pointers.getPointer(CA.ports + 8 * index))
    .flatMap((pointer) => pointer ? [readPort(name, pointer)] : []);
  libibumad().umad_release_ca(bytes);
  return {
    name,
    nodeType: view.getUint32(CA.node_type, true),
    model: cString(bytes.subarray(CA.ca_type, CA.hw_ver)),
    firmwareVersion: cString(bytes.subarray(CA.fw_ver, CA.ca_type)),
    hardwareVersion: cString(bytes.subarray(CA.hw_ver, CA.hw_ver + NAME_BYTES)),
    nodeGuid: view.getBigUint64(CA.node_guid),
    systemGuid: view.getBigUint64(CA.system_guid),
    ports,
  };
}

function readPort(device: string, pointer: Deno.PointerObject): LocalPort {
  const bytes = new Uint8Array(PORT.sizeof);
  const view = new DataView(bytes.buffer);
  const source = new Deno.UnsafePointerView(pointer);
  source.copyInto(bytes);
  const word = (offset: number): number => view.getUint32(offset, true);
  const pkeys = new Uint16Array(word(PORT.pkeys_size));
  if (pkeys.length) Deno.UnsafePointerView.copyInto(source.getPointer(PORT.pkeys)!, pkeys);
  return {
    device,
    number: word(PORT.portnum),
    guid: view.getBigUint64(PORT.port_guid),
    gidPrefix: view.getBigUint64(PORT.gid_prefix),
    lid: word(PORT.base_lid),
    lmc: word(PORT.lmc),
    smLid: word(PORT.sm_lid),
    smSl: word(PORT.sm_sl),
    state: word(PORT.state),
    physicalState: word(PORT.phys_state),
    rate: word(PORT.rate),
    capabilityMask: view.getUint32(PORT.capmask),
    pkeys: [...pkeys],
    linkLayer: cString(bytes.subarray(PORT.link_layer, PORT.link_layer + NAME_BYTES)),
  };
}
