/** Hosts that lack the ports that `--expect` states, even if all of them lack the same. */
import { distinct, memoized } from "../../../base/collections.ts";
import { expandHostlist, hostlistItems, shortList, sortedHostlist } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { type Expectation, expectationSpelling } from "../../../diagnosis/expected_ports.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { has, PORT_STATES } from "../../capture/capture.ts";
import {
  portsOf,
  portSpelling,
  type Resolution,
  type Target,
  TargetResolver,
  UnknownTargetError,
} from "../../naming/targets.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Draft, Findings } from "../findings.ts";
import { fewOrAll } from "../grouping.ts";
import { jobOf } from "../job.ts";
import { ABSENT_HOST } from "../routes/job.ts";
import { type Criterion, having, outcomeOf, type Trial } from "./criterion.ts";
import type { HostExpectation } from "./expectations.ts";
import { reaches, runningCables, slownessAt } from "./rates.ts";

const TOO_FEW_PORTS = findingKind("too-few-ports");
const EXPECTED_HOST_ABSENT = findingKind("expected-host-absent", { isLoss: true });
const NAME = "host-ports";

interface HostTrial extends Trial {
  readonly host: Target;
  /** Those with a link, each cable once. */
  readonly ports: readonly FabricPort[];
  /** How many of the expected ports it has. */
  readonly metCount: number;
}

interface Survey {
  readonly expectation: HostExpectation;
  readonly trials: readonly HostTrial[];
  readonly absent: readonly string[];
}

function countOf(expected: readonly Expectation[]): number {
  return expected.reduce((sum, { count }) => sum + count, 0);
}

function demandText({ ports }: HostExpectation): string {
  return printable(ports.map(expectationSpelling).join(","));
}

/** Whether a port counts as having a rate, given whether it is known to. */
type RateRule = (isReached: boolean | undefined, port: FabricPort) => boolean;

/** How many of the expected ports there are. */
function countMet(
  evidence: Evidence,
  ports: readonly FabricPort[],
  expected: readonly Expectation[],
  counts: RateRule,
): number {
  const knowsStates = has(evidence.capture, PORT_STATES);
  const meets = (port: FabricPort, { gbps, name }: Expectation): boolean => {
    const { device } = evidence.names.parts(port.node);
    if (name !== undefined && ![device, `${device}/${port.number}`].includes(name)) return false;
    if (knowsStates && !port.isActive) return false;
    return gbps === 0 || counts(reaches(runningCables(evidence).get(port)!, { gbps }), port);
  };
  const named = expected.filter(({ name }) => name !== undefined);
  let met = named.filter((expectation) => ports.some((port) => meets(port, expectation))).length;
  // A port counts for one rate only. Whatever meets a higher rate meets a lower one, so the highest choose first.
  const free = new Set(ports);
  for (
    const expectation of expected.filter(({ name }) => name === undefined).sort((a, b) => b.gbps - a.gbps)
  ) {
    const taken = [...free].filter((port) => meets(port, expectation)).slice(0, expectation.count);
    for (const port of taken) free.delete(port);
    met += taken.length;
  }
  return met;
}

function trialOf(evidence: Evidence, host: Target, expected: readonly Expectation[]): HostTrial {
  const cables = runningCables(evidence);
  const linked = portsOf(host).filter((port) => cables.has(port));
  const ports = Array.from(Map.groupBy(linked, (port) => cables.get(port)).values(), ([first]) => first);
  const [surely, metCount] = [false, true].map((ifUnknown) =>
    countMet(evidence, ports, expected, (isReached) => isReached ?? ifUnknown)
  );
  const isMet = metCount === countOf(expected);
  return {
    outcome: outcomeOf(isMet && surely < metCount ? undefined : isMet),
    places: [...host.nodes, ...ports],
    host,
    ports,
    metCount,
  };
}

function resolve(resolver: TargetResolver, list: string): Resolution {
  try {
    return resolver.hostList(list);
  } catch (error) {
    if (!(error instanceof UnknownTargetError)) throw error;
    return { found: [], unknown: expandHostlist(list) };
  }
}

const surveysOf = memoized((evidence: Evidence): Survey[] => {
  const { topology, names, expectedHosts = [] } = evidence;
  const resolver = new TargetResolver(topology, names);
  // A host with one adapter is found under the adapter's name.
  const byHostName = (host: Target): Target => ({
    ...host,
    name: names.host(host.nodes[0]) ?? host.name,
  });
  return expectedHosts.map((expectation) => {
    const { found, unknown: absent } = resolve(resolver, expectation.hosts);
    return {
      expectation,
      absent,
      trials: found.map((host) => trialOf(evidence, byHostName(host), expectation.ports)),
    };
  });
});

function hostsText(names: readonly string[]): string {
  return printable(shortList(hostlistItems(sortedHostlist(names))));
}

