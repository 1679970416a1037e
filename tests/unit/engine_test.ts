import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import { PortCounters } from "../../mad/attributes/counters.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { NodeRecord } from "../../mad/attributes/records.ts";
import { AdministrationClient } from "../../mad/clients/administration.ts";
import { Engine } from "../../mad/engine/engine.ts";
import { Echo } from "../../mad/transport/transport.ts";
import { Method, Status } from "../../mad/wire/classes.ts";
import { MadError, MadStatusError, MadTimeoutError } from "../../mad/wire/errors.ts";
import { responseTo, tidOf } from "../../mad/wire/packet.ts";
import { directedRoute, lidRoute, LOCAL_ROUTE } from "../../mad/wire/route.ts";
import { assert } from "../lab/assert.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { modelLab } from "../lab/model.ts";

/** An engine driven by hand. */
function bench(settings = {}) {
  const engine = new Engine({ timeoutMs: 100, pkeyIndex: 0, ...settings }, {
    lid: 1,
    pkeys: [0xffff, 0x8001],
  });
  const results = [];
  let clock = 0;
  return {
    engine,
    results,
    ask: (request = {}) =>
      engine.submit(
        { attribute: NodeInfo, route: lidRoute(5), ...request },
        (result) => results.push(result),
      ),
    /** The packets that go out at this time. */
    at(now) {
      clock = now;
      engine.expire(now);
      const { packets, length } = engine.transmit(now);
      return packets.slice(0, length).map(({ mad, to, timeoutMs }) => ({ mad: mad.slice(), to, timeoutMs }));
    },
    reply: ({ mad }, status = 0, data = undefined) =>
      engine.receive(responseTo(mad, 64, status, data), 0, clock),
    echo: ({ mad }) => engine.receive(mad.slice(0, 24), Echo.Timeout, clock),
  };
}

const toLids = (ask, count, request = {}) => {
  for (let lid = 1; lid <= count; lid++) ask({ route: lidRoute(lid), ...request });
};
const lidsOf = (packets) => packets.map(({ to }) => to.lid);

Deno.test("8 SMPs and 128 other MADs are in flight at once", () => {
  const { ask, at, reply } = bench();
  toLids(ask, 1000);
  toLids(ask, 1000, { attribute: PortCounters });
  const [smps, gmps] = Map.groupBy(at(0), ({ to }) => to.qp).values();
  assert.deepEqual([smps.length, gmps.length], [8, 128]);
  reply(smps[0]);
  assert.deepEqual(at(1).map(({ to }) => to.qp), [0]);
  assert.equal(at(90).filter(({ to }) => to.qp === 1).length, 0, "an overdue GMP keeps its place");
});

Deno.test("while SMPs wait for their window, the other classes get one turn for two of theirs", () => {
  const { ask, at, reply } = bench();
  toLids(ask, 1000);
  toLids(ask, 1000, { attribute: PortCounters });
  const [smps, gmps] = Map.groupBy(at(0), ({ to }) => to.qp).values();
  [...gmps, ...smps.slice(0, 4)].forEach((packet) => reply(packet));
  assert.deepEqual(at(1).map(({ to }) => to.qp), [0, 0, 0, 0, 1, 1]);
});

Deno.test("-o widens the SMP window; below 8 it caps every class, overdue requests included", () => {
  const wide = bench({ outstanding: 64 });
  toLids(wide.ask, 100);
  assert.deepEqual([wide.at(0).length, wide.at(60).length], [64, 0]);
  const { ask, at, reply } = bench({ outstanding: 5 });
  for (let index = 0; index < 12; index++) ask({ route: directedRoute([1, index % 4 + 1]) });
  toLids(ask, 10, { attribute: PortCounters });
  const first = at(0);
  assert.deepEqual(first.map(({ mad }) => mad[130]), [1, 1, 2, 2, 3]);
  assert.equal(at(50).length, 0);
  reply(first[0]);
  assert.equal(at(51).length, 1);
});

Deno.test("a known node gets two requests at a time, by whatever route and class", () => {
  const { engine, ask, at, reply } = bench();
  const node = {};
  engine.nodeAt = (route) => route.kind === "lid" ? node : undefined;
  ask({ route: directedRoute([1, 2]), node });
  ask({ route: directedRoute([1, 3]), node });
  ask({ route: lidRoute(7) });
  ask({ route: lidRoute(8), attribute: PortCounters });
  const sent = [];
  for (let packets = at(0); packets.length; packets = at(0)) {
    sent.push(packets.length);
    packets.forEach((packet) => reply(packet));
  }
  assert.deepEqual(sent, [2, 2]);
});

