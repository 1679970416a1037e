/**
 * When SIGHUP, SIGINT and SIGTERM end the program: not while a file is being replaced, but always while a write
 * waits for a reader. A listener runs only between turns of the event loop, so it cannot end such a wait.
 */
import { sleep } from "../../base/time.ts";
import { isWritable } from "../../ffi/libc.ts";
import { SIGNAL_NUMBERS, SignalAction } from "../../ffi/signals.ts";
import type { Stream } from "./output.ts";

/** A pipe that has room takes this much without waiting. */
const PIPE_BUF = 4096;
/** A reader that makes no room for so long has stalled. Until then, a command that listens ends in its own way. */
const STALL_MS = 500;

/** By signal, the runtime's handler, once it has our listener. */
const deferringActions = new Map<number, SignalAction>();

/** Runs `work` with each signal's action changed, if `change` does so. */
function withActions<T>(
  change: (name: Deno.Signal, signal: number, action: SignalAction) => void,
  work: () => T,
): T {
  const saved = new Map<number, SignalAction>();
  try {
    for (const [name, signal] of Object.entries(SIGNAL_NUMBERS)) {
      const action = SignalAction.of(signal);
      saved.set(signal, action);
      change(name as Deno.Signal, signal, action);
    }
    return work();
  } finally {
    for (const [signal, action] of saved) action.install(signal);
  }
}

function defer(name: Deno.Signal, signal: number, action: SignalAction): void {
  // One that is ignored, as under nohup, or that the command listens for, ends nothing at once.
  if (!action.isDefault) return;
  if (!deferringActions.has(signal)) {
    Deno.addSignalListener(name, () => Deno.exit(128 + signal));
    deferringActions.set(signal, SignalAction.of(signal));
  }
  deferringActions.get(signal)!.install(signal);
}

function makeFatal(_name: Deno.Signal, signal: number, action: SignalAction): void {
  if (action.isCaught) new SignalAction().install(signal);
}

/** A signal that comes during `work` ends the program at the next turn of the event loop. */
export function deferringSignals(work: () => void): void {
  withActions(defer, work);
}

/** Gives a deferred signal its turn. */
export async function hearDeferredSignals(): Promise<void> {
  if (deferringActions.size) await sleep(1);
}

/** A stream whose wait for a reader a signal ends, even in a command that listens for signals. */
export function interruptible(stream: Stream, descriptor: number): Stream {
  // A command that draws on a terminal must live to restore it.
  if (stream.isTerminal()) return stream;
  return {
    isTerminal: () => false,
    writeSync(bytes): number {
      const isCaught = Object.values(SIGNAL_NUMBERS).some((signal) => SignalAction.of(signal).isCaught);
      if (!isCaught) return stream.writeSync(bytes);
      // The second wait is for a signal that cut the first one short.
      const hasRoom = isWritable(descriptor, STALL_MS) || isWritable(descriptor, STALL_MS);
      const write = (): number => stream.writeSync(bytes.subarray(0, PIPE_BUF));
      return hasRoom ? write() : withActions(makeFatal, write);
    },
  };
}

/** For a command that ends in its own way: until it is disposed of, SIGINT and SIGTERM only abort `signal`. */
export function interruption(): Disposable & { readonly signal: AbortSignal } {
  const names = ["SIGINT", "SIGTERM"] as const;
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const name of names) Deno.addSignalListener(name, abort);
  return {
    signal: controller.signal,
    [Symbol.dispose]: () => names.forEach((name) => Deno.removeSignalListener(name, abort)),
  };
}
