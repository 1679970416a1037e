/** Many hosts' reports, side by side: their kinds, the odd ones out, their faults, and those that gave no answer. */
import { InputError } from "../../base/errors.ts";
import { expandHostlist, hostlist, sortedByName } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { isFault, type Severity, worstFirst } from "../../diagnosis/severity.ts";
import type { Verdict } from "../../diagnosis/verdict.ts";
import {
  type Answers,
  type Fault,
  type HostAnswer,
  type HostFailure,
  hostKey,
  shortName,
} from "./answers.ts";
import { type Difference, differencesOf } from "./differences.ts";
import { hostKinds, hostKindText } from "./host_kinds.ts";
import { SETTINGS } from "./settings.ts";

/** Some hosts, as a list that Slurm and clush take. */
type Hosts = { hosts: string; count: number };

export type DifferenceJson = Hosts & {
  setting: string;
  severity: Severity;
  title: string;
  value: string;
  devices: readonly string[];
  usual: string;
  peers: number;
};

export type HostComparison = {
  sound: boolean;
  verdict: Verdict;
  /** How many have answered. */
  answered: number;
  kinds: (Hosts & { description: string })[];
  differences: DifferenceJson[];
  /** The hosts' own, worst first. */
  findings: (Hosts & Fault)[];
  noAnswer: (Hosts & { reason: string })[];
  noVerdict: (Hosts & { reason: string })[];
  notLookedAt: (Hosts & { what: string })[];
  /** Every host with a fault or a difference that is more than advice. */
  unfit: Hosts;
};

export interface ComparisonOptions {
  /** A host list of those that should have answered. */
  readonly hosts?: string;
  /** The names of settings that may differ. */
  readonly skip?: readonly string[];
}

export const SETTING_NAMES: readonly string[] = SETTINGS.map(({ name }) => name);

function hostsOf(members: Iterable<{ readonly name: string }>): Hosts {
  const names = sortedByName(new Set(Array.from(members, ({ name }) => name)), String);
  return { hosts: hostlist(names), count: names.length };
}

/** Each thing that hosts say, once, with those that say it; the commonest first. */
function gathered<Host extends { readonly name: string }, T>(
  hosts: readonly Host[],
  itemsOf: (host: Host) => readonly T[],
): (Hosts & T)[] {
  const pairs = hosts.flatMap((host) => itemsOf(host).map((item) => ({ name: host.name, item })));
  const groups = Map.groupBy(pairs, ({ item }) => JSON.stringify(item));
  return Array.from(groups.values(), (alike) => ({ ...alike[0].item, ...hostsOf(alike) }))
    .sort((a, b) => b.count - a.count);
}

function differenceJson(
  { setting, severity, hosts, value, devices, usual, peers }: Difference,
): DifferenceJson {
  const place = devices.length ? ` on ${hostlist(devices)}` : "";
  const title = `${setting.label} ${value}${place}, where ${
    counted(peers, "peer has", "peers have")
  } ${usual}`;
  return { setting: setting.name, severity, title, ...hostsOf(hosts), value, devices, usual, peers };
}

function unanswered(
  answers: readonly HostAnswer[],
  failures: readonly HostFailure[],
  list: string | undefined,
): HostFailure[] {
  const answered = new Set(answers.flatMap(({ name, ownName = name }) => [hostKey(name), hostKey(ownName)]));
  const known = new Set([...answered, ...failures.map(({ name }) => hostKey(name))]);
  const silent = expandHostlist(list ?? "").filter((name) => !known.has(hostKey(name)));
  const all = [
    ...failures.filter(({ name }) => !answered.has(hostKey(name))),
    ...silent.map((name) => ({ name: shortName(name), reason: "it printed nothing" })),
  ];
  return sortedByName(all, ({ name }) => name);
}

export function requireSettings(names: readonly string[]): void {
  const unknown = names.find((name) => !SETTING_NAMES.includes(name));
  if (unknown === undefined) return;
  throw new InputError(`there is no setting "${unknown}"; there are ${SETTING_NAMES.join(", ")}`);
}

export function compareAnswers(answers: Answers, { hosts, skip = [] }: ComparisonOptions): HostComparison {
  requireSettings(skip);
  // The order in which hosts answer is chance, and must not decide a tie.
  const all = sortedByName(answers.byHost(), ({ name }) => name);
  const kinds = hostKinds(all);
  const settings = SETTINGS.filter(({ name }) => !skip.includes(name));
  const differences = kinds.flatMap(({ hosts }) => differencesOf(hosts, settings)).sort(worstFirst);
  const noAnswer = gathered(unanswered(all, answers.failures, hosts), ({ reason }) => [{ reason }]);
  const noVerdict = gathered(all, ({ whyInconclusive: reason }) => reason ? [{ reason }] : []);
  const unfit = hostsOf([
    ...differences.filter(isFault).flatMap(({ hosts }) => hosts),
    ...all.filter(({ findings }) => findings.some(isFault)),
  ]);
  const isWhole = all.length > 0 && noAnswer.length + noVerdict.length === 0;
  const faultless = isWhole ? "sound" : "inconclusive";
  const verdict = unfit.count ? "faulty" : faultless;
  const loners = new Set(kinds.flatMap(({ hosts }) => hosts.length === 1 ? hosts : []));
  const blindSpotsOf = (host: HostAnswer): string[] => [
    ...host.notLookedAt,
    ...loners.has(host) ? ["how it differs from others, since none is of its kind"] : [],
  ];
  return {
    sound: verdict === "sound",
    verdict,
    answered: all.length,
    kinds: kinds.map(({ setup, hosts }) => ({ description: hostKindText(setup), ...hostsOf(hosts) })),
    differences: differences.map(differenceJson),
    findings: gathered(all, ({ findings }) => findings).sort(worstFirst),
    noAnswer,
    noVerdict,
    notLookedAt: gathered(all, (host) => blindSpotsOf(host).map((what) => ({ what }))),
    unfit,
  };
}
