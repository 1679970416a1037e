import { extendedSpeedText, speedText, widthText } from "../../../mad/attributes/formats.ts";
import { MlnxExtPortInfo, PhysicalState, PortInfo, PortState } from "../../../mad/attributes/port_info.ts";
import type { Json } from "../../../mad/wire/field.ts";
import type { ShowOptions } from "../../../mad/wire/layout.ts";
import { directedRoute, extendRoute, MAX_HOPS } from "../../../mad/wire/route.ts";
import { command } from "../../core/command.ts";
import { ClassicFailure } from "../../core/failures.ts";
import { numberOperand, reach, requireOperands, targetOptions, warnIfFromText } from "../common/target.ts";
import { type Say, transcribed } from "../common/transcript.ts";
import { changedPortInfo, isQuery, parseChanges, type PortChanges } from "./port_changes.ts";
import { PortEnd } from "./port_end.ts";

export default command({
  operands: "<destination> <port> [action] [setting value]...",
  details: [
    "With no action or setting, shows the port, and for an active switch port its peer too.",
    "A port that is disabled can be enabled again only over another way to its node.",
    "",
    "Actions:",
    "  query, enable, on (enable, if disabled), disable, off, reset, down, arm, active",
    "Settings, which take PortInfo's codes; speeds and widths apply at the next reset:",
    "  speed, espeed, fdr10, width, vls, mtu, lid, smlid, lmc, mkey, mkeylease, mkeyprot",
  ].join("\n"),
  examples: ["3 1", "3 1 disable", "3 1 width 2 reset", "-D 0 1 lid 0x1234 arm"],
  options: targetOptions,
  async run(options, operands, context) {
    requireOperands(operands, "the destination", "the port");
    const [destination, portText, ...words] = operands;
    const port = numberOperand(portText, "the port");
    const changes = parseChanges(words);
    const writes = !isQuery(changes);
    const target = await reach(options, context, { destination, writes });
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
      if (writes) return { ...initial, after: await change(end, changes, options, say) };
      if (end.isEndPort || PortInfo.fields.state.get(end.info) !== PortState.Active) return initial;
      const peer = await showPeer(end, options, say);
      const warnings = shortfalls(end, peer);
      warnings.forEach(context.warn);
      return { ...initial, peer: peer.json(options), warnings };
    });
  },
});

async function change(end: PortEnd, changes: PortChanges, options: ShowOptions, say: Say): Promise<Json> {
  const { action, settings: { fdr10 } } = changes;
  if (action === "on" && PortInfo.fields.physicalState.get(end.info) !== PhysicalState.Disabled) {
    say("Port is already in enable state\n");
    return undefined;
  }
  if (action === "disable" || action === "off") say("Disable may be irreversible\n");
  if (fdr10 !== undefined) {
    await end.setFdr10(fdr10);
    say(`\nAfter MLNXExtendedPortInfo set:\n${end.mlnxText()}`);
  }
  await end.set(changedPortInfo(end.info, changes));
  say(`\nAfter PortInfo set:\n${end.text(options)}`);
  return end.json(options);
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

/** `all` is the code that enables whatever is supported. `codes` are best first. */
const QUALITIES = [
  { name: "width", all: 255, codes: [8, 4, 2, 16, 1], spell: widthText },
  { name: "speed", all: 15, codes: [4, 2, 1], spell: speedText },
  { name: "extendedSpeed", all: 31, codes: [8, 4, 2, 1], spell: extendedSpeedText },
] as const;
const EXTENDED_SPEEDS_DISABLED = 30;

/** The ways in which a link runs below what both of its ends have enabled. */
function shortfalls(near: PortEnd, far: PortEnd): string[] {
  const ends = [near, far];
  const infos = ends.map(({ info }) => PortInfo.decode(info));
  const isExtended = ends.every((end) => end.hasExtendedSpeeds) &&
    infos.every((info) => info.extendedSpeedEnabled !== EXTENDED_SPEEDS_DISABLED);
  const shortfall = (active: string, best: string): string =>
    `the link runs at ${active}, though both ends allow ${best}`;
  const found = QUALITIES.flatMap(({ name, all, codes, spell }) => {
    // The base speed means nothing while an extended one is in use.
    if (
      name === "extendedSpeed" ? !isExtended : name === "speed" && isExtended && infos[0].extendedSpeedActive
    ) return [];
    const [ours, theirs] = infos.map((info) =>
      info[`${name}${info[`${name}Enabled`] === all ? "Supported" : "Enabled"}`]
    );
    const best = codes.find((code) => ours & theirs & code);
    const active = infos[0][`${name}Active`];
    return best && best !== active ? shortfall(spell(active), spell(best)) : [];
  });
  const [ours, theirs] = ends.map(({ mlnxInfo }) => mlnxInfo && MlnxExtPortInfo.decode(mlnxInfo));
  const missesFdr10 = !isExtended && ours && theirs &&
    ours.speedEnabled & theirs.speedEnabled & ~ours.speedActive & 1;
  return missesFdr10 ? [...found, shortfall(speedText(infos[0].speedActive), "FDR10")] : found;
}
