/** The cables that a plan shows to be swapped, in the wrong port, missing or extra. */
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import type { MissingSwitch } from "../../plan/absences.ts";
import type { Comparison } from "../../plan/compare.ts";
import { type Intent, type Side, socketAt, socketsOf } from "../../plan/intents.ts";
import type { Move, Swap } from "../../plan/matching.ts";
import { insteadOf, sideText, takenBy, writtenEnd } from "../../plan/wording.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { End, Finding, Link } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { MISSING_CABLE, MISSING_SWITCH, SWAPPED_CABLES, UNPLANNED_CABLE, WRONG_PORT } from "./kinds.ts";

/** So many missing switches are still told one by one. */
const FEW_SWITCHES = 8;
const WORKLIST = "--worklist FILE.csv lists each step.";

function endOf(side: Side): End {
  return socketAt(side) ?? writtenEnd(side);
}

/** A cable as it is planned, with an end that the fabric has first. */
export function plannedLink({ sides, cable }: Intent, clauses: readonly string[]): Link {
  const [from, to] = sides.toSorted((a, b) => Number(!socketAt(a)) - Number(!socketAt(b))).map(endOf);
  return { from, to, note: [cable.row, ...clauses].join("; ") };
}

/** The finding of an earlier check that has named this cable. Its other faults, such as its state, are another matter. */
export function namedBy(findings: Findings, socket: FabricPort): Finding | undefined {
  const cause = findings.causeAt(socket);
  if (!cause || cause.check === "plan") return undefined;
  return !socket.peer || cause.check === "baseline" || cause.check === "guids" ? cause : undefined;
}

export class PlanCableReport {
  constructor(readonly comparison: Comparison, readonly names: NameMap, readonly findings: Findings) {}

  report(): void {
    const { swaps, moves, absences, unplanned } = this.comparison;
    const newSwaps = swaps.filter((swap) => swap.filter((move) => this.#isNewMove(move)).length > 0);
    const newMoves = moves.filter((move) => this.#isNewMove(move));
    const newSwitches = absences.switches.filter(({ intents }) => this.#isNew(intents));
    const newCables = absences.cables.filter((intent) => this.#isNew([intent]));
    const newExtras = unplanned.filter((socket) => !namedBy(this.findings, socket));
    for (const group of fewOrAll(newSwaps)) this.#reportSwaps(group);
    for (const group of fewOrAll(newMoves)) this.#reportMoves(group);
    for (const group of fewOrAll(newSwitches, FEW_SWITCHES)) this.#reportSwitches(group);
    for (const group of fewOrAll(newCables)) this.#reportMissing(group);
    for (const group of fewOrAll(newExtras)) this.#reportUnplanned(group);
  }

  /** Where a cause is known, it learns what the plan says. */
  #isNewMove({ stays, to, intent }: Move): boolean {
    const cause = namedBy(this.findings, stays);
    const line = `By ${intent.cable.row}, ${this.names.port(stays)} leads to ${sideText(to, this.names)}.`;
    if (cause) this.findings.absorb(cause, { evidence: [line] });
    return !cause;
  }

  /** A switch is explained only if each of its ports is: one disabled port does not account for it. */
  #isNew(intents: readonly Intent[]): boolean {
    const causes = intents.map(socketsOf).filter(({ length }) => length).map((sockets) =>
      sockets.map((socket) => namedBy(this.findings, socket)).find(Boolean)
    );
    if (causes.length === 0 || causes.includes(undefined)) return true;
    const [{ sides: [a, b], cable }] = intents;
    const line = `By ${cable.row}, a cable joins ${sideText(a, this.names)} and ${sideText(b, this.names)}.`;
    // A port that is disabled is no fault, unless the plan has a cable there.
    this.findings.absorb(causes[0]!, { severity: "warning", evidence: [line] });
    return false;
  }

  #movedLink({ stays, from, to, intent }: Move, taken?: string): Link {
    return {
      from: stays,
      to: from,
      note: `should lead to ${sideText(to, this.names)} (${intent.cable.row})${
        taken ? `, which is ${taken}` : ""
      }`,
    };
  }

  #reportSwaps(swaps: readonly Swap[]): void {
    const moves = swaps.flat();
    const [one, other] = swaps[0].map(({ from }) => this.names.port(from));
    this.findings.report({
      kind: SWAPPED_CABLES,
      severity: "warning",
      title: swaps.length > 1
        ? `${swaps.length} pairs of cables are swapped`
        : `The cables in ${one} and ${other} are swapped`,
      links: moves.map((move) => this.#movedLink(move)),
      evidence: ["Each of a pair is plugged in where the plan has the other."],
      measurements: [{ name: "cables", value: moves.length }],
      action: swaps.length > 1 ? `Exchange the plugs of each pair. ${WORKLIST}` : "Exchange the two plugs.",
      explains: moves.flatMap(({ stays, from }) => [stays, from]),
    });
  }

  #reportMoves(moves: readonly Move[]): void {
    const { names, comparison: { cabling } } = this;
    const [{ stays, from, to }] = moves;
    const taken = takenBy(moves[0], cabling, names);
    const targets = moves.flatMap((move) => socketAt(move.to) ?? []);
    this.findings.report({
      kind: WRONG_PORT,
      severity: "warning",
      title: moves.length > 1
        ? `${moves.length} cables are in the wrong port`
        : `The cable of ${names.port(stays)} is in the wrong port`,
      links: moves.map((move) => this.#movedLink(move, takenBy(move, cabling, names))),
      evidence: ["One end is where the plan has it, and the other is not."],
      measurements: [{ name: "cables", value: moves.length }],
      action: moves.length > 1
        ? `Move each plug to its planned port, in this order, or correct the plan. ${WORKLIST}`
        : `Move the plug from ${names.port(from)} to ${sideText(to, names)}, or correct the plan.` +
          (taken ? ` That port is ${taken}, so free it first.` : ""),
      explains: [
        ...moves.flatMap((move) => [move.stays, move.from]),
        ...targets.filter((port) => !cabling.farEnd(port)),
      ],
      restsOn: targets,
    });
  }

  #emptySockets(intents: readonly Intent[]): FabricPort[] {
    return intents.flatMap(socketsOf).filter((socket) => !this.comparison.cabling.farEnd(socket));
  }

  #reportSwitches(switches: readonly MissingSwitch[]): void {
    const intents = switches.flatMap(({ intents }) => intents);
    const edge = intents.filter((intent) => socketsOf(intent).length);
    const quotedNames = switches.map(({ name }) => `"${printable(name)}"`);
    const evidence = [`The plan has ${counted(intents.length, "cable")} there, and none is seen.`];
    if (switches.length > 1) evidence.unshift(`They are ${shortList(quotedNames, 2 * FEW_SWITCHES)}.`);
    this.findings.report({
      kind: MISSING_SWITCH,
      severity: "critical",
      title: switches.length > 1
        ? `${switches.length} switches of the plan are missing`
        : `Switch ${quotedNames[0]} of the plan is missing`,
      links: [...edge, ...intents.filter((intent) => socketsOf(intent).length === 0)].map((intent) =>
        plannedLink(intent, [])
      ),
      evidence,
      measurements: [{ name: "cables", value: intents.length }],
      action: "Check the power, and then the cables.",
      explains: this.#emptySockets(intents),
    });
  }

