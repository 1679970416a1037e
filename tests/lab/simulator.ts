/** A private ibsim, with OpenSM, in which our commands and the C tools both run. */
import { assert } from "./assert.ts";
import { compareWithOracles, type Comparison } from "./classic_tools.ts";
import { BINARY, buildShim, mustRun, type Result, run, type RunOptions, Scratch, until } from "./process.ts";

export interface SimulatorOptions {
  /** `once` configures the fabric and exits, which leaves LIDs and routes but nobody to ask. Default: live. */
  readonly sm?: "none" | "once" | "live";
  readonly ibsimArgs?: readonly string[];
  readonly opensmArgs?: readonly string[];
}

export interface SimRunOptions extends RunOptions {
  /** Go through the timing model of `wire.c`, with these `WIRE_` settings. */
  readonly wire?: Record<string, string>;
}

/** The settings under which speed is stated. The sizes are guesses: no device was measured. */
export const MODELLED_WIRE = {
  WIRE_RTT_US: "100",
  WIRE_SERVICE_US: "100",
  WIRE_QUEUE: "4",
  WIRE_HOP_US: "20",
  WIRE_SHARED_QUEUE: "8",
};

export interface WireStatistics {
  readonly mads: number;
  readonly sets: number;
  /** The most MADs, and the most SMPs, that were unanswered at once. */
  readonly peak: number;
  readonly smpPeak: number;
  readonly overflows: number;
}

export class Simulator implements AsyncDisposable {
  /** The working folder of every program that runs here. */
  readonly scratch: Scratch = new Scratch();
  readonly #name = `ibtool${crypto.randomUUID().slice(0, 8)}`;
  readonly #children: Deno.ChildProcess[] = [];
  #preload = "";
  #console!: WritableStreamDefaultWriter<Uint8Array>;
  #wire: Promise<string> | undefined;
  #opensm: Deno.ChildProcess | undefined;

