import { numberedLines } from "../../base/files.ts";
import { guidOf, printable } from "../../base/text.ts";
import type { FabricNode } from "./topology.ts";

export const DEFAULT_NAME_MAP_PATH = "/etc/rdma/ib-node-name-map";

/** The names that a site gives its nodes, by node GUID. An empty map gives each node its own description. */
export class NameMap {
  constructor(readonly names: ReadonlyMap<bigint, string> = new Map()) {}

  /** Exactly as mapped or described, for JSON and other outputs that do their own escaping. */
  name(node: FabricNode): string {
    return this.names.get(node.guid) ?? node.description;
  }

  /** For a terminal, as the classic tools print it. */
  label(node: Pick<FabricNode, "guid" | "asciiDescription">): string {
    const mapped = this.names.size ? this.names.get(node.guid) : undefined;
    return mapped === undefined ? node.asciiDescription : printable(mapped);
  }
}

/** Lines of `GUID "name"`. A bad line goes to `warn`, and the rest still apply. The first name of a GUID wins. */
export function parseNameMap(text: string, source: string, warn: (message: string) => void): NameMap {
  const names = new Map<bigint, string>();
  for (const [raw, number] of numberedLines(text)) {
    const line = raw.trim();
    if (line === "" || line[0] === "#") continue;
    const [, first, rest] = /^([^\s"“#,;]*)[\s,;]*(.*)$/s.exec(line)!;
    const guid = guidOf(first);
    // Within quotes a `#` is part of the name. Word processors curl the quotes.
    const name = /^"([^"]*)|^“([^”"]*)/.exec(rest)?.slice(1).join("") ?? rest.split("#")[0].trim();
    if (guid === undefined || name === "") {
      warn(
        `${source} line ${number} is ignored: expected a GUID and a name, as in 0x0002c90300a1b2c3 "leaf 1"`,
      );
    } else if (!names.has(guid)) names.set(guid, name);
  }
  return new NameMap(names);
}
