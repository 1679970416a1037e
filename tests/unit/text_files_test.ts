// How every text file is decoded, and what is refused before it is built.
import { gzipSync } from "node:zlib";
import { decodeText, numberedLines } from "../../base/files.ts";
import { expandHostlist } from "../../base/lists.ts";
import { decodeCapture } from "../../fabric/files/fabric_file.ts";
import { assert } from "../lab/assert.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";

const utf8 = (text) => new TextEncoder().encode(text);
const latin1 = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
const TOPOLOGY = Deno.readTextFileSync(`${ROOT}/fixtures/clean.topo`);

Deno.test("text is UTF-8, with or without a byte-order mark, and anything else is refused", async () => {
  assert.equal(decodeText(utf8("\ufeffGrün"), "f"), "Grün");
  assert.throws(() => decodeText(latin1("Grün"), "f"), /f is not UTF-8 text; save it as UTF-8/);
  using scratch = new Scratch();
  const map = scratch.write("names", latin1('0x0002c90300b00010 "Grün"\n'));
  const { stdout, stderr } = await ibtool(["ibswitches", "--fabric", "sample", "--node-name-map", map]);
  assert.match(stderr, /names is not UTF-8 text; save it as UTF-8/);
  assert.match(stdout, /leaf-1/);
});

Deno.test("a fabric's dump opens whatever bytes its descriptions hold", async () => {
  const { topology } = await decodeCapture(latin1(TOPOLOGY.replaceAll('# "', '# "\xfc')), "f");
  assert.ok(topology.nodes.every(({ description }) => description.startsWith("\ufffd")));
});

Deno.test("lines are counted whatever their ends", () => {
  assert.deepEqual([...numberedLines("a\r\nb\r\r\nc\r\rd")].join(" "), "a,1 b,2 c,3 ,4 d,5");
  assert.equal([...numberedLines("\r".repeat(300_000))].length, 300_000);
});

Deno.test("a file of endless lines, or of one endless line, is refused", async () => {
  for (const [filler, message] of [["\n", /8000000 lines/], ["\r", /8000000 lines/], [",", /a line that/]]) {
    await assert.rejects(decodeCapture(gzipSync(TOPOLOGY + filler.repeat(17 << 20)), "f"), message);
  }
  using scratch = new Scratch();
  const map = scratch.write("names", "x\n".repeat(100_001));
  const { stderr } = await ibtool(["ibswitches", "--fabric", "sample", "--node-name-map", map]);
  assert.match(stderr, /more than 100000 lines that make no sense/);
});

Deno.test("a host list is limited by its names, however they are spelled", () => {
  assert.equal(expandHostlist("n[1-99999],m").length, 100_000);
  assert.deepEqual(expandHostlist(" a[1-2]b , c d,,\ne[7, 9]\n"), ["a1b", "a2b", "c d", "e7", "e9"]);
  for (
    const list of [
      "n[1-99999],".repeat(5000),
      `n[${"1-99999,".repeat(5000)}1]`,
      "n[1-999][1-999]",
      "n,".repeat(100_001),
    ]
  ) assert.throws(() => expandHostlist(list), /^.{0,100} has more than 100000 names$/);
  assert.throws(() => expandHostlist("n[1-99999]" + "[1]".repeat(5000)), /more than 255 characters/);
});
