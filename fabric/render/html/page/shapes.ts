/** The shapes that the script adds to the map. */
import type { ShownPort } from "./data.ts";

const STUB_LENGTH = 24;

export type Rectangle = { x: number; y: number; width: number; height: number };

export function addShape(
  parent: Element,
  name: string,
  attributes: Readonly<Record<string, string | number>>,
  text = "",
): Element {
  const shape = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, String(value));
  shape.textContent = text;
  return parent.appendChild(shape);
}

/** Between facing edges, or as an arc between boxes that stand side by side. */
export function lineBetween(a: Rectangle, b: Rectangle): string {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const [from, to] = [upper, lower].map(({ x, width }) => x + width / 2);
  if (upper.y + upper.height <= lower.y) return `M${from} ${upper.y + upper.height}L${to} ${lower.y}`;
  return `M${from} ${upper.y}Q${(from + to) / 2} ${upper.y - 40} ${to} ${lower.y}`;
}

/** For a cable whose other end is not drawn. */
export function stubOf({ x, y, width, height }: Rectangle, port: ShownPort): string {
  const { ports } = port.node;
  return `M${x + width * (ports.indexOf(port) + 1) / (ports.length + 1)} ${y + height}v${STUB_LENGTH}`;
}
