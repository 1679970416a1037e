/** Narrows findings to those that concern one part of the fabric. */
import { distinct } from "../../base/collections.ts";
import { foldName, hostName } from "../topology/description.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Evidence } from "./evidence.ts";
import { type End, endsOf, type Finding, isPort, type Link, ownerOf } from "./finding.ts";

const FEW_PLACES = 4;

/** The switches from which the links of `ports` lead on, away from the hosts among them. */
function climbingSwitches(ports: ReadonlySet<FabricPort>): Set<FabricNode> {
  const heights = new Map([...ports].filter(({ node }) => !node.isSwitch).map(({ node }) => [node, 0]));
  const climbing = new Set<FabricNode>();
  for (const [node, height] of heights) {
    for (const { peer } of node.externalPorts.filter((port) => ports.has(port) && port.peer)) {
      if (!heights.has(peer!.node)) heights.set(peer!.node, height + 1);
      if (node.isSwitch && heights.get(peer!.node)! >= height) climbing.add(node);
    }
  }
  return climbing;
}

function hasHosts(end: End | undefined): boolean {
  return ownerOf(end)?.externalPorts.some(({ peer }) => peer && isHost(peer.node)) ?? false;
}

/** One of several switches, named as the end of a listed link, matters no more than that link. */
function isOnlyAnEnd(node: FabricNode, { nodes, links }: Finding): boolean {
  const ends = links.flatMap(endsOf).filter(isPort);
  return node.isSwitch && nodes.length > 1 && ends.some((end) => end.node === node);
}

export class Focus {
  /** Both ends of each link. */
  readonly ports: ReadonlySet<FabricPort>;
  readonly #nodes: ReadonlySet<FabricNode>;
  /** By name, so that a host's adapter counts even if it is lost. */
  readonly #hosts: ReadonlySet<string | undefined>;
  /** The switches whose uplinks are in use, so that one which they lack is missed. */
  readonly #climbing: ReadonlySet<FabricNode>;

  /** The links of `ports`, and the `nodes` themselves. */
  constructor(
    readonly evidence: Evidence,
    ports: Iterable<FabricPort>,
    nodes: Iterable<FabricNode>,
    { wholeHosts = false } = {},
  ) {
    this.ports = new Set([...ports].flatMap((port) => port.ends));
    this.#nodes = new Set(nodes);
    this.#hosts = new Set(
      wholeHosts ? [...this.#nodes].map((node) => this.#hostOf(node)).filter(Boolean) : [],
    );
    this.#climbing = climbingSwitches(this.ports);
  }

  /** A finding that lists many places keeps only those in focus. */
  narrow(findings: readonly Finding[]): Finding[] {
    return findings.flatMap((finding) => {
      const places = finding.links.length + finding.nodes.length;
      if (places === 0 || finding.traits.concernsAll) return finding;
      // A tree without its root would blame the innocent.
      if (finding.trees?.some(({ branches }) => branches.some(({ port }) => this.ports.has(port)))) {
        return finding;
      }
      const links = finding.links.filter((link) => this.#hasLink(link, finding));
      const nodes = finding.nodes.filter((node) => this.#hasNode(node));
      if (links.length === 0 && nodes.every((node) => isOnlyAnEnd(node, finding))) {
        return finding.measurements.some(({ where }) => this.#hasAbsent(where)) ? finding : [];
      }
      const isWhole = places <= FEW_PLACES || finding.traits.isCycle ||
        links.length + nodes.length === places;
      if (isWhole) return finding;
      return {
        ...finding,
        links,
        nodes,
        evidence: [...finding.evidence, "Only the places that were asked about are listed."],
      };
    });
  }

  /** The findings that name a port's link. */
  static at(evidence: Evidence, port: FabricPort, findings: readonly Finding[]): Finding[] {
    const focus = new Focus(evidence, [port], []);
    return distinct(
      findings.filter((finding) => finding.links.some((link) => focus.#hasLink(link, finding))),
    );
  }

  #hostOf(node: FabricNode): string | undefined {
    const name = isHost(node) ? this.evidence.names.host(node) : undefined;
    return name && foldName(name);
  }

  /** Whether it is only a name, and that of a host in focus or of one of its adapters. */
  #hasAbsent(place: End | FabricNode | undefined): boolean {
    const host = place && "name" in place ? hostName(place.name) : undefined;
    return host !== undefined && this.#hosts.has(foldName(host));
  }

  #hasNode(node: FabricNode): boolean {
    const present = this.#nodes.has(node) ? node : this.evidence.topology.node(node.guid);
    return this.#nodes.has(present!) || this.#hosts.has(this.#hostOf(node));
  }

  #hasLink({ from, to }: Link, { traits, links }: Finding): boolean {
    const isSwitch = (end: End): boolean => !isPort(end) || end.node.isSwitch;
    const joinsSwitches = to
      ? isSwitch(from) && isSwitch(to)
      : traits.hidesFarEnd === true && links.length > 1;
    if (this.#hasAbsent(from) || this.#hasAbsent(to)) return true;
    const lacksUplink = (node: FabricNode | undefined, end: End | undefined): boolean =>
      joinsSwitches && this.#climbing.has(node!) && !hasHosts(end === from ? to : from);
    return [from, to].some((end) => {
      if (!isPort(end)) return lacksUplink(end?.owner, end);
      const present = this.ports.has(end) ? end : this.evidence.topology.counterpart(end);
      if (this.ports.has(present!) || this.#hosts.has(this.#hostOf(end.node))) return true;
      return present !== undefined && !present.peer && lacksUplink(present.node, end);
    });
  }
}
