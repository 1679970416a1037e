/**
 * ibdiagnet's `.net_dump` and `.net_dump_ext`: tables with a row for each port, whose cells are parted by colons.
 * The first has a table for each switch; the second has one for all nodes, with bit error rates.
 */
import { InputError } from "../../../base/errors.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { PhysicalState, PortState } from "../../../mad/attributes/port_info.ts";
import { MELLANOX } from "../../../mad/vendor/mellanox/devices.ts";
import type { Topology } from "../../topology/topology.ts";
import { atLine, MAX_LABEL } from "../assembly.ts";
import { columnKey, Row } from "../db_csv/sections.ts";
import { buildTopology } from "./builder.ts";
import { DAMAGED, type LinkListEntry, type ListedNode, type ListedPort, parsedLines } from "./entry.ts";
import { adapterPortNumber, NODE_TYPES, rateOf } from "./words.ts";

const SWITCH = /^"(.*)"\s*,\s*([^,"]*),\s*(0x[0-9a-f]{1,16})\s*,\s*LID\s+(\d+)$/is;
const HEADING = /^(#\s*:\s*IB#|Ty\s*:\s*#)\s*:/i;
/** A row starts with the type of its node, or with the label of its port. */
const ROW = /^(SW|CA|RTR?|N\/A|[a-z_]*\d[\w/]*)\s*:[^:]+:/i;
const SWITCH_LABEL = /^(\d+(\/\d+)+|sw\d.*)$/;
const MAX_PLANES = 4;

/** By their first letters. */
const STATES = {
  DOW: PortState.Down,
  INI: PortState.Initialize,
  ARM: PortState.Armed,
  ACT: PortState.Active,
};
const PHYSICAL_STATES = {
  SLE: PhysicalState.Sleep,
  POL: PhysicalState.Polling,
  DIS: PhysicalState.Disabled,
  LIN: PhysicalState.LinkUp,
};

/** The node whose row it is. */
type Owner = Pick<ListedPort, "node" | "guid" | "lid">;

export interface DumpRow {
  readonly entry: LinkListEntry;
  /** As it is printed, though it be only the number. */
  readonly label: string;
  readonly cells: Row;
}

function nodeOf(type: number, guid: bigint, description: string, isMellanox = false): ListedNode {
  return { id: String(guid), type, description, vendorId: isMellanox ? MELLANOX : undefined };
}

function unquoted(text = ""): string {
  return text.trim().replace(/^"(.*)"$/s, "$1");
}

function shownLabel(label: string): string | undefined {
  return /^(\d*|N\/A)$/.test(label) ? undefined : label.slice(0, MAX_LABEL);
}

function ownerIn(cells: Row, type: number): Owner {
  const guid = cells.required("GUID");
  // Only a vendor attribute tells of retransmission.
  const isMellanox = cells.value("RTR") !== undefined;
  const node = nodeOf(type, guid, unquoted(cells.text("Node Desc")), isMellanox);
  return { node, guid, lid: cells.real("LID") ?? 0 };
}

/** Undefined for a row that is damaged. `owner` is the switch whose table it is in. */
function rowOf(
  cells: Row,
  lineNumber: number,
  owner?: Owner,
): DumpRow | undefined {
  const wordIn = (column: string): string => cells.value(column)?.slice(0, 3).toUpperCase() ?? "";
  const state = STATES[wordIn("Sta") as keyof typeof STATES];
  const type = NODE_TYPES[wordIn("Ty")];
  const own = type ? ownerIn(cells, type) : owner;
  if (!state || !own) return undefined;
  const label = cells.text("#")?.trim() ?? "";
  const entry = {
    lineNumber,
    port: { ...own, number: Number(cells.bigint("IB#") ?? cells.required("#IB")), label: shownLabel(label) },
    state,
    // The others are steps of training.
    physicalState: PHYSICAL_STATES[wordIn("PhysSta") as keyof typeof PHYSICAL_STATES] ??
      PhysicalState.Training,
    ...rateOf(cells.value("LWA"), cells.value("LSA")),
  };
  return { entry, label, cells };
}

export function dumpRows(text: string, source: string): DumpRow[] {
  let owner: Owner | undefined;
  let columns = new Map<string, number>();
  return parsedLines(text, source, (line, lineNumber) => {
    const [, description, vendor, guid, lid] = SWITCH.exec(line) ?? [];
    if (guid) {
      const node = nodeOf(NodeType.Switch, BigInt(guid), description, /mellanox|nvidia/i.test(vendor));
      owner = { node, guid: BigInt(guid), lid: Number(lid) };
      return undefined;
    }
    const cells = line.split(":");
    if (HEADING.test(line)) columns = new Map(cells.map((name, index) => [columnKey(name), index]));
    else if (columns.size && line.startsWith('"')) return DAMAGED;
    else if (columns.size && ROW.test(line)) {
      if (cells.length < columns.size) return DAMAGED;
      // The description comes last, and may hold colons.
      cells.push(cells.splice(columns.size - 1).join(":"));
      return rowOf(new Row(columns, cells), lineNumber, owner) ?? DAMAGED;
    }
    return undefined;
  });
}

/** Finds the far end of a row, which is given by its label and not by its number. */
class FarEnds {
  readonly #byPlace = new Map<string, ListedPort[]>();
  readonly #switches = new Set<bigint>();
  /** The row that leads to each port of an adapter which has no rows of its own. */
  readonly #taken = new Map<string, ListedPort>();

  constructor(rows: readonly DumpRow[]) {
    for (const { entry: { port }, label } of rows) {
      if (port.node.type === NodeType.Switch) this.#switches.add(port.guid);
      for (const place of [`${port.guid} ${label}`, `LID ${port.lid} ${label}`]) {
        const others = this.#byPlace.get(place)?.filter(({ guid }) => guid !== port.guid) ?? [];
        this.#byPlace.set(place, [...others.slice(0, 1), port]);
      }
    }
  }

  of({ entry, cells }: DumpRow): ListedPort | undefined {
    const guid = cells.bigint("Neighbor Guid");
    if (guid !== undefined) return this.#byGuid(guid, cells, entry.port);
    const [, lid, label] = /^(\d+)\s*\((.*)\)$/.exec(cells.value("Conn LID (#)") ?? "") ?? [];
    const fitting = this.#byPlace.get(`LID ${lid} ${label}`) ?? [];
    if (fitting.length < 2) return fitting[0];
    throw new InputError(
      `several nodes have LID ${lid}, so the far end is not known; read the db_csv instead`,
    );
  }

  #byGuid(guid: bigint, cells: Row, near: ListedPort): ListedPort {
    const label = cells.text("N#")?.trim() ?? "";
    const [known] = this.#byPlace.get(`${guid} ${label}`) ?? [];
    if (known) return known;
    if (this.#switches.has(guid) || SWITCH_LABEL.test(label)) {
      throw new InputError("the switch port at its far end has no row, so the file is cut short or filtered");
    }
    let number = adapterPortNumber(label);
    // The planes of a multi-plane port share a GUID and a label.
    const isTaken = (by?: ListedPort): boolean =>
      by !== undefined && (by.guid !== near.guid || by.number !== near.number);
    while (number < MAX_PLANES && isTaken(this.#taken.get(`${guid} ${number}`))) number++;
    this.#taken.set(`${guid} ${number}`, near);
    const node = nodeOf(NodeType.Adapter, guid, unquoted(cells.text("Neighbor Description")));
    return { node, number, guid, lid: cells.number("NLID") ?? 0, label: shownLabel(label) };
  }
}

export function topologyOfDump(rows: readonly DumpRow[], source: string): Topology {
  const farEnds = new FarEnds(rows);
  const entries = rows.map((row) => ({
    ...row.entry,
    peer: atLine(source, row.entry.lineNumber, () => farEnds.of(row)),
  }));
  return buildTopology(entries, source, { listsEveryPort: true });
}
