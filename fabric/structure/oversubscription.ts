/** Leaves whose hosts share less uplink bandwidth than those of most leaves. */
import { commonest, majority } from "../../base/collections.ts";
import { activeGbps } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Level } from "./blocks.ts";
import { QUORUM, type Support } from "./norm.ts";
import type { Box } from "../cabling/boxes.ts";

export interface Oversubscription extends Support {
  /** The bandwidth of its hosts, over that of its uplinks. */
  readonly leaves: readonly { readonly leaf: Box; readonly ratio: number }[];
  /** So many of the leaves that have hosts are at or below this ratio. */
  readonly usual: number;
}

/** Hosts that are off lower a ratio, so the usual one is taken this far up the order of leaves. */
const FULL_LEAF = 3 / 4;
/** A leaf stands out from this multiple of the usual ratio, which a few more hosts do not reach. */
const MARKEDLY = 1.5;

/** Each cable counts at the commonest rate among them, since a slow link is a fault of its own. */
function bandwidthOf(ports: readonly FabricPort[]): number {
  const rates = ports.map((port) => activeGbps(port) ?? 0).sort((a, b) => b - a);
  return ports.length * (commonest(rates)?.value || 1);
}

/** `damaged` leaves are left out: they lack uplinks that they should have. */
export function findOversubscription(
  { lowers }: Level,
  damaged: ReadonlySet<Box>,
): Oversubscription | undefined {
  const leaves = lowers.filter((leaf) => leaf.hostPorts.length > 0 && !damaged.has(leaf)).map((leaf) => {
    const upwards = bandwidthOf(leaf.portsToTier(1));
    return { leaf, upwards, ratio: bandwidthOf(leaf.hostPorts) / upwards };
  });
  const ratios = leaves.map(({ ratio }) => ratio).sort((a, b) => a - b);
  const exact = majority(ratios);
  // Unless most leaves agree, only fewer uplinks make one stand out.
  const usual = exact ?? ratios[Math.floor(FULL_LEAF * (ratios.length - 1))];
  const usualUpwards = majority(leaves.map(({ upwards }) => upwards)) ?? 0;
  const odd = leaves.filter(({ ratio, upwards }) => {
    if (ratio <= 1) return false;
    return upwards < usualUpwards
      ? ratio >= MARKEDLY * usual
      : exact !== undefined && ratio > MARKEDLY * usual;
  });
  const agreeing = ratios.filter((ratio) => ratio <= usual).length;
  return odd.length > 0 && agreeing >= QUORUM
    ? { leaves: odd, usual, agreeing, compared: leaves.length }
    : undefined;
}
