/** HTML in which every value is text unless it is marked as markup. */
import { printable } from "../../../base/text.ts";

export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === "object") return content.map(render).join("");
  if (typeof content === "number") return String(Math.round(10 * content) / 10);
  return printable(content || "").replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A tag for templates. `false` and `undefined` leave nothing, and numbers keep one decimal. */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part + render(values[index])).join(""));
}

/** A term and its lines, for a `dl`. With no lines there is nothing. */
export function definition(term: string, lines: readonly (Markup | string)[]): Markup | false {
  return lines.length > 0 &&
    markup`<dt>${term}</dt><dd>${lines.map((line) => markup`<div>${line}</div>`)}</dd>`;
}

/** The row of a table's headings. */
export function tableHead(headings: readonly string[]): Markup {
  return markup`<thead><tr>${
    headings.map((heading) => markup`<th scope="col">${heading}</th>`)
  }</tr></thead>`;
}
