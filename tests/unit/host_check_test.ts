/** The node check, on made-up servers. */
import { isFault } from "../../diagnosis/severity.ts";
import { verdictOf } from "../../diagnosis/verdict.ts";
import { parseExpectations } from "../../diagnosis/expected_ports.ts";
import { countsToKeep, linksToKeep } from "../../rdma/check/state.ts";
import { assert } from "../lab/assert.ts";
import { HEALTHY } from "../lab/healthy_hosts.ts";
import {
  card,
  changed,
  eth,
  gpuServer,
  ib,
  LOSSLESS,
  MadeUpHost,
  roce,
  times,
  UNPLUGGED,
} from "../lab/hosts.ts";

function diagnose(design, demands = {}, state = undefined) {
  using host = new MadeUpHost(design);
  return host.diagnose(demands, state);
}

const linesOf = (...args) => diagnose(...args).findings.map(({ severity, title }) => `${severity} ${title}`);
const kindsOf = (...args) => diagnose(...args).findings.map(({ kind, where }) => `${kind} ${where}`);
const each = (indexes, change) => Object.fromEntries(indexes.map((index) => [index, change]));
const SERVER = gpuServer();
const RAILS = { cards: times(4, (index) => card("A", [roce(index, LOSSLESS)])) };

for (const [name, design] of Object.entries(HEALTHY)) {
  Deno.test(`nothing is wrong with a healthy ${name}`, () => {
    const diagnosis = diagnose(design);
    assert.deepEqual([diagnosis.findings.map(({ title }) => title), verdictOf(diagnosis)], [[], "sound"]);
  });
}

Deno.test("an all-clear says what was not looked at", () => {
  const blindSpotsOf = (name) => diagnose(HEALTHY[name]).blindSpots.join("; ");
  assert.equal(blindSpotsOf("lossless RoCE by VLAN priority"), "");
  assert.match(blindSpotsOf("GPU server, without root"), /ACS \(it needs root\)/);
  assert.doesNotMatch(blindSpotsOf("GPU server"), /ACS/);
  assert.match(blindSpotsOf("dual-port card with one cable"), /^mlx5_1\/1, which is down and not in use$/);
  assert.match(blindSpotsOf("container"), /^error counters .*namespace.*; the MTU, bond and flow control /);
  assert.match(blindSpotsOf("virtual machine with virtual functions"), /^PFC and DSCP trust/);
});

Deno.test("rails that have been down since boot are faults, however many, with or without --expect", () => {
  for (const indexes of [[4], [3, 6], [0, 1, 2, 3, 4, 5, 6], [0, 1, 2, 3, 4, 5, 6, 7]]) {
    for (const design of [SERVER, gpuServer(roce)]) {
      using host = new MadeUpHost(changed(design, { ports: each(indexes, UNPLUGGED) }));
      for (const expect of [undefined, "8x400", "8x400,2x400,2x100", "mlx5_[0-7]=400"]) {
        const found = host.diagnose({ expect }).findings.map(({ kind, where }) => `${kind} ${where}`);
        assert.deepEqual(found, indexes.map((index) => `port-down mlx5_${index}/1`), expect);
      }
    }
  }
});

Deno.test("a port that is down is a fault if it has been in use, if like cards use theirs, or if it is all there is", () => {
  assert.deepEqual(kindsOf(changed(SERVER, { ports: { 8: { isDown: true } } })), ["port-down mlx5_8/1"]);
  assert.deepEqual(kindsOf(changed(SERVER, { ports: { 9: { isDown: true, packets: 0 } } })), [
    "port-down mlx5_9/1",
  ]);
  const dual = { cards: times(4, () => card("A", [ib(), ib()])) };
  assert.deepEqual(kindsOf(changed(dual, { ports: { 3: UNPLUGGED } })), ["port-down mlx5_3/1"]);
  const single = HEALTHY["InfiniBand beside an onboard Ethernet card"];
  assert.deepEqual(kindsOf(changed(single, { ports: { 0: UNPLUGGED } })), ["port-down mlx5_0/1"]);
  assert.deepEqual(kindsOf({ cards: [card("A", [eth(UNPLUGGED)])] }), ["port-down mlx5_0/1"]);
  assert.deepEqual(kindsOf(changed(SERVER, { ports: { 8: { state: "2: INIT" } } })), [
    "port-not-active mlx5_8/1",
  ]);
});

