// iblinkinfo, ibnetdiscover and the node lists, against the C tools on ibsim.
import { guidText, hex } from "../../base/text.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { DIAGS_65 } from "../lab/classic_tools.ts";
import { directorFabric } from "../lab/directors.ts";
import { FabricBuilder, fatTree, irregularFabric } from "../lab/fabrics.ts";
import { BINARY, BUILDS, FROM_SOURCE, ibtool, ROOT } from "../lab/process.ts";
import { MODELLED_WIRE, Simulator } from "../lab/simulator.ts";

const words = (line) => line.split(" ");
const idOf = (node) => `"${node.kind === "Switch" ? "S" : "H"}-${hex(node.guid, 16)}"`;

async function sameFor(simulator, lines, options = {}) {
  for (const line of lines) await simulator.assertSameAsClassic(words(line), options);
}

const WHOLE = ["iblinkinfo", "iblinkinfo -lp", "ibnetdiscover", "ibnetdiscover -fgms"];

for (const seed of [1, 2, 3, 4, 5, 6]) {
  Deno.test(`whole and hop-limited scans equal the C tools' on irregular fabric ${seed}`, async () => {
    const fabric = irregularFabric(seed, 3 + 3 * seed, 10 * seed);
    await using simulator = await Simulator.start(fabric.toString(), { sm: seed % 2 ? "once" : "none" });
    await sameFor(simulator, [...WHOLE, "iblinkinfo -n 1", "iblinkinfo -n 3"], {
      build: seed === 1 ? FROM_SOURCE : BINARY,
    });
    await sameFor(simulator, ["ibnetdiscover -ms", "iblinkinfo -n 2"], {
      env: { SIM_HOST: JSON.parse(idOf(fabric.nodes[2])) },
    });
  });
}

