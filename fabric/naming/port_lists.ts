import { distinct, memoized } from "../../base/collections.ts";
import { lazy } from "../../base/lazy.ts";
import { hostlist, hostlistItems, sortedByName } from "../../base/lists.ts";
import { terminalPorts } from "../topology/roles.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { HostPorts } from "./host_ports.ts";
import type { NameMap } from "./name_map.ts";
import { nodeSpelling, portSpelling } from "./targets.ts";

const MAX_TITLE_LENGTH = 60;

/** Names sets of end ports as shortly as it can: by the host, where all of a host's ports are among them. */
export class PortLists {
  readonly #hosts = lazy(() => {
    const active = terminalPorts(this.topology.nodes).filter((port) => port.isActive && port.isFirstPlane);
    return new HostPorts(this.topology, this.names, active);
  });
  readonly #spelling = memoized((port: FabricPort) =>
    port.number ? portSpelling(port, this.names) : nodeSpelling(port.node, this.names)
  );

  constructor(readonly topology: Topology, readonly names: NameMap) {}

  namesOf(ports: readonly FabricPort[]): string[] {
    const chosen = new Set(ports);
    const hosts = this.#hosts();
    const nameOf = (port: FabricPort): string => {
      const host = hosts.hostOf(port);
      const isWhole = hosts.isNamed(port) && hosts.byHost.get(host)?.every((own) => chosen.has(own));
      return isWhole ? host : this.#spelling(port);
    };
    return sortedByName(distinct(ports.map(nameOf)), String);
  }

  /** `gpu[001-008],gpu[009-012]/mlx5_0`. */
  text(ports: readonly FabricPort[]): string {
    const byDevice = Map.groupBy(this.namesOf(ports), (name) => /\/.*\D.*/.exec(name)?.[0] ?? "");
    return Array.from(byDevice, ([device, own]) => {
      const hosts = hostlist(own.map((name) => name.slice(0, name.length - device.length)));
      return hostlistItems(hosts).map((item) => item + device).join();
    }).join();
  }

  /** As {@link text}, for a title: a list that is too long gives way to a count. */
  brief(ports: readonly FabricPort[]): string {
    const text = this.text(ports);
    return text.length > MAX_TITLE_LENGTH && ports.length > 1 ? `${ports.length} ports` : text;
  }
}
