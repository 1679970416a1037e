/** The fabric as objects, from what page_data.ts packs. */
import { append } from "../../../../base/collections.ts";

export type FieldValue = string | number | boolean;

/** Records, field by field. A run is the place of a value, with its length if that is not 1. */
export type Packed = Record<string, { values: FieldValue[]; runs: (number | [number, number])[] }>;

export type NodeData = {
  /** For lists. */
  name: string;
  /** Empty but for a switch. */
  mapName: string;
  description: string;
  /** What the name map calls it, if anything. */
  mappedName: string;
  /** Empty for a node that is only named. */
  guid: string;
  type: number;
  portCount: number;
  vendorId: number;
  deviceId: number;
  host: string;
  isMissing: boolean;
};

export type PortRecord = {
  nodeIndex: number;
  /** -1 for none. */
  peerIndex: number;
  /** 0 where only a label is known. */
  number: number;
  label: string;
  lmc: number;
  isMissing: boolean;
};

export type PageData = {
  columns: string[];
  nodes: Packed;
  ports: Packed;
  /** The text of each column that has some, by its key in columns.ts. */
  cells: Packed;
  findings: { severity: string; nodeIndexes: number[]; portIndexes: number[]; relatedIndexes: number[] }[];
};

export interface ShownNode extends NodeData {
  /** Its address, as in anchors.ts. */
  readonly id: string;
  readonly ports: ShownPort[];
  readonly findings: ShownFinding[];
  /** All the adapters of its host; any other node stands alone. */
  machine: ShownNode[];
}

export interface ShownPort extends PortRecord {
  readonly node: ShownNode;
  readonly cells: Readonly<Record<string, string>>;
  readonly findings: ShownFinding[];
  peer?: ShownPort;
}

export interface ShownFinding {
  readonly id: string;
  readonly number: number;
  readonly severity: string;
  readonly nodes: ShownNode[];
  readonly ports: ShownPort[];
  /** Other ports to see beside it, which are not at fault. */
  readonly related: ShownPort[];
}

export interface ShownFabric {
  readonly columns: readonly string[];
  readonly nodes: readonly ShownNode[];
  readonly ports: readonly ShownPort[];
  readonly findings: readonly ShownFinding[];
}

function unpack<T extends Record<string, FieldValue>>(fields: Packed): T[] {
  const records: Record<string, FieldValue>[] = [];
  for (const [name, { values, runs }] of Object.entries(fields)) {
    let index = 0;
    for (const run of runs) {
      const [place, length] = Array.isArray(run) ? run : [run, 1];
      for (const end = index + length; index < end; index++) {
        records[index] ??= {};
        records[index][name] = values[place];
      }
    }
  }
  return records as T[];
}

export function fabricOf(data: PageData): ShownFabric {
  const nodes = unpack<NodeData>(data.nodes).map((node, index): ShownNode => ({
    ...node,
    id: `node-${index}`,
    ports: [],
    findings: [],
    machine: [],
  }));
  const cells = unpack<Record<string, string>>(data.cells);
  const ports = unpack<PortRecord>(data.ports).map((port, index): ShownPort =>
    Object.assign(port, { node: nodes[port.nodeIndex], cells: cells[index], findings: [] })
  );
  for (const port of ports) {
    port.peer = ports[port.peerIndex];
    port.node.ports.push(port);
  }
  const findings = data.findings.map(({ severity, nodeIndexes, portIndexes, relatedIndexes }, index) => ({
    id: `finding-${index + 1}`,
    number: index + 1,
    severity,
    nodes: nodeIndexes.map((at) => nodes[at]),
    ports: portIndexes.map((at) => ports[at]),
    related: relatedIndexes.map((at) => ports[at]),
  }));
  for (const finding of findings) {
    for (const place of [...finding.nodes, ...finding.ports]) place.findings.push(finding);
  }
  const hosts = new Map<string | ShownNode, ShownNode[]>();
  for (const node of nodes) {
    const machine = node.host || node;
    append(hosts, machine, node);
    node.machine = hosts.get(machine)!;
  }
  return { columns: data.columns, nodes, ports, findings };
}
