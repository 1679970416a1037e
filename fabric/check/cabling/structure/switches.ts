/** Findings about switches that are absent. */
import { hostlist, shortList, sortedByName } from "../../../../base/lists.ts";
import { counted, printable } from "../../../../base/text.ts";
import type { MissingSwitch } from "../../../structure/missing_switch.ts";
import { peersIn } from "../../../structure/rails.ts";
import type { Structure } from "../../../structure/structure.ts";
import type { Vacancy } from "../../../structure/vacancies.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import type { Link } from "../../finding.ts";
import type { Draft, Findings } from "../../findings.ts";
import { draftOf } from "../discrepancy.ts";
import { candidatePorts, isAnyExcused, isExcused } from "./excuses.ts";
import { boxText, endOf, majorityOf, nodesOf, PATTERN, tierCount, tierNoun } from "./wording.ts";

type Rails = NonNullable<MissingSwitch["rails"]>;

function lackText({ group, devices }: Rails): string {
  const what = devices.length > 0 ? printable(devices.join(" and ")) : "a rail";
  return `${counted(peersIn(group).length, "host")} lack ${what}`;
}

function hostsLine(rails: Rails): string {
  const hosts = sortedByName(peersIn(rails.group).map(({ name }) => name), String);
  return `${lackText(rails)}: ${printable(hostlist(hosts))}.`;
}

/** `between "leaf-2" and "leaf-4"`, or `before "leaf-2"`. */
function placeText({ between }: Vacancy, names: NameMap): string {
  return `${between.length > 1 ? "between" : "before"} ${
    between.map((box) => boxText(box, names)).join(" and ")
  }`;
}

function groundsOf({ tier, block, rails, pods, vacancy }: MissingSwitch, names: NameMap): string[] {
  const lines: string[] = [];
  if (rails) {
    const leaves = shortList(rails.group.leaves.map((leaf) => boxText(leaf, names)), 8);
    lines.push(
      hostsLine(rails),
      `They have ${tierCount(rails.count, 0)} (${leaves}); ` +
        `${rails.agreeing} of the ${rails.compared} groups of such hosts have ${rails.expected}.`,
    );
  }
  if (pods) {
    lines.push(
      `These ${tierCount(block!.lowers.length, tier - 1)} share ${tierCount(pods.count, tier)}; ` +
        `${pods.agreeing} of the ${pods.compared} such groups share ${pods.expected}.`,
    );
  }
  if (vacancy) {
    const { neighbours } = vacancy;
    const empty = neighbours.filter(({ ports }) => ports.length > 0);
    lines.push(
      `On ${empty.length} of the ${tierCount(neighbours.length, neighbours[0].box.tier)}, the ports ` +
        `${placeText(vacancy, names)} are empty.`,
    );
  }
  return lines;
}

function titleOf(
  { tier, block, name, rails, pods, vacancy, isCertain }: MissingSwitch,
  names: NameMap,
): string {
  const counts = rails ?? pods;
  const count = counts ? counts.expected - counts.count : 1;
  const verb = count > 1 ? "are" : "is";
  const subject = count > 1 ? tierCount(count, tier) : `A ${tierNoun(tier)}`;
  const guess = name ? `, probably "${printable(name)}",` : "";
  const start = `${subject}${guess} ${isCertain ? verb : "may be"} missing`;
  if (rails) return `${start}, so that ${lackText(rails)}`;
  if (pods) return `${start} beside ${boxText(block!.uppers[0], names)}`;
  return `${start} ${placeText(vacancy!, names)}`;
}

function switchDraft(missing: MissingSwitch, names: NameMap): Draft {
  const { tier, name, neighbours, rails, pods, isCertain } = missing;
  const to = { name: name ?? `the missing ${tierNoun(tier)}` };
  const links = neighbours.flatMap(({ box, ports }): Link[] =>
    (ports.length > 0 ? ports : [endOf({ box })]).map((from) => ({ from, to }))
  );
  const counts = rails ?? pods;
  const empty = neighbours.filter(({ ports }) => ports.length > 0);
  const ports = neighbours.flatMap(candidatePorts);
  const located = ports.length > 0 ? [] : neighbours.map(({ box }) => box);
  const hosts = rails ? peersIn(rails.group) : [];
  return draftOf({
    form: "missingSwitch",
    severity: isCertain ? "warning" : "advice",
    title: titleOf(missing, names),
    links,
    nodes: nodesOf(neighbours.length > 0 ? located : rails!.group.leaves),
    evidence: groundsOf(missing, names),
    measurements: [
      ...counts ? [{ name: "switches", value: counts.count, limit: counts.expected }] : [],
      ...rails ? [{ name: "hosts", value: hosts.length }] : [],
      ...majorityOf(counts ?? { agreeing: empty.length, compared: neighbours.length }),
      ...hosts.map(({ name, adapters }) => ({ name: "adapters", value: adapters.length, where: { name } })),
    ],
    explains: ports,
    restsOn: ports,
  }, PATTERN);
}

export function switchDrafts(
  { missingSwitches, cabling }: Structure,
  names: NameMap,
  findings: Findings,
): Draft[] {
  return missingSwitches.flatMap((missing) => {
    const { neighbours, rails } = missing;
    const excused = neighbours.flatMap((neighbour) =>
      candidatePorts(neighbour).find((port) => isExcused(port, findings)) ?? []
    );
    const isNew = neighbours.length > 0
      ? 2 * excused.length < neighbours.length
      : !isAnyExcused(cabling.boxes.filter(({ tier }) => tier > 0), findings);
    if (isNew) return switchDraft(missing, names);
    const cause = excused.map((port) => findings.causeAt(port)).find(Boolean);
    if (cause && rails && missing.isCertain) findings.absorb(cause, { evidence: [hostsLine(rails)] });
    return [];
  });
}
