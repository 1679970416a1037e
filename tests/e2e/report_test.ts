// The report in Chromium, used with the keys and the mouse.
import { diagnose } from "../../fabric/check/diagnose.ts";
import { equip } from "../../fabric/files/sample/equip.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { reportHtml } from "../../fabric/render/html/report.ts";
import { assert } from "../lab/assert.ts";
import { Browser } from "../lab/browser.ts";
import { fatTree } from "../lab/fabrics.ts";
import { healthyCapture } from "../lab/health.ts";
import { ODD_NAMES, oddFabric } from "../lab/odd_fabric.ts";
import { BINARY, ibtool, mustRun, Scratch, until } from "../lab/process.ts";
import { cablingDiagnosis, diagnosisOf, railFabric, withFindings } from "../lab/reports.ts";
import { Simulator } from "../lab/simulator.ts";

const pageOf = async (...args) => (await ibtool(["report", "-", ...args])).stdout;
const textsOf = (browser, selector) => browser.probe((selector) => texts(selector), selector);
const rowsOf = (browser) =>
  browser.probe(() => all("#ports tr").map(({ cells }) => `${cells[0].textContent}/${cells[1].textContent}`));
const focusOf = (browser) =>
  browser.probe(() => document.activeElement.ariaLabel ?? document.activeElement.textContent);
/** Each line that a selection draws, with its classes. */
const linesOf = (browser) =>
  browser.probe(() =>
    all("#chosen-cables path").map((path) => `${path.classList}`.trim() + ": " + path.textContent)
  );

async function found(browser, query) {
  await browser.type("#search", query);
  return await rowsOf(browser);
}

async function tabTo(browser, start) {
  for (let presses = 0; presses < 60; presses++) {
    await browser.press("Tab");
    if ((await focusOf(browser)).startsWith(start)) return;
  }
  assert.fail(`Tab does not reach ${start}`);
}

Deno.test("the report of a live fabric shows its faults and its losses", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  await using browser = await Browser.start();
  const report = async (...flags) => {
    const { status, stdout } = await simulator.run([...BINARY, "report", "r.html", "--json", ...flags]);
    const html = Deno.readTextFileSync(`${simulator.scratch.path}/r.html`);
    assert.equal(status, 0);
    assert.doesNotMatch(html, /https?:|\ssrc=/);
    await browser.open(html);
    return JSON.parse(stdout).findings;
  };
  await report("--only", "sm");
  assert.match(await browser.probe(() => document.title), /^h0-0-0, \d{4}-\d\d-\d\d \d\d:\d\d UTC/);
  assert.deepEqual(await textsOf(browser, ".pill.healthy"), []);
  assert.match((await textsOf(browser, "#scope"))[0], /^What was not checked.*left out \(silent, .*routes/);

  await simulator.run(["env", "ibnetdiscover", "good"]);
  await simulator.console(
    'PerformanceSet "l0-1"[3] PortCounters.SymbolErrorCounter=5000',
    'Unlink "s0-1"[3]',
    'Unlink "l1-1"',
  );
  const flags = ["--baseline", "good", "--only", "errors,baseline"];
  const findings = await report(...flags);
  const checked = await simulator.run([...BINARY, "check", "--json", ...flags]);
  assert.deepEqual(findings, JSON.parse(checked.stdout).findings);
  assert.deepEqual(await textsOf(browser, ".finding .title"), findings.map(({ title }) => title));
  assert.deepEqual(await textsOf(browser, ".switch.missing title, .switch.missing text"), [
    "l1-1",
    "missing",
  ]);
  const tops = await browser.probe(() =>
    ["c0-0", "s0-0", "l0-0", "l1-1"].map((name) =>
      all(".switch").find((shape) => shape.textContent.startsWith(name)).getBBox().y
    )
  );
  assert(tops[0] < tops[1] && tops[1] < tops[2] && tops[2] === tops[3], `${tops}`);
  assert.equal(await browser.probe(() => performance.getEntriesByType("resource").length), 0);

  assert.deepEqual(await found(browser, "symbolerror"), ["l0-1/3"]);
  assert.deepEqual(await found(browser, " H1-0-0  l1-0 "), ["l1-0/1", "h1-0-0/1"]);
  assert.deepEqual(await found(browser, "h1-1-0"), ["h1-1-0/1"]);
  assert.deepEqual(await textsOf(browser, "#ports .state"), ["Missing"]);
  await browser.click(".badge", "is lost");
  assert.equal((await rowsOf(browser)).length, 2 * 4);
  await browser.press("Escape");
  await browser.click(".badge", "s0-1");
  assert.match((await linesOf(browser)).join(), /^cable warning missing: \S+ port \d to \S+ port \d$/);
  assert.deepEqual(await textsOf(browser, "#ports .state"), Array(2).fill("Missing: Down (Polling)"));
});

