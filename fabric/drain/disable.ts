/**
 * Disables the ports of a plan, one at a time. The links that must carry the traffic instead are read before and after
 * each Set, and the whole fabric after the last. If the plan no longer holds, all that was disabled is enabled again.
 */
import { IbtoolError } from "../../base/errors.ts";
import { changeText, rereadAll } from "../discovery/changes.ts";
import { reroute } from "../discovery/discover.ts";
import { dangerOf, type DrainPlan } from "../impact/drain_plan.ts";
import { WhatIf } from "../impact/what_if.ts";
import { carriesData } from "../routing/channels.ts";
import type { FabricPort, Topology } from "../topology/topology.ts";
import { enablePorts, isInterrupted, type Workbench } from "./enable.ts";
import { awaitPort, readUnchanged, setDisabled } from "./port_state.ts";
import { portIn, wantedAs } from "./wanted.ts";

const VERIFY_SECONDS = 5;

export interface Disabling {
  /** The ports that are, or may be, disabled now, in the order of their Sets. */
  readonly disabled: readonly FabricPort[];
  /** Those of them that took the Set, but did not show that their link is down, each with its last reading. */
  readonly lingering: ReadonlyMap<FabricPort, FabricPort>;
  /** Why it was given up. */
  readonly failure?: string;
  /** The ports that were then enabled again. */
  readonly restored: readonly FabricPort[];
  readonly isInterrupted: boolean;
}

class Drain {
  readonly #disabled: FabricPort[] = [];
  readonly #lingering = new Map<FabricPort, FabricPort>();
  readonly #topology: Topology;
  /** Both ends of every link of the plan. */
  readonly #planned: ReadonlySet<FabricPort>;

  constructor(readonly bench: Workbench, readonly whatIf: WhatIf, readonly plan: DrainPlan) {
    this.#topology = whatIf.capture.topology;
    this.#planned = new Set(plan.outage.links.flatMap(({ ends }) => ends));
  }

  async run(): Promise<Disabling> {
    const outcome = { disabled: this.#disabled, lingering: this.#lingering, restored: [] };
    try {
      for (const port of this.plan.ends) {
        if (await isInterrupted(this.bench)) return { ...outcome, isInterrupted: true };
        await this.#disable(port);
      }
      // What was forced is known to cut someone off.
      if (!this.plan.reason) this.#judgeAgain(await this.bench.scan());
      return { ...outcome, isInterrupted: false };
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      return { ...await this.#undo(), lingering: new Map(), failure: error.message, isInterrupted: false };
    }
  }

  async #disable(port: FabricPort): Promise<void> {
    const { mad, names } = this.bench;
    const { localPort } = this.#topology;
    // No route crosses a link that is down, or that this Set takes down. If it can, none crosses a planned one.
    const down = new Set([...this.#disabled, port]);
    for (const avoided of [down, this.#planned]) {
      reroute(
        this.#topology,
        (end) => this.whatIf.down.has(end) || (avoided.has(end) && !end.ends.includes(localPort!)),
      );
    }
    await this.#confirmOtherLinks(port);
    const current = await readUnchanged(mad, port, names);
    // From here on it may be disabled, whatever the reply.
    this.#disabled.push(port);
    await setDisabled(mad, port, current, true);
    const seconds = this.#lingering.size ? 0 : VERIFY_SECONDS;
    const isDown = ({ isDisabled, isActive }: FabricPort): boolean => isDisabled && !isActive;
    const now = await awaitPort(mad, port, seconds, isDown);
    if (!isDown(now)) this.#lingering.set(port, now);
    if (port !== localPort) await this.#confirmOtherLinks(port);
  }

  /** Reads the other links of the nodes at both ends, at ports whose routes need no planned link. */
  async #confirmOtherLinks(drained: FabricPort): Promise<void> {
    const { mad, names } = this.bench;
    const isOtherPath = (port: FabricPort): boolean =>
      !this.#planned.has(port) && port.peer?.node.isSwitch === true;
    const ports = drained.ends.flatMap(({ node }) => node.externalPorts).filter(isOtherPath)
      .flatMap(({ ends }) => ends).filter((port) => port.node.isSwitch && this.#hasClearRoute(port));
    const controller = new AbortController();
    let loss: string | undefined;
    await rereadAll(mad, ports, { signal: controller.signal }, (change) => {
      const isLoss = change.kind === "down" || change.kind === "silent" ||
        (change.kind === "state" && change.port.isActive);
      if (!isLoss) return;
      loss ??= changeText(change, names);
      controller.abort();
    });
    if (loss) throw new IbtoolError(`the fabric has changed since it was scanned: ${loss}`);
  }

  #hasClearRoute({ node }: FabricPort): boolean {
    let at = this.#topology.origin;
    for (const number of node.route!.path) {
      const exit = at.ports[number]!;
      if (this.#planned.has(exit) && exit !== this.#topology.localPort) return false;
      at = exit.peer!.node;
    }
    return true;
  }

  /** Asks again whether the plan is safe, without the links that have gone down since the first scan. */
  #judgeAgain(now: Topology): void {
    const { bench, plan, whatIf } = this;
    const hasGone = (link: FabricPort): boolean =>
      link.ends.some((end) => {
        const port = portIn(now, end);
        return port?.isRead &&
          (!port.peer || port.isDisabled || (carriesData(link) && !port.isActive));
      });
    const gone = this.#topology.links.filter((link) =>
      !this.#planned.has(link) && !whatIf.down.has(link) && hasGone(link)
    );
    if (gone.length === 0) return;
    const { reason } = dangerOf(new WhatIf(whatIf.capture, bench.names, gone), plan.outage);
    if (reason) {
      throw new IbtoolError(
        `the link ${bench.names.between(gone[0])} went down meanwhile, and now ${reason}`,
      );
    }
  }

  /** No signal stops this. */
  async #undo(): Promise<Pick<Disabling, "disabled" | "restored">> {
    const disabled = this.#disabled;
    const bench = { ...this.bench, signal: undefined };
    const wanted = new Map(disabled.map((port) => [port, wantedAs(port, bench.names)]));
    if (disabled.length === 0) return { disabled, restored: [] };
    try {
      const { left, enabled } = await enablePorts(bench, await bench.scan(), [...wanted.values()].reverse());
      return { disabled: disabled.filter((port) => left.includes(wanted.get(port)!)), restored: enabled };
    } catch (error) {
      if (!(error instanceof IbtoolError)) throw error;
      return { disabled, restored: [] };
    }
  }
}

export function disablePorts(bench: Workbench, whatIf: WhatIf, plan: DrainPlan): Promise<Disabling> {
  return new Drain(bench, whatIf, plan).run();
}
