/**
 * Reads the fabric in whatever order replies come, probing each cable from one end only.
 * `classic_walk.ts` then puts the result in an order that does not depend on timing.
 */
import { append } from "../../base/collections.ts";
import { Queue } from "../../base/queue.ts";
import { Slab } from "../../base/slab.ts";
import { guidText } from "../../base/text.ts";
import { NodeDescription, NodeInfo, NodeType, SwitchInfo } from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { hasMlnxExtPortInfo, MELLANOX } from "../../mad/vendor/mellanox/devices.ts";
import { MadError, MadStatusError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { type DirectedRoute, extendRoute, MAX_HOPS } from "../../mad/wire/route.ts";
import { MAX_NODES } from "../topology/limits.ts";
import { looksLikeQdr } from "../topology/link.ts";
import {
  ATTRIBUTE_BYTES,
  connectPorts,
  FabricNode,
  type FabricPort,
  type Gap,
} from "../topology/topology.ts";

export interface SurveyOptions {
  /** Read SwitchInfo. True by default. */
  readonly switchInfo?: boolean;
  /** Read MlnxExtPortInfo where a link may be FDR10. True by default. */
  readonly mlnxExtPortInfo?: boolean;
  readonly signal?: AbortSignal;
  /** Called for each node found, with the count so far. */
  readonly onProgress?: (nodes: number) => void;
  /** Called with the first node, from which the graph then grows. */
  readonly onStart?: (origin: FabricNode) => void;
  /** The ports of unsteady links, which are crossed only once all else is known. */
  readonly avoids?: (port: FabricPort) => boolean;
}

const info = NodeInfo.fields;
/** More than the engine ever has in flight, so that silent nodes cannot starve it. */
const MAX_PENDING = 256;
/** Switches that may share one GUID. Without a bound, one that lies could be found anew for ever. */
const MAX_TWINS = 16;
const PORT_STRIDE = 7;

export class Survey {
  start!: FabricPort;
  /** What did not answer, by node. */
  readonly gaps = new Map<FabricNode, Gap[]>();
  /** GUIDs that turned out to belong to more than one switch. */
  readonly conflicts = new Set<bigint>();
  readonly #byGuid = new Map<bigint, FabricNode[]>();
  readonly #verifying = new Map<bigint, Promise<void>>();
  /** Ports to probe. They wait here, where they cost least, and many learn their peer meanwhile. */
  readonly #frontier = new Queue<FabricPort>();
  #nodeCount = 0;
  #firstPort = 0;
  readonly #slab = new Slab();
  #pending = 0;
  #settle: (() => void) | undefined;

  /**
   * An `eager` survey probes every port that it finds up. Arrivals at a switch whose GUID is among the
   * `suspects` are checked from the other end, to tell the twins apart.
   */
  constructor(
    readonly mad: MadClient,
    readonly options: SurveyOptions,
    readonly eager: boolean,
    readonly suspects: ReadonlySet<bigint>,
  ) {}

  /** Reads the first node. Rejects if it does not answer. */
  async begin(route: DirectedRoute): Promise<void> {
    const request = { attribute: NodeInfo, route, signal: this.options.signal };
    const nodeInfo = this.#keep(await this.mad.request(request), NodeInfo);
    const fault = impossibility(nodeInfo, route.path.length === 0);
    if (fault) throw new MadError("status", request, fault);
    this.start = this.#portOf(this.#addNode(nodeInfo, route), nodeInfo);
    this.options.onStart?.(this.start.node);
    if (!this.start.node.isSwitch) this.#readPort(this.start.node, this.start.number, route);
  }

  /** Resolves when nothing is in flight. */
  async settled(): Promise<void> {
    if (this.#pending) {
      await new Promise<void>((resolve) => {
        this.#settle = resolve;
      });
    }
    this.options.signal?.throwIfAborted();
  }

  /** Finds what is beyond a port, which `route` leads to. */
  probe(port: FabricPort, route: DirectedRoute): void {
    this.#ask(NodeInfo, route, port.node, port.number, (nodeInfo) => {
      // A route that steps back from a remote adapter enters its neighbour by another cable than the adapter's.
      if (!port.node.isSwitch && port.node.route!.path.length) {
        info.localPort.set(nodeInfo, port.node.route!.path.at(-1)!);
      }
      this.#arrive(nodeInfo, route, port);
    }, port);
  }

  #ask(
    attribute: AttributeSpec,
    route: DirectedRoute,
    node: FabricNode,
    port: number | undefined,
    take: (data: Uint8Array) => void,
    probing?: FabricPort,
  ): void {
    this.#pending++;
    const modifier = probing ? 0 : port ?? 0;
    const request = {
      attribute,
      route,
      modifier,
      signal: this.options.signal,
      stillNeeded: probing && (() => !probing.peer),
      node: probing ? undefined : node,
      // Parallel cables lead to one node, so the probes beyond a switch share a limit too.
      beyond: probing && node.ports,
    };
    this.mad.submit(request, (result) => {
      if (this.mad.isClosed) this.#frontier.remove(() => true);
      if (!(result instanceof MadError)) take(this.#keep(result, attribute));
      else if (!probing?.peer && !(attribute === MlnxExtPortInfo && result.kind !== "timeout")) {
        this.#addGap({
          kind: result.kind,
          attribute: attribute.name,
          node,
          port,
          route,
          reason: result.reason,
          status: result instanceof MadStatusError ? result.status : undefined,
        });
      }
      this.#finishOne();
    });
  }

  #finishOne(): void {
    this.#pending--;
    while (this.#pending < MAX_PENDING && this.#frontier.length > 0 && !this.options.signal?.aborted) {
      const port = this.#frontier.shift()!;
      if (!port.peer) this.probe(port, extendRoute(port.node.route!, port.number));
    }
    if (this.#pending === 0) this.#settle?.();
  }

  #addGap(gap: Gap): void {
    append(this.gaps, gap.node, gap);
  }

  #keep(mad: Uint8Array, { bytes, class: { dataOffset } }: AttributeSpec): Uint8Array {
    return this.#slab.copy(mad, dataOffset, bytes, ATTRIBUTE_BYTES);
  }

  #arrive(nodeInfo: Uint8Array, route: DirectedRoute, from: FabricPort): void {
    if (from.peer) return;
    const guid = info.nodeGuid.get(nodeInfo);
    const number = info.localPort.get(nodeInfo);
    const known = this.#byGuid.get(guid);
    const fault = impossibility(nodeInfo, false) ??
      (!known && this.#nodeCount >= MAX_NODES ? `the fabric has more than ${MAX_NODES} nodes` : undefined);
    if (fault) return this.#refuse(from, route, fault);
    const isSwitch = info.nodeType.get(nodeInfo) === NodeType.Switch;
    if (isSwitch && this.suspects.has(guid)) return this.#arriveAtSuspect(nodeInfo, route, from);
    // An adapter with no GUID cannot be recognised, so each of its ports counts as a node.
    const node = guid === 0n && !isSwitch
      ? undefined
      : known?.find((node) => couldBe(node, nodeInfo, number));
    if (node || !known || !isSwitch) {
      return this.#link(node ?? this.#addNode(nodeInfo, route), nodeInfo, route, from);
    }
    this.conflicts.add(guid);
    this.#refuse(from, route, `the switch there claims the GUID of another, ${guidText(guid)}`);
  }

  #refuse({ node, number }: FabricPort, route: DirectedRoute, reason: string): void {
    this.#addGap({ kind: "invalid", attribute: NodeInfo.name, node, port: number, route, reason });
  }

  /** One arrival at a time for each GUID, so that two do not both add the same twin. */
  #arriveAtSuspect(nodeInfo: Uint8Array, route: DirectedRoute, from: FabricPort): void {
    const guid = info.nodeGuid.get(nodeInfo);
    const number = info.localPort.get(nodeInfo);
    const leadsBack = async (node: FabricNode): Promise<boolean> => {
      if (!couldBe(node, nodeInfo, number) || node.route!.path.length >= MAX_HOPS) return false;
      const back = await this.mad.tryGet(NodeInfo, extendRoute(node.route!, number), {
        signal: this.options.signal,
      });
      return back.ok && back.value.nodeGuid === from.node.guid && back.value.localPort === from.number;
    };
    const identify = async (): Promise<void> => {
      const twins = [...this.#byGuid.get(guid) ?? []];
      const answers = await Promise.all(twins.map(leadsBack));
      if (from.peer) return;
      if (!answers.includes(true) && (twins.length >= MAX_TWINS || this.#nodeCount >= MAX_NODES)) {
        return this.#refuse(from, route, `too many switches claim the GUID ${guidText(guid)}`);
      }
      this.#link(twins[answers.indexOf(true)] ?? this.#addNode(nodeInfo, route), nodeInfo, route, from);
    };
    this.#pending++;
    this.#verifying.set(
      guid,
      (this.#verifying.get(guid) ?? Promise.resolve()).then(identify).finally(() => this.#finishOne()),
    );
  }

  #link(node: FabricNode, nodeInfo: Uint8Array, route: DirectedRoute, from: FabricPort): void {
    const port = this.#portOf(node, nodeInfo);
    connectPorts(from, port);
    if (!node.isSwitch && port !== this.start) this.#readPort(node, port.number, route);
  }

  #portOf(node: FabricNode, nodeInfo: Uint8Array): FabricPort {
    return node.port(info.localPort.get(nodeInfo), info.portGuid.get(nodeInfo));
  }

  #addNode(nodeInfo: Uint8Array, route: DirectedRoute): FabricNode {
    const node = new FabricNode(nodeInfo);
    node.route = route;
    append(this.#byGuid, node.guid, node);
    this.#nodeCount++;
    this.options.onProgress?.(this.#nodeCount);
    if (node.isSwitch) this.#readPort(node, 0, route);
    this.#ask(NodeDescription, route, node, undefined, (data) => {
      node.descriptionBytes = data;
    });
    if (node.isSwitch && this.options.switchInfo !== false) {
      this.#ask(SwitchInfo, route, node, undefined, (data) => {
        node.switchInfo = data;
      });
    }
    return node;
  }

  #readPort(node: FabricNode, number: number, route: DirectedRoute): void {
    this.#ask(PortInfo, route, node, number, (data) => {
      const port = node.ports[number] ?? node.port(number, node.ports[0]?.guid ?? node.portGuid);
      port.info = data;
      // Port 0 comes first, since its capabilities say how to read the others.
      if (number === 0) this.#readExternalPorts(node, route);
      if (this.mayBeFdr10(port) && number > 0) {
        this.#ask(MlnxExtPortInfo, route, node, number, (data) => {
          port.mlnxInfo = data;
        });
      }
      const leadsOn = number > 0 && port.isLinkUp && node.isSwitch && route.path.length < MAX_HOPS;
      if (this.eager && leadsOn && !port.peer && !this.options.avoids?.(port)) this.#frontier.push(port);
    });
  }

  /**
   * Each switch begins at another port. Peer switches have the same neighbour on the same port, and would
   * otherwise all probe it at once.
   */
  #readExternalPorts(node: FabricNode, route: DirectedRoute): void {
    this.#firstPort += PORT_STRIDE;
    for (let index = 0; index < node.portCount; index++) {
      this.#readPort(node, (this.#firstPort + index) % node.portCount + 1, route);
    }
  }

  mayBeFdr10(port: FabricPort): boolean {
    if (!looksLikeQdr(port) || this.options.mlnxExtPortInfo === false || !port.isLinkUp) return false;
    const { vendorId, deviceId } = port.node;
    // Only the model of a file that gives no device ids has a device 0.
    return hasMlnxExtPortInfo(vendorId, deviceId) || (vendorId === MELLANOX && deviceId === 0);
  }
}

/** Whether an arrival can be at this known node: a port takes only one cable. */
function couldBe(node: FabricNode, nodeInfo: Uint8Array, arrivalPort: number): boolean {
  return node.type === info.nodeType.get(nodeInfo) && arrivalPort <= node.portCount &&
    !node.ports[arrivalPort]?.peer;
}

/** Why a NodeInfo cannot be true, if it cannot. Only a local switch is entered by port 0. */
function impossibility(nodeInfo: Uint8Array, isLocal: boolean): string | undefined {
  const count = info.numPorts.get(nodeInfo);
  const port = info.localPort.get(nodeInfo);
  if (count === 0 || count === 255) return `the node claims to have ${count} ports`;
  if (port > count || (port === 0 && !(isLocal && info.nodeType.get(nodeInfo) === NodeType.Switch))) {
    return `the node claims to be reached by port ${port} of ${count}`;
  }
  return undefined;
}
