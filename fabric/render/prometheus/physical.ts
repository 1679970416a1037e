/** The exporter's metrics of the physical layer. They change only with a full check, so they are made once for each. */
import { memoized } from "../../../base/collections.ts";
import { guidText } from "../../../base/text.ts";
import type { Capture } from "../../capture/capture.ts";
import { PhysicalLayer, type PortPhysical } from "../../physical/layer.ts";
import { BER_KINDS } from "../../physical/link_quality.ts";
import { weakestLane } from "../../physical/optical_faults.ts";
import type { SwitchHealth } from "../../physical/switch_health.ts";
import { type Exposition, labels, type LabelSet } from "./exposition.ts";

type Reading = readonly [value: number | undefined, ownLabels?: Parameters<typeof labels>[0]];

interface Gauge<Subject> {
  readonly name: string;
  readonly help: string;
  readingsOf(subject: Subject): Reading[];
}

const PORT_GAUGES: readonly Gauge<PortPhysical>[] = [{
  name: "bit_error_rate",
  help:
    "Since the counters were cleared: before FEC (raw), after it (effective), and after retransmission (symbol).",
  readingsOf: ({ ber }) => BER_KINDS.map((stage) => [ber?.[stage], { stage }]),
}, {
  name: "module_info",
  help: "What is plugged into the port.",
  readingsOf: ({ module }) =>
    module?.serial ? [[1, { vendor: module.vendor, part: module.part, serial: module.serial }]] : [],
}, {
  name: "module_temperature_celsius",
  help: "The temperature of the port's module.",
  readingsOf: ({ module }) => [[module?.temperature]],
}, {
  name: "receive_power_dbm",
  help: "The receive power of the port's weakest lane.",
  readingsOf: (end) => [[weakestLane([end])?.rxPower]],
}];

const SWITCH_GAUGES: readonly Gauge<SwitchHealth>[] = [{
  name: "temperature_celsius",
  help: "Sensor 0 is the chip.",
  readingsOf: ({ sensors }) => sensors.map(({ index, temperature }) => [temperature, { sensor: index }]),
}, {
  name: "fan_speed_rpm",
  help: "A fan unit often has two tachometers.",
  readingsOf: ({ fans }) => fans.map(({ index, rpm }) => [rpm, { fan: index }]),
}];

interface Metric {
  readonly name: string;
  readonly help: string;
  readonly samples: readonly (readonly [LabelSet, number])[];
}

function metricsOf<Subject>(
  prefix: string,
  gauges: readonly Gauge<Subject>[],
  subjects: readonly (readonly [id: Parameters<typeof labels>[0], Subject])[],
): Metric[] {
  return gauges.map(({ name, help, readingsOf }) => ({
    name: `infiniband_${prefix}_${name}`,
    help,
    samples: subjects.flatMap(([id, subject]) =>
      readingsOf(subject).flatMap(([value, own]) =>
        value === undefined ? [] : [[labels({ ...id, ...own }), value] as const]
      )
    ),
  }));
}

const physicalMetrics = memoized((capture: Capture): Metric[] => {
  const layer = new PhysicalLayer(capture);
  const { nodes, switches } = capture.topology;
  const ports = nodes.filter((node) => layer.mayHaveReadings(node)).flatMap((node) => node.externalPorts);
  const ofPorts = (prefix: string, isSwitch: boolean): Metric[] =>
    metricsOf(
      prefix,
      PORT_GAUGES,
      ports.filter(({ node }) => node.isSwitch === isSwitch)
        .map((port) => [{ guid: guidText(port.guid), port: port.number }, layer.port(port)]),
    );
  const healths = switches.flatMap((node) => {
    const health = layer.health(node);
    return health ? [[{ guid: guidText(node.ports[0]?.guid ?? node.guid) }, health] as const] : [];
  });
  return [
    ...ofPorts("switch_port", true),
    ...ofPorts("hca_port", false),
    ...metricsOf("switch", SWITCH_GAUGES, healths),
  ];
});

export function writePhysical(out: Exposition, capture: Capture): void {
  for (const { name, help, samples } of physicalMetrics(capture)) {
    out.metric(name, help);
    for (const [id, value] of samples) out.sample(id, value);
  }
}
