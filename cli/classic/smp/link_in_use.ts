/** Whether a port's link is one by which our own SMPs reach that port's node, or their replies come back. */
import { UnicastTable } from "../../../fabric/routing/tables.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import { type DirectedRoute, directedRoute, isUnicastLid, LOCAL_ROUTE } from "../../../mad/wire/route.ts";
import type { PortEnd } from "./port_end.ts";

/** The local port itself, the other end of its cable, or a cable further along the way. */
export type LinkInUse = "local-port" | "local-peer" | "on-the-way";

export async function linkInUse(end: PortEnd): Promise<LinkInUse | undefined> {
  if (!end.isLinkUp) return undefined;
  const local = await nodeAt(end, LOCAL_ROUTE);
  const isOnAdapter = local !== undefined && local.nodeType !== NodeType.Switch;
  if (isOnAdapter && isEnd(end, local, local.localPort)) return "local-port";
  if (!await isOnTheWay(end)) return undefined;
  const peer = isOnAdapter ? await nodeAt(end, directedRoute([local.localPort])) : undefined;
  return peer && isEnd(end, peer, peer.localPort) ? "local-peer" : "on-the-way";
}

async function isOnTheWay(end: PortEnd): Promise<boolean> {
  const { route } = end;
  if (route.kind === "lid") return end.cabledPort === end.node.localPort || await carriesReplies(end);
  // A directed route may pass through its last node earlier, so both ends of every cable count.
  const { path } = route;
  for (let hop = 0; hop <= path.length; hop++) {
    const node = hop === path.length ? end.node : await nodeAt(end, { ...route, path: path.slice(0, hop) });
    if (!node) continue;
    if (hop > 0 && isEnd(end, node, node.localPort)) return true;
    if (hop < path.length && isEnd(end, node, path[hop])) return true;
  }
  return false;
}

/** A switch sends a LID-routed reply by its LFT, which need not name the port by which the request came. */
async function carriesReplies({ isSwitch, cabledPort, route, target: { mad } }: PortEnd): Promise<boolean> {
  const { lid } = mad.port;
  if (!isSwitch || !isUnicastLid(lid)) return false;
  const table = await new UnicastTable({ first: lid, last: lid }).read(mad, route);
  return table.has(lid) && table.port(lid) === cabledPort;
}

function isEnd(end: PortEnd, node: NodeInfo, port: number): boolean {
  return node.nodeGuid === end.node.nodeGuid && port === end.cabledPort;
}

/** A node that does not answer must not stand in the way of the change. */
async function nodeAt({ target }: PortEnd, route: DirectedRoute): Promise<NodeInfo | undefined> {
  const outcome = await target.mad.tryGet(NodeInfo, route);
  return outcome.ok ? outcome.value : undefined;
}

/** What the operator should know before the link goes down. One that is `disabled` stays down. */
export function linkInUseWarning(end: PortEnd, use: LinkInUse, disabled: boolean): string {
  const port = `port ${end.cabledPort}`;
  const untilItIsBack = "until the link is active again";
  if (use === "local-port") {
    const { device, number } = end.target.mad.port;
    const enable = `ibtool ibportstate -C ${device} -P ${number} -D 0 ${end.cabledPort} enable`;
    return `${port} is the local port, whose link this command is using: it will be cut off from the fabric ` +
      (disabled ? `until you run \`${enable}\` on this machine` : untilItIsBack);
  }
  const subject = use === "local-peer"
    ? `${port} is the other end of the local port's cable, the link that this command is using: ` +
      "the reply may be lost, and the local port will be cut off from the fabric"
    : `${port} is on a link that this command is using to reach the node: the reply may be lost, ` +
      "and this way will be closed";
  if (!disabled) return `${subject} ${untilItIsBack}`;
  return `${subject}. It can be enabled again only ${
    use === "local-peer" ? "from another port or machine" : "over another way to the node"
  }`;
}
