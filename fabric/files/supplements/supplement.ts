/** What ibdiagnet's and OpenSM's files add to the nodes and links, on its way into a capture. */
import { distinct } from "../../../base/collections.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Source } from "../../capture/source.ts";
import { AttributeStore } from "../../capture/store.ts";
import { SOURCES } from "../../sources/table.ts";
import type { FabricNode, FabricPort, Gap } from "../../topology/topology.ts";
import type { Row } from "../db_csv/sections.ts";

export class Supplement {
  /** For the user: what was passed over, or must be read with care. They hold nothing that identifies a site. */
  readonly notes: string[] = [];
  readonly gaps: Gap[] = [];
  /** Whether the state of every port is known. */
  hasStates: boolean | undefined;
  sample: Capture["sample"];
  readonly attributes: AttributeStore;
  readonly #parts: Set<string>;
  readonly #byGuid = new Map<bigint, FabricNode>();
  readonly #byPortGuid = new Map<bigint, FabricPort>();

  constructor(readonly nodes: readonly FabricNode[], known: Partial<Capture> = {}) {
    this.attributes = known.attributes ?? new AttributeStore();
    this.hasStates = known.hasStates;
    this.sample = known.sample;
    this.#parts = new Set(known.parts);
    for (const node of nodes.toReversed()) {
      this.#byGuid.set(node.guid, node);
      for (const port of node.endPorts.toReversed()) this.#byPortGuid.set(port.guid, port);
    }
  }

  get parts(): string[] | undefined {
    const names = SOURCES.map(({ name }) => name).filter((name) => this.#parts.has(name));
    return names.length ? names : undefined;
  }

  /** `known` must be of the same nodes. */
  addedTo(known: Omit<Capture, "attributes">): Capture {
    const { attributes, parts, hasStates, sample, notes, gaps } = this;
    known.topology.gaps = [...known.topology.gaps, ...gaps];
    known.topology.forgetLids();
    return {
      ...known,
      attributes,
      parts,
      hasStates,
      sample,
      notes: notes.length ? distinct(notes) : undefined,
    };
  }

  /** Says that the files hold this source for the whole fabric. */
  add(source: Source): void {
    this.#parts.add(source.name);
  }

  /** By its own GUID, or by that of a port. */
  node(guid: bigint): FabricNode | undefined {
    return this.#byGuid.get(guid) ?? this.#byPortGuid.get(guid)?.node;
  }

  /** Without a number, the end port that has this GUID. */
  port(guid: bigint, number?: number): FabricPort | undefined {
    const owner = this.#byPortGuid.get(guid);
    if (number === undefined) return owner;
    // A list of links may know an adapter's port by its GUID, and not know its number.
    return (owner?.node ?? this.node(guid))?.ports[number] ?? (owner?.node.isSwitch ? undefined : owner);
  }

  nodeOf(row: Row): FabricNode | undefined {
    return this.node(row.required("NodeGUID"));
  }

  portOf(row: Row): FabricPort | undefined {
    const number = row.number("PortNum") ?? row.number("PortNumber") ?? row.number("LocalPortNum");
    return this.nodeOf(row)?.ports[number ?? -1];
  }
}
