/** What the SM sets, where only the model can hold the case. */
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { setPKeys } from "../../fabric/files/sample/configure.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { driftBetween } from "../../fabric/subnet/drift.ts";
import { PathResolver } from "../../fabric/subnet/resolver.ts";
import { PortLists } from "../../fabric/naming/port_lists.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { SlToVlTable } from "../../mad/attributes/tables.ts";
import { drift, readSubnet, resolvePaths, Session } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { diagnosisOf, faultKinds, healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { live } from "../lab/registers.ts";

const fabric = () => healthyCapture(twoLevels(2, 2, 3));
const join = (capture, host, ...keys) => {
  for (const port of portOf(capture, host).ends) setPKeys(capture.attributes, port, keys);
};
const resolve = (capture, from, to) =>
  new PathResolver(capture).resolve(portOf(capture, from), portOf(capture, to));

Deno.test("violations are a fault only if they rise, since a baseline or during an interval", async () => {
  const [baseline, capture] = [fabric(), fabric()];
  for (const view of [baseline, capture]) {
    PortInfo.encode({ pKeyViolations: 9 }, portOf(view, "host1-1").info);
  }
  assert.deepEqual([faultKinds(capture), faultKinds(capture, { baseline })], [[], []]);
  assert.match(diagnosisOf(capture).blindSpots.join(), /P_Key violations of 1 port still rise/);
  PortInfo.encode({ pKeyViolations: 2 }, portOf(capture, "host1-1").info);
  PortInfo.encode({ qKeyViolations: 5 }, portOf(capture, "host0-2").info);
  const { findings } = diagnosisOf(capture, { baseline });
  assert.deepEqual(findings.map(({ kind, measurements: [{ value }] }) => [kind, value]), [[
    "pkey-violations",
    2,
  ], ["qkey-violations", 5]]);

  const { info } = portOf(capture, "host0-2"), field = PortInfo.fields.qKeyViolations;
  const rising = new Uint8Array(info);
  Object.defineProperty(portOf(capture, "host0-2"), "info", {
    get: () => (field.set(rising, field.get(rising) + 1), rising),
  });
  const { stdout } = await live(capture, ["check", "--json", "--only", "violations", "--interval", "0.01"]);
  assert.deepEqual(JSON.parse(stdout).findings.map(({ kind }) => kind), ["qkey-violations"]);
});

Deno.test("a path has the least MTU on its way, and ends at a switch port that lacks its P_Key or its VL", () => {
  const capture = fabric();
  for (const { info } of portOf(capture, "host1-0").ends) PortInfo.encode({ neighborMtu: 3 }, info);
  assert.deepEqual(["host1-0", "host1-1"].map((host) => resolve(capture, "host0-1", host).mtu), [1024, 4096]);
  setPKeys(capture.attributes, portOf(capture, "host1-1").peer, [0x8005]);
  assert.deepEqual(resolve(capture, "host0-1", "host1-1").obstacles.map(({ kind }) => kind), [
    "pkey-blocked",
  ]);
  capture.attributes.set(
    portOf(capture, "host0-1").node,
    SlToVlTable,
    { port: 1 },
    SlToVlTable.encode({ lanes: [4] }),
  );
  assert.deepEqual(resolve(capture, "host0-1", "host1-2").obstacles.map(({ kind, vl }) => [kind, vl]), [[
    "sl-discarded",
    4,
  ]]);
});

Deno.test("a job of limited members cannot talk, and one that the SA refuses or ignores is told", () => {
  const capture = fabric(), hosts = "host1-[0-1]";
  for (const host of ["host1-0", "host1-1"]) join(capture, host, 0x7fff);
  assert.deepEqual([faultKinds(capture), faultKinds(capture, { hosts })], [[], ["no-shared-partition"]]);
  join(capture, "host1-1", 0xffff);
  assert.deepEqual(faultKinds(capture, { hosts }), []);
  const query = PathRecord.match({
    slid: portOf(capture, "host1-0").lid,
    dlid: portOf(capture, "host1-1").lid,
  });
  capture.attributes.subnet.set(query, []);
  assert.deepEqual(faultKinds(capture, { hosts }), ["no-path-record"]);
  capture.attributes.subnet.set(query, "silent");
  assert.deepEqual(faultKinds(capture), ["silent-sa"]);
});

Deno.test("a new partition widens access only if its members could not talk before", () => {
  const kindsAfter = (usual) => {
    const [before, after] = [fabric(), fabric()];
    for (const host of ["host1-0", "host1-1"]) {
      join(before, host, usual);
      join(after, host, usual, 0x8030);
    }
    return driftBetween(before, after, new NameMap()).map(({ kind }) => kind);
  };
  assert.deepEqual([kindsAfter(0xffff), kindsAfter(0x7fff)], [["membership-changed"], ["access-widened"]]);
});

Deno.test("a host stands for all its ports in a list, and one of several is named by its device", () => {
  const builder = twoLevels(1, 1, 3), leaf = builder.nodes.find(({ name }) => name === "leaf0");
  for (const host of [0, 1, 2]) {
    builder.cable(builder.add("Ca", `host0-${host} mlx5_1`, 1), 1, leaf, 9 + host);
  }
  const { topology } = healthyCapture(builder);
  const ports = topology.endPorts.filter(({ node }) => /^host0-0|mlx5_1/.test(node.description));
  assert.equal(new PortLists(topology, new NameMap()).text(ports), "host0-0,host0-[1-2]/mlx5_1");
});

Deno.test("a snapshot of 0.1.0 is judged for what it holds, and says what it lacks", async () => {
  const { status, stdout } = await ibtool(["check", `${ROOT}/fixtures/ring-lash-v1.snapshot`]);
  assert.equal(status, 0);
  assert.match(stdout, /ADVICE .* unless VLs break it[^]*Could not run: qos: QoS tables are not captured/);
  const shown = await ibtool(["subnet", "--fabric", `${ROOT}/fixtures/sample-v1.snapshot`]);
  assert.match(shown.stdout, /standby[^]*0x0010 +full[^]*multicast groups are not captured/);
});

Deno.test("ibdiagnet's SL2VL file is read beside its links, and a damaged row is refused", async () => {
  using scratch = new Scratch();
  scratch.write("run.ibnetdiscover", String(twoLevels(2, 2, 3)));
  const { node } = portOf(fabric(), "leaf1");
  const row = `0x${node.guid.toString(16).padStart(16, "0")} 1 17 0xf1 0x23 0x45 0x67 0x01 0x23 0x45`;
  scratch.write("run.slvl", `# a comment\n${row} 0x67\n`);
  const { findings } = JSON.parse((await ibtool(["check", scratch.path, "--only", "qos", "--json"])).stdout);
  assert.deepEqual(findings.map(({ kind, links: [{ from }] }) => [kind, from.name, from.port]), [[
    "sl-discarded",
    "leaf1",
    17,
  ]]);
  scratch.write("run.slvl", `${row} 0x67\n${row}\n`);
  assert.match((await ibtool(["check", scratch.path])).stderr, /run\.slvl.*2/);
});

Deno.test("a script gets what the commands print, and a wrong operand is refused", async () => {
  using session = await Session.open({ fabric: "sample" });
  const { reach: [{ partitions }] } = await readSubnet(session, { about: ["gpu-18"] });
  assert.deepEqual(partitions.map(({ pkey }) => pkey), ["0x7fff"]);
  assert.deepEqual(
    (await resolvePaths(session, "gpu-01", "gpu-07")).map(({ canTalk, rateGbps }) => [canTalk, rateGbps]),
    [[true, 50], [true, 50]],
  );
  const [{ canTalk, pkey, assumptions }] = await resolvePaths(session, "gpu-01", "gpu-18");
  assert.deepEqual([canTalk, pkey], [true, "0xffff"]);
  assert.match(assumptions[0], /0x8010.* does not get through.* leaf-2\/6/);
  await assert.rejects(
    readSubnet(session, { about: ["0x33"] }),
    /no active host is in partition 0x33; there are 0x0010, 0x7fff/,
  );
  await assert.rejects(readSubnet(session, { about: ["leaf-1"] }), /is no host/);
  const capture = fabric();
  assert.deepEqual(drift(capture, await decodeSnapshot(await encodeSnapshot(capture), "test")), []);
});
