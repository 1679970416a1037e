/** Where registers are kept in a store, how they are scrubbed, and how they are read back. */
import { cString } from "../../base/text.ts";
import { AccessRegister, GeneralInfo, VendorCapability } from "../../mad/vendor/mellanox/attributes.ts";
import { hasCapabilityMask } from "../../mad/vendor/mellanox/devices.ts";
import { type Register, REGISTER_OFFSET } from "../../mad/vendor/mellanox/register.ts";
import { PortMapping, registerIn, REGISTERS } from "../../mad/vendor/mellanox/registers.ts";
import type { Fields, Values } from "../../mad/wire/layout.ts";
import type { Arrival, Disguise, Stored } from "../capture/source.ts";
import type { Answer, AttributeStore, Key } from "../capture/store.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { STORED_GENERAL_INFO } from "./vendor_class.ts";

/** The block number and the words that choose what a register gives. */
const CHOOSING_BYTES = 16;
/** No answer is kept under this page. */
const UNLISTED_PAGE = 0xffff;
/** Quantum-3 has the most. */
const MAX_LOCAL_PORT = 148;

export function registerKey({ id, page }: Register, index = 0): Key {
  return { modifier: id, port: index, page };
}

/** A request that is not one of ours, as for a second block, must not be replayed the answer to one that is. */
function keyOf({ modifier, data = new Uint8Array(AccessRegister.bytes) }: Arrival): Key {
  const register = registerIn(modifier, data);
  if (!register) return { modifier, page: UNLISTED_PAGE };
  const index = register.indexIn(data);
  const ours = register.request(index);
  const isOurs = data === ours || ours.subarray(0, CHOOSING_BYTES).every((byte, at) => byte === data[at]);
  return isOurs ? registerKey(register, index) : { modifier, page: UNLISTED_PAGE };
}

export function anonymousSerial(serial: string, disguise: Disguise): string {
  return serial.trim() && `SN${disguise.word(serial.trim()).toUpperCase()}`;
}

/** Only the fields that we know are kept, since the rest hold such things as the chip's MAC address. */
function scrub(bytes: Uint8Array, disguise: Disguise, { modifier, page }: Required<Key>): void {
  const register = REGISTERS.find((known) => known.id === modifier && known.page === page);
  const values = register?.decode(bytes, REGISTER_OFFSET);
  bytes.fill(0);
  if (!register || !values) return;
  const encoder = new TextEncoder();
  for (const [name, value] of Object.entries(values)) {
    // Bytes that are not UTF-8 would come back longer than their field.
    if (typeof value === "string") values[name] = value.replaceAll("\ufffd", "?");
  }
  if (typeof values.serial === "string") values.serial = anonymousSerial(values.serial, disguise);
  if (Array.isArray(values.serials)) {
    values.serials = values.serials.map((serial) =>
      encoder.encode(anonymousSerial(cString(serial), disguise))
    );
  }
  register.encode(values, bytes.subarray(REGISTER_OFFSET));
}

/** What every source of registers keeps. */
export const STORED_REGISTERS: readonly Stored[] = [
  STORED_GENERAL_INFO,
  { attribute: AccessRegister, keyOf, scrub },
];

export function registerAnswer(
  store: AttributeStore,
  node: FabricNode,
  register: Register,
  index = 0,
): Answer | undefined {
  return store.answer(node, AccessRegister, registerKey(register, index));
}

export function storedRegister<F extends Fields>(
  store: AttributeStore,
  node: FabricNode,
  register: Register<F>,
  index = 0,
): Values<F> | undefined {
  const answer = registerAnswer(store, node, register, index);
  return answer instanceof Uint8Array ? register.decode(answer, REGISTER_OFFSET) : undefined;
}

/** Changes these fields of a register, and makes it if the node has none. */
export function storeRegister<F extends Fields>(
  store: AttributeStore,
  node: FabricNode,
  register: Register<F>,
  values: Partial<Values<F>>,
  index = 0,
): void {
  const known = store.get(node, AccessRegister, registerKey(register, index));
  if (known) register.encode(values, known.subarray(REGISTER_OFFSET));
  else store.set(node, AccessRegister, registerKey(register, index), register.image(index, values));
}

export function offersRegisters(store: AttributeStore, node: FabricNode): boolean {
  const info = store.get(node, GeneralInfo);
  return info !== undefined &&
    (GeneralInfo.fields.capabilityMask.get(info)[0] & VendorCapability.AccessRegister) !== 0;
}

/** Whether a file gave the node's GeneralInfo without the mask that says what it offers. */
export function lacksCapabilityMask(store: AttributeStore, node: FabricNode): boolean {
  const info = store.get(node, GeneralInfo);
  return info !== undefined && hasCapabilityMask(node.deviceId) &&
    !GeneralInfo.fields.capabilityMask.get(info).some(Boolean);
}

export function lastLocalPort({ portCount }: FabricNode): number {
  return Math.max(MAX_LOCAL_PORT, portCount);
}

/** The local port of each port of a node, as far as it is known. An adapter has no PLIB, and needs none. */
export function storedLocalPorts(store: AttributeStore, node: FabricNode): Map<FabricPort, number> {
  if (!node.isSwitch) {
    return new Map(node.externalPorts.map((port) => [port, port.planes.length > 1 ? 1 : port.number]));
  }
  const localPorts = new Map<FabricPort, number>();
  for (let local = 1; local <= lastLocalPort(node) && localPorts.size < node.portCount; local++) {
    const ibPort = storedRegister(store, node, PortMapping, local)?.ibPort;
    const port = ibPort ? node.ports[ibPort] : undefined;
    if (port && !localPorts.has(port)) localPorts.set(port, local);
  }
  return localPorts;
}

/** The numbers of the bits that are set. */
export function bitsOf(mask: number | bigint): number[] {
  return [...mask.toString(2)].reverse().flatMap((digit, bit) => digit === "1" ? bit : []);
}

export function signed16(value: number): number {
  return value << 16 >> 16;
}
