/** A modelled fabric that changes while it is being read. Packets that go by LID follow its forwarding tables. */
import type { Capture } from "../../fabric/capture/capture.ts";
import { configure } from "../../fabric/files/sample/configure.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { connectPorts, type FabricPort } from "../../fabric/topology/topology.ts";
import { PortCounters } from "../../mad/attributes/counters.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import { PERMISSIVE_LID } from "../../mad/wire/route.ts";
import type { FabricBuilder } from "./fabrics.ts";
import { FaultInjector, type Faults } from "./faults.ts";
import { nodeOf, portOf, unplug } from "./health.ts";

/** A fabric before a change, just after it, and once the subnet manager has answered it. */
export type Stages = readonly [before: Capture, changed: Capture, settled: Capture];

export class ChangingFabric {
  stage = 0;
  readonly #models: FabricModel[];

  constructor(readonly stages: readonly Capture[]) {
    this.#models = stages.map((capture) => new FabricModel(capture));
  }

  /** `beforeSend` may move `stage` on. It gets the number of MADs sent so far, and the time. */
  open(beforeSend: (sent: number, now: number) => void = () => {}, faults: Faults = {}): FaultInjector {
    const model = () => this.#models[this.stage];
    const inner: Transport = {
      port: model().port,
      send: (...args) => model().send(...args),
      receive: () => model().receive(0),
      listen() {},
      now: () => 0,
      [Symbol.dispose]() {},
    };
    return new FaultInjector(inner, {
      ...faults,
      drop: (sent, index) => {
        beforeSend(index, sent.at);
        const isLost = sent.to.lid !== PERMISSIVE_LID && !this.#isRouted(sent.to.lid);
        return isLost || faults.drop?.(sent, index) === true;
      },
    });
  }

  #isRouted(lid: number): boolean {
    const capture = this.stages[this.stage];
    const forwarding = new Forwarding(capture);
    const local = capture.topology.localPort!;
    const far = this.#models[this.stage].portAt(lid);
    return far !== undefined &&
      [forwarding.path(local, far), forwarding.path(far, local)].every(({ outcome }) =>
        outcome === "arrives"
      );
  }
}

export function setCounters(
  capture: Capture,
  { node, number }: FabricPort,
  values: Partial<PortCounters>,
): void {
  PortCounters.encode(values, capture.attributes.get(node, PortCounters, { port: number }));
}

type Chooser = (capture: Capture) => FabricPort[];

export const cableAt = (name: string, port: number): Chooser => (capture) => [portOf(capture, name, port)];
export const cablesOf = (name: string): Chooser => (capture) =>
  nodeOf(capture, name).externalPorts.filter(({ peer }) => peer);

function whole(fabric: FabricBuilder): Capture {
  return configure(parseTopology(String(fabric), "test"));
}

/** Routed without some cables. Nodes keep their LIDs, as they do under OpenSM. */
function without(fabric: FabricBuilder, choose: Chooser): Capture {
  const topology = parseTopology(String(fabric), "test");
  for (const port of choose({ topology } as Capture)) unplug(port);
  return configure(topology);
}

export function going(fabric: FabricBuilder, choose: Chooser): Stages {
  const changed = whole(fabric);
  for (const port of choose(changed)) unplug(port);
  return [whole(fabric), changed, without(fabric, choose)];
}

export function returning(fabric: FabricBuilder, choose: Chooser): Stages {
  const settled = whole(fabric);
  const changed = without(fabric, choose);
  for (const port of choose(settled)) {
    const ends = port.ends.map((end) => changed.topology.counterpart(end)!);
    connectPorts(ends[0], ends[1]);
    for (const [index, { info }] of ends.entries()) {
      info.set(port.ends[index].info);
      PortInfo.encode({ state: PortState.Initialize, physicalState: PhysicalState.LinkUp }, info);
    }
  }
  return [without(fabric, choose), changed, settled];
}

export function swappingLids(fabric: FabricBuilder, first: string, second: string): Stages {
  const swapped = (withTables: boolean): Capture => {
    const capture = whole(fabric);
    const [a, b] = [first, second].map((name) => portOf(capture, name));
    const lids = [a.lid, b.lid];
    PortInfo.encode({ lid: lids[1] }, a.info);
    PortInfo.encode({ lid: lids[0] }, b.info);
    capture.topology.forgetLids();
    for (const node of withTables ? capture.topology.switches : []) {
      const table = capture.attributes.table(node, LinearForwardingTable)!;
      [table[lids[0]], table[lids[1]]] = [table[lids[1]], table[lids[0]]];
    }
    return capture;
  };
  return [whole(fabric), swapped(false), swapped(true)];
}

export function resetting(fabric: FabricBuilder, name: string, port: number): Stages {
  const before = whole(fabric);
  setCounters(before, portOf(before, name, port), { symbolErrors: 900, linkDowned: 40 });
  return [before, whole(fabric), whole(fabric)];
}
