/** What two ports would use to talk, in words and in JSON. */
import { distinct } from "../../base/collections.ts";
import { shortList } from "../../base/lists.ts";
import { BYTES_BY_MTU_CODE, GBPS_BY_RATE_CODE } from "../../mad/attributes/sa_codes.ts";
import type { Capture } from "../capture/capture.ts";
import { type EndJson, endJson } from "../naming/describe.ts";
import type { NameMap } from "../naming/name_map.ts";
import { portSpelling } from "../naming/targets.ts";
import { dataVls } from "../sources/qos.ts";
import { DISCARDING_VL } from "../sources/stored_qos.ts";
import { membershipsOf } from "../subnet/membership.ts";
import { disagreementsOf, isSeenBySa, type Obstacle, type ResolvedPath } from "../subnet/resolver.ts";
import { membershipsText, pkeyText } from "../subnet/wording.ts";

export type ResolvedPathJson = {
  /** Absent if nothing stands in the way, but the route or the partitions are not known. */
  canTalk?: boolean;
  pkey?: string;
  sl?: number;
  /** For each hop; `null` where it is not known. */
  vls: (number | null)[];
  mtu?: number;
  rateGbps?: number;
  obstacles: { kind: Obstacle["kind"]; text: string; ports: EndJson[] }[];
  /** What the answer takes for granted, and what another P_Key would change. */
  assumptions: string[];
  /** Absent if the SA was not asked, or did not answer. */
  sa?: {
    answer: "path" | "none" | "hidden";
    pkey?: string;
    sl?: number;
    mtu?: number;
    rateGbps?: number;
    disagreements: string[];
  };
};

/** `alike` are of one kind. */
function obstacleText(
  capture: Capture,
  names: NameMap,
  path: ResolvedPath,
  alike: readonly Obstacle[],
): string {
  const [first] = alike;
  const where = shortList(alike.flatMap((one) => "port" in one ? portSpelling(one.port, names) : []));
  switch (first.kind) {
    case "no-route":
      return "the route does not arrive";
    case "no-path-record":
      return "the SA gives no path, so that programs which ask it cannot connect";
    case "no-shared-partition": {
      const [ours, theirs] = [path.source, path.target].map((port) =>
        `${portSpelling(port, names)} is in ${membershipsText(membershipsOf(capture, port)!)}`
      );
      return `they share no partition with a full member: ${ours}; ${theirs}`;
    }
    case "pkey-blocked":
      return `P_Key ${pkeyText(path.pkey ?? 0)} is not in the table that is enforced at ${where}`;
    case "sl-discarded": {
      const why = first.vl === DISCARDING_VL
        ? "which discards"
        : `of which the link runs only ${dataVls(first.port)}`;
      return `SL ${path.sl} is mapped to VL${first.vl}, ${why}, at ${where}`;
    }
    case "vl-starved":
      return `VL ${first.vl} has no weight in the arbitration of ${where}`;
  }
}

function assumptionsOf({ pkey, slOrigin, hops, obstacles }: ResolvedPath): string[] {
  if (obstacles.some(({ kind }) => kind === "no-shared-partition")) return [];
  const doubts = [
    pkey === undefined && "the partitions of the two ends are not known",
    slOrigin === "default" && "the SA did not give the SL, so it is taken to be 0",
    hops.some(({ vl }) => vl === undefined) && "not every SL2VL table on the way was read",
    hops.some(({ isInferred }) => isInferred) && "a switch is taken to map SLs alike from all its ports",
  ];
  return doubts.filter(Boolean) as string[];
}

function saJson(path: ResolvedPath): ResolvedPathJson["sa"] {
  const { sa } = path;
  const disagreements = disagreementsOf(path);
  if (typeof sa !== "object") return sa && { answer: sa, disagreements };
  return {
    answer: "path",
    pkey: sa.pkey ? pkeyText(sa.pkey) : undefined,
    sl: sa.sl,
    mtu: BYTES_BY_MTU_CODE[sa.mtu] || undefined,
    rateGbps: GBPS_BY_RATE_CODE[sa.rate] || undefined,
    disagreements,
  };
}

function oneKeyJson(capture: Capture, names: NameMap, path: ResolvedPath): ResolvedPathJson {
  const { pkey, obstacles, outcome } = path;
  const isCertain = obstacles.length > 0 || (pkey !== undefined && outcome === "arrives");
  const hasLevel = !obstacles.some(({ kind }) => kind === "no-shared-partition");
  return {
    canTalk: isCertain ? obstacles.length === 0 : undefined,
    pkey: pkey === undefined ? undefined : pkeyText(pkey),
    sl: hasLevel ? path.sl : undefined,
    vls: path.hops.map(({ vl }) => hasLevel ? vl ?? null : null),
    mtu: path.mtu,
    rateGbps: path.gbps,
    obstacles: Array.from(Map.groupBy(obstacles, ({ kind }) => kind), ([kind, alike]) => ({
      kind,
      text: obstacleText(capture, names, path, alike),
      ports: distinct(alike.flatMap((one) => "port" in one ? one.port : [])).map((port) =>
        endJson(port, names)
      ),
    })),
    assumptions: assumptionsOf(path),
    sa: saJson(path),
  };
}

/** Where only the SA's first choice of P_Key is stopped on the way, the ports can talk, and the other is given. */
export function resolvedPathJson(capture: Capture, names: NameMap, path: ResolvedPath): ResolvedPathJson {
  const first = oneKeyJson(capture, names, path);
  if (!path.alternative) return first;
  const other = oneKeyJson(capture, names, path.alternative);
  if (path.obstacles.some(isSeenBySa)) {
    const note =
      `a program that asks for P_Key ${other.pkey} gets through, unlike one that leaves the choice to the SA`;
    return { ...first, assumptions: [note, ...first.assumptions] };
  }
  const reasons = first.obstacles.map(({ text }) => text).join(", and ");
  const note = `P_Key ${first.pkey}, which the SA gives first, does not get through, since ${reasons}`;
  return { ...other, assumptions: [note, ...other.assumptions] };
}
