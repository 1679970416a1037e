/**
 * The binary cache of libibnetdisc: a header, all nodes, then all ports, unpadded. Its integers are
 * little-endian, and its attributes keep their wire order. It has no room for MlnxExtPortInfo.
 */
import { append } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { guidText } from "../../base/text.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { MAX_NODES, MAX_PORTS } from "../topology/limits.ts";
import { ATTRIBUTE_BYTES, FabricNode, type FabricPort, Topology, UNREAD } from "../topology/topology.ts";

const MAGIC = 0x8fe7832b;
const VERSION = 1;
const HEADER = { version: 4, nodeCount: 8, portCount: 12, origin: 16, maxHops: 24, size: 28 } as const;
// deno-fmt-ignore
const NODE = {
  lid: 0, lmc: 2, enhancedPort0: 3, switchInfo: 4, guid: 68, type: 76, portCount: 77, info: 78, description: 142,
  keyCount: 206, size: 207,
} as const;
/** A port is referred to by its GUID and then its number. */
const KEY = { number: 8, size: 9 } as const;
// deno-fmt-ignore
const PORT = { externalNumber: 9, lid: 10, lmc: 12, info: 13, nodeGuid: 77, hasPeer: 85, peer: 86, size: 95 } as const;

export function isCache(bytes: Uint8Array): boolean {
  return bytes.length >= 4 && new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true) === MAGIC;
}

/** Ports that were not read are written too, as zeros. The C tools omit them, and then cannot load the file. */
export function encodeCache({ nodes, origin, maxHops }: Topology): Uint8Array {
  const portsOf = (node: FabricNode): FabricPort[] => node.ports.filter((port) => port !== undefined);
  const ports = nodes.flatMap(portsOf);
  const bytes = new Uint8Array(
    HEADER.size + nodes.length * NODE.size + ports.length * (KEY.size + PORT.size),
  );
  const view = new DataView(bytes.buffer);
  const putKey = (at: number, port: FabricPort): void => {
    view.setBigUint64(at, port.guid, true);
    bytes[at + KEY.number] = port.number;
  };
  view.setUint32(0, MAGIC, true);
  view.setUint32(HEADER.version, VERSION, true);
  view.setUint32(HEADER.nodeCount, nodes.length, true);
  view.setUint32(HEADER.portCount, ports.length, true);
  view.setBigUint64(HEADER.origin, origin.guid, true);
  view.setUint32(HEADER.maxHops, maxHops, true);
  let at: number = HEADER.size;
  for (const node of nodes) {
    view.setUint16(at + NODE.lid, node.lid, true);
    bytes[at + NODE.lmc] = node.lmc;
    bytes[at + NODE.enhancedPort0] = Number(node.hasEnhancedPort0);
    bytes.set(node.switchInfo, at + NODE.switchInfo);
    view.setBigUint64(at + NODE.guid, node.guid, true);
    bytes[at + NODE.type] = node.type;
    bytes[at + NODE.portCount] = node.portCount;
    bytes.set(node.info, at + NODE.info);
    bytes.set(node.descriptionBytes, at + NODE.description);
    const own = portsOf(node);
    bytes[at + NODE.keyCount] = own.length;
    own.forEach((port, index) => putKey(at + NODE.size + index * KEY.size, port));
    at += NODE.size + own.length * KEY.size;
  }
  for (const port of ports) {
    putKey(at, port);
    bytes[at + PORT.externalNumber] = port.externalNumber;
    view.setUint16(at + PORT.lid, port.lid, true);
    bytes[at + PORT.lmc] = port.lmc;
    bytes.set(port.info, at + PORT.info);
    // A cache gets passed around, and neither reader needs the key.
    PortInfo.fields.mKey.set(bytes, 0n, at + PORT.info);
    view.setBigUint64(at + PORT.nodeGuid, port.node.guid, true);
    bytes[at + PORT.hasPeer] = Number(port.peer !== undefined);
    if (port.peer) putKey(at + PORT.peer, port.peer);
    at += PORT.size;
  }
  return bytes;
}

/** `source` names the file in errors. */
export function decodeCache(bytes: Uint8Array, source: string): Topology {
  return new CacheReader(bytes, source).read();
}

class CacheReader {
  readonly #view: DataView;
  /** More than one port has a key where GUIDs are duplicated. */
  readonly #byKey = new Map<string, FabricPort[]>();
  #at = 0;
  #portTotal = 0;

