// The forms of saved fabric beyond ibnetdiscover's text. tests/e2e holds them against the real tools.
import { gunzipSync, gzipSync } from "node:zlib";
import { readCapture, savedFormOf } from "../../fabric/files/fabric_file.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { activeMode, modeText } from "../../fabric/topology/link.ts";
import { labelOf, portNumberOf } from "../../fabric/naming/port_labels.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder, irregularFabric } from "../lab/fabrics.ts";
import { diagnosisOf, faultKinds, twoLevels } from "../lab/health.ts";
import { move, pull, switchOff } from "../lab/plans.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const fixture = (name) => Deno.readTextFileSync(`${ROOT}/fixtures/forms/${name}`);
const SNAPSHOT = Deno.readFileSync(`${ROOT}/fixtures/sample-v1.snapshot`);
const FORMS = {
  "port-labels.topo": "topology file",
  "ports.txt": "port list",
  "iblinkinfo.txt": "iblinkinfo listing",
  "opensm-subnet.lst": ".lst file",
  "made-up.db_csv": "db_csv",
};
const LISTINGS = [["ibnetdiscover"], ["ibnetdiscover", "-p"], ["iblinkinfo"], ["iblinkinfo", "-l", "-p"]];

async function captureOf(content) {
  using scratch = new Scratch();
  return await readCapture(scratch.write("saved", content));
}

async function listing(fabric, command) {
  using scratch = new Scratch();
  return (await ibtool([...command, "--load-cache", scratch.write("saved", String(fabric))])).stdout;
}

function cablesOf({ topology }) {
  const endText = ({ node, number, guid, lid }) => `${node.description.trim()}/${number} ${guid} ${lid}`;
  const rate = (link) => activeMode(link) ? modeText(activeMode(link)) : "no rate";
  return topology.links.map((link) => `${link.ends.map(endText).sort().join(" - ")} ${rate(link)}`).sort();
}

const sizeOf = (
  { topology },
) => [topology.switches.length, topology.nodes.length - topology.switches.length, topology.links.length];

Deno.test("each form is known by its content, as it is saved, pasted or packed", async () => {
  using scratch = new Scratch();
  for (const [name, form] of Object.entries(FORMS)) {
    const text = fixture(name), clean = await captureOf(text);
    assert.deepEqual(sizeOf(clean), /topo|db_csv/.test(name) ? [1, 2, 2] : [2, 4, 6], name);
    for (
      const variant of [
        gzipSync(text),
        "\ufeff" + text.replaceAll("\n", "\r\n"),
        `\x1b[01;32madmin@head\x1b[00m:~$ cat saved\nibwarn: [1] slow\n${
          text.replaceAll("\n", " \n  ")
        }admin@head:~$ `,
        text.replace(/ {2,}|\t/g, " ").trimEnd(),
        text + text,
      ]
    ) {
      const path = scratch.write("saved.txt", variant), capture = await readCapture(path);
      assert.deepEqual([cablesOf(capture), sizeOf(capture), capture.topology.gaps], [
        cablesOf(clean),
        sizeOf(clean),
        [],
      ], name);
      assert.equal(await savedFormOf(path), form);
    }
  }
  const [ports, ...others] = await Promise.all(
    ["ports.txt", "iblinkinfo.txt"].map((name) => captureOf(fixture(name))),
  );
  assert.deepEqual(others.map(cablesOf), [cablesOf(ports)]);
});

Deno.test("a listing gives back the fabric that it was made of", async () => {
  for (const fabric of [irregularFabric(1), irregularFabric(2), fixture("xdr-planes.topo")]) {
    const original = await captureOf(String(fabric));
    for (const command of LISTINGS) {
      const capture = await captureOf(await listing(fabric, command));
      assert.deepEqual(
        [cablesOf(capture), sizeOf(capture)],
        [cablesOf(original), sizeOf(original)],
        command.join(" "),
      );
      assert.equal(capture.hasStates ?? false, command[0] === "iblinkinfo");
    }
  }
});

