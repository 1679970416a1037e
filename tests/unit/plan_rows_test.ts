// Plans as sites keep them: each row is used or accounted for, and no cable is moved on a guess.
import { strToU8, unzipSync, zipSync } from "fflate/browser";
import { gzipSync } from "node:zlib";
import { readPlan } from "../../fabric/plan/read_plan.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { checkPlans, move, swap, switchOff } from "../lab/plans.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const FOLDER = `${ROOT}/fixtures/plans`;
const fixture = (name) => Deno.readTextFileSync(`${FOLDER}/${name}`);
const TWO_RAILS = fixture("two-rails.topo");
const FACTORY = "MT4123 ConnectX6 Mellanox Technologies";
const ONLY = ["--only", "plan"];
const actionsOf = ({ worklist }) => worklist.map(({ action }) => action);

async function checkSample(path, ...more) {
  using scratch = new Scratch();
  const worklist = scratch.write("work.csv", "");
  const run = await ibtool(["check", "sample", ...ONLY, "--plan", path, "--worklist", worklist, ...more]);
  return { ...run, tasks: Deno.readTextFileSync(worklist).trim().split(/\r?\n/).slice(1) };
}

/** A workbook that has these rows under the headings and one good row. */
function workbookWith(rows) {
  const parts = unzipSync(Deno.readFileSync(`${FOLDER}/hidden-sheet.xlsx`));
  const sheet = new TextDecoder().decode(parts["xl/worksheets/sheet1.xml"]);
  parts["xl/worksheets/sheet1.xml"] = strToU8(sheet.replace("</sheetData>", rows + "$&"));
  return zipSync(parts, { level: 1 });
}

async function read(content) {
  using scratch = new Scratch();
  return await readPlan(scratch.write("plan", content));
}

/** The hosts g1 to g4, with each of these adapters on a switch of its own, `railN`. */
function rails(adapters) {
  const fabric = new FabricBuilder(), top = fabric.add("Switch", "top", 8);
  for (const [rail, adapter] of adapters.entries()) {
    const leaf = fabric.add("Switch", `rail${rail}`, 8);
    fabric.cable(leaf, 8, top, rail + 1);
    for (const host of [1, 2, 3, 4]) fabric.cable(fabric.add("Ca", `g${host} ${adapter}`, 1), 1, leaf, host);
  }
  return fabric;
}

function railPlan(ports) {
  const rows = [1, 2, 3, 4].flatMap((host) =>
    ports.map((port, rail) => `g${host},${port},rail${rail},${host}\n`)
  );
  return "Host,HCA,Switch,Port\n" + rows.join("");
}

Deno.test("the plans of NetBox, the Cable Validation Tool and ibdm each show the one swap", async () => {
  const imported = fixture("netbox-import.csv");
  const cables = imported.trim().split("\n").slice(1).map((line) => line.split(","));
  const plans = [
    ...["netbox-import.csv", "protocols.csv", "hca-numbers.csv", "ibdm.topo"].map(fixture),
    imported.replaceAll("rail-0", "0x0002c90400000100"),
    fixture("ibdm.topo").replaceAll("MQM9700 rail-1", "DEV0 S0002c90400000200").replace(/ P(?=\d)/g, " U1/P"),
    imported.replaceAll("side_", "termination_"),
    imported + "g01,dcim.powerport,PS-A,pdu-1,dcim.poweroutlet,7,connected\n" +
    "g09,dcim.interface,mlx5_0,rail-0,dcim.interface,1/9/1,decommissioning\n",
    "ID,Label,Termination A,Termination B,Device A,Device B,Rack A,Rack B,Status,Type,Description\n" +
    cables.map(([a, , aPort, b, , bPort], id) => `${id},,${aPort},${bPort},${a},${b},R1,R9,Connected,AOC,\n`)
      .join("") +
    "9,,lan1,7,g01,oob-1,R1,R9,Connected,CAT6,\n10,,eno1,Ethernet1/8,g02,oob-1,R1,R9,Planned,,\n",
    "ID,Side A,Termination A,Side B,Termination B\n" +
    cables.map(([a, , aPort, b, , bPort], id) => `${id},${a},${aPort},${b},${bPort}\n`).join(""),
    fixture("ibdm.topo").replace(/mlx5_(\d)/g, (_, index) => `U${Number(index) + 1}`).replaceAll(
      "-4x-100G->",
      "->",
    )
      .replace("rail-0\n", "rail-0 CFG: main=4x # first rail\n").replaceAll("\n", "\r\n"),
  ];
  for (const plan of plans) {
    const { kinds, worklist } = await checkPlans(TWO_RAILS, plan, ...ONLY);
    assert.deepEqual(kinds, ["swapped-cables"], plan);
    assert.deepEqual(worklist.map(({ device, to_device }) => [device, to_device]), [[
      "g03 mlx5_0",
      "g03 mlx5_1",
    ]]);
  }
});

