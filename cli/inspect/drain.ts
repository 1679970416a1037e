import { distinct } from "../../base/collections.ts";
import { hostlist, shortList } from "../../base/lists.ts";
import { counted, printable } from "../../base/text.ts";
import { disablePorts, type Disabling } from "../../fabric/drain/disable.ts";
import { disablingJson, type DrainPlanJson, drainPlanJson, undoCommand } from "../../fabric/drain/json.ts";
import type { DrainPlan } from "../../fabric/impact/drain_plan.ts";
import { WhatIf } from "../../fabric/impact/what_if.ts";
import { drainOfWords, workbenchOf } from "../../fabric/library/drain.ts";
import { captureForImpact } from "../../fabric/library/impact.ts";
import { statesText } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { isInternal } from "../../fabric/topology/internal_links.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { command, flag } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { interruption } from "../core/signals.ts";
import { FAT_TREE_WARNING, ImpactText } from "./impact_text.ts";
import { INTERRUPTED_STATUS, portsText, rateText } from "./inspection.ts";

function planLines(plan: DrainPlan, planned: DrainPlanJson, text: ImpactText): string[] {
  const { names } = text.whatIf;
  const { hosts, capacity } = planned;
  const { harm, ends, outage } = plan;
  const linkLine = (end: FabricPort): string =>
    `${isInternal(end) ? "Internal link" : "Cable"}: ${
      [names.link(end), rateText(end)].filter(Boolean).join(", ")
    }`;
  const onDrained = ends.filter(({ node, peer }) => outage.nodes.includes(node) && peer?.node.isSwitch);
  const why = "since one more failure could put the far end out of reach. A restart of the switch enables";
  return [
    ...text.shortened(ends.map(linkLine)),
    `Hosts affected: ${hosts.length ? `${hostlist(hosts)} (${hosts.length})` : "none"}`,
    ...text.capacities(capacity).map((line) => `Capacity left: ${line}`),
    ...text.losses(harm),
    ...harm.lostManagers.length ? [text.managers(harm)] : [],
    ...onDrained.length
      ? [
        `For ${
          counted(onDrained.length, "cable")
        } the drained switch's own port is chosen, ${why} such a port.`,
      ]
      : [],
  ];
}

/** Says on standard error what went wrong, and gives the lines for what was done. */
function outcomeLines(done: Disabling, plan: DrainPlan, names: NameMap, context: Context): string[] {
  const { disabled, lingering, restored, failure, isInterrupted } = done;
  if (failure) context.warn(`given up: ${failure}`);
  if (isInterrupted) {
    context.warn(`interrupted after ${disabled.length} of ${counted(plan.ends.length, "port")}`);
  }
  if (lingering.size) {
    const states = distinct(Array.from(lingering.values(), statesText)).join(" and ");
    context.warn(`${portsText([...lingering.keys()], names)} took the request, but last showed ${states}`);
  }
  const down = disabled.filter((port) => !lingering.has(port));
  const listed = (ports: readonly FabricPort[]): string =>
    shortList(ports.map((port) => names.port(port)), Infinity);
  const isWhole = !failure && !isInterrupted;
  return [
    ...restored.length ? [`Enabled ${portsText(restored, names)} again.`] : [],
    ...down.length && isWhole ? [`Disabled ${portsText(down, names)}.`] : [],
    ...down.length && !isWhole
      ? [`${failure ? "May still be disabled" : "Disabled so far"}: ${listed(down)}.`]
      : [],
    ...disabled.length ? [] : ["No port is left disabled."],
  ];
}

export default command({
  operands: "<port, adapter or switch>...",
  options: {
    write: flag("--write", "disable the ports; without it, only show what that would do"),
    force: flag("--force", "even if it cuts off this machine, a host or the master subnet manager"),
    ...scanOptions,
    ...connectionOptions,
  },
  details:
    "A port stands for its cable, and a switch for all its cables. It disables the ends that `undrain` can reach, " +
    "and prints that command first. Packets on the links are lost until the subnet manager has routed around " +
    "them. The exit status is 1 if it is refused, or given up because the fabric changed.",
  examples: ["leaf-2/14 --fabric sample", "leaf-2/14 --write", "spine-2 --write"],
  async run(options, operands, context) {
    if (operands.length === 0) {
      throw new UsageError("give one end of the cable, such as leaf-1/17, or a switch");
    }
    const names = loadNames(options, context);
    const connection = await connect(options, context, { writes: options.write });
    const { mad, capture, config } = connection;
    const { topology } = await scan(connection, context);
    reportGaps(topology, names, context);
    const whatIf = new WhatIf(await captureForImpact(connection, topology), names);
    const plan = drainOfWords(whatIf, operands);
    const planned = drainPlanJson(plan, whatIf, mad.port);
    const refused = options.force ? undefined : plan.reason;
    const say = (lines: readonly string[]): void => {
      if (!context.json) context.out.line(lines.map(printable).join("\n"));
      context.out.flush();
    };
    say(planLines(plan, planned, new ImpactText(whatIf, options.verbose > 0)));
    if (planned.breaksFatTree && !refused) context.warn(`warning: ${FAT_TREE_WARNING}`);
    if (plan.reason && !refused) say([`Forced, though ${plan.reason}.`]);
    let done: Disabling | undefined;
    if (refused) context.warn(`refused, since ${refused}; --force overrides that`);
    else if (!options.write) {
      say([`Nothing was changed. With --write, ${portsText(plan.ends, names)} would be disabled.`]);
    } else {
      if (capture) context.warn("the change applies to a model of the file, and is not saved");
      if (context.json) context.warn(`to put it back: ${planned.undo}`);
      say([`To put it back: ${planned.undo}`]);
      using stop = interruption();
      const bench = workbenchOf(connection, names, {
        signal: stop.signal,
        mlnxExtPortInfo: config.mlnxExtPortInfo,
      });
      done = await disablePorts(bench, whatIf, plan);
      say(outcomeLines(done, plan, names, context));
      const isPartial = done.disabled.length > 0 && (done.failure || done.isInterrupted);
      if (isPartial) say([`To put those back: ${undoCommand(done.disabled, whatIf, mad.port)}`]);
    }
    const outcome = disablingJson(done, whatIf);
    const status = refused || (done && !outcome.drained) ? 1 : 0;
    return {
      status: done?.isInterrupted ? INTERRUPTED_STATUS : status,
      text(): void {},
      json: () => ({ ...planned, refused, ...outcome, ...scanJson(topology, names) }),
    };
  },
});
