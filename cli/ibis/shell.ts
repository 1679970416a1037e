/** What the commands of one ibis shell share: its options, its log, its objects and its port. */
import { IbtoolError } from "../../base/errors.ts";
import type { Interpreter } from "../../ffi/tcl.ts";
import type { LocalPort } from "../../mad/transport/transport.ts";
import { MadError, type Outcome } from "../../mad/wire/errors.ts";
import { changesDevice, type Request } from "../../mad/wire/packet.ts";
import { isUnicastLid, type LidRoute, routeText } from "../../mad/wire/route.ts";
import type { Connection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { DEFAULT_LOG_FILE, type IbisLog, IbisLogLevel, openLog } from "./log.ts";
import { Objects } from "./objects.ts";
import { ShellOptions } from "./options.ts";
import { Arguments } from "./values.ts";

/** The local ports, or the one of a fabric file. */
export interface Ports {
  readonly readOnly: boolean;
  list(): readonly LocalPort[];
  open(port: LocalPort): Connection;
}

/** Unchecked: {@link Shell.exchange} fails a bad LID alone, so that it spoils no other target's result. */
export function toLid(lid: number): LidRoute {
  return { kind: "lid", lid };
}

const { logFile, logFlags, mKey, smKey, vendorKey } = ShellOptions.fields;

export class Shell {
  readonly objects: Objects = new Objects(this);
  /** The bytes of `ibis_opts`. */
  readonly options: Uint8Array = ShellOptions.encode({
    singleThread: 1,
    forceLogFlush: 1,
    logFlags: IbisLogLevel.ERROR,
    logFile: DEFAULT_LOG_FILE,
  });
  timeoutMs: number | undefined;
  /** Set from `ibis_init` to `ibis_exit`. */
  #log: IbisLog | undefined;
  #connection: Connection | undefined;
  /** By port GUID. They stay open to the end of the run. */
  readonly #opened = new Map<bigint, Connection>();
  readonly #warned = new Set<string>();

  constructor(readonly tcl: Interpreter, readonly context: Context, readonly ports: Ports) {}

  get isInitialized(): boolean {
    return this.#log !== undefined;
  }

  get portGuid(): bigint {
    return this.#connection?.mad.port.guid ?? 0n;
  }

  initialize(): void {
    this.#log = openLog(logFile.get(this.options), this.context.environment);
  }

  usePort(port: LocalPort): void {
    this.#connection = this.#opened.get(port.guid) ?? this.ports.open(port);
    this.#opened.set(port.guid, this.#connection);
  }

  close(): void {
    this.#connection = undefined;
    this.#log = undefined;
  }

  /** Scripts match these two messages, odd space included. */
  requirePort(): Connection {
    if (this.#connection) return this.#connection;
    throw new IbtoolError(
      this.isInitialized
        ? " ibis was not yet initialized. please use ibis_set_port before."
        : "ibis was not yet initialized. please use ibis_init and then ibis_set_port before.",
    );
  }

  /** Defines a command that needs a port. `usage` is its name, then the names of its arguments. */
  define(usage: string, run: (args: Arguments) => string | number): void {
    this.defineOffline(usage, (args) => {
      this.requirePort();
      return run(args);
    });
  }

  defineOffline(usage: string, run: (args: Arguments) => string | number): void {
    const [, name, parameters] = /^(\S+)(.*)$/.exec(usage)!;
    this.tcl.define(name, (words) => String(run(Arguments.checked(name, parameters, words))));
  }

  log(level: number, text: string): void {
    if (logFlags.get(this.options) & level) this.#log?.(level, text);
  }

  /** For what a result cannot tell: on standard error, once for each message. */
  warn(message: string): void {
    if (!this.#warned.has(message)) this.context.warn(message);
    this.#warned.add(message);
  }

  /** Sends the requests together, with the keys of `ibis_opts`. Failures go to the log. */
  exchange(requests: readonly Request[]): Outcome<Uint8Array>[] {
    const { mad } = this.requirePort();
    const { options } = this;
    const change = this.ports.readOnly && requests.find(changesDevice);
    if (change) {
      throw new IbtoolError(
        `this ${change.attribute.name} request would change a device, which --read-only forbids`,
      );
    }
    Object.assign(mad.settings, {
      mKey: mKey.get(options),
      smKey: smKey.get(options),
      vendorKey: vendorKey.get(options),
      timeoutMs: this.timeoutMs ?? mad.settings.timeoutMs,
    });
    const isSendable = ({ route }: Request): boolean => route.kind !== "lid" || isUnicastLid(route.lid);
    const sent = mad.requestAllSync(requests.filter(isSendable));
    return requests.map((request) => {
      const outcome = isSendable(request)
        ? sent.shift()!
        : { ok: false, error: new MadError("not-sent", request, "it is not a unicast LID") } as const;
      this.#report(request, outcome);
      return outcome;
    });
  }

  #report({ attribute, route }: Request, outcome: Outcome<Uint8Array>): void {
    if (outcome.ok) {
      if (logFlags.get(this.options) & IbisLogLevel.DEBUG) {
        this.log(IbisLogLevel.DEBUG, `${attribute.name} at ${routeText(route)}: answered\n`);
      }
      return;
    }
    const { kind, message, reason } = outcome.error;
    this.log(IbisLogLevel.ERROR, message + "\n");
    // To the script these look like a silent node, which they are not.
    if (kind === "not-captured" || kind === "not-sent") this.warn(`${attribute.name}: ${reason}`);
  }
}
