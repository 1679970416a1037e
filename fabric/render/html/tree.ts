/** Draws a congestion tree: its root on top, each port below the one that it waits for, and a bar for its time. */
import { counted } from "../../../base/text.ts";
import type { Branch, Tree } from "../../check/congestion/tree.ts";
import { usageText } from "../../check/congestion/wording.ts";
import type { Usage } from "../../counters/usage.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { type Markup, markup } from "./markup.ts";

/** A tree of thousands of ports is drawn as far as this from its root. */
const MOST_BRANCHES = 60;

/** Where only totals are known, the bar divides the time in which the port had data to send. */
function bar(usage: Usage | undefined): Markup | false {
  const waited = usage?.waitShare ?? usage?.waitShareOfBusy;
  const ofBusy = usage?.seconds === undefined && waited !== undefined ? 1 - waited : undefined;
  const sent = usage?.utilization ?? ofBusy;
  if (sent === undefined && waited === undefined) return false;
  const [sentWidth, waitedWidth] = [100 * (sent ?? 0), 100 * (waited ?? 0)];
  return markup`<svg viewBox="0 0 100 10" aria-hidden="true"><rect class="sent" width="${sentWidth}" height="10"
/><rect class="waited" x="${sentWidth}" width="${waitedWidth}" height="10"/></svg>`;
}

export function drawTree({ branches, cause }: Tree, endOf: (port: FabricPort) => Markup): Markup {
  const drawn = new Set(branches.slice(0, MOST_BRANCHES));
  const byParent = Map.groupBy(branches, ({ parent }) => parent);
  const sizeOf = (branch: Branch): number =>
    (byParent.get(branch) ?? []).reduce((sum, child) => sum + sizeOf(child), 1);
  const list = (parent: Branch | undefined): Markup | false => {
    const children = byParent.get(parent) ?? [];
    const hidden = children.filter((child) => !drawn.has(child)).reduce(
      (sum, child) => sum + sizeOf(child),
      0,
    );
    const rest = hidden > 0 &&
      markup`<li><span class="share">and ${counted(hidden, "more port")}</span></li>`;
    return children.length > 0 &&
      markup`<ul>${children.filter((child) => drawn.has(child)).map(item)}${rest}</ul>`;
  };
  const item = (branch: Branch): Markup => {
    const { port, usage, parent } = branch;
    const tag = !parent && cause !== "unknown" && markup` <span class="tag">root</span>`;
    return markup`<li><div>${bar(usage)}${endOf(port)} → ${endOf(port.peer!)}${tag} <span class="share">${
      usageText(usage)
    }</span></div>${list(branch)}</li>`;
  };
  return markup`<div class="tree">${list(undefined)}</div>`;
}
