/** The bit error rates and FEC mode of each port. Beyond a routine reading, also what explains them. */
import {
  FecHistogram,
  HistogramBins,
  LinkDownPage,
  OperationPage,
  PhysicalStatistics,
  TroubleshootingPage,
} from "../../mad/vendor/mellanox/registers.ts";
import { registerSource } from "../physical/devices.ts";

export const linkQuality = registerSource("link-quality", "bit error rates", "link", async (device) => {
  const isRoutine = device.gathering.depth === "routine";
  const ofAnyPort = isRoutine ? [] : [TroubleshootingPage, LinkDownPage];
  // No check judges the histogram.
  const histogram = device.gathering.depth === "snapshot" ? [HistogramBins, FecHistogram] : [];
  const ofLink = [OperationPage, PhysicalStatistics, ...histogram, ...ofAnyPort];
  for (const [port, local] of await device.localPorts()) {
    for (const register of port.isLinkUp ? ofLink : ofAnyPort) await device.read(register, local);
  }
});
