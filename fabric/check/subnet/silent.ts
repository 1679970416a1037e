/** Nodes that do not answer. A dead switch shows on every link that leads to it, and must be told once. */
import { distinct } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { PortState } from "../../../mad/attributes/port_info.ts";
import { pathText } from "../../../mad/wire/route.ts";
import { unicast } from "../../sources/unicast.ts";
import { isBeyondPort } from "../../naming/gaps.ts";
import type { FabricNode, FabricPort, Gap, Topology } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { clusters, fewOrAll } from "../grouping.ts";
import { LOCAL_PORT_DOWN } from "../links/links.ts";
import { cluesBeyond, formerPeer, NO_CLUE } from "./silent_clues.ts";

const SILENT_NODE = findingKind("silent-node", {
  hidesFarEnd: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
const PARTLY_SILENT_NODE = findingKind("partly-silent-node", { suspectsCable: true, upsetsRoutes: true });

/** A switch that fails this many queries has died during the scan, and takes what is behind it along. */
const DYING_GAPS = 3;
const FEW_NODES = 8;

function portOf({ node, port }: Gap): FabricPort {
  return node.ports[port!]!;
}

function isFailure({ kind }: Gap): boolean {
  return kind === "timeout" || kind === "status" || kind === "invalid";
}

/** The far end of the link by which the scan came to a node. */
function wayIn(node: FabricNode): FabricPort | undefined {
  return node.ports[NodeInfo.fields.localPort.get(node.info)]?.peer;
}

/** The nodes that a node's directed route passes, and last itself. */
function nodesOnWayTo(node: FabricNode, { origin }: Topology): FabricNode[] {
  const way = [origin];
  for (const exit of node.route?.path ?? []) way.push(way.at(-1)!.ports[exit]?.peer?.node ?? node);
  return [...way, node];
}

function dyingSwitches(gaps: readonly Gap[]): Set<FabricNode> {
  const switchOf = ({ node }: Gap): FabricNode => node.isSwitch ? node : wayIn(node)?.node ?? node;
  const isDying = ([node, own]: [FabricNode, Gap[]]): boolean =>
    node.isSwitch && (own.length >= DYING_GAPS || !node.ports[0]?.isRead) && !own.every(isBeyondPort);
  return new Set([...Map.groupBy(gaps, switchOf)].filter(isDying).map(([node]) => node));
}

function reasons(gaps: readonly Gap[]): string[] {
  return distinct(gaps.map(({ attribute, reason }) => `${attribute}: ${reason}`)).slice(0, 4);
}

/** `isOneNode` says that there is evidence that all the ports lead to the same node. */
function reportUnseen(
  evidence: Evidence,
  findings: Findings,
  gaps: readonly Gap[],
  isOneNode: boolean,
): void {
  const { names } = evidence;
  const ports = gaps.map(portOf);
  const formers = ports.map((port) => formerPeer(evidence, port));
  const known = isOneNode ? formers.find(Boolean) : undefined;
  const title = (): string => {
    if (known) {
      const { node } = known.peer;
      const verb = known.isRecent ? "stopped answering during the check" : "does not answer";
      return `${node.isSwitch ? "Switch " : ""}${names.node(node)} ${verb}`;
    }
    if (ports.length === 1) return `The node behind ${names.port(ports[0])} does not answer`;
    if (isOneNode) return `A switch does not answer on any of its ${ports.length} links`;
    return `Nothing answers behind ${ports.length} ports, which may lead to one switch`;
  };
  const links = gaps.map(({ route }, index) => {
    const former = formers[index];
    const notes = route ? [`directed route ${pathText(route)}`] : [];
    const whose = former?.isRecent ? "the check first found" : "the baseline has";
    if (former) notes.unshift(`${whose} ${names.place(former.peer.node, former.peer.number)} there`);
    return { port: ports[index], note: notes.join("; ") || undefined };
  });
  findings.report({
    kind: SILENT_NODE,
    severity: "critical",
    title: title(),
    links,
    nodes: known ? [known.peer.node] : [],
    evidence: [`${ports.length > 1 ? "The links are" : "The link is"} physically up.`, ...reasons(gaps)],
    action: "If the node is protected by an M_Key, give that with -y. " +
      "Otherwise follow the cable, and restart the switch or the host's driver at its end.",
    explains: ports,
  });
}

/** The state of a virtual function that its host has not enabled. Nothing leaves it, so nothing answers. */
function reportVirtualFunction({ names }: Evidence, findings: Findings, local: FabricPort): void {
  findings.report({
    kind: LOCAL_PORT_DOWN,
    severity: "critical",
    title: `The local port, ${names.port(local)}, is LinkUp but Down`,
    links: [{ port: local }],
    evidence: [
      "A virtual function is in this state until its host enables it. Nothing of the fabric can be seen from it.",
    ],
    action: "Run on the physical function, or choose that with -C.",
    explains: [local],
  });
}

function reportDying({ names }: Evidence, findings: Findings, node: FabricNode, gaps: readonly Gap[]): void {
  const nodes = distinct(gaps.filter((gap) => !isBeyondPort(gap)).map((gap) => gap.node));
  const ports = gaps.filter(isBeyondPort).map(portOf);
  const behind = nodes.filter((other) => other !== node).map((other) => names.node(other));
  const evidence = [`${counted(gaps.length, "query", "queries")} to it or through it failed.`];
  if (behind.length) evidence.push(`Not fully read behind it: ${shortList(behind)}.`);
  const entrances = [
    wayIn(node),
    ...ports.filter((port) => port.node !== node && !nodes.includes(port.node)),
  ];
  findings.report({
    kind: SILENT_NODE,
    severity: "critical",
    title: `Switch ${names.node(node)} stopped answering during the scan`,
    links: entrances.flatMap((port) => port ? { port } : []),
    nodes: [node],
    evidence: [...evidence, ...reasons(gaps)],
    action: "Check the switch's power and log, and run the check again.",
    explains: [...nodes, ...ports],
  });
}

function reportPartial({ names }: Evidence, findings: Findings, gaps: readonly Gap[]): void {
  const byNode = Map.groupBy(gaps, ({ node }) => node);
  const nodes = [...byNode.keys()];
  const query = ({ attribute, port }: Gap): string =>
    port === undefined ? attribute : `${attribute} of port ${port}`;
  const subject = nodes.length > 1 ? `${nodes.length} nodes answer` : `${names.node(nodes[0])} answers`;
  findings.report({
    kind: PARTLY_SILENT_NODE,
    severity: "warning",
    title: `${subject} only some queries`,
    links: nodes.flatMap((node) => {
      const port = wayIn(node);
      return port
        ? { port, note: `${names.node(node)} gave no ${shortList(byNode.get(node)!.map(query))}` }
        : [];
    }),
    nodes,
    evidence: reasons(gaps),
    action: "Run the check again. If the same queries fail, restart the node: its management agent is stuck.",
    explains: nodes.filter(({ isSwitch }) => !isSwitch),
  });
}

function reportFailures(evidence: Evidence, findings: Findings, gaps: readonly Gap[]): void {
  const dying = dyingSwitches(gaps);
  const entrances = (node: FabricNode): FabricPort[] =>
    node.externalPorts.flatMap(({ peer }) => peer?.node.isSwitch ? peer : []);
  const clues = cluesBeyond(evidence, [
    ...gaps.filter(isBeyondPort).map(portOf),
    ...[...dying].flatMap(entrances),
  ], dying);
  const cluesTo = new Map(
    Array.from(dying, (node) => [node, distinct(entrances(node).flatMap((port) => clues.get(port)!))]),
  );
  const blamed = (gap: Gap): FabricNode | undefined =>
    nodesOnWayTo(gap.node, evidence.topology).find((node) => dying.has(node));
  const keysOf = (gap: Gap): unknown[] => {
    const node = blamed(gap);
    if (!node) return isBeyondPort(gap) ? clues.get(portOf(gap))! : [gap.node];
    // The clues are many, and one gap is enough to join them to the switch.
    const keys = [node, node.guid, ...cluesTo.get(node) ?? []];
    cluesTo.delete(node);
    return keys;
  };
  const lone: Gap[] = [];
  const partial: Gap[][] = [];
  for (const group of clusters(gaps, keysOf)) {
    const [first] = group;
    const node = group.map(blamed).find(Boolean);
    if (node) reportDying(evidence, findings, node, group);
    else if (!isBeyondPort(first)) partial.push(group);
    else if (group.length === 1) lone.push(first);
    else reportUnseen(evidence, findings, group, !clues.get(portOf(first))!.includes(NO_CLUE));
  }
  for (const group of fewOrAll(lone, FEW_NODES)) reportUnseen(evidence, findings, group, group.length === 1);
  for (const group of fewOrAll(partial, FEW_NODES)) reportPartial(evidence, findings, group.flat());
}

export default check({
  name: "silent",
  kinds: [SILENT_NODE, PARTLY_SILENT_NODE, LOCAL_PORT_DOWN],
  // The tables tell which silent ports belong together.
  uses: ({ gaps }) => gaps.length > 1 ? [unicast] : [],
  widens: ({ evidence: { topology: { gaps } } }) => ({
    around: gaps.length > 1 ? gaps.map(({ node }) => node) : [],
  }),
  run(evidence, findings): void {
    const { topology: { gaps, localPort }, names } = evidence;
    for (const [reason, alike] of Map.groupBy(gaps.filter((gap) => !isFailure(gap)), (gap) => gap.reason)) {
      findings.missed(`${shortList(alike.map(({ node, port }) => names.place(node, port)))}: ${reason}`);
    }
    const failures = gaps.filter(isFailure);
    if (failures.length === 0) return;
    const isDisabledFunction = localPort?.isLinkUp && localPort.state === PortState.Down && !localPort.peer;
    if (isDisabledFunction) reportVirtualFunction(evidence, findings, localPort!);
    else reportFailures(evidence, findings, failures);
  },
});