export function hostCriteria(evidence: Evidence): Criterion[] {
  if (!evidence.expectedHosts?.length) return [];
  return surveysOf(evidence).map(({ expectation, trials, absent }) => ({
    check: NAME,
    name: `Ports of ${hostsText([...trials.map(({ host }) => host.name), ...absent])}`,
    limit: demandText(expectation),
    unit: "hosts",
    trials: [...trials, ...absent.map((name): Trial => ({ outcome: "fail", places: [name] }))],
  }));
}

/** `7 at 400 Gb/s (mlx5_0, ...), 1 at 200 Gb/s (mlx5_7)`. */
function portsText(evidence: Evidence, { ports, host }: HostTrial): string {
  const knowsStates = has(evidence.capture, PORT_STATES);
  const stateOf = (port: FabricPort): string => {
    const { mode, gbps } = runningCables(evidence).get(port)!;
    if (knowsStates && !port.isActive) return "not active";
    return mode ? `at ${gbps} Gb/s` : "at an unknown rate";
  };
  const deviceOf = (port: FabricPort): string =>
    portSpelling(port, evidence.names).replace(`${host.name}/`, "");
  const groups = Array.from(
    Map.groupBy(ports, stateOf),
    ([state, own]) => `${own.length} ${state} (${sortedHostlist(own.map(deviceOf))})`,
  );
  return groups.join(", ") || "no link";
}

function reportShort(
  evidence: Evidence,
  findings: Findings,
  expectation: HostExpectation,
  short: readonly HostTrial[],
): void {
  const namesOf = (trials: readonly HostTrial[]): string => hostsText(trials.map(({ host }) => host.name));
  const limit = countOf(expectation.ports);
  findings.report({
    kind: TOO_FEW_PORTS,
    severity: "warning",
    title: `${
      short.length > 1 ? `${short.length} hosts do` : `${namesOf(short)} does`
    } not have the expected ports, ${demandText(expectation)}`,
    nodes: short.flatMap(({ host }) => host.nodes),
    evidence: Array.from(
      Map.groupBy(short, (trial) => portsText(evidence, trial)),
      ([text, own]) => `${namesOf(own)}: ${text}.`,
    ),
    measurements: short.map(({ metCount, host }) => ({
      name: "ports",
      value: metCount,
      limit,
      where: host.nodes[0],
    })),
    action:
      "Run `ibtool check --local` there: it also sees the adapters that have no link, or are on another subnet.",
  });
}

function absenceOf(absent: readonly string[]): Draft {
  return {
    kind: EXPECTED_HOST_ABSENT,
    severity: "warning",
    title: absent.length > 1
      ? `${absent.length} expected hosts are not in the fabric: ${hostsText(absent)}`
      : `The expected host ${hostsText(absent)} is not in the fabric`,
    evidence: ["No adapter that answers has such a name."],
    action:
      "Switch it on, and run `ibtool check --local` there. If its ports are up, rdma-ndd may not have named them.",
  };
}

/** The hosts that fall short otherwise than by links which have been reported as slow. */
function unexplained(evidence: Evidence, findings: Findings, { expectation, trials }: Survey): HostTrial[] {
  const slowness = slownessAt(findings);
  const counts: RateRule = (isReached, port) =>
    isReached !== false || port.ends.some((end) => slowness.has(end));
  return having("fail", trials).filter(({ ports }) =>
    countMet(evidence, ports, expectation.ports, counts) < countOf(expectation.ports)
  );
}

export default check({
  name: NAME,
  kinds: [TOO_FEW_PORTS, EXPECTED_HOST_ABSENT],
  applies: ({ expectedHosts = [] }) => expectedHosts.length > 0,
  run(evidence, findings): void {
    const surveys = surveysOf(evidence);
    if (surveys.length === 0) return findings.cannotRun("--expect was not given");
    for (const survey of surveys) {
      for (const short of fewOrAll(unexplained(evidence, findings, survey))) {
        reportShort(evidence, findings, survey.expectation, short);
      }
    }
    const unknown = having("not measured", surveys.flatMap(({ trials }) => trials));
    if (unknown.length) findings.missed(`the rates of ${counted(unknown.length, "host")} are not known`);
    const absent = distinct(surveys.flatMap((survey) => survey.absent));
    const ofJob = new Set(jobOf(evidence)?.absent);
    for (const group of fewOrAll(absent.filter((name) => !ofJob.has(name)))) {
      findings.report({ ...absenceOf(group), links: group.map((name) => ({ from: { name } })) });
    }
    // A finding without a place is never narrowed away. The job's own check gives this one, unless it was left out.
    const untold = findings.all.some(({ kind }) => kind === ABSENT_HOST.name)
      ? []
      : absent.filter((name) => ofJob.has(name));
    if (untold.length) findings.report(absenceOf(untold));
  },
});
