// The manual's examples run, its links lead somewhere, and the reference is current.
import { statOf } from "../../base/files.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { mustRun, ROOT, run, Scratch } from "../lab/process.ts";
import { sourceFiles } from "../lab/source_tree.ts";

const PAGES = sourceFiles(["README.md", "docs"], ".md");

/** An example needs no hardware if it names the sample, or follows one that does, or only computes. */
const isRunnable = (block) => /\bsample\b|^\$ ibtool (tos explain|decode-mad)/m.test(block);

for (const [path, text] of PAGES) {
  const blocks = [...text.matchAll(/^```console\n([^]*?)^```/gm)].map(([, block]) => block).filter(
    isRunnable,
  );
  if (blocks.length === 0) continue;
  Deno.test(`the examples of ${path} print what it shows`, async () => {
    using scratch = new Scratch();
    for (const block of blocks) {
      const steps = block.split(/^\$ /m).slice(1).map((step) =>
        step.match(/^((?:.*\\\n)*.*)\n([^]*)/).slice(1)
      );
      for (const [index, [command, shown]] of steps.entries()) {
        if (command === "echo $?") continue;
        const env = { PATH: `${ROOT}/dist:${Deno.env.get("PATH")}` };
        const { stdout, status } = await run(["bash", "-c", `{ ${command}\n} 2>&1`], {
          cwd: scratch.path,
          env,
        });
        assert.equal(
          status,
          steps[index + 1]?.[0] === "echo $?" ? Number(steps[index + 1][1]) : 0,
          `${command}\n${stdout}`,
        );
        // Editors strip the spaces at the ends of lines, and `...` stands for what is left out.
        const trimmed = (lines) => lines.replace(/[ \t]+$/gm, "");
        let rest = trimmed(stdout);
        for (const part of trimmed(shown).split(/^ *(?:\.\.\.|…)\n/m)) {
          assert(
            rest.includes(part),
            `${command} does not print:\n${part}\nIt prints:\n${stdout.slice(0, 2000)}`,
          );
          rest = rest.slice(rest.indexOf(part) + part.length);
        }
      }
    }
  });
}

Deno.test("links lead to files, and the README lists every page", () => {
  for (const [path, text] of PAGES) {
    for (const [, target] of text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert(statOf(new URL(target, `file://${ROOT}/${path}`).pathname), `${path} links to ${target}`);
    }
    assert(path === "README.md" || PAGES.get("README.md").includes(`(${path})`), `the README lacks ${path}`);
  }
});

Deno.test("links lead to headings", () => {
  const anchorOf = (heading) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
  for (const [path, text] of PAGES) {
    for (const [, file, anchor] of text.matchAll(/\]\((?!https?:)([^)#]*)#([^)]+)\)/g)) {
      const page = PAGES.get(new URL(file, `file:///${path}`).pathname.slice(1));
      const anchors = Array.from(page.matchAll(/^#+ (.*)/gm), ([, heading]) => anchorOf(heading));
      assert(anchors.includes(anchor), `${path} links to ${file}#${anchor}`);
    }
  }
});

Deno.test("the command reference is what `make docs` writes", async () => {
  const current = await mustRun([Deno.execPath(), "run", "-A", "scripts/reference.ts", "markdown"], {
    cwd: ROOT,
  });
  assertSameText(PAGES.get("docs/commands.md"), current);
});
