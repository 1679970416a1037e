/** What the page calls each node. Nodes that share a name are told apart by the ends of their GUIDs. */
import { tally } from "../../../base/collections.ts";
import { hex, printable } from "../../../base/text.ts";
import { isFactoryName, switchName } from "../../topology/description.ts";
import type { PageNode } from "./inventory.ts";

const GUID_DIGITS = 16;
const FEWEST_DIGITS = 6;

export interface NodeLabels {
  /** For lists. */
  readonly long: string;
  /** For the map. */
  readonly short: string;
}

function tailOf({ source }: PageNode, digits: number): string {
  return hex(source?.guid ?? 0, GUID_DIGITS).slice(-digits);
}

/** The fewest digits that tell apart as many of the nodes as whole GUIDs do. */
function digitsFor(nodes: readonly PageNode[]): number {
  const tails = (digits: number): number => new Set(nodes.map((node) => tailOf(node, digits))).size;
  const most = tails(GUID_DIGITS);
  let digits = FEWEST_DIGITS;
  while (tails(digits) < most) digits += 2;
  return digits;
}

/** In the order of the nodes. */
export function labelsOf(nodes: readonly PageNode[]): NodeLabels[] {
  const nameOf = ({ name }: PageNode): string => printable(name).trim();
  const uses = tally(nodes.map((node) => switchName(nameOf(node))));
  const isVague = (node: PageNode): boolean =>
    node.source !== undefined && (isFactoryName(node.name) || uses.get(switchName(nameOf(node)))! > 1);
  const digits = digitsFor(nodes.filter(isVague));
  return nodes.map((node) => {
    const long = nameOf(node);
    const short = switchName(long);
    if (!isVague(node)) return { long, short };
    const tail = `…${tailOf(node, digits)}`;
    return { long: `${long} ${tail}`.trim(), short: isFactoryName(long) ? tail : `${short} ${tail}` };
  });
}
