/** FEC modes and bit error rates, from the sections PORTS and PHY_DB16 or from the rows of a network dump. */
import { ListedQuality } from "../../physical/listed.ts";
import { linkQuality } from "../../sources/link_quality.ts";
import { activeSpeed } from "../../topology/link.ts";
import type { FabricPort } from "../../topology/topology.ts";
import type { Row, Sections } from "../db_csv/sections.ts";
import type { Supplement } from "./supplement.ts";

/** A port without errors gives 15 × 10^-255. */
const NO_ERRORS_BELOW = 1e-200;
const NDR_LANE_GBPS = 100;

/** By the code that MADs have for it, the name of each FEC mode in a network dump and its code in PDDR. */
const FEC_MODES = new Map<number, readonly [name: RegExp, code: number]>([
  [0, [/^NO.FEC$/, 0]],
  [1, [/^FIRECODE$/, 1]],
  [2, [/^STD.RS$/, 2]],
  [3, [/^STD.LL.RS$/, 3]],
  [4, [/^RS.(FEC.)?544.514$/, 7]],
  [13, [/544.514.PLR$/, 12]],
  [14, [/271.257.PLR$/, 13]],
]);

function fecCodeOf(port: FabricPort, madCode: number | undefined): number | undefined {
  const RS_271_WITH_PLR = 13;
  const RS_272_WITH_PLR = 14;
  const code = FEC_MODES.get(madCode ?? -1)?.[1];
  // MADs have one code for both.
  return code === RS_271_WITH_PLR && activeSpeed(port).laneGbps >= NDR_LANE_GBPS ? RS_272_WITH_PLR : code;
}

/** What is known of the port already stays, where `values` has nothing. */
function storeQuality(supplement: Supplement, port: FabricPort, values: Partial<ListedQuality>): void {
  if (Object.values(values).every((value) => value === undefined)) return;
  const key = { port: port.number };
  const known = supplement.attributes.get(port.node, ListedQuality, key);
  supplement.attributes.set(port.node, ListedQuality, key, ListedQuality.encode(values, known));
  if ((values.raw ?? values.effective ?? values.symbol) !== undefined) supplement.add(linkQuality);
}

function rateOf(value: number | undefined): number | undefined {
  return value !== undefined && value < NO_ERRORS_BELOW ? 0 : value;
}

/** The fields of PHY_DB16 are those of PPCNT's statistics, in their order. */
function statisticsOf(row: Row): Partial<ListedQuality> {
  const rateAt = (field: number): number | undefined => {
    const [coefficient, exponent] = [field, field + 1].map((own) => row.number(`field${own}`));
    return exponent && coefficient !== undefined ? rateOf(Number(`${coefficient}e-${exponent}`)) : undefined;
  };
  const milliseconds = row.number("field0");
  return {
    seconds: milliseconds ? Math.floor(milliseconds / 1000) : undefined,
    receivedBits: row.bigint("field1"),
    symbolErrors: row.bigint("field2"),
    raw: rateAt(12),
    effective: rateAt(14),
    symbol: rateAt(16),
  };
}

export function readQualitySections(sections: Sections, supplement: Supplement): void {
  sections.forEachRow("PORTS", (row) => {
    const port = supplement.portOf(row);
    if (port?.peer) storeQuality(supplement, port, { fec: fecCodeOf(port, row.number("FECActv")) });
  });
  sections.forEachRow("PHY_DB16", (row) => {
    const port = supplement.portOf(row);
    if (port) storeQuality(supplement, port, statisticsOf(row));
  });
}

export function readQualityOfDump(supplement: Supplement, port: FabricPort, row: Row): void {
  const name = row.value("FEC mode") ?? "";
  const [madCode] = [...FEC_MODES].find(([, [pattern]]) => pattern.test(name)) ?? [];
  storeQuality(supplement, port, {
    fec: fecCodeOf(port, madCode),
    raw: rateOf(row.real("Raw BER")),
    effective: rateOf(row.real("Effective BER")),
    symbol: rateOf(row.real("Symbol BER")),
    symbolErrors: row.bigint("Symbol Err"),
    effectiveErrors: row.bigint("Effective Err"),
  });
}
