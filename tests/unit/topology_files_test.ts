import { discover } from "../../fabric/discovery/discover.ts";
import { parseConfig } from "../../fabric/files/config.ts";
import { parseNameMap } from "../../fabric/naming/name_map.ts";
import { NodeDescription } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { modelLab } from "../lab/model.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const CLEAN = `${ROOT}/fixtures/clean.topo`, cleanText = Deno.readTextFileSync(CLEAN);

async function withFile(content, ...args) {
  using scratch = new Scratch();
  return await ibtool([...args, scratch.write("fabric.topo", content)]);
}

async function portsOf(fabric, wrap) {
  using scratch = new Scratch();
  const args = ["iblinkinfo", "--switches-only", "--fabric", scratch.write("f", String(fabric))];
  return {
    lines: (await ibtool(args, wrap)).stdout.split("\n").slice(1),
    ports: JSON.parse((await ibtool([...args, "--json"], wrap)).stdout).nodes[0].ports,
  };
}

/** Lets a test alter the PortInfo that the model holds for the first switch. */
const editing = (edit) => (model) => (edit(model.capture.topology.switches[0].ports), model);

function star(links) {
  const fabric = new FabricBuilder(), leaf = fabric.add("Switch", "leaf", links.length + 1);
  links.forEach((link, index) => fabric.cable(leaf, index + 1, fabric.add("Ca", `h${index}`, 1), 1, link));
  return fabric;
}

