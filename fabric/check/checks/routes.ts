/** Unicast routes that end nowhere, or loop. */
import { counted } from "../../../base/text.ts";
import { type RouteFault, type Routing, routingOf } from "../../routing/analysis.ts";
import type { CheckName } from "../finding.ts";
import { clusters, fewOrAll, some } from "../grouping.ts";
import type { Inquiry } from "../inquiry.ts";
import { lidOwners } from "./lids.ts";
import { statesText } from "./links.ts";

/** The findings after which the tables are expected to be out of date. */
const UPSETTING: readonly (CheckName | undefined)[] = ["silent", "sm", "guids", "links", "baseline"];
const RESWEEP = "Make the subnet manager route again (opensm does on SIGHUP)";

/** The routing, unless there is none to check. Says what of it could not be read. */
export function routingFor(inquiry: Inquiry): Routing | undefined {
  if (inquiry.topology.switches.length === 0) return void inquiry.cannotRun("no switch was found");
  const routing = routingOf(inquiry.evidence.capture);
  const { unread, destinations } = routing;
  if (destinations === 0) return void inquiry.cannotRun("no port is active and has a LID");
  if (unread.length) {
    inquiry.missed(
      `the forwarding table of ${some(unread.map((node) => inquiry.name(node)))} was not read in full`,
    );
  }
  return routing;
}

export function checkRoutes(inquiry: Inquiry): void {
  const faults = [...routingFor(inquiry)?.faults.values() ?? []].filter(({ node, ports }) =>
    ![inquiry.causeIn(node), ...ports.map((port) => inquiry.causeAt(port))]
      .some((cause) => UPSETTING.includes(cause?.check))
  );
  for (const [kind, alike] of Map.groupBy(faults, ({ kind }) => kind)) {
    // One lost cable or switch shows at all its ends, and one new host on every switch.
    const groups = kind === "dead-port" ? [alike] : clusters(alike, ({ node, lids }) => [node, ...lids]);
    for (const group of fewOrAll(groups)) report(inquiry, kind, group.flat());
  }
}

function report(inquiry: Inquiry, kind: RouteFault["kind"], faults: readonly RouteFault[]): void {
  const owners = lidOwners(inquiry.topology);
  const nodes = [...new Set(faults.map(({ node }) => node))];
  const routes = (fault: RouteFault): string => {
    const named = fault.lids.map((lid) => `LID ${lid} (${inquiry.name(owners.get(lid)![0].node)})`);
    return named.join(", ") + (fault.count > named.length ? ` and ${fault.count - named.length} more` : "");
  };
  const where = nodes.length > 1 ? `${nodes.length} switches` : `switch ${inquiry.name(nodes[0])}`;
  const affectsHosts = faults.some(({ affectsHosts }) => affectsHosts);
  const total = counted(faults.reduce((sum, { count }) => sum + count, 0), "entry", "entries");
  const { title, action } = {
    "no-entry": {
      title: `Routes end nowhere: ${where} ${nodes.length > 1 ? "lack" : "lacks"} ${total}`,
      action: `${RESWEEP}.`,
    },
    "dead-port": {
      title: `Routes end nowhere: ${total} of ${where} lead to a port that carries no data`,
      action: `If a cable or a switch was lost there, restore it. ${RESWEEP}.`,
    },
    "wrong-node": {
      title: `Routes end at the wrong node: ${total} of ${where}`,
      action: `${RESWEEP}, and see whether cables have moved.`,
    },
    "loop": {
      title: `Routes loop through ${where}`,
      action: `${RESWEEP}, and look for a second subnet manager.`,
    },
  }[kind];
  const portless = faults.filter(({ ports }) => ports.length === 0);
  const lacks = kind === "no-entry" ? "has no entry" : "names a port that it does not have";
  inquiry.report({
    kind: {
      "no-entry": "missing-route",
      "dead-port": "dead-route",
      "wrong-node": "misdirected-route",
      loop: "routing-loop",
    }[kind],
    severity: affectsHosts ? "critical" : kind === "no-entry" ? "advice" : "warning",
    title,
    links: faults.flatMap((fault) =>
      fault.ports.map((port) => ({
        port,
        note: `${kind === "dead-port" ? `${statesText(port)}, but is ` : ""}the way to ${routes(fault)}`,
      }))
    ),
    nodes: portless.map(({ node }) => node),
    evidence: [
      ...portless.slice(0, 4).map((fault) => `${inquiry.name(fault.node)} ${lacks} for ${routes(fault)}.`),
      affectsHosts ? "Packets on these routes never arrive." : "No traffic between hosts comes this way.",
    ],
    action,
  });
}
