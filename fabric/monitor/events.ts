/** Turns one observation after another into events: one for each cause. */
import { distinct } from "../../base/collections.ts";
import { counted } from "../../base/text.ts";
import type { Capture } from "../capture/capture.ts";
import { isLocalPortDown } from "../check/evidence.ts";
import { byCommonCause, type LinkGroup } from "../check/grouping.ts";
import { counterLabel, type CounterName } from "../counters/reading.ts";
import type { Readings } from "../counters/sweep.ts";
import { masterPorts } from "../sources/managers.ts";
import { briefNodeJson, type NodeJson, statesText } from "../naming/describe.ts";
import { type Alteration, diffFabrics, isUnseen } from "../topology/diff.ts";
import { hostName, isAggregationNode } from "../naming/hosts.ts";
import { activeMode, modeGbps, modeText } from "../topology/link.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { addCounts, type Counts, LinkLog, type LinkRecord } from "./link_log.ts";
import type { Observation } from "./monitor.ts";
import { portKey } from "./port_history.ts";

export type EventKind =
  | `link-${"down" | "up" | "slowed" | "faster" | "moved" | "flapped"}`
  | `node-${"lost" | "back"}`
  | `local-port-${"down" | "up"}`
  | "errors-rising"
  | "new-master"
  | "no-master";

export interface FabricEvent {
  readonly kind: EventKind;
  readonly text: string;
  readonly links?: readonly LinkRecord[];
  readonly nodes?: readonly NodeJson[];
  /** What the counters have gained. */
  readonly counts?: Counts;
}

/** A link whose errors keep rising is told this often, so that a night's log stays short. */
const ERRORS_EVERY_MS = 60_000;

export function countsText(counts: Counts): string {
  return Object.entries(counts).map(([name, count]) => `${counterLabel(name as CounterName)} +${count}`).join(
    ", ",
  );
}

function modeOf(link: FabricPort): LinkRecord["mode"] {
  const mode = activeMode(link);
  return mode && { text: modeText(mode), gbps: modeGbps(mode) };
}

export class EventTracker {
  readonly log: LinkLog;
  /** The last that was seen through a working local port. */
  #topology: Topology | undefined;
  #masters: string | undefined;
  #isBlind = false;

  constructor(readonly names: NameMap, readonly isWatched: (port: FabricPort) => boolean) {
    this.log = new LinkLog(names);
  }

