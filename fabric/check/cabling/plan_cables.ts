/** The cables that a plan shows to be swapped, in the wrong port, missing or extra. */
import { counted, printable } from "../../../base/text.ts";
import type { AbsentSwitch } from "../../plan/absences.ts";
import type { Comparison } from "../../plan/compare.ts";
import { type Intent, type Side, socketAt, socketsOf } from "../../plan/intents.ts";
import type { Move, Swap } from "../../plan/matching.ts";
import { insteadOf, sideText, takenBy, writtenEnd } from "../../plan/wording.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { End, Finding, Link } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { combined, type Discrepancy, draftOf, type Reference } from "./discrepancy.ts";
import { MISSING_CABLE, MISSING_SWITCH, SWAPPED_CABLES, UNPLANNED_CABLE, WRONG_PORT } from "./kinds.ts";

const PLAN: Reference = {
  kinds: {
    swappedCables: SWAPPED_CABLES,
    misplacedCable: WRONG_PORT,
    missingSwitch: MISSING_SWITCH,
    missingCable: MISSING_CABLE,
    extraCable: UNPLANNED_CABLE,
  },
  gone: "missing",
  ifMeant: "If the fabric is right, correct the plan.",
};

/** So many missing switches are still told one by one. */
const FEW_SWITCHES = 8;
const WORKLIST = "--worklist FILE.csv lists the steps in order.";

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
  if (!cause || cause.check === findings.check) return undefined;
  return !socket.peer || cause.traits.explainsFarEnd ? cause : undefined;
}

export class PlanCableReport {
  constructor(readonly comparison: Comparison, readonly names: NameMap, readonly findings: Findings) {}

  report(): void {
    const { swaps, moves, absences: { switches, cables }, unplanned } = this.comparison;
    const newSwaps = swaps.filter((swap) => swap.filter((move) => this.#isNewMove(move)).length > 0);
    const newMoves = moves.filter((move) => this.#isNewMove(move));
    const newSwitches = switches.filter(({ intents }) => this.#isNew(intents));
    const newCables = cables.filter((intent) => this.#isNew([intent]));
    const newExtras = unplanned.filter((socket) => !namedBy(this.findings, socket));
    const groups = [
      ...fewOrAll(newSwaps.map((swap) => this.#swapped(swap))),
      ...fewOrAll(newMoves.map((move) => this.#misplaced(move))),
      ...fewOrAll(newSwitches.map((missing) => this.#missingSwitch(missing)), FEW_SWITCHES),
      ...fewOrAll(newCables.map((intent) => this.#missingCable(intent))),
      ...fewOrAll(newExtras.map((socket) => this.#extra(socket))),
    ];
    for (const group of groups) {
      const discrepancy = combined(group);
      const measurements = [{ name: "cables", value: discrepancy.links.length }];
      const ifMeant = group.length > 1 ? `${PLAN.ifMeant} ${WORKLIST}` : PLAN.ifMeant;
      this.findings.report(draftOf({ ...discrepancy, measurements }, { ...PLAN, ifMeant }));
    }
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

  #emptyOf(sockets: readonly FabricPort[]): FabricPort[] {
    return sockets.filter((socket) => !this.comparison.cabling.farEnd(socket));
  }

  #movedLink({ stays, from, to, intent }: Move, taken?: string): Link {
    const note = `should lead to ${sideText(to, this.names)} (${intent.cable.row})`;
    return { from: stays, to: from, note: taken ? `${note}, which is ${taken}` : note };
  }

  #misplaced(move: Move): Discrepancy {
    const { names, comparison: { cabling } } = this;
    const { stays, from, to } = move;
    const taken = takenBy(move, cabling, names);
    const goals = [socketAt(to) ?? []].flat();
    return {
      form: "misplacedCable",
      subject: `The cable of ${names.port(stays)}`,
      links: [this.#movedLink(move, taken)],
      evidence: ["One end is where the plan has it, and the other is not."],
      action: `Move the plug from ${names.port(from)} to ${sideText(to, names)}.` +
        (taken ? ` That port is ${taken}, so free it first.` : ""),
      explains: [stays, from, ...this.#emptyOf(goals)],
      restsOn: goals,
    };
  }

  #swapped(swap: Swap): Discrepancy {
    return {
      form: "swappedCables",
      subject: `The cables in ${swap.map(({ from }) => this.names.port(from)).join(" and ")}`,
      isPlural: true,
      links: swap.map((move) => this.#movedLink(move)),
      evidence: ["The two cables of each pair are in each other's planned ports."],
      explains: swap.flatMap(({ stays, from }) => [stays, from]),
    };
  }

  #missingSwitch({ name, intents }: AbsentSwitch): Discrepancy {
    const isOutOfSight = (intent: Intent): number => Number(socketsOf(intent).length === 0);
    const edgeFirst = intents.toSorted((a, b) => isOutOfSight(a) - isOutOfSight(b));
    return {
      form: "missingSwitch",
      subject: `Switch "${printable(name)}" of the plan`,
      links: edgeFirst.map((intent) => plannedLink(intent, [])),
      evidence: [
        `The plan has ${counted(intents.length, "cable")} at "${printable(name)}", and none is seen.`,
      ],
      explains: this.#emptyOf(intents.flatMap(socketsOf)),
    };
  }

  #missingCable(intent: Intent): Discrepancy {
    const { names, comparison: { cabling } } = this;
    const isAnyAbsent = intent.sides.some(({ spot }) => spot.kind === "absent");
    return {
      form: "missingCable",
      subject: `The planned cable between ${intent.sides.map((side) => sideText(side, names)).join(" and ")}`,
      links: [plannedLink(intent, insteadOf(intent, cabling, names))],
      evidence: [
        "No link is up where the plan has one.",
        ...isAnyAbsent ? ["The device may be off, or the plan may misspell its name."] : [],
      ],
      explains: this.#emptyOf(socketsOf(intent)),
    };
  }

  #extra(from: FabricPort): Discrepancy {
    const to = this.comparison.cabling.farEnd(from)!;
    return {
      form: "extraCable",
      subject: `The cable between ${this.names.port(from)} and ${this.names.port(to)}`,
      links: [{ from, to }],
      evidence: ["The plan covers this part of the fabric, and has no such cable."],
      // An extra host breaks no pattern, and the later checks should still judge its link.
      explains: to.node.isSwitch ? [from] : [],
    };
  }
}
