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
  const { number, nodes, ports, related } = finding;
  const linked = new Set(ports.map(({ node }) => node));
  const others = nodes.filter((node) => !linked.has(node)).flatMap((node) => node.ports);
  const name = `Finding ${number} of ${fabric.findings.length}`;
  return { name, finding, nodes, cables: ports, rows: [...new Set([...ports, ...related, ...others])] };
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

/** What to say of an address that picks out nothing, as one from another report does. */
export function complaintAbout(id: string, { findings }: ShownFabric): string | undefined {
  const [, number] = /^finding-(\d+)$/.exec(id) ?? [];
  if (number) {
    return `This report has no finding ${number}; it has ${findings.length}. The link may be from another report.`;
  }
  return id.startsWith("node-")
    ? "This report has no such node. The link may be from another report."
    : undefined;
}

/** Undefined for the whole fabric. */
export function selectionAt(id: string, fabric: ShownFabric): Selected | undefined {
  const finding = fabric.findings.find((finding) => finding.id === id);
  if (finding) return ofFinding(finding, fabric);
  const node = fabric.nodes.find((node) => node.id === id);
  return node && ofNode(node);
}
