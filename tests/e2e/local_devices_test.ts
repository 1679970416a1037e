/** ibstat, ibstatus and the choice of a local port, on made-up machines. */
import { PathRecord } from "../../mad/attributes/service_records.ts";
import { Method } from "../../mad/wire/classes.ts";
import { responseTo } from "../../mad/wire/packet.ts";
import { assert } from "../lab/assert.ts";
import { checkAll, linesOf, words } from "../lab/command_lines.ts";
import { DOWN, ETHERNET, FakeMachine, type Sent } from "../lab/fake_sysfs.ts";
import { BINARY, BUILDS } from "../lab/process.ts";

const ours = (machine: FakeMachine, line: string) => machine.run([...BINARY, ...words(line)]);
const warnings = ({ stderr }: { stderr: string }) => stderr.split("\n").filter(Boolean);

/** Every GID is at LID 9, on service level 5; everything else is zeros. */
function answer({ mad }: Sent) {
  const isPath = mad[1] === 3 && mad[3] === Method.Get;
  return responseTo(mad, 56, 0, isPath ? PathRecord.encode({ dlid: 9, sl: 5 }) : undefined);
}

Deno.test("ibstat and ibstatus equal the C tools", async () => {
  using machine = await FakeMachine.create([
    { name: "mlx5_10", ports: { 1: ETHERNET } },
    {
      name: "mlx4_0",
      ports: { 1: { rate: "40 Gb/sec (4X FDR10)" }, 2: { ...DOWN, rate: "2.5 Gb/sec (1X SDR)" } },
    },
    {
      name: "mlx5_2",
      files: { hca_type: null },
      ports: { 1: { state: "2: INIT", phys_state: "9: <unknown>", link_layer: null } },
    },
    { name: "switch0", files: { node_type: "2: switch" }, ports: { 0: { lid_mask_count: "2" } } },
    { name: "iwarp0", files: { node_type: "4: RNIC" }, ports: { 1: ETHERNET } },
  ], { umad: false });
  await checkAll([
    ...linesOf(
      "ibstat",
      "-l | -s | -p | -p mlx4_0 | -l mlx4_0 | mlx4_0 2 | switch0 0 | switch0 1 | mlx4_0 0 | mlx5",
    ),
    ...linesOf("ibstatus", "mlx4_0 | mlx4_0:2 mlx5_2 | mlx4_0:3 | mlx4_0: | mlx5_2 mlx5"),
  ], (args) => machine.assertSameAsClassic(args));
  for (const [, build] of BUILDS) {
    for (const tool of ["ibstat", "ibstatus"]) {
      const { ours } = await machine.assertSameAsClassic([tool], { build });
      assert.match(ours.stdout, /FDR10/);
      assert.equal(ours.stderr, "");
    }
  }
  const { devices: [{ ports }] } = JSON.parse((await ours(machine, "ibstat --json mlx4_0")).stdout);
  assert.deepEqual(ports.map(({ rateGbps, fdr10 }: Record<string, unknown>) => [rateGbps, fdr10]), [[
    40,
    true,
  ], [2.5, false]]);
});

Deno.test("a machine with no devices", async () => {
  using machine = await FakeMachine.create([]);
  await checkAll(
    ["ibstat", "ibstatus", "ibaddr", "saquery"].map(words),
    (args) => machine.assertSameAsClassic(args),
  );
});

Deno.test("one broken device of three hides neither of the others", async () => {
  const broken = {
    "no state": { ports: { 1: { state: null } } },
    "no type": { files: { node_type: null } },
    "no ports": { ports: {} },
    "zero GUID": { guid: 0n },
  };
  for (const [fault, device] of Object.entries(broken)) {
    using machine = await FakeMachine.create([
      { name: "mlx5_0" },
      { name: "mlx5_1", ...device },
      { name: "mlx5_2", ports: { 1: { "counters/symbol_error": "N/A (no PMA)" } } },
    ], { umad: false });
    for (const tool of ["ibstat", "ibstatus"]) {
      const result = await ours(machine, tool);
      assert.equal(result.status, 0, fault);
      assert.match(result.stdout, /'mlx5_0'.*'mlx5_2'/s, fault);
      if (tool === "ibstatus" && fault !== "no ports") continue;
      assert.equal(warnings(result).length, 1, fault);
      assert.match(result.stderr, /mlx5_1/, fault);
    }
    if (fault === "no state") assert.equal((await ours(machine, "ibstat --strict")).status, 1);
  }
});

/** As a RoCE adapter in switchdev mode has them: one for the uplink, and one for each function that it represents. */
function manyPorts(count: number) {
  const representor = { ...ETHERNET, "gids/0": null, "pkeys/0": null, "counters/port_xmit_data": "5" };
  const uplink = { ...ETHERNET, "counters/port_xmit_data": "5" };
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [index + 1, index ? representor : uplink]),
  );
}

