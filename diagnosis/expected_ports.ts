/** The ports that `--expect` demands of a host, be it this machine or one that is seen in the fabric. */
import { InputError } from "../base/errors.ts";
import { expandHostlist } from "../base/lists.ts";

/** So many ports at so many Gb/s, or the one device or port that is named. Any rate meets 0 Gb/s. */
export interface Expectation {
  readonly count: number;
  readonly gbps: number;
  readonly name?: string;
}

const RATE = String.raw`(\d+(?:\.\d+)?)\s*(?:g|gb|gbps|gb/s)?`;
const ONLY_RATE = new RegExp(String.raw`^${RATE}$`, "i");
const COUNTED = new RegExp(String.raw`^([1-9]\d*)\s*[x×*]\s*${RATE}$`, "i");
const NAMED = new RegExp(String.raw`^([a-z][^\s=@]*)(?:\s*[=@]\s*${RATE})?$`, "i");

/** `mlx5_[0-3],mlx5_8/1`. A port may also be written `mlx5_8:1`, as NCCL and UCX take it. */
export function parsePortNames(text: string): string[] {
  return expandHostlist(text).map((name) => name.replace(/:(\d+)$/, "/$1"));
}

/** `8x400,2x200`, or `mlx5_[0-7]=400,mlx5_8/1`. */
export function parseExpectations(text: string): Expectation[] {
  return text.split(/[,+](?![^[]*\])/).flatMap((part) => {
    const [, count, gbps] = COUNTED.exec(part.trim()) ?? [];
    if (Number(gbps)) return { count: Number(count), gbps: Number(gbps) };
    const [, names, rate = "0"] = NAMED.exec(part.trim()) ?? [];
    if (names) return parsePortNames(names).map((name) => ({ count: 1, gbps: Number(rate), name }));
    throw new InputError(
      `expected a count of ports and their Gb/s, as in 8x400,2x200, or devices, as in mlx5_[0-7]=400, not "${text}"`,
    );
  });
}

/** `400`, `400G` or `400 Gb/s`. */
export function gbpsIn(text: string): number | undefined {
  return Number(ONLY_RATE.exec(text.trim())?.[1]) || undefined;
}

/** `8x400`, or `mlx5_0=400`. */
export function expectationSpelling({ count, gbps, name }: Expectation): string {
  if (name === undefined) return `${count}x${gbps}`;
  return gbps ? `${name}=${gbps}` : name;
}
