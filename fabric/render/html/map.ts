/** The map. Sound cables are bundled and hosts are counted, so that only what is wrong is drawn singly. */
import { counted } from "../../../base/text.ts";
import { isFault } from "../../check/finding.ts";
import { isHost } from "../../topology/hosts.ts";
import { neighbours } from "../../topology/tiers.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { linksAmong } from "../../topology/topology.ts";
import { type Block, type Box, type Layout, MAP_WIDTH } from "./layout.ts";
import type { Marks } from "./marks.ts";
import { type Markup, markup } from "./markup.ts";

const TIER_NAMES = ["Leaf", "Spine", "Core"];
/** Numbers beyond these would hide the map. */
const MOST_BADGES = 40;
const STUB = 24;
const BADGE_ROOM = 19;

interface Point {
  readonly x: number;
  readonly y: number;
}

interface Stroke {
  readonly path: Markup;
  /** Where a badge can go, from 0 to 1 along it. */
  at(part: number): Point;
}

/** Between facing edges, or as an arc between boxes that stand side by side. */
function strokeBetween(a: Box, b: Box): Stroke {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const isLevel = upper.y + upper.height > lower.y;
  const from = { x: upper.x + upper.width / 2, y: isLevel ? upper.y : upper.y + upper.height };
  const to = { x: lower.x + lower.width / 2, y: lower.y };
  const bend = { x: (from.x + to.x) / 2, y: isLevel ? from.y - 40 : (from.y + to.y) / 2 };
  const along = (axis: keyof Point, t: number): number =>
    (1 - t) ** 2 * from[axis] + 2 * t * (1 - t) * bend[axis] + t ** 2 * to[axis];
  return {
    path: markup`M${from.x} ${from.y}Q${bend.x} ${bend.y} ${to.x} ${to.y}`,
    at: (t) => ({ x: along("x", t), y: along("y", t) }),
  };
}

/** For a cable that leads to a host, or to nothing that answers. */
function stubBelow(box: Box, block: Block, { number, node }: FabricPort): Stroke {
  const x = box.x + box.width * number / (node.portCount + 1);
  const y = block.y + block.height + STUB;
  return { path: markup`M${x} ${box.y + box.height}V${y}`, at: (t) => ({ x: x + 80 * (t - 0.5), y }) };
}

function cut(text: string, room: number): string {
  const characters = [...text];
  const most = Math.floor(room / 6.2);
  return characters.length > most ? "…" + characters.slice(1 - most).join("") : text;
}

function hostCount(nodes: readonly FabricNode[]): number {
  return nodes.flatMap(neighbours).filter(isHost).length;
}

export class FabricMap {
  readonly #badges = new Map<number, Point>();

  /** `indexOf` gives a node's place in the page's data. */
  constructor(
    readonly layout: Layout,
    readonly marks: Marks,
    readonly nameOf: (node: FabricNode) => string,
    readonly indexOf: ReadonlyMap<FabricNode, number>,
  ) {}

  draw(): Markup {
    const { height, tiers, blocks, boxOf } = this.layout;
    const switches = [...boxOf.keys()];
    const links = linksAmong(switches);
    const firstEnds = new Set(links);
    const ends = switches.flatMap((node) => node.externalPorts)
      .filter((port) => firstEnds.has(port) || !port.peer?.node.isSwitch);
    const tierLabels = tiers.map(({ tier, y, count }) =>
      markup`<text class="tier" x="0" y="${y + 14}">${TIER_NAMES[tier] ?? `Tier ${tier + 1}`}</text>
<text class="count" x="0" y="${y + 30}">${count}</text>`
    );
    return markup`<svg id="map" viewBox="0 0 ${MAP_WIDTH} ${height}" aria-label="The switches, tier by tier">
${tierLabels}${this.#bundles(links)}${blocks.map((block) => this.#frame(block))}
<path id="cables"/>${this.#faults(ends)}${
      switches.map((node) => this.#switch(node))
    }${this.#badgeMarkup()}</svg>`;
  }

