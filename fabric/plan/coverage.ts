/** Which of the cables that no row accounts for lie within what the plans cover, and so should have a row. */
import { tally } from "../../base/collections.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import type { Cabling } from "../cabling/cabling.ts";
import { type Intent, socketsOf } from "./intents.ts";

/** The plans cover a switch's cables to hosts, or to switches, if they have more than this share of them. */
const SHARE_OF_HOST_CABLES = 0.5;
/** A plan of one tier has the cables that lead down from a switch, which may be three for each that leads up. */
const SHARE_OF_SWITCH_CABLES = 0.75;
/** With this share of all the cables of a kind, the plans cover every switch that they name. */
const SHARE_OF_FABRIC = 0.9;

/** What the plans have of a fabric. */
export interface Planned {
  readonly intents: readonly Intent[];
  /** The sockets of the cables that a row accounts for. */
  readonly taken: ReadonlySet<FabricPort>;
  /** The sockets that a plan leaves empty. */
  readonly free: ReadonlySet<FabricPort>;
}

/** Those of the `spare` cables, each given by one socket, that the plans cover. */
export function coveredCables(
  spare: readonly FabricPort[],
  cabling: Cabling,
  { intents, taken, free }: Planned,
): FabricPort[] {
  const endsOf = (cable: FabricPort): FabricPort[] => [cable, cabling.farEnd(cable)!];
  const switchesOf = (cable: FabricPort): FabricNode[] =>
    endsOf(cable).map(({ node }) => node).filter(({ isSwitch }) => isSwitch);
  const joinsSwitches = (cable: FabricPort): boolean => switchesOf(cable).length === 2;
  const claimed = new Set([...intents.flatMap(socketsOf), ...free]);
  const named = new Set([...claimed, ...taken].map(({ node }) => node));
  const plannedByKind = Map.groupBy(cabling.cables.filter((cable) => taken.has(cable)), joinsSwitches);
  return Array.from(Map.groupBy(spare, joinsSwitches)).flatMap(([isBetweenSwitches, extra]) => {
    const planned = plannedByKind.get(isBetweenSwitches) ?? [];
    const plannedAt = tally(planned.flatMap(switchesOf));
    const extraAt = tally(extra.flatMap(switchesOf));
    const share = isBetweenSwitches ? SHARE_OF_SWITCH_CABLES : SHARE_OF_HOST_CABLES;
    const isWhole = planned.length >= SHARE_OF_FABRIC * (planned.length + extra.length);
    const isCovered = (node: FabricNode): boolean => {
      const own = plannedAt.get(node) ?? 0;
      const more = extraAt.get(node)!;
      return (isWhole && named.has(node)) || (own > 1 && more === 1) || own > share * (own + more);
    };
    return extra.filter((cable) => {
      const switches = switchesOf(cable);
      const isAmongPlanned = isBetweenSwitches && switches.every((node) => plannedAt.has(node));
      return isAmongPlanned || endsOf(cable).some((end) => claimed.has(end)) || switches.some(isCovered);
    });
  });
}
