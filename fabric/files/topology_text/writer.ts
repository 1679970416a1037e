/** The text of ibnetdiscover. */
import { hex } from "../../../base/text.ts";
import { NodeType } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import type { Chassis, Grouping } from "../../cabling/chassis/chassis.ts";
import { isXsigo, xsigoKind } from "../../cabling/chassis/xsigo.ts";
import { activeSpeed, activeWidth } from "../../topology/link.ts";
import { NameMap } from "../../naming/name_map.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";

export interface TopologyTextOptions {
  readonly names?: NameMap;
  /** Add the raw speed, width and VL codes to each link. */
  readonly full?: boolean;
  readonly grouping?: Grouping;
  /** State this count of MADs, and the greatest number of hops. */
  readonly madCount?: number;
}

const KINDS: Readonly<Record<number, { letter: string; word: string } | undefined>> = {
  [NodeType.Adapter]: { letter: "H", word: "Ca" },
  [NodeType.Switch]: { letter: "S", word: "Switch" },
  [NodeType.Router]: { letter: "R", word: "Rt" },
};

export function typeWord(node: FabricNode): string {
  return KINDS[node.type]?.word ?? "???";
}

/** `4x` and `HDR`. */
export function linkWords(port: FabricPort): [width: string, speed: string] {
  const { lanes } = activeWidth(port);
  return [lanes ? `${lanes}x` : "??", activeSpeed(port).name ?? "???"];
}

/** What follows the `#` on a switch's own line. */
export function switchComment(node: FabricNode, label: string): string {
  return `"${label}" ${node.hasEnhancedPort0 ? "enhanced" : "base"} port 0 lid ${node.lid} lmc ${node.lmc}`;
}

function idOf(node: FabricNode): string {
  return `"${KINDS[node.type]?.letter ?? "?"}-${hex(node.guid, 16)}"`;
}

/** The local time as C's `ctime` spells it. */
function timeText(now: Date): string {
  const [weekday, month, , year, clock] = now.toString().split(" ");
  return `${weekday} ${month} ${String(now.getDate()).padStart(2)} ${clock} ${year}`;
}

export class TopologyWriter {
  readonly #names: NameMap;

  constructor(readonly options: TopologyTextOptions = {}) {
    this.#names = options.names ?? new NameMap();
  }

  /** The whole file, a node at a time. */
  *file(topology: Topology): Generator<string> {
    const { grouping, madCount } = this.options;
    const { origin, maxHops } = topology;
    yield `#\n# Topology file: generated on ${timeText(new Date())}\n#\n`;
    if (madCount !== undefined) {
      yield `# Reported max hops discovered: ${maxHops}\n# Total MADs used: ${madCount}\n`;
    }
    yield `# Initiated from node ${hex(origin.guid, 16)} port ${hex(origin.portGuid, 16)}\n`;
    if (grouping) {
      const firstByNumber = new Map(
        grouping.chassis.toReversed().map((chassis) => [chassis.number, chassis]),
      );
      for (const chassis of grouping.chassis) {
        if (chassis.number) yield this.#chassis(chassis, firstByNumber.get(chassis.number)!.guid);
      }
      yield "\nNon-Chassis Nodes\n";
    }
    for (const type of [NodeType.Switch, NodeType.Adapter, NodeType.Router]) {
      for (const node of topology.ofType(type)) {
        if (!grouping?.chassisOf.get(node)?.number) yield this.node(node);
      }
    }
  }

  /** A node with its cables. `prefix` starts each line. */
  node(node: FabricNode, prefix = "", chassisName?: string): string {
    return this.ids(node, prefix, chassisName) + this.title(node, prefix) +
      node.externalPorts.map((port) => this.port(port, prefix)).join("");
  }

