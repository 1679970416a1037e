/** The exporter's metrics. Names and labels are those of treydock/infiniband_exporter, where it has them. */
import { counterLabel, type CounterName, COUNTERS } from "../../counters/reading.ts";
import type { Observation } from "../../monitor/monitor.ts";
import type { KnownEnd, KnownPort } from "../../monitor/port_history.ts";
import type { ByteRates } from "../../topology/link.ts";
import { type Exposition, labels, type LabelSet, NO_LABELS } from "./exposition.ts";

export const COUNTER_METRICS: Readonly<Record<CounterName, string>> = {
  symbolErrors: "symbol_error",
  linkErrorRecoveries: "link_error_recovery",
  linkDowned: "link_downed",
  rcvErrors: "receive_errors",
  rcvRemotePhysicalErrors: "receive_remote_physical_errors",
  rcvSwitchRelayErrors: "receive_switch_relay_errors",
  xmitDiscards: "transmit_discards",
  xmitConstraintErrors: "transmit_constraint_errors",
  rcvConstraintErrors: "receive_constraint_errors",
  localLinkIntegrityErrors: "local_link_integrity_errors",
  excessiveBufferOverruns: "excessive_buffer_overrun_errors",
  vl15Dropped: "vl15_dropped",
  qp1Dropped: "qp1_dropped",
  xmitWait: "transmit_wait",
  xmitData: "transmit_data_bytes",
  rcvData: "receive_data_bytes",
  xmitPackets: "transmit_packets",
  rcvPackets: "receive_packets",
  unicastXmitPackets: "unicast_transmit_packets",
  unicastRcvPackets: "unicast_receive_packets",
  multicastXmitPackets: "multicast_transmit_packets",
  multicastRcvPackets: "multicast_receive_packets",
};

/** Writes the two rates of each link. `prefix` ends in `switch_port` or `hca`. */
export function writeRates(
  out: Exposition,
  prefix: string,
  links: readonly (readonly [LabelSet, Partial<ByteRates> | undefined])[],
): void {
  out.metric(`${prefix}_rate_bytes_per_second`, "The data rate of the link.");
  for (const [id, rates] of links) out.sample(id, rates?.data);
  out.metric(`${prefix}_raw_rate_bytes_per_second`, "The signalling rate of the link.");
  for (const [id, rates] of links) out.sample(id, rates?.signalled);
}

export const STATE_HELP = "0 unknown, 1 down, 2 initializing, 3 armed, 4 active.";
export const PHYSICAL_STATE_HELP =
  "0 unknown, 1 sleep, 2 polling, 3 disabled, 4 training, 5 link up, 6 error recovery.";

type DeviceKind = "switch" | "hca";

/** Labels are the same from sweep to sweep, and making them costs more than the rest of a sample. */
const portLabels = new WeakMap<KnownEnd, LabelSet>();
const uplinkLabels = new WeakMap<KnownEnd, LabelSet>();

function remembered(
  cache: WeakMap<KnownEnd, LabelSet>,
  end: KnownEnd,
  values: () => Parameters<typeof labels>[0],
): LabelSet {
  if (!cache.has(end)) cache.set(end, labels(values()));
  return cache.get(end)!;
}

function writeCounters(
  out: Exposition,
  kind: DeviceKind,
  ports: readonly KnownPort[],
  ids: readonly LabelSet[],
): void {
  // The format goes metric by metric, but reading port by port is far kinder to the processor's cache.
  const table = COUNTERS.map(() => new Float64Array(ports.length));
  const saturated: LabelSet[] = [];
  ports.forEach(({ reading, end: { guid, port } }, row) =>
    COUNTERS.forEach((name, column) => {
      const count = reading?.count(name) ?? NaN;
      table[column][row] = count;
      if (count && reading!.isSaturated(name)) {
        saturated.push(labels({ guid, port, counter: counterLabel(name) }));
      }
    })
  );
  COUNTERS.forEach((name, column) => {
    const unit = name.endsWith("Data") ? 4 : 1;
    const help = `${counterLabel(name)}${unit > 1 ? ", in bytes" : ""}.`;
    out.metric(`infiniband_${kind}_port_${COUNTER_METRICS[name]}_total`, help);
    table[column].forEach((count, row) => {
      if (count * unit <= Number.MAX_SAFE_INTEGER) out.sample(ids[row], count * unit);
      else if (count) out.sample(ids[row], ports[row].reading!.value(name)! * BigInt(unit));
    });
  });
  out.metric(`infiniband_${kind}_port_saturated`, "A counter that has stopped at its highest value.");
  for (const id of saturated) out.sample(id, 1);
}

