/** The lists that ibnetdiscover prints in place of a topology file. */
import { guidText, hex } from "../../../base/text.ts";
import type { WalkArrival } from "../../../fabric/discovery/classic_walk.ts";
import { linkWords, typeWord } from "../../../fabric/files/topology_text/writer.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricNode, FabricPort } from "../../../fabric/topology/topology.ts";
import { nodeTypeText } from "../../../mad/attributes/formats.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { pathText } from "../../../mad/wire/route.ts";
import { padNumber } from "../../core/output.ts";

const SHORT_TYPES: Readonly<Record<number, string>> = {
  [NodeType.Adapter]: "CA",
  [NodeType.Switch]: "SW",
  [NodeType.Router]: "RT",
};

/** For `--list`. */
export function nodeLine(node: FabricNode, names: NameMap): string {
  const type = node.type === NodeType.Router ? "Router" : typeWord(node);
  return `${type}\t : ${guidText(node.guid)} ports ${node.portCount} devid 0x${hex(node.deviceId)} ` +
    `vendid 0x${hex(node.vendorId)} "${names.label(node)}"\n`;
}

function endColumns({ node, lid, number, guid }: FabricPort): string {
  return `${SHORT_TYPES[node.type] ?? "??"} ${padNumber(lid, 5)} ${padNumber(number, 2)} ${guidText(guid)}`;
}

/** For `--ports`. */
export function portLines(node: FabricNode, names: NameMap): string {
  const name = `'${names.label(node)}'`;
  return node.externalPorts.reverse().map((port) => {
    const { peer } = port;
    const far = peer
      ? ` - ${endColumns(peer)} ( ${name} - '${names.label(peer.node)}' )`
      : " ".repeat(36) + name;
    return `${endColumns(port)} ${linkWords(port).join(" ")}${far}\n`;
  }).join("");
}

/** For `--show`, which prints only what the C tool's queries have told it by then. */
export function arrivalLine({ route, port, isNewNode, knewDescription, knewPort }: WalkArrival): string {
  const { node } = port;
  const lid = knewPort ? port.lid : 0;
  const lastLid = lid + (knewPort ? (1 << port.lmc) - 1 : 0);
  return `DR path slid 0; dlid 0; ${pathText(route)} -> ${isNewNode ? "new" : "known"} ${
    nodeTypeText(node.type)
  } ` +
    `{${hex(node.guid, 16)}} portnum ${node.isSwitch ? 0 : port.number} lid ${lid}-${lastLid} ` +
    `"${knewDescription ? node.asciiDescription : ""}"\n`;
}
