/**
 * Who is who in a log. A port is the fabric's own if the fabric has its GUID. Otherwise it is made of what the log
 * says, which is no more than a port GUID and a description.
 */
import { append } from "../../../base/collections.ts";
import { printable } from "../../../base/text.ts";
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import { blank } from "../../files/assembly.ts";
import type { EventLink } from "../../history/event.ts";
import { eventLink } from "../../history/wording.ts";
import type { EndJson } from "../../naming/describe.ts";
import type { NameMap } from "../../naming/name_map.ts";
import { nodeSpelling } from "../../naming/targets.ts";
import { foldName, hostName, isFactoryName, typeByName } from "../../topology/description.ts";
import { MAX_NODES } from "../../topology/limits.ts";
import { isHost } from "../../topology/roles.ts";
import { FabricNode, FabricPort, type Topology } from "../../topology/topology.ts";
import { detached } from "../reading/records.ts";
import type { Message } from "../reading/message.ts";

const UNKNOWN_TYPE = 0;
const TYPES = { switch: NodeType.Switch, adapter: NodeType.Adapter };
const LINK_STATE_TRAP = 128;

/** What a GUID in the log stands for. */
interface Spelled {
  readonly guid: bigint;
  readonly own: FabricPort | undefined;
}

/** A port of a node that the fabric lacks. Its number is known only if it is a switch's. */
function madePort(guid: bigint, name: string, type: number): FabricPort {
  const info = { nodeType: type, numPorts: 1, nodeGuid: guid, portGuid: guid };
  const node = new FabricNode(NodeInfo.encode(info, blank()));
  node.descriptionBytes = blank();
  new TextEncoder().encodeInto(name, node.descriptionBytes);
  return node.port(node.isSwitch ? 0 : 1, guid);
}

/** A host has its factory name while it boots, and a line may be cut short. */
function isBetterName(name: string, known: string): boolean {
  return !known.startsWith(name) && (known === "" || !isFactoryName(name));
}

/** The port that has a node's LID, by which the log knows a switch. */
export function endPortOf(port: FabricPort): FabricPort {
  return port.node.isSwitch ? port.node.ports[0] ?? port : port.planes[0];
}

/** The same end of a link, from either. It is a switch's if the link has one. */
export function linkEnd(port: FabricPort): FabricPort {
  const { peer } = port;
  if (!peer) return port;
  const order = Number(peer.node.isSwitch) - Number(port.node.isSwitch) ||
    Number(port.node.guid - peer.node.guid) || port.number - peer.number;
  return order < 0 ? port : peer;
}

export class LogDirectory {
  /** Whether the log has named a port of the fabric, and one that the fabric lacks. */
  hasMetOwn = false;
  hasMetOther = false;
  /** Whether a LID was named after the fabric, since the log did not say whose it was. */
  hasAssumedLid = false;
  readonly #own = new Map<bigint, FabricPort>();
  readonly #ownNodes: ReadonlySet<FabricNode>;
  readonly #made = new Map<bigint, FabricPort>();
  readonly #guids = new Map<string, Spelled>();
  /** Undefined for a LID that the log gives to a new port later, so that its owner until then is not known. */
  readonly #lidOwners = new Map<number, FabricPort | undefined>();
  readonly #loggedLids = new Map<bigint, number>();
  readonly #standIns = new Map<number, FabricPort>();
  readonly #adapters = new Map<string, FabricPort[]>();
  readonly #hosts = new WeakMap<FabricPort, string>();
  readonly #links = new WeakMap<FabricPort, EventLink>();

  constructor(readonly topology: Topology | undefined, readonly names: NameMap) {
    this.#ownNodes = new Set(topology?.nodes);
    const ports = topology?.endPorts.map(endPortOf) ?? [];
    for (const port of ports) this.#own.set(port.node.guid, port);
    for (const port of ports) this.#own.set(port.guid, port);
    for (const port of new Set(ports)) this.#listAdapter(port);
  }

  isInFabric({ node }: FabricPort): boolean {
    return this.#ownNodes.has(node);
  }

