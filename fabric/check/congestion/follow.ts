/** Follows waiting along the routes to where it ends, and gathers the ports that end at one root into a tree. */
import { append, distinct, memoized } from "../../../base/collections.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { isSlowerThanPeers, SwitchBlame } from "./blame.ts";
import type { MeasuredTraffic } from "./traffic.ts";
import type { Branch, Cause, Tree } from "./tree.ts";
import { inputsOf } from "./turns.ts";

interface Root {
  readonly port: FabricPort;
  readonly cause: Cause;
}

/** A saturated counter hides the very ports that wait most. Those that lead to a waiting port are taken to wait too. */
function withUnmeasured({ waiting, usageOf, turns }: MeasuredTraffic): Set<FabricPort> {
  const ports = new Set(waiting);
  for (const exit of ports) {
    const inputs = exit.node.isSwitch ? inputsOf(exit.node) : [];
    for (const input of inputs) {
      const usage = usageOf(input);
      const mayWait = input.node.isSwitch && usage?.ticks === undefined && usage?.sentBytes !== 0;
      if (mayWait && turns.leadsTo(input, exit)) ports.add(input);
    }
  }
  return ports;
}

function causeAtFull(exit: FabricPort): Cause {
  if (isSlowerThanPeers(exit)) return "slow-link";
  return exit.peer!.node.isSwitch ? "oversubscribed-link" : "many-senders";
}

/** Roots with the same key are one: the uplinks of a switch fill up together, and all its inputs wait for it. */
function keyOf({ port, cause }: Root): FabricPort | FabricNode {
  if (cause === "unknown") return port.peer!.node.ports[0] ?? port;
  return cause === "oversubscribed-link" ? port.node : port;
}

export function followWaiting(measured: MeasuredTraffic): Tree[] {
  const traffic = { ...measured, waiting: withUnmeasured(measured) };
  const { waiting, usageOf } = traffic;
  const blameAt = memoized((node: FabricNode) => new SwitchBlame(node, traffic));
  const heldBy = new Map<FabricPort, FabricPort[]>();
  const otherSuspects = new Map<FabricPort, readonly FabricPort[]>();
  const roots = new Map<FabricPort, Root>();
  // An unmeasured port comes in only once a measured one is seen to wait for it.
  const followed = new Set(measured.waiting);
  for (const port of followed) {
    const far = port.peer!.node;
    const blame = far.isSwitch ? blameAt(far).of(port) : { exits: [] };
    if (blame.exits.length === 0) {
      roots.set(port, { port, cause: far.isSwitch ? "unknown" : "slow-receiver" });
    }
    for (const exit of blame.exits) {
      append(heldBy, exit, port);
      if (waiting.has(exit)) {
        followed.add(exit);
        continue;
      }
      roots.set(exit, { port: exit, cause: causeAtFull(exit) });
      otherSuspects.set(exit, blame.otherSuspects ?? []);
    }
  }

  const inTrees = new Set<FabricPort>();
  const grow = (cause: Cause, ports: readonly FabricPort[]): Tree => {
    const branches = new Map<FabricPort, Branch>(ports.map((port) => [port, { port, usage: usageOf(port) }]));
    for (const parent of branches.values()) {
      inTrees.add(parent.port);
      for (const port of heldBy.get(parent.port) ?? []) {
        if (!branches.has(port)) branches.set(port, { port, usage: usageOf(port), parent });
      }
    }
    const others = distinct(ports.flatMap((port) => otherSuspects.get(port) ?? []));
    return {
      cause,
      branches: [...branches.values()],
      otherSuspects: others.filter((port) => !roots.has(port)),
    };
  };
  const trees = Array.from(
    Map.groupBy(roots.values(), keyOf).values(),
    (alike) => grow(alike[0].cause, alike.map(({ port }) => port)),
  );
  for (const port of followed) {
    if (!inTrees.has(port)) trees.push(grow("credit-loop", [portInCircle(port, heldBy)]));
  }
  return trees;
}

/** A port that leads to no root leads into a circle of ports that wait for each other. */
function portInCircle(start: FabricPort, heldBy: ReadonlyMap<FabricPort, readonly FabricPort[]>): FabricPort {
  const next = new Map([...heldBy].flatMap(([exit, inputs]) => inputs.map((input) => [input, exit])));
  const passed = new Set<FabricPort>();
  let port = start;
  while (!passed.has(port)) {
    passed.add(port);
    port = next.get(port)!;
  }
  return port;
}
