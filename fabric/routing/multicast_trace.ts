/** Searches a multicast group's tree for the way from one port to another. */
import { IbtoolError } from "../../base/errors.ts";
import { hex } from "../../base/text.ts";
import { PhysicalState, PortInfo } from "../../mad/attributes/port_info.ts";
import { MulticastTable } from "./tables.ts";
import type { Stop, Tracer } from "./trace.ts";

export interface TreeEvents {
  /** The tree comes to a switch for the second time. */
  onLoop(stop: Stop): void;
  /** A part of the tree could not be followed. */
  onProblem(message: string): void;
}

/** Where a step led, or why it did not. */
type Branch = Stop | string;

/** Reads a level of the tree at a time, and returns the stop at the target. Rejects if the tree lacks it. */
export async function traceMulticast(
  tracer: Tracer,
  first: Stop,
  mlid: number,
  targetGuid: bigint,
  events: TreeEvents,
): Promise<Stop> {
  const group = `multicast LID 0x${hex(mlid)}`;
  if (first.port.guid === targetGuid) {
    if (first.port.node.isSwitch && (await exitsOf(tracer, first, mlid)).includes(0)) return first;
    throw new IbtoolError(`${group} does not lead from ${tracer.place(first)} to itself`);
  }
  const seen = new Set([first.port.node.guid]);
  for (let level = [first]; level.length > 0;) {
    const branches = (await Promise.all(level.map((stop) => branchesOf(tracer, stop, mlid)))).flat();
    level = [];
    for (const branch of branches) {
      if (typeof branch === "string") {
        events.onProblem(branch);
        continue;
      }
      const { guid, node } = branch.port;
      if (guid === targetGuid) return branch;
      if (node.isSwitch && seen.has(node.guid)) events.onLoop(branch);
      else if (node.isSwitch) level.push(branch);
      seen.add(node.guid);
    }
    // The classic order, which decides between two ways where the tree has a loop.
    level.reverse();
  }
  throw new IbtoolError(`${group} does not lead from ${tracer.place(first)} to the destination`);
}

async function exitsOf(tracer: Tracer, stop: Stop, mlid: number): Promise<number[]> {
  const table = await new MulticastTable({ first: mlid, last: mlid }, stop.port.node.portCount).read(
    tracer.mad,
    stop.route,
  );
  if (table.has(mlid)) return table.ports(mlid);
  throw new IbtoolError(
    `cannot read the MFT of ${tracer.place(stop)}: ${table.missing[0].error.reason}`,
  );
}

function messageOf(error: unknown): string {
  if (error instanceof IbtoolError) return error.message;
  throw error;
}

async function branchesOf(tracer: Tracer, stop: Stop, mlid: number): Promise<Branch[]> {
  if (!stop.port.node.isSwitch) return [await tracer.step(stop, stop.port.number).catch(messageOf)];
  const exits = await exitsOf(tracer, stop, mlid).catch(messageOf);
  if (typeof exits === "string") return [exits];
  const leave = async (exit: number): Promise<Branch> => {
    const { physicalState } = await tracer.mad.get(PortInfo, stop.route, { modifier: exit });
    if (physicalState === PhysicalState.LinkUp) return await tracer.step(stop, exit);
    return `${tracer.place(stop, exit)} is in the group, but its link is down`;
  };
  const onward = exits.filter((exit) => exit > 0 && !(stop.from && exit === stop.inPort));
  return await Promise.all(onward.map((exit) => leave(exit).catch(messageOf)));
}
