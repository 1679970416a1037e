/** Simulated vendor devices for a `--fabric` run. Run as a program, this is ibtool with them plugged in. */
import { dispatch } from "../../cli/dispatch.ts";
import type { FabricModel } from "../../fabric/model/model.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import { FROM_SOURCE } from "./process.ts";
import { plugVendorDevices, SimulatedDevice } from "./vendor_agents.ts";

export const WITH_DEVICES: readonly string[] = [
  ...FROM_SOURCE.slice(0, -1),
  new URL(import.meta.url).pathname,
];

/** The devices of LIDs 1 and 2 in `fixtures/clean.topo`. */
export class Devices {
  readonly leaf: SimulatedDevice = new SimulatedDevice();
  readonly host: SimulatedDevice = new SimulatedDevice();

  constructor() {
    this.leaf.info = { deviceId: 0xd2f0, firmwareMajor: 27, psid: "MT_{0063" };
    const board = this.leaf.space("vpd 160"), chassis = this.leaf.space("vpd 168");
    board.write(0x20, Uint8Array.of(2, 7, 9));
    board.write(0x3e, new TextEncoder().encode("MT2043X01234"));
    board.write(0x177, Uint8Array.of(1, 0, 0x01, 0x2c, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 0x2e, 0xe0));
    chassis.write(0x9e + 76, Uint8Array.of(3, 0, 0x17, 0x70));
  }

  readonly plug = (transport: Transport): Transport => {
    plugVendorDevices(transport as FabricModel, (node) => node.isSwitch ? this.leaf : this.host);
    return transport;
  };
}

if (import.meta.main) {
  const { stdout, stderr } = Deno;
  Deno.exit(await dispatch("ibtool", Deno.args, { stdout, stderr, wrapTransport: new Devices().plug }));
}
