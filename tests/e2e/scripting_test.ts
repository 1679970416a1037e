import { assert } from "../lab/assert.ts";
import { BINARY, BUILDS, ibtool, mustRun, ROOT, run, Scratch } from "../lab/process.ts";

for (const [name, build] of BUILDS) {
  Deno.test(`run loads the library, sibling files and node: modules, and waits for timers (${name})`, async () => {
    using scratch = new Scratch();
    scratch.write("a dir/lib/names.json", '{"first": "0,1"}');
    scratch.write("a dir/lib/cycle.js", 'import { late } from "./slow.ts"; export default () => late;');
    scratch.write(
      "a dir/lib/slow.ts",
      `export { default as viaCycle } from "./cycle.js";
       export enum Colour { Red = 4 }
       export const late: number = await new Promise((resolve) => setTimeout(resolve, 5, 7));`,
    );
    const path = scratch.write(
      "a dir/main.ts",
      `\ufeff#!/usr/bin/env -S ibtool run\r
       import { NodeInfo, Session, type Target } from "@ibtool/ibtool";\r
       import { basename } from "node:path";
       import names from "./lib/names.json" with { type: "json" };
       import { Colour, viaCycle } from "./lib/slow.ts";
       const resource = (name: string) => ({ [Symbol.dispose]: () => console.log("closed", name) });
       async function inner(): Promise<string> {
         using a = resource("a")
         await using b = resource("b");
         return \`{\${"require('x') using c = import.meta"}\`;
       }
       using session = await Session.open();
       const { nodeType } = await session.sm.get(NodeInfo, names.first as Target);
       console.log(await inner(), nodeType, Colour.Red, viaCycle(), (await import("./lib/slow.ts")).late);
       setTimeout(() => console.log(basename(import.meta.filename), import.meta.main, ...Deno.args), 20); // end`,
    );
    assert.deepEqual(
      await run([...build, "run", "--fabric", "sample", path, "--help", "x"], { env: { NO_COLOR: "1" } }),
      {
        status: 0,
        stdout: "closed b\nclosed a\n{require('x') using c = import.meta 2 4 7 7\nmain.ts true --help x\n",
        stderr: "",
      },
    );
  });

  Deno.test(`the shell keeps declarations, awaits results and goes on after an error (${name})`, async () => {
    const stdin = `let count: number = 1\nfunction next() {\n  return ++count\n}\nnext(); count\nnope\n` +
      `import { basename } from "node:path"\nconst { nodeType } = await session.sm.get(NodeInfo, "0,1")\n` +
      `[basename("a/b"), nodeType, _]\n{ mKey: 5n, portGuid: 1n, xmitData: 2n }\nPromise.resolve("\\x9b")`;
    assert.deepEqual(await run([...build, "shell", "--json", "--fabric", "sample"], { stdin }), {
      status: 1,
      stdout: '2\n["b",2,2]\n{"portGuid":"0x0000000000000001","xmitData":"2"}\n"\\u009b"\n',
      stderr: "shell: ReferenceError: nope is not defined\n",
    });
  });
}

Deno.test("a script that fails gets one line and status 1", async () => {
  using scratch = new Scratch();
  const open = `import * as ib from "ibtool"; const session = await ib.Session.open`;
  for (
    const [source, message] of [
      ["\n\nnull.x", /bad\.ts:3: TypeError/],
      ["setTimeout(() => { throw new RangeError('late') })", /bad\.ts:1: RangeError: late/],
      ["Promise.reject(5)", /uncaught 5/],
      ["let a = ;", /bad\.ts: Unexpected token \(1:9\)/],
      ["let a; let a;", /bad\.ts: .*already been declared/],
      ["import './missing.ts'", /cannot read .*missing\.ts/],
      ["import 'left-pad'", /can import only/],
      ["await new Promise(() => {})", /nothing will settle/],
      [`${open}({ write: true })`, /needs --write/],
      [`${open}(); await session.sm.set(ib.PortInfo, "0", { hoqLife: 1 })`, /needs --write/],
      [`${open}(); await session.vs.flashStop(1)`, /needs --write/],
      [`${open}(); await session.sm.get(ib.NodeInfo, "7")`, /a target is a LID/],
    ]
  ) {
    const { status, stderr } = await run([
      ...BINARY,
      "run",
      "--fabric",
      "sample",
      scratch.write("bad.ts", source),
    ]);
    assert.match(stderr, message);
    assert.deepEqual([status, stderr.split("\n").length], [1, 2], stderr);
  }
});

Deno.test("the examples in the manual and the JSDoc run on the binary, and type-check", async () => {
  using scratch = new Scratch();
  const paths = ["docs/scripting.md", "docs/tracing.md", "mod.ts", "fabric/library/session.ts"].flatMap(
    (file) => {
      const text = Deno.readTextFileSync(`${ROOT}/${file}`).replace(/^ \* ?/gm, "");
      const examples = [...text.matchAll(/^```ts\n(.*?)^```/gms)];
      assert.notEqual(examples.length, 0, file);
      return examples.map(([, code], index) => scratch.write(`${file}/${index}.ts`, code));
    },
  );
  for (const path of paths) {
    const { status, stdout, stderr } = await run([...BINARY, "run", "--write", "--fabric", "sample", path]);
    assert.equal(status, 0, `${path}: ${stderr}`);
    assert.notEqual(stdout + stderr, "", path);
  }
  await mustRun([Deno.execPath(), "check", "--config", `${ROOT}/deno.json`, ...paths]);
});

Deno.test("mad refuses what is mistyped or not allowed, and sends nothing", async () => {
  for (
    const [line, message] of [
      ["set PortInfo 1 hoqLife=1", /needs --write/],
      ["delete McMemberRecord mgid=ff12::1", /needs --write/],
      ["trap 128", /needs --write/],
      ["get FlashStart 1", /ibtool vendor/],
      ["get PortInf 1", /try PortInfo/],
      ["get PortInfo", /needs a destination/],
      ["get PortInfo 1 port=256", /from 0 to 255/],
      ["set --write PortInfo 1 hoqLife=32", /from 0 to 31/],
      ["set --write PortInfo 1 widthActive=1", /cannot be set/],
      ["set --write LinearForwardingTable 1 ports[64]=1", /64 entries/],
      ["get NodeRecord colour=1", /no field "colour"/],
    ]
  ) {
    const { status, stderr } = await ibtool(["mad", ...line.split(" "), "--trace", "--fabric", "sample"]);
    assert.match(stderr, message);
    assert.deepEqual([status > 0, stderr.split("\n").length], [true, 2], stderr);
  }
});
