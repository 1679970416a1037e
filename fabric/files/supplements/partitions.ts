/** The P_Key tables, from the section PKEY or from a `.pkey` file. */
import { append } from "../../../base/collections.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { PKeyTable } from "../../../mad/attributes/tables.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../../counters/membership.ts";
import { KEYS_PER_BLOCK, NO_INDEXES, partitions, pkeyBlocks } from "../../sources/partitions.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { atLine, blank, damagedLine, trimmedLines } from "../assembly.ts";
import type { Sections } from "../db_csv/sections.ts";
import type { Supplement } from "./supplement.ts";

type Entry = readonly [index: number, key: number];

/** The files list only the entries that are in use, so the others are empty. */
function storeTables(supplement: Supplement, tables: ReadonlyMap<FabricPort, readonly Entry[]>): void {
  for (const [port, entries] of tables) {
    const keys = pkeyBlocks(port);
    const blocks = keys.map(() => blank());
    for (const [index, key] of entries) {
      blocks[Math.floor(index / KEYS_PER_BLOCK)]?.set([key >> 8, key & 0xff], 2 * (index % KEYS_PER_BLOCK));
    }
    keys.forEach((key, block) => supplement.attributes.set(port.node, PKeyTable, key, blocks[block]));
  }
  if (tables.size) supplement.add(partitions);
}

export function readPartitionSection(sections: Sections, supplement: Supplement): void {
  const tables = new Map<FabricPort, Entry[]>();
  sections.forEachRow("PKEY", (row) => {
    const port = supplement.portOf(row);
    const index = KEYS_PER_BLOCK * Number(row.required("BlockNum")) +
      Number(row.required("Index")) % KEYS_PER_BLOCK;
    const key = Number(row.required("PKey")) & PARTITION_BITS |
      (row.required("Membership") ? FULL_MEMBER : 0);
    if (port) append(tables, port, [index, key]);
  });
  storeTables(supplement, tables);
}

const MEMBERSHIPS: Readonly<Record<string, readonly number[]>> = {
  full: [FULL_MEMBER],
  limited: [0],
  limit: [0],
  part: [0],
  partial: [0],
  both: [FULL_MEMBER, 0],
};

/** The members of each partition, which are end ports only. */
export function readPartitionFile(text: string, source: string, supplement: Supplement): void {
  const keysOf = new Map<FabricPort, number[]>();
  let partition: number | undefined;
  for (const [line, lineNumber] of trimmedLines(text)) {
    const [, group] = /^GROUP\s+PKey:\s*(0x[0-9a-f]{1,4})\b/i.exec(line) ?? [];
    if (group) partition = Number(group) & PARTITION_BITS;
    const [, word, guid] = /^(\w+)\s.*\bguid=(0x[0-9a-f]{1,16})/i.exec(line) ?? [];
    if (!guid) continue;
    atLine(source, lineNumber, () => {
      const bits = MEMBERSHIPS[word.toLowerCase()];
      if (partition === undefined || !Array.isArray(bits)) throw damagedLine(line, text);
      const port = supplement.port(BigInt(guid));
      for (const bit of port ? bits : []) append(keysOf, port!, partition | bit);
    });
  }
  const { partitionCap } = NodeInfo.fields;
  for (const [{ node }, { length }] of keysOf) {
    // A list of links does not say how many keys a port has room for.
    partitionCap.set(node.info, Math.min(Math.max(partitionCap.get(node.info), length), PARTITION_BITS));
  }
  storeTables(supplement, new Map(Array.from(keysOf, ([port, keys]) => [port, [...keys.entries()]])));
  if (keysOf.size) supplement.notes.push(NO_INDEXES);
}
