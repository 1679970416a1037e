/** The ways in which operators write a LID, a GUID, a port and a host. Nothing here looks at the fabric. */
import { InputError } from "../../base/errors.ts";
import { guidOf, printable } from "../../base/text.ts";
import { guidOfGid } from "../../mad/wire/gid.ts";

export function quoted(text: string): string {
  return `"${printable(text)}"`;
}

export function unquoted(text: string): string {
  return text.trim().replace(/^["'“]([^"“”]*)["'”]$/, "$1");
}

/** A place as messages give it, `"leaf-1" (0x0002c90300b00010) port 3 [1/2/1]`, cut down to its GUID and port. */
export function withoutRepeats(text: string): string {
  return text.replace(/^".*" \((0x[0-9a-f]{16})\)/is, "$1").replace(/( port \d+) \[[^[\]]*\]$/i, "$1");
}

/** `27`, `0x1b` or `lid 27`. A number padded with zeros is part of a name, or a GUID. */
export function typedLid(text: string): number | undefined {
  const [, digits] = /^(?:lid[\s:=]*)?([1-9]\d{0,4}|0x[0-9a-f]{1,4})$/i.exec(text) ?? [];
  return digits === undefined ? undefined : Number(digits);
}

/** The port GUID in a GID, which may be shortened as an IPv6 address is. */
function guidInGid(text: string): bigint | undefined {
  if (!/^fe[89a-f][0-9a-f]:/i.test(text)) return undefined;
  try {
    return guidOfGid(text);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** In any form that a tool prints, or within a GID or an IPoIB address. */
export function typedGuid(text: string): bigint | undefined {
  const digits = text.replace(/^[SHR]-(?=[0-9a-f]{16}$)/i, "").replace(/^([0-9a-f]{2}:){12}(?=.{23}$)/i, "");
  // Sixteen digits are hex, even if none is a letter. Any other decimal number is a LID, or nothing.
  if (/^\d+$/.test(digits)) return digits.length === 16 ? BigInt("0x" + digits) : undefined;
  return guidInGid(digits) ?? guidOf(digits);
}

/** No name with its port is longer, so a long list is not cut at each of its slashes. */
const LONGEST_PORT_TEXT = 512;

/** `leaf-1/3`, `leaf-1/1/2/1`, `leaf-1 port 3`, `leaf-1:3` and `leaf-1[3]`, cut at each place where that can be done. */
export function nodeAndPortCuts(text: string): [node: string, port: string][] {
  if (text.length > LONGEST_PORT_TEXT || typedLid(text)) return [];
  const bare = text.replace(/\[([^[\]]+)\]$/, "/$1");
  return Array.from(
    bare.matchAll(/\/|:|\s+(?:port|plane)\s*/gi),
    ({ 0: separator, index }) => [unquoted(bare.slice(0, index)), bare.slice(index + separator.length)],
  );
}

/** A line of a host file, less its comment and its settings, such as Open MPI's `slots=8`. */
export function withoutRemarks(line: string): string {
  return line.replace(/(^|\s)#.*/s, "").replace(/\s(?!lid\b)[\w-]+ ?= ?[^\s,]*/gi, "").trim();
}

/** LSF's `gpu-07 8 gpu-08 8`, with a comma between the hosts. Any other text stays. */
export function countedHostsApart(text: string): string {
  const words = spacedWords(text);
  const isPairs = words.length % 2 === 0 &&
    words.every((word, index) => /^\d+$/.test(word) === (index % 2 === 1));
  return isPairs ? text.replace(/(\s\d+)\s/g, "$1,") : text;
}

/** The host of MPICH's `gpu-07:8` or Grid Engine's `gpu-07 8 all.q`, which count its processes. */
export function hostBeforeCount(text: string): string | undefined {
  const [, host] = /^([^\s:/]+)(?::\d+(?::\S*)?|\s+\d+(?:\s+\S*(?:@|\.q\b).*)?)$/.exec(text) ?? [];
  return host === undefined || /^(lid|\d+|0x.*)$/i.test(host) ? undefined : host;
}

/** People write `gpu-01,02,12` for `gpu-[01,02,12]`, and `leaf-1/3,4` for two ports. The last might be a LID. */
function refuseNumberAfterName(before: string, piece: string): void {
  if (!/^\d{1,9}(-\d{1,9})?$/.test(piece) || typedLid(before) || typedGuid(before)) return;
  const [, stem, numbers] = /^(.*[^\d[\],-]-?)\[?(\d[\d,-]*)\]?$/.exec(before.slice(-LONGEST_PORT_TEXT)) ??
    [];
  if (stem === undefined) return;
  throw new InputError(
    printable(
      `"${before},${piece}" is ambiguous: write ${stem}[${numbers},${piece}] for names, or lid:${
        parseInt(piece, 10)
      } for a LID`,
    ),
  );
}

/** A list, cut at the commas outside its brackets. */
export function listPieces(list: string): string[] {
  const pieces = list.match(/(?:\[[^[\]]*\]|[^,])+/g)?.map((piece) => piece.trim()) ?? [];
  for (let index = 1; index < pieces.length; index++) refuseNumberAfterName(pieces[index - 1], pieces[index]);
  return pieces;
}

/** Cut at the spaces outside brackets. */
export function spacedWords(text: string): string[] {
  return text.match(/(?:\[[^[\]]*\]|\S)+/g) ?? [];
}
