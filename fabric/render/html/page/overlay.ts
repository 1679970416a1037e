/** Draws a selection on the map, in place of the faults: its own cables, and its hosts with all their rails. */
import type { ShownFabric, ShownFinding, ShownNode, ShownPort } from "./data.ts";
import { byId } from "./elements.ts";
import { type Boxes, hostBoxes } from "./host_boxes.ts";
import type { Selected } from "./selection.ts";
import { addShape, lineBetween, type Rectangle, stubOf } from "./shapes.ts";

const MOST_NAMES = 12;
const NAME_PITCH = 15;
/** Around the part of the map that a finding is about. */
const CROP_MARGIN = 34;

/** Where a name stands, and half its width. */
interface Callout {
  readonly x: number;
  readonly y: number;
  readonly half: number;
}

export class MapOverlay {
  readonly #map = byId<SVGSVGElement>("map");
  readonly #tierTops = Array.from(
    this.#map.querySelectorAll<SVGElement>(".tier"),
    ({ dataset }) => Number(dataset.top),
  );
  readonly #shapes = new Map<ShownNode, Element>();
  readonly #switchBoxes = new Map<ShownNode, Rectangle>();
  readonly size: { width: number; height: number; bottom: number };

  constructor({ nodes }: ShownFabric) {
    const nodesById = new Map(nodes.map((node) => [`#${node.id}`, node]));
    for (const shape of this.#map.querySelectorAll(".switch")) {
      const node = nodesById.get(shape.getAttribute("href")!)!;
      const rect = shape.querySelector("rect")!;
      const [x, y, width, height] = ["x", "y", "width", "height"].map((name) =>
        Number(rect.getAttribute(name))
      );
      this.#shapes.set(node, shape);
      this.#switchBoxes.set(node, { x, y, width, height });
    }
    const { width, height } = this.#map.viewBox.baseVal;
    const bottom = Math.max(...Array.from(this.#switchBoxes.values(), ({ y, height }) => y + height));
    this.size = { width, height, bottom };
  }

  /** With no selection, the map is as it was written. */
  draw(selection: Selected | undefined): void {
    const { nodes = [], cables = [], finding } = selection ?? {};
    byId("chosen-cables").replaceChildren();
    byId("chosen-names").replaceChildren();
    const ends = new Set([
      ...nodes,
      ...cables.flatMap(({ node, peer }) => peer ? [node, peer.node] : [node]),
    ]);
    const hosts = hostBoxes([...ends], this.#switchBoxes, this.size, byId("chosen-names"));
    const boxes = new Map([...this.#switchBoxes, ...hosts]);
    const rails = [...hosts.keys()].flatMap(({ ports }) => ports).filter(({ peer }) => peer);
    this.#drawCables(cables, rails, boxes, finding);
    const near = new Set([...ends, ...rails.map(({ peer }) => peer!.node)]);
    for (const [node, shape] of this.#shapes) {
      shape.classList.toggle("lit", ends.has(node));
      shape.classList.toggle("near", near.has(node));
      // The Tab key passes over the switches that a selection has faded or cropped away.
      if (selection && !near.has(node)) shape.setAttribute("tabindex", "-1");
      else shape.removeAttribute("tabindex");
    }
    const names = this.#nameSquares(ends.size <= MOST_NAMES ? [...ends] : nodes.slice(0, MOST_NAMES));
    this.#map.classList.toggle("selected", selection !== undefined);
    this.#map.style.setProperty("--chosen", `var(--${finding?.severity ?? "accent"})`);
    this.#frame(selection, [...near].flatMap((node) => boxes.get(node) ?? []), names);
  }

  /** Outlines the switches that a search found, or that lead to what it found. */
  markFound(ports: readonly ShownPort[]): void {
    const found = new Set(ports.map(({ node, peer }) => this.#shapes.has(node) ? node : peer?.node));
    for (const [node, shape] of this.#shapes) shape.classList.toggle("found", found.has(node));
  }

  /** Each once: the other rails beneath, then the healthy cables, and the worst fault on top. */
  #drawCables(
    cables: readonly ShownPort[],
    rails: readonly ShownPort[],
    boxes: Boxes,
    finding: ShownFinding | undefined,
  ): void {
    const drawn = new Set<ShownPort | undefined>();
    const chosen = new Set(cables);
    const rank = ({ findings }: ShownPort): number =>
      finding ? 0 : findings[0]?.number ?? Number.MAX_SAFE_INTEGER;
    for (const port of [...[...cables].sort((a, b) => rank(b) - rank(a)), ...rails]) {
      if (drawn.has(port) || drawn.has(port.peer)) continue;
      drawn.add(port);
      const ends = port.peer ? [port, port.peer] : [port];
      const [near, far] = ends.filter((end) => boxes.has(end.node));
      if (!near) continue;
      const box = boxes.get(near.node)!;
      const d = far && far.node !== near.node ? lineBetween(box, boxes.get(far.node)!) : stubOf(box, near);
      const severity = (finding ?? port.findings[0])?.severity ?? "plain";
      const classes = [chosen.has(port) ? `cable ${severity}` : "rail", port.isMissing ? "missing" : ""];
      const path = addShape(byId("chosen-cables"), "path", { d, class: classes.join(" ") });
      const title = ends.map((end) => `${end.node.name} port ${end.cells.port || "?"}`);
      addShape(path, "title", {}, title.join(" to "));
      if (!chosen.has(port)) byId("chosen-cables").prepend(path);
    }
  }

  /** A square has no room for its name, so that stands above it. Returns where the names are. */
  #nameSquares(nodes: readonly ShownNode[]): Callout[] {
    const taken: Callout[] = [];
    for (const node of nodes.filter((node) => this.#shapes.get(node)?.matches(".grid"))) {
      const box = this.#switchBoxes.get(node)!;
      const half = 4 * node.mapName.length;
      const x = Math.min(Math.max(box.x + box.width / 2, half), this.size.width - half);
      let y = box.y - 5;
      const covers = (other: Callout): boolean =>
        Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < NAME_PITCH;
      while (taken.some(covers)) y -= NAME_PITCH;
      taken.push({ x, y, half });
      addShape(byId("chosen-names"), "text", { x, y, class: "callout" }, node.mapName);
    }
    return taken;
  }

  /** A finding gets only the tiers that it is about, so that its text, its cables and its rows fit one screen. */
  #frame(selection: Selected | undefined, boxes: readonly Rectangle[], names: readonly Callout[]): void {
    const { width, height, bottom } = this.size;
    const isCropped = selection?.finding !== undefined && boxes.length > 0;
    const highest = Math.min(...boxes.map(({ y }) => y));
    const tierTop = this.#tierTops.findLast((y) => y <= highest)! - CROP_MARGIN;
    const top = Math.min(isCropped ? tierTop : 0, ...names.map(({ y }) => y - NAME_PITCH));
    const lowest = Math.max(
      isCropped ? 0 : bottom + CROP_MARGIN,
      ...boxes.map(({ y, height }) => y + height),
    );
    const end = selection ? lowest + CROP_MARGIN : height;
    this.#map.setAttribute("viewBox", `0 ${top} ${width} ${end - top}`);
    byId("map-section").classList.toggle("idle", selection?.finding !== undefined && boxes.length === 0);
    if (boxes.length) this.#scrollTo(boxes[0]);
  }

  /** On a narrow screen the map scrolls sideways. */
  #scrollTo({ x, width }: Rectangle): void {
    const scroller = this.#map.parentElement!;
    scroller.scrollLeft = (x + width / 2) / this.size.width * scroller.scrollWidth - scroller.clientWidth / 2;
  }
}
