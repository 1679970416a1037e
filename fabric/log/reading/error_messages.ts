/** What the messages that start with an error code say. */
import { counterLabel, ERROR_COUNTERS } from "../../counters/reading.ts";
import {
  ECHOES,
  ENGINE_FAILURES,
  HARMLESS_ERRORS,
  JOIN_MISMATCHES,
  JOIN_REFUSALS,
  SERIOUS_ERRORS,
} from "./error_codes.ts";
import { GUID, type Message, ROUTINE, UNKNOWN_MESSAGE } from "./message.ts";

const COUNTERS_BY_LABEL = new Map(ERROR_COUNTERS.map((name) => [counterLabel(name).toLowerCase(), name]));
const SILENT_PORT = new RegExp(
  `^ERR 3315: Unknown remote side for node ${GUID} ?\\((.*)\\) port (\\d{1,3})\\.`,
);
const COUNTER = new RegExp(
  `^ERR 543\\w: (\\w+) : (\\d{1,20}) : node "(.*?)" \\(NodeGUID: ${GUID}\\) : port (\\d{1,3})`,
);
const MEMBER = /[Pp]ort (0x[0-9a-f]{16})(?: \((.*?)\)(?:,| f|$))?/;
const GROUP = /(?:MGID:?|group) (ff[0-9a-f]{2}:[0-9a-f:]{1,34})/;
const IPOIB_BROADCAST = /^ff1.:401b:.*:ffff:ffff$/;

function joinMessage(code: string, text: string): Message {
  const group = GROUP.exec(text)?.[1];
  const reason = JOIN_REFUSALS.get(
    HARMLESS_ERRORS.has(code) && IPOIB_BROADCAST.test(group ?? "") ? "1B1B" : code,
  );
  if (!reason) return { type: "harmless", meaning: HARMLESS_ERRORS.get(code)! };
  const [, guid, name = ""] = MEMBER.exec(text) ?? [];
  return { type: "join", reason, group, member: guid === undefined ? undefined : { guid, name } };
}

export function errorMessage(text: string): Message {
  const code = text.slice(4, 8);
  if (ECHOES.has(code) || code === "3111" || text.startsWith("ERR 5411: DR SMP")) return ROUTINE;
  if (JOIN_REFUSALS.has(code) || code === "1B10" || code === "1B11") return joinMessage(code, text);
  const harmless = HARMLESS_ERRORS.get(code);
  if (harmless) return { type: "harmless", meaning: harmless };
  const meaning = SERIOUS_ERRORS.get(code);
  if (meaning) return { type: "error", meaning };
  const reason = ENGINE_FAILURES.get(code);
  if (reason) return { type: "engine-reason", reason };
  const mismatch = JOIN_MISMATCHES.get(code);
  if (mismatch) return { type: "join-reason", reason: mismatch };
  const silent = SILENT_PORT.exec(text);
  if (silent) return { type: "silent-port", guid: silent[1], name: silent[2], port: Number(silent[3]) };
  const [, label = "", gain, name, guid, port] = COUNTER.exec(text) ?? [];
  const counter = COUNTERS_BY_LABEL.get(label.toLowerCase());
  return counter
    ? { type: "counter", guid, name, port: Number(port), counter, gain: BigInt(gain) }
    : UNKNOWN_MESSAGE;
}
