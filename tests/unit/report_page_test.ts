// What the report's page holds and finds, without a browser.
import { diagnose } from "../../fabric/check/diagnose.ts";
import { fabricOf } from "../../fabric/render/html/page/data.ts";
import { PortSearch } from "../../fabric/render/html/page/search.ts";
import { reportHtml } from "../../fabric/render/html/report.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { portsOf, TargetResolver } from "../../fabric/naming/targets.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder, irregularFabric } from "../lab/fabrics.ts";
import { textCapture } from "../lab/miscabling.ts";
import { ROOT } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { cablingDiagnosis, diagnosisOf, portNamed, railFabric, withFindings } from "../lab/reports.ts";
import { directorSite } from "../lab/sites.ts";

const dataOf = (html) => fabricOf(JSON.parse(/id="data"[^>]*>([^<]*)/.exec(html)[1]));
const placeOf = ({ node, cells }) => `${node.name}/${cells.port}`;
const missingOf = ({ ports }) =>
  ports.filter(({ isMissing }) => isMissing).map((port) =>
    `${placeOf(port)} ${port.peer ? placeOf(port.peer) : ""}`
  );

Deno.test("the search finds the ports that the commands find, in each of their spellings", () => {
  const diagnosis = diagnosisOf(railFabric());
  const { topology, names } = diagnosis.evidence;
  portNamed(topology, "rail-1", 3).label = "1/2/1";
  const resolver = new TargetResolver(topology, names),
    search = new PortSearch(dataOf(reportHtml(diagnosis)));
  const spellings = [
    ...["rail-1", " RAIL-1 ", '"rail-1"', "'rail-1'", "“rail-1”", "spine-2", "MF0;spine-2:MQM8700/U1"],
    ...["gpu03", "gpu03 mlx5_1", "gpu03/mlx5_1", '"gpu03  mlx5_1"', "gpu03 mlx5_1 port 1", "gpu03/mlx5_1/1"],
    ...["rail-1/3", "rail-1:3", "rail-1[3]", "rail-1 port 3", '"rail-1" port 3', "rail-1/1/2/1", "rail-1/03"],
    ...["MF0;spine-2:MQM8700/U1 port 4", "spine-2/port 4", "2/4", "0x0002c90300000020/4"],
    ...["12", "lid 12", "LID:12", "lid=3", "0xc"],
    ...["0x0002c90300000040", "0x2c90300000041", "0002c90300000040", "0002:c903:0000:0041"],
    ...["00:02:C9:03:00:00:00:40", "S-0002c90300000030", "fe80:0000:0000:0000:0002:c903:0000:0041"],
    ...["gpu03.example.org", "fe80::2:c903:0:41", "gpu01 gpu02", "gpu01 slots=8"],
    ...["gpu[01-03,06]", "gpu01,rail-2/1", "rail-[0-1]", "rail-1/[2-4]", "gpu0[1-2] mlx5_[2-3]"],
  ];
  for (const typed of spellings) {
    const wanted = resolver.all(typed).flatMap(portsOf).map(({ node, number }) =>
      `${node.description}/${number}`
    );
    const found = search.find(typed).ports.map((port) => placeOf(port).replace(/ \[.*/, ""));
    assert.deepEqual(found.sort(), wanted.sort(), typed);
  }
  for (
    const pasted of [names.port, names.link].map((name) => name.call(names, portNamed(topology, "rail-1", 3)))
  ) {
    assert.deepEqual(search.find(pasted.split(" <->")[0]).ports.map(placeOf), ["rail-1/3 [1/2/1]"], pasted);
  }
  assert.deepEqual(search.find("gpu02 rail-1").ports.map(placeOf), ["rail-1/2", "gpu02 mlx5_1/1"]);
  assert.deepEqual(search.find("c903:0000:0041").ports.map(placeOf), ["gpu01 mlx5_0/1"]);
  for (
    const odd of ["gpu[", "gpu[9-1]", "gpu[a-b]", "g[0-999999999][0-999999999]", "rail-1/99", "(", "lid 999"]
  ) {
    assert.deepEqual(search.find(odd).ports, [], odd);
  }
});

Deno.test("the search says what a command says of a name that is absent, mistyped or ambiguous", () => {
  const builder = new FabricBuilder(), leaf = builder.add("Switch", "leaf", 8);
  ["luna-0421/mlx5_0", "luna-0421/mlx5_1", "db.a.org mlx5_0", "db.b.org mlx5_0"].forEach((name, index) =>
    builder.cable(leaf, index + 1, builder.add("Ca", name, 1), 1)
  );
  const search = new PortSearch(dataOf(reportHtml(diagnosisOf(builder))));
  for (
    const [typed, rows, complaint] of [
      ["luna-[0421,9999]", 2, /has the name, GUID or LID "luna-9999"/],
      ["luna-421", 0, /the nearest name is "luna-0421"/],
      ["db", 2, /"db" is ambiguous/],
      ["db.c.org", 0, /nothing that answers/],
    ]
  ) {
    assert.equal(search.find(typed).ports.length, rows, typed);
    assert.match(search.find(typed).complaint, complaint);
  }
});

Deno.test("a cable that a finding names and the fabric lacks is listed at both ends", () => {
  const fabric = dataOf(reportHtml(cablingDiagnosis()));
  assert.deepEqual(missingOf(fabric).map((line) => line.replace(/MF0;|:MQM8700.U1/g, "")), [
    "spine-1/5 rail-0/11",
    "spine-2/6 rail-0/9",
    "rail-0/11 spine-1/5",
    "rail-0/9 spine-2/6",
    "rail-1/11 spine-3/1/2/1",
    "rail-2/11 spine-3/4",
    "rail-3/6 gpu06 mlx5_3/",
    "gpu06 mlx5_3/ rail-3/6",
    "spine-3/1/2/1 rail-1/11",
    "spine-3/4 rail-2/11",
  ]);
  // The cable that the port does have keeps its row, and is not blamed.
  const rows = new PortSearch(fabric).find("rail-0/9").ports;
  assert.deepEqual(rows.map(({ cells, findings }) => [cells.state, findings.length]), [["not captured", 0], [
    "Missing",
    1,
  ]]);
});

Deno.test("all that the baseline has lost is listed, though findings name only its edge", () => {
  const fabric = dataOf(reportHtml(diagnosisOf(railFabric(["rail-2", "mlx5_2"]), railFabric())));
  assert.equal(fabric.nodes.filter(({ isMissing }) => isMissing).length, 1 + 6);
  assert.equal(missingOf(fabric).length, 2 * (2 + 6));
  const rails = new PortSearch(fabric).find("gpu04").ports.map((port) =>
    `${placeOf(port)} ${port.cells.state}`
  );
  assert.deepEqual([rails.length, rails[0], rails[2]], [
    4,
    "gpu04 mlx5_0/1 not captured",
    "gpu04 mlx5_2/1 Missing",
  ]);
  const foreign = new FabricBuilder();
  foreign.cable(
    foreign.add("Ca", "a", 1, { guid: 0x10n }),
    1,
    foreign.add("Switch", "b", 1, { guid: 0x20n }),
    1,
  );
  assert.deepEqual(missingOf(dataOf(reportHtml(diagnosisOf(railFabric(), foreign)))), []);
});

Deno.test("a link of the baseline that is still there is today's, and port 0 stands for its switch", () => {
  const diagnosis = diagnosisOf(railFabric(), railFabric());
  const then = portNamed(diagnosis.evidence.baseline.topology, "rail-1", 2);
  const own = portNamed(diagnosis.evidence.topology, "rail-3", 0);
  const drafts = [{ links: [{ from: then, to: then.peer }] }, { links: [{ from: own }] }];
  const fabric = dataOf(reportHtml(withFindings(diagnosis, drafts)));
  assert.deepEqual(missingOf(fabric), []);
  assert.deepEqual(
    fabric.findings.map(({ nodes, ports }) => [...nodes.map(({ name }) => name), ...ports.map(placeOf)]),
    [["rail-1/2", "gpu02 mlx5_1/1"], ["rail-3"]],
  );
});

Deno.test("an optional column can be searched, and is left out where no port has it", () => {
  const serial = {
    heading: "Cable serial",
    text: ({ lid, node }) => node.isSwitch ? undefined : `MT20FT${lid}X`,
  };
  const html = reportHtml(diagnosisOf(railFabric()), "f", [
    { heading: "BER", text: () => undefined },
    serial,
  ]);
  assert.deepEqual([html.includes(">Cable serial<"), html.includes(">BER<")], [true, false]);
  assert.deepEqual(new PortSearch(dataOf(html)).find("mt20ft5x").ports.map(placeOf), ["gpu02 mlx5_0/1"]);
});

Deno.test("switches that share a name are told apart, and found by their names on the map", () => {
  const builder = new FabricBuilder(), top = builder.add("Switch", "top", 8);
  const factory = "Quantum Mellanox Technologies";
  [factory, factory, "MF0;switch:MQM8700/U1", "MF0;switch:MQM8790/U1", ""].forEach((name, index) =>
    builder.cable(top, index + 1, builder.add("Switch", name, 2, { guid: BigInt(index + 1) << 28n }), 1)
  );
  const fabric = dataOf(reportHtml(diagnosisOf(builder))), search = new PortSearch(fabric);
  assert.equal(new Set(fabric.nodes.map(({ name }) => name)).size, 6);
  for (const node of fabric.nodes) {
    assert.deepEqual(search.find(node.mapName).ports, node.ports, node.mapName);
  }
  assert.equal(search.find(factory).ports.length, 4);
});

Deno.test("every switch of any fabric gets a place, and so does every one that it has lost", () => {
  for (let seed = 1; seed <= 12; seed++) {
    const [now, then] = [7 * seed, 7 * seed + 3].map((count) => irregularFabric(seed, count, seed % 3 * 10));
    for (const baseline of [undefined, then]) {
      const diagnosis = diagnosisOf(now, baseline), html = reportHtml(diagnosis);
      const lost = baseline?.nodes.slice(now.nodes.length).filter(({ kind }) => kind === "Switch").length ??
        0;
      assert.equal(html.match(/<a class="switch /g).length, 7 * seed + lost);
      assert.doesNotMatch(/<svg.*<\/svg>/s.exec(html)[0], /NaN|undefined|Infinity/);
    }
  }
});

Deno.test("a host that lacks an adapter, and a director that lacks a cable, are not missing themselves", () => {
  const missingNodes = ({ nodes }) => nodes.filter(({ isMissing }) => isMissing).map(({ name }) => name);
  const pageOf = (text) =>
    dataOf(reportHtml(diagnose(textCapture(text), { names: new NameMap(), only: ["structure"] })));
  const short = Deno.readTextFileSync(`${ROOT}/fixtures/structure/missing-rail-and-uplink.topo`);
  assert.match(missingNodes(pageOf(short)).join(), /^gpu06 mlx5_\d$/);

  const random = new Random(5), site = directorSite({ cables: 4, boardOf: () => random.below(4) });
  site.unplug(site.leaves[4], 10);
  const page = pageOf(site.number(random).text());
  assert.deepEqual([missingNodes(page), missingOf(page)], [[], ["leaf-05/10 "]]);
});