Deno.test("two probes at a time go beyond one switch, but silent ones do not block the next", () => {
  const { ask, at } = bench({ timeoutMs: 1000 });
  const beyond = {};
  for (let port = 1; port <= 6; port++) ask({ route: directedRoute([1, port]), beyond });
  assert.deepEqual([0, 50, 100, 200].map((now) => at(now).length), [2, 0, 2, 2]);
});

Deno.test("silent nodes leave the SMP window, but at most 32 SMPs are ever unanswered", () => {
  const { ask, at } = bench({ timeoutMs: 10_000 });
  toLids(ask, 1000);
  assert.deepEqual([0, 30, 100, 200, 300, 400, 900].map((now) => at(now).length), [8, 0, 8, 8, 8, 0, 0]);
});

Deno.test("a retry waits for a place in the window, and then goes first", () => {
  const { ask, at, echo, reply } = bench({ timeoutMs: 1000 });
  toLids(ask, 100);
  const silent = at(0);
  const others = at(100);
  silent.forEach(echo);
  assert.equal(at(101).length, 0);
  reply(others[0]);
  assert.deepEqual(lidsOf(at(102)), [1]);
});

/** Answers all but the requests to `silentLid`, a millisecond after each is sent. Returns those. */
function serve({ at, reply }, from, to, silentLid = 0) {
  const ignored = [];
  for (let now = from; now < to; now++) {
    for (const packet of at(now)) {
      if (packet.to.lid === silentLid) ignored.push(packet);
      else reply(packet);
    }
  }
  return ignored;
}

Deno.test("a loss on the way to a live node halves the window before any timeout, and it recovers slowly", () => {
  const lab = bench({ timeoutMs: 1000 });
  const { windows } = lab.engine;
  lab.ask({ route: lidRoute(40_000), node: {} });
  toLids(lab.ask, 6000);
  const [lost] = serve(lab, 0, 30, 40_000);
  assert.equal(windows.size, 4);
  lab.echo(lost);
  serve(lab, 30, 200);
  assert.equal(windows.size, 4, "the retry that is answered is the same loss");
  serve(lab, 200, 1500);
  assert.deepEqual([windows.narrowest, windows.size], [4, 8]);
});

Deno.test("a node that turns out slow, or dead, or that never answered, leaves the window as it was", () => {
  for (const fate of ["slow", "dead", "unknown"]) {
    const lab = bench({ timeoutMs: 1000, tries: 1 });
    lab.ask({ route: lidRoute(40_000), node: fate === "unknown" ? undefined : {} });
    toLids(lab.ask, 500);
    const [packet] = serve(lab, 0, 50, 40_000);
    assert.equal(lab.engine.windows.size, fate === "unknown" ? 8 : 4);
    if (fate === "slow") lab.reply(packet);
    else lab.echo(packet);
    assert.equal(lab.engine.windows.size, 8, fate);
  }
});

Deno.test("there are four tries, which keep their transaction id once the kernel has echoed it", () => {
  for (const echoes of [true, false]) {
    const { ask, at, echo, results } = bench(), tids = [];
    ask({ route: directedRoute([1, 7]), attribute: PortInfo, modifier: 3 });
    for (let now = 0; now < 2000; now += 50) {
      for (const packet of at(now)) {
        tids.push(tidOf(packet.mad));
        // A repeated echo must not cost a second try.
        if (echoes) echo(packet), echo(packet);
      }
    }
    const [error] = results;
    assert.deepEqual([tids.length, new Set(tids).size, results.length], [4, echoes ? 1 : 4, 1]);
    assert(error instanceof MadTimeoutError && error.attribute === PortInfo);
    assert.deepEqual([error.route.path, error.modifier], [[1, 7], 3]);
    assert.match(error.message, /^PortInfo\(3\) at directed route 0,1,7: no answer after 4 tries .*M_Key/);
  }
});

