/** A file that holds several fabrics, or a fabric and nodes that are cabled to nothing. */
import { counted } from "../../../base/text.ts";
import { islandsOf } from "../../topology/islands.ts";
import { check } from "../check.ts";
import { SEPARATE_FABRICS } from "./kinds.ts";

const SHOWN = 6;

export default check({
  name: "islands",
  kinds: [SEPARATE_FABRICS],
  // A live sweep reaches only the part that it starts in.
  applies: ({ live, topology }) => !live && islandsOf(topology).length > 1,
  run({ topology, names }, findings): void {
    const islands = islandsOf(topology);
    if (islands.length < 2) return;
    if (topology.gaps.some(({ kind }) => kind === "not-captured")) {
      return findings.cannotRun("the file leaves out nodes, which may join its parts");
    }
    const landmarks = islands.map((nodes) => nodes.find(({ isSwitch }) => isSwitch) ?? nodes[0]);
    findings.report({
      kind: SEPARATE_FABRICS,
      severity: "warning",
      title: `The file holds ${islands.length} separate fabrics, which no link joins`,
      nodes: landmarks,
      evidence: islands.slice(0, SHOWN).map((nodes, index) =>
        `The one with ${names.node(landmarks[index])} has ${counted(nodes.length, "node")}.`
      ),
      measurements: islands.map((nodes, index) => ({
        name: "nodes",
        value: nodes.length,
        where: landmarks[index],
      })),
      action:
        "If they are meant to be separate subnets, check a file of each. Otherwise look for the links between them.",
    });
  },
});
