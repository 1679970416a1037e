/** Switches that are too hot, or whose fans or power supplies have failed. */
import { printable } from "../../../base/text.ts";
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";
import type { Severity } from "../../../diagnosis/severity.ts";
import { has } from "../../capture/capture.ts";
import type { SwitchHealth } from "../../physical/switch_health.ts";
import { quantityText, switchText } from "../../physical/text.ts";
import { switchHealth } from "../../sources/switch_health.ts";
import type { FabricNode } from "../../topology/topology.ts";
import { cablesCommand } from "./cable_findings.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { isCovered, layerOf } from "../physical_scope.ts";

const FAN_FAULT = findingKind("fan-fault");
const SWITCH_HOT = findingKind("switch-hot");
const POWER_SUPPLY = findingKind("power-supply");
const SWITCH_WAS_HOT = findingKind("switch-was-hot");

/** For a chip whose own limit is not known, as in a db_csv. The Linux driver takes these chips as hot from here. */
const CHIP_LIMIT_CELSIUS = 105;
const SWITCHES_IN_DETAIL = 10;

interface Symptom {
  readonly text: string;
  readonly measurement?: Omit<Measurement, "where">;
}

interface HealthRule {
  readonly kind: Kind;
  readonly severity: Severity;
  readonly singular: string;
  readonly plural: string;
  readonly action: string;
  symptomsOf(health: SwitchHealth): Symptom[];
}

function heatSymptoms({ sensors }: SwitchHealth, reading: "temperature" | "peak"): Symptom[] {
  return sensors.flatMap(({ index, name, limit: ownLimit, temperature, [reading]: value }) => {
    const limit = ownLimit ?? (index === 0 ? CHIP_LIMIT_CELSIUS : undefined);
    const isPast = reading === "peak";
    if (value === undefined || limit === undefined || value < limit || (isPast && temperature >= limit)) {
      return [];
    }
    return {
      text: `${printable(name)} ${isPast ? "has been" : "is"} at ${
        quantityText("temperature", value)
      } (limit ${limit})`,
      measurement: { name: isPast ? "peakTemperature" : "temperature", value, limit, unit: "°C" },
    };
  });
}

/** Causes before their effects: a switch gets one finding, of the first of these that it has. */
const HEALTH_RULES: readonly HealthRule[] = [{
  kind: FAN_FAULT,
  severity: "warning",
  singular: "has a failing fan",
  plural: "have failing fans",
  action: "Replace the fan unit whose light shows a fault. A unit may have two tachometers.",
  symptomsOf: ({ fans }) =>
    fans.filter(({ alarm, rpm }) => alarm || rpm === 0).map(({ index, alarm = "too slow", rpm }) => ({
      text: `tachometer ${index} is ${alarm}${rpm === undefined ? "" : `, at ${rpm} rpm`}`,
      measurement: rpm === undefined ? undefined : { name: `fan${index}`, value: rpm, unit: "rpm" },
    })),
}, {
  kind: SWITCH_HOT,
  severity: "warning",
  singular: "is too hot",
  plural: "are too hot",
  action: "Look at the cooling of the rack, and for whatever blocks the air, before the heat shuts it down.",
  symptomsOf: (health) => heatSymptoms(health, "temperature"),
}, {
  kind: POWER_SUPPLY,
  severity: "advice",
  singular: "may have lost a power supply",
  plural: "may each have lost a power supply",
  action:
    "Look at the supply's light and its cord. The register's layout is not published, so this is not certain.",
  symptomsOf: ({ supplies }) =>
    supplies.filter(({ readsAsSound }) => !readsAsSound)
      .map(({ index }) => ({ text: `supply ${index} reads differently from those of healthy switches` })),
}, {
  kind: SWITCH_WAS_HOT,
  severity: "advice",
  singular: "has been too hot",
  plural: "have been too hot",
  action: "Find out whether the cooling has failed since it was last restarted.",
  symptomsOf: (health) => heatSymptoms(health, "peak"),
}];

interface AilingSwitch {
  readonly node: FabricNode;
  readonly health: SwitchHealth;
  readonly rule: HealthRule;
  readonly symptoms: readonly Symptom[];
}

function report(evidence: Evidence, findings: Findings, switches: readonly AilingSwitch[]): void {
  const { names } = evidence;
  const [{ node, rule }] = switches;
  const lines = switches.map((
    { node, health, symptoms },
  ) => [`${names.node(node)}: ${symptoms.map(({ text }) => text).join("; ")}`, switchText(health)]);
  const measurements = switches.flatMap(({ node: where, symptoms }) =>
    symptoms.flatMap(({ measurement }) => measurement ? { ...measurement, where } : [])
  );
  const isAlone = switches.length === 1;
  findings.report({
    kind: rule.kind,
    severity: rule.severity,
    title: isAlone
      ? `Switch ${names.node(node)} ${rule.singular}`
      : `${switches.length} switches ${rule.plural}`,
    nodes: switches.map(({ node }) => node),
    evidence: isAlone
      ? lines[0].filter(Boolean)
      : lines.slice(0, SWITCHES_IN_DETAIL).map(([symptoms]) => symptoms),
    measurements,
    action: rule.action,
    commands: [cablesCommand(evidence, node)],
  });
}

export default check({
  name: "hardware",
  kinds: [FAN_FAULT, SWITCH_HOT, POWER_SUPPLY, SWITCH_WAS_HOT],
  onDemand: { sources: () => [switchHealth], essential: { source: switchHealth, topic: "switch hardware" } },
  applies(evidence): boolean {
    const isWhole = evidence.physical || has(evidence.capture, switchHealth);
    return evidence.topology.switches.some((node) => isWhole || layerOf(evidence).health(node));
  },
  run(evidence, findings): void {
    const layer = layerOf(evidence);
    const switches = evidence.topology.switches.map((node) => ({ node, health: layer.health(node) }));
    // A switch that told only a part counts both as read and as missed.
    const coverage = switches.flatMap((
      { node, health },
    ) => [{ node, lack: layer.healthLack(node) }, ...health ? [{ node }] : []]);
    if (!isCovered(evidence, findings, switchHealth, coverage)) return;
    const ailing = switches.flatMap(({ node, health }): AilingSwitch[] => {
      const rule = health && HEALTH_RULES.find(({ symptomsOf }) => symptomsOf(health).length);
      return rule
        ? [{ node, health, rule, symptoms: HEALTH_RULES.flatMap(({ symptomsOf }) => symptomsOf(health)) }]
        : [];
    });
    for (const alike of Map.groupBy(ailing, ({ rule }) => rule).values()) {
      for (const group of fewOrAll(alike)) report(evidence, findings, group);
    }
  },
});
