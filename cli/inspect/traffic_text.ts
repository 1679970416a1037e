/** A prediction of traffic, for the terminal. */
import { distinct, tally } from "../../base/collections.ts";
import { shortList } from "../../base/lists.ts";
import { counted, printable } from "../../base/text.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import { switchName } from "../../fabric/topology/description.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import type { Bottleneck } from "../../fabric/traffic/bottlenecks.ts";
import type { UplinkLack } from "../../fabric/traffic/design.ts";
import { rounded, type TrafficJson } from "../../fabric/traffic/json.ts";
import { jobHostsText } from "../../fabric/traffic/notes.ts";
import { ORDERED_PATTERNS } from "../../fabric/traffic/patterns.ts";
import type { LostFlows, Prediction } from "../../fabric/traffic/prediction.ts";
import { colorsFor } from "../core/colors.ts";
import type { Output } from "../core/output.ts";
import { alignedLines, tableLines } from "../core/table.ts";
import { rateText } from "./inspection.ts";

const LINKS_SHOWN = 5;
const FLOWS_SHOWN = 4;
/** With more different loads than this, as when flows spread, they are not counted stage by stage. */
const LOADS_SHOWN = 6;
/** A cause that takes less of the line rate than this is within the error of sampling. */
const NOTICEABLE = 0.01;

type Spell = (port: FabricPort) => string;

/** Only the whole is 100%. */
export function percent(share: number): string {
  return `${rounded(share) < 1 ? Math.min(99, Math.round(100 * share)) : 100}%`;
}

function figure(value: number): string {
  return String(Number(value.toFixed(2)));
}

function flowsText(count: number): string {
  return counted(Number(figure(count)), "flow");
}

function heading(
  { settings }: Prediction,
  { pattern, hosts, rails, crossRail, whySpread }: TrafficJson,
): string[] {
  const order = settings.hosts === undefined ? "by name" : "in the order given";
  const between = crossRail ? "with" : "without";
  const where = rails.length > 1 ? `, on ${rails.length} rails ${between} traffic between them` : "";
  return [
    `${pattern} among ${hosts.length} hosts ${order}${where}.`,
    whySpread ? `Flows spread over all shortest paths, since ${whySpread}.` : "Flows follow the LFTs.",
  ];
}

function efficiencyText({ efficiency, rails }: TrafficJson): string {
  if (efficiency === null) return "not known";
  const rates = distinct(rails.flatMap(({ lineRateGbps }) => lineRateGbps ?? []));
  if (rates.length !== 1) return `${percent(efficiency)} of the line rate`;
  return `${percent(efficiency)} of the line rate: ${
    figure(Number((efficiency * rates[0]).toPrecision(3)))
  } of ${figure(rates[0])} Gb/s per port`;
}

function worstLoadText({ worstLoad, stageLoads, pattern }: TrafficJson): string {
  const worst = `${flowsText(worstLoad)} on one link`;
  const stages = [...tally(stageLoads)].sort(([a], [b]) => b - a);
  if (stageLoads.length === 1) return worst;
  const noun = pattern === "bisection" ? "pairings" : "stages";
  const rest = stages.slice(1).map(([load, count]) => `${figure(load)} in ${count}`);
  const others = rest.length > 0 && rest.length < LOADS_SHOWN ? ` (${rest.join(", ")})` : "";
  return `${worst}, in ${stages[0][1]} of ${stageLoads.length} ${noun}${others}`;
}

function faultsText({ asDesigned, shortHosts }: Prediction, spell: Spell): string {
  const { lacking, slow } = asDesigned!;
  const lackText = ({ box, cables }: UplinkLack): string =>
    `${switchName(box.name)} lacks ${counted(cables, "uplink")}`;
  return [
    shortHosts.length && `${counted(shortHosts.length, "host lacks", "hosts lack")} a rail`,
    slow.length &&
    `${shortList(slow.map(spell))} ${slow.length > 1 ? "are slower than their" : "is slower than its"} peers`,
    shortList(lacking.map(lackText), 2),
  ].filter(Boolean).join("; ");
}

function causeLines(prediction: Prediction, json: TrafficJson, spell: Spell): string[] {
  const { routing = 0, faults = 0, oversubscription = 0, cabling = 0 } = json.causes ?? {};
  const dependsOnOrder = ORDERED_PATTERNS.includes(json.pattern);
  const rerouting = `Try ${
    dependsOnOrder ? "--best-order, " : ""
  }another routing engine or adaptive routing.`;
  const placing = dependsOnOrder ? "Try --best-order, or fewer leaves." : "Try fewer leaves.";
  const causes: [number, string, () => string][] = [
    [routing, "routing", () => `Flows meet while other links are free. ${rerouting}`],
    [
      faults,
      "missing or slow links",
      () => `${faultsText(prediction, spell)}. \`ibtool check\` says which of these are faults.`,
    ],
    [
      oversubscription,
      "oversubscription",
      () => `The uplinks of a leaf or a pod were built for less. ${placing}`,
    ],
    [
      cabling,
      "cabling",
      () => "The shortest paths can carry no more. This is no tree, so its design cannot be told.",
    ],
  ];
  const rows = causes.filter(([share]) => share >= NOTICEABLE).sort(([a], [b]) => b - a)
    .map(([share, name, why]) => [percent(share).padStart(3), name, why()]);
  return rows.length ? ["", "Where the rest of the line rate goes:", ...alignedLines(rows, "  ")] : [];
}

