/**
 * A packet that holds a buffer on one link waits for room on the next. If the routes between hosts close a
 * cycle of such waits on one virtual lane, the links can deadlock.
 */
import { PathRecord } from "../../../mad/attributes/service_records.ts";
import { SaClient } from "../../../mad/clients/sa_client.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import { Method } from "../../../mad/wire/classes.ts";
import type { Capture } from "../../capture/capture.ts";
import { type Routing, routingOf } from "../../routing/analysis.ts";
import { masterPorts } from "../../sources/managers.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Inquiry } from "../inquiry.ts";
import { routingFor } from "./routes.ts";

/** One link of a cycle, with a route that goes from it to the next. */
interface Step {
  readonly port: FabricPort;
  readonly slid: number;
  readonly dlid: number;
}

/** The channels between switches that routes take after this one. */
function following({ next, firstChannel, firstTurn, turns }: Routing, channel: number): number[] {
  const channels: number[] = [];
  for (let turn = firstTurn[channel]; turn < firstTurn[channel + 1]; turn++) {
    const onward = firstChannel[next[channel]] + turn - firstTurn[channel];
    if (turns[turn] && next[onward] >= 0) channels.push(onward);
  }
  return channels;
}

/** A depth-first search, with its own stack: a cycle may be thousands of links long. */
function channelOnCycle(routing: Routing): number | undefined {
  const OPEN = 1;
  const DONE = 2;
  const marks = new Uint8Array(routing.next.length);
  for (let root = 0; root < marks.length; root++) {
    if (marks[root]) continue;
    marks[root] = OPEN;
    for (const stack = [{ channel: root, left: following(routing, root) }]; stack.length;) {
      const onward = stack.at(-1)!.left.pop();
      if (onward === undefined) marks[stack.pop()!.channel] = DONE;
      else if (marks[onward] === OPEN) return onward;
      else if (!marks[onward]) {
        marks[onward] = OPEN;
        stack.push({ channel: onward, left: following(routing, onward) });
      }
    }
  }
  return undefined;
}

/** The shortest cycle through the first channel that is on any; empty if there is none. */
function findCycle(routing: Routing): Step[] {
  const start = channelOnCycle(routing);
  const previous = new Map<number, number>();
  if (start === undefined) return [];
  for (let at = 0, queue = [start]; !previous.has(start); at++) {
    for (const onward of following(routing, queue[at]).filter((channel) => !previous.has(channel))) {
      previous.set(onward, queue[at]);
      queue.push(onward);
    }
  }
  const steps: Step[] = [];
  for (let onward = start; steps.length === 0 || onward !== start; onward = previous.get(onward)!) {
    const channel = previous.get(onward)!;
    const route = routing.turns[routing.firstTurn[channel] + routing.portOf(onward).number];
    steps.push({ port: routing.portOf(channel), slid: route >>> 16, dlid: route & 0xffff });
  }
  return steps.reverse();
}

/** Some engines break cycles with service levels. If there is a cycle, asks which ones its routes are given. */
export async function gatherServiceLevels(mad: MadClient, capture: Capture): Promise<void> {
  const [master] = masterPorts(capture);
  if (!master?.lid) return;
  const sa = new SaClient(mad, master.lid);
  await Promise.all(
    findCycle(routingOf(capture)).map(async ({ port, slid, dlid }) => {
      const request = sa.request(Method.Get, PathRecord.match({ slid, dlid }), { tries: 2 });
      const level = await mad.attempt(
        request,
        (reply) => PathRecord.fields.sl.get(reply, PathRecord.class.dataOffset),
      );
      if (!level.ok) {
        return;
      }
      capture.attributes.set(
        port.node,
        PathRecord,
        port.number,
        0,
        PathRecord.encode({ slid, dlid, sl: level.value }),
      );
    }),
  );
}

export function checkCreditLoops(inquiry: Inquiry): void {
  const routing = routingFor(inquiry);
  const cycle = routing ? findCycle(routing) : [];
  if (cycle.length === 0) return;
  const levels = cycle.map(({ port }) => {
    const record = inquiry.evidence.capture.attributes.get(port.node, PathRecord, port.number, 0);
    return record && PathRecord.fields.sl.get(record);
  });
  const usesLevels = new Set(levels.filter((level) => level !== undefined)).size > 1;
  const names = [...cycle, cycle[0]].map(({ port }) => inquiry.name(port.node));
  inquiry.report({
    kind: "credit-loop",
    severity: usesLevels ? "advice" : "critical",
    title: `The routes form a credit loop of ${cycle.length} links${
      usesLevels ? ", unless virtual lanes break it" : ""
    }`,
    links: cycle.map(({ port, slid, dlid }, index) => ({
      port,
      note: `LID ${slid} to ${dlid}${
        levels[index] === undefined ? "" : `, on SL ${levels[index]},`
      } goes on to the next`,
    })),
    evidence: [
      `The cycle: ${names.join(" -> ")}. There may be others.`,
      "This assumes that all traffic between hosts shares one virtual lane.",
      usesLevels
        ? "The subnet manager gives these routes different service levels, as engines do that break loops with lanes."
        : "Under load, each link can wait for the next, until packets are dropped.",
    ],
    action: usesLevels
      ? "See that QoS is on, so that the levels have lanes of their own, and that applications use the level they are given."
      : "Route with an engine that avoids credit loops, such as updn or ftree (opensm -R).",
  });
}
