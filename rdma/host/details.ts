/** What `show --local --json` has of a port beyond what `check --local --json` has. */
import { guidText } from "../../base/text.ts";
import type { Schedule } from "./dcb.ts";
import type { PortFacts } from "./facts.ts";
import type { Gid } from "./gids.ts";
import { roceMtuOf } from "./netdevs.ts";
import { pciAddressOf, type PcieMode } from "./pci.ts";

type Counts = Record<string, string>;

export type PortDetails = {
  guid?: string;
  /** From the adapter up to the root port. */
  pcieLinks?: {
    address: string;
    upper: string;
    current?: PcieMode;
    max?: PcieMode;
    upperMax?: PcieMode;
    acsRedirects?: boolean;
  }[];
  gids?: readonly Gid[];
  roceMtu?: number;
  /** By interface: the schedule of each priority, and the priority of each DSCP. */
  dcb?: Record<string, { ets?: readonly Schedule[]; dscp: Record<string, number> } | undefined>;
  counters?: Counts;
  /** By interface. */
  statistics?: Record<string, Counts>;
};

function decimal(counts: ReadonlyMap<string, bigint>): Counts {
  return Object.fromEntries(Array.from(counts, ([name, count]) => [name, String(count)]));
}

export function portDetails(
  { guid, pci, roce, counts, statistics, redirectingBridges }: PortFacts,
): PortDetails {
  return {
    guid: guid ? guidText(guid) : undefined,
    pcieLinks: pci?.links.map(({ lower, upper, current, lowerMax, upperMax }) => ({
      address: pciAddressOf(lower),
      upper: pciAddressOf(upper),
      current,
      max: lowerMax,
      upperMax,
      acsRedirects: redirectingBridges?.includes(upper),
    })),
    gids: roce?.gids,
    roceMtu: roce?.mtu && roceMtuOf(roce.mtu),
    dcb: roce && Object.fromEntries(roce.dcbs.map((dcb, index) => [
      roce.cables[index].netdev,
      dcb && { ets: dcb.ets, dscp: Object.fromEntries(dcb.dscpPriorities) },
    ])),
    counters: counts && decimal(counts),
    statistics: roce &&
      Object.fromEntries(Array.from(statistics ?? [], ([name, own]) => [name, decimal(own)])),
  };
}
