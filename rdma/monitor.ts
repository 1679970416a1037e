/** Follows the RDMA devices: by the kernel's events where it sends them, and else by comparing dumps. */
import { monotonicMs } from "../base/time.ts";
import { SystemError } from "../ffi/descriptors.ts";
import { Errno } from "../ffi/libc.ts";
import type { NetlinkSocket } from "../ffi/mnl.ts";
import {
  applyEvent,
  deviceChanges,
  type DeviceEvent,
  eventsOf,
  type MachineState,
  portChanges,
  readState,
} from "./events.ts";
import { MalformedMessage } from "./messages.ts";
import { Netlink } from "./netlink.ts";
import { RECENT_CONSTANTS } from "./protocol.ts";
import { readSystem, type SystemSettings } from "./system.ts";

/** After this many datagrams, signals and timers get their turn. */
const BATCH = 256;

export interface MonitorOptions {
  /** Also report ports that go up and down. */
  readonly ports: boolean;
  /** Between dumps, where they are needed. */
  readonly intervalMs: number;
  /** Only these devices, by name; each is followed through renames. Empty for all. */
  readonly devices: readonly string[];
}

/** Events were lost. The next ones are derived from a dump, and bring the reader up to date. */
export interface Loss {
  readonly lost: string;
}

export class Monitor implements Disposable {
  /** Why events are derived from dumps, if they are. */
  readonly whyNoEvents?: string;
  readonly #netlink: Netlink;
  readonly #options: MonitorOptions;
  readonly #socket: NetlinkSocket;
  readonly #followed = new Set<number>();
  #state: MachineState;
  /** The events derived after the last loss. The kernel's own copy of one may still arrive, and is dropped. */
  #derived = new Set<string>();
  /** Events were lost, so the state must be read again. */
  #isStale = false;

