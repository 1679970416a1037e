/** The transceiver or cable in each port: what it is, and its temperature, voltage and light. */
import { LaneMapping, ModulePage } from "../../mad/vendor/mellanox/registers.ts";
import { registerSource } from "../physical/devices.ts";

export const modules = registerSource("modules", "cables and optics", "link", async (device) => {
  for (const [, local] of await device.localPorts()) {
    await device.read(ModulePage, local);
    await device.read(LaneMapping, local);
  }
});
