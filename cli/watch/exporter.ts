import { sleep } from "../../base/time.ts";
import { PortHistory } from "../../fabric/monitor/port_history.ts";
import { metricsText } from "../../fabric/render/prometheus/metrics.ts";
import { command, flag, value } from "../core/command.ts";
import { secondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import { loadNames } from "../core/settings_file.ts";
import { DEFAULT_ADDRESS, parseListenAddress, serveMetrics } from "./metrics_server.ts";
import { monitorOptions, openMonitor, problemLog, problemsOf } from "./monitoring.ts";

const FORGET_SECONDS = 24 * 3600;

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

export default command({
  details: "Serves the counters, state and peer of every port at /metrics, under the metric names of " +
    "treydock/infiniband_exporter. Each scrape is a sweep; scrapes that overlap share one. " +
    "With --json, standard output gets one line about each sweep.",
  examples: ["", "--listen :9315", "--once", "--textfile /var/lib/prometheus/node-exporter/infiniband.prom"],
  options: {
    listen: value(
      "--listen <address>",
      "serve at [HOST:]PORT, or :PORT for every interface (default: 127.0.0.1:9315)",
      parseListenAddress,
    ),
    once: flag("--once", "print the metrics of one sweep, and exit"),
    textfile: value<string>("--textfile <file>", "write the metrics to a file for node_exporter, and exit"),
    interval: secondsOption("--interval <seconds>", "with --textfile, stay and write it this often", 0.1),
    forget: secondsOption(
      "--forget <seconds>",
      "drop a port or peer that has been gone this long (default: 24h)",
    ),
    ...monitorOptions,
  },
  async run(options, operands, context) {
    const { listen, once, textfile, interval } = options;
    if (operands.length) throw new UsageError(`unexpected argument "${operands[0]}"`);
    if (listen && (once || textfile !== undefined)) {
      throw new UsageError("--listen does not go with --once or --textfile");
    }
    if (interval && (once || textfile === undefined)) {
      throw new UsageError("--interval needs --textfile, without --once: otherwise scrapes set the pace");
    }
    const names = loadNames(options, context);
    const log = problemLog(context);
    const monitor = await openMonitor(options, context);
    const history = new PortHistory(names, options.forget ?? FORGET_SECONDS);
    const sweep = shared(async () => {
      const seen = await monitor.observe();
      const ports = history.update(seen);
      const problems = problemsOf(seen, names);
      const metrics = metricsText(ports, seen);
      log(problems);
      if (textfile !== undefined) context.save(textfile, metrics);
      if (context.json) {
        context.out.jsonLine({
          event: "sweep",
          time: new Date().toISOString(),
          seconds: seen.seconds,
          scans: seen.scans,
          ports: ports.length,
          complete: problems.length === 0,
          problems,
          metrics: once && textfile === undefined ? new TextDecoder().decode(metrics) : undefined,
        });
      }
      return { metrics, status: seen.failure ? 1 : 0 };
    });

    while (interval) await Promise.all([sweep(), sleep(1000 * interval)]);
    if (once || textfile !== undefined) {
      const { metrics, status } = await sweep();
      if (textfile === undefined && !context.json) context.out.writeBytes(metrics);
      return status;
    }
    const collect = async (): Promise<Uint8Array<ArrayBuffer>> => (await sweep()).metrics;
    const { url, finished } = serveMetrics(listen ?? DEFAULT_ADDRESS, collect, context.warn);
    if (context.json) context.out.jsonLine({ event: "listening", url });
    else context.warn(`serving ${url}`);
    await sweep();
    await finished;
    return 0;
  },
});
