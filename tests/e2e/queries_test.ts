/** The single-node commands beside the C tools, on ibsim with OpenSM. */
import { assert } from "../lab/assert.ts";
import { compareWithOracles, DIAGS_44 } from "../lab/classic_tools.ts";
import { checkAll, linesOf, words } from "../lab/command_lines.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { BINARY, FROM_SOURCE, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

/** LID 1 is the local adapter, 2 and 3 are switches, 4 and 5 a two-port adapter, 6 a plain one. */
function fabric() {
  const fabric = new FabricBuilder(), head = fabric.add("Ca", "head mlx5_0", 1);
  const leaf = fabric.add("Switch", "leaf one", 8),
    old = fabric.add("Switch", "old", 4, { deviceId: 0xbd36 });
  const dual = fabric.add("Ca", "dual", 2),
    plain = fabric.add("Ca", "a name of more than thirty-two characters", 1);
  fabric.cable(head, 1, leaf, 1);
  fabric.cable(leaf, 2, old, 1, "4xQDR");
  fabric.cable(leaf, 3, dual, 1, "4xFDR10");
  fabric.cable(old, 2, dual, 2, "1xSDR");
  fabric.cable(leaf, 4, plain, 1, "2xEDR");
  return fabric.toString();
}

const HEAD = "0x0002c90300000011", LEAF = "0x0002c90300000020";
const NAMES = '0x0002c90300000010 "mapped-head"\n0x0002c90300000020 "mapped-leaf"\n';

const READS = [
  ...linesOf(
    "ibstat",
    "| -l | -s | -p | ibsim0 | ibsim0 1 | -s ibsim0 1 | -l -p | -v -z none | ibsim0 2 | ibsim | -C x | -V",
  ),
  ...linesOf(
    "ibaddr",
    `| 2 | -g 4 | -l 0x5 | -L 6 | -L -l -g | -D 0,1 | -G ${LEAF} | -D 0,1,3 2 | 99 | 0 | -G 0x99 | -C none | -P 2 | -h
    | --Lid_sh -C ibsim0 -P 1 -t 500 -d -e -v -s 1 -y 0 -G ${HEAD}`,
  ),
  ...linesOf(
    "smpquery",
    `ni 1 | NodeInfo 2 | nd 2 | nd 6 | --node-name-map names nd 2 | pi 1 | PI 2 3 | -x pi 2 4 | -K pi 4 1 | pi 2 8 | pi 2 9
    | si 2 | si 1 | pkeys 1 | pkeys 2 | pkeys 2 1 | pkeys 2 9 | sl2vl 1 1 | sl2vl 2 3 | sl2vl 2 9 | vlarb 1 | vlarb 2
    | vlarb 2 1 | vlarb 2 9 | gi 1 | gi 2 | mepi 2 3 | mepi 2 99 | pie 2 1 | pie 99 | -D ni 0 | -D pi 0,1,2 2 | -D ni 0,1,7
    | -G nd ${LEAF} | -G -L ni 2 | -G ni 0 | -G ni 0x99 | -s 1 -G ni ${HEAD} | -s 6 -G ni ${HEAD} | -s 0 ni 1
    | -c ni 2 0,2 | -c pi 2 0,3 1 | -c ni 0 0,1 | ni 99 | nd 99 | ni 0xc000 | ni none | what 1 | ni | -t 0 ni 1 | --none`,
  ),
  ...linesOf(
    "smpdump",
    "2 0x11 | 2 0x15 3 | -s 6 16 | -D 0,1 0x12 | -D -L 1 0x11 | --string -D 0,1,2 16 | 2 0x15 99 | -D 0 0x12 | 2 | -C none 2 17",
  ),
  ...linesOf("sminfo", `| 1 | -D 0 | -G ${HEAD} | -s 2 -p 3 -a 9 1 | -p 1 1 2 | 2 | 99 | 0 | -C none`),
  ...linesOf(
    "saquery",
    `| 2 | NR 6 | -N | -N 'head mlx5_0' | -D | --list --node-name-map names | -L 'head mlx5_0' | -l 'head mlx5_0'
    | -G 'head mlx5_0' | --node-name-map names -L mapped-head | -O 1 | -U ${HEAD} | -O 99 | -L none | -L | -O 0 | -U
    | 'head mlx5_0' | nobody | NR 0 | NR 99 | -s | -g | -m | -m 0xc000 | --smkey 1 -m | -c | CPI | -S | -I | IIR fe80::1
    | IIR bad | -x | LR 2/3 | LR 2/2 3/1 | LR /1 | PIR 2/3 | -K PIR 1/1/0 | SL2VL 2/1/3 | PKTR 1 | --smkey 1 PKTR 2/1/0
    | VLAR 2/1/1 | LFTR 2/0 | MFTR 2 | GIR 4/0 | SWIR 3 | SMIR | --smkey 1 SMIR 1 | MCMR | MCMR --mlid 0xc000
    | MCMR --mgid ff12:401b:ffff::ffff:ffff -q 0xb1b --pkey 0xffff --sl 0 -M 0x84 -R 0x83 -H 0 -X 0 | MCMR -X 1 | MCMR -J 1
    | -p | -p --slid 1 --dlid 6 | --src-to-dst 1:4 | --src-to-dst 'head mlx5_0:5' | --src-to-dst 1:99 | --src-to-dst 1
    | --sgid-to-dgid fe80::2:c903:0:11-fe80::2:c903:0:20 | --sgid-to-dgid a-b | PR --slid 1 --dlid 2 -r 1 -n 1 --sl 0
    | -p --sgid fe80::2:c903:0:11 --dgid fe80::99 | -C none | -y 1`,
  ),
  ...linesOf(
    "ibportstate",
    `1 1 | 2 0 | 2 1 | 2 3 query | 2 8 | 3 2 | -K 4 1 | -D 0 1 | -D 0,1 2 | -G ${LEAF} 4 | -z config 2 4 | 2 9 | 99 1 | 0 1
    | 2 | 2 1 what | 2 1 speed | 2 1 enable reset | 2 1 speed 16 | 2 1 espeed 32 | 2 1 fdr10 2 | 2 1 width 32 | 2 1 vls 0
    | 2 1 mtu 6 | 2 1 lid 0xc000 | 2 1 smlid 0 | 2 1 lmc 8 | 2 1 mkeylease 65536 | 2 1 mkeyprot 4 | 2 1 mkey 1 | 2 1 on`,
  ),
  // ibsim has no agent for these classes. It takes congestion control for subnet management, so no Set may arrive.
  ...linesOf("ibccquery", "ci 2 | sp 6 | sp 2 | sp 2 9 | what 2 | ci 0 | ci"),
  ...linesOf("ibccconfig", "ck 99 0 0 0 0 | sp 6 1 1 0 0 0 0 | sp 2 9 1 0 0 0 0 | ck 2"),
  ...linesOf("vendstat", "-N 2 | -i 2 1 | -c 0,1 2 1 | -R f0014 2 | 2 | -N 0 | -c 1 2"),
  ...linesOf("ibping", "-f -c 2 6 | -c 0 6 | -c 1 0 |"),
  ...linesOf("ibsysstat", "6 | 6 what | 0 |"),
];

