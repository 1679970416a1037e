/** Links that could share a switch's traffic evenly, and do not. */
import type { Routing } from "../../routing/analysis.ts";
import { rateGbps } from "../../topology/link.ts";
import type { FabricNode } from "../../topology/topology.ts";
import type { Place } from "../finding.ts";
import { fewOrAll } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";
import { routingFor } from "./routes.ts";

/** The busiest link must have this many times its share, and this many more destinations than the idlest. */
const OVERLOAD = 1.75;
const MIN_SPREAD = 4;

/**
 * For each switch, a hash of its distances to all the switches that have hosts. Neighbours with the same hash are
 * equally good ways to anywhere, so only the links to those are compared. In a tree, they are the uplinks.
 */
function positions({ switches, edges, firstChannel, next }: Routing): Int32Array {
  const [hashes, distances, queue] = [0, 0, 0].map(() => new Int32Array(switches.length));
  for (const edge of edges.keys()) {
    distances.fill(0)[queue[0] = edge] = 1;
    for (let head = 0, tail = 1; head < tail; head++) {
      const at = queue[head];
      for (let channel = firstChannel[at], end = firstChannel[at + 1]; channel < end; channel++) {
        const far = next[channel];
        if (far >= 0 && !distances[far]) distances[queue[tail++] = far] = distances[at] + 1;
      }
    }
    distances.forEach((distance, index) =>
      hashes[index] = Math.imul(hashes[index] ^ distance, 0x01000193) + 1
    );
  }
  return hashes;
}

function isLopsided(counts: readonly number[]): boolean {
  const most = Math.max(...counts);
  const mean = counts.reduce((sum, count) => sum + count) / counts.length;
  return most >= OVERLOAD * mean && most - Math.min(...counts) >= MIN_SPREAD;
}

export function checkBalance(inquiry: Inquiry): void {
  const routing = routingFor(inquiry);
  if (!routing) return;
  const { next, entries, load, firstChannel } = routing;
  const position = positions(routing);
  const upset = new Set([...routing.unread, ...[...routing.faults.values()].map(({ node }) => node)]);
  const lopsided: { node: FabricNode; links: Place[]; counts: number[] }[] = [];
  routing.switches.forEach((node, index) => {
    const channels = node.externalPorts.map(({ number }) => firstChannel[index] + number)
      .filter((channel) => next[channel] >= 0 && next[channel] !== index && !upset.has(node));
    // An engine may rightly give a slower link less.
    const kindOf = (channel: number): string =>
      `${position[next[channel]]} ${rateGbps(routing.portOf(channel))}`;
    for (const alike of Map.groupBy(channels, kindOf).values()) {
      // Engines balance either the table or the routes in use, and the other is then uneven by design.
      if (![entries, load].every((counts) => isLopsided(alike.map((channel) => counts[channel])))) continue;
      alike.sort((a, b) => load[b] - load[a]);
      const links = alike.map((channel) => ({
        port: routing.portOf(channel),
        note: `${load[channel]} destinations`,
      }));
      lopsided.push({ node, links, counts: alike.map((channel) => load[channel]) });
      break;
    }
  });
  lopsided.sort((a, b) => b.counts[0] - a.counts[0]);
  for (const group of fewOrAll(lopsided)) {
    const [{ node, links, counts }] = group;
    inquiry.report({
      kind: "unbalanced-uplinks",
      severity: "warning",
      title: `The uplinks of ${
        group.length > 1 ? `${group.length} switches` : `switch ${inquiry.name(node)}`
      } are unbalanced`,
      links,
      nodes: group.map(({ node }) => node),
      evidence: [
        `${inquiry.name(node)} has ${counts.length} equally good links. The busiest carries the routes to ${
          counts[0]
        } host LIDs, and the idlest to ${counts.at(-1)}.`,
      ],
      action:
        "Make the subnet manager route afresh (restart opensm), with an engine that suits the topology.",
    });
  }
}
