import { InputError } from "../../base/errors.ts";
import { hex, hexToBytes } from "../../base/text.ts";

export const DEFAULT_SUBNET_PREFIX = 0xfe80n << 48n;

/** The shortest form of an IPv6 address. The URL parser is the runtime's only reader of them. */
function shortest(address: string): string {
  return new URL(`ws://[${address}]`).hostname.slice(1, -1);
}

export function gidText(bytes: Uint8Array): string {
  const groups = Array.from({ length: 8 }, (_, group) => hex(bytes[2 * group] << 8 | bytes[2 * group + 1]));
  return shortest(groups.join(":"));
}

export function parseGid(text: string): Uint8Array {
  if (!/^[0-9a-f:.]+$/i.test(text) || !URL.canParse(`ws://[${text}]`)) {
    throw new InputError(`"${text}" is not a GID; write it as fe80::2:c903:a1:b2c3`);
  }
  const [head, tail = []] = shortest(text).split("::").map((part) => part ? part.split(":") : []);
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return hexToBytes(groups.map((group) => group.padStart(4, "0")).join(""))!;
}

/** The GID of a port GUID within a subnet. */
export function gidOf(prefix: bigint, guid: bigint): string {
  return shortest((hex(prefix, 16) + hex(guid, 16)).match(/.{4}/g)!.join(":"));
}

export function guidOfGid(gid: string): bigint {
  return new DataView(parseGid(gid).buffer).getBigUint64(8);
}
