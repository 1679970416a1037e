/** What each switch is, and its temperatures, fans and power supplies. */
import {
  FanAlarms,
  Fans,
  FanSpeed,
  PowerSupplies,
  Sensors,
  SystemInfo,
  Temperature,
} from "../../mad/vendor/mellanox/registers.ts";
import { source } from "../capture/source.ts";
import { forEachDevice } from "../physical/devices.ts";
import { STORED_REGISTERS } from "../physical/stored_registers.ts";
import { fanIndexes, sensorIndexes } from "../physical/switch_health.ts";

export const switchHealth = source({
  name: "switch-health",
  title: "switch temperatures and fans",
  travelsByLid: true,
  isOptional: true,
  isOnDemand: true,
  stored: STORED_REGISTERS,
  gather: (gathering) =>
    forEachDevice(gathering, async (device) => {
      const { node } = device;
      const { store } = gathering.recorder;
      if (!node.isSwitch) return;
      for (const register of [SystemInfo, Sensors, Fans, PowerSupplies]) await device.read(register);
      for (const index of sensorIndexes(store, node)) await device.read(Temperature, index);
      const fans = fanIndexes(store, node);
      if (fans.length) await device.read(FanAlarms);
      for (const index of fans) await device.read(FanSpeed, index);
    }),
});
