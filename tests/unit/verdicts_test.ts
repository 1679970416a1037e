/** What `check` says of today's hardware, of time, and of what it could not see. */
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { SwitchInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { LinearForwardingTable, MulticastForwardingTable } from "../../mad/attributes/tables.ts";
import { SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { assert } from "../lab/assert.ts";
import { cablesOf, ChangingFabric, going, setCounters } from "../lab/changing_fabric.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { FaultInjector } from "../lab/faults.ts";
import { diagnosisOf, faultKinds, healthyCapture, portOf, ring, twoLevels, unplug } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const fixture = (name) => `${ROOT}/fixtures/${name}.topo`;
const fixtureText = (name) => Deno.readTextFileSync(fixture(name));
const parsed = ({ stdout, status }) => ({ status, ...JSON.parse(stdout) });
const checkFile = async (...args) => parsed(await ibtool(["check", "--json", ...args]));
/** Runs a command on a model that plays a live fabric. */
const live = (capture, args, faults = {}) =>
  ibtool(args, undefined, () => new FaultInjector(new FabricModel(capture), faults));
const kinds = ({ findings }) =>
  findings.filter(({ severity }) => severity !== "advice").map(({ kind }) => kind);

Deno.test("the planes of an XDR port are one port, and a lost plane is a fault", async () => {
  using scratch = new Scratch();
  const text = fixtureText("xdr-planes");
  assert.deepEqual((await checkFile(fixture("xdr-planes"))).findings, []);
  assert.deepEqual(faultKinds(healthyCapture(text)), []);
  const short = text.replace(/^.*"S-0002c90400000400"\[2\].*\n/m, "").replace(
    /^.*"H-0002c90400000600"\[4\].*\n/m,
    "",
  );
  const { findings } = await checkFile(scratch.write("short", short));
  assert.deepEqual(findings.map(({ title }) => title), ['"gpu02 mlx5_0" has 3 of its 4 planes']);
  const scanned = parsed(await live(healthyCapture(text), ["check", "--json"]));
  assert.deepEqual(kinds(scanned), []);
  assert.match(scanned.unchecked.find(({ check }) => check === "planes").reason, /saw one plane/);
});

Deno.test("a link inside a chip or a chassis is never called a cable", async () => {
  assert.deepEqual((await checkFile(fixture("xdr-router"))).findings, []);
  const fabric = twoLevels();
  fabric.nodes.find(({ name }) => name === "spine0").name = "MF0;core:MCS8500/S01/U1";
  fabric.nodes.find(({ name }) => name === "leaf1").name = "MF0;core:MCS8500/L01/U1";
  const capture = healthyCapture(fabric);
  setCounters(capture, portOf(capture, "MF0;core:MCS8500/L01/U1", 17), { symbolErrors: 500 });
  const [{ title, action }] = diagnosisOf(capture, { only: ["errors"] }).findings;
  assert.match(title, /internal link/);
  assert.doesNotMatch(action, /cable/);
});

Deno.test("one link a step down is slow, but a kind of host that is all on split ports is not", async () => {
  assert.deepEqual(kinds(await checkFile(fixture("one-ddr-among-qdr"))), ["slow-link"]);
  const withSplit = (count) => {
    const fabric = twoLevels(), leaf = fabric.nodes.find(({ name }) => name === "leaf1");
    for (let at = 0; at < count; at++) {
      fabric.cable(fabric.add("Ca", `half${at} mlx5_0`, 1), 1, leaf, 9 + at, "2xHDR");
    }
    const capture = healthyCapture(fabric);
    // Split ports still say that they support four lanes.
    for (const link of capture.topology.links) {
      link.ends.forEach(({ info }) => PortInfo.encode({ widthSupported: 19 }, info));
    }
    return faultKinds(capture, { only: ["speed"] });
  };
  assert.deepEqual([withSplit(1), withSplit(8)], [["slow-link"], []]);
});

Deno.test("ends that disagree on the MTU or the VLs, and a link set below its peers, are findings", () => {
  const after = (values, both) => {
    const capture = healthyCapture(), port = portOf(capture, "leaf1", 17);
    for (const { info } of both ? port.ends : [port]) PortInfo.encode(values, info);
    return faultKinds(capture);
  };
  assert.deepEqual(after({ neighborMtu: 4 }), ["mtu-mismatch"]);
  assert.deepEqual(after({ operationalVls: 1 }), ["vls-mismatch"]);
  assert.deepEqual(after({ neighborMtu: 4 }, true), ["low-mtu"]);
  assert.deepEqual(after({ operationalVls: 1 }, true), ["low-vls"]);
  assert.deepEqual(after({ neighborMtu: 4, mtuCap: 4 }, true), []);
});

Deno.test("a multicast tree that misses members, or loops, is a fault", () => {
  const withTree = (exits) => {
    const capture = healthyCapture(twoLevels(2, 2, 2));
    for (const node of capture.topology.switches) {
      SwitchInfo.encode({ multicastFdbTop: 0xc000 }, node.switchInfo);
      for (const position of [0, 1]) {
        const mask = (exits[node.description] ?? []).filter((port) => port >> 4 === position)
          .reduce((bits, port) => bits | 1 << (port & 15), 0);
        const block = new Uint8Array(64);
        block.set([mask >> 8, mask]);
        capture.attributes.set(node, MulticastForwardingTable, { modifier: position << 28 }, block);
      }
    }
    return faultKinds(capture);
  };
  const tree = { leaf0: [1, 2, 17], leaf1: [1, 2, 17], spine0: [1, 3] };
  assert.deepEqual(withTree(tree), []);
  assert.deepEqual(withTree({ ...tree, spine0: [1] }), ["multicast-unreached"]);
  assert.deepEqual(withTree({ ...tree, leaf0: [1, 2, 17, 18], spine0: [1, 2, 3] }), ["multicast-loop"]);
});

Deno.test("a file of two separate fabrics is never shown in part without a word", async () => {
  const file = fixture("two-islands");
  assert.deepEqual(kinds(await checkFile(file)), ["separate-fabrics"]);
  assert.match((await ibtool(["export", "csv", "--fabric", file])).stdout, /island-a[^]*island-b/);
  for (const command of ["ibswitches", "iblinkinfo", "ibnetdiscover"]) {
    const { status, stdout, stderr } = await ibtool([command, "--fabric", file, "--strict", "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).complete], [1, false], command);
    assert.match(stderr, /3 nodes.*no link in the fabric file joins them/);
  }
});

Deno.test("there is no all-clear where no fabric was seen, no check ran, or the main checks could not", async () => {
  const noCounters = { drop: ({ mad }) => mad[1] === 4 };
  const results = [
    await ibtool(["check", fixture("lone-adapter")]),
    await ibtool(["check", fixture("one-ddr-among-qdr"), "--only", "routes"]),
    await live(healthyCapture(), ["check"], noCounters),
  ];
  for (const { status, stdout } of results) {
    assert.equal(status, 3, stdout);
    assert.match(stdout, /\nNo verdict: .*\.\n$/);
    assert.doesNotMatch(stdout, /No faults/);
  }
  const { sound, verdict } = await checkFile(fixture("lone-adapter"));
  assert.deepEqual([sound, verdict], [false, "inconclusive"]);
});

Deno.test("the verdict names its port, subnet and master, and --all-subnets checks each subnet once", async () => {
  const first = healthyCapture(), other = new FabricBuilder();
  const [adapter, nvSwitch] = [
    other.add("Ca", "gpu mlx5_2", 1, { guid: 0xa00n }),
    other.add("Switch", "nv", 8, { guid: 0xb00n }),
  ];
  other.cable(adapter, 1, nvSwitch, 1);
  const second = healthyCapture(other);
  setCounters(second, portOf(second, "nv"), { symbolErrors: 99 });
  const models = { mlx5_0: new FabricModel(first), mlx5_2: new FabricModel(second) };
  const ports = [
    { ...models.mlx5_0.port, device: "mlx5_0" },
    { ...models.mlx5_0.port, device: "mlx5_1", guid: portOf(first, "host1-0").guid },
    { ...models.mlx5_2.port, device: "mlx5_2" },
  ];
  const opened = [];
  const run = (...args) =>
    ibtool(["check", ...args], undefined, ({ device = "mlx5_0" }) => {
      opened.push(device);
      const port = ports.find((local) => local.device === device);
      return Object.assign(new FaultInjector(models[device]), {
        port: { ...port, siblings: ports.filter((p) => p !== port) },
      });
    });
  const { stdout } = await run();
  assert.match(
    stdout,
    /^Examined from mlx5_0 port 1 .*subnet 0xfe80000000000000, master "host0-0 mlx5_0" \(LID 1\)/m,
  );
  assert.match(stdout, /^Not looked at: what lies beyond local mlx5_2 port 1, .*--baseline.*\nNo faults/m);
  const { scope } = parsed(await run("--json"));
  assert.deepEqual([scope.localPort.device, scope.master.lid, scope.unmetLocalPorts.length], [
    "mlx5_0",
    1,
    1,
  ]);
  opened.length = 0;
  const all = parsed(await run("--all-subnets", "--json"));
  assert.deepEqual(opened, ["mlx5_0", "mlx5_2"]);
  assert.deepEqual([all.status, all.subnets.map(({ verdict }) => verdict)], [1, ["sound", "faulty"]]);
  assert.match(all.findings[0].commands[0], /^ibtool perfquery -C mlx5_2 -P 1 -R -G /);
  assert.match(
    (await run("--all-subnets")).stdout,
    /2 subnets: 1 healthy, 1 with faults, 0 without a verdict/,
  );
});

Deno.test("against a baseline, counters are judged by what they have gained", () => {
  const baseline = { ...healthyCapture(), takenAt: "2026-01-02T03:04:05.000Z" }, capture = healthyCapture();
  const count = (port, then, now) => {
    setCounters(baseline, portOf(baseline, "leaf1", port), { linkDowned: then });
    setCounters(capture, portOf(capture, "leaf1", port), { linkDowned: now });
  };
  count(17, 0, 9);
  count(18, 12, 12);
  count(19, 200, 4);
  const { findings } = diagnosisOf(capture, { baseline });
  const told = findings.map(({ title, measurements }) =>
    `${measurements[0].where.number}: ${/\d+ times.*/.exec(title)}`
  );
  assert.deepEqual(told.sort(), [
    "17: 9 times since 2026-01-02 03:04 UTC",
    "19: 4 times since 2026-01-02 03:04 UTC",
  ]);
});

Deno.test("--interval with --rising-only reports only what rises", async () => {
  const capture = healthyCapture();
  const [still, rising] = [17, 18].map((port) => portOf(capture, "leaf1", port));
  setCounters(capture, still, { symbolErrors: 5000 });
  const drop = ({ at }) => void setCounters(capture, rising, { symbolErrors: at > 5000 ? 3 : 1 });
  const portsOf = async (...flags) => {
    const { findings } = parsed(
      await live(capture, ["check", "--json", "--interval", "10", ...flags], { drop }),
    );
    return findings.flatMap(({ measurements }) => measurements).filter(({ name }) => name === "symbolErrors")
      .map(({ where, value, seconds }) => `${where.port}: ${value}${seconds ? ` in ${seconds}` : ""}`).sort();
  };
  assert.deepEqual(await portsOf(), ["17: 5000", "18: 2 in 10", "18: 3"]);
  assert.deepEqual(await portsOf("--rising-only"), ["18: 2 in 10", "18: 3"]);
});

Deno.test("a finding that takes in its effects keeps the worst severity", () => {
  const capture = healthyCapture();
  unplug(portOf(capture, "leaf2", 17));
  const { findings } = diagnosisOf(capture, { baseline: healthyCapture() });
  assert.deepEqual(findings.map(({ kind, severity }) => `${severity} ${kind}`), ["critical lost-link"]);
  assert.match(findings[0].evidence.join(), /traffic is dropped/);
});

Deno.test("a credit loop whose SLs could not be read is no accusation", async () => {
  const noSa = { drop: ({ mad }) => mad[1] === SUBNET_ADMINISTRATION.id };
  const capture = healthyCapture(ring(6));
  // Every switch sends all that is not its own clockwise.
  for (const node of capture.topology.switches) {
    const table = capture.attributes.table(node, LinearForwardingTable);
    table.set(table.map((exit) => exit === 3 ? 2 : exit));
  }
  const { findings } = parsed(await live(capture, ["check", "--json"], noSa));
  const unread = findings.find(({ kind }) => kind === "credit-loop");
  assert.equal(unread.severity, "advice");
  assert.match(unread.evidence.join(), /did not give the SLs/);
});

Deno.test("a thousand faults fit a few screens, hosts come as a host list, and a switch stands alone", async () => {
  using scratch = new Scratch();
  const capture = healthyCapture(twoLevels(12, 2, 16));
  const hosts = capture.topology.endPorts.filter(({ node }) => /^host[1-4]-/.test(node.description));
  for (const { info } of [...hosts, portOf(capture, "spine1", 0)]) PortInfo.encode({ lid: 0 }, info);
  for (let leaf = 5; leaf < 12; leaf++) {
    for (let port = 1; port < 8; port++) {
      setCounters(capture, portOf(capture, `leaf${leaf}`, port), { symbolErrors: 50 });
    }
  }
  const file = scratch.write("saved", await encodeSnapshot(capture));
  const { stdout } = await ibtool(["check", file, "--skip", "routes"]);
  assert(stdout.split("\n").length < 80, stdout);
  assert.match(stdout, /Switch "spine1" has no LID/);
  assert.match(stdout, /64 hosts: host1-\[0-15\],host2-\[0-15\],host3-\[0-15\],host4-\[0-15\]\n/);
  assert.match(stdout, /And 44 more of the kind link-errors/);
  assert.match(stdout, /Findings by check: critical: lids 2; warning: errors 49\b.*\n51 faults/);
  assert.equal((await ibtool(["check", file, "-v"])).stdout.match(/has errors/g).length, 49);
});

Deno.test("the figures of a finding are data", async () => {
  const { findings } = await checkFile("sample", "--only", "errors");
  const { name, value, limit, where } = findings[0].measurements[0];
  assert.deepEqual([name, value, limit, where.name, where.port], [
    "symbolErrors",
    "4817",
    "10",
    "leaf-2",
    14,
  ]);
});

Deno.test("a baseline against a topology file tells only what the file holds", async () => {
  using scratch = new Scratch();
  const fabric = twoLevels(), before = scratch.write("before", String(fabric));
  const leaf = fabric.nodes.find(({ name }) => name === "leaf2"), { peer, port } = leaf.cables.get(17);
  leaf.cables.delete(17);
  peer.cables.delete(port);
  const { stdout } = await ibtool(["check", scratch.write("after", String(fabric)), "--baseline", before]);
  assert.match(stdout, /is lost/);
  assert.doesNotMatch(stdout, /Down|Polling/);
});

Deno.test("a snapshot of no fabric fails, and the earlier file stays", async () => {
  using scratch = new Scratch();
  const file = scratch.write("good.snap", await encodeSnapshot(healthyCapture())),
    bytes = Deno.readFileSync(file);
  const [, down] = going(twoLevels(), cablesOf("host0-0"));
  const { status, stderr } = await ibtool(
    ["snapshot", file],
    undefined,
    () => new ChangingFabric([down]).open(),
  );
  assert.equal(status, 1);
  assert.match(stderr, /no fabric was seen: there is no link on model0 port 1/);
  assert.deepEqual(Deno.readFileSync(file), bytes);
});
