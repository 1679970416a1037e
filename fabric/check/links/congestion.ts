/** Ports that wait long for credits, followed along the routes to what holds them up. One tree is one finding. */
import { findingKind } from "../../../diagnosis/kind.ts";
import { type Severity, worseOf } from "../../../diagnosis/severity.ts";
import { isNarrow } from "../../capture/extent.ts";
import { Forwarding } from "../../routing/forwarding.ts";
import { countersOf, portCounters } from "../../sources/port_counters.ts";
import { ticks } from "../../sources/ticks.ts";
import { unicast } from "../../sources/unicast.ts";
import type { FabricPort } from "../../topology/topology.ts";
import { check, type Widening } from "../check.ts";
import { isSlowerThanPeers } from "../congestion/blame.ts";
import { followWaiting } from "../congestion/follow.ts";
import { TreeHosts } from "../congestion/hosts.ts";
import { type Span, spansOf } from "../congestion/spans.ts";
import { rootsOf, type Tree } from "../congestion/tree.ts";
import { Turns } from "../congestion/turns.ts";
import { ACTIONS, TreeWording, usageText } from "../congestion/wording.ts";
import type { Diagnosis } from "../diagnose.ts";
import type { Evidence } from "../evidence.ts";
import type { Measurement } from "../finding.ts";
import type { Findings } from "../findings.ts";
import { countedLinks, givenLimit, hasCounters } from "./readings.ts";
import { reportUnmeasured, SATURATED_COUNTER } from "./unmeasured.ts";

const CONGESTION = findingKind("congestion", { isNamedBy: "root" });

function waitedSeconds({ branches }: Tree): number {
  return branches.reduce((sum, { usage }) => sum + (usage?.waitedSeconds ?? 0), 0);
}

function measurementsOf(span: Span, { branches }: Tree): Measurement[] {
  return branches.filter(({ usage }) => usage?.ticks).map(({ port }) => span.countAt(port));
}

class TreeReporter {
  readonly #turns: Turns;
  readonly #hosts: TreeHosts;
  readonly #reported = new Set<FabricPort>();

  constructor(readonly evidence: Evidence, readonly findings: Findings) {
    this.#turns = new Turns(evidence.topology, new Forwarding(evidence.capture));
    this.#hosts = new TreeHosts(evidence, this.#turns);
  }

  /** Reports the trees in which the congested ports lie, the one that costs most first. */
  reportAll(span: Span, ports: readonly FabricPort[], congested: ReadonlySet<FabricPort>): void {
    const waiting = new Set(ports.filter(span.isFollowed));
    const trees = followWaiting({ turns: this.#turns, usageOf: span.usageOf, waiting })
      .filter(({ branches }) => branches.some(({ port }) => congested.has(port)))
      .filter((tree) => !rootsOf(tree).some((root) => this.#reported.has(root)))
      .sort((a, b) => waitedSeconds(b) - waitedSeconds(a));
    for (const tree of trees) {
      const severities = tree.branches.filter(({ port }) => congested.has(port)).map(({ port }) =>
        span.severityOf(port)!
      );
      this.#report(span, tree, severities.reduce(worseOf));
      for (const { port } of tree.branches) this.#reported.add(port);
    }
  }

  #report(span: Span, bare: Tree, severity: Severity): void {
    const { evidence, findings } = this;
    const tree = this.#hosts.addTo(bare);
    const roots = rootsOf(tree);
    const { title, lines } = new TreeWording(
      evidence,
      span,
      tree,
      roots.every((root) => this.#hosts.isUplink(root)),
    );
    const { whySpread } = this.#turns.forwarding;
    if (whySpread && tree.branches.length > 1) {
      lines.push(`All shortest paths were followed, since ${whySpread}.`);
    }
    const measurements = measurementsOf(span, tree);
    const cause = tree.cause === "unknown"
      ? undefined
      : roots.map((root) => findings.causeAt(root)).find(Boolean);
    if (cause) {
      return findings.absorb(cause, { severity, evidence: [`${title}.`, ...lines], measurements, tree });
    }
    findings.report({
      kind: CONGESTION,
      severity,
      title,
      links: tree.branches.map(({ port, usage }) => ({ port, note: usageText(usage) })),
      trees: [tree],
      evidence: lines,
      measurements,
      action: ACTIONS[tree.cause],
    });
  }
}

/** Waiting at a switch that is in question is followed both ways, a switch at a time, to the ends of its tree. */
function widenWaiting({ evidence }: Diagnosis, focus: ReadonlySet<FabricPort>): Widening {
  const { capture, baseline } = evidence;
  const near = new Set([...capture.extent!.switches, ...Array.from(focus, ({ node }) => node)]);
  const waiting = [...countersOf(capture)].filter(([port, reading]) =>
    port.peer && reading.count("xmitWait") && port.ends.some(({ node }) => near.has(node)) &&
    spansOf(evidence).some((span) => span.isFollowed(port))
  );
  if (!isNarrow(capture, portCounters)) return { whole: waiting.length ? [unicast] : [] };
  // A root does not wait itself, so only its switch's other links show it. Bare totals make it no more than advice.
  const canBeFault = baseline !== undefined || givenLimit(evidence, "xmitWait") !== undefined;
  const possibleRoots = [...focus].filter((port) => port.peer && (canBeFault || isSlowerThanPeers(port)));
  return { around: [...possibleRoots, ...waiting.flatMap(([{ ends }]) => ends)].map(({ node }) => node) };
}

export default check({
  name: "congestion",
  kinds: [CONGESTION, SATURATED_COUNTER],
  needsInterval: true,
  needs: [portCounters],
  uses: () => [ticks, unicast],
  widens: widenWaiting,
  run(evidence, findings): void {
    if (!hasCounters(evidence, findings)) return;
    reportUnmeasured(evidence, findings, ["xmitWait"]);
    const readings = countersOf(evidence.capture);
    const ports = countedLinks(evidence).filter(({ isLinkUp, peer }) => isLinkUp && peer).flatMap((
      { ends },
    ) => ends)
      .filter((port) => readings.get(port)?.count("xmitWait"));
    let reporter: TreeReporter | undefined;
    for (const span of spansOf(evidence)) {
      const congested = new Set(ports.filter((port) => span.severityOf(port)));
      if (congested.size === 0) continue;
      reporter ??= new TreeReporter(evidence, findings);
      reporter.reportAll(span, ports, congested);
    }
  },
});