/** What changes from one moment to the next. The end of a full reply is whatever ibsim's memory held. */
function steady(text: string): string {
  return text.replace(/^((?:PathRecord.*\n(?:\t.*\n)+){2})[^]*/, "$1").replace(
    /(activity count |ActCount\.+|time )[\d.]+/g,
    "$1N",
  ).replace(/= [\d./]+ ms/, "= N ms");
}

Deno.test("queries equal the C tools on ibsim", async (test) => {
  await using simulator = await Simulator.start(fabric());
  simulator.scratch.write("names", NAMES);
  simulator.scratch.write("config", "MLX_EPI=false\n");
  const ours = (line: string) => simulator.run([...BINARY, ...words(line)]);
  async function json(line: string) {
    const { status, stdout, stderr } = await ours(`${line} --json`);
    assert.equal(status, 0, `${line}: ${stderr}`);
    return JSON.parse(stdout);
  }

  await test.step("every command and flag", async () => {
    let answered = 0;
    await checkAll(READS, async (args) => {
      const { status, stdout } = await simulator.assertSameAsClassic(args, { mask: steady });
      if (status === 0 && stdout) answered++;
    }, 3);
    // Two tools that both failed at everything would be equal too.
    assert.ok(answered > READS.length / 2, `only ${answered} of ${READS.length} gave an answer`);
  });

  await test.step("smpdump prints no data for a silent node, where the C tool prints zeros", async () => {
    for (const line of ["smpdump 99 17", "smpdump -D 0,1,7 17"]) {
      const [classic, own] = [
        await simulator.run(words(line)),
        await simulator.run([...BINARY, ...words(line)]),
      ];
      assert.match(classic.stdout, /^(0000\s)+$/);
      assert.deepEqual([own.stdout, own.status], ["", classic.status]);
      assert.match(own.stderr, /no answer/);
    }
  });

  await test.step("from source", () =>
    checkAll(
      ["ibstat", "smpquery pi 2 3", "saquery PIR 2/3", "smpdump 2 17", "ibportstate 2 3"].map(words),
      (args) => simulator.assertSameAsClassic(args, { build: FROM_SOURCE }),
      2,
    ));

  await test.step("JSON", async () => {
    assert.equal((await json("ibaddr 2")).gid, "fe80::2:c903:0:20");
    assert.equal((await json("ibstatus")).ports[0].lid, 1);
    assert.equal((await json("sminfo")).stateName, "SMINFO_MASTER");
    assert.equal((await json("smpquery ni 2")).fields.nodeGuid, LEAF);
    assert.equal((await json("smpquery sl2vl 2 1")).tables.length, 9);
    assert.equal((await json("smpdump -s 2 16")).text, "leaf one");
    assert.equal((await json("saquery --node-name-map names NR 2")).records[0].name, "mapped-leaf");
    assert.equal((await json("ibportstate -D 0,1 4")).peer.portInfo.lid, 6);
    const failed = await ours("smpquery ni 99 --json");
    assert.deepEqual([failed.status, failed.stdout], [255, ""]);
  });

  await test.step("a name from the map is a destination", async () => {
    assert.equal((await json("smpquery --node-name-map names ni mapped-leaf")).fields.nodeGuid, LEAF);
  });

  await test.step("a table that ibsim cuts short is reported", async () => {
    const { status, stderr } = await ours("saquery -N --strict");
    assert.equal(status, 1);
    assert.match(stderr, /NodeRecord/);
  });

  await test.step("queries send no Set", async () => {
    for (const line of ["ibportstate 2 3", "sminfo -p 3", "smpdump 2 0x15 1"]) {
      await simulator.run([...BINARY, ...words(line)], { wire: {} });
      assert.ok(simulator.wireStatistics.mads > 0);
      assert.equal(simulator.wireStatistics.sets, 0, line);
    }
  });
});

