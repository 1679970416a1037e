import { numberedLines } from "../../base/files.ts";
import { guidOf, guidText, printable } from "../../base/text.ts";
import type { AnonymousKey } from "./anonymous_key.ts";
import { type Description, parseDescription } from "../topology/description.ts";
import { labelOf } from "./port_labels.ts";
import type { FabricNode, FabricPort } from "../topology/topology.ts";

export const DEFAULT_NAME_MAP_PATH = "/etc/rdma/ib-node-name-map";

/**
 * The names that a site gives its nodes, by node GUID, and the one way in which messages name a node, a port or a
 * link. An empty map gives each node its own description.
 */
export class NameMap {
  /** With a `key`, what an anonymized snapshot calls a node can be typed for it too. */
  constructor(readonly names: ReadonlyMap<bigint, string> = new Map(), readonly key?: AnonymousKey) {}

  /** The GUID that a typed one stands for. */
  realGuid(typed: bigint): bigint {
    return this.key?.realGuids.get(typed) ?? typed;
  }

  /** Exactly as mapped or described, for JSON and other outputs that do their own escaping. */
  name(node: FabricNode): string {
    return this.#mapped(node) ?? node.description;
  }

  /** The host that an adapter's name tells, without its domain. */
  host(node: FabricNode): string | undefined {
    return this.parts(node).host;
  }

  /** That name, taken apart. */
  parts(node: FabricNode): Description {
    const mapped = this.#mapped(node);
    return mapped === undefined ? node.parts : parseDescription(mapped);
  }

  /** To look up a GUID is slow, even in an empty map. */
  #mapped({ guid }: Pick<FabricNode, "guid">): string | undefined {
    return this.names.size ? this.names.get(guid) : undefined;
  }

  /** Whether nobody has named it. Not every maker's text is known, but one that several switches share is no name. */
  hasFactoryName(node: FabricNode): boolean {
    return this.parts(node).isFactory || (node.sharesDescription && !this.names.has(node.guid));
  }

  /** All that may be typed for the node. */
  allNames(node: FabricNode): string[] {
    const others = [this.names.get(node.guid), this.key?.anonymousNames.get(node.guid)];
    return [node.description, ...others.filter((name) => name !== undefined)];
  }

  /** For a terminal, as the classic tools print it. */
  label(node: Pick<FabricNode, "guid" | "asciiDescription">): string {
    const mapped = this.#mapped(node);
    return mapped === undefined ? node.asciiDescription : printable(mapped);
  }

  /** `"leaf-1"`, or the GUID of a node that gave no name. A factory name, which many switches share, gets the GUID too. */
  node(node: FabricNode): string {
    const label = this.label(node);
    if (!label) return guidText(node.guid);
    return node.isSwitch && this.hasFactoryName(node) ? this.place(node) : `"${label}"`;
  }

  /** `"leaf-1" port 3`. */
  port(port: FabricPort): string {
    return `${this.node(port.node)} ${portText(port.node, port.number)}`;
  }

  /** `"leaf-1" (0x0000000000000a00) port 3`. */
  place(node: FabricNode, port?: number): string {
    const named = `"${this.label(node)}" (${guidText(node.guid)})`;
    return port === undefined ? named : `${named} ${portText(node, port)}`;
  }

  /** `between "leaf-1" port 3 and "gpu-07 mlx5_0" port 1`, or `at "leaf-1" port 3` if the far end is unknown. */
  between(port: FabricPort): string {
    return port.peer ? `between ${this.port(port)} and ${this.port(port.peer)}` : `at ${this.port(port)}`;
  }

  /** Both ends of a link, each as {@link place} gives it. */
  link(port: FabricPort): string {
    return port.ends.map(({ node, number }) => this.place(node, number)).join(" <-> ");
  }
}

/** `port 34`, `port 34 [1/17/2]` where the label differs from the number, or `plane 2`. */
function portText(node: FabricNode, number: number): string {
  const port = node.ports[number];
  if (port && port.planes.length > 1) return `plane ${number}`;
  const label = (port && labelOf(port)) ?? String(number);
  return label === String(number) ? `port ${number}` : `port ${number} [${printable(label)}]`;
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
