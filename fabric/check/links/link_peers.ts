/** The links by which a link's rate is judged: those in the same role. No rate plays a part in what a role is. */
import { commonest, distinct } from "../../../base/collections.ts";
import type { NameMap } from "../../naming/name_map.ts";
import { isAppliance } from "../../topology/description.ts";
import { activeMode, byteRates, type Mode, modeText } from "../../topology/link.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { lesser } from "./best_modes.ts";

/** One host, or two links, may share a fault. It takes more to show how a kind of host is meant to be cabled. */
const HOSTS_OF_A_ROLE = 2;
const LINKS_OF_A_ROLE = 3;

/** Unlike the nominal rate, it tells FDR10 from QDR. */
export function dataRate(mode: Mode): number {
  return byteRates(mode)?.data ?? 0;
}

/** The most that a link could carry if it ran as its fastest peers do, and how many those are. */
export interface PeerRate {
  readonly mode: Mode;
  readonly count: number;
}

export class Peers {
  readonly size: number;
  /** Each mode at which some of them run, the fastest first. */
  readonly #rates: readonly PeerRate[];

  /** `areEnough` says whether they set a norm by all running at one rate. */
  constructor(links: readonly FabricPort[], readonly areEnough: boolean) {
    const byMode = Map.groupBy(links.map((link) => activeMode(link)!), modeText);
    this.size = links.length;
    this.#rates = Array.from(byMode.values(), (modes) => ({ mode: modes[0], count: modes.length }))
      .sort((a, b) => dataRate(b.mode) - dataRate(a.mode));
  }

  get topRate(): number {
    return dataRate(this.#rates[0].mode);
  }

  /** For a link that can do no better than `best`. */
  rateWithin(best: Mode): PeerRate {
    const modes = this.#rates.map(({ mode }) => lesser(mode, best));
    const mode = modes.reduce((top, other) => dataRate(other) > dataRate(top) ? other : top);
    const asFast = this.#rates.filter((rate) => dataRate(rate.mode) >= dataRate(mode));
    return { mode, count: asFast.reduce((sum, { count }) => sum + count, 0) };
  }
}

function endNodeOf(link: FabricPort): FabricNode | undefined {
  return link.ends.find(({ node }) => !node.isSwitch)?.node;
}

/**
 * For the links of one model of adapter. Hosts with similar names are a role, with all their rails: storage servers may
 * have less than GPU servers. A host that is in no role must do as well as the slowest role.
 */
function peersByHostKind(links: readonly FabricPort[], names: NameMap): [FabricPort[], Peers][] {
  const hostOf = (link: FabricPort): string | undefined => names.host(endNodeOf(link)!);
  const isRole = (own: readonly FabricPort[]): boolean =>
    own.length >= LINKS_OF_A_ROLE &&
    distinct(own.map((link) => hostOf(link) ?? endNodeOf(link))).length >= HOSTS_OF_A_ROLE;
  const kinds = [...Map.groupBy(links, (link) => names.parts(endNodeOf(link)!).stem).values()];
  const roles = kinds.filter(isRole).map((own): [FabricPort[], Peers] => [own, new Peers(own, true)]);
  if (roles.length === 0) return [[[...links], new Peers(links, isRole(links))]];
  const [[, slowest]] = roles.toSorted(([, a], [, b]) => a.topRate - b.topRate);
  const others = kinds.filter((own) => !isRole(own)).map((own): [FabricPort[], Peers] => {
    const itself = new Peers(own, true);
    return [own, itself.topRate > slowest.topRate ? itself : slowest];
  });
  return [...roles, ...others];
}

/** Links between switches carry the traffic of many hosts, so they are held to the usual host link too. */
function peersOfTrunks(trunks: readonly FabricPort[], hostLinks: readonly FabricPort[]): Peers {
  const textOf = (link: FabricPort): string => modeText(activeMode(link)!);
  const usual = commonest(hostLinks.map(textOf))?.value;
  const peers = [...trunks, ...hostLinks.filter((link) => textOf(link) === usual)];
  return new Peers(peers, peers.length >= LINKS_OF_A_ROLE);
}

/** The peers of each of these links, which must all have a known mode. */
export function peersAmong(links: readonly FabricPort[], names: NameMap): Map<FabricPort, Peers> {
  const trunks = links.filter((link) => !endNodeOf(link));
  const hostLinks = links.filter(endNodeOf);
  // A gateway may have the chip of an adapter, and a slower link to it by design.
  const modelOf = ({ model, description }: FabricNode): string => `${model} ${isAppliance(description)}`;
  const byModel = Map.groupBy(hostLinks, (link) => modelOf(endNodeOf(link)!));
  const groups = [...byModel.values()].flatMap((own) => peersByHostKind(own, names));
  groups.push([trunks, peersOfTrunks(trunks, hostLinks)]);
  return new Map(groups.flatMap(([own, peers]) => own.map((link) => [link, peers])));
}
