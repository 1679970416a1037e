/** The lines of iblinkinfo's text, with or without `-l` and `-p`, and of ibdiagnet's copy of it. */
import { physicalStateText, stateText } from "../../../mad/attributes/formats.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { FDR10, signallingText, type Speed, SPEEDS, type Width, WIDTHS } from "../../topology/link.ts";
import { MAX_LABEL } from "../assembly.ts";
import { DAMAGED, type LinkListEntry, parsedLines } from "./entry.ts";

/** One end, as a line shows it. Without `-l`, a far end has no GUID. */
export interface ShownEnd {
  readonly description: string;
  readonly guid?: bigint;
  readonly lid: number;
  /** The number or, from ibdiagnet, the label. */
  readonly port: string;
  readonly externalNumber: number;
}

export interface LinkLine extends Omit<LinkListEntry, "port" | "peer"> {
  /** From the heading above it, which `-l` leaves out. */
  readonly type?: number;
  readonly near: ShownEnd & { readonly guid: bigint };
  readonly far?: ShownEnd;
}

interface Heading {
  readonly type: number;
  readonly description: string;
  readonly guid?: bigint;
}

const TYPES: Readonly<Record<string, number>> = {
  CA: NodeType.Adapter,
  Switch: NodeType.Switch,
  Router: NodeType.Router,
};

const GUID = "0x([0-9a-fA-F]{16})";
const PLACE = String.raw`(\d+)\s+([\w/.-]{1,${MAX_LABEL}})\[\s*(\d*)\s*\]`;
const HEADING = new RegExp(String.raw`^(?:(CA|Router):|(Switch):?\s+${GUID})\s?(.*):$`, "s");
const NEAR = new RegExp(String.raw`^(?:${GUID}\s+(?:"(.*)"\s+)?)?${PLACE}\s*$`, "s");
const LINK = /^\s*(?:(\d+)X\s)?(.*?)(\w+)\/\s*(\w+)\s*\)/;
const FAR = new RegExp(String.raw`^\s*(?:${GUID}\s+)?${PLACE}\s*"(.*)"\s*\((.*)\)$`, "s");
const NO_FAR = /^\s*(\[\s*\]\s*""\s*\(\s*\)|"Port not available")$/;

function codesOf(nameOf: (code: number) => string): Map<string, number> {
  return new Map([1, 2, 3, 4, 5, 6, 7].map((code) => [nameOf(code), code]));
}

const STATES = codesOf(stateText).set("Init", 2);
const PHYSICAL_STATES = codesOf(physicalStateText);
const SPEEDS_BY_RATE = new Map(
  SPEEDS.filter((speed) => speed !== FDR10).map((speed) => [parseFloat(signallingText(speed)), speed]),
);

function speedOf(text = ""): Speed | undefined {
  return text.includes("FDR10") ? FDR10 : SPEEDS_BY_RATE.get(parseFloat(text));
}

function widthOf(lanes?: string): Width | undefined {
  return WIDTHS.find((width) => width.lanes === Number(lanes));
}

function guidOf(digits?: string): bigint | undefined {
  return digits === undefined ? undefined : BigInt("0x" + digits);
}

function placeOf([lid, port, external]: readonly string[]): Omit<ShownEnd, "description" | "guid"> {
  return { lid: Number(lid), port, externalNumber: Number(external) };
}

function parseLink(line: string, lineNumber: number, heading?: Heading): LinkLine | typeof DAMAGED {
  const open = line.indexOf("==(");
  const close = line.indexOf("==>", open);
  const near = NEAR.exec(line.slice(0, open));
  const link = LINK.exec(line.slice(open + 3, close).replace(/\s+/g, " "));
  const rest = line.slice(close + 3);
  const far = FAR.exec(rest);
  if (!near || !link || !(far || NO_FAR.test(rest))) return DAMAGED;
  const [, digits, ownName] = near;
  // A switch's lines have no GUID, and an adapter's have.
  const isUnderHeading = ownName === undefined && (digits === undefined) === (heading?.guid !== undefined);
  const description = isUnderHeading ? heading?.description : ownName?.trimStart();
  const state = STATES.get(link[3]);
  if (description === undefined || state === undefined) return DAMAGED;
  const hints = far?.[6] ?? "";
  return {
    lineNumber,
    type: isUnderHeading ? heading!.type : undefined,
    near: { description, guid: guidOf(digits) ?? heading!.guid!, ...placeOf(near.slice(3)) },
    far: far ? { description: far[5], guid: guidOf(far[1]), ...placeOf(far.slice(2)) } : undefined,
    state,
    physicalState: PHYSICAL_STATES.get(link[4]) ?? 0,
    width: widthOf(link[1]),
    speed: speedOf(link[2]),
    bestWidth: widthOf(/Could\sbe\s(\d+)X/.exec(hints)?.[1]),
    bestSpeed: speedOf(/Could\sbe\s(FDR10|\d+\.\d+)/.exec(hints)?.[1]),
  };
}

export function linkLinesOf(text: string, source: string): LinkLine[] {
  let heading: Heading | undefined;
  return parsedLines(text, source, (line, lineNumber) => {
    if (line.includes("==(")) return parseLink(line, lineNumber, heading);
    const [, adapter, chip, digits, description] = HEADING.exec(line) ?? [];
    if (description === undefined) return undefined;
    heading = { type: TYPES[adapter ?? chip], description, guid: guidOf(digits) };
    return undefined;
  });
}
