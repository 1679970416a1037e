import { Queue } from "../../base/queue.ts";
import { monotonicMs, sleepSync } from "../../base/time.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import {
  type Address,
  Echo,
  type Incoming,
  type LocalPort,
  type Transport,
} from "../../mad/transport/transport.ts";
import { VENDOR_SPECIFIC } from "../../mad/vendor/mellanox/attributes.ts";
import {
  DIRECTED_SUBNET_MANAGEMENT,
  type ManagementClass,
  PERFORMANCE,
  SUBNET_ADMINISTRATION,
  SUBNET_MANAGEMENT,
} from "../../mad/wire/classes.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../mad/wire/gid.ts";
import { isResponse, MadHeader, Offset, responseTo } from "../../mad/wire/packet.ts";
import { isUnicastLid, PERMISSIVE_LID } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { rateGbps } from "../topology/link.ts";
import { FabricPort, type Topology } from "../topology/topology.ts";
import type { Agent, Answer } from "./agent.ts";
import { firmwareAgent } from "./firmware_agent.ts";
import { performanceAgent } from "./performance_agent.ts";
import { saAgent } from "./sa/agent.ts";
import { subnetAgent } from "./subnet_agent.ts";

/** A transport that answers real MAD bytes from a capture, so that commands run with no hardware. */
export class FabricModel implements Transport {
  readonly port: LocalPort;
  /** By class id. What has no agent was not captured. */
  readonly agents = new Map<number, Agent>([
    [SUBNET_MANAGEMENT.id, subnetAgent],
    [DIRECTED_SUBNET_MANAGEMENT.id, subnetAgent],
    [SUBNET_ADMINISTRATION.id, saAgent],
    [PERFORMANCE.id, performanceAgent],
    [VENDOR_SPECIFIC.id, firmwareAgent],
  ]);
  readonly #origin: FabricPort;
  readonly #replies = new Queue<Incoming>();
  #byLid: Map<number, FabricPort> | undefined;

  constructor(readonly capture: Capture) {
    const { origin, originPort } = capture.topology;
    const number = origin.isSwitch ? 0 : originPort;
    this.#origin = origin.ports[number] ?? new FabricPort(origin, number, origin.portGuid);
    this.port = localPortOf(this.#origin);
  }

  /** The end port that answers to a LID. */
  portAt(lid: number): FabricPort | undefined {
    return (this.#byLid ??= indexByLid(this.capture.topology)).get(lid);
  }

  send(managementClass: ManagementClass, request: Uint8Array, to: Address, timeoutMs: number): void {
    if (isResponse(request)) return;
    const answer = this.#answer(managementClass, request, to.lid);
    if (timeoutMs === 0) return;
    if (typeof answer === "string") {
      // A file will not change its mind, so a lost request comes back at once.
      return this.deliver(
        request.slice(0, MadHeader.bytes),
        to,
        answer === "silent" ? Echo.Timeout : Echo.NotCaptured,
      );
    }
    const { dataOffset } = managementClass;
    if (typeof answer === "number") this.deliver(responseTo(request, dataOffset, answer), to);
    else {this.deliver(
        answer instanceof Uint8Array ? responseTo(request, dataOffset, 0, answer) : answer.mad,
        to,
      );}
  }

  /** Queues a packet for the local port. */
  deliver(mad: Uint8Array, from: Address, status = 0): void {
    this.#replies.push({ mad, from, status });
  }

  receive(timeoutMs: number): Incoming | undefined {
    if (this.#replies.length === 0) sleepSync(timeoutMs);
    return this.#replies.shift();
  }

  /** The model delivers every packet, so there is nothing to register. */
  listen(): void {}

  now(): number {
    return monotonicMs();
  }

  [Symbol.dispose](): void {}

  #answer({ id, dataOffset }: ManagementClass, mad: Uint8Array, lid: number): Answer {
    let port = lid === PERMISSIVE_LID ? this.#origin : this.portAt(lid);
    for (let hop = 1; port && id === DIRECTED_SUBNET_MANAGEMENT.id && hop <= mad[7]; hop++) {
      const number = mad[Offset.path + hop];
      // An adapter forwards nothing: only its own packets leave it, and by the port that they were given to.
      if (!port.node.isSwitch && (hop > 1 || port !== this.#origin || number !== port.number)) {
        return "silent";
      }
      const exit: FabricPort | undefined = port.node.ports[number];
      if (exit?.isLinkUp && !exit.peer && !this.#wasSilent(exit)) return "not-captured";
      port = number === 0 ? exit : exit?.peer;
    }
    if (!port) return "silent";
    const { attributeId, modifier } = MadHeader.fields;
    return this.agents.get(id)?.({
      model: this,
      port,
      mad,
      method: mad[3],
      attributeId: attributeId.get(mad),
      modifier: modifier.get(mad),
      data: mad.subarray(dataOffset),
    }) ?? "not-captured";
  }

  #wasSilent({ node, number }: FabricPort): boolean {
    return !this.capture.topology.gaps.some((gap) =>
      gap.node === node && gap.port === number && gap.kind === "not-captured"
    );
  }
}

function indexByLid({ endPorts }: Topology): Map<number, FabricPort> {
  const byLid = new Map<number, FabricPort>();
  for (const port of endPorts.filter(({ lid }) => isUnicastLid(lid))) {
    for (let offset = 0; offset < 1 << port.lmc; offset++) byLid.set(port.lid + offset, port);
  }
  return byLid;
}

function localPortOf(port: FabricPort): LocalPort {
  const { gidPrefix, smLid, smSl, capabilityMask } = PortInfo.decode(port.info);
  return {
    device: "model0",
    number: port.number,
    guid: port.guid,
    gidPrefix: gidPrefix || DEFAULT_SUBNET_PREFIX,
    lid: port.lid,
    lmc: port.lmc,
    // The text does not say where the subnet manager is, so the model answers for it at the local port.
    smLid: smLid || port.lid,
    smSl,
    state: port.state,
    physicalState: port.physicalState,
    rate: Math.floor(rateGbps(port) ?? 0),
    capabilityMask,
    pkeys: [0xffff],
    linkLayer: "InfiniBand",
  };
}
