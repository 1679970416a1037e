/** What each host has answered, cut down to what a comparison needs. */
import { append, distinct, tally } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { MAX_HOSTS } from "../../base/lists.ts";
import { isFault, SEVERITIES, type Severity, worstFirst } from "../../diagnosis/severity.ts";
import type { HostPortJson, HostReport } from "../check/json.ts";
import { isUp, memlockOf, type Setting, SETTINGS } from "./settings.ts";

/** The devices that have each value. For a setting of the host there are none. */
export type DevicesByValue = ReadonlyMap<string, readonly string[]>;

/** How a host is built and set up. Hosts that agree in all of it share one. */
export interface Setup {
  readonly product?: string;
  readonly gpu?: string;
  /** How many ports each board has. */
  readonly boards: ReadonlyMap<string, number>;
  /** By setting, and then by the set of peer ports: names shift when an adapter is missing, while boards do not. */
  readonly values: ReadonlyMap<Setting, ReadonlyMap<string, DevicesByValue>>;
}

export type Fault = { readonly severity: Severity; readonly kind: string; readonly title: string };

export interface HostAnswer {
  readonly name: string;
  /** What it calls itself, which need not be what the label does. */
  readonly ownName?: string;
  readonly setup: Setup;
  /** Worst first, with advice. */
  readonly findings: readonly Fault[];
  /** Each port that one of its faults is at, with the name of that fault's kind. */
  readonly faultyPorts: readonly (Pick<HostPortJson, "device" | "role"> & Pick<Fault, "kind">)[];
  readonly whyInconclusive?: string;
  readonly notLookedAt: readonly string[];
}

/** Without its domain, as Slurm has it. */
export function shortName(name: string): string {
  return /^[\d.]+$/.test(name) ? name : name.split(".")[0];
}

/** What a host is looked up by, since each tool has its own way with domains and case. */
export function hostKey(name: string): string {
  return shortName(name).toLowerCase();
}

function valuesOf(setting: Setting, report: HostReport): Map<string, DevicesByValue> {
  const { ofHost, ofPort, ofLink } = setting;
  const own = ofHost?.(report);
  if (ofHost) return new Map(own === undefined ? [] : [["", new Map([[String(own), []]])]]);
  const sets = new Map<string, Map<string, string[]>>();
  for (const port of report.ports) {
    const values = [isUp(port) && ofLink ? ofLink(port) : ofPort?.(port)].flat();
    for (const value of values.filter((value) => value !== undefined)) {
      const key = `${port.board} ${port.linkLayer} ${port.position}`;
      if (!sets.has(key)) sets.set(key, new Map());
      append(sets.get(key)!, String(value), String(port.device));
    }
  }
  return sets;
}

function setupOf(report: HostReport): Setup {
  return {
    product: report.host?.product?.toString(),
    gpu: report.host?.gpus[0]?.toString(),
    boards: tally(report.ports.map(({ board, linkLayer }) => String(board || linkLayer))),
    values: new Map(SETTINGS.map((setting) => [setting, valuesOf(setting, report)])),
  };
}

/** All that a setup is made from, less what each host may have of its own. */
function signatureOf(report: HostReport): string {
  const ports = report.ports.map((port) => ({
    ...port,
    address: undefined,
    netdev: undefined,
    pciAddress: undefined,
    gpu: port.gpu && [port.gpu.via, port.gpu.redirectedAt?.length],
    bond: port.bond && [port.bond.mode, port.bond.members.length],
    flowControl: port.flowControl?.map((cable) => ({ ...cable, netdev: undefined })),
  }));
  return JSON.stringify([{ ...report.host, name: undefined, memlock: memlockOf(report) }, ports]);
}

function faultOf({ severity, kind, title }: Fault): Fault {
  return {
    severity: SEVERITIES.includes(severity) ? severity : "warning",
    kind: String(kind),
    title: String(title),
  };
}

function faultyPortsOf({ findings, ports }: HostReport): HostAnswer["faultyPorts"] {
  return findings.filter(isFault).flatMap(({ kind, where }) =>
    ports.filter(({ device, port }) => where === device || where === `${device}/${port}`)
      .map(({ device, role }) => ({ kind, device, role }))
  );
}

