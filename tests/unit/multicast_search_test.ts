/** Switches without a MulticastFDBTop, whose tables are too large to search: the SA says how far to read. */
import { setPKeys } from "../../fabric/files/sample/configure.ts";
import { SwitchInfo } from "../../mad/attributes/node.ts";
import { McMemberRecord } from "../../mad/attributes/service_records.ts";
import { MulticastForwardingTable } from "../../mad/attributes/tables.ts";
import { SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { assert } from "../lab/assert.ts";
import { healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { live } from "../lab/registers.ts";
import { range } from "../lab/sites.ts";

const BLOCKS = 400;
const LEAVES = 6;
const SEARCH_OF_ALL = LEAVES * BLOCKS;

/** Both of a leaf's cables to the first spine are in the tree. */
const loopAt = (leaf) => ({ [`leaf${leaf}`]: [1, 2, 17, 18], spine0: [2 * leaf + 1, 2 * leaf + 2] });

function fabricWith(trees = {}, knownToSa = []) {
  const capture = healthyCapture(twoLevels(LEAVES, 2, 2));
  for (const node of capture.topology.switches) {
    SwitchInfo.encode({ multicastFdbTop: 0, multicastFdbCap: 32 * BLOCKS }, node.switchInfo);
    for (const block of range(BLOCKS)) {
      for (const position of [0, 1]) {
        const ports = (trees[block]?.[node.description] ?? []).filter((port) => port >> 4 === position);
        const mask = ports.reduce((bits, port) => bits | 1 << (port & 15), 0), data = new Uint8Array(64);
        data.set([mask >> 8, mask]);
        capture.attributes.set(node, MulticastForwardingTable, { modifier: position << 28 | block }, data);
      }
    }
  }
  const { subnet } = capture.attributes;
  const groups = knownToSa.map((block) =>
    McMemberRecord.encode({ mgid: `ff12:601b:ffff::${block}`, mlid: 0xc000 + 32 * block, pkey: 0xffff })
  );
  subnet.set(McMemberRecord.match(), [...subnet.answer(McMemberRecord.match()), ...groups]);
  return capture;
}

async function checked(capture, flags = [], faults) {
  const { stdout, sent } = await live(capture, ["check", "--json", ...flags], faults);
  const { findings, scope } = JSON.parse(stdout);
  return {
    loops: findings.filter(({ kind }) => kind === "multicast-loop").length,
    leftOut: scope.notLookedAt.filter((what) => /MFT entries far above/.test(what)).length,
    blocks: sent.filter(({ mad }) => mad[1] === 0x81 && mad[17] === MulticastForwardingTable.id).length,
  };
}

Deno.test("large multicast tables are read as far as the SA's groups go, and the rest is named as left out", async () => {
  const { loops, leftOut, blocks } = await checked(fabricWith());
  assert.deepEqual([loops, leftOut], [0, 1]);
  assert.ok(blocks < 0.6 * SEARCH_OF_ALL, `${blocks} blocks`);
});

/** What `check` makes of a loop at each leaf in turn, since some leaves are scouts. */
async function atEachLeaf(fabricOf) {
  const outcomes = [];
  for (const leaf of range(LEAVES)) {
    const { loops, leftOut } = await checked(fabricOf(loopAt(leaf)));
    outcomes.push(loops ? "found" : leftOut ? "named as left out" : "missed");
  }
  return outcomes.sort();
}

Deno.test("a loop is found in a group that the SA knows, and in one that it has just forgotten", async () => {
  const everywhere = range(LEAVES).map(() => "found");
  assert.deepEqual(await atEachLeaf((loop) => fabricWith({ 200: loop }, [200])), everywhere);
  assert.deepEqual(await atEachLeaf((loop) => fabricWith({ 1: loop })), everywhere);
  assert.deepEqual(await atEachLeaf((loop) => fabricWith({ 1: { leaf3: [1, 2] }, 300: loop })), everywhere);
});

Deno.test("a group far above the SA's is found on the three scouts, and is else named as left out", async () => {
  assert.deepEqual(
    await atEachLeaf((loop) => fabricWith({ 300: loop })),
    ["found", "named as left out"].flatMap((outcome) => [outcome, outcome, outcome]),
  );
});

Deno.test("all is searched where the SA cannot tell every group, and for --only multicast", async () => {
  const farLoop = () => fabricWith({ 300: loopAt(2) });
  const partitioned = farLoop();
  setPKeys(partitioned.attributes, portOf(partitioned, "host1-0"), [0xffff, 0x8010]);
  const silentSa = { drop: ({ mad }) => mad[1] === SUBNET_ADMINISTRATION.id };
  const results = [
    await checked(partitioned),
    await checked(farLoop(), ["-t", "10"], silentSa),
    await checked(farLoop(), ["--only", "multicast"]),
  ];
  for (const { loops, leftOut, blocks } of results) {
    assert.deepEqual([loops, leftOut], [1, 0]);
    assert.ok(blocks >= SEARCH_OF_ALL);
  }
});