Deno.test("a late reply to an earlier try is taken; duplicate, foreign and cut ones are not", () => {
  const { engine, ask, at, reply, echo, results } = bench();
  ask();
  const [first] = at(0);
  echo(first);
  const [second] = at(100),
    spoiled = (offset) => responseTo(second.mad.with(offset, second.mad[offset] ^ 0x40), 64, 0);
  for (const offset of [1, 13, 17, 23]) engine.receive(spoiled(offset), 0, 100);
  engine.receive(second.mad, 0, 100);
  engine.receive(new Uint8Array(5), 0, 100);
  engine.receive(responseTo(first.mad, 64, 0).slice(0, 80), 0, 100);
  assert.equal(results.length, 0);
  // The kernel owns the upper half of the id.
  reply({ mad: first.mad.with(8, 0x77) });
  reply(second);
  assert.deepEqual([
    results.length,
    results[0] instanceof Uint8Array,
    engine.statistics.discarded,
    engine.idle,
  ], [1, true, 8, true]);
});

Deno.test("a busy node is asked again after growing pauses, but not for ever", () => {
  const { engine, ask, at, results } = bench(), times = [];
  ask();
  for (let now = 0; now < 5000; now++) {
    for (const { mad } of at(now)) times.push(now), engine.receive(responseTo(mad, 64, Status.Busy), 0, now);
  }
  assert.deepEqual(times.slice(1).map((time, index) => time - times[index]), [
    4,
    8,
    16,
    32,
    64,
    128,
    256,
    512,
  ]);
  assert(results[0] instanceof MadStatusError && /stayed busy/.test(results[0].message));
});

Deno.test("a redirect is followed with its P_Key; a loop, or a foreign partition, is an error", () => {
  const redirect = (more) =>
    ClassPortInfo.encode({ redirectLid: 9, redirectQp: 44, redirectQKey: 7, redirectSl: 2, ...more });
  const { ask, at, reply, results } = bench();
  ask({ attribute: PortCounters });
  reply(at(0)[0], Status.Redirect, redirect({ redirectPKey: 1 }));
  let [packet] = at(0);
  assert.deepEqual(packet.to, { lid: 9, qp: 44, qkey: 7, sl: 2, pkeyIndex: 1, global: undefined });
  for (; packet; [packet] = at(0)) reply(packet, Status.Redirect, redirect());
  ask({ attribute: PortCounters });
  reply(at(0)[0], Status.Redirect, redirect({ redirectPKey: 0x77 }));
  assert.deepEqual(results.map(({ kind }) => kind), ["redirect", "redirect"]);
  assert.match(results[1].message, /partition 0x0077/);
});

Deno.test("the M_Key goes only in SMPs, and the P_Key index only in the other classes", () => {
  const { ask, at } = bench({ mKey: 0x1122n, smKey: 0x33n, pkeyIndex: 1 });
  [NodeInfo, PortCounters, NodeRecord].forEach((attribute, index) =>
    ask({ attribute, route: lidRoute(index + 1) })
  );
  ask({ route: directedRoute([2]) });
  const seen = at(0).map(({ mad, to }) => [mad[1], mad[30] << 8 | mad[31], mad[43], to.qp, to.pkeyIndex]);
  assert.deepEqual(seen, [
    [0x01, 0x1122, 0, 0, 0],
    [0x81, 0x1122, 0, 0, 0],
    [0x04, 0, 0, 1, 1],
    [0x03, 0, 0x33, 1, 1],
  ]);
});

Deno.test("the SA key goes to the SA unless an SM_Key is given", () => {
  const keyOf = (settings) => {
    const { ask, at } = bench(settings);
    ask({ attribute: NodeRecord });
    return at(0)[0].mad[43];
  };
  assert.deepEqual([keyOf({ saKey: 5n }), keyOf({ saKey: 5n, smKey: 6n })], [5, 6]);
});

Deno.test("a node that has stopped answering does not cost a timeout for each waiting request", () => {
  const { ask, at, echo, results } = bench();
  for (let modifier = 0; modifier < 200; modifier++) ask({ attribute: PortInfo, modifier });
  let sent = 0;
  for (let packets = at(0); packets.length; packets = at(0)) sent += packets.length, packets.forEach(echo);
  assert.equal(results.filter((error) => error instanceof MadTimeoutError).length, 200);
  assert(sent <= 24, `${sent} sent`);
});

const FABRIC = irregularFabric(1);

