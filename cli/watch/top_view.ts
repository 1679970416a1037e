/** One frame of `top`, as lines of text and as JSON. */
import { counted, printable } from "../../base/text.ts";
import { counterLabel, ERROR_COUNTERS } from "../../fabric/counters/reading.ts";
import {
  type Activity,
  type ActivityOrder,
  busiest,
  FLOWS,
  mostErrors,
  type NamedPort,
  total,
  utilization,
  waitShare,
} from "../../fabric/monitor/activity.ts";
import type { Json } from "../../mad/wire/field.ts";
import { SYSFS_ERROR_FILES } from "../../rdma/host/counters.ts";
import type { Colors } from "../core/colors.ts";
import { scaled } from "../core/table.ts";

export interface Frame {
  readonly time: Date;
  readonly source: "fabric" | "local";
  readonly activities: readonly Activity[];
  /** False in the first frame, since a rate takes two readings. */
  readonly hasRates: boolean;
  readonly problems: readonly string[];
}

export interface FrameLayout {
  readonly order: ActivityOrder;
  readonly columns: number;
  /** The most ports in each table, and in both together. */
  readonly rows: number;
  readonly totalRows: number;
  readonly colors: Colors;
}

/** The lines of a frame that are not ports. */
export const FRAME_LINES = 7;

/** Names in a cluster differ at the end, so the middle gives way. */
function fit(text: string, width: number): string {
  const characters = [...text];
  const head = (width - 1) >> 1;
  if (characters.length <= width) return text + " ".repeat(width - characters.length);
  return [...characters.slice(0, head), "~", ...characters.slice(head + 1 - width)].join("");
}

function portText(end: NamedPort | undefined): string {
  return end ? printable(end.spelling ?? `${end.name}/${end.port}`) : "";
}

function errorsText({ sample: { errors, saturated }, newErrors }: Activity): string {
  const weight = (name: string): number => Number(newErrors[name] ?? 0) * 2 ** 40 + Number(errors[name] ?? 0);
  return [...new Set([...Object.keys({ ...errors, ...newErrors }), ...saturated])]
    .sort((a, b) => weight(b) - weight(a))
    .map((name) => `${printable(name)} ${saturated.includes(name) ? "saturated" : errors[name] ?? 0}`).join(
      ", ",
    );
}

/** `03:12:45`, in local time. */
export function clockText(time: Date): string {
  return time.toTimeString().slice(0, 8);
}

const NUMBER_WIDTH = 8;
const TICKS_NOTE = "  (WAIT/s counts ticks, whose length is not known)";

function shareCell(share: number | undefined): string {
  return share === undefined ? "-" : `${(100 * share).toFixed(0)}%`;
}

/** What takes the place of waiting on RoCE, and its headings: notifications and pauses are sent (TX) and received (RX). */
const CONGESTION_COLUMNS = {
  ecnMarked: "ECN/s",
  cnpSent: "CNP TX",
  cnpHandled: "CNP RX",
  pausesSent: "PAUS TX",
  pausesReceived: "PAUS RX",
};

