/** The binary in a root that has the glibc of RHEL 8, and neither libibumad nor libmnl. */
import { assert } from "../lab/assert.ts";
import { testTool } from "../lab/classic_tools.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { machineOn, modelOf } from "../lab/modelled_machine.ts";
import { BINARY, mustRun, ROOT, run } from "../lab/process.ts";

/**
 * The mount is in a namespace of its own, and so ends with the program. The variables that follow are for the root's
 * loader: this machine's loader, which starts chroot, finds no /fake.so, and goes on.
 */
const IN_ROOT =
  'mount --rbind /proc proc && FAKE_ROOT= LD_PRELOAD=/fake.so LD_DEBUG=bindings exec chroot . "$@"';

/** Matches the loader's word that a library in memory has bound a function of the root's libc. */
const carriedCall = (name) =>
  new RegExp(`binding file /proc/self/fd/\\d+ .* to /lib64/libc.so.6 .*\`${name}'`);

Deno.test("the binary and its carried libraries work on glibc 2.28", async () => {
  const fabric = new FabricBuilder();
  fabric.cable(fabric.add("Ca", "head", 1), 1, fabric.add("Switch", "leaf", 4), 1);
  using machine = await machineOn(modelOf(fabric));
  const root = machine.scratch.path;
  const sysroot = `${testTool("sysroot_linux-64-2.28")}/x86_64-conda-linux-gnu/sysroot`;
  await mustRun(["cp", "-a", `${sysroot}/lib64`, ...BINARY, root]);
  // Debian's libgcc_s needs Debian's glibc.
  await mustRun(["cp", `${testTool("rdma-core-65.0")}/lib/libgcc_s.so.1`, `${root}/lib64`]);
  Deno.mkdirSync(`${root}/proc`);
  await mustRun([
    ...["gcc", `--sysroot=${sysroot}`, `-L${sysroot}/usr/lib64`, "-shared", "-fPIC"],
    ...["-o", `${root}/fake.so`, `${ROOT}/tests/lab/fake_sysfs.c`, "-ldl"],
  ]);
  const inRoot = (...command) =>
    run(["unshare", "--map-root-user", "--mount", "sh", "-c", IN_ROOT, "sh", ...command], {
      cwd: root,
      env: { PATH: "/usr/bin:/usr/sbin" },
    });
  assert.match((await inRoot("/lib64/libc.so.6")).stdout, /version 2\.28/);

  const scan = await inRoot("/ibtool", "iblinkinfo");
  assert.deepEqual([scan.status, scan.stdout], [0, (await machine.run([...BINARY, "iblinkinfo"])).stdout]);
  assert.match(scan.stdout, /Active.*"leaf"/);
  assert.match(scan.stderr, carriedCall("strtoul"));

  // Whether the kernel then grants an RDMA netlink socket depends on the machine.
  const rdma = await inRoot("/ibtool", "rdma", "dev");
  assert.match(rdma.stderr, carriedCall("socket"));
  assert.doesNotMatch(rdma.stderr, /cannot load|internal error/);

  const check = await inRoot("/ibtool", "check", "--fabric", "sample");
  assert.equal(check.status, 1);
  assert.match(check.stdout, /is degraded to 1X HDR/);
});
