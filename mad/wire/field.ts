/** The kinds of field that a layout is made of. Offsets count bits from the start, as the specification does. */
import { InputError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import {
  bytesToHex,
  cString,
  hex,
  hexToBytes,
  parseInteger,
  printable,
  unsignedOf,
} from "../../base/text.ts";
import { gidText, parseGid } from "./gid.ts";

export type Json = string | number | boolean | null | undefined | readonly Json[] | {
  readonly [key: string]: Json;
};

export interface FieldSpec {
  readonly at: number;
  /** The classic name. A field without one is left out of dumps. */
  readonly label?: string;
  /** Its bit, or bits, in a subnet administration component mask. */
  readonly component?: number | readonly number[];
  /** A key: hidden in dumps and JSON unless asked for. */
  readonly secret?: boolean;
  /** For a field that only newer devices have: whether the rest of the structure says that this one does. */
  readonly dumpedIf?: (structure: Readonly<Record<string, unknown>>) => boolean;
}

export interface Field<T> extends FieldSpec {
  readonly bits: number;
  /** Reads the field from a structure that starts at byte `base`. */
  get(bytes: Uint8Array, base?: number): T;
  /** Throws if the value does not fit. */
  set(bytes: Uint8Array, value: T, base?: number): void;
  /** As the classic tools print it. */
  format(value: T): string;
  json(value: T): Json;
  /** Reads a value as a user types it. */
  parse(text: string): T;
}

/** `decimal` is the default. `hex` pads to the field's width in bytes. */
export type Format<T> = "decimal" | "hex" | ((value: T) => string);

function formatter<T extends number | bigint>(
  format: Format<T> | undefined,
  bits: number,
): (value: T) => string {
  if (typeof format === "function") return format;
  return format === "hex" ? (value) => "0x" + hex(value, Math.ceil(bits / 8) * 2) : String;
}

function misfit(spec: FieldSpec, room: string, value: unknown): InputError {
  return new InputError(
    `${spec.label ?? "the field"} holds ${room}${spec.secret ? "" : `, which ${value} does not fit`}`,
  );
}

function readBits(bytes: Uint8Array, at: number, bits: number): number {
  let value = bytes[at >> 3] & (0xff >> (at & 7));
  const end = at + bits;
  const last = (end - 1) >> 3;
  for (let index = (at >> 3) + 1; index <= last; index++) value = value * 256 + bytes[index];
  return (end & 7) === 0 ? value : Math.floor(value / (256 >> (end & 7)));
}

/** Most fields lie within one byte, or fill two, and a sweep reads hundreds of thousands of them. */
function reader(at: number, bits: number): Field<number>["get"] {
  const index = at >> 3;
  const shift = 8 - (at & 7) - bits;
  const mask = (1 << bits) - 1;
  if (shift >= 0) return (bytes, base = 0) => bytes[base + index] >> shift & mask;
  if (bits === 16 && shift === -8) {
    return (bytes, base = 0) => bytes[base + index] << 8 | bytes[base + index + 1];
  }
  return (bytes, base = 0) => readBits(bytes, at + 8 * base, bits);
}

function writeBits(bytes: Uint8Array, at: number, bits: number, value: number): void {
  let end = at + bits;
  let rest = value;
  while (end > at) {
    const index = (end - 1) >> 3;
    const shift = -end & 7;
    const count = Math.min(8 - shift, end - at);
    const mask = ((1 << count) - 1) << shift;
    bytes[index] = (bytes[index] & ~mask) | ((rest << shift) & mask);
    rest >>>= count;
    end -= count;
  }
}

/** As {@link reader}: a large file sets millions of fields. */
function writer(at: number, bits: number): (bytes: Uint8Array, value: number, base: number) => void {
  const index = at >> 3;
  const shift = 8 - (at & 7) - bits;
  if (shift < 0) return (bytes, value, base) => writeBits(bytes, at + 8 * base, bits, value);
  const others = ~((1 << bits) - 1 << shift);
  return (bytes, value, base) => {
    bytes[base + index] = bytes[base + index] & others | value << shift;
  };
}

/** An unsigned number of up to 32 bits. */
export function uint(spec: FieldSpec & { bits: number; format?: Format<number> }): Field<number> {
  const { at, bits } = spec;
  const max = 2 ** bits - 1;
  const write = writer(at, bits);
  return {
    ...spec,
    get: reader(at, bits),
    set(bytes, value, base = 0): void {
      if (!Number.isInteger(value) || value < 0 || value > max) throw misfit(spec, `${bits} bits`, value);
      write(bytes, value, base);
    },
    format: formatter(spec.format, bits),
    json: (value) => value,
    parse: (text) => parseInteger(text, spec.label ?? "the value", 0, max),
  };
}

const wide = new DataView(new ArrayBuffer(8));

/** 64 bits on a byte boundary. Hex by default; a `decimal` one is a counter, and is decimal in JSON too. */
export function uint64(spec: FieldSpec & { format?: Format<bigint> }): Field<bigint> {
  const start = spec.at >> 3;
  return {
    ...spec,
    bits: 64,
    get(bytes, base = 0): bigint {
      for (let index = 0; index < 8; index++) wide.setUint8(index, bytes[base + start + index]);
      return wide.getBigUint64(0);
    },
    set(bytes, value, base = 0): void {
      if (BigInt.asUintN(64, BigInt(value)) !== BigInt(value)) throw misfit(spec, "64 bits", value);
      wide.setBigUint64(0, BigInt(value));
      for (let index = 0; index < 8; index++) bytes[base + start + index] = wide.getUint8(index);
    },
    format: formatter(spec.format ?? "hex", 64),
    json: formatter(spec.format === "decimal" ? "decimal" : "hex", 64),
    parse(text): bigint {
      const value = unsignedOf(text);
      if (value === undefined || value >> 64n) throw misfit(spec, "a number of 64 bits", `"${text}"`);
      return value;
    },
  };
}

/** Raw bytes, as hex digits in dumps and JSON. A shorter value is padded with zeros. */
export function octets(spec: FieldSpec & { bytes: number }): Field<Uint8Array> {
  const start = spec.at >> 3;
  const end = start + spec.bytes;
  return {
    ...spec,
    bits: 8 * spec.bytes,
    get: (bytes, base = 0) => bytes.slice(base + start, base + end),
    set(bytes, value, base = 0): void {
      if (value.length > spec.bytes) throw misfit(spec, `${spec.bytes} bytes`, `a value of ${value.length}`);
      bytes.fill(0, base + start, base + end).set(value, base + start);
    },
    format: bytesToHex,
    json: bytesToHex,
    parse(text): Uint8Array {
      const bytes = hexToBytes(text.replace(/^0x|[\s:]/gi, ""));
      if (!bytes) throw misfit(spec, "pairs of hex digits", `"${text}"`);
      return bytes;
    },
  };
}

/** NUL-padded UTF-8, which may fill the field. */
export function text(spec: FieldSpec & { bytes: number }): Field<string> {
  const raw = octets(spec);
  return {
    ...raw,
    get: (bytes, base) => cString(raw.get(bytes, base)),
    set: (bytes, value, base) => raw.set(bytes, new TextEncoder().encode(value), base),
    format: printable,
    json: (value) => value,
    parse: (typed) => typed,
  };
}

/** A GID, held as the text of an IPv6 address. */
export function gid(spec: FieldSpec): Field<string> {
  const raw = octets({ ...spec, bytes: 16 });
  return {
    ...raw,
    get: (bytes, base) => gidText(raw.get(bytes, base)),
    set: (bytes, value, base) => raw.set(bytes, parseGid(value), base),
    format: (value) => value,
    json: (value) => value,
    parse: (typed) => gidText(parseGid(typed)),
  };
}

/** `count` values, `stride` bits apart. `element` makes the field of the one at a given bit offset. */
export function list<T>(
  spec: FieldSpec & { count: number; stride: number },
  element: (at: number) => Field<T>,
): Field<T[]> {
  const elements = lazy(() =>
    Array.from({ length: spec.count }, (_, index) => element(spec.at + index * spec.stride))
  );
  return {
    ...spec,
    bits: (spec.count - 1) * spec.stride + element(spec.at).bits,
    get: (bytes, base) => elements().map((field) => field.get(bytes, base)),
    set(bytes, values, base): void {
      if (values.length > spec.count) {
        throw misfit(spec, `${spec.count} entries`, `a list of ${values.length}`);
      }
      values.forEach((value, index) => elements()[index].set(bytes, value, base));
    },
    format: (values) => values.map(elements()[0].format).join(" "),
    json: (values) => values.map(elements()[0].json),
    parse: (typed) => typed.trim().split(/[\s,]+/).map(elements()[0].parse),
  };
}

/** `count` numbers of `bits` each, packed. */
export function uints(
  spec: FieldSpec & { count: number; bits: number; format?: Format<number> },
): Field<number[]> {
  const { bits, label, format } = spec;
  return list({ ...spec, stride: bits }, (at) => uint({ at, bits, label, format }));
}
