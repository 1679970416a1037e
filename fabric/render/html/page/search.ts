/** Finds rows: those of what the text names, as the commands read it, or else those that hold all of its words. */
import { InputError } from "../../../../base/errors.ts";
import { AmbiguousTargetError } from "../../../naming/target_lists.ts";
import { foldName } from "../../../topology/description.ts";
import type { ShownFabric, ShownPort } from "./data.ts";
import { RowResolver } from "./resolver.ts";

export interface Matches {
  readonly ports: readonly ShownPort[];
  /** What a command would say of the text: that it is ambiguous, or names something that the fabric lacks. */
  readonly complaint?: string;
}

/** A small number is a whole word, so that port 7 is not found in every GUID. */
function wordsOf(text: string): string[] {
  return foldName(text).replace(/["“”…]/g, "").split(" ").filter(Boolean).map((word) => {
    if (/^[1-9]\d{0,2}$/.test(word)) return ` ${word} `;
    return /^([0-9a-f]{2,4}:)+[0-9a-f]*$/.test(word) ? word.replaceAll(":", "") : word.replace(/^0x0*/, "");
  });
}

export class PortSearch {
  readonly #resolver: RowResolver;
  readonly #texts = new Map<ShownPort, string>();

  constructor(readonly fabric: ShownFabric) {
    this.#resolver = new RowResolver(fabric);
  }

  find(typed: string): Matches {
    // Only the page tells namesakes apart by the ends of their GUIDs, as in `switch …3786b2`.
    const namesake = typed.includes("…") &&
      this.fabric.nodes.find(({ name, mapName }) => [name, mapName].map(foldName).includes(foldName(typed)));
    if (namesake) return { ports: namesake.ports };
    const resolver = this.#resolver;
    try {
      const { found, unknown } = resolver.some(typed);
      // Two names with a space between them are the link that joins them, if there is one.
      const between = found.length > 1 && /^[^\s,]+\s+[^\s,]+$/.test(typed.trim())
        ? this.#withWords(typed)
        : [];
      if (between.length) return { ports: between };
      const complaint = unknown.length ? resolver.unknownError(unknown).message : undefined;
      return { ports: found.flatMap((target) => resolver.rowsOf(target)), complaint };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      const complaint = error.message;
      if (error instanceof AmbiguousTargetError) {
        return { ports: error.candidates.flatMap((target) => resolver.rowsOf(target)), complaint };
      }
      const ports = this.#withWords(typed);
      return ports.length ? { ports } : { ports, complaint };
    }
  }

  #withWords(typed: string): ShownPort[] {
    const words = wordsOf(typed);
    return this.fabric.ports.filter((port) => words.every((word) => this.#textOf(port).includes(word)));
  }

  #textOf(port: ShownPort): string {
    if (!this.#texts.has(port)) {
      const { node, peer, cells } = port;
      const text = [node.name, node.mapName, node.guid, peer?.node.name, ...Object.values(cells)].join(" ");
      this.#texts.set(port, ` ${foldName(text)} `);
    }
    return this.#texts.get(port)!;
  }
}
