/** A running `ibtool exporter` on a free loopback port, and a reader of what it serves. */
import { BINARY, until } from "./process.ts";

export class Exporter implements AsyncDisposable {
  /** What it has printed under `--json`. */
  readonly events: { event: string; url?: string; scans?: number }[] = [];
  readonly #child: Deno.ChildProcess;
  readonly #reading: Promise<void>;

  private constructor([program, ...args]: readonly string[], options: Deno.CommandOptions) {
    this.#child = new Deno.Command(program, { args, ...options, stdout: "piped", stderr: "null" }).spawn();
    this.#reading = this.#read();
  }

  /** Returns once the first sweep is over. */
  static async start(
    args: readonly string[],
    options: Deno.CommandOptions = {},
    build = BINARY,
  ): Promise<Exporter> {
    const exporter = new Exporter([...build, "exporter", "--json", "--listen", "0", ...args], options);
    try {
      await until("the exporter's first sweep", () => exporter.events.length > 1);
      return exporter;
    } catch (error) {
      await exporter[Symbol.asyncDispose]();
      throw error;
    }
  }

  get url(): string {
    return this.events[0].url!;
  }

  get residentMegabytes(): number {
    return Number(/VmRSS:\s*(\d+)/.exec(Deno.readTextFileSync(`/proc/${this.#child.pid}/status`))![1]) / 1024;
  }

  /** Returns the number of bytes, and keeps none. */
  async discardScrape(): Promise<number> {
    let length = 0;
    const { body } = await fetch(this.url);
    for await (const chunk of body!) length += chunk.length;
    return length;
  }

  async scrape(): Promise<string> {
    return await (await fetch(this.url)).text();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    try {
      this.#child.kill("SIGKILL");
    } catch {
      // It has already ended.
    }
    await Promise.all([this.#child.status, this.#reading]);
  }

  async #read(): Promise<void> {
    let rest = "";
    for await (const text of this.#child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop()!;
      this.events.push(...lines.map((line) => JSON.parse(line)));
    }
  }
}

export interface Sample {
  readonly labels: Record<string, string>;
  readonly value: string;
}

/** The samples of the metric `infiniband_NAME` that have these labels. */
export function samples(text: string, name: string, wanted: Record<string, string | number> = {}): Sample[] {
  return [...text.matchAll(new RegExp(`^infiniband_${name}(\\{.*\\})? (\\S+)$`, "gm"))]
    .map(([, labels = "", value]) => ({
      labels: Object.fromEntries(
        [...labels.matchAll(/(\w+)=("(?:\\.|[^"\\])*")/g)].map(([, key, text]) => [key, JSON.parse(text)]),
      ),
      value,
    }))
    .filter(({ labels }) => Object.entries(wanted).every(([key, value]) => labels[key] === String(value)));
}
