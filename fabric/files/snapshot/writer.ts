import { memoized } from "../../../base/collections.ts";
import { bytesToHex, guidText } from "../../../base/text.ts";
import { VERSION } from "../../../base/version.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { Layout } from "../../../mad/wire/layout.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Failure, StoredAnswer } from "../../capture/store.ts";
import { isRecords, type SaEntry } from "../../capture/subnet_store.ts";
import { recordStoredAs, storedAs } from "../../sources/table.ts";
import { type FabricNode, UNREAD } from "../../topology/topology.ts";
import { FORMAT, SNAPSHOT_VERSION } from "./format.ts";

const CHUNK_CHARACTERS = 1 << 18;
/** A table of the SA is written in pieces of this many records, to keep within the limit of a line. */
const RECORDS_PER_PIECE = 64;
const encoder = new TextEncoder();

function hexOf(bytes: Uint8Array): string | undefined {
  return bytes === UNREAD ? undefined : bytesToHex(bytes);
}

const secretsOf = memoized(({ fields }: Layout) => Object.values(fields).filter((field) => field.secret));

function withoutKeys(layout: Layout, bytes: Uint8Array): Uint8Array {
  const secrets = secretsOf(layout);
  if (bytes === UNREAD || secrets.length === 0) return bytes;
  const copy = bytes.slice();
  for (const { at, bits } of secrets) copy.fill(0, at / 8, (at + bits) / 8);
  return copy;
}

function failureJson(failure: Failure): Json {
  return failure === "silent" ? null : failure;
}

/** What no source keeps, such as a table that a script set in the model, is not saved. */
function answerJson({ attribute, key: { port, modifier, page }, answer }: StoredAnswer): Json[] {
  const stored = storedAs(attribute);
  if (!stored) return [];
  const data = answer instanceof Uint8Array
    ? hexOf(withoutKeys(stored.attribute, answer))
    : failureJson(answer);
  const entry = [attribute.class.id, attribute.id, port, modifier, data];
  return [page ? [...entry, page] : entry];
}

function saPieces({ query: { attribute, componentMask, data }, answer }: SaEntry): Json[] {
  if (!recordStoredAs(attribute)) return [];
  const recordHex = (bytes: Uint8Array): string => bytesToHex(withoutKeys(attribute, bytes));
  const head = [attribute.id, guidText(componentMask), recordHex(data)];
  if (!isRecords(answer)) return [[...head, failureJson(answer)]];
  const length = Math.max(1, Math.ceil(answer.length / RECORDS_PER_PIECE));
  return Array.from({ length }, (_, piece) => {
    const first = piece * RECORDS_PER_PIECE;
    return [...head, answer.slice(first, first + RECORDS_PER_PIECE).map(recordHex)];
  });
}

function nodeLine(
  { attributes, sample }: Capture,
  node: FabricNode,
  indexes: ReadonlyMap<FabricNode, number>,
  subnet: Json[],
): Json {
  return {
    nodeInfo: hexOf(node.info),
    description: hexOf(node.descriptionBytes),
    switchInfo: hexOf(node.switchInfo),
    route: node.route?.path,
    ports: node.ports.filter((port) => port !== undefined).map((port) => ({
      number: port.number,
      guid: guidText(port.guid),
      portInfo: hexOf(withoutKeys(PortInfo, port.info)),
      mlnxExtPortInfo: hexOf(port.mlnxInfo),
      externalNumber: port.externalNumber || undefined,
      label: port.label,
      peer: port.peer && [indexes.get(port.peer.node), port.peer.number],
    })),
    tables: attributes.tablesOf(node).map((
      { attribute, blocks },
    ) => [attribute.class.id, attribute.id, hexOf(blocks)]),
    answers: attributes.answersOf(node).flatMap(answerJson),
    gains: sample?.gains.answersOf(node).flatMap(answerJson),
    subnet: subnet.length ? subnet : undefined,
  };
}

function* lines(capture: Capture): Generator<Json> {
  const { nodes, gaps, origin, originPort, maxHops } = capture.topology;
  const indexes = new Map(nodes.map((node, index) => [node, index]));
  yield {
    format: FORMAT,
    version: SNAPSHOT_VERSION,
    writer: `ibtool ${VERSION}`,
    takenAt: capture.takenAt,
    anonymized: capture.isAnonymized,
    fromText: capture.isFromText,
    states: capture.hasStates,
    parts: capture.parts ?? [],
    notes: capture.notes,
    sampleSeconds: capture.sample?.seconds,
    nodes: nodes.length,
    gaps: gaps.length,
    origin: [indexes.get(origin), originPort],
    maxHops,
  };
  // A reader of version 1 refuses lines of another kind, so the SA's answers are spread over those of the nodes.
  const pieces = capture.attributes.subnet.entries().flatMap(saPieces);
  const perLine = Math.ceil(pieces.length / nodes.length);
  for (const [index, node] of nodes.entries()) {
    yield nodeLine(capture, node, indexes, pieces.slice(index * perLine, (index + 1) * perLine));
  }
  for (const { kind, attribute, node, port, route, reason } of gaps) {
    yield { kind, attribute, node: indexes.get(node), port, route: route?.path, reason };
  }
}

/** The text is compressed as it is made, so that it is never all in memory. */
export async function encodeSnapshot(capture: Capture): Promise<Uint8Array> {
  const source = lines(capture);
  const text = new ReadableStream<Uint8Array<ArrayBuffer>>({
    pull(controller): void {
      let chunk = "";
      while (chunk.length < CHUNK_CHARACTERS) {
        const line = source.next();
        if (line.done) break;
        chunk += JSON.stringify(line.value) + "\n";
      }
      if (chunk) controller.enqueue(encoder.encode(chunk));
      else controller.close();
    },
  });
  return new Uint8Array(await new Response(text.pipeThrough(new CompressionStream("gzip"))).arrayBuffer());
}
