/** Narrows findings to those that concern one part of the fabric. */
import { distinct } from "../../base/collections.ts";
import { foldName, hostName, isHost } from "../topology/hosts.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Evidence } from "./evidence.ts";
import { type End, type Finding, isPort, type Link } from "./finding.ts";

const FEW_PLACES = 4;
/** These concern every node, wherever their cause is. */
const OF_THE_WHOLE_FABRIC = ["no-master", "many-masters", "local-port-down"];

export class Focus {
  readonly #ports: ReadonlySet<FabricPort>;
  readonly #nodes: ReadonlySet<FabricNode>;
  /** By name, so that a host's adapter counts even if it is lost. */
  readonly #hosts: ReadonlySet<string | undefined>;
  /** The switches that are passed on the way to others, and so need all their links to switches. */
  readonly #passed: ReadonlySet<FabricNode>;

  /** The links of `ports`, and the `nodes` themselves. */
  constructor(
    readonly evidence: Evidence,
    ports: Iterable<FabricPort>,
    nodes: Iterable<FabricNode>,
    { wholeHosts = false } = {},
  ) {
    this.#ports = new Set([...ports].flatMap((port) => port.ends));
    this.#nodes = new Set(nodes);
    this.#hosts = new Set(
      wholeHosts ? [...this.#nodes].map((node) => this.#hostOf(node)).filter(Boolean) : [],
    );
    const trunks = [...this.#ports].filter(({ node, peer }) => node.isSwitch && peer?.node.isSwitch);
    this.#passed = new Set(trunks.map(({ node }) => node).filter((node) => this.#nodes.has(node)));
  }

  /** A finding that lists many places keeps only those in focus. */
  narrow(findings: readonly Finding[]): Finding[] {
    return findings.flatMap((finding) => {
      const places = finding.links.length + finding.nodes.length;
      if (places === 0 || OF_THE_WHOLE_FABRIC.includes(finding.kind)) return finding;
      const links = finding.links.filter((link) => this.#hasLink(link, finding));
      const nodes = finding.nodes.filter((node) => this.#hasNode(node));
      if (links.length + nodes.length === 0) return [];
      const isWhole = places <= FEW_PLACES || finding.kind.endsWith("-loop") ||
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
    const name = isHost(node) ? hostName(this.evidence.names.name(node)) : undefined;
    return name && foldName(name);
  }

  #hasNode(node: FabricNode): boolean {
    const present = this.#nodes.has(node) ? node : this.evidence.topology.node(node.guid);
    return this.#nodes.has(present!) || this.#hosts.has(this.#hostOf(node));
  }

  #hasLink({ from, to }: Link, { kind, links }: Finding): boolean {
    const isSwitch = (end: End): boolean => !isPort(end) || end.node.isSwitch;
    // Many ports behind which nothing answers lead to a switch.
    const joinsSwitches = to ? isSwitch(from) && isSwitch(to) : kind === "silent-node" && links.length > 1;
    return [from, to].filter(isPort).some((end) => {
      const present = this.#ports.has(end) ? end : this.evidence.topology.counterpart(end);
      if (this.#ports.has(present!) || this.#hosts.has(this.#hostOf(end.node))) return true;
      return joinsSwitches && present !== undefined && !present.peer && this.#passed.has(present.node);
    });
  }
}
