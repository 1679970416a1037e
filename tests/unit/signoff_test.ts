// Stated expectations, the site's configuration with its accepted faults, and the inventory.
import { SEVERITIES } from "../../diagnosis/severity.ts";
import { verdictOf } from "../../diagnosis/verdict.ts";
import { captureWithout } from "../../fabric/capture/without.ts";
import { LOST_NODE } from "../../fabric/check/cabling/kinds.ts";
import { evidenceOf } from "../../fabric/check/evidence.ts";
import { SiteFindings } from "../../fabric/check/signoff/accepted.ts";
import { recordOf } from "../../fabric/check/signoff/record.ts";
import { acceptanceIn } from "../../fabric/check/signoff/site.ts";
import { berField, equip, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { sampleCapture } from "../../fabric/files/sample/sample.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { parseStatedRate } from "../../fabric/plan/stated_rate.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { ModulePage, PhysicalStatistics } from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { setCounters } from "../lab/changing_fabric.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf, twoLevels } from "../lab/health.ts";
import { planOf, pull, switchOff } from "../lab/plans.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { railFabric } from "../lab/reports.ts";
import * as library from "../../mod.ts";

const faultsOf = ({ findings }) =>
  findings.filter(({ severity }) => severity !== "advice").map(({ kind }) => kind);
const rowOf = ({ criteria }, start) => {
  const { measured, total, failed, result } = criteria.find(({ name }) => name.startsWith(start));
  return `${result}: ${failed} of ${measured} of ${total}`;
};

/** `files` are written beside the configuration, and `@name` in an argument stands for one of them. */
async function check(fabric, args, files = {}) {
  using scratch = new Scratch();
  for (const [name, text] of Object.entries(files)) scratch.write(name, `${text}`);
  const path = fabric === "sample" ? fabric : scratch.write("now.topo", `${fabric}`);
  const config = "site.conf" in files ? ["-z", `${scratch.path}/site.conf`] : [];
  const result = await ibtool([
    "check",
    path,
    "--json",
    ...config,
    ...args.map((arg) => arg.replace("@", `${scratch.path}/`)),
  ]);
  return { ...result, ...result.stdout && JSON.parse(result.stdout) };
}

const GBPS = 200;

Deno.test("--min-rate finds a fabric that is evenly slow, and passes one that is as ordered", async () => {
  const fabric = twoLevels(2, 2, 4);
  const [plain, met, unmet] = [
    await check(fabric, []),
    await check(fabric, ["--min-rate", `${GBPS}G`]),
    await check(fabric, ["--min-rate", "400"]),
  ];
  assert.deepEqual([plain.status, plain.criteria], [0, undefined]);
  assert.deepEqual([met.status, rowOf(met, "Rate")], [0, "pass: 0 of 16 of 16"]);
  assert.deepEqual([unmet.status, faultsOf(unmet), rowOf(unmet, "Rate")], [
    1,
    ["low-rate"],
    "fail: 16 of 16 of 16",
  ]);
  for (const name of ["Bit error", "Errors", "Link-downs", "All other"]) {
    assert.match(rowOf(met, name), /^not measured/);
  }
});

Deno.test("a slow link below an expectation is one finding", async () => {
  const [plain, stated] = [await check("sample", []), await check("sample", ["--min-rate", "200"])];
  assert.deepEqual(faultsOf(stated), faultsOf(plain));
  assert(stated.findings[0].evidence.includes("That is below the expected 200 Gb/s."));
  assert.equal(rowOf(stated, "Rate"), "fail: 1 of 40 of 40");
  const ofHosts = await check("sample", [], { "site.conf": "expect = 1x200 on gpu-[01-20]" });
  assert.deepEqual([faultsOf(ofHosts), rowOf(ofHosts, "Ports")], [faultsOf(plain), "fail: 1 of 20 of 20"]);
});

Deno.test("what could not be measured gives no verdict, unless its check was left out", async () => {
  const unrated = `${twoLevels(2, 2, 4)}`.replace(/ ?\dx[A-Z]DR/g, "");
  const cases = [[unrated, "--min-rate", "200"], [unrated, "--expect", "1x200", "--hosts", "host0-[0-3]"], [
    twoLevels(),
    "--firmware",
    "MT_1=1.2.3",
  ]];
  for (const [fabric, ...args] of cases) {
    const { status, criteria } = await check(fabric, args);
    assert.deepEqual([status, criteria[0].result], [3, "not measured"], `${args}`);
  }
  const typo = await check("sample", ["--only", "versions", "--firmware", "SAMPLE_ADAPTOR=20.39.1002"]);
  assert.equal(typo.status, 3);
  assert.match(typo.unchecked[0].reason, /those reported are SAMPLE_ADAPTER, SAMPLE_SWITCH/);
  const skipped = await check(twoLevels(), ["--min-rate", "400", "--skip", "rates"]);
  assert.deepEqual([skipped.status, skipped.criteria[0].result], [0, "not measured"]);
});

Deno.test("--expect counts each host's ports, even if all lack the same one", async () => {
  const expecting = (fabric, ports, hosts = "gpu0[1-6]") =>
    check(fabric, ["--only", "host-ports", "--expect", ports, "--hosts", hosts]);
  const cases = [
    [railFabric(), "4x200", "pass: 0 of 6 of 6"],
    [railFabric(), "2x100,2x200", "pass: 0 of 6 of 6"],
    [railFabric(), "4x200,1x100", "fail: 6 of 6 of 6"],
    [railFabric(), "4x400", "fail: 6 of 6 of 6"],
    [railFabric(["mlx5_3"]), "4x200", "fail: 6 of 6 of 6"],
    [railFabric(["gpu02 mlx5_1"]), "mlx5_[0-3]=200", "fail: 1 of 6 of 6"],
    [railFabric(["gpu02 mlx5_1"]), "mlx5_0,mlx5_2/1", "pass: 0 of 6 of 6"],
    [railFabric(["gpu06"]), "4x200", "fail: 1 of 6 of 6"],
  ];
  for (const [fabric, ports, row] of cases) {
    const result = await expecting(fabric, ports);
    assert.deepEqual([rowOf(result, "Ports"), result.status], [row, Number(row.startsWith("fail"))], ports);
  }
  const absent = await check(railFabric(["gpu06"]), ["--expect", "4x200", "--hosts", "gpu0[1-6]"]);
  assert.deepEqual(faultsOf(absent), ["absent-host"]);
  assert.equal((await check(railFabric(), ["--expect", "4x200"])).status, 2);
});

Deno.test("--firmware demands one version of a PSID, however it is spelt", async () => {
  const result = await check("sample", [
    "--only",
    "versions",
    "--firmware",
    "sample_adapter=20_39_1002",
    "--firmware",
    "SAMPLE_SWITCH = 27.2012.01010",
  ]);
  assert.deepEqual(result.findings.map(({ nodes }) => nodes.map(({ name }) => name)), [["gpu-03 mlx5_0"]]);
  assert.deepEqual(["ADAPTER", "SWITCH"].map((psid) => rowOf(result, `Firmware of SAMPLE_${psid}`)), [
    "fail: 1 of 24 of 24",
    "pass: 0 of 6 of 6",
  ]);
});

Deno.test("mixed firmware in cables of one part is advice", () => {
  const capture = equip(healthyCapture());
  const mixed = () => diagnosisOf(capture).findings.filter(({ kind }) => kind === "mixed-cable-firmware");
  for (const { ends } of capture.topology.links) {
    const firmware = ends.every(({ node }) => node.isSwitch) ? 0x2e0a0001 : 0x26640039;
    for (const end of ends) setPortRegister(capture, end, ModulePage, { firmware });
  }
  assert.deepEqual(mixed(), []);
  setPortRegister(capture, portOf(capture, "leaf1", 17), ModulePage, { firmware: 0x2e090001 });
  assert.deepEqual(mixed().map(({ severity, links }) => [severity, links.map(({ from }) => from.number)]), [[
    "advice",
    [17],
  ]]);
});

Deno.test("a plan's rates are read as people write them", async () => {
  const forms = {
    "400": { gbps: 400 },
    "400 Gb/s": { gbps: 400 },
    "400Gbps": { gbps: 400 },
    "ndr": { laneGbps: 100 },
    "4xNDR": { lanes: 4, laneGbps: 100 },
    "4X FDR10": { lanes: 4, laneGbps: 10 },
    "HDR100": { gbps: 100 },
    "InfiniBand NDR (400G)": { laneGbps: 100, gbps: 400 },
    "400000000": undefined,
    "fast": undefined,
  };
  for (const [text, rate] of Object.entries(forms)) assert.deepEqual(parseStatedRate(text), rate, text);
  const fabric = twoLevels(2, 2, 4);
  const planned = (rateOf) =>
    planOf(fabric).trim().split("\n").map((row, index) => `${row},${index ? rateOf(index) : "Link speed"}`)
      .join("\n");
  const cases = [
    [() => "4X HDR", 0, "pass: 0 of 16 of 16"],
    [(row) => row === 3 ? "NDR" : row === 4 ? "" : "200G", 1, "fail: 1 of 15 of 15"],
    [(row) => row === 3 ? "fast" : "200G", 3, "not measured: 0 of 15 of 16"],
  ];
  for (const [rateOf, status, row] of cases) {
    const result = await check(fabric, ["--plan", "@plan.csv"], { "plan.csv": planned(rateOf) });
    assert.deepEqual([result.status, rowOf(result, "Planned"), rowOf(result, "Cabling")], [
      status,
      row,
      "pass: 0 of 16 of 16",
    ]);
  }
  const ibdm = "MQM8700 leaf0\n P17 -4x-50G-> MQM8700 spine0 P1\n P18 -4x-100G-> MQM8700 spine0 P2\n";
  const result = await check(fabric, ["--plan", "@plan.topo", "--only", "rates"], { "plan.topo": ibdm });
  assert.match(result.findings[0].title, /port 18.* below the planned 4x NDR \(plan.topo line 3\)/);
  assert.equal(rowOf(result, "Planned"), "fail: 1 of 2 of 2");
});

Deno.test("an expectation takes no finding away, and makes none kinder", () => {
  const worst = ({ findings }) =>
    new Map(findings.toReversed().map(({ title, severity }) => [title, SEVERITIES.indexOf(severity)]));
  const plain = worst(diagnosisOf(sampleCapture()));
  for (const gbps of [1, 50, 200, 400]) {
    const stated = worst(diagnosisOf(sampleCapture(), {
      minRateGbps: gbps,
      expectedHosts: [{ hosts: "gpu-[01-20]", ports: [{ count: 1, gbps }] }],
      expectedFirmware: [{ psid: "SAMPLE_ADAPTER", version: "20.31.1014" }],
    }));
    for (const [title, severity] of plain) assert(stated.get(title) <= severity, title);
  }
});

Deno.test("a bare check applies the site's file, says so, and narrows nothing", async () => {
  const fabric = railFabric();
  const files = {
    "good.topo": `${fabric}`,
    "plan.csv": planOf(fabric),
    "names": `0x${fabric.nodes[0].guid.toString(16)} "spine-1"\n`,
    "site.conf":
      "timeout=500\r\nMin-Rate = 200G # ordered\r\nexpect = 4x200 on gpu0[1-2]\r\nplan=plan.csv\r\nbaseline = 'good.topo'\r\nnode_name_map=names\r\n",
  };
  const good = await check(fabric, ["--min-rate", "100"], files);
  assert.deepEqual([good.status, good.stderr, good.criteria[0].limit], [0, "", "at least 200 Gb/s"]);
  assert.deepEqual(good.site.applied, ["min_rate", "expect", "plan", "baseline", "node_name_map"]);
  const lost = await check(railFabric(["gpu05"]), [], files);
  assert.deepEqual([faultsOf(lost), rowOf(lost, "Cabling")], [["lost-node"], "fail: 4 of 32 of 32"]);
  const without = await check(railFabric(["gpu05"]), ["--skip-site"], files);
  assert.equal(without.status, 0);
  assert.match(
    without.scope.notLookedAt.join(),
    /the site's min_rate, expect, plan, baseline, which --skip-site leaves out/,
  );
});

Deno.test("a site's line that cannot be read gives no verdict, and troubles no other command", async () => {
  const lines = {
    "min_rate = fast": /the Gb\/s of a whole cable/,
    "min_rat = 400": /expected one of min_rate/,
    "min_rate 400": /expected one of min_rate/,
    "min_rate =": /expected one of min_rate/,
    "expect = 8x400": /the word on/,
    "firmware = 28.39.1002": /a PSID/,
    "accept = slow-lnk at a/1 until 2099-01-01: x": /the nearest is slow-link/,
    "accept = slow-link at a/1: x": /a last day and a reason/,
    "accept = slow-link at a/1 until 2099-02-30: x": /as in 2027-01-31/,
    "accept = slow-link at a/1 until 2099-01-01": /needs a reason/,
    "accept = slow-link at a/1 with rate until 2099-01-01: x": /a name and a number/,
  };
  using scratch = new Scratch();
  for (const [line, message] of Object.entries(lines)) {
    const { status, stderr } = await check(twoLevels(1, 1, 2), [], { "site.conf": `CA=mlx5_0\n${line}\n` });
    assert.equal(status, 3, line);
    assert.match(stderr, /site.conf line 2: /);
    assert.match(stderr, message);
  }
  const classic = await ibtool([
    "ibswitches",
    "--fabric",
    "sample",
    "-z",
    scratch.write("c", Object.keys(lines).join("\n")),
  ]);
  assert.deepEqual([classic.status, classic.stderr], [0, ""]);
  assert.equal((await ibtool(["check", "sample", "-z", `${scratch.path}/none`])).status, 3);
});

const narrow = (port, widthActive) => port.ends.forEach(({ info }) => PortInfo.encode({ widthActive }, info));
const [ONE_LANE, TWO_LANES] = [1, 16];

function judged(spoil, ...lines) {
  const capture = healthyCapture();
  spoil((name, number) => portOf(capture, name, number), capture);
  const diagnosis = diagnosisOf(capture, {
    minRateGbps: GBPS,
    acceptances: lines.map((line) => acceptanceIn(line, "line")),
  });
  const refusal = diagnosis.findings.flatMap(({ evidence }) => evidence).find((line) =>
    line.startsWith("Not accepted")
  );
  return { faults: faultsOf(diagnosis), accepted: diagnosis.accepted.length, refusal, diagnosis };
}

Deno.test("an accepted fault fails nothing until it gets worse or its day has passed", () => {
  const line = (where, rest = "with rate 100 until 2099-01-01") =>
    `slow-link at ${where} ${rest}: ticket #12`;
  const halved = (port) => narrow(port("leaf1", 3), TWO_LANES);
  for (const where of ["leaf1/3", "host1-2", "LEAF1 port 3", "host1-2/mlx5_0 - leaf1/3"]) {
    const { diagnosis } = judged(halved, line(where));
    assert.deepEqual([verdictOf(diagnosis), recordOf(diagnosis)[0].result], ["sound", "accepted"], where);
    assert.equal(diagnosis.accepted[0].acceptances[0].reason, "ticket #12");
  }
  const refusals = [
    [(port) => narrow(port("leaf1", 3), ONE_LANE), line("leaf1/3"), /got worse, and now has rate 50/],
    [halved, line("leaf1/3", "until 2099-01-01"), /"with rate 100"/],
    [halved, line("leaf1/3", "with rate 100 until 2020-01-01"), /ended on 2020-01-01/],
  ];
  for (const [spoil, text, message] of refusals) {
    const { faults, accepted, refusal, diagnosis } = judged(spoil, text);
    assert.deepEqual([faults, accepted, recordOf(diagnosis)[0].result], [["slow-link"], 0, "fail"]);
    assert.match(refusal, message);
  }
  assert.equal(judged(() => {}, line("leaf1/3")).diagnosis.idleAcceptances.length, 1);
});

Deno.test("an accepted fault hides no other, at its place or beside it", () => {
  const line = (where) => `slow-link at ${where} with rate 100 until 2099-01-01: known`;
  const withErrors = judged((port, capture) => {
    narrow(port("leaf1", 3), TWO_LANES);
    setCounters(capture, port("leaf1", 3), { symbolErrors: 5000 });
  }, line("leaf1/3"));
  assert.deepEqual([withErrors.faults, withErrors.accepted], [["link-errors"], 1]);
  const slow = (...numbers) => (port) =>
    numbers.forEach((number) => narrow(port("leaf1", number), TWO_LANES));
  assert.deepEqual(judged(slow(3, 4), line("leaf1/3")).faults, ["slow-link"]);
  assert.deepEqual(judged(slow(3), line("leaf1")).faults, ["slow-link"]);
  const most = judged(slow(1, 2, 3, 4, 5, 6, 7), line("leaf1/3"));
  assert.match(most.refusal, /not accepted \(6 of 7\)/);
  const errors = (values) => (port, capture) => setCounters(capture, port("leaf1", 3), values);
  const known = "link-errors at leaf1/3 with symbolErrors 600 until 2099-01-01: known";
  assert.deepEqual(judged(errors({ symbolErrors: 500 }), known).faults, []);
  for (const worse of [{ symbolErrors: 700 }, { symbolErrors: 500, rcvErrors: 50 }]) {
    assert.deepEqual(judged(errors(worse), known).faults, ["link-errors"]);
  }
  assert.deepEqual(judged(errors({ symbolErrors: 500, linkDowned: 40 }), known).faults, ["flapping-link"]);
});

Deno.test("what is lost can be accepted, once for the baseline and the plan, and a critical fault only as such", async () => {
  const good = twoLevels();
  const accepting = (fabric, line) =>
    check(fabric, [], {
      "good.topo": good,
      "plan.csv": planOf(good),
      "site.conf": `baseline=good.topo\nplan=plan.csv\naccept=${line} until 2099-01-01: RMA #7`,
    });
  const fabric = twoLevels();
  pull(fabric, "leaf1", 17);
  const cable = await accepting(fabric, "lost-link at leaf1/17");
  assert.deepEqual([cable.status, cable.accepted[0].acceptances[0].reason], [0, "RMA #7"]);
  pull(fabric, "leaf1", 18);
  assert.deepEqual(faultsOf(await accepting(fabric, "lost-link at leaf1/17")), ["lost-link"]);
  const [lessHost, lessSpine] = [twoLevels(), twoLevels()];
  switchOff(lessHost, "host2-2");
  assert.equal((await accepting(lessHost, "lost-node at host2-2")).status, 0);
  switchOff(lessSpine, "spine1");
  assert.match(
    (await accepting(lessSpine, "lost-node at spine1")).findings[0].evidence.at(-1),
    /it is critical/,
  );
  assert.equal((await accepting(lessSpine, "critical lost-node at spine1")).status, 0);
  const site =
    "expect = 4x200 on gpu0[1-6]\naccept = expected-host-absent at gpu06 until 2099-01-01: in repair";
  const repair = await check(railFabric(["gpu06"]), [], { "site.conf": site });
  assert.deepEqual([repair.status, rowOf(repair, "Ports")], [0, "accepted: 1 of 6 of 6"]);
});

Deno.test("the inventory has every switch, adapter, cable and transceiver once, live as in a file", async () => {
  const saved = await ibtool(["export", "inventory", "--fabric", "sample"]);
  assert.deepEqual(
    await ibtool(["export", "inventory"], undefined, () => new FabricModel(sampleCapture())),
    saved,
  );
  const rows = saved.stdout.trim().split("\n").slice(1);
  const counts = Array.from(
    Map.groupBy(rows, (row) => row.split(",")[0]),
    ([type, own]) => `${own.length} ${type}`,
  );
  assert.deepEqual([counts, saved.stderr], [["6 switch", "24 adapter", "40 cable", "32 transceiver"], ""]);
  assert(
    rows.includes("cable,,,passive copper cable,,,,Sample,DAC-HDR-2M,SMP0025X002,2,leaf-1/2,gpu-01/mlx5_0"),
  );
  using scratch = new Scratch();
  const bare = await ibtool([
    "export",
    "inventory",
    "--strict",
    "--fabric",
    scratch.write("t", `${twoLevels(2, 2, 4)}`),
  ]);
  assert.equal(bare.status, 1);
  assert.match(
    bare.stderr,
    /the firmware of 12 nodes, the serial numbers of 4 switches, the identity of 16 cables/,
  );
});

Deno.test("the exporter and the library apply expectations and accepted faults as check does", async () => {
  using scratch = new Scratch();
  const accept = "flapping-link at leaf-4/4 with linkDowned 40 until 2099-01-01: known";
  const site = scratch.write("site.conf", `min_rate=400\naccept=${accept}`);
  const flags = ["--once", "--fabric", "sample", "-z", site, "--expect", "2x200", "--hosts", "gpu-01"];
  const { stdout, stderr } = await ibtool(["exporter", ...flags]);
  const kindsOf = (metric) =>
    Array.from(stdout.matchAll(new RegExp(`^${metric}\\{.*?kind="(.*?)"`, "gm")), ([, kind]) => kind);
  assert.deepEqual(kindsOf("infiniband_finding_accepted"), ["flapping-link"]);
  const standing = (kinds) =>
    ["flapping-link", "low-rate", "too-few-ports", "link-errors"].filter((kind) => kinds.includes(kind));
  assert.deepEqual(standing(kindsOf("infiniband_finding")), ["low-rate", "too-few-ports", "link-errors"]);
  assert.match(stderr, /applying the site's .*: min_rate, accept/);
  using session = await library.Session.open({ fabric: "sample" });
  const result = await library.check(session, {
    minRate: 400,
    expect: ["2x200 on gpu-01"],
    accept: [accept],
  });
  assert.deepEqual(standing(faultsOf(result)), ["low-rate", "too-few-ports", "link-errors"]);
  assert.equal((await library.inventory(session)).length, 102);
});

Deno.test("no fault leaves the record without a failure", () => {
  const capture = equip(healthyCapture());
  const port = portOf(capture, "leaf1", 17);
  setPortRegister(capture, port, PhysicalStatistics, { rawBer: berField(8, 6) });
  setPortRegister(capture, port, ModulePage, { rxPower: [912, 1004, 60, 957] });
  const diagnosis = diagnosisOf(capture, { minRateGbps: GBPS });
  assert.deepEqual(faultsOf(diagnosis), ["ber-near-limit"]);
  assert.deepEqual(recordOf(diagnosis).filter(({ result }) => result === "fail").map(({ name }) => name), [
    "All other checks",
  ]);
});

Deno.test("the planes of an XDR cable add up", async () => {
  const fabric = Deno.readTextFileSync(`${ROOT}/fixtures/xdr-planes.topo`);
  assert.match(rowOf(await check(fabric, ["--min-rate", "800"]), "Rate"), /^pass/);
  assert.match(rowOf(await check(fabric, ["--min-rate", "1600"]), "Rate"), /^fail/);
});

Deno.test("an accepted loss does not cover the routes that still lead to it, nor any other critical effect", () => {
  const baseline = healthyCapture(), fabric = twoLevels();
  const stale = captureWithout(baseline, { links: [], nodes: [nodeOf(baseline, "spine1")] });
  switchOff(fabric, "spine1");
  const settled = healthyCapture(fabric);
  const acceptances = [acceptanceIn("critical lost-node at spine1 until 2099-01-01: RMA", "line")];
  const kept = (capture, check) =>
    diagnosisOf(capture, { baseline, acceptances, only: ["baseline", check] }).accepted.length;
  assert.deepEqual([kept(settled, "routes"), kept(stale, "routes")], [1, 0]);
  const findings = new SiteFindings(evidenceOf(baseline, { names: new NameMap(), acceptances }));
  const draft = { kind: LOST_NODE, severity: "critical", title: "", evidence: [], action: "" };
  const loss = findings.report({ ...draft, nodes: [nodeOf(baseline, "spine1")] });
  assert.equal(findings.sortOut([loss]).accepted.length, 1);
  findings.absorb(loss, { severity: "critical", evidence: ["A multicast tree still leads there."] });
  assert.equal(findings.sortOut([loss]).accepted.length, 0);
});
