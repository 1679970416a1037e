import { IbtoolError } from "../base/errors.ts";
import { writeAll } from "../base/writing.ts";
import { lazy } from "../base/lazy.ts";

const SYMBOLS = {
  __errno_location: { parameters: [], result: "pointer" },
  strerror: { parameters: ["i32"], result: "pointer" },
  // (const char *name, unsigned flags)
  memfd_create: { parameters: ["buffer", "u32"], result: "i32", optional: true },
  // (struct pollfd *fds, nfds_t count, int timeout_ms)
  poll: { parameters: ["buffer", "u32", "i32"], result: "i32" },
  getpass: { parameters: ["buffer"], result: "pointer" },
} as const;

export const Errno = {
  EPERM: 1,
  ENOENT: 2,
  EINTR: 4,
  EIO: 5,
  EAGAIN: 11,
  EACCES: 13,
  EBUSY: 16,
  EEXIST: 17,
  ENODEV: 19,
  EINVAL: 22,
  ENFILE: 23,
  ENOSPC: 28,
  EPIPE: 32,
  ENODATA: 61,
  EPROTONOSUPPORT: 93,
  EOPNOTSUPP: 95,
  EADDRNOTAVAIL: 99,
  ENETUNREACH: 101,
  ENOBUFS: 105,
  ETIMEDOUT: 110,
} as const;

const MFD_CLOEXEC = 1;
const POLLIN = 1;
const POLLOUT = 4;

const encoder = new TextEncoder();

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** A NUL-terminated copy, for a `const char *` parameter. */
export function toCString(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text + "\0");
}

/** A live view of this thread's errno. Take it before the call, and read index 0 straight after. */
export const errnoCell: () => Int32Array = lazy(() =>
  new Int32Array(Deno.UnsafePointerView.getArrayBuffer(libc().__errno_location()!, 4))
);

export function errnoText(errno: number): string {
  return Deno.UnsafePointerView.getCString(libc().strerror(errno)!);
}

/** Puts bytes in an anonymous file that lasts as long as the process, and returns its path. */
export function memoryFile(name: string, bytes: Uint8Array): string {
  const descriptor = libc().memfd_create?.(toCString(name), MFD_CLOEXEC) ?? -1;
  if (descriptor < 0) {
    throw new IbtoolError(`cannot unpack ${name}: memfd_create needs glibc 2.27 and Linux 3.17`);
  }
  const path = `/proc/self/fd/${descriptor}`;
  using file = Deno.openSync(path, { write: true });
  writeAll(file, bytes);
  return path;
}

/** Waits for input, and returns the index of a descriptor that has some, or -1. */
export function firstReadable(descriptors: readonly number[], timeoutMs: number): number {
  // struct pollfd is an int, then the events and the returned events as two shorts.
  const entries = Int32Array.from(descriptors.flatMap((descriptor) => [descriptor, POLLIN]));
  if (libc().poll(entries, descriptors.length, timeoutMs) <= 0) return -1;
  return descriptors.findIndex((_, index) => entries[2 * index + 1] >>> 16 !== 0);
}

/** Whether a short write would return at once, if only with an error. Waits so long for that, or until a signal. */
export function isWritable(descriptor: number, timeoutMs: number): boolean {
  return libc().poll(Int32Array.of(descriptor, POLLOUT), 1, timeoutMs) > 0;
}

/** Asks on the terminal without echo; with no terminal, reads a line of standard input. */
export function promptSecret(prompt: string): string {
  const answer = libc().getpass(toCString(prompt));
  return answer ? Deno.UnsafePointerView.getCString(answer) : "";
}