  /** The lines above a node's own. */
  ids(node: FabricNode, prefix = "", chassisName?: string): string {
    const { grouping } = this.options;
    const chassis = grouping?.chassisOf.get(node);
    let system = node.systemGuid ? `${prefix}sysimgguid=0x${hex(node.systemGuid)}` : "";
    if (chassis?.number) {
      const slot = xsigoKind(node.guid) === "target" && node.ports[1]?.peer?.number;
      system += `\t\t# Chassis ${chassis.number}${chassisName === undefined ? "" : ` (${chassisName})`}${
        slot ? ` slot ${slot}` : ""
      }`;
    }
    let own = `${prefix}${typeWord(node).toLowerCase()}guid=0x${hex(node.guid)}${
      node.isSwitch ? `(${hex(node.portGuid)})` : ""
    }`;
    if (grouping && node.isSwitch) {
      const board = chassis && grouping.boards.get(node);
      own += `\t# ${board?.model ? board.model + " " : ""}${
        board?.role ? `${board.role} ${board.slot} Chip ${board.chip}` : ""
      }`;
    }
    return `\n${prefix}vendid=0x${hex(node.vendorId)}\n${prefix}devid=0x${hex(node.deviceId)}\n${
      system && system + "\n"
    }${own}\n`;
  }

  /** A node's own line. An adapter's keeps its description even where the name map has another. */
  title(node: FabricNode, prefix = ""): string {
    const comment = node.isSwitch
      ? switchComment(node, this.#names.label(node))
      : `"${node.asciiDescription}"${
        this.options.grouping && xsigoKind(node.guid) === "host" ? " (scp)" : ""
      }`;
    return `${prefix}${typeWord(node)}\t${node.portCount} ${idOf(node)}\t\t# ${comment}\n`;
  }

  /** Empty for a port with no known peer. */
  port(port: FabricPort, prefix = ""): string {
    const { peer, node, info } = port;
    if (!peer) return "";
    const external = ({ externalNumber }: FabricPort): string =>
      this.options.grouping && externalNumber ? `[ext ${externalNumber}]` : "";
    const { speedActive, widthActive, vlCap } = PortInfo.fields;
    const far = `${idOf(peer.node)}[${peer.number}]${external(peer)}`;
    const peerGuid = peer.node.isSwitch ? "" : `(${hex(peer.guid)}) `;
    const link = `"${this.#names.label(peer.node)}" lid ${peer.lid} ${linkWords(port).join("")}` +
      (this.options.full
        ? ` s=${speedActive.get(info)} w=${widthActive.get(info)} v=${vlCap.get(info)}`
        : "");
    if (!node.isSwitch) {
      return `${prefix}[${port.number}](${hex(port.guid)}) \t${far}${
        peerGuid && " " + peerGuid
      }\t\t# lid ${port.lid} lmc ${port.lmc} ${link}\n`;
    }
    const kind = xsigoKind(peer.guid);
    const host = kind === "host" ? " (scp)" : "";
    const xsigo = kind === "target" ? ` slot ${port.number}` : host;
    return `${prefix}[${port.number}]${external(port)}\t${far}${peerGuid}\t\t# ${link}${xsigo}\n`;
  }

  #chassis({ number, spines, lines, others }: Chassis, guid: bigint): string {
    const hostNames = others.filter((node) => isXsigo(guid) && xsigoKind(node.guid) === "host").map((node) =>
      node.asciiDescription
    );
    const section = (title: string, nodes: readonly FabricNode[]): string =>
      `\n# ${title}${nodes.map((node) => this.node(node, "", hostNames.at(-1))).join("")}`;
    return `\nChassis ${number}${guid ? ` (guid 0x${hex(guid)})` : ""}\n` +
      hostNames.map((name) => `Hostname: ${name}\n`).join("") +
      section("Spine Nodes", spines) + section("Line Nodes", lines) +
      section("Chassis Switches", others.filter((node) => node.isSwitch)) +
      section("Chassis CAs", others.filter((node) => node.type === NodeType.Adapter));
  }
}
