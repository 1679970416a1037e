/** Multi-plane (XDR) ports that have lost a plane. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { isHost } from "../../topology/roles.ts";
import { isPlane } from "../../topology/planes.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import { fewOrAll } from "../grouping.ts";
import { LOST_PLANE } from "./kinds.ts";

/** Each multi-plane adapter port, by its first plane. */
function multiPlanePorts({ links }: Evidence): FabricPort[] {
  const ends = links.filter(isPlane).flatMap((link) => link.ends);
  return distinct(ends.filter(({ node }) => isHost(node) && node.portCount > 1).map((end) => end.planes[0]));
}

function linkedPlanes(port: FabricPort): FabricPort[] {
  return port.planes.filter(({ peer }) => peer);
}

/** An adapter's ports are shared evenly between its cables, each of which has a port GUID. */
function expectedPlanes({ node }: FabricPort): number {
  return Math.floor(node.portCount / distinct(node.externalPorts.map(({ guid }) => guid)).length);
}

export default check({
  name: "planes",
  kinds: [LOST_PLANE],
  applies: ({ links }) => links.some(isPlane),
  run(evidence, findings): void {
    const { names } = evidence;
    const ports = multiPlanePorts(evidence);
    // Adapters forward nothing, so a scan stays in the plane that it starts in, unless switches join the planes.
    if (ports.every((port) => linkedPlanes(port).length === 1)) {
      if (evidence.links.some(isPlane)) {
        findings.missed("the scan saw one plane of a multi-plane fabric, and not the others");
      }
      return;
    }
    const short = ports.filter((port) =>
      linkedPlanes(port).length < expectedPlanes(port) && !findings.causeIn(port.node)
    );
    for (const group of fewOrAll(short)) {
      const [first] = group;
      const note = (port: FabricPort): string =>
        `linked on ${counted(linkedPlanes(port).length, "plane")} of ${expectedPlanes(port)}: ` +
        linkedPlanes(port).map(({ number }) => number).join(", ");
      findings.report({
        kind: LOST_PLANE,
        severity: "warning",
        title: group.length > 1
          ? `${group.length} multi-plane ports have lost a plane`
          : `${names.node(first.node)} has ${linkedPlanes(first).length} of its ${
            expectedPlanes(first)
          } planes`,
        links: group.map((port) => ({ port: linkedPlanes(port)[0], note: note(port) })),
        evidence: [
          `${ports.length - short.length} of the ${ports.length} multi-plane ports have all their planes.`,
        ],
        measurements: group.map((port) => ({
          name: "planes",
          value: linkedPlanes(port).length,
          limit: expectedPlanes(port),
          where: port,
        })),
        action: group.length > 1
          ? "If they lack the same plane, look at the switch chip that carries it. Otherwise clean and reseat each cable."
          : "One cable carries all the planes: clean and reseat it at both ends, and then replace it.",
      });
    }
  },
});
