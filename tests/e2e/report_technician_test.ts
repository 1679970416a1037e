// The report in Chromium, as a technician uses it: narrowed, by keyboard, on a phone, copied and printed.
import { reportHtml } from "../../fabric/render/html/report.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { Browser } from "../lab/browser.ts";
import { fatTree } from "../lab/fabrics.ts";
import { diagnosisOf as checked, healthyCapture, portOf, twoLevels } from "../lab/health.ts";
import { railFabric as loggedFabric } from "../lab/logged_fabric.ts";
import { MadeUpLog } from "../lab/made_up_log.ts";
import { move, planOf } from "../lab/plans.ts";
import { BINARY, ibtool, Scratch, until } from "../lab/process.ts";
import { diagnosisOf, portNamed, railFabric, withFindings } from "../lab/reports.ts";
import { Simulator } from "../lab/simulator.ts";
import { WaitingFabric } from "../lab/waiting.ts";

const pageOf = async (...args) => (await ibtool(["report", "-", ...args])).stdout;
const textsOf = (browser, selector) => browser.probe((selector) => texts(selector), selector);
const rowsOf = (browser) =>
  browser.probe(() => all("#ports tr").map(({ cells }) => `${cells[0].textContent}/${cells[1].textContent}`));
const recordIn = (browser) =>
  browser.probe(() =>
    shown("#record tbody tr").map(({ cells }) => Array.from(cells, (cell) => cell.textContent).join(" | "))
  );

/** 80 switches. The third of its findings names 18 cables, and the last a whole switch. */
function largePage() {
  const diagnosis = diagnosisOf(fatTree(8, 8));
  const { topology } = diagnosis.evidence;
  const links = topology.links.map((port) => ({ from: port, to: port.peer }));
  const uplink = portNamed(topology, "l0-0", 5);
  return reportHtml(withFindings(diagnosis, [
    { links: [{ from: uplink, to: uplink.peer }] },
    { links: links.slice(100, 101) },
    { links: links.slice(200, 218) },
    ...links.slice(300, 360).map((link) => ({ links: [link] })),
    { title: "A switch is too hot", nodes: topology.named("c0-0") },
  ]));
}

