/** What the sample's faults look like in its registers. */
import {
  FecHistogram,
  LinkDownPage,
  ModulePage,
  PhysicalStatistics,
} from "../../../mad/vendor/mellanox/registers.ts";
import type { Capture } from "../../capture/capture.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { berField, setPortRegister } from "./equip.ts";

/** A broken fibre in an active cable. */
export function darkenLane(capture: Capture, port: FabricPort): void {
  setPortRegister(capture, port, ModulePage, { rxPower: [912, 1004, 0, 957] });
}

/** So many errors that some get past FEC, and into the classic counters. */
export function addUncorrectedErrors(capture: Capture, port: FabricPort): void {
  setPortRegister(capture, port, PhysicalStatistics, {
    rawBer: berField(2, 4),
    laneRawBer: [2, 3, 1, 2].map((coefficient) => berField(coefficient, 4)),
    effectiveBer: berField(3, 9),
    effectiveErrors: 2_125_440_000n,
    symbolBer: berField(7, 15),
    symbolErrors: 4817n,
  });
  const blocks = [
    152_000_000_000_000n,
    82_000_000_000_000n,
    22_000_000_000_000n,
    4_000_000_000_000n,
    540_000_000_000n,
    58_000_000_000n,
    5_200_000_000n,
    400_000_000n,
  ];
  setPortRegister(capture, port, FecHistogram, { blocks });
}

/** A cable that loses contact. */
export function addLastDown(capture: Capture, port: FabricPort): void {
  setPortRegister(capture, port, LinkDownPage, { localReason: 23, intent: 2 });
}

/** A dirty connector, whose errors FEC still corrects, so that only the registers show it. */
export function dimLane(capture: Capture, port: FabricPort): void {
  setPortRegister(capture, port, ModulePage, { rxPower: [968, 62, 1021, 894] });
  setPortRegister(capture, port, PhysicalStatistics, {
    rawBer: berField(3, 5),
    laneRawBer: [berField(2, 8), berField(1, 4), berField(9, 9), berField(4, 8)],
  });
  const blocks = [
    241_000_000_000_000n,
    19_600_000_000_000n,
    790_000_000_000n,
    21_000_000_000n,
    430_000_000n,
    7_000_000n,
    94_000n,
    1100n,
  ];
  setPortRegister(capture, port, FecHistogram, { blocks });
}
