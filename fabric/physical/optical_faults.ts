/** What is wrong with the modules and the light of a link. */
import { activeWidth, bestWidth } from "../topology/link.ts";
import { isPlane } from "../topology/planes.ts";
import type { PortPhysical } from "./layer.ts";
import { type Lane, type Limits, NO_LIGHT_DBM, type Quantity } from "./module.ts";

/** A receiver in the dark reads a microwatt or less. */
const DARK_DBM = -30;

/** A reading that is beyond the module's own limits, or a lane without light. */
export interface Excursion {
  readonly end: PortPhysical;
  readonly quantity: Quantity;
  readonly value: number;
  /** The limit that was passed, if the module gives one. */
  readonly limit?: number;
  readonly isHigh: boolean;
  /** Counted within the port, from 0. */
  readonly lane?: number;
  /** For light that is received: how the far end sends it, if it tells. */
  readonly sent?: { readonly power: number; readonly isHealthy: boolean };
}

export function isDark(power: number | undefined): boolean {
  return power !== undefined && power <= DARK_DBM;
}

function isOff({ txPower, txBias, rxPower }: Lane): boolean {
  if (txPower === undefined && txBias === undefined) return isDark(rxPower);
  return isDark(txPower ?? NO_LIGHT_DBM) && !txBias;
}

function byModuleLane(lanes: readonly Lane[]): Lane[] {
  return lanes.toSorted((a, b) => a.moduleLane - b.moduleLane);
}

/**
 * The lanes that should have light, in the module's order, which is that of the fibres. A module may put four lanes
 * on one fibre, and a port may be set narrower than its module: then the first 1, 2 or 4 are lit, and the rest off.
 */
function litLanes({ module, port }: PortPhysical): Lane[] {
  if (!module || !port.isLinkUp) return [];
  const { peer } = port;
  const isComparable = peer?.isRead && !isPlane(port);
  const widest = isComparable ? Math.max(bestWidth(port, peer).lanes, activeWidth(port).lanes) : undefined;
  const lanes = byModuleLane(module.lanes.slice(0, widest));
  const count = lanes.findLastIndex((lane) => !isOff(lane)) + 1;
  // A link cannot be up with every lane dark, so such a monitor does not work.
  const rxMonitorWorks = lanes.some(({ rxPower }) => !isDark(rxPower));
  const txMonitorWorks = lanes.some(({ txPower }) => !isDark(txPower));
  const biasMonitorWorks = lanes.some(({ txBias }) => txBias);
  return lanes.slice(0, [1, 2, 4].includes(count) ? count : undefined).map((lane) => ({
    moduleLane: lane.moduleLane,
    rxPower: rxMonitorWorks ? lane.rxPower : undefined,
    txPower: txMonitorWorks ? lane.txPower : undefined,
    txBias: biasMonitorWorks ? lane.txBias : undefined,
  }));
}

function excursionOf(end: PortPhysical, quantity: Quantity, value: number | undefined): Excursion[] {
  if (value === undefined) return [];
  const limits: Partial<Limits> = end.module!.limits[quantity] ?? {};
  const isPower = quantity === "rxPower" || quantity === "txPower";
  if (value > (limits.high ?? Infinity)) return [{ end, quantity, value, limit: limits.high, isHigh: true }];
  const isLow = value < (limits.low ?? -Infinity) || (isPower && isDark(value));
  return isLow ? [{ end, quantity, value, limit: limits.low, isHigh: false }] : [];
}

/** A lane that should have light, with its number within the port, and the lane that sends to it. */
interface Fibre extends Lane {
  readonly lane: number;
  readonly farLane?: Lane;
}

function fibresOf(end: PortPhysical, far: PortPhysical | undefined): Fibre[] {
  // The planes of one cable go to different chips, so an adapter's lanes have no one far end.
  const farLanes = far && !isPlane(end.port) ? litLanes(far) : [];
  return litLanes(end).slice(0, farLanes.length || undefined).map((lit, fibre) => ({
    ...lit,
    lane: end.module!.lanes.findIndex(({ moduleLane }) => moduleLane === lit.moduleLane),
    farLane: farLanes[fibre],
  }));
}

function laneExcursions(end: PortPhysical, far: PortPhysical | undefined): Excursion[] {
  return fibresOf(end, far).flatMap(({ lane, farLane, rxPower, txPower, txBias }) => {
    const power = farLane?.txPower;
    const sent = power === undefined
      ? undefined
      : { power, isHealthy: excursionOf(far!, "txPower", power).length === 0 };
    return [
      ...excursionOf(end, "txPower", txPower),
      ...excursionOf(end, "txBias", txBias),
      ...excursionOf(end, "rxPower", rxPower).map((excursion) => ({ ...excursion, sent })),
    ].map((excursion) => ({ ...excursion, lane }));
  });
}

/** `ends` are the one or two ends of a link. Light is judged only while the link is up. */
export function excursionsOf(ends: readonly PortPhysical[]): Excursion[] {
  return ends.flatMap((end, index) => {
    const { module } = end;
    if (!module) return [];
    return [
      ...excursionOf(end, "temperature", module.temperature),
      ...excursionOf(end, "voltage", module.voltage),
      ...laneExcursions(end, ends[1 - index]),
    ];
  });
}

export interface WeakestLane {
  readonly end: PortPhysical;
  readonly lane: number;
  readonly rxPower: number;
}

/** Of the lanes that should have light, the one that receives the least. */
export function weakestLane(ends: readonly PortPhysical[]): WeakestLane | undefined {
  const lanes = ends.flatMap((end, index) =>
    fibresOf(end, ends[1 - index]).flatMap(({ lane, rxPower }) =>
      rxPower === undefined ? [] : { end, lane, rxPower }
    )
  );
  return lanes.sort((a, b) => a.rxPower - b.rxPower)[0];
}
