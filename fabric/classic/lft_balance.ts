/** How evenly a switch spreads the LIDs of hosts over its ports, by the rules of check_lft_balance. */
import { PortState } from "../../mad/attributes/port_info.ts";
import { NO_ROUTE } from "../../mad/attributes/tables.ts";
import type { Destinations } from "../routing/destinations.ts";
import type { UnicastTable } from "../routing/tables.ts";
import type { FabricNode } from "../topology/topology.ts";

/** For each adapter or router port, in order of LID, the exit port of each of its LIDs. */
export type HostExits = readonly (readonly number[])[];

export interface Balance {
  readonly isBalanced: boolean;
  /** The number of LIDs on each port that was compared. */
  readonly loads: ReadonlyMap<number, number>;
}

export interface BalanceOptions {
  /** Also accept the two patterns that line boards and partly cabled switches have. */
  readonly heuristics: boolean;
}

const FEWEST_PORTS_FOR_HEURISTICS = 13;

export function hostExitsOf(table: UnicastTable, portCount: number, destinations: Destinations): HostExits {
  const hosts: number[][] = [];
  let previous: Destinations[number];
  for (let lid = 1; lid <= table.last; lid++) {
    const owner = destinations[lid];
    const exit = table.port(lid);
    if (!owner || owner.node.isSwitch || exit > portCount) continue;
    if (owner === previous) hosts.at(-1)!.push(exit);
    else hosts.push([exit]);
    previous = owner;
  }
  return hosts;
}

function isEven(loads: readonly number[]): boolean {
  return Math.max(...loads) <= Math.min(...loads) + 1;
}

/** `node` gives the states of the ports. Without it, only ports that carry something are compared. */
export function balanceOf(hosts: HostExits, node: FabricNode | undefined, options: BalanceOptions): Balance {
  const counts = new Array<number>(256).fill(0);
  const lidsPerHost = hosts[0]?.length;
  for (const exits of hosts) for (const exit of exits) counts[exit]++;
  const mayHaveHosts = hosts.some((exits) =>
    exits.length === lidsPerHost && exits.every((exit) => exit === exits[0])
  );
  const loads = new Map<number, number>();
  let portsInUse = 0;
  for (let port = 1; port < NO_ROUTE; port++) {
    const state = node?.ports[port]?.state ?? PortState.Down;
    if (counts[port] === 0 && state <= PortState.Down) continue;
    portsInUse++;
    // A port that carries just one host's LIDs is taken to be that host's cable.
    if (!(mayHaveHosts && counts[port] === lidsPerHost && state === PortState.Active)) {
      loads.set(port, counts[port]);
    }
  }
  const all = [...loads.values()];
  const most = Math.max(...all);
  const lighter = all.filter((load) => load > 0 && load < most - 1);
  const isTwoHalves = Math.abs(lighter.length - (portsInUse >> 1)) <= 1 && isEven(lighter);
  const isExcused = options.heuristics && portsInUse >= FEWEST_PORTS_FOR_HEURISTICS &&
    (isTwoHalves || lighter.length === 0);
  return { isBalanced: isEven(all) || isExcused, loads };
}
