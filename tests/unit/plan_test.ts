// The plan check: each planted fault is named once, and what is as planned stays quiet.
import { readPlan } from "../../fabric/plan/read_plan.ts";
import { PhysicalState, PortInfo, PortState } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder, irregularFabric } from "../lab/fabrics.ts";
import { diagnosisOf, healthyCapture, portOf, twoLevels, unplug } from "../lab/health.ts";
import { checkPlans, HEADER, linksOf, move, planOf, pull, sketchOf, swap, switchOff } from "../lab/plans.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const PLAN = planOf(twoLevels());
const FACTORY = "MT4123 ConnectX6 Mellanox Technologies";
const isSwitchCable = (a, b) => a.kind === "Switch" && b.kind === "Switch";

function spoiled(spoil, fabric = twoLevels()) {
  spoil(fabric);
  return fabric;
}

/** Hosts `gpuN` with an adapter on each of the leaves `railN`. */
function rails() {
  const fabric = new FabricBuilder(), top = fabric.add("Switch", "top", 8);
  for (let rail = 0; rail < 3; rail++) {
    const leaf = fabric.add("Switch", `MF0;rail${rail}:MQM8700/U1`, 8);
    fabric.cable(leaf, 8, top, rail + 1);
    for (let host = 1; host <= 3; host++) {
      fabric.cable(fabric.add("Ca", `gpu${host} mlx5_${rail}`, 1), 1, leaf, host);
    }
  }
  return fabric;
}

Deno.test("a fabric is as its own export, its own file and its own list from both ends have it", async () => {
  using scratch = new Scratch();
  const planes = Deno.readTextFileSync(`${ROOT}/fixtures/forms/xdr-planes.topo`);
  for (
    const fabric of [String(twoLevels()), String(irregularFabric(1)), String(irregularFabric(2)), planes]
  ) {
    const path = scratch.write("fabric", fabric);
    const exported = async (...flags) => (await ibtool(["export", "csv", "--fabric", path, ...flags])).stdout;
    for (
      const plan of [
        fabric,
        await exported(),
        await exported("--all-ports"),
        await exported("--switches-only"),
      ]
    ) {
      if (plan.trim().split("\n").length === 1) continue;
      const { own, worklist, checked } = await checkPlans(fabric, plan);
      assert.deepEqual([own.filter(({ kind }) => kind !== "ambiguous-name"), worklist], [[], []]);
      assert.ok(checked.includes("plan"));
    }
  }
});

Deno.test("each kind of fault is named, with its ends and its row", async () => {
  const cases = [
    [(fabric) => move(fabric, "leaf1", 3, "leaf1", 12), "wrong-port", ["host1-2 mlx5_0/1 - leaf1/12"]],
    [(fabric) => move(fabric, "leaf1", 3, "leaf2", 12), "wrong-port", ["host1-2 mlx5_0/1 - leaf2/12"]],
    [(fabric) => move(fabric, "spine0", 3, "spine0", 20), "wrong-port", ["leaf1/17 - spine0/20"]],
    [(fabric) => move(fabric, "leaf1", 17, "leaf1", 23), "wrong-port", ["spine0/3 - leaf1/23"]],
    [(fabric) => swap(fabric, "leaf1", 3, "leaf2", 4), "swapped-cables", [
      "host2-3 mlx5_0/1 - leaf1/3",
      "host1-2 mlx5_0/1 - leaf2/4",
    ]],
    [(fabric) => swap(fabric, "leaf1", 17, "leaf1", 19), "swapped-cables", [
      "spine1/3 - leaf1/17",
      "spine0/3 - leaf1/19",
    ]],
    [(fabric) => pull(fabric, "leaf1", 17), "missing-cable", ["spine0/3 - leaf1/17"]],
    [(fabric) => switchOff(fabric, "host3-1"), "missing-cable", ["leaf3/2 - host3-1 mlx5_0/1"]],
    [(fabric) => sketchOf(fabric, "host3-1").name = "other mlx5_0", "unknown-name", [
      "leaf3/2 - other mlx5_0/1",
    ]],
    [(fabric) => sketchOf(fabric, "host3-1").name = FACTORY, "factory-name", [`leaf3/2 - ${FACTORY}/1`]],
  ];
  for (const [spoil, kind, links] of cases) {
    const { kinds, own: [finding], worklist } = await checkPlans(spoiled(spoil), PLAN);
    assert.deepEqual([kinds, linksOf(finding)], [[kind], links], String(spoil));
    assert.match(finding.links[0].note, /plan\.csv row \d+/);
    assert.equal(finding.severity, kind === "factory-name" ? "advice" : "warning");
    assert.equal(worklist.length, kind === "factory-name" ? 0 : 1);
  }
});

