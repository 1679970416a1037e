/** What the page's script needs. page/data.ts unpacks it. */
import { guidText, printable } from "../../../base/text.ts";
import type { PortColumn } from "./columns.ts";
import type { PageNode, PagePort } from "./inventory.ts";
import type { PageModel } from "./model.ts";
import type { FieldValue, NodeData, Packed, PageData, PortRecord } from "./page/data.ts";

type Fields<T, R> = { readonly [Name in keyof R]: (item: T) => R[Name] };

/** Records, field by field. Most say the same few things, so a field lists its values once, and each run of them. */
function pack<T, R extends Record<string, FieldValue>>(items: readonly T[], fields: Fields<T, R>): Packed {
  return Object.fromEntries(
    Object.entries<(item: T) => FieldValue>(fields).map(([name, valueOf]) => {
      const places = new Map<FieldValue, number>();
      const runs: [place: number, length: number][] = [];
      for (const value of items.map(valueOf)) {
        if (!places.has(value)) places.set(value, places.size);
        const last = runs.at(-1);
        if (last && last[0] === places.get(value)) last[1]++;
        else runs.push([places.get(value)!, 1]);
      }
      return [name, { values: [...places.keys()], runs: runs.map((run) => run[1] === 1 ? run[0] : run) }];
    }),
  );
}

export function pageData(
  { diagnosis, inventory, marks, labels }: PageModel,
  columns: readonly PortColumn[],
): PageData {
  const { nodes, ports } = inventory;
  const indexOf = new Map(ports.map((port, index) => [port, index]));
  const texts = columns.flatMap(({ key, text }) =>
    text ? [[key, (port: PagePort) => printable(text(port))]] : []
  );
  return {
    columns: columns.map(({ key }) => key),
    nodes: pack<PageNode, NodeData>(nodes, {
      name: ({ index }) => labels[index].long,
      mapName: ({ index, source }) => source?.isSwitch ? labels[index].short : "",
      description: ({ name, source }) => printable(source?.description ?? name),
      mappedName: ({ name, source }) => source && name !== source.description ? printable(name) : "",
      guid: ({ source }) => source ? guidText(source.guid) : "",
      type: ({ source }) => source?.type ?? 0,
      portCount: ({ source }) => source?.portCount ?? 0,
      vendorId: ({ source }) => source?.vendorId ?? 0,
      deviceId: ({ source }) => source?.deviceId ?? 0,
      host: ({ host }) => printable(host ?? ""),
      isMissing: ({ isMissing }) => isMissing,
    }),
    ports: pack<PagePort, PortRecord>(ports, {
      nodeIndex: ({ node }) => node.index,
      peerIndex: ({ peer }) => peer ? indexOf.get(peer)! : -1,
      number: ({ number }) => number ?? 0,
      label: ({ label }) => printable(label ?? ""),
      lmc: ({ source }) => source?.lmc ?? 0,
      isMissing: ({ isMissing }) => isMissing,
    }),
    cells: pack(ports, Object.fromEntries(texts)),
    findings: marks.concerns.map((concern, index) => ({
      severity: diagnosis.findings[index].severity,
      nodeIndexes: concern.nodes.map((node) => node.index),
      portIndexes: concern.ports.map((port) => indexOf.get(port)!),
      relatedIndexes: concern.related.map((port) => indexOf.get(port)!),
    })),
  };
}
