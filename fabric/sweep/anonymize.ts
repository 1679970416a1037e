/** Replaces what identifies a site. Each stand-in is a keyed hash, so one secret gives the same ones every time. */
import { bytesToHex } from "../../base/text.ts";
import { PerformanceClassPortInfo } from "../../mad/attributes/counters.ts";
import { NodeDescription, NodeInfo, SmInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { MellanoxClassPortInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../mad/wire/gid.ts";
import { AttributeStore, type Capture, codeOf, type StoredAnswer } from "../capture/capture.ts";
import { isAggregationNode, isFactoryName } from "../topology/hosts.ts";
import { ATTRIBUTE_BYTES, FabricNode, Topology, UNREAD } from "../topology/topology.ts";

/** A device's name, which follows the host's in a description, and tells nothing of the site. */
const DEVICE = /^(HCA-|mlx\d_|hfi1_|qib|mthca)\d{1,3}$/;
const NAME_BYTES = 5;
/** No maker's GUIDs start so: the byte marks them as locally administered. */
const LOCAL_GUID = 0x02n << 56n;

/** The host and what follows it. A switch's description is all one name. */
function nameParts({ isSwitch, description }: FabricNode): string[] {
  return isSwitch ? [description] : /^(\S*)\s*(.*)$/s.exec(description.trim())!.slice(1);
}

async function digests(
  secret: Uint8Array<ArrayBuffer>,
  texts: ReadonlySet<string>,
): Promise<Map<string, Uint8Array>> {
  const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const encoder = new TextEncoder();
  const digests = new Map<string, Uint8Array>();
  await Promise.all(
    [...texts].map(async (text) =>
      digests.set(text, new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(text))))
    ),
  );
  return digests;
}

/** The result shares the bytes that need no change. `secret` must not be empty. */
export async function anonymize(capture: Capture, secret: Uint8Array<ArrayBuffer>): Promise<Capture> {
  const { topology, attributes } = capture;
  const guids = topology.nodes.flatMap((node) => [
    node.guid,
    node.systemGuid,
    node.portGuid,
    ...node.ports.flatMap((port) => port?.guid ?? []),
  ]);
  const digest = await digests(
    secret,
    new Set([
      ...guids.map((guid) => `guid ${guid}`),
      ...topology.nodes.flatMap(nameParts).map((part) => `name ${part}`),
    ]),
  );
  // Zero is the lack of a GUID, and one that is no node's or port's has no stand-in.
  const guid = (real: bigint): bigint => {
    const bytes = real ? digest.get(`guid ${real}`) : undefined;
    return bytes ? LOCAL_GUID | BigInt("0x" + bytesToHex(bytes.subarray(0, 7))) : 0n;
  };
  const word = (real: string): string => bytesToHex(digest.get(`name ${real}`)!.subarray(0, NAME_BYTES));
  const name = (node: FabricNode): string => {
    const [first, rest] = nameParts(node);
    if (node.isSwitch) return `switch-${word(first)}`;
    if (isAggregationNode(node)) return "Aggregation Node";
    if (isFactoryName(node.description)) return "localhost";
    return `host-${word(first)} ${rest === "" || DEVICE.test(rest) ? rest : word(rest)}`.trim();
  };

  const copies = new Map(topology.nodes.map((node) => [node, copyNode(node, guid, name(node))]));
  const store = new AttributeStore();
  for (const [node, copy] of copies) {
    for (const { number, peer } of node.ports.filter((port) => port !== undefined)) {
      copy.ports[number]!.peer = peer && copies.get(peer.node)!.ports[peer.number];
    }
    for (const { attribute, blocks } of attributes.tablesOf(node)) store.setTable(copy, attribute, blocks);
    for (const stored of attributes.answersOf(node)) {
      store.set(copy, stored.attribute, stored.port, stored.modifier, copyAnswer(stored, guid));
    }
  }
  const anonymous = new Topology([...copies.values()], copies.get(topology.origin)!, topology.originPort);
  anonymous.maxHops = topology.maxHops;
  anonymous.gaps = topology.gaps.map((gap) => ({
    ...gap,
    node: copies.get(gap.node)!,
    // The reason names a file, and the node that it left out.
    reason: gap.kind === "not-captured" ? "not captured in the fabric file" : gap.reason,
  }));
  return { ...capture, topology: anonymous, attributes: store, isAnonymized: true };
}

function copyNode(node: FabricNode, guid: (real: bigint) => bigint, description: string): FabricNode {
  const guids = {
    nodeGuid: guid(node.guid),
    systemGuid: guid(node.systemGuid),
    portGuid: guid(node.portGuid),
  };
  const copy = new FabricNode(
    NodeInfo.encode({ ...NodeInfo.decode(node.info), ...guids }, new Uint8Array(ATTRIBUTE_BYTES)),
  );
  if (node.descriptionBytes !== UNREAD) copy.descriptionBytes = NodeDescription.encode({ description });
  copy.switchInfo = node.switchInfo;
  copy.route = node.route;
  for (const port of node.ports.filter((port) => port !== undefined)) {
    const own = copy.port(port.number, guid(port.guid));
    const hasPrefix = PortInfo.fields.gidPrefix.get(port.info) !== 0n;
    own.info = hasPrefix
      ? PortInfo.encode({ gidPrefix: DEFAULT_SUBNET_PREFIX }, port.info.slice())
      : port.info;
    own.mlnxInfo = port.mlnxInfo;
    own.externalNumber = port.externalNumber;
  }
  return copy;
}

function copyAnswer(
  { attribute, answer }: StoredAnswer,
  guid: (real: bigint) => bigint,
): StoredAnswer["answer"] {
  if (!(answer instanceof Uint8Array)) return answer;
  switch (codeOf(attribute)) {
    case codeOf(SmInfo):
      return SmInfo.encode({ guid: guid(SmInfo.fields.guid.get(answer)) }, answer.slice());
    case codeOf(MellanoxClassPortInfo):
    case codeOf(PerformanceClassPortInfo):
      return PerformanceClassPortInfo.encode({ redirectGid: "::", trapGid: "::" }, answer.slice());
    default:
      return answer;
  }
}