function writePorts(out: Exposition, kind: DeviceKind, ports: readonly KnownPort[]): void {
  const ids = ports.map(({ end }) => remembered(portLabels, end, () => ({ guid: end.guid, port: end.port })));
  const each = (
    name: string,
    help: string,
    value: (port: KnownPort) => number | undefined,
  ): void => {
    out.metric(`infiniband_${kind}_port_${name}`, help);
    ports.forEach((port, index) => out.sample(ids[index], value(port)));
  };
  writeCounters(out, kind, ports, ids);
  each(
    "transmit_wait_seconds_total",
    "PortXmitWait as time, whose rate is a share of the time. It is absent where the port's tick is not known.",
    (port) => port.reading && port.waited?.seconds,
  );
  each("state", STATE_HELP, (port) => port.state);
  each(
    "physical_state",
    PHYSICAL_STATE_HELP,
    (port) => port.physicalState,
  );
  if (kind === "switch") {
    writeRates(out, "infiniband_switch_port", ports.map(({ rates }, index) => [ids[index], rates]));
  }
  out.metric(`infiniband_${kind}_uplink_info`, "What a port is cabled to, or last was.");
  for (const { end, peer } of ports) {
    if (!peer) continue;
    const values = (): Parameters<typeof labels>[0] => ({
      guid: end.guid,
      port: end.port,
      [kind]: end.name,
      uplink: peer.name,
      uplink_guid: peer.guid,
      uplink_lid: peer.lid,
      uplink_port: peer.port,
      uplink_type: peer.type,
    });
    out.sample(remembered(uplinkLabels, end, values), 1);
  }
}

/** A switch, or one port of an adapter: whatever has a `guid` of its own. */
interface Device {
  port: KnownPort;
  timedOut: boolean;
  failed: boolean;
}

function devicesOf(ports: readonly KnownPort[]): Device[] {
  const devices = new Map<string, Device>();
  for (const port of ports) {
    const device = devices.get(port.end.guid) ?? { port, timedOut: false, failed: false };
    devices.set(port.end.guid, device);
    if (device.port.lostAt !== undefined) device.port = port;
    if (port.failure === "timeout") device.timedOut = true;
    else if (port.failure) device.failed = true;
  }
  return [...devices.values()];
}

const infoLabels = new WeakMap<KnownEnd, LabelSet>();
const collectorLabels = new WeakMap<KnownEnd, LabelSet>();
const guidLabels = new WeakMap<KnownEnd, LabelSet>();

function writeDevices(out: Exposition, kind: DeviceKind, devices: readonly Device[]): void {
  out.metric(`infiniband_${kind}_info`, "The name and the LID.");
  for (const { port: { end } } of devices) {
    out.sample(remembered(infoLabels, end, () => ({ guid: end.guid, [kind]: end.name, lid: end.lid })), 1);
  }
  const collector = ({ port: { end } }: Device): LabelSet =>
    remembered(collectorLabels, end, () => ({ collector: kind, guid: end.guid }));
  out.metric(`infiniband_${kind}_collect_timeout`, "1 if it did not answer for its counters.");
  for (const device of devices) out.sample(collector(device), Number(device.timedOut));
  out.metric(`infiniband_${kind}_collect_error`, "1 if its counters could not be read for another reason.");
  for (const device of devices) out.sample(collector(device), Number(device.failed));
  if (kind === "switch") return;
  const guid = ({ end }: KnownPort): LabelSet => remembered(guidLabels, end, () => ({ guid: end.guid }));
  writeRates(out, "infiniband_hca", devices.map(({ port }) => [guid(port), port.rates]));
}

interface CollectorStatus {
  readonly id: LabelSet;
  readonly seconds: number;
  readonly timeouts: number;
  readonly errors: number;
}

function scanCollector({ capture, failure, scanSeconds }: Observation): CollectorStatus {
  const misses = capture?.topology.gaps ?? [failure!];
  const timeouts = misses.filter((miss) => "kind" in miss && miss.kind === "timeout").length;
  // A scan that failed altogether is an error, whatever its cause.
  const errors = failure ? 1 : misses.length - timeouts;
  return { id: labels({ collector: "ibnetdiscover" }), seconds: scanSeconds, timeouts, errors };
}

function writeExporter(out: Exposition, collectors: readonly CollectorStatus[], seen: Observation): void {
  const each = (name: string, help: string, value: (collector: CollectorStatus) => number): void => {
    out.metric(`infiniband_exporter_${name}`, help);
    for (const collector of collectors) out.sample(collector.id, value(collector));
  };
  each("collector_duration_seconds", "How long the latest scan or sweep took.", ({ seconds }) => seconds);
  each("collect_timeouts", "Nodes and ports that did not answer.", ({ timeouts }) => timeouts);
  each(
    "collect_errors",
    "Nodes and ports that could not be read for another reason.",
    ({ errors }) => errors,
  );
  each("last_execution", "The Unix time of the latest sweep.", () => Math.floor(Date.now() / 1000));
  out.metric("infiniband_exporter_scans_total", "Scans of the topology.").sample(NO_LABELS, seen.scans);
  out.metric("infiniband_exporter_duplicate_guids", "GUIDs that several nodes claim; only one node is shown.")
    .sample(NO_LABELS, seen.capture?.topology.duplicates.length);
}

/** About what a port's samples take. */
export const BYTES_PER_PORT = 3000;

export function writeFabric(out: Exposition, ports: readonly KnownPort[], seen: Observation): void {
  const collectors = (["switch", "hca"] as const).map((kind): CollectorStatus => {
    const ofKind = ports.filter(({ end }) => (end.type === "SW") === (kind === "switch"));
    const devices = devicesOf(ofKind);
    writePorts(out, kind, ofKind);
    writeDevices(out, kind, devices);
    return {
      id: labels({ collector: kind }),
      seconds: seen.seconds,
      timeouts: devices.filter(({ timedOut }) => timedOut).length,
      errors: devices.filter(({ failed }) => failed).length,
    };
  });
  writeExporter(out, [scanCollector(seen), ...collectors], seen);
}
