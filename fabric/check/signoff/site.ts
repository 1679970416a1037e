/** What the site's lines of the configuration state. */
import { InputError } from "../../../base/errors.ts";
import { nearest } from "../../../base/nearest.ts";
import { printable } from "../../../base/text.ts";
import { SITE_KEYS, type SiteKey, type SiteLine } from "../../files/config.ts";
import { CHECKS } from "../list.ts";
import { type Acceptance, parseAcceptance } from "./acceptance.ts";
import { parseFirmware, parseHostExpectation, parseMinRate, type SignoffSettings } from "./expectations.ts";

function lineText({ source, number }: SiteLine): string {
  return `${printable(source)} line ${number}`;
}

/** An acceptance of a kind that exists. `line` says where the text stands. */
export function acceptanceIn(text: string, line: string): Acceptance {
  const acceptance = parseAcceptance(text, line);
  const known = CHECKS.all.flatMap(({ kinds }) => kinds.map(({ name }) => name));
  const unknown = acceptance.kinds.find((kind) => !known.includes(kind));
  if (unknown === undefined) return acceptance;
  const [near] = nearest(unknown, known);
  const hint = near ? `the nearest is ${near}` : "`check --json` gives the kind of each finding";
  throw new InputError(`there is no kind of finding "${printable(unknown)}"; ${hint}`);
}

/** Reads the lines that have one key. A bad one is an error, since skipping it could turn a fault into a pass. */
export function valuesOf<T>(
  lines: readonly SiteLine[],
  key: SiteKey,
  parse: (text: string, line: string) => T,
): T[] {
  return lines.filter((line) => line.key === key).map((line) => {
    try {
      return parse(line.value, lineText(line));
    } catch (error) {
      throw error instanceof InputError ? new InputError(`${lineText(line)}: ${error.message}`) : error;
    }
  });
}

export function requireSiteKeys(lines: readonly SiteLine[]): void {
  const bad = lines.find(({ key }) => key === undefined);
  if (bad) {
    throw new InputError(`${lineText(bad)}: expected one of ${SITE_KEYS.join(", ")}, then = and a value`);
  }
}

/** The lines add to what is `given`, and take nothing from it. */
export function withSiteLines(given: SignoffSettings, lines: readonly SiteLine[]): SignoffSettings {
  const rates = [given.minRateGbps ?? [], valuesOf(lines, "min_rate", parseMinRate)].flat();
  const firmware = [...given.expectedFirmware ?? [], ...valuesOf(lines, "firmware", parseFirmware)];
  return {
    minRateGbps: rates.sort((a, b) => a - b).at(-1),
    expectedHosts: [...given.expectedHosts ?? [], ...valuesOf(lines, "expect", parseHostExpectation)],
    expectedFirmware: [...new Map(firmware.map((one) => [`${one.psid}=${one.version}`, one])).values()],
    acceptances: valuesOf(lines, "accept", acceptanceIn),
  };
}
