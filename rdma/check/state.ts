/** The state file of `check --local`, in which a run leaves its ports' error counts and links for the next. */
import { InputError } from "../../base/errors.ts";
import { MIB, readText, statOf } from "../../base/files.ts";
import { DAMAGE_FILES } from "../host/counters.ts";
import type { PortFacts } from "../host/facts.ts";
import { type HostChoice, isActive, isNamedBy } from "../host/ports.ts";
import type { HostEvidence } from "./finding.ts";

const FORMAT = "ibtool-local-state";
const VERSION = 1;

/** Decimal counts, by port and by file. */
type Counts = Record<string, Record<string, string> | undefined>;

/** A port that has been active, and the best rate that it has had. */
export interface KnownLink {
  /** `mlx5_0/1`. */
  readonly key: string;
  readonly pciAddress?: string;
  readonly gbps: number;
}

export interface HostState {
  /** When the counts were read. */
  readonly time: string;
  readonly ports: Counts;
  readonly links: readonly KnownLink[];
}

function numberIn(key: string): number {
  return Number(key.slice(key.lastIndexOf("/") + 1));
}

function isChosen({ key }: KnownLink, { device, port }: HostChoice): boolean {
  return (!device || isNamedBy([device], key)) && (!port || numberIn(key) === port);
}

/**
 * Each link that this run should see, with the port that it is now. When an adapter vanishes, the later ones take
 * over its name, so the PCI address counts first.
 */
export function knownLinks({ host, demands, state }: HostEvidence): Map<KnownLink, PortFacts | undefined> {
  const all = state?.earlier?.links ?? [];
  const free = new Set(host.ports);
  const take = (fits: (port: PortFacts) => boolean): PortFacts | undefined =>
    [...free].find((port) => fits(port) && free.delete(port));
  const placed = all.map(({ key, pciAddress }) =>
    take(({ pci, number, device }) =>
      pci !== undefined && pci.address === pciAddress && number === numberIn(key) && !device.isVirtual
    )
  );
  const pairs = all.map((link, index) =>
    [link, placed[index] ?? take(({ key }) => key === link.key)] as const
  );
  const isIgnored = (key: string): boolean => isNamedBy(demands.ignore ?? [], key);
  return new Map(
    pairs.filter(([link, port]) => (port || isChosen(link, demands)) && !isIgnored((port ?? link).key)),
  );
}

function linkOf({ key, pci }: PortFacts, gbps: number): KnownLink {
  return { key, pciAddress: pci?.address, gbps };
}

/** A link that is lost or slowed stays as it was, until it is mended or accepted. */
export function linksToKeep(evidence: HostEvidence, accepts: boolean): KnownLink[] {
  const known = knownLinks(evidence);
  const unseen = evidence.state?.earlier?.links.filter((link) => !known.has(link)) ?? [];
  const kept = accepts ? [] : [...known];
  const gbpsOf = (port: PortFacts): number => isActive(port) ? port.rateGbps ?? 0 : 0;
  // Virtual functions come and go with containers.
  const added = evidence.ports.filter((port) =>
    isActive(port) && !port.device.isVirtual && !kept.some(([, other]) => other === port)
  );
  return [
    ...unseen,
    ...kept.map(([link, port]) => port ? linkOf(port, Math.max(link.gbps, gbpsOf(port))) : link),
    ...added.map((port) => linkOf(port, gbpsOf(port))),
  ];
}

export function damageCounts({ counts = new Map() }: PortFacts): [file: string, count: bigint][] {
  return [...counts].filter(([file]) => DAMAGE_FILES.has(file));
}

/** Ports that this run did not look at, or whose counters it cannot see, keep their earlier counts. */
export function countsToKeep({ ports, state }: HostEvidence): Pick<HostState, "time" | "ports"> {
  const read = ports.filter(({ counts }) => counts).map((port) => [
    port.key,
    Object.fromEntries(damageCounts(port).map(([file, count]) => [file, String(count)])),
  ]);
  return { time: new Date().toISOString(), ports: { ...state?.earlier?.ports, ...Object.fromEntries(read) } };
}

export function hostStateText({ time, ports, links }: HostState): string {
  return JSON.stringify({ format: FORMAT, version: VERSION, time, ports, links }) + "\n";
}

function parseHostState(text: string, source: string): HostState {
  const refusal = new InputError(
    `${source} is no state file of \`check --local\`, so it was left alone; name another, or remove it`,
  );
  try {
    const { format, version, time, ports, links = [] } = JSON.parse(text);
    const counts = Object.values(ports as Counts).flatMap((files) => Object.values(files!));
    const isLink = ({ key, gbps }: KnownLink): boolean => typeof key === "string" && typeof gbps === "number";
    const isWhole = counts.every((count) => /^\d+$/.test(count)) && links.every(isLink);
    if (format === FORMAT && version === VERSION && isWhole) return { time: String(time), ports, links };
  } catch {
    throw refusal;
  }
  throw refusal;
}

/** Undefined before the first run. */
export function readHostState(path: string): HostState | undefined {
  return statOf(path)?.size ? parseHostState(readText(path, MIB), path) : undefined;
}
