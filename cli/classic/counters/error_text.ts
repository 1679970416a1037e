/** The text of ibqueryerrors. */
import { guidText, hex } from "../../../base/text.ts";
import type { NodeFindings, PortFinding } from "../../../fabric/classic/error_survey.ts";
import {
  counterLabel,
  type CounterName,
  type CounterReading,
  TRAFFIC_COUNTERS,
} from "../../../fabric/counters/reading.ts";
import { DETAILS } from "../../../fabric/counters/stored.ts";
import type { ThresholdCounter } from "../../../fabric/counters/thresholds.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import type { FabricPort } from "../../../fabric/topology/topology.ts";
import { ALL_PORTS } from "../../../mad/attributes/counters.ts";
import { counterKeys } from "../../core/counter_json.ts";
import { padNumber } from "../../core/output.ts";
import { couldBeText, linkStateText } from "../common/link_text.ts";

const PREFIXES = ["", "K", "M", "G", "T", "P", "E"];

/** `1.500K`, or for words of data `6.000KB`: in single precision, with ties rounded to even, as C does. */
export function scaledText(count: bigint, isData: boolean): string {
  let power = 0;
  while (count >> BigInt(10 * (power + 1))) power++;
  const amount = Math.fround(Number(count)) * (isData ? 4 : 1);
  if (amount / 1024 ** power > 1024 && isData) power++;
  const exact = amount / 1024 ** power * 1000;
  const thousandths = exact % 1 === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
  return `${(thousandths / 1000).toFixed(3)}${PREFIXES[power]}${isData ? "B" : ""}`;
}

function countText(reading: CounterReading, name: CounterName, isScaled = true): string {
  const count = reading.value(name)!;
  const isData = name === "xmitData" || name === "rcvData";
  return ` [${counterLabel(name)} == ${count}${isScaled ? ` (${scaledText(count, isData)})` : ""}]`;
}

function detailsText(name: ThresholdCounter, data: Uint8Array | undefined): string {
  if (!data) return "";
  const layout = DETAILS[name]!;
  return counterKeys(layout).map((key) => layout.field(key)).map((field) =>
    field.get(data) ? ` [${field.label} == ${field.get(data)}]` : ""
  ).join("");
}

function placeColumns({ number, externalNumber }: FabricPort): string {
  return `${padNumber(number, 4)}[${externalNumber ? padNumber(externalNumber, 2) : "  "}]`;
}

export class ErrorText {
  constructor(
    readonly names: NameMap,
    readonly options: { readonly counters: boolean; readonly data: boolean; readonly reportPort: boolean },
  ) {}

  node({ node, ports }: NodeFindings): string {
    const name = `"${this.names.label(node)}"`;
    const { counters, reportPort } = this.options;
    let text = counters
      ? `Data Counters for 0x${hex(node.guid)} ${name}\n`
      : `Errors for ${node.isSwitch ? `0x${hex(ports[0].port.guid)} ` : ""}${name}\n`;
    for (const finding of ports) {
      const { port } = finding;
      const isSum = port.number === ALL_PORTS;
      if (isSum && !node.isSwitch) continue;
      text += `   GUID 0x${hex(counters ? node.guid : port.guid)} port ${isSum ? "ALL" : port.number}:${
        this.#counts(finding)
      }\n`;
      if (reportPort && !isSum) text += this.#link(port);
    }
    return text;
  }

  #counts({ reading, exceeded, details }: PortFinding): string {
    const { counters, data } = this.options;
    const isWide = reading.support.wide.symbolErrors !== undefined;
    const traffic = TRAFFIC_COUNTERS.filter((name) =>
      counters ? reading.count(name) !== undefined : data && reading.count(name)
    );
    return exceeded.map((name) => countText(reading, name, isWide) + detailsText(name, details[name])).join(
      "",
    ) +
      traffic.map((name) => countText(reading, name)).join("");
  }

  #link(port: FabricPort): string {
    const { peer } = port;
    const farEnd = peer
      ? `${guidText(peer.guid)} ${padNumber(peer.lid, 6)} ${placeColumns(peer)} "${
        this.names.label(peer.node)
      }" (${couldBeText(port, peer)})`
      : '           [  ] "" ( )';
    return `       Link info: ${padNumber(port.lid, 6)}${placeColumns(port)} ==${
      linkStateText(port)
    }==>  ${farEnd}\n`;
  }
}
