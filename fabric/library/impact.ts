import { InputError } from "../../base/errors.ts";
import type { Capture } from "../capture/capture.ts";
import type { Source } from "../capture/source.ts";
import { failurePointsOf } from "../impact/failure_points.ts";
import { type Impact, impactOf } from "../impact/impact.ts";
import { type FailurePointsJson, failurePointsJson, type ImpactJson, impactJson } from "../impact/json.ts";
import { outageOfTargets } from "../impact/outage.ts";
import { WhatIf } from "../impact/what_if.ts";
import { statesText } from "../naming/describe.ts";
import { NameMap } from "../naming/name_map.ts";
import { type Target, TargetResolver } from "../naming/targets.ts";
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

/** `words` name what fails, and `job` has the hosts of a job. */
export function impactOfWords(whatIf: WhatIf, words: readonly string[], job?: readonly Target[]): Impact {
  const { capture, names, cabling } = whatIf;
  const targets = new TargetResolver(capture.topology, names).ofWords(words);
  const idle = targets.find(({ port }) => port && !port.planes.some(({ peer }) => peer))?.port;
  if (idle) {
    const why = idle.isLinkUp
      ? "nothing answers beyond it, so what it carries cannot be known"
      : "it has no link";
    throw new InputError(`${names.port(idle)} is ${statesText(idle)}: ${why}`);
  }
  return impactOf(whatIf, outageOfTargets(targets, cabling), job);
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
  return impactJson(impactOfWords(whatIf, targets, job?.found), whatIf);
}

/** The single points of failure, as `ibtool impact --json` prints them when it has no target. */
export async function failurePoints(
  session: Session,
  { names = new NameMap() }: { readonly names?: NameMap } = {},
): Promise<FailurePointsJson> {
  const whatIf = await whatIfOf(session, names, false);
  return failurePointsJson(failurePointsOf(whatIf), whatIf);
}