Deno.test("every flag gives the C tools' output and status", async () => {
  const fabric = irregularFabric(7), [head, first] = fabric.nodes;
  await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-l", "1"] });
  const [onward] = [...first.cables].find(([, { peer }]) => peer.kind === "Switch" && peer !== first);
  simulator.scratch.write(
    "map",
    `# names\n${guidText(first.guid)} "first leaf"\n${guidText(head.guid)} "the head"\n`,
  );
  simulator.scratch.write("conf", "# defaults\nMLX_EPI=false\ntimeout=300\n");
  await simulator.run(["env", "ibnetdiscover", "saved.topo"]);
  // deno-fmt-ignore
  await sameFor(simulator, [
    ...["-d", "--down --line", "--additional", "--switches-only", "--switches-only --cas-only",
      "-G 0x1234",
      "-D 0", "-D 0 -a", "-D 0,1", "-D 0,1 -a", `--Direct 0,1,${onward} -a -n 2`, "-D 0,1,200", "-D 0,1,200 -a",
      "--node-name-map map", "-l --node-name-map=map", "--node-name-map missing", "-C ibsim0 -P 1", "-C nothing", "-P 9",
      "-z conf", "-o 1", "--outstanding_smps 8 -t 500 -y 0 -e -v", "-t 0", "-t soon", "-s 0", "-h", "-V", "--nonsense",
      "--load-cache missing", "--load-cache map", "--diff missing", "--filterdownports missing", "--load-cache x -D 0",
      "--diffcheck colour",
    ].map((flags) => `iblinkinfo ${flags}`),
    ...["-l", "-H", "-S", "-R", "-H -S", "-p", "--ports --node-name-map map", "--list --node-name-map map",
      "--node-name-map map", "-z conf -m", "-C nothing", "--load-cache missing", "--diff missing", "no/such/folder", "--max",
    ].map((flags) => `ibnetdiscover ${flags}`),
    "ibhosts", "ibswitches", "ibrouters", "ibnodes", "ibnodes -C ibsim0 -P 1 -t 100", "ibnodes saved.topo", "ibrouters saved.topo",
    "ibhosts missing.topo",
  ]);
  await simulator.run([...BINARY, "ibnetdiscover", "ours.topo"]);
  const [ours, theirs] = ["ours", "saved"].map((name) =>
    Deno.readTextFileSync(`${simulator.scratch.path}/${name}.topo`)
  );
  assert.match(ours, /^# Topology file: generated on \w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}$/m);
  assertSameText(ours.slice(60), theirs.slice(60));
  // The model, given that text, prints it again.
  assertSameText(
    (await ibtool(["ibnetdiscover", "--fabric", `${simulator.scratch.path}/saved.topo`])).stdout.slice(60),
    theirs.slice(60),
  );
});

Deno.test("caches pass both ways, and --diff shows what the C tools show", async () => {
  const fabric = irregularFabric(8);
  await using simulator = await Simulator.start(fabric.toString(), { sm: "once" });
  const [lost, late, moved] = fabric.nodes.filter((node) => node.kind === "Ca" && node.ports === 1).slice(1);
  await simulator.console(`Unlink ${idOf(late)}[1]`);
  await simulator.run(["env", "ibnetdiscover", "--cache", "theirs"]);
  await simulator.run(DIAGS_65.command(["ibnetdiscover", "--cache", "theirs-65"]));
  await simulator.run([...BINARY, "ibnetdiscover", "--cache", "ours"]);
  for (const tool of ["iblinkinfo", "ibnetdiscover"]) {
    const outputs = [];
    for (const cache of ["theirs", "theirs-65", "ours"]) {
      outputs.push((await simulator.assertSameAsClassic([tool, "--load-cache", cache])).stdout);
    }
    for (const output of outputs.slice(1)) assertSameText(output.slice(60), outputs[0].slice(60));
    const same = await simulator.run([...BINARY, tool, "--diff", "theirs", "--strict"]);
    assert.deepEqual([same.status, same.stdout], [0, ""]);
  }
  assert.equal(
    (await ibtool(["iblinkinfo", "--load-cache", `${simulator.scratch.path}/theirs`])).status,
    0,
    "it needs no port",
  );

  const { peer, port } = lost.cables.get(1);
  await simulator.console(
    `Unlink ${idOf(lost)}[1]`,
    `ReLink ${idOf(late)}[1]`,
    `Baselid ${idOf(moved)}[1] 900`,
  );
  // deno-fmt-ignore
  await sameFor(simulator, [
    "iblinkinfo --diff ours", "iblinkinfo --diff theirs -l", "iblinkinfo --diff ours --diffcheck state", "iblinkinfo --diff ours -d",
    "iblinkinfo --diff ours --diffcheck port,LID,nodedesc", "iblinkinfo --diff ours --switches-only",
    "iblinkinfo --filterdownports ours", "iblinkinfo -d --filterdownports theirs", "ibnetdiscover --diff ours",
    "ibnetdiscover --diff theirs -f --diffcheck ca", "ibnetdiscover --diff ours --diffcheck sw,ca,port,lid,nodedesc",
  ]);
  for (const tool of ["iblinkinfo", "ibnetdiscover"]) {
    const { status, stdout } = await simulator.run([...BINARY, tool, "--diff", "ours", "--strict", "--json"]);
    const { differences } = JSON.parse(stdout),
      guids = (kind, side) => differences.filter(({ change }) => change === kind).map((d) => d[side].guid);
    assert.equal(status, 1);
    assert.deepEqual([guids("removed", "before"), guids("added", "after")], [[guidText(lost.guid)], [
      guidText(late.guid),
    ]]);
    assert(
      differences.some((d) =>
        d.before?.guid === guidText(peer.guid) && d.ports.some((change) => change.before?.port === port)
      ),
    );
  }
});

Deno.test("chassis are grouped, and their front ports numbered, as the C tools do", async () => {
  await using simulator = await Simulator.start(directorFabric(), { sm: "none" });
  const { stdout } = await simulator.assertSameAsClassic(["ibnetdiscover", "-g"]);
  for (const text of ["ISR9096 Line", "ISR4200 Spine", "IS5100 Line 2", "[ext ", "Hostname: xsigo host"]) {
    assert(stdout.includes(text), text);
  }
  await sameFor(simulator, ["iblinkinfo", "ibnetdiscover --cache c", "ibnetdiscover -g --load-cache c"]);
  const reread = await ibtool([
    "ibnetdiscover",
    "-l",
    "--fabric",
    simulator.scratch.write("grouped.topo", stdout),
  ]);
  assert.equal(reread.status, 0, reread.stderr);
});

Deno.test("chassis numbers repeat after 255, as scripts have seen them do", async () => {
  const fabric = new FabricBuilder();
  const hubs = [0, 1, 2].map((index) => fabric.add("Switch", `hub${index}`, 200));
  hubs.slice(1).forEach((hub, index) => fabric.cable(hubs[0], 199 + index, hub, 200));
  for (let index = 0; index < 540; index++) {
    fabric.cable(
      hubs[index % 3],
      1 + Math.floor(index / 3),
      fabric.add("Ca", `n${index}`, 1, { systemGuid: 0x5000n + BigInt(index >> 1) }),
      1,
    );
  }
  await using simulator = await Simulator.start(fabric.toString(), { sm: "none" });
  await sameFor(simulator, ["ibnetdiscover -g"]);
});

for (const [name, build] of BUILDS) {
  Deno.test(`a silent node is named by its neighbour, and an unread port spoils no cache (${name})`, async () => {
    await using simulator = await Simulator.start(fatTree(4, 2), { sm: "once" });
    await simulator.console('Error "h1-0-1"[1] 100');
    const { stderr } = await simulator.assertSameAsClassic(["iblinkinfo"], { build });
    assert.match(stderr, /cannot see beyond "l1-0" \(0x\w+\) port 2 .*no answer after 4 tries.*M_Key/);
    const strict = await simulator.run([...build, "ibnetdiscover", "--strict", "--json"]),
      { complete, unreachable } = JSON.parse(strict.stdout);
    assert.deepEqual([strict.status, complete, unreachable.map((gap) => [gap.name, gap.port])], [1, false, [[
      "l1-0",
      2,
    ]]]);

    await simulator.console('Error "h1-0-1"[1] 100 21');
    await sameFor(simulator, ["iblinkinfo", "ibnetdiscover"], { build });
    await simulator.run(["env", "ibnetdiscover", "--cache", "theirs"]);
    await simulator.run([...build, "ibnetdiscover", "--cache", "ours"]);
    assert.notEqual(
      (await simulator.run(["env", "iblinkinfo", "--load-cache", "theirs"])).status,
      0,
      "the fault that we mend",
    );
    const { stdout } = await simulator.assertSameAsClassic(["iblinkinfo", "--load-cache", "ours"], { build });
    assertSameText((await simulator.run([...build, "iblinkinfo", "--load-cache", "theirs"])).stdout, stdout);
  });
}

Deno.test("adapters that share a GUID both show, with both switch ports named", async () => {
  const text = Deno.readTextFileSync(`${ROOT}/fixtures/clean.topo`).replace("caguid=0xb20", "caguid=0xb10");
  await using simulator = await Simulator.start(text, { sm: "none", ibsimArgs: ["-I"] });
  const { stdout, stderr, status } = await simulator.run([...BINARY, "iblinkinfo", "--strict"]);
  assert.match(stdout, / 1\[ +\] ==.*"node-a HCA-1".*\n.* 2\[ +\] ==.*"node-b HCA-1"/);
  assert.match(stderr, /duplicate GUID 0x0000000000000b10 .*"leaf-1" \S+ port 1 and .*"leaf-1" \S+ port 2/);
  assert.equal(status, 1);
});

Deno.test("-G works without LID-routed SMPs, under another subnet prefix, and -y x prompts", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2), {
    opensmArgs: ["--subnet_prefix", "0xfec0000000000077"],
  });
  // The C tool's -G mixes LID and directed routing, which hangs ibsim, so its -D is the oracle.
  for (const flags of [[], ["-a"], ["--all", "--hops", "2"], ["--cas-only"]]) {
    const theirs = await simulator.run(["env", "iblinkinfo", "-D", "0,1,3,2", ...flags]);
    for (const flag of ["-G", "-S"]) {
      assertSameText(
        (await simulator.run([...BINARY, "iblinkinfo", flag, "0x200005", ...flags])).stdout,
        theirs.stdout,
      );
    }
  }
  // An adapter shows with its true peer, where the C tool's -G has none and its -D names the wrong port.
  const whole = (await simulator.run(["env", "iblinkinfo"])).stdout;
  for (const target of [["-G", "0x100005"], ["-D", "0,1,3,2,1"]]) {
    assert.equal(
      (await simulator.run([...BINARY, "iblinkinfo", ...target])).stdout,
      whole.match(/CA: h0-1-0:\n.*\n/)[0],
    );
  }
  const traced = await simulator.run([...BINARY, "iblinkinfo", "-G", "0x200005", "-Y", "0", "--debug"]);
  assert.match(traced.stderr, /qpn 0 qkey 0x0 lid 65535/);
  assert.doesNotMatch(traced.stderr, /qpn 0 qkey 0x0 lid (?!65535|0 )/);
  const prompted = await simulator.run(["setsid", ...BINARY, "ibhosts", "-y", "x"], { stdin: "0x12\n" });
  assert.match(prompted.stderr, /M_Key: /);
  assert.equal(prompted.stdout.trim().split("\n").length, 8);
});

Deno.test("a scan sends each needed MAD once, and no Set, and spares the VL15 buffers", async () => {
  await using simulator = await Simulator.start(fatTree(8, 4), { sm: "none" });
  await simulator.assertSameAsClassic(["iblinkinfo"], { wire: MODELLED_WIRE });
  const { mads } = simulator.wireStatistics;
  // 192 cables and the first node; 112 descriptions; 64 adapter ports and 48 switches of 9. Cables whose two
  // ends are probed at the same moment cost one more each.
  const needed = 193 + 112 + 64 + 48 * 9;
  assert(mads >= needed && mads <= needed + 32, `${mads} MADs`);
  simulator.assertRestrained();
  await simulator.run([...BINARY, "iblinkinfo", "-o", "3"], { wire: MODELLED_WIRE });
  assert.equal(simulator.wireStatistics.peak, 3);
});
