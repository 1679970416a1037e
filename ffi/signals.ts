/** What the process does on a signal. The runtime installs its handler once, and never takes it away. */
import { lazy } from "../base/lazy.ts";

const SYMBOLS = {
  // (int signal, const struct sigaction *action, struct sigaction *previous)
  sigaction: { parameters: ["i32", "buffer", "buffer"], result: "i32" },
} as const;

export const SIGNAL_NUMBERS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;
export const SIGNAL_LAYOUTS = { "struct sigaction": { sa_handler: 0, sizeof: 152 } } as const;
const SIGACTION = SIGNAL_LAYOUTS["struct sigaction"];
const SIG_DFL = 0n;
const SIG_IGN = 1n;

const libc = lazy(() => Deno.dlopen("libc.so.6", SYMBOLS).symbols);

/** A `struct sigaction`. A new one is the default action. */
export class SignalAction {
  readonly #bytes = new Uint8Array(SIGACTION.sizeof);

  /** The action that is in force. */
  static of(signal: number): SignalAction {
    const action = new SignalAction();
    libc().sigaction(signal, null, action.#bytes);
    return action;
  }

  get #handler(): bigint {
    return new DataView(this.#bytes.buffer).getBigUint64(SIGACTION.sa_handler, true);
  }

  get isDefault(): boolean {
    return this.#handler === SIG_DFL;
  }

  /** Whether a handler takes the signal, which is then neither fatal nor ignored. */
  get isCaught(): boolean {
    return this.#handler > SIG_IGN;
  }

  install(signal: number): void {
    libc().sigaction(signal, this.#bytes, null);
  }
}
