import { counted, printable } from "../../base/text.ts";
import { linkText } from "../../fabric/check/checks/speed.ts";
import { nodeBriefJson } from "../../fabric/check/finding.ts";
import { endsOf } from "../../fabric/check/inquiry.ts";
import {
  endJson,
  type JsonObject,
  placeText,
  scanJson,
  speedName,
  widthName,
} from "../../fabric/topology/describe.ts";
import { type Change, counterpart, diffFabrics, measuredEnd } from "../../fabric/topology/diff.ts";
import { activeSpeed, activeWidth, rateGbps } from "../../fabric/topology/link.ts";
import type { NameMap } from "../../fabric/topology/name_map.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { command } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";
import { loadTopology } from "../core/saved_fabric.ts";
import { reportGaps, scan, scanOptions } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { cableText } from "./check_text.ts";

function linkJson(port: FabricPort, names: NameMap): JsonObject {
  const end = measuredEnd(port);
  return {
    from: endJson(port, names),
    to: endJson(port.peer!, names),
    width: end && widthName(activeWidth(end)),
    speed: end && speedName(activeSpeed(end)),
    rateGbps: end && rateGbps(end),
  };
}

export default command({
  operands: "<before> [after]",
  options: { ...scanOptions, ...connectionOptions },
  details:
    "Each file is a snapshot, a cache or a topology file. With one, it is compared with the live fabric. " +
    "Differences make the exit status 1 only with --strict.",
  examples: ["good.snapshot", "monday.snapshot friday.snapshot --strict"],
  async run(options, operands, context) {
    const [first, second, third] = [...operands, ...options.fabric === undefined ? [] : [options.fabric]];
    if (operands.length === 0 || third !== undefined) {
      throw new UsageError("give two files, or one to compare with the live fabric");
    }
    const names = loadNames(options, context);
    const before = await loadTopology(first);
    const after = second === undefined
      ? (await scan(await connect(options, context), context, { switchInfo: false })).topology
      : await loadTopology(second);
    if (before.gaps.length) {
      context.incomplete(`${first} did not see the whole fabric, so what is new may have been there`);
    }
    reportGaps(after, names, context);
    const { lostNodes, newNodes, lost, added, moved, slowed, faster } = diffFabrics(before, after);

    const isUnseen = (link: FabricPort): boolean =>
      endsOf(link).map((end) => counterpart(end, after)).some((end) => end?.isLinkUp && !end.peer);
    const rates = ({ before, after }: Change): string =>
      `${cableText(names, after)}: ${linkText(measuredEnd(before)!)}, now ${linkText(measuredEnd(after)!)}`;
    const far = ({ peer }: FabricPort): string => placeText(names, peer!.node, peer!.number);
    const sections: [string, string[]][] = [
      ["lost node", lostNodes.map((node) => placeText(names, node))],
      ["new node", newNodes.map((node) => placeText(names, node))],
      [
        "lost link",
        lost.map((link) => cableText(names, link) + (isUnseen(link) ? ": up, but nothing answers" : "")),
      ],
      ["new link", added.map((link) => cableText(names, link))],
      [
        "moved link",
        moved.map(({ before, after }) =>
          `${placeText(names, after.node, after.number)}: was on ${far(before)}, now on ${far(after)}`
        ),
      ],
      ["slowed link", slowed.map(rates)],
      ["faster link", faster.map(rates)],
    ];
    const totals = sections.filter(([, lines]) => lines.length).map(([what, lines]) =>
      counted(lines.length, what)
    );
    if (totals.length) context.incomplete();
    const changeJson = ({ before, after }: Change): JsonObject => ({
      before: linkJson(before, names),
      after: linkJson(after, names),
    });
    return {
      text(out): void {
        for (const [what, lines] of sections) {
          for (const line of lines) out.line(`${what.padEnd(12)} ${printable(line)}`);
        }
        out.line(`${totals.join(", ") || "No differences"}.`);
      },
      json: () => ({
        same: totals.length === 0,
        lostNodes: lostNodes.map((node) => nodeBriefJson(node, names)),
        newNodes: newNodes.map((node) => nodeBriefJson(node, names)),
        lost: lost.map((link) => ({ ...linkJson(link, names), unseen: isUnseen(link) })),
        new: added.map((link) => linkJson(link, names)),
        moved: moved.map(changeJson),
        slowed: slowed.map(changeJson),
        faster: faster.map(changeJson),
        ...scanJson(after, names),
      }),
    };
  },
});
