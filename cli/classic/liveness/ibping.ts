import { parseInteger, printable } from "../../../base/text.ts";
import { askServer, pingClass } from "../../../mad/clients/liveness.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import { command, flag, value } from "../../core/command.ts";
import { interruption } from "../../core/signals.ts";
import { reach, requireOperands, routeJson, strictOption } from "../common/target.ts";
import { hostAndDomain, livenessOptions, serve } from "./liveness.ts";

const INTERVAL_MS = 1000;
/** As with the C tool, a ping counts as lost only after this many. */
const TRIES = 3;

export default command({
  operands: "<destination>",
  details: "The other host must run `ibping --Server`, ours or that of infiniband-diags.",
  examples: ["--Server", "-c 3 7"],
  options: {
    count: value(
      "-c, --count <count>",
      "stop after this many",
      (text) => parseInteger(text, "the count", 0, 0xffffffff),
    ),
    flood: flag("-f, --flood", "send each as soon as the last is answered, and print only the totals"),
    ...strictOption,
    ...livenessOptions,
  },
  async run(options, operands, context) {
    const pings = pingClass(options.oui);
    if (options.server) {
      const name = hostAndDomain();
      const refused = `can't serve class ${pings.id} on this port`;
      return await serve(options, context, pings, { textOf: () => name, refused });
    }
    requireOperands(operands, "the destination");
    const { mad, route, label } = await reach(options, context, { destination: operands[0], needsLid: true });
    const { count = Infinity, flood } = options;
    const { out } = context;
    const { signal } = context.own(interruption());
    const tally = new Tally();
    while (tally.transmitted < count && !signal.aborted) {
      const sequence = ++tally.transmitted;
      const start = performance.now();
      try {
        const host = await askServer(mad, pings, 0, route, { tries: TRIES, signal });
        const timeMs = tally.receive(host, performance.now() - start);
        if (!flood && context.json) out.jsonLine({ event: "pong", sequence, host, timeMs });
        else if (!flood) out.line(`Pong from ${printable(host)} (${label}): time ${timeMs.toFixed(3)} ms`);
      } catch (error) {
        if (!(error instanceof MadError) || ["not-captured", "not-sent"].includes(error.kind)) throw error;
        if (signal.aborted) break;
        if (tally.lost++ === 0) context.incomplete(`${error.message}; is \`ibping --Server\` running there?`);
        if (!flood && context.json) out.jsonLine({ event: "lost", sequence, error: error.reason });
      }
      out.flush();
      if (!flood && tally.transmitted < count) await pause(signal);
    }
    if (context.json) out.jsonLine({ event: "summary", destination: routeJson(route), ...tally.totals() });
    else out.write(tally.text(label));
    return 0;
  },
});

class Tally {
  transmitted = 0;
  lost = 0;
  readonly #start = performance.now();
  #host: string | undefined;
  #received = 0;
  #min = Infinity;
  #max = 0;
  #sum = 0;

  /** Returns the time, rounded to microseconds. */
  receive(host: string, timeMs: number): number {
    this.#host ||= host;
    this.#received++;
    this.#min = Math.min(this.#min, timeMs);
    this.#max = Math.max(this.#max, timeMs);
    this.#sum += timeMs;
    return rounded(timeMs);
  }

  totals(): Totals {
    const received = this.#received;
    return {
      host: this.#host,
      transmitted: this.transmitted,
      received,
      lossPercent: this.lost && Math.floor(this.lost * 100 / this.transmitted),
      timeMs: Math.floor(performance.now() - this.#start),
      ...received
        ? { minMs: rounded(this.#min), averageMs: rounded(this.#sum / received), maxMs: rounded(this.#max) }
        : {},
    };
  }

  text(label: string): string {
    const { host = "", transmitted, received, lossPercent, timeMs, minMs, averageMs, maxMs } = this.totals();
    return `\n--- ${printable(host)} (${label}) ibping statistics ---\n` +
      `${transmitted} packets transmitted, ${received} received, ${lossPercent}% packet loss, time ${timeMs} ms\n` +
      `rtt min/avg/max = ${[minMs, averageMs, maxMs].map((time = 0) => time.toFixed(3)).join("/")} ms\n`;
  }
}

type Totals =
  & Record<"transmitted" | "received" | "lossPercent" | "timeMs", number>
  & { host?: string; minMs?: number; averageMs?: number; maxMs?: number };

function rounded(milliseconds: number): number {
  return Math.round(milliseconds * 1000) / 1000;
}

function pause(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal.aborted ? 0 : INTERVAL_MS);
    signal.addEventListener("abort", end);
  });
}
