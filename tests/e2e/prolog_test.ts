/** The shipped prolog on made-up hosts, with programs in place of `scontrol` and `logger` that print what they are told. */
import { assert } from "../lab/assert.ts";
import { card, changed, ib, MadeUpHost, times, UNPLUGGED } from "../lab/hosts.ts";
import { BINARY, ROOT, run, Scratch } from "../lab/process.ts";

const DESIGN = { cards: times(2, () => card("A", [ib()])) };

async function prolog(design, stateIn) {
  using scratch = new Scratch();
  using host = new MadeUpHost(design);
  const programs = {
    ibtool: `exec unshare -m sh -c 'mount --bind "$0" /sys && exec "$@"' ${host.sys} ${BINARY[0]} "$@"`,
    scontrol: 'echo scontrol "$@"',
    logger: 'echo logger "$@"',
  };
  for (const [name, text] of Object.entries(programs)) {
    Deno.chmodSync(scratch.write(`bin/${name}`, `#!/bin/sh\n${text}\n`), 0o755);
  }
  const env = { PATH: `${scratch.path}/bin`, STATE: stateIn(scratch), SLURMD_NODENAME: "gpu1" };
  return await run([`${ROOT}/packaging/ibtool-prolog`], { env });
}

Deno.test("a state file that cannot be read or written drains no healthy node, and saves no unfit one", async () => {
  for (const stateIn of [(scratch) => scratch.write("state", "{"), ({ path }) => `${path}/absent/state`]) {
    const healthy = await prolog(DESIGN, stateIn);
    assert.equal(healthy.status, 0);
    assert.match(healthy.stdout, /^logger .*No verdict: .*\n$/);
    const unfit = await prolog(changed(DESIGN, { ports: { 1: UNPLUGGED } }), stateIn);
    assert.equal(unfit.status, 1);
    assert.match(unfit.stdout, /^scontrol .*DRAIN Reason=ibtool: CRITICAL mlx5_1 port 1 is down/m);
  }
});

Deno.test("a node without any port is drained", async () => {
  const { status, stdout } = await prolog({ cards: [] }, ({ path }) => `${path}/state`);
  assert.equal(status, 1);
  assert.match(stdout, /^scontrol .*DRAIN Reason=ibtool: No verdict/m);
});
