/** Finds the adapters of a plan that counts them, as "HCA 1" and "HCA 2", where the fabric has mlx5_0 and mlx5_1. */
import { append, distinct } from "../../base/collections.ts";
import { sortedByName } from "../../base/lists.ts";
import type { Cabling } from "../cabling/cabling.ts";
import type { NameMap } from "../naming/name_map.ts";
import { barePortText } from "../naming/port_labels.ts";
import { parseDescription } from "../topology/description.ts";
import type { FabricPort } from "../topology/topology.ts";
import {
  absentAdapter,
  accepts,
  bothWays,
  hostSocketsAt,
  type Intent,
  type Side,
  socketAt,
} from "./intents.ts";

/** An end that is one of a host's adapters, by a number. */
interface NumberedEnd {
  readonly side: Side;
  readonly far: Side;
  readonly sockets: readonly FabricPort[];
  /** Such as `1`, `hca-2` or `rail5`. */
  readonly text: string;
}

function numberedEnds(intents: readonly Intent[]): NumberedEnd[] {
  return intents.flatMap(bothWays).flatMap(([side, far]) => {
    const sockets = hostSocketsAt(side);
    const text = barePortText(side.written.port);
    return sockets.length && /\d/.test(text) ? { side, far, sockets, text } : [];
  });
}

function numberIn(text: string, pattern: RegExp): number {
  return Number(pattern.exec(text)?.[1]);
}

/**
 * If the plan has as many numbers for a host as that has ports, they count these in order. Otherwise 1 is mlx5_0, as
 * for NVIDIA's Cable Validation Tool.
 */
function readingsOf(
  ends: readonly NumberedEnd[],
  adapterOf: (socket: FabricPort) => string,
): { end: NumberedEnd; socket: FabricPort }[] {
  const texts = sortedByName(distinct(ends.map(({ text }) => text)), String);
  const sockets = sortedByName(ends[0].sockets, adapterOf);
  return ends.flatMap((end) => {
    const socket = texts.length === sockets.length
      ? sockets[texts.indexOf(end.text)]
      : sockets.find((socket) =>
        numberIn(adapterOf(socket), /_(\d+)\/1$/) + 1 === numberIn(end.text, /(\d+)/)
      );
    return socket ? { end, socket } : [];
  });
}

/**
 * Makes such ends exact. Sites number their adapters in other orders too, so a number is taken for an adapter only if
 * most of the hosts for which it would be are cabled accordingly.
 */
export function pinNumberedAdapters(intents: readonly Intent[], cabling: Cabling, names: NameMap): void {
  const adapterOf = ({ node, number }: FabricPort): string => `${names.parts(node).device}/${number}`;
  const meanings = new Map<string, string[]>();
  const byHost = Map.groupBy(numberedEnds(intents), ({ sockets }) => sockets[0]);
  const readings = [...byHost.values()].flatMap((ends) => readingsOf(ends, adapterOf));
  for (
    const alike of Map.groupBy(readings, ({ end, socket }) => `${end.text} ${adapterOf(socket)}`).values()
  ) {
    const fitting = alike.filter(({ end, socket }) => accepts(end.far, cabling.farEnd(socket)));
    if (2 * fitting.length <= alike.length) continue;
    for (const { end, socket } of alike) end.side.spot = { kind: "exact", socket };
    append(meanings, alike[0].end.text, adapterOf(alike[0].socket));
  }
  // A host that has lost the numbered adapter may have just one left, which is another rail's.
  for (const [side, far] of intents.flatMap(bothWays)) {
    const socket = socketAt(side);
    const meant = meanings.get(barePortText(side.written.port));
    if (!meant || !socket || socket.node.isSwitch || parseDescription(side.written.device).device) continue;
    const planned = socketAt(far)?.node;
    const isElsewhere = planned !== undefined && cabling.farEnd(socket)?.node !== planned;
    if (isElsewhere && !meant.includes(adapterOf(socket))) side.spot = absentAdapter(side);
  }
}
