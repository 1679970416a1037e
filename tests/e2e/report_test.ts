import { assert } from "../lab/assert.ts";
import { inBrowser } from "../lab/browser.ts";
import { fatTree, irregularFabric } from "../lab/fabrics.ts";
import { ODD_NAMES, oddFabric } from "../lab/odd_fabric.ts";
import { BINARY, ibtool, mustRun, Scratch } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

async function pageOf(fabric) {
  using scratch = new Scratch();
  const file = `${scratch.path}/r.html`;
  const { status, stderr } = await ibtool([
    "report",
    file,
    "--fabric",
    scratch.write("f.topo", fabric.toString()),
  ]);
  assert.equal(status, 0, stderr);
  return Deno.readTextFileSync(file);
}

/** Runs in the browser. */
function useThePage() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const rows = () => all("#ports tr").map(({ cells }) => `${cells[0].textContent}/${cells[1].textContent}`);
  const click = (element) => (element.dispatchEvent(new MouseEvent("click", { bubbles: true })), rows());
  const search = (text) => {
    all("#search")[0].value = text;
    all("#search")[0].dispatchEvent(new Event("input"));
    return rows();
  };
  const switchNamed = (name) => all(".switch").find((shape) => shape.textContent.startsWith(name));
  return {
    titles: all(".finding .title").map((title) => title.textContent),
    faults: all(".fault").map((path) => path.textContent),
    isTiered: switchNamed("s0-0").getBBox().y < switchNamed("l0-0").getBBox().y &&
      switchNamed("c0-0").getBBox().y < switchNamed("s0-0").getBBox().y,
    leaf: switchNamed("l0-0").textContent,
    loaded: performance.getEntriesByType("resource").length,
    byCounter: search("symbolerror"),
    byWords: search(" H1-0-0  l1-0 "),
    byNothing: search("no such port"),
    ofSwitch: click(switchNamed("c0-0")),
    ofFinding: click(all(".badge").find((badge) => badge.textContent.includes("l0-1"))),
    lit: all(".lit").length,
    cleared: click(all("#selection")[0]).length,
  };
}

Deno.test("the report of a live fabric shows its faults, and can be searched and clicked", async () => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  await simulator.run(["env", "ibnetdiscover", "good"]);
  await simulator.console(
    'PerformanceSet "l0-1"[3] PortCounters.SymbolErrorCounter=5000',
    'Unlink "l1-1"[2]',
  );
  const flags = ["--json", "--baseline", "good", "--only", "errors,baseline"];
  const { status, stdout } = await simulator.run([...BINARY, "report", "r.html", ...flags]);
  assert.equal(status, 0);
  const { findings } = JSON.parse(stdout), html = Deno.readTextFileSync(`${simulator.scratch.path}/r.html`);
  assert.deepEqual(
    findings,
    JSON.parse((await simulator.run([...BINARY, "check", ...flags])).stdout).findings,
  );
  assert.doesNotMatch(html, /https?:|\ssrc=/);
  const { leaf, ...seen } = await inBrowser(html, useThePage);
  assert.match(leaf, /2 hosts/);
  assert.deepEqual(seen, {
    titles: findings.map(({ title }) => title),
    faults: ["s0-0 port 2 to l0-1 port 3", "l1-1 port 2"],
    isTiered: true,
    loaded: 0,
    byCounter: ["l0-1/3"],
    byWords: ["l1-0/1", "h1-0-0/1"],
    byNothing: [],
    ofSwitch: ["c0-0/1", "c0-0/2", "c0-0/3", "c0-0/4"],
    ofFinding: ["l0-1/3", "s0-0/2"],
    lit: 2,
    cleared: 48 + 7,
  });
});

Deno.test("names stay text in the page", async () => {
  const fabric = oddFabric(), odd = fabric.add("Switch", ODD_NAMES[2], 4);
  fabric.cable(odd, 1, fabric.nodes[3], 3, "1xHDR");
  const { names, map, findings, images } = await inBrowser(await pageOf(fabric), () => ({
    names: [...document.querySelectorAll("#ports td:first-child")].map((cell) => cell.textContent),
    map: document.querySelector("#map").textContent,
    findings: document.querySelector("#findings").textContent,
    images: document.querySelectorAll("img, image").length,
  }));
  for (const name of ODD_NAMES.slice(0, 3)) assert.ok(names.includes(name), name);
  assert.deepEqual([map.includes(ODD_NAMES[2]), findings.includes(ODD_NAMES[2]), images], [true, true, 0]);
});

Deno.test("on 2,500 nodes the page stays small, and no switch covers another", async () => {
  const html = await pageOf(fatTree(20, 20));
  assert.ok(html.length < 1e6, `${html.length} bytes`);
  const seen = await inBrowser(html, () => {
    const boxes = [...document.querySelectorAll(".switch rect")].map((shape) => shape.getBBox());
    const { width, height } = document.querySelector("#map").viewBox.baseVal;
    const overlap = (a, b) =>
      a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
    return {
      switches: boxes.length,
      misplaced: boxes.filter((a) =>
        a.x > width || a.y > height || boxes.some((b) => a !== b && overlap(a, b))
      ).length,
      isLight: document.querySelectorAll("*").length < 5000,
      count: document.querySelector("#count").textContent,
    };
  });
  assert.deepEqual(seen, { switches: 500, misplaced: 0, isLight: true, count: "12,000 of 12,000 ports" });
});

Deno.test("every switch of any fabric gets a place", async () => {
  for (let seed = 1; seed <= 12; seed++) {
    const html = await pageOf(irregularFabric(seed, 7 * seed, seed % 3 * 10));
    assert.equal(html.match(/data-node="/g).length, 7 * seed);
    assert.doesNotMatch(/<svg.*<\/svg>/s.exec(html)[0], /NaN|undefined|Infinity/);
  }
  assert.match(await pageOf('Hca 1 "a"\n[1] "b"[1]\n\nHca 1 "b"\n[1] "a"[1]\n'), /This fabric has no switch/);
});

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
