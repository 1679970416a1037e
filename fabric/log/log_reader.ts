/** From the files of a log to its events and their summary. */
import { monotonicMs, sleep } from "../../base/time.ts";
import { localTimeText } from "../../base/time_text.ts";
import { EVENT_KINDS, type FabricEvent } from "../history/event.ts";
import { LinkHistory } from "../history/link_history.ts";
import { NodeHistory } from "../history/node_history.ts";
import { Storms } from "../history/storms.ts";
import type { Counted, LogSummary } from "../history/timeline.ts";
import type { NameMap } from "../naming/name_map.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { isAlarm } from "./causes/alarms.ts";
import { LogDirectory } from "./causes/directory.ts";
import { LogInterpreter, PROMPT, THOROUGH } from "./causes/interpreter.ts";
import { Narrowing } from "./narrowing.ts";
import { MINUTE_MS } from "./reading/clock.ts";
import { logPaths } from "./reading/log_paths.ts";
import type { Message } from "./reading/message.ts";
import { messageOf } from "./reading/message_forms.ts";
import { detached, type LogRecord } from "./reading/records.ts";
import { redacted } from "./reading/redaction.ts";
import { type LogSource, LogSources } from "./reading/sources.ts";
import { type TimeChoice, type TimeWindow, windowOf } from "./time_window.ts";

export interface LogSettings extends TimeChoice {
  /** It names what the log gives only by a GUID, a LID or a route. */
  readonly topology?: Topology;
  readonly names: NameMap;
  /** Host lists, switches and ports. Only what concerns them, and the links between them, is told. */
  readonly targets?: readonly string[];
  /** The year in which each file ends, where its modification time does not tell. */
  readonly year?: number;
  readonly keepsUnknownLines?: boolean;
  /** Go on as the files grow, until this aborts. */
  readonly followUntil?: AbortSignal;
}

const POLL_MS = 200;
/** Enough to show what is there, and little to keep. */
const MAX_UNKNOWN_LINES = 1000;
/** The first pass needs only the lines that can give a name or a LID. */
const TELLS_WHO = /GUID|GID:|changed state|ERR 3315/;

function byCount(counts: ReadonlyMap<string, number>): Counted[] {
  return Array.from(counts, ([text, count]) => ({ text, count })).sort((a, b) => b.count - a.count);
}

class LogReader {
  readonly #links = new LinkHistory();
  readonly #nodes = new NodeHistory();
  readonly #harmless = new Map<string, number>();
  readonly #unknownLines = new Map<string, number>();
  readonly #window: TimeWindow;
  readonly #storms: Storms;
  readonly #interpreter: LogInterpreter;
  #eventCount = 0;
  #unknownCount = 0;
  #from = Infinity;
  #to = -Infinity;
  /** The time of the last record. */
  #now = 0;
  #source: LogSource | undefined;
  #records = 0;
  #stepBack: string | undefined;
  #patience = THOROUGH;

