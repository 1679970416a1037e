/** Orders the moves of plugs so that each finds its port free. */
import { socketAt } from "./intents.ts";
import type { Move } from "./matching.ts";

/**
 * A move comes after the one that frees its port. Of a ring of moves, the first has to unplug the cable that the last
 * puts in its place.
 */
export function inWorkingOrder(moves: readonly Move[]): Move[] {
  const byOrigin = new Map(moves.map((move) => [move.from, move]));
  const seen = new Set<Move>();
  return moves.flatMap((first) => {
    const chain: Move[] = [];
    for (
      let move: Move | undefined = first;
      move && !seen.has(move);
      move = byOrigin.get(socketAt(move.to)!)
    ) {
      seen.add(move);
      chain.push(move);
    }
    return chain.reverse();
  });
}
