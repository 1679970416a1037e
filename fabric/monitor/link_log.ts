/** What has happened to each link since a watch began. Plain values, so that no old topology is kept alive. */
import { COUNTER_KINDS, type ErrorCounter } from "../check/links/symptoms.ts";
import { type CounterReading, ERROR_COUNTERS, growth } from "../counters/reading.ts";
import { type EndJson, endJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";
import type { FabricPort } from "../topology/topology.ts";
import { portKey } from "./port_history.ts";

/** Those that also grow on sound fabrics are left out. */
const WATCHED = ERROR_COUNTERS.filter((name) => COUNTER_KINDS[name] !== "noise");

export type Counts = Partial<Record<ErrorCounter, bigint>>;

export function addCounts(total: Counts, more: Counts): void {
  for (const name of WATCHED) if (more[name]) total[name] = (total[name] ?? 0n) + more[name];
}

export class LinkRecord {
  readonly from: EndJson;
  readonly to: EndJson;
  /** `leaf-1/3 - gpu001/mlx5_0`. */
  readonly spelling: string;
  /** `between "leaf-1" port 3 and "gpu001 mlx5_0" port 1`. */
  readonly between: string;
  /** The times that it was seen to be down, and the times that only its counters showed. */
  downs = 0;
  flaps = 0;
  slowdowns = 0;
  /** The falls that each end has counted, by its key. */
  readonly falls = new Map<string, number>();
  readonly errors: Counts = {};
  /** Those of the errors that no event has told yet, and when one last did. */
  untold: Counts = {};
  toldAt = -Infinity;
  isUp = true;
  /** As `4X HDR`, with its Gb/s, when it was last seen up. */
  mode?: { text: string; gbps: number };

  constructor(link: FabricPort, names: NameMap) {
    this.from = endJson(link, names);
    this.to = endJson(link.peer!, names);
    this.spelling = link.ends.map((end) => portSpelling(end, names)).join(" - ");
    this.between = names.between(link);
  }
}

export class LinkLog {
  /** By the key of either end. */
  readonly #records = new Map<string, LinkRecord>();
  readonly #counts = new Map<string, Counts>();

  constructor(readonly names: NameMap) {}

  get records(): LinkRecord[] {
    return [...new Set(this.#records.values())];
  }

  /** The record of a link, which is made when something first happens to it. */
  of(link: FabricPort): LinkRecord {
    const [ours, theirs] = link.ends.map((end) => this.#records.get(portKey(end)));
    if (ours && ours === theirs) return ours;
    const record = new LinkRecord(link.node.isSwitch ? link : link.peer!, this.names);
    for (const end of link.ends) this.#records.set(portKey(end), record);
    return record;
  }

  /** The record of the link that a port has, or last had. */
  at(port: FabricPort): LinkRecord | undefined {
    return port.peer ? this.of(port) : this.#records.get(portKey(port));
  }

  /** What a port's counters have gained since its last reading, if anything. */
  gainsOf(port: FabricPort, reading: CounterReading): Counts | undefined {
    const key = portKey(port);
    const before = this.#counts.get(key);
    const now: Counts = {};
    const gains: Counts = {};
    for (const name of WATCHED.filter((name) => reading.count(name))) {
      now[name] = reading.value(name)!;
      if (before && now[name] !== before[name]) gains[name] = growth(now[name], before[name] ?? 0n);
    }
    this.#counts.set(key, now);
    return Object.keys(gains).length ? gains : undefined;
  }
}
