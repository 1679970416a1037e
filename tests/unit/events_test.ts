/** The causes that a log's lines add up to. The lines are made up, after OpenSM's source and excerpts of NVIDIA's SM. */
import { assert } from "../lab/assert.ts";
import { HOSTS, railFabric, RAILS } from "../lab/logged_fabric.ts";
import { MadeUpLog } from "../lab/made_up_log.ts";
import { ibtool, Scratch } from "../lab/process.ts";

const FABRIC = railFabric();
const adaptersOf = (host) => RAILS.map((rail) => `${host} mlx5_${rail}`);
const LEAVES = RAILS.map((rail) => `leaf-${rail}`);
const newLog = () => new MadeUpLog(FABRIC);

/** The fabric less some nodes and cables, as it is while they are still lost. */
function without(isGone, fabric = railFabric()) {
  for (const node of fabric.nodes) {
    for (const [number, { peer, port }] of node.cables) {
      if (isGone(node.name, number) || isGone(peer.name, port)) node.cables.delete(number);
    }
  }
  fabric.nodes.splice(0, Infinity, ...fabric.nodes.filter(({ cables }) => cables.size));
  return fabric;
}

/** `fabric` is null for none. */
async function eventsOf(log, { fabric = FABRIC, args = [], files = {} } = {}) {
  using scratch = new Scratch();
  const source = fabric ? ["--fabric", scratch.write("fabric.topo", String(fabric))] : ["--offline"];
  const paths = Object.entries({ "opensm.log": log.take?.() ?? log, ...files }).map((file) =>
    scratch.write(...file)
  );
  const { status, stdout, stderr } = await ibtool([
    "events",
    ...paths,
    "--json",
    "--year",
    "2025",
    ...source,
    ...args,
  ]);
  assert.equal(status, 0, stderr);
  const events = stdout.trim().split("\n").map((line) => JSON.parse(line));
  const summary = events.pop();
  return { events, summary, lines: events.map(({ event, text }) => `${event}: ${text}`) };
}

Deno.test("a host whose adapters go and come one by one has restarted once", async () => {
  const log = newLog();
  for (const rail of RAILS) log.wait(2).traps(LEAVES[rail]).removed(`gpu02 mlx5_${rail}`).swept();
  log.wait(200);
  for (const rail of RAILS) log.wait(15).traps(LEAVES[rail]).found(`gpu02 mlx5_${rail}`).swept();
  const text = log.take();
  for (const fabric of [FABRIC, null]) {
    const { lines, summary } = await eventsOf(text, { fabric });
    assert.deepEqual(lines, [
      "node-lost: host gpu02 is lost, with all its 3 adapters together, as in a restart",
      "node-back: host gpu02 is back, with 3 adapters, after 4 minutes",
    ]);
    assert.deepEqual([summary.links, summary.nodes], [[], [{
      name: "gpu02",
      losses: 1,
      timeouts: 0,
      keyViolations: 0,
    }]]);
  }
});

Deno.test("two of a host's three cables, some seconds apart, are two events", async () => {
  const log = newLog().traps("leaf-0").removed("gpu02 mlx5_0").swept().wait(5).traps("leaf-1").removed(
    "gpu02 mlx5_1",
  );
  assert.deepEqual((await eventsOf(log.swept())).events.map(({ event }) => event), [
    "link-down",
    "link-down",
  ]);
});

Deno.test("a dead leaf is one event, though its neighbours report late and its hosts return later", async () => {
  const hosts = HOSTS.map((host) => `${host} mlx5_1`);
  const log = newLog().traps("spine-1").removed("leaf-1", ...hosts).swept().wait(1).traps("spine-2").swept();
  const loss = log.take();
  log.wait(600).traps("spine-1", "spine-2").found("leaf-1").swept();
  for (const host of hosts) log.wait(10).traps("leaf-1").found(host).swept();
  assert.deepEqual((await eventsOf(loss + log.take())).lines, [
    'node-lost: switch "leaf-1" is lost, with 6 links and 4 adapters (gpu[01-04])',
    'node-back: switch "leaf-1" is back, with 6 links and 4 adapters (gpu[01-04]), after 10 minutes',
  ]);
  for (const fabric of [without((name) => name === "leaf-1"), null]) {
    assert.deepEqual((await eventsOf(loss, { fabric })).lines, [
      'node-lost: "leaf-1" is lost, with 4 adapters (gpu[01-04])',
    ]);
  }
});

