/** The comparison behind the `--diff` of iblinkinfo and of ibnetdiscover, which differ in what they check. */
import { InputError } from "../../../base/errors.ts";
import { type JsonObject, nodeJson, portJson } from "../../../fabric/naming/describe.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode, FabricPort, Topology } from "../../../fabric/topology/topology.ts";
import { type Option, value } from "../../core/command.ts";

export interface PortDifference {
  readonly before?: FabricPort;
  readonly after?: FabricPort;
}

/** A node that only one side has, or one that both have and that differs. */
export interface NodeDifference {
  readonly before?: FabricNode;
  readonly after?: FabricNode;
  /** Its own LID or description differs. */
  readonly isRelabelled: boolean;
  readonly ports: readonly PortDifference[];
}

export interface DiffRules {
  /** The nodes of a fabric that are compared, in order. */
  nodes(topology: Topology): readonly FabricNode[];
  readonly checksLid: boolean;
  readonly checksDescription: boolean;
  /** The sides of a port to show, or undefined if it is the same. */
  port(before: FabricPort | undefined, after: FabricPort | undefined): PortDifference | undefined;
}

export function descriptionsDiffer(a: FabricNode, b: FabricNode): boolean {
  return a.descriptionBytes.some((byte, index) => byte !== b.descriptionBytes[index]);
}

/** Lost and changed nodes in the old fabric's order, then new ones in the new fabric's. */
export function compareNodes(old: Topology, current: Topology, rules: DiffRules): NodeDifference[] {
  const changed = rules.nodes(old).flatMap((before): NodeDifference[] => {
    const after = counterpart(before, old, current);
    if (!after) return [{ before, isRelabelled: false, ports: [] }];
    const isRelabelled = (rules.checksLid && before.lid !== after.lid) ||
      (rules.checksDescription && descriptionsDiffer(before, after));
    const isResized = before.portCount !== after.portCount;
    const ports = isResized
      ? []
      : before.ports.flatMap((port, number) => (number && rules.port(port, after.ports[number])) || []);
    return isRelabelled || isResized || ports.length ? [{ before, after, isRelabelled, ports }] : [];
  });
  const added = rules.nodes(current).filter((node) => !counterpart(node, current, old));
  return [...changed, ...added.map((after) => ({ after, isRelabelled: false, ports: [] }))];
}

/** The same node in another fabric. Of twins that share a GUID, each pairs with the one in its place. */
function counterpart(node: FabricNode, own: Topology, other: Topology): FabricNode | undefined {
  if (own.node(node.guid) === node) return other.node(node.guid);
  const twins = ({ nodes }: Topology): FabricNode[] =>
    nodes.filter(({ guid }) => guid === node.guid).reverse();
  return twins(other)[twins(own).indexOf(node)];
}

/** The lines that stand for a node whose number of ports changed; otherwise nothing. */
export function resizeText({ before, after }: NodeDifference): string {
  if (!before || !after || before.portCount === after.portCount) return "";
  return `< numports = ${before.portCount}\n> numports = ${after.portCount}\n`;
}

export function changeJson({ before, after, ports }: NodeDifference, names: NameMap): JsonObject {
  const both = before && after;
  const oneSided = before ? "removed" : "added";
  return {
    change: both ? "changed" : oneSided,
    before: before && nodeJson(before, names, both ? [] : undefined),
    after: after && nodeJson(after, names, both ? [] : undefined),
    ports: ports.map(({ before, after }) => ({
      before: before && portJson(before, names),
      after: after && portJson(after, names),
    })),
  };
}

export function diffCheckOption<K extends string>(
  keys: readonly K[],
  defaults: string,
): Option<ReadonlySet<K> | undefined> {
  return value(
    "--diffcheck <keys>",
    `what --diff compares: any of ${keys.join(",")} (default: ${defaults})`,
    (text) => {
      const given = text.toLowerCase().split(",").map((key) => key.trim()).filter(Boolean) as K[];
      const unknown = given.find((key) => !keys.includes(key));
      if (unknown) {
        throw new InputError(
          `invalid diff check key: ${unknown} (the keys are ${keys.join(", ")})`,
        );
      }
      return new Set(given);
    },
  );
}
