/** A small fabric of rails under a real OpenSM, whose changes are made one at a time and read back from its log. */
import { hex } from "../../base/text.ts";
import { FabricBuilder } from "./fabrics.ts";
import { until } from "./process.ts";
import { Simulator } from "./simulator.ts";

/** A sweep often follows the one that found a change, and the next change must not fall into it. */
const QUIET_POLLS = 20;

export const HOSTS = ["gpu01", "gpu02", "gpu03", "gpu04"];
export const RAILS = [0, 1, 2];
export const SPINES = ["spine-1", "spine-2"];

/**
 * Rail N of each host is on `leaf-N`, at the port of the host's number. Ports 5 and up of a leaf have `cables` to each
 * spine. The SM's host `head` and the standby's `spare` are on `leaf-sm`.
 */
export function railFabric(cables = 1): FabricBuilder {
  const fabric = new FabricBuilder();
  const head = fabric.add("Ca", "head mlx5_0", 1);
  const leaves = [...RAILS, "sm"].map((rail) => fabric.add("Switch", `leaf-${rail}`, 8));
  fabric.cable(leaves.at(-1)!, 1, head, 1, "4xEDR");
  fabric.cable(leaves.at(-1)!, 2, fabric.add("Ca", "spare mlx5_0", 1), 1, "4xEDR");
  for (const [index, host] of HOSTS.entries()) {
    for (const rail of RAILS) {
      fabric.cable(leaves[rail], index + 1, fabric.add("Ca", `${host} mlx5_${rail}`, 1), 1, "4xEDR");
    }
  }
  for (const [index, name] of SPINES.entries()) {
    const spine = fabric.add("Switch", name, 8);
    for (let cable = 0; cable < leaves.length * cables; cable++) {
      fabric.cable(
        leaves[Math.floor(cable / cables)],
        5 + index * cables + cable % cables,
        spine,
        cable + 1,
        "4xEDR",
      );
    }
  }
  return fabric;
}

export class LoggedFabric implements AsyncDisposable {
  readonly logPath: string;
  #manager!: Deno.ChildProcess;

  private constructor(readonly simulator: Simulator, readonly fabric: FabricBuilder) {
    this.logPath = `${simulator.scratch.path}/opensm.log`;
  }

  /** `staging` gives the commands that ibsim gets before OpenSM starts. */
  static async start(
    fabric: FabricBuilder,
    opensmArgs: readonly string[] = [],
    staging: (lab: LoggedFabric) => string[] = () => [],
  ): Promise<LoggedFabric> {
    const lab = new LoggedFabric(await Simulator.start(String(fabric), { sm: "none" }), fabric);
    try {
      await lab.simulator.console(...staging(lab));
      lab.#manager = lab.startManager("head mlx5_0", "opensm.log", opensmArgs);
      await lab.logged(/SUBNET UP/);
      return lab;
    } catch (error) {
      await lab[Symbol.asyncDispose]();
      throw error;
    }
  }

  get manager(): Deno.ChildProcess {
    return this.#manager;
  }

  startManager(host: string, log: string, args: readonly string[] = []): Deno.ChildProcess {
    const path = this.simulator.scratch.write(log, this.text(log));
    return this.simulator.spawn(["env", "opensm", "-d2", "-f", path, ...args], { SIM_HOST: this.id(host) });
  }

  /** ibsim's name for a node. */
  id(name: string): string {
    const { kind, guid } = this.fabric.nodes.find((node) => node.name === name)!;
    return `${kind === "Switch" ? "S" : "H"}-${hex(guid, 16)}`;
  }

  text(log = "opensm.log"): string {
    try {
      return Deno.readTextFileSync(`${this.simulator.scratch.path}/${log}`);
    } catch {
      return "";
    }
  }

  async logged(pattern: RegExp, log = "opensm.log", from = 0): Promise<void> {
    await until(`${pattern} in ${log}`, () => pattern.test(this.text(log).slice(from)), 20_000);
  }

  /** Gives ibsim's commands, and waits until OpenSM has removed or found `ports` ports and has come to rest. */
  async change(commands: readonly string[], ports: number, { sendsTrap = true } = {}): Promise<void> {
    const from = this.text().length;
    await this.simulator.console(...commands);
    if (!sendsTrap) this.#manager.kill("SIGHUP");
    let last = 0;
    let quietPolls = 0;
    await until(`OpenSM to follow ${commands}`, () => {
      // Light sweeps go on asking behind a silent port.
      const added =
        this.text().slice(from).match(/Removed port|Discovered new port|Received Generic|SUBNET UP/g) ?? [];
      quietPolls = added.length === last ? quietPolls + 1 : 0;
      last = added.length;
      const changed = added.filter((line) => line.endsWith("port")).length;
      return changed >= ports && added.at(-1) === "SUBNET UP" && quietPolls >= QUIET_POLLS;
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.simulator[Symbol.asyncDispose]();
  }
}
