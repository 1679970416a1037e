/** Works out tiers, pods and rails from the cabling alone, and finds what departs from them. */
import type { NameMap } from "../naming/name_map.ts";
import type { Topology } from "../topology/topology.ts";
import { type Level, levelsOf } from "./blocks.ts";
import type { Box } from "../cabling/boxes.ts";
import { Cabling } from "../cabling/cabling.ts";
import { findHostsLackingRails, findStarvedSwitches, type StarvedSwitch } from "./floors.ts";
import { findShortHosts, type ShortHost } from "./missing_adapters.ts";
import { findMissingCables, type MissingCable } from "./missing_cables.ts";
import { findMissingRails } from "./missing_leaves.ts";
import { findMissingSpines } from "./missing_spines.ts";
import { fromVacancies, type MissingSwitch } from "./missing_switch.ts";
import { findOversubscription, type Oversubscription } from "./oversubscription.ts";
import { groupHosts, groupsWithOwnLeaves, hostsOf } from "./rails.ts";
import { findStrays, type Stray } from "./strays.ts";
import { rolesOf, shortfallsIn } from "./uplinks.ts";
import { vacanciesIn } from "./vacancies.ts";
import { findWrongRails, type WrongRail } from "./wrong_rails.ts";

export interface Structure {
  readonly cabling: Cabling;
  /** None where the fabric is no tree. */
  readonly levels: readonly Level[];
  readonly missingSwitches: readonly MissingSwitch[];
  readonly missingCables: readonly MissingCable[];
  /** Those that lack uplinks, and are in none of the above. */
  readonly starvedSwitches: readonly StarvedSwitch[];
  readonly strays: readonly Stray[];
  readonly wrongRails: readonly WrongRail[];
  readonly shortHosts: readonly ShortHost[];
  readonly oversubscription?: Oversubscription;
}

export function structureOf(topology: Topology, names: NameMap): Structure {
  const cabling = new Cabling(topology, names);
  const levels = levelsOf(cabling.boxes);
  const leafLevel = levels.at(0);
  const roles = new Map(levels.flatMap(({ lowers }) => [...rolesOf(lowers, cabling)]));
  const shortfalls = levels.flatMap((level) => shortfallsIn(level, roles));
  const strays = findStrays(cabling, levels, shortfalls);
  const missingCables = findMissingCables(shortfalls, strays, cabling);

  const hosts = hostsOf(cabling);
  const groups = groupHosts(hosts);
  const railed = groupsWithOwnLeaves(groups);
  const vacancies = levels.flatMap(vacanciesIn);
  const missingRails = findMissingRails(railed, leafLevel, vacancies, cabling);
  const outnumbered = [
    ...missingRails.switches,
    ...levels.flatMap((level, index) => findMissingSpines(level, levels[index + 1], roles, vacancies)),
  ];
  const missingSwitches = [...outnumbered, ...fromVacancies(vacancies, outnumbered, railed, cabling.boxes)];

  // A missing leaf takes along the cables of hosts that are in no group, too.
  const lacksLeaf = missingSwitches.some(({ tier }) => tier === 0);
  const shortHosts = findShortHosts(groups, new Set(railed), cabling)
    .filter(({ lacking }) => !lacksLeaf || lacking.some(({ end }) => end));
  const neighboursOf = ({ neighbours }: MissingSwitch): Box[] => neighbours.map(({ box }) => box);
  const named = new Set([
    ...missingCables.map(({ lower }) => lower.box),
    ...missingSwitches.filter(({ isCertain }) => isCertain).flatMap(neighboursOf),
  ]);
  const withStrays = new Set(strays.flatMap(({ port }) => port.ends.map((end) => cabling.boxOf(end))));
  const starvedSwitches = findStarvedSwitches(cabling, levels, (box) => withStrays.has(box))
    .filter(({ box }) => !named.has(box));
  const damaged = new Set([
    ...named,
    ...missingSwitches.flatMap(neighboursOf),
    ...starvedSwitches.map(({ box }) => box),
  ]);

  const wrongRails = findWrongRails(railed);
  const namedHosts = new Set([...missingRails.hosts, ...shortHosts, ...wrongRails].map(({ host }) => host));
  const lackingRails = findHostsLackingRails(hosts, cabling).filter(({ host }) => !namedHosts.has(host));
  return {
    cabling,
    levels,
    missingSwitches,
    missingCables,
    starvedSwitches,
    strays,
    wrongRails,
    shortHosts: [...missingRails.hosts, ...shortHosts, ...lackingRails],
    oversubscription: leafLevel && findOversubscription(leafLevel, damaged),
  };
}
