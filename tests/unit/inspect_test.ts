/** show, path, check --hosts, drain and undrain, and names in the classic commands, on the model. */
import { berField, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import { AdaptiveRoutingInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { PhysicalStatistics } from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { setCounters } from "../lab/changing_fabric.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture, nodeOf, portOf, twoLevels, unplug } from "../lab/health.ts";
import { live } from "../lab/outages.ts";
import { ibtool, Scratch } from "../lab/process.ts";
import { equippedCapture, isRegisterRequest, live as liveWithRegisters } from "../lab/registers.ts";

/** Hosts gpu1 to gpu4 with an adapter on each of two rails; a rail has two leaves under one spine. */
function twoRails() {
  const fabric = new FabricBuilder();
  const hosts = [1, 2, 3, 4].map((host) =>
    [0, 1].map((rail) => fabric.add("Ca", `gpu${host} mlx5_${rail}`, 1))
  );
  const spine = fabric.add("Switch", "spine", 8);
  for (const rail of [0, 1]) {
    for (const half of [0, 1]) {
      const leaf = fabric.add("Switch", `rail${rail}-${half}`, 8);
      for (const at of [0, 1]) fabric.cable(hosts[2 * half + at][rail], 1, leaf, at + 1);
      for (const at of [0, 1]) fabric.cable(leaf, 7 + at, spine, 1 + 4 * rail + 2 * half + at);
    }
  }
  return healthyCapture(fabric);
}

const kindsOf = ({ findings }) => findings.map(({ kind }) => kind).sort();

Deno.test("the classic commands take names, and warn of an operand that they ignore", async () => {
  const capture = healthyCapture(), lidOf = (name, port) => portOf(capture, name, port).lid;
  for (
    const [named, numbered] of [
      ["smpquery nd host1-2", `smpquery nd ${lidOf("host1-2", 1)}`],
      ["smpquery pi leaf1/17", `smpquery pi ${lidOf("leaf1", 0)} 17`],
      ["smpquery -D ni leaf0", "smpquery -D ni 0,1"],
      ["perfquery leaf1/17", `perfquery ${lidOf("leaf1", 0)} 17`],
      ["perfquery host1-2/mlx5_0", `perfquery ${lidOf("host1-2", 1)} 1`],
      ["ibportstate leaf1/17", `ibportstate ${lidOf("leaf1", 0)} 17`],
      ["ibroute spine1", `ibroute ${lidOf("spine1", 0)}`],
      ["ibtracert host0-1 host3-3", `ibtracert ${lidOf("host0-1", 1)} ${lidOf("host3-3", 1)}`],
      ["ibaddr 0x0002c90300000050", `ibaddr ${lidOf("host0-1", 1)}`],
      ["iblinkinfo -G leaf2", "iblinkinfo -G 0x0002c90300000150"],
    ]
  ) {
    const [ours, classic] = [await live(capture, named), await live(capture, numbered)];
    for (const part of ["status", "stdout", "stderr", "sets"]) {
      assert.deepEqual(ours[part], classic[part], named);
    }
    assert.match(ours.stdout, /\n/);
    assert.doesNotMatch(ours.stdout, /resolve/);
  }
  assert.match((await live(capture, "ibqueryerrors -G host1-[0-2]")).stdout, /3 nodes checked/);
  assert.match(
    (await live(capture, "ibqueryerrors host1-1")).stderr,
    /ignoring the operand "host1-1"; .*-G host1-1/,
  );
  assert.match(
    (await live(twoRails(), "smpquery nd gpu1")).stderr,
    /ambiguous.*"gpu1 mlx5_0".*"gpu1 mlx5_1"/,
  );
  for (
    const line of ["ibportstate leaf1/17 18 disable", "perfquery -R leaf1/17 18", "ibportstate leaf1 disable"]
  ) {
    const { status, sets } = await live(capture, line);
    assert.deepEqual([status, sets], [2, []], line);
  }
});

Deno.test("show gives a host's adapters, peers, counters and findings, and no one else's", async () => {
  const capture = twoRails();
  setCounters(capture, portOf(capture, "rail1-0", 2), { symbolErrors: 88 });
  setCounters(capture, portOf(capture, "rail1-1", 1), { linkDowned: 99 });
  const { stdout, sets } = await live(capture, "show gpu2");
  assert.match(
    stdout,
    /^gpu2\/mlx5_0 +Active +4X HDR +rail0-0\/2 .* none\ngpu2\/mlx5_1 .* rail1-0\/2 .* SymbolErrorCounter 88$/m,
  );
  assert.deepEqual(sets, []);
  const host = await live(capture, "show gpu2 --json");
  assert.deepEqual(kindsOf(host), ["link-errors"]);
  assert.equal(
    host.targets[0].nodes.flatMap(({ ports }) => ports).find(({ peer }) => peer.name === "rail1-0").atPeer
      .counters.symbolErrors,
    "88",
  );
  assert.deepEqual(kindsOf(await live(capture, "show rail1-1 --json")), ["flapping-link"]);
  assert.deepEqual(kindsOf(await live(capture, "show rail1-1 port 2 --json")), []);
});

Deno.test("path follows each rail both ways, marks the weakest link, and fails where a route ends", async () => {
  const capture = twoRails();
  for (const { info } of portOf(capture, "rail1-1", 1).ends) PortInfo.encode({ widthActive: 1 }, info);
  const { rails, status } = await live(capture, "path gpu1 gpu3 --json");
  const hopsOf = ({ hops }) => hops.map(({ to, weakest }) => to.name + (weakest ? "!" : "")).join(" > ");
  assert.deepEqual([status, ...rails.flatMap(({ there, back }) => [hopsOf(there), hopsOf(back)])], [
    0,
    "rail0-0 > spine > rail0-1 > gpu3 mlx5_0",
    "rail0-1 > spine > rail0-0 > gpu1 mlx5_0",
    "rail1-0 > spine > rail1-1 > gpu3 mlx5_1!",
    "rail1-1! > spine > rail1-0 > gpu1 mlx5_1",
  ]);
  const { stdout: classic } = await live(capture, "ibtracert gpu1/mlx5_0 gpu3/mlx5_0");
  assert.deepEqual(rails[0].there.hops.map(({ from }) => `[${from.port}]`), classic.match(/^\[\d+\]/gm));
  unplug(portOf(capture, "spine", rails[0].there.hops[2].from.port));
  const broken = await live(capture, "path gpu1 gpu3");
  assert.equal(broken.status, 1);
  assert.match(broken.stdout, /spine\/\d +\(Down\/Polling\).*\nThe route ends here/);
});

Deno.test("check --hosts keeps what is on the hosts and between them, and names an absent host", async () => {
  const capture = healthyCapture(),
    spoil = (name, port) => setCounters(capture, portOf(capture, name, port), { symbolErrors: 50 });
  spoil("leaf1", 1);
  spoil("leaf1", 8);
  spoil("leaf3", 17);
  for (const port of [17, 18, 19, 20]) spoil("leaf2", port);
  const placesOf = async (hosts) =>
    (await live(capture, `check --json --skip structure --hosts ${hosts}`)).findings.filter(({ kind }) =>
      kind === "link-errors"
    )
      .map(({ measurements: [{ where }] }) => `${where.name}/${where.port}`).sort();
  assert.deepEqual(await placesOf("host1-[0-3]"), ["leaf1/1"]);
  assert.deepEqual(await placesOf("host0-[0-3]"), []);
  assert.deepEqual(await placesOf("host0-[0-7],host2-[0-7]"), [
    "leaf2/17",
    "leaf2/18",
    "leaf2/19",
    "leaf2/20",
  ]);
  const { status, stdout } = await live(capture, "check --hosts host0-[6-9]");
  assert.equal(status, 1);
  assert.match(
    stdout,
    /host0-\[8-9\] are not in the fabric[^]*Narrowed to 2 hosts[^]*the rest of the fabric/,
  );
  Deno.env.set("SLURM_JOB_NODELIST", "host1-[0-3]");
  assert.deepEqual((await live(capture, "check --job --json")).scope.job.hosts.length, 4);
  Deno.env.delete("SLURM_JOB_NODELIST");
});

Deno.test("without forwarding tables, every shortest path between the hosts counts", async () => {
  using scratch = new Scratch();
  const fabric = twoLevels(),
    [leaf, spine] = ["leaf1", "spine1"].map((name) => fabric.nodes.find((node) => node.name === name));
  fabric.cable(leaf, 20, spine, 4, "1xHDR");
  const kindsFor = async (hosts) =>
    kindsOf(
      JSON.parse(
        (await ibtool(["check", scratch.write("f", String(fabric)), "--json", "--hosts", hosts])).stdout,
      ),
    );
  assert.deepEqual([await kindsFor("host0-0,host1-0"), await kindsFor("host0-0,host2-0")], [
    ["slow-link"],
    [],
  ]);
});

Deno.test("the links that a job's routes overload are named, and an even spread is not", async () => {
  const capture = healthyCapture(twoLevels(2, 2, 4));
  const overloads = async () =>
    (await live(capture, "check --json --only job --hosts host[0-1]-[0-3]")).findings.flatMap((
      { measurements },
    ) => measurements)
      .map(({ where, value }) => `${where.name}/${where.port} ${value}`);
  assert.deepEqual(await overloads(), []);
  const table = capture.attributes.table(nodeOf(capture, "leaf0"), LinearForwardingTable);
  for (const host of [0, 1, 2, 3]) table[portOf(capture, `host1-${host}`).lid] = 17;
  assert.deepEqual(await overloads(), ["leaf0/17 2.29"]);
});

Deno.test("drain changes nothing without --write, and refuses the local link and the last path to a node", async () => {
  const capture = healthyCapture();
  const shown = await live(capture, "drain leaf1/17");
  assert.match(
    shown.stdout,
    /"leaf1".*port 17 <-> "spine0".*\nHosts affected: host1-\[0-7\] \(8\)\nCapacity left: leaf1 keeps 3 of its 4 uplinks .*600 of 800/,
  );
  assert.deepEqual([shown.status, shown.sets], [0, []]);
  for (const port of [18, 19, 20]) unplug(portOf(capture, "leaf1", port));
  for (
    const [target, reason] of [
      ["leaf0/1", /the link by which this machine/],
      ["host2-3", /last path to 1 node/],
      ["spine0/3", /last path to 9 nodes/],
      ["leaf2", /last path to 8 nodes/],
      ["leaf2/9", /it has no link/],
    ]
  ) {
    const { status, stderr, sets } = await live(capture, `drain ${target} --write`);
    assert.deepEqual([status, sets], [1, []], target);
    assert.match(stderr, reason);
  }
  assert.equal((await live(capture, "drain leaf1/17 --write --force")).status, 0);
  assert.equal(
    portOf(capture, "spine0", 3).physicalState,
    PhysicalState.Disabled,
    "the end that stays reachable",
  );
});

Deno.test("drain reaches its port by another way than the cable, and undrain brings the link back and judges it", async () => {
  const capture = healthyCapture(), port = portOf(capture, "spine0", 1), { ends } = port;
  const { drained, undo, sets } = await live(capture, "drain spine0/1 --write --json");
  assert.deepEqual([drained, sets.length, port.physicalState], [true, 1, PhysicalState.Disabled]);
  assert.match(
    (await live(capture, "undrain leaf0/17 --write")).stderr,
    /is not disabled; the disabled ports are spine0\/1/,
  );
  assert.deepEqual((await live(capture, "undrain spine0/1")).sets, []);
  const undrain = async (meanwhile) => {
    const drop = ({ at }) => {
      if (at > 3000 && port.isLinkUp) {
        for (const { info } of ends) PortInfo.encode({ state: PortState.Active }, info);
      }
      meanwhile(at);
    };
    const result = await live(capture, undo.replace("ibtool ", ""), { drop });
    await live(capture, "drain spine0/1 --write");
    return result;
  };
  setCounters(capture, port, { symbolErrors: 500 });
  const sound = await undrain(() => {});
  assert.deepEqual(
    [sound.status, /is active at 4X HDR, and no errors rise/.test(sound.stdout)],
    [0, true],
    sound.stdout,
  );
  const erring = await undrain((at) => setCounters(capture, port, { symbolErrors: Math.floor(at / 100) }));
  assert.deepEqual([erring.status, /has errors[^]*rising/.test(erring.stdout)], [1, true], erring.stdout);
  const slow = await undrain(() => ends.forEach(({ info }) => PortInfo.encode({ widthActive: 1 }, info)));
  assert.deepEqual([slow.status, /degraded to 1X/.test(slow.stdout)], [1, true], slow.stdout);
  const idle = await live(capture, "undrain spine0/1 --write --wait 2");
  assert.deepEqual([idle.status, /is not active/.test(idle.stdout)], [1, true], idle.stdout);
});

Deno.test("show reads the registers of its target alone, and judges them", async () => {
  const capture = equippedCapture(twoLevels(2, 2, 4)), bad = portOf(capture, "leaf0", 3);
  for (const port of [bad, portOf(capture, "leaf1", 3)]) {
    setPortRegister(capture, port, PhysicalStatistics, { rawBer: berField(1, 4) });
  }
  const { sent, stdout } = await liveWithRegisters(capture, ["show", "leaf0/3"]);
  assert.match(stdout, /^leaf0\/3 .* SMP\w+ +1e-4 \/ 0 [^]*\[ber\] The link between "leaf0" port 3/m);
  assert.deepEqual(
    new Set(sent.filter(isRegisterRequest).map(({ to }) => to.lid)),
    new Set(bad.ends.map(({ lid }) => lid)),
  );
  const [{ health, ports }] =
    JSON.parse((await liveWithRegisters(capture, ["show", "leaf0", "--json"])).stdout).targets[0].nodes;
  assert.deepEqual([health.fans.length > 0, ports.find(({ port }) => port === 3).physical[0].ber.raw], [
    true,
    1e-4,
  ]);
});

Deno.test("under adaptive routing a path is one of several, and a job has every shortest path", async () => {
  for (const enabled of [0, 1]) {
    const capture = equippedCapture(twoLevels(2, 2, 4));
    for (const node of capture.topology.switches) {
      AdaptiveRoutingInfo.encode({ enabled }, capture.attributes.get(node, AdaptiveRoutingInfo));
    }
    const json = async (...args) =>
      JSON.parse((await liveWithRegisters(capture, [...args, "--json"])).stdout);
    const { caveat = "" } = await json("path", "host0-1", "host1-1");
    const { job } = (await json("check", "--hosts", "host[0-1]-1")).scope;
    assert.deepEqual([/one of several/.test(caveat), job.allShortestPaths], [enabled === 1, enabled === 1]);
    // Each leaf has two cables to each spine.
    if (enabled) assert.equal(job.links, 2 + 8);
  }
});

Deno.test("the key of an anonymized snapshot turns its names and GUIDs back, and is its owner's alone", async () => {
  using scratch = new Scratch();
  const [key, saved] = [`${scratch.path}/site.key`, `${scratch.path}/saved`];
  assert.equal((await ibtool(["snapshot", saved, "--fabric", "sample", "--anonymize-key", key])).status, 2);
  await ibtool(["snapshot", saved, "--fabric", "sample", "--anonymize", "--anonymize-key", key]);
  assert.equal(Deno.statSync(key).mode & 0o777, 0o600);
  const { findings } = JSON.parse((await ibtool(["check", saved, "--only", "speed", "--json"])).stdout);
  const [{ from, to }] = findings[0].links;
  const unquoted = scratch.write("unquoted.key", Deno.readTextFileSync(key).replaceAll('"', ""));
  const shown = await ibtool(["show", to.name, "--fabric", "sample", "--anonymize-key", unquoted]);
  assert.match(shown.stdout, /gpu-07/);
  for (
    const [quoted, real] of [[from.name, "leaf-3"], [to.name, "gpu-07 mlx5_0"], [
      to.portGuid,
      "gpu-07 mlx5_0",
    ]]
  ) {
    const { stdout } = await ibtool(["show", quoted, "--fabric", "sample", "--anonymize-key", key, "--json"]);
    assert.equal(JSON.parse(stdout).targets[0].nodes[0].name, real);
  }
});