Deno.test("a cable's traps are one event, also beside a host's or a sweep apart, and none is guessed", async () => {
  const cable = 'link-changed: the link between "leaf-0" port 5 and "spine-1" port 1 went down or came up';
  const beside = newLog().traps("leaf-0", "spine-1", "leaf-0").removed("gpu01 mlx5_0").swept();
  assert.deepEqual((await eventsOf(beside)).lines, [
    cable,
    'link-down: the link between "leaf-0" port 1 and "gpu01 mlx5_0" port 1 is down',
  ]);
  assert.deepEqual(
    (await eventsOf(newLog().traps("spine-1").swept().wait(2).traps("leaf-0").swept())).lines,
    [cable],
  );

  const candidatesOf = async (fabric, ...switches) => {
    const { events: [event, ...others] } = await eventsOf(newLog().traps(...switches).swept(), { fabric });
    assert.deepEqual([others, event.links.map(({ from }) => from.port)], [[], [undefined]]);
    return [event.candidates.map(({ name }) => name), /down now/.test(event.text)];
  };
  assert.deepEqual(await candidatesOf(FABRIC, "leaf-0"), [
    ["leaf-0/5 - spine-1/1", "leaf-0/6 - spine-2/1"],
    true,
  ]);
  const both = ["leaf-0/5 - spine-1/1", "leaf-0/6 - spine-1/2"];
  assert.deepEqual(await candidatesOf(railFabric(2), "leaf-0", "spine-1"), [both, false]);
  const oneOut = without((name, port) => name === "leaf-0" && port === 6, railFabric(2));
  assert.deepEqual(await candidatesOf(oneOut, "leaf-0", "spine-1"), [[both[0]], true]);
});

Deno.test("a trap in the middle of a sweep belongs to what the next sweep finds", async () => {
  const { events } = await eventsOf(newLog().traps("leaf-0").swept().wait(3).removed("gpu01 mlx5_0").swept());
  assert.deepEqual(events.map(({ event, time }) => [event, time.slice(17, 19)]), [["link-down", "00"]]);
});

Deno.test("a host is one event, in whichever sweeps its adapters send their traps and are missed or found", async () => {
  const stagger = (log, change, starts, lags) => {
    for (let sweep = 0; sweep <= 3; sweep++) {
      const sent = LEAVES.filter((_, rail) => starts[rail] === sweep);
      const seen = adaptersOf("gpu02").filter((_, rail) => starts[rail] + (lags >> rail & 1) === sweep);
      if (sent.length + seen.length) log.traps(...sent)[change](...seen).swept();
    }
  };
  for (const starts of [[0, 0, 0], [0, 0, 1], [0, 1, 1], [0, 1, 2]]) {
    for (let lags = 0; lags < 8; lags++) {
      const log = newLog();
      stagger(log, "removed", starts, lags);
      stagger(log.wait(200), "found", starts, lags);
      const text = log.take();
      for (const fabric of [FABRIC, null]) {
        const { events } = await eventsOf(text, { fabric });
        assert.deepEqual(
          events.map(({ event }) => event),
          ["node-lost", "node-back"],
          `${starts} ${lags} ${!fabric}`,
        );
      }
    }
  }
});

Deno.test("without a fabric, a silent node is told once though its route changes, and its return takes no trap", async () => {
  const log = newLog().timeout("0,1,5,2,1").removed("gpu01 mlx5_1").swept();
  log.wait(60).traps("spine-1").timeout("0,1,6,2,1").swept().wait(1).found("gpu01 mlx5_1").swept();
  log.wait(60).timeout("0,1,6,2,1").swept();
  const { events } = await eventsOf(log, { fabric: null });
  assert.deepEqual(events.map(({ event }) => event), ["node-lost", "link-changed", "node-back", "no-answer"]);
});

