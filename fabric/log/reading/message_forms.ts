/** The forms of OpenSM's messages, and of NVIDIA's SM. */
import { guidText } from "../../../base/text.ts";
import { guidOfGid } from "../../../mad/wire/gid.ts";
import { ENGINE_FAILURES, SERIOUS_ERRORS } from "./error_codes.ts";
import { errorMessage } from "./error_messages.ts";
import { GUID, type Message, ROUTINE, type SmChange, UNKNOWN_MESSAGE } from "./message.ts";
import { detached, type LogRecord } from "./records.ts";

const SAVED: Message = { type: "saved" };

const ROUTE = "(\\d{1,3}(?:,\\d{1,3}){0,64})";
const NOTICE_NUMBERS: Readonly<Record<string, number>> = {
  "Link state change": 128,
  "Local Link integrity threshold reached": 129,
  "Excessive Buffer Overrun Threshold reached": 130,
  "Flow Control Update watchdog timer expired": 131,
  "Bad M_Key": 256,
  "Bad P_Key": 257,
  "Bad Q_Key": 258,
  "Bad P_Key (switch external port)": 259,
};

/** The letters that a message may start with, the pattern of its start, and what it then says. */
type Form = readonly [initials: string, pattern: string, read: (match: string[]) => Message];

function routine(initials: string, pattern: string): Form {
  return [initials, pattern, () => ROUTINE];
}

function smChange(change: SmChange, version?: string): Message {
  return { type: "sm", change, version };
}

function optionalNumber(digits: string | undefined): number | undefined {
  return digits === undefined ? undefined : Number(digits);
}

/** The SM reports its own notices, 64 to 67, beside lines that tell more. */
function oldFormNotice([, number, lid, gid]: string[]): Message {
  if (Number(number) < 128 || !URL.canParse(`ws://[${gid}]`)) return ROUTINE;
  return { type: "trap", number: Number(number), lid: Number(lid), guid: guidText(guidOfGid(gid)) };
}

const FORMS: readonly Form[] = [
  [
    "R",
    "Received Generic Notice type:\\w+ num:(\\d{1,5}) .*?from LID:(\\w{1,6})(?: Port (\\d{1,3}))? TID:0x[0-9a-f]{0,8}([0-9a-f]{8})",
    ([, number, lid, port, transaction]) => (
      {
        type: "trap",
        number: Number(number),
        lid: Number(lid),
        port: optionalNumber(port),
        transaction: parseInt(transaction, 16),
      }
    ),
  ],
  [
    "R",
    `Received SMP on a \\d+ hop path: Initial path = ${ROUTE}, R`,
    ([, route]) => ({ type: "timeout", route }),
  ],
  ["R", "Received Vendor Notice", () => ({ type: "harmless", meaning: "traps of a vendor's own" })],
  routine("R", "Reporting (?:Informational|Vendor) Notice"),
  [
    "R",
    `Reporting \\w+ Notice "([^"]+)" from (?:switch )?LID (\\d{1,5}), GUID (0x[0-9a-f]{16})(?:,? port (\\d{1,3}))?` +
    "(?:.*? LID1 (\\d{1,5}), LID2 (\\d{1,5}),)?",
    ([, name, lid, guid, port, source, destination]) => {
      const lids = source === undefined ? undefined : [Number(source), Number(destination)];
      const number = NOTICE_NUMBERS[name];
      if (typeof number !== "number") return UNKNOWN_MESSAGE;
      return { type: "trap", number, lid: Number(lid), port: optionalNumber(port), guid, lids };
    },
  ],
  [
    "R",
    "Reporting Generic Notice type:\\d+ num:(\\d{1,5}) .*?from LID:(\\d{1,5}) GID:([0-9a-f:]+)",
    oldFormNotice,
  ],
  [
    "B",
    "Bad [PQ]_Key:\\w+ on SL:\\d+ from LID1:(\\d{1,5}) QP1:\\w+ to LID2:(\\d{1,5}) ",
    ([, source, destination]) => ({ type: "bad-packet", lids: [Number(source), Number(destination)] }),
  ],
  [
    "RD",
    `(R|D)\\w+ (?:new )?port with GUID:${GUID} LID range \\[(\\w{1,6}), ?\\w+\\] of node: ?(.*)`,
    ([, verb, guid, lid, name]) => ({
      type: verb === "R" ? "port-removed" : "port-found",
      guid,
      lid: Number(lid),
      name,
    }),
  ],
  [
    "S",
    `Switch ${GUID} (.*) port (\\d{1,3})(?: ?\\([^()]*\\))? changed state from (\\w+) to (DOWN|INIT|ARM|ACTIVE)`,
    ([, guid, name, port, from, to]) => ({ type: "port-state", guid, name, port: Number(port), from, to }),
  ],
  [
    "SD",
    `(?:SM class trap 128: )?Directed Path Dump of (\\d+) hop path: Path = ${ROUTE}`,
    ([, , route]) => ({ type: "switch-route", route }),
  ],
  ["I", `Initial path: ${ROUTE} Return`, ([, route]) => ({ type: "refused-smp", route })],
  ["I", `Initial path = ${ROUTE}\\s*$`, ([, route]) => ({ type: "timeout", route })],
  ["S", "SUBNET UP", () => ({ type: "sweep-done", hasFailed: false })],
  ["E", "Errors during initialization", () => ({ type: "sweep-done", hasFailed: true })],
  ["O", "OpenSM (\\d[\\w.+~-]{0,60})", ([, version]) => smChange("start", version)],
  [
    "E",
    "Entering (DISCOVERING|MASTER|STANDBY|NOT ACTIVE) state",
    ([, state]) => smChange(state as SmChange),
  ],
  ["E", "Exiting SM", () => smChange("exit")],
  ["S", "SM port is (down|up)", ([, state]) => smChange(state === "up" ? "port up" : "port down")],
  ["S", "Setting IS_SM on port (0x[0-9a-f]{16})", ([, guid]) => ({ type: "sm-port", guid })],
  [
    "F",
    "Found remote SM .* non-matching sm_key",
    () => ({ type: "error", meaning: SERIOUS_ERRORS.get("2F18")! }),
  ],
  [
    "E",
    "Errors on subnet. Duplicate GUID",
    () => ({ type: "error", meaning: SERIOUS_ERRORS.get("0D01")! }),
  ],
  [
    "N",
    "No routing engine able",
    () => ({ type: "error", meaning: "no routing engine could route the fabric" }),
  ],
  [
    "P",
    "Port 0x\\w+ has unknown M_Key",
    () => ({
      type: "error",
      meaning: "a port has an M_Key that the SM does not know, so the SM cannot configure it",
    }),
  ],
  [
    "L",
    "LMC > 0 is not supported",
    () => ({ type: "engine-reason", reason: "it does not support an LMC above 0" }),
  ],
  ["d", "disabling UPDN", () => ({ type: "engine-reason", reason: ENGINE_FAILURES.get("AA0A")! })],
  [
    "c",
    "cannot find or setup routing engine '([\\w-]{1,32})'",
    ([, engine]) => ({ type: "engine-missing", engine }),
  ],
  routine("F", "Failed to setup routing engine"),
  routine("MB", "(?:Mgmt class \\w+ b|B)inding to port"),
  routine("R", "Received SMP on a \\d+ hop path:\\s*$"),
  routine("T", "Trap 144"),
  routine("E", "Entering heavy sweep"),
  routine("C", "Configuring switch tables using cached"),
  routine("FG", "Fabric (?:topology|has|rank)|General fabric|Falling back"),
  routine("A", "AR Manager -"),
  routine("N", "No fabric switch supports"),
  routine(
    "LRUCP",
    "(?:Loading|Reading) (?:Cached|QoS)|Using default GUID|Log File|Command Line Arg|Paths are:",
  ),
];

