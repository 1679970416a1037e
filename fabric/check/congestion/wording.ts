/** What a finding says of a tree. */
import { briefHostlist, shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { percentText, type Usage } from "../../counters/usage.ts";
import { activeMode, modeText } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Evidence } from "../evidence.ts";
import { givenLimit, sinceBaseline } from "../links/readings.ts";
import type { Span } from "./spans.ts";
import { type Cause, rootsOf, type TreeWithHosts } from "./tree.ts";

/** A longer list of hosts is cut in a sentence. JSON has them all. */
const LONGEST_HOSTLIST = 300;

export const ACTIONS: Readonly<Record<Cause, string>> = {
  "slow-receiver":
    "Look at the host, not at the senders: its PCIe link, its memory placement and its load. Run `ibtool check --local` on it.",
  "many-senders":
    "No link is at fault. Spread this traffic over more hosts or ports, or give it a VL of its own, so that it holds up nobody else.",
  "slow-link": "Bring the link up to the rate of its peers, or keep heavy traffic off it.",
  "oversubscribed-link":
    "Look for missing cables and uneven routes at this switch. Otherwise place jobs so that less traffic crosses it, or add cables.",
  "credit-loop":
    "Run the credit-loops check, and use a routing engine that is free of them on this topology.",
  unknown: "Check again with --interval while the fabric is slow, and watch this switch with `ibtool top`.",
};

/** `sent 31% and waited 62% of the time`, or as much of that as is known. */
export function usageText(usage: Usage | undefined): string {
  const { utilization, waitShare, waitShareOfBusy, ticks }: Partial<Usage> = usage ?? {};
  const sent = utilization === undefined ? undefined : `sent ${percentText(utilization)}`;
  if (waitShare !== undefined) {
    return `${sent ? `${sent} and ` : ""}waited ${percentText(waitShare)} of the time`;
  }
  if (waitShareOfBusy) {
    return `waited ${percentText(waitShareOfBusy)} of the time in which it had data to send`;
  }
  const count = `PortXmitWait ${usage?.isGain ? "+" : ""}${ticks}${usage?.isAtLeast ? " (saturated)" : ""}`;
  return `${sent ? `${sent} of the time; ` : ""}${
    ticks === undefined ? "its waiting was not measured" : count
  }`;
}

function hostsText(hosts: readonly string[]): string {
  return printable(briefHostlist(hosts, LONGEST_HOSTLIST));
}

export class TreeWording {
  readonly #root: FabricPort;

  constructor(
    readonly evidence: Evidence,
    readonly span: Span,
    readonly tree: TreeWithHosts,
    readonly isUplink: boolean,
  ) {
    this.#root = tree.branches[0].port;
  }

  get title(): string {
    return `${this.span.intervalSeconds ? "Congestion" : "Past congestion"}${this.#causeText()}`;
  }

  /** Only a host can make the link to it wait, so that cause alone is certain. */
  #causeText(): string {
    const { names } = this.evidence;
    const root = this.#root;
    const far = names.node(root.peer!.node);
    const count = rootsOf(this.tree).length;
    const link = this.isUplink ? "uplink" : "link";
    switch (this.tree.cause) {
      case "slow-receiver":
        return ` because ${far} ${this.span.intervalSeconds ? "receives" : "received"} slowly`;
      case "many-senders":
        return `, likely from many senders to ${far}`;
      case "slow-link":
        return `, likely from the slow link ${names.between(root)}`;
      case "oversubscribed-link":
        if (count > 1) {
          return `, likely from ${counted(count, `oversubscribed ${link}`)} of ${names.node(root.node)}`;
        }
        return `, likely from the oversubscribed ${link} of ${names.port(root)} to ${far}`;
      case "credit-loop":
        return `, likely from a credit loop through ${names.node(root.node)}`;
      case "unknown":
        return ` that ends at switch ${far}`;
    }
  }

  get lines(): string[] {
    const { feeders, bystanders, otherSuspects } = this.tree;
    const others = shortList(
      otherSuspects.map((port) =>
        `${this.evidence.names.port(port)} to ${this.evidence.names.node(port.peer!.node)}`
      ),
    );
    return [
      this.#rootLine(),
      others && `The counters also fit a root at ${others}.`,
      feeders.length && `Likely fed by ${counted(feeders.length, "host")}: ${hostsText(feeders)}.`,
      bystanders.length &&
      `${counted(bystanders.length, "bystander")} with routes over its links: ${hostsText(bystanders)}.`,
      this.#timeLine(),
      this.#tickLine(),
    ].filter((line): line is string => Boolean(line));
  }

  #rootLine(): string {
    const { cause, branches } = this.tree;
    const root = this.#root;
    const { names } = this.evidence;
    const behind = branches.filter(({ parent }) => parent).length;
    const queue = behind ? `, and holds up ${counted(behind, "port")} behind it` : "";
    if (cause === "credit-loop") return "Each port waits for the next, and the last for the first.";
    if (cause === "unknown") {
      return `The waiting leads into ${names.node(root.peer!.node)}, ${this.#whyUnknown()}.`;
    }
    const mode = cause === "slow-link" ? activeMode(root) : undefined;
    const what = cause === "slow-receiver" ? "It waits for the host to make room" : "It hardly waits itself";
    return `The root is ${names.port(root)}${mode ? ` (${modeText(mode)})` : ""}: ${
      usageText(branches[0].usage)
    }. ${what}${queue}.`;
  }

  #whyUnknown(): string {
    const exits = this.#root.peer!.node.externalPorts.filter(({ peer }) => peer);
    const unmeasured = exits.filter((exit) => this.span.usageOf(exit)?.ticks === undefined).length;
    if (unmeasured) return `where the waiting of ${counted(unmeasured, "port")} could not be measured`;
    return "and no port waits beyond it. The counters do not tell which of its ports was full";
  }

  #timeLine(): string {
    const { evidence } = this;
    const usage = this.tree.branches.find(({ usage }) => usage?.ticks)!.usage!;
    if (this.span.intervalSeconds) return `Measured over ${this.span.intervalSeconds} s.`;
    const given = givenLimit(evidence, "xmitWait");
    const when = usage.isGain
      ? `Averaged ${sinceBaseline(evidence)}`
      : "These are totals since an unknown time, so the ports need not have waited together";
    const threshold = given === undefined ? "" : ` The threshold of PortXmitWait is ${given}.`;
    const doubt = evidence.live?.interval
      ? ""
      : " The congestion may be over; --interval tells whether it still goes on.";
    return `${when}.${threshold}${doubt}`;
  }

  #tickLine(): string | undefined {
    const count = this.tree.branches.filter(({ usage }) => usage?.ticks && !usage.tickSeconds).length;
    if (count === 0) return undefined;
    return `The tick of ${
      counted(count, "port")
    } is not known, so PortXmitWait is given as a count, and not as a share of time.`;
  }
}
