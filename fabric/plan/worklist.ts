/** What a technician has to do to make the fabric match its plans: a row for each action. */
import { distinct } from "../../base/collections.ts";
import { isFactoryName, switchName } from "../topology/description.ts";
import type { NameMap } from "../naming/name_map.ts";
import { labelOf } from "../naming/port_labels.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Comparison } from "./compare.ts";
import { type Intent, type Side, socketAt } from "./intents.ts";
import type { PlannedCable, PlannedEnd } from "./plan.ts";
import { insteadOf, isUnnamedAdapter, sideText, takenBy, writtenEnd } from "./wording.ts";

/** Where to go: the device, the port, the rack, the unit and the location. */
type Whereabouts = readonly string[];

interface Task {
  readonly action: "remove or add to plan" | "swap" | "move" | "connect" | "identify" | "correct plan";
  readonly from: Whereabouts;
  readonly to: Whereabouts;
  readonly note: string;
  readonly cables: readonly Omit<PlannedCable, "ends">[];
}

const PLACE_HEADINGS = ["device", "port", "rack", "unit", "location"];
const NOWHERE = PLACE_HEADINGS.map(() => "");

function sentence(text: string): string {
  return text && text.replace(/^[a-z]/, (letter) => letter.toUpperCase()) + ".";
}

/** The word keeps a spreadsheet from taking a label such as 1/17/2 for a date. */
function portCell(number: number | undefined, label: string | undefined): string {
  if (number === undefined) return label === undefined ? "" : `port ${label}`;
  return label === undefined || label === String(number) ? `port ${number}` : `port ${number} [${label}]`;
}

class TaskMaker {
  /** Where the plans put each node, for the ports that no row has. */
  readonly #places = new Map<FabricNode, PlannedEnd>();
  readonly #plannedNames: ReadonlyMap<FabricNode, string>;

  constructor(readonly comparison: Comparison, readonly names: NameMap) {
    for (const side of comparison.intents.flatMap(({ sides }) => sides)) {
      const node = socketAt(side)?.node;
      const { rack, unit, location } = side.written;
      if (node && (rack || unit || location) && !this.#places.has(node)) this.#places.set(node, side.written);
    }
    this.#plannedNames = new Map(comparison.standIns.map(({ node, planned }) => [node, planned]));
  }

  /** In an order in which each port is free by the time that it is needed. */
  tasks(): Task[] {
    const { cabling, unplanned, swaps, absences, strangers, errors, unread } = this.comparison;
    const { names } = this;
    const missing = [
      ...absences.cables,
      ...absences.switches.flatMap(({ intents }) => intents),
      ...absences.unknown,
    ];
    const misnamed = strangers.filter((stranger) => !isUnnamedAdapter(stranger, cabling, names));
    return [
      ...unplanned.map((socket): Task => ({
        action: "remove or add to plan",
        from: this.#socket(socket),
        to: this.#socket(cabling.farEnd(socket)!),
        note: "The plan does not have this cable. Make sure that it is not needed before you pull it.",
        cables: [],
      })),
      ...swaps.map(([one, other]): Task => ({
        action: "swap",
        from: this.#socket(one.from),
        to: this.#socket(other.from),
        note: `Exchange the two plugs. Their cables come from ${names.port(one.stays)} and ${
          names.port(other.stays)
        }.`,
        cables: [one.intent.cable, other.intent.cable],
      })),
      ...this.#moves(),
      ...missing.map((intent) => this.#ofRow("connect", intent, insteadOf(intent, cabling, names))),
      ...misnamed.map(({ intent, socket }) =>
        this.#ofRow("identify", intent, [
          `${names.port(socket)} leads to ${names.port(cabling.farEnd(socket)!)}`,
        ])
      ),
      ...errors.map(({ intent, reason }) => this.#ofRow("correct plan", intent, [reason])),
      ...unread.map(({ row, reason }): Task => ({
        action: "correct plan",
        from: NOWHERE,
        to: NOWHERE,
        note: sentence(reason),
        cables: [{ row }],
      })),
    ];
  }

  #moves(): Task[] {
    const { cabling, unplanned, moves } = this.comparison;
    const { names } = this;
    const freed = new Set(unplanned.flatMap((socket) => [socket, cabling.farEnd(socket)]));
    const toBeFreed = new Set(moves.map(({ from }) => from));
    const remedyAt = (target: FabricPort): string => {
      if (freed.has(target)) return "A row above frees it.";
      if (toBeFreed.has(target)) return "Unplug that, and a row below puts it in its place.";
      return "No row frees it: find out where that cable belongs first.";
    };
    return moves.map((move) => {
      const { intent, stays, from, to } = move;
      const notes = [`The other plug stays in ${names.port(stays)}.`];
      const taken = takenBy(move, cabling, names);
      if (taken) notes.push(`${sideText(to, names)} is ${taken}.`, remedyAt(socketAt(to)!));
      freed.add(from);
      return {
        action: "move",
        from: this.#socket(from),
        to: this.#side(to),
        note: notes.join(" "),
        cables: [intent.cable],
      };
    });
  }

  #ofRow(action: Task["action"], intent: Intent, clauses: readonly string[]): Task {
    const [from, to] = intent.sides.map((side) => this.#side(side));
    return { action, from, to, note: sentence(clauses.join("; ")), cables: [intent.cable] };
  }

  #socket(socket: FabricPort, written?: PlannedEnd): Whereabouts {
    const { node, number } = socket;
    const own = this.names.name(node).trim();
    const name = node.isSwitch ? switchName(own) : own;
    const known = this.#places.get(node);
    return [
      isFactoryName(own) ? this.#plannedNames.get(node) ?? name : name,
      portCell(number, labelOf(socket)),
      written?.rack ?? known?.rack ?? "",
      written?.unit ?? known?.unit ?? "",
      written?.location ?? known?.location ?? "",
    ];
  }

  #side(side: Side): Whereabouts {
    const socket = socketAt(side);
    if (socket) return this.#socket(socket, side.written);
    const { name, port, label } = writtenEnd(side);
    const { rack = "", unit = "", location = "" } = side.written;
    return [name, portCell(port, label), rack, unit, location];
  }
}

/** The headings, and then the tasks. The plans' own columns about a cable keep their headings. */
export function worklistRows(comparison: Comparison, names: NameMap): string[][] {
  const details = distinct(comparison.intents.flatMap(({ cable }) => [...cable.details?.keys() ?? []]));
  const rows = new TaskMaker(comparison, names).tasks().map(({ action, from, to, note, cables }) => [
    action,
    ...from,
    ...to,
    ...details.map((heading) => cables.flatMap((cable) => cable.details?.get(heading) ?? []).join(" and ")),
    note,
    distinct(cables.map(({ row }) => row)).join(" and "),
  ]);
  const toHeadings = PLACE_HEADINGS.map((heading) => "to_" + heading);
  return [["action", ...PLACE_HEADINGS, ...toHeadings, ...details, "note", "plan_row"], ...rows];
}
