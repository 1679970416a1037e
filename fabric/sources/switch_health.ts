/** What each switch is, and its temperatures, fans and power supplies. */
import { registerSource } from "../physical/devices.ts";
import { OVERVIEW_REGISTERS, sensorRegisters } from "../physical/switch_health.ts";

export const switchHealth = registerSource(
  "switch-health",
  "switch temperatures and fans",
  "switch",
  async (device) => {
    const { node, gathering: { recorder } } = device;
    if (!node.isSwitch) return;
    for (const register of OVERVIEW_REGISTERS) await device.read(register);
    for (const [register, index] of sensorRegisters(recorder.store, node)) await device.read(register, index);
  },
);
