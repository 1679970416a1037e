/** The transceiver or cable in each port: what it is, and its temperature, voltage and light. */
import { LaneMapping, ModulePage } from "../../mad/vendor/mellanox/registers.ts";
import { source } from "../capture/source.ts";
import { forEachDevice } from "../physical/devices.ts";
import { STORED_REGISTERS } from "../physical/stored_registers.ts";

export const modules = source({
  name: "modules",
  title: "cables and optics",
  travelsByLid: true,
  isOptional: true,
  isOnDemand: true,
  stored: STORED_REGISTERS,
  gather: (gathering) =>
    forEachDevice(gathering, async (device) => {
      for (const [, local] of await device.localPorts()) {
        await device.read(ModulePage, local);
        await device.read(LaneMapping, local);
      }
    }),
});
