/** Writing to a descriptor by its number, which the runtime allows only for the standard ones. */
import { lazy } from "../base/lazy.ts";
import { sleepSync } from "../base/time.ts";
import { Errno, errnoCell, errnoText } from "./libc.ts";

const SYMBOLS = {
  // (int fd, int command)
  fcntl: { parameters: ["i32", "i32"], result: "i32" },
  // (int fd, const void *bytes, size_t count)
  write: { parameters: ["i32", "buffer", "usize"], result: "isize" },
} as const;

export const OUTPUT_CONSTANTS = { O_WRONLY: 1, O_ACCMODE: 3, F_GETFD: 1, F_GETFL: 3, FD_CLOEXEC: 1 } as const;

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** Also true of a number that is not open. No inherited descriptor has this flag. */
export function isClosedOnExec(descriptor: number): boolean {
  return (libc().fcntl(descriptor, OUTPUT_CONSTANTS.F_GETFD) & OUTPUT_CONSTANTS.FD_CLOEXEC) !== 0;
}

export function accessModeOf(descriptor: number): number {
  return libc().fcntl(descriptor, OUTPUT_CONSTANTS.F_GETFL) & OUTPUT_CONSTANTS.O_ACCMODE;
}

/** Returns how many bytes were written, which is 0 if it must be tried again. */
export function writeSome(descriptor: number, bytes: Uint8Array): number {
  const errno = errnoCell();
  const count = libc().write(descriptor, bytes as Uint8Array<ArrayBuffer>, BigInt(bytes.length));
  const code = errno[0];
  if (count >= 0) return Number(count);
  if (code !== Errno.EINTR && code !== Errno.EAGAIN) throw new Error(errnoText(code));
  sleepSync(1);
  return 0;
}
