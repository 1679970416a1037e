/** Pairs each planned cable with the cable in the fabric that is meant to be it. */
import { append, tally } from "../../base/collections.ts";
import { hostName } from "../topology/description.ts";
import { isHost } from "../topology/roles.ts";
import { isInternal } from "../topology/internal_links.ts";
import type { FabricPort } from "../topology/topology.ts";
import type { Cabling } from "../cabling/cabling.ts";
import {
  absentAdapter,
  accepts,
  bothWays,
  hostSocketsAt,
  type Intent,
  type Side,
  socketAt,
  socketsOf,
} from "./intents.ts";

/** A cable that has one plug where it belongs, and the other not. */
export interface Move {
  readonly intent: Intent;
  readonly stays: FabricPort;
  readonly from: FabricPort;
  readonly to: Side;
}

/** Two cables, each of which has a plug where the other's belongs. */
export type Swap = readonly [Move, Move];

/** A port of the plan that leads to a device of another name. */
export interface Stranger {
  readonly intent: Intent;
  readonly socket: FabricPort;
  readonly planned: Side;
}

/** Something to say of a row. */
export interface Remark {
  readonly intent: Intent;
  readonly reason: string;
}

/** The higher, the more likely that a technician mistook one for the other. */
function closeness(a: FabricPort, b: FabricPort): number {
  if (a.node === b.node) return 3;
  const [ours, theirs] = [a, b].map(({ node }) => isHost(node) ? hostName(node.description) : undefined);
  if (ours !== undefined && ours === theirs) return 2;
  return Number(a.node.isSwitch && b.node.isSwitch);
}

export class Matching {
  readonly swaps: Swap[] = [];
  readonly moves: Move[] = [];
  readonly strangers: Stranger[] = [];
  /** Rows that cannot be right. */
  readonly errors: Remark[] = [];
  /** Rows that fit the fabric, but would fit other cablings too. */
  readonly doubts: Remark[] = [];
  /** Those for which no cable was found. */
  readonly open: Set<Intent>;
  /** Both sockets of each cable that is accounted for. */
  readonly taken = new Set<FabricPort>();
  readonly #claims = new Map<FabricPort, Intent[]>();

  constructor(intents: readonly Intent[], readonly cabling: Cabling) {
    this.open = new Set(intents);
    for (const intent of intents) {
      for (const socket of socketsOf(intent)) append(this.#claims, socket, intent);
    }
    for (const intent of this.open) this.#settle(intent);
    for (const intent of this.open) this.#refuse(intent);
    const rowsByHost = tally(
      intents.flatMap(({ sides }) => sides).flatMap((side) => hostSocketsAt(side)[0] ?? []),
    );
    for (const intent of this.open) this.#narrow(intent, rowsByHost);
    for (const intent of this.open) this.#swap(intent);
    // The surest first, so that a cable is not taken for another's.
    for (const least of [3, 2, 1, 0]) for (const intent of this.open) this.#move(intent, least);
    for (const intent of this.open) this.#meetStranger(intent);
    this.#findDisplaced();
    // What is left at the ports of a faulty row may well be what the row meant.
    for (const { intent } of this.errors) {
      for (const socket of [...socketsOf(intent), ...intent.sides.flatMap(hostSocketsAt)]) {
        this.#take(intent, socket);
      }
    }
  }

  #take(intent: Intent, socket: FabricPort): void {
    this.open.delete(intent);
    this.taken.add(socket).add(this.cabling.farEnd(socket) ?? socket);
  }

