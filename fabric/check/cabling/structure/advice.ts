/** What is no fault, but worth knowing: factory names, and oversubscription that differs between leaves. */
import { distinct } from "../../../../base/collections.ts";
import { counted } from "../../../../base/text.ts";
import type { Structure } from "../../../structure/structure.ts";
import type { NameMap } from "../../../naming/name_map.ts";
import { type FabricNode, UNREAD } from "../../../topology/topology.ts";
import type { Draft } from "../../findings.ts";
import { FACTORY_NAME, UNEVEN_OVERSUBSCRIPTION } from "../kinds.ts";
import { boxText, majorityOf, nodesOf, tierCount } from "./wording.ts";

export function factoryNameDrafts({ cabling: { boxes } }: Structure, names: NameMap): Draft[] {
  const isUnnamed = (node: FabricNode): boolean =>
    node.descriptionBytes !== UNREAD && names.hasFactoryName(node);
  const hostPorts = boxes.flatMap((box) => box.hostPorts);
  const ports = hostPorts.filter(({ peer }) => isUnnamed(peer!.node));
  const drafts: Draft[] = [];
  const add = (
    nouns: [string, string],
    count: number,
    compared: number,
    rest: Pick<Draft, "links" | "nodes" | "action">,
  ): void => {
    if (count === 0) return;
    const [one, many] = nouns;
    drafts.push({
      kind: FACTORY_NAME,
      severity: "advice",
      title: count > 1 ? `${count} ${many} have factory names` : `1 ${one} has a factory name`,
      evidence: [
        `${many[0].toUpperCase() + many.slice(1)} with names of their own: ${
          compared - count
        } of ${compared}.`,
      ],
      measurements: [
        { name: "factoryNames", value: count },
        ...majorityOf({ agreeing: compared - count, compared }),
      ],
      ...rest,
    });
  };
  const [unnamed, adapters] = [ports, hostPorts].map((own) =>
    distinct(own.map(({ peer }) => peer!.node)).length
  );
  add(["adapter", "adapters"], unnamed, adapters, {
    links: ports.map((port) => ({ port })),
    action:
      "Give each host a name and run rdma-ndd on it, or use --node-name-map. Until then, their rails cannot be checked.",
  });
  const switches = boxes.map(({ chips }) => chips[0]).filter(isUnnamed);
  add(["switch", "switches"], switches.length, boxes.length, {
    nodes: switches,
    action: "Name them in a file for --node-name-map, so that findings say which switch to go to.",
  });
  return drafts;
}

function rounded(ratio: number): number {
  return Number(ratio.toFixed(2));
}

export function oversubscriptionDrafts({ oversubscription }: Structure, names: NameMap): Draft[] {
  if (!oversubscription) return [];
  const { leaves, usual, agreeing, compared } = oversubscription;
  const subject = leaves.length > 1 ? `${leaves.length} leaves are` : `${boxText(leaves[0].leaf, names)} is`;
  const lines = leaves.slice(0, 4).map(({ leaf, ratio }) =>
    `${boxText(leaf, names)} has ${counted(leaf.hostPorts.length, "host cable")} and ` +
    `${counted(leaf.portsToTier(1).length, "uplink")}: ${rounded(ratio)}:1 in bandwidth.`
  );
  return [{
    kind: UNEVEN_OVERSUBSCRIPTION,
    severity: "advice",
    title: `${subject} more oversubscribed than most`,
    nodes: nodesOf(leaves.map(({ leaf }) => leaf)),
    evidence: [
      ...lines,
      `${agreeing} of the ${tierCount(compared, 0)} compared have ${rounded(usual)}:1 or less.`,
    ],
    measurements: [
      ...leaves.map(({ leaf, ratio }) => ({
        name: "oversubscription",
        value: rounded(ratio),
        limit: rounded(usual),
        where: leaf.chips[0],
      })),
      ...majorityOf(oversubscription),
    ],
    action: "Nothing, if that is intended. Otherwise add uplinks, or move hosts to other leaves.",
  }];
}
