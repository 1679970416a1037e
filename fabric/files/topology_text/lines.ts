/** The lines of ibnetdiscover's text, and of ibsim's looser form of it. Spacing is free, as pastes lose tabs. */
import { NodeType } from "../../../mad/attributes/node.ts";
import { type Speed, SPEEDS, type Width, WIDTHS } from "../../topology/link.ts";
import { MAX_LABEL, MAX_LINE, NO_SPEED, NO_WIDTH } from "../assembly.ts";

export interface NodeLine {
  readonly kind: "node";
  readonly type: number;
  readonly portCount: number;
  readonly id: string;
  readonly description?: string;
  readonly enhancedPort0: boolean;
  readonly lid: number;
  readonly lmc: number;
}

/** What stands in round brackets after a port's number: `(guid)`, or as ibdiagnet writes it, `(label)(guid)`. */
export interface PortTags {
  readonly guid?: bigint;
  readonly label?: string;
  /** The label if the port is a switch's, which has no GUID to be mistaken for one. */
  readonly switchLabel?: string;
}

export interface OriginLine {
  readonly kind: "origin";
  readonly nodeGuid: bigint;
  readonly portGuid: bigint;
}

/** A large file has too many to keep them taken apart, so {@link parsePort} waits until one is used. */
export interface PortLine {
  readonly kind: "port";
  readonly text: string;
  readonly lineNumber: number;
  readonly number: number;
}

/** What a port's line says. */
export interface PortStatement {
  readonly externalNumber: number;
  /** For {@link tagsOf}. */
  readonly tags: string;
  readonly lid?: number;
  readonly lmc?: number;
  readonly peerId: string;
  readonly peerNumber: number;
  readonly peerTags: string;
  readonly peerDescription?: string;
  /** What follows the far end's description, for {@link lidIn}. */
  readonly peerDetails: string;
  readonly width?: Width;
  readonly speed?: Speed;
  readonly vlCap?: number;
}

export type Line =
  | NodeLine
  | PortLine
  /** `vendid=0x2c9` and the like, which apply to the next node. */
  | { readonly kind: "id"; readonly name: string; readonly value: bigint; readonly portGuid?: bigint }
  | OriginLine
  /** It starts as a node or id line does, but is not one. */
  | { readonly kind: "broken" };

const TYPES: Readonly<Record<string, number>> = {
  switch: NodeType.Switch,
  ca: NodeType.Adapter,
  hca: NodeType.Adapter,
  rt: NodeType.Router,
};