Deno.test("the page in a technician's hands", async (t) => {
  await using browser = await Browser.start();
  using scratch = new Scratch();
  const large = largePage();

  await t.step(
    "is not green if it is narrowed or lacks the registers, and names its hosts first",
    async () => {
      await browser.open(await pageOf("--fabric", "sample", "--hosts", "gpu-01,gpu-05"));
      assert.deepEqual((await textsOf(browser, ".pill")).slice(0, 2), [
        "Only for 2 hosts",
        "No fault in what was checked",
      ]);
      assert.match(
        (await textsOf(browser, "header ~ *"))[0],
        /^Only what concerns gpu-\[01,05\]\. .*no fault elsewhere/,
      );
      assert.deepEqual(await textsOf(browser, ".healthy"), []);
    },
  );

  await t.step("keeps the focus in sight under a selection, and has a way past the map", async () => {
    await browser.open(large, { hash: "#finding-1" });
    const stops = [];
    while (stops.length < 40 && stops.at(-1)?.id !== "search") {
      await browser.press("Tab");
      stops.push(
        await browser.probe(() => {
          const focused = document.activeElement, { top, bottom } = focused.getBoundingClientRect();
          const frame = focused.closest("svg")?.getBoundingClientRect() ?? { top: 0, bottom: innerHeight };
          const isInSight = top >= frame.top && bottom <= frame.bottom &&
            getComputedStyle(focused).opacity === "1";
          return { id: focused.id, text: focused.textContent, isInSight };
        }),
      );
    }
    assert(stops.length <= 10 && stops.every(({ isInSight }) => isInSight), JSON.stringify(stops));
    assert(stops.some(({ text }) => text === "Skip the map"));
    await browser.press("Escape");
    assert.equal(await browser.probe(() => all(".switch[tabindex]").length), 0);
  });

  await t.step("says that a planned port is taken, and shows both places of a misplaced cable", async () => {
    const plan = scratch.write("plan.csv", planOf(twoLevels())), fabric = twoLevels();
    move(fabric, "leaf1", 4, "leaf1", 12);
    move(fabric, "leaf1", 3, "leaf1", 4);
    await browser.open(
      await pageOf("--fabric", scratch.write("moved.topo", `${fabric}`), "--plan", plan, "--only", "plan"),
    );
    assert.match((await textsOf(browser, "#finding-1 .title"))[0], /host1-2/);
    assert.deepEqual((await textsOf(browser, ".title")).length, 2);
    await browser.click("#finding-2 .show");
    assert.match(
      (await textsOf(browser, "#finding-2 dl"))[0],
      /That port is taken by the cable from "host1-2 mlx5_0".*free it first/,
    );
    assert.deepEqual(await rowsOf(browser), ["host1-3 mlx5_0/1", "leaf1/12", "leaf1/4"]);
  });

  await t.step("finds what `show` finds, and says what it does not", async () => {
    const path = scratch.write("rails.topo", `${railFabric()}`);
    await browser.open(await pageOf("--fabric", path));
    const [guid] = await browser.type("#search", "gpu03 mlx5_1").then(() => textsOf(browser, "#ports .guid"));
    const gid = `fe80::${
      guid.slice(2).match(/..../g).map((group) => parseInt(group, 16).toString(16)).join(":")
    }`;
    for (const [query, count] of [["gpu[03,99]", 4], ["gpu03.example.org", 4], [gid, 1]]) {
      await browser.type("#search", query);
      const rows = await rowsOf(browser);
      assert(rows.length === count && rows.every((row) => row.startsWith("gpu03")), `${query}: ${rows}`);
      assert.equal(/"gpu99"/.test(await textsOf(browser, "#count")), query.includes("99"));
    }
    await browser.type("#search", "gpu3");
    const { stderr } = await ibtool(["show", "gpu3", "--fabric", path]);
    assert(
      (await textsOf(browser, "#count"))[0].endsWith(/nothing .*nearest.*"gpu03".*/.exec(stderr)[0]),
      stderr,
    );
  });

  await t.step("draws a switch's faulty cable over its healthy ones", async () => {
    await browser.open(large);
    await browser.click(".switch", "l0-0");
    const classes = await browser.probe(() => all("#chosen-cables .cable").map((path) => path.classList[1]));
    assert(classes.length === 8 && classes.at(-1) === "warning", `${classes}`);
    assert(classes.lastIndexOf("plain") < classes.indexOf("warning"), `${classes}`);
  });

  await t.step("prints a selected finding alone, and all of it", async () => {
    await browser.open(large);
    assert(await browser.printedPages() > 5);
    await browser.open(large, { hash: "#finding-3" });
    assert(await browser.printedPages() <= 2);
    await browser.startPrinting();
    assert.deepEqual(await textsOf(browser, ".title"), ["Fault 3"]);
    assert.deepEqual([(await textsOf(browser, ".finding dd a")).length, (await rowsOf(browser)).length], [
      36,
      36,
    ]);
  });

  await t.step("lets a long finding be copied whole", async () => {
    await browser.open(large);
    await browser.click("#finding-3 .title");
    await browser.drag("#finding-3 .title", "#finding-3 .check");
    assert(await browser.probe(() => all("#finding-3")[0].open), "dragging over the title folds it");
    await browser.click("h1");
    await browser.drag("#finding-3 .title", "#finding-3 dd");
    const copied = await browser.probe(() => (dispatchEvent(new Event("copy")), `${getSelection()}`));
    assert.deepEqual([copied.match(/↔/g).length, /and \d+ more/.test(copied)], [18, false]);
  });

  await t.step("shows a host's switch and port on a phone without scrolling sideways", async () => {
    const fabric = railFabric();
    for (const node of fabric.nodes) {
      node.name = node.name.replace("rail-", "MF0;ib-compute-leaf-row12-rack0").replace(
        /(rack0\d)$/,
        "$1:MQM9700/U1",
      );
    }
    await browser.open(await pageOf("--fabric", scratch.write("long.topo", `${fabric}`)), {
      width: 390,
      height: 700,
    });
    await browser.type("#search", "gpu02");
    const rights = await browser.probe(() =>
      all("#ports .peerPort").map((cell) => cell.getBoundingClientRect().right)
    );
    assert(rights.length === 4 && rights.every((right) => right < 390), `${rights}`);
  });

  await t.step("gives rows to a finding about a whole switch", async () => {
    await browser.open(large, { hash: "#finding-64" });
    await browser.click("#faulty");
    assert.deepEqual(await rowsOf(browser), Array.from({ length: 8 }, (_, index) => `c0-0/${index + 1}`));
  });

  await t.step("says that it has no such finding", async () => {
    await browser.open(large, { hash: "#finding-99" });
    assert.match((await textsOf(browser, "#notice"))[0], /no finding 99; it has 64/);
    await browser.click("#finding-1 .show");
    assert.deepEqual(await textsOf(browser, "#notice"), []);
  });

  await t.step("goes back to the same row after Show more", async () => {
    await browser.open(large);
    await browser.click("#more");
    const place = () => browser.probe(() => [all("#ports tr").length, scrollY]);
    await browser.probe(() => all("#ports tr")[170].scrollIntoView({ block: "center" }));
    const before = await place();
    await browser.click("#ports tr:nth-child(171) .node a");
    await browser.probe(() => history.back());
    await until("the whole fabric", async () => (await textsOf(browser, "#selection")).length === 0);
    assert.deepEqual([
      await place(),
      await browser.probe(() => document.activeElement.closest("tr").rowIndex),
    ], [before, 171]);
  });

  await t.step(
    "opens with the criteria, on a phone and on paper too, and lists what is accepted",
    async () => {
      const site = scratch.write(
        "site.conf",
        "min_rate=200\nfirmware=SAMPLE_SWITCH=27.2012.1010\nfirmware=MT_1=1.2.3\n" +
          "accept=slow-link at gpu-07 with rate 50 until 2099-01-01: <b>RMA</b> #7\n",
      );
      await browser.open(await pageOf("--fabric", "sample", "-z", site), { width: 390, height: 700 });
      assert.equal(await browser.probe(() => shown("section")[0].id), "record");
      const record = await recordIn(browser);
      assert.deepEqual(record.slice(0, 4), [
        "Rate of every cable | at least 200 Gb/s | 40 of 40 cables | fail (1)",
        "Firmware of SAMPLE_SWITCH | 27.2012.1010 | 6 of 6 nodes | pass",
        "Firmware of MT_1 | 1.2.3 | 0 of 0 nodes | not measured",
        "Bit error rates | within NVIDIA's limits | 80 of 80 ports | fail (2)",
      ]);
      assert.match(
        (await textsOf(browser, "#accepted"))[0],
        /degraded to 1X HDRAccepted until 2099-01-01: <b>RMA<\/b> #7/,
      );
      assert.equal(
        await browser.probe(() => document.documentElement.scrollWidth),
        await browser.probe(() => document.documentElement.clientWidth),
      );
      assert.deepEqual(await textsOf(browser, ".signatures div"), []);
      await browser.startPrinting();
      assert.deepEqual([await recordIn(browser), (await textsOf(browser, ".signatures div")).length], [
        record,
        3,
      ]);
    },
  );

  await t.step(
    "shows a congestion tree, a subnet's fault and the log's timeline, on a phone and on paper",
    async () => {
      const waiting = new WaitingFabric(twoLevels());
      waiting.flood(["host0-1", "host1-2", "host2-3"], "host3-0", 0.3);
      const violated = healthyCapture();
      PortInfo.encode({ pKeyViolations: 500 }, portOf(violated, "host1-1").info);
      const logged = loggedFabric();
      const log = new MadeUpLog(logged).swept().wait(60).refusedJoin("gpu02 mlx5_0").traps("leaf-0").swept()
        .take();
      const files = [
        "--log",
        scratch.write("opensm.log", log),
        "--fabric",
        scratch.write("logged.topo", `${logged}`),
      ];
      const pages = [
        [reportHtml(waiting.overInterval()), ".tree li", /leaf3.*→ host3-0/],
        [
          reportHtml(checked(violated, { baseline: healthyCapture(), only: ["violations"] })),
          ".title",
          /P_Key/,
        ],
        [await pageOf(...files), "#timeline td", /gpu02/],
      ];
      for (const [index, [html, selector, text]] of pages.entries()) {
        await browser.open(html, { width: 390, height: 700 });
        assert.match((await textsOf(browser, selector)).join(), text);
        assert(
          await browser.probe(() =>
            document.documentElement.scrollWidth <= document.documentElement.clientWidth
          ),
          selector,
        );
        await browser.click("#finding-1 .show");
        assert(
          (await rowsOf(browser)).length > 0 && (await textsOf(browser, "#timeline")).length === 0,
          `${index}`,
        );
        await browser.press("Escape");
        await until("the whole fabric", async () => (await textsOf(browser, "#selection")).length === 0);
        await browser.startPrinting();
        assert.match((await textsOf(browser, selector)).join(), text);
        assert(
          await browser.probe(() =>
            shown("table, .tree").every((part) => part.getBoundingClientRect().right <= innerWidth)
          ),
          selector,
        );
      }
    },
  );
});

