/** The entries of unicast forwarding tables, as ibroute and dump_fts print them. */
import { guidText, hex } from "../../../base/text.ts";
import type { Destinations } from "../../../fabric/routing/destinations.ts";
import type { UnicastTable } from "../../../fabric/routing/tables.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricPort } from "../../../fabric/topology/topology.ts";
import { nodeTypeText } from "../../../mad/attributes/formats.ts";

const Entry = { Hidden: 0, Valid: 1, Illegal: 2 } as const;
const PORT_COLUMN = "0x0000 ".length;
const ZERO = 0x30;
const NEWLINE = 0x0a;

export interface UnicastStyle {
  readonly all: boolean;
  /** Absent for the brief form. */
  readonly destinations?: Destinations;
  /** Stands for the owner of a LID that has none. */
  readonly unknown: string;
}

/**
 * The switches of a fabric list much the same LIDs, and differ in the ports. So the lines of one table are
 * kept, and for the next only the port column is written over.
 */
export class UnicastText {
  #first = 0;
  /** An `Entry` for each LID from `#first` on. */
  #entries: Uint8Array = new Uint8Array(0);
  #bytes = new Uint8Array(0);
  #lines: { lid: number; portAt: number }[] = [];
  /** By LID. */
  readonly #owners: string[] = [];

  constructor(readonly names: NameMap, readonly style: UnicastStyle) {}

  /** The bytes are valid until the next call. */
  render(table: UnicastTable, portCount: number): { bytes: Uint8Array; count: number } {
    const entries = this.#classify(table, portCount);
    const known = this.#entries;
    let same = table.first === this.#first && entries.length === known.length;
    for (let index = 0; same && index < entries.length; index++) same = entries[index] === known[index];
    if (!same) this.#layOut(table.first, entries);
    const bytes = this.#bytes;
    for (const { lid, portAt } of this.#lines) {
      const port = table.port(lid);
      bytes[portAt] = ZERO + (port / 100 | 0);
      bytes[portAt + 1] = ZERO + (port / 10 | 0) % 10;
      bytes[portAt + 2] = ZERO + port % 10;
    }
    return { bytes, count: this.#lines.length };
  }

  #classify(table: UnicastTable, portCount: number): Uint8Array {
    const { first, last } = table;
    const illegal = this.style.all ? Entry.Illegal : Entry.Hidden;
    const entries = new Uint8Array(Math.max(0, last - first + 1));
    for (let index = 0; index < entries.length; index++) {
      if (table.has(first + index)) {
        entries[index] = table.port(first + index) <= portCount ? Entry.Valid : illegal;
      }
    }
    return entries;
  }

  #layOut(first: number, entries: Uint8Array): void {
    const { destinations } = this.style;
    const lids: number[] = [];
    let text = "";
    /** The last port that was named. Its further LIDs are listed as its paths. */
    let named: FabricPort | undefined;
    let base = 0;
    let paths = 1;
    for (let index = 0; index < entries.length; index++) {
      if (entries[index] === Entry.Hidden) continue;
      const lid = first + index;
      const isValid = entries[index] === Entry.Valid;
      let owner: string;
      if (!destinations) owner = "";
      else if (lid < base + paths) {
        owner = isValid
          ? `: (path #${lid - base + 1} out of ${paths}${named ? `: portguid ${guidText(named.guid)}` : ""})`
          : `: (path #${lid - base} - illegal port)`;
      } else if (isValid) {
        named = destinations[lid];
        if (named?.lmc) [base, paths] = [named.lid, 1 << named.lmc];
        this.#owners[lid] ??= `: (${named ? this.#ownerText(named) : this.style.unknown})`;
        owner = this.#owners[lid];
      } else owner = ": (illegal port)";
      text += `0x${hex(lid, 4)} 000 ${owner}\n`;
      lids.push(lid);
    }
    const bytes = new TextEncoder().encode(text);
    let start = 0;
    this.#lines = lids.map((lid) => {
      const portAt = start + PORT_COLUMN;
      start = bytes.indexOf(NEWLINE, portAt) + 1;
      return { lid, portAt };
    });
    [this.#first, this.#entries, this.#bytes] = [first, entries, bytes];
  }

  #ownerText({ node, guid }: FabricPort): string {
    return `${nodeTypeText(node.type)} portguid ${guidText(guid)}: '${this.names.label(node)}'`;
  }
}
