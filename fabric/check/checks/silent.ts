/** Nodes that do not answer. A dead switch shows on every cable that leads to it, and must be told once. */
import { counted } from "../../../base/text.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { LinearForwardingTable } from "../../../mad/attributes/tables.ts";
import { isUnicastLid, pathText } from "../../../mad/wire/route.ts";
import { counterpart } from "../../topology/diff.ts";
import type { FabricNode, FabricPort, Gap, Topology } from "../../topology/topology.ts";
import { clusters, fewOrAll, some } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";
import { lidOwners } from "./lids.ts";

/** A switch that fails this many queries has died during the scan, and takes what is behind it along. */
const DYING_GAPS = 3;
const KEY_HINT = "If it is protected by an M_Key, give that with -y.";

function isBeyond({ attribute }: Gap): boolean {
  return attribute === NodeInfo.name;
}

function portOf({ node, port }: Gap): FabricPort {
  return node.ports[port!]!;
}

export function checkSilent(inquiry: Inquiry): void {
  const { topology } = inquiry;
  const isFailure = ({ kind }: Gap): boolean => ["timeout", "status", "invalid"].includes(kind);
  for (
    const [reason, gaps] of Map.groupBy(topology.gaps.filter((gap) => !isFailure(gap)), (gap) => gap.reason)
  ) {
    inquiry.missed(`${some(gaps.map(({ node, port }) => inquiry.place(node, port)))}: ${reason}`);
  }
  const gaps = topology.gaps.filter(isFailure);
  if (gaps.length === 0) return;
  const switchOf = ({ node }: Gap): FabricNode => node.isSwitch ? node : waysIn(node)[0]?.port.node ?? node;
  const dying = new Set(
    [...Map.groupBy(gaps, switchOf)]
      .filter(([node, own]) =>
        node.isSwitch && (own.length >= DYING_GAPS || !node.ports[0]?.isRead) && !own.every(isBeyond)
      )
      .map(([node]) => node),
  );
  const entrances = (node: FabricNode): FabricPort[] => node.externalPorts.flatMap(({ peer }) => peer ?? []);
  const clues = cluesBeyond(inquiry, [
    ...gaps.filter(isBeyond).map(portOf),
    ...[...dying].flatMap(entrances).filter(({ node }) => node.isSwitch),
  ], dying);
  const cluesTo = new Map(
    [...dying].map((node) => [node, entrances(node).flatMap((port) => clues.get(port) ?? [])]),
  );
  const blamed = (gap: Gap): FabricNode | undefined =>
    wayTo(gap.node, topology).find((node) => dying.has(node));
  const groups = clusters(gaps, (gap) => {
    const node = blamed(gap);
    if (!node) return isBeyond(gap) ? clues.get(portOf(gap))! : [gap.node];
    const keys = [node, ...cluesTo.get(node) ?? []];
    cluesTo.delete(node);
    return keys;
  });
  const lone: Gap[] = [];
  const partial: Gap[][] = [];
  for (const group of groups) {
    const node = group.map(blamed).find(Boolean);
    if (node) reportDying(inquiry, node, group);
    else if (!isBeyond(group[0])) partial.push(group);
    else if (group.length === 1) lone.push(group[0]);
    else reportUnseen(inquiry, group, !clues.get(portOf(group[0]))!.includes(NO_CLUE));
  }
  for (const group of fewOrAll(lone, 8)) reportUnseen(inquiry, group, group.length === 1);
  for (const group of fewOrAll(partial, 8)) reportPartial(inquiry, group.flat());
}

/** The nodes that a node's directed route passes, and last itself. */
function wayTo(node: FabricNode, { origin }: Topology): FabricNode[] {
  const way = [origin];
  for (const exit of node.route?.path ?? []) way.push(way.at(-1)!.ports[exit]?.peer?.node ?? node);
  return [...way, node];
}

const NO_CLUE = "no clue";

/**
 * For each silent port, things that it shares with the other ports that lead to the same node: the node that
 * the baseline has there, or else the LIDs of unseen nodes that the forwarding tables send that way.
 */
function cluesBeyond(
  inquiry: Inquiry,
  ports: readonly FabricPort[],
  dying: ReadonlySet<FabricNode>,
): Map<FabricPort, unknown[]> {
  const { baseline, capture } = inquiry.evidence;
  const owners = lidOwners(inquiry.topology);
  const routed = new Map(ports.map((port) => [port, { unseen: [] as number[], seen: 0 }]));
  for (const node of new Set(ports.map((port) => port.node))) {
    capture.attributes.table(node, LinearForwardingTable)?.forEach((exit, lid) => {
      const lids = isUnicastLid(lid) ? routed.get(node.ports[exit]!) : undefined;
      const owner = owners.get(lid)?.[0];
      if (owner && !dying.has(owner.node)) lids && lids.seen++;
      else lids?.unseen.push(lid);
    });
  }
  // The one LID of a silent host is also routed through any silent switch that lies on the way to it.
  const ends = [...routed].filter(([, { unseen, seen }]) => unseen.length === 1 && !seen);
  const hostAt = new Map(
    [...Map.groupBy(ends, ([, { unseen }]) => unseen[0])].filter(([, ways]) => ways.length === 1)
      .map(([lid, [[port]]]) => [lid, port]),
  );
  const lidsBeyond = (port: FabricPort): number[] =>
    routed.get(port)?.unseen.filter((lid) => (hostAt.get(lid) ?? port) === port) ?? [];
  const leadsToSwitch = (port: FabricPort): boolean => {
    const lids = routed.get(port);
    return lids !== undefined && (lids.seen > 0 || lids.unseen.length > 1);
  };
  return new Map(ports.map((port): [FabricPort, unknown[]] => {
    const known = baseline && counterpart(port, baseline)?.peer?.node;
    if (known) return [port, [inquiry.topology.node(known.guid) ?? known]];
    // Parallel cables carry different LIDs. They are taken for such if the switch has as many to another.
    const trunks = port.node.externalPorts.filter(leadsToSwitch);
    const parallel = leadsToSwitch(port) && trunks.length <= widestTrunk(port.node) ? trunks : [port];
    const lids = parallel.flatMap(lidsBeyond);
    return [port, lids.length ? lids : [NO_CLUE]];
  }));
}

