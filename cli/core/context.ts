import { type Access, isReplaceable } from "../../base/writing.ts";
import { statOf } from "../../base/paths.ts";
import { printable } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import { replaceFile } from "../../ffi/replace_file.ts";
import type { PortChoice } from "../../mad/transport/local_ports.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import { Output, type Stream } from "./output.ts";
import { outputDescriptorOf, RunFiles } from "./run_files.ts";
import { deferringSignals, interruptible } from "./signals.ts";
import { descriptorStream, openFifo } from "./streams.ts";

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
const STANDARD_OUTPUT = 1;
const STANDARD_ERROR = 2;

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
  /** The files that the command line names. */
  readonly files: RunFiles = new RunFiles();
  readonly #stdout: Stream;
  /** Whether the run has the process and its signals to itself, which a test's has not. */
  readonly #ownsProcess: boolean;
  readonly #owned: Disposable[] = [];
  readonly #showsProgress: boolean;
  #progressAt = monotonicMs();
  #progressShown = false;

  /** `program` is the name in messages: the command's, or the path of the symlink that ran it. */
  constructor(readonly program: string, readonly environment: Environment) {
    const { stdout, stderr } = environment;
    this.#ownsProcess = stdout === Deno.stdout;
    this.#stdout = this.#ownsProcess ? interruptible(stdout, STANDARD_OUTPUT) : stdout;
    this.out = new Output(this.#stdout);
    this.err = new Output(this.#ownsProcess ? interruptible(stderr, STANDARD_ERROR) : stderr);
    this.#showsProgress = stderr.isTerminal() && Deno.env.get("TERM") !== "dumb";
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

  /**
   * The stream that an output stands for, if it is `-`, a descriptor or a FIFO. An output that takes standard
   * output has it alone: what the command prints from then on goes to standard error.
   */
  streamAt(path: string): Stream | undefined {
    const descriptor = outputDescriptorOf(path);
    if (descriptor === undefined) return statOf(path)?.isFifo ? this.own(openFifo(path)) : undefined;
    if (descriptor === STANDARD_ERROR) return this.err.stream;
    if (descriptor !== STANDARD_OUTPUT) return descriptorStream(descriptor);
    this.out.flush();
    this.out.stream = this.err.stream;
    return this.#stdout;
  }

  /**
   * Writes an output that file_roles.ts lists. A file is replaced atomically, and a signal that comes meanwhile
   * ends the program only after it.
   */
  save(path: string, content: string | Uint8Array, access?: Access): void {
    if (!this.files.isOutput(path)) throw new Error(`${path} is not listed as an output of ${this.program}`);
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    if (outputDescriptorOf(path) !== undefined) return new Output(this.streamAt(path)!).writeBytes(bytes);
    const replace = (): void => replaceFile(path, bytes, access);
    if (this.#ownsProcess && isReplaceable(path)) deferringSignals(replace);
    else replace();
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