Deno.test("timeouts on the way to a link that has just gone are part of its event", async () => {
  const kindsOf = async (log) => (await eventsOf(log)).events.map(({ event }) => event).slice(1);
  const started = () => newLog().start().line("Entering MASTER state", 0x80).wait(60);
  assert.deepEqual(await kindsOf(started().traps("spine-1").timeout("0,1,5,1").swept()), ["link-changed"]);
  assert.deepEqual(await kindsOf(started().traps("spine-2").timeout("0,1,5,1").swept()), [
    "link-changed",
    "no-answer",
  ]);
  const host = started().traps("leaf-0").removed("gpu04 mlx5_0").traps("leaf-1").swept();
  host.removed("gpu04 mlx5_1").traps("leaf-2").timeout("0,1,5,3,4").removed("gpu04 mlx5_2").swept();
  assert.deepEqual(await kindsOf(host), ["node-lost"]);
});

Deno.test("a silent node does not hide one that is nearer or farther, behind a port of the same number", async () => {
  const log = newLog().timeout("0,1,5,2,1").removed("gpu01 mlx5_1").swept().wait(60).timeout("0,1,6,1")
    .swept();
  const { events } = await eventsOf(log, { fabric: null });
  assert.deepEqual(events.map(({ event }) => event), ["node-lost", "no-answer"]);
});

Deno.test("NVIDIA's SM gives the port and the direction", async () => {
  const log = newLog().traps("leaf-0", "spine-1").line("do_sweep: ");
  log.lines.push("", "*".repeat(66), "*********************** HEAVY SWEEP START ************************");
  log.state("leaf-0", "5 (sw1p5s1)", "ACTIVE to DOWN").state("spine-1", 1, "ACTIVE to DOWN");
  log.lines.push("AR Manager - Configuration cycle (number 2) completed successfully");
  log.swept("ar_updn").wait(60).state("spine-1", 1, "DOWN to INIT").state("leaf-0", 5, "DOWN to INIT").swept(
    "ar_updn",
  );
  log.wait(60).traps("leaf-2").state("leaf-2", 3, "ACTIVE to DOWN").removed("gpu03 mlx5_2").swept("ar_updn");
  const text = log.take()
    .replace(
      /Reporting Urgent.*LID (\d+), GUID 0x0002c9030000(\w+)/g,
      "Reporting Generic Notice type:1 num:128 (Link state change) from LID:$1 GID:fe80::2:c903:0:$2",
    );
  const { lines, summary } = await eventsOf(text);
  const cable = 'the link between "leaf-0" port 5 and "spine-1" port 1';
  assert.deepEqual([lines, summary.unknown, summary.routing.engine], [
    [
      `link-down: ${cable} is down`,
      `link-up: ${cable} is up`,
      'link-down: the link between "leaf-2" port 3 and "gpu03 mlx5_2" port 1 is down',
    ],
    0,
    "ar_updn",
  ]);
  assert.deepEqual((await eventsOf(text, { fabric: null })).lines, [
    `link-down: ${cable} is down (paired by time alone)`,
    `link-up: ${cable} is up (paired by time alone)`,
    'link-down: the link of "gpu03 mlx5_2" to "leaf-2" port 3 is down',
  ]);
});

Deno.test("a storm is one line with a count, and leads the offenders", async () => {
  const log = newLog();
  for (let round = 0; round < 50; round++) {
    log.wait(10).traps("leaf-0").removed("gpu01 mlx5_0").swept().received(129, 3, 2).received(129, 3, 2);
    log.wait(10).traps("leaf-0").found("gpu01 mlx5_0").swept().refusedJoin(`${HOSTS[round % 4]} mlx5_2`);
  }
  const { events, summary } = await eventsOf(log.wait(10).traps("leaf-0").removed("gpu01 mlx5_0").swept());
  assert.deepEqual(events.map(({ event, count }) => [event, count]), [
    ["link-flapped", 50],
    ["link-integrity", 100],
    ["join-refused", 50],
    ["link-down", undefined],
  ]);
  assert.match(events[0].text, /"gpu01 mlx5_0" port 1 went down; 50 times in 16 minutes/);
  assert.match(events[2].text, /^gpu\[01-04\] could not join .* MTU or rate/);
  assert.deepEqual(summary.links.map(({ to, downs, traps, up }) => [to.name, downs, traps, up]), [
    ["gpu02 mlx5_1", 0, 100, true],
    ["gpu01 mlx5_0", 51, undefined, false],
  ]);
});

