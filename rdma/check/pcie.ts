/** PCIe links that have trained below what they could, between each adapter or GPU and its root port. */
import { distinct } from "../../base/collections.ts";
import { findingKind } from "../../diagnosis/kind.ts";
import {
  cardOf,
  pciAddressOf,
  type PciDevice,
  type PcieLink,
  type PcieMode,
  pcieModeText,
} from "../host/pci.ts";
import type { HostCheck, HostDraft, HostEvidence } from "./finding.ts";

export const SLOW_PCIE = findingKind("slow-pcie");

/** One link on the way up from one device. */
interface Hop {
  readonly name: string;
  readonly link: PcieLink;
  /** 0 for the device's own link. */
  readonly depth: number;
  /** What it has in common with its peers. */
  readonly peerKey: string;
  /** Only its width tells: an idle GPU slows its links to save power. */
  readonly isGpu: boolean;
  /** What it must carry for the device. Rails and GPUs need all that it can. */
  readonly neededGbps: number;
}

/** The share of a link's transfers that is left for data, at worst. */
const PAYLOAD_SHARE = 0.7;

function hopsOf({ host, ports, roles }: HostEvidence): Hop[] {
  const along = (
    pci: PciDevice | undefined,
    model: string,
    user: Pick<Hop, "name" | "isGpu" | "neededGbps">,
  ): Hop[] => {
    // The switches and root ports of a virtual machine are made up.
    const links = pci?.links.slice(0, host.isVirtualMachine ? 1 : undefined) ?? [];
    return links.map((link, depth) => ({
      ...user,
      link,
      depth,
      peerKey: `${model} ${depth} of ${links.length}`,
    }));
  };
  const adapters = ports.filter((port) => roles.of(port) !== "spare").flatMap((port) => {
    const { pci, device, rateGbps = Infinity } = port;
    const neededGbps = roles.of(port) === "rail" ? Infinity : rateGbps;
    return along(pci, device.board, { name: device.name, isGpu: false, neededGbps });
  });
  const gpus = host.gpus.flatMap((gpu) =>
    along(gpu, gpu.model, { name: `the GPU at ${gpu.address}`, isGpu: true, neededGbps: Infinity })
  );
  return [...adapters, ...gpus];
}

/** Onboard cards are often wired with fewer lanes than they could use, but with enough for their ports. */
function isEnough(users: readonly Hop[], { speed, width }: PcieMode): boolean {
  return users.reduce((sum, { neededGbps }) => sum + neededGbps, 0) <= PAYLOAD_SHARE * speed * width;
}

function isBelow(mode: PcieMode, other: PcieMode, { isGpu }: Hop): boolean {
  return mode.width < other.width || (!isGpu && mode.speed < other.speed);
}

/** What both ends can do. A virtual machine does not see the real slot, which may be of an older generation. */
function possibleMode(
  { current, lowerMax, upperMax = lowerMax }: PcieLink,
  isVirtualMachine: boolean,
): PcieMode {
  if (isVirtualMachine) return { speed: current!.speed, width: lowerMax!.width };
  return {
    speed: Math.min(lowerMax!.speed, upperMax!.speed),
    width: Math.min(lowerMax!.width, upperMax!.width),
  };
}

/** A card may sit in a lesser slot by design, which shows only if most of its peers have better ones. */
function usualMode(hop: Hop, all: readonly Hop[]): PcieMode | undefined {
  const peers = all.filter(({ peerKey }) => peerKey === hop.peerKey).map(({ link }) => link.current!);
  const better = peers.filter((mode) => isBelow(hop.link.current!, mode, hop));
  return !hop.isGpu && 2 * better.length > peers.length ? better[0] : undefined;
}

/** `users` are all that the link carries. */
function slowLink(users: readonly Hop[], expected: PcieMode, isByPeers: boolean): HostDraft {
  const [{ link, depth, isGpu }] = users;
  const { current, lowerMax, upperMax = lowerMax } = link;
  const names = distinct(users.map(({ name }) => name));
  const subject = `${names.join(" and ").replace(/^the/, "The")} ${names.length > 1 ? "have" : "has"}`;
  const place = depth ? ` above the switch at ${pciAddressOf(link.lower)}` : "";
  const where = isByPeers ? "its peers have" : "it could have";
  const [lower, upper] = depth ? ["switch", "port above it"] : ["card", "slot"];
  return {
    kind: SLOW_PCIE,
    severity: isEnough(users, current!) ? "advice" : "warning",
    where: isGpu ? pciAddressOf(link.lower) : names[0],
    title: `${subject} a PCIe link of ${pcieModeText(current!)}${place}, where ${where} ${
      pcieModeText(expected)
    }`,
    evidence: [
      `The ${lower} can do ${pcieModeText(lowerMax!)}, and the ${upper} ${pcieModeText(upperMax!)}.`,
    ],
    action: depth
      ? "Reseat the cables and the board of that PCIe switch, and see what the BIOS sets for its port."
      : "Reseat the card and its riser, and see what the BIOS sets for that slot.",
    commands: [`lspci -vv -s ${pciAddressOf(link.lower)}`],
    measurements: [
      { name: "pcieSpeed", value: current!.speed, limit: expected.speed, unit: "GT/s" },
      { name: "pcieWidth", value: current!.width, limit: expected.width },
    ],
  };
}

export const pcie: HostCheck = {
  name: "pcie",
  kinds: [SLOW_PCIE],
  run(evidence, findings): void {
    const hops = hopsOf(evidence).filter(({ link }) => link.current && link.lowerMax);
    const links = [...Map.groupBy(hops, ({ link }) => cardOf(link.lower)).values()];
    const firsts = links.map(([first]) => first);
    for (const users of links) {
      const [hop] = users;
      const possible = possibleMode(hop.link, evidence.host.isVirtualMachine);
      const usual = usualMode(hop, firsts);
      if (isBelow(hop.link.current!, possible, hop)) findings.report(slowLink(users, possible, false));
      else if (usual) findings.report(slowLink(users, usual, true));
    }
  },
};
