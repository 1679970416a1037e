/** A fabric that changes during a sweep, on ibsim with a live OpenSM. */
import { NodeInfo, SmInfo } from "../../mad/attributes/node.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import { assert } from "../lab/assert.ts";
import { Exporter, samples } from "../lab/exporter.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

const DURING_DISCOVERY = { attribute: NodeInfo, at: 30 };
const AFTER_DISCOVERY = { attribute: SmInfo };
const BEFORE_TABLES = { attribute: LinearForwardingTable };

Deno.test("check and snapshot, while the fabric changes", async ({ step }) => {
  await using simulator = await Simulator.start(fatTree(8, 4));
  const checkWhile = async (moment, event, ...flags) => {
    const { status, stdout } = await simulator.runWithEvent(
      [...BINARY, "check", "--json", "-t", "200", ...flags],
      moment,
      event,
    );
    const report = JSON.parse(stdout),
      told = report.findings.filter(({ kind }) => !["links-could-be-faster", "slow-group"].includes(kind));
    return { ...report, status, titles: told.map(({ severity, title }) => `${severity}: ${title}`) };
  };

  await step(
    "a cable that drops during discovery is named, and the rest is reached another way",
    async () => {
      const drop = () => simulator.change('Unlink "l0-0"[5]');
      const { titles, summary, complete } = await checkWhile(DURING_DISCOVERY, drop);
      assert.deepEqual(titles, [
        'warning: The link between "l0-0" port 5 and "s0-0" port 1 is lost since the check began',
      ]);
      assert.deepEqual([summary.switches, summary.adapters, complete], [48, 64, true]);
      await simulator.change('ReLink "l0-0"[5]');
      const { stdout, stderr } = await simulator.runWithEvent(
        [...BINARY, "snapshot", "s", "--json", "-t", "200"],
        DURING_DISCOVERY,
        drop,
      );
      assert.equal(JSON.parse(stdout).nodes, 112);
      assert.match(
        stderr,
        /changed, and was read again: the link between "l0-0" port 5 and "s0-0" port 1 went down/,
      );
    },
  );

  await step(
    "a cable that returns, or a host that is switched off, is noted, and no route is blamed",
    async () => {
      const returned = await checkWhile(BEFORE_TABLES, () => simulator.change('ReLink "l0-0"[5]'));
      assert.match(returned.titles.join("\n"), /^advice: .*(came up|changed in \d+ places)[^\n]*$/);
      const { status, titles } = await checkWhile(
        BEFORE_TABLES,
        () => simulator.change('Unlink "h2-1-1"[1]'),
      );
      assert.deepEqual([status, titles], [0, ['advice: "h2-1-1" is lost since the check began']]);
      await simulator.change('ReLink "h2-1-1"[1]');
    },
  );

  await step("a leaf that dies after discovery, or during --interval, is the finding", async () => {
    for (const [moment, ...flags] of [[BEFORE_TABLES], [AFTER_DISCOVERY, "--interval", "0.1"]]) {
      const { titles } = await checkWhile(moment, () => simulator.change('Unlink "l2-1"'), ...flags);
      // ibsim counts the packets that it could not deliver meanwhile.
      const told = titles.filter((title) => !title.startsWith("advice: Packets were dropped"));
      assert.deepEqual(told, ['critical: Switch "l2-1" is lost since the check began']);
      await simulator.change('ReLink "l2-1"');
    }
    const { titles } = await checkWhile(BEFORE_TABLES, () => simulator.console('Error "l2-1" 100'));
    assert.deepEqual(titles, ['critical: Switch "l2-1" stopped answering during the check']);
    await simulator.console('Error "l2-1" 0');
  });

  await step("when the local link drops, the sweep stops and names the local port", async () => {
    const { status, titles } = await checkWhile(
      AFTER_DISCOVERY,
      () => simulator.console('Unlink "h0-0-0"[1]'),
    );
    assert.deepEqual([status, titles], [1, [
      'critical: The local port, ibsim0 port 1 of "h0-0-0", went down during the check',
    ]]);
    assert(simulator.wireStatistics.mads < 1200);
  });
});