  /** The end port with a port GUID or a node GUID, as the log spells it. */
  port(spelled: string, name = "", isSwitch = false): FabricPort {
    const { guid, own } = this.#guids.get(spelled) ?? this.#newGuid(spelled);
    this.hasMetOwn ||= own !== undefined;
    this.hasMetOther ||= own === undefined;
    return own ?? this.#madePort(guid, name.trim(), isSwitch);
  }

  /** A port by number, of the node that has an end port. The fabric need not have a link there. */
  portAt({ node, guid }: FabricPort, number: number): FabricPort {
    return node.ports[number] ?? new FabricPort(node, number, guid);
  }

  /** LIDs are reused, so what the log says of one goes before what the fabric has now. */
  atLid(lid: number, isSwitch = false): FabricPort {
    const logged = this.#lidOwners.get(lid);
    if (logged) return this.isInFabric(logged) ? logged : this.#madePort(logged.guid, "", isSwitch);
    const [owner, rival] = this.#lidOwners.has(lid) ? [] : this.topology?.lidOwners.get(lid) ?? [];
    const hasMoved = owner && !owner.lids.includes(this.#loggedLids.get(owner.guid) ?? lid);
    if (!owner || rival || hasMoved || (isSwitch && !owner.node.isSwitch)) return this.#standIn(lid);
    this.hasAssumedLid = true;
    return owner;
  }

  /** Takes in what a message says of names and LIDs. It gives the end port that the message is about. */
  learn(message: Message): FabricPort | undefined {
    const port = this.#portIn(message);
    if (port && "lid" in message) this.#bind(message.lid, port);
    return port;
  }

  /** As {@link learn}, in a first pass. `firstOwners` collects who had each LID when a file began. */
  foresee(message: Message, firstOwners: Map<number, FabricPort | undefined>): void {
    const port = this.#portIn(message);
    if (!port || !("lid" in message) || firstOwners.has(message.lid)) return;
    firstOwners.set(message.lid, message.type === "port-found" ? undefined : port);
  }

  /** Call it for each file, the oldest last. */
  assume(firstOwners: ReadonlyMap<number, FabricPort | undefined>): void {
    for (const [lid, port] of firstOwners) this.#bind(lid, port);
  }

  /** The same for all the adapters of a host. */
  hostOf(port: FabricPort): string | undefined {
    return this.#hosts.get(port);
  }

  /** The ports of a host, as far as the fabric and the log know them. */
  adaptersOf(host: string): readonly FabricPort[] {
    return this.#adapters.get(host) ?? [];
  }

  /** `"leaf-1"`, or `LID 12` where the log tells no more. */
  nodeText(node: FabricNode): string {
    return node.guid ? this.names.node(node) : node.description;
  }

  /** The name of an adapter's host, or else the node's own with its GUID. */
  hostText(node: FabricNode): string {
    const { names } = this;
    return (isHost(node) || !node.type ? hostName(printable(names.name(node))) : undefined) ??
      names.place(node);
  }

  /** Both ends if the fabric has the link. */
  linkText(port: FabricPort): string {
    if (port.peer) return `the link ${this.names.between(port.node.isSwitch ? port : port.peer)}`;
    return `the link ${this.#hasNumber(port) ? "at" : "of"} ${this.#portText(port)}`;
  }

  /** The node at the end of a directed route, whose last hop leaves by `exit`. */
  farEndText(exit: FabricPort | undefined, route = ""): string {
    if (exit) return exit.peer ? this.nodeText(exit.peer.node) : `the node behind ${this.#portText(exit)}`;
    return /[1-9]/.test(route)
      ? `the node at directed route ${route}`
      : "a node whose route the log does not give";
  }

  /** Without a rate, since the fabric's is not that of the time. */
  link(port: FabricPort): EventLink {
    let link = this.#links.get(port);
    if (!link) {
      const { name, from, to } = eventLink(port, this.names);
      link = this.isInFabric(port) ? { name, from, to } : { name, from: this.#madeEnd(port, from) };
      this.#links.set(port, link);
    }
    return link;
  }

  /** A link of one switch, or between two, whose ports are not known. */
  portlessLink(switches: readonly FabricPort[]): EventLink {
    const [from, to] = switches.map((port) => {
      const { name, type, guid } = this.link(port).from;
      return { name, type, guid };
    });
    const names = switches.map(({ node }) => node.guid ? nodeSpelling(node, this.names) : node.description);
    return { name: names.map((name) => `${name}/?`).join(" - "), from, to };
  }

  #portText(port: FabricPort): string {
    if (!this.#hasNumber(port)) return this.nodeText(port.node);
    return port.node.guid ? this.names.port(port) : `${port.node.description} port ${port.number}`;
  }

  #hasNumber(port: FabricPort): boolean {
    return this.isInFabric(port) || port.node.isSwitch || port !== port.node.ports[1];
  }

  #madeEnd(port: FabricPort, { name, type, guid }: EndJson): EndJson {
    const known = port.guid ? guid : undefined;
    const number = this.#hasNumber(port) ? port.number : undefined;
    return { name, type, guid: port.node.isSwitch ? known : undefined, port: number, portGuid: known };
  }

