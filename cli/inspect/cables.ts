import { distinct } from "../../base/collections.ts";
import { IbtoolError, InputError } from "../../base/errors.ts";
import { printable } from "../../base/text.ts";
import { has } from "../../fabric/capture/capture.ts";
import type { Cable } from "../../fabric/physical/cables.ts";
import { portPhysicalJson } from "../../fabric/physical/json.ts";
import type { Lack, PortPhysical } from "../../fabric/physical/layer.ts";
import { switchSummary, unheardText } from "../../fabric/physical/text.ts";
import { routesAdaptively } from "../../fabric/routing/adaptive_routing.ts";
import { linkQuality } from "../../fabric/sources/link_quality.ts";
import { modules } from "../../fabric/sources/modules.ts";
import { briefNodeJson, type JsonObject, nodesText, rateJson } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { command, flag, value } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import type { Output } from "../core/output.ts";
import { loadVendorKeys, vendorKeyOptions } from "../core/physical_options.ts";
import { reportGaps, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { linkText } from "./cables_link.ts";
import { type CableListing, readCables } from "./cables_reading.ts";
import { cablesCsv, cablesTable, parseSortKey, SORT_KEYS, sortedCables } from "./cables_table.ts";

function parseSerial(text: string): string {
  if (text.trim() === "") throw new InputError("--serial needs a serial number, or a part of one");
  return text.trim();
}

/** Says once why nodes told nothing. */
function reportLacks(
  { layer, asked, cables }: CableListing,
  isLive: boolean,
  names: NameMap,
  context: Context,
): void {
  const linked = asked.filter(({ peer }) => peer).map(layer.port);
  // A search by serial number reads the rates only of the cables that it finds.
  const listed = new Set(cables.flatMap(({ ends }) => ends));
  const hasRates = isLive || has(layer.capture, linkQuality);
  const lackOf = (end: PortPhysical): Lack | undefined =>
    end.moduleLack ?? (hasRates && listed.has(end) ? end.berLack : undefined);
  const lacking = (...lacks: Lack[]): string | undefined => {
    const ends = linked.filter((end) => lacks.includes(lackOf(end)!));
    return ends.length ? nodesText(distinct(ends.map(({ port }) => port.node)), names) : undefined;
  };
  const isWhole = isLive || has(layer.capture, modules);
  if (!isWhole && lacking("not read", "no answer", "not supported")) {
    return context.incomplete(
      "the file does not hold the registers of every port; `snapshot --physical` saves them",
    );
  }
  const unsupported = lacking("not supported");
  const unheard = lacking("no answer", "not read");
  if (unsupported) context.warn(`registers are not supported by ${unsupported}`);
  if (unheard) context.incomplete(unheardText(unheard, isLive || lacking("no answer") !== undefined));
}

function cableJson(cable: Cable, names: NameMap): JsonObject {
  const { ends, weakest, ...figures } = cable;
  const [from, to] = ends.map((end) => portPhysicalJson(end, names));
  const weakestLane = weakest && { ...weakest, end: weakest.end === ends[0] ? "from" : "to" };
  return { ...rateJson(ends[0].port), ...figures, weakestLane, from, to };
}

function writeListing(
  out: Output,
  { layer, switches, isOneLink }: CableListing,
  cables: readonly Cable[],
  names: NameMap,
): void {
  for (const node of switches) {
    const lines = switchSummary(layer, node, routesAdaptively(layer.capture, node));
    if (lines.length) out.line([`Switch ${names.place(node)}`, ...lines].join("\n  ") + "\n");
  }
  if (isOneLink) out.write(linkText(cables[0], names));
  else {out.write(
      cables.length
        ? cablesTable(cables, new TargetResolver(layer.capture.topology, names))
        : "No cable was found.\n",
    );}
}

export default command({
  operands: "[target...]",
  options: {
    serial: value("--serial <text>", "only the cables that have this in a serial number", parseSerial),
    sort: value(
      "--sort <column>",
      `order the rows, the worst or greatest first: ${SORT_KEYS.join(", ")}`,
      parseSortKey,
    ),
    csv: flag("--csv", "print the rows for a spreadsheet"),
    ...vendorKeyOptions,
    ...serviceLevelOption,
    ...scanOptions,
    ...connectionOptions,
  },
  details:
    "It only reads. A target is a host, a switch, a port such as leaf-1/3, a GUID, a LID or a host list. " +
    "One link is shown in full, lane by lane, and a switch with its temperatures and fans.",
  examples: [
    "--fabric sample",
    "--sort ber",
    "leaf-1",
    "leaf-1/13",
    "--serial MT2243FT01234",
    "--csv >cables.csv",
  ],
  async run(options, operands, context) {
    if (options.csv && context.json) throw new UsageError("give --csv or --json, and not both");
    const { serial, sl } = options;
    const names = loadNames(options, context);
    const vendorKeys = loadVendorKeys(options);
    const connection = await connect(options, context);
    const listing = await readCables(connection, { operands, serial, names, sl, vendorKeys }, context);
    const { layer, switches } = listing;
    const { topology } = layer.capture;
    reportGaps(topology, names, context);
    for (const note of layer.capture.notes ?? []) context.warn(note);
    reportLacks(listing, !connection.capture, names, context);
    const cables = sortedCables(listing.cables, options.sort, names);
    if (serial !== undefined && cables.length === 0) {
      throw new IbtoolError(`no cable that was read has "${printable(serial)}" in its serial number`);
    }
    return {
      json: () => ({
        cables: cables.map((cable) => cableJson(cable, names)),
        switches: switches.map((node) => ({
          ...briefNodeJson(node, names),
          health: layer.health(node),
          adaptiveRouting: routesAdaptively(layer.capture, node),
        })),
        ...scanJson(topology, names),
        complete: !context.isIncomplete,
      }),
      text(out): void {
        if (options.csv) out.write(cablesCsv(cables, names));
        else writeListing(out, listing, cables, names);
      },
    };
  },
});