const ID =
  /^(vendid|devid|sysimgguid|switchguid|caguid|hcaguid|rtguid)\s*=\s*(?:0x([0-9a-f]{1,16})(?:\(([0-9a-f]{1,16})\))?\s*(?:#|$))?/i;
const ORIGIN = /^#\s*Initiated from node\s+([0-9a-f]{1,16})\s+port\s+([0-9a-f]{1,16})/i;
/** What comes before a description, the description, and the rest. It may hold quotes, so it runs to the last. */
const COMMENT = String.raw`(?:#\s*(?:([^"]*)"(.*)")?(.*))?$`;
const NODE = new RegExp(String.raw`^(Switch|Ca|Hca|Rt)\s*(\d+)\s*(?:"([^"]+)"\s*${COMMENT})?`, "is");
const TAGS = String.raw`((?:\s*\([\w/.:-]{1,${MAX_LABEL}}\)){0,2})`;
const PORT_START = /^\[\d+\](?:\[ext|\s*["(]|\s*$)/;
const PORT = new RegExp(
  String
    .raw`^\[\d+\](?:\[ext (\d+)\])?${TAGS}\s*"([^"]+)"(?:\s*\[(\d+)\](?:\[ext \d+\])?)?${TAGS}([^#[(]*)${COMMENT}`,
  "s",
);
const RATE = /(\d+(?=x)|\?\?)x?([A-Z]DR(?:10)?|\?\?\?)/i;
const WIDTHS_BY_LANES = new Map(WIDTHS.map((width) => [width.lanes, width]));
const SPEEDS_BY_NAME = new Map(SPEEDS.map((speed) => [speed.name, speed]));
const LID = /lid\s+(\d+)/;
const LMC = /lmc\s+(\d+)/;
const VL_CAP = /\bv=(\d+)/;
const NO_TAGS: PortTags = {};

const hexValue = (digits?: string): bigint | undefined =>
  digits === undefined ? undefined : BigInt("0x" + digits);

export function tagsOf(text: string): PortTags {
  const tags = text && text.match(/[^()\s]+/g);
  if (!tags) return NO_TAGS;
  const [first] = tags;
  const last = tags[tags.length - 1];
  const guid = /^[0-9a-f]{1,16}$/i.test(last) ? hexValue(last) : undefined;
  const label = tags.length > 1 || guid === undefined ? first : undefined;
  return { guid, label, switchLabel: /^\d{1,3}$/.test(first) ? first : label };
}

function numberAfter(pattern: RegExp, text: string): number | undefined {
  const digits = text ? pattern.exec(text)?.[1] : undefined;
  return digits === undefined ? undefined : Number(digits);
}

export function lidIn(text: string): number | undefined {
  return numberAfter(LID, text);
}

/** Undefined for a line that says nothing of the fabric: a comment, a prompt, a banner or a warning. */
export function parseLine(raw: string, lineNumber: number): Line | undefined {
  const line = raw.slice(0, MAX_LINE).trim();
  if (line === "") return undefined;
  if (line[0] === "[") {
    if (!PORT_START.test(line)) return undefined;
    return { kind: "port", text: line, lineNumber, number: Number(line.slice(1, line.indexOf("]"))) };
  }
  const id = ID.exec(line);
  if (id) {
    if (id[2] === undefined) return { kind: "broken" };
    return { kind: "id", name: id[1].toLowerCase(), value: hexValue(id[2])!, portGuid: hexValue(id[3]) };
  }
  const origin = ORIGIN.exec(line);
  if (origin) return { kind: "origin", nodeGuid: hexValue(origin[1])!, portGuid: hexValue(origin[2])! };
  const node = NODE.exec(line);
  if (!node) return undefined;
  if (node[3] === undefined) {
    return /^\s*("|$)/.test(line.slice(node[0].length)) ? { kind: "broken" } : undefined;
  }
  const after = node[6] ?? "";
  return {
    kind: "node",
    type: TYPES[node[1].toLowerCase()],
    portCount: Number(node[2]),
    id: node[3],
    description: node[5],
    enhancedPort0: after.includes("enhanced"),
    lid: lidIn(after) ?? 0,
    lmc: numberAfter(LMC, after) ?? 0,
  };
}

/** The best of those that `w=` allows. */
function ibsimWidth(settings: string): Width | undefined {
  const mask = numberAfter(/\bw=(\d+)/, settings);
  return mask ? WIDTHS.findLast(({ code }) => code & mask) : undefined;
}

function ibsimSpeed(settings: string): Speed | undefined {
  const mask = numberAfter(/\bs=(\d+)/, settings);
  return mask ? SPEEDS.findLast(({ field, code }) => field === "base" && code & mask) : undefined;
}

/** Undefined if the line is damaged. */
export function parsePort({ text }: PortLine): PortStatement | undefined {
  const match = PORT.exec(text);
  if (!match) return undefined;
  const settings = match[6];
  const before = match[7] ?? "";
  const after = match[9] ?? "";
  const rate = RATE.exec(after);
  return {
    externalNumber: Number(match[1] ?? 0),
    tags: match[2],
    lid: lidIn(before),
    lmc: numberAfter(LMC, before),
    peerId: match[3],
    peerNumber: Number(match[4] ?? 1),
    peerTags: match[5],
    peerDescription: match[8],
    peerDetails: after,
    width: rate ? WIDTHS_BY_LANES.get(Number(rate[1])) ?? NO_WIDTH : ibsimWidth(settings),
    speed: rate ? SPEEDS_BY_NAME.get(rate[2].toUpperCase()) ?? NO_SPEED : ibsimSpeed(settings),
    vlCap: numberAfter(VL_CAP, after),
  };
}
