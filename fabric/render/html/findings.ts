/** The list of findings, which is also the work list that is printed. */
import { distinct } from "../../../base/collections.ts";
import { sortedByName } from "../../../base/lists.ts";
import { guidText, printable } from "../../../base/text.ts";
import { type End, type Finding, isPort, type Link, type Measurement } from "../../check/finding.ts";
import { affectedBy } from "../../monitor/affected.ts";
import type { NameMap } from "../../naming/name_map.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { findingId, nodeId } from "./anchors.ts";
import { portNumberText } from "./columns.ts";
import { isCable, isOnlyNamed, type PageNode, type PagePort } from "./inventory.ts";
import type { Concern } from "./marks.ts";
import { definition, type Markup, markup } from "./markup.ts";
import type { PageModel } from "./model.ts";
import { drawTree } from "./tree.ts";

/** Longer lists are folded. */
const MOST_LINES = 6;
/** The evidence has most of them in words. */
const MOST_FIGURES = 1;
/** The rails of more hosts than this would bury the finding. */
const MOST_HOSTS = 4;
const MISSING = markup` <span class="tag">missing</span>`;

function folded(lines: readonly Markup[], most = MOST_LINES): readonly Markup[] {
  if (lines.length <= most + 1) return lines;
  const rest = lines.slice(most).map((line) => markup`<div>${line}</div>`);
  const more = markup`<details class="more"><summary>and ${rest.length} more</summary>${rest}</details>`;
  return [...lines.slice(0, most), more];
}

/** `port 3`, as titles spell it. */
function portWords(end: End, names: NameMap): string {
  if (isPort(end)) return names.port(end).slice(names.node(end.node).length).trim();
  const port = end.label ?? end.port;
  return port === undefined ? "" : `port ${port}`;
}

/** `effective BER` for `effectiveBer`. */
function figureName(name: string): string {
  return name.replace(/(?<=[a-z])[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)
    .replace(/\b(ber|fec|guid|lid|mtu|vl)(?=s?\b)/g, (acronym) => acronym.toUpperCase());
}

/** A bit error rate needs its exponent, and a counter all of its digits. */
function figureText(figure: number | bigint, unit: string | undefined): string {
  const number = Number(figure);
  let text = String(figure);
  if (!Number.isInteger(number)) {
    const rounded = Number(number.toPrecision(4));
    text = Math.abs(rounded) < 1e-3 ? rounded.toExponential() : String(rounded);
  }
  return unit ? `${text} ${unit}` : text;
}

export class FindingList {
  readonly #adaptersByHost: ReadonlyMap<string | undefined, readonly PageNode[]>;

  constructor(readonly model: PageModel) {
    this.#adaptersByHost = Map.groupBy(model.inventory.nodes, ({ host }) => host);
  }

  draw(): Markup[] {
    return this.model.diagnosis.findings.map((finding, index) => this.#finding(finding, index));
  }

  #finding(finding: Finding, index: number): Markup {
    const { severity, title, check, evidence, measurements, action, commands } = finding;
    const rows = [
      definition("Where", folded(this.#places(finding))),
      definition(
        "Congestion",
        finding.trees?.map((tree) => drawTree(tree, (port) => this.#port(port))) ?? [],
      ),
      definition("Rails", this.#rails(this.model.marks.concerns[index])),
      definition("Evidence", evidence),
      definition(
        "Figures",
        folded(measurements.map((measurement) => this.#measurement(measurement)), MOST_FIGURES),
      ),
      definition("What to do", [
        action,
        ...commands.map((line) => markup`<code class="command">${line}</code>`),
      ]),
    ];
    const id = findingId(index);
    return markup`<details class="finding ${severity}" id="${id}"${index === 0 && " open"}>
<summary><span class="number">${index + 1}</span><span class="severity">${severity}</span
><span class="title">${title}</span><span class="check">${check}</span
><a class="button show" href="#${id}" aria-label="Show finding ${index + 1}">Show</a></summary>
<dl>${rows}</dl></details>`;
  }

  /** The links of a tree are drawn, so only its root is listed. */
  #places(finding: Finding): Markup[] {
    const { nodes, links } = finding.traits.isNamedBy === "root" ? affectedBy(finding) : finding;
    const named = nodes.map((node) => this.model.inventory.nodeOf(node));
    return [
      ...named.map((node) => markup`${this.#nodeWithGuid(node)}${node.isMissing && MISSING}`),
      ...links.map((link) => this.#link(link)),
    ];
  }

  #node(node: PageNode): Markup {
    return markup`<a href="#${nodeId(node)}">${this.model.labels[node.index].long}</a>`;
  }

  #nodeWithGuid(node: PageNode): Markup {
    return markup`${this.#node(node)}${node.source && markup` <code>${guidText(node.source.guid)}</code>`}`;
  }

  #port(port: FabricPort): Markup {
    const { inventory, diagnosis } = this.model;
    return markup`${this.#node(inventory.nodeAt(port))} ${portWords(port, diagnosis.evidence.names)}`;
  }

  #link(link: Link): Markup {
    const { inventory, diagnosis } = this.model;
    const end = (end: End): Markup => {
      if (!isPort(end) && end.isOneOfSeveral) return markup`${printable(end.name)}`;
      return markup`${this.#nodeWithGuid(inventory.nodeAt(end))} ${portWords(end, diagnosis.evidence.names)}`;
    };
    const { from, to, note } = link;
    const isMissing = isCable(link) && inventory.portOf(link).isMissing;
    return markup`${end(from)}${to && markup` ↔ ${end(to)}`}${isMissing && MISSING}${note && `: ${note}`}`;
  }

  /** Where each adapter of a host leads, if the finding is about more than one of its cables, or one that it lacks. */
  #rails({ nodes, ports }: Concern): Markup[] {
    const hosts = distinct([...nodes, ...ports.map(({ node }) => node)].flatMap(({ host }) => host ?? []));
    if (hosts.length > MOST_HOSTS) return [];
    return hosts.flatMap((host) => {
      const adapters = sortedByName(this.#adaptersByHost.get(host)!, ({ name }) => name);
      const rails = adapters.flatMap(({ ports }) => ports);
      const own = rails.filter((rail) => ports.includes(rail));
      const isAboutRails = adapters.length > 1 && (own.length !== 1 || own[0].isMissing);
      if (!isAboutRails) return [];
      return markup`<ul class="rails">${rails.map((rail) => this.#rail(rail, own.includes(rail)))}</ul>`;
    });
  }

  #rail({ node, peer, isMissing }: PagePort, isMarked: boolean): Markup {
    const { labels } = this.model;
    const number = peer && portNumberText(peer);
    const far = peer && ` → ${labels[peer.node.index].short}${number && ` port ${number}`}`;
    return markup`<li class="${isMarked && "marked"}">${labels[node.index].long}${far}${
      isMissing && MISSING
    }</li>`;
  }

  #measurement({ name, value, limit, unit, seconds, since, where }: Measurement): Markup {
    const { inventory, labels, diagnosis } = this.model;
    const words = [`${figureName(name)}:`, figureText(value, unit)];
    if (seconds !== undefined) words.push(`in ${figureText(seconds, "s")}`);
    if (since !== undefined) words.push(`since ${since}`);
    if (limit !== undefined) words.push(`against ${figureText(limit, unit)}`);
    if (where) {
      words.push(
        "at",
        isOnlyNamed(where) ? printable(where.name) : labels[inventory.nodeAt(where).index].long,
      );
    }
    if (where && !("isSwitch" in where)) words.push(portWords(where, diagnosis.evidence.names));
    return markup`${words.join(" ")}`;
  }
}
