/** Lists, host files, ambiguous names, and the names that ibtool prints. */
import { hostNames } from "../../fabric/naming/host_names.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { portsOf, TargetResolver } from "../../fabric/naming/targets.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture } from "../lab/health.ts";
import { Random } from "../lab/random.ts";

/** A chain of switches, with the adapters on the first. The first adapter has LID 1, and the first switch LID 2. */
function resolverFor(switches, adapters, guidOf = ({ guid }) => guid) {
  const fabric = new FabricBuilder();
  const first = fabric.add("Ca", adapters[0], 1);
  const chain = switches.map((name) => fabric.add("Switch", name, 40));
  const others = adapters.slice(1).map((name, index) => fabric.add("Ca", name, 1 + index % 2));
  [first, ...others].forEach((node, index) => fabric.cable(node, 1, chain[0], index + 1));
  chain.slice(1).forEach((node, index) => fabric.cable(chain[index], 40, node, 39));
  const nodeInfo = (info, node) => NodeInfo.encode({ nodeGuid: guidOf(node) }, info);
  return new TargetResolver(healthyCapture(fabric).topology.copy({ nodeInfo }), new NameMap());
}

const textOf = (targets) =>
  targets.map(({ nodes, port }) =>
    nodes.map((node) => node.description).join("+") + (port ? `[${port.number}]` : "")
  );

const site = resolverFor(["leaf-1", "leaf-13", "2", "leaf 9"], [
  "gpu-01 mlx5_0",
  "gpu-02/mlx5_0",
  "gpu-02/mlx5_1",
  "gpu-03-mlx5_0",
  "GPU-03.a.org mlx5_1",
  "db.a.org mlx5_0",
  "db.b.org mlx5_0",
  "storage 1",
  "storage 2",
]);
const [ONE, TWO, THREE] = [
  "gpu-01 mlx5_0",
  "gpu-02/mlx5_0+gpu-02/mlx5_1",
  "GPU-03.a.org mlx5_1+gpu-03-mlx5_0",
];

Deno.test("a host is one host, however its adapters are described", () => {
  assert.deepEqual(textOf(site.all("gpu-[02-03]")), [TWO, THREE]);
  assert.deepEqual(textOf(site.all("gpu-03.a.org")), [THREE]);
  assert.deepEqual(textOf(site.all("gpu-03/mlx5_0")), ["gpu-03-mlx5_0"]);
  assert.equal(site.topology.named("gpu-02").length, 2);
  const hosts = [...new Set(hostNames(site.topology.nodes, site.names).values())];
  assert.deepEqual(hosts.map((name) => name.toLowerCase()).sort(), [
    ...["db.a.org", "db.b.org", "gpu-01", "gpu-02", "gpu-03", "storage"],
  ]);
  for (const host of hosts) assert.equal(site.all(host).length, 1);
});

Deno.test("several operands work, also where the shell has split a name", () => {
  for (
    const [line, ...expected] of [
      ["leaf-1/3 leaf-13/14", "leaf-1[3]", "leaf-13[14]"],
      ["leaf-1 port 3 leaf 9 port 4 gpu-01", "leaf-1[3]", "leaf 9[4]", ONE],
      ["gpu-02 mlx5_1 gpu-01 mlx5_0", "gpu-02/mlx5_1", ONE],
      ["gpu-01 GPU-01 gpu-01/mlx5_0/1 1", ONE],
    ]
  ) assert.deepEqual(textOf(site.ofWords(line.split(" "))), expected, line);
  assert.throws(() => site.ofWords(["leaf-1/3", "leaf-13/41"]), /"leaf-13" has no "41"/);
  assert.throws(() => site.ofWords(["gpu-02", "mlx5_9"]), /"gpu-02" has no "mlx5_9"/);
});

Deno.test("what has two readings is refused", () => {
  for (
    const text of ["2", "2/7", "leaf-1[3]", "gpu-01,02,12", "gpu-[01-02],3", "leaf-1/3,4", "db", "db/mlx5_0"]
  ) {
    assert.throws(() => site.all(text), /is ambiguous/, text);
  }
  assert.throws(() => site.ofWords(["storage", "1"]), /is ambiguous/);
  assert.throws(() => site.all("gpu-01,02"), /write gpu-\[01,02\] for names, or lid:2 for a LID/);
  assert.throws(() => site.all("010"), /nothing that answers/);
  assert.deepEqual(textOf(site.all("lid:2/7,leaf-1[4],gpu-01,lid:3")), [
    "leaf-1[7]",
    "leaf-1[4]",
    ONE,
    "leaf-13",
  ]);
});

