import { distinct } from "../../base/collections.ts";
import { printable } from "../../base/text.ts";
import { has } from "../../fabric/capture/capture.ts";
import { adaptiveLines } from "../../fabric/check/routes/adaptive.ts";
import { usageAt } from "../../fabric/check/congestion/spans.ts";
import { sharesJson } from "../../fabric/check/congestion/tree.ts";
import type { Evidence } from "../../fabric/check/evidence.ts";
import { COUNTERS, errorsText } from "../../fabric/counters/reading.ts";
import { type Hop, pathsBetween, type RailPaths, type Way } from "../../fabric/inspect/paths.ts";
import { aboutPath } from "../../fabric/inspect/questions.ts";
import { type ResolvedPathJson, resolvedPathJson } from "../../fabric/inspect/resolved_path.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { gatherPaths } from "../../fabric/sources/sweep/paths.ts";
import { unicast } from "../../fabric/sources/unicast.ts";
import { endJson, type JsonObject, rateJson, statesText } from "../../fabric/naming/describe.ts";
import type { Target, TargetResolver } from "../../fabric/naming/targets.ts";
import { PathResolver } from "../../fabric/subnet/resolver.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology/topology.ts";
import { colorsFor } from "../core/colors.ts";
import { command } from "../core/command.ts";
import { readingJson } from "../core/counter_json.ts";
import { UsageError } from "../core/failures.ts";
import type { Output } from "../core/output.ts";
import { tableLines } from "../core/table.ts";
import { TARGET_HELP } from "../core/targets.ts";
import {
  findingsJson,
  inspect,
  inspectionOptions,
  rateText,
  resolverOf,
  writeFindingsAndScope,
} from "./inspection.ts";
import { intervalOption, USAGE_HEADINGS, usageCells, usageNotes } from "./usage_text.ts";

const HEADINGS = ["", "FROM", "TO", "RATE", "VL", ...USAGE_HEADINGS, "ERRORS", "FINDINGS"];
const ENDINGS: Readonly<Record<Way["outcome"], string | undefined>> = {
  arrives: undefined,
  broken: "The route ends here: packets never arrive.",
  unknown: "The rest of the route could not be read.",
};

/** Why the hops are not certain to be those that packets take. */
function caveatOf(evidence: Evidence, switches: readonly FabricNode[]): string | undefined {
  if (!has(evidence.capture, unicast)) {
    return "There are no LFTs to follow, so this is one of the shortest paths.";
  }
  return adaptiveLines(evidence, switches, "`check --hosts` looks at them all")[0];
}

function exitsOf(rails: readonly RailPaths[]): FabricPort[] {
  return rails.flatMap(({ there, back }) => [...there.hops, ...back.hops]).map(({ exit }) => exit);
}

function hopRow(
  evidence: Evidence,
  resolver: TargetResolver,
  { exit, findings, isWeakest }: Hop,
  vl: number | null,
): string[] {
  const counters = countersOf(evidence.capture);
  const errors = exit.ends.filter((end) => errorsText(counters.get(end)))
    .map((end) => `${resolver.spelling(end)}: ${errorsText(counters.get(end))}`);
  return [
    isWeakest ? "weakest" : " ",
    resolver.spelling(exit),
    exit.peer ? resolver.spelling(exit.peer) : `(${statesText(exit)})`,
    rateText(exit),
    String(vl ?? ""),
    ...usageCells(evidence, exit),
    errors.join("; "),
    distinct(findings.map(({ kind }) => kind)).join(", "),
  ];
}

/** `P_Key 0xffff, SL 0, MTU 4096, 200 Gb/s`, as far as they are known. */
function parametersText(
  { pkey, sl, mtu, rateGbps }: Pick<ResolvedPathJson, "pkey" | "sl" | "mtu" | "rateGbps">,
): string {
  return [
    pkey && `P_Key ${pkey}`,
    sl !== undefined && `SL ${sl}`,
    mtu && `MTU ${mtu}`,
    rateGbps && `${rateGbps} Gb/s`,
  ]
    .filter(Boolean).join(", ");
}

function saText({ sa, obstacles }: ResolvedPathJson): string {
  if (!sa) return "";
  if (sa.answer === "hidden") return " The SA does not tell this port of paths in other partitions.";
  if (sa.disagreements.length) {
    return ` The SA disagrees with the tables: it gives ${
      sa.answer === "path" ? parametersText(sa) : "no path"
    }.`;
  }
  return sa.answer === "path" && obstacles.length
    ? " The SA gives a path, since it does not look at that."
    : " The SA agrees.";
}

function writeResolution(out: Output, resolved: ResolvedPathJson): void {
  const reasons = resolved.obstacles.filter(({ kind }) => kind !== "no-route").map(({ text }) => text);
  if (reasons.length) {
    out.line(
      colorsFor(out).red(printable(`They cannot talk, since ${reasons.join("; and ")}.`)) + saText(resolved),
    );
  } else if (resolved.obstacles.length === 0) {
    out.line(`They use ${parametersText(resolved)}.${saText(resolved)}`);
  }
}

