/** Forwarding tables, from OpenSM's LFT dump, and from the `.fdbs` and `.mcfdbs` files of OpenSM and ibdiagnet. */
import { SwitchInfo } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { FIRST_MULTICAST_LID, LinearForwardingTable, NO_ROUTE } from "../../../mad/attributes/tables.ts";
import { MAX_UNICAST_LID } from "../../../mad/wire/route.ts";
import { MAX_MULTICAST_LID, multicastTableOf, unicastTableOf } from "../../routing/tables.ts";
import { multicast } from "../../sources/multicast.ts";
import { unicast } from "../../sources/unicast.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { atLine, blank, damagedLine, MAX_LINE, trimmedLines } from "../assembly.ts";
import type { Supplement } from "./supplement.ts";

const SWITCH =
  /^(?:\w+:\s*)?Switch\s+(0x[0-9a-f]{1,16})\b|^Unicast\s+lids\b.*?\bguid\s+(0x[0-9a-f]{1,16})\b/i;
const ENTRY = /^0x([0-9a-f]{4})\b\s*:?\s*(.*)$/i;
const UNICAST_EXIT = /^(?:(\d{3})\b(?:.*?\bportguid\s+(0x[0-9a-f]{16}))?|UNREACHABLE)/i;
const MULTICAST_EXITS = /^(0x[0-9a-f]{3}\s*)*$/i;
const MAX_LMC = 7;

interface Reader {
  /** A switch's table starts. */
  start(node: FabricNode): void;
  /** False if the rest of the line is not understood. */
  entry(lid: number, rest: string): boolean;
  otherLine?(line: string): void;
}

/** False, and it says why, if the file is of other switches than the links are: such tables would seem broken. */
function readTables(text: string, source: string, supplement: Supplement, reader: Reader): boolean {
  let hasSwitch = false;
  for (const [line, lineNumber] of trimmedLines(text)) {
    const entry = ENTRY.exec(line);
    if (entry) {
      if (hasSwitch && reader.entry(parseInt(entry[1], 16), entry[2])) continue;
      atLine(source, lineNumber, () => {
        throw damagedLine(line, text);
      });
    }
    const [, one, other] = SWITCH.exec(line) ?? [];
    if (!(one ?? other)) {
      reader.otherLine?.(line);
      continue;
    }
    const node = supplement.node(BigInt(one ?? other));
    if (!node?.isSwitch) {
      supplement.notes.push(
        "forwarding tables were not used, since they are of a switch that the links lack",
      );
      return false;
    }
    hasSwitch = true;
    reader.start(node);
  }
  return hasSwitch;
}

/** A list of links has no SwitchInfo, so that a table gives the least that it must have said. */
function completeSwitchInfo(node: FabricNode, least: Partial<Record<keyof SwitchInfo, number>>): void {
  const info = blank();
  info.set(node.switchInfo);
  node.switchInfo = SwitchInfo.encode(least, info);
}

class UnicastReader implements Reader {
  readonly tables = new Map<FabricNode, number[]>();
  /** By port GUID, as OpenSM's LFT dump says. */
  readonly owners = new Map<number, string>();
  #node: FabricNode | undefined;
  #exits: number[] = [];

  start(node: FabricNode): void {
    this.#node = node;
    this.#exits = [];
    this.tables.set(node, this.#exits);
  }

  entry(lid: number, rest: string): boolean {
    const [matched, exit = NO_ROUTE, owner] = UNICAST_EXIT.exec(rest) ?? [];
    if (!matched || lid > MAX_UNICAST_LID || Number(exit) > NO_ROUTE) return false;
    this.#exits[lid] = Number(exit);
    if (owner) this.owners.set(lid, owner);
    return true;
  }

  /** With several private LFTs, the exit depends on the port that a packet came in by, which the file does not say. */
  otherLine(line: string): void {
    if (/^PLFT_NUM:\s*[1-9]/.test(line) && this.#node) this.tables.delete(this.#node);
  }
}

/** A list of links has only base LIDs. False if the dump has a LID at another port than the links have. */
function adoptLids(owners: ReadonlyMap<number, string>, supplement: Supplement): boolean {
  const byOwner = Map.groupBy(owners.keys(), (lid) => supplement.port(BigInt(owners.get(lid)!)));
  for (const [port, lids] of byOwner) {
    if (port && !lids.includes(port.lid)) return false;
  }
  for (const [port, { length }] of byOwner) {
    const lmc = Math.log2(length);
    if (port && !port.lmc && Number.isInteger(lmc) && lmc <= MAX_LMC) PortInfo.encode({ lmc }, port.info);
  }
  return true;
}

export function readUnicastFile(text: string, source: string, supplement: Supplement): void {
  const reader = new UnicastReader();
  if (!readTables(text, source, supplement, reader)) return;
  if (!adoptLids(reader.owners, supplement)) {
    supplement.notes.push("forwarding tables were not used, since they have other LIDs than the links");
    return;
  }
  const tables = [...reader.tables];
  const highestLid = supplement.nodes.flatMap((node) => node.endPorts)
    .reduce((highest, { lids }) => Math.max(highest, lids.at(-1) ?? 0), 0);
  // Where a file is cut, the rest of its last table would read as missing routes.
  const lastLine = text.trimEnd().slice(-MAX_LINE).split(/[\r\n]/).at(-1)!;
  const isClosed = /lids\s+dumped|File\s+closed/.test(lastLine);
  if (!isClosed && (tables.at(-1)?.[1].length ?? Infinity) <= highestLid) tables.pop();
  for (const [node, exits] of tables) {
    const top = Math.max(exits.length - 1, 0);
    if (!SwitchInfo.fields.linearFdbCap.get(node.switchInfo)) {
      completeSwitchInfo(node, { linearFdbTop: top, linearFdbCap: Math.max(top, highestLid) + 1 });
    }
    const { bytes } = unicastTableOf(node);
    for (let lid = 0; lid < exits.length; lid++) bytes[lid] = exits[lid] ?? NO_ROUTE;
    supplement.attributes.setTable(node, LinearForwardingTable, bytes);
  }
  if (tables.length) supplement.add(unicast);
}

/** A switch that forwards no group is left out of the file. */
export function readMulticastFile(text: string, source: string, supplement: Supplement): void {
  const groups = new Map<FabricNode, Map<number, number[]>>();
  let own = new Map<number, number[]>();
  let top = FIRST_MULTICAST_LID - 1;
  const isRead = readTables(text, source, supplement, {
    start(node): void {
      own = new Map();
      groups.set(node, own);
    },
    entry(lid, rest): boolean {
      if (lid < FIRST_MULTICAST_LID || lid > MAX_MULTICAST_LID || !MULTICAST_EXITS.test(rest)) return false;
      own.set(lid, rest.match(/\S+/g)?.map(Number) ?? []);
      top = Math.max(top, lid);
      return true;
    },
  });
  if (!isRead) return;
  for (const node of supplement.nodes.filter(({ isSwitch }) => isSwitch)) {
    if (!SwitchInfo.fields.multicastFdbCap.get(node.switchInfo)) {
      completeSwitchInfo(node, { multicastFdbTop: top, multicastFdbCap: top - FIRST_MULTICAST_LID + 1 });
    }
    const table = multicastTableOf(node);
    for (const [lid, exits] of groups.get(node) ?? []) table.addPorts(lid, exits);
    for (const { modifier, data } of table.blocks()) {
      supplement.attributes.set(node, table.attribute, { modifier }, data);
    }
  }
  supplement.add(multicast);
}