export function frameLines(frame: Frame, { order, columns, rows, totalRows, colors }: FrameLayout): string[] {
  const { activities, problems, hasRates } = frame;
  const allBusy = busiest(activities, order);
  const allFaulty = mostErrors(activities);
  const faulty = allFaulty.slice(
    0,
    Math.min(rows, Math.max(Math.floor(totalRows / 2), totalRows - (allBusy.length || 1))),
  );
  const busy = allBusy.slice(0, Math.min(rows, totalRows - (faulty.length || 1)));
  const portTexts = [...busy, ...faulty].flatMap(({ sample }) => [portText(sample), portText(sample.peer)]);
  const longest = portTexts.reduce((most, text) => Math.max(most, text.length), 0);
  const hasPeers = frame.source === "fabric";
  const signals = Object.entries(CONGESTION_COLUMNS)
    .filter(([name]) => activities.some(({ sample }) => sample.congestion?.[name] !== undefined));
  const hasWait = signals.length === 0 || activities.some(({ sample }) => !sample.congestion);
  const lacksTicks = busy.some((activity) => activity.perSecond.xmitWait && !activity.sample.tickSeconds);
  const showsTicks = hasWait && (lacksTicks || !hasPeers);
  const showsShare = hasWait && (!showsTicks || busy.some(({ sample }) => sample.tickSeconds));
  const showsPackets = (!hasPeers && signals.length === 0) || columns >= 100;
  const numbers = (showsPackets ? 5 : 3) + Number(showsShare) + Number(showsTicks) + signals.length;
  const room = (columns - NUMBER_WIDTH * numbers) / (hasPeers ? 2 : 1) - 1;
  const width = Math.max(8, Math.min(longest, Math.floor(room)));
  const row = (port: string, peer: string, numbers: readonly string[], rest = ""): string =>
    (`${fit(port, width)}${hasPeers ? " " + fit(peer, width) : ""}` +
      numbers.map((text) => text.padStart(NUMBER_WIDTH)).join("") + (rest && "  " + rest)).slice(0, columns);
  const packets = (...cells: string[]): string[] => showsPackets ? cells : [];
  const busyRow = (activity: Activity): string => {
    const { sample, perSecond: { xmitBytes, rcvBytes, xmitPackets, rcvPackets, xmitWait } } = activity;
    const used = utilization(activity);
    const text = row(portText(sample), portText(sample.peer), [
      scaled(xmitBytes && 8 * xmitBytes),
      scaled(rcvBytes && 8 * rcvBytes),
      shareCell(used),
      ...packets(scaled(xmitPackets), scaled(rcvPackets)),
      ...showsShare ? [shareCell(waitShare(activity))] : [],
      ...showsTicks ? [scaled(xmitWait)] : [],
      ...signals.map(([name]) => scaled(activity.congestionPerSecond?.[name])),
    ]);
    return (used ?? 0) > 0.8 ? colors.yellow(text) : text;
  };
  const faultyRow = (activity: Activity): string => {
    const { sample, newErrors } = activity;
    const added = total(newErrors);
    const numbers = [scaled(added), scaled(total(sample.errors))];
    const text = row(portText(sample), portText(sample.peer), numbers, errorsText(activity));
    return added ? colors.red(text) : text;
  };
  const more = problems.length > 1 ? `${counted(problems.length, "problem")}, the first: ` : "";
  const ports = counted(activities.length, hasPeers ? "port" : "local port");
  return [
    colors.bold(
      `ibtool top  ${clockText(frame.time)}  ${ports}, ${allFaulty.length} with errors`,
    ),
    problems.length ? colors.red(printable(more + problems[0]).slice(0, columns)) : "",
    colors.bold(order === "wait" ? "Most congested" : "Busiest") +
    (lacksTicks ? colors.dim(TICKS_NOTE.slice(0, Math.max(0, columns - "Most congested".length))) : ""),
    colors.inverse(
      row("PORT", "PEER", [
        "TX b/s",
        "RX b/s",
        "USED",
        ...packets("TX p/s", "RX p/s"),
        ...showsShare ? ["WAIT"] : [],
        ...showsTicks ? ["WAIT/s"] : [],
        ...signals.map(([, heading]) => heading),
      ]),
    ),
    ...busy.length ? busy.map(busyRow) : [colors.dim(hasRates ? "no traffic" : "measuring")],
    "",
    colors.bold("Most errors"),
    colors.inverse(row("PORT", "PEER", ["NEW", "TOTAL"], "COUNTERS")),
    ...faulty.length ? faulty.map(faultyRow) : [colors.dim("none")],
  ];
}

/** The standard counters among these, named as in the JSON of every other command. */
function byCommonName(counts: Readonly<Record<string, bigint>>): Json {
  const standard = ERROR_COUNTERS.map((
    name,
  ) => [name, counts[counterLabel(name)] ?? counts[SYSFS_ERROR_FILES[name] ?? ""]]);
  return Object.fromEntries(
    standard.filter(([, count]) => count).map(([name, count]) => [name, String(count)]),
  );
}

function activityJson(activity: Activity): Json {
  const { sample: { name, guid, port, peer, rateGbps, errors, saturated }, perSecond, newErrors } = activity;
  const decimal = (counts: typeof errors): Json =>
    Object.fromEntries(Object.entries(counts).map(([name, count]) => [name, String(count)]));
  return {
    name,
    guid,
    port,
    peer: peer && { name: peer.name, guid: peer.guid, port: peer.port },
    rateGbps,
    ...Object.fromEntries(FLOWS.map((flow) => [`${flow}PerSecond`, perSecond[flow]])),
    congestionPerSecond: activity.congestionPerSecond,
    utilization: utilization(activity),
    waitShare: waitShare(activity),
    errors: decimal(errors),
    newErrors: decimal(newErrors),
    errorCounters: byCommonName(errors),
    newErrorCounters: byCommonName(newErrors),
    saturated,
  };
}

export function frameJson(
  { time, source, activities, problems }: Frame,
  order: ActivityOrder,
  rows: number,
): Json {
  return {
    time: time.toISOString(),
    source,
    ports: activities.length,
    busiest: busiest(activities, order).slice(0, rows).map(activityJson),
    mostErrors: mostErrors(activities).slice(0, rows).map(activityJson),
    complete: problems.length === 0,
    problems,
  };
}
