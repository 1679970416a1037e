import { assert } from "../lab/assert.ts";
import { ROOT } from "../lab/process.ts";
import { sourceFiles } from "../lab/source_tree.ts";

const MAY_IMPORT = {
  cli: ["fabric", "mad", "rdma", "diagnosis", "ffi", "base"],
  fabric: ["mad", "diagnosis", "base"],
  mad: ["ffi", "base"],
  rdma: ["diagnosis", "ffi", "base"],
  diagnosis: ["base"],
  ffi: ["base"],
  base: ["deno.json"],
  "mod.ts": ["fabric", "mad", "rdma", "diagnosis", "ffi", "base"],
};

const FILES = sourceFiles(Object.keys(MAY_IMPORT));
const layerOf = (path) => path.split("/")[0];
const importsOf = (text) =>
  [...text.matchAll(/^(?:import|export|\}).* from "([^"]+)"|(?<![."`])\bimport\("([^"]+)"\)/gm)].map((
    match,
  ) => match[1] ?? match[2]);
const resolve = (path, specifier) =>
  new URL(specifier, `file://${ROOT}/${path}`).pathname.slice(ROOT.length + 1);
const codeOf = (text) => text.replace(/\/\*[^]*?\*\/|^\s*\/\/.*/gm, "");

Deno.test("imports point one way", () => {
  assert(FILES.size > 100);
  for (const [path, text] of FILES) {
    for (const specifier of importsOf(codeOf(text)).filter((specifier) => specifier.startsWith("."))) {
      const target = resolve(path, specifier), layer = layerOf(path);
      // Scripts are handed the library itself.
      if (target === "mod.ts" && path.startsWith("cli/scripting/")) continue;
      // A script saves its files as a command does.
      if (target === "ffi/replace_file.ts" && path.startsWith("fabric/library/")) continue;
      assert(
        layerOf(target) === layer || MAY_IMPORT[layer].includes(layerOf(target)),
        `${path} imports ${target}`,
      );
    }
  }
});

/** A folder of fabric/ imports only from its own layer and from those before it. */
const FABRIC_LAYERS = [
  ["topology", "naming", "cabling"],
  ["capture", "discovery", "counters", "physical", "routing"],
  ["sources", "subnet", "files", "model"],
  ["structure", "plan", "traffic", "impact", "history"],
  ["check", "drain"],
  ["log", "monitor", "inspect", "render", "classic", "library"],
];

function* edges({ valuesOnly = false } = {}) {
  for (const [path, text] of FILES) {
    const code = valuesOnly
      ? codeOf(text).replace(/^(import|export) type [^;]*;|\bimport\("[^"]+"\)/gm, "")
      : codeOf(text);
    for (const specifier of importsOf(code).filter((specifier) => specifier.startsWith("."))) {
      yield [path, resolve(path, specifier)];
    }
  }
}

Deno.test("fabric/ and mad/ have no loose files, and the folders of fabric/ lie in layers", () => {
  const rank = (path) => FABRIC_LAYERS.findIndex((folders) => folders.includes(path.split("/")[1]));
  for (const path of FILES.keys()) {
    assert.doesNotMatch(path, /^(fabric|mad)\/[^/]+$/);
    if (layerOf(path) === "fabric") assert(rank(path) >= 0, `${path} is in no known folder`);
  }
  for (const [path, target] of edges()) {
    if (layerOf(path) !== "fabric" || layerOf(target) !== "fabric") continue;
    assert(rank(target) <= rank(path), `${path} imports ${target}`);
  }
});

Deno.test("no command folder imports from another", () => {
  const folderOf = (path) => /^cli\/(classic\/)?[^/]+\//.exec(path)?.[0];
  for (const [path, target] of edges()) {
    const [from, to] = [path, target].map(folderOf);
    const isShared = to === "cli/core/" || (to === "cli/classic/common/" && from?.startsWith("cli/classic/"));
    assert(!from || !to || from === to || isShared, `${path} imports ${target}`);
  }
});

function assertNoCircle(pairs) {
  const imports = Map.groupBy(pairs, ([from]) => from);
  const cleared = new Set();
  const visit = (name, way) => {
    assert(!way.includes(name), [...way.slice(way.indexOf(name)), name].join(" -> "));
    if (cleared.has(name)) return;
    for (const [, target] of imports.get(name) ?? []) visit(target, [...way, name]);
    cleared.add(name);
  };
  for (const name of imports.keys()) visit(name, []);
}

Deno.test("no modules import each other's values in a circle", () => {
  assertNoCircle([...edges({ valuesOnly: true })]);
});

Deno.test("no folders of fabric/ import each other in a circle, not even types", () => {
  const within = [...edges()].filter((paths) => paths.every((path) => layerOf(path) === "fabric"));
  const pairs = within.map((paths) => paths.map((path) => path.split("/")[1])).filter(([from, to]) =>
    from !== to
  );
  assert(pairs.some(([from, to]) => from === "cabling" && to === "naming"));
  assertNoCircle(pairs);
});

Deno.test("no exported type name is declared in two files", () => {
  const homes = new Map();
  for (const [path, text] of FILES) {
    for (
      const [, name] of codeOf(text).matchAll(/^export (?:abstract )?(?:interface|type|class|enum) (\w+)/gm)
    ) {
      assert.equal(homes.get(name) ?? path, path, `${name} is declared in ${homes.get(name)} and ${path}`);
      homes.set(name, path);
    }
  }
  assert.equal(homes.get("Capture"), "fabric/capture/capture.ts");
});

Deno.test("each package stands behind one module", () => {
  const users = new Map();
  for (const [path, text] of FILES) {
    for (const name of importsOf(codeOf(text)).filter((name) => !/^(\.|node:)/.test(name))) {
      users.set(name, [...users.get(name) ?? [], path]);
    }
  }
  assert(users.has("commander"));
  for (const [name, paths] of users) {
    assert(new Set(paths).size === 1, `${name} is used in ${paths}`);
  }
});

Deno.test("only cli/ prints or exits, and only ffi/ has pointers", () => {
  for (const [path, text] of FILES) {
    // A script's log goes to standard error, as libibumad's does.
    const mayPrint = layerOf(path) === "cli" || path === "mad/trace/standard_error.ts";
    if (!mayPrint) assert.doesNotMatch(codeOf(text), /console\.|Deno\.(exit|stdout|stderr)/, path);
    if (layerOf(path) !== "ffi") assert.doesNotMatch(codeOf(text), /Deno\.(dlopen|Unsafe|Pointer)/, path);
  }
});
