/** ibdiagnet's folder and its single files. They are made up, in the shapes of a real run of version 2.10. */
import { gunzipSync, gzipSync } from "node:zlib";
import { readCapture, savedFormOf } from "../../fabric/files/fabric_file.ts";
import { PhysicalLayer } from "../../fabric/physical/layer.ts";
import { routesAdaptively } from "../../fabric/routing/adaptive_routing.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { storedManager } from "../../fabric/sources/managers.ts";
import { storedPKeys } from "../../fabric/sources/partitions.ts";
import { PortRcvErrorDetails } from "../../mad/attributes/optional_counters.ts";
import { PhysicalState } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const CASES = `${ROOT}/fixtures/ibdiagnet`;
const RUN = `${CASES}/run`;
const FAULTS = ["high-ber", "link-errors", "no-management-partition", "receive-power"];
const ofRun = (suffix) => Deno.readTextFileSync(`${RUN}/ibdiagnet2.${suffix}`);
const SECTIONS = Deno.readTextFileSync(`${CASES}/sections-passed-over.db_csv`);

/** A copy of the run. `changes` has, by suffix, a function of a file's text that gives undefined to leave it out. */
function changedRun(changes = {}) {
  const scratch = new Scratch();
  for (const { name } of Deno.readDirSync(RUN)) {
    const suffix = name.split(".")[1], text = (changes[suffix] ?? String)(ofRun(suffix));
    if (text !== undefined) scratch.write(name, text);
  }
  return scratch;
}

async function checked(path, ...args) {
  const { stdout, stderr } = await ibtool(["check", path, "--json", ...args]);
  assert(stdout, stderr);
  const result = JSON.parse(stdout);
  const kinds = (isFault) =>
    result.findings.filter(({ severity }) => (severity !== "advice") === isFault).map(({ kind }) => kind)
      .sort();
  return { ...result, faults: kinds(true), advice: kinds(false) };
}

const nodeOf = ({ topology }, name) => topology.nodes.find(({ description }) => description.includes(name));
const section = (name, ...rows) => `\nSTART_${name}\n${rows.join("\n")}\nEND_${name}\n`;

Deno.test("a db_csv gives its managers, firmware and partitions, and never its keys", async () => {
  using scratch = new Scratch();
  const file = scratch.write(
    "a.db_csv",
    SECTIONS.replace("0x0000000000000000,1000", "0x5ec2e75ec2e75ec2,1000"),
  );
  const result = await checked(file);
  assert.deepEqual([result.faults, result.advice], [[], ["mixed-firmware"]]);
  assert.deepEqual(result.findings[0].nodes.map(({ name }) => name), ["g03 mlx5_0"]);
  assert(["sm", "firmware", "partitions"].every((check) => result.checked.includes(check)));
  const capture = await readCapture(file);
  const { smKey, state, priority } = storedManager(capture, nodeOf(capture, "rail-0").ports[0]);
  assert.deepEqual([smKey, state, priority], [0n, 3, 10]);
  assert.deepEqual(storedPKeys(capture, nodeOf(capture, "g02").ports[1]), [0xffff]);
});

