/** `traffic`, and what `check --hosts` and `impact` take from it, on the model. */
import { AttributeStore } from "../../fabric/capture/store.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { trafficJson } from "../../fabric/traffic/json.ts";
import { predict } from "../../fabric/traffic/prediction.ts";
import { trafficSettings } from "../../fabric/traffic/settings.ts";
import { dataGbps } from "../../fabric/topology/link.ts";
import { LinearForwardingTable, NO_ROUTE } from "../../mad/attributes/tables.ts";
import { AdaptiveRoutingInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { Session, traffic } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { setCounters } from "../lab/changing_fabric.ts";
import { FabricBuilder, fatTree, irregularFabric } from "../lab/fabrics.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf, ring, twoLevels, unplug } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { equippedCapture, live } from "../lab/registers.ts";
import { inPlanes, randomDesign, range, shuffled, tree } from "../lab/sites.ts";

const PATTERNS = ["ring", "tree", "shift", "alltoall", "bisection"];
const predicted = (capture, pattern, options = {}) =>
  trafficJson(predict(capture, trafficSettings(pattern, options, new NameMap())));
const withoutTables = ({ topology }) => ({ topology, attributes: new AttributeStore() });
const tableOf = (capture, name) => capture.attributes.table(nodeOf(capture, name), LinearForwardingTable);
const sketchOf = (fabric, name) => fabric.nodes.find((node) => node.name.split(" ")[0] === name);
const assertNear = (actual, expected, message = "") =>
  assert(Math.abs(actual - expected) < 2e-4, `${actual} is not ${expected} ${message}`);

/** Eight hosts of two rails in two groups; each leaf has two cables to each of two spines. */
function railFabric(deviceOf = (_host, rail) => `mlx5_${rail}`) {
  const fabric = new FabricBuilder();
  const adapters = range(8).map((host) =>
    range(2).map((rail) => fabric.add("Ca", `gpu${host + 1} ${deviceOf(host, rail)}`, 1))
  );
  const spines = range(2).map((spine) => fabric.add("Switch", `spine${spine}`, 8));
  for (const index of range(4)) {
    const leaf = fabric.add("Switch", `leaf${index}`, 8);
    for (const at of range(4)) {
      fabric.cable(adapters[4 * (index >> 1) + at][index % 2], 1, leaf, at + 1);
      fabric.cable(leaf, 5 + at, spines[at >> 1], 2 * index + at % 2 + 1);
    }
  }
  return fabric;
}

Deno.test("loads, efficiency and the flows at each limiting link are those of the paths, taken one by one", () => {
  for (let seed = 1; seed <= 8; seed++) {
    const capture = healthyCapture(irregularFabric(seed)), forwarding = new Forwarding(capture);
    const ports = shuffled(
      capture.topology.endPorts.filter(({ node, peer }) => node.type === 1 && peer?.node.isSwitch),
      new Random(seed),
    ).slice(0, 14);
    const settings = trafficSettings("shift", {
      hosts: ports.map(({ node, number }) => `0x${node.guid.toString(16).padStart(16, "0")}/${number}`)
        .join(),
    }, new NameMap());
    const { worstLoads, efficiency, bottlenecks, hosts } = predict(capture, settings);
    assert.equal(hosts.length, ports.length);
    const lineRate = Math.max(...ports.map(dataGbps));
    const stages = range(ports.length - 1).map((stage) => {
      const pairs = ports.map((port, rank) => [port, ports[(rank + stage + 1) % ports.length]]);
      const hops = pairs.flatMap((pair) => forwarding.path(...pair).exits.map((exit) => ({ exit, pair })));
      return Map.groupBy(hops, ({ exit }) => exit);
    });
    assert.deepEqual(
      worstLoads,
      stages.map((links) => Math.max(...Array.from(links.values(), ({ length }) => length))),
    );
    const times = stages.map((links) =>
      Math.max(1, ...Array.from(links, ([exit, { length }]) => length * lineRate / dataGbps(exit)))
    );
    assertNear(efficiency, stages.length / times.reduce((a, b) => a + b), `seed ${seed}`);
    const trunks = bottlenecks.filter(({ exit }) => exit.ends.every(({ node }) => node.isSwitch));
    assert(trunks.length > 0);
    for (const { exit, stage, meetings } of trunks) {
      assert.deepEqual(
        meetings.map(({ senders, targets }) => [senders[0].lid, targets[0].lid]),
        stages[stage].get(exit).map(({ pair }) => pair.map(({ lid }) => lid)),
      );
    }
  }
});

Deno.test("a full tree whose flows spread gives every pattern the line rate", () => {
  for (const fabric of [fatTree(4, 4), railFabric()]) {
    const capture = withoutTables(healthyCapture(fabric));
    for (const pattern of PATTERNS) {
      for (const crossRail of [false, true]) {
        const { efficiency, limitingLinks, routing } = predicted(capture, pattern, { crossRail });
        assert.deepEqual([efficiency, limitingLinks, routing], [1, [], "spread"], pattern);
      }
    }
  }
});

Deno.test("the two trees are NCCL's", () => {
  // One host sits behind a slow link, so the flows that meet there show its neighbours.
  const neighboursOf = (count, rank) => {
    const fabric = new FabricBuilder(), hosts = range(count).map((host) => fabric.add("Ca", `n${host}`, 1));
    const [hub, side] = [fabric.add("Switch", "hub", 36), fabric.add("Switch", "side", 2)];
    hosts.forEach((host, at) => fabric.cable(host, 1, ...at === rank ? [side, 1] : [hub, at + 1]));
    fabric.cable(side, 2, hub, 36, "1xSDR");
    const { flows } = predicted(healthyCapture(fabric), "tree").limitingLinks.find(({ from }) =>
      from.name === "side"
    );
    return flows.map(({ to }) => Number(to[0].slice(1))).sort((a, b) => a - b);
  };
  // Of 14 ranks, 8 has 0, 4 and 12 in the first tree, and is the leaf 5 of its mirror, under 13 - 6.
  assert.deepEqual(neighboursOf(14, 8), [0, 4, 7, 12]);
  assert.deepEqual(neighboursOf(14, 13), [5, 12]);
  // Of 13, the second tree is shifted by one.
  assert.deepEqual(neighboursOf(13, 9), [0, 1, 5, 10]);
});

Deno.test("bad routes, a missing cable, a slow link and oversubscription are told apart", () => {
  const causesOf = (capture) => {
    const { efficiency, causes: { routing, faults, oversubscription } } = predicted(capture, "shift", {
      routing: capture.parts ? "lft" : undefined,
    });
    assertNear(efficiency + routing + faults + oversubscription, 1);
    return Object.entries({ routing, faults, oversubscription }).filter(([, share]) => share > 0).map((
      [name],
    ) => name);
  };
  const full = () => twoLevels(6, 2, 4);
  assert.deepEqual(causesOf(withoutTables(healthyCapture(full()))), []);

  const badlyRouted = healthyCapture(full());
  for (const host of range(4)) tableOf(badlyRouted, "leaf0")[portOf(badlyRouted, `host1-${host}`).lid] = 17;
  assert.deepEqual(causesOf(badlyRouted), ["routing"]);

  const short = withoutTables(healthyCapture(full()));
  unplug(portOf(short, "leaf2", 18));
  assert.deepEqual(causesOf(short), ["faults"]);
  const { efficiency, faults } = predicted(short, "ring", {
    hosts: range(4).map((at) => `host2-${at},host4-${at}`).join(),
  });
  assert.deepEqual([efficiency, faults.missingUplinks], [0.75, [{ switch: "leaf2", cables: 1 }]]);
  assert.equal(predicted(short, "shift", { hosts: "host[0-1]-[0-3]" }).efficiency, 1);

  for (
    const [name, port, far, farPort, expected] of [["leaf2", 18, "spine0", 6, 3.25 / 4], [
      "host2-0",
      1,
      "leaf2",
      1,
      1 / 4,
    ]]
  ) {
    const fabric = full();
    fabric.cable(sketchOf(fabric, name), port, sketchOf(fabric, far), farPort, "1xHDR");
    const slow = withoutTables(healthyCapture(fabric));
    assert.deepEqual(causesOf(slow), ["faults"]);
    const json = predicted(slow, "ring", { hosts: range(4).map((at) => `host2-${at},host4-${at}`).join() });
    assert.deepEqual([json.efficiency, json.faults.slowLinks.map(({ width }) => width)], [expected, ["1X"]]);
  }

  const thin = withoutTables(healthyCapture(twoLevels(6, 2, 8)));
  assert.deepEqual(causesOf(thin), ["oversubscription"]);
  // 8 hosts send 40 of their 47 flows over 4 uplinks.
  assertNear(predicted(thin, "alltoall").efficiency, 4 / (8 * 40 / 47));
  unplug(portOf(thin, "leaf2", 18));
  assert.deepEqual(causesOf(thin), ["faults", "oversubscription"]);
  assertNear(predicted(thin, "alltoall").best.design, 4 / (8 * 40 / 47));

  assert.deepEqual(Object.keys(predicted(withoutTables(healthyCapture(ring(8))), "shift").causes), [
    "routing",
    "cabling",
  ]);
});

Deno.test("a flow that does not arrive leaves no efficiency, and no best order", () => {
  const spoilers = {
    "no entry": (capture, lid) => tableOf(capture, "leaf0")[lid] = NO_ROUTE,
    "dead port": (capture, lid) => tableOf(capture, "leaf0")[lid] = 12,
    "no such port": (capture, lid) => tableOf(capture, "leaf0")[lid] = 99,
    "wrong host": (capture, lid) => tableOf(capture, "leaf1")[lid] = 2,
    "loop": (capture, lid) => tableOf(capture, "leaf1")[lid] = 17,
    "no link": (capture) => unplug(portOf(capture, "host1-0")),
  };
  for (const [name, spoil] of Object.entries(spoilers)) {
    const capture = healthyCapture(twoLevels(2, 2, 2));
    spoil(capture, portOf(capture, "host1-0").lid);
    for (const pattern of PATTERNS) {
      const { efficiency, lostFlows } = predicted(capture, pattern);
      assert.equal(efficiency, 0, `${name}, ${pattern}`);
      assert([lostFlows.example.from.name, lostFlows.example.to.name].includes("host1-0 mlx5_0"));
    }
    assert.equal(predicted(capture, "alltoall").lostFlows.count, predicted(capture, "shift").lostFlows.count);
    assert.equal(predicted(capture, "ring", { bestOrder: true }).bestOrder, undefined);
  }
});

Deno.test("a route through an LFT that was not read has no known efficiency", () => {
  const { topology, attributes: whole } = healthyCapture(twoLevels(2, 1, 2)),
    attributes = new AttributeStore();
  for (const node of topology.switches.filter(({ description }) => description !== "spine0")) {
    attributes.setTable(node, LinearForwardingTable, whole.table(node, LinearForwardingTable));
  }
  const { efficiency, untracedFlows, lostFlows } = predicted({ topology, attributes }, "ring");
  assert.deepEqual([efficiency, untracedFlows.count, lostFlows], [null, 2, undefined]);
  assert.equal(predicted({ topology, attributes }, "ring", { hosts: "host0-[0-1]" }).efficiency, 1);
});

Deno.test("under adaptive routing flows spread, unless the LFTs are asked for or lose them", async () => {
  const capture = equippedCapture(twoLevels(2, 2, 4));
  for (const node of capture.topology.switches) {
    AdaptiveRoutingInfo.encode({ enabled: 1 }, capture.attributes.get(node, AdaptiveRoutingInfo));
  }
  for (const host of range(4)) tableOf(capture, "leaf0")[portOf(capture, `host1-${host}`).lid] = 17;
  assert.match(
    (await live(capture, ["traffic", "shift"])).stdout,
    /spread over all shortest paths, since adaptive routing is on[^]*Efficiency +100%/,
  );
  assert.equal(predicted(capture, "shift", { routing: "lft" }).worstLoad, 4);
  tableOf(capture, "leaf0")[portOf(capture, "host1-0").lid] = NO_ROUTE;
  assert.equal(predicted(capture, "shift").efficiency, 0);
});

Deno.test("a host that lacks a rail slows the job, and does not drop out of it", () => {
  const fabric = railFabric(), gone = fabric.nodes.find(({ name }) => name === "gpu3 mlx5_1");
  gone.cables.get(1).peer.cables.delete(gone.cables.get(1).port);
  fabric.nodes.splice(fabric.nodes.indexOf(gone), 1);
  const capture = withoutTables(healthyCapture(fabric));
  for (const hosts of ["gpu[1-8]", "gpu[3-4]"]) {
    const { efficiency, faults, causes } = predicted(capture, "ring", { hosts });
    assert.deepEqual([efficiency, faults.hostsLackingRails, causes.faults], [0.5, ["gpu3"], 0.5]);
  }
  assert.deepEqual(predicted(capture, "ring").leftOut, ["gpu3"]);
});

Deno.test("a gateway is no compute host, and its slower link costs a job nothing", async () => {
  const file = `${ROOT}/fixtures/structure/gateway.topo`;
  const { stdout } = await ibtool(["traffic", "ring", "--json", "--fabric", file]);
  const { hosts, leftOut, efficiency } = JSON.parse(stdout);
  assert.deepEqual([hosts, leftOut, efficiency], [["n01", "n02"], ["Voltaire 4036E IO gateway-1/1"], 1]);
});

Deno.test("rails go by the names of devices or, where those differ from host to host, by the leaves", () => {
  const ringOf = (deviceOf) => {
    const capture = healthyCapture(railFabric(deviceOf));
    for (const leaf of ["leaf0", "leaf1"]) {
      for (const port of [5, 6, 7, 8]) unplug(portOf(capture, leaf, port));
    }
    const { efficiency, rails } = predicted(capture, "ring", { hosts: "gpu[1-4]" });
    return [efficiency, rails.map(({ hosts }) => hosts)];
  };
  assert.deepEqual(ringOf((host, rail) => host % 2 ? `mlx5_${rail}` : `ibp${7 - rail}s0`), [1, [4, 4]]);
  assert.deepEqual(ringOf((host, rail) => `HCA-${(host + rail) % 2 + 1}`), [1, [4, 4]]);
  // Here two cables are swapped, and without uplinks no flow can cross.
  assert.deepEqual(ringOf((host, rail) => `mlx5_${host === 2 ? 1 - rail : rail}`), [0, [4, 4]]);
});

Deno.test("traffic between rails takes the uplinks, and none of it stays within a host", () => {
  const capture = withoutTables(healthyCapture(railFabric()));
  for (const port of [5, 6, 7]) unplug(portOf(capture, "leaf0", port));
  const efficiencies = (crossRail) =>
    ["ring", "alltoall"].map((pattern) =>
      predicted(capture, pattern, { hosts: "gpu[1-4]", crossRail }).efficiency
    );
  assert.deepEqual([efficiencies(false), efficiencies(true)], [[1, 1], [1 / 4, 1 / 2]]);
  const { load, flows: [{ from, to }] } = predicted(capture, "alltoall", {
    hosts: "gpu[1-4]",
    crossRail: true,
  })
    .limitingLinks.find((link) => link.from.name === "leaf0");
  assert.deepEqual([load, from, to], [
    12,
    ...[0, 1].map((rail) => range(4).map((at) => `gpu${at + 1}/mlx5_${rail}`)),
  ]);
});

Deno.test("check --hosts reports a link that only traffic between rails uses, and says so", () => {
  const capture = healthyCapture(railFabric());
  for (const [name, port] of [["leaf0", 1], ["leaf0", 5], ["leaf2", 5]]) {
    setCounters(capture, portOf(capture, name, port), { symbolErrors: 500 });
  }
  const reported = (hosts) =>
    diagnosisOf(capture, { hosts, only: ["errors"] }).findings.map((
      { measurements: [{ where }], evidence },
    ) =>
      `${where.node.description}/${where.number}${
        /between rails/.test(evidence.join()) ? " between rails" : ""
      }`
    ).sort();
  assert.deepEqual(reported("gpu[1-4]"), ["leaf0/1", "leaf0/5 between rails"]);
  assert.deepEqual(reported("gpu[1-8]"), ["leaf0/1", "leaf0/5", "leaf2/5"]);
});

Deno.test("a multi-plane port counts once, and goes on at a lower rate when a plane is down", () => {
  const design = randomDesign(new Random(1), { rails: 1, pods: 1 });
  const site = tree({
    ...design,
    groups: 4,
    hosts: 4,
    spines: 2,
    uplinks: 4,
    hostName: (number) => `n${number}`,
  });
  const capture = healthyCapture(inPlanes(site, 4));
  const { efficiency, worstLoad, rails } = predicted(capture, "ring");
  assert.deepEqual([efficiency, worstLoad, rails], [1, 1, [{ hosts: 16, lineRateGbps: 800 }]]);
  assert.equal(predicted(withoutTables(capture), "shift").efficiency, 1);
  unplug(capture.topology.nodes.find(({ isSwitch }) => !isSwitch).ports[1]);
  assert.deepEqual([capture, withoutTables(capture)].map((own) => predicted(own, "ring").efficiency), [
    0.75,
    0.75,
  ]);
});

Deno.test("two hosts that are cabled back to back need no routes", () => {
  const fabric = new FabricBuilder();
  fabric.cable(fabric.add("Ca", "a mlx5_0", 1), 1, fabric.add("Ca", "b mlx5_0", 1), 1);
  for (const pattern of PATTERNS) assert.equal(predicted(healthyCapture(fabric), pattern).efficiency, 1);
  assert.deepEqual(predicted(healthyCapture(fabric), "ring", { bestOrder: true }).bestOrder.hosts, [
    "a",
    "b",
  ]);
});

Deno.test("the best order is never worse, and gives what it promises when it is given back", () => {
  for (let seed = 1; seed <= 3; seed++) {
    const random = new Random(seed),
      capture = healthyCapture(seed > 1 ? twoLevels(4, 2, 2 * seed) : railFabric());
    const hosts = shuffled(predicted(capture, "ring").hosts, random).slice(1);
    for (const [pattern, routing] of [["ring"], ["tree", "spread"], ["shift", "spread"]]) {
      const { efficiency, bestOrder } = predicted(capture, pattern, {
        hosts: hosts.join(),
        routing,
        bestOrder: true,
      });
      assert(bestOrder.efficiency >= efficiency);
      assert.deepEqual(bestOrder.hosts.toSorted(), hosts.toSorted());
      assert.equal(
        predicted(capture, pattern, { hosts: bestOrder.hosts.join(), routing }).efficiency,
        bestOrder.efficiency,
      );
      if (pattern === "ring") assert.equal(bestOrder.worstLoad, 1);
    }
  }
});

Deno.test("a bisection is the same for a seed, and much the same for another", () => {
  const capture = healthyCapture(twoLevels(4, 2, 4));
  const [first, again, other] = [7, 7, 8].map((seed) => predicted(capture, "bisection", { seed }));
  assert.deepEqual(first, again);
  assert.notDeepEqual(first.stageLoads, other.stageLoads);
  assert(Math.abs(first.efficiency - other.efficiency) < 0.01);
});

Deno.test("the command takes a job's order, writes a host file that it reads back, and gives what a script gets", async () => {
  using scratch = new Scratch();
  const run = (...args) => ibtool(["traffic", ...args, "--fabric", "sample"]);
  const hosts = "gpu-[01-04,09-12,17-20]";
  const file = scratch.write("hosts", (await run("ring", "--hosts", hosts, "--best-order")).stdout);
  assert.match(
    (await run("ring", "--hosts", file)).stdout,
    /12 hosts in the order given[^]*Efficiency +100%/,
  );
  Deno.env.set("SLURM_JOB_NODELIST", "gpu-[09,01-02]");
  const { stdout } = await run("All-To-All", "--job", "--json").finally(() =>
    Deno.env.delete("SLURM_JOB_NODELIST")
  );
  using session = await Session.open({ fabric: "sample" });
  const scripted = await traffic(session, "alltoall", { hosts: "gpu-[09,01-02]" });
  assert.deepEqual(JSON.parse(stdout), JSON.parse(JSON.stringify(scripted)));
  assert.deepEqual(scripted.hosts, ["gpu-09", "gpu-01", "gpu-02"]);
});

Deno.test("what makes no sense is refused by its cause", async () => {
  using scratch = new Scratch();
  const text = scratch.write("tree", fatTree(4, 2));
  for (
    const [line, message] of [
      ["", /give the pattern/],
      ["star", /"star" is no pattern; give ring, tree, shift, alltoall or bisection/],
      ["ring gpu-01", /--hosts takes the hosts/],
      ["alltoall --best-order", /order of the hosts does not matter/],
      ["ring --seed 3", /only bisection/],
      ["ring --routing best", /give lft or spread/],
      ["ring --hosts gpu-01", /two hosts or more/],
      ["ring --hosts gpu-[01-02,77]", /gpu-77/],
      ["ring --hosts gpu-01,leaf-1", /leaf-1.* is no host/],
      [`ring --routing lft --fabric ${text}`, /holds no LFTs/],
    ]
  ) {
    const { status, stdout, stderr } = await ibtool([
      "traffic",
      "--fabric",
      "sample",
      ...line.split(" ").filter(Boolean),
    ]);
    assert.deepEqual([status, stdout], [/--hosts|lft/.test(line) ? 1 : 2, ""], line);
    assert.match(stderr, message);
  }
  assert.match((await ibtool(["traffic", "shift", "--fabric", text])).stdout, /Efficiency +100%/);
});

Deno.test("impact gives the efficiency before and after, for the fabric and for a job", async () => {
  using scratch = new Scratch();
  const file = scratch.write("rails", String(railFabric()));
  const after = async (...args) => {
    const { efficiency, job } = JSON.parse(
      (await ibtool(["impact", ...args, "--fabric", file, "--json"])).stdout,
    );
    return Object.values(job?.efficiency ?? efficiency).map((
      { before, after },
    ) => (assert.equal(before, 1), after));
  };
  // Four hosts send 4 of their 7 flows over the two uplinks that are left.
  assert.deepEqual(await after("spine0"), [1, 0.875]);
  assert.deepEqual(await after("spine0", "--hosts", "gpu[1,5,2,6,3,7,4,8]"), [0.5, 0.875]);
  assert.deepEqual(await after("spine0", "spine1"), [0, 0]);
  assert.deepEqual(await after("spine0", "spine1", "--hosts", "gpu[1-4]"), [1, 1]);
  assert.deepEqual(await after("gpu2/mlx5_1"), [0.5, 0.5]);
  assert.deepEqual([await after("gpu2"), await after("gpu2", "--hosts", "gpu[1-4]")], [[1, 1], [0, 0]]);
  // The leaves are still joined through others, but not up and then down.
  assert.deepEqual(await after("leaf0/5", "leaf0/6", "leaf2/7", "leaf2/8"), [0, 0]);
});