  #bundles(links: readonly FabricPort[]): Markup {
    const { blockOf } = this.layout;
    const bundles = new Map<string, { a: Block; b: Block; count: number }>();
    for (const { node, peer } of links) {
      const a = blockOf.get(node)!;
      const b = blockOf.get(peer!.node)!;
      const key = [`${a.x},${a.y}`, `${b.x},${b.y}`].sort().join();
      bundles.set(key, { a, b, count: 1 + (bundles.get(key)?.count ?? 0) });
    }
    const faintness = Math.max(0.15, Math.min(0.6, 6 / Math.sqrt(bundles.size)));
    const paths = Array.from(
      bundles.values(),
      ({ a, b, count }) =>
        markup`<path d="${strokeBetween(a, b).path}" stroke-width="${
          Math.min(5, 1 + Math.log2(count) / 2)
        }"/>`,
    );
    return markup`<g class="bundles" stroke-opacity="${faintness.toFixed(2)}">${paths}</g>`;
  }

  /** Advice may concern every cable, so it is drawn only when it is asked for. */
  #faults(ends: readonly FabricPort[]): Markup[] {
    const { marks, layout: { boxOf, blockOf } } = this;
    return ends.flatMap((port) => {
      const found = marks.ofPort(port).filter((index) => isFault(marks.findings[index]));
      if (found.length === 0) return [];
      const { node, peer } = port;
      const box = boxOf.get(node)!;
      const far = peer && peer.node !== node && boxOf.get(peer.node);
      const stroke = far ? strokeBetween(box, far) : stubBelow(box, blockOf.get(node)!, port);
      for (const index of found) this.#placeBadge(index, stroke.at);
      const title = `${this.nameOf(node)} port ${port.number}` +
        (peer ? ` to ${this.nameOf(peer.node)} port ${peer.number}` : "");
      return markup`<path class="fault ${marks.severity(found)}" data-finding="${found[0]}" d="${stroke.path}"
><title>${title}</title></path>`;
    });
  }

  #frame({ shape, members, x, y, width, height }: Block): Markup | undefined {
    if (shape !== "grid") return undefined;
    const hosts = hostCount(members);
    const more = members.length > 1 ? ` +${members.length - 1}` : "";
    return markup`<g class="group"><rect x="${x}" y="${y}" width="${width}" height="${height}" rx="3"/>
<text transform="translate(${x + 10} ${y + height - 4}) rotate(-90)">${
      cut(this.nameOf(members[0]) + more, height)
    }</text>
${hosts > 0 && markup`<text class="hosts" x="${x + width / 2}" y="${y + height + 11}">${hosts}</text>`}</g>`;
  }

  #switch(node: FabricNode): Markup {
    const { marks } = this;
    const { shape } = this.layout.blockOf.get(node)!;
    const { x, y, width, height } = this.layout.boxOf.get(node)!;
    const middle = x + width / 2;
    const name = this.nameOf(node);
    const hosts = hostCount([node]);
    const own = marks.ofNode(node);
    const faults = (indexes: readonly number[]): number[] =>
      indexes.filter((index) => isFault(marks.findings[index]));
    for (const index of faults(own)) this.#placeBadge(index, (t) => ({ x: x + width + 80 * (t - 0.5), y }));
    const severity = marks.severity(
      faults([...own, ...node.externalPorts.flatMap((port) => marks.ofPort(port))]),
    );
    const label = shape === "wide"
      ? markup`<text class="name ${7.5 * name.length < width && "short"}" x="${middle}" y="${
        y + (hosts ? 17 : 24)
      }">${cut(name, width)}</text>
${hosts > 0 && markup`<text class="hosts" x="${middle}" y="${y + 32}">${counted(hosts, "host")}</text>`}`
      : shape === "tall" &&
        markup`<text transform="translate(${middle + 4} ${y + height - 20}) rotate(-90)">${
          cut(name, height - 22)
        }</text>
${hosts > 0 && markup`<text class="hosts" x="${middle}" y="${y + height - 5}">${hosts}</text>`}`;
    return markup`<g class="switch ${shape} ${severity}" data-node="${this.indexOf.get(node)}"
><title>${name}${hosts > 0 && `, ${counted(hosts, "host")}`}</title
><rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${shape === "grid" ? 2 : 4}"/>${label}</g>`;
  }

  /** Once for each finding, at the first of a few spots that is free. */
  #placeBadge(index: number, at: Stroke["at"]): void {
    if (index >= MOST_BADGES || this.#badges.has(index)) return;
    const isFree = ({ x, y }: Point): boolean =>
      [...this.#badges.values()].every((other) => Math.hypot(other.x - x, other.y - y) >= BADGE_ROOM);
    const spots = [0.5, 0.25, 0.75, 0, 1].map(at);
    this.#badges.set(index, spots.find(isFree) ?? spots[0]);
  }

  #badgeMarkup(): Markup[] {
    return Array.from(this.#badges, ([index, { x, y }]) => {
      const { severity, title } = this.marks.findings[index];
      return markup`<g class="badge ${severity}" data-finding="${index}" transform="translate(${x} ${y})"
><title>${title}</title><circle r="9"/><text y="4">${index + 1}</text></g>`;
    });
  }
}