  /** `topology` is the text of an ibsim file. Programs attach at its first node, or at `SIM_HOST`. */
  static async start(topology: string, options: SimulatorOptions = {}): Promise<Simulator> {
    const simulator = new Simulator();
    try {
      await simulator.#start(topology, options);
      return simulator;
    } catch (error) {
      await simulator[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** The environment that attaches a program to this fabric. */
  get env(): Record<string, string> {
    const { path } = this.scratch;
    const PATH = `${Deno.env.get("PATH")}:/usr/sbin`;
    return {
      PATH,
      LD_PRELOAD: this.#preload,
      IBSIM_SOCKNAME: this.#name,
      OSM_CACHE_DIR: path,
      OSM_TMP_DIR: path,
    };
  }

  async run(command: readonly string[], options: SimRunOptions = {}): Promise<Result> {
    const wire = options.wire && await this.wireEnv(options.wire);
    return await run(command, {
      cwd: this.scratch.path,
      ...options,
      env: { ...this.env, ...wire, ...options.env },
    });
  }

  /** Runs a program, and holds it just before its SMP number `at` of an attribute, while `event` changes the fabric. */
  async runWithEvent(
    command: readonly string[],
    { attribute, at = 1 }: { attribute: { id: number }; at?: number },
    event: () => Promise<unknown>,
  ): Promise<Result> {
    const mark = `event-${crypto.randomUUID()}`;
    const running = this.run(command, {
      wire: {
        WIRE_EVENT: `echo held >${mark}; while [ -s ${mark} ]; do sleep 0.01; done`,
        WIRE_EVENT_ATTRIBUTE: String(attribute.id),
        WIRE_EVENT_AT: String(at),
      },
    });
    await until("the program to reach the event", () => this.#read(mark) !== "");
    await event();
    this.scratch.write(mark, "");
    return await running;
  }

  /** Ends an OpenSM, by default the first. One that gets a MAD while it exits can hang, and is then killed. */
  async stopManager(manager: Deno.ChildProcess = this.#opensm!): Promise<void> {
    manager.kill("SIGTERM");
    const timer = setTimeout(() => manager.kill("SIGKILL"), 10_000);
    await manager.status;
    clearTimeout(timer);
  }

  /** As {@link console}, and waits until OpenSM has answered the change. */
  async change(...commands: string[]): Promise<void> {
    const sweeps = (): number => this.#read("opensm.log").split("SUBNET UP").length;
    await this.console(...commands);
    // The first sweep to end may have begun on a trap, when only some of the commands were done.
    for (let round = 0; round < 2; round++) {
      const before = sweeps();
      this.#opensm!.kill("SIGHUP");
      await until("OpenSM to sweep", () => sweeps() > before);
    }
  }

  /** The environment that attaches a program to this fabric through the timing model. */
  async wireEnv(wire: Record<string, string>): Promise<Record<string, string>> {
    const LD_PRELOAD = `${await this.#wireLibrary()} ${this.#preload}`;
    return { ...this.env, ...wire, LD_PRELOAD, WIRE_STATS: `${this.scratch.path}/wire.txt` };
  }

  /** Starts a program that runs until it is killed, at the latest when the simulator ends. */
  spawn([program, ...args]: readonly string[], env: Record<string, string> = {}): Deno.ChildProcess {
    const io = { stdin: "null", stdout: "null", stderr: "null" } as const;
    const child = new Deno.Command(program, {
      args,
      cwd: this.scratch.path,
      env: { ...this.env, ...env },
      ...io,
    }).spawn();
    this.#children.push(child);
    return child;
  }

  /** Of the last run through the timing model. */
  get wireStatistics(): WireStatistics {
    const [mads, sets, peak, smpPeak, overflows] = this.#read("wire.txt").match(/\d+/g)!.map(Number);
    return { mads, sets, peak, smpPeak, overflows };
  }

  /** Of the same run. Probes by parallel cables can meet at a node that is not yet known, so a few SMPs may be lost. */
  assertRestrained(): void {
    const { sets, overflows, smpPeak } = this.wireStatistics;
    assert(sets === 0 && overflows <= 3 && smpPeak <= 32, JSON.stringify(this.wireStatistics));
  }

  /** Gives ibsim's console commands, such as `Unlink "l0-0"[1]`, and waits until they are done. */
  async console(...commands: string[]): Promise<void> {
    for (const command of commands) {
      // ibsim reads one line for each time that its input is ready, and prompts after each.
      const prompts = (): number => this.#read("ibsim.log").split("sim> ").length;
      const before = prompts();
      await this.#console.write(new TextEncoder().encode(command + "\n"));
      await until(`ibsim to do ${command}`, () => prompts() > before);
    }
  }

  /**
   * Runs a classic command line with each release of the C tools and as ours, and demands the same standard output
   * and status. Returns our result.
   */
  async assertSameAsClassic(
    args: readonly string[],
    options: SimRunOptions & Comparison & { build?: readonly string[] } = {},
  ): Promise<Result> {
    const { build = BINARY, oracles, mask = (text) => text } = options;
    const undated = (text: string): string => mask(text.replace(/generated on .*/, "generated on DATE"));
    const { ours } = await compareWithOracles(
      args,
      { oracles, mask: undated },
      (oracle) => this.run(oracle.command(args), options),
      () => this.run([...build, ...args], options),
    );
    return ours;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const child of this.#children.reverse()) {
      try {
        child.kill("SIGKILL");
      } catch {
        // It has already ended.
      }
      await child.status;
    }
    await this.#console?.close().catch(() => {});
    this.scratch[Symbol.dispose]();
  }

  async #start(
    topology: string,
    { sm = "live", ibsimArgs = [], opensmArgs = [] }: SimulatorOptions,
  ): Promise<void> {
    this.#preload = (await mustRun(["dpkg", "-L", "libumad2sim0"])).match(/^.*libumad2sim\.so$/m)![0];
    const size = topology.length < 200_000
      ? ["-N", "2048", "-S", "512", "-P", "20000"]
      : ["-N", "50000", "-S", "5000", "-P", "400000"];
    const ibsim = new Deno.Command("sh", {
      args: [
        "-c",
        'exec stdbuf -o0 ibsim "$@" >ibsim.log 2>&1',
        "sh",
        "-s",
        ...size,
        ...ibsimArgs,
        this.scratch.write("fabric.topo", topology),
      ],
      cwd: this.scratch.path,
      env: { ...this.env, LD_PRELOAD: "" },
      stdin: "piped",
    }).spawn();
    this.#children.push(ibsim);
    this.#console = ibsim.stdin.getWriter();
    await this.#awaitLog(ibsim, "ibsim.log", "sim> ");
    const opensm = ["env", "opensm", "-f", `${this.scratch.path}/opensm.log`, ...opensmArgs];
    if (sm === "once") {
      assert.equal((await this.run([...opensm, "-o"], { timeoutMs: 600_000 })).status, 0, "OpenSM failed");
    }
    if (sm !== "live") return;
    this.#opensm = this.spawn([...opensm, "-d2"]);
    await this.#awaitLog(this.#opensm, "opensm.log", "SUBNET UP");
  }

  async #awaitLog(child: Deno.ChildProcess, file: string, text: string): Promise<void> {
    let ended = false;
    child.status.then(() => ended = true);
    await until(`"${text}" in ${file}`, () => ended || this.#read(file).includes(text), 300_000);
    if (ended) throw new Error(`the program behind ${file} ended:\n${this.#read(file).slice(-1000)}`);
  }

  #read(file: string): string {
    try {
      return Deno.readTextFileSync(`${this.scratch.path}/${file}`);
    } catch {
      return "";
    }
  }

  #wireLibrary(): Promise<string> {
    this.#wire ??= buildShim("wire.c", `${this.scratch.path}/wire.so`);
    return this.#wire;
  }
}