function meetingsText(
  { hosts, rails }: Prediction,
  { meetings }: Bottleneck,
  spell: Spell,
  shown: number,
): string {
  if (meetings.length === 0) return "the host's own";
  const hostOf = new Map(hosts.flatMap((host) => host.ports.map((port) => [port, host])));
  const sideText = (ports: readonly FabricPort[]): string =>
    ports.length === 1 && rails.length > 1
      ? spell(ports[0])
      : jobHostsText(distinct(ports.map((port) => hostOf.get(port)!)));
  return shortList(
    distinct(meetings.map(({ senders, targets }) => `${sideText(senders)} -> ${sideText(targets)}`)),
    shown,
  );
}

function bottleneckLines(prediction: Prediction, spell: Spell, isVerbose: boolean): string[] {
  const { bottlenecks, overloadedCount, worstLoads } = prediction;
  if (bottlenecks.length === 0) return [];
  const shown = isVerbose ? bottlenecks : bottlenecks.slice(0, LINKS_SHOWN);
  const rows = shown.map((bottleneck) => [
    spell(bottleneck.exit),
    bottleneck.exit.peer ? spell(bottleneck.exit.peer) : "",
    rateText(bottleneck.exit),
    figure(bottleneck.flows),
    `${figure(bottleneck.demand)}x`,
    worstLoads.length > 1 ? String(bottleneck.stage + 1) : "",
    meetingsText(prediction, bottleneck, spell, isVerbose ? Infinity : FLOWS_SHOWN),
  ]);
  const these = shown.length === 1 ? "this one costs" : `these ${shown.length} cost`;
  const which = shown.length < overloadedCount ? `; ${these} the most` : "";
  return [
    "",
    `${
      counted(overloadedCount, "link is", "links are")
    } offered more than the rate, each direction counted${which}:`,
    ...tableLines([["FROM", "TO", "RATE", "FLOWS", "OFFERED", "STAGE", "WHOSE FLOWS"], ...rows]).map((line) =>
      `  ${line}`
    ),
  ];
}

function lossLines({ broken, unknown }: Prediction, spell: Spell): string[] {
  const line = ({ count, example }: LostFlows, fate: string): string => {
    const [from, to] = example.map(spell);
    return `${
      counted(count, "flow")
    } ${fate}, such as that from ${from} to ${to}. \`ibtool check\` says why.`;
  };
  return [
    ...broken ? [line(broken, "would not arrive")] : [],
    ...unknown ? [line(unknown, "could not be followed to the end")] : [],
  ];
}

export function writePrediction(
  out: Output,
  prediction: Prediction,
  json: TrafficJson,
  isVerbose: boolean,
): void {
  const resolver = new TargetResolver(prediction.capture.topology, prediction.settings.names);
  const spell: Spell = (port) => resolver.spelling(port);
  const { cabling, design = cabling } = json.best;
  const mended = design - cabling >= NOTICEABLE
    ? `, and ${percent(design)} with no link missing or slow`
    : "";
  const lines = [
    ...heading(prediction, json),
    "",
    ...alignedLines([
      ["Efficiency", efficiencyText(json)],
      ["Worst load", worstLoadText(json)],
      ["Cabling allows", `${percent(cabling)}${mended}`],
    ]),
    ...json.efficiency
      ? [...causeLines(prediction, json, spell), ...bottleneckLines(prediction, spell, isVerbose)]
      : [],
  ];
  for (const line of lines) out.line(line);
  for (const line of lossLines(prediction, spell)) out.line(`\n${colorsFor(out).red(line)}`);
  if (json.notes.length) out.line(`\n${json.notes.map(printable).join("\n")}`);
}

export function gainText({ pattern, efficiency, worstLoad, best, bestOrder }: TrafficJson): string {
  const now = percent(efficiency!);
  if (bestOrder!.gain === 1) {
    return `${pattern} gets ${now} of the line rate in this order, and no better one was found; the cabling allows ${
      percent(best.cabling)
    }`;
  }
  return `${pattern} gets ${
    percent(bestOrder!.efficiency)
  } of the line rate in this order, in place of ${now}: ` +
    `${figure(bestOrder!.gain)} times as much, with a worst load of ${
      figure(bestOrder!.worstLoad)
    } in place of ${figure(worstLoad)}`;
}

/** One host a line, as `SLURM_HOSTFILE` and `mpirun --hostfile` take it. */
export function writeHostFile(out: Output, json: TrafficJson): void {
  out.line(`# ${gainText(json)}`);
  for (const host of json.bestOrder!.hosts) out.line(printable(host));
}
