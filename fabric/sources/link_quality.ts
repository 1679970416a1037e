/** The bit error rates and FEC mode of each port. Beyond a routine reading, also what explains them. */
import {
  FecHistogram,
  HistogramBins,
  LinkDownPage,
  OperationPage,
  PhysicalStatistics,
  TroubleshootingPage,
} from "../../mad/vendor/mellanox/registers.ts";
import { source } from "../capture/source.ts";
import { forEachDevice } from "../physical/devices.ts";
import { STORED_REGISTERS } from "../physical/stored_registers.ts";

export const linkQuality = source({
  name: "link-quality",
  title: "bit error rates",
  travelsByLid: true,
  isOptional: true,
  isOnDemand: true,
  stored: STORED_REGISTERS,
  gather: (gathering) =>
    forEachDevice(gathering, async (device) => {
      const isRoutine = gathering.depth === "routine";
      const ofAnyPort = isRoutine ? [] : [TroubleshootingPage, LinkDownPage];
      // No check judges the histogram.
      const histogram = gathering.depth === "snapshot" ? [HistogramBins, FecHistogram] : [];
      const ofLink = [OperationPage, PhysicalStatistics, ...histogram, ...ofAnyPort];
      for (const [port, local] of await device.localPorts()) {
        for (const register of port.isLinkUp ? ofLink : ofAnyPort) await device.read(register, local);
      }
    }),
});
