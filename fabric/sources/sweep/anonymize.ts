/** Replaces what identifies a site. Each stand-in is a keyed hash, so one secret gives the same ones every time. */
import { createHmac } from "node:crypto";
import { distinct } from "../../../base/collections.ts";
import { NodeDescription, NodeInfo } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../../mad/wire/gid.ts";
import type { Capture } from "../../capture/capture.ts";
import type { Disguise } from "../../capture/source.ts";
import { AttributeStore } from "../../capture/store.ts";
import { isRecords, type SubnetStore } from "../../capture/subnet_store.ts";
import { recordStoredAs, storedAs } from "../table.ts";
import type { KeyEntry } from "../../naming/anonymous_key.ts";
import { isAggregationNode, isFactoryName } from "../../naming/hosts.ts";
import { type FabricNode, type Gap, type Topology, UNREAD } from "../../topology/topology.ts";

/** A device's name, which follows the host's in a description, and tells nothing of the site. */
const DEVICE = /^(HCA-|mlx\d_|hfi1_|qib|mthca)\d{1,3}$/;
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
  if (isFactoryName(description)) return "localhost";
  const [, host, rest] = /^(\S*)\s*(.*)$/s.exec(description.trim())!;
  return `host-${disguise.word(host)} ${rest === "" || DEVICE.test(rest) ? rest : disguise.word(rest)}`
    .trim();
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

/** These reasons name a file and a node that it left out, or a GUID. */
function anonymousReason({ kind, reason }: Gap): string {
  return kind === "not-captured"
    ? "not captured in the fabric file"
    : reason.replace(/,? 0x[0-9a-f]{16}/g, "");
}

/** An attribute that no source knows how to scrub is left out. */
function copyAnswers(
  from: FabricNode,
  to: FabricNode,
  known: AttributeStore,
  store: AttributeStore,
  disguise: Disguise,
): void {
  for (const { attribute, blocks } of known.tablesOf(from)) store.setTable(to, attribute, blocks);
  for (const { attribute, key, answer } of known.answersOf(from)) {
    const stored = storedAs(attribute);
    if (!stored) continue;
    const copy = answer instanceof Uint8Array ? answer.slice() : answer;
    if (copy instanceof Uint8Array) stored.scrub(copy, disguise, key);
    store.set(to, attribute, key, copy);
  }
}

function copyRecords(from: SubnetStore, to: SubnetStore, disguise: Disguise): void {
  for (const { query, answer } of from.entries()) {
    const stored = recordStoredAs(query.attribute);
    if (!stored) continue;
    const scrubbed = (bytes: Uint8Array): Uint8Array => {
      const copy = stored.attribute.encode(stored.attribute.decode(bytes));
      stored.scrub(copy, disguise);
      return copy;
    };
    to.set({ ...query, data: scrubbed(query.data) }, isRecords(answer) ? answer.map(scrubbed) : answer);
  }
}

export function anonymize(capture: Capture, disguise: Disguise): Capture {
  const topology = capture.topology.copy({
    nodeInfo: (info) => anonymousNodeInfo(info, disguise),
    portGuid: (port) => disguise.guid(port.guid),
  });
  const attributes = new AttributeStore();
  for (const [index, real] of capture.topology.nodes.entries()) {
    const node = topology.nodes[index];
    const description = anonymousName(real, disguise);
    if (node.descriptionBytes !== UNREAD) node.descriptionBytes = NodeDescription.encode({ description });
    for (const port of node.ports) {
      if (port && PortInfo.fields.gidPrefix.get(port.info)) {
        PortInfo.fields.gidPrefix.set(port.info, DEFAULT_SUBNET_PREFIX);
      }
    }
    copyAnswers(real, node, capture.attributes, attributes, disguise);
  }
  copyRecords(capture.attributes.subnet, attributes.subnet, disguise);
  topology.gaps = topology.gaps.map((gap) => ({ ...gap, reason: anonymousReason(gap) }));
  return { ...capture, topology, attributes, obstacles: undefined, isAnonymized: true };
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
