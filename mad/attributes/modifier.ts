import { InputError } from "../../base/errors.ts";
import type { AttributeSpec } from "../wire/layout.ts";
import { MlnxExtPortInfo, PortInfo } from "./port_info.ts";
import { PortInfoExtended } from "./port_info_extended.ts";
import * as tables from "./tables.ts";

/** Which instance of an attribute is meant. What is left out is 0. */
export interface Where {
  /** For PortInfo, and for a switch's P_Key, SL-to-VL (as the output port) and VL arbitration tables. */
  readonly port?: number;
  /** For a switch's SL-to-VL table. */
  readonly inputPort?: number;
  /** For GUIDInfo and the P_Key, VL arbitration and forwarding tables. */
  readonly block?: number;
  /** For the multicast forwarding table: which 16 ports. */
  readonly position?: number;
  /** The attribute modifier itself. The other members are added to it. */
  readonly modifier?: number;
}

type Placing = Partial<Record<keyof Where, readonly [shift: number, bits: number]>>;

const PLACINGS = new Map<AttributeSpec, Placing>([
  [PortInfo, { port: [0, 8] }],
  [MlnxExtPortInfo, { port: [0, 8] }],
  [PortInfoExtended, { port: [0, 8] }],
  [tables.GuidInfo, { block: [0, 5] }],
  [tables.PKeyTable, { port: [16, 8], block: [0, 11] }],
  [tables.SlToVlTable, { port: [0, 8], inputPort: [8, 8] }],
  [tables.VlArbitrationTable, { port: [0, 8], block: [16, 3] }],
  [tables.LinearForwardingTable, { block: [0, 10] }],
  [tables.MulticastForwardingTable, { block: [0, 9], position: [28, 4] }],
]);

/** The members of {@link Where} that an attribute takes, and their bits in the modifier. */
export function placingOf(attribute: AttributeSpec): Placing {
  return { ...PLACINGS.get(attribute), modifier: [0, 32] };
}

export function modifierOf(attribute: AttributeSpec, where: Where): number {
  const placing = placingOf(attribute);
  let modifier = 0;
  for (const [key, value = 0] of Object.entries(where)) {
    if (!Object.hasOwn(placing, key)) {
      throw new InputError(
        `${attribute.name} is chosen by ${Object.keys(placing).join(", ")}, not by ${key}`,
      );
    }
    const [shift, bits] = placing[key as keyof Where]!;
    if (!Number.isInteger(value) || value < 0 || value >= 2 ** bits) {
      throw new InputError(
        `the ${key} of ${attribute.name} must be from 0 to ${2 ** bits - 1}, not ${value}`,
      );
    }
    modifier |= value << shift;
  }
  return modifier >>> 0;
}

/** In PortInfo's modifier: the sender knows of extended speeds. Without it, a port ignores what is written to them. */
export const EXTENDED_SPEEDS_MODIFIER = 0x80000000;
