import { distinct } from "../../../base/collections.ts";
import { IbtoolError } from "../../../base/errors.ts";
import { numberedLines, readText } from "../../../base/files.ts";
import { shortList } from "../../../base/lists.ts";
import { hex, parseInteger } from "../../../base/text.ts";
import { ONE_OF_SEVERAL } from "../../../fabric/routing/adaptive_routing.ts";
import { AdaptiveSwitches } from "../../../fabric/routing/adaptive_trace.ts";
import { traceMulticast } from "../../../fabric/routing/multicast_trace.ts";
import { MAX_MULTICAST_LID } from "../../../fabric/routing/tables.ts";
import { type Stop, Tracer, type TraceTarget, traceTarget, wayTo } from "../../../fabric/routing/trace.ts";
import type { JsonObject } from "../../../fabric/naming/describe.ts";
import { MAX_SETTINGS_FILE_BYTES } from "../../../fabric/topology/limits.ts";
import type { NameMap } from "../../../fabric/naming/name_map.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { FIRST_MULTICAST_LID } from "../../../mad/attributes/tables.ts";
import { requireCaptured } from "../../core/captured.ts";
import { command, flag, type OptionValues, value } from "../../core/command.ts";
import { type Connection, connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { addressOptions, connectClassic, resolveToLid } from "../../core/destination.ts";
import { ClassicFailure, orClassicFailure, UsageError } from "../../core/failures.ts";
import { jsonText } from "../../core/output.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";
import { stopJson, TraceText } from "./trace_text.ts";

const OPTIONS = {
  force: flag("-f, --force", "follow the tables even if the destination does not answer"),
  brief: flag("-n, --no_info", "show only GUIDs and ports"),
  mlid: value("-m, --mlid <mlid>", "trace the way of this multicast LID"),
  portsFile: value(
    "--ports-file <file>",
    "trace each line's source and destination; with --json, one line each",
  ),
  ...nameMapOption,
  ...addressOptions,
  ...connectionOptions,
};
type Values = OptionValues<typeof OPTIONS>;

export default command({
  operands: "<source> <destination>",
  options: OPTIONS,
  examples: ["4 16", "-G 0x0002c90300a1b2c3 0x0002c90300d4e5f6", "-m 0xc000 4 16"],
  async run(options, operands, context) {
    const { portsFile } = options;
    if (operands.length < 2 && portsFile === undefined) {
      throw new UsageError("name a source and a destination");
    }
    const connection = await connectClassic(options, context);
    const names = loadNames(options, context);
    const adaptive = new AdaptiveSwitches(connection.mad);
    const trace = (pair: readonly string[], where = ""): Promise<void> =>
      orClassicFailure(
        `Failed to get route information${where}`,
        () => new Trace(connection, names, options, context, adaptive).run(pair),
      );
    if (portsFile === undefined) return await trace(operands).then(() => 0);
    const text = await orClassicFailure(
      `cannot open ports-file ${portsFile}`,
      () => readText(portsFile, MAX_SETTINGS_FILE_BYTES),
    );
    let pairs = 0;
    for (const [line, number] of numberedLines(text)) {
      // Commas belong to directed routes; otherwise they may part the two.
      const pair = line.split("#")[0].split(options.direct ? /\s+/ : /[\s,;]+/).filter(Boolean);
      if (pair.length === 0) continue;
      if (pair.length < 2) {
        throw new ClassicFailure(
          `ports-file, ${portsFile}, at line ${number} contains bad data`,
          "expected a source and a destination",
        );
      }
      await trace(pair, ` at line ${number}`);
      pairs++;
    }
    if (!context.json) context.out.line(`${pairs} lid/guid pairs processed from ${portsFile}`);
    return 0;
  },
});

/** One source and destination. It prints as much of the way as there is, and then rejects if it broke off. */
class Trace {
  readonly #tracer: Tracer;
  readonly #text: TraceText;
  #way: Stop[] = [];
  readonly #loops: Stop[] = [];
  #adaptiveStops: Stop[] = [];

  constructor(
    readonly connection: Connection,
    readonly names: NameMap,
    readonly options: Values,
    readonly context: Context,
    readonly adaptive: AdaptiveSwitches,
  ) {
    this.#tracer = new Tracer(connection.mad, names);
    this.#text = new TraceText(names, options.brief);
  }

  async run([source, destination]: readonly string[]): Promise<void> {
    try {
      await requireCaptured(this.connection, "routes");
      await this.#follow(await this.#target(source), await this.#target(destination));
    } catch (error) {
      if (error instanceof IbtoolError) {
        await this.#noteAdaptiveRouting();
        this.#writeJson({ source, destination, complete: false, reason: error.message });
      }
      throw error;
    }
    await this.#noteAdaptiveRouting();
    this.#writeJson({ source, destination, complete: true });
  }

  /** On standard error, since standard output is the classic tool's. Multicast is never routed adaptively. */
  async #noteAdaptiveRouting(): Promise<void> {
    if (this.options.mlid !== undefined) return;
    this.#adaptiveStops = await this.adaptive.among(this.#way);
    const where = shortList(distinct(this.#adaptiveStops.map(({ port }) => this.names.node(port.node))));
    if (!where) return;
    this.context.out.flush();
    this.context.warn(`adaptive routing is on at ${where}, ${ONE_OF_SEVERAL}`);
  }

  async #follow(source: TraceTarget, destination: TraceTarget & { guid?: bigint }): Promise<void> {
    const tracer = this.#tracer;
    const text = this.#text;
    const full = new TraceText(this.names, false);
    const { mlid, verbose } = this.options;
    const route = await tracer.routeTo(source, (stop) => verbose && this.#write(full.hop(stop))).catch(
      (error) => {
        throw error instanceof IbtoolError
          ? new IbtoolError(`cannot reach the source: ${error.message}`)
          : error;
      },
    );
    const first = await tracer.start(route);
    this.#way = [first];
    if (mlid === undefined) {
      this.#write(text.end("From", first));
      const last = await tracer.unicast(first, destination, (stop) => {
        this.#way.push(stop);
        this.#write(text.hop(stop));
      });
      return this.#write(text.end("To", last));
    }
    await requireCaptured(this.connection, "multicast");
    if (destination.guid === undefined) {
      throw new IbtoolError("a multicast trace needs a destination that answers");
    }
    const group = parseInteger(
      mlid,
      `the multicast LID (0x${hex(FIRST_MULTICAST_LID)} and up)`,
      FIRST_MULTICAST_LID,
      MAX_MULTICAST_LID,
    );
    this.#way = wayTo(
      await traceMulticast(tracer, first, group, destination.guid, {
        onLoop: (stop) => {
          this.#loops.push(stop);
          this.#write(full.end("ERR: circle discovered at", stop));
        },
        onProblem: this.context.warn,
      }),
    );
    this.#write(text.multicastWay(this.#way));
  }

  async #target(text: string): Promise<TraceTarget & { guid?: bigint }> {
    const route = await resolveToLid(text, this.connection, this.context, this.names);
    const { lid } = route;
    const { force } = this.options;
    const info = await this.connection.mad.tryGet(NodeInfo, route);
    if (!info.ok && !force) {
      throw new IbtoolError(`${info.error.message}; --force follows the tables all the same`);
    }
    if (!info.ok) this.context.warn(`${info.error.message}; following the tables all the same`);
    const guid = info.ok ? info.value.portGuid : undefined;
    const { isAt } = traceTarget(lid, guid);
    return { lid, guid, isAt: (port) => isAt(port) || (force && port.lid === lid) };
  }

  #write(text: string): void {
    if (!this.context.json) this.context.out.write(text);
  }

  #writeJson(outcome: JsonObject): void {
    if (!this.context.json) return;
    const { mlid, portsFile } = this.options;
    const json = (stop: Stop): JsonObject => ({
      ...stopJson(stop, this.names),
      adaptiveRouting: this.#adaptiveStops.includes(stop) || undefined,
    });
    const [first, ...hops] = this.#way.map(json);
    const loops = mlid === undefined ? undefined : this.#loops.map(json);
    this.context.out.line(
      jsonText({ ...outcome, from: first, hops, loops }, portsFile === undefined ? 2 : undefined),
    );
  }
}
