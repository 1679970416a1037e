/** The map. Healthy cables are bundled and hosts are counted, so that only what is wrong is drawn singly. */
import { distinct } from "../../../base/collections.ts";
import { counted } from "../../../base/text.ts";
import { isHost } from "../../topology/roles.ts";
import { isFault } from "../../../diagnosis/severity.ts";
import type { Finding } from "../../check/finding.ts";
import { findingId, nodeId } from "./anchors.ts";
import { Badges } from "./badges.ts";
import { cableEndsOf, type PageNode, type PagePort } from "./inventory.ts";
import { layOut, MAP_WIDTH, type MapBlock, type MapBox, type MapLayout } from "./layout.ts";
import { type Markup, markup } from "./markup.ts";
import type { PageModel } from "./model.ts";
import { spotsAbove, type Stroke, strokeBetween, stubBelow } from "./strokes.ts";

const TIER_NAMES = ["Leaf", "Spine", "Core"];
/** A number is tried at so many of its finding's cables. */
const MOST_TRIES = 8;
/** Beyond this, their lines are thinner. */
const MANY_FAULTS = 40;

function cut(text: string, room: number): string {
  const characters = [...text];
  const most = Math.floor(room / 6.2);
  return characters.length > most ? "…" + characters.slice(1 - most).join("") : text;
}

function hostCount(nodes: readonly PageNode[]): number {
  return nodes.flatMap(({ ports }) => ports).filter(({ source }) => source?.peer && isHost(source.peer.node))
    .length;
}

function wideText({ x, y, width }: MapBox, name: string, note: string | false): Markup {
  const middle = x + width / 2;
  const isShort = 7.5 * name.length < width;
  return markup`<text class="name ${isShort && "short"}" x="${middle}" y="${y + (note ? 17 : 24)}"
>${cut(name, width)}</text>${note && markup`<text class="hosts" x="${middle}" y="${y + 32}">${note}</text>`}`;
}

function tallText({ x, y, width, height }: MapBox, name: string, hosts: number): Markup {
  const middle = x + width / 2;
  const bottom = y + height;
  return markup`<text transform="translate(${middle + 4} ${bottom - 20}) rotate(-90)"
>${cut(name, height - 22)}</text>${
    hosts > 0 && markup`<text class="hosts" x="${middle}" y="${bottom - 5}">${hosts}</text>`
  }`;
}

export class FabricMap {
  readonly #layout: MapLayout;
  readonly #badges: Badges;

  constructor(readonly model: PageModel) {
    this.#layout = layOut(model.inventory.tiers(), (node) => this.#nameOf(node));
    this.#badges = new Badges(this.#layout);
  }

  draw(): Markup {
    const { height, tiers, blocks, boxOf } = this.#layout;
    const { inventory: { ports }, marks } = this.model;
    if (boxOf.size === 0) return markup`<p>This fabric has no switch.</p>`;
    const tierLabels = tiers.map(({ tier, y, count }) =>
      markup`<text class="tier" data-top="${y}" x="0" y="${y + 14}">${
        TIER_NAMES[tier] ?? `Tier ${tier + 1}`
      }</text>
<text class="count" x="0" y="${y + 30}">${count}</text>`
    );
    const unexplained = ports.filter((port) => port.isMissing && !marks.worstFault([port]));
    const faults = marks.findings.flatMap((finding, index) => this.#fault(finding, index) ?? []);
    const overflow = this.#badges.hasOverflow &&
      markup`<text x="0" y="${
        height + 16
      }">These findings do not fit beside their cables. Choose one to see where it is.</text>`;
    // Numbers come after all the lines, so that none is crossed out.
    return markup`<div class="scroll"><svg id="map" viewBox="0 0 ${MAP_WIDTH} ${this.#badges.height}"
aria-label="The switches, tier by tier">${tierLabels}${this.#bundles()}${
      blocks.map((block) => this.#frame(block))
    }
<g class="overview ${faults.length > MANY_FAULTS && "crowded"}"><g class="fault advice">${
      this.#cables(unexplained)
    }</g>${faults.map(({ lines }) => lines).reverse()}</g>
<g id="chosen-cables"></g>${Array.from(boxOf.keys(), (node) => this.#switch(node))}
<g class="overview">${overflow}${faults.map(({ badge }) => badge)}</g><g id="chosen-names"></g></svg></div>`;
  }

  #nameOf({ index }: PageNode): string {
    return this.model.labels[index].short;
  }

