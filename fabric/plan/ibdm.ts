/** The topology files of ibdm, which ibdiagnet, UFM and NVIDIA's Cable Validation Tool take as plans. */
import { MIB, numberedLines } from "../../base/files.ts";
import { emptyContent, type PlanContent, type PlannedEnd } from "./plan.ts";
import { RowCollector } from "./sheet.ts";
import { gbpsIn } from "../../diagnosis/expected_ports.ts";
import { SPEEDS } from "../topology/link.ts";

/** `MQM9700 leaf-1`, and perhaps `CFG: main=4x`. */
const SYSTEM = /^([\w-]+) (\S+)(?: CFG ?:.*)?$/;
/** `P1 -4x-100G-> HCA_2 gpu-01 mlx5_0/P1`. The rate and the far system's configuration are optional. */
const CABLE = /^(\S+?) ?-(\d+x-)?([\w.]+-)?> ?(\S+) (\S+) (\S+)(?: CFG ?:.*)?$/i;
const SIGN = /^[ \t]{0,80}\S{0,40}P\d[\w/]{0,20}[ \t]{0,80}-[\w.-]{0,20}>(?:[ \t]{1,80}[^\s,;|]+){3}/m;
/** The types of system that are hosts. */
const HOST_TYPE = /^(HCA|MT\d)/i;

export function isIbdmTopology(text: string): boolean {
  return SIGN.test(text.slice(0, MIB));
}

/** ibdm calls a host's adapter `HCA-2` its chip `U2`. */
function endOf(type: string, device: string, port: string): PlannedEnd {
  return { device, port: HOST_TYPE.test(type) ? port.replace(/^U(\d+)\//, "HCA-$1/") : port };
}

/** ibdm gives the rate of one lane: `4x-100G` is 4X NDR. */
function rateOf(width = "", speed = ""): string | undefined {
  const lane = speed.slice(0, -1);
  const named = SPEEDS.find(({ laneGbps }) => laneGbps === gbpsIn(lane))?.name;
  return `${width.slice(0, -1)} ${named ?? lane}`.trim() || undefined;
}

/** `place` names the file, as it stands before `line 17`. */
export function ibdmContent(text: string, source: string, place: string): PlanContent {
  const lines = new RowCollector(source);
  for (const [line, number] of numberedLines(text)) lines.add(number, [line.split("#", 1)[0].trim()]);
  const content = emptyContent();
  let system: string[] | undefined;
  for (const { number, cells } of lines.take()) {
    const line = cells[0].replace(/\s+/g, " ");
    const row = `${place} line ${number}`;
    const cable = CABLE.exec(line);
    if (cable && system) {
      const [, port, width, speed, farType, farName, farPort] = cable;
      content.cables.push({
        ends: [endOf(system[0], system[1], port), endOf(farType, farName, farPort)],
        row,
        rate: rateOf(width, speed),
      });
      continue;
    }
    // The cables under a damaged heading must not go to the system above it.
    if (!line.includes(">")) system = SYSTEM.exec(line)?.slice(1);
    if (cable) content.unread.push({ row, reason: "no system is named above it" });
    else if (!system || line.includes(">")) {
      content.unread.push({ row, reason: "it is no system and no cable" });
    }
  }
  return content;
}