Deno.test("a host file gives its hosts once each, in its order, and names those that are absent", () => {
  for (
    const file of [
      "gpu-[03,09,01-02]",
      "# job 17\r\n\r\ngpu-03  # rack 2\r\ngpu-09\r\n#gpu-04\r\ngpu-01\r\ngpu-02\r\n",
      "gpu-03 slots=8 max_slots=16\ngpu-09 slots=8\ngpu-01\tslots = 8\ngpu-02 slots=8",
      "gpu-03:8\ngpu-09:8\ngpu-01:1\ngpu-02:1:binding=0",
      "gpu-03:8,gpu-09:8,gpu-[01-02]:1",
      "gpu-03 8 all.q@gpu-03 UNDEFINED\ngpu-09 8 all.q\ngpu-01 8\ngpu-02 2",
      "gpu-03\ngpu-03\ngpu-09\ngpu-09\ngpu-01\ngpu-03.a.org\ngpu-02",
      "gpu-03 gpu-09 gpu-[01-02]",
      "gpu-03 8 gpu-09 8 gpu-01 8 gpu-02 1",
      "gpu-03 slots=8 gpu-09 slots=8 gpu-01 slots=8 gpu-02 slots=8",
      "gpu-03:8 gpu-09:8 gpu-01:8 gpu-02:8",
    ]
  ) {
    const { found, unknown } = site.hostList(file);
    assert.deepEqual([textOf(found), unknown], [[THREE, ONE, TWO], ["gpu-09"]], file);
  }
  const { found, unknown } = site.hostList("leaf-1:3\nstorage 2\nstorage 3\ngpu-01 mlx5_7");
  assert.deepEqual([textOf(found), unknown], [["leaf-1[3]", "storage 2"], ["storage 3", "gpu-01 mlx5_7"]]);
  assert.throws(() => site.all("gpu-01:8"), /has no "8"/);
});

const ODD_NAMES = [
  ...[
    "2",
    "3",
    "007",
    "0x2",
    "lid 3",
    "leaf",
    "leaf 1",
    "leaf-1",
    "LEAF-1",
    "leaf-13",
    "leaf-1/3",
    "leaf-1[3]",
  ],
  ...[
    "leaf-1:3",
    "leaf-1 port 3",
    "a,b",
    "a",
    "b",
    "a b",
    "n[1-2]",
    "n1",
    "n2",
    "n[",
    "-v",
    "it's",
    '"a"',
    "a #1",
  ],
  ...[
    "a slots=8",
    "$(id);x",
    "wärme",
    "a\tb",
    "",
    "MF0;x:Q3400/U1",
    "MF0;x:Q3400/U2",
    "x",
    "MF0;c:CS7500/L01/U1",
  ],
  ...["MF0;c:CS7500/L01/U2", "c/L01", "n1 mlx5_0", "n1/mlx5_0", "n1.a.org mlx5_0", "n1.b.org mlx5_0", "n1 1"],
  ...[
    "localhost HCA-1",
    "Voltaire 4036E IO gateway-1",
    "Quantum Mellanox Technologies",
    "0x0002c90300000010",
  ],
];

function shellWords(line) {
  const { stdout } = new Deno.Command("sh", { args: ["-c", `printf '%s\\0' ${line}`] }).outputSync();
  return new TextDecoder().decode(stdout).split("\0").slice(0, -1);
}

Deno.test("whatever is printed for a node or a port finds it again, among odd names", () => {
  for (let seed = 1; seed <= Number(Deno.env.get("SEEDS") ?? 40); seed++) {
    const random = new Random(seed);
    const some = (count) => Array.from({ length: count }, () => random.pick(ODD_NAMES));
    // Every third fabric has nodes that share a GUID, or have none.
    const resolver = resolverFor(
      some(10),
      some(12),
      ({ guid }) => seed % 3 ? guid : random.pick([guid, 0x77770n, 0n]),
    );
    const { topology, names } = resolver;
    const ports = topology.nodes.flatMap((node) => node.externalPorts).filter(({ peer, number }) =>
      peer || number === 3
    );
    for (const node of topology.nodes) {
      const spelling = resolver.spelling(node);
      assert(resolver.one(spelling).nodes.every((found) => found === node), `seed ${seed}: ${spelling}`);
    }
    const finds = (words, meant) => {
      const found = resolver.ofWords(words).flatMap(portsOf);
      assert(
        found.length === meant.length && found.every((port, index) => port === meant[index]),
        `seed ${seed}: ${words}`,
      );
    };
    for (const port of ports) finds([resolver.spelling(port)], [port]);
    finds(shellWords(ports.map((port) => resolver.operand(port)).join(" ")), ports);
    if (seed % 3) { for (const port of ports) finds([names.place(port.node, port.number)], [port]); }
  }
});