Deno.test("many faults of a kind are one finding, in an order that the files do not decide", async () => {
  const fabric = spoiled((fabric) =>
    [1, 2, 3, 4, 5].forEach((port) => move(fabric, "leaf2", port, "leaf2", port + 10))
  );
  const { kinds, own } = await checkPlans(fabric, PLAN);
  assert.deepEqual([kinds, own[0].links.length], [["wrong-port"], 5]);
  fabric.nodes.reverse();
  const again = await checkPlans(fabric, HEADER + PLAN.trim().split("\n").slice(1).reverse().join("\n"));
  assert.deepEqual(again.own.map(linksOf), own.map(linksOf));
});

Deno.test("a missing switch is one finding, with its hosts", async () => {
  for (const [name, cables] of [["leaf2", 12], ["spine1", 8]]) {
    const { kinds, own: [finding], worklist } = await checkPlans(
      spoiled((fabric) => switchOff(fabric, name)),
      PLAN,
    );
    assert.deepEqual([kinds, finding.links.length, worklist.length], [["missing-switch"], cables, cables]);
    assert.equal(finding.title, `Switch "${name}" of the plan is missing`);
  }
});

Deno.test("only a cable within what the plans cover is not in the plan", async () => {
  const hosts = planOf(twoLevels(), (a, b) => !isSwitchCable(a, b)),
    uplinks = planOf(twoLevels(), isSwitchCable);
  const oneLeaf = planOf(twoLevels(), (a, b) => [a.name, b.name].includes("leaf1"));
  const fabric = spoiled((fabric) => {
    fabric.cable(sketchOf(fabric, "leaf2"), 23, sketchOf(fabric, "leaf3"), 23);
    fabric.cable(sketchOf(fabric, "leaf0"), 9, fabric.add("Ca", "extra mlx5_0", 1), 1);
  });
  const [host, link] = ["leaf0/9 - extra mlx5_0/1", "leaf2/23 - leaf3/23"];
  for (
    const [plans, expected, uncovered] of [
      [hosts, [host], 17],
      [uplinks, [link], 33],
      [[hosts, uplinks], [host, link], 0],
      [oneLeaf, [], 38],
      [oneLeaf + "leaf0,9,,\n", [host], 37],
    ]
  ) {
    const { own, scope } = await checkPlans(fabric, plans);
    assert.deepEqual(own.map(({ kind }) => kind), expected.map(() => "unplanned-cable"));
    assert.deepEqual(own.flatMap(linksOf), expected);
    assert.equal(Number(/whether (\d+) cables/.exec(scope.notLookedAt.join())?.[1] ?? 0), uncovered);
  }
});

