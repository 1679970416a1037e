/** The end of a sweep: reads again what its result rests on, and tells the round of whatever has changed. */
import { distinct } from "../../../base/collections.ts";
import { MulticastForwardingTable } from "../../../mad/attributes/tables.ts";
import { type Capture, has } from "../../capture/capture.ts";
import type { Source } from "../../capture/source.ts";
import { AttributeStore } from "../../capture/store.ts";
import type { Round } from "../../discovery/steady.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { countersOf, portCounters } from "../port_counters.ts";
import { storedAs } from "../table.ts";
import { unicast } from "../unicast.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { gather, unanswered, type Wanted } from "./gather.ts";

/** What one finding rests on. */
export interface Grounds {
  readonly ports: readonly FabricPort[];
  /** The nodes whose answers for `sources` matter. */
  readonly nodes: readonly FabricNode[];
  readonly sources: readonly Source[];
}

/** A table takes dozens of MADs, so only so many nodes are asked again for one finding, and for all together. */
const NODES_PER_FINDING = 8;
const MAX_NODES = 64;

/** End ports whose counters may be another's: no table that was read after them shows that their LID stayed. */
function unvouched(capture: Capture): FabricPort[] {
  if (!has(capture, portCounters)) return [];
  const forwarding = new Forwarding(capture);
  const counted = distinct(Array.from(countersOf(capture).keys(), (port) => port.node.ports[0] ?? port));
  // A narrow sweep reads the tables first.
  return capture.extent ? counted : counted.filter((port) => !forwarding.delivers(port));
}

/** One port of each switch that the last stage did not hear from. */
function unheardSwitches(capture: Capture): FabricPort[] {
  if (!has(capture, unicast) || capture.extent) return [];
  const { topology, attributes } = capture;
  return topology.switches.filter((node) => !attributes.get(node, MulticastForwardingTable)).flatMap((node) =>
    node.endPorts
  );
}

/** The ports of nodes that left something unanswered, and those on the way to them by LID. */
function aroundSilence(capture: Capture): FabricPort[] {
  const forwarding = new Forwarding(capture);
  const local = capture.topology.localPort;
  const ports = distinct([...unanswered(capture).values()].flat()).flatMap((node) => node.endPorts);
  const ways = ports.slice(0, MAX_NODES).flatMap((port) =>
    local ? [...forwarding.path(local, port).exits, ...forwarding.path(port, local).exits] : []
  );
  return [...ports.flatMap((port) => port.ends), ...ways];
}

/** Whether a node's answers in `fresh` say something else than those in `known`. Failures prove nothing. */
function hasOtherAnswers(node: FabricNode, known: AttributeStore, fresh: AttributeStore): boolean {
  const isSameBytes = (a: Uint8Array, b: Uint8Array): boolean => a.every((byte, index) => byte === b[index]);
  if (fresh.failuresOf(node).length) return false;
  const tableDiffers = fresh.tablesOf(node).some(({ attribute, blocks }) =>
    !isSameBytes(blocks, known.table(node, attribute) ?? blocks)
  );
  return tableDiffers || fresh.answersOf(node).some(({ attribute, key, answer }) => {
    const before = known.get(node, attribute, key);
    return before && !(storedAs(attribute)!.saysTheSame ?? isSameBytes)(before, answer as Uint8Array);
  });
}

async function confirmAnswers(
  round: Round,
  capture: Capture,
  wanted: Wanted,
  grounds: readonly Grounds[],
): Promise<void> {
  const { topology, attributes } = capture;
  const steady = [...wanted].filter(([source]) => source.isSteady);
  await Promise.all(steady.map(async ([source, depth]) => {
    const resting = grounds.filter(({ sources }) => sources.includes(source));
    // What did not answer the first time would only cost its timeouts again.
    const answering = (node: FabricNode): boolean => attributes.failuresOf(node).length === 0;
    const nodes = distinct(
      resting.flatMap(({ nodes }) => nodes.filter(answering).slice(0, NODES_PER_FINDING)),
    );
    const fresh = { topology, attributes: new AttributeStore() };
    await gather(round.mad, fresh, new Map([[source, depth]]), {
      nodes: nodes.slice(0, MAX_NODES),
      signal: round.signal,
    });
    for (const node of nodes.filter((node) => hasOtherAnswers(node, attributes, fresh.attributes))) {
      round.note({ kind: "tables", port: node.endPorts[0], text: `changed its ${source.title}` });
    }
  }));
}

/** On a healthy fabric this costs a few MADs. `grounds` must name ports and nodes of this capture. */
export async function confirm(
  round: Round,
  capture: Capture,
  wanted: Wanted,
  grounds: readonly Grounds[],
): Promise<void> {
  const ports = new Set([
    ...capture.topology.origin.endPorts,
    ...grounds.flatMap(({ ports }) => ports),
    ...aroundSilence(capture),
    ...unvouched(capture),
    ...unheardSwitches(capture),
  ]);
  await round.reread(ports);
  await confirmAnswers(round, capture, wanted, grounds);
}
