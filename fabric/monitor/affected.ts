/** The links and nodes that a finding affects: as keys that outlast a scan, and as a name for people. */
import { distinct } from "../../base/collections.ts";
import { guidText, printable } from "../../base/text.ts";
import { rootsOf } from "../check/congestion/tree.ts";
import { type End, endsOf, type Finding, isPort, type Link, nodesAt } from "../check/finding.ts";
import { portKey } from "../history/port_key.ts";
import type { NameMap } from "../naming/name_map.ts";
import { nodeSpelling, portSpelling } from "../naming/targets.ts";
import type { FabricNode } from "../topology/topology.ts";

export type Affected = Pick<Finding, "links" | "nodes">;

/** What ties a finding to the same fault in a later scan: a port or a node. An end that does not exist, and the fabric as a whole, have only a key. */
export interface Anchor {
  readonly key: string;
  readonly guid?: bigint;
  readonly port?: number;
}

export function affectedBy(finding: Finding): Affected {
  const { traits: { isNamedBy }, links } = finding;
  if (isNamedBy === "fabric") return { links: [], nodes: [] };
  if (isNamedBy === "root") {
    const roots = finding.trees!.flatMap(rootsOf);
    return { links: roots.map((port) => ({ from: port, to: port.peer })), nodes: [] };
  }
  return isNamedBy === "links" && links.length > 0 ? { links, nodes: [] } : finding;
}

function anchorOf(end: End): Anchor {
  if (isPort(end)) return { key: portKey(end), guid: end.node.guid, port: end.number };
  return { key: `${end.owner ? guidText(end.owner.guid) : end.name}/${end.label ?? end.port}` };
}

export function anchorsOf({ links = [], nodes = [] }: Partial<Affected>): Anchor[] {
  const anchors = [
    ...nodes.map(({ guid }) => ({ key: guidText(guid), guid })),
    ...links.flatMap(endsOf).map(anchorOf),
  ];
  return anchors.length ? anchors : [{ key: "fabric" }];
}

function cableText(link: Link, names: NameMap): string {
  const spell = (end: End): string => {
    if (isPort(end)) return portSpelling(end, names);
    if (end.owner) return nodeSpelling(end.owner, names);
    return [end.name, end.label ?? end.port].filter(Boolean).join("/");
  };
  return endsOf(link).map(spell).sort().join(" - ");
}

/** The one node that a finding is about, or that all its links have in common. */
export function commonNode({ links, nodes }: Affected): FabricNode | undefined {
  if (nodes.length) return nodes.length === 1 ? nodes[0] : undefined;
  return links.length > 1
    ? nodesAt(links[0]).find((node) => links.every((link) => nodesAt(link).includes(node)))
    : undefined;
}

/** The switch that all of several links should lead to, and that is not there. */
function commonAbsentName({ links }: Affected): string | undefined {
  const names = distinct(
    links.map(({ to }) => to && !isPort(to) && !to.isOneOfSeveral ? to.name : undefined),
  );
  return links.length > 1 && names.length === 1 ? names[0] : undefined;
}

/** `leaf-1/17 - spine-2/3`, `leaf-1`, `gpu001 and others`, or `fabric`. */
export function whereOf(affected: Affected, names: NameMap): string {
  const node = commonNode(affected);
  if (node) return nodeSpelling(node, names);
  const absent = commonAbsentName(affected);
  if (absent) return printable(absent);
  const nameOf = (node: FabricNode): string =>
    (!node.isSwitch && names.host(node)) || nodeSpelling(node, names);
  const hostOf = (link: Link): string | undefined =>
    endsOf(link).filter(isPort).filter(({ node }) => !node.isSwitch).map(({ node }) => nameOf(node))[0];
  const [host, ...otherHosts] = distinct(affected.links.map(hostOf));
  if (host && otherHosts.length === 0 && affected.links.length > 1) return printable(host);
  const all = affected.nodes.length
    ? distinct(affected.nodes.map(nameOf))
    : affected.links.map((link) => cableText(link, names));
  const [first = "fabric", second] = all.sort();
  return printable(second === undefined ? first : `${first} and others`);
}

/** What is at fault: a `switch`, a `host` or its cable, a `link` between switches, or the whole `fabric`. */
export function subjectOf(affected: Affected): "switch" | "host" | "link" | "fabric" {
  const node = commonNode(affected) ?? affected.nodes[0];
  if (node) return node.isSwitch ? "switch" : "host";
  if (affected.links.length === 0) return "fabric";
  return affected.links.flatMap(endsOf).some((end) => isPort(end) && !end.node.isSwitch) ? "host" : "link";
}
