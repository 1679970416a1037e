/** The counters of this machine's own ports, sorted into flows, errors and signs of congestion. */
import { guidText } from "../../base/text.ts";
import { monotonicMs } from "../../base/time.ts";
import { CONGESTION_FILES, FLOW_FILES, isErrorFile, isSaturated, type LocalFlow } from "./counters.ts";
import { devicesFolder, type Machine, THIS_MACHINE } from "./machine.ts";
import { type HostChoice, type HostPort, hostPorts, isEthernet, portName } from "./ports.ts";
import { type PortTraffic, readTraffic } from "./traffic.ts";

/** One reading of a local port. */
export interface LocalSample {
  /** `mlx5_0/1`. */
  readonly key: string;
  /** The device's. */
  readonly name: string;
  readonly guid?: string;
  readonly port: number;
  readonly rateGbps?: number;
  /** On the clock of `monotonicMs()`. */
  readonly at: number;
  /** What the port lacks, or has saturated, is left out. */
  readonly flows: Readonly<Partial<Record<LocalFlow, bigint>>>;
  /** Those that are not zero, by file name. */
  readonly errors: Readonly<Record<string, bigint>>;
  readonly saturated: readonly string[];
  /** Of a RoCE port: those of `ecnMarked`, `cnpSent`, `cnpHandled`, `cnpIgnored`, `pausesSent` and `pausesReceived` that it counts. */
  readonly congestion?: Readonly<Record<string, bigint>>;
}

/** As mlx5 and Intel's ice name their counts of pause frames, be they for one priority or for all. */
const PAUSE_STATISTICS = {
  pausesSent: /^tx_(prio\d_pause|global_pause|priority_\d_xoff\.nic)$/,
  pausesReceived: /^rx_(prio\d_pause|global_pause|priority_\d_xoff\.nic)$/,
};

function congestionOf({ counts, statistics = new Map() }: PortTraffic): Record<string, bigint> {
  const all = [...statistics.values()].flatMap((own): [string, bigint][] => [...own]);
  const pauses = Object.entries(PAUSE_STATISTICS).flatMap(([name, pattern]) => {
    const matching = all.filter(([label]) => pattern.test(label));
    return matching.length ? [[name, matching.reduce((sum, [, count]) => sum + count, 0n)]] : [];
  });
  const notices = Object.entries(CONGESTION_FILES).flatMap(([name, file]) =>
    counts?.has(file) ? [[name, counts.get(file)]] : []
  );
  return Object.fromEntries([...notices, ...pauses]);
}

export function sampleOf(port: HostPort & PortTraffic): LocalSample {
  const { device, key, number, rateGbps, counts = new Map<string, bigint>() } = port;
  const saturated = [...counts].filter(([name, count]) => isSaturated(name, count)).map(([name]) => name);
  const flows = Object.entries(FLOW_FILES).flatMap(([flow, files]) => {
    const [file, unit] = files.find(([file]) => counts.has(file)) ?? [];
    return file && !saturated.includes(file) ? [[flow, counts.get(file)! * unit!]] : [];
  });
  return {
    key,
    name: device.name,
    guid: device.guid ? guidText(device.guid) : undefined,
    port: number,
    rateGbps,
    at: monotonicMs(),
    flows: Object.fromEntries(flows),
    errors: Object.fromEntries([...counts].filter(([name, count]) => count && isErrorFile(name))),
    saturated,
    congestion: isEthernet(port) ? congestionOf(port) : undefined,
  };
}

/** A port with no readable counter is a problem, and does not hide the others. */
export function localSamples(
  choice: HostChoice,
  machine: Machine = THIS_MACHINE,
): { samples: LocalSample[]; problems: string[] } {
  const samples: LocalSample[] = [];
  const problems: string[] = [];
  for (const port of hostPorts(choice, devicesFolder(machine))) {
    const traffic = readTraffic(machine, port, true);
    const why = traffic.counts ? "" : "; the kernel shows them only in a device's own network namespace";
    if (traffic.counts?.size) samples.push(sampleOf({ ...port, ...traffic }));
    else problems.push(`${portName(port)} has no counters that can be read${why}`);
  }
  return { samples, problems };
}
