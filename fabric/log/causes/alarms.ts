/** What a log repeats for as long as its cause lasts: traps of ports, key violations, refused joins and errors. */
import { distinct, memoized } from "../../../base/collections.ts";
import { counterLabel } from "../../counters/reading.ts";
import type { EventKind, UntimedEvent } from "../../history/event.ts";
import { eventNodes } from "../../history/wording.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import type { Message, Trap } from "../reading/message.ts";
import type { Agenda, Repeated } from "./agenda.ts";
import type { LogDirectory } from "./directory.ts";
import { hostsText } from "./node_change.ts";
import { SAME_TRAP_MS } from "./sweeps.ts";

const PORT_TRAPS: Readonly<Record<number, readonly [EventKind, string]>> = {
  129: ["link-integrity", "has too many physical errors"],
  130: ["buffer-overrun", "has overrun its receive buffer"],
  131: ["flow-control", "has stopped getting flow control updates"],
};
const KEY_TRAPS: Readonly<Record<number, string>> = {
  256: "M_Key",
  257: "P_Key",
  258: "Q_Key",
  259: "P_Key",
};
/** Enough to show who is at it. */
const MAX_SOURCES = 64;

type Join = Extract<Message, { type: "join" }>;

/** A storm repeats the same message, and a new string each time would be most of its cost. */
const joinKey = memoized(({ group, reason }: Join): string => `${group} ${reason}`);

export function isAlarm({ number }: Trap): boolean {
  return number in PORT_TRAPS || number in KEY_TRAPS;
}

class TrapAlarm implements Repeated {
  /** Who sent the packets with a bad key. */
  readonly sources: Set<FabricNode> = new Set();
  port: number | undefined;

  constructor(readonly number: number, public sender: FabricPort, readonly directory: LogDirectory) {}

  describe(): UntimedEvent {
    const { number, sender, directory } = this;
    const port = this.port ? directory.portAt(sender, this.port) : undefined;
    const links = port ? [directory.link(port)] : [];
    const reporter = directory.nodeText(sender.node);
    if (number in PORT_TRAPS) {
      const [kind, complaint] = PORT_TRAPS[number];
      const subject = directory.linkText(port ?? sender);
      return {
        kind,
        text: `${subject} ${complaint}, as ${reporter} reports (trap ${number})`,
        links,
        nodes: [],
      };
    }
    const sources = [...this.sources].map((node) => directory.nodeText(node)).sort();
    const from = sources.length ? ` from ${sources.join(", ")}` : "";
    const what = number === 256 ? "an SMP" : "a packet";
    return {
      kind: "key-violation",
      text: `${reporter}${port ? ` port ${port.number}` : ""} refused ${what}${from} with a wrong ${
        KEY_TRAPS[number]
      } (trap ${number})`,
      links,
      nodes: eventNodes(distinct([sender.node, ...this.sources]).filter(({ guid }) => guid), directory.names),
    };
  }
}

export class Alarms {
  /** The trap that was last received, to which the next lines add. */
  #last: { readonly trap: Trap; readonly time: number; readonly alarm: TrapAlarm | undefined } | undefined;
  /** A log that has only the second line of each trap was filtered. */
  #hasFirstLines = false;
  /** Why the next join is refused. */
  #mismatch: { readonly time: number; readonly reason: string } | undefined;

  constructor(readonly directory: LogDirectory, readonly agenda: Agenda) {}

  trap(time: number, trap: Trap, reported: FabricPort | undefined): void {
    const { directory } = this;
    const { number, lid, port, lids } = trap;
    this.#hasFirstLines ||= !reported;
    if (!reported || !this.#hasFirstLines) {
      const make = (): TrapAlarm => new TrapAlarm(number, reported ?? directory.atLid(lid), directory);
      this.#last = { trap, time, alarm: this.agenda.tally(`${number} ${lid} ${port}`, time, make) };
    }
    const last = this.#last;
    if (!last?.alarm || last.trap.number !== number || last.trap.lid !== lid) return;
    last.alarm.sender = reported ?? last.alarm.sender;
    last.alarm.port ??= port;
    if (lids) this.badPacket(time, lids);
  }

  badPacket(time: number, [source]: readonly number[]): void {
    const sources = this.#last && time - this.#last.time < SAME_TRAP_MS
      ? this.#last.alarm?.sources
      : undefined;
    if (source && sources && sources.size < MAX_SOURCES) sources.add(this.directory.atLid(source).node);
  }

  joinReason(time: number, reason: string): void {
    this.#mismatch = { time, reason };
  }

  /** All the ports that are refused one group for one reason are one event. */
  join(
    time: number,
    message: Join,
    member: FabricPort | undefined,
  ): void {
    const { directory } = this;
    const { names } = directory;
    const { reason: general, group } = message;
    const reason = this.#mismatch && time - this.#mismatch.time < SAME_TRAP_MS
      ? this.#mismatch.reason
      : general;
    this.#mismatch = undefined;
    const make = (): Repeated & { members: Set<FabricNode> } => ({
      members: new Set(),
      describe(): UntimedEvent {
        const members = [...this.members];
        const hosts = members.map((node) => directory.hostText(node));
        const who = members.length === 1 ? names.node(members[0]) : hostsText(hosts) || "a port";
        const text = `${who} could not join ${
          group ? `multicast group ${group}` : "a multicast group"
        }, because ${reason}`;
        return { kind: "join-refused", text, links: [], nodes: eventNodes(members, names) };
      },
    });
    const refusal = this.agenda.tally(
      reason === general ? joinKey(message) : `${group} ${reason}`,
      time,
      make,
    );
    if (member) refusal?.members.add(member.node);
  }

  /** From OpenSM's performance manager. Both ends count a link that goes down, so that is not added up. */
  counter(
    time: number,
    { port: number, counter, gain }: Extract<Message, { type: "counter" }>,
    end: FabricPort,
  ): void {
    const { directory } = this;
    const port = directory.portAt(end, number);
    const reporter = directory.nodeText(port.node);
    const text = `${directory.linkText(port)} has new errors: ${counterLabel(counter)} rose at ${reporter}`;
    const counters = counter === "linkDowned" ? undefined : { [counter]: gain };
    this.agenda.addEvent(time, {
      kind: "errors-rising",
      text,
      links: [directory.link(port)],
      nodes: [],
      counters,
    });
  }

  /** `exit` leads to the node that refused it. */
  refusedSmp(time: number, route: string, exit: FabricPort | undefined): void {
    const subject = this.directory.farEndText(exit, route);
    this.error(
      time,
      `${subject} refused an SMP from the SM, as for a setting that it lacks`,
      exit?.peer?.node,
    );
  }

  error(time: number, text: string, node?: FabricNode): void {
    const nodes = node ? [node] : [];
    const describe = (): UntimedEvent => (
      { kind: "sm-error", text, links: [], nodes: eventNodes(nodes, this.directory.names) }
    );
    this.agenda.tally(text, time, () => ({ describe }));
  }
}