/** Messages that start with a name or a number. */
const OTHER_FORMS: readonly Form[] = [
  ["", "([\\w-]{1,32}) tables configured on all switches", ([, engine]) => ({ type: "routed", engine })],
  [
    "",
    "([\\w-]{1,32}): cannot build (?:lid matrices|fwd tables)",
    ([, engine]) => ({ type: "engine-failed", engine }),
  ],
  routine("", "[\\s*=-]|$|\\w+:$|\\d+ pending umads"),
];

type Reader = readonly [pattern: RegExp, read: Form[2]];

function readerOf([, pattern, read]: Form): Reader {
  return [new RegExp(pattern, "y"), read];
}

const OTHER_READERS = OTHER_FORMS.map(readerOf);
const READERS = new Map(
  Array.from(
    Map.groupBy(
      FORMS.flatMap((form) => [...form[0]].map((letter) => ({ letter, form }))),
      ({ letter }) => letter,
    ),
    ([letter, own]) => [letter.charCodeAt(0), [...own.map(({ form }) => readerOf(form)), ...OTHER_READERS]],
  ),
);

/** The name of a function, which changes between versions, or a prefix from the configuration. */
const PREFIX = /[\w.-]+: (?!cannot build)/y;

function messageOfText(text: string): Message {
  let start = 0;
  for (PREFIX.lastIndex = 0; PREFIX.test(text);) start = PREFIX.lastIndex;
  if (text.startsWith("ERR ", start)) return errorMessage(text.slice(start));
  for (const [pattern, read] of READERS.get(text.charCodeAt(start)) ?? OTHER_READERS) {
    pattern.lastIndex = start;
    const match = pattern.exec(text);
    if (match) return read(match);
  }
  return UNKNOWN_MESSAGE;
}

/** A short cut for the routine lines that come with every timeout and every lost port, and fill a bad day's log. */
const COMMON_ECHO = /^\w+: (?:ERR (?:3113|3120|5411: DR)|Reporting Informational)/;
/** Several for each port of a large fabric. */
const MAX_REMEMBERED = 30_000;
const MAX_REMEMBERED_LENGTH = 400;
const remembered = new Map<string, Message>();

/** A log says the same over and over, but for the lines that have a transaction id. */
function rememberedMessage(text: string): Message {
  if (text.includes("TID") || text.length > MAX_REMEMBERED_LENGTH) return messageOfText(text);
  const known = remembered.get(text);
  if (known) return known;
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  const copy = detached(text);
  const message = messageOfText(copy);
  remembered.set(copy, message);
  return message;
}

export function messageOf({ form, text }: LogRecord): Message {
  if (form === "detail") return ROUTINE;
  if (form === "saved") return SAVED;
  const isIndented = text.charCodeAt(0) <= 32 || text.startsWith("#011");
  if (isIndented) {
    return text.includes("Initial path") ? messageOfText(text.replace(/^(\s|#011)+/, "")) : ROUTINE;
  }
  // Only syslog lacks the error that this repeats.
  if (form === "own" && text.startsWith("Found remote SM")) return ROUTINE;
  if (COMMON_ECHO.test(text)) return ROUTINE;
  const message = rememberedMessage(text);
  // What OpenSM prints for the terminal can end up in the file, beside the record that says the same.
  return form === "unstamped" && message.type !== "unknown" ? ROUTINE : message;
}
