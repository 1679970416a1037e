/**
 * A packet that holds a buffer on one link waits for room on the next. If the routes between hosts close a cycle of
 * such waits on one VL, the links can deadlock.
 */
import type { FabricPort } from "../topology/topology.ts";
import type { RouteAnalysis } from "./analysis.ts";

/** A route, by its ends. */
export interface LidPair {
  readonly slid: number;
  readonly dlid: number;
}

/** One link of a cycle, with a route that goes from it to the next. */
export interface LoopStep extends LidPair {
  readonly port: FabricPort;
}

const OPEN = 1;
const DONE = 2;

/** What each of some buffers, numbered from 0, waits for. */
export interface Waits<Wait extends { readonly onward: number }> {
  readonly count: number;
  following(buffer: number): Wait[];
}

/** A depth-first search, with its own stack: a cycle may be thousands of links long. */
function bufferOnCycle<Wait extends { readonly onward: number }>(waits: Waits<Wait>): number | undefined {
  const marks = new Uint8Array(waits.count);
  for (let root = 0; root < marks.length; root++) {
    if (marks[root]) continue;
    marks[root] = OPEN;
    const stack = [{ buffer: root, left: waits.following(root) }];
    while (stack.length) {
      const onward = stack.at(-1)!.left.pop()?.onward;
      if (onward === undefined) marks[stack.pop()!.buffer] = DONE;
      else if (marks[onward] === OPEN) return onward;
      else if (!marks[onward]) {
        marks[onward] = OPEN;
        stack.push({ buffer: onward, left: waits.following(onward) });
      }
    }
  }
  return undefined;
}

/** The shortest cycle through the first buffer that is on any; empty if there is none. */
export function cycleOfWaits<Wait extends { readonly onward: number }>(
  waits: Waits<Wait>,
): { buffer: number; wait: Wait }[] {
  const start = bufferOnCycle(waits);
  if (start === undefined) return [];
  const cameBy = new Map<number, { buffer: number; wait: Wait }>();
  const queue = [start];
  for (let head = 0; !cameBy.has(start); head++) {
    for (const wait of waits.following(queue[head]).filter(({ onward }) => !cameBy.has(onward))) {
      cameBy.set(wait.onward, { buffer: queue[head], wait });
      queue.push(wait.onward);
    }
  }
  const steps = [cameBy.get(start)!];
  while (steps.at(-1)!.buffer !== start) steps.push(cameBy.get(steps.at(-1)!.buffer)!);
  return steps.reverse();
}

/** A loop that the routes would form if they all shared one VL. Where there is none, no choice of VLs makes one. */
export function findCreditLoop(routes: RouteAnalysis): LoopStep[] {
  const { channels } = routes;
  return cycleOfWaits({ count: channels.count, following: (channel) => routes.following(channel) })
    .map(({ buffer, wait: { slid, dlid } }) => ({ port: channels.portOf(buffer), slid, dlid }));
}
