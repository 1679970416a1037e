import { InputError } from "./errors.ts";

const decoder = new TextDecoder();

/** Lower-case hex with no prefix, padded with zeros to `digits`. */
export function hex(value: number | bigint, digits = 0): string {
  return value.toString(16).padStart(digits, "0");
}

/** A GUID as every output spells it: `0x` and 16 digits. */
export function guidText(guid: bigint): string {
  return "0x" + hex(guid, 16);
}

const HEX_DIGITS = new TextEncoder().encode("0123456789abcdef");
let hexScratch = new Uint8Array(0);

/** Two digits a byte. It works in a shared buffer, since a snapshot passes hundreds of megabytes through it. */
export function bytesToHex(bytes: Uint8Array): string {
  if (hexScratch.length < 2 * bytes.length) hexScratch = new Uint8Array(2 * bytes.length);
  for (let index = 0; index < bytes.length; index++) {
    hexScratch[2 * index] = HEX_DIGITS[bytes[index] >> 4];
    hexScratch[2 * index + 1] = HEX_DIGITS[bytes[index] & 15];
  }
  return decoder.decode(hexScratch.subarray(0, 2 * bytes.length));
}

/** The value of each ASCII character as a hex digit, or -1. */
const NIBBLES = Int8Array.from({ length: 128 }, (_, code) => {
  const value = parseInt(String.fromCharCode(code), 16);
  return Number.isNaN(value) ? -1 : value;
});

/** Undefined unless the text is pairs of hex digits. `bytes`, if given, has room for exactly the result. */
export function hexToBytes(
  digits: string,
  bytes: Uint8Array = new Uint8Array(digits.length >> 1),
): Uint8Array | undefined {
  if (digits.length !== 2 * bytes.length) return undefined;
  for (let index = 0; index < bytes.length; index++) {
    const high = NIBBLES[digits.charCodeAt(2 * index)] ?? -1;
    const low = NIBBLES[digits.charCodeAt(2 * index + 1)] ?? -1;
    if (high < 0 || low < 0) return undefined;
    bytes[index] = high << 4 | low;
  }
  return bytes;
}

/** The bytes before the first NUL, or all of them. */
function untilNul(bytes: Uint8Array): Uint8Array {
  const end = bytes.indexOf(0);
  return end < 0 ? bytes : bytes.subarray(0, end);
}

/** The UTF-8 text of a NUL-padded field. */
export function cString(bytes: Uint8Array): string {
  return decoder.decode(untilNul(bytes));
}

/** A NUL-padded field as the C tools print it: each byte outside printable ASCII becomes a space. */
export function asciiString(bytes: Uint8Array): string {
  const codes: number[] = [];
  for (let index = 0; index < bytes.length && bytes[index] !== 0; index++) {
    codes.push(bytes[index] < 0x20 || bytes[index] > 0x7e ? 0x20 : bytes[index]);
  }
  return String.fromCharCode(...codes);
}

/** Text that is safe on one line of a terminal: control and direction characters become spaces. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, " ");
}

/** `3 ports`, `1 port`. */
export function counted(count: number, noun: string, plural = noun + "s"): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** An unsigned integer as C spells it (decimal, `0x` hex, octal after a `0`), or undefined. */
export function unsignedOf(text: string): bigint | undefined {
  const digits = text.trim();
  if (/^0[0-7]+$/.test(digits)) return BigInt("0o" + digits);
  return /^(0x[0-9a-f]+|0|[1-9][0-9]*)$/i.test(digits) ? BigInt(digits) : undefined;
}

/** Reads a whole number within bounds. `what` names it in the error. */
export function parseInteger(text: string, what: string, min = 0, max = 0x7fffffff): number {
  const value = unsignedOf(text);
  if (value === undefined || value < min || value > max) {
    throw new InputError(`${what} must be a whole number from ${min} to ${max}, not "${text}"`);
  }
  return Number(value);
}

/** Reads a 64-bit key. The error leaves the text out, since it may be a secret. */
export function parseKey(text: string, what: string): bigint {
  const value = unsignedOf(text);
  if (value === undefined || value >> 64n) {
    throw new InputError(`${what} must be a number of at most 64 bits`);
  }
  return value;
}

/** A GUID as a C integer, as 16 bare hex digits, or in the colon form of sysfs; otherwise undefined. */
export function guidOf(text: string): bigint | undefined {
  const bare = text.trim().replace(/:(?=[0-9a-f]{2})/gi, "");
  const isDecimal = /^[1-9][0-9]*$/.test(text.trim());
  const isBareHex = /^[0-9a-f]{16}$/i.test(bare) && !isDecimal;
  const value = isBareHex ? BigInt("0x" + bare) : unsignedOf(text);
  return value === undefined || value >> 64n ? undefined : value;
}

export function parseGuid(text: string): bigint {
  const guid = guidOf(text);
  if (guid === undefined) throw new InputError(`"${text}" is not a GUID; write it as 0x0002c90300a1b2c3`);
  return guid;
}
