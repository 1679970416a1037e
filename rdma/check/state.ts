/** The state file of `check --local`, in which a run leaves its ports' error counts for the next. */
import { InputError } from "../../base/errors.ts";
import type { HostPort } from "../host/ports.ts";
import { readCounts } from "../host/counters.ts";

const FORMAT = "ibtool-local-state";
const VERSION = 1;

/** Those that a bad link raises. The rest, such as `out_of_buffer`, are raised by applications on healthy hosts too. */
const DAMAGE = new Set([
  "symbol_error",
  "link_error_recovery",
  "link_downed",
  "port_rcv_errors",
  "local_link_integrity_errors",
  "excessive_buffer_overrun_errors",
  "rx_icrc_encapsulated",
]);

/** Decimal counts, by port and by file. */
type Counts = Record<string, Record<string, string> | undefined>;

export interface HostState {
  readonly time: string;
  readonly ports: Counts;
}

export function readHostState(ports: readonly HostPort[]): HostState {
  const countsOf = (port: HostPort): Counts[string] =>
    Object.fromEntries(
      Array.from(readCounts(port, (file) => DAMAGE.has(file)), ([file, count]) => [file, String(count)]),
    );
  return {
    time: new Date().toISOString(),
    ports: Object.fromEntries(ports.map((port) => [port.key, countsOf(port)])),
  };
}

/** Ports that this run did not look at keep their earlier counts. */
export function hostStateText(now: HostState, earlier: HostState | undefined): string {
  return JSON.stringify({
    format: FORMAT,
    version: VERSION,
    time: now.time,
    ports: { ...earlier?.ports, ...now.ports },
  }) + "\n";
}

export function parseHostState(text: string, source: string): HostState {
  const refusal = new InputError(
    `${source} is no state file of \`check --local\`, so it was left alone; name another, or remove it`,
  );
  try {
    const { format, version, time, ports } = JSON.parse(text);
    const counts = Object.values(ports as Counts).flatMap((files) => Object.values(files!));
    if (format === FORMAT && version === VERSION && counts.every((count) => /^\d+$/.test(count))) {
      return { time: String(time), ports };
    }
  } catch {
    throw refusal;
  }
  throw refusal;
}
