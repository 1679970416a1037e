/** The rate that a plan states for a cable. */
import { gbpsIn } from "../../diagnosis/expected_ports.ts";
import { SPEEDS, WIDTHS } from "../topology/link.ts";

/** The least that a cable may have, of all of it and of each lane. */
export interface StatedRate {
  readonly gbps?: number;
  readonly lanes?: number;
  readonly laneGbps?: number;
}

/** No cable has a higher rate than twelve lanes of XDR, so a higher figure is in some other unit. */
export const MAX_GBPS = 2400;

function partOf(word: string): StatedRate | undefined {
  const width = WIDTHS.find(({ lanes }) => word === `${lanes}X`);
  const speed = SPEEDS.find(({ name }) => word === name);
  if (width) return { lanes: width.lanes };
  if (speed) return { laneGbps: speed.laneGbps };
  if (/^(IB|INFINIBAND|AUTO|ANY)$/.test(word)) return {};
  // As in HDR100 and NDR200.
  const gbps = gbpsIn(word.replace(/^[A-Z]DR/, ""));
  return gbps && gbps <= MAX_GBPS ? { gbps } : undefined;
}

/** Reads `400G`, `400 Gb/s`, `NDR`, `4X NDR` or `NDR200`. Undefined if a word is none of those. */
export function parseStatedRate(text: string): StatedRate | undefined {
  const words = text.toUpperCase().replace(/(?<=\d) ?G(B(IT)?(PS|\/S(EC)?)?)?\b/g, "G").replace(
    /\b(\d+)X(?=[A-Z])/,
    "$1X ",
  )
    .split(/[\s()/_-]+/).filter(Boolean);
  const parts = words.map(partOf);
  return parts.includes(undefined) ? undefined : Object.assign({}, ...parts);
}
