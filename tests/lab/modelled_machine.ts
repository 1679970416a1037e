/** A made-up machine that is cabled to the built-in model, so that the C tools can read what ibsim lacks. */
import { hex } from "../../base/text.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import {
  DIRECTED_SUBNET_MANAGEMENT,
  PERFORMANCE,
  SUBNET_ADMINISTRATION,
  SUBNET_MANAGEMENT,
} from "../../mad/wire/classes.ts";
import { FakeMachine, type Sent } from "./fake_sysfs.ts";

const CLASSES = [SUBNET_MANAGEMENT, DIRECTED_SUBNET_MANAGEMENT, SUBNET_ADMINISTRATION, PERFORMANCE];

export function modelOf(topology: { toString(): string }): FabricModel {
  return new FabricModel({
    topology: parseTopology(String(topology), "test"),
    attributes: new AttributeStore(),
  });
}

/** A port of the node with that description, whose bytes a test may change. */
export function portOf(model: FabricModel, description: string, number: number): FabricPort {
  return model.capture.topology.nodes.find((node) => node.description === description)!.ports[number]!;
}

/** The model's reply, or nothing if it gives none. */
export function modelAnswer(
  model: FabricModel,
  { mad, lid, qp, sl, pkeyIndex }: Sent,
): Uint8Array | undefined {
  model.send(CLASSES.find(({ id }) => id === mad[1])!, mad, { lid, qp, qkey: 0, sl, pkeyIndex }, 1);
  const reply = model.receive(0)!;
  return reply.status ? undefined : reply.mad;
}

export async function machineOn(model: FabricModel): Promise<FakeMachine> {
  const { lid, smLid, number } = model.port;
  const machine = await FakeMachine.create([{
    name: "mlx5_0",
    guid: model.capture.topology.origin.guid,
    ports: { [number]: { lid: `0x${hex(lid)}`, sm_lid: `0x${hex(smLid)}` } },
  }]);
  machine.answer = (sent) => modelAnswer(model, sent);
  return machine;
}
