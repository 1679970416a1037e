/** The commands' own resolver, on a topology made from the page's rows. What is missing can be named too. */
import { NodeInfo, NodeType } from "../../../../mad/attributes/node.ts";
import { PortInfo } from "../../../../mad/attributes/port_info.ts";
import { NameMap } from "../../../naming/name_map.ts";
import { type Target, TargetResolver } from "../../../naming/targets.ts";
import { parseDescription } from "../../../topology/description.ts";
import { FabricNode, Topology } from "../../../topology/topology.ts";
import type { ShownFabric, ShownNode, ShownPort } from "./data.ts";

const encoder = new TextEncoder();

function guessedType({ description }: ShownNode): number {
  return parseDescription(description).host === undefined ? NodeType.Switch : NodeType.Adapter;
}

function nodeOf(shown: ShownNode): FabricNode {
  const { guid, vendorId, deviceId, ports } = shown;
  const nodeType = shown.type || guessedType(shown);
  const numPorts = Math.min(255, Math.max(shown.portCount, ...ports.map(({ number }) => number)));
  const node = new FabricNode(
    NodeInfo.encode({ nodeGuid: BigInt(guid), nodeType, numPorts, vendorId, deviceId }),
  );
  node.descriptionBytes = encoder.encode(shown.description);
  for (const { number, label, lmc, cells } of ports) {
    if (number === 0 || number > numPorts || node.ports[number]) continue;
    const port = node.port(number, BigInt(cells.guid));
    port.label = label || undefined;
    const endPort = node.isSwitch ? node.port(0, port.guid) : port;
    if (cells.lid && !endPort.isRead) endPort.info = PortInfo.encode({ lid: Number(cells.lid), lmc });
  }
  return node;
}

export class RowResolver extends TargetResolver {
  readonly #shown: ReadonlyMap<FabricNode, ShownNode>;

  constructor(fabric: ShownFabric) {
    const shown = new Map(fabric.nodes.map((node) => [nodeOf(node), node]));
    const nodes = [...shown.keys()];
    const mapped = fabric.nodes.filter(({ mappedName }) => mappedName !== "");
    const names = new NameMap(new Map(mapped.map(({ guid, mappedName }) => [BigInt(guid), mappedName])));
    super(new Topology(nodes, nodes[0], 0), names);
    this.#shown = shown;
  }

  rowsOf({ nodes, port }: Target): ShownPort[] {
    const rows = nodes.flatMap((node) => this.#shown.get(node)!.ports);
    return port ? rows.filter((row) => port.planes.some(({ number }) => number === row.number)) : rows;
  }
}
