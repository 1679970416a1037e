import { InputError } from "../../../base/errors.ts";
import { MIB } from "../../../base/files.ts";
import { Slab } from "../../../base/slab.ts";
import { hexToBytes, printable } from "../../../base/text.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { PathRecord } from "../../../mad/attributes/service_records.ts";
import { GeneralInfo } from "../../../mad/vendor/mellanox/attributes.ts";
import { SUBNET_ADMINISTRATION } from "../../../mad/wire/classes.ts";
import type { Attribute } from "../../../mad/wire/layout.ts";
import { MAD_BYTES } from "../../../mad/wire/packet.ts";
import { type DirectedRoute, directedRoute } from "../../../mad/wire/route.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Stored } from "../../capture/source.ts";
import { type Answer, AttributeStore, type Failure } from "../../capture/store.ts";
import { recordStoredAs, SOURCES, storedAs } from "../../sources/table.ts";
import { MAX_NODES, MAX_PORTS } from "../../topology/limits.ts";
import {
  ATTRIBUTE_BYTES,
  FabricNode,
  type FabricPort,
  type Gap,
  Topology,
  UNREAD,
} from "../../topology/topology.ts";
import { MAX_MEMORY_BYTES, SNAPSHOT_VERSION } from "./format.ts";
import { snapshotLines } from "./lines.ts";

type Members = Readonly<Record<string, unknown>>;

const GAP_KINDS: readonly Gap["kind"][] = [
  "timeout",
  "status",
  "redirect",
  "cancelled",
  "not-captured",
  "not-sent",
  "invalid",
  "too-far",
];
/** About what the objects that hold one attribute or port take, beyond its bytes. */
const OVERHEAD_BYTES = 160;
const MAX_TABLE_BYTES = 0x10000;
const MAX_TEXT_LENGTH = 1000;
const MAX_NOTES = 32;
const MAX_LABEL_LENGTH = 64;
/** The earliest snapshots hold GeneralInfo only up to its capability mask. */
const SHORT_GENERAL_INFO_BYTES = 128;

function need<T>(value: T | undefined | false, what: string): T {
  if (value === undefined || value === false) throw new InputError(`${what} is missing or invalid`);
  return value;
}

function integer(value: unknown, max: number, what: string): number {
  return need(
    typeof value === "number" && Number.isInteger(value) && value >= 0 && value <= max && value,
    what,
  );
}

function positive(value: unknown, what: string): number {
  return need(typeof value === "number" && Number.isFinite(value) && value > 0 && value, what);
}

function list(value: unknown, what: string): readonly unknown[] {
  return need(Array.isArray(value) && value, what);
}

function members(value: unknown, what: string): Members {
  return need(typeof value === "object" && value !== null && value as Members, what);
}

function text(value: unknown, what: string): string {
  return need(typeof value === "string" && value.slice(0, MAX_TEXT_LENGTH), what);
}

function uint64(value: unknown, what: string): bigint {
  return BigInt(need(typeof value === "string" && /^0x[0-9a-f]{16}$/.test(value) && value, what));
}

/** Undefined for an answer that is no failure. */
function failureIn(data: unknown): Failure | undefined {
  if (data === null) return "silent";
  return typeof data === "number" ? need(integer(data, 0xffff, "a status") || false, "a status") : undefined;
}

function routeOf(value: unknown): DirectedRoute | undefined {
  return value === undefined
    ? undefined
    : directedRoute(list(value, "route").map((port) => integer(port, 255, "route")));
}

/** `source` names the file in errors. */
export async function decodeSnapshot(bytes: Uint8Array, source: string): Promise<Capture> {
  const reader = new SnapshotReader();
  try {
    let number = 0;
    for await (const line of snapshotLines(bytes)) {
      number++;
      reader.take(line, number);
    }
    return reader.finish();
  } catch (error) {
    throw error instanceof InputError
      ? new InputError(`${source} is not a usable snapshot: ${error.message}`)
      : error;
  }
}

class SnapshotReader {
  #header: Members = {};
  #nodeCount = 0;
  #gapCount = 0;
  readonly #nodes: FabricNode[] = [];
  readonly #gaps: Gap[] = [];
  readonly #attributes = new AttributeStore();
  readonly #gains = new AttributeStore();
  readonly #cables: [FabricPort, node: number, port: number][] = [];
  readonly #slab = new Slab();
  #memory = 0;
  #portTotal = 0;

