/** Follows the subnet managers and a sample of the routes from poll to poll. */
import { SmState } from "../../mad/attributes/node.ts";
import { LIDS_PER_LINEAR_BLOCK, LinearForwardingTable, NO_ROUTE } from "../../mad/attributes/tables.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { isLocalPortDown } from "../check/evidence.ts";
import type { UntimedEvent } from "../history/event.ts";
import { portKey } from "../history/port_key.ts";
import { eventNodes } from "../history/wording.ts";
import type { NameMap } from "../naming/name_map.ts";
import { managerPorts } from "../sources/managers.ts";
import { type Manager, managerChanges, managersOf } from "../subnet/managers.ts";
import { REROUTED_SHARE, type RouteChange, routeChangeText } from "../subnet/route_changes.ts";
import { isHost } from "../topology/roles.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import type { Observation } from "./monitor.ts";

/** Each poll reads one LFT block, of 64 LIDs, from so many switches. */
const SAMPLED_SWITCHES = 8;
/** An SM writes new tables switch by switch, so changes within this time are counted together. */
const REROUTING_MS = 60_000;

/** A manager that has answered at some time, or whose port says that it runs. */
export interface KnownManager extends Omit<Manager, "priority"> {
  readonly priority?: number;
  readonly isUp: boolean;
  /** In Unix milliseconds. */
  readonly seenAt: number;
}

/** Leaves, since they choose the way up. The order of GUIDs keeps the sample the same from scan to scan. */
function sampledSwitches({ switches }: Topology): FabricNode[] {
  const isLeaf = ({ externalPorts }: FabricNode): boolean =>
    externalPorts.some(({ peer }) => peer && isHost(peer.node)) &&
    externalPorts.some(({ peer }) => peer?.node.isSwitch);
  const leaves = switches.filter(isLeaf).sort((a, b) => Number(a.guid - b.guid));
  const step = Math.ceil(leaves.length / SAMPLED_SWITCHES);
  return leaves.filter((_, index) => index % step === 0);
}

/** By switch and host port: the exit. */
async function sampleRoutes(mad: MadClient, topology: Topology): Promise<Map<string, number>> {
  const hosts = topology.endPorts.filter(({ node, lids }) => isHost(node) && lids.length > 0);
  const byBlock = Map.groupBy(hosts, ({ lid }) => Math.floor(lid / LIDS_PER_LINEAR_BLOCK));
  const blocks = [...byBlock].sort(([a, ours], [b, theirs]) => theirs.length - ours.length || a - b);
  const exits = new Map<string, number>();
  await Promise.all(
    sampledSwitches(topology).map(async (node, index) => {
      const [modifier, targets]: [number, FabricPort[]] = blocks[index % blocks.length] ?? [0, []];
      const request = { attribute: LinearForwardingTable, route: node.route!, modifier, tries: 1 };
      const outcome = await mad.tryGetBytes(request);
      if (!outcome.ok) return;
      for (const target of targets.filter(({ peer }) => peer?.node !== node)) {
        const exit = outcome.value[target.lid % LIDS_PER_LINEAR_BLOCK];
        if (exit !== NO_ROUTE) exits.set(`${node.guid} ${portKey(target)}`, exit);
      }
    }),
  );
  return exits;
}

export class SubnetWatch {
  /** By port GUID. */
  readonly managers = new Map<bigint, KnownManager>();
  /** How often a large share of the routes has changed at once. */
  reroutes = 0;
  /** The latest change in the sampled routes, of any size. */
  latestChange: RouteChange | undefined;
  #answering: readonly Manager[] | undefined;
  readonly #exits = new Map<string, number>();
  readonly #changedAt = new Map<string, number>();

  constructor(readonly names: NameMap, readonly forgetSeconds: number = Infinity) {}

  /** The first poll only sets what later ones are compared with. */
  async update(mad: MadClient, { capture, time }: Observation): Promise<UntimedEvent[]> {
    if (!capture || isLocalPortDown(capture.topology)) return [];
    // One that hangs from the start would otherwise never show as gone.
    for (const port of managerPorts(capture.topology.nodes).filter(({ guid }) => !this.managers.has(guid))) {
      this.managers.set(port.guid, { port, state: SmState.NotActive, isUp: false, seenAt: time });
    }
    return [
      ...this.#followManagers(managersOf(capture), time),
      ...this.#followRoutes(await sampleRoutes(mad, capture.topology), time),
    ];
  }

  #followManagers(now: readonly Manager[], time: number): UntimedEvent[] {
    const { lost, added } = managerChanges(this.#answering ?? now, now);
    this.#answering = now;
    for (const [guid, known] of this.managers) {
      if (time - known.seenAt > 1000 * this.forgetSeconds) this.managers.delete(guid);
      else this.managers.set(guid, { ...known, isUp: false });
    }
    for (const manager of now) {
      this.managers.set(manager.port.guid, {
        ...manager,
        isUp: manager.state !== SmState.NotActive,
        seenAt: time,
      });
    }
    const left = now.filter(({ state }) => state === SmState.Standby).length;
    const eventOf = (
      kind: UntimedEvent["kind"],
      { port: { node } }: Manager,
      what: string,
    ): UntimedEvent => ({
      kind,
      text: `the subnet manager on ${this.names.node(node)} ${what}`,
      links: [],
      nodes: eventNodes([node], this.names),
    });
    return [
      ...lost.map((manager) =>
        eventOf("standby-lost", manager, `no longer stands by; standbys left: ${left}`)
      ),
      ...added.map((manager) =>
        eventOf("sm-standby", manager, `stands by, with priority ${manager.priority}`)
      ),
    ];
  }

  #followRoutes(exits: ReadonlyMap<string, number>, time: number): UntimedEvent[] {
    const changed = [...exits].filter(([route, exit]) => (this.#exits.get(route) ?? exit) !== exit);
    // A switch that missed this poll is compared with its last answer in the next.
    for (const [route, exit] of exits) this.#exits.set(route, exit);
    if (changed.length === 0) return [];
    for (const [route] of changed) this.#changedAt.set(route, time);
    const isRecent = (route: string): boolean =>
      time - (this.#changedAt.get(route) ?? -Infinity) <= REROUTING_MS;
    this.latestChange = { compared: exits.size, changed: [...exits.keys()].filter(isRecent).length };
    if (this.latestChange.changed < REROUTED_SHARE * exits.size) return [];
    this.#changedAt.clear();
    this.reroutes++;
    const text = routeChangeText(this.latestChange, "sampled LFT entries");
    return [{ kind: "rerouted", text, links: [], nodes: [] }];
  }
}
