/** The subnet managers (SMs) that answer. */
import { SmState } from "../../mad/attributes/node.ts";
import type { Capture } from "../capture/capture.ts";
import { managerPorts, storedManager } from "../sources/managers.ts";
import type { FabricPort } from "../topology/topology.ts";

export interface Manager {
  readonly port: FabricPort;
  readonly state: number;
  readonly priority: number;
}

const STATES = ["not active", "discovering", "standby", "master"];

export function managerStateText(state: number): string {
  return STATES[state] ?? `in state ${state}`;
}

/** The master first, and then in the order in which they would take over: by priority, and by the lower GUID. */
export function managersOf(capture: Capture): Manager[] {
  return managerPorts(capture.topology.nodes).flatMap((port) => {
    const info = storedManager(capture, port);
    return info ? { port, state: info.state, priority: info.priority } : [];
  }).sort((a, b) => b.state - a.state || b.priority - a.priority || Number(a.port.guid - b.port.guid));
}

/** What became of the managers, by their port GUIDs. */
export function managerChanges(
  before: readonly Manager[],
  after: readonly Manager[],
): { lost: Manager[]; added: Manager[]; reprioritized: [before: Manager, after: Manager][] } {
  const among = (managers: readonly Manager[], { port }: Manager): Manager | undefined =>
    managers.find((other) => other.port.guid === port.guid && other.state !== SmState.NotActive);
  const isStandby = ({ state }: Manager): boolean => state === SmState.Standby;
  return {
    // One that is discovering stands by before or after, as when it has just started or handed over.
    lost: before.filter((manager) => isStandby(manager) && !among(after, manager)),
    added: after.filter((manager) => isStandby(manager) && !among(before.filter(isStandby), manager)),
    reprioritized: before.flatMap((manager) => {
      const now = among(after, manager);
      return now && now.priority !== manager.priority ? [[manager, now] as [Manager, Manager]] : [];
    }),
  };
}