  #portIn(message: Message): FabricPort | undefined {
    switch (message.type) {
      case "port-found":
      case "port-removed":
      case "counter":
        return this.port(message.guid, message.name);
      case "port-state":
      case "silent-port":
        // The SM's own adapter can have a silent port too, but is never named anywhere else.
        return this.port(message.guid, message.name, typeByName(message.name) !== "adapter");
      case "trap":
        return message.guid ? this.port(message.guid, "", message.number === LINK_STATE_TRAP) : undefined;
      case "join":
        return message.member && this.port(message.member.guid, message.member.name);
    }
  }

  #bind(lid: number, port: FabricPort | undefined): void {
    if (port && this.#lidOwners.get(lid) === port) return;
    this.#lidOwners.set(lid, port);
    if (port && this.isInFabric(port)) this.#loggedLids.set(port.guid, lid);
  }

  #newGuid(spelled: string): Spelled {
    // No subnet has so many ports, so the log is made up or damaged.
    if (this.#guids.size > 2 * MAX_NODES) {
      for (const map of [this.#guids, this.#made, this.#adapters]) map.clear();
    }
    const guid = BigInt(spelled);
    const meaning = { guid, own: this.#own.get(guid) };
    this.#guids.set(detached(spelled), meaning);
    return meaning;
  }

  #madePort(guid: bigint, name: string, isSwitch: boolean): FabricPort {
    const known = this.#made.get(guid);
    const knownName = known?.node.description ?? "";
    const isRenamed = isBetterName(name.slice(0, 63), knownName);
    if (known && !isRenamed && (known.node.isSwitch || !isSwitch)) return known;
    const description = isRenamed ? name : knownName;
    const byName = typeByName(description);
    const type = isSwitch ? NodeType.Switch : known?.node.type || (byName ? TYPES[byName] : UNKNOWN_TYPE);
    const made = madePort(guid, description, type);
    const port = known?.node.type === type ? known : made;
    if (known) this.#unlistAdapter(known);
    port.node.descriptionBytes = made.node.descriptionBytes;
    this.#links.delete(port);
    this.#made.set(guid, port);
    this.#listAdapter(port);
    return port;
  }

  #standIn(lid: number): FabricPort {
    const port = this.#standIns.get(lid) ?? madePort(0n, `LID ${lid}`, NodeType.Switch);
    if (lid <= 0xffff) this.#standIns.set(lid, port);
    return port;
  }

  #listAdapter(port: FabricPort): void {
    const host = isHost(port.node) ? this.names.host(port.node) : undefined;
    if (!host) return;
    this.#hosts.set(port, foldName(host));
    append(this.#adapters, foldName(host), port);
  }

  #unlistAdapter(port: FabricPort): void {
    const host = this.hostOf(port);
    this.#hosts.delete(port);
    if (host) this.#adapters.set(host, this.adaptersOf(host).filter((other) => other !== port));
  }
}
