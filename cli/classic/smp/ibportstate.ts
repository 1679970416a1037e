import { PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { ShowOptions } from "../../../mad/wire/layout.ts";
import { directedRoute, extendRoute, MAX_HOPS } from "../../../mad/wire/route.ts";
import { command } from "../../core/command.ts";
import type { Context } from "../../core/context.ts";
import { ClassicFailure, UsageError } from "../../core/failures.ts";
import { numberOperand, reach, requireOperands, targetOptions, warnIfFromText } from "../common/target.ts";
import { type Say, transcribed } from "../common/transcript.ts";
import { linkInUse, linkInUseWarning } from "./link_in_use.ts";
import { setOverOwnLink } from "./link_restart.ts";
import { linkShortfalls } from "./link_shortfalls.ts";
import {
  changedPortInfo,
  disablesPort,
  dropsLink,
  isQuery,
  parseChanges,
  type PortChanges,
} from "./port_changes.ts";
import { PortEnd } from "./port_end.ts";

export default command({
  operands: "<destination> <port> [action] [setting value]...",
  details: [
    "With no action or setting, shows the port, and for an active switch port its peer too.",
    "A port that is disabled can be enabled again only over another path to its node.",
    "",
    "Actions:",
    "  query, enable, on (enable, if disabled), disable, off, reset, down, arm, active",
    "Settings, which take PortInfo's codes; speeds and widths apply at the next reset:",
    "  speed, espeed, fdr10, width, vls, mtu, lid, smlid, lmc, mkey, mkeylease, mkeyprot",
  ].join("\n"),
  examples: ["leaf-1/17", "3 1", "3 1 disable", "3 1 width 2 reset", "-D 0 1 lid 0x1234 arm"],
  options: targetOptions,
  async run(options, operands, context) {
    requireOperands(operands, "the destination");
    const [destination, ...rest] = operands;
    // A name can hold the port, as in leaf-1/17.
    const lacksPort = /^\D/.test(destination) && !/^\d/.test(rest[0] ?? "");
    if (!lacksPort) requireOperands(rest, "the port");
    const given = lacksPort ? undefined : numberOperand(rest.shift(), "the port");
    const changes = parseChanges(rest);
    const writes = !isQuery(changes);
    const target = await reach(options, context, { destination, writes });
    const port = given ?? target.port;
    if (port === undefined) throw new UsageError("the port is missing");
    if (port !== (target.port ?? port)) {
      throw new UsageError(`"${destination}" is port ${target.port}, not ${port}`);
    }
    warnIfFromText(target, context);
    if (writes && target.capture) context.warn("the change applies to a model of the file, and is not saved");
    const end = await PortEnd.find(target, target.route, port);
    if (!end.isEndPort && Object.keys(changes.settings).some((key) => key.startsWith("mKey"))) {
      throw new ClassicFailure("Can't set M_Key fields on switch port != 0");
    }
    return await transcribed(context, async (say) => {
      say(`${writes ? "Initial " : ""}${end.isSwitch ? "Switch" : "CA/RT"} PortInfo:\n`);
      await end.read();
      say(end.text(options));
      await end.readMlnx();
      say(end.mlnxText());
      const initial = end.json(options);
      if (writes) return { ...initial, ...await change(end, changes, options, context, say) };
      if (end.isEndPort || PortInfo.fields.state.get(end.info) !== PortState.Active) return initial;
      const peer = await showPeer(end, options, say);
      const warnings = linkShortfalls(end, peer);
      warnings.forEach(context.warn);
      return { ...initial, peer: peer.json(options), warnings };
    });
  },
});

async function change(
  end: PortEnd,
  changes: PortChanges,
  options: ShowOptions,
  context: Context,
  say: Say,
): Promise<Record<string, Json>> {
  const { action, settings: { fdr10 } } = changes;
  if (action === "on" && PortInfo.fields.physicalState.get(end.info) !== PhysicalState.Disabled) {
    say("Port is already in enable state\n");
    return { warnings: [] };
  }
  const disables = disablesPort(changes);
  if (disables) say("Disable may be irreversible\n");
  const use = dropsLink(changes) ? await linkInUse(end) : undefined;
  const warnings = use ? [linkInUseWarning(end, use, disables)] : [];
  // On a terminal, the warning must not scroll away behind the text so far.
  if (context.out.isTerminal) context.out.flush();
  warnings.forEach(context.warn);
  if (fdr10 !== undefined) {
    await end.setFdr10(fdr10);
    say(`\nAfter MLNXExtendedPortInfo set:\n${end.mlnxText()}`);
  }
  const info = changedPortInfo(end.info, changes);
  // The driver answers an empty directed route itself, so that reply needs no link.
  const staysLocal = end.route.kind === "directed" && end.route.path.length === 0;
  if (use && !staysLocal) await setOverOwnLink(end, info);
  else await end.set(info);
  say(`\nAfter PortInfo set:\n${end.text(options)}`);
  return { after: end.json(options), warnings };
}

async function showPeer({ target, route, port }: PortEnd, options: ShowOptions, say: Say): Promise<PortEnd> {
  if (route.kind === "directed" && route.path.length === MAX_HOPS) throw new ClassicFailure("Too many hops");
  const peer = await PortEnd.find(
    target,
    route.kind === "lid" ? directedRoute([port], route.lid) : extendRoute(route, port),
  );
  say("Peer PortInfo:\n");
  await peer.read();
  await peer.readMlnx();
  say(peer.text(options) + peer.mlnxText());
  return peer;
}
