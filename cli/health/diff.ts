import { InputError } from "../../base/errors.ts";
import { counted, printable } from "../../base/text.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { readFabricFile } from "../../fabric/library/files.ts";
import { captureSettings, driftJson } from "../../fabric/library/subnet.ts";
import { managers } from "../../fabric/sources/managers.ts";
import { comparableSources, driftBetween, type DriftKind } from "../../fabric/subnet/drift.ts";
import { type Alteration, diffFabrics, type FabricDiff, isUnseen } from "../../fabric/topology/diff.ts";
import { diffJson } from "../../fabric/naming/diff_json.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { activeMode, modeText } from "../../fabric/topology/link.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import type { FabricPort, Topology } from "../../fabric/topology/topology.ts";
import { command } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";

/** The lines of each kind of difference that there is. */
function sectionsOf(diff: FabricDiff, now: Topology, names: NameMap): [what: string, lines: string[]][] {
  const place = ({ node, number }: FabricPort): string => names.place(node, number);
  const lost = (link: FabricPort): string =>
    names.link(link) + (isUnseen(link, now) ? ": up, but nothing answers" : "");
  const moved = ({ before, after }: Alteration): string =>
    `${place(after)}: was on ${place(before.peer!)}, now on ${place(after.peer!)}`;
  const rates = ({ before, after }: Alteration): string =>
    `${names.link(after)}: ${modeText(activeMode(before)!)}, now ${modeText(activeMode(after)!)}`;
  const sections: [string, string[]][] = [
    ["lost node", diff.lostNodes.map((node) => names.place(node))],
    ["new node", diff.newNodes.map((node) => names.place(node))],
    ["lost link", diff.lost.map(lost)],
    ["new link", diff.added.map((link) => names.link(link))],
    ["moved link", diff.moved.map(moved)],
    ["slowed link", diff.slowed.map(rates)],
    ["faster link", diff.faster.map(rates)],
  ];
  return sections.filter(([, lines]) => lines.length);
}

const DRIFT_LABELS: Readonly<Record<DriftKind, string>> = {
  "access-widened": "wider access",
  "membership-changed": "membership",
  "qos-changed": "QoS",
  "group-changed": "group",
  "master-changed": "master",
  "standby-lost": "lost standby",
  "standby-added": "new standby",
  "priority-changed": "priority",
  "routes-changed": "routes",
};

/** Of the SM's settings, it reads those that the earlier capture holds. */
async function captureLive(connection: Connection, before: Capture, context: Context): Promise<Capture> {
  const sources = comparableSources(before);
  const { topology } = await scan(connection, context, { switchInfo: sources.length > 0 });
  return await captureSettings(connection, topology, sources.length ? [managers, ...sources] : []);
}

export default command({
  operands: "<before> [after]",
  options: { ...scanOptions, ...connectionOptions },
  details:
    "Each file is a snapshot, a cache or a topology file. With one, it is compared with the live fabric. " +
    "Snapshots are also compared in their partitions, QoS tables, groups, managers and routes. " +
    "Differences make the exit status 1 only with --strict.",
  examples: ["good.snapshot", "monday.snapshot friday.snapshot --strict"],
  async run(options, operands, context) {
    const [first, second, third] = [...operands, ...options.fabric === undefined ? [] : [options.fabric]];
    if (operands.length === 0 || third !== undefined) {
      throw new UsageError("give two files, or one to compare with the live fabric");
    }
    const names = loadNames(options, context);
    const earlier = await readFabricFile(first);
    const later = second === undefined
      ? await captureLive(await connect(options, context), earlier, context)
      : await readFabricFile(second);
    const [before, after] = [earlier.topology, later.topology];
    if (before.gaps.length) {
      context.incomplete(`${first} did not see the whole fabric, so what is new may have been there`);
    }
    reportGaps(after, names, context);
    const diff = diffFabrics(before, after);
    if ((earlier.isAnonymized || later.isAnonymized) && diff.lostNodes.length === before.nodes.length) {
      throw new InputError(
        "the two have no node in common; anonymized snapshots can be compared only with each other, " +
          "and only if both were made with the same --secret-file",
      );
    }
    const sections = sectionsOf(diff, after, names);
    const drift = driftBetween(earlier, later, names);
    if (sections.length || drift.length) context.incomplete();
    return {
      text(out): void {
        for (const [what, lines] of sections) {
          for (const line of lines) out.line(`${what.padEnd(12)} ${printable(line)}`);
        }
        for (const { kind, text } of drift) out.line(`${DRIFT_LABELS[kind].padEnd(12)} ${printable(text)}`);
        const totals = sections.map(([what, lines]) => counted(lines.length, what));
        if (drift.length) totals.push(`${counted(drift.length, "change")} by the subnet manager`);
        out.line(`${totals.join(", ") || "No differences"}.`);
      },
      json: () => ({
        ...diffJson(diff, after, names),
        drift: drift.map((change) => driftJson(change, names)),
        ...scanJson(after, names),
      }),
    };
  },
});
