/** The shipped prolog, `compare-hosts` and the exported topology, under a real Slurm whose nodes have made-up sysfs trees. */
import { assert } from "../lab/assert.ts";
import { card, changed, MadeUpHost, roce, times, UNPLUGGED } from "../lab/hosts.ts";
import { BINARY, mustRun, ROOT, Scratch } from "../lab/process.ts";

const DESIGN = { cards: times(2, (index) => card("A", [roce(index, { tos: 106 })])) };
/** The rest of the sample fabric's hosts, which need not run. */
const OTHER_NODES = "NodeName=gpu-[05-20],head-[01-02],store-[01-02] NodeAddr=127.0.0.[101-120] State=FUTURE";

Deno.test("Slurm", async (test) => {
  using scratch = new Scratch();
  using usual = new MadeUpHost(DESIGN);
  using odd = new MadeUpHost(changed(DESIGN, { ports: { 0: { mtu: 1500 }, 1: { mtu: 1500 } } }));
  using unfit = new MadeUpHost(changed(DESIGN, { ports: { 1: UNPLUGGED } }));
  const nodes = { "gpu-01": usual, "gpu-02": odd, "gpu-03": usual, "gpu-04": unfit };
  for (const [name, { sys }] of Object.entries(nodes)) Deno.symlinkSync(sys, `${scratch.path}/${name}`);
  const script = (name, text) => {
    Deno.chmodSync(scratch.write(name, `#!/bin/sh\n${text}\n`), 0o755);
    return `${scratch.path}/${name}`;
  };
  script(
    "bin/ibtool",
    `exec unshare -m sh -c 'mount --bind "$0" /sys && exec "$@"' ${scratch.path}/$SLURMD_NODENAME ${
      BINARY[0]
    } "$@"`,
  );
  const prolog = script(
    "prolog",
    `PATH=${scratch.path}/bin STATE=${scratch.path}/$SLURMD_NODENAME.state OPTIONS='--expect mlx5_[0-1]=400' exec ${ROOT}/packaging/ibtool-prolog`,
  );
  await mustRun([...BINARY, "export", "slurm", "topology.conf", "--fabric", "sample"], { cwd: scratch.path });
  const exported = Deno.readTextFileSync(`${scratch.path}/topology.conf`).match(/^SwitchName=.*/gm);
  const jobs = script(
    "jobs",
    `
    scontrol show topology >topology
    srun -l -w 'gpu-[01-03]' -N 3 bin/ibtool check --local --json 2>&1 | ${
      BINARY[0]
    } compare-hosts --hosts 'gpu-[01-04]' >compared
    timeout 60 srun -w gpu-04 touch ran
    sinfo -h -N -n 'gpu-[01-04]' -o '%N %t %E' >states`,
  );
  await mustRun(
    [`${ROOT}/tests/lab/with-slurm`, "gpu-[01-04]", `Prolog=${prolog}`, OTHER_NODES, "--", jobs],
    {
      cwd: scratch.path,
      timeoutMs: 180_000,
    },
  );
  const read = (name) => Deno.readTextFileSync(`${scratch.path}/${name}`);

  await test.step("the prolog drains the unfit node, with the fault as its reason, and no other", () => {
    const states = read("states").trim().split("\n");
    assert.match(states.pop(), /^gpu-04 dr\w+ ibtool: CRITICAL mlx5_1 port 1 is down \(DOWN\/Disabled\)$/);
    assert.deepEqual(states, ["gpu-01 idle none", "gpu-02 idle none", "gpu-03 idle none"]);
    assert.throws(() => read("ran"), Deno.errors.NotFound);
  });

  await test.step("srun and compare-hosts name the odd node", () => {
    assert.match(read("compared"), /^gpu-\[01-03\] \(3 hosts\)/);
    assert.match(read("compared"), /^WARNING gpu-02: MTU 1500 on mlx5_\[0-1\], where 2 peers have 9000$/m);
    assert.match(read("compared"), /^No answer from gpu-04: it printed nothing$/m);
  });

  await test.step("slurmctld loads the exported topology", () => {
    const switchesIn = (lines) =>
      lines.map((
        line,
      ) => [/^SwitchName=\S+/.exec(line)[0], (/Switches=\S+/.exec(line) ?? /Nodes=\S+/.exec(line))[0]]);
    assert.equal(exported.length, 5);
    assert.deepEqual(switchesIn(read("topology").trim().split("\n")), switchesIn(exported));
  });
});