/** The most cables that a switch has to any one other switch. */
function widestTrunk({ externalPorts }: FabricNode): number {
  const trunks = Map.groupBy(
    externalPorts.filter(({ peer }) => peer?.node.isSwitch),
    ({ peer }) => peer!.node,
  );
  return Math.max(0, ...[...trunks.values()].map(({ length }) => length));
}

function reasons(gaps: readonly Gap[]): string[] {
  return [...new Set(gaps.map(({ attribute, reason }) => `${attribute}: ${reason}`))].slice(0, 4);
}

/** `isOneNode` says that there is evidence that all the ports lead to the same node. */
function reportUnseen(inquiry: Inquiry, gaps: readonly Gap[], isOneNode: boolean): void {
  const { baseline } = inquiry.evidence;
  const ports = gaps.map(portOf);
  const formerPeer = (port: FabricPort): FabricPort | undefined =>
    baseline && counterpart(port, baseline)?.peer;
  const known = isOneNode ? formerPeer(ports[0])?.node : undefined;
  const title = known
    ? `${known.isSwitch ? "Switch " : ""}${inquiry.name(known)} does not answer`
    : ports.length === 1
    ? `The node behind ${inquiry.end(ports[0])} does not answer`
    : isOneNode
    ? `A switch does not answer on any of its ${ports.length} links`
    : `Nothing answers behind ${ports.length} ports, which may lead to one switch`;
  const links = gaps.map((gap, index) => {
    const peer = formerPeer(ports[index]);
    const note = [
      peer && `the baseline has ${inquiry.place(peer.node, peer.number)} there`,
      gap.route && `directed route ${pathText(gap.route)}`,
    ];
    return { port: ports[index], note: note.filter(Boolean).join("; ") || undefined };
  });
  inquiry.report({
    kind: "silent-node",
    severity: "critical",
    title,
    links,
    nodes: known ? [known] : [],
    evidence: [`${ports.length > 1 ? "The links are" : "The link is"} physically up.`, ...reasons(gaps)],
    action: `Follow the cable, and restart the switch or the host's driver at its end. ${KEY_HINT}`,
  }, ports);
}

function reportDying(inquiry: Inquiry, node: FabricNode, gaps: readonly Gap[]): void {
  const nodes = [...new Set(gaps.filter((gap) => !isBeyond(gap)).map((gap) => gap.node))];
  const ports = gaps.filter(isBeyond).map(portOf);
  const behind = nodes.filter((other) => other !== node);
  inquiry.report({
    kind: "silent-node",
    severity: "critical",
    title: `Switch ${inquiry.name(node)} stopped answering during the scan`,
    links: [...waysIn(node), ...ports.filter((port) => !nodes.includes(port.node)).map((port) => ({ port }))],
    nodes: [node],
    evidence: [
      `${counted(gaps.length, "query", "queries")} to it or through it failed.`,
      ...behind.length
        ? [`Not fully read behind it: ${some(behind.map((other) => inquiry.name(other)))}.`]
        : [],
      ...reasons(gaps),
    ],
    action: "Check the switch's power and log, and run the check again.",
  }, [...nodes, ...ports]);
}

/** The cable by which the scan came to a node. */
function waysIn(node: FabricNode): { port: FabricPort }[] {
  const port = node.ports[NodeInfo.fields.localPort.get(node.info)]?.peer;
  return port ? [{ port }] : [];
}

function reportPartial(inquiry: Inquiry, gaps: readonly Gap[]): void {
  const byNode = Map.groupBy(gaps, ({ node }) => node);
  const nodes = [...byNode.keys()];
  const failed = ({ attribute, port }: Gap): string =>
    port === undefined ? attribute : `${attribute} of port ${port}`;
  inquiry.report({
    kind: "partly-silent-node",
    severity: "warning",
    title: nodes.length > 1
      ? `${nodes.length} nodes answer only some queries`
      : `${inquiry.name(nodes[0])} answers only some queries`,
    links: nodes.flatMap((node) =>
      waysIn(node).map((way) => ({
        ...way,
        note: `${inquiry.name(node)} gave no ${some(byNode.get(node)!.map(failed))}`,
      }))
    ),
    nodes,
    evidence: reasons(gaps),
    action: "Run the check again. If the same queries fail, restart the node: its management agent is stuck.",
  }, nodes.filter(({ isSwitch }) => !isSwitch));
}