Deno.test("a LID is named after the port that had it then", async () => {
  const { lid } = FABRIC.nodes.find(({ name }) => name === "gpu01 mlx5_0");
  const log = newLog().received(130, lid, 1).wait(3600);
  log.line(`Removed port with GUID:0x00000000000abcde LID range [${lid}, ${lid}] of node:old01 mlx5_0`)
    .swept();
  const { events } = await eventsOf(log.wait(3600).found("gpu01 mlx5_0").swept().received(130, lid, 1));
  const reporters = events.filter(({ event }) => event === "buffer-overrun").map(({ text }) =>
    /as (".*")/.exec(text)[1]
  );
  assert.deepEqual(reporters, ['"old01 mlx5_0"', '"gpu01 mlx5_0"']);
});

Deno.test("a directed route is followed from the SM's own port, and never from a guess", async () => {
  const timeouts = (log) => log.timeout("0,1,5,2,3").timeout("0,1,6,2,3").swept();
  assert.deepEqual(
    (await eventsOf(timeouts(newLog().start().line("Entering MASTER state", 0x80)))).lines.slice(1),
    [
      'no-answer: "gpu03 mlx5_1" did not answer the SM; 2 times in less than a second',
    ],
  );
  assert.match(
    (await eventsOf(timeouts(newLog()))).lines[0],
    /the node at directed route 0,1,5,2,3 did not answer/,
  );
});

Deno.test("a node that goes in the middle of a sweep leaves no timeout or error beside its loss", async () => {
  const log = newLog().start().line("Entering MASTER state", 0x80).swept().wait(60);
  log.timeout("0,1,5,2,3").swept().traps("leaf-1").timeout("0,1,5,2,3").line(
    "Errors during initialization",
    0x80,
  );
  const { events } = await eventsOf(log.removed("gpu03 mlx5_1").swept());
  assert.deepEqual(events.map(({ event }) => event), ["new-master", "link-down"]);
  for (let sweep = 0; sweep < 9; sweep++) log.wait(1).line("Errors during initialization", 0x80);
  assert.match(
    (await eventsOf(log)).lines.join(),
    /^sm-error: the SM could not configure the whole fabric; \d times/,
  );
});

Deno.test("while the SM's own port is down, no node is said to be lost", async () => {
  const all = FABRIC.nodes.slice(1).map(({ name }) => name);
  const log = newLog().start().line("Entering MASTER state", 0x80).swept().wait(600).timeout("0,1");
  log.line("SM port is down", 0x80).removed(...all).line("Entering DISCOVERING state", 0x80).wait(60);
  log.line("SM port is up", 0x80).line("Entering MASTER state", 0x80).found(...all).swept();
  assert.deepEqual((await eventsOf(log)).events.map(({ event }) => event), [
    "new-master",
    "sm-port-down",
    "sm-port-up",
  ]);
});

