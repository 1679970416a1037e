/** Boxes, sockets and cables: the one model behind plans, the structure check, drain and the pictures. */
import { Cabling } from "../../fabric/cabling/cabling.ts";
import { parseTopology } from "../../fabric/files/topology_text/reader.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { assert } from "../lab/assert.ts";
import { unplug } from "../lab/health.ts";
import { Random } from "../lab/random.ts";
import { directorSite, inPlanes, randomDesign, tree } from "../lab/sites.ts";

const cablingOf = (topology) => new Cabling(topology, new NameMap());
const parsed = (text) => parseTopology(text, "test");
const chipOf = ({ nodes }, pattern) => nodes.find(({ description }) => pattern.test(description));

/** 4 leaves with 6 hosts and 4 uplinks each, under 2 spines, in 4 planes. */
function planesText() {
  const switchName = (role, number) => `MF0;${role}${number}:Q3400_RA/U1`;
  const design = { pods: 1, rails: 1, groups: 4, hosts: 6, spines: 2, uplinks: 4, switchName };
  return inPlanes(tree(randomDesign(new Random(1), design)), 4);
}

function shapeOf({ boxes, cables }) {
  const boxText = (box) => `${box.name} ${box.tier} ${box.hostPorts.length} ${box.farSwitches.length}`;
  return [cables.length, ...boxes.map(boxText)];
}

const PLANES_SHAPE = [
  40,
  "leaf1 0 6 4",
  "leaf2 0 6 4",
  "leaf3 0 6 4",
  "leaf4 0 6 4",
  "spine1 1 0 8",
  "spine2 1 0 8",
];

Deno.test("the chips of a multi-plane switch are one box, with system GUIDs or without", () => {
  const text = planesText(), bare = text.replace(/sysimgguid=\w+/g, "sysimgguid=0x0");
  assert.notEqual(bare, text);
  for (const own of [text, bare]) assert.deepEqual(shapeOf(cablingOf(parsed(own))), PLANES_SHAPE);
});

Deno.test("a cable that has lost its first plane keeps its sockets", () => {
  const topology = parsed(planesText()), uplink = chipOf(topology, /leaf1:.*U1/).ports[7], far = uplink.peer;
  unplug(uplink);
  const cabling = cablingOf(topology);
  assert.deepEqual(shapeOf(cabling), PLANES_SHAPE);
  assert.ok(cabling.socketOf(chipOf(topology, /leaf1:.*U3/).ports[7]) === uplink);
  assert.ok(cabling.farEnd(uplink) === far);
});

Deno.test("multi-plane switches that share a name stay apart", () => {
  const { boxes } = cablingOf(parsed(planesText().replace(/MF0;\w+:/g, "MF0;switch:")));
  assert.deepEqual(boxes.map(({ chips }) => chips.length), [4, 4, 4, 4, 4, 4]);
});

Deno.test("a director is one box of one tier, whose spine boards lie above its line boards", () => {
  // No cable goes to the fourth line board.
  const site = directorSite({ directors: 2, boardOf: (leaf) => leaf % 3 });
  const text = site.number(new Random(1)).text(), cabling = cablingOf(parsed(text));
  assert.deepEqual(shapeOf(cabling).slice(0, 4), [96, "core-A 1 0 24", "core-B 1 0 24", "leaf-01 0 4 4"]);
  const boardTiers = (own) =>
    own.boxes.find(({ isDirector }) => isDirector).chips.map((chip) => own.chipTiers().get(chip));
  assert.deepEqual(boardTiers(cabling), [1, 1, 1, 1, 2, 2]);
  const unnamed = cablingOf(parsed(text.replace(/MF0;core-[^"]*/g, "Quantum Mellanox Technologies")));
  assert.deepEqual(boardTiers(unnamed).sort(), [1, 1, 1, 1, 2, 2]);
});
