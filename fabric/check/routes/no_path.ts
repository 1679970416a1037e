/** Routes that are missing because no up-and-down path is left. No new sweep brings those back; a cable does. */
import { distinct, memoized } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { NO_ROUTE } from "../../../mad/attributes/tables.ts";
import { Cabling } from "../../cabling/cabling.ts";
import { routingRoots, routingTiers } from "../../impact/roots.ts";
import { HostPorts } from "../../naming/host_ports.ts";
import { SwitchGraph, UNRANKED } from "../../impact/switch_graph.ts";
import { UpDown } from "../../impact/up_down.ts";
import type { RouteFault } from "../../routing/analysis.ts";
import { carriesData } from "../../routing/channels.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { terminalPorts } from "../../topology/roles.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { walk } from "../../topology/walk.ts";
import type { Evidence } from "../evidence.ts";
import { type Link, nodesAt } from "../finding.ts";
import type { Draft } from "../findings.ts";
import { undrainCommand } from "../remedies.ts";

/** Cables are looked for between so many pairs of switches. More are likely to have the same cause. */
const MOST_PAIRS = 8;

/** A switch that lacks entries, and the end ports that it has no up-and-down path to. */
interface DeadEnd {
  readonly fault: RouteFault;
  readonly hosts: readonly FabricPort[];
}

function switchesOf(port: FabricPort): FabricNode[] {
  return port.node.isSwitch ? [port.node] : port.planes.filter(carriesData).map(({ peer }) => peer!.node);
}