Deno.test("a db_csv gives temperatures, fans, modules, bit error rates and adaptive routing", async () => {
  using scratch = new Scratch();
  const rail = "0x0002c90400000100", g01 = "0x0002c90500000010";
  const more = section("TEMP_SENSING", "NodeGUID,CurrentTemperature", `${rail},109`, `${g01},51`) +
    section("GENERAL_INFO_SMP", "NodeGUID,CapabilityMask_0", `${rail},0x00000006`) +
    section("AR_INFO", "NodeGUID,e,group_cap", `${rail},1,2048`) +
    section(
      "CABLE_INFO",
      "NodeGuid,PortNum,Vendor,PN,SN,LengthDesc,Type,TypeDesc,Temperature,AlarmTemperatureHighThresh,AlarmTemperatureLowThresh",
      `${rail},2,"Sample","AOC","S1","10 m",0,"850 nm VCSEL","85C","80C","-10C"`,
    ) +
    section(
      "PHY_DB16",
      "NodeGuid,PortNum,field0,field1,field2,field12,field13,field14,field15,field16,field17",
      `${g01},1,86400000,34560000000000000,0,3,4,15,255,15,255`,
    );
  const file = scratch.write("a.db_csv", SECTIONS + more);
  assert.deepEqual((await checked(file)).faults, ["high-ber", "module-temperature", "switch-hot"]);
  assert.match((await ibtool(["show", "g01", "--fabric", file])).stdout, /Temperatures: asic 51 °C/);
  const ofOneHost = scratch.write("one-host.db_csv", SECTIONS.replaceAll("g02 mlx5_0", "g01 mlx5_1") + more);
  assert.match((await ibtool(["show", "g01", "--fabric", ofOneHost])).stdout, /^g01 mlx5_0: .*asic 51 °C/m);
  const capture = await readCapture(file), layer = new PhysicalLayer(capture);
  const { raw, effective, seconds } = layer.port(nodeOf(capture, "g01").ports[1]).ber;
  assert.deepEqual([raw, effective, seconds], [3e-4, 0, 86_400]);
  assert.equal(routesAdaptively(layer.capture, nodeOf(capture, "rail-0")), true);
  const fans = section("FANS_SPEED", "NodeGuid,SensorIndex,FanSpeed", `${rail},1,6000`, `${rail},2,0`);
  assert.deepEqual((await checked(scratch.write("b.db_csv", SECTIONS + fans))).faults, ["fan-fault"]);
});

Deno.test("a net_dump is a fabric, in which a slow link is found", async () => {
  using scratch = new Scratch();
  const { topology } = await readCapture(`${CASES}/small.net_dump`);
  assert.deepEqual([topology.switches.length, topology.nodes.length, topology.links.length], [1, 3, 2]);
  for (const suffix of ["net_dump", "net_dump_ext"]) {
    const slow = ofRun(suffix).replace(
      /^.*(: 1\/1\/2 : 2 : 0x0002c90400000100|g02).*$/gm,
      (row) => row.replace(": 100 :", ": 50 :"),
    );
    assert((await checked(scratch.write("slow", slow))).faults.includes("slow-link"), suffix);
    const { stdout } = await ibtool(["diff", RUN, scratch.write("alone", ofRun(suffix)), "--json"]);
    assert.equal(JSON.parse(stdout).same, true, suffix);
  }
});

Deno.test("in a .cables file, -999.999 mW is unknown and limits are signed, with or without its links", async () => {
  using scratch = new Scratch();
  const alone = scratch.write("alone", Deno.readTextFileSync(`${CASES}/small.cables`));
  for (const [path, links] of [[`${CASES}/small.cables`, 2], [alone, 0]]) {
    const capture = await readCapture(path);
    const { module } = new PhysicalLayer(capture).port(capture.topology.switches[0].ports[1]);
    assert.equal(capture.topology.links.length, links);
    assert.deepEqual(JSON.parse(JSON.stringify(module)), {
      kind: "transceiver",
      form: "OSFP",
      vendor: "Sample",
      part: "SAMPLE-SR8",
      revision: "",
      serial: "SMP0000001",
      firmware: "1.2.0",
      wavelength: 850,
      temperature: 58,
      voltage: 3.3,
      lanes: [{ moduleLane: 0, txBias: 7.1 }],
      limits: { rxPower: { low: -6, high: 4 } },
    });
    assert.deepEqual((await checked(path)).faults, []);
    assert.match((await ibtool(["cables", "--fabric", path])).stdout, /SMP0000001/);
  }
});

