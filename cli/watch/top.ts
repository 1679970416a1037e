import { IbtoolError, InputError } from "../../base/errors.ts";
import { guidText, parseInteger } from "../../base/text.ts";
import { monotonicMs, sleep } from "../../base/time.ts";
import {
  type ActivityOrder,
  ActivityTracker,
  fabricSamples,
  ORDERS,
  type PortSample,
} from "../../fabric/monitor/activity.ts";
import { EventTracker } from "../../fabric/monitor/events.ts";
import { WatchedPorts } from "../../fabric/monitor/watched.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { isInfiniBand, listLocalDevices } from "../../mad/transport/local_ports.ts";
import { hostPorts, whyNoPort } from "../../rdma/host/ports.ts";
import { localSamples } from "../../rdma/host/samples.ts";
import { colorsFor } from "../core/colors.ts";
import { command, flag, type OptionValues, value } from "../core/command.ts";
import type { Context } from "../core/context.ts";
import { secondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import { loadNames } from "../core/settings_file.ts";
import { localRates } from "./local_rates.ts";
import { monitorOptions, openMonitor, problemLog, problemsOf } from "./monitoring.ts";
import { Screen } from "./screen.ts";
import { clockText, type Frame, FRAME_LINES, frameJson, frameLines } from "./top_view.ts";

const INTERVAL_SECONDS = 2;
const ROWS = 10;

function parseOrder(text: string): ActivityOrder {
  const order = ORDERS.find((order) => order === text.toLowerCase());
  if (order) return order;
  throw new InputError(`--sort takes ${ORDERS.join(" or ")}, not "${text}"`);
}

const topOptions = {
  interval: secondsOption(
    "-i, --interval <seconds>",
    `the time between frames (default: ${INTERVAL_SECONDS})`,
    0.1,
  ),
  count: value(
    "-n, --count <frames>",
    "print this many frames as plain text, and exit",
    (text) => parseInteger(text, "the number of frames", 1),
  ),
  rows: value(
    "--rows <count>",
    `the most ports in each table; 0 for all (default: ${ROWS}, or what fits the screen)`,
    (text) => parseInteger(text, "the number of rows") || Infinity,
  ),
  sort: value("--sort <order>", "rank ports by traffic (the default), or by wait: congestion", parseOrder),
  match: value<string>(
    "--match <text>",
    "only the cables with this text in a name or GUID at either end, or those of a host list or a port",
  ),
  local: flag("--local", "read this machine's ports from sysfs (the default where all are RoCE)"),
  ...monitorOptions,
};
type TopOptions = OptionValues<typeof topOptions>;

interface Source {
  readonly kind: Frame["source"];
  read(): Promise<{ samples: PortSample[]; problems: string[] }>;
}

function hasOnlyRoce({ device, port }: TopOptions): boolean {
  const ports = listLocalDevices().devices.flatMap(({ ports }) => ports)
    .filter((local) => local.device === (device ?? local.device) && local.number === (port || local.number));
  return ports.length > 0 && !ports.some(isInfiniBand);
}

async function openSource(options: TopOptions, context: Context): Promise<Source> {
  const wanted = options.match?.toLowerCase() ?? "";
  const matches = (name: string, guid = ""): boolean => `${name}\n${guid}`.toLowerCase().includes(wanted);
  if (options.local || (options.fabric === undefined && hasOnlyRoce(options))) {
    const { samples, problems } = localSamples(options);
    if (samples.length === 0) {
      throw new IbtoolError(
        problems[0] ?? whyNoPort(options),
      );
    }
    const read: Source["read"] = () => {
      const { samples, problems } = localSamples(options);
      const matching = samples.filter(({ name, guid }) => matches(name, guid));
      if (matching.length === 0 && wanted) {
        problems.push(`nothing matches --match: no local device has "${options.match}" in its name`);
      }
      const rates = new Map(hostPorts(options).map((port) => [port.key, localRates(port)?.data]));
      const withRates = matching.map((sample) => ({ ...sample, dataRate: rates.get(sample.key) }));
      return Promise.resolve({ samples: withRates, problems });
    };
    return { kind: "local", read };
  }
  const names = loadNames(options, context);
  const hasText = ({ node }: FabricPort): boolean => matches(names.name(node), guidText(node.guid));
  const watched = new WatchedPorts(options.match ? [options.match] : [], names, hasText);
  const monitor = await openMonitor(options, context, { watched });
  const tracker = new EventTracker(names, (port) => watched.has(port));
  let isFirst = true;
  const read: Source["read"] = async () => {
    const seen = await monitor.observe();
    if (seen.failure && isFirst) throw seen.failure;
    isFirst = false;
    const unmatched = watched.failure ? [`nothing matches --match: ${watched.failure.message}`] : [];
    tracker.update(seen);
    const blindness = seen.failure ? [] : tracker.blindness ?? [];
    const lost = tracker.history.lost.map(({ link, lostAt }) =>
      `the link ${link.name} was lost at ${clockText(new Date(lostAt!))}`
    );
    const problems = [unmatched, blindness, lost, problemsOf(seen, names)].flat();
    return { samples: fabricSamples(seen, names), problems };
  };
  return { kind: "fabric", read };
}

async function* frames(source: Source, seconds: number): AsyncGenerator<Frame> {
  const tracker = new ActivityTracker();
  for (let hasRates = false;; hasRates = true) {
    const start = monotonicMs();
    const { samples, problems } = await source.read();
    yield { time: new Date(), source: source.kind, activities: tracker.update(samples), hasRates, problems };
    // Even a sweep that overruns leaves the fabric a short rest.
    await sleep(Math.max(start + 1000 * seconds - monotonicMs(), 250 * seconds));
  }
}

async function showLive(all: AsyncIterable<Frame>, options: TopOptions, { out }: Context): Promise<void> {
  const colors = colorsFor(out);
  let order = options.sort ?? ORDERS[0];
  let shown: Frame | undefined;
  let isPaused = false;
  using screen: Screen = new Screen(out, ({ columns, rows }) => {
    if (!shown) return ["Reading the ports. Press q to quit."];
    const view = {
      order,
      columns,
      rows: options.rows ?? Infinity,
      totalRows: Math.max(2, rows - FRAME_LINES - 1),
    };
    const keys = `q quit   s sort by ${order === "wait" ? "traffic" : "wait"}   space ${
      isPaused ? "go on" : "pause"
    }`;
    return [...frameLines(shown, { ...view, colors }), colors.dim(keys)];
  }, (key) => {
    if (key.toLowerCase() === "q") screen.exit(0);
    if (key.toLowerCase() === "s") order = order === "wait" ? "traffic" : "wait";
    if (key === " ") isPaused = !isPaused;
    screen.draw();
  });
  for await (const frame of all) {
    if (!isPaused) shown = frame;
    screen.draw();
  }
}

export default command({
  details: "On a terminal it fills the screen: q quits, s changes the order, and the space bar pauses. " +
    "Elsewhere it prints one frame after another; with --json, one object a line.",
  examples: ["", "--match leaf-12 --sort wait", "--local -C mlx5_0", "--count 1 --interval 10 --json"],
  options: topOptions,
  async run(options, operands, context) {
    if (operands.length) throw new UsageError(`unexpected argument "${operands[0]}"`);
    if (options.local && options.fabric !== undefined) {
      throw new UsageError("--local does not go with --fabric");
    }
    const { out, json } = context;
    const { count, sort: order = ORDERS[0], rows = ROWS } = options;
    const all = frames(await openSource(options, context), options.interval ?? INTERVAL_SECONDS);
    if (!json && !count && out.isTerminal && Deno.stdin.isTerminal() && Deno.env.get("TERM") !== "dumb") {
      await showLive(all, options, context);
      return 0;
    }
    const view = {
      order,
      rows,
      columns: Infinity,
      totalRows: Number.MAX_SAFE_INTEGER,
      colors: colorsFor(out),
    };
    const log = problemLog(context);
    let printed = 0;
    for await (const frame of all) {
      log(frame.problems);
      if (!frame.hasRates) continue;
      if (json) out.jsonLine(frameJson(frame, order, rows));
      else out.line((printed ? "\n" : "") + frameLines(frame, view).join("\n"));
      out.flush();
      if (++printed === count) break;
    }
    return 0;
  },
});
