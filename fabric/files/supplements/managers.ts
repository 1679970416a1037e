/** The subnet managers, from the section SM_INFO or from a `.sm` file. The SM_Key is never read. */
import { numberedLines } from "../../../base/files.ts";
import { SmInfo, SmState } from "../../../mad/attributes/node.ts";
import { Capability, PortInfo } from "../../../mad/attributes/port_info.ts";
import { managers } from "../../sources/managers.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { atLine, damagedLine, MAX_LINE } from "../assembly.ts";
import type { Sections } from "../db_csv/sections.ts";
import type { Supplement } from "./supplement.ts";

const STATES: Readonly<Record<string, number>> = {
  notactive: SmState.NotActive,
  discover: SmState.Discovering,
  discovering: SmState.Discovering,
  standby: SmState.Standby,
  master: SmState.Master,
};

function storeManager({ attributes }: Supplement, port: FabricPort, info: Partial<SmInfo>): void {
  const { capabilityMask } = PortInfo.fields;
  port.info = port.info.slice();
  capabilityMask.set(port.info, (capabilityMask.get(port.info) | Capability.Sm) >>> 0);
  attributes.set(port.node, SmInfo, { port: port.number }, SmInfo.encode({ ...info, guid: port.guid }));
}

export function readManagerSection(sections: Sections, supplement: Supplement): void {
  if (sections.has("SM_INFO")) supplement.add(managers);
  sections.forEachRow("SM_INFO", (row) => {
    const node = supplement.nodeOf(row);
    const port = node?.isSwitch ? node.ports[0] : supplement.portOf(row);
    if (!port) return;
    storeManager(supplement, port, {
      activityCount: row.number("ActCount"),
      state: Number(row.required("SmState")),
      priority: row.number("Priority"),
    });
  });
}

export function readManagerFile(text: string, source: string, supplement: Supplement): void {
  let state: number | undefined;
  for (const [raw, lineNumber] of numberedLines(text)) {
    const line = raw.slice(0, MAX_LINE);
    const [, word] = /^\s*SM\s+-\s+(.*)/.exec(line) ?? [];
    if (word) state = STATES[word.replace(/\W/g, "").toLowerCase()];
    const [, guid] = /\bguid=(0x[0-9a-f]{1,16})/i.exec(line) ?? [];
    if (!guid) continue;
    atLine(source, lineNumber, () => {
      const [, priority] = /priority:\s*(\d+)/i.exec(line) ?? [];
      if (typeof state !== "number" || !priority) throw damagedLine(line, text);
      const port = supplement.port(BigInt(guid));
      if (port) storeManager(supplement, port, { state, priority: Number(priority) });
    });
  }
  // Other programs name their files so too, and must not seem to say that there is no manager.
  if (/fabric\sSM\sreport/.test(text)) supplement.add(managers);
}
