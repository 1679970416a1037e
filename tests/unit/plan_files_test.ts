// Plans as people save them.
import { gzipSync } from "node:zlib";
import { readPlan } from "../../fabric/plan/read_plan.ts";
import { assert } from "../lab/assert.ts";
import { ROOT, Scratch } from "../lab/process.ts";

const WORKBOOK = `${ROOT}/fixtures/forms/plan.xlsx`;
const ROWS = "gpu01,mlx5_0,leaf-1,1\ngpu01,mlx5_1,leaf-2,1\n";
const CLEAN = "StartDevice,StartPort,EndDevice,EndPort\n" + ROWS;
const CABLES = ["gpu01 mlx5_0 - leaf-1 1", "gpu01 mlx5_1 - leaf-2 1"];

async function planOf(content, options) {
  using scratch = new Scratch();
  return await readPlan(scratch.write("plan", content), options);
}

const cablesOf = ({ cables }) =>
  cables.map(({ ends }) => ends.map(({ device, port }) => `${device} ${port}`.trim()).join(" - "));

Deno.test("a table gives the same cables however it was saved", async () => {
  for (
    const variant of [
      "\ufeff" + CLEAN.replaceAll("\n", "\r\n"),
      CLEAN.replaceAll("\n", "\r"),
      "sep=;\n" + CLEAN.replaceAll(",", ";"),
      CLEAN.replaceAll(",", "\t"),
      CLEAN.replace(/[^,\n]+/g, ' "$&"'),
      CLEAN.replace(/[^,\n]+/g, "\u00a0$& "),
      "Hall 2, row C\n\nFrom:,Ann,,\n" + CLEAN.replaceAll("\n", "\n,,,\n\n") +
      "Total,,,2\n# checked, twice, by Bo, 1\n",
      CLEAN.replace(/^(?=.)/gm, ",,"),
      CLEAN.replace("\n", "\n,,,(number)\n"),
      CLEAN.replace("\ngpu01,mlx5_1", "\nRack 2,,,\nStartDevice,StartPort,EndDevice,EndPort$&"),
      CLEAN.replace("gpu01,mlx5_1", ",mlx5_1"),
      "Source,,Destination,\nName,Port,Name,Port\n" + ROWS,
      "Host,HCA,Switch,Port\ngpu01,mlx5_0,leaf-1,1\nSource port,Source,Target port,Target\nmlx5_1,gpu01,1,leaf-2\n",
      gzipSync(CLEAN),
    ]
  ) assert.deepEqual(cablesOf(await planOf(variant)), CABLES, JSON.stringify(variant));
});

Deno.test("the usual headings are recognized", async () => {
  for (
    const headings of [
      "#Fields:StartDevice,StartPort,EndDevice,EndPort",
      "src_host,src_port,dst_switch,dst_port",
      "srcdevice,srcport,dstdevice,dstport",
      "A-End Device,A-End Port,Z-End Device,Z-End Port",
      "Device A,Port A,Device B,Port B",
      "Device1,Port1,Device2,Port2",
      "From,From Port,To,To Port",
      "Device,Port,Device,Port",
      "HOSTNAME,NIC,Leaf Switch,Leaf Port #",
      "Server,Server interface,Switch name,Switch port (cage)",
      "Local device,Local port,Remote device,Remote port",
      "Node Description,Port Number,Peer Node,Peer Port",
    ]
  ) assert.deepEqual(cablesOf(await planOf(`${headings}\n${ROWS}`)), CABLES, headings);
  for (
    const [table, cable] of [
      ["Port,Device,Port,Device\n1,a1,2,b1", "a1 1 - b1 2"],
      ["Host,Switch,Port\na1,b1,2", "a1 - b1 2"],
      ["Switch,Port,Host\na1,2,b1", "a1 2 - b1"],
      ["Host,Switch,Switch port,Host port\na1,b1,2,1", "a1 1 - b1 2"],
      ["Name,Host,HCA,Port,Switch,Port\nc,a1,mlx5_0,2,b1,3", "a1 mlx5_0/2 - b1 3"],
      ["From,To\na1:1,b1:2", "a1:1 - b1:2"],
      ["Device,Port,Device,Port\nServer 1,Port 1,Switch 2,Port 2", "Server 1 Port 1 - Switch 2 Port 2"],
    ]
  ) assert.deepEqual(cablesOf(await planOf(table)), [cable], table);
});

Deno.test("columns can be named by heading or by letter", async () => {
  const german = "Gerät;Anschluss;Gerät;Anschluss\n" + ROWS.replaceAll(",", ";");
  await assert.rejects(planOf(german), /no table with headings/);
  assert.deepEqual(
    cablesOf(await planOf(german, { columns: [["gerät", "Anschluss", "Gerät", "Anschluss"]] })),
    CABLES,
  );
  for (const table of [german, ROWS]) {
    assert.deepEqual(cablesOf(await planOf(table, { columns: [["A", "B", "C", "D"]] })), CABLES);
  }
  await assert.rejects(
    planOf(CLEAN, { columns: [["Host", "", "Switch", "Port"]] }),
    /no row with the headings Host/,
  );
});

Deno.test("a workbook gives the cables of each sheet, through titles and merged cells", async () => {
  const plan = await readPlan(WORKBOOK);
  assert.deepEqual(cablesOf(plan), [
    "leaf-1 1 - head-01 mlx5_0",
    "leaf-1 3 - gpu-01 mlx5_0",
    "leaf-1 2 - gpu-05 mlx5_0",
    "LEAF-2 1 - head-02 1",
    "leaf-1 13 - spine-1 1",
    "leaf-1 37273 - spine-2 1",
  ]);
  const { row, ends, details } = plan.cables[2];
  assert.deepEqual([row, ends.map(({ rack }) => rack), [...details]], ['plan.xlsx sheet "Hosts" row 7', [
    "R1",
    "R8",
  ], [["Cable ID", "C3"]]]);
  assert.equal((await readPlan(WORKBOOK, { sheets: ["uplinks"] })).cables.length, 2);
  await assert.rejects(
    readPlan(WORKBOOK, { sheets: ["Pod 9"] }),
    /no sheet "Pod 9"; it has "Read me", "Hosts"/,
  );
});

Deno.test("what is no plan is refused with the cause", async () => {
  for (
    const [content, message] of [
      ["", /holds no fabric, and no table/],
      [CLEAN.split("\n")[0], /lists no cable/],
      [CLEAN.replace("gpu01,mlx5_1", '"gpu01,mlx5_1'), /row 3: a quote is not closed/],
      [Deno.readFileSync(WORKBOOK).subarray(0, 2000), /not a usable xlsx workbook/],
      [Uint8Array.of(0xd0, 0xcf, 0x11, 0xe0, 0), /old or encrypted Office file/],
      [Uint8Array.of(0xff, 0xfe, 65, 0), /UTF-16/],
    ]
  ) await assert.rejects(planOf(content), message);
});
