/** One link in full: both its ends, lane by lane. */
import { printable } from "../../base/text.ts";
import type { Cable } from "../../fabric/physical/cables.ts";
import type { PortPhysical } from "../../fabric/physical/layer.ts";
import type { Bin } from "../../fabric/physical/link_quality.ts";
import type { Module, Quantity } from "../../fabric/physical/module.ts";
import { excursionsOf } from "../../fabric/physical/optical_faults.ts";
import { opticalSuspicion } from "../../fabric/physical/suspects.ts";
import {
  berText,
  excursionText,
  fecCountersText,
  historyTexts,
  moduleText,
  QUANTITIES,
  quantityText,
  ratesText,
} from "../../fabric/physical/text.ts";
import { statesText } from "../../fabric/naming/describe.ts";
import { activeMode, modeText } from "../../fabric/topology/link.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { alignedText } from "./cables_table.ts";

const INDENT = "  ";
const LANE_QUANTITIES = ["rxPower", "txPower", "txBias"] as const;

type Row = [label: string, text: string | undefined];

/** `-10.4 to 5.4`. */
function limitsText({ limits }: Module, quantity: Quantity): string | undefined {
  const own = limits[quantity];
  return own && [own.low, own.high].map((limit) => limit.toFixed(QUANTITIES[quantity].digits)).join(" to ");
}

function readingText(module: Module, quantity: "temperature" | "voltage"): string | undefined {
  const value = module[quantity];
  const limits = limitsText(module, quantity);
  return value === undefined
    ? undefined
    : quantityText(quantity, value) + (limits ? ` (limits ${limits})` : "");
}

function moduleRows({ module, moduleLack }: PortPhysical): Row[] {
  if (!module) return [["Module", moduleLack ?? "nothing is plugged in"]];
  const { form, wavelength, revision, firmware, state } = module;
  const details = [
    form,
    wavelength && `${wavelength} nm`,
    revision && `revision ${revision}`,
    firmware && `firmware ${firmware}`,
    state,
  ];
  return [
    ["Module", moduleText(module)],
    ["Type", details.filter(Boolean).join(", ")],
    ["Temperature", readingText(module, "temperature")],
    ["Supply", readingText(module, "voltage")],
  ];
}

/** `0: 81234, 1: 97, 2-3: 0`. */
function histogramText(bins: readonly Bin[]): string {
  return bins.map(({ least, most, blocks }) => `${least === most ? least : `${least}-${most}`}: ${blocks}`)
    .join(", ");
}

function qualityRows(end: PortPhysical): Row[] {
  const { fec, ber, berLack, histogram, fecCounters } = end;
  const errors = (["effective", "symbol"] as const).flatMap((kind) => {
    const count = ber?.[`${kind}Errors`];
    return count === undefined ? [] : `${count} ${kind}`;
  });
  return [
    ["FEC", fec?.name],
    ["Error rates", ratesText(end) ?? berLack],
    ["Errors", errors.join(", ") || undefined],
    ["FEC histogram", histogram && histogramText(histogram)],
    ["FEC counters", fecCounters && fecCountersText(fecCounters)],
    ...historyTexts(end).map((text): Row => ["Note", text]),
  ];
}

function laneTable({ module, ber, fecCounters }: PortPhysical): string {
  const columns: [heading: string, cells: readonly (string | undefined)[], limits?: string][] = [
    ...LANE_QUANTITIES.map((quantity): typeof columns[number] => [
      QUANTITIES[quantity].label.replace(/^./, (letter) => letter.toUpperCase()),
      module?.lanes.map(({ [quantity]: value }) =>
        value === undefined ? undefined : quantityText(quantity, value)
      ) ?? [],
      module && limitsText(module, quantity),
    ]),
    ["Raw BER", ber?.rawByLane.map(berText) ?? []],
    ["Corrected symbols", fecCounters?.correctedSymbolsByLane.map(String) ?? []],
  ];
  const shown = columns.filter(([, cells]) => cells.some(Boolean));
  if (shown.length === 0) return "";
  const length = Math.max(...shown.map(([, cells]) => cells.length));
  const rows = Array.from({ length }, (_, lane) => [String(lane), ...shown.map(([, cells]) => cells[lane])]);
  const limits = shown.map(([, , own]) => own);
  if (limits.some(Boolean)) rows.push(["Limits", ...limits]);
  return alignedText([["Lane", ...shown.map(([heading]) => heading)], ...rows], INDENT);
}

function endText(end: PortPhysical, names: NameMap): string {
  const rows = [...moduleRows(end), ...qualityRows(end)].filter(([, text]) => text);
  const facts = alignedText(rows.map(([label, text]) => [`${label}:`, text]), INDENT);
  return `\n${names.place(end.port.node, end.port.number)}\n${facts}${laneTable(end)}`;
}

export function linkText({ ends }: Cable, names: NameMap): string {
  const [{ port }] = ends;
  const mode = activeMode(port);
  const state = mode && port.isLinkUp ? modeText(mode) : statesText(port);
  const excursions = excursionsOf(ends);
  const suspicion = opticalSuspicion(ends, excursions, names);
  const findings = excursions.map((excursion) =>
    `${names.port(excursion.end.port)}: ${excursionText(excursion)}\n`
  );
  return [
    `The link ${names.between(port)}: ${state}\n`,
    ...ends.map((end) => endText(end, names)),
    suspicion ? `\n${findings.join("")}Suspect ${printable(suspicion.suspect)}. ${suspicion.action}\n` : "",
  ].join("");
}
