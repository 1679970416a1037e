/** A model whose ports have 64-bit error counters, and count as real switches and adapters do. */
import type { Capture } from "../../fabric/capture/capture.ts";
import { CEILINGS } from "../../fabric/counters/reading.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import {
  ALL_PORTS,
  PerformanceClassPortInfo,
  PortCounters,
  PortCountersExtended,
} from "../../mad/attributes/counters.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { healthyCapture } from "./health.ts";

/** What a device makes of a true count in its 64-bit counter. ConnectX-7 adapters have shown both faults. */
export const Wide = {
  counts: (count: bigint) => count,
  staysZero: () => 0n,
  goesNegative: (count: bigint) => BigInt.asUintN(64, -count),
};

export class ModernFabric {
  readonly capture: Capture;
  readonly model: FabricModel;

  constructor(topology?: Parameters<typeof healthyCapture>[0]) {
    this.capture = healthyCapture(topology);
    const { attributes, topology: { nodes } } = this.capture;
    for (const node of nodes) {
      PerformanceClassPortInfo.encode({ capabilityMask2: 2 }, attributes.get(node, PerformanceClassPortInfo));
      for (const attribute of node.isSwitch ? [PortCounters, PortCountersExtended] : []) {
        attributes.set(node, attribute, { port: ALL_PORTS }, attribute.encode({ portSelect: ALL_PORTS }));
      }
    }
    this.model = new FabricModel(this.capture);
  }

  open = (): MadClient => new MadClient(this.model, { readOnly: true });

  /** Sets a port's true count, and its switch's sums. */
  count({ node, number }: FabricPort, name: string, count: number, wide = Wide.counts): void {
    const bytes = (attribute, port) => this.capture.attributes.get(node, attribute, { port });
    PortCounters.encode({ [name]: Math.min(count, CEILINGS[name]) }, bytes(PortCounters, number));
    PortCountersExtended.encode({ [name]: wide(BigInt(count)) }, bytes(PortCountersExtended, number));
    if (!node.isSwitch) return;
    const sum = (attribute) =>
      node.externalPorts.reduce(
        (sum, port) => sum + BigInt(attribute.field(name).get(bytes(attribute, port.number))),
        0n,
      );
    PortCounters.encode(
      { [name]: Math.min(Number(sum(PortCounters)), CEILINGS[name]) },
      bytes(PortCounters, ALL_PORTS),
    );
    PortCountersExtended.encode(
      { [name]: BigInt.asUintN(64, sum(PortCountersExtended)) },
      bytes(PortCountersExtended, ALL_PORTS),
    );
  }
}