  constructor(netlink: Netlink, options: MonitorOptions) {
    this.#netlink = netlink;
    this.#options = options;
    const { sendsEvents, namespaceMode } = eventSettings(netlink);
    // Join the multicast group before the first dump, so that no event falls between the two.
    this.#socket = netlink.open(
      sendsEvents ? 1 << (RECENT_CONSTANTS.RDMA_NL_GROUP_NOTIFY - 1) : 0,
    );
    if (!sendsEvents) {
      this.whyNoEvents = "this kernel sends no RDMA events (Linux 6.12 does)";
    } else if (namespaceMode !== "exclusive" && this.#socket.isInOtherNamespace) {
      this.whyNoEvents =
        "the kernel sends the events of shared RDMA devices only to the host's own network namespace";
    }
    try {
      this.#state = readState(netlink);
    } catch (error) {
      this[Symbol.dispose]();
      throw error;
    }
    for (const [index, { name }] of this.#state) {
      if (options.devices.includes(name)) this.#followed.add(index);
    }
  }

  /** The devices asked for that do not exist now. */
  get absentDevices(): string[] {
    const present = [...this.#state.values()].map(({ name }) => name);
    return this.#options.devices.filter((name) => !present.includes(name));
  }

  /** Yields what has come in each time it wakes. Ends when `signal` aborts, or after `timeoutMs`. */
  async *watch(signal: AbortSignal, timeoutMs = Infinity): AsyncGenerator<(DeviceEvent | Loss)[]> {
    const { ports, intervalMs } = this.#options;
    const deadline = monotonicMs() + timeoutMs;
    const polls = ports || this.whyNoEvents !== undefined;
    let nextDump = polls ? monotonicMs() + intervalMs : Infinity;
    for (let isLast = false; !isLast;) {
      await this.#socket.sleep(this.#isStale ? 0 : Math.min(nextDump, deadline) - monotonicMs(), signal);
      isLast = signal.aborted || monotonicMs() >= deadline;
      const events: (DeviceEvent | Loss)[] = [];
      const received = this.#receive(events);
      yield events;
      // The kernel reports no further overflow until the queue has been empty, so a dump must wait for that.
      if (received === BATCH) continue;
      // A new device's ports are read at once, to have something to compare with.
      const isDumpDue = isLast || received > 0 || monotonicMs() >= nextDump;
      if (this.#isStale || (polls && isDumpDue)) {
        yield this.#compare();
        if (polls) nextDump = monotonicMs() + intervalMs;
      }
    }
  }

  [Symbol.dispose](): void {
    this.#socket[Symbol.dispose]();
  }

  /** Returns the number of datagrams that were waiting, up to a batch. */
  #receive(into: (DeviceEvent | Loss)[]): number {
    for (let count = 0; count < BATCH; count++) {
      try {
        const datagram = this.#socket.receive(0);
        if (!datagram) return count;
        for (const event of eventsOf(datagram)) {
          const isNews = applyEvent(this.#state, event);
          const wasDerived = this.#derived.size > 0 && this.#derived.delete(keyOf(event));
          if (wasDerived && !isNews) continue;
          if (this.#isWanted(event)) into.push(event);
        }
      } catch (error) {
        const overflowed = error instanceof SystemError && error.errno === Errno.ENOBUFS;
        if (!overflowed && !(error instanceof MalformedMessage)) throw error;
        this.#isStale = true;
        into.push({ lost: overflowed ? "they came faster than they were read" : error.message });
      }
    }
    return BATCH;
  }

  #compare(): DeviceEvent[] {
    const before = this.#state;
    const after = readState(this.#netlink, before);
    const events = this.#options.ports ? [...portChanges(before, after)] : [];
    if (this.#isStale || this.whyNoEvents !== undefined) {
      const derived = [...deviceChanges(before, after)];
      events.unshift(...derived);
      this.#derived = new Set(derived.map(keyOf));
      this.#state = after;
      this.#isStale = false;
    } else {
      // Take only the port states from the dump. The kernel's events will report every other change.
      for (const [index, { ports }] of before) {
        for (const [port, { state, physicalState }] of after.get(index)?.ports ?? []) {
          ports.set(port, { ...ports.get(port), state, physicalState });
        }
      }
    }
    return events.filter((event) => this.#isWanted(event));
  }

  /** Also starts and stops following a device, as the event requires. */
  #isWanted({ event, deviceIndex, device = "", netdevIndex }: DeviceEvent): boolean {
    if (this.#options.devices.length === 0) return true;
    if (deviceIndex === undefined) {
      const ports = [...this.#followed].flatMap((index) => [...this.#state.get(index)?.ports.values() ?? []]);
      return ports.some((port) => port.netdevIndex === netdevIndex);
    }
    if (this.#options.devices.includes(device)) this.#followed.add(deviceIndex);
    return event === "UNREGISTER" ? this.#followed.delete(deviceIndex) : this.#followed.has(deviceIndex);
  }
}

function keyOf({ event, deviceIndex, port, netdevIndex }: DeviceEvent): string {
  return [event, deviceIndex, port, netdevIndex].join();
}

function eventSettings(netlink: Netlink): Pick<SystemSettings, "sendsEvents" | "namespaceMode"> {
  try {
    return readSystem(netlink);
  } catch (error) {
    // The oldest kernels lack this command.
    if (error instanceof SystemError && error.errno === Errno.EINVAL) return { sendsEvents: false };
    throw error;
  }
}

/**
 * The events of this machine's RDMA devices, InfiniBand and RoCE alike, as `ibtool rdma monitor` prints them. It ends
 * when `signal` aborts. By default it follows every device, and its ports too, which it looks at once a second.
 */
export async function* monitorRdma(
  options: Partial<MonitorOptions> & { readonly signal?: AbortSignal } = {},
): AsyncGenerator<DeviceEvent | Loss> {
  const { ports = true, intervalMs = 1000, devices = [], signal = new AbortController().signal } = options;
  using netlink = new Netlink();
  using monitor = new Monitor(netlink, { ports, intervalMs, devices });
  for await (const events of monitor.watch(signal)) yield* events;
}
