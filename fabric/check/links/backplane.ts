/** Links inside a director that are down. Each line board is joined alike to all the spine boards of its chassis. */
import { tally } from "../../../base/collections.ts";
import { shortList } from "../../../base/lists.ts";
import { counted, printable } from "../../../base/text.ts";
import { findingKind } from "../../../diagnosis/kind.ts";
import { Cabling } from "../../cabling/cabling.ts";
import { type Description, parseDescription } from "../../topology/description.ts";
import { isInChassis } from "../../topology/internal_links.ts";
import type { FabricNode, FabricPort } from "../../topology/topology.ts";
import { isExcused } from "../cabling/structure/excuses.ts";
import { check } from "../check.ts";
import type { Evidence } from "../evidence.ts";
import type { Findings } from "../findings.ts";

const MISSING_INNER_LINK = findingKind("missing-inner-link", { upsetsRoutes: true });
const MISSING_BOARD = findingKind("missing-board", { upsetsRoutes: true });

/** The largest directors have 20. A higher number in a description is no slot. */
const MOST_SPINE_BOARDS = 32;

/** A chip on a board. */
interface Chip extends Description {
  readonly node: FabricNode;
  readonly innerLinks: readonly FabricPort[];
}

/** A chip with fewer inner links than its `model`, which has the most of its peers. */
interface ShortChip {
  readonly chip: Chip;
  readonly model: Chip;
  readonly peers: readonly Chip[];
}

function boardChips({ topology }: Evidence): Chip[] {
  return topology.switches.filter(({ description }) => parseDescription(description).board).map((node) => ({
    ...parseDescription(node.description),
    node,
    innerLinks: node.externalPorts.filter(isInChassis),
  }));
}

/** By name where there is one, since nothing else may join a board to its chassis once all its links are down. */
function byChassis(chips: readonly Chip[], { topology, names }: Evidence): Chip[][] {
  const cabling = chips.some(({ model }) => !model) ? new Cabling(topology, names) : undefined;
  return [
    ...Map.groupBy(chips, ({ node, model, chassis }) => model ? chassis : cabling!.boxOf(node)).values(),
  ];
}

/** Its empty ports, where a chip in the same place on another board has inner links. */
function deadPorts({ chip, model, peers }: ShortChip): FabricPort[] {
  const isTwin = (peer: Chip): boolean =>
    peer.chip === chip.chip && peer.innerLinks.length === model.innerLinks.length;
  const numbers = (peers.find(isTwin) ?? model).innerLinks.map(({ number }) => number);
  return numbers.flatMap((number) => chip.node.ports[number] ?? []).filter(({ peer }) => !peer);
}

function lackOf({ chip, model }: ShortChip): number {
  return model.innerLinks.length - chip.innerLinks.length;
}

function shortAmong(chips: readonly Chip[], peers: readonly Chip[]): ShortChip[] {
  const [model] = peers.toSorted((a, b) => b.innerLinks.length - a.innerLinks.length);
  return chips.map((chip) => ({ chip, model, peers })).filter((short) => lackOf(short) > 0);
}

/** Each dead link has an end on both sides. The side with fewer short chips, or else shorter ones, is the suspect. */
function likelierOf(lines: readonly ShortChip[], spines: readonly ShortChip[]): readonly ShortChip[] {
  const worst = (side: readonly ShortChip[]): number => Math.max(...side.map(lackOf));
  const sides = [lines, spines].filter(({ length }) => length > 0);
  return sides.sort((a, b) => a.length - b.length || worst(b) - worst(a))[0] ?? [];
}

function boardText({ node, slot, chassis }: Chip, { names }: Evidence): string {
  return slot ? `Board ${slot} of "${printable(chassis)}"` : `Board ${names.node(node)}`;
}