const listedPorts = ({ stdout }: { stdout: string }) =>
  [...stdout.matchAll(/^\tPort (\d+):/gm)].map(([, n]) => Number(n));
const upTo = (last: number) => Array.from({ length: last }, (_, index) => index + 1);

Deno.test("a RoCE device with more ports than libibumad can hold", async () => {
  using machine = await FakeMachine.create([{ name: "mlx5_0", ports: manyPorts(12) }], { umad: false });
  const all = await ours(machine, "ibstat --strict");
  assert.deepEqual([all.status, all.stderr, listedPorts(all)], [0, "", upTo(12)]);
  assert.match(all.stdout, /Number of ports: 12\n/);
  assert.match((await ours(machine, "ibstat mlx5_0 12")).stdout, /^Port 12:\nState: Active/m);
  assert.equal(
    (await machine.assertSameAsClassic(["ibstatus"])).ours.stdout.match(/^Infiniband/gm)!.length,
    12,
  );
  assert.match((await ours(machine, "check")).stderr, /mlx5_0 port 1 is Ethernet.*use `ibtool rdma`/);
  const top = await ours(machine, "top --count 1 --interval 0.1 --rows 0 --json");
  assert.equal(top.status, 0, top.stderr);
  assert.equal(JSON.parse(top.stdout).ports, 12);
});

Deno.test("an InfiniBand port with a high number is chosen, beside a RoCE device with many", async () => {
  using machine = await FakeMachine.create([
    { name: "mlx5_0", ports: { 12: {} } },
    { name: "mlx5_1", ports: manyPorts(12) },
  ]);
  machine.answer = answer;
  for (const choice of ["", "-C mlx5_0 -P 12"]) {
    assert.deepEqual((await ours(machine, `smpquery ${choice} ni 3`)).sent.map(({ port }) => port), [
      "mlx5_0:12",
    ]);
  }
});

Deno.test("long names, missing tables and one broken port hide nothing else", async () => {
  const name = "rocep175s0f0v12-storage";
  const ports = { 1: { ...DOWN, rate: null }, 2: { state: null }, 3: {}, 4: { state: null } };
  using machine = await FakeMachine.create([{ name, ports }], { umad: false });
  const result = await ours(machine, "ibstat");
  assert.deepEqual([result.status, listedPorts(result)], [0, [1, 3]]);
  assert.match(result.stdout, /^CA 'rocep175s0f0v12-storage'\n.*\n\tNumber of ports: 4\n[^]*Rate: 0\n/);
  assert.deepEqual(
    warnings(result),
    [2, 4].map((port) => `ibstat: cannot read ${name} port ${port}: its state is unreadable`),
  );
  assert.equal((await ours(machine, "ibstat --strict")).status, 1);
  assert.equal((await ours(machine, `ibstat ${name} 2`)).status, 255);
  const { devices: [{ unreadablePorts }] } = JSON.parse((await ours(machine, "ibstat --json")).stdout);
  assert.deepEqual(unreadablePorts.map(({ port }) => port), [2, 4]);
});

