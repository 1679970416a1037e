/**
 * Reads what a question needs. It starts with the targets and the links between them. Where those show something that
 * is judged against other places, the check concerned names them, and they are read too.
 */
import { distinct } from "../../base/collections.ts";
import type { Capture } from "../capture/capture.ts";
import type { Extent } from "../capture/extent.ts";
import type { Source } from "../capture/source.ts";
import type { Round } from "../discovery/steady.ts";
import { portsOf } from "../naming/targets.ts";
import { endPortsOf } from "../routing/rails.ts";
import { firmware } from "../sources/firmware.ts";
import { managerPorts } from "../sources/managers.ts";
import { multicast } from "../sources/multicast.ts";
import { partitions } from "../sources/partitions.ts";
import { portCounters } from "../sources/port_counters.ts";
import { dataPorts, qos, qosRole } from "../sources/qos.ts";
import { gather, type GatherOptions, type Wanted } from "../sources/sweep/gather.ts";
import { gatherRoutes, switchesAt } from "../sources/sweep/routes.ts";
import { ticks } from "../sources/ticks.ts";
import { unicast } from "../sources/unicast.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { Widening } from "./check.ts";
import { diagnose, type Diagnosis } from "./diagnose.ts";
import { type CheckSettings, type Evidence, evidenceOf, type LiveFacts } from "./evidence.ts";
import { CHECKS } from "./list.ts";
import { type Question, questionOf } from "./question.ts";

/** What is read all around a switch. */
const AROUND_SWITCHES: readonly Source[] = [portCounters, ticks, unicast];
/** What is read of a few ports all over the fabric, since it is judged against peers. */
const OF_PEERS: readonly Source[] = [partitions, firmware, qos, multicast];
/** So many ports of each model and role stand for their peers. */
const PEERS_OF_A_ROLE = 8;
/** The switches of a question that has no more than these are all read as fully as the targets' own. */
const FEW_SWITCHES = 16;
/** Waiting may lead on and on. After so many steps it is cheaper to read the rest at once. */
const MAX_WIDENINGS = 6;

function switchesOfTargets(question: Question, evidence: Evidence): FabricNode[] {
  const ends = question.targets(evidence).flatMap(portsOf).flatMap(({ ends }) => ends);
  const own = question.targets(evidence).flatMap(({ nodes, port }) => port ? [] : nodes);
  // The switches around one that is asked about are no part of the question.
  const isNeighbour = ({ node, peer }: FabricPort): boolean =>
    peer?.node.isSwitch === true && own.includes(peer.node) && !own.includes(node);
  return distinct(ends.filter((end) => end.node.isSwitch && !isNeighbour(end)).map(({ node }) => node));
}

/** A check that is named reads all that it can use, and a question about most hosts is one about the fabric. */
export function isNarrowQuestion(evidence: Evidence): boolean {
  const question = questionOf(evidence);
  if (!question || evidence.only?.length || evidence.physical) return false;
  const leaves = new Set(evidence.topology.endPorts.filter(({ node }) => !node.isSwitch).flatMap(switchesAt));
  return 2 * switchesOfTargets(question, evidence).length <= leaves.size;
}

/** They are the first to be asked in the vendor's class, which an SM's node is spared. */
function peersIn({ nodes }: Topology): FabricPort[] {
  const managers = managerPorts(nodes).map(({ node }) => node);
  const ports = nodes.filter((node) => !managers.includes(node)).flatMap(dataPorts);
  return [...Map.groupBy(ports, qosRole).values()].flatMap((peers) => {
    const step = Math.ceil(peers.length / PEERS_OF_A_ROLE);
    return peers.filter((_, index) => index % step === 0);
  });
}

function linksOf(ports: Iterable<FabricPort>): FabricPort[] {
  return [...ports].flatMap(({ planes }) => planes).flatMap(({ ends }) => ends);
}

function placesOf(ports: readonly FabricPort[]): GatherOptions {
  return { ports: new Set(ports), nodes: distinct(ports.map(({ node }) => node)) };
}