export class MissingPaths {
  readonly #deadEnds: DeadEnd[] = [];
  readonly #tiers: ReadonlyMap<FabricNode, number>;
  readonly #hostPorts: readonly FabricPort[];
  /** A switch, and all that active links lead up to from it. */
  readonly #above = memoized((node: FabricNode): ReadonlySet<FabricNode> =>
    new Set(walk([node], (port) => this.#leadsUp(port)).keys())
  );

  /** `faults` are the missing entries. */
  constructor(readonly evidence: Evidence, faults: readonly RouteFault[]) {
    const { topology, names, capture } = evidence;
    const cabling = new Cabling(topology, names);
    this.#tiers = routingTiers(cabling);
    const graph = new SwitchGraph(topology.switches, carriesData);
    const out = graph.maskOf();
    const upDown = new UpDown(
      graph,
      graph.ranks(routingRoots(cabling, this.#tiers).map((root) => graph.indexOf(root)), out),
      out,
    );
    const labels = graph.components(out);
    const forwarding = new Forwarding(capture);
    this.#hostPorts = terminalPorts(topology.nodes).filter((port) => port.lids.length && carriesData(port));
    const lids = this.#hostPorts.map(({ lid }) => lid);
    for (const fault of faults) {
      const start = graph.indexOf(fault.node);
      if (upDown.ranks[start] === UNRANKED) continue;
      const reached = upDown.reach(labels.map((_, at) => Number(at === start)));
      const homesOf = (port: FabricPort): number[] => switchesOf(port).map((node) => graph.indexOf(node));
      const hasPath = (port: FabricPort): boolean => homesOf(port).some((at) => reached[at]);
      const table = forwarding.linearTable(fault.node);
      const hosts = this.#hostPorts.filter((_, index) => (table[lids[index]] ?? NO_ROUTE) === NO_ROUTE)
        .filter((port) => homesOf(port).some((at) => labels[at] === labels[start]));
      if (![...hosts, ...this.#namedIn(fault)].some(hasPath)) this.#deadEnds.push({ fault, hosts });
    }
  }

  /** The faults all of whose entries are missing for this reason. */
  get explained(): RouteFault[] {
    return this.#deadEnds.map(({ fault }) => fault);
  }

  /** Undefined if neither a host nor the SM needs these routes: a spine has none to a leaf that it has no cable to. */
  get draft(): Omit<Draft, "kind"> | undefined {
    const { names } = this.evidence;
    const needed = this.#deadEnds.filter(({ fault }) => fault.affectsHosts);
    if (needed.length === 0) return undefined;
    const hostsAt = Map.groupBy(this.#hostPorts, ({ peer }) => peer!.node);
    const cut = needed.filter(({ fault, hosts }) => hosts.length && hostsAt.has(fault.node));
    const pairs = (cut.length ? cut : needed).flatMap(({ fault, hosts }) =>
      distinct((hosts.length ? hosts : this.#namedIn(fault)).flatMap(switchesOf)).map((
        far,
      ) => [fault.node, far])
    );
    const links = this.#lackingCables(pairs.slice(0, MOST_PAIRS));
    const drained = this.#drainedAround(pairs.slice(0, MOST_PAIRS).flat(), links);
    const hostText = new HostPorts(this.evidence.topology, names, this.#hostPorts);
    const [near, far] = pairs[0].map((node) => names.node(node));
    const others = new Set(pairs.flat()).size - 2;
    const harm = cut.slice(0, 1).map(({ fault, hosts }) =>
      `${hostText.text(hostsAt.get(fault.node)!)} and ${hostText.text(hosts)} cannot reach each other.`
    );
    return {
      severity: cut.length ? "critical" : "advice",
      title: `No up-and-down path is left between ${near} and ${far}${
        others ? `, and ${counted(others, "more switch", "more switches")}` : ""
      }`,
      links: [
        ...links,
        ...drained.filter((port) => !links.some(({ from }) => from === port)).map((port) => ({
          port,
          note: "disabled",
        })),
      ],
      nodes: links.length ? [] : pairs[0],
      evidence: [
        ...harm.length
          ? harm
          : ["Hosts are not affected, but the SM's host cannot reach that switch by LID."],
        "The engines updn and ftree give no route that goes down and up again, so another sweep will not help.",
      ],
      measurements: needed.map(({ fault }) => ({
        name: "routes",
        value: fault.count,
        limit: 0,
        where: fault.node,
      })),
      action: `Restore ${
        links.length > 1 ? "one of these cables" : "the cable that is missing between the tiers"
      }.`,
      commands: drained.length ? [undrainCommand(this.evidence, drained)] : [],
    };
  }

  #namedIn({ lids }: RouteFault): FabricPort[] {
    return lids.map((lid) => this.evidence.topology.lidOwners.get(lid)![0]);
  }

  #leadsUp(port: FabricPort): boolean {
    return carriesData(port) && this.#tiers.get(port.peer!.node)! > this.#tiers.get(port.node)!;
  }

  #uplinksOf(node: FabricNode): FabricPort[] {
    return node.externalPorts.filter((port) => this.#leadsUp(port));
  }

  /** The uplinks that the peers of a switch have and that it lacks: one to each upper switch, as a peer has it. */
  #uplinksOfPeers(lower: FabricNode): FabricPort[] {
    const own = new Set(this.#uplinksOf(lower).map(({ peer }) => peer!.node));
    const peers = distinct(
      [...own].flatMap((upper) => upper.externalPorts.flatMap(({ peer }) => peer?.node ?? [])),
    )
      .filter((node) => this.#tiers.get(node) === this.#tiers.get(lower));
    const lacking = peers.flatMap((node) => this.#uplinksOf(node)).filter(({ peer }) => !own.has(peer!.node));
    return Array.from(Map.groupBy(lacking, ({ peer }) => peer!.node).values(), ([first]) => first);
  }

  /** The cables of which any one would give a pair of switches a path. */
  #lackingCables(pairs: readonly FabricNode[][]): Link[] {
    const { names } = this.evidence;
    const links = new Map<string, Link>();
    for (const [near, far] of pairs.flatMap((pair) => [pair, pair.toReversed()])) {
      for (const lower of this.#above(near)) {
        for (const { number, peer } of this.#uplinksOfPeers(lower)) {
          const upper = peer!.node;
          if (![...this.#above(upper)].some((node) => this.#above(far).has(node))) continue;
          const port = lower.ports[number];
          links.set(`${lower.guid} ${upper.guid}`, {
            from: port && !carriesData(port) ? port : { name: names.name(lower), owner: lower },
            to: { name: names.name(upper), owner: upper },
            note: port?.isDisabled ? "disabled" : "no active link, which its peers have",
          });
        }
      }
    }
    return [...links.values()];
  }

  #drainedAround(switches: readonly FabricNode[], links: readonly Link[]): FabricPort[] {
    const nodes = links.length ? links.flatMap(nodesAt) : switches.flatMap((node) => [...this.#above(node)]);
    return distinct(nodes).flatMap((node) => node.externalPorts).filter(({ isDisabled }) => isDisabled);
  }
}
