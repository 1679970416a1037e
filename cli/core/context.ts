import { replaceFile } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import type { PortChoice } from "../../mad/transport/local_ports.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import { Output, type Stream } from "./output.ts";

/** What a run takes from the process. Tests give their own. */
export interface Environment {
  readonly stdout: Stream;
  readonly stderr: Stream;
  /** Stands for the local port, so that a model can play a live fabric. */
  readonly openPort?: (choice: PortChoice) => Transport;
  /** Puts something between the engine and the fabric, such as a fault injector. */
  readonly wrapTransport?: (transport: Transport) => Transport;
}

const PROGRESS_INTERVAL_MS = 100;
const CLEAR_LINE = "\r\x1b[K";
const SIGNALS = { SIGHUP: 1, SIGINT: 2, SIGTERM: 15 } as const;

let deferringSignals = false;

/** One run of one command. */
export class Context implements Disposable {
  readonly out: Output;
  /** Standard error. {@link warn} suits most uses. */
  readonly err: Output;
  /** Whether `--json` was given. */
  json = false;
  /** The keys of the options, in the order given. */
  given: readonly string[] = [];
  /** Whether {@link incomplete} was called. */
  isIncomplete = false;
  readonly #owned: Disposable[] = [];
  readonly #showsProgress: boolean;
  #progressAt = monotonicMs();
  #progressShown = false;

  /** `program` is the name in messages: the command's, or the path of the symlink that ran it. */
  constructor(readonly program: string, readonly environment: Environment) {
    this.out = new Output(environment.stdout);
    this.err = new Output(environment.stderr);
    this.#showsProgress = environment.stderr.isTerminal() && Deno.env.get("TERM") !== "dumb";
  }

  /** Of options that override each other, the one given last. */
  lastOf<K extends string>(...keys: K[]): K | undefined {
    return this.given.findLast((key): key is K => keys.includes(key as K));
  }

  /** One line on standard error. */
  readonly warn = (message: string): void => {
    this.endProgress();
    this.err.line(`${this.program}: ${printable(message)}`);
    try {
      this.err.flush();
    } catch {
      // There is nowhere left to report it.
    }
  };

  /** Says what the command could not see, or found different. Under `--strict` the run then exits with 1. */
  incomplete(message?: string): void {
    this.isIncomplete = true;
    if (message) this.warn(message);
  }

  /** A status line, on a terminal only. Cheap enough to call for every node. */
  progress(text: () => string): void {
    if (!this.#showsProgress || monotonicMs() - this.#progressAt < PROGRESS_INTERVAL_MS) return;
    this.#progressAt = monotonicMs();
    this.#progressShown = true;
    this.err.write(CLEAR_LINE + text());
    this.err.flush();
  }

  endProgress(): void {
    if (!this.#progressShown) return;
    this.#progressShown = false;
    this.err.write(CLEAR_LINE);
    this.err.flush();
  }

  /** Replaces a file atomically. A signal that comes meanwhile ends the program only after it. */
  save(path: string, content: string | Uint8Array): void {
    if (!deferringSignals && this.environment.stdout === Deno.stdout) {
      deferringSignals = true;
      for (const [name, number] of Object.entries(SIGNALS)) {
        Deno.addSignalListener(name as Deno.Signal, () => Deno.exit(128 + number));
      }
    }
    replaceFile(path, content);
  }

  /** Disposes of the resource when the run ends, after its report is printed. */
  own<T extends Disposable>(resource: T): T {
    this.#owned.push(resource);
    return resource;
  }

  [Symbol.dispose](): void {
    for (const resource of this.#owned.splice(0).reverse()) resource[Symbol.dispose]();
  }
}