  /** The first observation only sets what later ones are compared with. `now` is in milliseconds. */
  update({ capture, failure, readings }: Observation, now: number): FabricEvent[] {
    const wasBlind = this.#isBlind;
    this.#isBlind = !capture || isLocalPortDown(capture.topology);
    if (this.#isBlind) {
      const text = `nothing can be seen: ${failure?.message ?? "the local port is down"}`;
      return wasBlind ? [] : [{ kind: "local-port-down", text }];
    }
    const { topology } = capture!;
    const before = this.#topology ?? topology;
    this.#topology = topology;
    const events: FabricEvent[] = wasBlind ? [{ kind: "local-port-up", text: "the local port is back" }] : [];
    if (before !== topology) events.push(...this.#cablingEvents(before, topology));
    const told = new Set(events.flatMap(({ links = [] }) => links));
    return [...events, ...this.#masterEvents(capture!), ...this.#counterEvents(readings, now, told)];
  }

  #cablingEvents(before: Topology, after: Topology): FabricEvent[] {
    const { lost, lostNodes, added, newNodes, moved, slowed, faster } = diffFabrics(before, after);
    const isWatched = ({ ends }: FabricPort): boolean => ends.some(this.isWatched);
    const watched = (alterations: readonly Alteration[]): Alteration[] =>
      alterations.filter(({ before, after }) => isWatched(before) || isWatched(after));
    return [
      ...this.#byCause(lost, lostNodes).filter(({ links }) => links.some(isWatched))
        .map(({ links, nodes }) => this.#lossEvent(links, nodes, after)),
      ...this.#byCause(added, newNodes).filter(({ links }) => links.some(isWatched))
        .map(({ links, nodes }) => this.#returnEvent(links, nodes)),
      ...watched(moved).map((move) => this.#moveEvent(move)),
      ...watched(slowed).map((change) => this.#rateEvent("link-slowed", change)),
      ...watched(faster).map((change) => this.#rateEvent("link-faster", change)),
    ];
  }

  #byCause(links: readonly FabricPort[], nodes: readonly FabricNode[]): LinkGroup[] {
    const groups = byCommonCause(links, nodes, this.names);
    return groups.map(({ links, nodes }) => ({
      links,
      nodes: nodes.filter((node) => !isAggregationNode(node)),
    }));
  }

  /** A switch or a whole host, with what it takes along. Undefined for a single cable. */
  #wholeText(
    links: readonly FabricPort[],
    nodes: readonly FabricNode[],
  ): { subject: string; extent: string } | undefined {
    const switches = nodes.filter(({ isSwitch }) => isSwitch);
    if (switches.length === 0 && nodes.length < 2) return undefined;
    const adapters = counted(nodes.length - switches.length, "adapter");
    if (switches.length === 0) {
      return { subject: `host ${hostName(this.names.name(nodes[0]))}`, extent: adapters };
    }
    const others = switches.length > 1 ? ` and ${switches.length - 1} more` : "";
    const withAdapters = nodes.length > switches.length ? ` and ${adapters}` : "";
    return {
      subject: `switch ${this.names.node(switches[0])}${others}`,
      extent: counted(links.length, "link") + withAdapters,
    };
  }

  #event(
    kind: EventKind,
    text: string,
    links: readonly LinkRecord[],
    nodes: readonly FabricNode[] = [],
  ): FabricEvent {
    const switchesFirst = nodes.toSorted((a, b) => Number(b.isSwitch) - Number(a.isSwitch));
    return { kind, text, links, nodes: switchesFirst.map((node) => briefNodeJson(node, this.names)) };
  }

  #lossEvent(links: readonly FabricPort[], nodes: readonly FabricNode[], now: Topology): FabricEvent {
    const isSilent = links.some((link) => isUnseen(link, now));
    const records = links.map((link) => {
      const record = this.log.of(link);
      record.isUp = false;
      record.mode = modeOf(link);
      if (!isSilent) record.downs++;
      return record;
    });
    const whole = this.#wholeText(links, nodes);
    const verb = isSilent ? "has stopped answering" : "is lost";
    if (whole) {
      return this.#event("node-lost", `${whole.subject} ${verb}, with ${whole.extent}`, records, nodes);
    }
    const [{ between }] = records;
    if (isSilent && nodes.length) {
      return this.#event(
        "node-lost",
        `${this.names.node(nodes[0])} ${verb}; the link ${between} is still up`,
        records,
        nodes,
      );
    }
    const states = distinct(links[0].ends.flatMap((end) => now.counterpart(end) ?? []).map(statesText));
    return this.#event("link-down", `the link ${between} is down (${states.join(" and ")})`, records, nodes);
  }

  #returnEvent(links: readonly FabricPort[], nodes: readonly FabricNode[]): FabricEvent {
    const slower: string[] = [];
    const records = links.map((link) => {
      const record = this.log.of(link);
      const was = record.mode;
      record.isUp = true;
      record.mode = modeOf(link);
      if (was && record.mode && record.mode.gbps < was.gbps) {
        record.slowdowns++;
        slower.push(was.text);
      }
      return record;
    });
    const whole = this.#wholeText(links, nodes);
    if (whole) {
      const remark = slower.length
        ? `; ${counted(slower.length, "link is", "links are")} slower than before`
        : "";
      return this.#event(
        "node-back",
        `${whole.subject} is back, with ${whole.extent}${remark}`,
        records,
        nodes,
      );
    }
    const [{ between, mode }] = records;
    const text = `the link ${between} is up at ${mode?.text}`;
    return slower.length
      ? this.#event("link-slowed", `${text}, where it had ${slower[0]}`, records, nodes)
      : this.#event("link-up", text, records, nodes);
  }

  #moveEvent({ before, after }: Alteration): FabricEvent {
    const { names } = this;
    const text = `${names.port(after)} has moved from ${names.port(before.peer!)} to ${
      names.port(after.peer!)
    }`;
    return this.#event("link-moved", text, [this.log.of(after)]);
  }

  #rateEvent(kind: EventKind, { before, after }: Alteration): FabricEvent {
    const record = this.log.of(after);
    record.mode = modeOf(after);
    if (kind === "link-slowed") record.slowdowns++;
    return this.#event(
      kind,
      `the link ${record.between} went from ${modeOf(before)!.text} to ${record.mode!.text}`,
      [record],
    );
  }

  #masterEvents(capture: Capture): FabricEvent[] {
    const ports = masterPorts(capture);
    const before = this.#masters;
    this.#masters = ports.map(portKey).sort().join();
    if (before === undefined || before === this.#masters) return [];
    if (ports.length === 0) return [{ kind: "no-master", text: "there is no master subnet manager" }];
    const places = ports.map((port) => `${this.names.node(port.node)} (LID ${port.lid})`);
    return [
      this.#event(
        "new-master",
        `the master subnet manager is now on ${places.join(" and ")}`,
        [],
        ports.map(({ node }) => node),
      ),
    ];
  }

  /** A link that is down, or has just had an event, discards packets and trains. Only the summary counts those errors. */
  #counterEvents(readings: Readings, now: number, told: ReadonlySet<LinkRecord>): FabricEvent[] {
    const events: FabricEvent[] = [];
    for (const [port, reading] of readings) {
      const gains = this.log.gainsOf(port, reading);
      const record = gains && this.log.at(port);
      if (!record) continue;
      const { linkDowned = 0n, ...errors } = gains;
      record.falls.set(portKey(port), (record.falls.get(portKey(port)) ?? 0) + Number(linkDowned));
      addCounts(record.errors, errors);
      if (record.isUp && !told.has(record)) addCounts(record.untold, errors);
    }
    for (const record of this.log.records) {
      // Both ends count each fall, and those that were seen have had their own events.
      const unseen = Math.max(0, ...record.falls.values()) - record.downs - record.flaps;
      if (unseen > 0) {
        record.flaps += unseen;
        const text = `the link ${record.between} went down ${counted(unseen, "time")} between two looks`;
        events.push({ kind: "link-flapped", text, links: [record], counts: { linkDowned: BigInt(unseen) } });
      }
      if (Object.keys(record.untold).length === 0 || now - record.toldAt < ERRORS_EVERY_MS) continue;
      const text = `the link ${record.between} has new errors: ${countsText(record.untold)}`;
      events.push({ kind: "errors-rising", text, links: [record], counts: record.untold });
      record.untold = {};
      record.toldAt = now;
    }
    return events;
  }
}