function reportShort(
  evidence: Evidence,
  findings: Findings,
  short: ShortChip,
  across: readonly Chip[],
): void {
  const { chip, model, peers } = short;
  const count = chip.innerLinks.length;
  const expected = model.innerLinks.length;
  const linksTo = tally(chip.innerLinks.map(({ peer }) => peer!.node));
  const lacking = across.filter(({ node }) =>
    (linksTo.get(node) ?? 0) < Math.floor(expected / across.length)
  );
  const agreeing = peers.filter(({ innerLinks }) => innerLinks.length === expected).length;
  const isOneOfSeveral = chip.slot && peers.some((peer) => peer.chip !== chip.chip);
  const ports = deadPorts(short);
  const lines = [`${agreeing} of the ${peers.length} chips on ${chip.board} boards have ${expected}.`];
  if (lacking.length) {
    lines.push(
      `It lacks links to ${
        shortList(lacking.map(({ node, slot }) => slot ?? evidence.names.node(node)), 8)
      }.`,
    );
  }
  findings.report({
    kind: MISSING_INNER_LINK,
    severity: "warning",
    title: `${boardText(chip, evidence)}${
      isOneOfSeveral ? `, chip U${chip.chip},` : ""
    } has ${count} of its ${expected} inner links`,
    links: ports.map((port) => ({ port })),
    nodes: [chip.node],
    evidence: lines,
    measurements: [{ name: "innerLinks", value: count, limit: expected, where: chip.node }],
    action:
      "These links have no cables. Read the director's log, and at the next maintenance reseat the board, and then replace it.",
    explains: ports,
  });
}

/** The slots below the highest spine board that hold none, as in `S02`. */
function emptySlots(spines: readonly Chip[]): string[] {
  const filled = new Set(spines.flatMap(({ slot }) => slot ? Number(slot.slice(1)) : []));
  const numbers = Array.from(
    { length: Math.min(Math.max(0, ...filled), MOST_SPINE_BOARDS) },
    (_, index) => index + 1,
  );
  return numbers.filter((number) => !filled.has(number)).map((number) =>
    `S${String(number).padStart(2, "0")}`
  );
}

function reportEmptySlots(findings: Findings, slots: readonly string[], spines: readonly Chip[]): void {
  findings.report({
    kind: MISSING_BOARD,
    severity: "warning",
    title: `Director "${printable(spines[0].chassis)}" lacks ${counted(slots.length, "spine board")} (${
      shortList(slots)
    })`,
    nodes: [spines[0].node],
    evidence: [
      "A higher slot has a board. Without all its spine boards, a director cannot carry its full rate.",
    ],
    measurements: [{ name: "spineBoards", value: spines.length, limit: spines.length + slots.length }],
    action: "See whether the board is in its slot and has power.",
  });
}

function judge(
  evidence: Evidence,
  findings: Findings,
  { lines, spines }: Record<"lines" | "spines", readonly Chip[]>,
  linesByModel: ReadonlyMap<string | undefined, readonly Chip[]>,
): void {
  // An earlier check has named the link of such a port, or the sweep could not see beyond it.
  const excusedIn = ({ node }: Chip): number =>
    node.externalPorts.filter((port) => !port.peer && isExcused(port, findings)).length;
  const slots = emptySlots(spines);
  if (slots.length && !lines.some(excusedIn)) reportEmptySlots(findings, slots, spines);
  // Other directors of its model show what a board should have, unless an empty slot accounts for the lack.
  const [{ model }] = lines;
  const shortLines = shortAmong(lines, model && !slots.length ? linesByModel.get(model)! : lines);
  const shortSpines = shortAmong(spines, spines);
  const suspects = likelierOf(shortLines, shortSpines);
  const [across, shortAcross] = suspects === shortLines ? [spines, shortSpines] : [lines, shortLines];
  const excusedAcross = shortAcross.reduce((sum, { chip }) => sum + excusedIn(chip), 0);
  for (const short of suspects.filter((short) => lackOf(short) > excusedIn(short.chip) + excusedAcross)) {
    reportShort(evidence, findings, short, across);
  }
}

export default check({
  name: "backplane",
  kinds: [MISSING_INNER_LINK, MISSING_BOARD],
  applies: ({ topology }) => topology.switches.some(({ description }) => parseDescription(description).board),
  run(evidence, findings): void {
    const chips = boardChips(evidence);
    const linesByModel = Map.groupBy(chips.filter(({ board }) => board === "line"), ({ model }) => model);
    for (const chassis of byChassis(chips, evidence)) {
      const lines = chassis.filter(({ board }) => board === "line");
      const spines = chassis.filter(({ board }) => board === "spine");
      if (lines.length > 0) judge(evidence, findings, { lines, spines }, linesByModel);
    }
  },
});
