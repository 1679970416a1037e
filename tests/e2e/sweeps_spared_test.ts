import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { BINARY, ROOT, run, Scratch } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

function oneSwitch(hosts) {
  const fabric = new FabricBuilder();
  const adapters = hosts.map((name) => fabric.add("Ca", name, 1));
  const leaf = fabric.add("Switch", "MF0;leaf-1:MQM8700/U1", 40);
  adapters.forEach((adapter, index) => fabric.cable(adapter, 1, leaf, index + 1));
  return String(fabric);
}

Deno.test("OpenSM is asked for a description, and a table that ibsim cuts is not taken for whole", async () => {
  const hosts = ["gpu1 mlx5_0", "gpu1 mlx5_1", "twin mlx5_0", "twin mlx5_0", "login", "io", "io mlx5_1"];
  await using simulator = await Simulator.start(oneSwitch(hosts));
  const ours = (...args) => simulator.run([...BINARY, ...args], { wire: {} });
  for (const name of ["gpu1 mlx5_1", "login", "MF0;leaf-1:MQM8700/U1"]) {
    assert((await ours("smpquery", "nodedesc", name)).stdout.includes(name));
    assert.equal((await ours("perfquery", name)).status, 0);
    assert(simulator.wireStatistics.mads <= 20, `${name}: ${simulator.wireStatistics.mads} MADs`);
  }
  for (const name of ["gpu1", "twin mlx5_0", "io"]) {
    assert.match((await ours("perfquery", name)).stderr, /is ambiguous/, name);
  }
  assert.match((await ours("perfquery", "leaf-1/3")).stdout, /port 3/);
});

Deno.test("Slurm's tasks, prologs and epilogs check a job once each", async () => {
  using scratch = new Scratch();
  // The job's last node is not in the fabric, which is a fault.
  const file = scratch.write("fabric.topo", oneSwitch(["n1 mlx5_0", "n2 mlx5_0"]));
  const check = `${BINARY[0]} check --job --json --fabric ${file}`;
  const script = scratch.write(
    "script",
    `#!/bin/sh\n${check} >${scratch.path}/$SLURM_SCRIPT_CONTEXT.$SLURMD_NODENAME 2>&1\nexit 0\n`,
  );
  Deno.chmodSync(script, 0o755);
  const job =
    `srun -N3 -n6 -O ${check}; status=$?; while squeue -h | grep -q .; do sleep 0.1; done; exit $status`;
  const { status, stdout, stderr } = await run(
    [`${ROOT}/tests/lab/with-slurm`, "n[1-3]", `Prolog=${script}`, `Epilog=${script}`, "--", "sh", "-c", job],
    { cwd: scratch.path },
  );
  assert.equal(status, 1, stderr);
  assert.match(JSON.stringify(JSON.parse(stdout).findings), /n3/);
  assert.equal(stderr.match(/task 0 does it for the whole job/g).length, 5);
  for (const context of ["prolog_slurmd", "epilog_slurmd"]) {
    const output = (node) => Deno.readTextFileSync(`${scratch.path}/${context}.${node}`);
    assert.deepEqual(JSON.parse(output("n1")).findings, JSON.parse(stdout).findings);
    for (const node of ["n2", "n3"]) assert.match(output(node), /n1 does it for the whole job/);
  }
});
