import { type Alteration, type FabricDiff, isUnseen } from "../topology/diff.ts";
import type { FabricNode, FabricPort, Topology } from "../topology/topology.ts";
import { briefNodeJson, type EndJson, endJson, type NodeJson, type RateJson, rateJson } from "./describe.ts";
import type { NameMap } from "./name_map.ts";

export type LinkJson = { from: EndJson; to: EndJson } & RateJson;
export type AlterationJson = { before: LinkJson; after: LinkJson };

/** The differences between two views of a fabric, as plain data. */
export type DiffJson = {
  same: boolean;
  lostNodes: NodeJson[];
  newNodes: NodeJson[];
  lost: (LinkJson & { unseen: boolean })[];
  new: LinkJson[];
  moved: AlterationJson[];
  slowed: AlterationJson[];
  faster: AlterationJson[];
};

export function diffJson(diff: FabricDiff, after: Topology, names: NameMap): DiffJson {
  const nodeJson = (node: FabricNode): NodeJson => briefNodeJson(node, names);
  const linkJson = (link: FabricPort): LinkJson => ({
    from: endJson(link, names),
    to: endJson(link.peer!, names),
    ...rateJson(link),
  });
  const alterationJson = ({ before, after }: Alteration): AlterationJson => ({
    before: linkJson(before),
    after: linkJson(after),
  });
  return {
    same: Object.values(diff).every((list) => list.length === 0),
    lostNodes: diff.lostNodes.map(nodeJson),
    newNodes: diff.newNodes.map(nodeJson),
    lost: diff.lost.map((link) => ({ ...linkJson(link), unseen: isUnseen(link, after) })),
    new: diff.added.map(linkJson),
    moved: diff.moved.map(alterationJson),
    slowed: diff.slowed.map(alterationJson),
    faster: diff.faster.map(alterationJson),
  };
}
