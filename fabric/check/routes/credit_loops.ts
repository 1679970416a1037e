/** Routes that can deadlock. Engines such as lash, dfsssp and torus-2QoS leave loops of links, and break them with VLs. */
import { distinct } from "../../../base/collections.ts";
import { counted, guidText } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { isFault, type Severity } from "../../../diagnosis/severity.ts";
import { findCreditLoop, type LoopStep } from "../../routing/credit_loop.ts";
import { managers } from "../../sources/managers.ts";
import { partitions } from "../../sources/partitions.ts";
import { allLidPairs, hostLidsBySwitch, serviceLevels } from "../../sources/service_levels.ts";
import { storedPath, storedPaths } from "../../sources/stored_paths.ts";
import { unicast } from "../../sources/unicast.ts";
import { followVls, type VlLoopStep } from "../../sources/vl_loops.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";
import { adaptiveLines, adaptiveRoutingFor } from "./adaptive.ts";
import { checkableRoutes } from "./checkable_routes.ts";

const CREDIT_LOOP = findingKind("credit-loop", { isCycle: true });

interface Verdict {
  readonly severity: Severity;
  readonly caveat?: string;
  readonly evidence: readonly string[];
  readonly action: string;
}

const SEPARATED: Verdict = {
  severity: "advice",
  caveat: "unless VLs break it",
  evidence: [
    "The SM gives these routes different SLs, as routing engines do when they break loops with VLs. " +
    "The SLs of the other routes, or the SL2VL tables, were not all read.",
  ],
  action:
    "Run `ibtool check --only credit-loops` on the live fabric, from a port that shares a partition with every host.",
};

const UNREAD: Verdict = {
  severity: "advice",
  caveat: "unless SLs break it; they could not be read",
  evidence: [
    "The SA did not give the SLs of these routes. Engines such as lash and dfsssp leave such loops, and break them with VLs.",
  ],
  action: "Run the check again once the SA answers. Change no routing on this evidence.",
};

function certain(loop: readonly VlLoopStep[]): Verdict {
  const levels = distinct(loop.flatMap(({ sl }) => sl ?? []));
  const harm = "Under load, each link can wait for the next, until packets are dropped.";
  if (levels.length > 1) {
    return {
      severity: "critical",
      evidence: [
        `The SM gives these routes ${levels.length} different SLs, but the SL2VL tables do not keep them apart.`,
        harm,
      ],
      action: "Give each SL that the routing engine uses a VL of its own: in opensm.conf, set `qos TRUE`, " +
        "and mend qos_sl2vl and max_op_vls.",
    };
  }
  const root = guidText(loop.map(({ port }) => port.node.guid).reduce((a, b) => a < b ? a : b));
  return {
    severity: "critical",
    evidence: [
      ...loop.some(({ vl }) => vl === undefined)
        ? ["This assumes that the routes, which share an SL, share one VL."]
        : [],
      harm,
    ],
    action:
      "Route with an engine that avoids credit loops (opensm -R). OpenSM falls back to minhop if ftree finds " +
      "no fat tree, or updn no root, as on a ring or a torus. Then give updn a root file (-a FILE) that lists " +
      `the top switches or, if there are none, one switch such as ${root}.`,
  };
}

function report(evidence: Evidence, findings: Findings, loop: readonly VlLoopStep[], verdict: Verdict): void {
  const switches = [...loop, loop[0]].map(({ port }) => evidence.names.node(port.node));
  findings.report({
    kind: CREDIT_LOOP,
    severity: verdict.severity,
    title: `The routes form a credit loop of ${loop.length} links${
      verdict.caveat ? `, ${verdict.caveat}` : ""
    }`,
    links: loop.map(({ port, slid, dlid, sl, vl }) => {
      const lanes = [sl === undefined ? [] : `SL ${sl}`, vl === undefined ? [] : `VL ${vl}`].flat().join(
        " and ",
      );
      return { port, note: `LID ${slid} to ${dlid}${lanes && `, on ${lanes},`} goes on to the next` };
    }),
    evidence: [
      `The cycle: ${switches.join(" -> ")}. There may be others.`,
      ...verdict.evidence,
      ...adaptiveLines(evidence, loop.map(({ port }) => port.node), "the others were not examined for loops"),
    ],
    action: verdict.action,
  });
}

function reportUnsettled(evidence: Evidence, findings: Findings, loop: readonly LoopStep[]): void {
  const steps = loop.map((step) => {
    const path = storedPath(evidence.capture, step);
    return { ...step, sl: typeof path === "object" ? path.sl : undefined };
  });
  const isSeparated = distinct(steps.flatMap(({ sl }) => sl ?? [])).length > 1;
  findings.missed(`the ${isSeparated ? "VLs" : "SLs"} of a credit loop could not be read`);
  report(evidence, findings, steps, isSeparated ? SEPARATED : UNREAD);
}

/** `ofLinks` is a loop that would form on one VL. */
function judge(evidence: Evidence, findings: Findings, ofLinks: readonly LoopStep[]): void {
  const { capture } = evidence;
  const first = followVls(capture, ofLinks);
  if (first.loop.length) return report(evidence, findings, first.loop, certain(first.loop));
  const answered = new Set(
    storedPaths(capture).flatMap(({ slid, dlid }) => slid === dlid ? [] : [slid, dlid]),
  );
  const all = hostLidsBySwitch(capture);
  // One host stands for a switch of which the SA said nothing, so that the lack shows.
  const asked = all.map((lids) => lids.filter((lid, index) => index === 0 || answered.has(lid)));
  const { loop, withoutSl, lacksTables } = followVls(capture, allLidPairs(asked.flat()));
  if (loop.length) return report(evidence, findings, loop, certain(loop));
  if (withoutSl || lacksTables) return reportUnsettled(evidence, findings, ofLinks);
  const unasked = all.flat().length - asked.flat().length;
  if (unasked) {
    findings.notLookedAt(
      `the SLs of the routes of ${counted(unasked, "LID")} (--only credit-loops asks for more)`,
    );
  }
}

export default check({
  name: "credit-loops",
  kinds: [CREDIT_LOOP],
  needs: [unicast],
  ofWholeFabric: "credit loops",
  uses: () => [managers, partitions, serviceLevels],
  onDemand: adaptiveRoutingFor((finding) => finding.kind === CREDIT_LOOP.name && isFault(finding)),
  run(evidence, findings): void {
    const routes = checkableRoutes(evidence, findings);
    const loop = routes ? findCreditLoop(routes) : [];
    if (loop.length) judge(evidence, findings, loop);
  },
});
