/** A folder of ibdiagnet's files or of OpenSM's dumps: one of them gives the links, and the others add to that. */
import { basename, dirname, join } from "node:path";
import { InputError, reasonOf } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { statOf } from "../../base/paths.ts";
import { printable } from "../../base/text.ts";
import { utcText } from "../../base/time_text.ts";
import type { Capture } from "../capture/capture.ts";
import { runTimeOf } from "./run_time.ts";
import { SUPPLEMENT_FORMS, type SupplementForm } from "./supplement_forms.ts";
import { Supplement } from "./supplements/supplement.ts";
import { unlinkedTopology } from "./supplements/unlinked.ts";
import { readTextForm } from "./text_forms.ts";

/** Of the files of one run that hold links, the first here is read. */
const LINK_SUFFIXES = [
  ".db_csv",
  ".ibnetdiscover",
  "-subnet.lst",
  ".lst",
  ".net_dump",
  ".net_dump_ext",
  ".iblinkinfo",
];
const SUFFIXES = [...LINK_SUFFIXES, ...SUPPLEMENT_FORMS.map(({ suffix }) => suffix)];
/** Files that do not say when their run began are of one run if they were written within this time. */
const SAME_RUN_MS = 3_600_000;

export type ReadText = (path: string) => Promise<string>;

interface Member {
  readonly path: string;
  /** Its name less the suffix, such as `ibdiagnet2` or `opensm`. */
  readonly stem: string;
  readonly suffix: string;
}

interface Opened extends Member {
  readonly text: string;
  /** As the file says, in ISO 8601. */
  readonly runTime?: string;
  readonly writtenMs: number;
}

/** Undefined for a file of any other name. */
function memberAt(path: string): Member | undefined {
  const name = basename(path).replace(/\.gz$/, "");
  const suffix = SUFFIXES.find((suffix) => name.endsWith(suffix));
  return suffix && !name.startsWith(".") ? { path, stem: name.slice(0, -suffix.length), suffix } : undefined;
}

function entriesOf(folder: string): string[] {
  try {
    return Array.from(Deno.readDirSync(folder), ({ name }) => join(folder, name)).sort();
  } catch (error) {
    throw new InputError(`cannot read ${folder}: ${reasonOf(error)}`);
  }
}

function membersOf(folder: string): Member[] {
  return entriesOf(folder).flatMap((path) => memberAt(path) ?? []).filter(({ path }) => {
    const stat = statOf(path);
    return stat?.isFile && stat.size > 0;
  });
}

function holdsLinks({ suffix }: Member): boolean {
  return LINK_SUFFIXES.includes(suffix);
}

async function open(member: Member, readText: ReadText): Promise<Opened> {
  const text = await readText(member.path);
  return { ...member, text, runTime: runTimeOf(text), writtenMs: statOf(member.path)?.mtime?.getTime() ?? 0 };
}

function isSameRun(one: Opened, other: Opened): boolean {
  if (one.runTime && other.runTime) return one.runTime === other.runTime;
  return Math.abs(one.writtenMs - other.writtenMs) < SAME_RUN_MS;
}

/** ibdiagnet ends each file with a line, if it begins it with one. */
function isCutShort(text: string): boolean {
  return /#\sFile\screated\sat/.test(text) && !/#\sFile\sclosed\sat/.test(text);
}

/** Neither tool removes what an earlier run wrote, so the links are taken from the latest run that says its time. */
async function linksOf(members: readonly Member[], readText: ReadText): Promise<Opened> {
  const candidates = LINK_SUFFIXES.flatMap((suffix) => members.filter((member) => member.suffix === suffix));
  let best = await open(candidates[0], readText);
  for (const candidate of best.runTime ? candidates.slice(1) : []) {
    const other = await open(candidate, readText);
    if (other.runTime && other.runTime > best.runTime! && !isCutShort(other.text)) best = other;
  }
  return best;
}

async function addFile(
  form: SupplementForm,
  file: Opened,
  links: Opened,
  supplement: Supplement,
): Promise<void> {
  const isOfThisRun = isSameRun(file, links);
  const time = utcText(file.runTime ?? new Date(file.writtenMs).toISOString());
  const what = `the ${form.name}`;
  if (isCutShort(file.text)) supplement.notes.push(`${what} is cut short, and was not used`);
  else if (!isOfThisRun && !form.outlastsItsRun) {
    supplement.notes.push(`${what} is from another run (${time}), and was not used`);
  } else {
    const before = supplement.parts?.length;
    (await form.load())(file.text, file.path, supplement, isOfThisRun);
    if (isOfThisRun || supplement.parts?.length === before) return;
    supplement.notes.push(`the ${form.holds} are from another run (${time})`);
  }
}

async function readRun(members: readonly Member[], readText: ReadText): Promise<Capture> {
  const links = await linksOf(members, readText);
  const capture = await readTextForm(links.text, links.path);
  const supplement = new Supplement(capture.topology.nodes, capture);
  for (const form of SUPPLEMENT_FORMS) {
    const isNeeded = !form.part || !supplement.parts?.includes(form.part);
    const alike = members.filter(({ suffix, path }) => suffix === form.suffix && path !== links.path);
    const member = alike.find(({ stem }) => stem === links.stem) ?? alike[0];
    if (!isNeeded || !member) continue;
    // The routes of a large fabric may pass the limit of a file, and the rest is still of use.
    const file = await open(member, readText).catch((error) => {
      if (!(error instanceof InputError)) throw error;
      supplement.notes.push(
        error.message.replaceAll(member.path, `the ${form.name}`) + ", so it was not used",
      );
    });
    if (file) await addFile(form, file, links, supplement);
  }
  return supplement.addedTo(capture);
}

export async function readFolder(folder: string, readText: ReadText): Promise<Capture> {
  const members = membersOf(folder);
  const runs = Map.groupBy(members.filter(holdsLinks), ({ stem }) => stem);
  if (runs.size === 1) return await readRun(members, readText);
  if (runs.size > 1) {
    const names = shortList(Array.from(runs.values(), ([{ path }]) => printable(basename(path))));
    throw new InputError(
      `${folder} holds the files of ${runs.size} fabrics or runs (${names}); name one, or give each a folder`,
    );
  }
  // An archive often unpacks into a folder of its own.
  const inner = entriesOf(folder).filter((path) => Deno.lstatSync(path).isDirectory);
  if (members.length === 0 && inner.length === 1) return await readFolder(inner[0], readText);
  throw new InputError(
    `${folder} is a folder, and has no db_csv, .lst, net_dump or other list of links by ibdiagnet or OpenSM`,
  );
}

/** A file without links is read with the files of its name beside it or, if there are none, for what it holds. */
export async function readSupplement(
  form: SupplementForm,
  text: string,
  source: string,
  readText: ReadText,
): Promise<Capture> {
  const stem = statOf(source)?.isFile ? memberAt(source)?.stem : undefined;
  const run = stem === undefined ? [] : membersOf(dirname(source)).filter((member) => member.stem === stem);
  if (run.some(holdsLinks)) return await readRun(run, readText);
  if (isCutShort(text)) throw new InputError(`${source} is cut short: it lacks ibdiagnet's last line`);
  const topology = unlinkedTopology(text, source, form.holds);
  const supplement = new Supplement(topology.nodes);
  (await form.load())(text, source, supplement, true);
  return supplement.addedTo({ topology, isFromText: true, takenAt: runTimeOf(text) });
}
