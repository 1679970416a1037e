/** The bundled sample: a made-up HDR cluster of two spines, four leaves and 24 hosts, with a few faults. */
import { hex } from "../../../base/text.ts";
import { ALL_PORTS, PortCounters, PortCountersExtended } from "../../../mad/attributes/counters.ts";
import { SmInfo, SmState, SwitchInfo } from "../../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../../mad/attributes/port_info.ts";
import { FIRST_MULTICAST_LID, MulticastForwardingTable } from "../../../mad/attributes/tables.ts";
import { GeneralInfo, MellanoxClassPortInfo } from "../../../mad/vendor/mellanox/attributes.ts";
import type { Capture } from "../../capture/capture.ts";
import type { AttributeStore } from "../../capture/store.ts";
import { PORTS_PER_MASK } from "../../routing/tables.ts";
import { terminalPorts } from "../../topology/roles.ts";
import { WIDTHS } from "../../topology/link.ts";
import type { FabricNode, FabricPort, Topology } from "../../topology/topology.ts";
import { parseTopology } from "../topology_text/reader.ts";
import { configure, setBroadcastGroups, setPKeys } from "./configure.ts";
import { equip } from "./equip.ts";
import { addLastDown, addUncorrectedErrors, darkenLane, dimLane } from "./physical_faults.ts";

const LEAVES = 4;
const SPINES = 2;
const HOSTS_PER_LEAF = 6;
const CABLES_PER_SPINE = 2;
const SWITCH_PORTS = 16;
const FIRST_UPLINK = 13;
const STORAGE_PARTITION = 0x8010;

function cabling(): Topology {
  const hosts = [
    "head-01",
    "head-02",
    "store-01",
    "store-02",
    ...Array.from(
      { length: LEAVES * HOSTS_PER_LEAF - 4 },
      (_, index) => `gpu-${String(index + 1).padStart(2, "0")}`,
    ),
  ];
  const node = (kind: "Ca" | "Switch", name: string, guid: number, cables: string[]): string =>
    `vendid=0x2c9\ndevid=${kind === "Ca" ? "0x101b" : "0xd2f0"}\n${kind.toLowerCase()}guid=0x0002c90300${
      hex(guid, 6)
    }\n` +
    `${kind} ${kind === "Ca" ? 1 : SWITCH_PORTS} "${name}" # "${name}"${
      kind === "Ca" ? "" : " enhanced port 0 lid 0 lmc 0"
    }\n${cables.join("")}\n`;
  const cable = (port: number, peer: string, peerPort: number): string =>
    `[${port}] "${peer}"[${peerPort}] # 4xHDR\n`;
  const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
  const text = [
    ...hosts.map((host, index) =>
      node("Ca", `${host} mlx5_0`, 0xc00010 + 0x10 * index, [
        cable(1, `leaf-${index % LEAVES + 1}`, Math.floor(index / LEAVES) + 1),
      ])
    ),
    ...range(LEAVES).map((leaf) =>
      node(
        "Switch",
        `leaf-${leaf + 1}`,
        0xb00010 + 0x10 * leaf,
        range(SPINES * CABLES_PER_SPINE).map((uplink) =>
          cable(
            FIRST_UPLINK + uplink,
            `spine-${uplink % SPINES + 1}`,
            leaf * CABLES_PER_SPINE + Math.floor(uplink / SPINES) + 1,
          )
        ),
      )
    ),
    ...range(SPINES).map((spine) => node("Switch", `spine-${spine + 1}`, 0xa00010 + 0x10 * spine, [])),
  ];
  return parseTopology(text.join(""), "sample");
}

