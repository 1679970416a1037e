/** What a network dump adds to the links: the states of the other ports, labels, FEC modes and bit error rates. */
import { PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import { DOWN_PORT_INFO, unansweredGap } from "../assembly.ts";
import type { Capture } from "../../capture/capture.ts";
import { type DumpRow, dumpRows, topologyOfDump } from "../link_list/net_dump.ts";
import { readQualityOfDump } from "./link_quality.ts";
import { Supplement } from "./supplement.ts";

function addRows(rows: readonly DumpRow[], supplement: Supplement, isSameRun: boolean): void {
  for (const { entry: { port: listed, state, physicalState }, cells } of rows) {
    const port = supplement.port(listed.guid, listed.number);
    if (!port) continue;
    port.label ??= listed.label;
    if (port.peer) readQualityOfDump(supplement, port, cells);
    if (!isSameRun || (supplement.hasStates && port.info !== DOWN_PORT_INFO)) continue;
    for (const end of port.ends) end.info = PortInfo.encode({ state, physicalState }, end.info.slice());
    if (!port.peer && state !== PortState.Down) supplement.gaps.push(unansweredGap(port));
  }
  if (isSameRun && rows.length) supplement.hasStates = true;
}

export function readDumpFile(text: string, source: string, supplement: Supplement, isSameRun: boolean): void {
  addRows(dumpRows(text, source), supplement, isSameRun);
}

export function parseDump(text: string, source: string): Capture {
  const rows = dumpRows(text, source);
  const topology = topologyOfDump(rows, source);
  const supplement = new Supplement(topology.nodes, { hasStates: true });
  addRows(rows, supplement, false);
  return supplement.addedTo({ topology, isFromText: true });
}
