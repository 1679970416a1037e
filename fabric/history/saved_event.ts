/** Reads back what `watch --json` and `events --json` print. Nothing in it is taken on trust. */
import { COUNTERS } from "../counters/reading.ts";
import type { EndJson, NodeJson } from "../naming/describe.ts";
import { EVENT_KINDS, type EventKind, type EventLink, type FabricEvent, type Gains } from "./event.ts";

type Members = Readonly<Record<string, unknown>>;
/** The type of each member that may be there. */
type Shape = Readonly<Record<string, "string" | "number" | "boolean">>;

const NODE: Shape = { name: "string", type: "string", guid: "string" };
const END: Shape = { ...NODE, port: "number", label: "string", portGuid: "string", lid: "number" };
const LINK: Shape = {
  name: "string",
  width: "string",
  speed: "string",
  rateGbps: "number",
  unseen: "boolean",
};

/** The members that fit the shape, if there is a name among them. */
function named<T>(value: unknown, shape: Shape): T | undefined {
  const fits = ([key, member]: [string, unknown]): boolean => {
    const type = typeof member;
    return type === shape[key];
  };
  const members = Object.fromEntries(Object.entries(value ?? {}).filter(fits));
  return "name" in members ? members as T : undefined;
}

function linkOf(value: unknown): EventLink | undefined {
  const link = named<EventLink>(value, LINK);
  const from = link && named<EndJson>((value as Members).from, END);
  return from && { ...link, from, to: named<EndJson>((value as Members).to, END) };
}

function listOf<T>(value: unknown, read: (item: unknown) => T | undefined): T[] | undefined {
  return Array.isArray(value) ? value.flatMap((item) => read(item) ?? []) : undefined;
}

function timeOf(value: unknown): number | undefined {
  return (typeof value === "string" && /^\d{4}-/.test(value) && Date.parse(value)) || undefined;
}

function gainsOf(value: unknown): Gains | undefined {
  if (!value) return undefined;
  const gains = COUNTERS.map((name) => [name, (value as Members)[name]])
    .filter(([, gain]) => typeof gain === "string" && /^\d{1,20}$/.test(gain));
  return Object.fromEntries(gains.map(([name, gain]) => [name, BigInt(gain as string)]));
}

export function savedEventOf(json: Members): FabricEvent | undefined {
  const { event: kind, text, count } = json;
  const time = timeOf(json.time);
  if (!time || typeof text !== "string" || typeof kind !== "string" || !Object.hasOwn(EVENT_KINDS, kind)) {
    return undefined;
  }
  return {
    time,
    after: timeOf(json.after),
    kind: kind as EventKind,
    text,
    links: listOf(json.links, linkOf) ?? [],
    nodes: listOf(json.nodes, (node) => named<NodeJson>(node, NODE)) ?? [],
    counters: gainsOf(json.counters),
    candidates: listOf(json.candidates, linkOf),
    count: Number.isSafeInteger(count) && count as number > 1 ? count as number : undefined,
    until: timeOf(json.until),
  };
}