Deno.test("rows of other networks, notes and hidden sheets are left out, and counted", async () => {
  using scratch = new Scratch();
  const plan = scratch.write("plan.csv", fixture("protocols.csv") + ",Hall 2,,,\n");
  const { stdout } = await ibtool(["check", `${FOLDER}/two-rails.topo`, "--plan", plan]);
  assert.match(stdout, /2 rows of the plan with Ethernet cables \(plan.csv row 10 and 1 more\)/);
  assert.match(stdout, /1 row of the plan with titles, totals or notes \(plan.csv row 12\)/);
  const hidden = await checkSample(`${FOLDER}/hidden-sheet.xlsx`);
  assert.deepEqual([hidden.status, hidden.tasks], [0, []]);
  assert.match(hidden.stdout, /the hidden sheet "old"/);
  const chosen = await checkSample(`${FOLDER}/hidden-sheet.xlsx`, "--plan-sheet", "old");
  assert.match(chosen.tasks.join(), /^move,/);
});

Deno.test("a row that cannot be read is named, and the worklist only has it corrected", async () => {
  for (const name of ["error-cell.xlsx", "mixed-separators.csv"]) {
    const { status, stdout, tasks } = await checkSample(`${FOLDER}/${name}`);
    assert.equal(status, 1);
    assert.match(stdout, /2 rows of the plan could not be read.*row 3.*row 4.*Correct the plan/s);
    assert.deepEqual(tasks.map((task) => task.replace(/,.* row/, "")), ["correct plan 3", "correct plan 4"]);
  }
  const adapters = ["mlx5_0"], plan = railPlan(adapters);
  for (
    const row of [
      "#N/A,mlx5_0,rail0,4",
      "g4,mlx5_0,#BEZUG!,4",
      "g4,mlx5_0,rail0,TBD",
      "g4,mlx5_0,,4",
      "g4;mlx5_0,rail0,4",
      "g4|mlx5_0|rail0|4",
    ]
  ) {
    const outcome = await checkPlans(rails(adapters), plan.replace("g4,mlx5_0,rail0,4", row), ...ONLY);
    assert.deepEqual([outcome.kinds, actionsOf(outcome)], [["plan-error"], ["correct plan"]], row);
    assert.equal(outcome.worklist[0].plan_row, "plan.csv row 5");
  }
  const sorted = await read("Hall 2,1 May\ng0,mlx5_0,rail0,9\n" + plan);
  assert.deepEqual(sorted.unread, [{ row: "plan row 2", reason: "it is above the headings" }]);
  const damaged = await read(
    fixture("ibdm.topo").replace("MQM9700 rail-1\n", "rail-1\n").replace(" g02", ""),
  );
  assert.deepEqual([damaged.cables.length, damaged.unread.length], [4, 7]);
  const panel = await read(
    fixture("netbox-import.csv") + "g05,dcim.interface,mlx5_0,pp-1,dcim.frontport,1,\n",
  );
  assert.match(panel.unread[0].reason, /patch panel/);
});

Deno.test("a workbook's cells need no references, and a formula without a value is no empty cell", async () => {
  const { cables } = await readPlan(`${FOLDER}/no-cell-references.xlsx`);
  assert.deepEqual(cables.map(({ ends }) => ends[1].port), ["3", "2", "2", "9"]);
  const text = (runs) => `<c t="inlineStr"><is>${runs}</is></c>`;
  const host = text("<r><t>a&amp;</t></r><r><t>b</t></r><rPh><t>guide</t></rPh>");
  const plan = await read(workbookWith(
    `<row>${host}<c/>${text("<t>s</t>")}<c><f>1+1</f><v>2.0</v></c></row>` +
      `<row>${host}<c/>${text("<t>s</t>")}<c><f>1+2</f><v/></c></row>`,
  ));
  assert.deepEqual(plan.cables[1].ends.map(({ device, port }) => [device, port]), [["a&b", ""], ["s", "2"]]);
  assert.match(plan.unread[0].row, /row 4$/);
});

Deno.test("a plan of which much could not be used is never passed", async () => {
  const adapters = ["mlx5_0", "mlx5_1"], plan = railPlan(adapters);
  const unnamed = rails(adapters);
  for (const node of unnamed.nodes) {
    node.name = node.name.replace(/^g[12] .*/, FACTORY);
  }
  for (
    const [fabric, table, verdict] of [
      [rails(adapters), plan, "sound"],
      [rails(adapters), plan.replace("HCA", "Karte"), "faulty"],
      [rails(adapters), plan + "g5 mlx5_0 rail0 5\n".repeat(9), "faulty"],
      [unnamed, plan, "faulty"],
    ]
  ) assert.equal((await checkPlans(fabric, table, ...ONLY)).verdict, verdict, table);
  const { status, stderr } = await checkSample(`${FOLDER}/windows-1252.csv`);
  assert.equal(status, 3);
  assert.match(stderr, /windows-1252.csv is not UTF-8 text; save it as UTF-8/);
  assert.match(
    (await checkSample(`${ROOT}/fixtures/names.map`)).stderr,
    /name its columns with --plan-columns/,
  );
});

