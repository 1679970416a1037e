// The shapes that the script adds to the map.

const STUB_LENGTH = 24;

export function addShape(parent, name, attributes, text = "") {
  const shape = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

/** Between facing edges, or as an arc between boxes that stand side by side. */
export function lineBetween(a, b) {
  const [upper, lower] = a.y <= b.y ? [a, b] : [b, a];
  const [from, to] = [upper, lower].map(({ x, width }) => x + width / 2);
  if (upper.y + upper.height <= lower.y) return `M${from} ${upper.y + upper.height}L${to} ${lower.y}`;
  return `M${from} ${upper.y}Q${(from + to) / 2} ${upper.y - 40} ${to} ${lower.y}`;
}

/** For a cable whose other end is not drawn. */
export function stubOf({ x, y, width, height }, port) {
  const { ports } = port.node;
  return `M${x + width * (ports.indexOf(port) + 1) / (ports.length + 1)} ${y + height}v${STUB_LENGTH}`;
}
