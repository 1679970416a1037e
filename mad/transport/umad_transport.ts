import { IbtoolError } from "../../base/errors.ts";
import { monotonicMs } from "../../base/time.ts";
import { UmadPort } from "../../ffi/umad_port.ts";
import { isSubnetManagement, type ManagementClass } from "../wire/classes.ts";
import { isResponse } from "../wire/packet.ts";
import {
  choosePort,
  isInfiniBand,
  listLocalDevices,
  type PortChoice,
  type PortHalves,
} from "./local_ports.ts";
import type { Incoming, LocalPort, OpenPort, Transport, UmadAddress } from "./transport.ts";

interface Agent {
  readonly device: UmadPort;
  readonly id: number;
  readonly methods: readonly number[];
}

const LINGER_MS = 100;

/** The real fabric, through libibumad. Classes are registered as they are first used. */
export class UmadTransport implements Transport {
  readonly port: OpenPort;
  readonly #smi: UmadPort;
  readonly #gsi: UmadPort;
  readonly #agents = new Map<number, Agent>();
  /** The tries for which neither a reply nor a timeout has come back. */
  #unanswered = 0;

  /** Throws a `LocalPortError` that names the remedy. */
  static open(choice: PortChoice = {}): UmadTransport {
    const local = listLocalDevices();
    return new UmadTransport(choosePort(local, choice), local.devices.flatMap(({ ports }) => ports));
  }

  constructor({ smi, gsi }: PortHalves, localPorts: readonly LocalPort[] = []) {
    const siblings = localPorts.filter((port) => port !== smi && port !== gsi && isInfiniBand(port));
    this.port = { ...gsi, smiDevice: gsi === smi ? undefined : smi.device, siblings };
    this.#smi = new UmadPort(smi.device, smi.number);
    try {
      this.#gsi = gsi === smi ? this.#smi : new UmadPort(gsi.device, gsi.number);
    } catch (error) {
      this.#smi[Symbol.dispose]();
      throw error;
    }
  }

  send(managementClass: ManagementClass, mad: Uint8Array, to: UmadAddress, timeoutMs: number): void {
    const agent = this.#agents.get(agentKey(managementClass)) ?? this.#register(managementClass, []);
    agent.device.send(agent.id, mad, to, timeoutMs);
    if (timeoutMs > 0) this.#unanswered++;
  }

  receive(timeoutMs: number): Incoming | undefined {
    const wait = Math.ceil(timeoutMs);
    const packet = this.#smi === this.#gsi
      ? this.#smi.receive(wait)
      : UmadPort.firstReady([this.#gsi, this.#smi], wait)?.receive(0);
    if (packet && (packet.status !== 0 || isResponse(packet.mad))) this.#unanswered--;
    return packet;
  }

  listen(managementClass: ManagementClass, methods: readonly number[]): void {
    // The earlier agent stays, since replies to its requests may be on their way.
    const served = this.#agents.get(agentKey(managementClass))?.methods ?? [];
    const added = methods.filter((method) => !served.includes(method));
    if (added.length) this.#register(managementClass, added, served);
  }

  now(): number {
    return monotonicMs();
  }

  [Symbol.dispose](): void {
    this.#linger();
    this.#smi[Symbol.dispose]();
    this.#gsi[Symbol.dispose]();
  }

  /** The kernel drops a reply to a closed port, but ibsim's preloaded library crashes or hangs on one. */
  #linger(): void {
    const deadline = monotonicMs() + LINGER_MS;
    try {
      while (this.#unanswered > 0 && monotonicMs() < deadline) this.receive(1);
    } catch (error) {
      // A port that has failed gets no more replies.
      if (!(error instanceof IbtoolError)) throw error;
    }
    this.#unanswered = 0;
  }

  #register(
    managementClass: ManagementClass,
    methods: readonly number[],
    served: readonly number[] = [],
  ): Agent {
    const device = isSubnetManagement(managementClass.id) ? this.#smi : this.#gsi;
    const agent = { device, id: device.register(managementClass, methods), methods: [...served, ...methods] };
    this.#agents.set(agentKey(managementClass), agent);
    return agent;
  }
}

function agentKey({ id, oui = 0 }: ManagementClass): number {
  return oui * 256 + id;
}
