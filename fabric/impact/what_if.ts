/** One fabric, made ready for the question of who is cut off by an outage. */
import { distinct } from "../../base/collections.ts";
import { SmState } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { Cabling } from "../cabling/cabling.ts";
import type { Capture } from "../capture/capture.ts";
import type { NameMap } from "../naming/name_map.ts";
import { carriesData } from "../routing/channels.ts";
import { managerPorts, masterPorts, storedManager } from "../sources/managers.ts";
import { isInChip } from "../topology/internal_links.ts";
import { terminalPorts } from "../topology/roles.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";
import { HostPorts } from "../naming/host_ports.ts";
import type { Outage } from "./outage.ts";
import { type Cuts, Reach, type Separation } from "./reach.ts";
import { routingRoots, routingTiers } from "./roots.ts";

export interface ManagerRole {
  readonly port: FabricPort;
  /** `unknown` where SMInfo was not read, or shows an SM that is not at work. */
  readonly role: "master" | "standby" | "unknown";
}

/** Who is cut off. */
export interface Harm extends Cuts {
  /** The hosts that are themselves taken out, and so are not said to be cut off. Their ports are not in `lost`. */
  readonly removedHosts: readonly string[];
  /** The lost ports of the hosts that keep none, and of those that keep some. */
  readonly losingFabric: readonly FabricPort[];
  readonly losingRail: readonly FabricPort[];
  readonly lostManagers: readonly ManagerRole[];
  /** Where no SM is known to be the master, any may be. */
  readonly losesMaster: boolean;
}

export function isCutOff({ losingFabric, separations, losesMaster }: Harm): boolean {
  return losingFabric.length > 0 || separations.length > 0 || losesMaster;
}

/** Where no SM answers as master, the one that the local port knows is taken for it. */
function managerRolesOf(capture: Capture): ManagerRole[] {
  const { nodes, localPort } = capture.topology;
  const ports = managerPorts(nodes);
  const answering = masterPorts(capture);
  const smLid = localPort && PortInfo.fields.smLid.get(localPort.info);
  const masters = answering.length ? answering : ports.filter(({ lid }) => lid !== 0 && lid === smLid);
  return ports.map((port): ManagerRole => {
    const isStandby = storedManager(capture, port)?.state === SmState.Standby;
    const other = isStandby ? "standby" : "unknown";
    return { port: port.planes[0], role: masters.includes(port) ? "master" : other };
  }).sort((a, b) => Number(b.role === "master") - Number(a.role === "master"));
}

export class WhatIf {
  readonly cabling: Cabling;
  readonly tiers: ReadonlyMap<FabricNode, number>;
  /** None where the fabric is no tree. */
  readonly roots: readonly FabricNode[];
  /** The master comes first. */
  readonly managers: readonly ManagerRole[];
  /** The linked ports of hosts and routers. A multi-plane port is there once. */
  readonly hostPorts: readonly FabricPort[];
  readonly hosts: HostPorts;
  /**
   * Over the links that carry data now. If some are up but not active, then also over all, since an SM will activate
   * those: such a link is no other path yet, but it may be a host's last.
   */
  readonly reaches: readonly Reach[];

  /** Whether a link counts as capacity. Before an SM has activated any, the cabling is all that there is to judge. */
  readonly isInUse: (link: FabricPort) => boolean;

  /** Both ends of the links that the capture shows, but that are down by now or about to be. */
  readonly down: ReadonlySet<FabricPort>;

  /** The links in `gone` have been lost since the capture was taken. */
  constructor(readonly capture: Capture, readonly names: NameMap, gone: readonly FabricPort[] = []) {
    const { topology } = capture;
    const links = topology.links.filter((link) => !isInChip(link));
    const closing = links.filter(({ ends }) => ends.some(({ isDisabled }) => isDisabled));
    const down = new Set([...gone, ...closing].flatMap(({ ends }) => ends));
    this.down = down;
    this.cabling = new Cabling(topology, names);
    this.tiers = routingTiers(this.cabling);
    this.roots = routingRoots(this.cabling, this.tiers);
    this.managers = managerRolesOf(capture);
    const linked = terminalPorts(topology.nodes).filter((port) => port.peer && !isInChip(port));
    this.hostPorts = distinct(linked.map(({ planes }) => planes[0]));
    const local = this.hostPorts.filter((port) => port === topology.localPort);
    const endPorts = distinct([...this.managers.map(({ port }) => port), ...local, ...this.hostPorts]);
    this.hosts = new HostPorts(topology, names, endPorts);
    const isLinked = ({ peer }: FabricPort): boolean => peer !== undefined;
    this.isInUse = links.some(carriesData) ? carriesData : isLinked;
    this.reaches = (links.every(this.isInUse) ? [this.isInUse] : [carriesData, isLinked]).map((counts) =>
      new Reach({
        switches: topology.switches,
        roots: this.roots,
        endPorts,
        counts: (link) => counts(link) && !down.has(link),
      })
    );
  }

  get isTree(): boolean {
    return this.roots.length > 0;
  }

  harmOf(outage: Outage): Harm {
    const all = this.reaches.map((reach) => reach.cutsOf(outage));
    return this.judge(outage, {
      lost: distinct(all.flatMap(({ lost }) => lost)),
      islands: all.find(({ islands }) => islands.length)?.islands ?? [],
      separations: all.find(({ separations }) => separations.length)?.separations ?? [],
    });
  }

  /** What cut ports mean for hosts and for subnet managers. */
  judge({ nodes }: Outage, cuts: Cuts): Harm {
    const { managers, hosts } = this;
    const removed = new Set(nodes);
    const isOfHost = ({ node }: FabricPort): boolean => !node.isSwitch;
    const byHost = [...hosts.grouped(cuts.lost.filter(isOfHost))];
    const fates = Map.groupBy(byHost, ([host, lost]) => {
      const own = hosts.byHost.get(host)!;
      if (own.every(({ node }) => removed.has(node))) return "removed";
      // A port that is not active is no way out for a host that has had one.
      const keeps = (port: FabricPort): boolean => port.planes.some(carriesData) || !lost.some(carriesData);
      return own.some((port) => !lost.includes(port) && keeps(port)) ? "rail" : "fabric";
    });
    const losingFabric = fates.get("fabric")?.flatMap(([, ports]) => ports) ?? [];
    const losingRail = fates.get("rail")?.flatMap(([, ports]) => ports) ?? [];
    const lostManagers = managers.filter(({ port }) => cuts.lost.includes(port));
    const master = managers[0]?.role === "master" ? "master" : "unknown";
    // A standby on a spine has no work for hosts, so it need not have a path to each.
    const isNeeded = (port: FabricPort): boolean =>
      isOfHost(port) || managers.some((manager) => manager.port === port && manager.role === master);
    const separations = cuts.separations
      .map(([these, those]): Separation => [these.filter(isNeeded), those.filter(isNeeded)]);
    return {
      lost: [...losingFabric, ...losingRail],
      islands: cuts.islands,
      separations: separations.filter((sides) => sides.every(({ length }) => length > 0)),
      removedHosts: hosts.hostsOf(fates.get("removed")?.flatMap(([, ports]) => ports) ?? []),
      losingFabric,
      losingRail,
      lostManagers,
      losesMaster: lostManagers.some(({ role }) => role === master),
    };
  }
}
