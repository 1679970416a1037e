import { InputError } from "../../../base/errors.ts";
import { guidText, parseInteger, parseKey } from "../../../base/text.ts";
import { CounterReading, CounterSupport, counterText } from "../../../fabric/counters/reading.ts";
import { readEndPort } from "../../../fabric/routing/destinations.ts";
import type { JsonObject } from "../../../fabric/naming/describe.ts";
import {
  ALL_PORTS,
  PerformanceCapability,
  PerformanceClassPortInfo,
  PortCounters,
} from "../../../mad/attributes/counters.ts";
import { NodeInfo, NodeType, SwitchInfo } from "../../../mad/attributes/node.ts";
import {
  PortExtendedSpeedsCounters,
  PortExtendedSpeedsCountersRsFec,
} from "../../../mad/attributes/optional_counters.ts";
import { resetCounters, selectPort } from "../../../mad/clients/performance.ts";
import type { MadClient } from "../../../mad/engine/client.ts";
import type { Outcome } from "../../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../../mad/wire/layout.ts";
import type { LidRoute } from "../../../mad/wire/route.ts";
import { command, flag, type OptionValues } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import {
  addressOptions,
  byLid,
  connectClassic,
  findDestination,
  portIdText,
} from "../../core/destination.ts";
import { ClassicFailure, orClassicFailure, UsageError } from "../../core/failures.ts";
import { jsonText } from "../../core/output.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";
import { choiceOptions, chosenAttribute, usesRsFec } from "./counter_choice.ts";
import {
  basicView,
  type CounterView,
  extendedView,
  misreported,
  optionalView,
  sumOf,
} from "./counter_view.ts";

const OPTIONS = {
  extended: flag("-x, --extended", "show the 64-bit counters"),
  ...choiceOptions,
  sum: flag("-a, --all_ports", "show the sums of all ports, or of those listed"),
  each: flag("-l, --loop_ports", "with -a, show each port in place of the sums"),
  reset: flag("-r, --reset_after_read", "reset the counters after showing them"),
  resetOnly: flag("-R, --Reset_only", "reset the counters, and show nothing"),
  ...nameMapOption,
  nodeNameMap: {
    ...nameMapOption.nodeNameMap,
    help: "more names to accept as the destination; the JSON then has the node's name too",
  },
  ...addressOptions,
  direct: { ...addressOptions.direct, flags: "--Direct" },
  ...connectionOptions,
};
type Values = OptionValues<typeof OPTIONS>;

export default command({
  operands: "[destination [ports [reset mask]]]",
  details:
    "With no destination it reads the local port. Ports are one number, a list as in 1,4,8, or a range as " +
    "in 1-10; 255 stands for the sums of all.",
  options: OPTIONS,
  examples: ["leaf-1/17", "32 1", "-x 32 1-10", "-a 32", "-R 32 2 0x0fff"],
  async run(options, [target, portsText, maskText], context) {
    const { ports: typed, mask } = parseOperands(portsText, maskText);
    const writes = options.reset || options.resetOnly;
    const connection = await connectClassic(options, context, { writes });
    const { mad } = connection;
    const names = loadNames(options, context);
    const { route, port: named } = target === undefined
      ? { route: localRoute(mad), port: mad.port.number }
      : await orClassicFailure(`can't resolve destination port ${target}`, async () => {
        const found = await findDestination(target, connection, context, names);
        return { route: await byLid(found.route, connection), port: found.port };
      });
    const listed = typed ?? [named ?? (options.sum ? ALL_PORTS : 0)];
    if (named !== undefined && listed.some((port) => port !== named)) {
      throw new UsageError(`"${target}" is port ${named}, so no other port can be given`);
    }
    const read = (attribute: AttributeSpec, port: number): Promise<Outcome<Uint8Array>> =>
      mad.tryGetBytes({ attribute, route, data: selectPort(port) });
    const classPortInfo = orFail(
      "classportinfo query",
      await read(PerformanceClassPortInfo, listed[0]),
    );
    const { view, ports, isSummed } = await plan(mad, route, classPortInfo, listed, options, context);
    const resetMask = writes ? view.resetMask?.(mask) : undefined;
    const shown: JsonObject[] = [];
    const show = (port: number, data: Uint8Array, basic?: Uint8Array): void => {
      const place = `${portIdText(route)} port ${port}`;
      if (basic) warnOfMisreported(place, new CounterReading(classPortInfo, basic, data), writes, context);
      // A script that adds up what it reads and resets must not be given, each time, counts that are not reset.
      const counted = writes ? undefined : basic;
      if (context.json) shown.push({ port, ...view.json(data, counted) });
      else context.out.write(view.text(place, data, counted));
    };
    if (!options.resetOnly || !view.resetMask) {
      const readAll = (attribute: AttributeSpec): Promise<Outcome<Uint8Array>[]> =>
        Promise.all(ports.map((port) => read(attribute, port)));
      const dataOf = (outcome: Outcome<Uint8Array>): Uint8Array => orFail(view.cannotRead, outcome);
      const [outcomes, basics] = await Promise.all([
        readAll(view.attribute),
        view.needsBasic ? readAll(PortCounters) : undefined,
      ]);
      if (isSummed) {
        const sums = sumOf(view.attribute, outcomes.map(dataOf));
        show(ALL_PORTS, sums, basics && sumOf(PortCounters, basics.map(dataOf)));
      } else {ports.forEach((port, index) =>
          show(port, dataOf(outcomes[index]), basics && dataOf(basics[index]))
        );}
    }
    if (context.json) {
      const { capabilityMask, capabilityMask2 } = CounterSupport.of(classPortInfo);
      const node = options.nodeNameMap === undefined ? undefined : (await readEndPort(mad, route)).node;
      const owner = node && { name: names.name(node), guid: guidText(node.guid) };
      const json = {
        lid: route.lid,
        ...owner,
        attribute: view.attribute.name,
        capabilityMask,
        capabilityMask2,
        ports: shown,
      };
      context.out.line(jsonText(json, 2));
    }
    // Counts that could not be written out must not be lost.
    context.out.flush();
    if (resetMask === undefined) return 0;
    const resets = await Promise.all(
      ports.map((port) => resetCounters(mad, view.attribute, route, port, resetMask)),
    );
    for (const outcome of resets) orFail(view.cannotReset!, outcome);
    return 0;
  },
});

