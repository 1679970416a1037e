/** File descriptors, which the runtime does not hand out, and waiting on them. */
import { IbtoolError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { Errno, errnoCell, errnoText, toCString } from "./libc.ts";

const SYMBOLS = {
  // (const char *path, int flags)
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  // (int fd, const void *bytes, size_t count)
  write: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  // (unsigned initial, int flags)
  eventfd: { parameters: ["u32", "i32"], result: "i32" },
  // (struct pollfd *fds, nfds_t count, int timeout_ms), on another thread
  poll: { parameters: ["buffer", "usize", "i32"], result: "i32", nonblocking: true },
} as const;

export const DESCRIPTOR_CONSTANTS = {
  O_RDONLY: 0,
  O_RDWR: 2,
  O_NONBLOCK: 0x800,
  O_CLOEXEC: 0x80000,
  EFD_CLOEXEC: 0x80000,
  POLLIN: 1,
} as const;
export const DESCRIPTOR_LAYOUTS = { "struct pollfd": { fd: 0, events: 4, sizeof: 8 } } as const;

/** What an error number means for one action, where the system's words would not tell an operator. */
export type Reasons = { readonly [name in keyof typeof Errno]?: string };

/** The kernel refused. The message is "cannot ACTION: REASON". */
export class SystemError extends IbtoolError {
  constructor(action: string, readonly errno: number, reasons: Reasons = {}) {
    const known = Object.entries(reasons).find(([name]) => Errno[name as keyof Reasons] === errno);
    super(`cannot ${action}: ${known?.[1] ?? errnoText(errno)}`);
  }
}

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** Makes a call that returns -1 on failure, and makes it again if a signal cut it short. */
export function checked(action: string, call: () => number | bigint, reasons?: Reasons): number {
  const errno = errnoCell();
  for (;;) {
    const result = call();
    const code = errno[0];
    if (result >= 0) return Number(result);
    if (code !== Errno.EINTR) throw new SystemError(action, code, reasons);
  }
}

export class Descriptor implements Disposable {
  static open(path: string, flags: number, reasons?: Reasons): Descriptor {
    const name = toCString(path);
    const all = flags | DESCRIPTOR_CONSTANTS.O_CLOEXEC;
    return new Descriptor(checked(`open ${path}`, () => libc().open(name, all), reasons));
  }

  constructor(readonly number: number) {}

  /** One `write`, as a device file takes a command. */
  write(bytes: Uint8Array<ArrayBuffer>, action: string, reasons?: Reasons): void {
    checked(action, () => libc().write(this.number, bytes, BigInt(bytes.length)), reasons);
  }

  [Symbol.dispose](): void {
    libc().close(this.number);
  }
}

const LONGEST_WAIT_MS = 0x7fffffff;
/** The buffers that another thread is writing to, which the garbage collector must not free. */
const inUse = new Set<Uint8Array>();

/** Sleeps until one of the descriptors has input, the time is up or `signal` aborts. It may wake early. */
export async function sleepUntilReadable(
  descriptors: readonly number[],
  timeoutMs: number,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return;
  const { EFD_CLOEXEC, POLLIN } = DESCRIPTOR_CONSTANTS;
  const POLLFD = DESCRIPTOR_LAYOUTS["struct pollfd"];
  using alarm = new Descriptor(checked("wait for events", () => libc().eventfd(0, EFD_CLOEXEC)));
  const watched = [...descriptors, alarm.number];
  const entries = new DataView(new ArrayBuffer(watched.length * POLLFD.sizeof));
  watched.forEach((descriptor, index) => {
    entries.setInt32(index * POLLFD.sizeof + POLLFD.fd, descriptor, true);
    entries.setInt16(index * POLLFD.sizeof + POLLFD.events, POLLIN, true);
  });
  const ring = (): void => alarm.write(Uint8Array.of(1, 0, 0, 0, 0, 0, 0, 0), "stop waiting");
  signal.addEventListener("abort", ring);
  const bytes = new Uint8Array(entries.buffer);
  inUse.add(bytes);
  const waitMs = Math.min(Math.ceil(Math.max(timeoutMs, 0)), LONGEST_WAIT_MS);
  await libc().poll(bytes, BigInt(watched.length), waitMs);
  inUse.delete(bytes);
  signal.removeEventListener("abort", ring);
}
