import { distinct } from "../../base/collections.ts";
import { InputError } from "../../base/errors.ts";
import { hostlist, shortList, sortedByName } from "../../base/lists.ts";
import { counted, guidText, printable } from "../../base/text.ts";
import { reroute } from "../../fabric/discovery/discover.ts";
import { awaitPort, type Drain, planDrain, setPhysicalState } from "../../fabric/impact/drain.ts";
import { briefNodeJson, endJson, rateJson, statesText } from "../../fabric/naming/describe.ts";
import { scanJson } from "../../fabric/naming/gaps.ts";
import { hostName } from "../../fabric/topology/description.ts";
import { isInternal } from "../../fabric/topology/internal_links.ts";
import type { NameMap } from "../../fabric/naming/name_map.ts";
import { nodeSpelling, portsOf, TargetResolver } from "../../fabric/naming/targets.ts";
import type { FabricPort } from "../../fabric/topology/topology.ts";
import { PhysicalState } from "../../mad/attributes/port_info.ts";
import { command, flag } from "../core/command.ts";
import { connect, connectionOptions } from "../core/connection.ts";
import { UsageError } from "../core/failures.ts";
import { reportGaps, scan, scanOptions } from "../core/scan.ts";
import { loadNames } from "../core/settings_file.ts";
import { rateText } from "./inspection.ts";

const VERIFY_SECONDS = 5;

/** One end of the one link that a target has. */
function linkOf(operands: readonly string[], resolver: TargetResolver): FabricPort {
  const { names } = resolver;
  const ports = resolver.ofWords(operands).flatMap(portsOf);
  const linked = ports.filter((port) => port.peer && port.planes.find(({ peer }) => peer) === port);
  if (linked.length === 1) return linked[0];
  if (linked.length > 1) {
    const choices = shortList(linked.map((port) => resolver.spelling(port)), 8);
    throw new InputError(
      `that is ${linked.length} links, and one is drained at a time: give one of ${choices}`,
    );
  }
  const [port] = ports;
  if (!port) throw new InputError("that has no port with a link");
  const unknown =
    "nothing answers beyond it, so what it carries cannot be known; `ibtool ibportstate` can disable it";
  throw new InputError(
    `${names.port(port)} is ${statesText(port)}: ${port.isLinkUp ? unknown : "there is no link to drain"}`,
  );
}

function gbpsOf(links: readonly FabricPort[]): number {
  return links.reduce((sum, link) => sum + (rateJson(link).rateGbps ?? 0), 0);
}

function hostsOf({ adapters }: Drain, names: NameMap): string[] {
  return sortedByName(
    distinct(adapters.map((node) => hostName(names.name(node)) ?? guidText(node.guid))),
    String,
  );
}

function refusalOf({ isLocal, cutOff }: Drain, names: NameMap): string | undefined {
  if (isLocal) return "it is the link by which this machine reaches the fabric";
  if (cutOff.length === 0) return undefined;
  return `it is the last path to ${counted(cutOff.length, "node")}: ${
    shortList(cutOff.map((node) => names.node(node)))
  }`;
}

function effectLines(drain: Drain, names: NameMap): string[] {
  const { ends, lower, linksLeft } = drain;
  const hosts = hostsOf(drain, names);
  const owner = lower.isSwitch
    ? nodeSpelling(lower, names)
    : hostName(names.name(lower)) ?? names.node(lower);
  const upper = ends[0].ends.find(({ node }) => node !== lower)?.node ?? lower;
  const parallel = linksLeft.filter(({ peer }) => peer!.node === upper).length;
  const links = `${linksLeft.length} of its ${counted(linksLeft.length + ends.length, "link")}${
    lower.isSwitch ? " to that tier" : ""
  }`;
  const rates = `${gbpsOf(linksLeft)} of ${gbpsOf([...linksLeft, ...ends])} Gb/s`;
  return [
    ...ends.map((end) =>
      `${isInternal(end) ? "Internal link" : "Cable"}: ${names.link(end)}, ${rateText(end)}`
    ),
    `Hosts affected: ${hosts.length ? `${hostlist(hosts)} (${hosts.length})` : "none"}`,
    `Capacity left: ${owner} keeps ${links} (${rates})${
      lower.isSwitch ? `, ${parallel} of them to ${nodeSpelling(upper, names)}` : ""
    }`,
  ];
}

