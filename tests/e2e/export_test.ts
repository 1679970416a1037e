import { hostlist } from "../../base/lists.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder, fatTree, irregularFabric } from "../lab/fabrics.ts";
import { ODD_NAMES, oddFabric } from "../lab/odd_fabric.ts";
import { BINARY, ibtool, mustRun, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { Simulator } from "../lab/simulator.ts";
import { directorSite } from "../lab/sites.ts";

async function exported(fabric, ...args) {
  using scratch = new Scratch();
  return await ibtool(["export", ...args, "--fabric", scratch.write("f.topo", fabric.toString())]);
}

function settings(text) {
  return text.split("\n").filter((line) => line && line[0] !== "#");
}

Deno.test("Graphviz draws every node by its name, and every cable once", async () => {
  const { stdout } = await exported(oddFabric(), "dot");
  const { objects, edges } = JSON.parse(await mustRun(["dot", "-Tjson"], { stdin: stdout }));
  const drawn = objects.filter((node) => node.pos).map((node) => ({
    text: node._ldraw_.find(({ op }) => op === "T").text,
    height: Number(node.pos.split(",")[1]),
  }));
  assert.deepEqual([drawn.length, edges.length], [12, 11]);
  for (const name of ODD_NAMES.slice(0, 3)) assert.ok(drawn.some(({ text }) => text === name), name);
  assert.ok(!stdout.includes("\x1b"));
  const height = (part) => drawn.find(({ text }) => text.includes(part)).height;
  assert.ok(height("spine") > height("leaf-1") && height("leaf-1") > height("head"));
  assert.equal((await exported(oddFabric(), "dot", "--switches-only")).stdout.split(" -- ").length - 1, 2);
});

Deno.test("CSV has a row for each cable, and no cell that a spreadsheet would run", async () => {
  const rows = (await exported(oddFabric(), "csv")).stdout.trimEnd().split("\n");
  assert.equal(rows.length, 1 + 11);
  assert.deepEqual(rows.slice(0, 2), [
    "name,type,guid,port,port_guid,lid,state,physical_state,width,speed,rate_gbps," +
    "peer_name,peer_type,peer_guid,peer_port,peer_port_guid,peer_lid",
    '"MF0;leaf-1:MQM8700/U1",switch,0x0002c90300000020,1,0x0002c90300000020,2,Active,LinkUp,4X,HDR,200,' +
    "head mlx5_0,ca,0x0002c90300000010,1,0x0002c90300000011,1",
  ]);
  assert.ok(rows[2].includes(',"say ""hi"" \\N &amp; \\",'));
  assert.ok(rows[3].includes(`,"'=HYPERLINK(A1),x;'+1",`));
  const all = (await exported(oddFabric(), "csv", "--all-ports")).stdout.trimEnd().split("\n");
  assert.equal(all.length, 1 + 33);
  assert.match(all[6], /,6,0x\w+,2,Down,Polling,{9}$/);
});

Deno.test("Slurm gets no aggregation node and no factory name", async () => {
  const { stdout, stderr } = await exported(oddFabric(), "slurm");
  assert.deepEqual(settings(stdout), [
    "SwitchName=leaf-1 Nodes=head,say",
    "SwitchName=leaf-2 Nodes=node1",
    "SwitchName=spine Switches=leaf-[1-2]",
  ]);
  assert.match(stderr, /left out 5 adapters with no host name/);
});

Deno.test("a gateway is left out of Slurm's file, with a warning", async () => {
  const { stdout, stderr } = await ibtool([
    "export",
    "slurm",
    "--fabric",
    `${ROOT}/fixtures/structure/gateway.topo`,
  ]);
  assert.deepEqual(settings(stdout), ["SwitchName=leaf-a Nodes=n[01-02]"]);
  assert.match(stderr, /left out 1 adapter of a gateway.*"Voltaire 4036E IO gateway-1"/);
});

Deno.test("a warning says when no tree can give the fabric's distances", async () => {
  const under = (boardOf) => directorSite({ boardOf }).number(new Random(1)).text();
  assert.equal((await exported(under((leaf) => leaf >> 2), "slurm")).stderr, "");
  const crossed = under((leaf, director) => Math.floor((leaf + director) / 3));
  const { status, stdout, stderr } = await exported(crossed, "slurm", "--json");
  const { wrongPairs, pairs } = JSON.parse(stdout).distortion;
  assert.deepEqual([status, pairs], [0, 66]);
  assert.match(
    stderr,
    new RegExp(`no tree can give the distances of this fabric: ${wrongPairs} of 66 pairs`),
  );
});

Deno.test("rails and spines merge, whatever is unplugged; a spine's host hangs below it", async () => {
  const fabric = new FabricBuilder(), add = (name) => fabric.add("Switch", name, 16);
  const spines = ["s1", "s2"].map(add), leaves = ["a1", "a2", "b1", "b2", "empty"].map(add);
  leaves.forEach((leaf, l) => spines.forEach((spine, s) => fabric.cable(leaf, 15 + s, spine, 1 + l)));
  for (let host = 0; host < 10; host++) {
    for (const rail of [0, 1].filter((rail) => rail !== host)) {
      const adapter = fabric.add("Ca", `gpu${String(host + 5).padStart(2, "0")}.site.org mlx5_${rail}`, 1);
      fabric.cable(adapter, 1, leaves[(host < 5 ? 0 : 2) + rail], 1 + host);
    }
  }
  fabric.cable(fabric.add("Ca", "admin HCA-1", 1), 1, spines[1], 9);
  assert.deepEqual(settings((await exported(fabric, "slurm")).stdout), [
    "SwitchName=a1 Nodes=gpu[05-09]",
    "SwitchName=b1 Nodes=gpu[10-14]",
    "SwitchName=s2-hosts Nodes=admin",
    "SwitchName=s1 Switches=a1,b1,s2-hosts",
  ]);
  assert.doesNotMatch((await exported(fabric, "slurm", "--match", "^gpu")).stdout, /admin|hosts/);
  const listed = await exported(fabric, "slurm", "--hosts", "gpu[08-11,15]");
  assert.deepEqual(settings(listed.stdout).slice(0, 2), [
    "SwitchName=a1 Nodes=gpu[08-09]",
    "SwitchName=b1 Nodes=gpu[10-11]",
  ]);
  assert.match(listed.stderr, /left out 1 host that the fabric lacks: gpu15/);
  const { nodes } = JSON.parse((await exported(fabric, "dot", "--json")).stdout);
  assert.deepEqual(nodes.filter(({ tier }) => tier > 0).map(({ name }) => name), ["s1", "s2"]);
});

Deno.test("any fabric gives Slurm one tree, with each host in it once", async () => {
  for (let seed = 1; seed <= 30; seed++) {
    const fabric = irregularFabric(seed, 6 + seed % 12, 5 + seed);
    const { switches } = JSON.parse((await exported(fabric, "slurm", "--json")).stdout);
    const unvisited = new Map(switches.map((line) => [line.name, line]));
    assert.equal(unvisited.size, switches.length, "names are unique");
    const hostsBelow = (name) => {
      const { nodes, switches } = unvisited.get(name);
      unvisited.delete(name);
      assert.notEqual(nodes.length > 0, switches.length > 0);
      return [...nodes, ...switches.flatMap(hostsBelow)];
    };
    const expected = fabric.nodes.filter(({ kind, name, cables }) =>
      kind === "Ca" && cables.size && !/^MT/.test(name)
    );
    assert.deepEqual(
      hostsBelow(switches.at(-1).name).sort(),
      expected.map(({ name }) => name.split(" ")[0]).sort(),
    );
    assert.equal(unvisited.size, 0);
  }
});

Deno.test("a host list keeps each name's padding", () => {
  assert.equal(hostlist(["n8", "n9", "n10", "n011", "n012", "n14"]), "n[8-10,011-012,14]");
  assert.equal(hostlist(["a", "a1", "b09", "b10", "7", "c12345678901"]), "a,a1,b[09-10],7,c12345678901");
});

Deno.test("the binary exports a live fat tree, and says what it could not see", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2), { sm: "none" });
  assert.equal((await simulator.run([...BINARY, "export", "slurm", "topology.conf"])).status, 0);
  assert.deepEqual(settings(Deno.readTextFileSync(`${simulator.scratch.path}/topology.conf`)).slice(3), [
    "SwitchName=l1-1 Nodes=h1-1-[0-1]",
    "SwitchName=s0-0 Switches=l0-[0-1]",
    "SwitchName=s1-0 Switches=l1-[0-1]",
    "SwitchName=c0-0 Switches=s0-0,s1-0",
  ]);
  await simulator.console('Error "h1-1-1" 100');
  const { status, stderr } = await simulator.run([...BINARY, "export", "csv", "--strict"]);
  assert.equal(status, 1);
  assert.match(stderr, /cannot see beyond "l1-1" .* port 2/);
});

Deno.test("export refuses what it cannot do", async () => {
  for (const args of ["", "png", "dot --all-ports", "slurm --match (", "slurm --hosts ^gpu", "csv a b"]) {
    assert.equal((await exported(oddFabric(), ...args.split(" "))).status, 2, args);
  }
  assert.match(
    (await exported(oddFabric(), "slurm", "--match", "^none")).stderr,
    /no switch has a host that/,
  );
});