  take(line: string, number: number): void {
    try {
      const record = members(JSON.parse(line), "the object");
      if (number === 1) this.#readHeader(record);
      else if (this.#nodes.length < this.#nodeCount) this.#readNode(record);
      else if (this.#gaps.length < this.#gapCount) this.#readGap(record);
      else throw new InputError("there are more lines than the first one announces");
    } catch (error) {
      if (error instanceof SyntaxError) throw new InputError(`line ${number} is damaged or cut short`);
      throw error instanceof InputError && number > 1
        ? new InputError(`line ${number}: ${error.message}`)
        : error;
    }
  }

  finish(): Capture {
    const nodes = this.#nodes;
    const header = this.#header;
    if (nodes.length < Math.max(1, this.#nodeCount) || this.#gaps.length < this.#gapCount) {
      throw new InputError(`it is cut short after ${nodes.length} nodes`);
    }
    for (const [port, node, number] of this.#cables) {
      port.peer = need(nodes[node]?.ports[number], "the far end of a cable");
    }
    need(this.#cables.every(([port]) => port.peer!.peer === port), "the far end of a cable");
    const [node, port] = list(header.origin, "origin");
    const origin = nodes[integer(node, nodes.length - 1, "origin")];
    const topology = new Topology(nodes, origin, integer(port, 255, "origin"));
    topology.gaps = this.#gaps;
    topology.maxHops = integer(header.maxHops, 2 ** 32, "maxHops");
    const parts = list(header.parts, "parts");
    return {
      topology,
      attributes: this.#attributes,
      parts: SOURCES.map(({ name }) => name).filter((name) => parts.includes(name)),
      isFromText: header.fromText === true || undefined,
      hasStates: header.states === true || undefined,
      isAnonymized: header.anonymized === true || undefined,
      takenAt: header.takenAt === undefined ? undefined : text(header.takenAt, "takenAt"),
      sample: header.sampleSeconds === undefined
        ? undefined
        : { gains: this.#gains, seconds: positive(header.sampleSeconds, "sampleSeconds") },
      notes: header.notes === undefined
        ? undefined
        : list(header.notes, "notes").slice(0, MAX_NOTES).map((note) => text(note, "a note")),
    };
  }

  #readHeader(header: Members): void {
    const version = need(integer(header.version, 2 ** 53, "version") || false, "version");
    if (version > SNAPSHOT_VERSION) {
      const writer = typeof header.writer === "string"
        ? `, from ${printable(header.writer.slice(0, 40))}`
        : "";
      throw new InputError(
        `it has version ${version}${writer}, and this ibtool reads up to ${SNAPSHOT_VERSION}; use a newer ibtool`,
      );
    }
    this.#header = header;
    this.#nodeCount = integer(header.nodes, MAX_NODES, `the count of nodes (at most ${MAX_NODES})`);
    this.#gapCount = integer(header.gaps, MAX_PORTS, `the count of gaps (at most ${MAX_PORTS})`);
  }

  #readNode(record: Members): void {
    const node = new FabricNode(this.#bytes(record.nodeInfo, ATTRIBUTE_BYTES, ATTRIBUTE_BYTES, "nodeInfo"));
    this.#portTotal += node.portCount;
    need(this.#portTotal <= MAX_PORTS, `the count of ports (at most ${MAX_PORTS})`);
    node.descriptionBytes = this.#optional(record.description, "description");
    node.switchInfo = this.#optional(record.switchInfo, "switchInfo");
    node.route = routeOf(record.route);
    for (const port of list(record.ports, "ports")) this.#readPort(node, members(port, "a port"));
    for (const table of list(record.tables, "tables")) {
      const [classId, id, blocks] = list(table, "a table");
      const attribute = this.#stored(classId, id)?.attribute;
      if (attribute) {
        this.#attributes.setTable(node, attribute, this.#bytes(blocks, 0, MAX_TABLE_BYTES, "a table"));
      }
    }
    for (const entry of list(record.answers, "answers")) this.#readAnswer(node, entry, this.#attributes);
    for (const entry of list(record.gains ?? [], "gains")) this.#readAnswer(node, entry, this.#gains);
    for (const piece of list(record.subnet ?? [], "subnet")) this.#readSaPiece(list(piece, "an SA answer"));
    this.#nodes.push(node);
  }

  #readAnswer(node: FabricNode, entry: unknown, store: AttributeStore): void {
    const [classId, id, port, modifier, data, page = 0] = list(entry, "an answer");
    const stored = this.#stored(classId, id);
    this.#spend(OVERHEAD_BYTES);
    if (classId === PathRecord.class.id && id === PathRecord.id) return this.#readPathUnderPort(data);
    if (!stored) return;
    const key = {
      port: integer(port, 0xffff, "a port"),
      modifier: integer(modifier, 2 ** 32 - 1, "a modifier"),
      page: integer(page, 2 ** 32 - 1, "a page"),
    };
    store.set(node, stored.attribute, key, this.#answer(data, stored.attribute));
  }

  #answer(data: unknown, attribute: Attribute): Answer {
    const { name, bytes, class: { dataOffset } } = attribute;
    const isShort = attribute === GeneralInfo && typeof data === "string" &&
      data.length >= 2 * SHORT_GENERAL_INFO_BYTES;
    const digits = isShort ? data.padEnd(2 * bytes, "0") : data;
    return failureIn(data) ?? this.#bytes(digits, bytes, MAD_BYTES - dataOffset, name);
  }

  /** Snapshots of 0.1.0 hold the LIDs and the SL of a credit loop's routes among the answers of its ports. */
  #readPathUnderPort(data: unknown): void {
    const record = this.#answer(data, PathRecord);
    if (!(record instanceof Uint8Array)) return;
    const { slid, dlid } = PathRecord.decode(record);
    this.#attributes.subnet.set(PathRecord.match({ slid, dlid }), [record]);
  }

  /** A piece whose query came before adds its records to those. */
  #readSaPiece([id, mask, data, answer]: readonly unknown[]): void {
    const kind = { class: SUBNET_ADMINISTRATION, id: integer(id, 0xffff, "a record's attribute") };
    const attribute = recordStoredAs(kind)?.attribute;
    if (!attribute) return;
    const recordOf = (digits: unknown): Uint8Array => {
      this.#spend(OVERHEAD_BYTES);
      return this.#bytes(digits, attribute.bytes, attribute.bytes, attribute.name);
    };
    const query = { attribute, componentMask: uint64(mask, "a component mask"), data: recordOf(data) };
    const { subnet } = this.#attributes;
    const failure = failureIn(answer);
    if (failure) return subnet.set(query, failure);
    const earlier = subnet.answer(query);
    const records: Uint8Array[] = Array.isArray(earlier) ? earlier : [];
    for (const digits of list(answer, "the records")) records.push(recordOf(digits));
    subnet.set(query, records);
  }

  #readPort(node: FabricNode, record: Members): void {
    const number = integer(record.number, node.portCount, "a port's number");
    need(!node.ports[number], "a port's number");
    const port = node.port(number, uint64(record.guid, "a port's GUID"));
    this.#spend(2 * OVERHEAD_BYTES);
    port.info = this.#optional(record.portInfo, "portInfo");
    port.mlnxInfo = this.#optional(record.mlnxExtPortInfo, "mlnxExtPortInfo");
    port.externalNumber = integer(record.externalNumber ?? 0, 0xffff, "externalNumber");
    if (record.label !== undefined) port.label = text(record.label, "label").slice(0, MAX_LABEL_LENGTH);
    if (record.peer === undefined) return;
    const [far, farPort] = list(record.peer, "peer");
    this.#cables.push([port, integer(far, MAX_NODES, "peer"), integer(farPort, 255, "peer")]);
  }

  #readGap(record: Members): void {
    const node = this.#nodes[integer(record.node, this.#nodes.length - 1, "node")];
    const attribute = text(record.attribute, "attribute");
    const reason = text(record.reason, "reason");
    const port = record.port === undefined ? undefined : integer(record.port, node.portCount, "port");
    if (attribute === NodeInfo.name) need(node.ports[port ?? -1], "port");
    const kind = need(GAP_KINDS.find((kind) => kind === record.kind), "kind");
    const route = routeOf(record.route);
    this.#spend(OVERHEAD_BYTES + 2 * (attribute.length + reason.length) + 8 * (route?.path.length ?? 0));
    this.#gaps.push({ kind, attribute, node, port, route, reason });
  }

  /** Undefined for one that only a later ibtool saves. */
  #stored(classId: unknown, id: unknown): Stored | undefined {
    const kind = {
      class: { id: integer(classId, 0xff, "a class") },
      id: integer(id, 0xffff, "an attribute"),
    };
    return storedAs(kind);
  }

  #optional(value: unknown, what: string): Uint8Array {
    return value === undefined ? UNREAD : this.#bytes(value, ATTRIBUTE_BYTES, ATTRIBUTE_BYTES, what);
  }

  #bytes(value: unknown, min: number, max: number, what: string): Uint8Array {
    const digits = need(typeof value === "string" && value, what);
    const length = digits.length / 2;
    need(Number.isInteger(length) && length >= min && length <= max, what);
    this.#spend(length);
    return need(hexToBytes(digits, this.#slab.take(length)), what);
  }

  #spend(bytes: number): void {
    this.#memory += bytes;
    if (this.#memory <= MAX_MEMORY_BYTES) return;
    throw new InputError(`it would take more than the limit of ${MAX_MEMORY_BYTES / MIB} MiB of memory`);
  }
}