Deno.test("rails that all run at 1X are faults, and rails that all run at 2X are not", () => {
  const narrowed = (width) =>
    changed(SERVER, { ports: each(times(8, Number), { gbps: 100 * width, width }) });
  assert.deepEqual(kindsOf(narrowed(1)), times(8, (index) => `slow-port mlx5_${index}/1`));
  assert.deepEqual(kindsOf(narrowed(2)), []);
});

Deno.test("slow rails are faults however many, and so is a sole port that has fallen back to SDR", () => {
  for (const count of [1, 4, 7]) {
    const slow = changed(SERVER, { ports: each(times(count, Number), { gbps: 200 }) });
    assert.deepEqual(kindsOf(slow), times(count, (index) => `slow-port mlx5_${index}/1`));
  }
  assert.deepEqual(kindsOf({ cards: [card("A", [ib({ gbps: 2.5 })])] }), ["slow-port mlx5_0/1"]);
  assert.deepEqual(kindsOf({ cards: [card("A", [ib({ gbps: 100 }), ib()])] }), ["slow-port mlx5_0/1"]);
});

Deno.test("one board and link layer meets a count, and devices can be named or left out", () => {
  using host = new MadeUpHost(changed(SERVER, { cards: { 2: { isGone: true } }, ports: { 11: UNPLUGGED } }));
  const titles = (demands) => host.diagnose(demands).findings.map(({ title }) => title);
  assert.deepEqual(titles({ expect: "8x400" }), [
    "7 ports of one board and link layer are active at 400 Gb/s, where --expect says 8",
  ]);
  assert.deepEqual(titles({ expect: "2x400,7x200,1x100" }), []);
  assert.deepEqual(titles({ expect: "mlx5_[0-1,8]=200,mlx5_10:1,mlx5_11" }), [
    "mlx5_10 port 1 is down (DOWN/Disabled)",
    "mlx5_11 is missing, though --expect names it",
    "mlx5_8 port 1 runs at 100 Gb/s, where --expect says 200",
  ]);
  const down = changed(SERVER, { ports: { 1: UNPLUGGED } });
  assert.deepEqual(kindsOf(down, { ignore: ["mlx5_1"] }), []);
  assert.match(diagnose(down, { ignore: ["mlx5_1/1"] }).blindSpots.join(), /mlx5_1\/1 \(--ignore\)/);
  for (const text of ["", "8", "0x400", "8x", "8x400,", "mlx5_0=fast", "mlx5_[0-"]) {
    assert.throws(() => parseExpectations(text), /expected a count|brackets/, text);
  }
});

Deno.test("every PCIe link up to the root is judged, once, and whatever is expected", () => {
  const design = changed(SERVER, {
    cards: { 0: { uplink: { width: 1 } }, 1: { gpu: { width: 8 } }, 9: { link: { width: 8 } } },
  });
  for (const expect of [undefined, "8x400"]) {
    assert.deepEqual(linesOf(design, { expect }), [
      "warning mlx5_0 and the GPU at 0000:14:00.0 have a PCIe link of 32 GT/s x1 above the switch at 0000:11:00.0, where it could have 32 GT/s x16",
      "warning mlx5_10 and mlx5_11 have a PCIe link of 32 GT/s x8, where it could have 32 GT/s x16",
      "warning The GPU at 0000:24:00.0 has a PCIe link of 32 GT/s x8, where it could have 32 GT/s x16",
    ]);
  }
  const onboard = changed(HEALTHY["InfiniBand beside an onboard Ethernet card"], {
    cards: { 1: { uplink: { width: 4 } } },
  });
  assert.match(linesOf(onboard).join(), /^advice irdma0 has a PCIe link of 32 GT\/s x4 above/);
  const oldSlot = { link: { speed: 16 }, slot: { maxSpeed: 16 } };
  assert.deepEqual(kindsOf(changed(SERVER, { cards: { all: oldSlot } })), []);
  assert.match(
    linesOf(changed(SERVER, { cards: { 3: oldSlot } })).join(),
    /^warning mlx5_3 .* its peers have 32 GT/,
  );
});

