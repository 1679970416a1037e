/** Whose flows cross a link. */
import type { Flows, Stage } from "./flows.ts";
import type { TargetBatches } from "./target_batches.ts";

/** Some of the flows that cross one link. Each of the senders has a flow to at least one of the targets. */
export interface CrossingFlows {
  readonly senders: readonly number[];
  readonly targets: readonly number[];
}

/** For each of some channels: whose flows of a stage cross it. */
export function flowsCrossing(
  batches: TargetBatches,
  stage: Stage,
  channels: readonly number[],
): CrossingFlows[][] {
  const found = stage.map((flows) =>
    flows.targets ? pairsOver(batches, flows, flows.targets, channels) : groupsOver(batches, flows, channels)
  );
  return channels.map((_, index) => found.flatMap((byChannel) => byChannel[index]));
}

function pairsOver(
  batches: TargetBatches,
  { senders }: Flows,
  targets: Int32Array,
  channels: readonly number[],
): CrossingFlows[][] {
  const places = channels.map((): number[] => []);
  for (const batch of batches.batchesOf(targets)) {
    for (const [index, channel] of channels.entries()) {
      places[index].push(...thoseOver(batches, channel, [...batch], (place) => senders[place]));
    }
  }
  const crossingAt = (place: number): CrossingFlows => ({
    senders: [senders[place]],
    targets: [targets[place]],
  });
  return places.map((own) => own.sort((a, b) => a - b).map(crossingAt));
}

function groupsOver(
  batches: TargetBatches,
  { senders }: Flows,
  channels: readonly number[],
): CrossingFlows[][] {
  const groups = batches.groupsOf(senders);
  const found = channels.map(() => ({ groups: new Set<number[]>(), targets: new Set<number>() }));
  for (const batch of batches.batchesOf(senders)) {
    const targets = Array.from(batch, (place) => senders[place]);
    for (const [index, channel] of channels.entries()) {
      for (const group of thoseOver(batches, channel, groups, ([first]) => first)) {
        if (!batches.pairAmong(group, targets)) continue;
        found[index].groups.add(group);
        for (const target of targets) found[index].targets.add(target);
      }
    }
  }
  return found.map(({ groups, targets }) =>
    groups.size ? [{ senders: [...groups].flat(), targets: [...targets] }] : []
  );
}

/** The things whose sender has a route over a channel, to the target that the routes are aimed at. */
function thoseOver<T>(
  batches: TargetBatches,
  channel: number,
  things: readonly T[],
  senderOf: (thing: T) => number,
): T[] {
  if (!batches.routes.uses(channel)) return [];
  return things.filter((thing) =>
    batches.entriesOf(senderOf(thing)).some((at) => batches.routes.crosses(at, channel))
  );
}
