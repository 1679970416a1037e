/** A known fault, as the site's configuration lists it. */
import { InputError } from "../../../base/errors.ts";
import { printable } from "../../../base/text.ts";

export interface Acceptance {
  /** The names of the kinds. One cause can be of several, as a cable that the baseline has lost and the plan misses. */
  readonly kinds: readonly string[];
  /** Ports, nodes and hosts, as the commands take them. */
  readonly where: string;
  /** Without it, a critical finding is worse than what was accepted. */
  readonly isCritical: boolean;
  /** The worst that each figure may be, by its name in lower case. */
  readonly figures: ReadonlyMap<string, number>;
  /** The last day, as in `2027-01-31`. */
  readonly until: string;
  readonly reason: string;
  /** As in `site.conf line 7`. */
  readonly line: string;
}

const EXAMPLE = "slow-link at leaf-1/17 with rate 200 until 2027-01-31: the new cable is on order";
const FORM = /^(critical )?(.+?) at (.+?)(?: with (.+?))? until ([^ :,]+)[:,]? ?(.*)$/i;
/** The C tools read no longer a line. */
const MAX_LENGTH = 1000;

function parseFigure(text: string): [name: string, value: number] {
  const [, name, number] = /^([a-z]\w*) ?[ =] ?(\S+)$/i.exec(text.trim()) ?? [];
  if (Number.isFinite(Number(number))) return [name.toLowerCase(), Number(number)];
  throw new InputError(`a figure is a name and a number, as in rate 200, not "${printable(text.trim())}"`);
}

function isDate(text: string): boolean {
  const time = Date.parse(text);
  return /^\d{4}-\d\d-\d\d$/.test(text) && !isNaN(time) && new Date(time).toISOString().startsWith(text);
}

/** `line` says where the text stands. */
export function parseAcceptance(text: string, line: string): Acceptance {
  if (text.length > MAX_LENGTH) {
    throw new InputError(`an accepted fault takes at most ${MAX_LENGTH} characters`);
  }
  const plain = text.replace(/\s+/g, " ").trim().replace(/^(["'])(.*)\1$/, "$2");
  const [, critical, kinds, where, figures, until, reason] = FORM.exec(plain) ?? [];
  if (!kinds) {
    throw new InputError(`an accepted fault has a kind, a place, a last day and a reason, as in ${EXAMPLE}`);
  }
  if (!isDate(until)) {
    throw new InputError(`the last day is written as in 2027-01-31, not "${printable(until)}"`);
  }
  if (reason === "") throw new InputError("an accepted fault needs a reason after its last day");
  return {
    kinds: kinds.toLowerCase().split(/[ ,]+/).filter(Boolean),
    where,
    isCritical: critical !== undefined,
    figures: new Map(figures?.split(",").map(parseFigure)),
    until,
    reason: printable(reason),
    line,
  };
}

/** The last day counts, by the machine's time zone. */
export function hasEnded({ until }: Acceptance): boolean {
  return Date.now() > new Date(`${until}T23:59:59.999`).getTime();
}
