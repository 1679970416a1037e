/**
 * Replaces what identifies a site. Each stand-in is a keyed hash, so one secret gives the same ones every time.
 * Of each attribute only the fields are kept, so a source scrubs its fields and need not think of reserved bytes.
 */
import { createHmac } from "node:crypto";
import { commonest, distinct } from "../../../base/collections.ts";
import { NodeDescription, NodeInfo, SwitchInfo } from "../../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../../mad/attributes/port_info.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../../mad/wire/gid.ts";
import type { Layout } from "../../../mad/wire/layout.ts";
import { onlyFields } from "../../../mad/wire/only_fields.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Disguise, Stored } from "../../capture/source.ts";
import { AttributeStore, type Key } from "../../capture/store.ts";
import { isRecords, type SubnetStore } from "../../capture/subnet_store.ts";
import { DISCOVERED, recordStoredAs, storedAs } from "../table.ts";
import type { KeyEntry } from "../../naming/anonymous_key.ts";
import { parseDescription } from "../../topology/description.ts";
import { isAggregationNode } from "../../topology/roles.ts";
import {
  ATTRIBUTE_BYTES,
  type FabricNode,
  type FabricPort,
  type Gap,
  type Topology,
  UNREAD,
} from "../../topology/topology.ts";

/** A device's name, which follows the host's in a description, and tells nothing of the site. */
const DEVICE = /^(HCA-|mlx\d_|hfi1_|qib|mthca)\d{1,3}$/;
/** A label that only numbers a port, such as `1/17/2` or `sw17p2`. A file may give any other text too. */
const NUMBERING = /^[a-z]{0,2}\d{1,3}((\/|p|pl|s)\d{1,3}){0,3}$/i;
/** No maker's GUIDs start so: the byte marks them as locally administered. */
const LOCAL_GUID = 0x02n << 56n;

/** `secret` must not be empty. */
export function disguiseBy(secret: Uint8Array): Disguise {
  const digests = new Map<string, string>();
  const digest = (text: string): string => {
    if (!digests.has(text)) digests.set(text, createHmac("sha256", secret).update(text).digest("hex"));
    return digests.get(text)!;
  };
  return {
    // Zero is the lack of a GUID.
    guid: (real) => real && LOCAL_GUID | BigInt("0x" + digest(`guid ${real}`).slice(0, 14)),
    word: (real) => digest(`name ${real}`).slice(0, 10),
  };
}

/** A host's adapters keep a common name. */
export function anonymousName(node: FabricNode, disguise: Disguise): string {
  const { description } = node;
  if (node.isSwitch) return `switch-${disguise.word(description)}`;
  if (isAggregationNode(node)) return "Aggregation Node";
  const { isFactory, host, domain, device } = parseDescription(description);
  if (isFactory) return "localhost";
  if (host === undefined) return `host-${disguise.word(description)}`;
  const shownDevice = device === "" || DEVICE.test(device) ? device : disguise.word(device);
  return `host-${disguise.word(domain ? `${host}.${domain}` : host)} ${shownDevice}`.trim();
}

/** Only the fields of NodeInfo are kept, and not whatever follows them. */
function anonymousNodeInfo(info: Uint8Array, disguise: Disguise): Uint8Array {
  const fields = NodeInfo.decode(info);
  return NodeInfo.encode({
    ...fields,
    nodeGuid: disguise.guid(fields.nodeGuid),
    systemGuid: disguise.guid(fields.systemGuid),
    portGuid: disguise.guid(fields.portGuid),
  }, info.fill(0));
}

function fieldsIfRead(layout: Layout, bytes: Uint8Array): Uint8Array {
  return bytes === UNREAD ? bytes : onlyFields(layout, bytes);
}

/** `usualPrefix` becomes the default one. Any other is a fault, and must still differ from it. */
function scrubPort(port: FabricPort, usualPrefix: bigint | undefined, disguise: Disguise): void {
  const { gidPrefix } = PortInfo.fields;
  port.info = fieldsIfRead(PortInfo, port.info);
  port.mlnxInfo = fieldsIfRead(MlnxExtPortInfo, port.mlnxInfo);
  const prefix = gidPrefix.get(port.info);
  gidPrefix.set(port.info, prefix === usualPrefix ? DEFAULT_SUBNET_PREFIX : disguise.guid(prefix));
  if (!NUMBERING.test(port.label ?? "")) port.label = undefined;
}

/** These reasons name a file and a node that it left out, or a GUID. */
function anonymousReason({ kind, reason }: Gap): string {
  return kind === "not-captured"
    ? "not captured in the fabric file"
    : reason.replace(/,? 0x[0-9a-f]{16}/g, "");
}

