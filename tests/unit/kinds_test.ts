import { CHECKS } from "../../fabric/check/list.ts";
import { HOST_CHECKS } from "../../rdma/check/diagnose.ts";
import { assert } from "../lab/assert.ts";
import { sourceFiles } from "../lab/source_tree.ts";

const ALL = [...CHECKS.all, ...HOST_CHECKS.all];
const namesOf = (kinds) => kinds.map(({ name }) => name).sort();
const quoted = (cell) => Array.from(cell.matchAll(/`([^`]+)`/g), (match) => match[1]);

Deno.test("each kind of finding is declared once, and some check lists it", () => {
  const source = [...sourceFiles(["fabric", "rdma"]).values()].join("\n");
  const declared = Array.from(source.matchAll(/findingKind\(\s*"([^"]+)"/g), (match) => match[1]);
  assert.deepEqual(declared.sort(), namesOf([...new Set(ALL.flatMap(({ kinds }) => kinds))]));
  assert.equal(new Set(declared).size, declared.length);
});

Deno.test("the manual's tables give each check with the kinds that it declares", () => {
  const manual = [...sourceFiles(["docs"], ".md").values()].join("\n");
  const tables = manual.match(/^\| Check +\| Kinds.*\n(\|.*\n)+/gm);
  const rows = tables.flatMap((table) => table.trim().split("\n").slice(2)).map((row) => row.split("|"));
  assert.deepEqual(
    rows.map(([, check, kinds]) => `${quoted(check)}: ${quoted(kinds).sort()}`).sort(),
    ALL.map(({ name, kinds }) => `${name}: ${namesOf(kinds)}`).sort(),
  );
});