Deno.test("names and ports are found as people write them", async () => {
  const fabric = new FabricBuilder(), add = (...args) => fabric.add(...args);
  const ndr = add("Switch", "MF0;leaf-7:MQM9700/U1", 65, { deviceId: 0xd2f2 });
  const split = add("Switch", "MF0;split:MQM8700/U1", 81);
  const [line, other, spine] = ["L06/U2", "L06/U1", "S01/U1"].map((slot) =>
    add("Switch", `MF0;core-A:MCS8500/${slot}`, 41)
  );
  const dual = add("Ca", "gpu01.example.org mlx5_1", 2);
  fabric.cable(ndr, 34, line, 20);
  fabric.cable(ndr, 21, other, 20);
  fabric.cable(line, 21, spine, 1);
  fabric.cable(other, 21, spine, 2);
  fabric.cable(ndr, 65, add("Ca", "Mellanox Technologies Aggregation Node", 1), 1);
  fabric.cable(ndr, 1, add("Ca", "gpu01.example.org mlx5_0", 1), 1);
  fabric.cable(ndr, 2, dual, 2);
  fabric.cable(split, 6, add("Ca", "login", 1), 1);
  fabric.cable(split, 41, ndr, 64);
  for (
    const rows of [
      ["LEAF-7,1/17/2,core-A,Blade 6_Port 2/20", "leaf-7,Port 21,Core-a,Blade 06_Port 1/20"],
      ["MF0;leaf-7:MQM9790/U1,sw17p2,core-A,L06/U2/P20", "leaf-7,P21,MF0;core-A:MCS8500/L06/U1,20"],
      ["leaf-7,IB1/17/2,core-A/L06/U2,20.0", "core-A/L06/U2,20,leaf-7,34", "leaf-7,11/1,core-A/L06,20"],
      ["gpu01,gpu01.example.org mlx5_0,leaf-7,1", "GPU01,mlx5_1/2,leaf-7,1/1/2"],
      ["gpu01 mlx5_0,,leaf-7,1", "gpu01/mlx5_1,Port 2,leaf-7,2"],
      ["gpu01.example.org,mlx5_0,leaf-7,1", "gpu01,mlx5_1 port 2,leaf-7,2"],
      ["login.example.org,IB Port 1,split,3/2", "split,21,leaf-7,1/32/2"],
      ["login,,split,6", "split,41,leaf-7,64", "core-A/L06/U2,22,MF0;core-A:MCS8500/S02/U1,1"],
    ]
  ) {
    const { own } = await checkPlans(fabric, HEADER + rows.join("\n"));
    assert.deepEqual(own.filter(({ kind }) => kind !== "unplanned-cable"), [], rows.join(" "));
  }
  const { own: [elsewhere] } = await checkPlans(
    fabric,
    HEADER + "gpu01.other.org,mlx5_0,leaf-7,1\ngpu01,mlx5_1/2,leaf-7,2",
  );
  assert.equal(elsewhere.kind, "unknown-name");
  const { own: [wrong], worklist } = await checkPlans(
    fabric,
    HEADER + "leaf-7,1/17/2,core-A,Blade 6_Port 2/19",
  );
  assert.match(wrong.title, /port 34 \[1\/17\/2\]/);
  assert.deepEqual([worklist[0].device, worklist[0].to_port], [
    "core-A/L06/U2",
    "port 19 [Blade 6_Port 2/19]",
  ]);
});

Deno.test("a row that cannot be right, or can be several things, is reported with its number", async () => {
  const cases = [
    ["leaf0,Port 99,spine0,20", "plan-error", /row 50; "leaf0" has no port "Port 99"/],
    ["leaf0,1/17/2002,spine0,20", "plan-error", /a spreadsheet has made a date/],
    ["leaf0,22,leaf0,22", "plan-error", /both ends are the same port/],
    ["leaf0,17,spine1,20", "plan-error", /row 50; a port of it has another cable in plan.csv row 3/],
    ["nobody,1,nowhere,1", "unknown-name", /row 50/],
    ["leaf0,,spine0,1", "ambiguous-name", /row 50; no port of "leaf0" is given/],
  ];
  for (const [row, kind, note] of cases) {
    const { kinds, own } = await checkPlans(twoLevels(), PLAN + row);
    assert.deepEqual(kinds, [kind], row);
    assert.match(own[0].links[0].note, note);
  }
  const besideError = await checkPlans(
    spoiled((fabric) => swap(fabric, "leaf0", 17, "leaf0", 19)),
    PLAN + "leaf0,17,spine1,20",
  );
  assert.deepEqual(besideError.kinds, ["wrong-port", "plan-error"]);
  const misspelt = await checkPlans(twoLevels(), PLAN.replace("leaf1,Port 3", "laef1,Port 3"));
  assert.deepEqual([misspelt.kinds, misspelt.own[0].links.length], [["unknown-name"], 1]);
  const twins = await checkPlans(
    spoiled((fabric) => sketchOf(fabric, "leaf1").name = "leaf0"),
    PLAN.replaceAll("leaf1", "leaf0"),
  );
  assert.deepEqual([twins.kinds, twins.unchecked.find(({ check }) => check === "plan").partial], [[
    "ambiguous-name",
  ], true]);
  const foreign = await checkPlans(twoLevels(), planOf(rails()));
  assert.deepEqual([foreign.kinds, foreign.verdict], [["foreign-plan"], "faulty"]);
});

