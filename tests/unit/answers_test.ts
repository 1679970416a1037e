/** Answers of `impact`, `traffic` and `diff` that would mislead if they were given as usual. */
import { setPKeys } from "../../fabric/files/sample/configure.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { ibtool, Scratch } from "../lab/process.ts";

Deno.test("the loss of one plane of two halves the efficiency, and names that chip", async () => {
  using scratch = new Scratch();
  const fabric = new FabricBuilder();
  const hosts = [1, 2].map((host) => fabric.add("Ca", `gpu${host} mlx5_0`, 2));
  for (const plane of [1, 2]) {
    const chip = fabric.add("Switch", `MF0;xl:Q3400/U${plane}`, 8, { systemGuid: 0x1000n });
    hosts.forEach((host, place) => fabric.cable(host, plane, chip, place + 1, "1xXDR"));
  }
  const file = scratch.write("planes.topo", String(fabric));
  const { stdout } = await ibtool(["impact", "MF0;xl:Q3400/U1", "--fabric", file]);
  assert.match(stdout, /^Without MF0;xl:Q3400\/U1:/);
  assert.match(stdout, /ring falls from 100% to 50%, and alltoall falls from 100% to 50%/);
});

Deno.test("traffic names the hosts that partitions keep apart", async () => {
  using scratch = new Scratch();
  const capture = healthyCapture(twoLevels(2, 2, 3));
  for (const port of portOf(capture, "host1-1").ends) setPKeys(capture.attributes, port, [0x8010]);
  const file = scratch.write("tenants.snapshot", await encodeSnapshot(capture));
  const textFor = async (hosts) =>
    (await ibtool(["traffic", "ring", "--hosts", hosts, "--fabric", file])).stdout;
  assert.match(await textFor("host0-[1-2],host1-1"), /host0-\[1-2\] and host1-1 share no partition/);
  assert.doesNotMatch(await textFor("host0-[1-2],host1-2"), /partition/);
});

Deno.test("diff refuses anonymized snapshots with different secrets", async () => {
  using scratch = new Scratch();
  const anonymized = async (name, secret) => {
    const file = `${scratch.write(name, "")}.snapshot`;
    const secretFile = scratch.write(`${name}.secret`, secret.repeat(32));
    await ibtool(["snapshot", file, "--fabric", "sample", "--anonymize", "--secret-file", secretFile]);
    return file;
  };
  const first = await anonymized("first", "a");
  assert.equal((await ibtool(["diff", first, await anonymized("same", "a")])).stdout, "No differences.\n");
  const { status, stderr } = await ibtool(["diff", first, await anonymized("other", "b")]);
  assert.equal(status, 1);
  assert.match(stderr, /same --secret-file/);
});