  #bundles(): Markup {
    const { blockOf } = this.#layout;
    const links = cableEndsOf([...blockOf.keys()].flatMap(({ ports }) => ports))
      .filter(({ peer, isMissing }) => peer && !isMissing && blockOf.has(peer.node));
    const blocksAt = (
      { node, peer }: PagePort,
    ): [MapBlock, MapBlock] => [blockOf.get(node)!, blockOf.get(peer!.node)!];
    const bundles = Map.groupBy(links, (link) => blocksAt(link).map(({ x, y }) => `${x},${y}`).sort().join());
    const faintness = Math.max(0.15, Math.min(0.6, 6 / Math.sqrt(bundles.size)));
    const paths = Array.from(bundles.values(), (bundle) => {
      const width = Math.min(5, 1 + Math.log2(bundle.length) / 2);
      return markup`<path d="${strokeBetween(...blocksAt(bundle[0])).path}" stroke-width="${width}"/>`;
    });
    return markup`<g class="bundles" stroke-opacity="${faintness.toFixed(2)}">${paths}</g>`;
  }

  /** A cable with no switch at either end has none. */
  #strokeOf(port: PagePort): Stroke | undefined {
    const { boxOf, blockOf } = this.#layout;
    const [near, far] = [port, port.peer].filter((end) => end && boxOf.has(end.node));
    if (!near) return undefined;
    const box = boxOf.get(near.node)!;
    if (far && far.node !== near.node) return strokeBetween(box, boxOf.get(far.node)!);
    const part = (near.number ?? 0) / (near.node.source!.portCount + 1);
    return stubBelow(box, blockOf.get(near.node)!, Math.min(1, part));
  }

  /** One path for the cables that are there, and one for those that are missing. */
  #cables(ports: readonly PagePort[]): Markup[] {
    return Array.from(
      Map.groupBy(cableEndsOf(ports), ({ isMissing }) => isMissing),
      ([isMissing, cables]) => {
        const paths = distinct(cables.map((cable) => this.#strokeOf(cable)?.path.source));
        return markup`<path class="${isMissing && "missing"}" d="${paths}"/>`;
      },
    );
  }

  /** Advice may concern every cable, so it is drawn only when it is asked for. */
  #fault(finding: Finding, index: number): { lines: Markup; badge: Markup } | undefined {
    if (!isFault(finding)) return undefined;
    const { boxOf, blockOf } = this.#layout;
    const { nodes, ports } = this.model.marks.concerns[index];
    const switches = nodes.filter((node) => boxOf.has(node));
    const spots = [
      ...switches.slice(0, MOST_TRIES).flatMap((node) => spotsAbove(boxOf.get(node)!, blockOf.get(node)!)),
      ...cableEndsOf(ports).slice(0, MOST_TRIES).flatMap((cable) => this.#strokeOf(cable)?.spots ?? []),
    ];
    if (spots.length === 0) return undefined;
    const number = String(index + 1);
    const { x, y, width, height } = this.#badges.place(number, spots);
    // The list of findings has the same links, so these take no turn of the Tab key.
    const link = (kind: string, content: Markup | Markup[]): Markup =>
      markup`<a class="${kind} ${finding.severity}" href="#${findingId(index)}" tabindex="-1"
><title>${number}: ${finding.title}</title>${content}</a>`;
    const badge = markup`<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${height / 2}"
/><text x="${x + width / 2}" y="${y + 13}">${number}</text>`;
    return { lines: link("fault", this.#cables(ports)), badge: link("badge", badge) };
  }

  #frame({ shape, members, x, y, width, height }: MapBlock): Markup | undefined {
    if (shape !== "grid") return undefined;
    const hosts = hostCount(members);
    const more = members.length > 1 ? ` +${members.length - 1}` : "";
    return markup`<g class="group"><rect x="${x}" y="${y}" width="${width}" height="${height}" rx="3"/>
<text transform="translate(${x + 10} ${y + height - 4}) rotate(-90)">${
      cut(this.#nameOf(members[0]) + more, height)
    }</text>
${hosts > 0 && markup`<text class="hosts" x="${x + width / 2}" y="${y + height + 11}">${hosts}</text>`}</g>`;
  }

  #switch(node: PageNode): Markup {
    const { shape } = this.#layout.blockOf.get(node)!;
    const box = this.#layout.boxOf.get(node)!;
    const { x, y, width, height } = box;
    const name = this.#nameOf(node);
    const hosts = hostCount([node]);
    const note = node.isMissing ? "missing" : hosts > 0 && counted(hosts, "host");
    const severity = this.model.marks.worstFault([node, ...node.ports])?.severity;
    const classes = ["switch", shape, severity, node.isMissing && "missing"].filter(Boolean).join(" ");
    const text = shape === "wide"
      ? wideText(box, name, note)
      : shape === "tall" && tallText(box, name, hosts);
    return markup`<a class="${classes}" href="#${nodeId(node)}"><title>${name}${note && `, ${note}`}</title
><rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${shape === "grid" ? 2 : 4}"/>${text}</a>`;
  }
}
