/** The options that choose a port or a fabric file, and the connection that they lead to. */
import { counted, parseInteger, parseKey, unsignedOf } from "../../base/text.ts";
import { type Config, DEFAULT_CONFIG_PATH } from "../../fabric/files/config.ts";
import { type FabricConnection, openModel } from "../../fabric/library/connection.ts";
import { promptSecret } from "../../ffi/libc.ts";
import { AdministrationClient } from "../../mad/clients/administration.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { NoInfiniBandError, type PortChoice } from "../../mad/transport/local_ports.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import { UmadTransport } from "../../mad/transport/umad_transport.ts";
import { isUnicastLid } from "../../mad/wire/route.ts";
import { flag, level, type Option, type OptionValues, value } from "./command.ts";
import type { Context } from "./context.ts";
import { ClassicFailure } from "./failures.ts";
import { readConfig } from "./settings_file.ts";

const INT_MAX = 0x7fffffff;

function parseTimeout(text: string): number {
  const timeout = unsignedOf(text);
  if (timeout && timeout <= INT_MAX) return Number(timeout);
  throw new ClassicFailure(
    `Invalid timeout "${text}".  Timeout requires a positive integer value < ${INT_MAX}.`,
  );
}

function parseSmLid(text: string): number {
  const lid = Number(unsignedOf(text));
  if (isUnicastLid(lid)) return lid;
  throw new ClassicFailure(`cannot resolve SM destination port ${text}`);
}

function parsePKeyIndex(text: string): number {
  const index = unsignedOf(text);
  if (index !== undefined && index <= 0xffff) return Number(index);
  throw new ClassicFailure(`Invalid pkey index "${text}".  It must be from 0 to 65535.`);
}

/** A key, or any other word to be asked for it, which keeps it out of the process list. `name` is as in `M_Key`. */
export function keyOption(flags: string, name: string): Option<bigint | undefined> {
  return value(flags, `the ${name} to send; x prompts for it`, (text) => {
    try {
      return parseKey(unsignedOf(text) === undefined ? promptSecret(`${name}: `) : text, `the ${name}`);
    } catch (error) {
      throw new ClassicFailure(`Bad ${name}`, error);
    }
  });
}

export const wireOptions = {
  debug: level("-d, --debug", "show the address of each packet on standard error"),
  trace: flag("--trace", "decode each packet on standard error, with retries and round-trip times"),
  pcap: value("--pcap <file>", "write each packet to a capture file for Wireshark or tshark"),
  showKeys: flag("--show_keys", "show keys, which output, traces and captures otherwise hide"),
};

export type WireValues = Partial<OptionValues<typeof wireOptions>>;

/** One for each run, so that all its connections share one capture file. */
const taps = new WeakMap<Context, (transport: Transport) => Transport>();

/** The result puts {@link wireOptions}, and a test's faults, on each transport of the run. */
export async function wireWrapper(
  options: WireValues,
  context: Context,
): Promise<(transport: Transport) => Transport> {
  const isWatched = options.debug || options.trace || options.pcap !== undefined;
  if (isWatched && !taps.has(context)) {
    taps.set(context, (await import("./wire_observers.ts")).tapping(options, context));
  }
  return (transport) => {
    const wrapped = context.environment.wrapTransport?.(transport) ?? transport;
    return taps.get(context)?.(wrapped) ?? wrapped;
  };
}

/** A command whose classic tool gives one of these letters another meaning replaces or omits that key. */
export const connectionOptions = {
  device: value("-C, --Ca <ca>", "the local device to use"),
  port: value("-P, --Port <port>", "the local port to use", (text) => parseInteger(text, "the port", 0, 255)),
  timeoutMs: value("-t, --timeout <ms>", "how long each try waits (default: 1000)", parseTimeout),
  mKey: keyOption("-y, --m_key <key>", "M_Key"),
  pkeyIndex: value("-Y, --pkey-idx <index>", "the P_Key index for all but subnet management", parsePKeyIndex),
  smLid: value("-s, --sm_port <lid>", "the subnet manager's LID", parseSmLid),
  config: value("-z, --config <file>", `read defaults from this file, after ${DEFAULT_CONFIG_PATH}`),
  showErrors: flag("-e, --errors", "show send and receive errors (they always are)"),
  verbose: level("-v, --verbose", "say more"),
  ...wireOptions,
  fabric: value("--fabric <file>", "use a fabric file or ibdiagnet's folder in place of the live fabric"),
};

export type ConnectionValues = Partial<OptionValues<typeof connectionOptions>> & {
  readonly outstanding?: number;
};

/** A connection, with what commands use beside it. */
export interface Connection extends FabricConnection {
  readonly sa: AdministrationClient;
  /** `ibdiag.conf`, with the command line applied over it. */
  readonly config: Config;
}

/** The configuration files, with the command line applied over them. */
export function configOf(options: ConnectionValues, context: Context): Config {
  const config = { ...readConfig(undefined, context), ...readConfig(options.config, context) };
  return {
    ...config,
    device: options.device ?? config.device,
    port: options.port ?? config.port,
    timeoutMs: options.timeoutMs ?? config.timeoutMs,
    mKey: options.mKey ?? config.mKey,
  };
}

/** Opens the port, or the model, for the rest of the run. Unless `writes`, nothing sent can change a device. */
export async function connect(
  options: ConnectionValues,
  context: Context,
  access: { writes?: boolean } = {},
): Promise<Connection> {
  const open = await prepareConnection(options, context, access);
  return keepOpen(open(), options, context);
}

/** Closes a connection when the run ends. With `-v`, a command that sweeps then says what it sent and lost. */
export function keepOpen(connection: Connection, options: ConnectionValues, context: Context): Connection {
  context.own(connection.mad);
  if (options.verbose && "outstanding" in options && !connection.capture) {
    context.own({ [Symbol.dispose]: () => context.warn(trafficText(connection.mad)) });
  }
  return connection;
}

export function openLocalPort(choice: PortChoice, { environment }: Context): Transport {
  try {
    return environment.openPort?.(choice) ?? UmadTransport.open(choice);
  } catch (error) {
    if (error instanceof NoInfiniBandError) error.message += ". To read a saved fabric, give --fabric FILE";
    throw error;
  }
}

/** Does all the waiting of {@link connect}. The result opens a port at once, which its caller must close. */
export async function prepareConnection(
  options: ConnectionValues,
  context: Context,
  { writes = false, config = configOf(options, context) } = {},
): Promise<(choice?: PortChoice) => Connection> {
  const { fabric, pkeyIndex, outstanding, smLid } = options;
  const { timeoutMs, mKey, saKey } = config;
  const model = fabric === undefined ? undefined : await openModel(fabric);
  const wrap = await wireWrapper(options, context);
  return (choice = config) => {
    const transport = model?.transport ?? openLocalPort(choice, context);
    const mad = new MadClient(wrap(transport), {
      readOnly: !writes,
      timeoutMs,
      mKey,
      saKey,
      pkeyIndex,
      outstanding,
    });
    return { mad, capture: model?.capture, sa: new AdministrationClient(mad, smLid), config };
  };
}

/** What `-v` says of a sweep once it is over. */
function trafficText({ statistics, smpWindow }: MadClient): string {
  const { limit, size, narrowest } = smpWindow;
  const window = narrowest === limit
    ? `stayed at ${limit}`
    : `fell from ${limit} to ${narrowest}, and ended at ${size}`;
  return `sent ${
    counted(statistics.sent, "MAD")
  }, of which ${statistics.lost} timed out; the SMP window ${window}`;
}