Deno.test("the sign-off record of a live fabric that was soaked", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  await using browser = await Browser.start();
  // The C tools pass over the site's lines.
  const site = simulator.scratch.write(
    "site.conf",
    "timeout=900\nmin_rate = 400\nexpect = 1x2.5 on h0-0-[0-1]\n",
  );
  const listed = await simulator.run(["env", "ibnetdiscover", "-S"]);
  assert.equal((await simulator.run(["env", "ibnetdiscover", "-z", site, "-S"])).stdout, listed.stdout);
  assert.match(listed.stdout, /"l0-0"/);
  await simulator.console('PerformanceSet "l0-1"[3] PortCounters.SymbolErrorCounter=5000');
  const { status } = await simulator.run([
    ...BINARY,
    "report",
    "r.html",
    "-z",
    site,
    "--physical",
    "--interval",
    "1",
  ]);
  assert.equal(status, 0);
  await browser.open(Deno.readTextFileSync(`${simulator.scratch.path}/r.html`));
  assert.deepEqual(
    (await recordIn(browser)).map((row) => row.replace(/ \|.*\| /, ": ").replace(/ \(\d+\)/, "")),
    [
      "Rate of every cable: fail",
      "Ports of h0-0-[0-1]: pass",
      "Bit error rates in the soak: not measured",
      "Errors and discards: pass",
      "Link-downs: pass",
      "All other checks: not measured",
    ],
  );
  assert.match(
    (await textsOf(browser, "#record p")).join(),
    /^Soaked for 1 second\. No port counted its bits.*Applied the site's/,
  );
});

Deno.test("SIGINT ends a soak with a report on the time so far, and a terminal shows its progress", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  const command =
    `timeout --foreground --preserve-status -s INT 8 ${BINARY} check --physical --interval 1h --only errors`;
  const { status, stdout } = await simulator.run([
    "env",
    "TERM=xterm",
    "script",
    "-qec",
    command,
    "/dev/null",
  ]);
  assert.match(
    stdout,
    /soaking: 0:00:0\d of 1:00:00[^]*Soaked for \d+ seconds? of 60 minutes, and then interrupted/,
  );
  assert.equal(status, 3);
});
