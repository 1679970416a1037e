/** The key to an anonymized snapshot. It stays on site, and turns what support quotes back into the real nodes. */
import { InputError } from "../../base/errors.ts";
import { numberedLines } from "../../base/files.ts";
import { guidOf, guidText, printable } from "../../base/text.ts";

const TITLE = "# ibtool anonymization key";
const HEADING = `${TITLE} 1: anonymous GUID, real GUID, anonymous name, real name`;

/** A node, or without names a port. */
export interface KeyEntry {
  readonly anonymousGuid: bigint;
  readonly guid: bigint;
  readonly anonymousName?: string;
  readonly name?: string;
}

export interface AnonymousKey {
  /** By anonymous GUID. */
  readonly realGuids: ReadonlyMap<bigint, bigint>;
  /** By real node GUID. */
  readonly anonymousNames: ReadonlyMap<bigint, string>;
}

/** A spreadsheet saves the first line in quotes. */
export function isKeyText(firstLine: string): boolean {
  return firstLine.replace(/^"/, "").startsWith(TITLE);
}

export function keyText(entries: readonly KeyEntry[]): string {
  const lines = entries.map(({ anonymousGuid, guid, anonymousName = "", name = "" }) =>
    [guidText(anonymousGuid), guidText(guid), `"${anonymousName}"`, `"${printable(name)}"`].join("\t")
  );
  return [HEADING, ...lines, ""].join("\n");
}

export function parseAnonymousKey(text: string, source: string): AnonymousKey {
  const realGuids = new Map<bigint, bigint>();
  const anonymousNames = new Map<bigint, string>();
  for (const [line, number] of numberedLines(text)) {
    if (/^\s*(#|$)/.test(line)) continue;
    // A spreadsheet saves the names without their quotes.
    const [, anonymous = "", real = "", name] = /^\s*(\S+)\s+(\S+)\s*"?([^"\t]*)/.exec(line) ?? [];
    const [anonymousGuid, guid] = [anonymous, real].map(guidOf);
    if (anonymousGuid === undefined || guid === undefined) {
      throw new InputError(
        `${source} line ${number} is no part of the key to an anonymized snapshot`,
      );
    }
    realGuids.set(anonymousGuid, guid);
    if (name) anonymousNames.set(guid, name);
  }
  return { realGuids, anonymousNames };
}
