/** This machine's own ports, under the metric names of a fabric's adapters, and what only RoCE has. */
import { guidText } from "../../base/text.ts";
import { counterLabel, type CounterName } from "../../fabric/counters/reading.ts";
import { type Exposition, labels } from "../../fabric/render/prometheus/exposition.ts";
import {
  COUNTER_METRICS,
  PHYSICAL_STATE_HELP,
  STATE_HELP,
  writeRates,
} from "../../fabric/render/prometheus/metrics.ts";
import {
  CONGESTION_FILES,
  FLOW_FILES,
  isErrorFile,
  type LocalFlow,
  SYSFS_ERROR_FILES,
} from "../../rdma/host/counters.ts";
import type { PortFacts } from "../../rdma/host/facts.ts";
import { type LocalSample, sampleOf } from "../../rdma/host/samples.ts";
import { pauseText, pfcText } from "../../rdma/host/wording.ts";
import { localRates } from "./local_rates.ts";

const FLOWS: Readonly<Partial<Record<CounterName, LocalFlow>>> = {
  xmitData: "xmitBytes",
  rcvData: "rcvBytes",
  xmitPackets: "xmitPackets",
  rcvPackets: "rcvPackets",
  xmitWait: "xmitWait",
};
const COUNTERS = Object.entries(COUNTER_METRICS) as [CounterName, string][];
/** The standard counter that each file holds. */
const STANDARD_FILES = new Map(COUNTERS.map(([name]) => {
  const flow = FLOWS[name];
  return [flow ? FLOW_FILES[flow][0][0] : SYSFS_ERROR_FILES[name], name];
}));

type Labels = Record<string, string | number>;
type Value = number | bigint | undefined;
type Row = PortFacts & { readonly sample: LocalSample };

function namesOf({ guid, number, device }: PortFacts): Labels {
  return { guid: guidText(guid ?? 0n), port: number, device: device.name };
}

/** Writes a metric, for which each port gives samples with further labels. */
type Writer = (name: string, help: string, samples: (row: Row) => Iterable<readonly [Labels, Value]>) => void;

function writeCounters(write: Writer): void {
  for (const [name, metric] of COUNTERS) {
    const flow = FLOWS[name];
    const help = `${counterLabel(name)}${name.endsWith("Data") ? ", in bytes" : ""}.`;
    write(`port_${metric}_total`, help, ({ counts, sample }) => [
      [{}, flow ? sample.flows[flow] : counts?.get(SYSFS_ERROR_FILES[name] ?? "")],
    ]);
  }
  write(
    "port_saturated",
    "A counter that has stopped at its highest value.",
    ({ sample }) =>
      sample.saturated.map((file) => {
        const standard = STANDARD_FILES.get(file);
        return [{ counter: standard ? counterLabel(standard) : file }, 1];
      }),
  );
  write(
    "port_driver_errors_total",
    "The error counters that the driver has of its own.",
    ({ counts = [] }) =>
      [...counts].filter(([file]) => isErrorFile(file) && !STANDARD_FILES.has(file))
        .map(([counter, count]) => [{ counter }, count]),
  );
}

function writeRoce(write: Writer): void {
  write(
    "port_congestion_total",
    "RoCE packets that came with an ECN mark, and congestion notifications.",
    ({ counts }) => Object.values(CONGESTION_FILES).map((counter) => [{ counter }, counts?.get(counter)]),
  );
  write("port_pause_frames_total", "Pause frames, of all priorities.", ({ sample: { congestion } }) => [
    [{ direction: "transmit" }, congestion?.pausesSent],
    [{ direction: "receive" }, congestion?.pausesReceived],
  ]);
  write(
    "port_ethernet_total",
    "The statistics of ethtool on priorities, pauses and the wire.",
    ({ statistics = [] }) =>
      [...statistics].flatMap(([netdev, own]) =>
        Array.from(own, ([counter, count]) => [{ netdev, counter }, count] as const)
      ),
  );
  write(
    "port_roce_info",
    "How each cable of a RoCE port is set up.",
    ({ roce }) =>
      (roce?.cables ?? []).map(({ netdev, pfc, trust = "", priority = "", pause, fec = "" }) => [{
        netdev,
        gid_index: roce!.gid?.index ?? "",
        mtu: roce!.mtu ?? "",
        tos: roce!.tos ?? "",
        trust,
        priority,
        pfc: pfc ? pfcText(pfc) : "",
        pause: pause ? pauseText(pause) : "",
        fec,
      }, 1]),
  );
}

export function writeLocalPorts(out: Exposition, ports: readonly PortFacts[]): void {
  const rows = ports.map((port) => ({ ...port, sample: sampleOf(port) }));
  const write: Writer = (name, help, samples) => {
    out.metric(`infiniband_hca_${name}`, help);
    for (const row of rows) {
      for (const [more, value] of samples(row)) out.sample(labels({ ...namesOf(row), ...more }), value);
    }
  };
  writeCounters(write);
  writeRoce(write);
  write("port_state", STATE_HELP, ({ state }) => [[{}, state]]);
  write("port_physical_state", PHYSICAL_STATE_HELP, ({ physicalState }) => [[{}, physicalState]]);
  writeRates(out, "infiniband_hca", ports.map((port) => [labels(namesOf(port)), localRates(port)]));
  write("info", "The name and the LID.", ({ device, lid, linkLayer }) => [
    [{ hca: `${Deno.hostname()} ${device.name}`, lid, link_layer: linkLayer }, 1],
  ]);
}
