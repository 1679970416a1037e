import { assert, assertSameText } from "../lab/assert.ts";
import { assertAllSame, assertSameFromSource, withEach } from "../lab/classic_table.ts";
import { FabricBuilder, fatTree, irregularFabric } from "../lab/fabrics.ts";
import { BINARY } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";
import { tableWriter } from "../lab/table_writer.ts";

const COMMON = "-C ibsim0 -P 1 -t 500 -y 0 -e -z /dev/null";
const guid = (value) => "0x" + value.toString(16);

/** Makes the Perl scripts keep their scan in the simulator's folder. */
function scriptOptions(simulator) {
  simulator.scratch.write("OwnCache.pm", 'use IBswcountlimits; $IBswcountlimits::cache_dir = "."; 1;');
  return { env: { PERL5OPT: "-I. -MOwnCache" } };
}

async function saveRoutes(simulator) {
  await simulator.run(["sh", "-c", "dump_fts >routes.txt; ibnetdiscover --cache fabric.cache"]);
}

Deno.test("the route commands on an irregular fabric", async (t) => {
  const fabric = irregularFabric(3, 5, 14), [, first, second] = fabric.nodes;
  const ends = fabric.nodes.filter(({ kind, cables }) => kind !== "Switch" && cables.has(1)),
    host = ends.at(-1);
  const switches = fabric.nodes.filter(({ kind }) => kind === "Switch");
  await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-s", "0"] });
  const ours = (...args) => simulator.run([...BINARY, ...args]);
  const portTo = (test) => [...first.cables].find(([, { peer }]) => test(peer))[0],
    toSecond = portTo((peer) => peer === second);
  simulator.scratch.write("names", `${guid(first.guid)} "top of rack"\n${guid(host.guid)} "knoten (Süd)"\n`);
  await saveRoutes(simulator);

  await t.step("ibroute", async () => {
    const output = await assertAllSame(
      simulator,
      withEach("ibroute", [
        "2",
        "-a 3",
        "-n 2",
        "-a -n 2 0 5",
        "2 10",
        "2 0x4 0x8",
        "2 9 3",
        "-D 0,1",
        `-D 0,1,${toSecond}`,
        `-s 1 -G ${guid(second.guid)}`,
        `-L ${COMMON} 2`,
        "--node-name-map names 2",
        "-M 2",
        "-M -v -a 2 0xc000 0xc021",
        "-M -n -a 3 5 0xc003",
        "",
        "1",
        "0",
        "-G 0x99",
        "-D 0,1,99",
        "999",
        "-C nosuch 2",
        "-h",
        "-V",
      ]),
    );
    assert.match(output, /0x0001 \d{3} : \(Channel Adapter portguid/);
  });

  await t.step("dump_fts and its older names", async () => {
    await assertAllSame(simulator, [
      ...withEach("dump_fts", [
        "",
        "-a",
        "-n",
        "5",
        "0x3 0x9",
        COMMON,
        "--node-name-map names",
        "-M",
        "-M -n -a 0xc000 0xc002",
        "-M -v -a 0xc001 0xc001",
        "-C nosuch",
        "-G",
        "-h",
        "-V",
      ]),
      "dump_lfts",
      "dump_lfts -n 3 4",
      "dump_lfts -C nosuch",
      "dump_mfts",
      "dump_mfts -a 0xc000 0xc001",
    ]);
  });

  await t.step("ibtracert", async () => {
    const lids = [...ends.slice(0, 6), ...switches].map(({ lid }) => lid);
    simulator.scratch.write(
      "pairs",
      "# all\n\n" + lids.flatMap((from) => lids.map((to) => `${from}\t${to}\n`)).join(""),
    );
    simulator.scratch.write("bad-pairs", "1 2\n7\n");
    simulator.scratch.write("dead-pairs", "1 2\n1 999\n");
    const output = await assertAllSame(
      simulator,
      withEach("ibtracert", [
        `1 ${host.lid}`,
        "--ports-file pairs",
        "-n --ports-file pairs",
        "-f --ports-file pairs",
        `-v ${host.lid} 3`,
        `-L ${COMMON} 2 3`,
        `-s 1 -G ${guid(host.guid + 1n)} ${guid(first.guid)}`,
        `--node-name-map names ${host.lid} 1`,
        `-m 0xc000 1 ${host.lid}`,
        "-m 0xc000 1 2",
        "-m 0xc000 1 1",
        "1 999",
        "-f 1 999",
        "999 1",
        "1 0",
        "-G 0x98 0x99",
        "1",
        "--ports-file absent",
        "--ports-file bad-pairs",
        "--ports-file dead-pairs",
        "-C nosuch 1 2",
        "-h",
        "-V",
      ]),
    );
    assert.match(output, new RegExp(`${lids.length ** 2} lid/guid pairs processed`));
    assertSameText(
      (await ours("ibtracert", "-D", "0", `0,1,${toSecond}`)).stdout,
      (await ours("ibtracert", "1", "3")).stdout,
    );
  });

  await t.step("ibfindnodesusing, ibidsverify and check_lft_balance", async () => {
    const free = [1, 2, 3, 4, 5, 6, 7, 8, 9].find((port) => !first.cables.has(port));
    const links = switches.flatMap((node) =>
      [...node.cables.keys()].slice(0, 2).map((port) => `${guid(node.guid)} ${port}`)
    );
    const output = await assertAllSame(simulator, [
      ...withEach("ibfindnodesusing", [
        ...links,
        `-R -C ibsim0 -P 1 ${first.guid.toString(16).toUpperCase()} ${toSecond}`,
        `${guid(first.guid)} ${free}`,
        "0x99 1",
        "nosuch 1",
      ]),
      "ibidsverify",
      "ibidsverify -R -C ibsim0 -P 1",
      ...withEach("check_lft_balance", [
        "-l routes.txt -i fabric.cache",
        "-v -e -l routes.txt -i fabric.cache",
        "-l absent -i fabric.cache",
      ]),
    ], scriptOptions(simulator));
    assert.match(output, /==>>.*\n.* node\d+ HCA-1[^]*Unbalanced Switch/);
    for (const line of ["check_lft_balance", "ibidsverify -h", "ibfindnodesusing 0x1"]) {
      assert.equal((await ours(...line.split(" "))).status, 2);
    }
    const byName = await ours("ibfindnodesusing", "switch-0", `${toSecond}`);
    assertSameText(byName.stdout, (await ours("ibfindnodesusing", guid(first.guid), `${toSecond}`)).stdout);
    assert.match((await ours("ibfindnodesusing", "switch-", "1")).stderr, /fits 5 switches/);
    const saved = await ours("check_lft_balance", "-v", "-l", "routes.txt", "-i", "fabric.cache");
    assertSameText((await ours("check_lft_balance", "-v", "-R")).stdout, saved.stdout);
  });

  await t.step("ibcacheedit writes what the C tool writes", async () => {
    const port = `${guid(host.guid + 1n)}:0x4444`, adapter = ends.findLast(({ kind }) => kind === "Ca");
    const edits = [
      "",
      `--switchguid ${guid(first.guid)}:0x1111`,
      `--caguid ${guid(adapter.guid)}:0x2222 --portguid 0x2222:${guid(adapter.guid + 1n)}:0x2223`,
      `--sysimgguid ${guid(second.guid)}:0x3333 --portguid ${guid(host.guid)}:${port}`,
      `--portguid ${guid(first.guid)}:${guid(first.guid)}:0x5555`,
      `--caguid ${guid(ends[0].guid)}:0x6666`,
    ];
    for (const edit of edits) {
      const [theirs, mine] = await Promise.all(
        ["", BINARY[0]].map((program, index) =>
          simulator.run([
            "sh",
            "-c",
            `${program} ibcacheedit ${edit} fabric.cache ${index}.cache && ibnetdiscover --load-cache ${index}.cache | grep -v generated`,
          ])
        ),
      );
      assert.equal(mine.status, 0, mine.stderr);
      assertSameText(mine.stdout, theirs.stdout, edit);
    }
    await assertAllSame(
      simulator,
      withEach("ibcacheedit", [
        "",
        "fabric.cache",
        "absent new.cache",
        "fabric.cache absent/new.cache",
        "--caguid 5 fabric.cache new.cache",
        "--portguid 1:2 fabric.cache new.cache",
        "-h",
        ...[
          "--switchguid 0x9:1",
          `--caguid ${guid(first.guid)}:1`,
          "--sysimgguid 9:1",
          "--portguid 9:8:7",
          `--portguid ${guid(host.guid)}:8:7`,
        ].map((edit) => `${edit} fabric.cache new.cache`),
      ]),
    );
  });

  await t.step("from source too", async () => {
    await assertSameFromSource(simulator, [
      "ibroute 2",
      "dump_fts -a",
      `ibtracert ${host.lid} 1`,
      "check_lft_balance -v -l routes.txt -i fabric.cache",
    ]);
  });

  await t.step("JSON holds the same routes as the text", async () => {
    const lines = (await ours("dump_fts", "--json")).stdout.trim().split("\n").map((line) =>
      JSON.parse(line)
    );
    assert.deepEqual(lines.pop(), { kind: "summary", complete: true, unreachable: [], duplicateGuids: [] });
    const text = [
      ...Deno.readTextFileSync(`${simulator.scratch.path}/routes.txt`).matchAll(
        /^(0x\w+) (\d+) .*portguid (\w+)/gm,
      ),
    ];
    assert.deepEqual(
      lines.flatMap(({ entries }) =>
        entries.map(({ lid, port, destination }) => [lid, port, destination.portGuid])
      ),
      text.map(([, lid, port, owner]) => [Number(lid), Number(port), owner]),
    );
    assert.deepEqual(
      JSON.parse((await ours("ibroute", "--json", "2")).stdout).entries,
      lines.find(({ lid }) => lid === 2).entries,
    );
    const { from, hops, complete } = JSON.parse((await ours("ibtracert", "--json", "1", "3")).stdout);
    assert.deepEqual([complete, from.lid, hops.map(({ lid }) => lid), hops[0].outPort], [true, 1, [2, 3], 1]);
    const { outbound } = JSON.parse(
      (await ours("ibfindnodesusing", "--json", "switch-0", `${portTo((peer) => peer === ends[0])}`)).stdout,
    );
    assert.deepEqual(outbound.map(({ name, lids }) => [name, lids]), [["head mlx5_0", [1]]]);
  });
});

Deno.test("the route commands on a fat tree with four LIDs a host", async () => {
  await using simulator = await Simulator.start(fatTree(6, 3), { opensmArgs: ["-l", "2", "-s", "0"] });
  await saveRoutes(simulator);
  const [, leaf] = /guid (\w+) \(l0-0\)/.exec(Deno.readTextFileSync(`${simulator.scratch.path}/routes.txt`));
  const output = await assertAllSame(simulator, [
    "dump_fts",
    "dump_fts -a",
    "dump_fts 6 65",
    "ibroute -D 0,1",
    "ibroute -a -D 0,1,4 10 129",
    "ibtracert 4 42",
    "ibtracert -n 41 7",
    `ibfindnodesusing ${leaf} 4`,
    `ibfindnodesusing ${leaf} 2`,
    "ibidsverify",
    "check_lft_balance -v -l routes.txt -i fabric.cache",
  ], scriptOptions(simulator));
  assert.match(output, /path #4 out of 4/);
  // The C tool drops a last LID that is the first of its block, so it is asked for one more.
  const entries = async (...command) => (await simulator.run(command)).stdout.match(/^0x.*/gm);
  const upTo64 = await entries(...BINARY, "ibroute", "-D", "0,1", "0", "64");
  assert.match(upTo64.at(-1), /^0x0040 /);
  assert.deepEqual(upTo64, (await entries("ibroute", "-D", "0,1", "0", "65")).slice(0, -1));
  await simulator.run([...BINARY, "ibroute", "-D", "0,1"], {
    wire: { WIRE_RTT_US: "100", WIRE_SERVICE_US: "100", WIRE_QUEUE: "4" },
  });
  assert.deepEqual([simulator.wireStatistics.overflows, simulator.wireStatistics.sets], [0, 0]);
});

Deno.test("multicast trees, broken tables and high ports", async (t) => {
  // A triangle of switches with LIDs 2, 3 and 4, and hosts 1, 5 and 6 on them.
  const fabric = new FabricBuilder(), head = fabric.add("Ca", "head", 1);
  const [a, b, c] = [24, 24, 200].map((ports, index) => fabric.add("Switch", `sw${index}`, ports));
  const [near, far] = ["near", "far"].map((name) => fabric.add("Ca", name, 1));
  for (
    const [x, xPort, y, yPort] of [[head, 1, a, 1], [a, 2, b, 2], [b, 3, c, 3], [c, 4, a, 4], [
      near,
      1,
      b,
      17,
    ], [far, 1, c, 149]]
  ) fabric.cable(x, xPort, y, yPort);
  await using simulator = await Simulator.start(fabric.toString(), { sm: "once" });
  const write = await tableWriter(simulator), ours = (line) => simulator.run([...BINARY, ...line.split(" ")]);
  const [toA, toB, toC] = ["0,1", "0,1,2", "0,1,4"];
  const join = (route, ...ports) => write(route, "multicast", 0xc001, ...ports);

  await t.step("port 149 is 149", async () => {
    await assertAllSame(simulator, ["ibroute 4", "ibtracert 1 6"]);
    assert.match((await ours("dump_fts")).stdout, /^0x0006 149 : \(Channel Adapter .*'far'\)$/m);
    assert.match((await ours("ibtracert 5 6")).stdout, /^\[149\] -> ca port/m);
  });

  await t.step("a multicast tree", async () => {
    await Promise.all([join(toA, 1, 2), join(toB, 0, 2, 3, 17), join(toC, 3, 149)]);
    const pairs = ["1 6", "6 1", "5 6", "5 3", "2 5", "4 1", "6 2"].flatMap((pair) => [pair, `-n ${pair}`]);
    const output = await assertAllSame(simulator, [
      ...withEach("ibtracert -m 0xc001", pairs),
      "ibtracert -m 0xc002 1 6",
      "ibtracert -m 5 1 6",
      "ibroute -M -a 3 0xc000 0xc002",
      "ibroute -M -n -a 4 0xc000 0xc002",
      "dump_fts -M -a 0xc001 0xc001",
      "dump_fts -M",
    ]);
    assert.match(output, /\[149\] -> ca/);
    await Promise.all([join(toA, 1, 2, 4), join(toC, 3, 4)]);
    assert.match(
      await assertAllSame(simulator, ["ibtracert -m 0xc001 1 6", "ibtracert -m 0xc001 1 5"]),
      /ERR: circle discovered at/,
    );
  });

  await t.step("a loop, a hole and a wrong turn end as the C tool does, with the cause", async () => {
    const causes = [
      [2, /forwarding tables loop/],
      [255, /"sw1" .* has no route to LID 7/],
      [17, /ends at "near"/],
      [9, /cannot see beyond "sw1" .* port 9/],
      [77, /to port 77, but has 24/],
      [0, /ends at "sw1"/],
    ];
    // Nobody has LID 7, so only --force follows it.
    await write(toA, "unicast", 7, 2);
    for (const [port, cause] of causes) {
      await write(toB, "unicast", 7, port);
      const { stderr, status } = await simulator.assertSameAsClassic(["ibtracert", "-f", "1", "7"]);
      assert.equal(status, 255);
      assert.match(stderr, cause);
    }
    await write(toC, "unicast", 6, 255);
    assert.match(await assertAllSame(simulator, ["ibroute 2"]), /^0x0006 004 : \(unknown node and type\)$/m);
    assert.equal((await ours("ibroute --strict 2")).status, 1);
  });

  await t.step("a table that does not come is reported, not made up", async () => {
    await simulator.console(`Error "S-${b.guid.toString(16).padStart(16, "0")}"[2] 100 25`);
    await assertAllSame(simulator, [`ibroute -D ${toB}`]);
    const { stdout, stderr, status } = await ours("dump_fts --strict");
    assert.match(stdout, /\(sw1\):\n.*\n.*\n0 valid lids dumped/);
    assert.match(stderr, /cannot read the forwarding entries of LIDs 0x0-0x6 at "sw1"/);
    assert.equal(status, 1);
  });
});

Deno.test("ibidsverify finds missing and shared identifiers", async () => {
  const fabric = new FabricBuilder(),
    head = fabric.add("Ca", "head", 1),
    hub = fabric.add("Switch", "hub", 8);
  const hosts = [{ lid: 1 }, { lid: 0 }, { guid: hub.guid - 1n }, { lid: 2 }].map((more, index) =>
    fabric.add("Ca", `h${index}`, 1, more)
  );
  [head, ...hosts].forEach((host, index) => fabric.cable(host, 1, hub, index + 1));
  await using simulator = await Simulator.start(fabric.toString(), { sm: "none" });
  const output = await assertAllSame(simulator, ["ibidsverify"], scriptOptions(simulator));
  for (const fault of [/LID 1 already defined/, /LID 0 found for ca/, /PortGUID \w+ already defined/]) {
    assert.match(output, fault);
  }
});

Deno.test("ibidsverify takes the nodes of a chassis first, as the script does", async () => {
  // The port of "inner" has the node GUID of "outer". That shows only if "outer" comes first.
  const fabric = new FabricBuilder(),
    head = fabric.add("Ca", "head", 1),
    hub = fabric.add("Switch", "hub", 8);
  const outer = fabric.add("Ca", "outer", 1, { guid: 0x1001n, systemGuid: hub.guid }),
    inner = fabric.add("Ca", "inner", 1, { guid: 0x1000n });
  [head, outer, inner].forEach((host, index) => fabric.cable(host, 1, hub, index + 1));
  await using simulator = await Simulator.start(fabric.toString(), { sm: "none" });
  assert.match(
    await assertAllSame(simulator, ["ibidsverify"], scriptOptions(simulator)),
    /invalid duplicate of a NodeGUID/,
  );
});
