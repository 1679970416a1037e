/** What an outage costs, in the words that `impact` and `drain` share. */
import { hostlist, shortList, sortedByName, sortedHostlist } from "../../base/lists.ts";
import { counted } from "../../base/text.ts";
import { type Capacity, shareKept } from "../../fabric/impact/capacity.ts";
import type { RoutesOver } from "../../fabric/impact/crossing.ts";
import type { EfficiencyChange } from "../../fabric/impact/efficiency.ts";
import type { FailingPart, FailurePoint } from "../../fabric/impact/failure_points.ts";
import { shareText } from "../../fabric/naming/host_ports.ts";
import type { Impact, JobImpact } from "../../fabric/impact/impact.ts";
import { type Outage, separateLinks } from "../../fabric/impact/outage.ts";
import { type Harm, isCutOff, type ManagerRole, type WhatIf } from "../../fabric/impact/what_if.ts";
import { nodeSpelling, portSpelling } from "../../fabric/naming/targets.ts";
import { isInternal } from "../../fabric/topology/internal_links.ts";
import { islandsOf } from "../../fabric/topology/islands.ts";
import { switchName } from "../../fabric/topology/description.ts";
import type { FabricNode, FabricPort } from "../../fabric/topology/topology.ts";
import { percent } from "./traffic_text.ts";

/** Without `-v`, a list ends after so many lines. */
const MOST_LINES = 12;
const MOST_POINTS = 20;
/** In characters. Those who only lose packets for a moment may be the whole fabric. */
const LONGEST_LIST = 300;

export const FAT_TREE_WARNING: string =
  "The fabric is a pure fat tree, and would no longer be one. If OpenSM runs ftree without a root_guid_file, it " +
  "then reroutes the whole fabric with its next engine, by default minhop.";

