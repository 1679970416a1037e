/** What two ports would use to talk, or why they cannot: the SA's work, done from the captured tables. */
import { lazy } from "../../base/lazy.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../mad/attributes/sa_codes.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import type { Capture } from "../capture/capture.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { Forwarding, type Path } from "../routing/forwarding.ts";
import { storedBroadcastGroup } from "../sources/groups.ts";
import { isSamePartition, isVisibleToSa, sharedPKeys, storedPKeys } from "../sources/partitions.ts";
import { type Crossing, crossingsOf } from "../sources/qos.ts";
import { type SaPath, storedPartitionPaths, storedPath } from "../sources/stored_paths.ts";
import {
  DISCARDING_VL,
  isDiscarding,
  isStarved,
  storedArbitration,
  storedSl2vl,
  storedSl2vlTo,
} from "../sources/stored_qos.ts";
import { rateGbps } from "../topology/link.ts";
import type { FabricPort } from "../topology/topology.ts";
import { activeTerminals, membershipsOf } from "./membership.ts";
import { pkeyText } from "./wording.ts";

export type Obstacle =
  | { readonly kind: "no-route" | "no-shared-partition" | "no-path-record" }
  /** A switch port that enforces partitions lacks the P_Key. */
  | { readonly kind: "pkey-blocked"; readonly port: FabricPort }
  | { readonly kind: "sl-discarded" | "vl-starved"; readonly port: FabricPort; readonly vl: number };

export interface ResolvedHop {
  readonly exit: FabricPort;
  /** Undefined if no SL2VL table of the port was read. */
  readonly vl?: number;
  /** The table was read for another entry of the switch, and is taken to be the same. */
  readonly isInferred: boolean;
}

/** What the capture does not show is undefined. */
export interface ResolvedPath {
  readonly source: FabricPort;
  readonly target: FabricPort;
  readonly outcome: Path["outcome"];
  /** As the source holds it, with its membership bit. */
  readonly pkey?: number;
  readonly sl: number;
  /** The SA gave the SL for this path, or for its partition; or neither, and it is the default. */
  readonly slOrigin: "path" | "partition" | "default";
  readonly hops: readonly ResolvedHop[];
  readonly mtu?: number;
  readonly gbps?: number;
  /** None if packets get through. */
  readonly obstacles: readonly Obstacle[];
  /** The SA's own answer, if it was asked. It is `hidden` if it may not speak of these ports to the port that asked. */
  readonly sa?: SaPath | "none" | "hidden";
  /** If packets do not get through: a path in another shared partition, in which they do. */
  readonly alternative?: ResolvedPath;
}

export interface PathWishes {
  readonly dlid?: number;
  readonly pkey?: number;
}

/** Of several partitions, OpenSM takes the first by the P_Key's low byte, and then by its high byte. */
function preferred(keys: readonly number[]): number | undefined {
  const rank = (key: number): number => (key & 0xff) << 8 | (key & PARTITION_BITS) >> 8;
  return keys.toSorted((a, b) => rank(a) - rank(b))[0];
}

function least(values: readonly (number | undefined)[]): number | undefined {
  const known = values.filter(Boolean) as number[];
  return known.length ? Math.min(...known) : undefined;
}

/** The obstacles for which OpenSM gives no PathRecord. It looks at neither arbitration nor switches' P_Keys. */
export function isSeenBySa(obstacle: Obstacle): boolean {
  if (obstacle.kind === "sl-discarded") return obstacle.vl === DISCARDING_VL;
  return obstacle.kind !== "pkey-blocked" && obstacle.kind !== "vl-starved";
}

/** Where the SA's answer and the tables differ, as in `MTU 2048, not 4096`. */
export function disagreementsOf({ sa, obstacles, pkey, mtu, gbps }: ResolvedPath): string[] {
  if (sa === undefined || sa === "hidden") return [];
  if (sa === "none") return obstacles.some(({ kind }) => kind === "no-path-record") ? ["no path"] : [];
  if (obstacles.length) return obstacles.some(isSeenBySa) ? ["a path"] : [];
  const compared: [name: string, theirs: unknown, ours: unknown][] = [
    ["P_Key", sa.pkey && pkeyText(sa.pkey), pkey && pkeyText(pkey)],
    ["MTU", BYTES_BY_MTU_CODE[sa.mtu], mtu],
    ["rate", GBPS_BY_RATE_CODE[sa.rate], gbps],
  ];
  return compared.filter(([, theirs, ours]) => theirs && ours && theirs !== ours)
    .map(([name, theirs, ours]) => `${name} ${theirs}, not ${ours}`);
}

export class PathResolver {
  readonly #forwarding: Forwarding;
  readonly #partitionPaths = lazy(() => storedPartitionPaths(this.capture));

  constructor(readonly capture: Capture) {
    this.#forwarding = new Forwarding(capture);
  }

  /** The SL of a partition, if the SA gave it with a path or with the broadcast group. */
  levelOf(pkey: number): number | undefined {
    const path = this.#partitionPaths().get(pkey & PARTITION_BITS);
    const group = storedBroadcastGroup(this.capture, pkey);
    return path?.sl ?? (typeof group === "object" ? group.sl : undefined);
  }

