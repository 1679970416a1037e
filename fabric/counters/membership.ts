/** Two limited members of a partition cannot talk to each other, and on many fabrics every host is one. */
import { hex } from "../../base/text.ts";
import { PerformanceClassPortInfo } from "../../mad/attributes/counters.ts";
import type { MadClient } from "../../mad/engine/client.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import { briefly, scoutsOf } from "../capture/scouts.ts";
import type { FabricPort } from "../topology/topology.ts";

export const FULL_MEMBER = 0x8000;
export const PARTITION_BITS = 0x7fff;

/** Why nodes cannot be asked for their counters, by whether they are switches. */
export type Barriers = ReadonlyMap<boolean, string>;

/** The P_Key that our requests carry, if it is a limited member's. */
function limitedPKey({ port, settings }: MadClient): number | undefined {
  const pkey = port.pkeys[settings.pkeyIndex];
  return pkey && !(pkey & FULL_MEMBER) ? pkey : undefined;
}

function barrierText({ port }: MadClient, pkey: number, areSwitches: boolean): string {
  const fullIndex = port.pkeys.indexOf(pkey | FULL_MEMBER);
  const remedy = fullIndex < 0
    ? "run on a full member, such as the subnet manager's host"
    : `-Y ${fullIndex} sends as a full member`;
  return `${port.device} port ${port.number} is a limited member of partition 0x${hex(pkey, 4)}, so ` +
    `${areSwitches ? "switches" : "adapters"} that are limited members too cannot answer it; ${remedy}`;
}

/** From a limited member, tries a few of these adapters and switches, to learn whether the rest are worth asking. */
export async function findBarriers(
  mad: MadClient,
  ports: readonly FabricPort[],
  sl?: number,
): Promise<Barriers> {
  const barriers = new Map<boolean, string>();
  const pkey = limitedPKey(mad);
  if (pkey === undefined) return barriers;
  const isSilent = async ({ lid }: FabricPort): Promise<boolean> => {
    const outcome = await mad.tryGet(PerformanceClassPortInfo, lidRoute(lid, { sl }), briefly(mad, 2));
    return !outcome.ok && outcome.error.kind === "timeout";
  };
  // The local port answers itself, and the subnet manager's is always a full member.
  const others = ports.filter(({ lid }) => lid !== mad.port.lid && lid !== mad.port.smLid);
  const groups = Map.groupBy(others, ({ node }) => node.isSwitch);
  await Promise.all(Array.from(groups, async ([areSwitches, group]) => {
    const silences = await Promise.all(scoutsOf(group).map(isSilent));
    if (2 * silences.filter(Boolean).length > silences.length) {
      barriers.set(areSwitches, barrierText(mad, pkey, areSwitches));
    }
  }));
  return barriers;
}
