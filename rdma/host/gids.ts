/** The GID table of a RoCE port, and the entry that programs should use. */
import { hexToBytes } from "../../base/text.ts";
import { ipText } from "../../ffi/socket_address.ts";
import { readSysfs } from "../../ffi/sysfs.ts";
import type { HostPort } from "./ports.ts";

export type Gid = {
  readonly index: number;
  /** As an IPv4 address if it holds one, and otherwise as IPv6. */
  readonly address: string;
  /** Of RoCE. */
  readonly version: 1 | 2;
  readonly netdev?: string;
};

/** The kernel fills the first free entry, so gaps are short, while a table has 256 to 1024 files. */
const LONGEST_GAP = 8;
const EMPTY = /^(fe80|0000)(:0000)+$/;

function isRoutable({ address }: Gid): boolean {
  return !/^(fe80:|169\.254\.)/.test(address);
}

/** RoCE v2 before v1, then IPv4 before IPv6, then the lowest index. Link-local addresses cross no router. */
export function bestGid(gids: readonly Gid[]): Gid | undefined {
  const rank = ({ version, address }: Gid): number => 2 * version + Number(!address.includes(":"));
  return gids.filter(isRoutable).sort((a, b) => rank(b) - rank(a))[0];
}

/**
 * The entries in use; undefined for a port that has no table. Unless `isThorough`, it stops at a long gap once it
 * has a routable entry.
 */
export function readGids({ path }: HostPort, root: string, isThorough: boolean): Gid[] | undefined {
  const gids: Gid[] = [];
  for (let index = 0;; index++) {
    const text = readSysfs(`${path}/gids/${index}`, root);
    if (text === undefined) return index ? gids : undefined;
    const bytes = EMPTY.test(text) ? undefined : hexToBytes(text.replaceAll(":", ""));
    if (bytes?.length === 16) {
      gids.push({
        index,
        address: ipText(bytes).replace(/^::ffff:(?=.*\.)/, ""),
        version: readSysfs(`${path}/gid_attrs/types/${index}`, root) === "RoCE v2" ? 2 : 1,
        netdev: readSysfs(`${path}/gid_attrs/ndevs/${index}`, root),
      });
    } else if (!isThorough && index - (gids.at(-1)?.index ?? 0) === LONGEST_GAP && bestGid(gids)) {
      return gids;
    }
  }
}