  #reportMissing(intents: readonly Intent[]): void {
    const { names, comparison: { cabling } } = this;
    const [a, b] = intents[0].sides.map((side) => sideText(side, names));
    const isAnyAbsent = intents.some(({ sides }) => sides.some(({ spot }) => spot.kind === "absent"));
    this.findings.report({
      kind: MISSING_CABLE,
      severity: "warning",
      title: intents.length > 1
        ? `${intents.length} planned cables are missing`
        : `The planned cable between ${a} and ${b} is missing`,
      links: intents.map((intent) => plannedLink(intent, insteadOf(intent, cabling, names))),
      evidence: ["No link is up where the plan has one."],
      measurements: [{ name: "cables", value: intents.length }],
      action: (isAnyAbsent ? "See that the device is on, and that the plan spells its name right. " : "") +
        "Plug the cable in, or reseat it at both ends.",
      explains: this.#emptySockets(intents),
    });
  }

  #reportUnplanned(sockets: readonly FabricPort[]): void {
    const { names, comparison: { cabling } } = this;
    const links = sockets.map((socket) => ({ from: socket, to: cabling.farEnd(socket)! }));
    const [{ from, to }] = links;
    this.findings.report({
      kind: UNPLANNED_CABLE,
      severity: "warning",
      title: links.length > 1
        ? `${links.length} cables are not in the plan`
        : `The cable between ${names.port(from)} and ${names.port(to)} is not in the plan`,
      links,
      evidence: ["The plan covers this part of the fabric, and has no such cable."],
      measurements: [{ name: "cables", value: links.length }],
      action: "Add the cable to the plan or, if nothing needs it, remove it.",
      // An extra host breaks no pattern, and the later checks should still judge its link.
      explains: links.filter((link) => link.to.node.isSwitch).map((link) => link.from),
    });
  }
}