Deno.test("hosts, switches and ports narrow the events to them and the links between them", async () => {
  const log = newLog().start().line("Entering MASTER state", 0x80);
  log.wait(60).traps("leaf-0").removed("gpu01 mlx5_0").swept();
  log.wait(60).traps(...LEAVES).removed(...adaptersOf("gpu04")).swept();
  log.wait(60).traps("leaf-1", "spine-2").swept();
  const text = log.wait(60).traps("leaf-sm", "spine-1").swept().take();
  const minutes = async (args, fabric = FABRIC) =>
    (await eventsOf(text, { args, fabric })).events.map(({ time }) => Number(time.slice(14, 16)) % 15).join(
      "",
    );
  assert.equal(await minutes(["--hosts", "gpu[01-02]"]), "01");
  assert.equal(await minutes(["--hosts", "gpu02,head"]), "04");
  assert.equal(await minutes(["--at", "leaf-1"]), "023");
  assert.equal(await minutes(["--at", "leaf-1/6"]), "03");
  assert.equal(await minutes(["--at", "leaf-0", "--at", "leaf-1"]), "0123");
  assert.equal(await minutes(["--hosts", "gpu04"], without((name) => name.startsWith("gpu04"))), "02");
  assert.equal(await minutes(["--hosts", "gpu01"], null), "01");
  assert.equal(await minutes(["--hosts", "gpu[01-02]"], null), "0134");
  const { summary } = await eventsOf(text, { args: ["--hosts", "gpu99"] });
  assert(summary.notes.includes("Neither the fabric nor any event names gpu99."));
});

Deno.test("what watch saved merges with the log, and gives the port that the log lacks", async () => {
  const fabric = railFabric(2);
  const text = newLog().traps("leaf-0", "spine-1").swept().wait(300).traps("leaf-1").removed("gpu01 mlx5_1")
    .swept().take();
  const { events: [logged, host] } = await eventsOf(text, { fabric });
  const at = (seconds) => new Date(Date.parse(logged.time) + 1000 * seconds).toISOString();
  const saved = [
    {
      time: at(6),
      after: at(-4),
      event: "link-down",
      text: "seen",
      links: [logged.candidates[1]],
      nodes: [],
    },
    {
      time: at(100),
      after: at(90),
      event: "errors-rising",
      text: "errors",
      links: host.links,
      counters: { symbolErrors: "7" },
    },
    { time: at(999), event: "summary" },
  ].map((event) => JSON.stringify(event) + "\n").join("");
  const { events, summary } = await eventsOf(text, {
    fabric,
    files: { "watch.json": saved, "copy.json": saved },
  });
  assert.deepEqual(events.map(({ time, text }) => [time, text]), [
    [logged.time, "seen"],
    [at(100), "errors"],
    [host.time, host.text],
  ]);
  assert.deepEqual(summary.links.map(({ errors }) => errors), [{}, { symbolErrors: "7" }]);
});

async function checked(log, command = ["check", "--json"], fabric = FABRIC) {
  using scratch = new Scratch();
  const files = [
    "--log",
    scratch.write("opensm.log", log),
    "--fabric",
    scratch.write("fabric.topo", String(fabric)),
  ];
  const { status, stdout } = await ibtool([...command, ...files]);
  return command.includes("--json") ? { status, ...JSON.parse(stdout) } : stdout;
}

Deno.test("check --log reports a fallback and refused joins only while they stand", async () => {
  const log = newLog().swept().wait(60).line("ucast_mgr_route: ftree: cannot build lid matrices", 1).swept(
    "minhop",
  );
  const bad = log.refusedJoin("gpu02 mlx5_0").traps("leaf-0").removed("gpu01 mlx5_0").swept("minhop").take()
    .replace(/.*-> osm_ucast_mgr_process: minhop.*\n(.*SUBNET UP\n)$/, "$1");
  const logFindings = ({ findings }) =>
    findings.filter(({ check }) => check === "log").map(({ kind, severity }) => `${kind} ${severity}`);
  const faulty = await checked(bad);
  assert.deepEqual([faulty.status, faulty.scope.routingEngine, logFindings(faulty)], [1, "minhop", [
    "engine-fallback warning",
    "refused-joins warning",
    "logged-link-down advice",
  ]]);
  const mended = await checked(bad + log.wait(3600).swept().take());
  assert.deepEqual([mended.status, mended.scope.routingEngine, logFindings(mended)], [0, "ftree", [
    "refused-joins advice",
    "logged-link-down advice",
  ]]);
  const foreign = await checked(bad.replaceAll("0x0002c903", "0x0002c904"));
  assert.deepEqual([foreign.status, foreign.scope.routingEngine, logFindings(foreign)], [3, undefined, []]);
});