function isWorse(answer: HostAnswer, other: HostAnswer): boolean {
  const [one, two] = [answer.findings[0], other.findings[0]];
  return one !== undefined && (two === undefined || worstFirst(one, two) < 0);
}

function worstOf(answers: readonly HostAnswer[]): HostAnswer {
  return answers.reduce((worst, other) => isWorse(other, worst) ? other : worst);
}

/** Two machines may share a name, such as `localhost`, and the one that is set up differently must not pass unseen. */
function countingAmong(answers: readonly HostAnswer[]): HostAnswer[] {
  const worst = worstOf(answers);
  if (worst.findings.some(isFault)) return [worst];
  return Array.from(Map.groupBy(answers, ({ setup }) => setup).values(), worstOf);
}

/** The hosts behind the answers of one {@link hostKey}. Domains are dropped, unless they tell hosts apart. */
function hostsAmong(namesakes: readonly HostAnswer[]): HostAnswer[] {
  const domains = distinct(namesakes.map(({ name }) => name.slice(shortName(name).length).toLowerCase()));
  const needDomains = domains.filter(Boolean).length > 1;
  const named = needDomains ? namesakes : namesakes.map((host) => ({ ...host, name: shortName(host.name) }));
  return [...Map.groupBy(named, ({ name }) => name.toLowerCase()).values()].flatMap(countingAmong);
}

export interface HostFailure {
  readonly name: string;
  readonly reason: string;
}

/** So many setups are kept to be shared; a cluster has a handful. */
const SHARED_SETUPS = 500;

export class Answers {
  /** By setup, and then by the name as it was given, in lower case. */
  readonly #answers = new Map<Setup, Map<string, HostAnswer>>();
  #count = 0;
  readonly #failures = new Map<string, HostFailure>();
  readonly #setups = new Map<string, Setup>();

  /** The answers that count, sorted out anew at each call. */
  byHost(): HostAnswer[] {
    const answers = [...this.#answers.values()].flatMap((byName) => [...byName.values()]);
    return [...Map.groupBy(answers, ({ name }) => hostKey(name)).values()].flatMap(hostsAmong);
  }

  /** The hosts that gave something other than a report. They may have given a report as well. */
  get failures(): HostFailure[] {
    return [...this.#failures.values()];
  }

  /** Throws a `TypeError` if it is no report. Of several from one host, as from each task of a job, the worst counts. */
  add(name: string, whole: HostReport): void {
    const report = { ...whole, ports: whole.ports.filter(({ role }) => role !== "virtual") };
    const signature = signatureOf(report);
    const setup = this.#setups.get(signature) ?? setupOf(report);
    if (this.#setups.size < SHARED_SETUPS) this.#setups.set(signature, setup);
    const answer = {
      name,
      ownName: report.host?.name.toString(),
      setup,
      findings: report.findings.map(faultOf).sort(worstFirst),
      faultyPorts: faultyPortsOf(report),
      whyInconclusive: report.whyInconclusive?.toString(),
      notLookedAt: [
        ...report.unchecked?.map(({ check, reason }) => `${check} (${reason})`) ?? [],
        ...report.notLookedAt?.map(String) ?? ["the settings that its release of ibtool does not report"],
      ],
    };
    const byName = this.#answers.get(setup) ?? new Map<string, HostAnswer>();
    this.#answers.set(setup, byName);
    const earlier = byName.get(name.toLowerCase());
    if (!earlier) this.#count++;
    if (!earlier || isWorse(answer, earlier)) byName.set(name.toLowerCase(), answer);
    this.#requireWithinLimit();
  }

  /** The first reason stands. */
  fail(name: string, reason: string): void {
    if (!this.#failures.has(hostKey(name))) {
      this.#failures.set(hostKey(name), { name: shortName(name), reason });
    }
    this.#requireWithinLimit();
  }

  #requireWithinLimit(): void {
    if (Math.max(this.#count, this.#failures.size) <= MAX_HOSTS) return;
    throw new InputError(`there are more than ${MAX_HOSTS} hosts`);
  }
}
