/** Fabrics that once read better than they were. */
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { berField, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { SwitchInfo } from "../../mad/attributes/node.ts";
import { PhysicalState, PortInfo } from "../../mad/attributes/port_info.ts";
import { MulticastForwardingTable } from "../../mad/attributes/tables.ts";
import { PhysicalStatistics } from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { diagnosisOf, healthyCapture, portOf, twoLevels, unplug } from "../lab/health.ts";
import { ibtool, ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { equippedCapture, isRegisterRequest, live } from "../lab/registers.ts";
import { range, shuffled } from "../lab/sites.ts";
import { faultsIn, FORMS, LINK_FAULTS } from "../lab/worsening.ts";

const fixture = (name) => `${ROOT}/fixtures/${name}.topo`;
const titles = (findings) => findings.map(({ title }) => title);

function withStorage(links) {
  const fabric = twoLevels(), leaf = fabric.nodes.find(({ name }) => name === "leaf1");
  links.forEach((link, at) => fabric.cable(fabric.add("Ca", `oss${at} mlx5_0`, 1), 1, leaf, 9 + at, link));
  return FORMS["topology text"](String(fabric));
}

Deno.test("storage hosts may all be slower than the others, but not slower than each other, nor far slower", () => {
  for (const link of ["2xHDR", "4xEDR"]) {
    assert.deepEqual(faultsIn(withStorage(range(4).map(() => link))), []);
  }
  assert.equal(faultsIn(withStorage(["2xHDR", "2xHDR", "2xHDR", "4xHDR"])).length, 3);
  assert.deepEqual(titles(faultsIn(withStorage(range(4).map(() => "4xQDR")))), ["4 links are degraded"]);
});

Deno.test("all uplinks that are slower than the hosts are one fault, and a fabric that is slow throughout is none", () => {
  const capture = healthyCapture(), { links } = capture.topology;
  for (const link of links.filter(({ peer }) => peer.node.isSwitch)) LINK_FAULTS.slow.plant(capture, link);
  assert.deepEqual(faultsIn(capture).flatMap(({ links }) => links).length, 16);
  for (const link of links) LINK_FAULTS.slow.plant(capture, link);
  assert.deepEqual(faultsIn(capture), []);
});

Deno.test("a high bit error rate on every link is a fault, on chips that have no limit of their own", () => {
  const capture = FORMS["a snapshot of chips without BER limits"](String(twoLevels()));
  for (const port of capture.topology.links.flatMap(({ ends }) => ends)) {
    setPortRegister(capture, port, PhysicalStatistics, { symbolBer: berField(1, 6) });
  }
  const faults = faultsIn(capture);
  assert.ok(faults.every(({ kind }) => kind === "high-ber"));
  assert.equal(faults.flatMap(({ links }) => links).length, capture.topology.links.length);
});

Deno.test("a check that was asked for, and could not run, gives no verdict", async () => {
  assert.equal((await live(equippedCapture(twoLevels(2, 2, 2)), ["check", "--physical"])).status, 0);
  const silent = (...args) => live(equippedCapture(twoLevels(2, 2, 2)), args, { drop: isRegisterRequest });
  assert.equal((await silent("check", "--physical")).status, 3);
  assert.equal((await silent("check")).status, 0);
  for (const args of [["--physical"], ["--only", "speed,errors"]]) {
    const { status, stdout } = await ibtool(["check", fixture("default-switch-names"), ...args]);
    assert.equal(status, 3);
    assert.match(stdout, /No verdict: what was asked for could not run/);
  }
});

Deno.test("all multicast groups are checked, and beyond the first block only members' ports are read in vain", async () => {
  const sweep = async (top, exits) => {
    const capture = healthyCapture(twoLevels(2, 2, 2));
    for (const node of capture.topology.switches) {
      SwitchInfo.encode({ multicastFdbTop: top }, node.switchInfo);
      for (const block of range(32)) {
        for (const position of [0, 1]) {
          const ports = (block === 1 && exits[node.description] || []).filter((port) =>
            port >> 4 === position
          );
          const mask = ports.reduce((bits, port) => bits | 1 << (port & 15), 0), data = new Uint8Array(64);
          data.set([mask >> 8, mask], 2 * 3);
          capture.attributes.set(node, MulticastForwardingTable, { modifier: position << 28 | block }, data);
        }
      }
    }
    const { stdout, sent } = await live(capture, ["check", "--json"]);
    const blocks = sent.filter(({ mad }) => mad[1] === 0x81 && mad[17] === MulticastForwardingTable.id);
    return [JSON.parse(stdout).findings.map(({ kind }) => kind), blocks.length];
  };
  const tree = { leaf0: [1, 2, 17], leaf1: [1, 2, 17], spine0: [1, 3] };
  // Four switches have two masks each, and only the first leads to members: the hosts, or an enhanced port 0.
  assert.deepEqual(await sweep(0xc01f, {}), [[], 8]);
  assert.deepEqual(await sweep(0xc03f, tree), [[], 16]);
  assert.deepEqual(await sweep(0, tree), [[], 16 + 30 * 4]);
  const [kinds] = await sweep(0, { ...tree, leaf0: [1, 2, 17, 18], spine0: [1, 2, 3] });
  assert.deepEqual(kinds, ["multicast-loop"]);
});

Deno.test("a director's board that has lost inner links is named", async () => {
  const faults = faultsIn(await readCapture(fixture("director-inner-links-dead")));
  assert.deepEqual(titles(faults), ['Board L02 of "core" has 3 of its 6 inner links']);
  assert.deepEqual(faults[0].links.map(({ from }) => from.number), [19, 20, 21]);
});

/** Four line boards with two hosts each, and two links to each of three spine boards. */
function director() {
  const fabric = new FabricBuilder(), hosts = range(8).map((index) => fabric.add("Ca", `n${index} HCA-1`, 1));
  const board = (slot) => fabric.add("Switch", `MF0;core:CS7520/${slot}/U1`, 36, { systemGuid: 1n });
  const spines = ["S01", "S02", "S03"].map(board);
  ["L01", "L02", "L03", "L04"].map(board).forEach((line, row) => {
    for (const port of [1, 2]) fabric.cable(hosts[2 * row + port - 1], 1, line, port);
    for (const link of range(6)) fabric.cable(line, 19 + link, spines[link >> 1], 2 * row + link % 2 + 1);
  });
  return fabric;
}

Deno.test("however many inner links a line or a spine board has lost, the director has a fault", () => {
  const faults = (capture) => diagnosisOf(capture, { only: ["backplane"] }).findings;
  assert.deepEqual(faults(healthyCapture(director())), []);
  for (const slot of ["L02", "S02"]) {
    for (const seed of range(4)) {
      const capture = healthyCapture(director());
      const board = capture.topology.switches.find(({ description }) => description.includes(slot));
      const inner = board.externalPorts.filter(({ peer }) => peer?.node.isSwitch);
      shuffled(inner, new Random(seed)).forEach((port, index) => {
        unplug(port);
        assert.notDeepEqual(faults(capture), []);
        if (index > 1) assert.match(titles(faults(capture)).join(), new RegExp(`^Board ${slot} [^,]*$`));
      });
    }
  }
  const fabric = director(), gone = fabric.nodes.find(({ name }) => name.includes("S02"));
  for (const { peer, port } of gone.cables.values()) peer.cables.delete(port);
  fabric.nodes.splice(fabric.nodes.indexOf(gone), 1);
  assert.deepEqual(titles(faults(healthyCapture(fabric))), ['Director "core" lacks 1 spine board (S02)']);
});

Deno.test("an inner link that someone has disabled is only advice", () => {
  const capture = healthyCapture(director()), port = portOf(capture, "MF0;core:CS7520/L02/U1", 19);
  unplug(port);
  PortInfo.encode({ physicalState: PhysicalState.Disabled }, port.info);
  const { findings } = diagnosisOf(capture, { only: ["links", "backplane"] });
  assert.deepEqual(findings.map(({ kind }) => kind), ["port-disabled"]);
});

Deno.test("a description that several switches share is a factory name, until a name map names them", async () => {
  const capture = await readCapture(fixture("default-switch-names")), { switches } = capture.topology;
  assert.match(new NameMap().node(switches[0]), /^"Voltaire 4036 - 36 QDR ports switch" \(0x\w{16}\)$/);
  assert.deepEqual(titles(diagnosisOf(capture).findings), ["3 switches have factory names"]);
  const names = new NameMap(new Map(switches.map(({ guid }, index) => [guid, `sw${index}`])));
  assert.deepEqual(diagnosisOf(capture, { names }).findings, []);
});