Deno.test("the exporter and top, while the fabric changes", async ({ step }) => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  const cwd = simulator.scratch.path;
  const errorsOf = (text, name) => {
    const [{ labels: { guid } }] = samples(text, "hca_info", { hca: name });
    return samples(text, "hca_port_symbol_error_total", { guid })[0]?.value;
  };
  await simulator.console('PerformanceSet "h1-0-0"[1] PortCounters.SymbolErrorCounter=777');

  await step("when two adapters swap LIDs, each counter stays with its GUID", async () => {
    await using exporter = await Exporter.start([], { cwd, env: simulator.env });
    const before = await exporter.scrape(), hosts = ["h1-0-0", "h1-1-1"];
    const lidsIn = (text) => hosts.map((hca) => samples(text, "hca_info", { hca })[0].labels.lid);
    const [a, b] = lidsIn(before);
    await simulator.console(`Baselid "h1-0-0"[1] ${b}`, `Baselid "h1-1-1"[1] ${a}`);
    const during = await exporter.scrape();
    assert.deepEqual(lidsIn(during), [b, a]);
    assert.notEqual(errorsOf(during, "h1-1-1"), "777");
    await simulator.change();
    const after = await exporter.scrape();
    assert.deepEqual(hosts.map((name) => errorsOf(after, name)), ["777", "0"]);
  });

  await step("after a driver reload the port is opened again", async () => {
    const env = await simulator.wireEnv({ WIRE_DEAD_AFTER: "500" });
    await using exporter = await Exporter.start([], { cwd, env });
    for (let scrape = 0; scrape < 5; scrape++) {
      assert.equal(errorsOf(await exporter.scrape(), "h1-0-0"), "777");
    }
    assert.equal(exporter.events.at(-1).scans, 2);
  });

  await step("a node that answers after the timeout is heard, as the C tools hear it", async () => {
    const wire = { WIRE_SLOW_LID: "2", WIRE_SLOW_MS: "300" };
    await simulator.assertSameAsClassic(["smpquery", "-t", "200", "nd", "2"], { wire });
    const { stdout } = await simulator.run([
      ...BINARY,
      "top",
      "-n",
      "1",
      "-i",
      "0.1",
      "--json",
      "--match",
      "h0-0-0",
    ], { wire });
    assert.deepEqual(JSON.parse(stdout).problems, []);
  });

  await step("top shows a leaf that returns, and a watched link that drops, at the next frame", async () => {
    await simulator.change('Unlink "l1-1"');
    const top = simulator.spawn(["sh", "-c", `exec ${BINARY[0]} top -i 0.1 --json --match h1- >frames`]);
    const frames = () =>
      Deno.readTextFileSync(`${cwd}/frames`).split("\n").slice(0, -1).map((line) => JSON.parse(line));
    const frameAfter = async (...commands) => {
      if (commands.length) await simulator.change(...commands);
      const count = frames().length;
      await until("a whole frame", () => frames().length > count + 1);
      return frames()[count + 1];
    };
    simulator.scratch.write("frames", "");
    assert.equal((await frameAfter()).ports, 4);
    assert.equal((await frameAfter('ReLink "l1-1"')).ports, 8);
    const { problems } = await frameAfter('Unlink "h1-0-1"[1]');
    assert.match(problems.join(), /^the link l1-0\/2 - h1-0-1 was lost at/);
    assert.deepEqual((await frameAfter('ReLink "h1-0-1"[1]')).problems, []);
    top.kill();
  });
});

Deno.test("watch and drain on ibsim", async ({ step }) => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  const read = (file) => Deno.readTextFileSync(`${simulator.scratch.path}/${file}`);

  await step("watch prints a line for each event, and a summary when it is interrupted", async () => {
    simulator.scratch.write("log", "");
    const watch = simulator.spawn(["sh", "-c", `exec ${BINARY[0]} watch -i 0.1 -t 50 >log 2>&1`]);
    const shows = (text) => until(text, () => read("log").includes(text));
    await shows("watching 48 linked ports");
    for (
      const [command, text] of [
        ['Unlink "l1-0"[3]', "link-down"],
        ['ReLink "l1-0"[3]', "link-up"],
        ['PerformanceSet "l1-0"[3] PortCounters.LinkDownedCounter=4', "went down 3 times between two polls"],
        ['Unlink "l1-1"', 'switch "l1-1" is lost'],
      ]
    ) {
      await simulator.change(command);
      await shows(text);
    }
    watch.kill("SIGINT");
    assert.equal((await watch.status).code, 0);
    assert.match(
      read("log"),
      /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[+-]\d{4} link-down +the link between .*"l1-0" port 3.* is down/m,
    );
    assert.match(read("log"), /^LINK +WENT DOWN .*\n.*l1-0\/3.* +4 +0 +up/m);
  });

  await step("the Sets of drain and undrain are byte for byte those of the C ibportstate", async () => {
    const setsOf = async (...commands) => {
      await using fresh = await Simulator.start(fatTree(4, 2), { sm: "once" });
      const WIRE_SETS = fresh.scratch.write("sets", "");
      for (const command of commands) await fresh.run(command.split(" "), { wire: { WIRE_SETS } });
      return Deno.readTextFileSync(WIRE_SETS).trim().split("\n");
    };
    const [classic, ours] = await Promise.all([
      setsOf("env ibportstate -D 0,1 4 disable", "env ibportstate -D 0,1 4 enable"),
      setsOf(`${BINARY[0]} drain l0-0/4 --write`, `${BINARY[0]} undrain l0-0/4 --write --wait 0`),
    ]);
    assert.equal(classic.length, 2);
    assert.deepEqual(ours, classic);
  });
});
