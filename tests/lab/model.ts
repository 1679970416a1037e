/** Clients of the built-in model, behind a fault injector. */
import { AttributeStore } from "../../fabric/capture/store.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { type ClientOptions, MadClient } from "../../mad/engine/client.ts";
import { FaultInjector, type Faults } from "./faults.ts";

export interface ModelLab {
  readonly model: FabricModel;
  readonly wire: FaultInjector;
  readonly mad: MadClient;
}

export function modelLab(
  topology: { toString(): string },
  faults: Faults = {},
  options: ClientOptions = {},
): ModelLab {
  const model = new FabricModel({
    topology: parseTopology(String(topology), "test"),
    attributes: new AttributeStore(),
  });
  const wire = new FaultInjector(model, faults);
  return { model, wire, mad: new MadClient(wire, options) };
}
