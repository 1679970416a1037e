/** Reads the reports of many hosts from one file or pipe, and works out whose each is, and who gave none. */
import { InputError, reasonOf } from "../../base/errors.ts";
import { inputName, openInput } from "../../base/files.ts";
import { MAX_HOSTS } from "../../base/lists.ts";
import { isStandardInput } from "../../base/paths.ts";
import type { Answers } from "./answers.ts";
import { namesIn, type StreamListener, StreamSorter } from "./streams.ts";

/** Programs that put their own name before a message, where a host's would be. */
const PROGRAMS = /^(srun|salloc|slurmstepd(-.*)?|clush|pdsh@.*|ssh|sudo|-?(ba|z)?sh|ibtool|warning|error)$/i;
/** What srun, clush and pdsh say of a command that has failed: `n[1-2] (2): exited with exit code 1`. */
const FAILURE = /^(?:error: )?(\S+?)(?: \(\d+\))?: (?:tasks? ([\d,-]+): (.*)|(.*(?:exit|time).*))$/;
/** What ssh says on the way to a host that may yet answer. */
const CHATTER = /^Warning: Permanently added/;
const CHUNK_BYTES = 1 << 16;
const LONGEST_REASON = 200;
const NOT_A_REPORT = "its output is not that of `check --local --json`";

function isTask(label: string): boolean {
  return /^\d+$/.test(label);
}

/** So that hosts that failed alike share a line. A short name may also be a part of other words, which stay. */
function withoutName(reason: string, name: string): string {
  return reason.replaceAll(name, (_, at: number) => {
    const neighbours = reason.charAt(at - 1) + reason.charAt(at + name.length);
    return /\w/.test(neighbours) ? name : "HOST";
  });
}

class Listener implements StreamListener {
  /** By label: those that have printed a report or a part of one, and the first thing that each other has said. */
  readonly #heard = new Set<string>();
  readonly #remarks = new Map<string, string>();
  /** What the fan-out has said of each host. A host with faults exits with 1, so it need not mean a failure. */
  readonly #exits = new Map<string, string>();
  readonly #hostsOfTasks = new Map<string, string>();

  /** `fileName` is the host of output that names none. */
  constructor(readonly answers: Answers, readonly fileName: string) {}

  document(label: string, text: string): void {
    this.#heard.add(label);
    const ownName = /^\{\s*"host":\s*\{\s*"name":\s*"([^"\\]+)"/.exec(text)?.[1];
    let report;
    try {
      report = JSON.parse(text);
    } catch {
      return this.#fail(label, ownName, "its output is cut off or garbled");
    }
    try {
      for (const name of this.#hostsOf(label, report.host?.name?.toString())) this.answers.add(name, report);
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
      this.#fail(label, ownName, NOT_A_REPORT);
    }
  }

  remark(label: string, text: string): void {
    if (!PROGRAMS.test(label)) return this.#note(label, text);
    const [, hosts, tasks, ...reasons] = /^(srun|clush|pdsh)/.test(label) && FAILURE.exec(text) || [];
    if (hosts === undefined) return this.#note("", `${label}: ${text}`);
    const names = namesIn(hosts);
    for (const name of names) this.#exits.set(name, reasons.find(Boolean) ?? "");
    const numbers = tasks ? namesIn(`[${tasks}]`) : [];
    if (names.length !== 1 && names.length !== numbers.length) return;
    numbers.forEach((task, index) => this.#hostsOfTasks.set(task, names[index] ?? names[0]));
  }

  /** Says of each host with no report why, in its own words if it had any. */
  end(): void {
    const unheard = [...this.#remarks].filter(([label]) => label && !this.#heard.has(label));
    for (const [label, text] of unheard) this.#fail(label, undefined, text);
    for (const [name, text] of this.#exits) this.answers.fail(name, text);
    if (this.#heard.size + unheard.length + this.#exits.size === 0) {
      this.#fail("", undefined, this.#remarks.get("") ?? "it is empty");
    }
  }

  #note(label: string, text: string): void {
    if (this.#remarks.size > MAX_HOSTS) throw new InputError(`there are more than ${MAX_HOSTS} labels`);
    const earlier = this.#remarks.get(label);
    if (earlier !== undefined && !CHATTER.test(earlier)) return;
    const isPlainCheck = /^(No faults:|No verdict:|Not looked at:|CRITICAL|WARNING|ADVICE) /.test(text);
    this.#remarks.set(label, isPlainCheck ? "it was run without --json" : text.slice(0, LONGEST_REASON));
  }

  /** A label that is a name wins, since that is how the operator reaches the host. */
  #hostsOf(label: string, ownName: string | undefined): string[] {
    if (isTask(label)) return [ownName ?? this.#hostsOfTasks.get(String(Number(label))) ?? `task${label}`];
    return label ? namesIn(label) : [ownName ?? this.fileName];
  }

  #fail(label: string, ownName: string | undefined, reason: string): void {
    for (const name of this.#hostsOf(label, ownName)) {
      this.answers.fail(name, withoutName(reason, name));
    }
  }
}

/** `path` may be `-`. */
export function readAnswers(path: string, answers: Answers): void {
  const source = inputName(path);
  const listener = new Listener(answers, isStandardInput(path) ? source : path.split("/").at(-1)!);
  const sorter = new StreamSorter(source, listener);
  const chunk = new Uint8Array(CHUNK_BYTES);
  const attempt = <T>(action: () => T): T => {
    try {
      return action();
    } catch (error) {
      throw new InputError(`cannot read ${source}: ${reasonOf(error)}`);
    }
  };
  using input = attempt(() => openInput(path));
  const read = (): number | null => attempt(() => input.readSync(chunk));
  for (let count = read(); count !== null; count = read()) sorter.add(chunk.subarray(0, count));
  sorter.end();
  listener.end();
}
