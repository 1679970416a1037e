import { expandHostlist, hostlist } from "../../base/lists.ts";
import { nearest } from "../../base/nearest.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { TargetResolver } from "../../fabric/naming/targets.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture, portOf } from "../lab/health.ts";

const fabric = new FabricBuilder();
const first = fabric.add("Ca", "gpu001.example.org mlx5_0", 1, { guid: 0x0c42a103005f4aa4n });
const leaf = fabric.add("Switch", "MF0;leaf-7:MQM9700/U1", 40, { guid: 0x1070123456789012n });
[
  first,
  ...["gpu001.example.org mlx5_1", "gpu002 mlx5_0", "gpu010 mlx5_0", "twin mlx5_0", "twin mlx5_0"].map((
    name,
  ) => fabric.add("Ca", name, 1)),
  ...["MF0;core:MCS8500/L01/U1", "MF0;core:MCS8500/L02/U1"].map((name) => fabric.add("Switch", name, 8)),
  ...[1, 2].map(() => fabric.add("Ca", "MT4129 ConnectX7 Mellanox Technologies", 1)),
].forEach((node, index) => fabric.cable(node, 1, leaf, index + 1));
const capture = healthyCapture(fabric);
portOf(capture, "MF0;leaf-7:MQM9700/U1", 3).label = "1/2/1";
const resolver = new TargetResolver(
  capture.topology,
  new NameMap(new Map([[fabric.nodes[4].guid, "storage 3"]])),
);

const resolved = (text) =>
  resolver.all(text).flatMap(({ nodes, port }) =>
    nodes.map((node) => node.description + (port ? `[${port.number}]` : ""))
  ).join(" | ");

Deno.test("a target is found in each of its usual spellings", () => {
  const [adapter, both] = [
    "gpu001.example.org mlx5_0",
    "gpu001.example.org mlx5_0 | gpu001.example.org mlx5_1",
  ];
  const spellings = {
    [both]: ["gpu001", "GPU001", "gpu001.example.org", " gpu001\r"],
    [adapter]: [
      "gpu001 mlx5_0",
      "gpu001/mlx5_0",
      '"gpu001.example.org  mlx5_0"',
      "0x0c42a103005f4aa4",
      "0c42a103005f4aa4",
      "0xc42a103005f4aa4",
      "0c42:a103:005f:4aa4",
      "0C:42:A1:03:00:5F:4A:A4",
      "H-0c42a103005f4aa4",
    ],
    [`${adapter}[1]`]: [
      "1",
      "lid 1",
      "0x1",
      "0x0c42a103005f4aa5",
      "gpu001/mlx5_0/1",
      "gpu001 mlx5_0 port 1",
      "fe80:0000:0000:0000:0c42:a103:005f:4aa5",
    ],
    "MF0;leaf-7:MQM9700/U1": ["leaf-7", "MF0;leaf-7:MQM9700/U1", "2", "1070123456789012"],
    "MF0;leaf-7:MQM9700/U1[3]": [
      "leaf-7/3",
      "leaf-7/1/2/1",
      "leaf-7 port 3",
      '"leaf-7" port 3',
      "leaf-7:3",
      "leaf-7[3]",
      "MF0;leaf-7:MQM9700/U1/3",
      "2/3",
    ],
    "MF0;core:MCS8500/L01/U1 | MF0;core:MCS8500/L02/U1": ["core"],
    "MF0;core:MCS8500/L02/U1[1]": ["core/L02/1"],
    "gpu010 mlx5_0": ["storage 3", "gpu010"],
    [`${both} | gpu002 mlx5_0 | gpu010 mlx5_0`]: [
      "gpu[001-002,010]",
      "gpu001,gpu002, gpu010",
      "gpu00[1-2],gpu010",
      "gpu001\r\ngpu002\r\ngpu010\r\n",
      "gpu001 gpu002 gpu010",
      "gpu[001-002,010].example.org",
    ],
  };
  for (const [expected, texts] of Object.entries(spellings)) {
    for (const text of texts) assert.equal(resolved(text), expected, text);
  }
});

Deno.test("an ambiguous name lists the candidates, and an unknown one the nearest", () => {
  for (
    const [text, message] of [
      ["twin mlx5_0", /ambiguous: .*"twin mlx5_0" \(0x.*"twin mlx5_0" \(0x/],
      ["MT4129 ConnectX7 Mellanox Technologies", /ambiguous/],
      ["gpu001/1", /ambiguous: .*mlx5_0.*mlx5_1/],
      ["gpu01", /nearest names are "gpu001", "gpu002"/],
      ["leaf7", /nearest name is "leaf-7"/],
      ["leaf-7/41", /has no "41": its ports are 1 to 40/],
      ["gpu001/mlx5_9", /has no "mlx5_9": it has .*mlx5_0.*mlx5_1/],
      ["gpu[001-004]", /"gpu003", "gpu004"/],
      ["4000", /name, GUID or LID "4000"/],
      ["", /name, GUID or LID ""/],
      ["gpu[3-1]", /is no range/],
      ["gpu[1-", /brackets/],
      ["n[0-999][0-999]", /more than 100000 names/],
    ]
  ) assert.throws(() => resolver.all(text), message);
  assert.deepEqual(resolver.some("gpu[002-003]").unknown, ["gpu003"]);
});

Deno.test("a host list expands as Slurm's does, and back", () => {
  assert.deepEqual(expandHostlist("r[1-2]n[08-10],login"), [
    "r1n08",
    "r1n09",
    "r1n10",
    "r2n08",
    "r2n09",
    "r2n10",
    "login",
  ]);
  assert.equal(hostlist(expandHostlist("n[8-11,013],m")), "n[8-11,013],m");
});

Deno.test("a host of another domain is not taken, nor half of an adapter's name", () => {
  for (const text of ["gpu001.example.com", "gpu001 mlx5_9"]) {
    assert.throws(() => resolver.all(text), /nothing that answers|has no/);
  }
});

Deno.test("a number without its padding suggests the padded name first", () => {
  assert.throws(() => resolver.all("gpu02"), /nearest names? (is|are) "gpu002"/);
  assert.deepEqual(nearest("c1", ["c11", "c01"]), ["c01", "c11"]);
});