function warnOfMisreported(place: string, reading: CounterReading, resets: boolean, context: Context): void {
  const counts = misreported(reading).map((name) => counterText(reading, name));
  if (counts.length === 0) return;
  const outcome = resets ? "this reset leaves PortCounters as it is" : "the counts shown are corrected";
  context.warn(
    `${place} has ${counts.join(", ")}, which its 64-bit counters do not show; ${outcome}. ` +
      "Clearing them takes -R both with and without -x",
  );
}

function orFail<T>(classic: string, outcome: Outcome<T>): T {
  if (outcome.ok) return outcome.value;
  throw new ClassicFailure(classic, outcome.error);
}

function localRoute({ port: { lid, smSl, device, number } }: MadClient): LidRoute {
  if (lid !== 0) return { kind: "lid", lid, sl: smSl };
  throw new ClassicFailure(
    "classportinfo query",
    `${device} port ${number} has no LID: it is down, or there is no subnet manager`,
  );
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

/** A word that is no number is refused, since taking it for 0 could reset the wrong counters. */
function parseOperands(portsText?: string, maskText?: string): { ports?: number[]; mask?: bigint } {
  const port = (text: string): number => parseInteger(text, "a port", 0, ALL_PORTS);
  try {
    const mask = maskText === undefined ? undefined : parseKey(maskText, "the reset mask");
    if (portsText === undefined) return {};
    const [, first, last] = /^([^,]+)-([^,]+)$/.exec(portsText) ?? [];
    if (first === undefined) return { ports: portsText.replace(/,$/, "").split(",").map(port), mask };
    if (port(first) >= port(last)) {
      throw new ClassicFailure("max port must be greater than min port in range");
    }
    return { ports: range(port(first), port(last)), mask };
  } catch (error) {
    throw error instanceof InputError ? new UsageError(error.message) : error;
  }
}

/** Which attribute to use, on which ports, and whether we must sum them. */
async function plan(
  mad: MadClient,
  route: LidRoute,
  classPortInfo: Uint8Array,
  listed: number[],
  { sum, each, extended, resetOnly }: Values,
  context: Context,
): Promise<{ view: CounterView; ports: number[]; isSummed: boolean }> {
  const { capabilityMask, wide } = CounterSupport.of(classPortInfo);
  const [first] = listed;
  const lacksSums = first === ALL_PORTS && !(capabilityMask & PerformanceCapability.AllPortSelect);
  if (lacksSums && !sum) {
    throw new ClassicFailure(
      "AllPortSelect not supported",
      "the node cannot sum its ports; with -a, they are summed here",
    );
  }
  const chosen = chosenAttribute(context.given);
  if (chosen) {
    if (listed.length > 1) context.warn(`${chosen.name} is for one port at a time; using port ${first}`);
    const isRsFec = chosen.id === PortExtendedSpeedsCounters.id && !resetOnly &&
      await usesRsFec(mad, route, first, capabilityMask);
    return {
      view: optionalView(isRsFec ? PortExtendedSpeedsCountersRsFec : chosen),
      ports: [first],
      isSummed: false,
    };
  }
  if (extended && !wide.xmitData) context.warn("the node does not claim to have 64-bit counters");
  const view = extended ? extendedView(classPortInfo) : basicView(classPortInfo);
  const takesAll = lacksSums || (each && (sum || first === ALL_PORTS));
  return {
    view,
    ports: takesAll ? await orClassicFailure("smp query nodeinfo failed", () => portsOf(mad, route)) : listed,
    isSummed: sum && !each && (takesAll || listed.length > 1),
  };
}

async function portsOf(mad: MadClient, route: LidRoute): Promise<number[]> {
  const { nodeType, numPorts } = await mad.get(NodeInfo, route);
  if (numPorts === 0) throw new ClassicFailure("smp query nodeinfo: num ports invalid");
  const hasPort0 = nodeType === NodeType.Switch && (await mad.get(SwitchInfo, route)).enhancedPort0;
  return range(hasPort0 ? 0 : 1, numPorts);
}
