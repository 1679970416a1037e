import { Queue } from "../../base/queue.ts";
import { monotonicMs, sleepSync } from "../../base/time.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import {
  Echo,
  type Incoming,
  type LocalPort,
  type Transport,
  type UmadAddress,
} from "../../mad/transport/transport.ts";
import {
  DIRECTED_SUBNET_MANAGEMENT,
  type ManagementClass,
  SUBNET_ADMINISTRATION,
  SUBNET_MANAGEMENT,
} from "../../mad/wire/classes.ts";
import { DEFAULT_SUBNET_PREFIX } from "../../mad/wire/gid.ts";
import { isResponse, MadHeader, Offset, responseTo } from "../../mad/wire/packet.ts";
import { PERMISSIVE_LID } from "../../mad/wire/route.ts";
import type { Capture } from "../capture/capture.ts";
import { rateGbps } from "../topology/link.ts";
import { FabricPort } from "../topology/topology.ts";
import type { Agent, AgentAnswer } from "./agent.ts";
import { replayAgent } from "./replay_agent.ts";
import { saAgent } from "./sa/agent.ts";
import { subnetAgent } from "./subnet_agent.ts";

/** A transport that answers real MAD bytes from a capture, so that commands run with no hardware. */
export class FabricModel implements Transport {
  readonly port: LocalPort;
  /** By class id. Every other class is replayed. */
  readonly agents = new Map<number, Agent>([
    [SUBNET_MANAGEMENT.id, subnetAgent],
    [SUBNET_ADMINISTRATION.id, saAgent],
  ]);
  readonly #origin: FabricPort;
  readonly #replies = new Queue<Incoming>();

  constructor(readonly capture: Capture) {
    const { origin, originPort } = capture.topology;
    const number = origin.isSwitch ? 0 : originPort;
    this.#origin = origin.ports[number] ?? new FabricPort(origin, number, origin.portGuid);
    this.port = localPortOf(this.#origin);
  }

  /** The end port that answers to a LID. */
  portAt(lid: number): FabricPort | undefined {
    return this.capture.topology.lidOwners.get(lid)?.at(-1);
  }

  send(managementClass: ManagementClass, request: Uint8Array, to: UmadAddress, timeoutMs: number): void {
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
    if (typeof answer === "number") return this.deliver(responseTo(request, dataOffset, answer), to);
    this.deliver(answer instanceof Uint8Array ? responseTo(request, dataOffset, 0, answer) : answer.mad, to);
  }

  /** Queues a packet for the local port. */
  deliver(mad: Uint8Array, from: UmadAddress, status = 0): void {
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

  #answer(wireClass: ManagementClass, mad: Uint8Array, lid: number): AgentAnswer {
    const { attributeId, modifier, method, hopCount } = MadHeader.fields;
    const isDirected = wireClass.id === DIRECTED_SUBNET_MANAGEMENT.id;
    const hops = isDirected ? hopCount.get(mad) : 0;
    let port = lid === PERMISSIVE_LID ? this.#origin : this.portAt(lid);
    for (let hop = 1; port && hop <= hops; hop++) {
      const number = mad[Offset.path + hop];
      // An adapter forwards nothing: only its own packets leave it, and by the port that they were given to.
      const canLeave = port.node.isSwitch || (hop === 1 && port === this.#origin && number === port.number);
      if (!canLeave) return "silent";
      const exit: FabricPort | undefined = port.node.ports[number];
      if (exit?.isLinkUp && !exit.peer && !this.#wasSilent(exit)) return "not-captured";
      port = number === 0 ? exit : exit?.peer;
    }
    if (!port) return "silent";
    const managementClass = isDirected ? SUBNET_MANAGEMENT : wireClass;
    const agent = this.agents.get(managementClass.id) ?? replayAgent;
    return agent({
      model: this,
      port,
      mad,
      managementClass,
      method: method.get(mad),
      attributeId: attributeId.get(mad),
      modifier: modifier.get(mad),
      data: mad.subarray(managementClass.dataOffset),
    });
  }

  #wasSilent({ node, number }: FabricPort): boolean {
    return !this.capture.topology.gaps.some((gap) =>
      gap.node === node && gap.port === number && gap.kind === "not-captured"
    );
  }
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