Deno.test("each RoCE mismatch is one finding", () => {
  for (
    const [change, line] of [
      [{ mtu: 1500 }, "warning eth2 (mlx5_2) has an MTU of 1500, where 3 peers have 9000"],
      [{ vlan: { mtu: 1500 } }, "warning eth2.100 (mlx5_2) has an MTU of 1500, where 3 peers have 9000"],
      [
        { address: undefined, mtu: 1500 },
        "critical mlx5_2 port 1 has no routable GID: eth2 has no IP address",
      ],
      [{ address: "169.254.0.1" }, "critical mlx5_2 port 1 has no routable GID: eth2 has no IP address"],
      [{ hasGids: false }, "critical mlx5_2 port 1 has no routable GID: RoCE is off on it"],
      [{ gidIndex: 5 }, "warning mlx5_2 port 1 has its address at GID index 5, where 3 peers have 3"],
      [
        { gidIndex: 41, gidSlots: 64 },
        "warning mlx5_2 port 1 has its address at GID index 41, where 3 peers have 3",
      ],
      [{ tos: 0 }, "warning mlx5_2 port 1 has a default ToS of 0, where 3 peers have 106"],
      [{ pfc: [] }, "warning eth2 (mlx5_2) has PFC off, where 3 peers have 3"],
      [{ pfc: [4] }, "warning eth2 (mlx5_2) has PFC 4, where 3 peers have 3"],
      [{ dscp: {} }, "warning eth2 (mlx5_2) has trust pcp, where 3 peers have dscp"],
      [{ dscp: { 26: 5 } }, "warning eth2 (mlx5_2) has RoCE priority 5, where 3 peers have 3"],
    ]
  ) assert.deepEqual(linesOf(changed(RAILS, { ports: { 2: change } })), [line]);
});

Deno.test("most rails being wrong does not make it right", () => {
  const most = (change) => kindsOf(changed(RAILS, { ports: each([0, 1, 2], change) }));
  const ofThree = (kind) => times(3, (index) => `${kind} mlx5_${index}/1`);
  assert.deepEqual(most({ mtu: 1500 }), ofThree("odd-mtu"));
  assert.deepEqual(most({ tos: 0 }), ofThree("odd-tos"));
  assert.deepEqual(most({ pfc: [] }), ofThree("odd-qos"));
  assert.deepEqual(most({ address: undefined }), ofThree("no-routable-gid"));
  const all = diagnose(changed(RAILS, { ports: each([0, 1, 2, 3], { address: undefined }) }));
  assert.equal(all.findings.filter(isFault).length, 4);
});

Deno.test("RoCE that lands outside the priority with PFC is one finding for the host", () => {
  const all = (change) => diagnose(changed(RAILS, { ports: each([0, 1, 2, 3], change) }));
  const lines = (change) => all(change).findings.map(({ severity, title }) => `${severity} ${title}`);
  const lands = (tos, priority, pfc) =>
    `RoCE traffic (default ToS ${tos}) on mlx5_[0-3] lands in priority ${priority}, which has no PFC; PFC is on ${pfc}`;
  assert.deepEqual(lines({ pfc: [4] }), [`warning ${lands(106, 3, 4)}`]);
  assert.deepEqual(lines({ dscp: {} }), [`warning ${lands(106, 0, 3)}`]);
  assert.deepEqual(lines({ tos: 0 }), [`advice ${lands(0, 0, 3)}`], "jobs may set their own");
  const unlisted = all({ dscp: { 48: 6 } });
  assert.deepEqual(unlisted.findings, [], "mlx5 does not tell where a DSCP with no entry goes");
  assert.match(unlisted.blindSpots.join(), /the priority of RoCE traffic/);
  const forced = { ...RAILS, files: { "class/infiniband/mlx5_1/tc/1/traffic_class": "Global tclass=160" } };
  assert.deepEqual(kindsOf(forced), ["odd-tos mlx5_1/1"]);
});

Deno.test("a bond that lacks a member, or whose members differ, is a fault", () => {
  for (
    const [bond, title] of [
      [[{}, { isDown: true }], "bond1 (mlx5_bond_1) lacks eth1b, which is down"],
      [[{ aggregator: 2 }, {}], "bond1 (mlx5_bond_1) lacks eth1a, which LACP has left out"],
      [[{}], "bond1 (mlx5_bond_1) has 1 member, where 1 peer has 2"],
      [[{}, { pfc: [] }], "The members of bond1 (mlx5_bond_1) differ in PFC: eth1a has 3, eth1b has off"],
    ]
  ) {
    assert.deepEqual(linesOf(changed(HEALTHY["bonded RoCE"], { ports: { 1: { bond } } })), [
      `warning ${title}`,
    ]);
  }
});

