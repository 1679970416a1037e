/** The kernel's files on RDMA devices, read through the same libc calls as libibumad makes, so that both agree. */
import { lazy } from "../base/lazy.ts";
import { toCString } from "./libc.ts";

export const SYSFS_DEVICES = "/sys/class/infiniband";

const SYMBOLS = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32" },
} as const;
const O_RDONLY = 0;
const PAGE_BYTES = 4096;

// The empty name is the program itself, where a preloaded simulator's calls come before libc's.
const library = lazy(() => Deno.dlopen("", SYMBOLS));
/** Reused, since a port has a file for each of its P_Keys. */
const page = new Uint8Array(PAGE_BYTES);
const decoder = new TextDecoder();

/** The text of a file under {@link SYSFS_DEVICES}, trimmed; undefined if it cannot be read. */
export function readSysfs(path: string, root = SYSFS_DEVICES): string | undefined {
  const { open, read, close } = library().symbols;
  const descriptor = open(toCString(`${root}/${path}`), O_RDONLY);
  if (descriptor < 0) return undefined;
  const length = Number(read(descriptor, page, BigInt(PAGE_BYTES)));
  close(descriptor);
  return length < 0 ? undefined : decoder.decode(page.subarray(0, length)).trim();
}

/** Where a link under {@link SYSFS_DEVICES} leads in the end; undefined if nowhere. */
export function resolveSysfs(path: string, root = SYSFS_DEVICES): string | undefined {
  try {
    return Deno.realPathSync(`${root}/${path}`);
  } catch {
    return undefined;
  }
}

/** The sorted names in a folder under {@link SYSFS_DEVICES}; undefined if it cannot be read. */
export function listSysfs(path = "", root = SYSFS_DEVICES): string[] | undefined {
  try {
    return Array.from(Deno.readDirSync(`${root}/${path}`), ({ name }) => name).sort();
  } catch {
    return undefined;
  }
}
