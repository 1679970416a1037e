/** The one module that uses picocolors. */
import picocolors from "picocolors";
import type { Output } from "./output.ts";

export type Colors = Record<
  "bold" | "dim" | "inverse" | "red" | "yellow" | "green" | "cyan",
  (text: string) => string
>;

/** Functions that colour text for a terminal, and leave it alone elsewhere or under `NO_COLOR`. */
export function colorsFor(out: Output): Colors {
  return picocolors.createColors(
    out.isTerminal && !Deno.env.get("NO_COLOR") && Deno.env.get("TERM") !== "dumb",
  );
}