Deno.test("the page", async (t) => {
  await using browser = await Browser.start();
  const sample = await pageOf("--fabric", "sample"), cabling = reportHtml(cablingDiagnosis());

  await t.step("is green only after a full check, and first says what was not checked", async () => {
    const full = {
      ...diagnose(equip(healthyCapture()), { names: new NameMap() }),
      findings: [],
      unchecked: [],
    };
    const gap = { check: "routes", reason: "no tables", isPartial: true };
    const cases = [
      [full, ["No fault found"]],
      [{ ...diagnosisOf(railFabric()), skipped: [] }, ["No fault in what was checked"]],
      [{ ...full, skipped: ["sm", "lids"] }, ["2 checks not run in full", "No fault in what was checked"]],
      [{ ...full, unchecked: [gap] }, ["1 check not run in full", "No fault in what was checked"]],
      [{ ...full, whyInconclusive: "the local port is down" }, ["No verdict"]],
    ];
    for (const [diagnosis, pills] of cases) {
      await browser.open(reportHtml(diagnosis));
      assert.deepEqual(await textsOf(browser, ".pill"), pills);
      assert.equal((await textsOf(browser, ".healthy")).length, diagnosis === full ? 1 : 0);
    }
    using scratch = new Scratch();
    await browser.open(await pageOf("--fabric", scratch.write("rails.topo", `${railFabric()}`)));
    assert.match(
      (await textsOf(browser, "section"))[0],
      /^What was not checkedCould not run.*routes, credit-loops/,
    );
    assert.match(await browser.probe(() => document.title), /^rails.topo, checked \d{4}-/);
  });

  await t.step("shows a finding alone, with its rows in view, until Escape or Back", async () => {
    await browser.open(sample);
    const overview = await rowsOf(browser);
    for (const leave of [() => browser.press("Escape"), () => browser.probe(() => history.back())]) {
      await browser.click("#finding-3 .show");
      assert.deepEqual(await linesOf(browser), ["cable warning: leaf-2 port 14 to spine-2 port 3"]);
      assert.deepEqual(await rowsOf(browser), ["leaf-2/14", "spine-2/3"]);
      const seen = await browser.probe(() => ({
        hash: location.hash,
        others: shown(".fault, .badge, .finding:not(#finding-3)").length,
        isInView: all("#finding-3 dd, #map, #ports tr").map((element) => element.getBoundingClientRect())
          .every(({ top, bottom, height }) => height > 0 && top >= 0 && bottom <= innerHeight),
      }));
      assert.deepEqual(seen, { hash: "#finding-3", others: 0, isInView: true });
      await leave();
      await until("the whole fabric", async () => (await textsOf(browser, ".badge")).length === 5);
      assert.deepEqual([await rowsOf(browser), await focusOf(browser)], [overview, "Show finding 3"]);
    }
  });

  await t.step("opens at a finding's link", async () => {
    await browser.open(sample, { hash: "#finding-2", width: 390, height: 700 });
    assert.deepEqual(await rowsOf(browser), ["leaf-4/4", "gpu-12 mlx5_0/1"]);
    assert.equal(await browser.probe(() => scrollY), 0);
    await browser.click("#back");
    assert.equal(await focusOf(browser), "Show finding 2");
    await browser.open(sample, { hash: "#finding-99" });
    assert.equal((await rowsOf(browser)).length, 100);
  });

  await t.step("works by keyboard alone", async () => {
    await browser.open(sample);
    await tabTo(browser, "Show finding 1");
    await browser.press("Enter");
    assert.equal(await focusOf(browser), "Finding 1 of 6");
    await browser.press("Escape");
    await tabTo(browser, "leaf-2, 6 hosts");
    await browser.press("Enter");
    assert.deepEqual([await focusOf(browser), (await rowsOf(browser))[0]], ["leaf-2", "leaf-2/1"]);
    await browser.press("Escape");
    assert.match(await focusOf(browser), /^leaf-2, 6 hosts/);
    await browser.open(sample);
    await tabTo(browser, "Skip the map");
    await browser.press("Enter");
    assert.equal(await focusOf(browser), "Search the ports");
    await browser.click("#more");
    const [node] = (await rowsOf(browser))[100].split("/");
    assert.equal(await focusOf(browser), node);
  });

  await t.step("searches the whole fabric whatever is selected, or says why it found nothing", async () => {
    await browser.open(sample);
    await browser.click(".switch", "leaf-1");
    assert.deepEqual(await found(browser, "pu-19"), ["gpu-19 mlx5_0/1", "leaf-3/6"]);
    assert.deepEqual(await found(browser, "gpu-19"), ["gpu-19 mlx5_0/1"]);
    assert.equal((await textsOf(browser, ".switch.found")).length, 1);
    await browser.click("#faulty");
    assert.match((await textsOf(browser, "#count"))[0], /^0 of 120 .*untick “only with findings” to see 1$/);
    await found(browser, "no such port");
    assert.match(
      (await textsOf(browser, "#count"))[0],
      /no row holds “no such port”; nothing that answers in the fabric has the name/,
    );
  });

  await t.step("fits a phone", async () => {
    for (const [html, width] of [[sample, 360], [cabling, 390]]) {
      await browser.open(html, { width, height: 700 });
      const { narrowest, overflow } = await browser.probe(() => ({
        narrowest: Math.min(...shown(".title, dd").map(({ offsetWidth }) => offsetWidth)),
        overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
      }));
      assert(narrowest > 0.8 * width && overflow === 0, `${narrowest} px wide, ${overflow} px over`);
    }
  });

  await t.step("draws rails, swaps and missing cables, and gives figures and commands", async () => {
    await browser.open(cabling, { hash: "#finding-1" });
    assert.deepEqual((await linesOf(browser)).sort(), [
      "cable warning: gpu05 mlx5_1 port 1 to rail-1 port 5",
      "cable warning: gpu05 mlx5_2 port 1 to rail-2 port 5",
      "rail: gpu05 mlx5_0 port 1 to rail-0 port 5",
      "rail: gpu05 mlx5_3 port 1 to rail-3 port 5",
    ]);
    assert.equal((await textsOf(browser, ".rails li")).length, 4);
    await browser.open(cabling, { hash: "#finding-2" });
    assert.deepEqual(await textsOf(browser, ".rails .marked"), ["gpu06 mlx5_3 → rail-3 port 6 missing"]);
    assert.deepEqual(await textsOf(browser, ".adapter.missing text"), ["mlx5_3"]);
    await browser.click(".adapter", "mlx5_0");
    assert.deepEqual([await focusOf(browser), (await rowsOf(browser)).length], ["gpu06", 4]);
    await browser.open(cabling, { hash: "#finding-6" });
    assert.deepEqual((await textsOf(browser, ".finding dd > div")).slice(1), [
      "The cable's serial number is MT2043FT01234.",
      "effective BER: 1.5e-9 against 1e-12 at rail-0 port 2",
      "symbol errors: 18446744073709551614 in 10 s",
      "Mend it.",
      "ibtool cables 'rail-0/2'",
    ]);
  });

  await t.step("has a contrast of 4.5:1 in all its text, light and dark", async () => {
    const lost = reportHtml(diagnosisOf(railFabric(["rail-2", "mlx5_2"]), railFabric()));
    for (const value of ["light", "dark"]) {
      for (const html of [sample, lost]) {
        await browser.open(html, { features: [{ name: "prefers-color-scheme", value }] });
        const [ratio, text] = await browser.probe(lowestContrast);
        assert(ratio >= 4.5, `"${text}" has ${ratio} when ${value}`);
      }
    }
  });

  const large = diagnosisOf(fatTree(20, 20));
  const links = large.evidence.links.map((from) => ({ from, to: from.peer }));
  const faults = Array.from({ length: 300 }, (_, index) => ({ links: [links[index * 97 % links.length]] }));
  const crowded = reportHtml(withFindings(large, [...faults, { links: links.slice(0, 50) }]));

  await t.step("stays small on 2,500 nodes", async () => {
    const html = reportHtml(large);
    assert.ok(html.length < 1e6, `${html.length} bytes`);
    await browser.open(html);
    assert(await browser.probe(() => all("*").length < 5000));
    assert.deepEqual(await textsOf(browser, "#count"), ["12,000 of 12,000 ports; the first 100 are shown"]);
    await found(browser, "c3-4");
    await browser.click(".switch.found");
    assert.deepEqual(await textsOf(browser, ".callout"), ["c3-4"]);
  });

  await t.step("gives each of many faults a number that nothing covers", async () => {
    await browser.open(crowded);
    const seen = await browser.probe(() => {
      const boxes = all(".switch rect, .badge rect").map((shape) => shape.getBBox());
      const { width, height } = all("#map")[0].viewBox.baseVal;
      const overlap = (a, b) =>
        a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
      const isOutside = (box) =>
        box.x < 0 || box.y < 0 || box.x + box.width > width || box.y + box.height > height;
      return {
        switches: all(".switch").length,
        numbers: new Set(texts(".badge text")).size,
        misplaced: boxes.filter((a) => isOutside(a) || boxes.some((b) => a !== b && overlap(a, b))).length,
      };
    });
    assert.deepEqual(seen, { switches: 500, numbers: 301, misplaced: 0 });
  });

  await t.step("prints the whole work list, and is then as it was", async () => {
    await browser.open(crowded);
    await browser.startPrinting();
    const { rows, count, ...seen } = await browser.probe(() => ({
      actions: texts("dd").filter((text) => text === "Mend it.").length,
      places: shown("#finding-301 dd a").length,
      numbers: shown(".badge").length,
      isCut: shown("#map, table, #findings").some((element) =>
        element.getBoundingClientRect().right > innerWidth || element.scrollHeight > element.clientHeight + 1
      ),
      rows: all("#ports tr").length,
      count: texts("#count")[0],
    }));
    assert.deepEqual(seen, { actions: 301, places: 2 * 50, numbers: 301, isCut: false });
    assert.equal(rows, 2 * new Set([...faults.flatMap(({ links }) => links), ...links.slice(0, 50)]).size);
    assert.equal(count, `${rows} of 12,000 ports; only those with faults are printed`);
    await browser.probe(() => dispatchEvent(new Event("afterprint")));
    const open = await browser.probe(() => all("[open]").map(({ id }) => id));
    assert.deepEqual([open, (await rowsOf(browser)).length], [["finding-1"], 100]);
  });

  await t.step("keeps names as text", async () => {
    const fabric = oddFabric(), odd = fabric.add("Switch", ODD_NAMES[2], 4);
    fabric.cable(odd, 1, fabric.nodes[3], 3, "1xHDR");
    const diagnosis = diagnosisOf(fabric);
    const links = ODD_NAMES.map((name) => ({ from: { name: `${name}!`, label: name }, note: name }));
    const drafts = [{
      title: ODD_NAMES[2],
      links,
      nodes: diagnosis.evidence.topology.nodes,
      commands: ODD_NAMES,
    }];
    await browser.open(reportHtml(withFindings(diagnosis, drafts), ODD_NAMES[2]));
    const names = await textsOf(browser, "#ports .node");
    for (const name of ODD_NAMES.slice(0, 3)) assert(names.some((shown) => shown.startsWith(name)), name);
    for (const part of ["h1", "#map", "#findings"]) {
      assert((await textsOf(browser, part))[0].includes(ODD_NAMES[2]));
    }
    await browser.click(".show");
    assert.deepEqual(await browser.probe(() => [all("img, image").length, all("script").length]), [0, 2]);
  });

  await t.step("does without a map where there is no switch", async () => {
    const pair = diagnosisOf('Hca 1 "a"\n[1] "b"[1]\n\nHca 1 "b"\n[1] "a"[1]\n');
    await browser.open(reportHtml(withFindings(pair, [{ nodes: [pair.evidence.topology.origin] }])));
    assert.deepEqual(await textsOf(browser, "#map-section p"), ["This fabric has no switch."]);
    await browser.click(".show");
    assert.deepEqual(await rowsOf(browser), ["a/1", "b/1"]);
  });
});

