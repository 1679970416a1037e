/** What an address picks out: its `rows` for the table, and its `nodes` and `cables` for the map. */
import type { ShownFabric, ShownFinding, ShownNode, ShownPort } from "./data.ts";

export interface Selected {
  readonly name: string;
  readonly finding?: ShownFinding;
  readonly nodes: readonly ShownNode[];
  readonly cables: readonly ShownPort[];
  readonly rows: readonly ShownPort[];
}

function ofFinding(finding: ShownFinding, fabric: ShownFabric): Selected {
  const { number, nodes, ports } = finding;
  const linked = new Set(ports.map(({ node }) => node));
  const others = nodes.filter((node) => !linked.has(node)).flatMap((node) => node.ports);
  const name = `Finding ${number} of ${fabric.findings.length}`;
  return { name, finding, nodes, cables: ports, rows: [...ports, ...others] };
}

/** An adapter brings the other rails of its host along. */
function ofNode({ name, host, machine }: ShownNode): Selected {
  const ports = machine.flatMap((node) => node.ports);
  const state = machine.every(({ isMissing }) => isMissing) ? " (missing)" : "";
  return {
    name: (machine.length > 1 ? host : name) + state,
    nodes: machine,
    cables: ports.filter(({ peer, findings, isMissing }) => peer || isMissing || findings.length),
    rows: ports,
  };
}

/** Undefined for the whole fabric. */
export function selectionAt(id: string, fabric: ShownFabric): Selected | undefined {
  const finding = fabric.findings.find((finding) => finding.id === id);
  if (finding) return ofFinding(finding, fabric);
  const node = fabric.nodes.find((node) => node.id === id);
  return node && ofNode(node);
}
