import { assert } from "../lab/assert.ts";
import { ROOT } from "../lab/process.ts";
import { sourceFiles } from "../lab/source_tree.ts";

const MAY_IMPORT = {
  cli: ["fabric", "mad", "rdma", "ffi", "base"],
  fabric: ["mad", "base"],
  mad: ["ffi", "base"],
  rdma: ["ffi", "base"],
  ffi: ["base"],
  base: ["deno.json"],
  "mod.ts": ["fabric", "mad", "rdma", "ffi", "base"],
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
      assert(
        layerOf(target) === layer || MAY_IMPORT[layer].includes(layerOf(target)),
        `${path} imports ${target}`,
      );
    }
  }
});

Deno.test("each package stands behind one module, in cli/", () => {
  const users = new Map();
  for (const [path, text] of FILES) {
    for (const name of importsOf(codeOf(text)).filter((name) => !/^(\.|node:)/.test(name))) {
      users.set(name, [...users.get(name) ?? [], path]);
    }
  }
  assert(users.has("@cliffy/command"));
  for (const [name, paths] of users) {
    assert(new Set(paths).size === 1 && layerOf(paths[0]) === "cli", `${name} is used in ${paths}`);
  }
});

Deno.test("only cli/ prints or exits, and only ffi/ has pointers", () => {
  for (const [path, text] of FILES) {
    if (layerOf(path) !== "cli") assert.doesNotMatch(codeOf(text), /console\.|Deno\.(exit|stdout)/, path);
    if (layerOf(path) !== "ffi") assert.doesNotMatch(codeOf(text), /Deno\.(dlopen|Unsafe|Pointer)/, path);
  }
});
