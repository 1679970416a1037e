import { NodeRecord } from "../../mad/attributes/records.ts";
import { SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { classIdOf } from "../../mad/wire/packet.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder, irregularFabric } from "../lab/fabrics.ts";
import { modelLab } from "../lab/model.ts";
import { ibtool, Scratch } from "../lab/process.ts";

const isForSa = ({ mad }) => classIdOf(mad) === SUBNET_ADMINISTRATION.id;

/** The model plays a live fabric. */
async function live(fabric, args, faults = {}) {
  const { wire } = modelLab(fabric, faults);
  const result = await ibtool(args, undefined, () => wire);
  return { result, sent: wire.sent };
}

/** Returns how many MADs it took with an SA. */
async function assertAsScan(fabric, args) {
  const { result, sent } = await live(fabric, args);
  assert.deepEqual(result, (await live(fabric, args, { drop: isForSa })).result, args.join(" "));
  return { ...result, mads: sent.length };
}

function site() {
  const fabric = new FabricBuilder();
  const head = fabric.add("Ca", "head mlx5_0", 1);
  const leaf = fabric.add("Switch", "MF0;leaf-1:MQM8700/U1", 40);
  const other = fabric.add("Switch", "storage", 8);
  fabric.cable(head, 1, leaf, 1);
  fabric.cable(other, 1, leaf, 2);
  const hosts = ["gpu1 mlx5_0", "gpu1 mlx5_1", "twin mlx5_0", "twin mlx5_0", "storage mlx5_7", "login"];
  hosts.forEach((name, index) => fabric.cable(fabric.add("Ca", name, 1), 1, leaf, index + 3));
  return fabric;
}

Deno.test("a name that the SA knows takes no scan, and gives what a scan gives", async () => {
  const names = [
    "gpu1 mlx5_1",
    "GPU1/mlx5_0",
    "login",
    "leaf-1",
    "leaf-1/17",
    "MF0;leaf-1:MQM8700/U1",
    "lid:4",
  ];
  for (const name of names) {
    const { status, mads } = await assertAsScan(site(), ["smpquery", "portinfo", name]);
    assert(status === 0 && mads <= 10, `${name}: status ${status}, ${mads} MADs`);
  }
});

Deno.test("an ambiguous or unknown name is refused as after a scan", async () => {
  for (const name of ["gpu1", "twin mlx5_0", "storage", "nobody mlx5_0", "leaf-1/77", "x".repeat(70)]) {
    const { status, stderr } = await assertAsScan(site(), ["smpquery", "nodeinfo", name]);
    assert(status !== 0 && /ambiguous|nothing that answers|has no/.test(stderr), `${name}: ${stderr}`);
  }
});

Deno.test("the name map counts, though the SA does not know it", async () => {
  using scratch = new Scratch();
  const fabric = site();
  const guid = fabric.nodes.at(-1).guid.toString(16);
  const map = scratch.write("map", `0x${guid} "gpu1.example.org mlx5_0"\n`);
  const query = (name) => assertAsScan(fabric, ["smpquery", "--node-name-map", map, "nodedesc", name]);
  assert.match((await query("gpu1 mlx5_0")).stderr, /ambiguous/);
  assert.equal((await query("GPU1.example.org/mlx5_0")).status, 0);
});

Deno.test("every name of an irregular fabric gives what a scan gives", async () => {
  const fabric = irregularFabric(3, 4, 12);
  for (const { name } of fabric.nodes) {
    for (const typed of [name, name.split(" ")[0], `${name}/2`]) {
      await assertAsScan(fabric, ["smpquery", "portinfo", typed]);
    }
  }
});

Deno.test("a record that is out of date is not believed", async () => {
  const { dataOffset, id } = SUBNET_ADMINISTRATION;
  const rewrite = (reply) => {
    if (classIdOf(reply) === id && reply.length > dataOffset) NodeRecord.fields.lid.set(reply, 5, dataOffset);
  };
  const { result } = await live(site(), ["smpquery", "nodedesc", "gpu1 mlx5_0"], { rewrite });
  assert.match(result.stdout, /gpu1 mlx5_0/);
});

Deno.test("a silent SA is asked once, and a command that writes does not ask it", async () => {
  const silent = await live(site(), ["smpquery", "nodedesc", "gpu1 mlx5_0"], { drop: isForSa });
  assert.equal(silent.sent.filter(isForSa).length, 1);
  const writing = await live(site(), ["ibportstate", "leaf-1/3", "disable"]);
  assert(writing.sent.length > 20);
  assert.equal(writing.sent.filter(isForSa).length, 0);
});
