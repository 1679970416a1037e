// The fabric as objects, from what page_data.ts packs.

function unpack(fields) {
  const records = [];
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
  return records;
}

export function addTo(lists, key, value) {
  if (!lists.has(key)) lists.set(key, []);
  lists.get(key).push(value);
}

/** `id` is the address of a node or a finding, as in anchors.ts. */
export function fabricOf(data) {
  const nodes = unpack(data.nodes).map((node, index) => ({
    ...node,
    id: `node-${index}`,
    ports: [],
    findings: [],
  }));
  const ports = unpack(data.ports);
  for (const port of ports) {
    port.node = nodes[port.nodeIndex];
    port.peer = ports[port.peerIndex];
    port.findings = [];
    port.node.ports.push(port);
  }
  const findings = data.findings.map(({ severity, nodeIndexes, portIndexes }, index) => ({
    id: `finding-${index + 1}`,
    number: index + 1,
    severity,
    nodes: nodeIndexes.map((at) => nodes[at]),
    ports: portIndexes.map((at) => ports[at]),
  }));
  for (const finding of findings) {
    for (const place of [...finding.nodes, ...finding.ports]) place.findings.push(finding);
  }
  const hosts = new Map();
  for (const node of nodes) {
    const machine = node.host || node;
    addTo(hosts, machine, node);
    // All the adapters of its host; any other node stands alone.
    node.machine = hosts.get(machine);
  }
  return { columns: data.columns, nodes, ports, findings };
}