/** Runs in the browser: the lowest ratio of any text, by WCAG 2, and that text. */
function lowestContrast() {
  const luminance = (colour) =>
    colour.match(/[\d.]+/g).slice(0, 3).map((part) => part / 255)
      .map((part) => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
      .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
  const background = (element) => {
    const { backgroundColor } = getComputedStyle(element);
    return backgroundColor === "rgba(0, 0, 0, 0)" ? background(element.parentElement) : backgroundColor;
  };
  const hasText = ({ childNodes }) => [...childNodes].some(({ data }) => data?.trim());
  return shown("body *").filter(hasText).map((element) => {
    const { color, fill } = getComputedStyle(element), isDrawn = element.matches("svg text");
    const box = isDrawn && element.closest("a")?.querySelector("rect");
    const pair = [isDrawn ? fill : color, box ? getComputedStyle(box).fill : background(element)].map(
      luminance,
    );
    return [(Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05), element.textContent];
  }).sort(([a], [b]) => a - b)[0];
}

Deno.test("report overwrites only a page, and says when it cannot scan or write", async () => {
  using scratch = new Scratch();
  const saved = scratch.write("good.snapshot", "kept"), page = `${scratch.path}/r.html`;
  assert.equal((await ibtool(["report", saved, "--fabric", "sample"])).status, 2);
  assert.equal(Deno.readTextFileSync(saved), "kept");
  assert.equal((await ibtool(["report", page, "--fabric", `${scratch.path}/none`])).status, 3);
  assert.match(
    (await ibtool(["report", `${scratch.path}/no/r.html`, "--fabric", "sample"])).stderr,
    /cannot write/,
  );
  assert.match(await mustRun([...BINARY, "report", page, "--fabric", "sample"]), /^Wrote .*: [1-9] faults/);
});
