/** The library promises what the manual shows, and nothing else. */
import * as library from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { ROOT } from "../lab/process.ts";

const read = (path) => Deno.readTextFileSync(`${ROOT}/${path}`);
const namesIn = (text, lists) =>
  [...text.matchAll(lists)].flatMap(([, list]) => list.match(/\w+(?=\s*(,|$))/g));

const EXPORTED = namesIn(read("mod.ts"), /^export (?:type )?\{([^}]*)\}/gm);
const PAGES = ["README.md", ...Array.from(Deno.readDirSync(`${ROOT}/docs`), ({ name }) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md")).map(read);
const IMPORTED = PAGES.flatMap((page) => namesIn(page, /import \{([^}]*)\} from "@ibtool\/ibtool"/g));

/** The names that stand alone as code, or are called, as in `Notice` and `diff(before, after)`. */
const shownIn = (text) => Array.from(text.matchAll(/`(\w+)(?:\([^`]*\))?`/g), ([, name]) => name);

Deno.test("the manual shows every export of the library", () => {
  assert.deepEqual(Object.keys(library).filter((name) => !EXPORTED.includes(name)), []);
  const examples = PAGES.filter((page) => page.includes('from "@ibtool/ibtool"'));
  const shown = new Set([...IMPORTED, ...examples.flatMap(shownIn)]);
  assert.deepEqual(EXPORTED.filter((name) => !shown.has(name)), []);
});

Deno.test("the library exports every name that the manual imports, and every type and function that it lists", () => {
  const page = read("docs/scripting.md");
  const capitalized = shownIn(page).filter((name) => /^[A-Z]/.test(name));
  const functions = page.match(/^\| `\w+\([^|]*/gm).flatMap(shownIn);
  assert(IMPORTED.length > 10 && capitalized.length > 30 && functions.length > 8);
  assert.deepEqual(
    [...IMPORTED, ...capitalized, ...functions].filter((name) => !EXPORTED.includes(name)),
    [],
  );
});
