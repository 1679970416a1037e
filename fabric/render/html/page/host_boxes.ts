/** A row below the leaves, for the hosts of a selection and for ends that the fabric lacks. */
import { parseDescription } from "../../../topology/description.ts";
import type { ShownNode } from "./data.ts";
import { addShape, type Rectangle } from "./shapes.ts";

const MOST_MACHINES = 4;
const MOST_ADAPTERS = 24;
const ROW_DISTANCE = 76;
const ADAPTER = { height: 22, gap: 4 };
const MACHINE_GAP = 24;
const CHARACTER_WIDTH = 6.2;

export type Boxes = ReadonlyMap<ShownNode, Rectangle>;

function byName(a: ShownNode, b: ShownNode): number {
  return a.name.localeCompare(b.name, "en", { numeric: true });
}

function middleOf(adapters: readonly ShownNode[], switchBoxes: Boxes, width: number): number {
  const leaves = adapters.flatMap(({ ports }) => ports).flatMap(({ peer }) =>
    (peer && switchBoxes.get(peer.node)) ?? []
  );
  if (leaves.length === 0) return width / 2;
  return leaves.reduce((sum, box) => sum + box.x + box.width / 2, 0) / leaves.length;
}

/** An adapter goes by its device where its host's name stands below it. */
function adapterName({ name, machine }: ShownNode): string {
  return (machine.length > 1 && parseDescription(name).device) || name;
}

function drawAdapter(node: ShownNode, box: Rectangle, isChosen: boolean, parent: Element): void {
  const name = adapterName(node);
  const most = Math.floor(box.width / CHARACTER_WIDTH);
  const classes = ["adapter", isChosen ? "lit" : "", node.isMissing ? "missing" : ""];
  const link = addShape(parent, "a", { href: `#${node.id}`, class: classes.join(" ") });
  addShape(link, "title", {}, node.isMissing ? `${node.name}, missing` : node.name);
  addShape(link, "rect", { ...box, rx: 4 });
  const text = name.length > most ? `…${name.slice(1 - most)}` : name;
  addShape(link, "text", { x: box.x + box.width / 2, y: box.y + 15 }, text);
}

/** Draws the machines of those `ends` that have no place on the map, if they are few. Returns each adapter's box. */
export function hostBoxes(
  ends: readonly ShownNode[],
  switchBoxes: Boxes,
  { width, bottom }: { width: number; bottom: number },
  parent: Element,
): Boxes {
  const boxes = new Map<ShownNode, Rectangle>();
  const machines = [...new Set(ends.filter((node) => !switchBoxes.has(node)).map(({ machine }) => machine))];
  const count = machines.flat().length;
  if (count === 0 || machines.length > MOST_MACHINES || count > MOST_ADAPTERS) return boxes;
  const middle = (adapters: readonly ShownNode[]): number => middleOf(adapters, switchBoxes, width);
  const gaps = MACHINE_GAP * machines.length;
  const longest = Math.max(...machines.flat().map((node) => adapterName(node).length));
  const pitch = Math.min(CHARACTER_WIDTH * longest + 30, (width - gaps) / count);
  const total = pitch * count + gaps;
  const y = bottom + ROW_DISTANCE;
  let x = MACHINE_GAP / 2 + Math.min(Math.max(0, middle(machines.flat()) - total / 2), width - total);
  for (const adapters of machines.sort((a, b) => middle(a) - middle(b))) {
    const label = { x: x + pitch * adapters.length / 2, y: y + ADAPTER.height + 15, class: "callout" };
    if (adapters.length > 1) addShape(parent, "text", label, adapters[0].host);
    for (const node of [...adapters].sort(byName)) {
      boxes.set(node, { x, y, width: pitch - ADAPTER.gap, height: ADAPTER.height });
      drawAdapter(node, boxes.get(node)!, ends.includes(node), parent);
      x += pitch;
    }
    x += MACHINE_GAP;
  }
  return boxes;
}