Deno.test("swapped rails are put right at the host, and a host's name alone still finds its cables", async () => {
  const plan = planOf(rails());
  const { kinds, worklist: [task] } = await checkPlans(
    spoiled((fabric) => swap(fabric, "gpu2 mlx5_0", 1, "gpu2 mlx5_1", 1), rails()),
    plan,
  );
  assert.deepEqual([kinds, task.action, [task.device, task.to_device].sort()], [["swapped-cables"], "swap", [
    "gpu2 mlx5_0",
    "gpu2 mlx5_1",
  ]]);
  const lettered = plan.replace(/ mlx5_(\d),Port 1/g, (_, rail) => `,Slot ${"ABC"[rail]}`);
  for (
    const [spoil, expected] of [
      [() => {}, []],
      [(fabric) => move(fabric, "MF0;rail1:MQM8700/U1", 2, "MF0;rail1:MQM8700/U1", 5), ["wrong-port"]],
      [(fabric) => switchOff(fabric, "gpu2 mlx5_1"), ["missing-cable"]],
      [(fabric) => ["gpu2 mlx5_0", "gpu2 mlx5_1"].forEach((name) => switchOff(fabric, name)), [
        "missing-cable",
        "missing-cable",
      ]],
    ]
  ) {
    assert.deepEqual((await checkPlans(spoiled(spoil, rails()), lettered)).kinds, [
      ...expected,
      "ambiguous-name",
    ]);
    assert.deepEqual((await checkPlans(spoiled(spoil, rails()), plan)).kinds, expected);
  }
});

Deno.test("switches without names are known by their cables, or by the name map", async () => {
  const fabric = spoiled((fabric) => {
    swap(fabric, "leaf1", 17, "leaf1", 19);
    for (const node of fabric.nodes) if (node.kind === "Switch") node.name = "Quantum Mellanox Technologies";
  });
  const { kinds, own, worklist } = await checkPlans(fabric, PLAN);
  assert.deepEqual([kinds, own[1].nodes.length], [["swapped-cables", "factory-name"], 6]);
  assert.deepEqual(worklist.map(({ device, to_device }) => [device, to_device]), [["leaf1", "leaf1"]]);
  using scratch = new Scratch();
  const map = twoLevels().nodes.map(({ guid, name }) => `0x${guid.toString(16)} "${name}"\n`).join("");
  for (
    const plan of [PLAN, String(twoLevels()).replace(/"(leaf|spine)\d"/g, '"Quantum Mellanox Technologies"')]
  ) {
    assert.deepEqual((await checkPlans(fabric, plan, "--node-name-map", scratch.write("map", map))).kinds, [
      "swapped-cables",
    ]);
  }
  const renamed = await checkPlans(spoiled((fabric) => sketchOf(fabric, "spine1").name = "sp-b"), PLAN);
  assert.deepEqual([renamed.kinds, renamed.own[0].nodes[0].name], [["unknown-name"], "sp-b"]);
  const displaced = spoiled((fabric) => {
    swap(fabric, "leaf1", 3, "leaf1", 4);
    sketchOf(fabric, "host1-2").name = FACTORY;
  });
  assert.deepEqual((await checkPlans(displaced, PLAN)).kinds, ["swapped-cables"]);
});

