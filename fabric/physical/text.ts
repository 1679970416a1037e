/** The physical layer in words. What devices wrote is made safe for a terminal, but is not escaped for markup. */
import { counted, printable } from "../../base/text.ts";
import { durationText } from "../../base/time_text.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricNode } from "../topology/topology.ts";
import type { Rating } from "./ber_judge.ts";
import type { PhysicalLayer, PortPhysical } from "./layer.ts";
import type { LastDown } from "./link_history.ts";
import { BER_KINDS, type FecCounters } from "./link_quality.ts";
import type { Module, Quantity } from "./module.ts";
import { type Excursion, isDark, weakestLane } from "./optical_faults.ts";
import type { SwitchHealth } from "./switch_health.ts";

export const QUANTITIES: Readonly<Record<Quantity, { label: string; unit: string; digits: number }>> = {
  temperature: { label: "temperature", unit: "°C", digits: 0 },
  voltage: { label: "supply", unit: "V", digits: 2 },
  rxPower: { label: "receive power", unit: "dBm", digits: 1 },
  txPower: { label: "transmit power", unit: "dBm", digits: 1 },
  txBias: { label: "laser bias", unit: "mA", digits: 1 },
};

export const WHY_NO_ANSWER = "register queries are LID-routed, and may need a vendor key (--vendor-key)";

/** `nodes` is a `nodesText`. A file lacks what its writer did not ask for, too. */
export function unheardText(nodes: string, wereAsked: boolean): string {
  return wereAsked
    ? `no answer came from ${nodes}; ${WHY_NO_ANSWER}`
    : `the file lacks some readings of ${nodes}`;
}

/** `3e-6`, or `0`. */
export function berText(rate: number): string {
  return rate ? rate.toExponential() : "0";
}

/** `-2.5 dBm`, or `dark`. */
export function quantityText(quantity: Quantity, value: number): string {
  const { unit, digits } = QUANTITIES[quantity];
  if (unit === "dBm" && isDark(value)) return "dark";
  return `${value.toFixed(digits).replace(/^-(?=[0.]+$)/, "")} ${unit}`;
}

/** `NVIDIA MFS1S00-H010V, serial MT2243FT01234 (active optical cable, 10 m)`. */
export function moduleText({ vendor, part, serial, kind, length }: Module): string {
  const identity = [`${vendor} ${part}`.trim(), serial && `serial ${serial}`].filter(Boolean).join(", ");
  const what = length ? `${kind}, ${length} m` : kind;
  return printable(identity ? `${identity} (${what})` : what);
}

/** A line for a cable whose ends agree, and otherwise one for each end. */
export function identityLines(ends: readonly PortPhysical[], names: NameMap): string[] {
  const known = ends.filter(({ module, moduleLack }) => module ? module.kind !== "backplane" : !moduleLack);
  const texts = known.map(({ module }) => module ? moduleText(module) : "nothing is plugged in");
  const isOneCable = texts.length === 2 && texts[0] === texts[1] && known[0].module !== undefined;
  return isOneCable
    ? [`Cable: ${texts[0]}`]
    : known.map(({ port }, index) => `${names.port(port)}: ${texts[index]}`);
}

function ratingRemark({ verdict, limit, peers }: Rating): string {
  if (verdict !== "over" && verdict !== "near") return "";
  const median = peers ? `; the median of its ${peers.count} peers is ${berText(peers.median)}` : "";
  return ` (limit ${berText(limit)}${median})`;
}

/** `raw BER 3e-5 (limit 1e-5), effective 2e-15, symbol 0, over 12 days`. Only with `ratings` does it give limits. */
export function ratesText({ ber }: PortPhysical, ratings: readonly Rating[] = []): string | undefined {
  if (!ber) return undefined;
  const rates = BER_KINDS.filter((kind) => ber[kind] !== undefined).map((kind, index) => {
    const rating = ratings.find((own) => own.kind === kind);
    return `${kind}${index ? "" : " BER"} ${berText(ber[kind]!)}${rating ? ratingRemark(rating) : ""}`;
  });
  const isEarly = ratings.some(({ verdict }) => verdict === "early");
  if (ber.seconds !== undefined) rates.push(`over ${durationText(ber.seconds)}`);
  return rates.join(", ") + (isEarly ? ", which is too short to judge" : "");
}

/** `3e-5 / 2e-15`: the raw and the effective rate, for a table. */
export function ratesColumn({ ber }: PortPhysical): string | undefined {
  return ber && [ber.raw, ber.effective].map((rate) => rate === undefined ? "-" : berText(rate)).join(" / ");
}

export function fecCountersText({ correctedBlocks, uncorrectableBlocks }: FecCounters): string {
  return `FEC corrected ${counted(correctedBlocks, "block")}, and could not correct ${uncorrectableBlocks}`;
}

