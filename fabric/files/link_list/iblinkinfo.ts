/** Saved iblinkinfo text. It has port states, but may name a far end only by its LID, port and description. */
import { append, distinct } from "../../../base/collections.ts";
import { InputError } from "../../../base/errors.ts";
import { printable } from "../../../base/text.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { isUnicastLid } from "../../../mad/wire/route.ts";
import { foldName, isBuiltInRouterName, isManagedChipName } from "../../topology/description.ts";
import { cagePortNumber } from "../../naming/port_labels.ts";
import type { Topology } from "../../topology/topology.ts";
import { buildTopology } from "./builder.ts";
import { latestLines, type LinkListEntry, type ListedPort } from "./entry.ts";
import { type LinkLine, linkLinesOf, type ShownEnd } from "./iblinkinfo_lines.ts";
import { NodeIds } from "./identity.ts";

/** The four planes of an XDR port. */
const MOST_ADAPTER_PORTS = 4;

/** An end of a line, with the line. */
interface Sighting {
  readonly end: ShownEnd;
  readonly line: LinkLine;
}

/** All that both ends' lines say of a node. */
function nodeKey({ lid, description }: ShownEnd): string {
  return `${lid} ${foldName(description)}`;
}

function endKey(end: ShownEnd): string {
  return `${end.port} ${nodeKey(end)}`;
}

/** For a node that has no heading, from the sightings that share its GUID, or else its LID and description. */
function apparentType(sightings: readonly Sighting[]): number {
  if (isBuiltInRouterName(sightings[0].end.description)) return NodeType.Router;
  const ports = distinct(sightings.map(({ end }) => end.port));
  const arePlanes = sightings.some(({ line }) => line.speed?.field === "extended2");
  const isSwitch = ports.length > (arePlanes ? MOST_ADAPTER_PORTS : 1) ||
    ports.some((port) => Number(port) > MOST_ADAPTER_PORTS) ||
    isManagedChipName(sightings[0].end.description);
  return isSwitch ? NodeType.Switch : NodeType.Adapter;
}

/** ibdiagnet prints labels for numbers. Where no rule gives the number, the order of the lines does. */
function numbersOf(sightings: readonly Sighting[], type: number): (port: string) => number {
  const ports = distinct(sightings.map(({ end }) => end.port));
  const isSplit = ports.some((port) => /^\d+\/\d+(\/\d+\/\d+)?$/.test(port));
  const isInOrder = type === NodeType.Switch && isSplit;
  return (port) => {
    if (isInOrder) return ports.indexOf(port) + 1;
    return /^\d+$/.test(port) ? Number(port) : cagePortNumber(port) ?? ports.indexOf(port) + 1;
  };
}

/** The port that each sighting shows. */
function portsOf(sightings: readonly Sighting[], ids: NodeIds): Map<ShownEnd, ListedPort> {
  const ports = new Map<ShownEnd, ListedPort>();
  const keyOf = ({ end, line }: Sighting): string => {
    if (end.guid !== undefined) return `${end.guid} ${foldName(end.description)}`;
    // Without a LID of its own, a node cannot be told from others of its name.
    return isUnicastLid(end.lid) ? nodeKey(end) : `line ${line.lineNumber}`;
  };
  for (const [key, own] of Map.groupBy(sightings, keyOf)) {
    const type = own.find(({ end, line }) => end === line.near)?.line.type ?? apparentType(own);
    const numberOf = numbersOf(own, type);
    for (const { end } of own) {
      const { description, guid, lid, port, externalNumber } = end;
      const number = numberOf(port);
      const id = guid === undefined ? key : ids.of(type, description, guid, number);
      const label = port === String(number) ? undefined : port;
      ports.set(end, {
        node: { id, type, description },
        number,
        guid: guid ?? 0n,
        lid,
        label,
        externalNumber,
      });
    }
  }
  return ports;
}

/** For each far end, the same port as its own line shows it, or as another line of its node does. */
function farEndFinder(lines: readonly LinkLine[], source: string): (line: LinkLine) => ShownEnd {
  const byLink = new Map<string, ShownEnd[]>();
  const byNode = new Map<string, ShownEnd[]>();
  for (const { near, far } of lines) {
    if (far) append(byLink, `${endKey(near)}\n${endKey(far)}`, near);
    append(byNode, nodeKey(near), near);
  }
  return ({ near, far, lineNumber }) => {
    if (far!.guid !== undefined) return far!;
    const candidates = byLink.get(`${endKey(far!)}\n${endKey(near)}`) ??
      (isUnicastLid(far!.lid) ? byNode.get(nodeKey(far!)) : undefined) ?? [];
    if (candidates.every(({ guid }) => guid === candidates[0].guid)) {
      return { ...far!, guid: candidates[0]?.guid };
    }
    throw new InputError(
      `${source} line ${lineNumber}: several nodes are called "${printable(far!.description)}" and have ` +
        `LID ${
          far!.lid
        }, so the far end is not known; save the list with iblinkinfo -l, which gives its GUID`,
    );
  };
}

export function parseIblinkinfo(text: string, source: string): Topology {
  const lines = latestLines(linkLinesOf(text, source), ({ near, far }) => ({
    id: String(near.guid),
    port: near.port,
    near: endKey(near),
    far: far && endKey(far),
  }));
  const farEndOf = farEndFinder(lines, source);
  const links = lines.map((line) => ({ line, far: line.far && farEndOf(line) }));
  const ports = portsOf([
    ...lines.map((line) => ({ end: line.near, line })),
    ...links.flatMap(({ line, far }) => far ? { end: far, line } : []),
  ], new NodeIds());
  const entries = links.map(({ line, far }): LinkListEntry => ({
    ...line,
    port: ports.get(line.near)!,
    peer: far && ports.get(far),
  }));
  return buildTopology(entries, source, { listsEveryPort: true });
}
