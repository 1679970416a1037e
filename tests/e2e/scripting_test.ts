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
       import { NodeInfo, Session, type FabricNode } from "@ibtool/ibtool";\r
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
       const { nodeType } = await session.sm.get(NodeInfo, names.first as FabricNode["route"]);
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

const HELPER = `console.log("helper ran");
  // export const commentedOut = 1;
  const hidden = "export const quoted = 1";
  export const first = 1, { second, list: [third] } = { second: 2, list: [3] }
  export let later;
  export async function* generate() {}
  export abstract class Base {}
  export const enum Colour { Red }
  export interface Shape { export: number }
  export type Pair = [number, number];
  export declare const ambient: number;
  namespace Inner { export type Nested = 1 }
  export { hidden as shown, type Shape as Outline }
  export { discover as scan, FabricPort } from "ibtool";
  export * from "./more.js";
  export * as more from "./more.js";
  export type * from "./types.ts";`;

async function runWithHelpers(build, source) {
  using scratch = new Scratch();
  scratch.write("helper.ts", HELPER);
  scratch.write("more.js", 'export const fromMore = 4; export default 5; export * from "./helper.ts";');
  scratch.write("types.ts", 'import "left-pad"; export interface OnlyType {}');
  scratch.write("common.js", 'exports["made" + "Up"] = 6;');
  scratch.write("faulty.ts", '\nimport { Sesion } from "ibtool"; export const open = () => Sesion.open();');
  scratch.write("data.json", '{"a": 1}');
  scratch.write("main.ts", source);
  const result = await run([...build, "run", "--trace", "--fabric", "sample", "main.ts"], {
    cwd: scratch.path,
  });
  return { ...result, stderr: result.stderr.replaceAll(`${Deno.realPathSync(scratch.path)}/`, "") };
}

Deno.test("a script's session logs its packets", async () => {
  using scratch = new Scratch();
  const path = scratch.write(
    "log.ts",
    `import { LogLevel, NodeInfo, Session } from "ibtool";
     using session = await Session.open({ logLevels: LogLevel.Verbose });
     await session.sm.get(NodeInfo, "0,1");`,
  );
  const { stderr } = await run([...BINARY, "run", "--fabric", "sample", path]);
  assert.deepEqual(stderr.match(/sent|received/g), ["sent", "received"]);
});

Deno.test("an imported name that does not exist is named before anything has run", async () => {
  const start =
    `import "./helper.ts"; import * as ib from "ibtool"; await ib.discover(await ib.Session.open());\n`;
  const missing = (from, name, near) =>
    `"${from}" has no export named "${name}"${near ? `; did you mean "${near}"?` : ""}`;
  const cases = [
    ['import { discovr } from "@ibtool/ibtool"; discovr()', missing("@ibtool/ibtool", "discovr", "discover")],
    ['import { Session, frobnicate } from "ibtool"', missing("ibtool", "frobnicate")],
    ['import { portinfo as P } from "ibtool"', missing("ibtool", "portinfo", "PortInfo")],
    ['import library from "ibtool"', missing("ibtool", "default")],
    ['export { Topolgy } from "ibtool"', missing("ibtool", "Topolgy", "Topology")],
    ['import { frist } from "./helper.ts"', missing("./helper.ts", "frist", "first")],
    ...["commentedOut", "quoted", "hidden", "Nested", "default"].map((name) => [
      `import { ${name} as x } from "./helper.ts"`,
      missing("./helper.ts", name),
    ]),
    ['import { a } from "./data.json" with { type: "json" }', missing("./data.json", "a")],
    ['import { basenam } from "node:path"; basenam("")', missing("node:path", "basenam", "basename")],
  ].map(([line, message]) => [line, `main.ts:2: ${message}`]);
  cases.push(['import "./faulty.ts"', `faulty.ts:2: ${missing("ibtool", "Sesion", "Session")}`]);
  for (const [line, message] of cases) {
    assert.deepEqual(await runWithHelpers(BINARY, start + line), {
      status: 1,
      stdout: "",
      stderr: `run: ${message}\n`,
    });
  }
});

for (const [name, build] of BUILDS) {
  Deno.test(`every form of export can be imported, and types need no marker (${name})`, async () => {
    const source = `
      import { first, second, third, later, generate, Base, Colour, shown, scan, fromMore, more } from "./helper.ts"
      import { Shape, Pair, Outline, FabricPort, OnlyType, ambient, type Unchecked } from "./helper.ts"
      import { OnlyType as Again } from "./types.ts"
      import type { AlsoUnchecked } from "ibtool"
      import type from "./more.js"
      import five, * as all from "./more.js"
      import { Topology, } from "ibtool"
      import { PathLike, existsSync } from "node:fs"
      import { Anything } from "types-only-package"
      import { Elsewhere } from "./declared-elsewhere"
      import { madeUp } from "./common.js"
      export { Topology }
      const path: PathLike | Anything | Again = "import { nope } from 'ibtool'", o = { import: 0, export: 1 }
      console.log([first + second + third, fromMore, five, type, madeUp, o.import, existsSync(path), typeof scan].join())`;
    assert.deepEqual(await runWithHelpers(build, source), {
      status: 0,
      stdout: "helper ran\n6,4,5,5,6,0,false,function\n",
      stderr: "",
    });
  });
}

Deno.test("a script may import every name that Deno finds in the library", async () => {
  const documented = JSON.parse(await mustRun([Deno.execPath(), "doc", "--json", `${ROOT}/mod.ts`]));
  const names = Object.values(documented.nodes)[0].symbols.map(({ name }) => name);
  assert(names.includes("Session") && names.includes("Topology"), names.join());
  const { status, stderr } = await runWithHelpers(BINARY, `import { ${names.join(", ")} } from "ibtool"`);
  assert.deepEqual([status, stderr], [0, ""]);
});

Deno.test("the shell refuses a line that imports a missing name, and reads a corrected file again", async () => {
  using scratch = new Scratch();
  scratch.write("a.ts", "export const one = 1");
  const stdin = `console.log("ran"); import { Sesion } from "ibtool"\nimport { two } from "./a.ts"\n` +
    `Deno.writeTextFileSync("a.ts", "export const two = 2")\nimport { two } from "./a.ts"\ntwo`;
  const { status, stdout, stderr } = await run([...BINARY, "shell", "--fabric", "sample"], {
    stdin,
    cwd: scratch.path,
  });
  assert.deepEqual([status, stdout], [1, "2\n"]);
  assert.match(
    stderr,
    /^shell: "ibtool" .* "Sesion"; did you mean "Session"\?\nshell: ".\/a.ts" .* "two"\n$/,
  );
});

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
      [`${open}(); await session.sm.set(ib.PortInfo, "0", { hoqLife: 1 })`, /the session is read-only/],
      [`${open}(); await session.vs.flashStop(1)`, /the session is read-only/],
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
