/** `rdma`, `tos` and libibumad on real kernels. The steps share one boot, and run in order. */
import { assert, assertSameText } from "../lab/assert.ts";
import { Guest, GUEST_ROOT } from "../lab/kernel.ts";
import { mustRun, ROOT } from "../lab/process.ts";
import { EMPTY_SELECTIONS, FLAG_SETS, FORMATS, POPULATE, SELECTIONS } from "../lab/rdma_cases.ts";

const FROM_SOURCE = `'${Deno.execPath()}' run -A --no-check ${GUEST_ROOT}/cli/main.ts`;
const AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups";
const TIME = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z/;
/** For a shared receive queue, Debian's rdma prints the process's name from a buffer that it has reused. */
const SRQ_OWNER = /(srqn.*?(?:comm |"comm": ?"))[^ "]*/gs;

const lines = (...texts) => texts.map((text) => text + "\n").join("");
const jsonLines = (text) => text.trimEnd().split("\n").map((line) => JSON.parse(line));
const batch = (flags, commands) => `ibtool rdma ${flags} -b - <<'END'\n${lines(...commands)}END`;

async function assertFails(guest, script, message) {
  const { status, stderr } = await guest.run(script);
  assert.match(stderr, message);
  assert.equal(status, 1);
}

/** Runs failing commands in one batch; each must give its own message. */
async function assertEachFails(guest, cases, prefix = "") {
  const { status, stderr } = await guest.run(`${prefix} ${batch("-f", cases.map(([command]) => command))}`);
  const messages = stderr.trimEnd().split("\n");
  assert.equal(messages.length, 2 * cases.length, stderr);
  cases.forEach(([, message], index) => {
    assert.match(messages[2 * index], message);
    assert.equal(messages[2 * index + 1], `rdma: Command failed -:${index + 1}`);
  });
  assert.equal(status, 1);
}

/** Returns the commands that printed nothing. Debian's rdma runs once for each, as its batches share filters. */
async function assertParity(guest, flags, commands) {
  const theirs =
    (await guest.must(lines(...commands.map((command) => `rdma ${flags} ${command} 2>&1; echo -n @`))))
      .split("@");
  assertSameText(
    await guest.must(batch(flags, commands)),
    theirs.join("").replace(SRQ_OWNER, "$1ibv_srq_pingpon"),
    `rdma ${flags}`,
  );
  return commands.filter((_, index) => !theirs[index]);
}

/** The device's index, and the lines for adding and deleting it. */
async function lifeOf(guest, number) {
  const [{ ifindex, netdev_index }] = JSON.parse(await guest.must(`rdma -j link show rxe${number}/1`));
  const dev = `dev ${ifindex} rxe${number}`;
  return {
    ifindex,
    netdev_index,
    dev,
    added: [`[REGISTER]\t${dev}`, `[NETDEV_ATTACH]\t${dev} port 1 netdev ${netdev_index} d${number}`],
    deleted: `[UNREGISTER]\t${dev}`,
  };
}

async function withoutRdma(guest) {
  await assertFails(guest, "ibtool rdma monitor", /no RDMA support loaded; run `modprobe ib_core`/);
  await guest.must("modprobe ib_core");
  assert.equal(await guest.must("ibtool rdma -j link"), "[]\n");
  await assertFails(
    guest,
    "ibtool tos probe 10.0.0.1 --tos 1",
    /rdma_cm: it is missing; run `modprobe rdma_ucm`/,
  );
}

async function bareRoot(guest) {
  await guest.must(`
    modprobe -a crc32_generic rdma_rxe; modprobe dummy numdummies=0
    mkdir -p bare/{proc,sys}; ln /run/bin/ibtool bare/
    cp --parents /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/lib{c.so.6,m.so.6,dl.so.2,rt.so.1,pthread.so.0,gcc_s.so.1} bare
    mount -t proc proc bare/proc; mount -t sysfs sysfs bare/sys
    start bare chroot --userspec=65534:65534 bare /ibtool rdma monitor
    await asleep bare
    soft_roce 9`);
  const { added, deleted, netdev_index } = await lifeOf(guest, 9);
  assert.equal(added[1], `[NETDEV_ATTACH]\tdev 0 rxe9 port 1 netdev ${netdev_index} d9`);
  // Each line must be there while the monitor still runs.
  await guest.must("await grep -q ATTACH bare.out; rdma link delete rxe9; await grep -q UNREGISTER bare.out");
  assert.match(await guest.must("cat /proc/$(<bare.pid)/maps"), /memfd:libmnl/);
  assert.match(await guest.must("cat /proc/$(<bare.pid)/status"), /Uid:\t65534.*CapEff:\t0+\n/s);

  const [before, after] = (await guest.must(`
    wakeups() { awk '/^voluntary_ctxt/ { sum += $2 } END { print sum }' /proc/$(<bare.pid)/task/*/status; }
    await asleep bare; wakeups; sleep 2; wakeups`)).split("\n").map(Number);
  assert.ok(after - before <= 10, `it woke ${after - before} times while idle`);
  assert.deepEqual(await guest.run("finish bare INT"), {
    status: 0,
    stdout: lines(...added, deleted),
    stderr: "",
  });
}

async function monitorFormats(guest) {
  await guest.must(`
    start classic ibtool rdma -j mon
    start stream ${FROM_SOURCE} rdma monitor --json --count 3
    start only ibtool rdma monitor --timestamp --ports --interval 0.1 --device rxe7
    for name in classic stream only; do await asleep $name; done
    soft_roce 8; soft_roce 7`);
  const eight = await lifeOf(guest, 8), seven = await lifeOf(guest, 7);
  await guest.must(`
    await grep -q ATTACH only.out; await asleep only
    ip link set d7 down; await grep -q PORT_DOWN only.out
    ip link set d7 up; await grep -q PORT_UP only.out
    rdma link delete rxe8; rdma link delete rxe7`);

  const only = await guest.run("finish only TERM"),
    port = `${seven.dev} port 1 netdev ${seven.netdev_index} d7`;
  assert.deepEqual({ ...only, stdout: only.stdout.replace(new RegExp(TIME, "g"), "T") }, {
    status: 0,
    stdout: lines(...[
      ...seven.added,
      `[PORT_DOWN]\t${port} state DOWN physical_state DISABLED`,
      `[PORT_UP]\t${port} state ACTIVE physical_state LINK_UP`,
      seven.deleted,
    ].map((line) => `[T] ${line}`)),
    stderr: `rdma: there is no RDMA device "rxe7" now; waiting for it\n`,
  });

  const classic = JSON.parse(await guest.must("finish classic TERM"));
  assert.equal(classic.length, 6);
  const device = { rdma_index: eight.ifindex, rdma_dev: "rxe8" };
  assert.deepEqual(classic.slice(0, 2), [
    { event_type: "[REGISTER]", ...device },
    { event_type: "[NETDEV_ATTACH]", ...device, port: 1, netdev_idx: eight.netdev_index, netdev_name: "d8" },
  ]);

  const [, { time, ...attach }, ...rest] = jsonLines(await guest.must("finish stream"));
  assert.match(time, TIME);
  assert.equal(rest.length, 1);
  assert.deepEqual(attach, {
    event: "NETDEV_ATTACH",
    source: "kernel",
    deviceIndex: eight.ifindex,
    device: "rxe8",
    port: 1,
    netdevIndex: eight.netdev_index,
    netdev: "d8",
  });
  await assertFails(guest, "ibtool rdma monitor --count 2 --timeout 0.2", /timed out after 0 of 2 events/);
}

async function everyEventType(guest) {
  const stdout = await guest.must(`
    start all ibtool rdma monitor --count 7; await asleep all
    for type in 0 2 3 4 5 1 77; do rdma_events $type 1; done
    finish all`);
  assert.equal(
    stdout,
    lines(
      "[REGISTER]\tdev 900 made_up",
      "[NETDEV_ATTACH]\tdev 900 made_up port 2 netdev 901 eth9",
      "[NETDEV_DETACH]\tdev 900 made_up port 2",
      "[RENAME]\tdev 900 made_up",
      "[NETDEV_RENAME]\t netdev 901 eth9",
      "[UNREGISTER]\tdev 900 made_up",
      "[UNKNOWN 0x4d]\tdev 900 made_up",
    ),
  );
}

async function overflow(guest) {
  await guest.must("soft_roce 6");
  const six = await lifeOf(guest, 6);
  await guest.must(`
    start lossy ibtool rdma monitor; await asleep lossy
    kill -STOP $(<lossy.pid); rdma_events 5 2000
    rdma link delete rxe6; soft_roce 5
    kill -CONT $(<lossy.pid); await grep -q ATTACH lossy.out`);
  const five = await lifeOf(guest, 5);
  const { status, stdout, stderr } = await guest.run("rdma link delete rxe5; finish lossy TERM");
  assert.match(stderr, /^rdma: events were lost: .*reading the state again\n$/);
  assert.equal(stdout.replace(/^\[NETDEV_RENAME.*\n/gm, ""), lines(six.deleted, ...five.added, five.deleted));
  assert.equal(status, 0);
}

async function parity(guest) {
  await guest.must(POPULATE);
  for (const flags of FLAG_SETS) assert.deepEqual(await assertParity(guest, flags, FORMATS), []);
  assert.deepEqual(await assertParity(guest, "", [...SELECTIONS, ...EMPTY_SELECTIONS]), EMPTY_SELECTIONS);
  await assertParity(guest, "-r", ["res show pd", "res show srq", "res show cm_id"]);
  const [ours, theirs] = [`ln -s /run/bin/ibtool rdma; ./rdma`, "rdma"];
  assert.equal(await guest.must(`${ours} res show qp -jd`), await guest.must(`${theirs} res show qp -jd`));
}

async function changes(guest) {
  const shown = () => guest.must("rdma link | cut -d' ' -f2,8; rdma system | cut -d' ' -f2");
  await guest.must("ip link add d4 up type dummy");
  const adding = [
    "stat qp set link rxe0/1 auto type,pid on",
    "link add first type rxe netdev d4",
    "dev set first name second",
    "sys set netns exclusive",
  ];
  assert.equal(await guest.must(batch("", adding)), "");
  assert.equal(await shown(), lines("rxe0/1 d0", "rxe1/1 d1", "second/1 d4", "exclusive"));
  assert.match(await guest.must("rdma stat qp mode link rxe0/1"), /qp auto type,pid on/);

  const qkey = ["sys set privileged-qkey on", "sys show monitor", "sys set priv off", "sys show priv"];
  assert.equal(
    await guest.must(batch("", [...qkey, "link del second", "sys set netns shared"])),
    lines(
      ...["on", "off"].map((state) => `netns exclusive privileged-qkey ${state} monitor on copy-on-fork on`),
    ),
  );
  assert.equal(await shown(), lines("rxe0/1 d0", "rxe1/1 d1", "shared"));
  await assertParity(guest, "-j", [
    "stat unset link rxe0/1 optional-counters",
    "stat qp set link rxe0/1 auto off",
  ]);
}

async function refusals(guest) {
  await guest.must("ip netns add other");
  await assertEachFails(guest, [
    ["dev show rxe", /no RDMA device "rxe"; this machine has rxe0, rxe1/],
    ["link show rxe0/2", /rxe0 has no port "2"; it has 1 port/],
    ["res show nope", /no RDMA device "nope"/],
    ["res show qp colour red", /no filter "colour" here; there are link, lqpn/],
    ["res show qp lqpn x", /takes numbers and ranges/],
    ["link add x type rxe netdev nope", /no network interface "nope"/],
    ["link add x type nope netdev d4", /no driver provides links of type "nope"/],
    ["link add x type rxe netdev d0", /d0 already has a link of type rxe/],
    ["link add rxe0 type rxe netdev d4", /a device has that name already/],
    ["dev set rxe0 name rxe1", /a device is called rxe1 already/],
    ["dev set rxe0 netns nope", /no network namespace "nope"/],
    ["dev set rxe0 netns other", /cannot move rxe0: it takes `rdma system set netns exclusive`/],
    ["sys set netns exclusive", /no other network namespace/],
    ["stat set link rxe0/1 optional-counters x", /no optional counter "x"; it has none/],
    ["stat qp bind link rxe0/1 lqpn 1", /cannot bind queue pair 1 on rxe0\/1/],
    ["stat qp unbind link rxe0/1 cntn 4", /cannot read counter set 4 of rxe0\/1/],
  ]);
  await assertFails(guest, "ibtool rdma -r res show qp", /its driver gives no raw data/);
  const writes = ["link delete rxe0", "link add x type rxe netdev d4", "dev set rxe0 adaptive-moderation on"];
  await assertEachFails(
    guest,
    writes.map((command) => [command, /permission denied; run as root/]),
    AS_NOBODY,
  );
}

async function tosProbe(guest) {
  const probe = async (args, program = "ibtool") =>
    JSON.parse(await guest.must(`${program} tos probe ${args} --timeout 30 --json`));
  await guest.must("chmod 666 /dev/infiniband/rdma_cm");
  const { flowLabel: _, ...path } = await probe("10.0.1.1 --tos 106", `${AS_NOBODY} ibtool`);
  assert.deepEqual(path, {
    device: "rxe1",
    port: 1,
    transport: "RoCE",
    source: "10.0.1.1",
    destination: "10.0.1.1",
    tos: 106,
    sourceGid: "::ffff:10.0.1.1",
    destinationGid: "::ffff:10.0.1.1",
    trafficClass: 106,
    sl: 0,
    hopLimit: 64,
    pkey: 0xffff,
    mtu: 1024,
    warnings: [],
  });
  assert.match(
    await guest.must("ibtool tos probe fd00::1 --dscp cs3"),
    /rxe0\/1\n.*Traffic class: +96\nSL: +0\n/s,
  );

  // Each Linux priority gets its own SL, so the kernel shows which one it took a value for.
  await guest.must(`
    ip link add v0 link d0 up type vlan id 7 egress-qos-map 0:1 2:3 4:5 6:7
    ip address add 10.7.0.1/24 dev v0
    await grep -qs 0a07:0001 /sys/class/infiniband/rxe0/ports/1/gids/{2..9}`);
  for (const tos of [224, 106, 0x10, 0x3b]) {
    const explained = await mustRun([`${ROOT}/dist/ibtool`, "tos", "explain", `${tos}`, "--json"]);
    const { trafficClass, sl } = await probe(`10.7.0.2 --source 10.7.0.1 --tos ${tos}`);
    assert.deepEqual({ trafficClass, sl }, {
      trafficClass: tos,
      sl: JSON.parse(explained).linuxPriority + 1,
    });
  }

  await guest.must(`
    ip link add e0 up type veth peer name e1; ip link set e1 up; ip address add 10.8.0.1/24 dev e0
    rdma link add rxe_veth type rxe netdev e0; ip address add 10.4.0.1/24 dev d4`);
  await assertFails(guest, "ibtool tos probe 10.8.0.2 --tos 1 --timeout 0.5", /did not answer within 0.5 s/);
  await assertFails(guest, "ibtool tos probe 10.99.0.1 --tos 1 --timeout 0.5", /there is no route to it/);
  await assertFails(guest, "ibtool tos probe 10.4.0.1 --tos 1", /no RDMA device serves/);
}

async function tosDefault(guest) {
  await assertFails(guest, "ibtool tos default", /mount -t configfs/);
  await guest.must("mount -t configfs none /sys/kernel/config");
  assert.equal(
    await guest.must(
      "ibtool tos default rxe0/1 106 --write; ibtool tos default; ls /sys/kernel/config/rdma_cm",
    ),
    lines(
      "rxe0/1: 106 (DSCP 26, ECN 2, Linux priority 2), was 0",
      "rxe0/1: 106 (DSCP 26, ECN 2, Linux priority 2)",
      "rxe1/1: 0 (DSCP 0, ECN 0, Linux priority 0)",
      "rxe_veth/1: 0 (DSCP 0, ECN 0, Linux priority 0)",
    ),
  );
  assert.match(await guest.must(`${FROM_SOURCE} tos probe 10.0.0.1`), /not set\nTraffic class: +106\n/);
  assert.match(await guest.must("ibtool tos probe 10.0.0.1 --tos 0"), /Traffic class: +0\n/);
  await assertFails(
    guest,
    `${AS_NOBODY} ibtool tos default rxe0/1 8 --write`,
    /permission denied; run as root/,
  );
}

async function localTop(guest) {
  const { source, ports } = JSON.parse(await guest.must("ibtool top -n 1 -i 1 --json"));
  assert.deepEqual({ source, ports }, { source: "local", ports: 3 });
}

async function libibumad(guest) {
  // The GID is IPv6: from an IPv4 one, the kernel does not deliver the reply.
  const exercise = `umad_guest rxe0 $(cd /sys/class/infiniband/rxe0/ports/1/gids; grep -ls ^fd00 {0..9})`;
  await assertFails(guest, exercise, /cannot open rxe0 port 1: .*run `modprobe ib_umad`/);
  await guest.must("modprobe ib_umad; test -c /dev/infiniband/umad0");
  await assertFails(guest, `${AS_NOBODY} ${exercise}`, /permission denied; run as root/);
  const { secondListener, ...seen } = JSON.parse(await guest.must(exercise));
  assert.match(secondListener, /cannot register management class 0x03 on rxe0 port 1: .*another program/);
  assert.deepEqual(seen, {
    linkLayer: "Ethernet",
    ignored: 0x1111,
    echo: { status: 110, length: 24, tid: 0x1111, waited: true },
    sender: { qp: 1, isSelf: true },
    table: { status: 0, tid: 0x2222, bytes: 5000, isIntact: true },
  });
  assert.match(
    (await guest.run("ibtool iblinkinfo")).stderr,
    /no InfiniBand port: .*rxe0 port 1 is Ethernet/,
  );
}

Deno.test("on Linux 6.12", async (test) => {
  await using guest = await Guest.boot("6.12");
  const built = guest.scratch.path;
  await mustRun([
    "gcc",
    "-Wall",
    "-Werror",
    "-o",
    `${built}/rdma_events`,
    `${ROOT}/tests/lab/rdma_events.c`,
    "-lmnl",
  ]);
  const build = [
    "run",
    "-A",
    "scripts/build.ts",
    `${built}/umad_guest`,
    "--entry",
    "tests/lab/umad_guest.ts",
  ];
  await mustRun([Deno.execPath(), ...build], { cwd: ROOT });
  await guest.must(`cp '${built}'/{rdma_events,umad_guest} /run/bin/`);

  const steps = {
    "a kernel without RDMA gets a clear message": withoutRdma,
    "monitor runs as nobody in a bare root, sleeps, and ends on SIGINT": bareRoot,
    "monitor has JSON, times, ports, a device filter, a count and a timeout": monitorFormats,
    "monitor prints every type of event": everyEventType,
    "monitor makes up for an overflow, and goes on": overflow,
    "listings equal those of Debian's rdma": parity,
    "changes reach the kernel": changes,
    "refusals name their cause": refusals,
    "tos probe shows the path, and gives up on a silent address": tosProbe,
    "tos default sets what the kernel then uses": tosDefault,
    "top reads the local ports where there is no InfiniBand": localTop,
    "libibumad registers, times out and reassembles": libibumad,
  };
  for (const [name, step] of Object.entries(steps)) await test.step(name, () => step(guest));
});

Deno.test("on Linux 6.1", async (test) => {
  await using guest = await Guest.boot("6.1");
  await guest.must("modprobe -a crc32_generic rdma_rxe rdma_ucm; modprobe dummy numdummies=0; soft_roce 0");

  await test.step("monitor derives the events from dumps, and says so", async () => {
    await guest.must("start old ibtool rdma monitor --ports --interval 0.1; await asleep old; soft_roce 1");
    const { ifindex, netdev_index, added } = await lifeOf(guest, 1), dev = `dev ${ifindex} renamed`;
    const { status, stdout, stderr } = await guest.run(`
      await grep -q ATTACH old.out
      rdma dev set rxe1 name renamed; await grep -q renamed old.out
      ip link set d1 down; await grep -q PORT_DOWN old.out
      ip link set d1 name other; await grep -q NETDEV_RENAME old.out
      rdma link delete renamed; await grep -q UNREGISTER old.out
      finish old INT`);
    assert.match(stderr, /^rdma: this kernel sends no RDMA events .* derived from a dump every 0.1 s.*\n$/);
    assert.equal(
      stdout,
      lines(
        ...added,
        `[RENAME]\t${dev}`,
        `[PORT_DOWN]\t${dev} port 1 netdev ${netdev_index} d1 state DOWN physical_state DISABLED`,
        `[NETDEV_RENAME]\t netdev ${netdev_index} other`,
        `[UNREGISTER]\t${dev}`,
      ),
    );
    assert.equal(status, 0);
  });

  await test.step("listings equal those of Debian's rdma, and the probe works", async () => {
    await assertParity(guest, "-d", ["dev", "link", "res", "res show qp", "res show cq", "sys", "stat"]);
    assert.match(await guest.must("ibtool tos probe 10.0.0.1 --tos 106"), /Traffic class: +106\n/);
  });
});