Deno.test("of two scans in one log the later is read, unless it is only a part", async () => {
  const later = twoLevels();
  move(later, "leaf0", 2, "leaf3", 12);
  pull(later, "leaf1", 17);
  switchOff(later, "host2-2");
  later.cable(later.nodes[1], 24, later.add("Ca", "new mlx5_0", 1, { guid: 0x9000n }), 1);
  later.nodes.unshift(later.nodes.pop());
  for (const command of LISTINGS) {
    const [first, second] = await Promise.all(
      [twoLevels(), later].map(async (fabric) => (await listing(fabric, command)).replace(/^#.*\n/gm, "")),
    );
    const part = (text) => text.slice(0, text.indexOf("\n", text.length / 2) + 1).replace(/(\w+=.*\n)+$/, "");
    for (
      const [log, expected] of [[first + second, second], [second + first, first], [
        part(first) + second,
        second,
      ], [first + part(second), first]]
    ) {
      const [capture, alone] = await Promise.all([log, expected].map(captureOf));
      assert.deepEqual(
        [cablesOf(capture), sizeOf(capture)],
        [cablesOf(alone), sizeOf(alone)],
        command.join(" "),
      );
    }
  }
  const lst = fixture("opensm-subnet.lst"), shorter = lst.replace(/^.*n04.*\n/gm, "");
  assert.deepEqual(sizeOf(await captureOf(lst + shorter)), [2, 3, 5]);
  assert.deepEqual(sizeOf(await captureOf(lst.replace(/^.*\n/gm, "$&$&"))), [2, 4, 6]);
});

Deno.test("twins stay twins, and an adapter on two subnets is one node", async () => {
  const fabric = twoLevels();
  fabric.nodes.at(-1).guid = fabric.nodes.at(-2).guid;
  assert.equal((await captureOf(String(fabric) + fabric)).topology.duplicates.length, 1);
  const subnets = [1, 2].map((port) => {
    const subnet = new FabricBuilder();
    subnet.cable(
      subnet.add("Ca", "head", 2),
      port,
      subnet.add("Switch", `leaf${port}`, 4, { guid: BigInt(port) }),
      1,
    );
    return subnet;
  });
  assert.deepEqual(sizeOf(await captureOf(subnets.join("\n"))), [2, 1, 2]);
});

Deno.test("what a form lacks is absent", async () => {
  const old = await captureOf(fixture("no-rates.topo"));
  assert.deepEqual(old.topology.links.map(activeMode), [undefined, undefined]);
  const paths = ["no-rates.topo", "port-labels.topo"].map((name) => `${ROOT}/fixtures/forms/${name}`);
  assert.equal((await ibtool(["diff", ...paths])).stdout, "No differences.\n");
  assert.match(cablesOf(await captureOf('Hca 1 "h"\n[1] "s"[1]\nSwitch 2 "s"\n'))[0], /4X SDR$/);
  const switchesOnly = await captureOf(await listing(twoLevels(), ["iblinkinfo", "--switches-only"]));
  assert.deepEqual([sizeOf(switchesOnly), faultKinds(switchesOnly)], [[6, 32, 48], []]);
  assert.ok(
    switchesOnly.topology.nodes.every(({ isSwitch, guid, deviceId }) =>
      deviceId === 0 && isSwitch === (guid !== 0n)
    ),
  );
});

Deno.test("the states in a listing are checked", async () => {
  const text = fixture("iblinkinfo.txt");
  for (
    const [edited, kinds] of [
      [text, []],
      [text.replace("Active", "Initialize"), ["link-not-active"]],
      [text.replace("Down/ Polling", "Down/PortConfigurationTraining"), ["link-not-training"]],
      [text.replace(/\( +Down.*/, '( 4X 2.5 Gbps Initialize/  LinkUp)==>      "Port not available"'), [
        "silent-node",
      ]],
      [fixture("opensm-subnet.lst").replace("LOG=ACT", "LOG=INI"), ["link-not-active"]],
    ]
  ) assert.deepEqual(faultKinds(await captureOf(edited)), kinds);
  await assert.rejects(
    captureOf(text.replace(/n0\d |leaf-./g, "x").replace(/\d(?= +\d\[)/g, "0")),
    /iblinkinfo -l/,
  );
});

Deno.test("a db_csv gives whole PortInfo and counters, by the names of its columns", async () => {
  const text = fixture("made-up.db_csv"), capture = await captureOf(text), [leaf] = capture.topology.switches;
  assert.deepEqual([leaf.description, leaf.lid, leaf.ports[4].label], ["leaf-a, rack 1", 1, "1/2/2"]);
  assert.deepEqual(capture.topology.links.map((link) => modeText(activeMode(link))), ["4X NDR", "1X NDR"]);
  assert.deepEqual(faultKinds(capture), ["slow-link", "link-errors"]);
  const reading = countersOf(capture).get(leaf.ports[1]);
  assert.deepEqual([reading.value("symbolErrors"), reading.value("xmitData")], [4817n, 9007199254740993n]);
  assert.equal(PortInfo.fields.mKey.get(leaf.ports[0].info), 0n);
  const reversed = text.replace(
    /^.*,.*$/gm,
    (line) => line.match(/"[^"]*"|[^,]+/g).reverse().join() + ",later",
  );
  assert.deepEqual(cablesOf(await captureOf(reversed)), cablesOf(capture));
  for (const [code, speed] of [[65540, "FDR10"], [1 << 24, "XDR"], [4, "QDR"]]) {
    assert.match(
      cablesOf(await captureOf(text.replace(/,(2052|2048),/g, `,${code},`)))[0],
      RegExp(speed + "$"),
    );
  }
  const bare = await captureOf(text.replace(/START_(PORTS|PM_INFO)[^]*?END_\1/g, ""));
  assert.deepEqual([bare.isFromText, bare.parts, sizeOf(bare), faultKinds(bare)], [
    true,
    undefined,
    [1, 2, 2],
    [],
  ]);
});

Deno.test("a file that cannot be read is refused with its cause, once", async () => {
  const cut = (name, end) => fixture(name).slice(0, end);
  for (
    const [content, message] of [
      [Uint8Array.of(0xfd, 0x37, 0x7a, 0x58, 0x5a, 0, 0), /compressed with xz/],
      [gzipSync("\0".repeat(257) + "ustar"), /tar archive/],
      [gzipSync(fixture("ports.txt")).subarray(0, -12), /damaged or cut short/],
      [gzipSync("a letter"), /holds no fabric/],
      [cut("ports.txt", -9), /line 20: .* cut short/],
      [cut("iblinkinfo.txt", -50), /line 26: .* cut short/],
      [cut("opensm-subnet.lst", -50), /line 12: .* cut short/],
      [cut("made-up.db_csv", 900), /cut short: its section PORTS has no end/],
      [fixture("made-up.db_csv").replaceAll("_LINKS", "_OTHER"), /no section LINKS/],
      [fixture("ports.txt").replace("SW     3  2", "SW     3  4"), /line 1: .*cabled otherwise/],
    ]
  ) await assert.rejects(captureOf(content), message);
  using scratch = new Scratch();
  for (const command of LISTINGS) {
    const text = await listing(twoLevels(), command);
    const start = text.slice(0, text.indexOf("\n", text.length / 3) + 1);
    const { stderr, status } = await ibtool([
      "ibnetdiscover",
      "--strict",
      "--load-cache",
      scratch.write("cut", start),
    ]);
    assert.match(stderr, /^[^\n]*cut is cut short or filtered[^\n]*\n$/, command.join(" "));
    assert.equal(status, 1);
  }
});

Deno.test("a snapshot is read with a byte-order mark, or compressed twice, and saved forms are named", async () => {
  using scratch = new Scratch();
  const marked = "\ufeff" + gunzipSync(SNAPSHOT), expected = cablesOf(await captureOf(SNAPSHOT));
  for (const content of [SNAPSHOT, marked, gzipSync(marked), gzipSync(SNAPSHOT)]) {
    assert.deepEqual(cablesOf(await captureOf(content)), expected);
    assert.equal(await savedFormOf(scratch.write("saved", content)), "snapshot");
  }
  const cache = `${scratch.path}/cache`;
  await ibtool(["ibnetdiscover", "--fabric", "sample", "--cache", cache]);
  assert.equal(await savedFormOf(cache), "cache");
  assert.equal((await captureOf(gzipSync(Deno.readFileSync(cache)))).topology.links.length, 40);
  for (
    const path of [
      scratch.write("empty", ""),
      scratch.write("note", "a,b\n"),
      scratch.path,
      "/dev/null",
      `${scratch.path}/none`,
    ]
  ) {
    assert.equal(await savedFormOf(path), undefined);
  }
});

Deno.test("a label is shown where a file or a certain rule gives it, and is understood wherever it fits", async () => {
  const labelled = await captureOf(fixture("port-labels.topo").replaceAll("1/1/2", "sw17p2pl4"));
  const [leaf] = labelled.topology.switches;
  assert.deepEqual([1, 2].map((number) => leaf.ports[number].ends.map(labelOf)), [["1/1/1", "1"], [
    "sw17p2pl4",
    "1",
  ]]);
  assert.deepEqual([leaf.ports[1].peer.guid, cablesOf(labelled)[0].slice(-6)], [0x2c90400000201n, "4X NDR"]);
  assert.deepEqual(["sw17p2pl4", "SW17p2"].map((label) => portNumberOf(leaf, label)), [2, 2]);
  const fromIbdiagnet = fixture("iblinkinfo.txt").replace(
    / ([23]) +(\d)\[/g,
    (_, lid, n) => ` ${lid} 1/${Math.ceil(n / 2)}/${2 - n % 2}[`,
  );
  const capture = await captureOf(fromIbdiagnet);
  assert.deepEqual([cablesOf(capture), labelOf(capture.topology.switches[0].ports[7])], [
    cablesOf(await captureOf(fixture("ports.txt"))),
    "1/4/1",
  ]);

  for (
    const [ports, more, shown, numbers] of [
      [65, { deviceId: 0xd2f2 }, "1/17/2", {
        "1/17/2": 34,
        "Port 17/2": 34,
        "1/33/1": undefined,
        "1/1/3": undefined,
        "1/1/1/1": undefined,
      }],
      [65, { deviceId: 0xd2f2, vendorId: 0x119f }, undefined, { "1/17/2": 34 }],
      [65, { deviceId: 0, name: "MF0;a:MQM9700/U1" }, "1/17/2", { "sw1p1": 1 }],
      [65, { deviceId: 0 }, undefined, { "1/1/2": 2 }],
      [65, { deviceId: 0xd2f2, name: "MF0;a:MCS9500/L01/U1" }, undefined, {}],
      [129, { deviceId: 0xd2f2 }, undefined, { "1/17/2/2": 68, "1/17/2": 67, "34": 34 }],
      [81, {}, undefined, { "17/2": 34, "1/17/1": 33, "41/1": undefined }],
      [41, {}, undefined, { "IB1/21": 21, "U1/P21": 21, "1/17/2": undefined, "42": undefined }],
    ]
  ) {
    const fabric = new FabricBuilder();
    fabric.add("Switch", "chip", ports, more);
    const [node] = (await captureOf(String(fabric))).topology.nodes;
    assert.deepEqual([labelOf(node.ports[34]), labelOf(node.ports.at(-1))], [shown, undefined]);
    for (const [label, number] of Object.entries(numbers)) {
      assert.equal(portNumberOf(node, label), number, `${label} of ${ports}`);
    }
  }
});

Deno.test("a port list names no models, so a link is held against its switches' other links and similar hosts", async () => {
  const fabric = new FabricBuilder();
  const [leaf, spine, old] = ["leaf", "spine", "old"].map((name) => fabric.add("Switch", name, 36));
  for (let port = 1; port <= 9; port++) {
    fabric.cable(leaf, port, spine, port, port === 7 ? "4xSDR" : "4xQDR");
    fabric.cable(
      fabric.add("Ca", `node${port} HCA-1`, 1),
      1,
      leaf,
      10 + port,
      port === 8 ? "4xDDR" : "4xQDR",
    );
  }
  // An older switch, and a host of another kind, may be slow by nature.
  fabric.cable(leaf, 30, old, 1, "4xDDR");
  fabric.cable(fabric.add("Ca", "mds1 HCA-1", 1), 1, leaf, 31, "4xSDR");
  using scratch = new Scratch();
  const file = scratch.write("ports", await listing(fabric, ["ibnetdiscover", "-p"]));
  const { findings } = JSON.parse((await ibtool(["check", file, "--only", "speed", "--json"])).stdout);
  const slow = findings.map(({ links: [{ from, to }] }) =>
    [from, to].find(({ name }) => name === "leaf").port
  );
  assert.deepEqual(slow.sort((a, b) => a - b), [7, 18]);
});

Deno.test("a listing's narrow link is a fault only if it could be wider, in any spacing", async () => {
  const line = (port, width, hint) =>
    `  3  ${port}[  ]  ==( ${width}X  53.125 Gbps Active/  LinkUp)==>  ${
      10 + port
    }  1[  ] "n${port} mlx5_0" (${hint} )\n`;
  const listed = (wide, hint) =>
    "Switch: 0x0000000000000100 leaf:\n" + line(1, 2, hint) +
    Array.from({ length: wide }, (_, index) => line(index + 2, 4, "")).join("");
  const kindsIn = async (text) =>
    diagnosisOf(await captureOf(text), { only: ["speed"] }).findings.map(({ kind }) => kind);
  assert.deepEqual(await kindsIn(listed(8, "")), []);
  assert.deepEqual(await kindsIn(listed(8, "Could be 4X")), ["slow-link"]);
  assert.deepEqual(await kindsIn(listed(1, "Could be 4X")), ["slow-link"]);
  assert.deepEqual(await kindsIn(listed(0, "Could be 4X")), ["links-could-be-faster"]);
});

Deno.test("the model of a list without device ids keeps its FDR10", async () => {
  using scratch = new Scratch();
  const path = scratch.write("ports", fixture("ports.txt").replaceAll("SDR", "FDR10"));
  const { stdout } = await ibtool(["ibnetdiscover", "--fabric", path]);
  assert.match(stdout, /4xFDR10/);
  assert.doesNotMatch(stdout, /QDR/);
});
