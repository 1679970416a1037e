/** drain and undrain on a model that plays a live fabric, and changes under them. */
import { disablePorts } from "../../fabric/drain/disable.ts";
import { WhatIf } from "../../fabric/impact/what_if.ts";
import { drainOfWords, workbenchOf } from "../../fabric/library/drain.ts";
import { captureForImpact } from "../../fabric/library/impact.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { walk } from "../../fabric/topology/walk.ts";
import { dispatch } from "../../cli/dispatch.ts";
import { SmInfo, SmState } from "../../mad/attributes/node.ts";
import { Capability, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { LinearForwardingTable, NO_ROUTE } from "../../mad/attributes/tables.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { drain, failurePoints, impact, Session, undrain } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { FaultInjector } from "../lab/faults.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf, unplug } from "../lab/health.ts";
import { textCapture } from "../lab/miscabling.ts";
import { drainFixture, isSet, live, slowPaths, smallTree } from "../lab/outages.ts";
import { Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { range } from "../lab/sites.ts";

const SEEDS = Number(Deno.env.get("DRAIN_SEEDS") ?? 80);
const fixture = (name) => healthyCapture(drainFixture(name));
const allPorts = ({ topology }) => topology.nodes.flatMap((node) => node.externalPorts);
const spelled = ({ node, number }) => `${node.description}/${number}`;
const disabledIn = (capture) => allPorts(capture).filter(({ isDisabled }) => isDisabled).map(spelled).sort();
const linkCount = (capture) => allPorts(capture).filter(({ peer }) => peer).length;
const undoIn = (text) => /put it back: ibtool (.*)/.exec(text)[1];

function setStates(ports, state) {
  for (const { info } of ports) PortInfo.encode({ state }, info);
}

/** An SM activates each link that comes up. */
const withManager = (capture) => ({
  drop: () => void setStates(allPorts(capture).filter(({ peer }) => peer), PortState.Active),
});

function addManager(capture, port, state) {
  const { capabilityMask } = PortInfo.fields;
  capabilityMask.set(port.info, capabilityMask.get(port.info) | Capability.Sm);
  capture.attributes.set(port.node, SmInfo, { port: port.number }, SmInfo.encode({ guid: port.guid, state }));
}

/** Ports of switches and of hosts in Init pass SMPs, and so does Armed. */
for (const [name, state] of [["Init", PortState.Initialize], ["Armed", PortState.Armed]]) {
  Deno.test(`the last cable is refused in ${name} too; forced, its near end is disabled`, async () => {
    for (const isAlone of [false, true]) {
      const capture = fixture("only-cable.net");
      setStates(
        isAlone ? portOf(capture, "leaf-2", 8).ends : allPorts(capture).filter(({ peer }) => peer),
        state,
      );
      const refused = await live(capture, "drain leaf-2/8 --write");
      assert.deepEqual([refused.status, refused.sets], [1, []]);
      assert.match(refused.stderr, /last path to 3 nodes/);
      const { status, stdout } = await live(capture, "drain leaf-2/8 --write --force");
      assert.deepEqual([status, disabledIn(capture)], [0, ["leaf-1/8"]]);
      assert.equal((await live(capture, undoIn(stdout), withManager(capture))).status, 0);
      assert(portOf(capture, "leaf-2", 8).peer);
    }
  });

  Deno.test(`a cable in ${name} does not stand in for an active one, but may itself be drained`, async () => {
    const capture = fixture("two-cables.net");
    setStates(portOf(capture, "leaf-1", 8).ends, state);
    assert.equal((await live(capture, "drain leaf-1/7 --write")).status, 1);
    assert.equal((await live(capture, "drain leaf-1/8 --write")).status, 0);
  });
}

Deno.test("the undo is printed before the first Set, with --json too", async () => {
  for (const more of [[], ["--json"]]) {
    let printed = "", atSet;
    const stream = {
      isTerminal: () => false,
      writeSync: (bytes) => (printed += new TextDecoder().decode(bytes), bytes.length),
    };
    const drop = (sent) => void (isSet(sent) && (atSet ??= printed));
    const openPort = () => new FaultInjector(new FabricModel(fixture("two-cables.net")), { drop });
    await dispatch("ibtool", ["drain", "leaf-1/7", "--write", ...more], {
      stdout: stream,
      stderr: stream,
      openPort,
    });
    assert.match(atSet, /put it back: ibtool undrain 0x\w+\/7 --write\n/);
  }
});

Deno.test("the master's port is not drained, though its adapter has another; a standby's is, with a word", async () => {
  const managed = (state) => {
    const capture = fixture("manager-port.net");
    const other = state === SmState.Master ? SmState.Standby : SmState.Master;
    addManager(capture, portOf(capture, "admin"), other);
    addManager(capture, portOf(capture, "sm"), state);
    return capture;
  };
  const master = await live(managed(SmState.Master), "drain leaf-1/2 --write");
  assert.deepEqual([master.status, master.sets], [1, []]);
  assert.match(master.stderr, /cuts off the master subnet manager, on sm\/1/);
  assert.equal((await live(managed(SmState.Master), "drain leaf-2/2 --write")).status, 0);
  const standby = await live(managed(SmState.Standby), "drain leaf-1/2 --write");
  assert.deepEqual([standby.status, /Cut off: the standby SM on sm\/1/.test(standby.stdout)], [0, true]);
});

Deno.test("an SM in a spine keeps its cable to each leaf if it is the master, and a standby need not", async () => {
  for (const [state, status] of [[SmState.Master, 1], [SmState.Standby, 0]]) {
    const capture = healthyCapture(smallTree());
    addManager(
      capture,
      portOf(capture, "h0-0-0"),
      state === SmState.Master ? SmState.Standby : SmState.Master,
    );
    addManager(capture, portOf(capture, "spine0-1", 0), state);
    assert.equal((await live(capture, "drain leaf0-2/10")).status, status);
    assert.equal((await live(capture, "drain spine0-1")).status, status);
  }
});

Deno.test("the last common spine of two leaves is refused, alone or among several cables", async () => {
  const capture = fixture("two-spines.net");
  const both = await live(capture, "drain leaf-1/8 leaf-2/7 --write");
  assert.equal((await live(capture, "drain leaf-1/8 --write")).status, 0);
  const second = await live(capture, "drain leaf-2/7 --write");
  for (const { status, sets, stderr } of [both, second]) {
    assert.deepEqual([status, sets], [1, []]);
    assert.match(stderr, /no up-and-down path would be left between h[12] and h[12]/);
  }
  assert.equal((await live(capture, "drain leaf-2/8 --write")).status, 0);
});

Deno.test("where drained cables leave no path, check gives the command that brings them back", async () => {
  const capture = fixture("two-spines.net"), links = linkCount(capture);
  await live(capture, "drain leaf-1/8 leaf-2/7 --write --force");
  for (const [leaf, host] of [["leaf-1", "h2"], ["leaf-2", "h1"]]) {
    capture.attributes.table(nodeOf(capture, leaf), LinearForwardingTable)[portOf(capture, host).lid] =
      NO_ROUTE;
  }
  const [{ title, commands }] = diagnosisOf(capture).findings.filter(({ kind }) => kind === "missing-route");
  assert.match(title, /^No up-and-down path is left between "leaf-[12]" and "leaf-[12]"$/);
  await live(capture, commands[0].replace("ibtool ", ""), withManager(capture));
  assert.equal(linkCount(capture), links);
  // With its cables back, a missing entry is the SM's to mend.
  const stale = diagnosisOf(capture).findings.filter(({ kind }) => kind === "missing-route");
  assert(stale.length > 0 && stale.every(({ action }) => /sweep again/.test(action)));
});

Deno.test("whenever the other cable goes down, no host is lost", async () => {
  const { sent, sets } = await live(fixture("two-cables.net"), "drain leaf-2/7 --write");
  const setAt = sent.indexOf(sets[0]);
  for (const at of range(sent.length)) {
    const capture = fixture("two-cables.net");
    const drop = (_, index) => void (index === at && unplug(portOf(capture, "leaf-1", 8)));
    const { status, stdout } = await live(capture, "drain leaf-2/7 --write", { drop });
    // The last few MADs come after that cable was read for the last time.
    const isTooLate = status === 0 && at > setAt + 2;
    if (isTooLate) await live(capture, `${undoIn(stdout)} --wait 0`);
    else assert.equal(status, 1, `at ${at}`);
    assert(portOf(capture, "leaf-2", 7).peer, `at ${at}`);
  }
});

Deno.test("of two drains at once, at least one is undone", async () => {
  for (const [first, second] of [["leaf-1/7", "leaf-1/8"], ["leaf-2/7", "leaf-2/8"]]) {
    const capture = fixture("two-cables.net");
    const results = await Promise.all([first, second].map((port) => live(capture, `drain ${port} --write`)));
    assert(results.every(({ sets }) => sets.length > 0), "both got as far as their Sets");
    assert(results.some(({ status }) => status === 1));
    assert(disabledIn(capture).length < 2);
  }
});

Deno.test("a loss far away that takes the last common spine undoes the drain, and one that does not is borne", async () => {
  for (const [port, status] of [[9, 1], [10, 0]]) {
    const capture = healthyCapture(smallTree({ leaves: 4 }));
    const far = portOf(capture, "leaf0-3", port);
    let hasSet = false;
    // After the Set, and after the links beside the cable were read.
    const drop = (sent) => {
      hasSet ||= isSet(sent);
      if (hasSet && sent.mad[7] === 0 && far.peer) unplug(far);
    };
    const result = await live(capture, "drain leaf0-1/10 --write --json", { drop });
    assert.deepEqual([result.status, result.restored.length, disabledIn(capture).length], [
      status,
      status,
      1 - status,
    ]);
  }
});

Deno.test("a Set whose replies are lost counts by what the port shows; one that never arrives changes nothing", async () => {
  const unheard = fixture("two-cables.net");
  const delay = (sent) => isSet(sent) ? 1e6 : undefined;
  const done = await live(unheard, "drain leaf-1/7 --write --json", { delay });
  assert.deepEqual([done.status, done.drained, disabledIn(unheard)], [0, true, ["leaf-1/7"]]);
  assert.equal((await live(unheard, undoIn(done.stderr), { delay, ...withManager(unheard) })).status, 0);
  const capture = healthyCapture(smallTree({ spines: 3 }));
  const drop = (sent) => isSet(sent) && sent.mad[23] === 10;
  const failed = await live(capture, "drain leaf0-0/9 leaf0-0/10 --write", { drop });
  assert.deepEqual([failed.status, disabledIn(capture)], [1, []]);
  assert.match(failed.stdout, /Enabled "leaf0-0" port 9 again.\nNo port is left disabled/);
});

Deno.test("a signal stops it between two Sets, and it tells which were sent", async () => {
  const capture = healthyCapture(smallTree({ spines: 3 })),
    names = new NameMap(),
    controller = new AbortController();
  const drop = (sent) => void (isSet(sent) && controller.abort());
  using mad = new MadClient(new FaultInjector(new FabricModel(capture), { drop }));
  const bench = workbenchOf({ mad }, names, { signal: controller.signal });
  const whatIf = new WhatIf(await captureForImpact({ mad }, await bench.scan()), names);
  const { isInterrupted, disabled } = await disablePorts(bench, whatIf, drainOfWords(whatIf, ["spine0-2"]));
  assert.deepEqual([isInterrupted, disabled.length, disabled.map(spelled)], [true, 1, disabledIn(capture)]);
});

Deno.test("an interrupted undrain tells in JSON which ports it has enabled", async () => {
  const capture = healthyCapture(smallTree({ spines: 3 }));
  const { stdout } = await live(capture, "drain spine0-2 --write");
  const drop = (sent) => void (isSet(sent) && Deno.kill(Deno.pid, "SIGTERM"));
  const { status, interrupted, sound, ports, left } = await live(capture, `${undoIn(stdout)} --json`, {
    drop,
  });
  assert.deepEqual([status, interrupted, sound], [130, true, false]);
  assert.deepEqual([ports.length + left.length, left.length], [3, disabledIn(capture).length]);
});

Deno.test("a spine is drained at its neighbours, unless one more failure would put them out of reach", async () => {
  for (
    const [spines, ends] of [[3, "leaf0-0/10,leaf0-1/10,leaf0-2/10"], [2, "leaf0-0/10,spine0-1/2,spine0-1/3"]]
  ) {
    const capture = healthyCapture(smallTree({ spines })), links = linkCount(capture);
    const { status, stdout, stderr } = await live(capture, "drain spine0-1 --write");
    assert.deepEqual([status, disabledIn(capture).join(), stderr], [0, ends, ""]);
    assert.match(
      diagnosisOf(capture).findings.find(({ kind }) => kind === "port-disabled").commands[0],
      /undrain/,
    );
    const undone = await live(capture, undoIn(stdout), withManager(capture));
    assert.deepEqual([undone.status, linkCount(capture)], [0, links], undone.stdout);
  }
});

Deno.test("a forced drain of any switch, the local leaf too, is undone by its undo, or by name with a baseline", async () => {
  const fabric = smallTree({ pods: 2, leaves: 2, hosts: 2 });
  using scratch = new Scratch();
  const baseline = scratch.write("before.topo", String(fabric));
  for (const targets of ["leaf0-0", "leaf1-1", "leaf1-0 spine1-0 spine1-1", "spine0-0 spine0-1", "h0-0-0"]) {
    for (const isByName of [false, true]) {
      const capture = healthyCapture(fabric), links = linkCount(capture);
      const { status, stdout } = await live(capture, `drain ${targets} --write --force`);
      assert.equal(status, 0, targets);
      const named = targets.split(" ").map((name) => nodeOf(capture, name));
      assert(
        named.flatMap((node) => node.externalPorts).every(({ peer }) => !peer || named.includes(peer.node)),
      );
      const undo = isByName ? `undrain ${targets} --baseline ${baseline} --write` : undoIn(stdout);
      const undone = await live(capture, `${undo} --interval 0.01`, withManager(capture));
      assert.deepEqual(
        [undone.status, linkCount(capture)],
        [0, links],
        targets + undone.stdout + undone.stderr,
      );
    }
  }
});

Deno.test("undrain passes over a port that is enabled already, and refuses a mistyped one before any Set", async () => {
  const capture = healthyCapture(smallTree({ spines: 3 }));
  const undo = undoIn((await live(capture, "drain spine0-1 --write")).stdout);
  const mistyped = await live(capture, "undrain leaf0-0/10 laef0-1/10 --write");
  assert.deepEqual([mistyped.status, mistyped.sets], [1, []]);
  assert.equal((await live(capture, "undrain leaf0-0 --write", withManager(capture))).status, 0);
  const rest = await live(capture, undo, withManager(capture));
  assert.deepEqual([rest.status, rest.sets.length, disabledIn(capture)], [0, 2, []]);
});

Deno.test("a script can ask, drain and undrain, but changes nothing in a session that only reads", async () => {
  using reader = await Session.open({ fabric: "sample" });
  assert.deepEqual((await failurePoints(reader)).points, []);
  assert.equal(
    (await impact(reader, ["leaf-2"], { hosts: "gpu-[01-02]" })).job.loseFabric.hosts.join(),
    "gpu-02",
  );
  const denied = await drain(reader, ["spine-2"], { write: true });
  assert.deepEqual([denied.drained, denied.disabled, /read-only/.test(denied.failure)], [false, [], true]);
  using session = await Session.open({ fabric: "sample", write: true });
  assert.deepEqual((await drain(session, ["spine-2"])).disabled, []);
  const { disabled } = await drain(session, ["spine-2"], { write: true });
  const { ports, left } = await undrain(session, disabled.map(({ guid, port }) => `${guid}/${port}`));
  assert.deepEqual([disabled.length, ports.length, left], [8, 8, []]);
});

Deno.test("all planes of a cable are drained, whichever is named", async () => {
  for (const target of ["xl/U2/2", "gpu2"]) {
    const capture = textCapture(drainFixture("planes.topo"));
    assert.equal((await live(capture, `drain ${target} --write`)).status, 1);
    await live(capture, `drain ${target} --write --force`);
    assert.deepEqual(disabledIn(capture), ["MF0;xl:Q3400/U1/2", "MF0;xl:Q3400/U2/2"]);
  }
});

Deno.test("it warns when a pure fat tree would become none", async () => {
  const warns = async (capture, targets) => (await live(capture, `drain ${targets} --json`)).breaksFatTree;
  const capture = healthyCapture(smallTree({ spines: 3, cables: 2 }));
  assert.match((await live(capture, "drain leaf0-1/9")).stderr, /ftree without a root_guid_file/);
  assert.deepEqual([await warns(capture, "spine0-1"), await warns(capture, "leaf0-1/9 leaf0-1/12")], [
    false,
    true,
  ]);
  unplug(portOf(capture, "leaf0-2", 9));
  assert.equal(await warns(capture, "leaf0-1/9"), false);
  assert.equal(await warns(healthyCapture(smallTree({ pods: 2 })), "spine0-1"), true);
});

/** Whether one failure of a link or a switch, but for the local ones, puts a port of this fabric out of reach. */
function exposureIn({ topology }) {
  const { origin, localPort, links, switches } = topology;
  const failures = [
    ...links.filter(({ peer }) => peer.node.isSwitch).map(({ ends }) => ends),
    ...switches.filter((node) => node !== localPort.peer.node).map((node) => node.externalPorts),
  ];
  return (port) => {
    const { node } = topology.counterpart(port);
    const others = failures.filter((ports) => ports.some((end) => end.node !== node));
    return others.some((ports) => !walk([origin], (exit) => !ports.includes(exit)).has(node));
  };
}

Deno.test("a link or a switch fails at a random MAD of a drain, and no node is lost that could have been kept", async () => {
  const outcomes = { drained: 0, undone: 0, stopped: 0 };
  for (const seed of range(SEEDS)) {
    const random = new Random(seed);
    const fabric = smallTree({
      pods: 1 + random.below(2),
      spines: 2 + random.below(2),
      cables: 1 + random.below(2),
    });
    const [capture, undrained, trial] = range(3).map(() => healthyCapture(fabric));
    const inner = undrained.topology.links.filter(({ peer }) => peer.node.isSwitch);
    const uppers = undrained.topology.switches.filter(({ description }) => !description.startsWith("leaf"));
    const maintained = random.chance(0.4) ? random.pick(uppers) : undefined;
    const cables = maintained
      ? []
      : range(1 + random.below(3)).map(() => random.pick(random.pick(inner).ends));
    const line = `drain ${maintained?.description ?? cables.map(spelled).join(" ")} --write --json`;
    const { sent, sets, refused } = await live(trial, line);
    if (refused) continue;
    // Half of the failures come near the Sets, and beside the cables.
    const near = (maintained?.externalPorts ?? cables).flatMap(({ ends }) => ends).flatMap(({ node }) =>
      node.externalPorts
    );
    const link = random.pick(
      random.chance(0.5) ? inner : near.filter(({ peer }) => peer?.node.isSwitch && peer),
    );
    const failing = random.chance(0.25) && uppers.includes(link.node) ? link.node.externalPorts : [link];
    const at = random.chance(0.5)
      ? random.below(sent.length)
      : sent.indexOf(random.pick(sets)) + random.below(7) - 4;
    const lastSetAt = sent.indexOf(sets.at(-1));
    const atRiskFrom = maintained ? lastSetAt : sent.indexOf(sets[0]);
    const choices = maintained
      ? [maintained.externalPorts.flatMap(({ peer }) => peer ?? [])]
      : cables.map(({ ends }) => ends);
    const fail = ({ topology }) =>
      failing.map((port) => topology.counterpart(port)).filter(({ peer }) => peer).forEach(unplug);
    const result = await live(capture, line, { drop: (_, index) => void (index === at && fail(capture)) });
    fail(undrained);
    const hostPaths = ({ topology }) => {
      const paths = slowPaths(fabric.roots.map(({ guid }) => topology.node(guid)));
      const leaves = topology.switches.filter(({ description }) => description.startsWith("leaf"));
      const reached = [...walk([topology.origin]).keys()].map(({ description }) => description);
      const pairs = leaves.filter(({ description }) => reached.includes(description))
        .flatMap((a) =>
          leaves.filter((b) => paths(a).routed.has(b)).map((b) => `${a.description} ${b.description}`)
        );
      return [...reached, ...pairs].filter((name) => name !== maintained?.description);
    };
    const lost = () =>
      ((kept) => hostPaths(undrained).filter((name) => !kept.includes(name)))(hostPaths(capture));
    const story = `seed ${seed}: ${line}, ${spelled(link)} and ${
      failing.length - 1
    } more at ${at} of ${sent.length}: ${result.stderr}`;
    // Where one more failure can put each end that could be disabled out of reach, no choice is safe from all.
    const isExposed = exposureIn(trial);
    if (at > atRiskFrom && choices.some((ends) => ends.every(isExposed))) continue;
    if (at <= lastSetAt + 1 || result.status !== 0) assert.deepEqual(lost(), [], story);
    if (result.status === 0) await live(capture, `${undoIn(result.stderr)} --wait 0 --interval 0.001`);
    assert.deepEqual(lost(), [], story);
    outcomes[result.status === 0 ? "drained" : result.restored?.length ? "undone" : "stopped"]++;
  }
  assert(Object.values(outcomes).every((count) => count > SEEDS / 20), JSON.stringify(outcomes));
});
