/** The exporter's sweep of a fabric, with its checks. */
import { IbtoolError } from "../../base/errors.ts";
import { statOf } from "../../base/files.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { readFabricFile } from "../../fabric/library/files.ts";
import { snapshotBytes } from "../../fabric/library/snapshot.ts";
import { FabricChecker } from "../../fabric/monitor/checker.ts";
import { FabricMemory } from "../../fabric/monitor/memory.ts";
import { PortHistory } from "../../fabric/monitor/port_history.ts";
import { SubnetWatch } from "../../fabric/monitor/subnet_watch.ts";
import { appliedText } from "../../fabric/check/signoff/wording.ts";
import { Exposition } from "../../fabric/render/prometheus/exposition.ts";
import { writeAccepted, writeFindingMetrics } from "../../fabric/render/prometheus/findings.ts";
import { BYTES_PER_PORT, writeFabric } from "../../fabric/render/prometheus/metrics.ts";
import { writePhysical } from "../../fabric/render/prometheus/physical.ts";
import { writeSubnet } from "../../fabric/render/prometheus/subnet.ts";
import { flag, type OptionValues, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { checkOptions, checkSettingsOf, siteSettingsOf } from "../core/examine.ts";
import { UsageError } from "../core/failures.ts";
import type { Collector } from "./collector.ts";
import { monitorOptions, openMonitor, problemsOf } from "./monitoring.ts";
import { hostsOption } from "../core/hosts_option.ts";
import { expectationOptions } from "../core/site.ts";

const FORGET_PORT_SECONDS = 24 * 3600;
const COSTLY_SECONDS = 300;

export const fabricCollectorOptions = {
  state: value<string>(
    "--state <file>",
    "remember here, across restarts, every link that has been seen and its best rate; with --local, the error counts",
  ),
  forget: secondsOption(
    "--forget <seconds>",
    "drop a port or peer that has been gone this long (default: 24h), and accept the loss of its link (default: never)",
  ),
  noChecks: flag("--skip-checks", "publish no findings"),
  costlyInterval: secondsOption(
    "--check-interval <seconds>",
    "run the checks that read tables and registers, such as routes, this often (default: 5m)",
    1,
  ),
  ...checkOptions,
  ...expectationOptions,
  hosts: hostsOption("the hosts of which --expect demands its ports"),
  ...monitorOptions,
};
type Values = OptionValues<typeof fabricCollectorOptions>;

async function openMemory({ state, forget = Infinity }: Values): Promise<FabricMemory> {
  const saved = state !== undefined && statOf(state)?.size ? await readFabricFile(state) : undefined;
  return new FabricMemory(forget, saved, state);
}

export async function fabricCollector(options: Values, context: Context): Promise<Collector> {
  const { state, sl } = options;
  // `--state` is not among them, since the shipped units always give it.
  const needsChecks = ["costlyInterval", ...Object.keys({ ...checkOptions, ...expectationOptions })];
  const misfit = Object.entries(fabricCollectorOptions)
    .find(([key]) => options.noChecks && needsChecks.includes(key) && context.given.includes(key))?.[1];
  if (misfit) throw new UsageError(`--skip-checks does not go with ${/--\S+/.exec(misfit.flags)}`);
  if (options.hosts !== undefined && !options.expect) throw new UsageError("--hosts needs --expect");
  const settings = await (options.noChecks ? checkSettingsOf : siteSettingsOf)(options, context);
  const { site } = settings;
  if (site?.applied.length) context.warn(`applying ${appliedText(site)}`);
  const { names } = settings;
  const memory = await openMemory(options);
  const monitor = await openMonitor(options, context);
  const history = new PortHistory(names, options.forget ?? FORGET_PORT_SECONDS);
  const subnet = new SubnetWatch(names, options.forget ?? FORGET_PORT_SECONDS);
  const remember = async (capture: Capture): Promise<void> => {
    try {
      if (state !== undefined) context.save(state, await snapshotBytes(capture));
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      context.incomplete(error.message);
    }
  };
  const checker = options.noChecks ? undefined : new FabricChecker(monitor, {
    settings: { ...settings, sl, mlnxExtPortInfo: monitor.options.mlnxExtPortInfo },
    memory,
    remember,
    costlySeconds: options.costlyInterval ?? COSTLY_SECONDS,
    saved: options.fabric === undefined ? undefined : await readFabricFile(options.fabric),
    warn: context.warn,
  });
  return async (format) => {
    const seen = await monitor.observe();
    const ports = history.update(seen);
    await subnet.update(monitor.mad, seen);
    await checker?.update(seen);
    const findings = checker?.findings.all ?? [];
    const out = new Exposition(BYTES_PER_PORT * (ports.length + 5), format);
    writeFabric(out, ports, seen);
    writeSubnet(out, subnet);
    if (checker) writeFindingMetrics(out, findings, checker.completeness, [...checker.pending]);
    if (checker && settings.acceptances?.length) writeAccepted(out, checker.accepted.all);
    if (settings.physical && checker?.costlyCapture) writePhysical(out, checker.costlyCapture);
    const { seconds, scans, failure } = seen;
    const problems = problemsOf(seen, names);
    return {
      metrics: out.bytes,
      seconds,
      scans,
      ports: ports.length,
      findings: findings.length,
      problems,
      hasFailed: failure !== undefined,
    };
  };
}
