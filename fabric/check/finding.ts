/** What a check of the fabric reports. */
import {
  type BaseFinding,
  type BaseFindingJson,
  baseFindingJson,
  type BaseMeasurement,
} from "../../diagnosis/finding.ts";
import { briefNodeJson, type EndJson, endJson, type NodeJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { type FabricNode, FabricPort } from "../topology/topology.ts";
import { type TreeJson, treeJson, type TreeWithHosts } from "./congestion/tree.ts";

/** An end that is not in the fabric, such as one that only a cabling plan has. */
export interface AbsentEnd {
  readonly name: string;
  readonly port?: number;
  readonly label?: string;
  /** The node, where it is in the fabric and only the port is unknown. Names repeat, so they cannot stand for it. */
  readonly owner?: FabricNode;
  /** It stands for one of several switches that are in the fabric, such as the boards of a director. */
  readonly isOneOfSeveral?: boolean;
}

/** For a link that is lost, the ports are those of the view that had it. */
export type End = FabricPort | AbsentEnd;

export interface Link {
  readonly from: End;
  readonly to?: End;
  /** What was seen there. */
  readonly note?: string;
}

export type Measurement = BaseMeasurement<End | FabricNode>;

/** Something in the fabric that a finding can be about. */
export type Subject = FabricPort | FabricNode;

export interface Finding extends BaseFinding<End | FabricNode> {
  /** The links to look at; for a loop, in its order. */
  readonly links: readonly Link[];
  /** The nodes to look at, where the fault is not in a link. */
  readonly nodes: readonly FabricNode[];
  /** The ports and nodes of this fabric that it names or rests on. */
  readonly subjects: readonly Subject[];
  /** The congestion that it is, or that it causes. */
  trees?: readonly TreeWithHosts[];
}

export function isPort(thing: End | Subject | undefined): thing is FabricPort {
  return thing instanceof FabricPort;
}

export function endsOf({ from, to }: Link): End[] {
  return to ? [from, to] : [from];
}

export function ownerOf(end: End | undefined): FabricNode | undefined {
  return isPort(end) ? end.node : end?.owner;
}

/** The nodes of the fabric that a link leads between, as far as they are known. */
export function nodesAt(link: Link): FabricNode[] {
  return endsOf(link).flatMap((end) => ownerOf(end) ?? []);
}

/** An end with its GUID, or an absent one as it was named. */
export function endText(end: End, names: NameMap): string {
  if (isPort(end)) return names.place(end.node, end.number);
  if (end.owner) return names.place(end.owner);
  const port = end.label ?? end.port;
  return port === undefined ? `"${end.name}"` : `"${end.name}" port ${port}`;
}

export type FindingJson = BaseFindingJson<EndJson> & {
  links: { from: EndJson; to?: EndJson; note?: string }[];
  nodes: NodeJson[];
  trees?: TreeJson[];
};

function anyEndJson(end: End, names: NameMap): EndJson {
  if (isPort(end)) return endJson(end, names);
  return end.owner ? briefNodeJson(end.owner, names) : { name: end.name, port: end.port, label: end.label };
}

export function findingJson(finding: Finding, names: NameMap): FindingJson {
  const places = {
    links: finding.links.map(({ from, to, note }) => ({
      from: anyEndJson(from, names),
      to: to && anyEndJson(to, names),
      note,
    })),
    nodes: finding.nodes.map((node) => briefNodeJson(node, names)),
    ...finding.trees && { trees: finding.trees.map((tree) => treeJson(tree, names)) },
  };
  return baseFindingJson(
    finding,
    places,
    (where): EndJson => "isSwitch" in where ? briefNodeJson(where, names) : anyEndJson(where, names),
  );
}
