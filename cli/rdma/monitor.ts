import { counted } from "../../base/text.ts";
import type { DeviceEvent } from "../../rdma/events.ts";
import { Monitor } from "../../rdma/monitor.ts";
import { ExitError } from "../core/failures.ts";
import { jsonText } from "../core/output.ts";
import { interruption } from "../core/signals.ts";
import { type Call, MONITOR_OPTIONS } from "./call.ts";
import { field, type PrintedRow, RowWriter } from "./rows.ts";

const DEFAULT_INTERVAL_MS = 1000;

export async function monitor(call: Call): Promise<void> {
  const { words, options } = call;
  const devices = [...options.devices];
  while (words.left.length) {
    if (words.keyword(["help", "dev"]) === "help") return help(call);
    devices.push(words.value("a device"));
  }
  using stop = interruption();
  const seen = await follow(call, devices, stop.signal);
  if (!stop.signal.aborted && options.count !== undefined && seen < options.count) {
    throw new ExitError(`timed out after ${seen} of ${counted(options.count, "event")}`, 1);
  }
}

function help(call: Call): void {
  const lines = Object.values(MONITOR_OPTIONS).map(({ flags, help }) =>
    `  ${flags.padEnd(22)}${help.replace("monitor: ", "")}`
  );
  call.usage(["monitor [ -j | --json ] [OPTIONS] [dev DEV]..."], lines.join("\n"));
}

/** Returns the number of events printed. */
async function follow(
  { netlink, options, context }: Call,
  devices: string[],
  signal: AbortSignal,
): Promise<number> {
  const { ports, intervalMs = DEFAULT_INTERVAL_MS, timeoutMs, count, json, pretty } = options;
  const { out } = context;
  using watcher = new Monitor(netlink, { ports, intervalMs, devices });
  for (const name of watcher.absentDevices) {
    context.warn(`there is no RDMA device "${name}" now; waiting for it`);
  }
  if (watcher.whyNoEvents) {
    context.warn(
      `${watcher.whyNoEvents}, so they are derived from a dump every ` +
        `${intervalMs / 1000} s; a change that is undone between two dumps is missed`,
    );
  }
  using writer = new RowWriter(out, { json: options.classicJson && !json, pretty });
  out.flush();
  let seen = 0;
  for await (const events of watcher.watch(signal, timeoutMs)) {
    const time = json || options.timestamp ? new Date().toISOString() : undefined;
    for (const event of events) {
      if ("lost" in event) {
        out.flush();
        context.warn(`events were lost: ${event.lost}; reading the state again`);
        if (json) out.jsonLine({ time, event: "LOST", reason: event.lost });
        continue;
      }
      if (json) out.line(jsonText({ time, ...event }));
      else writer.write(row(event, time));
      seen++;
      if (seen === count) return seen;
    }
    out.flush();
  }
  return seen;
}

function row(event: DeviceEvent, time: string | undefined): PrintedRow {
  return [
    field("timestamp", time, (shown) => `[${shown}] `),
    field("event_type", `[${event.event}]`, (shown) => `${shown}\t`),
    field("rdma_index", event.deviceIndex, (shown) => `dev ${shown}`),
    field("rdma_dev", event.device, (shown) => ` ${shown}`),
    field("port", event.port, (shown) => ` port ${shown}`),
    field("netdev_idx", event.netdevIndex, (shown) => ` netdev ${shown}`),
    field("netdev_name", event.netdev, (shown) => ` ${shown}`),
    field("state", event.state, (shown) => ` state ${shown}`),
    field("physical_state", event.physicalState, (shown) => ` physical_state ${shown}`),
  ];
}
