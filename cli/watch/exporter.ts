import { IbtoolError, InputError } from "../../base/errors.ts";
import { sleep } from "../../base/time.ts";
import type { ExpositionOptions } from "../../fabric/render/prometheus/exposition.ts";
import { command, flag, type OptionValues, repeated, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import { demandOptions } from "../core/host_options.ts";
import { patternOption } from "../core/pattern_option.ts";
import type { Collection } from "./collector.ts";
import { fabricCollector, fabricCollectorOptions } from "./fabric_collector.ts";
import { localCollector } from "./local_collector.ts";
import { DEFAULT_ADDRESS, parseListenAddress, serveMetrics } from "./metrics_server.ts";
import { problemLog } from "./monitoring.ts";

const OWN_LABELS =
  /^(__|uplink)|^(guid|port|switch|hca|lid|counter|collector|check|kind|severity|where|subject|title|action|device|link_layer|stage|vendor|part|serial|sensor|fan)$/;
/** The alerts rest on these, so `--metrics` cannot leave them out. */
const ALWAYS_WANTED = /^infiniband_(finding|check_|exporter_)/;

function parseLabel(text: string): [name: string, value: string] {
  const [, name, value] = /^([a-z_]\w*)=(.+)$/is.exec(text) ?? [];
  if (!name) throw new InputError(`--label takes a name, = and a value, as in subnet=storage, not "${text}"`);
  if (OWN_LABELS.test(name)) throw new InputError(`the metrics have a label "${name}" of their own`);
  return [name, value];
}

const OPTIONS = {
  listen: value(
    "--listen <address>",
    "serve at [HOST:]PORT, or :PORT for every interface (default: 127.0.0.1:9315)",
    parseListenAddress,
  ),
  once: flag("--once", "print the metrics of one sweep, and exit"),
  textfile: value<string>("--textfile <file>", "write the metrics to a file for node_exporter, and exit"),
  interval: secondsOption("--interval <seconds>", "with --textfile, stay and write it this often", 0.1),
  label: repeated("--label <name=value>", "add this label to every sample, as in subnet=storage", parseLabel),
  metrics: patternOption("--metrics <regex>", "only the metrics whose names match, with the findings"),
  skipZeros: flag("--skip-zeros", "leave out the counters that are zero"),
  local: flag("--local", "serve this machine's own ports, InfiniBand or RoCE, from sysfs"),
  ignore: demandOptions.ignore,
  ...fabricCollectorOptions,
};
type Values = OptionValues<typeof OPTIONS>;

function requireSense(
  { listen, once, textfile, interval, local, ignore }: Values,
  { given }: Context,
): void {
  if (listen && (once || textfile !== undefined)) {
    throw new UsageError("--listen does not go with --once or --textfile");
  }
  if (interval && (once || textfile === undefined)) {
    throw new UsageError("--interval needs --textfile, without --once: otherwise scrapes set the pace");
  }
  if (ignore && !local) throw new UsageError("--ignore needs --local");
  const isOfFabric = (key: string): boolean =>
    given.includes(key) && !["expect", "device", "port", "state", "strict"].includes(key);
  const misfit = Object.entries(fabricCollectorOptions).find(([key]) => isOfFabric(key))?.[1];
  if (local && misfit) throw new UsageError(`--local does not go with ${/--\S+/.exec(misfit.flags)}`);
}

function formatOf({ label, metrics, skipZeros }: Values): ExpositionOptions {
  return {
    labels: Object.fromEntries(label),
    wants: (name) => ALWAYS_WANTED.test(name) || (metrics?.test(name) ?? true),
    skipsZeros: skipZeros,
  };
}

/** Calls that come while `work` is under way get the same result. */
function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  return () => {
    running ??= work().finally(() => {
      running = undefined;
    });
    return running;
  };
}

/** A disk that is full for a while must not end the exporter. */
async function keepWriting(
  path: string,
  seconds: number,
  sweep: () => Promise<Collection>,
  context: Context,
): Promise<never> {
  const log = problemLog(context);
  const write = async (): Promise<void> => {
    const { metrics } = await sweep();
    try {
      context.save(path, metrics);
      log([]);
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      log([error.message]);
    }
  };
  for (;;) await Promise.all([write(), sleep(1000 * seconds)]);
}

export default command({
  details:
    "Serves the findings of `check`, and the counters, state and peer of every port, at /metrics. Names are " +
    "those of treydock/infiniband_exporter. Each scrape is a sweep; scrapes that overlap share one. " +
    "With --json, standard output gets one line about each sweep.",
  examples: [
    "",
    "--listen :9315 --state /var/lib/ibtool/exporter.state",
    "--local --expect 8x400",
    "--min-rate 400 --expect 8x400 --hosts 'gpu[001-128]'",
    "--once",
    "--textfile /var/lib/prometheus/node-exporter/infiniband.prom",
  ],
  options: OPTIONS,
  async run(options, operands, context) {
    const { listen, once, textfile, interval } = options;
    if (operands.length) throw new UsageError(`unexpected argument "${operands[0]}"`);
    requireSense(options, context);
    const collect = options.local
      ? localCollector(options, context)
      : await fabricCollector(options, context);
    const format = formatOf(options);
    const log = problemLog(context);
    const sweep = shared(async () => {
      const collection = await collect(format);
      const { seconds, scans, ports, findings, problems, metrics } = collection;
      log(problems);
      if (!context.json) return collection;
      const text = once && textfile === undefined ? new TextDecoder().decode(metrics) : undefined;
      const time = new Date().toISOString();
      context.out.jsonLine({
        event: "sweep",
        time,
        seconds,
        scans,
        ports,
        findings,
        complete: problems.length === 0,
        problems,
        metrics: text,
      });
      return collection;
    });
    if (interval) await keepWriting(textfile!, interval, sweep, context);
    if (once || textfile !== undefined) {
      const { metrics, hasFailed } = await sweep();
      if (textfile !== undefined) context.save(textfile, metrics);
      else if (!context.json) context.out.writeBytes(metrics);
      return Number(hasFailed);
    }
    const { url, finished } = serveMetrics(
      listen ?? DEFAULT_ADDRESS,
      async () => (await sweep()).metrics,
      context.warn,
    );
    if (context.json) context.out.jsonLine({ event: "listening", url });
    else context.warn(`serving ${url}`);
    await sweep();
    await finished;
    return 0;
  },
});