Deno.test("ibportstate changes ports as the C tool does", async () => {
  await using of44 = await Simulator.start(fabric(), { sm: "once" });
  await using of65 = await Simulator.start(fabric(), { sm: "once" });
  await using ours = await Simulator.start(fabric(), { sm: "once" });
  const changes = linesOf(
    "ibportstate",
    `2 4 speed 1 | 2 4 espeed 1 width 3 | 2 3 fdr10 0 | 2 4 vls 2 mtu 3 | 2 4 reset | 2 4 disable | 2 4 | 2 4 on | 2 4 off
    | 2 4 enable | 2 4 down | 2 4 arm | 2 4 active | -D 0,1,3 1 lid 0x44 smlid 9 lmc 1 | -D 0,1,3 1
    | -K 3 0 mkey 0x1234 mkeylease 60 mkeyprot 1 | -K 3 0`,
  );
  await checkAll(changes, (args) =>
    compareWithOracles(
      args,
      {},
      (oracle) => (oracle === DIAGS_44 ? of44 : of65).run(oracle.command(args)),
      () => ours.run([...BINARY, ...args]),
    ));
  assert.match((await ours.run(["env", ...words("ibaddr -D 0,1,3")])).stdout, /start 0x44 end 0x45/);
});

Deno.test("without a subnet manager, directed routes work and the rest says why not", async () => {
  await using simulator = await Simulator.start(fabric().replace(/ lid \d+ lmc 0/g, ""), { sm: "none" });
  const lines = ["ibaddr", "smpquery -D pi 0,1 2", "sminfo", "saquery", `smpquery -G ni ${LEAF}`].map(words);
  await checkAll(lines, async (args) => {
    const { status, stderr } = await simulator.assertSameAsClassic(args);
    if (status) assert.match(stderr, /there is no subnet manager/);
  });
});

Deno.test("ibping and ibsysstat work with the C tool at the other end", async () => {
  await using simulator = await Simulator.start(fabric(), { sm: "once" });
  async function serve(build: readonly string[], tool: string, node: string, lid: string) {
    let server: Deno.ChildProcess | undefined;
    await until(`the ${tool} server`, async () => {
      if (!server) {
        // ibsim hands a port's requests only to a program that claims to be its subnet manager.
        server = simulator.spawn([...build, tool, "-S"], { SIM_HOST: node, SIM_SET_ISSM: "1" });
        // Its preload crashes on a request that comes before the class is registered.
        server.status.then(() => server = undefined);
      }
      const { stdout } = await simulator.run([
        "env",
        tool,
        "-t",
        "100",
        ...tool === "ibping" ? ["-fc1"] : [],
        lid,
      ]);
      return / 1 received|succeeded/.test(stdout);
    });
    return server!;
  }
  for (const [tool, table] of [["ibping", "-c 1 | -f -c 50"], ["ibsysstat", "| host | cpu"]]) {
    const servers = [
      await serve(["env"], tool, "H-0002c90300000040", "4"),
      await serve(tool === "ibping" ? BINARY : FROM_SOURCE, tool, "H-0002c90300000050", "6"),
    ];
    const mask = (text: string) => steady(text).replace(/Lid \d/g, "Lid N").replace(/MHZ.*/g, "MHZ");
    await checkAll(linesOf("", table), async (args) => {
      const [toTheirs, toOurs] = await Promise.all(
        ["4", "6"].map((lid) => simulator.assertSameAsClassic([tool, lid, ...args], { mask })),
      );
      assert.equal(mask(toOurs.stdout), mask(toTheirs.stdout));
      assert.match(toOurs.stdout, tool === "ibping" ? / 0% packet loss/ : /\w/);
    });
    for (const server of servers) server.kill();
    await Promise.all(servers.map((server) => server.status));
    // A killed client keeps its place in ibsim until a packet to it fails.
    for (const lid of ["4", "6"]) await simulator.run(["env", "ibsysstat", "-t", "50", lid]);
  }
});