  constructor(
    readonly sources: LogSources,
    readonly directory: LogDirectory,
    readonly narrowing: Narrowing | undefined,
    readonly settings: LogSettings,
    tell: (event: FabricEvent) => void,
  ) {
    const ends = sources.all.flatMap(({ span }) => span?.to ?? []);
    this.#window = windowOf(settings, ends.length ? Math.max(...ends) : undefined, Date.now());
    this.#storms = new Storms((event) => {
      this.#eventCount++;
      // A switch or a host that is lost is the offender, and its links are not.
      if (event.links.length === 1 || EVENT_KINDS[event.kind] === "up" || event.kind === "link-changed") {
        this.#links.add(event);
      }
      this.#nodes.add(event);
      tell(event);
    });
    this.#interpreter = new LogInterpreter(directory, this.#window, (event, isSaved) => {
      if (narrowing?.has(event) ?? true) this.#storms.add(event, isSaved && event.count !== undefined);
    });
  }

  async read(onPause: () => void): Promise<LogSummary> {
    const { followUntil: signal } = this.settings;
    const drain = (): Promise<void> =>
      this.sources.drain((message, record, source) => this.#take(message, record, source));
    await drain();
    let heard = { records: this.#records, at: monotonicMs() };
    while (signal && !signal.aborted && !this.sources.haveEnded) {
      if (heard.records !== this.#records) heard = { records: this.#records, at: monotonicMs() };
      // The log's own clock goes on from its last record, since it need not agree with this machine's.
      const now = this.#now + monotonicMs() - heard.at;
      this.#patience = PROMPT;
      this.#interpreter.advance(now, PROMPT);
      this.#storms.advanceLive(now);
      onPause();
      await sleep(POLL_MS, signal);
      await drain();
    }
    this.#flush();
    return this.#summary();
  }

  #take(message: Message, record: LogRecord, source: LogSource): void {
    const { time } = record;
    this.#records++;
    if (time < this.#now - MINUTE_MS) this.#noteStepBack(time, source);
    this.#source = source;
    this.#now = time;
    this.#from = Math.min(this.#from, time);
    this.#to = Math.max(this.#to, time);
    if (message.type === "routine") return;
    this.#interpreter.advance(time, this.#patience);
    this.#interpreter.take(message, record, source.family);
    if (this.#window.has(time)) this.#count(message, record);
  }

  #count(message: Message, { text, form }: LogRecord): void {
    const add = (counts: Map<string, number>, key: string): unknown =>
      counts.set(key, (counts.get(key) ?? 0) + 1);
    if (message.type === "harmless") add(this.#harmless, message.meaning);
    if (message.type === "trap" && message.number !== 128 && !isAlarm(message) && !message.guid) {
      add(this.#harmless, "traps for a changed description or capability, as when a host boots");
    }
    if (message.type !== "unknown") return;
    this.#unknownCount++;
    if (!this.settings.keepsUnknownLines) return;
    const line = redacted(text, form === "unstamped");
    if (this.#unknownLines.has(line)) add(this.#unknownLines, line);
    else if (this.#unknownLines.size < MAX_UNKNOWN_LINES) add(this.#unknownLines, detached(line));
  }

  /** What came before has nothing to do with what follows. */
  #noteStepBack(time: number, source: LogSource): void {
    if (source !== this.#source) return;
    this.#stepBack ??= `The time in ${source.input.name} goes back from ${localTimeText(this.#now)} to ${
      localTimeText(time)
    }, as when a clock is set or logs are joined in the wrong order.`;
    this.#flush();
  }

  #flush(): void {
    this.#interpreter.flush(this.#now);
    this.#storms.flush();
  }

  get #hasOnlySyslog(): boolean {
    return this.#records > 0 && this.sources.all.every(({ hasOnlySyslog }) => hasOnlySyslog);
  }

  #summary(): LogSummary {
    const { since, until } = this.#window;
    const { directory, sources } = this;
    const [first, last] = this.#from <= this.#to ? [this.#from, this.#to] : [Date.now(), Date.now()];
    const isOfOtherFabric = directory.topology !== undefined && directory.hasMetOther && !directory.hasMetOwn;
    const isOutside = since > last || until < first;
    const problems = [
      ...sources.passedOver.map((reason) => `${reason}, so it was passed over.`),
      ...sources.all.filter(({ input }) => input.isDamaged).map(({ input }) =>
        `${input.name} is damaged or cut short, or is several gzip files joined; only its start was read.`
      ),
      this.#records === 0 && "The log is empty.",
      isOfOtherFabric && "The fabric has none of the ports in the log, which may be that of another subnet.",
      this.#records > 0 && isOutside &&
      `The log does not cover that time: it runs from ${localTimeText(first)} to ${localTimeText(last)}.`,
      this.#stepBack,
    ];
    return {
      eventCount: this.#eventCount,
      from: Number.isFinite(since) ? since : Math.min(first, until),
      to: Number.isFinite(until) ? until : Math.max(last, since),
      links: this.#links,
      nodes: this.#nodes,
      routing: this.#interpreter.routing,
      harmless: byCount(this.#harmless),
      unknownCount: this.#unknownCount,
      unknownLines: byCount(this.#unknownLines),
      notes: this.#notes(first, isOutside),
      problems: problems.filter((problem) => typeof problem === "string"),
      isEmpty: this.#records === 0,
      hasOnlySyslog: this.#hasOnlySyslog,
      hasEndedEarly: this.#interpreter.hasEndedEarly,
      isOfOtherFabric,
    };
  }

  #notes(first: number, isOutside: boolean): string[] {
    const { directory, sources, settings } = this;
    const clocks = sources.all.map(({ clock }) => clock).filter(({ latest }) => latest);
    const lastYear = new Date(Math.max(...clocks.map(({ latest }) => latest))).getFullYear();
    const basis = settings.year
      ? "as was given"
      : `from when the ${clocks.length > 1 ? "files were" : "file was"} last written`;
    const zone = clocks.length ? Intl.DateTimeFormat().resolvedOptions().timeZone : "";
    const notes = [
      clocks.length > 0 &&
      `The log has no year or zone. It is taken to end in ${lastYear}, ${basis}, and to be in the zone ${zone}.`,
      clocks.some(({ hasMetRepeatedHour }) => hasMetRepeatedHour) &&
      "The clocks went back, so an hour came twice. Its lines count as the first time until their stamps go back.",
      !isOutside && Number.isFinite(this.#window.since) && this.#window.since < first &&
      `The log starts only at ${localTimeText(first)}.`,
      this.#hasOnlySyslog &&
      "OpenSM sends only its own state to syslog. Links and nodes are in opensm.log.",
      this.#interpreter.hasEndedEarly &&
      "The log has no sweep after the last trap. OpenSM holds such lines back, unless force_log_flush is TRUE.",
      directory.hasAssumedLid &&
      "Where the log gives only a LID, it is named after the port that has it in the fabric.",
      ...this.narrowing?.notes ?? [],
    ];
    return notes.filter((note) => typeof note === "string");
  }
}

/** Gives each event to `tell`, in order. `onPause` is called whenever a log that is followed has no more for now. */
export async function readLog(
  paths: readonly string[],
  settings: LogSettings,
  tell: (event: FabricEvent) => void,
  onPause: () => void = () => {},
): Promise<LogSummary> {
  const { topology, names, targets = [], year, followUntil } = settings;
  const narrowing = targets.length ? new Narrowing(targets, topology, names) : undefined;
  const directory = new LogDirectory(topology, names);
  const firstOwners = new Map<LogSource, Map<number, FabricPort | undefined>>();
  const foresee = (source: LogSource): (record: LogRecord) => void => {
    const owners = new Map<number, FabricPort | undefined>();
    firstOwners.set(source, owners);
    return (record) => TELLS_WHO.test(record.text) && directory.foresee(messageOf(record), owners);
  };
  using sources = await LogSources.open(logPaths(paths), {
    follows: followUntil !== undefined,
    lastYear: year,
  }, foresee);
  for (const source of sources.all.toReversed()) directory.assume(firstOwners.get(source)!);
  return await new LogReader(sources, directory, narrowing, settings, tell).read(onPause);
}
