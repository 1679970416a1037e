/** What the page's script needs. page/data.js unpacks it. */
import { distinct } from "../../../base/collections.ts";
import { guidText, printable } from "../../../base/text.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { aliasesOf } from "../../naming/hosts.ts";
import { foldName } from "../../topology/description.ts";
import type { Column } from "./columns.ts";
import type { PageNode, PagePort } from "./inventory.ts";
import type { PageModel } from "./model.ts";

type Value = string | number | boolean;
type Fields<T> = Readonly<Record<string, (item: T) => Value>>;

/** Records, field by field. Most say the same few things, so a field lists its values once, and each run of them. */
function pack<T>(items: readonly T[], fields: Fields<T>): Json {
  return Object.fromEntries(
    Object.entries(fields).map(([name, valueOf]) => {
      const places = new Map<Value, number>();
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

/** What the commands would take for the node, apart from what the page calls it. One a line. */
function aliasText({ name, source }: PageNode, label: string): string {
  const written = [name, source?.description ?? name].map(printable);
  const aliases = distinct(written.flatMap((text) => aliasesOf(text, source?.isSwitch ?? false)));
  return aliases.filter((alias) => alias !== foldName(label)).join("\n");
}

export function pageData(
  { diagnosis, inventory, marks, labels }: PageModel,
  columns: readonly Column[],
): Json {
  const { nodes, ports } = inventory;
  const indexOf = new Map(ports.map((port, index) => [port, index]));
  const texts = columns.flatMap(({ key, text }) =>
    text ? [[key, (port: PagePort) => printable(text(port))]] : []
  );
  return {
    columns: columns.map(({ key }) => key),
    nodes: pack(nodes, {
      name: ({ index }) => labels[index].long,
      mapName: ({ index, source }) => source?.isSwitch ? labels[index].short : "",
      aliases: (node) => aliasText(node, labels[node.index].long),
      guid: ({ source }) => source ? guidText(source.guid) : "",
      host: ({ host }) => printable(host ?? ""),
      isMissing: ({ isMissing }) => isMissing,
    }),
    ports: pack(ports, {
      ...Object.fromEntries(texts),
      nodeIndex: ({ node }) => node.index,
      peerIndex: ({ peer }) => peer ? indexOf.get(peer)! : -1,
      lidCount: ({ source }) => source?.lids.length ?? 0,
      isMissing: ({ isMissing }) => isMissing,
    }),
    findings: marks.concerns.map((concern, index) => ({
      severity: diagnosis.findings[index].severity,
      nodeIndexes: concern.nodes.map((node) => node.index),
      portIndexes: concern.ports.map((port) => indexOf.get(port)!),
    })),
  };
}