Deno.test("a file as people paste and save it gives the same fabric as a clean one", async () => {
  const { stdout } = await ibtool(["iblinkinfo", "--fabric", CLEAN]);
  assert.match(stdout, /65535 +1\[ +\] ==\( 2X +53.125 Gbps Active/);
  const variants = [
    Deno.readFileSync(`${ROOT}/fixtures/pasted.topo`),
    "\ufeff" + cleanText,
    cleanText.replaceAll("\n", "\r"),
    cleanText.replaceAll("\n", " \r\r\n    "),
    cleanText.replaceAll("\t", "\u00a0 ").trimEnd(),
    cleanText.replaceAll("\n\n", "\n"),
    `\x1b]0;head\x07\x1b[01;32madmin@head\x1b[00m:~$ ibnetdiscover\n\x1b[?2004l\r${cleanText}[1] 4711\n[1]+ Done\n`,
    cleanText + cleanText,
    cleanText.replaceAll("Switch", "\x1b[01;31m\x1b[KSwitch\x1b[m\x1b[K"),
  ];
  for (const variant of variants) {
    const result = await withFile(variant, "iblinkinfo", "--strict", "--fabric");
    assertSameText(result.stdout, stdout, result.stderr);
    assert.equal(result.status, 0);
  }
});

Deno.test("a damaged topology is refused with its line, or read as far as it goes with a warning", async () => {
  const cases = [
    [cleanText.replace("[2]\t", "[42]\t"), /line 7: .* has ports 1 to 41, and no port 42/],
    [cleanText.replace("[2]\t", "[1]\t"), /line 7: port 1 is listed twice/],
    [cleanText.replace("Switch\t41", "Switch\t255"), /line 5: a node has 1 to 254 ports/],
    [cleanText.replace('"S-0000000000000a00"[2]', '"S-0000000000000a00"[1]'), /line 7: .*another port/],
    [
      cleanText.replace(/Ca\t1 "H-0+b10.*\n/, ""),
      /line 13: the Switch, Ca or Rt line above this port is missing/,
    ],
    [cleanText.slice(0, cleanText.indexOf("b20") - 3), /line 7: cannot understand/],
    [cleanText.replace("devid=0xd2f0", "devid=0x1d2f0"), /line 5: DevId holds 16 bits/],
    ["", /holds no fabric/],
    [new Uint8Array([0xff, 0xfe, 35, 0]), /UTF-16/],
  ];
  for (const [content, message] of cases) {
    const { status, stderr, stdout } = await withFile(content, "iblinkinfo", "--fabric");
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /^iblinkinfo: \S+fabric.topo /);
    assert.match(stderr, message);
  }
  const cut = await withFile(
    cleanText.slice(0, cleanText.lastIndexOf("vendid")),
    "iblinkinfo",
    "--strict",
    "--fabric",
  );
  assert.equal(cut.status, 1);
  assert.match(cut.stderr, /beyond "leaf-1" \S+ port 2 .*not captured/);
});

Deno.test("every width and speed has its name and rate, and a port that is down has neither", async () => {
  const links = ["1xSDR", "12xDDR", "8xQDR", "4xFDR10", "4xFDR", "4xEDR", "2xHDR", "4xNDR", "4xXDR"];
  const stale = editing((ports) =>
    ports[10].info = PortInfo.encode({ widthActive: 2, speedActive: 4 }, ports[10].info.slice())
  );
  const { ports, lines } = await portsOf(star(links), stale);
  assert.deepEqual(ports.slice(0, 9).map(({ width, speed }) => width.toLowerCase() + speed), links);
  assert.deepEqual(ports.map(({ rateGbps }) => rateGbps), [
    2.5,
    60,
    80,
    40,
    56,
    100,
    100,
    400,
    800,
    undefined,
  ]);
  assert.deepEqual([ports[9].state, ports[9].peer, ports[9].speed], ["Down", undefined, undefined]);
  assert.deepEqual([3, 7, 8].map((index) => lines[index].match(/X +(.*) Active/)[1]), [
    "10.0 Gbps (FDR10)",
    "106.25 Gbps",
    "212.5 Gbps",
  ]);
  assert(lines.slice(0, 9).every((line) => line.endsWith("( )")));
});

Deno.test("an unknown speed code prints raw, and 2X lies between 1X and 4X", async () => {
  const { ports, lines } = await portsOf(
    star(["4xHDR", "2xHDR", "1xHDR"]),
    editing((ports) => {
      PortInfo.encode({ extendedSpeedActive: 13 }, ports[1].info);
      for (const end of [ports[2], ports[2].peer]) PortInfo.encode({ widthSupported: 19 }, end.info);
      for (const end of [ports[3], ports[3].peer]) PortInfo.encode({ widthSupported: 17 }, end.info);
    }),
  );
  assert.deepEqual([ports[0].speed, ports[0].rateGbps], ["undefined (13)", undefined]);
  assert.deepEqual(lines.slice(1, 3).map((line) => line.match(/Could be \w+/)[0]), [
    "Could be 4X",
    "Could be 2X",
  ]);
});

Deno.test("a description stays whole, and stays text", async () => {
  const hostile = new Uint8Array(64).fill(0x78);
  hostile.set([0x20, 0x22, 0x1b, 0x5b, 0xff, 0xc2, 0x9b, 0x0a], 0);
  hostile[63] = 0x20;
  const wrap = (model) => (model.capture.topology.nodes[1].descriptionBytes = hostile, model);
  const text = (await ibtool(["ibnetdiscover", "--fabric", CLEAN], wrap)).stdout,
    ascii = ` " [    ${"x".repeat(55)} `;
  assert(text.includes(`# "${ascii}"\n`));
  const json = (await ibtool(["ibhosts", "--json", "--fabric", CLEAN], wrap)).stdout;
  assert.doesNotMatch(json + text, /[^\P{Cc}\n\t]/u);
  assert.equal(JSON.parse(json).nodes[1].name, NodeDescription.decode(hostile).description);
  assert.equal((await discover(modelLab(text).mad)).node(0xb10n).description, ascii);
});

Deno.test("a name map with a #, a bad line, CRLF and a byte-order mark applies in every command", async () => {
  for (const command of ["iblinkinfo", "ibnetdiscover", "ibnodes"]) {
    for (const json of [[], ["--json"]]) {
      const { stdout, stderr, status } = await ibtool([
        command,
        ...json,
        "--fabric",
        CLEAN,
        "--node-name-map",
        `${ROOT}/fixtures/names.map`,
      ]);
      assert(stdout.includes("rack#3 leaf") && stdout.includes("knoten-b (Süd)"), command);
      assert.match(stderr, /^\w+: \S+names.map line 4 is ignored.*\n$/);
      assert.equal(status, 0);
    }
  }
  const typed =
    `0xA  leaf one # old\n0002c90300a1b2c3 "bare"\n0002:c903:00a1:b2c4\t“curly”\n12,"csv"\n0xa "second"\n0xf "unclosed\n`;
  assert.deepEqual([...parseNameMap(typed, "map", assert.fail).names], [
    [10n, "leaf one"],
    [0x2c90300a1b2c3n, "bare"],
    [0x2c90300a1b2c4n, "curly"],
    [12n, "csv"],
    [15n, "unclosed"],
  ]);
});

Deno.test("ibdiag.conf is read as people type it, and a bad key is not echoed", () => {
  const warnings = [];
  const config = parseConfig(
    'CA = "mlx5_0" \r\n  port=2 # second\r\nMLX_EPI=False\ntimeout=0x10\nm_key=0xsecret\nsa_key=1\nspeed\n',
    "conf",
    (text) => warnings.push(text),
  );
  assert.deepEqual(config, { device: "mlx5_0", port: 2, mlnxExtPortInfo: false, timeoutMs: 16, saKey: 1n });
  assert.deepEqual(warnings.map((text) => text.match(/line \d/)[0]), ["line 5", "line 7"]);
  assert(!warnings.join().includes("secret"));
});