Deno.test("each request gets its own answer under seeded loss, duplication, reordering, lateness and busy replies", async () => {
  const switches = FABRIC.nodes.filter(({ kind }) => kind === "Switch");
  for (let seed = 1; seed <= 20; seed++) {
    const faults = {
      seed,
      loss: 0.1,
      duplicate: 0.2,
      reorder: 0.5,
      late: 0.03,
      cut: 0.02,
      busy: 0.1,
      withoutEcho: seed % 2 === 0,
    };
    using mad = modelLab(FABRIC, faults, { timeoutMs: 20 }).mad;
    const targets = Array.from({ length: 20 }, () => switches).flat();
    const answers = await Promise.all(targets.map(({ lid }) => mad.get(NodeInfo, lidRoute(lid))));
    assert.deepEqual(answers.map(({ nodeGuid }) => nodeGuid), targets.map(({ guid }) => guid));
    assert(mad.statistics.recovered > 0 && mad.statistics.discarded > 0);
    assert(mad.transport.smpPeak <= 32);
  }
});

Deno.test("a node that takes longer than the timeout is heard", async () => {
  const { mad, wire } = modelLab(FABRIC, { delay: () => 300 }, { timeoutMs: 200 });
  assert.equal((await mad.get(NodeInfo, lidRoute(2))).nodeGuid, FABRIC.nodes[1].guid);
  assert.equal(wire.sent.length, 2);
});

Deno.test("a slow SA is asked once for a table, and a silent one twice within four timeouts", async () => {
  const slow = modelLab(FABRIC, { delay: () => 2500 });
  assert((await new AdministrationClient(slow.mad).getTable(NodeRecord)).length > 30);
  assert.equal(slow.wire.sent.length, 1);
  const silent = modelLab(FABRIC, { loss: 1 });
  await assert.rejects(new AdministrationClient(silent.mad).getTable(NodeRecord), MadTimeoutError);
  assert.deepEqual([silent.wire.sent.length, silent.wire.now()], [2, 4000]);
});

Deno.test("the blocking call gives a result for each request, in order", () => {
  using mad = modelLab(FABRIC, { reorder: 1 }).mad;
  const outcomes = mad.requestAllSync(
    [2, 4000, 3].map((lid) => ({ attribute: NodeInfo, route: lidRoute(lid) })),
  );
  const seen = outcomes.map((outcome) =>
    outcome.ok ? NodeInfo.decode(outcome.value, 64).nodeGuid : outcome.error.kind
  );
  assert.deepEqual(seen, [FABRIC.nodes[1].guid, "timeout", FABRIC.nodes[2].guid]);
});

Deno.test("a reply longer than one MAD arrives whole", async () => {
  using mad = modelLab(FABRIC, { loss: 0.3 }).mad;
  const guids = new Set(
    (await new AdministrationClient(mad).getTable(NodeRecord)).map(({ nodeGuid }) => nodeGuid),
  );
  assert.deepEqual(guids, new Set(FABRIC.nodes.map(({ guid }) => guid)));
});

Deno.test("aborting, or closing, fails requests at once and sends no more of them", async () => {
  const { mad, wire } = modelLab(FABRIC, {
    drop: (_, index) => (index === 1 && queueMicrotask(() => controller.abort()), true),
  });
  const controller = new AbortController();
  const outcomes = await Promise.all(
    [1, 2, 3, 4].map(() => mad.tryGet(NodeInfo, LOCAL_ROUTE, { signal: controller.signal })),
  );
  const last = mad.tryGet(NodeInfo, LOCAL_ROUTE);
  mad[Symbol.dispose]();
  assert.deepEqual([...outcomes, await last].map(({ error }) => error.kind), Array(5).fill("cancelled"));
  assert.equal(wire.sent.length, 2);
});

Deno.test("a read-only client sends nothing that changes a device, and oversized data is refused unsent", async () => {
  const { mad, wire } = modelLab(FABRIC, {}, { readOnly: true });
  for (const request of [{ method: Method.Set }, { method: Method.Trap }, { changes: true }]) {
    await assert.rejects(mad.request({ attribute: PortInfo, route: LOCAL_ROUTE, ...request }), MadError);
  }
  await assert.rejects(
    mad.request({ attribute: PortInfo, route: LOCAL_ROUTE, data: new Uint8Array(65) }),
    /64 bytes/,
  );
  await assert.rejects(mad.get(PortCounters, LOCAL_ROUTE), /needs a LID/);
  assert.equal(wire.sent.length, 0);
});
