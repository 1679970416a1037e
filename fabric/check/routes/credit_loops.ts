/** Routes that can deadlock. */
import { distinct } from "../../../base/collections.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import { findCreditLoop, type LoopStep } from "../../routing/credit_loop.ts";
import { managers } from "../../sources/managers.ts";
import { serviceLevels, storedServiceLevel } from "../../sources/service_levels.ts";
import { unicast } from "../../sources/unicast.ts";
import { adaptiveLines, adaptiveRoutingFor } from "./adaptive.ts";
import { check } from "../check.ts";
import { checkableRoutes } from "./checkable_routes.ts";

const CREDIT_LOOP = findingKind("credit-loop", { isCycle: true });

/** Routing engines such as lash and dfsssp break loops by giving routes different service levels (SLs). */
const WORDINGS = {
  certain: {
    severity: "critical",
    caveat: "",
    evidence: "Under load, each link can wait for the next, until packets are dropped.",
    action: "Route with an engine that avoids credit loops, such as updn or ftree (opensm -R).",
  },
  separated: {
    severity: "advice",
    caveat: ", unless VLs break it",
    evidence:
      "The SM gives these routes different SLs, as routing engines do when they break loops with VLs.",
    action:
      "Make sure that QoS is on, so that each SL has its own VL, and that applications use the SL that they are given.",
  },
  unread: {
    severity: "advice",
    caveat: ", unless SLs break it; they could not be read",
    evidence: "The SA did not give the SLs of these routes. Engines such as " +
      "lash and dfsssp leave such loops, and break them with VLs.",
    action: "Run the check again once the SA answers. Change no routing on this evidence.",
  },
} as const;

function wordingFor(
  loop: readonly LoopStep[],
  levels: readonly (number | undefined)[],
): typeof WORDINGS[keyof typeof WORDINGS] {
  const ONE_LANE = 1;
  if (distinct(levels.filter((level) => level !== undefined)).length > 1) return WORDINGS.separated;
  const hasOneLane = loop.every(({ port }) => PortInfo.fields.operationalVls.get(port.info) === ONE_LANE);
  return hasOneLane || !levels.includes(undefined) ? WORDINGS.certain : WORDINGS.unread;
}

export default check({
  name: "credit-loops",
  kinds: [CREDIT_LOOP],
  needs: [unicast],
  uses: () => [managers, serviceLevels],
  onDemand: adaptiveRoutingFor((finding) => finding.kind === CREDIT_LOOP.name && isFault(finding)),
  run(evidence, findings): void {
    const routes = checkableRoutes(evidence, findings);
    const loop = routes ? findCreditLoop(routes) : [];
    if (loop.length === 0) return;
    const levels = loop.map((step) => storedServiceLevel(evidence.capture, step));
    const wording = wordingFor(loop, levels);
    if (wording === WORDINGS.unread) findings.missed("the SLs of a credit loop could not be read");
    const switches = [...loop, loop[0]].map(({ port }) => evidence.names.node(port.node));
    findings.report({
      kind: CREDIT_LOOP,
      severity: wording.severity,
      title: `The routes form a credit loop of ${loop.length} links${wording.caveat}`,
      links: loop.map(({ port, slid, dlid }, index) => {
        const level = levels[index] === undefined ? "" : `, on SL ${levels[index]},`;
        return { port, note: `LID ${slid} to ${dlid}${level} goes on to the next` };
      }),
      evidence: [
        `The cycle: ${switches.join(" -> ")}. There may be others.`,
        "This assumes that all traffic between hosts shares one VL.",
        wording.evidence,
        ...adaptiveLines(
          evidence,
          loop.map(({ port }) => port.node),
          "the others were not examined for loops",
        ),
      ],
      action: wording.action,
    });
  },
});
