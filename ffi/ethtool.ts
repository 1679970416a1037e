/** What `ethtool` reads of a network interface. None of these requests needs privileges. */
import { lazy } from "../base/lazy.ts";
import { cString } from "../base/text.ts";
import { toCString } from "./libc.ts";

const SYMBOLS = {
  // (int domain, int type, int protocol)
  socket: { parameters: ["i32", "i32", "i32"], result: "i32" },
  // (int fd, unsigned long request, struct ifreq *)
  ioctl: { parameters: ["i32", "usize", "buffer"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

export const ETHTOOL_CONSTANTS = {
  AF_INET: 2,
  SOCK_DGRAM: 2,
  SIOCETHTOOL: 0x8946,
  IFNAMSIZ: 16,
  ETHTOOL_GPAUSEPARAM: 0x12,
  ETHTOOL_GSTRINGS: 0x1b,
  ETHTOOL_GSTATS: 0x1d,
  ETHTOOL_GSSET_INFO: 0x37,
  ETHTOOL_GFECPARAM: 0x50,
  ETH_SS_STATS: 1,
  ETH_GSTRING_LEN: 32,
  ETHTOOL_FEC_NONE: 1,
  ETHTOOL_FEC_OFF: 4,
  ETHTOOL_FEC_RS: 8,
  ETHTOOL_FEC_BASER: 16,
  ETHTOOL_FEC_LLRS: 32,
} as const;

export const ETHTOOL_LAYOUTS = {
  "struct ifreq": { ifr_data: 16, sizeof: 40 },
  "struct ethtool_pauseparam": { rx_pause: 8, tx_pause: 12, sizeof: 16 },
  "struct ethtool_fecparam": { active_fec: 4, sizeof: 16 },
  "struct ethtool_sset_info": { sset_mask: 8, data: 16 },
  "struct ethtool_gstrings": { string_set: 4, len: 8, data: 12 },
  "struct ethtool_stats": { n_stats: 4, data: 8 },
} as const;

const C = ETHTOOL_CONSTANTS;
const {
  "struct ifreq": IFREQ,
  "struct ethtool_pauseparam": PAUSE,
  "struct ethtool_fecparam": FEC,
  "struct ethtool_sset_info": SETS,
  "struct ethtool_gstrings": STRINGS,
  "struct ethtool_stats": STATS,
} = ETHTOOL_LAYOUTS;

const FEC_NAMES = [
  [C.ETHTOOL_FEC_RS, "RS"],
  [C.ETHTOOL_FEC_LLRS, "LLRS"],
  [C.ETHTOOL_FEC_BASER, "BaseR"],
  [C.ETHTOOL_FEC_OFF, "Off"],
  [C.ETHTOOL_FEC_NONE, "None"],
] as const;

/**
 * Older kernels write as many statistics as there are, whatever the buffer holds, and there are more as soon as
 * someone adds queues. Pages that stay untouched cost nothing.
 */
const SPARE_STATISTICS = 1 << 16;

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** The buffer as the kernel has filled it; undefined if the interface is gone, or its driver lacks the command. */
function request(
  name: string,
  command: number,
  bytes: number,
  words: Readonly<Record<number, number>> = {},
): DataView | undefined {
  const data = new Uint8Array(bytes);
  const view = new DataView(data.buffer);
  view.setUint32(0, command, true);
  for (const [offset, word] of Object.entries(words)) view.setUint32(Number(offset), word, true);
  const ifreq = new Uint8Array(IFREQ.sizeof);
  ifreq.set(toCString(name).subarray(0, C.IFNAMSIZ));
  const address = BigInt(Deno.UnsafePointer.value(Deno.UnsafePointer.of(data)));
  new DataView(ifreq.buffer).setBigUint64(IFREQ.ifr_data, address, true);
  const socket = libc().socket(C.AF_INET, C.SOCK_DGRAM, 0);
  const result = libc().ioctl(socket, BigInt(C.SIOCETHTOOL), ifreq);
  libc().close(socket);
  return result < 0 ? undefined : view;
}

/** Whether the link obeys (`rx`) and sends (`tx`) pause frames for all its traffic. */
export type GlobalPause = { readonly rx: boolean; readonly tx: boolean };

export function readPause(name: string): GlobalPause | undefined {
  const reply = request(name, C.ETHTOOL_GPAUSEPARAM, PAUSE.sizeof);
  return reply && {
    rx: reply.getUint32(PAUSE.rx_pause, true) !== 0,
    tx: reply.getUint32(PAUSE.tx_pause, true) !== 0,
  };
}

/** The active mode of forward error correction, as ethtool names it. */
export function readFec(name: string): string | undefined {
  const active = request(name, C.ETHTOOL_GFECPARAM, FEC.sizeof)?.getUint32(FEC.active_fec, true) ?? 0;
  return FEC_NAMES.find(([bit]) => active & bit)?.[1];
}

/** Those statistics of `ethtool -S` whose names match. There are none if their number changes meanwhile. */
export function readStatistics(name: string, wanted: RegExp): Map<string, bigint> {
  const statistics = new Map<string, bigint>();
  const sets = request(name, C.ETHTOOL_GSSET_INFO, SETS.data + 4, { [SETS.sset_mask]: 1 << C.ETH_SS_STATS });
  const count = sets?.getUint32(SETS.data, true);
  if (!count) return statistics;
  const room = count + SPARE_STATISTICS;
  const names = request(name, C.ETHTOOL_GSTRINGS, STRINGS.data + room * C.ETH_GSTRING_LEN, {
    [STRINGS.string_set]: C.ETH_SS_STATS,
  });
  const values = request(name, C.ETHTOOL_GSTATS, STATS.data + room * 8);
  if (names?.getUint32(STRINGS.len, true) !== count || values?.getUint32(STATS.n_stats, true) !== count) {
    return statistics;
  }
  for (let index = 0; index < count; index++) {
    const at = STRINGS.data + index * C.ETH_GSTRING_LEN;
    const label = cString(new Uint8Array(names.buffer, at, C.ETH_GSTRING_LEN));
    if (wanted.test(label)) statistics.set(label, values.getBigUint64(STATS.data + 8 * index, true));
  }
  return statistics;
}
