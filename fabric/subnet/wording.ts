/** How the settings of a subnet are written. */
import { hostlist, shortList, sortedByName } from "../../base/lists.ts";
import { distinct, memoized } from "../../base/collections.ts";
import { hex } from "../../base/text.ts";
import { FULL_MEMBER, PARTITION_BITS } from "../counters/membership.ts";
import { hostNames } from "../naming/host_names.ts";
import type { NameMap } from "../naming/name_map.ts";
import { nodeSpelling, portSpelling } from "../naming/targets.ts";
import type { Arbitration, ArbitrationTable } from "../sources/stored_qos.ts";
import { terminalPorts } from "../topology/roles.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";

export function pkeyText(key: number): string {
  return "0x" + hex(key, 4);
}

export function pkeysText(keys: readonly number[]): string {
  return shortList(keys.map(pkeyText), 6) || "none";
}

/** `0x0010 (full)`. */
export function membershipText(key: number): string {
  return `${pkeyText(key & PARTITION_BITS)} (${key & FULL_MEMBER ? "full" : "limited"})`;
}

export function membershipsText(keys: readonly number[]): string {
  return shortList(keys.map(membershipText), 6) || "no partition";
}

/** As OpenSM's `qos_vlarb_low` and `qos_vlarb_high` take it: `0:64,1:32`. */
export function weightsText(table: ArbitrationTable): string {
  return table.map(({ vl, weight }) => `${vl}:${weight}`).join() || "none";
}

export function arbitrationText({ high, low }: Arbitration): string {
  return `high ${weightsText(high)}, low ${weightsText(low)}`;
}

/** Names sets of end ports as shortly as it can: by the host, where all of a host's ports are among them. */
export class PortLists {
  readonly #hostOf: (port: FabricPort) => string | undefined;
  readonly #portsByHost: Map<string | undefined, FabricPort[]>;
  readonly #spelling = memoized((port: FabricPort) =>
    port.number ? portSpelling(port, this.names) : nodeSpelling(port.node, this.names)
  );

  constructor({ nodes }: Topology, readonly names: NameMap) {
    const hosts = hostNames(nodes, names);
    this.#hostOf = ({ node }) => hosts.get(node);
    const active = terminalPorts(nodes).filter((port) => port.isActive && port.planes[0] === port);
    this.#portsByHost = Map.groupBy(active, this.#hostOf);
  }

  namesOf(ports: readonly FabricPort[]): string[] {
    const chosen = new Set(ports);
    const nameOf = (port: FabricPort): string => {
      const host = this.#hostOf(port);
      const isWhole = host && this.#portsByHost.get(host)?.every((own) => chosen.has(own));
      return isWhole ? host : this.#spelling(port);
    };
    return sortedByName(distinct(ports.map(nameOf)), String);
  }

  /** `gpu[001-008],gpu[009-012]/mlx5_0`. */
  text(ports: readonly FabricPort[]): string {
    const byDevice = Map.groupBy(this.namesOf(ports), (name) => /\/.*\D.*/.exec(name)?.[0] ?? "");
    return Array.from(byDevice, ([device, own]) => {
      const hosts = hostlist(own.map((name) => name.slice(0, name.length - device.length)));
      return hosts.replace(/,(?![^[]*\])|$/g, (end) => device + end);
    }).join();
  }

  /** As {@link text}, for a title: a list that is too long gives way to a count. */
  brief(ports: readonly FabricPort[]): string {
    const MAX_LENGTH = 60;
    const text = this.text(ports);
    return text.length > MAX_LENGTH && ports.length > 1 ? `${ports.length} ports` : text;
  }
}