Deno.test("a folder is one fabric, with all that its files hold", async () => {
  const result = await checked(RUN);
  assert.deepEqual(result.faults, FAULTS);
  assert(result.advice.includes("mixed-firmware"));
  assert(
    ["sm", "links", "routes", "multicast", "ber", "optics"].every((check) => result.checked.includes(check)),
  );
  const capture = await readCapture(RUN), layer = new PhysicalLayer(capture);
  const [leaf, g01, g02, g03, g04] = ["leaf-1", "g01", "g02", "g03", "g04"].map((name) =>
    nodeOf(capture, name)
  );
  assert.equal(capture.takenAt, "2026-03-01T12:00:00.000Z");
  assert.equal(leaf.ports[4].physicalState, PhysicalState.Disabled);
  assert.deepEqual(storedPKeys(capture, g01.ports[1]), [0x7fff, 0x8010]);
  assert.equal(storedManager(capture, g03.ports[1]).priority, 3);
  assert.equal(
    PortRcvErrorDetails.decode(capture.attributes.get(g02, PortRcvErrorDetails, { port: 1 }))
      .localPhysicalErrors,
    40,
  );
  assert.equal(new Forwarding(capture).path(g01.ports[1], g04.ports[1]).exits.length, 3);
  assert.deepEqual(new Forwarding(capture).multicastTable(leaf).ports(0xc000), [1, 2, 3]);
  assert.deepEqual(layer.port(g01.ports[1]).module.lanes.map(({ rxPower }) => rxPower), [2, 2, -12, 2]);
  // The lanes that are listed for the second port of a twin cage are those of the first.
  assert.deepEqual([1, 2].map((port) => layer.port(leaf.ports[port]).module.lanes.length), [4, 0]);
});

Deno.test("every command takes a folder, and a snapshot of it keeps it all", async () => {
  using scratch = new Scratch();
  const saved = `${scratch.path}/saved`, hidden = `${scratch.path}/hidden`;
  await ibtool(["snapshot", saved, "--fabric", RUN]);
  for (
    const command of [["check", "-v"], ["cables"], ["show", "leaf-2"], ["path", "g01", "g04"], ["dump_fts"]]
  ) {
    const [ofFolder, ofSnapshot] = await Promise.all(
      [RUN, saved].map((path) => ibtool([...command, "--fabric", path])),
    );
    assert(ofFolder.stdout.length > 200, ofFolder.stderr);
    assert.deepEqual(ofSnapshot, ofFolder);
  }
  // No error has been counted since the baseline.
  const { faults } = await checked(saved, "--baseline", RUN, "--plan", RUN);
  assert.deepEqual(faults, FAULTS.filter((kind) => kind !== "link-errors"));
  await ibtool(["report", `${scratch.path}/page.html`, "--fabric", RUN]);
  assert.match(Deno.readTextFileSync(`${scratch.path}/page.html`), /SMP0000003/);
  await ibtool([
    "snapshot",
    hidden,
    "--fabric",
    RUN,
    "--anonymize",
    "--secret-file",
    scratch.write("secret", "a long secret"),
  ]);
  assert.deepEqual((await checked(hidden)).faults, FAULTS);
  const text = new TextDecoder().decode(gunzipSync(Deno.readFileSync(hidden)));
  assert.doesNotMatch(text, /534d5030|0002c905/);
});

Deno.test("files in gzip, with CRLF, or in a folder within the folder read the same", async () => {
  using scratch = new Scratch();
  Deno.mkdirSync(`${scratch.path}/inner`);
  for (const { name } of Deno.readDirSync(RUN)) {
    const text = "\ufeff" + Deno.readTextFileSync(`${RUN}/${name}`).replaceAll("\n", "\r\n");
    scratch.write(`inner/${name}.gz`, gzipSync(text));
  }
  assert.deepEqual(await checked(scratch.path), await checked(RUN));
});

Deno.test("what an earlier run left is not held against the links, but for its cables, and that is said", async () => {
  const earlier = (text) => text.replaceAll("2026-03-01", "2026-02-01");
  using run = changedRun({
    fdbs: (text) => earlier(text).replace("0x0005 : 003", "0x0005 : 001"),
    cables: earlier,
  });
  const { faults, scope } = await checked(run.path);
  assert.deepEqual(faults, FAULTS);
  assert(scope.notes.includes("the .fdbs file is from another run (2026-02-01 12:00 UTC), and was not used"));
  assert(scope.notes.includes("the cables are from another run (2026-02-01 12:00 UTC)"));
  using older = changedRun();
  older.write("ibdiagnet2.db_csv", section("RUN_INFO", "Date", '"2026-02-01 12:00:00 UTC +0000"') + SECTIONS);
  assert.equal((await readCapture(older.path)).topology.switches.length, 2);
});

