/** What ibccquery and ibccconfig share. */
import { NodeInfo, NodeType } from "../../../mad/attributes/node.ts";
import type { OptionValues, Report } from "../../core/command.ts";
import { keyOption } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { findOperation, type Operation, runOperation, type Step } from "../common/operation.ts";
import { reach, requireOperands, targetOptions } from "../common/target.ts";

export const CONGESTION_OPTIONS = {
  congestionKey: keyOption("-c, --cckey <key>", "CC_Key"),
  ...targetOptions,
};

export async function runCongestionOperation(
  table: readonly Operation[],
  options: OptionValues<typeof CONGESTION_OPTIONS>,
  all: readonly string[],
  context: Context,
  { writes = false } = {},
): Promise<Report> {
  requireOperands(all, "the operation", "the destination");
  const [typed, destination, ...operands] = all;
  const operation = findOperation(table, typed);
  const unresolved = "can't resolve destination";
  const target = await reach(options, context, { destination, unresolved, needsLid: true, writes });
  target.mad.settings.congestionKey = options.congestionKey;
  return await runOperation(operation, { typed, target, operands, showKeys: options.showKeys }, context);
}

/** The number of ports of the destination, which must be a switch. */
export async function switchPorts(step: Step, failure: string): Promise<number> {
  const { nodeType, numPorts } = await step.get(NodeInfo, failure);
  if (nodeType !== NodeType.Switch) throw step.failure("destination not a switch");
  return numPorts;
}

export function checkSwitchPort(step: Step, port: number, lastPort: number): void {
  if (port > lastPort) throw step.failure("invalid port number specified", `the last port is ${lastPort}`);
}
