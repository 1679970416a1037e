/** How the cabling differs from a reference: a baseline, a plan or its own pattern. Each form is worded here, once. */
import { distinct } from "../../../base/collections.ts";
import type { Kind } from "../../../diagnosis/kind.ts";
import { isPort, type Link } from "../finding.ts";
import type { Draft } from "../findings.ts";
import { linkAction } from "../remedies.ts";

interface Wording {
  /** What several are called. */
  readonly things: string;
  /** Completes "is". Without it, they are gone, for which the reference has its own word. */
  readonly state?: string;
  /** `{it}` stands for the cable or the cables. */
  readonly action: string;
}

const FORMS = {
  missingCable: {
    things: "cables",
    action: "Plug in what is missing. If a cable is there, reseat it at both ends, and then replace it.",
  },
  missingSwitch: { things: "switches", action: "Check the switch's power, and then its cables." },
  missingHost: { things: "nodes", action: "Check the host's power, and then its cables." },
  replacedNode: { things: "nodes", state: "replaced", action: "See whether the replacement is intended." },
  misplacedCable: {
    things: "cables",
    state: "in the wrong place",
    action: "Move {it} as shown above.",
  },
  swappedCables: { things: "pairs of cables", state: "swapped", action: "Exchange the plugs at one end." },
  extraCable: { things: "cables", state: "unexpected", action: "Unless that is intended, unplug {it}." },
} satisfies Record<string, Wording>;

export type Form = keyof typeof FORMS;

export interface Discrepancy extends Partial<Omit<Draft, "links">> {
  readonly form: Form;
  /** What is amiss, to start the title: `The cable of "leaf-1" port 3`. Needless where there is a `title`. */
  readonly subject?: string;
  readonly isPlural?: boolean;
  /** One for each cable. */
  readonly links: readonly Link[];
}

/** What the cabling is held against. */
export interface Reference {
  /** Each check has its own names for the forms that it can find. */
  readonly kinds: Partial<Record<Form, Kind>>;
  /** `missing`, or `lost` where the reference is the fabric's own past. */
  readonly gone: string;
  /** What is added to a title, as in "is lost since the check began". */
  readonly titleEnd?: string;
  /** The sentence that says what to do if the reference is wrong, and the fabric right. */
  readonly ifMeant?: string;
}

export function draftOf(discrepancy: Discrepancy, { kinds, gone, titleEnd = "", ifMeant }: Reference): Draft {
  const { form, subject, isPlural, links } = discrepancy;
  const { state = gone, action }: Wording = FORMS[form];
  const usual = action.replace("{it}", isPlural ? "them" : "it");
  const from = links[0]?.from;
  const remedy = form === "missingCable" && isPort(from) ? linkAction(from, usual) : usual;
  return {
    kind: kinds[form]!,
    severity: form === "missingSwitch" ? "critical" : "warning",
    title: `${subject} ${isPlural ? "are" : "is"} ${state}${titleEnd}`,
    evidence: [],
    ...discrepancy,
    action: [discrepancy.action ?? remedy, ifMeant].filter(Boolean).join(" "),
  };
}

/** The links name every cable, so the evidence of a whole pod need not name every switch. */
const MOST_LINES = 8;

/** Several discrepancies of one form as one, for where they have one cause, or are too many to tell one by one. */
export function combined(group: readonly Discrepancy[]): Discrepancy {
  if (group.length === 1) return group[0];
  const [{ form }] = group;
  return {
    form,
    subject: `${group.length} ${FORMS[form].things}`,
    isPlural: true,
    links: group.flatMap(({ links }) => links),
    evidence: distinct(group.flatMap(({ evidence = [] }) => evidence)).slice(0, MOST_LINES),
    explains: group.flatMap(({ explains = [] }) => explains),
    restsOn: group.flatMap(({ restsOn = [] }) => restsOn),
  };
}