function scrubbed(stored: Stored, bytes: Uint8Array, disguise: Disguise, key: Required<Key>): Uint8Array {
  const copy = onlyFields(stored.attribute, bytes);
  stored.scrub(copy, disguise, key);
  return copy;
}

function scrubbedTable(stored: Stored, blocks: Uint8Array, disguise: Disguise): Uint8Array {
  const copy = new Uint8Array(blocks.length);
  for (let at = 0; at < blocks.length; at += ATTRIBUTE_BYTES) {
    const key = { port: 0, modifier: at / ATTRIBUTE_BYTES, page: 0 };
    copy.set(scrubbed(stored, blocks.subarray(at, at + ATTRIBUTE_BYTES), disguise, key), at);
  }
  return copy;
}

/** An attribute that no source knows how to scrub is left out. */
function copyAnswers(
  from: FabricNode,
  to: FabricNode,
  known: AttributeStore,
  store: AttributeStore,
  disguise: Disguise,
): void {
  for (const { attribute, blocks } of known.tablesOf(from)) {
    const stored = storedAs(attribute);
    if (stored) store.setTable(to, attribute, scrubbedTable(stored, blocks, disguise));
  }
  for (const { attribute, key, answer } of known.answersOf(from)) {
    const stored = storedAs(attribute);
    if (!stored) continue;
    if (!(answer instanceof Uint8Array)) store.set(to, attribute, key, answer);
    // The topology has these, scrubbed. Of them, the store needs only the failures.
    else if (!DISCOVERED.includes(stored)) {
      store.set(to, attribute, key, scrubbed(stored, answer, disguise, key));
    }
  }
}

function copyRecords(from: SubnetStore, to: SubnetStore, disguise: Disguise): void {
  for (const { query, answer } of from.entries()) {
    const stored = recordStoredAs(query.attribute);
    if (!stored) continue;
    const scrubbedRecord = (bytes: Uint8Array): Uint8Array => {
      const copy = onlyFields(stored.attribute, bytes);
      stored.scrub(copy, disguise);
      return copy;
    };
    to.set(
      { ...query, data: scrubbedRecord(query.data) },
      isRecords(answer) ? answer.map(scrubbedRecord) : answer,
    );
  }
}

export function anonymize(capture: Capture, disguise: Disguise): Capture {
  const topology = capture.topology.copy({
    nodeInfo: (info) => anonymousNodeInfo(info, disguise),
    portGuid: (port) => disguise.guid(port.guid),
  });
  const attributes = new AttributeStore();
  const gains = new AttributeStore();
  const prefixes = topology.endPorts.map(({ info }) => PortInfo.fields.gidPrefix.get(info));
  const usualPrefix = commonest(prefixes.filter(Boolean))?.value;
  for (const [index, real] of capture.topology.nodes.entries()) {
    const node = topology.nodes[index];
    const description = anonymousName(real, disguise);
    if (node.descriptionBytes !== UNREAD) node.descriptionBytes = NodeDescription.encode({ description });
    node.switchInfo = fieldsIfRead(SwitchInfo, node.switchInfo);
    for (const port of node.ports) if (port) scrubPort(port, usualPrefix, disguise);
    copyAnswers(real, node, capture.attributes, attributes, disguise);
    if (capture.sample) copyAnswers(real, node, capture.sample.gains, gains, disguise);
  }
  copyRecords(capture.attributes.subnet, attributes.subnet, disguise);
  topology.gaps = topology.gaps.map((gap) => ({ ...gap, reason: anonymousReason(gap) }));
  // Each member by name, so that a new one does not leave the site unexamined.
  const { parts, isFromText, hasStates, takenAt, notes } = capture;
  const sample = capture.sample && { gains, seconds: capture.sample.seconds };
  return { topology, attributes, parts, isFromText, hasStates, takenAt, notes, sample, isAnonymized: true };
}

/** What {@link anonymize} makes of each node, and of each port that has a GUID of its own. */
export function keyEntries({ nodes }: Topology, disguise: Disguise): KeyEntry[] {
  const entryOf = (guid: bigint): KeyEntry => ({ guid, anonymousGuid: disguise.guid(guid) });
  return nodes.flatMap((node) => [
    { ...entryOf(node.guid), name: node.description, anonymousName: anonymousName(node, disguise) },
    ...distinct(node.endPorts.map(({ guid }) => guid)).filter((guid) => guid && guid !== node.guid).map(
      entryOf,
    ),
  ]);
}