  /** The far end of the cable in a socket, unless that is accounted for. */
  #spareFarEnd(socket: FabricPort | undefined): FabricPort | undefined {
    return socket && !this.taken.has(socket) ? this.cabling.farEnd(socket) : undefined;
  }

  #settle(intent: Intent): void {
    const candidates = intent.sides.map(({ spot }) => {
      if (spot.kind === "exact") return new Set([spot.socket]);
      return spot.kind === "loose" ? spot.sockets : new Set<FabricPort>();
    });
    const [few, many] = candidates.sort((a, b) => a.size - b.size);
    const fitting = [...few].filter((socket) => many.has(this.cabling.farEnd(socket)!));
    for (const socket of fitting) this.#take(intent, socket);
    const [reason] = intent.sides.flatMap(({ spot }) => spot.kind === "loose" ? spot.reason : []);
    if (fitting.length && reason) this.doubts.push({ intent, reason });
  }

  #whyImpossible(intent: Intent): string | undefined {
    const [invalid] = intent.sides.flatMap(({ spot }) => spot.kind === "invalid" ? spot.reason : []);
    if (invalid) return invalid;
    const sockets = socketsOf(intent);
    if (sockets.length === 2 && sockets[0] === sockets[1]) return "both ends are the same port";
    if (sockets.some(isInternal)) return "a port of it is inside the switch, and takes no cable";
    const rival = sockets.flatMap((socket) => this.#claims.get(socket)!).find((other) => other !== intent);
    return rival && `a port of it has another cable in ${rival.cable.row}`;
  }

  #refuse(intent: Intent): void {
    const reason = this.#whyImpossible(intent);
    if (!reason) return;
    this.errors.push({ intent, reason });
    this.open.delete(intent);
  }

  /**
   * Where a row names only a host, its adapter is one that no other row accounts for: the only such at the planned
   * switch, or the last of a host whose every port has a row. Any other choice would be a guess.
   */
  #narrow(intent: Intent, rowsByHost: ReadonlyMap<FabricPort, number>): void {
    for (const [near, far] of bothWays(intent)) {
      const own = socketAt(near);
      if (own && !own.node.isSwitch && this.taken.has(own)) near.spot = absentAdapter(near);
      const sockets = hostSocketsAt(far);
      if (sockets.length === 0) continue;
      const unclaimed = sockets.filter((socket) => !this.#claims.has(socket));
      const spare = unclaimed.filter((socket) => this.#spareFarEnd(socket));
      const nearby = spare.filter((socket) => this.cabling.farEnd(socket)!.node === own?.node);
      const isLast = spare.length === 1 && rowsByHost.get(sockets[0])! >= unclaimed.length;
      if (nearby.length === 1 || isLast) {
        const socket = nearby[0] ?? spare[0];
        far.spot = { kind: "exact", socket };
        this.#claims.set(socket, [intent]);
      } else if (spare.length === 0) far.spot = absentAdapter(far);
      else {
        this.errors.push({
          intent,
          reason: "no adapter of the host is there, and the row does not say which belongs",
        });
        this.open.delete(intent);
        return;
      }
    }
  }

  #swap(intent: Intent): void {
    const [a, b] = intent.sides;
    const [ownA, ownB] = intent.sides.map(socketAt);
    const [farA, farB] = [ownA, ownB].map((socket) => this.#spareFarEnd(socket));
    const other = farA && this.#claims.get(farA)?.[0];
    if (!other || !farB || !this.open.has(other) || this.#claims.get(farB)?.[0] !== other) return;
    const sideAt = (socket: FabricPort): Side => other.sides.find((side) => socketAt(side) === socket)!;
    this.swaps.push(
      closeness(ownB!, farA) >= closeness(ownA!, farB)
        ? [{ intent, stays: ownA!, from: farA, to: b }, {
          intent: other,
          stays: farB,
          from: ownB!,
          to: sideAt(farA),
        }]
        : [{ intent, stays: ownB!, from: farB, to: a }, {
          intent: other,
          stays: farA,
          from: ownA!,
          to: sideAt(farB),
        }],
    );
    this.#take(intent, ownA!);
    this.#take(other, ownB!);
  }

  #move(intent: Intent, least: number): void {
    for (const [near, to] of bothWays(intent)) {
      const stays = socketAt(near);
      const from = this.#spareFarEnd(stays);
      if (!stays || !from || to.spot.kind === "absent") continue;
      const target = socketAt(to);
      // An adapter's cable is that adapter's, wherever it leads.
      const rank = Math.max(target ? closeness(from, target) : 0, stays.node.isSwitch ? 0 : 2);
      if (rank < least) continue;
      this.moves.push({ intent, stays, from, to });
      return this.#take(intent, stays);
    }
  }

  #meetStranger(intent: Intent): void {
    for (const [near, planned] of bothWays(intent)) {
      const socket = socketAt(near);
      const far = this.#spareFarEnd(socket);
      if (!far || planned.spot.kind !== "absent" || this.#claims.has(far) || this.cabling.isUnseen(socket!)) {
        continue;
      }
      this.strangers.push({ intent, socket: socket!, planned });
      return this.#take(intent, socket!);
    }
  }

  /** An adapter that the plan does not know by its name may have changed places with one that it knows. */
  #findDisplaced(): void {
    for (const [index, move] of [...this.moves.entries()].reverse()) {
      const intent = this.#claims.get(move.from)?.[0];
      const from = socketAt(move.to);
      const stays = this.#spareFarEnd(from);
      if (!intent || !this.open.has(intent) || !stays || stays.node.isSwitch || this.#claims.has(stays)) {
        continue;
      }
      const [to, planned] = bothWays(intent).find(([near]) => socketAt(near) === move.from)!;
      if (planned.spot.kind !== "absent" && !accepts(planned, stays)) continue;
      this.moves.splice(index, 1);
      this.swaps.push([move, { intent, stays, from: from!, to }]);
      this.#take(intent, stays);
    }
  }
}
