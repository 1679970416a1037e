/** Remembers ports between scans, so that one that goes down or out of sight keeps its place and its peer. */
import { guidText } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import { PortState } from "../../mad/attributes/port_info.ts";
import type { CounterReading } from "../counters/reading.ts";
import { tickSecondsOf } from "../counters/ticks.ts";
import { portKey } from "../history/port_key.ts";
import { activeSpeed, activeWidth, type ByteRates, byteRates, NO_RATES } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort, Gap, Topology } from "../topology/topology.ts";
import type { Observation } from "./monitor.ts";

/** Plain values: a reference to a port would keep the whole of an old topology alive. */
export interface KnownEnd {
  readonly key: string;
  /** The port's GUID, which all of a switch's ports share. */
  readonly guid: string;
  readonly port: number;
  readonly name: string;
  readonly type: "SW" | "CA" | "RT";
  readonly lid: number;
}

const TYPES: Readonly<Record<number, KnownEnd["type"]>> = {
  [NodeType.Switch]: "SW",
  [NodeType.Router]: "RT",
};

/** The state, or the physical state, of a port that cannot be seen. */
const UNKNOWN_STATE = 0;

export interface KnownPort {
  readonly end: KnownEnd;
  /** What it is cabled to, or last was. */
  peer?: KnownEnd;
  state: number;
  physicalState: number;
  /** 0 unless the link is up, and undefined at a speed with no name. */
  rates?: ByteRates;
  /** The latest, or the last from before it went down. */
  reading?: CounterReading;
  /** PortXmitWait as time. It is added up gain by gain, since a tick changes with the link's rate. */
  waited?: { readonly seconds: number; readonly until: CounterReading };
  /** Why the latest sweep has no reading. */
  failure?: Gap["kind"] | "out-of-sight";
  /** When it, and when its cable, were first missed. */
  lostAt?: number;
  unpluggedAt?: number;
}

/** Undefined where the counter has stopped, or has risen by ticks of unknown length. */
function waitedUntil(now: CounterReading, { waited }: KnownPort, tickSeconds?: number): KnownPort["waited"] {
  const total = now.isSaturated("xmitWait") ? undefined : now.value("xmitWait");
  const ticks = waited ? now.since(waited.until, "xmitWait") : total;
  if (ticks === undefined || (ticks && !tickSeconds)) return undefined;
  return { seconds: (waited?.seconds ?? 0) + Number(ticks) * (tickSeconds ?? 0), until: now };
}

export class PortHistory {
  #known = new Map<string, KnownPort>();
  #inSight = new Map<FabricPort, KnownPort>();
  #topology: Topology | undefined;

  constructor(readonly names: NameMap, readonly forgetSeconds: number) {}

  /** Of ports that share a GUID and a number, only the first is kept. */
  update({ capture, ports, readings, gaps }: Observation, now = monotonicMs()): KnownPort[] {
    const topology = capture?.topology;
    if (topology !== this.#topology) this.#adopt(ports, now);
    this.#topology = topology;
    for (const [port, known] of this.#inSight) {
      known.reading = readings.get(port) ?? (known.state === PortState.Active ? undefined : known.reading);
      known.failure = undefined;
      if (readings.has(port)) {
        known.waited = waitedUntil(readings.get(port)!, known, tickSecondsOf(capture!)(port));
      }
    }
    for (const { node, port, kind } of gaps) {
      const known = this.#inSight.get(node.ports[port!]!);
      if (known) known.failure = kind;
    }
    const isOld = (since = now): boolean => now - since > 1000 * this.forgetSeconds;
    for (const [key, known] of this.#known) {
      if (isOld(known.lostAt)) this.#known.delete(key);
      else if (isOld(known.unpluggedAt)) known.peer = undefined;
    }
    return [...this.#known.values()];
  }

  #adopt(ports: readonly FabricPort[], now: number): void {
    const before = this.#known;
    const current = new Map<string, KnownPort>();
    const cabled = new Set<string>();
    this.#inSight = new Map();
    for (const port of ports) {
      const key = portKey(port);
      if (port.peer) cabled.add(key).add(portKey(port.peer));
      if (current.has(key)) continue;
      const known = this.#describe(port);
      const earlier = before.get(key);
      known.reading = earlier?.reading;
      known.waited = earlier?.waited;
      if (!port.peer) Object.assign(known, { peer: earlier?.peer, unpluggedAt: earlier?.unpluggedAt ?? now });
      current.set(key, known);
      this.#inSight.set(port, known);
    }
    const lost = [...before].filter(([key]) => !current.has(key)).map(([key, known]): [string, KnownPort] => {
      const isDown = known.peer && current.get(known.peer.key)?.state === PortState.Down;
      const state = isDown ? PortState.Down : UNKNOWN_STATE;
      const lostAt = known.lostAt ?? now;
      const link = { state, physicalState: UNKNOWN_STATE, rates: NO_RATES };
      // A host that is switched off is no failure of the sweep.
      const failure = isDown && known.end.type !== "SW" ? undefined : "out-of-sight";
      return [key, { ...known, ...link, lostAt, failure }];
    });
    this.#known = new Map(
      [...current, ...lost].sort(([, { end: a }], [, { end: b }]) =>
        Number(a.guid > b.guid) - Number(a.guid < b.guid) || a.port - b.port
      ),
    );
    // A peer that has turned up elsewhere was moved, not lost.
    for (const known of this.#known.values()) {
      const isRemembered = (known.unpluggedAt ?? known.lostAt) !== undefined;
      if (isRemembered && known.peer && !cabled.has(known.end.key) && cabled.has(known.peer.key)) {
        known.peer = undefined;
      }
    }
  }

  #describe(port: FabricPort): KnownPort {
    const { state, physicalState, peer } = port;
    const isUp = state > PortState.Down;
    return {
      end: this.#end(port),
      peer: peer && this.#end(peer),
      state,
      physicalState,
      rates: isUp ? byteRates({ width: activeWidth(port), speed: activeSpeed(port) }) : NO_RATES,
    };
  }

  #end(port: FabricPort): KnownEnd {
    const { node, guid, number, lid } = port;
    const type = TYPES[node.type] ?? "CA";
    const name = this.names.name(node).trim();
    return { key: portKey(port), guid: guidText(guid), port: number, name, type, lid };
  }
}