/** What a sweep has read so far. Each step reads only what is new. */
class NarrowSweep {
  readonly #extent = {
    ports: new Set<FabricPort>(),
    switches: new Set<FabricNode>(),
    whole: new Set<Source>(),
  } satisfies Extent;
  capture: Capture;

  constructor(
    readonly round: Round,
    known: Capture,
    readonly wanted: Wanted,
    readonly options: GatherOptions,
  ) {
    this.capture = { ...known, extent: this.#extent };
  }

  /** Gives whether anything was new. */
  async widen(widenings: readonly Widening[], ports: Iterable<FabricPort> = []): Promise<boolean> {
    const extent = this.#extent;
    const whole = widenings.flatMap(({ whole = [] }) => whole)
      .filter((source) => this.wanted.has(source) && !extent.whole.has(source));
    const switches = distinct(widenings.flatMap(({ around = [] }) => around))
      .filter((node) => node.isSwitch && !extent.switches.has(node));
    const added = distinct(linksOf(ports)).filter((port) => !extent.ports.has(port));
    if (whole.length + switches.length + added.length === 0) return false;
    await this.#gather(whole, {});
    for (const source of whole) extent.whole.add(source);
    const around = placesOf(linksOf(switches.flatMap(({ externalPorts }) => externalPorts)));
    await this.#gather([portCounters, ticks], around);
    await this.#gather([unicast], { nodes: switches });
    for (const node of switches) extent.switches.add(node);
    for (const port of added) extent.ports.add(port);
    // The SA is asked again even without new ports, since more partitions may be known.
    const others = [...this.wanted.keys()].filter((source) => source !== unicast);
    if (extent.ports.size) await this.#gather(others, placesOf(added));
    return true;
  }

  readPeers(): Promise<void> {
    return this.#gather(OF_PEERS, placesOf(peersIn(this.capture.topology)));
  }

  async follow(ends: readonly FabricPort[]): Promise<void> {
    if (this.wanted.has(unicast)) await gatherRoutes(this.round.mad, this.capture, ends, this.round.signal);
  }

  async #gather(sources: readonly Source[], places: GatherOptions): Promise<void> {
    const due = [...this.wanted].filter(([source]) =>
      sources.includes(source) && !this.#extent.whole.has(source)
    );
    this.capture = await gather(this.round.mad, this.capture, new Map(due), { ...this.options, ...places });
  }
}

/** `known` holds what discovery saw. The diagnosis is not yet confirmed. */
export async function diagnoseNarrowly(
  round: Round,
  known: Capture,
  wanted: Wanted,
  settings: CheckSettings,
  live: LiveFacts,
  options: GatherOptions,
): Promise<Diagnosis> {
  const question = questionOf(settings)!;
  const sweep = new NarrowSweep(round, known, wanted, options);
  const evidenceNow = (): Evidence => evidenceOf({ ...sweep.capture }, settings, live);
  const { topology } = known;
  const targets = question.targets(evidenceNow());
  const managing = [...topology.localPort ? [topology.localPort] : [], ...managerPorts(topology.nodes)];
  // What an interval shows anywhere can be followed only if its second reading is as wide as its first.
  const whole = live.interval ? [portCounters, ticks] : [];
  await sweep.widen([{ whole, around: switchesOfTargets(question, evidenceNow()) }]);
  await sweep.follow(managing);
  if (question.hasRoutes) await sweep.follow(targets.flatMap((target) => endPortsOf(target, settings.names)));
  const { ports } = question.focus(evidenceNow());
  const switches = distinct([...ports].map(({ node }) => node).filter(({ isSwitch }) => isSwitch));
  const around = question.hasRoutes && switches.length <= FEW_SWITCHES ? switches : [];
  await sweep.readPeers();
  await sweep.widen([{ around }], [...ports, ...managing]);
  for (let step = 1;; step++) {
    const diagnosis = diagnose(sweep.capture, settings, live);
    // More routes count once a switch is known to route adaptively.
    const focus = question.focus(diagnosis.evidence).ports;
    const widenings = CHECKS.chosen(settings).flatMap((check) => check.widens?.(diagnosis, focus) ?? []);
    if (step > MAX_WIDENINGS) widenings.push({ whole: AROUND_SWITCHES });
    if (!await sweep.widen(widenings, focus)) return diagnosis;
  }
}
