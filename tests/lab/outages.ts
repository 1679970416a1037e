/** For the tests of `impact` and `drain`: small trees, commands on a model that plays a live fabric, and a slow oracle. */
import { FabricModel } from "../../fabric/model/model.ts";
import { Method } from "../../mad/wire/classes.ts";
import { methodOf } from "../../mad/wire/packet.ts";
import { FabricBuilder } from "./fabrics.ts";
import { FaultInjector } from "./faults.ts";
import { ibtool, ROOT } from "./process.ts";
import { range } from "./sites.ts";

export const drainFixture = (name) => Deno.readTextFileSync(`${ROOT}/fixtures/drain/${name}`);
export const isSet = ({ mad }) => methodOf(mad) === Method.Set;

/** Runs a command line on a model that plays a live fabric. With --json, the result holds the members too. */
export async function live(capture, line, faults = {}) {
  const wire = new FaultInjector(new FabricModel(capture), faults);
  const result = await ibtool(line.split(" "), undefined, () => wire);
  const json = line.includes("--json") && result.stdout ? JSON.parse(result.stdout) : {};
  return { ...result, sent: wire.sent, sets: wire.sent.filter(isSet), ...json };
}

/**
 * Hosts `hP-L-N` from port 1 of leaves `leafP-L`, whose uplinks to `spineP-S` start at port 9. With several pods, the
 * spines' uplinks to `coreS-C` start at port 17. `roots` are the switches of the top tier.
 */
export function smallTree({ pods = 1, leaves = 3, spines = 2, cores = 2, hosts = 1, cables = 1 } = {}) {
  const fabric = new FabricBuilder(), first = fabric.add("Ca", "h0-0-0 mlx5_0", 1);
  const addSwitch = (name) => fabric.add("Switch", name, 24);
  const tops = range(pods > 1 ? spines : 0).map((spine) =>
    range(cores).map((core) => addSwitch(`core${spine}-${core}`))
  );
  const roots = tops.flat();
  for (const pod of range(pods)) {
    const uppers = range(spines).map((spine) => addSwitch(`spine${pod}-${spine}`));
    if (pods === 1) roots.push(...uppers);
    tops.forEach((group, spine) =>
      group.forEach((core, at) => fabric.cable(uppers[spine], 17 + at, core, pod + 1))
    );
    for (const row of range(leaves)) {
      const leaf = addSwitch(`leaf${pod}-${row}`);
      for (const host of range(hosts)) {
        const adapter = pod + row + host ? fabric.add("Ca", `h${pod}-${row}-${host} mlx5_0`, 1) : first;
        fabric.cable(adapter, 1, leaf, host + 1);
      }
      for (const uplink of range(spines * cables)) {
        const port = row * cables + Math.floor(uplink / spines) + 1;
        fabric.cable(leaf, 9 + uplink, uppers[uplink % spines], port);
      }
    }
  }
  return Object.assign(fabric, { roots });
}

const neighbours = (node, out) =>
  node.externalPorts.filter((port) => port.peer?.node.isSwitch && !out.has(port)).map(({ peer }) =>
    peer.node
  );

function closure(starts, next) {
  const found = new Set(starts);
  for (const node of found) for (const other of next(node)) found.add(other);
  return found;
}

/** By the definition, one switch at a time: the switches that links join to it, and those that updn has a path to. */
export function slowPaths(roots, out = new Set()) {
  const ranks = new Map(roots.map((root) => [root, 0]));
  for (const [node, rank] of ranks) {
    for (const other of neighbours(node, out)) if (!ranks.has(other)) ranks.set(other, rank + 1);
  }
  const stepping = (step) => (node) =>
    neighbours(node, out).filter((other) => ranks.get(other) === ranks.get(node) + step);
  return (start) => {
    const joined = closure([start], (node) => neighbours(node, out));
    const above = [...closure([start], stepping(-1))];
    return {
      joined,
      routed: ranks.has(start) ? closure([...above, ...above.flatMap(stepping(0))], stepping(1)) : joined,
    };
  };
}
