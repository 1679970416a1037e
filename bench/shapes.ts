/** Large fabrics of several shapes. */
import { FabricBuilder } from "../tests/lab/fabrics.ts";

type Switch = ReturnType<FabricBuilder["add"]>;

/** Switches with their hosts. `peersOf` gives the switches that one is cabled to, each cable from one end only. */
function direct(switchCount: number, hostsEach: number, peersOf: (index: number) => number[]): string {
  const fabric = new FabricBuilder();
  const cable = (a: Switch, b: Switch): void => fabric.cable(a, a.cables.size + 1, b, b.cables.size + 1);
  const switches = Array.from({ length: switchCount }, (_, index) => fabric.add("Switch", `sw${index}`, 40));
  for (const [index, node] of switches.entries()) {
    for (let host = 0; host < hostsEach; host++) {
      cable(node, fabric.add("Ca", `node${index * hostsEach + host} mlx5_0`, 1));
    }
  }
  for (const [index, node] of switches.entries()) {
    for (const peer of peersOf(index)) cable(node, switches[peer]);
  }
  return String(fabric);
}

export function torus(side: number, hostsEach: number): string {
  return direct(side ** 3, hostsEach, (index) =>
    [1, side, side ** 2].map((step) => {
      const isAtEdge = Math.floor(index / step) % side === side - 1;
      return index + (isAtEdge ? 1 - side : 1) * step;
    }));
}

/** Each group is a full mesh, and has one cable to each other group. */
export function dragonfly(groups: number, size: number, hostsEach: number): string {
  const later = (than: number, count: number): number[] =>
    Array.from({ length: count - than - 1 }, (_, offset) => than + 1 + offset);
  return direct(groups * size, hostsEach, (index) => {
    const group = Math.floor(index / size);
    const place = index % size;
    return [
      ...later(place, size).map((other) => group * size + other),
      ...later(group, groups).filter((other) => other % size === place).map((other) =>
        other * size + group % size
      ),
    ];
  });
}

export function chain(length: number, hostsEach: number): string {
  return direct(length, hostsEach, (index) => index + 1 < length ? [index + 1] : []);
}

/** In {@link threeLevels}: the hosts on a leaf, and the leaves and the spines of a pod. */
export const HALF = 32;

interface Irregularities {
  /** The description of a leaf's adapter. `row` counts the leaves of a pod, and `index` a leaf's hosts or uplinks. */
  adapterAt(pod: number, row: number, index: number): string;
  lacksUplink(pod: number, row: number, index: number): boolean;
  /** The description of an adapter on the first core. */
  readonly onCore?: string;
}

function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export function threeLevels(
  pods: number,
  coresPerSpine: number,
  { adapterAt, lacksUplink, onCore }: Irregularities,
): FabricBuilder {
  const fabric = new FabricBuilder();
  const addSwitch = (name: string): Switch => fabric.add("Switch", name, 2 * HALF);
  const cores = range(HALF * coresPerSpine).map((core) => addSwitch(`core${core}`));
  if (onCore) fabric.cable(fabric.add("Ca", onCore, 1), 1, cores[0], 2 * HALF);
  for (const pod of range(pods)) {
    const spines = range(HALF).map((spine) => addSwitch(`spine${pod}-${spine}`));
    for (const [index, core] of cores.entries()) {
      fabric.cable(spines[index % HALF], HALF + 1 + Math.floor(index / HALF), core, pod + 1);
    }
    for (const row of range(HALF)) {
      const leaf = addSwitch(`leaf${pod}-${row}`);
      for (const index of range(HALF)) {
        fabric.cable(fabric.add("Ca", adapterAt(pod, row, index), 1), 1, leaf, index + 1);
        if (!lacksUplink(pod, row, index)) fabric.cable(leaf, HALF + 1 + index, spines[index], row + 1);
      }
    }
  }
  return fabric;
}