Deno.test("200 devices are all listed, and a name is never a prefix", async () => {
  const names = Array.from({ length: 201 }, (_, index) => `mlx5_${index}`).filter((name) =>
    name !== "mlx5_11"
  );
  using machine = await FakeMachine.create(names.map((name) => ({ name })), { umad: false });
  assert.equal((await machine.assertSameAsClassic(["ibstat"])).ours.stdout.match(/^CA '/gm)!.length, 200);
  assert.equal((await ours(machine, "ibstatus")).stdout.match(/^Infiniband/gm)!.length, 200);
  for (const line of ["ibstat mlx5_11", "ibstatus mlx5_11", "ibaddr -C mlx5_11"]) {
    const { status, stdout, stderr } = (await machine.assertSameAsClassic(words(line))).ours;
    assert.equal(status, 255);
    assert.match(stdout + stderr, /no device "mlx5_11"|'mlx5_11': sys files not found/);
  }
});

Deno.test("an Ethernet port is passed over, and named if there is no other", async () => {
  using mixed = await FakeMachine.create([
    { name: "mlx5_0", ports: { 1: ETHERNET } },
    { name: "mlx5_1", ports: { 1: ETHERNET, 2: {} } },
  ]);
  mixed.answer = answer;
  assert.deepEqual((await ours(mixed, "smpquery ni 3")).sent.map(({ port }) => port), ["mlx5_1:2"]);
  using roce = await FakeMachine.create([{ name: "mlx5_0", ports: { 1: ETHERNET } }]);
  const { status, stderr, sent } = await ours(roce, "smpquery ni 3");
  assert.deepEqual([status, sent], [255, []]);
  assert.match(stderr, /link layer of mlx5_0 port 1 is Ethernet/);
});

Deno.test("on a multi-plane adapter, SMPs leave by one device and the rest by the other", async () => {
  const guid = 0x0002c90300aa0000n;
  using machine = await FakeMachine.create([
    { name: "mlx5_0", guid, ports: { 1: { cap_mask: "0xa651ec48" } } },
    { name: "smi1", guid },
  ]);
  machine.answer = answer;
  for (const choice of ["", "-C mlx5_0", "-C smi1"]) {
    const { status, sent } = await ours(machine, `smpquery ${choice} -G ni 0x99`);
    assert.equal(status, 0);
    assert.deepEqual(sent.map(({ port, mad }) => [port, mad[1]]), [["mlx5_0:1", 3], ["smi1:1", 1]]);
  }
  const counters = (await ours(machine, "perfquery 9 1")).sent.filter(({ mad }) => mad[1] === 4);
  assert.deepEqual([...new Set(counters.map(({ port }) => port))], ["mlx5_0:1"]);
  assert.deepEqual((await ours(machine, "smpdump -D 0 17")).sent.map(({ port }) => port), ["smi1:1"]);
  machine.answer = () => undefined;
  assert.match((await ours(machine, "smpquery -t 20 ni 7")).stderr, /multi-plane port .* with -D/);
});

Deno.test("a port that is down answers for itself, and has no subnet manager", async () => {
  using machine = await FakeMachine.create([{ name: "mlx4_0", ports: { 1: DOWN, 2: {} } }]);
  machine.answer = (sent) => sent.mad[1] === 0x81 && sent.mad[17] !== 0x20 ? answer(sent) : undefined;
  for (const line of ["smpquery -D pi 0 1", "ibportstate -D 0 1", "ibaddr"]) {
    const { status, sent } = await ours(machine, `${line} -C mlx4_0 -P 1`);
    assert.deepEqual([status, [...new Set(sent.map(({ port }) => port))]], [0, ["mlx4_0:1"]], line);
  }
  for (const line of ["saquery", "smpquery -G ni 0x99", "sminfo"]) {
    const { status, stderr } = await ours(machine, `${line} -C mlx4_0 -P 1`);
    assert.equal(status, 255);
    assert.match(stderr, /there is no subnet manager/, line);
  }
});

Deno.test("the P_Key index reaches all but SMPs, and a GUID resolves under any subnet prefix", async () => {
  const gids = { "gids/0": "fec0:0000:0000:0007:0002:c903:0000:0011", "pkeys/1": "0x8001" };
  using machine = await FakeMachine.create([{ name: "mlx5_0", ports: { 1: gids } }]);
  machine.answer = answer;
  const addresses = (sent: readonly Sent[]) =>
    sent.map(({ mad, lid, sl, pkeyIndex }) => [mad[1], lid, sl, pkeyIndex]);
  const { sent } = await ours(machine, "smpquery -Y 1 -G ni 0x99");
  assert.deepEqual(addresses(sent), [[3, 1, 0, 1], [1, 9, 0, 0]]);
  assert.equal(PathRecord.decode(sent[0].mad, 56).dgid, "fec0:0:0:7::99");
  assert.deepEqual(addresses((await ours(machine, "ibccquery -Y 1 -G ci 0x99")).sent), [[3, 1, 0, 1], [
    0x21,
    9,
    5,
    1,
  ]]);
  assert.deepEqual(addresses((await ours(machine, "saquery -Y 1")).sent), [[3, 1, 0, 1]]);
});

Deno.test("a virtual function is told what it lacks, and to run on the physical function", async () => {
  using machine = await FakeMachine.create([{ name: "mlx5_0" }, {
    name: "mlx5_1",
    ports: { 1: { state: "1: DOWN" } },
  }]);
  for (
    const [setting, line, cause] of [
      ["FAKE_NO_QP0=1", "iblinkinfo", /has no QP0.*`check --local`/],
      ["FAKE_NO_QP0=EINVAL", "check", /has no QP0.*`check --local`/],
      ["FAKE_NEEDS_GRH=1", "perfquery 2 1", /may need a GRH/],
      ["FAKE_NOTHING=1", "smpquery -C mlx5_1 -t 20 -D ni 0,1", /is LinkUp but Down/],
    ]
  ) {
    const { status, stderr } = await machine.run([setting, ...BINARY, ...line.split(" ")]);
    assert.notEqual(status, 0);
    assert.match(stderr, cause);
    assert.match(stderr, /physical function/);
    assert.doesNotMatch(stderr, /M_Key/);
  }
});
