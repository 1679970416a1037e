/** Port counters and their ticks, from the sections of a db_csv or from a `.pm` file. */
import { PortSamplesControl } from "../../../mad/attributes/optional_counters.ts";
import { AttributeStore } from "../../capture/store.ts";
import { DETAILS } from "../../counters/stored.ts";
import { portCounters } from "../../sources/port_counters.ts";
import { ticks } from "../../sources/ticks.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { storeCounters } from "../db_csv/counters.ts";
import type { Row, Sections } from "../db_csv/sections.ts";
import { forEachBlock, portHeadingOf } from "./blocks.ts";
import type { Supplement } from "./supplement.ts";

const MAX_TICK = 0xff;

const ALIASES = {
  linkdowncounter: "LinkDownedCounter",
  portxmitdiscard: "PortXmitDiscards",
  excessivebuffererrors: "ExcessiveBufferOverrunErrors",
  // As ibdiagnet 1.5 spells it.
  excesivebuffererrors: "ExcessiveBufferOverrunErrors",
};

/** The causes of receive errors and of discards. Like a device, the files count 0 for a cause that is not supported. */
function storeDetails({ attributes }: Supplement, { node, number }: FabricPort, row: Row): void {
  for (const attribute of Object.values(DETAILS)) {
    const counts = Object.entries(attribute.fields).flatMap(([name, { label = "", bits }]) => {
      const count = row.number(label.replace("Pkt", "Packet"));
      return count === undefined ? [] : [[name, Math.min(count, 2 ** bits - 1)] as const];
    });
    if (!counts.some(([, count]) => count)) continue;
    const details = attribute.encode({ ...Object.fromEntries(counts), portSelect: number });
    attributes.set(node, attribute, { port: number }, details);
  }
}

function storeRow(supplement: Supplement, port: FabricPort | undefined, row: Row): void {
  if (!port || !storeCounters(row, port, supplement.attributes)) return;
  storeDetails(supplement, port, row);
  supplement.add(portCounters);
}

function storeTick(supplement: Supplement, row: Row): void {
  const port = supplement.portOf(row);
  const tick = row.number("Tick");
  if (!port || tick === undefined || tick > MAX_TICK) return;
  const control = PortSamplesControl.encode({ tick, portSelect: port.number });
  supplement.attributes.set(port.node, PortSamplesControl, { port: port.number }, control);
  supplement.add(ticks);
}

/** The file does not say when each port was read, but both readings lie within the stage that took them. */
function readSample(sections: Sections, supplement: Supplement): void {
  let seconds = 0;
  sections.forEachRow("STAGE_PERF_INFO", (row) => {
    if (row.text("Name") === "Port Counters") seconds = Number(row.text("Real"));
  });
  if (!Number.isFinite(seconds) || seconds <= 0 || !sections.has("PM_DELTA")) return;
  const gains = new AttributeStore();
  sections.forEachRow("PM_DELTA", (row) => {
    const port = supplement.portOf(row);
    if (port) storeCounters(row, port, gains);
  });
  supplement.sample = { gains, seconds };
}

export function readCounterSection(sections: Sections, supplement: Supplement): void {
  sections.forEachRow("PM_INFO", (row) => storeRow(supplement, supplement.portOf(row), row));
  sections.forEachRow("PM_PORT_SAMPLES_CONTROL", (row) => storeTick(supplement, row));
  readSample(sections, supplement);
}

export function readCounterFile(text: string, source: string, supplement: Supplement): void {
  forEachBlock(
    text,
    source,
    portHeadingOf,
    ({ guid, number }, row) => storeRow(supplement, supplement.port(guid, number), row),
    ALIASES,
  );
}
