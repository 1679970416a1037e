/** The QoS settings of a subnet: the tables that ports have in common, the odd ones out, and the SLs in use. */
import { append, distinct, memoized } from "../../base/collections.ts";
import { NodeType } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import type { Capture } from "../capture/capture.ts";
import { PARTITION_BITS } from "../counters/membership.ts";
import { storedGroups } from "../sources/groups.ts";
import { storedPKeys } from "../sources/partitions.ts";
import { arbitrationBlocksInUse, dataPorts, dataVls, hasQosTables, qosRole } from "../sources/qos.ts";
import { storedPaths } from "../sources/stored_paths.ts";
import { type Arbitration, askedExits, storedArbitration, storedSl2vlTo } from "../sources/stored_qos.ts";
import type { FabricPort } from "../topology/topology.ts";
import { arbitrationText } from "./wording.ts";

const QOS_TABLES = ["SL2VL", "VL arbitration"] as const;
export type QosTable = typeof QOS_TABLES[number];

/** What was read of the tables that govern what a port sends. */
export interface PortQos {
  readonly port: FabricPort;
  /** The different SL2VL tables, of all the ports that packets may have entered by. */
  readonly sl2vl: readonly (readonly number[])[];
  readonly arbitration?: Arbitration;
  /** Whether every table of the port was read. */
  readonly isWhole: boolean;
}

/** One content of a table, and the ports that have it. */
export interface QosVariant {
  /** As opensm.conf has it. */
  readonly text: string;
  readonly ports: readonly FabricPort[];
  /** Most of their peers have another. */
  readonly isOdd: boolean;
}

/** One table of the ports of one role. The commonest variant comes first. */
export interface QosProfile {
  readonly table: QosTable;
  /** Such as `switch ports to hosts`. */
  readonly role: string;
  readonly vls: number;
  readonly variants: readonly QosVariant[];
}

/** Fewer peers than this that agree are no standard for others. */
const QUORUM = 2;

export function qosOfPorts(capture: Capture): PortQos[] {
  return capture.topology.nodes.flatMap((node) => {
    const ports = dataPorts(node);
    // A switch has a table for each pair of ports, of which few have been read.
    const asked = node.isSwitch ? askedExits(capture, node) : undefined;
    return ports.map((port): PortQos => {
      const isUnread = asked?.has(port.number) === false && hasQosTables(port);
      const tables = isUnread ? [] : storedSl2vlTo(capture, port);
      const arbitration = storedArbitration(capture, port);
      const hasAllMaps = !hasQosTables(port) || tables.length >= (node.isSwitch ? ports.length - 1 : 1);
      return {
        port,
        sl2vl: distinct(tables.map(({ vls }) => vls)),
        arbitration,
        isWhole: hasAllMaps && (arbitration !== undefined || arbitrationBlocksInUse(port).length === 0),
      };
    });
  });
}

/** Equal tables are the same array. */
const sl2vlText = memoized((vls: readonly number[]) => vls.join());

export function textsOf({ sl2vl, arbitration }: PortQos, table: QosTable): string[] {
  if (table === "SL2VL") return sl2vl.map(sl2vlText);
  return arbitration ? [arbitrationText(arbitration)] : [];
}

function roleText({ node, peer }: FabricPort): string {
  if (!node.isSwitch) return node.type === NodeType.Router ? "routers" : "adapters";
  return peer!.node.isSwitch ? "switch ports to switches" : "switch ports to hosts";
}

/** torus-2QoS maps SLs by the direction in which a packet goes, so that most switches hold several tables. */
function variesByDirection(peers: readonly PortQos[]): boolean {
  const switches = [...Map.groupBy(peers, ({ port }) => port.node).values()];
  const varied = switches.filter((own) => distinct(own.flatMap(({ sl2vl }) => sl2vl)).length > 1);
  return peers[0].port.peer!.node.isSwitch && varied.length >= QUORUM && 2 * varied.length > switches.length;
}

function profileOf(table: QosTable, peers: readonly PortQos[]): QosProfile {
  const byText = new Map<string, FabricPort[]>();
  for (const peer of peers) for (const text of textsOf(peer, table)) append(byText, text, peer.port);
  const ranked = [...byText].sort(([a, ours], [b, theirs]) =>
    theirs.length - ours.length || (a < b ? -1 : 1)
  );
  const [[, usual]] = ranked;
  const hasStandard = usual.length >= QUORUM && 2 * usual.length > peers.length &&
    !(table === "SL2VL" && variesByDirection(peers));
  return {
    table,
    role: roleText(usual[0]),
    vls: dataVls(usual[0]),
    variants: ranked.map(([text, ports]) => ({ text, ports, isOdd: hasStandard && ports !== usual })),
  };
}

export function qosProfiles(all: readonly PortQos[]): QosProfile[] {
  return QOS_TABLES.flatMap((table) => {
    const isRead = ({ sl2vl, arbitration }: PortQos): boolean =>
      table === "SL2VL" ? sl2vl.length > 0 : arbitration !== undefined;
    const read = all.filter((own) => isRead(own) && hasQosTables(own.port));
    return Array.from(
      Map.groupBy(read, ({ port }) => qosRole(port)).values(),
      (peers) => profileOf(table, peers),
    )
      .sort((a, b) => a.role < b.role ? -1 : Number(a.role > b.role));
  });
}

/** The SLs that traffic is known to use. */
export class LevelsInUse {
  /** By SL: the partitions whose paths or groups have it. */
  readonly partitions = new Map<number, Set<number>>();

  constructor(readonly capture: Capture) {
    for (const { sl, pkey } of [...storedPaths(capture), ...storedGroups(capture)]) {
      this.partitions.set(sl, (this.partitions.get(sl) ?? new Set()).add(pkey & PARTITION_BITS));
    }
  }

  /** SL 0 always counts: MPI and NCCL use it without asking the SA. A host's link carries only its own partitions. */
  at(port: FabricPort): number[] {
    const host = port.ends.find(({ node }) => !node.isSwitch);
    const keys = host && storedPKeys(this.capture, host);
    const ofPartitions = [...this.partitions].filter(([, partitions]) =>
      keys?.some((key) => partitions.has(key & PARTITION_BITS)) ?? true
    );
    const toSm = host ? [PortInfo.fields.smSl.get(host.info)] : [];
    return distinct([0, ...toSm, ...ofPartitions.map(([sl]) => sl)]);
  }
}