export default command({
  operands: "<port or adapter>",
  options: {
    write: flag("--write", "disable the port; without it, only show what that would do"),
    force: flag("--force", "even if it is the local link, or the last path to a node"),
    ...scanOptions,
    ...connectionOptions,
  },
  details:
    "It disables the end that stays reachable, so that `undrain` can enable it again. Packets on the link are " +
    "lost until the subnet manager has routed around it. A switch forgets that a port is disabled when it restarts.",
  examples: ["leaf-2/14 --fabric sample", "leaf-2/14 --write"],
  async run(options, operands, context) {
    if (operands.length === 0) throw new UsageError("give one end of the cable, such as leaf-1/17");
    const names = loadNames(options, context);
    const connection = await connect(options, context, { writes: options.write });
    const { mad, capture } = connection;
    const { topology } = await scan(connection, context);
    reportGaps(topology, names, context);
    const resolver = new TargetResolver(topology, names);
    const drain = planDrain(topology, linkOf(operands, resolver), names);
    const { ends } = drain;
    const danger = refusalOf(drain, names);
    const refusal = options.force ? undefined : danger;
    const lines = effectLines(drain, names);
    const links = ends.map((end) => ({
      from: endJson(end, names),
      to: endJson(end.peer!, names),
      ...rateJson(end),
    }));
    const capacity = {
      links: drain.linksLeft.length,
      gbps: gbpsOf(drain.linksLeft),
      gbpsBefore: gbpsOf([...drain.linksLeft, ...ends]),
    };
    const which = ends.map((end) => names.port(end)).join(" and ");
    const choice = mad.port.siblings?.length ? `-C ${mad.port.device} -P ${mad.port.number} ` : "";
    const undo = `ibtool undrain ${choice}${ends.map((end) => resolver.operand(end)).join(" ")} --write`;
    let isDrained = false;
    if (danger && !refusal) lines.push(`Forced, though ${danger}.`);
    if (refusal) context.warn(`refused, since ${refusal}; --force overrides that`);
    else if (!options.write) lines.push(`Nothing was changed. With --write, ${which} would be disabled.`);
    else {
      if (capture) context.warn("the change applies to a model of the file, and is not saved");
      reroute(topology, (port) => ends.includes(port));
      for (const end of ends) await setPhysicalState(mad, end, PhysicalState.Disabled, names);
      const isDisabled = (end: FabricPort): boolean =>
        end.physicalState === PhysicalState.Disabled && !end.isActive;
      const results = await Promise.all(
        ends.map((end) => awaitPort(mad, end, VERIFY_SECONDS, () => isDisabled(end))),
      );
      isDrained = results.every(Boolean);
      if (isDrained) lines.push(`Disabled ${which}.`);
      else {context.warn(
          `${which} took the request, but is still ${distinct(ends.map(statesText)).join(" and ")}`,
        );}
      lines.push(`To put it back: ${undo}`);
    }
    return {
      status: refusal || (options.write && !isDrained) ? 1 : 0,
      text: (out) => out.line(lines.map(printable).join("\n")),
      json: () => ({
        links,
        hosts: hostsOf(drain, names),
        capacityLeft: capacity,
        local: drain.isLocal,
        cutOff: drain.cutOff.map((node) => briefNodeJson(node, names)),
        refused: refusal,
        drained: isDrained,
        undo,
        ...scanJson(topology, names),
      }),
    };
  },
});
