import { GeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { assert } from "../lab/assert.ts";
import { setCounters } from "../lab/changing_fabric.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf } from "../lab/health.ts";
import { ibtool, ROOT } from "../lab/process.ts";
import { railFabric } from "../lab/reports.ts";

const DAY = 86_400;
const RAILS = [0, 1, 2, 3];
const HOSTS = [1, 2, 3, 4, 5, 6];
const RESTARTS = "advice restarts";
const FLAPPING = "warning flapping-link";

/** Four rails of six hosts. `downs` gives the link-downs at the switch, or at the switch and the adapter. */
function rails(downs) {
  const capture = healthyCapture(railFabric());
  for (const rail of RAILS) {
    for (const host of HOSTS) {
      const port = portOf(capture, `rail-${rail}`, host), [atSwitch, atHost = 0] = [downs(host, rail)].flat();
      setCounters(capture, port, { linkDowned: atSwitch });
      setCounters(capture, port.peer, { linkDowned: atHost });
    }
  }
  return capture;
}

function withUptimes(capture, uptimeOf) {
  for (const node of capture.topology.nodes) {
    capture.attributes.set(node, GeneralInfo, {}, GeneralInfo.encode({ uptime: uptimeOf(node) }));
  }
  return capture;
}

const findingsOf = (capture, options) =>
  diagnosisOf(capture, { only: ["flapping", "errors"], ...options }).findings;
const kindsOf = (capture, options) =>
  findingsOf(capture, options).map(({ severity, kind }) => `${severity} ${kind}`);
const hostsOf = ({ links }) =>
  links.flatMap(({ from, to }) => [from, to]).filter(({ node }) => !node.isSwitch).map(({ node }) =>
    node.description
  );

Deno.test("in an ibdiagnet file, restarts are advice, and the link that flaps is the one fault", async () => {
  const { status, stdout } = await ibtool([
    "check",
    `${ROOT}/fixtures/counters/host-restarts.db_csv`,
    "--json",
  ]);
  const [flapping, restarts, ...others] = JSON.parse(stdout).findings;
  assert.deepEqual([status, flapping.kind, restarts.kind, restarts.severity, others], [
    1,
    "flapping-link",
    "restarts",
    "advice",
    [],
  ]);
  assert.match(flapping.title, /"g08 mlx5_1" port 1 is flapping/);
  assert.equal(restarts.links.length, 15);
});

Deno.test("link-downs that only the switches count, alike on a host's rails, are restarts", () => {
  for (
    const [what, downs] of [
      ["one host", (host) => host === 2 ? 40 : 0],
      ["all hosts", (host, rail) => 15 * host + rail],
      ["one port was cleared", (host, rail) => host === 2 && rail === 1 ? 0 : 40],
      ["one switch is older", (host, rail) => host + (rail === 0 ? 70 : 12)],
      ["the adapters went down as they started", () => [41, 1]],
    ]
  ) assert.deepEqual(kindsOf(rails(downs)), [RESTARTS], what);
});

Deno.test("a link that flaps among restarts is a fault, whichever end shows it", () => {
  for (const own of [[70, 50], [70, 0], [20, 11], [255, 0]]) {
    const [fault, ...others] = findingsOf(rails((host, rail) => host === 3 && rail === 2 ? own : 20));
    assert.deepEqual([fault.kind, hostsOf(fault), others.map(({ kind }) => kind)], ["flapping-link", [
      "gpu03 mlx5_2",
    ], ["restarts"]]);
  }
});

Deno.test("links that really flap are faults, however many and however alike", () => {
  assert.deepEqual(kindsOf(rails((host) => host === 2 ? [40, 40] : 0)), Array(4).fill(FLAPPING));
  assert.deepEqual(kindsOf(rails(() => [40, 40])), Array(4).fill(FLAPPING));
  assert.deepEqual(kindsOf(rails(() => 255)), Array(4).fill(FLAPPING));
  assert.deepEqual(kindsOf(rails((_, rail) => rail === 0 ? 40 : 0)), [FLAPPING]);
  assert.deepEqual(kindsOf(rails((host, rail) => host === 2 && rail < 2 ? 40 : 0)), [FLAPPING, FLAPPING]);
});

Deno.test("an adapter that has been up for longer than its switch has not restarted", () => {
  const kindsAfter = (days) =>
    kindsOf(
      withUptimes(rails((host) => host === 2 ? 40 : 0), ({ isSwitch }) => DAY * (isSwitch ? 30 : days)),
    );
  assert.deepEqual(kindsAfter(5), [RESTARTS]);
  assert.deepEqual(kindsAfter(31), Array(4).fill(FLAPPING));
});

Deno.test("with no other rail, it takes the uptimes or the other hosts to show restarts", () => {
  for (const [leaf, number] of [["leaf1", 2], ["leaf1", 17]]) {
    const kindsAfter = (farUptime) => {
      const capture = healthyCapture(), port = portOf(capture, leaf, number);
      setCounters(capture, port, { linkDowned: 40 });
      return kindsOf(withUptimes(capture, (node) => node === port.peer.node ? farUptime : 30 * DAY));
    };
    assert.deepEqual([0, 600, 2 * DAY, 30 * DAY].map(kindsAfter).flat(), [
      FLAPPING,
      FLAPPING,
      RESTARTS,
      FLAPPING,
    ]);
  }
  const capture = healthyCapture();
  capture.topology.nodes.filter(({ isSwitch }) => !isSwitch)
    .forEach(({ ports }, index) => setCounters(capture, ports[1].peer, { linkDowned: 20 + index % 8 }));
  assert.deepEqual(kindsOf(capture), [RESTARTS]);
});

Deno.test("since a baseline, restarts are advice too, and do not turn a flap against the switch", () => {
  const baseline = rails(() => 20);
  assert.deepEqual(kindsOf(rails(() => 26), { baseline }), [RESTARTS]);
  const findings = findingsOf(rails((host, rail) => rail ? 20 : host === 3 ? [29, 9] : 21), { baseline });
  assert.deepEqual(findings.map(({ severity }) => severity), ["warning", "advice"]);
  assert.deepEqual(hostsOf(findings[0]), ["gpu03 mlx5_0"]);
});

Deno.test("restarts explain some discards, but no errors", () => {
  const kindsWith = (counts) => {
    const capture = rails(() => 20);
    setCounters(capture, portOf(capture, "rail-1", 2), counts);
    return kindsOf(capture);
  };
  assert.deepEqual(kindsWith({ xmitDiscards: 900 }), [RESTARTS, "advice dropped-packets"]);
  assert.deepEqual(kindsWith({ xmitDiscards: 9000 }), ["warning dropped-packets", RESTARTS]);
  assert.deepEqual(kindsWith({ symbolErrors: 900 }), ["warning link-errors", RESTARTS]);
});

Deno.test("findings, and the links within one, come worst first", () => {
  const counts = [200, 9000, 300, 65535, 500, 400];
  const hostsBy = (counter, rail) => {
    const capture = healthyCapture(railFabric());
    HOSTS.forEach((host, index) =>
      setCounters(capture, nodeOf(capture, `rail-${rail(index)}`).ports[host], { [counter]: counts[index] })
    );
    const findings = findingsOf(capture);
    return [findings.length, findings.flatMap(hostsOf).map((name) => name[4]).join("")];
  };
  assert.deepEqual(hostsBy("symbolErrors", (index) => index % 4), [6, "425631"]);
  assert.deepEqual(hostsBy("symbolErrors", () => 0), [1, "425631"]);
  assert.deepEqual(hostsBy("xmitDiscards", (index) => index % 4), [1, "425631"]);
});