Deno.test("ACS between adapter and GPU is a fault; translation and a low memlock are advice", () => {
  const redirecting = changed(SERVER, { cards: each([2, 3, 9], { acs: 0x1d, iommu: "DMA" }) });
  const [{ title, evidence }, other] = diagnose(redirecting).findings;
  assert.match(title, /^ACS sends the traffic between mlx5_\[2-3\] and the nearest GPU/);
  assert.match(evidence[0], /4 PCIe switch ports: 0000:32:00.0, 0000:32:01.0, 0000:42:00.0, 0000:42:01.0/);
  assert.equal(other, undefined);
  assert.deepEqual(kindsOf({ ...redirecting, isRoot: false }), ["iommu-translates host"]);
  assert.deepEqual(
    kindsOf(changed(SERVER, { cards: { all: { acs: 1 } } })),
    [],
    "source validation redirects nothing",
  );
  assert.match(linesOf({ ...SERVER, memlock: 65536 }).join(), /^advice The limit on locked memory is 64 KiB/);
});

/** Checks each design in turn, with the state that the one before has left. */
function history(...steps) {
  let earlier;
  return steps.map(({ accepts = false, demands, ...design }) => {
    using host = new MadeUpHost(design);
    const evidence = host.evidence(demands, { earlier });
    const links = linksToKeep(evidence, accepts);
    const { findings } = host.diagnose(demands, { earlier: earlier && { ...earlier, links } });
    earlier = { ...countsToKeep(evidence), links };
    return findings.map(({ severity, title }) => `${severity} ${title.replace(/ since .* UTC/, "")}`).join(
      "; ",
    );
  });
}

Deno.test("with a state, a port that vanishes, goes down or slows is a fault until it is mended or accepted", () => {
  const pair = { cards: times(3, () => card("A", [ib()])) };
  const short = changed(pair, { cards: { 0: { isGone: true } } });
  const gone = "critical mlx5_0 port 1 at 0000:13:00.0 is gone; it ran at 400 Gb/s";
  assert.deepEqual(history(pair, short, short, pair, short, { ...short, accepts: true }, short), [
    "",
    gone,
    gone,
    "",
    gone,
    "",
    "",
  ]);
  assert.deepEqual(history(pair, { ...short, demands: { expect: "3x400" } }), ["", gone]);
  assert.deepEqual(history(pair, { ...pair, demands: { device: "mlx5_2" } }, short), ["", "", gone]);
  const renamed = changed(pair, { ports: { 0: { name: "ibp19s0" } } });
  assert.deepEqual(history(pair, renamed, pair), ["", "", ""]);

  const sole = (gbps) => ({ cards: [card("A", [ib({ gbps })])] });
  const slowed = "warning mlx5_0 port 1 runs at 200 Gb/s, where it used to run at 400";
  assert.deepEqual(
    history(sole(400), sole(200), sole(200), { ...sole(200), accepts: true }, sole(400), sole(200)),
    [
      "",
      slowed,
      slowed,
      "",
      "",
      slowed,
    ],
  );
  const dual = (second) => ({ cards: [card("A", [ib(), ib(second)])] });
  assert.deepEqual(history(dual(UNPLUGGED), dual({}), dual(UNPLUGGED)), [
    "",
    "",
    "critical mlx5_1 port 1 is down (DOWN/Polling)",
  ]);
});

Deno.test("new errors have the thresholds of a fabric's check, and a saturated counter is a fault", () => {
  const counting = (counters, more) => ({ cards: [card("A", [ib({ counters })])], ...more });
  const [rising, port] = ["has new errors:", "mlx5_0 port 1"];
  assert.deepEqual(
    history(
      counting({}),
      counting({ port_rcv_errors: 1 }),
      counting({ port_rcv_errors: 12 }),
      counting({ port_rcv_errors: 13 }, { demands: { limits: { port_rcv_errors: 0n } } }),
      counting({ link_downed: 2 }),
      counting({ link_downed: 5 }),
    ),
    [
      "",
      "",
      `warning ${port} ${rising} port_rcv_errors +11`,
      `warning ${port} ${rising} port_rcv_errors +1`,
      `advice ${port} ${rising} link_downed +2`,
      `warning ${port} ${rising} link_downed +3`,
    ],
  );
  const stopped = counting({ link_downed: 255, excessive_buffer_overrun_errors: 15 });
  const line =
    `warning ${port} has saturated error counters: excessive_buffer_overrun_errors 15, link_downed 255`;
  assert.deepEqual([...linesOf(stopped), ...history(stopped, stopped)], [line, line, line]);
  const crc = (count) => ({
    cards: [card("A", [roce(0, { netFiles: { "statistics/rx_crc_errors": count } })])],
  });
  assert.deepEqual(history(crc(0), crc(500)), ["", `warning ${port} ${rising} rx_crc_errors +500`]);
});
