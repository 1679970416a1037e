import { InputError } from "../../base/errors.ts";
import type { Capture } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import { failurePointsOf } from "../impact/failure_points.ts";
import { impactOf } from "../impact/impact.ts";
import { type FailurePointsJson, failurePointsJson, type ImpactJson, impactJson } from "../impact/json.ts";
import { type Outage, outageOfTargets } from "../impact/outage.ts";
import { WhatIf } from "../impact/what_if.ts";
import { statesText } from "../naming/describe.ts";
import { NameMap } from "../naming/name_map.ts";
import { TargetResolver } from "../naming/targets.ts";
import { adaptiveRouting } from "../sources/adaptive_routing.ts";
import { managers } from "../sources/managers.ts";
import { captureOf, gather } from "../sources/sweep/gather.ts";
import { unicast } from "../sources/unicast.ts";
import type { Topology } from "../topology/topology.ts";
import type { FabricConnection } from "./connection.ts";
import { scanFabric } from "./scan.ts";
import type { Session } from "./session.ts";

/** A scanned fabric with its subnet managers and, if asked for, its routes. */
export async function captureForImpact(
  { mad }: FabricConnection,
  topology: Topology,
  { withRoutes = false } = {},
): Promise<Capture> {
  const sources: Source[] = withRoutes ? [managers, unicast, adaptiveRouting] : [managers];
  return await gather(mad, captureOf(topology), new Map(sources.map((source) => [source, "routine"])));
}

/** What operands stand for. A port must have a link whose far end is known. */
export function outageOfWords({ capture, names, cabling }: WhatIf, words: readonly string[]): Outage {
  const targets = new TargetResolver(capture.topology, names).ofWords(words);
  const idle = targets.find(({ port }) => port && !port.planes.some(({ peer }) => peer))?.port;
  if (!idle) return outageOfTargets(targets, cabling);
  const unknown =
    "nothing answers beyond it, so what it carries cannot be known; `ibtool ibportstate` can disable it";
  throw new InputError(
    `${names.port(idle)} is ${statesText(idle)}: ${idle.isLinkUp ? unknown : "it has no link"}`,
  );
}

async function whatIfOf({ connection }: Session, names: NameMap, withRoutes: boolean): Promise<WhatIf> {
  if (connection.capture) return new WhatIf(connection.capture, names);
  const { topology } = await scanFabric(connection, {});
  return new WhatIf(await captureForImpact(connection, topology, { withRoutes }), names);
}

/**
 * What the loss of some switches, boards, cables and hosts would cost, as `ibtool impact --json` prints it. It only
 * reads. `hosts` is the host list of a job.
 *
 * ```ts
 * import { impact, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { cutOff, loseFabric } = await impact(session, ["leaf-2"]);
 * if (cutOff) console.log(loseFabric.hosts.join());
 * ```
 */
export async function impact(
  session: Session,
  targets: readonly string[],
  { hosts, names = new NameMap() }: { readonly hosts?: string; readonly names?: NameMap } = {},
): Promise<ImpactJson> {
  const whatIf = await whatIfOf(session, names, true);
  const resolver = new TargetResolver(whatIf.capture.topology, names);
  const job = hosts === undefined ? undefined : resolver.hostList(hosts);
  if (job?.unknown.length) throw resolver.unknownError(job.unknown);
  return impactJson(impactOf(whatIf, outageOfWords(whatIf, targets), job?.found), whatIf);
}

/** The single points of failure, as `ibtool impact --json` prints them when it has no target. */
export async function failurePoints(
  session: Session,
  { names = new NameMap() }: { readonly names?: NameMap } = {},
): Promise<FailurePointsJson> {
  const whatIf = await whatIfOf(session, names, false);
  return failurePointsJson(failurePointsOf(whatIf), whatIf);
}
