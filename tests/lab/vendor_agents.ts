/**
 * Vendor agents for the model, which by itself only replays the vendor attributes that a snapshot holds. These
 * answer for the nodes that have been given a simulated device. What such a device does is our reading of the
 * requests, not a real device's behaviour.
 */
import type { AgentAnswer, Delivery } from "../../fabric/model/agent.ts";
import type { FabricModel } from "../../fabric/model/model.ts";
import type { FabricNode } from "../../fabric/topology/topology.ts";
import { BASEBOARD, ReadVpd, WriteVpd } from "../../mad/vendor/baseboard.ts";
import * as vs from "../../mad/vendor/mellanox/attributes.ts";
import { CONFIG_SPACE, ConfigSpaceAccess } from "../../mad/vendor/mellanox/config_space.ts";
import { Method, Status } from "../../mad/wire/classes.ts";
import { uint64 } from "../../mad/wire/field.ts";
import type { Attribute, Fields } from "../../mad/wire/layout.ts";

const SECTOR_BYTES = 0x10000;

/** Sparse bytes, which read as `blank` until written. */
export class Memory {
  readonly #bytes = new Map<number, number>();

  constructor(readonly blank = 0) {}

  read(address: number, size: number): Uint8Array {
    return Uint8Array.from({ length: size }, (_, index) => this.#bytes.get(address + index) ?? this.blank);
  }

  write(address: number, bytes: Uint8Array): void {
    bytes.forEach((byte, index) => this.#bytes.set(address + index, byte));
  }

  erase(address: number, size: number): void {
    for (const at of this.#bytes.keys()) if (at >= address && at < address + size) this.#bytes.delete(at);
  }
}

export class SimulatedDevice {
  readonly flash: Memory = new Memory(0xff);
  isFlashOpen = false;
  resets = 0;
  info: Partial<vs.GeneralInfo> = {};
  /** Requests of classes 0x09 and 0x0a with another key go unanswered. */
  vendorKey = 0n;
  readonly #spaces = new Map<string, Memory>();

  /** `cr`, `cpu`, `gpio`, `mirror`, `i2c PORT DEVICE` or `vpd SELECTOR`, with the numbers in decimal. */
  space(name: string): Memory {
    if (!this.#spaces.has(name)) this.#spaces.set(name, new Memory());
    return this.#spaces.get(name)!;
  }
}

/** Makes the model answer the three vendor classes for the nodes that `deviceOf` knows. */
export function plugVendorDevices(
  model: FabricModel,
  deviceOf: (node: FabricNode) => SimulatedDevice | undefined,
): void {
  const agents = [[CONFIG_SPACE, configSpace], [vs.VENDOR_SPECIFIC, vendorSpecific], [
    BASEBOARD,
    baseboard,
  ]] as const;
  for (const [{ id, key }, agent] of agents) {
    model.agents.set(id, (delivery) => {
      const device = deviceOf(delivery.port.node);
      if (!device) return "not-captured";
      const isLockedOut = key?.name === "vendorKey" &&
        uint64({ at: 8 * key.offset }).get(delivery.mad) !== device.vendorKey;
      return isLockedOut ? "silent" : agent(device, delivery);
    });
  }
}

/** Reads or writes `size` bytes, which lie at `dataAt` in the request. */
function access(
  memory: Memory,
  address: number,
  size: number,
  dataAt: number,
  { method, data }: Delivery,
): AgentAnswer {
  if (dataAt + size > data.length) return Status.BadValue;
  const reply = data.slice();
  if (method === Method.Set) memory.write(address, data.subarray(dataAt, dataAt + size));
  reply.set(memory.read(address, size), dataAt);
  return reply;
}

function dataAt({ fields }: Attribute<Fields>): number {
  return fields.data.at / 8;
}

function configSpace(device: SimulatedDevice, delivery: Delivery): AgentAnswer {
  const { attributeId, modifier } = delivery;
  if (attributeId !== ConfigSpaceAccess.id) return Status.BadAttribute;
  return access(device.space("cr"), (modifier >>> 24) << 16 | modifier & 0xffff, 4, 0, delivery);
}

function baseboard(device: SimulatedDevice, delivery: Delivery): AgentAnswer {
  if (delivery.attributeId !== (delivery.method === Method.Set ? WriteVpd : ReadVpd).id) {
    return Status.BadAttribute;
  }
  const { selector, offset, size } = ReadVpd.decode(delivery.data);
  return access(device.space(`vpd ${selector}`), offset, size, dataAt(ReadVpd), delivery);
}

function vendorSpecific(device: SimulatedDevice, delivery: Delivery): AgentAnswer {
  switch (delivery.attributeId) {
    case vs.CpuAccess.id:
      return externalPort(device, delivery);
    case vs.Mirror.id:
      return access(device.space("mirror"), 0, 8, 0, delivery);
    case vs.GeneralInfo.id:
      return vs.GeneralInfo.encode(device.info);
    case vs.SoftwareReset.id:
      device.resets++;
      return delivery.data;
    default:
      return flash(device, delivery);
  }
}

function externalPort(device: SimulatedDevice, delivery: Delivery): AgentAnswer {
  const { modifier, data } = delivery;
  if (modifier === vs.ExternalPort.Gpio) return access(device.space("gpio"), 0, data.length, 0, delivery);
  if (modifier === vs.ExternalPort.Cpu) {
    const { address, size } = vs.CpuAccess.decode(data);
    return access(device.space("cpu"), address, size, dataAt(vs.CpuAccess), delivery);
  }
  if (modifier !== vs.ExternalPort.I2c1 && modifier !== vs.ExternalPort.I2c2) return Status.BadValue;
  const { device: id, address, size } = vs.I2cAccess.decode(data);
  return access(device.space(`i2c ${modifier - 1} ${id}`), address, size, dataAt(vs.I2cAccess), delivery);
}

function flash(device: SimulatedDevice, delivery: Delivery): AgentAnswer {
  const { attributeId: id, data } = delivery, { address, size } = vs.FlashRead.decode(data);
  if (id < vs.FlashStart.id || id > vs.FlashErase.id) return Status.BadAttribute;
  if (id === vs.FlashStart.id || id === vs.FlashStop.id) device.isFlashOpen = id === vs.FlashStart.id;
  else if (!device.isFlashOpen) return Status.BadValue;
  else if (id === vs.FlashErase.id) device.flash.erase(address - address % SECTOR_BYTES, SECTOR_BYTES);
  else if (id !== vs.FlashSetBank.id) {
    return access(device.flash, address, size, dataAt(vs.FlashRead), delivery);
  }
  return data;
}