function indented(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

function efficiencyLines(changes: readonly EfficiencyChange[]): string[] {
  const texts = changes.map(({ pattern, before, after }) =>
    percent(before) === percent(after)
      ? `${pattern} stays at ${percent(after)}`
      : `${pattern} falls from ${percent(before)} to ${percent(after)}`
  );
  return texts.length ? [`Efficiency with the best routes: ${texts.join(", and ")}.`] : [];
}

export class ImpactText {
  constructor(readonly whatIf: WhatIf, readonly isVerbose: boolean) {}

  /** Which paths were counted. */
  get #assumptions(): string[] {
    const { isTree, capture } = this.whatIf;
    const { length } = islandsOf(capture.topology);
    return [
      ...length > 1
        ? [`The file holds ${length} fabrics that no link joins, and each is judged by itself.`]
        : [],
      isTree
        ? "The fabric is a tree, so a path counts only if it goes up and then down, as updn and ftree demand."
        : "The fabric is no tree, so any path counts, as under minhop. Engines such as dor and torus-2QoS allow fewer.",
    ];
  }

  impact({ outage, harm, capacities, crossing, efficiency, breaksFatTree, job }: Impact): string[] {
    const losses = this.losses(harm);
    const islands = harm.islands.filter(({ length }) => length > 1);
    const verdict = harm.losingRail.length ? "No host loses the fabric." : "No host is cut off.";
    return [
      `Without ${this.#outage(outage)}:`,
      ...indented([
        ...losses,
        ...this.shortened(islands.map((ports) => `Left as an island: ${this.whatIf.hosts.text(ports)}`)),
        ...isCutOff({ ...harm, losesMaster: false }) ? [] : [verdict],
        this.managers(harm),
      ]),
      ...this.#section("Capacity left:", [...this.capacities(capacities), ...efficiencyLines(efficiency)]),
      ...this.#section("Until the SM has rerouted:", this.#crossing(crossing)),
      ...job ? this.#section(`For the job's ${this.#hostCount(job.ports)}:`, this.#job(job)) : [],
      "",
      ...breaksFatTree ? [`Warning: ${FAT_TREE_WARNING}`] : [],
      ...this.#assumptions,
    ];
  }

  failurePoints(points: readonly FailurePoint[]): string[] {
    const count = points.reduce((sum, { parts }) => sum + parts.length, 0);
    const shown = this.isVerbose ? points : points.slice(0, MOST_POINTS);
    const apart = "apart from each host's own cable and leaf";
    const hidden = count - shown.reduce((sum, { parts }) => sum + parts.length, 0);
    return [
      count
        ? `${counted(count, "single point")} of failure, ${apart}:`
        : `There is no single point of failure, ${apart}.`,
      ...shown.flatMap((point) =>
        this.#section(`${point.parts.length > 1 ? "Each of" : "The"} ${this.#parts(point.parts)}`, [
          ...this.losses(point, point.isPartial),
          ...point.losesManagers ? ["No subnet manager is left."] : [],
        ])
      ),
      "",
      ...hidden ? [`${hidden} more do less harm; -v lists them.`] : [],
      ...this.whatIf.managers.length ? [] : [this.#noManagers],
      ...this.#assumptions,
    ];
  }

  losses(
    { losingFabric, losingRail, separations }: Pick<Harm, "losingFabric" | "losingRail" | "separations">,
    isPartial = false,
  ): string[] {
    const { hosts } = this.whatIf;
    const cutOff = hosts.hostsOf(losingFabric);
    return [
      ...cutOff.length ? [`Lose the fabric: ${hostlist(cutOff)} (${cutOff.length})`] : [],
      ...this.shortened(
        hosts.shares(losingRail).map((share) =>
          `Lose ${share.rails.length > 1 ? "rails" : "a rail"}: ${shareText(share)} (${share.hosts.length})`
        ),
      ),
      ...this.shortened(
        separations.map(([these, those]) =>
          `No path between: ${hosts.text(these)} <-> ${isPartial ? "some of " : ""}${hosts.text(those)}`
        ),
      ),
    ];
  }

  managers({ lostManagers, losesMaster }: Harm): string {
    const { managers, names } = this.whatIf;
    if (managers.length === 0) return this.#noManagers;
    const listed = (some: readonly ManagerRole[]): string =>
      some.map(({ port, role }) => {
        const where = port.node.isSwitch ? nodeSpelling(port.node, names) : portSpelling(port, names);
        return `the ${role === "unknown" ? "" : `${role} `}SM on ${where}`;
      }).join(", ");
    if (lostManagers.length === 0) return "No subnet manager is cut off.";
    const left = managers.filter((manager) => !lostManagers.includes(manager));
    const after = losesMaster ? `${listed(left)} would have to take over` : `${listed(left)} stays`;
    return `Cut off: ${listed(lostManagers)}; ${left.length ? after : "no other SM is left"}.`;
  }

  /** Those that keep the same share a line. */
  capacities(capacities: readonly Capacity[]): string[] {
    const groups = Map.groupBy(
      capacities.filter(({ scope, after }) => scope !== "host" || after.links > 0),
      ({ scope, of, before, after, name }) =>
        JSON.stringify([scope, of, before, after, scope === "pod" && name]),
    );
    const lines = Array.from(groups.values(), (alike) => {
      const [{ scope, of, before, after }] = alike;
      const names = sortedHostlist(alike.map(({ name }) => name));
      const owner = { pod: `the pod of ${alike[0].name}`, rail: `rail ${names}` }[scope as string] ?? names;
      const keeps = alike.length > 1 ? `each keep ${after.links} of their` : `keeps ${after.links} of its`;
      const rates = before.gbps ? `${after.gbps} of ${before.gbps} Gb/s, ` : "";
      const percent = Math.floor(100 * shareKept(alike[0]));
      const line = `${owner} ${keeps} ${counted(before.links, of.slice(0, -1))} (${rates}${percent}%)`;
      return { scope, line: before.links ? line : `${owner} has no active ${of}` };
    });
    return [...Map.groupBy(lines, ({ scope }) => scope).values()]
      .flatMap((own) => this.shortened(own.map(({ line }) => line)));
  }

  shortened(lines: readonly string[]): readonly string[] {
    if (this.isVerbose || lines.length <= MOST_LINES + 1) return lines;
    return [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more, which -v lists`];
  }

  get #noManagers(): string {
    return this.whatIf.capture.isFromText
      ? "The file does not say where the subnet managers are."
      : "No port runs a subnet manager.";
  }

  #section(title: string, lines: readonly string[]): string[] {
    return lines.length ? ["", title, ...indented(lines)] : [];
  }

  #hostCount(ports: readonly FabricPort[]): string {
    return counted(this.whatIf.hosts.grouped(ports).size, "host");
  }

  #cable(link: FabricPort): string {
    return link.ends.map((end) => portSpelling(end, this.whatIf.names)).join(" <-> ");
  }

  #outage(outage: Outage): string {
    const { nodes } = outage;
    const removed = new Set(nodes);
    const cables = separateLinks(outage);
    const { cabling, names: nameMap } = this.whatIf;
    const nameOf = (node: FabricNode): string => {
      const box = node.isSwitch ? cabling.boxOf(node) : undefined;
      const spelling = nodeSpelling(node, nameMap);
      if (!box || box.chips.length === 1) return spelling;
      if (box.chips.every((chip) => removed.has(chip))) return box.name;
      // The short name of one plane's chip is that of the whole switch.
      return spelling === switchName(box.name) ? nameMap.name(node) : spelling;
    };
    const names = sortedByName(new Set(nodes.map(nameOf)), String);
    return this.#list([...names, ...cables.map((link) => this.#cable(link))]);
  }

  #list(texts: readonly string[]): string {
    return shortList(texts, this.isVerbose ? Infinity : MOST_LINES / 2);
  }

  #parts(parts: readonly FailingPart[]): string {
    const textOf = (part: FailingPart): string => {
      const { kind, nodes: [node], links: [link] } = part;
      if (kind === "cable") return `${isInternal(link) ? "internal link" : "cable"} ${this.#cable(link)}`;
      return `${kind} ${kind === "host" ? this.whatIf.hosts.hostOf({ node }) : this.#outage(part)}`;
    };
    return this.#list(parts.map(textOf));
  }

  #crossing({ routes, allRoutes, senders, receivers, whySpread }: RoutesOver): string[] {
    const { hosts } = this.whatIf;
    if (allRoutes === 0) return [];
    if (routes === 0) return ["No route between the ports that stay crosses it."];
    const share = `${routes} of the ${allRoutes} routes between the ports that stay`;
    const listed = (ports: readonly FabricPort[]): string => {
      const text = hosts.text(ports);
      const isLong = !this.isVerbose && text.length > LONGEST_LIST;
      return isLong ? `${this.#hostCount(ports)}, which -v lists` : text;
    };
    return [
      whySpread
        ? `Up to ${share} lose packets (${whySpread}, so each shortest path counts).`
        : `${share} lose their packets.`,
      `From: ${listed(senders)}`,
      `To: ${listed(receivers)}`,
    ];
  }

  #job(job: JobImpact): string[] {
    const losses = this.losses(job);
    return [
      ...losses.length ? losses : ["All keep their paths to each other."],
      ...this.capacities(job.capacities),
      ...efficiencyLines(job.efficiency),
      ...this.#crossing(job.crossing),
    ];
  }
}