/** What completes "last went down". */
function lastDownText({ reason, remoteReason, blame, wasIntended }: LastDown): string {
  const blames = { local: "this end's receiver was the cause", remote: "the far receiver was the cause" };
  const remarks = [
    reason && `for ${reason}`,
    remoteReason && `the far end gives ${remoteReason}`,
    wasIntended ? "it was intended" : blame && blames[blame],
  ];
  return remarks.filter(Boolean).join("; ");
}

/** What the firmware says is wrong, and why the link last went down. */
export function historyTexts({ troubleshooting, lastDown }: PortPhysical): string[] {
  const texts: string[] = [];
  if (troubleshooting) {
    texts.push(`the firmware says "${printable(troubleshooting.message)}" (code ${troubleshooting.code})`);
  }
  if (lastDown) texts.push(`last went down${lastDown.reason ? " " : "; "}${lastDownText(lastDown)}`);
  return texts;
}

/** `lane 2 receive power -14.2 dBm (limit -11.0 dBm), though the far end sends 0.9 dBm`. */
export function excursionText({ quantity, value, limit, lane, sent, isHigh }: Excursion): string {
  const where = lane === undefined ? "module" : `lane ${lane}`;
  const bound = limit === undefined ? "" : ` (limit ${limit.toFixed(QUANTITIES[quantity].digits)})`;
  const link = sent?.isHealthy && !isHigh ? "though" : "as";
  const far = sent && (isDark(sent.power) ? "nothing" : quantityText("txPower", sent.power));
  const reading = `${where} ${QUANTITIES[quantity].label} is ${quantityText(quantity, value)}${bound}`;
  return far ? `${reading}, ${link} the far end sends ${far}` : reading;
}

/** A few lines on a link or a lone port, given its ends. Empty if nothing was read. */
export function linkSummary(ends: readonly PortPhysical[], names: NameMap): string[] {
  const weakest = weakestLane(ends);
  const lines = ends.flatMap((end) => {
    const { port, module, fecCounters } = end;
    const facts = [
      module?.temperature !== undefined && `module at ${quantityText("temperature", module.temperature)}`,
      weakest?.end === end && `weakest lane ${weakest.lane}, ${quantityText("rxPower", weakest.rxPower)}`,
      ratesText(end) ?? (fecCounters && fecCountersText(fecCounters)),
    ].filter(Boolean).join("; ");
    return [facts, ...historyTexts(end)].filter(Boolean).map((text) => `${names.port(port)}: ${text}`);
  });
  return [...identityLines(ends, names), ...lines];
}

/** `MQM9790-NS2F (Gorilla Unmng IB 400), serial MT2401T00DEF, up 47 days`. */
export function switchText({ part, product, serial, uptimeSeconds }: SwitchHealth): string {
  const model = [part, product && `(${product})`].filter(Boolean).join(" ");
  const uptime = uptimeSeconds && `up ${durationText(uptimeSeconds)}`;
  return printable([model, serial && `serial ${serial}`, uptime].filter(Boolean).join(", "));
}

/** A line each for what a switch is, and for its temperatures, fans and supplies, where it has them. */
function healthSummary(health: SwitchHealth): string[] {
  const sensors = health.sensors.map(({ name, temperature, limit }) =>
    `${printable(name)} ${quantityText("temperature", temperature)}${limit ? ` (limit ${limit})` : ""}`
  );
  const speeds = health.fans.flatMap(({ rpm }) => rpm ?? []);
  const fans = [
    speeds.length ? `${speeds.length} at ${Math.min(...speeds)} to ${Math.max(...speeds)} rpm` : [],
    health.fans.flatMap(({ index, alarm }) => alarm ? `tachometer ${index} is ${alarm}` : []),
  ].flat();
  const supplies = health.supplies.map(({ index, readsAsSound, watts }) => {
    if (!readsAsSound) return `supply ${index} may have failed`;
    return watts === undefined ? `supply ${index} is on` : `supply ${index} gives ${watts} W`;
  });
  const listed = (label: string, items: string[]): string =>
    items.length ? `${label}: ${items.join(", ")}` : "";
  return [
    switchText(health),
    listed("Temperatures", sensors),
    listed("Fans", fans),
    listed("Power", supplies),
  ]
    .filter(Boolean);
}

/** All that was read of a switch as a box, in a few lines. */
export function switchSummary(
  layer: PhysicalLayer,
  node: FabricNode,
  isAdaptive: boolean | undefined,
): string[] {
  const health = layer.health(node);
  return [
    ...health ? healthSummary(health) : [],
    ...isAdaptive === undefined ? [] : [`Adaptive routing: ${isAdaptive ? "on" : "off"}`],
  ];
}
