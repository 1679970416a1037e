import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { failurePointsOf } from "../../fabric/impact/failure_points.ts";
import { impactOf } from "../../fabric/impact/impact.ts";
import { failurePointsJson, impactJson } from "../../fabric/impact/json.ts";
import { isCutOff, WhatIf } from "../../fabric/impact/what_if.ts";
import { captureForImpact, outageOfWords } from "../../fabric/library/impact.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import { command } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";
import { hostListOf, hostsOption, jobOption } from "../core/hosts_option.ts";
import { reportGaps, scanOptions, topologyOver } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { ImpactText } from "./impact_text.ts";

export default command({
  operands: "[switch, board, port or host]...",
  options: {
    hosts: hostsOption("also say what it means for a job on these hosts"),
    ...jobOption,
    ...scanOptions,
    ...connectionOptions,
    verbose: { ...connectionOptions.verbose, help: "shorten no list" },
  },
  details:
    "It only reads. The targets fail together, and a port stands for its cable. The exit status is 1 if a host " +
    "loses the fabric or its path to another, or the master subnet manager is cut off. With no target it lists " +
    "the single points of failure.",
  examples: ["spine-2 --fabric sample", "leaf-2/14 leaf-2/15 --hosts 'gpu-[01-08]'", "--fabric sample"],
  async run(options, operands, context) {
    const hasTargets = operands.length > 0;
    const hosts = hostListOf(options);
    if (hosts !== undefined && !hasTargets) {
      throw new UsageError("--hosts and --job need a target, such as spine-1");
    }
    const names = loadNames(options, context);
    const connection = await connect(options, context);
    const topology = await topologyOver(connection, context);
    const capture = connection.capture ??
      await captureForImpact(connection, topology, { withRoutes: hasTargets });
    reportGaps(topology, names, context);
    const whatIf = new WhatIf(capture, names);
    const text = new ImpactText(whatIf, options.verbose > 0);
    if (!hasTargets) {
      const points = failurePointsOf(whatIf);
      return {
        text: (out) => out.line(text.failurePoints(points).map(printable).join("\n")),
        json: () => ({ ...failurePointsJson(points, whatIf), ...scanJson(topology, names) }),
      };
    }
    const job = hosts === undefined ? undefined : new TargetResolver(topology, names).hostList(hosts);
    if (job?.unknown.length) context.incomplete(`the job's ${shortList(job.unknown)} cannot be found`);
    const impact = impactOf(whatIf, outageOfWords(whatIf, operands), job?.found);
    return {
      status: isCutOff(impact.harm) ? 1 : 0,
      text: (out) => out.line(text.impact(impact).map(printable).join("\n")),
      json: () => ({ ...impactJson(impact, whatIf), ...scanJson(topology, names) }),
    };
  },
});
