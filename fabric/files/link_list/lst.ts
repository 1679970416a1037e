/** OpenSM's `opensm-subnet.lst` and ibdiagnet's `.lst`: a line for each link, in which all numbers are hex. */
import { PortState } from "../../../mad/attributes/port_info.ts";
import type { Topology } from "../../topology/topology.ts";
import { buildTopology } from "./builder.ts";
import {
  DAMAGED,
  entryKeys,
  latestLines,
  type LinkListEntry,
  type ListedPort,
  parsedLines,
} from "./entry.ts";
import { NODE_TYPES, rateOf } from "./words.ts";

const STATES: Readonly<Record<string, number>> = {
  DWN: PortState.Down,
  INI: PortState.Initialize,
  ARM: PortState.Armed,
  ACT: PortState.Active,
};

const HEX = "([0-9a-f]{1,16})";
const END = [
  String.raw`\{\s*(CA|SW|RT)\w*(-SM)?`,
  ...["Ports", "SystemGUID", "NodeGUID", "PortGUID", "VenID", "DevID", "Rev"].map((name) => `${name}:${HEX}`),
  String.raw`\{(.{0,256}?)\}`,
  `LID:${HEX}`,
  String.raw`PN:${HEX}\s*\}`,
].join(String.raw`\s+`);
const GROUPS_OF_END = 12;
const LINK = new RegExp(String.raw`^${END}\s*${END}\s*PHY=(\S*)\s+LOG=(\S*)(?:\s+SPD=(\S*))?`, "is");

/** OpenSM prints the far end's device id with four more zeros. */
function deviceIdOf(digits: string): number {
  return parseInt(digits.length > 4 ? digits.slice(0, -4) : digits, 16);
}

function portOf(groups: readonly string[]): ListedPort {
  const [
    type,
    manager,
    ports,
    systemGuid,
    guid,
    portGuid,
    vendor,
    device,
    revision,
    description,
    lid,
    number,
  ] = groups;
  return {
    node: {
      id: String(BigInt("0x" + guid)),
      type: NODE_TYPES[type.toUpperCase()],
      description,
      guid: BigInt("0x" + guid),
      systemGuid: BigInt("0x" + systemGuid),
      vendorId: parseInt(vendor, 16),
      deviceId: deviceIdOf(device),
      revision: parseInt(revision, 16),
      portCount: parseInt(ports, 16),
    },
    number: parseInt(number, 16),
    guid: BigInt("0x" + portGuid),
    lid: parseInt(lid, 16),
    hasManager: manager !== undefined,
  };
}

function parseLine(line: string, lineNumber: number): LinkListEntry | typeof DAMAGED | undefined {
  const groups = LINK.exec(line)?.slice(1);
  if (!groups) return /^\{\s*(CA|SW|RT)/i.test(line) ? DAMAGED : undefined;
  const [width, state, speed] = groups.slice(2 * GROUPS_OF_END);
  return {
    lineNumber,
    port: portOf(groups),
    peer: portOf(groups.slice(GROUPS_OF_END)),
    state: STATES[state.toUpperCase()],
    ...rateOf(width, speed),
  };
}

export function parseLst(text: string, source: string): Topology {
  const entries = latestLines(parsedLines(text, source, parseLine), entryKeys);
  return buildTopology(entries, source, { listsEveryPort: false });
}
