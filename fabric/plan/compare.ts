/** Holds a fabric against its cabling plans. The check and the worklist both tell what comes out. */
import { sortedByName } from "../../base/lists.ts";
import type { NameMap } from "../naming/name_map.ts";
import { barePortText, labelOf } from "../naming/port_labels.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { type Absences, absencesOf } from "./absences.ts";
import { Cabling } from "../cabling/cabling.ts";
import { pinNumberedAdapters } from "./adapter_numbers.ts";
import { coveredCables } from "./coverage.ts";
import { type Intent, resolveCables, socketAt, type StandIn } from "./intents.ts";
import { Matching, type Move, type Remark, type Stranger, type Swap } from "./matching.ts";
import { inWorkingOrder } from "./move_order.ts";
import type { Plan, PlannedEnd, UnusedRow } from "./plan.ts";
import { SpotFinder } from "./spots.ts";

export interface Comparison {
  readonly cabling: Cabling;
  /** Every planned cable, once. */
  readonly intents: readonly Intent[];
  /** The plans that have no name in common with the fabric. Their cables are not compared. */
  readonly foreign: readonly Plan[];
  readonly standIns: readonly StandIn[];
  readonly swaps: readonly Swap[];
  /** In an order in which they can be made. */
  readonly moves: readonly Move[];
  readonly strangers: readonly Stranger[];
  readonly errors: readonly Remark[];
  readonly unread: readonly UnusedRow[];
  readonly doubts: readonly Remark[];
  readonly absences: Absences;
  /** The cables, each by one socket, that the plans cover and do not have. */
  readonly unplanned: readonly FabricPort[];
  /** The number of cables in the parts that the plans do not cover. */
  readonly uncoveredCount: number;
}

function endText({ device, port }: PlannedEnd): string {
  return `${device.toLowerCase()} ${barePortText(port)}`;
}

/** An order that depends neither on the scan nor on how the plan is sorted. */
function inOrder(intents: readonly Intent[]): Intent[] {
  return sortedByName(intents, ({ cable }) => cable.ends.map(endText).sort().join(" "));
}

/** A label that a plan uses is the one that people know the port by, so every message then gives it. */
function adoptLabels(intents: readonly Intent[]): void {
  for (const side of intents.flatMap(({ sides }) => sides)) {
    const socket = socketAt(side);
    const { port } = side.written;
    const bare = barePortText(port);
    if (
      !socket?.node.isSwitch || labelOf(socket) !== undefined || bare === "" || bare === String(socket.number)
    ) continue;
    socket.label = /^\d/.test(bare) ? bare : port;
  }
}

/** Gives the fabric's ports the labels that the plans have for them. */
export function comparePlans(topology: Topology, plans: readonly Plan[], names: NameMap): Comparison {
  const cabling = new Cabling(topology, names);
  const finder = new SpotFinder(
    cabling,
    names,
    plans.flatMap(({ cables }) => cables.flatMap(({ ends }) => ends)),
  );
  const isKnown = (end: PlannedEnd): boolean => {
    const spot = finder.find(end);
    return spot.kind === "absent" ? spot.isAdapter === true : spot !== finder.anyAdapter;
  };
  const foreign = plans.filter(({ cables }) => !cables.some(({ ends }) => ends.some(isKnown)));
  const own = plans.filter((plan) => !foreign.includes(plan));
  const resolved = resolveCables(own.flatMap(({ cables }) => cables), finder);
  const intents = inOrder(resolved.intents);
  adoptLabels(intents);
  pinNumberedAdapters(intents, cabling, names);
  const { swaps, moves, strangers, errors, doubts, open, taken } = new Matching(intents, cabling);
  const free = new Set(
    own.flatMap(({ freePorts }) => freePorts).flatMap((written) =>
      socketAt({ written, spot: finder.find(written) }) ?? []
    ),
  );
  const isSeen = (cable: FabricPort): boolean =>
    !cabling.isUnseen(cable) && !cabling.isUnseen(cabling.farEnd(cable)!);
  const spare = cabling.cables.filter((cable) => !taken.has(cable) && isSeen(cable));
  const placeText = (socket: FabricPort): string =>
    `${names.name(socket.node)} ${socket.number} ${socket.guid}`;
  const steadyEnd = (cable: FabricPort): FabricPort =>
    sortedByName(
      [cable, cabling.farEnd(cable)!],
      (end) => `${end.node.isSwitch ? "a" : "b"}${placeText(end)}`,
    )[0];
  const unread = plans.flatMap(({ unread }) => unread);
  // Any of them may be the cable of a row that could not be read.
  const unplanned = unread.length
    ? []
    : coveredCables(spare, cabling, { intents, taken, free }).map(steadyEnd);
  return {
    cabling,
    intents,
    foreign,
    standIns: sortedByName(resolved.standIns, ({ planned }) => planned),
    swaps: swaps.map((swap): Swap => {
      const [one, other] = sortedByName(swap, ({ from }) => placeText(from));
      return [one, other];
    }),
    moves: inWorkingOrder(sortedByName(moves, ({ stays }) => placeText(stays))),
    strangers,
    errors,
    unread,
    doubts,
    absences: absencesOf([...open], cabling),
    unplanned: sortedByName(unplanned, placeText),
    uncoveredCount: spare.length - unplanned.length,
  };
}
