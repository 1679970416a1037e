/** Reading counters and following routes, for scripts. */
import { lidRoute } from "../../mad/wire/route.ts";
import { countedPorts, CounterReader, type CounterSweep } from "../counters/sweep.ts";
import { Tracer, traceTarget, wayTo } from "../routing/trace.ts";
import { NameMap } from "../naming/name_map.ts";
import { type FabricNode, type FabricPort, Topology } from "../topology/topology.ts";
import type { Session } from "./session.ts";

/**
 * Reads the counters of some ports, or of every port of a topology, and resets none. An error counter is the larger
 * of its values in PortCounters and PortCountersExtended. A port that gives no counters is listed in `gaps`.
 *
 * ```ts
 * import { discover, Session, sweepCounters } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { readings } = await sweepCounters(session, await discover(session));
 * for (const [port, reading] of readings) {
 *   if (reading.value("symbolErrors")) console.log(port.node.description, port.number, reading.value("symbolErrors"));
 * }
 * ```
 */
export function sweepCounters(
  session: Session,
  ports: Topology | readonly FabricPort[],
  { sl }: { readonly sl?: number } = {},
): Promise<CounterSweep> {
  const reader = new CounterReader(session.connection.mad, { sl });
  return reader.sweep(ports instanceof Topology ? countedPorts(ports.nodes) : ports);
}

/** A node on a route. The first has no `inPort`, and the last no `outPort`. */
export interface TracedHop {
  /** With its GUID and description, but not its links. */
  readonly node: FabricNode;
  readonly lid: number;
  readonly inPort?: number;
  readonly outPort?: number;
}

/**
 * Follows the forwarding tables from one LID to another, as `ibtracert` does. Rejects, naming the switch, where the
 * route breaks off. Under adaptive routing it is one of several.
 *
 * ```ts
 * import { discover, Session, traceRoute } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const hosts = (await discover(session)).endPorts.filter((port) => !port.node.isSwitch);
 * for (const { node, outPort } of await traceRoute(session, hosts[0].lid, hosts.at(-1)!.lid)) {
 *   console.log(node.description, outPort ?? "");
 * }
 * ```
 */
export async function traceRoute(session: Session, fromLid: number, toLid: number): Promise<TracedHop[]> {
  const tracer = new Tracer(session.connection.mad, new NameMap());
  const [source, destination] = [fromLid, toLid].map((lid) => traceTarget(lidRoute(lid).lid));
  const first = await tracer.start(await tracer.routeTo(source));
  const stops = wayTo(await tracer.unicast(first, destination));
  return stops.map(({ port, inPort, from }, index) => ({
    node: port.node,
    lid: port.lid,
    inPort: from && inPort,
    outPort: stops[index + 1]?.from?.outPort,
  }));
}
