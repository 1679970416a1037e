/** Outputs other than files and the standard streams: descriptors that the shell opened, and FIFOs. */
import { Descriptor, DESCRIPTOR_CONSTANTS } from "../../ffi/descriptors.ts";
import { accessModeOf, isClosedOnExec, OUTPUT_CONSTANTS, writeSome } from "../../ffi/output.ts";
import { UsageError } from "./failures.ts";
import type { Stream } from "./output.ts";
import { interruptible } from "./signals.ts";

/** The runtime's own descriptors take the numbers that the shell left free, and must not be written to. */
export function requireInherited(descriptor: number, path: string): void {
  if (isClosedOnExec(descriptor) || accessModeOf(descriptor) === DESCRIPTOR_CONSTANTS.O_RDONLY) {
    throw new UsageError(`${path} is not open for writing`);
  }
}

/** Opening its path anew would lose the position that it shares with the shell, and fails for a socket. */
export function descriptorStream(descriptor: number): Stream {
  const stream: Stream = { writeSync: (bytes) => writeSome(descriptor, bytes), isTerminal: () => false };
  return interruptible(stream, descriptor);
}

/** Waits for a reader. */
export function openFifo(path: string): Stream & Disposable {
  const fifo = Descriptor.open(path, OUTPUT_CONSTANTS.O_WRONLY);
  return { ...descriptorStream(fifo.number), [Symbol.dispose]: () => fifo[Symbol.dispose]() };
}