Deno.test("a log that cannot show joins or links gives no all-clear", async () => {
  for (const log of ["", "Dec  9 03:00:00 head OpenSM[77]: Entering MASTER state\n"]) {
    const { status, unchecked } = await checked(log);
    assert.equal(status, 3);
    assert.match(unchecked.find(({ check }) => check === "log").reason, /is empty|give opensm.log/);
  }
});

Deno.test("joins that were refused after an old snapshot was taken are not refused for ever", async () => {
  using scratch = new Scratch();
  const log = [
    "Dec 09 03:00:00 000000 [85AE7740] 0x01 -> ERR 1B12: validate_port_caps failed for MGID: " +
    "ff12:401b:ffff::ffff:ffff port 0x0002c90300c000b1 (gpu-07 mlx5_0), sending IB_SA_MAD_STATUS_REQ_INVALID",
    "Dec 09 09:00:00 000000 [85AE7740] 0x02 -> SUBNET UP\n",
  ].join("\n");
  const flags = ["--fabric", "sample", "--only", "log", "--json", "--log", scratch.write("opensm.log", log)];
  const { findings } = JSON.parse((await ibtool(["check", ...flags])).stdout);
  assert.deepEqual(findings.map(({ kind, severity }) => [kind, severity]), [["refused-joins", "advice"]]);
});

Deno.test("a finding says when its link last went down", async () => {
  const fabric = railFabric();
  const [leaf, host] = ["leaf-0", "gpu01 mlx5_0"].map((name) =>
    fabric.nodes.find((node) => node.name === name)
  );
  fabric.cable(leaf, 1, host, 1, "1xEDR");
  const log = newLog().traps("leaf-0").removed(host.name).swept().wait(9).traps("leaf-0").found(host.name)
    .swept();
  const { findings } = await checked(log.take(), undefined, fabric);
  assert.deepEqual(findings.filter(({ links }) => links.length).length, 1);
  assert.match(
    findings[0].evidence.at(-1),
    /^By the SM's log, this link last went down at \d{4}-12-09T03:00:00/,
  );
});

Deno.test("the report has the timeline, where text from the log stays text", async () => {
  const log = newLog().traps("leaf-0").line(
    "Removed port with GUID:0x1 LID range [99, 99] of node:<img/src=x> mlx5_0",
  );
  const page = await checked(log.swept().take(), ["report", "-"]);
  assert.match(page, /<section id="timeline">.*link-down.*&#60;img\/src=x&#62; mlx5_0/s);
  assert(!page.includes("<img/src"));
});

Deno.test("a fallback is told before the log names the new engine, and for an engine that OpenSM lacks", async () => {
  const log = newLog().swept().wait(60).line("ucast_mgr_route: ftree: cannot build lid matrices", 1);
  const buffered = log.take();
  assert.deepEqual((await eventsOf(buffered)).lines, [
    "engine-fallback: routing fell back from ftree to another engine",
  ]);
  assert.equal((await checked(buffered)).findings[0].kind, "engine-fallback");
  const { lines, summary } = await eventsOf(
    buffered + log.wait(200).line("Exiting soon").swept("minhop").take(),
  );
  assert.deepEqual([lines.length, summary.routing.engine, summary.routing.failed], [1, "minhop", ["ftree"]]);

  log.start().line("setup_routing_engine: cannot find or setup routing engine 'ar_updn'", 1).swept("minhop")
    .swept("minhop");
  assert.deepEqual((await eventsOf(log)).lines.slice(1), [
    "engine-fallback: routing fell back from ar_updn to minhop, because this OpenSM cannot set up ar_updn",
  ]);
});

Deno.test("an SM that keeps restarting is a storm, and its last state stands", async () => {
  const log = newLog();
  for (let run = 0; run < 30; run++) log.wait(5).start().wait(1).line("Exiting SM", 0x80);
  assert.deepEqual((await eventsOf(log)).events.map(({ event, count }) => [event, count]), [
    ["sm-started", 29],
    ["sm-exited", 29],
    ["sm-started", undefined],
    ["sm-exited", undefined],
  ]);
});