function writeWay(
  out: Output,
  evidence: Evidence,
  resolver: TargetResolver,
  { source, target, hops, outcome }: Way,
  resolved: ResolvedPathJson,
): void {
  const colors = colorsFor(out);
  const spell = (port: FabricPort): string =>
    `${resolver.spelling(port.number ? port : port.node)} (LID ${port.lid})`;
  out.line(colors.bold(`From ${spell(source)} to ${spell(target)}`));
  const lines = hops.length
    ? tableLines([
      HEADINGS,
      ...hops.map((hop, index) => hopRow(evidence, resolver, hop, resolved.vls[index])),
    ])
    : [];
  for (const [index, line] of lines.entries()) {
    out.line(hops[index - 1]?.isWeakest ? colors.yellow(line) : line);
  }
  if (ENDINGS[outcome]) out.line(colors.red(ENDINGS[outcome]));
  writeResolution(out, resolved);
  out.line();
}

function wayJson(
  evidence: Evidence,
  { source, target, hops, outcome }: Way,
  { vls, ...resolved }: ResolvedPathJson,
): JsonObject {
  const { capture, names } = evidence;
  const withCounters = (port: FabricPort): JsonObject => {
    const reading = countersOf(capture).get(port);
    return {
      ...endJson(port, names),
      ...reading && readingJson(reading, COUNTERS),
      ...sharesJson(usageAt(evidence, port)),
    };
  };
  return {
    from: endJson(source, names),
    to: endJson(target, names),
    outcome,
    ...resolved,
    hops: hops.map(({ exit, findings, isWeakest }, index) => ({
      from: withCounters(exit),
      to: exit.peer && withCounters(exit.peer),
      ...rateJson(exit),
      vl: vls[index] ?? undefined,
      findings: distinct(findings.map(({ kind }) => kind)),
      weakest: isWeakest,
    })),
  };
}

export default command({
  operands: "<from> <to>",
  options: { ...intervalOption, ...inspectionOptions },
  details: `${TARGET_HELP} Two hosts are followed on each rail. The exit status is 1 if they cannot talk.`,
  examples: ["gpu001 gpu017", "gpu001/mlx5_0 storage-1", "gpu-01 gpu-12 --fabric sample"],
  async run(options, operands, context) {
    const usage = "give two targets, such as two hosts";
    if (operands.length < 2) throw new UsageError(usage);
    const endsOf = (evidence: Evidence): [Target, Target] => {
      const resolver = resolverOf(evidence);
      const words = resolver.joined(operands);
      if (words.length !== 2) throw new UsageError(usage);
      return [resolver.one(words[0]), resolver.one(words[1])];
    };
    const { connection, diagnosis } = await inspect(options, context, aboutPath(endsOf));
    const { evidence, findings } = diagnosis;
    const resolver = resolverOf(evidence);
    const rails = pathsBetween(diagnosis, ...endsOf(evidence));
    const ways = rails.flatMap(({ there, back }) => [there, back]);
    const exits = exitsOf(rails);
    const nodes = exits.map(({ node }) => node);
    const caveat = caveatOf(evidence, nodes);
    const { capture, names } = evidence;
    if (evidence.live) {
      await gatherPaths(connection.mad, capture, {
        pairs: ways.map(({ source, target }) => [source, target]),
      });
    }
    const paths = new PathResolver(capture);
    const resolved = new Map(
      ways.map((way) => [way, resolvedPathJson(capture, names, paths.resolve(way.source, way.target))]),
    );
    const assumptions = distinct([...resolved.values()].flatMap(({ assumptions }) => assumptions));
    const blocked = rails.filter(({ there, back }) =>
      [there, back].some((way) => resolved.get(way)!.obstacles.length)
    );
    return {
      status: ways.every(({ outcome }) => outcome === "arrives") && blocked.length === 0 ? 0 : 1,
      text(out): void {
        for (const way of ways) writeWay(out, evidence, resolver, way, resolved.get(way)!);
        const notes = [...usageNotes(evidence, exits), ...caveat ? [caveat] : []];
        if (notes.length) out.line(notes.join("\n") + "\n");
        if (assumptions.length) out.line(`Note that ${assumptions.join("; ")}.\n`);
        const onRails = rails.length > 1 ? ` on ${blocked.length} of ${rails.length} rails` : "";
        const refusal = blocked.length ? colorsFor(out).red(`They cannot talk${onRails}.`) : undefined;
        writeFindingsAndScope(out, diagnosis, findings, options.verbose > 0, refusal);
      },
      json: () => ({
        rails: rails.map(({ there, back }) => ({
          there: wayJson(evidence, there, resolved.get(there)!),
          back: wayJson(evidence, back, resolved.get(back)!),
        })),
        caveat,
        ...findingsJson(diagnosis, findings),
      }),
    };
  },
});
