/** The hosts of one kind that are set up differently from most. */
import { append, distinct } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { Severity } from "../../diagnosis/severity.ts";
import type { DevicesByValue, HostAnswer } from "./answers.ts";
import type { Setting } from "./settings.ts";

export interface Difference {
  readonly setting: Setting;
  readonly severity: Severity;
  readonly hosts: readonly HostAnswer[];
  readonly value: string;
  /** Those that have the value; none for a setting of the host. */
  readonly devices: readonly string[];
  readonly usual: string;
  /** How many hosts have the usual value. */
  readonly peers: number;
}

function listText(values: Iterable<string>): string {
  return sortedByName(values, String).join(" and ");
}

/** Within one set of peer ports, such as the rails. Each difference is of one host. */
function oddAmong(
  setting: Setting,
  members: readonly (readonly [HostAnswer, DevicesByValue])[],
): Difference[] {
  const camps = [...Map.groupBy(members, ([, values]) => [...values.keys()].sort().join("\n")).values()];
  // Of two that are equally large, the one whose ports agree with each other is the likelier to be meant.
  const [majority, ...others] = camps.sort((a, b) => b.length - a.length || a[0][1].size - b[0][1].size);
  const [[, expected]] = majority;
  const usual = listText(expected.keys());
  const portsIn = (values: DevicesByValue): number => [...values.values()].flat().length;
  return others.flat().flatMap(([host, values]) => {
    const strange = [...values].filter(([value]) => !expected.has(value));
    // A value may be lacking only because its port is down or gone, which is a difference of its own.
    if (strange.length === 0 && portsIn(values) < portsIn(expected)) return [];
    const odd = strange.length ? strange : [...values];
    const value = listText(odd.map(([value]) => value));
    return {
      setting,
      severity: setting.severityOf?.(value, usual) ?? "warning",
      hosts: [host],
      value,
      devices: odd.flatMap(([, devices]) => devices),
      usual,
      peers: majority.length,
    };
  });
}

/** Whether the one host of a difference has said all of it in its own faults. */
function isToldByHost({ setting, hosts: [host], value, usual, devices }: Difference): boolean {
  const told = host.faultyPorts.filter(({ kind }) => setting.toldBy?.some(({ name }) => name === kind));
  if (told.length === 0) return false;
  if (!setting.role) return devices.every((odd) => told.some(({ device }) => device === odd));
  return Number(value) + told.filter(({ role }) => role === setting.role).length === Number(usual);
}

function merged(differences: readonly Difference[], keyOf: (difference: Difference) => string): Difference[] {
  const groups = Map.groupBy(differences, (one) => [one.value, one.usual, keyOf(one)].join("\n"));
  return Array.from(groups.values(), (alike) => ({
    ...alike[0],
    hosts: distinct(alike.flatMap(({ hosts }) => hosts)),
    devices: sortedByName(distinct(alike.flatMap(({ devices }) => devices)), String),
  }));
}

export function differencesOf(hosts: readonly HostAnswer[], settings: readonly Setting[]): Difference[] {
  const oddHosts = new Map<string, ReadonlySet<HostAnswer>>();
  return settings.flatMap((setting) => {
    const sets = new Map<string, [HostAnswer, DevicesByValue][]>();
    for (const host of hosts) {
      if (setting.follows?.some((cause) => oddHosts.get(cause)?.has(host))) continue;
      for (const [key, values] of host.setup.values.get(setting)!) append(sets, key, [host, values]);
    }
    const odd = [...sets.values()].flatMap((members) => oddAmong(setting, members));
    oddHosts.set(setting.name, new Set(odd.flatMap(({ hosts }) => hosts)));
    const byHost = merged(odd.filter((one) => !isToldByHost(one)), ({ hosts }) => hosts[0].name);
    return merged(byHost, ({ devices }) => devices.join()).sort((a, b) => b.hosts.length - a.hosts.length);
  });
}