Deno.test("a broken route is a fault, and a file that is cut short shows none", async () => {
  using broken = changedRun({
    fdbs: (text) => text.replace("0x0005 : 003 : 00 : yes", "0x0005 : UNREACHABLE"),
  });
  assert((await checked(broken.path)).findings.some(({ check }) => check === "routes"));
  const cut = (text) => text.slice(0, text.lastIndexOf("0x0005"));
  for (const fdbs of [cut, (text) => cut(text).replace(/^#.*\n/gm, "")]) {
    using run = changedRun({ fdbs });
    const { faults, unchecked } = await checked(run.path);
    assert.deepEqual(faults, FAULTS);
    assert(unchecked.some(({ check }) => check === "routes"));
  }
});

Deno.test("a file that is too large is left out, and the rest of its folder is read", async () => {
  using run = changedRun();
  Deno.truncateSync(`${run.path}/ibdiagnet2.fdbs`, 2 ** 29);
  const { faults, scope } = await checked(run.path);
  assert.deepEqual(faults, FAULTS);
  assert(scope.notes.includes("the .fdbs file is larger than the limit of 256 MiB, so it was not used"));
});

Deno.test("whatever is damaged in a folder, the result is a verdict or a plain error", async () => {
  const random = new Random(1),
    suffixes = Array.from(Deno.readDirSync(RUN), ({ name }) => name.split(".")[1]).sort();
  const words = [
    "",
    "0",
    "255",
    "0xffff",
    "99999999999999999999",
    "-7",
    "N/A",
    "constructor",
    ":",
    "\n",
    "1e999",
  ];
  for (let round = 0; round < Number(Deno.env.get("ROUNDS") ?? 100); round++) {
    const suffix = suffixes[round % suffixes.length];
    const damage = (text) =>
      text.replace(/[\w.]+/g, (word) => random.below(150) ? word : words[random.below(words.length)]);
    using run = changedRun({ [suffix]: damage });
    Deno.copyFileSync(`${run.path}/ibdiagnet2.${suffix}`, `${run.path}/alone`);
    const { status, stderr } = await ibtool(["check", round % 2 ? run.path : `${run.path}/alone`]);
    assert(status <= 3, `round ${round}: ${stderr}`);
  }
});

Deno.test("a file without links is read for what it holds, and gives no all-clear", async () => {
  using scratch = new Scratch();
  const alone = (suffix) => scratch.write(suffix, ofRun(suffix));
  assert.deepEqual((await checked(alone("pm"))).faults, ["link-errors"]);
  assert.deepEqual((await checked(alone("pkey"))).faults, ["no-management-partition"]);
  assert.deepEqual((await checked(alone("cables"))).faults, ["receive-power"]);
  assert((await checked(alone("nodes_info"))).advice.includes("mixed-firmware"));
  assert.match((await ibtool(["check", alone("sm")])).stdout, /No verdict: the file holds no links/);
  assert.match((await ibtool(["check", alone("fdbs")])).stderr, /holds forwarding tables but no links/);
  assert.deepEqual((await checked(`${RUN}/ibdiagnet2.fdbs`)).faults, FAULTS);
  for (const { name } of Deno.readDirSync(RUN)) assert(await savedFormOf(`${RUN}/${name}`), name);
});

Deno.test("a folder without a fabric, one with several, and a damaged line are refused by their cause", async () => {
  using empty = new Scratch();
  using damaged = changedRun({ fdbs: (text) => text.replace("0x0002 : 003", "0x0002 : 0x3") });
  for (
    const [path, cause] of [
      [empty.path, /has no db_csv, \.lst, net_dump/],
      [CASES, /holds the files of 2 fabrics or runs \(sections-passed-over\.db_csv, small\.net_dump\)/],
      [damaged.path, /ibdiagnet2\.fdbs line 9: cannot understand/],
    ]
  ) assert.match((await ibtool(["check", path])).stderr, cause);
});
