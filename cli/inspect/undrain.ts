import { InputError } from "../../base/errors.ts";
import { shortList } from "../../base/lists.ts";
import { printable } from "../../base/text.ts";
import { isFault } from "../../diagnosis/severity.ts";
import { type Finding, findingJson } from "../../fabric/check/finding.ts";
import { Focus } from "../../fabric/check/focus.ts";
import { awaitPort, setPhysicalState } from "../../fabric/impact/drain.ts";
import { diagnoseFabric } from "../../fabric/library/check.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { endJson, portJson, statesText } from "../../fabric/naming/describe.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { portsOf, TargetResolver, UnknownTargetError } from "../../fabric/naming/targets.ts";
import type { FabricPort, Topology } from "../../fabric/topology/topology.ts";
import { PhysicalState } from "../../mad/attributes/port_info.ts";
import { command, flag, type OptionValues } from "../core/command.ts";
import { connect, type Connection, connectionOptions } from "../core/connection.ts";
import { secondsOption } from "../core/duration.ts";
import { UsageError } from "../core/failures.ts";
import { writeFindings } from "../core/finding_text.ts";
import { reportGaps, scan, scanOptions, serviceLevelOption } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { rateText } from "./inspection.ts";

/** An optical link can take most of a minute to train. */
const WAIT_SECONDS = 90;
const INTERVAL_SECONDS = 5;

const OPTIONS = {
  write: flag("--write", "enable the port; without it, only show which that would be"),
  wait: secondsOption(
    "--wait <seconds>",
    `how long the link may take to become active (default: ${WAIT_SECONDS})`,
  ),
  interval: secondsOption(
    "--interval <seconds>",
    `how long to watch for errors afterwards (default: ${INTERVAL_SECONDS})`,
    0.001,
  ),
  ...serviceLevelOption,
  ...scanOptions,
  ...connectionOptions,
};

function isDisabled(port: FabricPort): boolean {
  return port.physicalState === PhysicalState.Disabled;
}

/** What was beyond a disabled port is out of sight, so the errors list the ports that could be meant. */
function disabledPortsOf(operands: readonly string[], topology: Topology, names: NameMap): FabricPort[] {
  const resolver = new TargetResolver(topology, names);
  const all = topology.nodes.flatMap((node) => node.externalPorts).filter(isDisabled);
  const hint = all.length
    ? `the disabled ports are ${shortList(all.map((port) => resolver.spelling(port)), 12)}`
    : "no port is disabled";
  try {
    return resolver.ofWords(operands).flatMap((target) => {
      const ports = portsOf(target).filter(isDisabled);
      if (ports.length === 1 || (target.port && ports.length)) return ports;
      const fault = ports.length ? `has ${ports.length} disabled ports, so name one` : "is not disabled";
      throw new InputError(`${printable(target.name)} ${fault}; ${hint}`);
    });
  } catch (error) {
    throw error instanceof UnknownTargetError ? new InputError(`${error.message}; ${hint}`) : error;
  }
}

/** The enabled ports as a new scan sees them, with what is wrong there. */
async function recheck(
  { mad, capture, config }: Connection,
  enabled: readonly FabricPort[],
  { interval = INTERVAL_SECONDS, sl }: OptionValues<typeof OPTIONS>,
  names: NameMap,
): Promise<{ ports: FabricPort[]; findings: Finding[]; areCounted: boolean }> {
  const { evidence, findings } = await diagnoseFabric({ mad, capture }, {
    names,
    only: ["silent", "links", "speed", "settings", "flapping", "errors"],
    mlnxExtPortInfo: config.mlnxExtPortInfo,
    intervalSeconds: interval,
    risingOnly: true,
    sl,
  });
  const ports = enabled.map((port) => evidence.topology.counterpart(port) ?? port);
  return {
    ports,
    findings: new Focus(evidence, ports, []).narrow(findings),
    areCounted: evidence.live !== undefined && ports.every((port) => countersOf(evidence.capture).has(port)),
  };
}

export default command({
  operands: "<port>...",
  options: OPTIONS,
  details:
    "It enables a port that `drain` disabled, waits for the link, and checks its rate and whether errors rise. " +
    "The exit status is 1 if the link does not become active, or has a fault; the port then stays enabled.",
  examples: ["leaf-2/14 --write"],
  async run(options, operands, context) {
    if (operands.length === 0) throw new UsageError("give the disabled port, such as leaf-1/17");
    const names = loadNames(options, context);
    const connection = await connect(options, context, { writes: options.write });
    const { mad, capture } = connection;
    const { topology } = await scan(connection, context);
    reportGaps(topology, names, context);
    const disabled = disabledPortsOf(operands, topology, names);
    const which = printable(disabled.map((port) => names.place(port.node, port.number)).join(" and "));
    if (!options.write) {
      return {
        text: (out) => out.line(`Nothing was changed. With --write, ${which} would be enabled.`),
        json: () => ({ ports: disabled.map((port) => endJson(port, names)), enabled: false }),
      };
    }
    if (capture) context.warn("the change applies to a model of the file, and is not saved");
    for (const port of disabled) await setPhysicalState(mad, port, PhysicalState.Polling, names);
    const seconds = capture ? 0 : options.wait ?? WAIT_SECONDS;
    context.warn(`enabled ${which}; waiting up to ${seconds} s for the link`);
    await Promise.all(disabled.map((port) => awaitPort(mad, port, seconds, () => port.isActive)));
    const isUp = disabled.some((port) => port.isLinkUp);
    const { ports, findings, areCounted } = isUp
      ? await recheck(connection, disabled, options, names)
      : { ports: disabled, findings: [], areCounted: false };
    const isHealthy = ports.every((port) => port.isActive) && !findings.some(isFault);
    if (isHealthy && !areCounted) {
      context.incomplete("its counters could not be read, so errors were not looked for");
    }
    const portLine = (port: FabricPort): string => {
      if (!port.isActive) return `${names.link(port)} is ${statesText(port)} after ${seconds} s.`;
      return `${names.link(port)} is active at ${rateText(port)}${
        isHealthy && areCounted ? ", and no errors rise" : ""
      }.`;
    };
    return {
      status: isHealthy ? 0 : 1,
      text(out): void {
        writeFindings(out, findings, names, options.verbose > 0);
        for (const port of ports) out.line(printable(portLine(port)));
      },
      json: () => ({
        ports: ports.map((port) => ({ ...portJson(port, names), ...endJson(port, names) })),
        enabled: true,
        sound: isHealthy,
        findings: findings.map((finding) => findingJson(finding, names)),
      }),
    };
  },
});
