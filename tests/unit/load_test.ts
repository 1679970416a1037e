import { captureWithout } from "../../fabric/capture/without.ts";
import { AttributeStore } from "../../fabric/capture/store.ts";
import { Forwarding } from "../../fabric/routing/forwarding.ts";
import { Endpoints } from "../../fabric/routing/endpoints.ts";
import { Load } from "../../fabric/routing/load.ts";
import { countersOf } from "../../fabric/sources/port_counters.ts";
import { walk } from "../../fabric/topology/walk.ts";
import { assert } from "../lab/assert.ts";
import { fatTree, irregularFabric } from "../lab/fabrics.ts";
import { faultKinds, healthyCapture, nodeOf, portOf, unplug } from "../lab/health.ts";
import { Random } from "../lab/random.ts";

const hostPorts = ({ topology }) =>
  topology.endPorts.filter(({ node, peer }) => !node.isSwitch && peer?.node.isSwitch);
const withoutTables = ({ topology }) => ({ topology, attributes: new AttributeStore() });

/** The flows that leave by each switch port. */
function allToAllLoad(forwarding, ports) {
  const load = new Load(forwarding, new Endpoints(forwarding.channels, ports.map((port) => [port])));
  load.lay([{ senders: Int32Array.from(ports.keys()), gbps: 1 }]);
  const exits = [...load.used].map((link) => [load.exitOf(link), load.flows[link]]);
  return new Map(exits.filter(([port]) => port.node.isSwitch));
}

Deno.test("the load of all-to-all traffic is the sum of its paths, one by one", () => {
  for (let seed = 1; seed <= 10; seed++) {
    const capture = healthyCapture(irregularFabric(seed)), forwarding = new Forwarding(capture);
    const ports = hostPorts(capture), expected = new Map();
    for (const source of ports) {
      for (const target of ports.filter((port) => port !== source)) {
        for (const exit of forwarding.path(source, target).exits.slice(1)) {
          expected.set(exit, (expected.get(exit) ?? 0) + 1);
        }
      }
    }
    const load = allToAllLoad(forwarding, ports);
    assert.equal(load.size, expected.size, `seed ${seed}`);
    for (const [port, flows] of expected) assert.equal(load.get(port), flows, `seed ${seed}`);
  }
});

Deno.test("without tables, a switch has every exit on a shortest path, and flows spread evenly over them", () => {
  const capture = healthyCapture(), forwarding = new Forwarding(withoutTables(capture));
  const [leaf, target] = [nodeOf(capture, "leaf0"), portOf(capture, "host1-0")];
  assert.equal(new Forwarding(capture).exits(leaf, target).length, 1);
  assert.deepEqual(forwarding.exits(leaf, target).map(({ number }) => number), [17, 18, 19, 20]);
  assert.equal(forwarding.likelyPath(portOf(capture, "host0-0"), target).exits.length, 4);
  const load = allToAllLoad(forwarding, hostPorts(capture));
  // 8 hosts send to 24 beyond their leaf over 4 uplinks, and each host hears from 31.
  assert.deepEqual([17, 20, 1].map((number) => load.get(leaf.ports[number])), [48, 48, 31]);
});

Deno.test("covering all-to-all traffic finds the links that laying it does", () => {
  for (let seed = 1; seed <= 30; seed++) {
    const random = new Random(seed),
      capture = healthyCapture(seed % 3 ? fatTree(6, 3) : irregularFabric(seed));
    const trunks = capture.topology.links.filter(({ peer }) => peer.node.isSwitch);
    for (const link of trunks.filter(() => random.chance(seed % 2 / 8))) unplug(link);
    const forwarding = new Forwarding(withoutTables(capture));
    const ports = hostPorts(capture).filter(() => random.chance(0.6));
    const hosts = [...Map.groupBy(ports, () => random.below(2 + seed)).values()];
    const load = new Load(forwarding, new Endpoints(forwarding.channels, hosts));
    const stage = [{ senders: Int32Array.from(ports.keys()), gbps: 1 }];
    const ends = ({ used }) =>
      new Set([...used].filter((link) => !load.isOwnLink(link)).flatMap((link) => load.exitOf(link).ends));
    const [laid, covered] = [ends(load.lay(stage)), ends(load.cover(stage))];
    assert(laid.size > 0 && laid.size === covered.size && laid.isSubsetOf(covered), `seed ${seed}`);
  }
});

Deno.test("a capture without a link or a node keeps its tables and counters, and leaves the whole one alone", () => {
  const whole = healthyCapture(), spine = nodeOf(whole, "spine1");
  const rest = captureWithout(whole, { links: [portOf(whole, "leaf0", 17)], nodes: [spine] });
  assert.equal(whole.topology.links.length - rest.topology.links.length, 9);
  assert.deepEqual([rest.counterparts.has(spine), nodeOf(rest, "spine1")], [false, undefined]);
  assert.ok(countersOf(rest).has(portOf(rest, "leaf0", 18)));
  assert.ok(faultKinds(rest, { only: ["routes"] }).includes("dead-route"));
  assert.deepEqual(faultKinds(whole), []);
});

Deno.test("a walk gives distances, over the links that its filter allows", () => {
  const capture = healthyCapture(), start = nodeOf(capture, "leaf0");
  assert.equal(walk([start]).get(nodeOf(capture, "host3-0")), 3);
  assert.equal(walk([start], (_, peer) => !peer.node.description.startsWith("spine")).size, 9);
});