Deno.test("the GUIDs of a fabric file or its export tell apart the adapters that have no names", async () => {
  const fabric = rails(["mlx5_0"]);
  for (const node of fabric.nodes) node.name = node.name.replace(/^g.*/, FACTORY);
  using scratch = new Scratch();
  const saved = String(fabric);
  const exported = await ibtool(["export", "csv", "--fabric", scratch.write("saved", saved)]);
  swap(fabric, "rail0", 1, "rail0", 2);
  for (const plan of [saved, exported.stdout]) {
    assert.deepEqual((await checkPlans(saved, plan, ...ONLY)).kinds, []);
    assert.deepEqual((await checkPlans(fabric, plan, ...ONLY)).kinds, ["swapped-cables"]);
  }
});

Deno.test("numbered adapters are found where most hosts bear the numbering out", async () => {
  for (
    const [adapters, ports] of [
      [["mlx5_0", "mlx5_1", "mlx5_2"], ["1", "2", "3"]],
      [["mlx5_0", "mlx5_4", "mlx5_10"], ["HCA 1", "HCA 2", "HCA 3"]],
      [["mlx5_0", "mlx5_1", "mlx5_2"], ["ib0", "ib1", "ib2"]],
      [["mlx5_0", "mlx5_1", "mlx5_2"], ["1", "2"]],
    ]
  ) {
    const fabric = rails(adapters), plan = railPlan(ports);
    assert.deepEqual((await checkPlans(fabric, plan, ...ONLY)).kinds, [], ports);
    // From two hosts of four on, the site may just count in another order.
    for (const host of [1, 2, 3, 4]) {
      swap(fabric, "rail0", host, "rail1", host);
      const outcome = await checkPlans(fabric, plan, ...ONLY);
      assert.deepEqual([outcome.verdict, actionsOf(outcome)], ["faulty", host === 1 ? ["swap"] : []], ports);
    }
  }
});

Deno.test("another rail's cable is not moved to where an adapter is missing", async () => {
  for (const [ports, count] of [[["1"], 2], [["1"], 3], [["Slot A"], 3]]) {
    const fabric = rails(["mlx5_0", "mlx5_1", "mlx5_2"].slice(0, count));
    switchOff(fabric, "g2 mlx5_0");
    const outcome = await checkPlans(fabric, railPlan(ports), ...ONLY);
    assert.deepEqual(outcome.worklist.map(({ plan_row }) => plan_row), ["plan.csv row 3"]);
    assert.ok(!actionsOf(outcome).includes("move"));
  }
});

Deno.test("a move into a port that is taken says so, and comes after the move that frees it", async () => {
  const plan = railPlan(["mlx5_0"]), fabric = rails(["mlx5_0"]);
  const steps = ({ worklist }) => worklist.map(({ port, to_port }) => `${port} > ${to_port}`);
  for (const port of [3, 2, 1]) move(fabric, "rail0", port, "rail0", port === 3 ? 5 : port + 1);
  const chain = await checkPlans(fabric, plan, ...ONLY);
  assert.deepEqual(steps(chain), ["port 2 > port 1", "port 3 > port 2", "port 5 > port 3"]);
  assert.match(
    chain.worklist[1].note,
    /"rail0" port 2 is taken by the cable from "g1 mlx5_0" port 1\. A row above/,
  );
  assert.match(chain.own[1].action, /taken by the cable from "g1 mlx5_0"/);
  move(fabric, "rail0", 5, "rail0", 1);
  const ring = await checkPlans(fabric, plan, ...ONLY);
  assert.deepEqual(steps(ring), ["port 3 > port 2", "port 1 > port 3", "port 2 > port 1"]);
  assert.deepEqual(ring.worklist.map(({ note }) => /Unplug that|A row above/.exec(note)[0]), [
    "Unplug that",
    "A row above",
    "A row above",
  ]);
  const blocked = await checkPlans(fabric, plan.replace("g1,", "#REF!,"), ...ONLY);
  assert.match(blocked.worklist[0].note, /No row frees it/);
});

Deno.test("a plan is limited by what it would build", async () => {
  const head = "Host,HCA,Switch,Port\ngpu-01,mlx5_0,leaf-1,2\n";
  const lastColumn = '<c r="XFD1"><v>1</v></c>';
  assert.equal((await read(workbookWith(`<row r="1048576">${lastColumn}</row>`))).cables.length, 1);
  assert.equal((await read(head + ",,,\n".repeat(600_000))).cables.length, 1);
  for (
    const [content, message] of [
      [Deno.readFileSync(`${FOLDER}/far-row.xlsx`), /it has a row 999999999/],
      [workbookWith(`<row>${lastColumn}</row>`.repeat(400)), /limit of 5000000 cells/],
      [head + "a,\n".repeat(500_000), /limit of 500000 rows/],
      [gzipSync(head + "\n".repeat(9 << 20)), /limit of 8000000 lines/],
      [gzipSync(head + ",".repeat(65 << 20), { level: 1 }), /limit of 64 MiB/],
    ]
  ) await assert.rejects(read(content), message);
});
