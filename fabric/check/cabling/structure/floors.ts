/** Findings about switches that lack too many uplinks for a pattern to show which. */
import { counted } from "../../../../base/text.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import type { StarvedSwitch } from "../../../structure/floors.ts";
import { unusedPorts } from "../../../structure/port_patterns.ts";
import type { Structure } from "../../../structure/structure.ts";
import type { Draft, Findings } from "../../findings.ts";
import { fewOrAll } from "../../grouping.ts";
import { draftOf } from "../discrepancy.ts";
import { isExcused } from "./excuses.ts";
import { boxText, endOf, majorityOf, nodesOf, PATTERN, tierCount, tierNoun } from "./wording.ts";

function starvedDraft(group: readonly StarvedSwitch[], names: NameMap): Draft {
  const [first] = group;
  const { tier } = first.box;
  const to = { name: `a ${tierNoun(tier + 1)}`, isOneOfSeveral: true };
  const links = group.flatMap(({ box, models, count, expected }) => {
    const likely = unusedPorts(box, models, tier + 1).filter(({ peer }) => !peer);
    if (likely.length === expected - count) return likely.map((port) => ({ from: endOf({ box, port }), to }));
    return [{ from: endOf({ box }), to, note: `${counted(expected - count, "cable")} of ${expected}` }];
  });
  const empty = group.flatMap(({ box }) => box.emptyPorts);
  return draftOf({
    form: "missingCable",
    title: group.length > 1
      ? `${tierCount(group.length, tier)} have fewer than ${first.expected} uplinks`
      : `${boxText(first.box, names)} has ${counted(first.count, "uplink")} of ${first.expected}`,
    links,
    nodes: nodesOf(group.map(({ box }) => box)),
    evidence: [
      `${first.agreeing} of the ${
        tierCount(first.compared, tier)
      } in this role have ${first.expected}, and so more for each of their downlinks.`,
    ],
    measurements: [
      ...group.map(({ box, count, expected }) => ({
        name: "uplinks",
        value: count,
        limit: expected,
        where: box.chips[0],
      })),
      ...majorityOf(first),
    ],
    explains: empty,
    restsOn: empty,
  }, PATTERN);
}

export function starvedDrafts({ starvedSwitches }: Structure, names: NameMap, findings: Findings): Draft[] {
  const unexplained = starvedSwitches.filter(({ box, count, expected }) => {
    const empty = box.emptyPorts;
    const hasRoom = count + empty.length >= expected;
    return hasRoom && count + empty.filter((port) => isExcused(port, findings)).length < expected;
  });
  const alike = Map.groupBy(unexplained, ({ models }) => models).values();
  return [...alike].flatMap((own) => fewOrAll(own)).map((group) => starvedDraft(group, names));
}
