/** Ports that were lost, or came back, for one cause: how they are found among a sweep's, and how that is told. */
import { distinct } from "../../../base/collections.ts";
import { briefHostlist, shortList } from "../../../base/lists.ts";
import { counted } from "../../../base/text.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { clusters } from "../../check/grouping.ts";
import type { EventKind, UntimedEvent } from "../../history/event.ts";
import { elapsedText, eventNodes, wholeNodeText } from "../../history/wording.ts";
import { parseDescription } from "../../topology/description.ts";
import { isAggregationNode } from "../../topology/roles.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { AgendaEntry } from "./agenda.ts";
import { endPortOf, type LogDirectory } from "./directory.ts";

/** More hosts than this in one sweep have a common cause, such as a power cut or a batch of restarts. */
const FEW_HOSTS = 8;
const MAX_LIST_LENGTH = 200;

/** A switch, or a node that may be one, since only its name is known. */
export function mayBeSwitch({ node }: FabricPort): boolean {
  return node.type !== NodeType.Adapter && node.type !== NodeType.Router;
}

/**
 * The end ports of a switch and all that hangs on it, or of one host. A switch that the fabric lacks takes along every
 * port for which `isAccountedFor` knows no other place.
 */
export function byCause(
  ports: readonly FabricPort[],
  directory: LogDirectory,
  isAccountedFor: (port: FabricPort) => boolean,
): FabricPort[][] {
  if (ports.length < 2) return ports.map((port) => [port]);
  const changed = new Set(ports);
  const hasUnknownSwitch = ports.some((port) => mayBeSwitch(port) && !directory.isInFabric(port));
  const keysOf = (port: FabricPort): unknown[] => {
    const ends = port.node.isSwitch ? port.node.externalPorts : port.planes;
    const switches = ends.flatMap(({ peer }) =>
      peer?.node.isSwitch && changed.has(endPortOf(peer)) ? peer.node : []
    );
    if (switches.length || (port.node.isSwitch && directory.isInFabric(port))) {
      return [port.node, ...switches];
    }
    return [hasUnknownSwitch && !isAccountedFor(port) ? null : directory.hostOf(port) ?? port.node];
  };
  const groups = clusters(ports, keysOf);
  const ofHosts = groups.filter((group) => !group.some(mayBeSwitch));
  return ofHosts.length > FEW_HOSTS
    ? [...groups.filter((group) => group.some(mayBeSwitch)), ofHosts.flat()]
    : groups;
}

export class NodeChange implements AgendaEntry {
  isReleased = false;
  /** The links are still up. */
  isSilent = false;
  /** These are all of a host's ports. */
  isWholeHost = false;
  /** For a port that the fabric lacks: the switch, or its port, that reported the change. */
  witness: FabricPort | undefined;
  /** For a return, the loss that it ends; for a loss, its first return. */
  counterpart: NodeChange | undefined;

  /** `links` are each by one end. */
  constructor(
    public time: number,
    readonly isReturn: boolean,
    public ports: readonly FabricPort[],
    public links: readonly FabricPort[],
    readonly directory: LogDirectory,
  ) {}

  absorb(other: NodeChange): void {
    this.ports = distinct([...this.ports, ...other.ports]);
    this.links = distinct([...this.links, ...other.links]);
    other.ports = [];
  }

  describe(): UntimedEvent | undefined {
    if (this.ports.length === 0) return undefined;
    const all = distinct(this.ports.map(({ node }) => node));
    const nodes = all.length > 1 ? all.filter((node) => !isAggregationNode(node)) : all;
    const links = this.links.map((port) => this.directory.link(port));
    const [kind, text] = this.#wording(nodes.length ? nodes : all);
    const loss = this.isReturn ? this.counterpart : undefined;
    return {
      kind,
      text: loss ? `${text}, after ${elapsedText(this.time - loss.time)}` : text,
      links: this.isSilent && !this.isReturn ? links.map((link) => ({ ...link, unseen: true })) : links,
      nodes: eventNodes(nodes, this.directory.names),
    };
  }

  #verb(isPlural = false): string {
    const [is, has, answers] = isPlural ? ["are", "have", "answer"] : ["is", "has", "answers"];
    if (this.isSilent) return this.isReturn ? `${answers} again` : `${has} stopped answering`;
    return `${is} ${this.isReturn ? "back" : "lost"}`;
  }

  #wording(nodes: readonly FabricNode[]): [EventKind, string] {
    const { names } = this.directory;
    const kind = this.isReturn ? "node-back" : "node-lost";
    const adapters = nodes.filter(({ type }) => type === NodeType.Adapter);
    const hosts = this.#hostsText(adapters);
    if (nodes.some(({ isSwitch }) => isSwitch)) {
      const { subject, extent } = wholeNodeText(
        { links: this.links.filter(({ peer }) => peer), nodes },
        names,
      )!;
      const others = this.#hostsText(nodes.filter(({ isSwitch }) => !isSwitch));
      return [kind, `${subject} ${this.#verb()}${extent && `, with ${extent}`}${others && ` (${others})`}`];
    }
    const untyped = nodes.filter((node) => mayBeSwitch(node.endPorts[0]));
    if (untyped.length) {
      const subject = shortList(untyped.map((node) => names.node(node)));
      const extent = adapters.length ? `, with ${counted(adapters.length, "adapter")} (${hosts})` : "";
      return [kind, `${subject} ${this.#verb(untyped.length > 1)}${extent}`];
    }
    if (this.ports.length === 1) return this.#cableWording(this.ports[0]);
    const hostCount = distinct(this.ports.map((port) => this.directory.hostOf(port) ?? port.node)).length;
    if (hostCount > 1) return [kind, `${hostCount} hosts ${this.#verb(true)} together (${hosts})`];
    const extent = counted(this.ports.length, nodes.length < this.ports.length ? "port" : "adapter");
    if (this.isWholeHost) {
      const remark = this.isReturn || this.isSilent ? extent : `all its ${extent} together, as in a restart`;
      return [kind, `host ${hosts} ${this.#verb()}, with ${remark}`];
    }
    const devices = distinct(nodes.map((node) => parseDescription(names.label(node)).device));
    return [kind, `${extent} of host ${hosts} ${this.#verb(true)} (${shortList(devices, FEW_HOSTS)})`];
  }

  #cableWording(port: FabricPort): [EventKind, string] {
    const { directory, witness } = this;
    const isPort = witness !== undefined && witness.number > 0;
    const place = witness &&
      (isPort ? directory.names.port(witness) : `switch ${directory.nodeText(witness.node)}`);
    const link = directory.linkText(port) + (place ? ` to ${place}` : "");
    if (!this.isSilent) {
      return this.isReturn ? ["link-up", `${link} is up`] : ["link-down", `${link} is down`];
    }
    const silence = `${directory.nodeText(port.node)} ${this.#verb()}`;
    return this.isReturn ? ["node-back", silence] : ["node-lost", `${silence}; ${link} is still up`];
  }

  #hostsText(nodes: readonly FabricNode[]): string {
    return hostsText(nodes.map((node) => this.directory.hostText(node)));
  }
}

/** `gpu[001-016],login`. The event's `nodes` have them all, however many there are. */
export function hostsText(hosts: readonly string[]): string {
  if (hosts.every((host) => host === hosts[0])) return hosts[0] ?? "";
  return briefHostlist(hosts, MAX_LIST_LENGTH, FEW_HOSTS);
}
