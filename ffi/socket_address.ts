/** IP addresses as the kernel takes and gives them. */
import { InputError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { cString } from "../base/text.ts";
import { toCString } from "./libc.ts";

const SYMBOLS = {
  // (int family, const char *text, void *address)
  inet_pton: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
  // (int family, const void *address, char *text, socklen_t size)
  inet_ntop: { parameters: ["i32", "buffer", "buffer", "u32"], result: "pointer" },
  if_nametoindex: { parameters: ["buffer"], result: "u32" },
} as const;

export const ADDRESS_CONSTANTS = { AF_INET: 2, AF_INET6: 10, INET6_ADDRSTRLEN: 46 } as const;
export const ADDRESS_LAYOUTS = {
  "struct sockaddr_in": { sin_family: 0, sin_port: 2, sin_addr: 4, sizeof: 16 },
  "struct sockaddr_in6": { sin6_family: 0, sin6_port: 2, sin6_addr: 8, sin6_scope_id: 24, sizeof: 28 },
} as const;

const { AF_INET, AF_INET6, INET6_ADDRSTRLEN } = ADDRESS_CONSTANTS;
const { "struct sockaddr_in": V4, "struct sockaddr_in6": V6 } = ADDRESS_LAYOUTS;

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** Four bytes as IPv4, or sixteen as IPv6, which is also how a GID is written. */
export function ipText(address: Uint8Array): string {
  const text = new Uint8Array(INET6_ADDRSTRLEN);
  libc().inet_ntop(address.length === 4 ? AF_INET : AF_INET6, address.slice(), text, text.length);
  return cString(text);
}

/** Undefined unless the bytes hold an IPv4 or IPv6 socket address. */
export function decodeSocketAddress(bytes: Uint8Array): { address: string; port: number } | undefined {
  const family = bytes[V4.sin_family] | bytes[V4.sin_family + 1] << 8;
  if (family !== AF_INET && family !== AF_INET6) return undefined;
  const [start, length] = family === AF_INET ? [V4.sin_addr, 4] : [V6.sin6_addr, 16];
  if (bytes.length < start + length) return undefined;
  return {
    address: ipText(bytes.subarray(start, start + length)),
    port: bytes[V4.sin_port] << 8 | bytes[V4.sin_port + 1],
  };
}

/** Reads `192.0.2.1`, `2001:db8::1` or `fe80::1%eth0`. Names are not looked up, since that can hang. */
export function encodeSocketAddress(text: string): Uint8Array {
  const [host, zone] = text.trim().replace(/^\[(.*)\]$/, "$1").split("%");
  const family = host.includes(":") ? AF_INET6 : AF_INET;
  const bytes = new Uint8Array(new ArrayBuffer(V6.sizeof));
  const view = new DataView(bytes.buffer);
  const address = bytes.subarray(family === AF_INET ? V4.sin_addr : V6.sin6_addr);
  const isAddress = libc().inet_pton(family, toCString(host), address) === 1;
  if (!isAddress || (zone !== undefined && family === AF_INET)) {
    throw new InputError(`"${text}" is not an IPv4 or IPv6 address; host names are not looked up`);
  }
  view.setUint16(V4.sin_family, family, true);
  if (zone !== undefined) {
    const index = /^\d+$/.test(zone) ? Number(zone) : libc().if_nametoindex(toCString(zone));
    if (!index) throw new InputError(`there is no network interface "${zone}"`);
    view.setUint32(V6.sin6_scope_id, index, true);
  }
  return bytes;
}