  resolve(source: FabricPort, target: FabricPort, wishes: PathWishes = {}): ResolvedPath {
    const { exits, outcome } = wishes.dlid === undefined
      ? this.#forwarding.likelyPath(source, target)
      : this.#forwarding.path(source, target, wishes.dlid);
    const shared = this.#sharedKeys(source, target, wishes.pkey);
    const pkey = shared && preferred(shared);
    const sa = this.#saAnswer(source, target, wishes);
    const ofPartition = pkey === undefined ? undefined : this.levelOf(pkey);
    const sl = typeof sa === "object" ? sa.sl : ofPartition ?? 0;
    const usualOrigin = ofPartition === undefined ? "default" : "partition";
    const hops = crossingsOf(exits).map((crossing) => this.#hop(crossing, sl));
    const obstacles: Obstacle[] = outcome === "broken" ? [{ kind: "no-route" }] : [];
    if (shared?.length === 0) obstacles.push({ kind: "no-shared-partition" });
    else obstacles.push(...this.#blocks(exits, pkey), ...hops.flatMap((hop) => this.#qosObstacle(hop) ?? []));
    if (obstacles.length === 0 && this.#isRefused(sa, pkey)) obstacles.push({ kind: "no-path-record" });
    const others = obstacles.length ? shared?.filter((key) => key !== pkey) ?? [] : [];
    return {
      source,
      target,
      outcome,
      pkey,
      sl,
      slOrigin: typeof sa === "object" ? "path" : usualOrigin,
      hops,
      ...outcome === "arrives" && limitsOf([source, ...exits.flatMap(({ ends }) => ends), target]),
      obstacles,
      sa,
      alternative: others.map((key) => this.resolve(source, target, { ...wishes, pkey: key }))
        .find((other) => other.obstacles.length === 0),
    };
  }

  /** Whether the SA gave a full member of a partition no path to itself, as when its adapter discards the SL. */
  isRefusedPartition(pkey: number): boolean {
    return this.#refusedPartitions().has(pkey & PARTITION_BITS);
  }

  readonly #refusedPartitions = lazy(() => {
    if (!this.capture.attributes.subnet.hasDenied(PathRecord)) return new Set<number>();
    const isRefused = ({ lid }: FabricPort, pkey: number): boolean =>
      (pkey & FULL_MEMBER) !== 0 && storedPath(this.capture, { slid: lid, dlid: lid, pkey }) === "none";
    const keys = activeTerminals(this.capture).flatMap((port) =>
      membershipsOf(this.capture, port)?.filter((key) => isRefused(port, key)) ?? []
    );
    return new Set(keys.map((key) => key & PARTITION_BITS));
  });

  #isRefused(sa: ResolvedPath["sa"], pkey: number | undefined): boolean {
    return sa === "none" || (typeof sa !== "object" && pkey !== undefined && this.isRefusedPartition(pkey));
  }

  #saAnswer(
    source: FabricPort,
    target: FabricPort,
    { dlid = target.lid, pkey }: PathWishes,
  ): ResolvedPath["sa"] {
    const answer = storedPath(this.capture, { slid: source.lid, dlid, pkey });
    const isHidden = answer === "none" &&
      ![source, target].every((port) => isVisibleToSa(this.capture, port));
    return isHidden ? "hidden" : answer;
  }

  #sharedKeys(source: FabricPort, target: FabricPort, wanted: number | undefined): number[] | undefined {
    const ours = membershipsOf(this.capture, source);
    const theirs = membershipsOf(this.capture, target);
    return ours && theirs && sharedPKeys(ours, theirs).filter((key) => isSamePartition(key, wanted ?? key));
  }

  #blocks(exits: readonly FabricPort[], pkey: number | undefined): Obstacle[] {
    const { enforceInbound, enforceOutbound } = PortInfo.fields;
    const enforcing = exits.flatMap((exit) =>
      exit.ends.filter((port) =>
        port.node.isSwitch && (port === exit ? enforceOutbound : enforceInbound).get(port.info)
      )
    );
    const lacksKey = (port: FabricPort): boolean =>
      storedPKeys(this.capture, port)?.some((key) => isSamePartition(key, pkey ?? key)) === false;
    return enforcing.filter(lacksKey).map((port) => ({ kind: "pkey-blocked", port }));
  }

  #hop(crossing: Crossing, sl: number): ResolvedHop {
    const { exit } = crossing;
    const exact = storedSl2vl(this.capture, crossing);
    if (exact) return { exit, vl: exact[sl], isInferred: false };
    const vls = new Set(storedSl2vlTo(this.capture, exit).map(({ vls }) => vls[sl]));
    return { exit, vl: vls.size === 1 ? [...vls][0] : undefined, isInferred: vls.size === 1 };
  }

  #qosObstacle({ exit: port, vl }: ResolvedHop): Obstacle | undefined {
    if (vl === undefined) return undefined;
    if (isDiscarding(port, vl)) return { kind: "sl-discarded", port, vl };
    const arbitration = storedArbitration(this.capture, port);
    return arbitration && isStarved(arbitration, vl) ? { kind: "vl-starved", port, vl } : undefined;
  }
}

/** The least MTU and rate of the ports along a path. Port 0 of a switch has no neighbour. */
function limitsOf(ports: readonly FabricPort[]): Pick<ResolvedPath, "mtu" | "gbps"> {
  const { mtuCap, neighborMtu } = PortInfo.fields;
  const codes = ports.flatMap(({ info, number }) => [mtuCap.get(info), number && neighborMtu.get(info)]);
  return { mtu: least(codes.map((code) => BYTES_BY_MTU_CODE[code])), gbps: least(ports.map(rateGbps)) };
}
