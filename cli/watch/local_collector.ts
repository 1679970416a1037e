/** `exporter --local`: this machine's own ports, from sysfs, under the metric names of a fabric's adapters. */
import { IbtoolError } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { guidText } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import { counterLabel, type CounterName } from "../../fabric/counters/reading.ts";
import { Exposition, labels, type LabelSet } from "../../fabric/render/prometheus/exposition.ts";
import { writeFindings } from "../../fabric/render/prometheus/findings.ts";
import {
  BYTES_PER_PORT,
  COUNTER_METRICS,
  PHYSICAL_STATE_HELP,
  STATE_HELP,
  writeRates,
} from "../../fabric/render/prometheus/metrics.ts";
import { diagnoseHost, hostEvidenceOf, whyNoPort } from "../../rdma/check/diagnose.ts";
import { errors } from "../../rdma/check/errors.ts";
import type { Expectation } from "../../rdma/check/expectations.ts";
import { type HostState, hostStateText, parseHostState, readHostState } from "../../rdma/check/state.ts";
import { type HostChoice, type HostPort, hostPorts } from "../../rdma/host/ports.ts";
import {
  isErrorFile,
  type LocalSample,
  readActivity,
  sampleOf,
  SYSFS_ERROR_FILES,
} from "../../rdma/host/counters.ts";
import type { Context } from "../core/context.ts";
import type { Collector } from "./collector.ts";
import { localRates } from "./local_rates.ts";

const FLOWS: Readonly<Partial<Record<CounterName, keyof LocalSample["flows"]>>> = {
  xmitData: "xmitBytes",
  rcvData: "rcvBytes",
  xmitPackets: "xmitPackets",
  rcvPackets: "rcvPackets",
  xmitWait: "xmitWait",
};
const STANDARD_FILES = new Set(Object.values(SYSFS_ERROR_FILES));

interface Row {
  readonly port: HostPort;
  readonly names: Record<string, string | number>;
  readonly id: LabelSet;
  readonly counts: ReadonlyMap<string, bigint>;
  readonly sample: LocalSample;
}

function rowOf(port: HostPort): Row {
  const names = { guid: guidText(port.guid ?? 0n), port: port.number, device: port.device.name };
  const counts = readActivity(port);
  return { port, names, id: labels(names), counts, sample: sampleOf(port, counts) };
}

function writePorts(out: Exposition, rows: readonly Row[]): void {
  const each = (name: string, help: string, value: (row: Row) => number | bigint | undefined): void => {
    out.metric(`infiniband_hca_${name}`, help);
    for (const row of rows) out.sample(row.id, value(row));
  };
  for (const [name, metric] of Object.entries(COUNTER_METRICS) as [CounterName, string][]) {
    const flow = FLOWS[name];
    const help = `${counterLabel(name)}${name.endsWith("Data") ? ", in bytes" : ""}.`;
    each(
      `port_${metric}_total`,
      help,
      ({ counts, sample }) => flow ? sample.flows[flow] : counts.get(SYSFS_ERROR_FILES[name] ?? ""),
    );
  }
  each("port_state", STATE_HELP, ({ port }) => port.state);
  each("port_physical_state", PHYSICAL_STATE_HELP, ({ port }) => port.physicalState);
  writeRates(out, "infiniband_hca", rows.map(({ id, port }) => [id, localRates(port)]));
  out.metric("infiniband_hca_port_driver_errors_total", "The error counters that the driver has of its own.");
  for (const { names, counts } of rows) {
    const own = [...counts].filter(([file]) => isErrorFile(file) && !STANDARD_FILES.has(file));
    for (const [counter, count] of own) out.sample(labels({ ...names, counter }), count);
  }
  out.metric("infiniband_hca_info", "The name and the LID.");
  for (const { port, names } of rows) {
    out.sample(
      labels({
        ...names,
        hca: `${Deno.hostname()} ${port.device.name}`,
        lid: port.lid,
        link_layer: port.linkLayer,
      }),
      1,
    );
  }
}

/** New errors stay a finding for this long, so that someone sees their alert. */
const NEW_ERRORS_MS = 3600_000;

export function localCollector(
  options: HostChoice & { readonly expect?: readonly Expectation[]; readonly state?: string },
  context: Context,
): Collector {
  const { device, port, expect, state } = options;
  const noPort = whyNoPort(options);
  if (hostPorts(options).length === 0) throw new IbtoolError(noPort);
  let earlier = state !== undefined && statOf(state)?.size
    ? parseHostState(readText(state, MIB), state)
    : undefined;
  /** Makes these the counts that later ones are compared with, and gives what went wrong. */
  const remember = (now: HostState): string[] => {
    earlier = { time: now.time, ports: { ...earlier?.ports, ...now.ports } };
    try {
      if (state !== undefined) context.save(state, hostStateText(earlier, undefined));
      return [];
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      return [error.message];
    }
  };
  return (format) => {
    const start = monotonicMs();
    const ports = hostPorts(options);
    const evidence = hostEvidenceOf(ports, expect);
    const now = readHostState(evidence.used);
    const { findings, checked } = diagnoseHost({ ...evidence, states: { now, earlier } }, { device, port });
    const hasNewErrors = findings.some(({ check }) => check === errors.name) &&
      Date.parse(now.time) - Date.parse(earlier!.time) < NEW_ERRORS_MS;
    const problems = hasNewErrors ? [] : remember(now);
    const out = new Exposition(BYTES_PER_PORT * (ports.length + 5), format);
    writePorts(out, ports.map(rowOf));
    writeFindings(
      out,
      findings.map((finding) => ({ ...finding, subject: "host" })),
      new Map(checked.map((check) => [check, ports.length > 0])),
    );
    out.metric("infiniband_exporter_last_execution", "The Unix time of the latest sweep.")
      .sample(labels({ collector: "local" }), Math.floor(Date.now() / 1000));
    return Promise.resolve({
      metrics: out.bytes,
      seconds: (monotonicMs() - start) / 1000,
      ports: ports.length,
      findings: findings.length,
      problems: ports.length ? problems : [noPort],
      hasFailed: ports.length === 0,
    });
  };
}
