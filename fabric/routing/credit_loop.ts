/**
 * A packet that holds a buffer on one link waits for room on the next. If the routes between hosts close a cycle of
 * such waits on one VL, the links can deadlock.
 */
import type { FabricPort } from "../topology/topology.ts";
import type { RouteAnalysis, Turn } from "./analysis.ts";

/** One link of a cycle, with a route that goes from it to the next. */
export interface LoopStep {
  readonly port: FabricPort;
  readonly slid: number;
  readonly dlid: number;
}

const OPEN = 1;
const DONE = 2;

/** A depth-first search, with its own stack: a cycle may be thousands of links long. */
function channelOnCycle(routes: RouteAnalysis): number | undefined {
  const marks = new Uint8Array(routes.channels.count);
  for (let root = 0; root < marks.length; root++) {
    if (marks[root]) continue;
    marks[root] = OPEN;
    const stack = [{ channel: root, left: routes.following(root) }];
    while (stack.length) {
      const onward = stack.at(-1)!.left.pop()?.onward;
      if (onward === undefined) marks[stack.pop()!.channel] = DONE;
      else if (marks[onward] === OPEN) return onward;
      else if (!marks[onward]) {
        marks[onward] = OPEN;
        stack.push({ channel: onward, left: routes.following(onward) });
      }
    }
  }
  return undefined;
}

/** The shortest cycle through the first channel that is on any; empty if there is none. */
export function findCreditLoop(routes: RouteAnalysis): LoopStep[] {
  const start = channelOnCycle(routes);
  if (start === undefined) return [];
  const cameBy = new Map<number, { channel: number; turn: Turn }>();
  const queue = [start];
  for (let head = 0; !cameBy.has(start); head++) {
    for (const turn of routes.following(queue[head]).filter(({ onward }) => !cameBy.has(onward))) {
      cameBy.set(turn.onward, { channel: queue[head], turn });
      queue.push(turn.onward);
    }
  }
  const steps: LoopStep[] = [];
  let at = start;
  do {
    const { channel, turn: { slid, dlid } } = cameBy.get(at)!;
    steps.push({ port: routes.channels.portOf(channel), slid, dlid });
    at = channel;
  } while (at !== start);
  return steps.reverse();
}