export function sampleCapture(): Capture {
  const capture = configure(cabling());
  const { topology, attributes } = capture;
  const named = (name: string): FabricNode =>
    topology.nodes.find((node) => node.description.startsWith(name))!;
  const addErrors = ({ node, number }: FabricPort, errors: Partial<PortCounters>): void => {
    PortCounters.encode(errors, attributes.get(node, PortCounters, { port: number }));
  };

  const standby = named("head-02").ports[1]!;
  const { capabilityMask } = PortInfo.fields;
  capabilityMask.set(standby.info, capabilityMask.get(standby.info) | Capability.Sm);
  const smInfo = { guid: standby.guid, activityCount: 9_204, priority: 10, state: SmState.Standby };
  attributes.set(standby.node, SmInfo, { port: 1 }, SmInfo.encode(smInfo));
  for (const port of terminalPorts(topology.nodes).flatMap((port) => [port, port.peer!])) {
    setPKeys(attributes, port, [0xffff, STORAGE_PARTITION]);
  }
  setBroadcastGroups(topology, attributes, [0xffff, STORAGE_PARTITION]);
  for (const node of topology.nodes) {
    addFirmware(attributes, node, node.isSwitch ? [27, 2012, 1010] : [20, 39, 1002]);
    for (const port of node.externalPorts) if (port.peer) addTraffic(attributes, port);
    if (node.isSwitch) addBroadcastGroup(attributes, node, named("spine-1"));
  }

  // The faults: a cable with a dead lane, a dirty one, a loose one, a switch port that missed a change of
  // partitions, and an adapter that missed an update.
  const narrow = named("gpu-07").ports[1]!;
  for (const { info } of [narrow, narrow.peer!]) PortInfo.encode({ widthActive: WIDTHS[0].code }, info);
  addErrors(named("leaf-2").ports[14]!, { symbolErrors: 4817, rcvErrors: 312, linkErrorRecoveries: 3 });
  addErrors(named("gpu-12").ports[1]!.peer!, { linkDowned: 37, xmitDiscards: 58 });
  setPKeys(attributes, named("gpu-18").ports[1]!.peer!, [0xffff]);
  addFirmware(attributes, named("gpu-03"), [20, 31, 1014]);

  // The registers show the first three of those, and one more: a dirty connector that no counter shows yet.
  const equipped = equip(capture);
  darkenLane(equipped, narrow.peer!);
  addUncorrectedErrors(equipped, named("leaf-2").ports[14]!);
  addLastDown(equipped, named("gpu-12").ports[1]!.peer!);
  dimLane(equipped, named("leaf-4").ports[15]!);

  for (const node of topology.switches) addSums(attributes, node);
  return { ...equipped, takenAt: "2025-01-01T00:00:00.000Z" };
}

function addFirmware(attributes: AttributeStore, node: FabricNode, extendedFirmwareVersion: number[]): void {
  const psid = node.isSwitch ? "SAMPLE_SWITCH" : "SAMPLE_ADAPTER";
  const versions = { baseVersion: 1, classVersion: 1 };
  attributes.set(node, MellanoxClassPortInfo, {}, MellanoxClassPortInfo.encode(versions));
  attributes.set(
    node,
    GeneralInfo,
    {},
    GeneralInfo.encode({ deviceId: node.deviceId, psid, extendedFirmwareVersion }),
  );
}

/** What one end of a cable has sent, the other has received. */
function addTraffic(attributes: AttributeStore, port: FabricPort): void {
  const packetsFrom = ({ lid, number }: FabricPort): bigint =>
    BigInt(200 + (lid * 7919 + number * 104_729) % 1700) * 1_000_003n;
  const sent = packetsFrom(port);
  const received = packetsFrom(port.peer!);
  const WORDS_PER_PACKET = 811n;
  PortCountersExtended.encode({
    xmitData: sent * WORDS_PER_PACKET,
    rcvData: received * WORDS_PER_PACKET,
    xmitPackets: sent,
    rcvPackets: received,
    unicastXmitPackets: sent,
    unicastRcvPackets: received,
  }, attributes.get(port.node, PortCountersExtended, { port: port.number }));
  PortCounters.encode(
    { xmitData: 2 ** 32 - 1, rcvData: 2 ** 32 - 1, xmitPackets: Number(sent), rcvPackets: Number(received) },
    attributes.get(port.node, PortCounters, { port: port.number }),
  );
}

/** One group that all hosts are in, as IP over InfiniBand makes. Its tree takes each leaf's first uplink. */
function addBroadcastGroup(attributes: AttributeStore, node: FabricNode, root: FabricNode): void {
  SwitchInfo.encode({ multicastFdbTop: FIRST_MULTICAST_LID }, node.switchInfo);
  const inTree = ({ number, peer }: FabricPort): boolean =>
    peer !== undefined &&
    (!peer.node.isSwitch ||
      (node === root ? peer.number === FIRST_UPLINK : peer.node === root && number === FIRST_UPLINK));
  const mask = node.externalPorts.filter(inTree).reduce((mask, { number }) => mask | 1 << number, 0);
  for (const group of [0, 1]) {
    const portMasks = [mask >>> group * PORTS_PER_MASK & 0xffff];
    attributes.set(
      node,
      MulticastForwardingTable,
      { modifier: group << 28 },
      MulticastForwardingTable.encode({ portMasks }),
    );
  }
}

/** What a switch answers for all its ports together. A sum stops at all ones, as a counter does. */
function addSums(attributes: AttributeStore, node: FabricNode): void {
  for (const attribute of [PortCounters, PortCountersExtended]) {
    const sums = new Uint8Array(attribute.bytes);
    for (const key of Object.keys(attribute.fields)) {
      const field = attribute.field(key);
      const most = 2n ** BigInt(field.bits) - 1n;
      const sum = node.externalPorts.map(({ number }) =>
        field.get(attributes.get(node, attribute, { port: number })!)
      )
        .reduce<bigint>((sum, value) => sum + BigInt(value as number | bigint), 0n);
      const stopped = sum < most ? sum : most;
      field.set(sums, field.bits === 64 ? stopped : Number(stopped));
    }
    attribute.fields.portSelect.set(sums, ALL_PORTS);
    attributes.set(node, attribute, { port: ALL_PORTS }, sums);
  }
}