  constructor(readonly bytes: Uint8Array, readonly source: string) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  read(): Topology {
    if (!isCache(this.bytes)) {
      this.#refuse("it does not start as one; `ibnetdiscover --cache FILE` writes one");
    }
    const word = (offset: number): number => this.#view.getUint32(offset, true);
    this.#take(HEADER.size);
    if (word(HEADER.version) !== VERSION) {
      this.#refuse(`its version is ${word(HEADER.version)}, not ${VERSION}`);
    }
    const nodeCount = word(HEADER.nodeCount);
    const portCount = word(HEADER.portCount);
    if (nodeCount > MAX_NODES || portCount > MAX_PORTS) {
      this.#refuse(
        `it claims ${nodeCount} nodes and ${portCount} ports; the limits are ${MAX_NODES} and ${MAX_PORTS}`,
      );
    }
    const nodes = Array.from({ length: nodeCount }, () => this.#readNode());
    this.#readPorts(portCount);
    const originGuid = this.#view.getBigUint64(HEADER.origin, true);
    const origin = nodes.findLast((node) => node.guid === originGuid) ??
      this.#refuse(`it lacks the node that it starts from, ${guidText(originGuid)}`);
    const topology = new Topology(nodes, origin, NodeInfo.fields.localPort.get(origin.info));
    topology.maxHops = word(HEADER.maxHops);
    return topology;
  }

  #readNode(): FabricNode {
    const at = this.#take(NODE.size);
    const { bytes } = this;
    const info = bytes.slice(at + NODE.info, at + NODE.info + ATTRIBUTE_BYTES);
    // ibcacheedit changes these fields, and not their copies in the NodeInfo.
    const nodeGuid = this.#view.getBigUint64(at + NODE.guid, true);
    const node = new FabricNode(
      NodeInfo.encode(
        { nodeGuid, nodeType: bytes[at + NODE.type], numPorts: bytes[at + NODE.portCount] },
        info,
      ),
    );
    this.#portTotal += node.portCount;
    if (this.#portTotal > MAX_PORTS) {
      this.#refuse(`it has more than the limit of ${MAX_PORTS} ports`);
    }
    node.switchInfo = this.#attribute(at + NODE.switchInfo);
    node.descriptionBytes = this.#attribute(at + NODE.description);
    for (let left = bytes[at + NODE.keyCount]; left > 0; left--) {
      const key = this.#take(KEY.size);
      const number = bytes[key + KEY.number];
      if (number > node.portCount) {
        this.#refuse(`node ${guidText(node.guid)} has port ${number} of ${node.portCount}`);
      }
      const port = node.port(number, this.#view.getBigUint64(key, true));
      append(this.#byKey, this.#key(key), port);
    }
    return node;
  }

  #readPorts(count: number): void {
    const peerKeys = new Map<FabricPort, string>();
    const taken = new Map<string, number>();
    for (let left = count; left > 0; left--) {
      const at = this.#take(PORT.size);
      const key = this.#key(at);
      const index = taken.get(key) ?? 0;
      const port = this.#byKey.get(key)?.[index] ?? this.#refuse(`port ${key} belongs to no node`);
      taken.set(key, index + 1);
      port.info = this.#attribute(at + PORT.info);
      port.externalNumber = this.bytes[at + PORT.externalNumber];
      if (this.bytes[at + PORT.hasPeer]) peerKeys.set(port, this.#key(at + PORT.peer));
    }
    // Unique keys first: they say which of two twins is on which cable.
    const isUnique = (key: string): boolean => this.#byKey.get(key)?.length === 1;
    for (const unique of [true, false]) {
      for (const [port, key] of peerKeys) {
        if (port.peer || isUnique(key) !== unique) continue;
        const peer = this.#byKey.get(key)?.findLast((other) => !other.peer) ?? this.#byKey.get(key)?.[0];
        if (!peer) this.#refuse(`a cable leads to port ${key}, which it lacks`);
        port.peer = peer;
        peer.peer ??= port;
      }
    }
  }

  #key(at: number): string {
    return `${guidText(this.#view.getBigUint64(at, true))}[${this.bytes[at + KEY.number]}]`;
  }

  #attribute(at: number): Uint8Array {
    const data = this.bytes.subarray(at, at + ATTRIBUTE_BYTES);
    return data.some(Boolean) ? data : UNREAD;
  }

  /** Moves past `size` bytes, and returns where they start. */
  #take(size: number): number {
    if (this.#at + size > this.bytes.length) this.#refuse(`it is cut short at byte ${this.bytes.length}`);
    this.#at += size;
    return this.#at - size;
  }

  #refuse(reason: string): never {
    throw new InputError(`${this.source} is not a usable ibnetdiscover cache: ${reason}`);
  }
}
