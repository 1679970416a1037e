import { distinct } from "../../base/collections.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import type { HostDevice, PcieLink } from "../host/ports.ts";
import type { HostCheck, HostDraft } from "./finding.ts";

const SLOW_PCIE = findingKind("slow-pcie");

function pcieText({ speed, width }: PcieLink): string {
  return `${speed} GT/s x${width}`;
}

/** A card may sit in a lesser slot by design, which shows only if its peers have better ones. */
function pcieFinding(device: HostDevice, all: readonly HostDevice[]): HostDraft[] {
  const { current, card, slot = card } = device.pcie;
  if (!current || !card || !slot) return [];
  const isBelow = ({ speed, width }: PcieLink): boolean => current.speed < speed || current.width < width;
  const possible = { speed: Math.min(card.speed, slot.speed), width: Math.min(card.width, slot.width) };
  const alike = all.flatMap(({ board, pcie }) => board === device.board && pcie.current ? pcie.current : []);
  const better = alike.filter(isBelow);
  const usual = 2 * better.length > alike.length ? better[0] : undefined;
  const expected = isBelow(possible) ? possible : usual;
  if (!expected) return [];
  return [{
    kind: SLOW_PCIE,
    severity: "warning",
    where: device.name,
    title: `${device.name} has a PCIe link of ${pcieText(current)}, where ${
      expected === usual ? "its peers have" : "it could have"
    } ${pcieText(expected)}`,
    evidence: [`The card can do ${pcieText(card)}, and its slot ${pcieText(slot)}.`],
    action: "Reseat the card and its riser, and see what the BIOS sets for that slot.",
    measurements: [
      { name: "pcieSpeed", value: current.speed, limit: expected.speed, unit: "GT/s" },
      { name: "pcieWidth", value: current.width, limit: expected.width },
    ],
  }];
}

export const pcie: HostCheck = {
  name: "pcie",
  kinds: [SLOW_PCIE],
  run({ used }, findings): void {
    const devices = distinct(used.map(({ device }) => device));
    for (const draft of devices.flatMap((device) => pcieFinding(device, devices))) findings.report(draft);
  },
};
