/** Fabrics with faults planted in them, and what `check` makes of those. */
import { isFault } from "../../diagnosis/severity.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { diagnose } from "../../fabric/check/diagnose.ts";
import type { CheckSettings } from "../../fabric/check/evidence.ts";
import { configure } from "../../fabric/files/sample/configure.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology/topology.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { FabricBuilder } from "./fabrics.ts";

/** Leaves `leaf0`... with hosts `hostL-N mlx5_0` from port 1, and two cables to each spine from port 17. */
export function twoLevels(leaves = 4, spines = 2, hosts = 8): FabricBuilder {
  const fabric = new FabricBuilder(), first = fabric.add("Ca", "host0-0 mlx5_0", 1);
  const tops = Array.from({ length: spines }, (_, spine) => fabric.add("Switch", `spine${spine}`, 24));
  for (let leaf = 0; leaf < leaves; leaf++) {
    const node = fabric.add("Switch", `leaf${leaf}`, 24);
    for (let host = 0; host < hosts; host++) {
      fabric.cable(
        leaf + host ? fabric.add("Ca", `host${leaf}-${host} mlx5_0`, 1) : first,
        1,
        node,
        host + 1,
      );
    }
    for (let uplink = 0; uplink < 2 * spines; uplink++) {
      fabric.cable(node, 17 + uplink, tops[uplink >> 1], 2 * leaf + uplink % 2 + 1);
    }
  }
  return fabric;
}

/** Switches `ring0`... with one host each. */
export function ring(size: number): FabricBuilder {
  const fabric = new FabricBuilder();
  const switches = Array.from({ length: size }, (_, index) => {
    const host = fabric.add("Ca", `host${index} mlx5_0`, 1), node = fabric.add("Switch", `ring${index}`, 4);
    fabric.cable(host, 1, node, 1);
    return node;
  });
  switches.forEach((node, index) => fabric.cable(node, 2, switches[(index + 1) % size], 3));
  return fabric;
}

/** A healthy fabric in memory, with LIDs, routes, counters and partitions. */
export function healthyCapture(topology: FabricBuilder | string = twoLevels()): Capture {
  return configure(parseTopology(topology.toString(), "test"));
}

/** By the first word of its description. */
export function nodeOf({ topology }: Capture, name: string): FabricNode {
  return topology.nodes.find(({ description }) => description.split(" ")[0] === name)!;
}

export function portOf(capture: Capture, name: string, number = 1): FabricPort {
  return nodeOf(capture, name).ports[number]!;
}

/** Pulls a cable, and leaves the tables as they are. */
export function unplug(port: FabricPort): void {
  for (const end of [port, port.peer!]) {
    PortInfo.encode({ state: PortState.Down, physicalState: PhysicalState.Polling }, end.info);
    end.peer = undefined;
  }
}

export function diagnosisOf(
  capture: Capture,
  options: Partial<CheckSettings> = {},
): ReturnType<typeof diagnose> {
  return diagnose(capture, { names: new NameMap(), ...options });
}

export function faultKinds(capture: Capture, options?: Partial<CheckSettings>): string[] {
  return diagnosisOf(capture, options).findings.filter(isFault).map(({ kind }) => kind);
}