Deno.test("the planes of an XDR cable are one cable", async () => {
  const fabric = Deno.readTextFileSync(`${ROOT}/fixtures/forms/xdr-planes.topo`);
  assert.deepEqual((await checkPlans(fabric, HEADER + "gpu01,mlx5_0,leaf-a,1\ngpu02,1,leaf-a,2")).kinds, []);
  const swapped = await checkPlans(fabric, HEADER + "gpu01,mlx5_0,leaf-a,2\ngpu02,mlx5_0,leaf-a,1");
  assert.deepEqual([swapped.kinds, swapped.own[0].links.length], [["swapped-cables"], 2]);
  const byLabel = HEADER + "gpu01,mlx5_0,leaf-a,sw1p1\ngpu02,mlx5_0,leaf-a,sw1p2";
  assert.deepEqual((await checkPlans(fabric, byLabel)).kinds, ["ambiguous-name"]);
  assert.deepEqual(
    (await checkPlans(fabric.replace(/^\[(\d)\]\t"H/gm, '[$1](sw1p$1pl3)\t"H'), byLabel)).kinds,
    [],
  );
});

Deno.test("what an earlier check has named, or could not see, is not reported again", async () => {
  using scratch = new Scratch();
  const plans = [await readPlan(scratch.write("plan.csv", PLAN))];
  const examine = (capture, more = {}) =>
    diagnosisOf(capture, { plans, only: ["silent", "links", "baseline", "plan"], ...more });
  const summary = ({ findings }) => findings.map(({ severity, kind }) => `${severity} ${kind}`);

  const silent = healthyCapture(spoiled((fabric) => switchOff(fabric, "leaf2")));
  const ports = ["spine0", "spine1"].flatMap((name) => [5, 6].map((number) => portOf(silent, name, number)));
  for (const port of ports) {
    port.info = PortInfo.encode({ state: PortState.Active, physicalState: PhysicalState.LinkUp });
  }
  silent.topology.gaps = ports.map(({ node, number }) => ({
    kind: "timeout",
    attribute: "NodeInfo",
    node,
    port: number,
    reason: "-",
  }));
  assert.deepEqual(summary(examine(silent)), ["critical silent-node"]);
  assert.match(examine(silent).unchecked.at(-1).reason, /^12 planned cables are in a part that was not seen/);

  const moved = healthyCapture(spoiled((fabric) => move(fabric, "leaf1", 3, "leaf1", 12)));
  unplug(portOf(moved, "leaf3", 17));
  const againstBoth = examine(moved, { baseline: healthyCapture() });
  assert.deepEqual(summary(againstBoth), ["warning lost-link", "warning moved-link"]);
  assert.ok(againstBoth.findings.every(({ evidence }) => /^By plan.csv row/.test(evidence.at(-1))));

  PortInfo.encode({ physicalState: PhysicalState.Disabled }, portOf(moved, "leaf3", 17).info);
  for (const end of portOf(moved, "leaf1", 12).ends) {
    PortInfo.encode({ state: PortState.Initialize }, end.info);
  }
  assert.deepEqual(summary(examine(moved)), [
    "critical link-not-active",
    "warning port-disabled",
    "warning wrong-port",
  ]);
});

Deno.test("whoever follows the worklist ends with the planned fabric", async () => {
  for (let seed = 1; seed <= 40; seed++) {
    const random = new Random(seed), fabric = twoLevels();
    const switches = fabric.nodes.filter(({ kind }) => kind === "Switch");
    const portWith = (hasCable) => {
      const node = random.pick(switches);
      const numbers = Array.from({ length: 24 }, (_, index) => index + 1);
      return [node.name, random.pick(numbers.filter((number) => node.cables.has(number) === hasCable))];
    };
    for (let faults = 1 + random.below(6); faults > 0; faults--) {
      const [a, b, free] = [portWith(true), portWith(true), portWith(false)];
      const { peer, port } = sketchOf(fabric, a[0]).cables.get(a[1]);
      const isOneCable = [a, [peer.name, port]].map(String).includes(String(b));
      random.pick([
        () => isOneCable || swap(fabric, ...a, ...b),
        () => move(fabric, ...a, ...free),
        () => pull(fabric, ...a),
        () => isOneCable || [move(fabric, ...a, ...free), move(fabric, ...b, ...a)],
      ])();
    }
    const { worklist, own } = await checkPlans(fabric, PLAN);
    assert.equal(own.length > 0, planOf(fabric) !== PLAN, `seed ${seed}`);
    const endsOf = (task) =>
      [[task.device, task.port], [task.to_device, task.to_port]].map((
        [name, port],
      ) => [name, Number(port.slice(5))]);
    const tasks = (action) => worklist.filter((task) => task.action.startsWith(action)).map(endsOf);
    for (const [from] of tasks("remove")) pull(fabric, ...from);
    for (const [from, to] of tasks("swap")) swap(fabric, ...from, ...to);
    const unplugged = new Map();
    for (const task of worklist.filter(({ action }) => action === "move")) {
      const [from, [name, port]] = endsOf(task);
      if (task.note.includes("Unplug that")) unplugged.set(String([name, port]), pull(fabric, name, port));
      assert.ok(!sketchOf(fabric, name).cables.has(port), `seed ${seed}`);
      fabric.cable(...unplugged.get(String(from)) ?? pull(fabric, ...from), sketchOf(fabric, name), port);
    }
    for (const [from, to] of tasks("connect")) {
      fabric.cable(sketchOf(fabric, from[0]), from[1], sketchOf(fabric, to[0]), to[1]);
    }
    assert.deepEqual(planOf(fabric).split("\n").sort(), PLAN.split("\n").sort(), `seed ${seed}`);
  }
});

Deno.test("the worklist has the plan's places and cable columns, and no formula", async () => {
  const plan = "Cable label,Rack,U,Switch,Port,Host,HCA,Rack,U,Length\n" +
    "=C1,R1,41,leaf0,1,host0-0,mlx5_0,R7,3,2m\nC2,,,leaf0,9,host0-1,mlx5_0,R7,5,3m\nC3,,,leaf0,10,@new,mlx5_0,R8,1,5m\n";
  const { worklist } = await checkPlans(spoiled((fabric) => move(fabric, "leaf0", 1, "leaf0", 11)), plan);
  assert.deepEqual(worklist.map(({ note: _, ...cells }) => Object.values(cells).join("|")), [
    "move|leaf0|port 11|R1|41||leaf0|port 1|R1|41||'=C1|2m|plan.csv row 2",
    "move|leaf0|port 2|R1|41||leaf0|port 9|R1|41||C2|3m|plan.csv row 3",
    "connect|leaf0|port 10|R1|41||'@new mlx5_0||R8|1||C3|5m|plan.csv row 4",
  ]);
});

Deno.test("mistakes on the command line are refused before anything is overwritten", async () => {
  using scratch = new Scratch();
  const plan = scratch.write("plan.csv", PLAN), saved = scratch.write("saved", String(twoLevels()));
  for (
    const [args, message] of [
      [["--only", "plan"], /needs --plan/],
      [["--worklist", `${scratch.path}/w.csv`], /needs --plan/],
      [["--plan", plan, "--worklist", `${scratch.path}/./plan.csv`], /is also an input of this run/],
      [["--plan", plan, "--worklist", scratch.write("other", String(twoLevels()))], /is a topology file/],
      [["--plan", plan, "--worklist", `${scratch.path}/w.csv`, "--skip", "plan"], /leaves out/],
      [["--plan", plan, "--plan-columns", "a,b"], /four columns/],
    ]
  ) {
    const { status, stderr } = await ibtool(["check", saved, ...args]);
    assert.equal(status, 2, args.join(" "));
    assert.match(stderr, message);
  }
  assert.deepEqual([plan, saved].map((path) => Deno.readTextFileSync(path)), [PLAN, String(twoLevels())]);
  assert.equal((await ibtool(["check", saved, "--plan", `${scratch.path}/none`])).status, 3);
});
