import { COMMANDS } from "../../cli/commands.ts";
import { assert } from "../lab/assert.ts";
import { BINARY, FROM_SOURCE, mustRun, run, Scratch } from "../lab/process.ts";

Deno.test("install-symlinks makes working links, and clobbers nothing unless told to", async () => {
  using scratch = new Scratch();
  const folder = `${scratch.path}/sbin`,
    install = (...flags) => run([...BINARY, "install-symlinks", ...flags, folder]);
  const theirs = scratch.write("sbin/perfquery", "the C tool");
  scratch.write("sbin/ibtracert/file", "");
  Deno.symlinkSync("/bin/true", `${folder}/dump_fts`);
  Deno.symlinkSync("/gone/ibtool", `${folder}/ibroute`);
  await install("--dry-run", "--force");
  assert.equal([...Deno.readDirSync(folder)].length, 4);

  const { status, stdout } = await install("--json"), { links } = JSON.parse(stdout);
  assert.deepEqual(
    links.map(({ name }) => name),
    COMMANDS.filter(({ replaces }) => replaces).map(({ name }) => name).sort(),
  );
  assert.deepEqual(
    [status, links.filter(({ action }) => action !== "made").map(({ name, action }) => `${name} ${action}`)],
    [1, ["dump_fts skipped", "ibroute replaced", "ibtracert skipped", "perfquery skipped"]],
  );
  assert.equal(Deno.readTextFileSync(theirs), "the C tool");
  assert.match(await mustRun([`${folder}/ibroute`, "--fabric", "sample", "-D", "0,1"]), /^Unicast lids/);

  assert.match((await install("--force")).stderr, /^[^\n]*ibtracert is not ours[^\n]*\n$/);
  assert.equal(Deno.readLinkSync(theirs), Deno.realPathSync(BINARY[0]));
  Deno.removeSync(`${folder}/ibtracert`, { recursive: true });
  assert.equal((await install()).status, 0);
  assert.equal([...Deno.readDirSync(folder)].length, links.length);
  assert.match((await run([...BINARY, "install-symlinks", scratch.write("file", "")])).stderr, /cannot make/);
  assert.match((await run([...FROM_SOURCE, "install-symlinks", folder])).stderr, /need the compiled program/);
});

/** Each prints what its shell offers for the line in $1. */
const SHELLS = {
  bash: (
    script,
  ) => [
    "bash",
    "-c",
    `source ${script}; read -ra COMP_WORDS <<<"$1"; COMP_CWORD=$((\${#COMP_WORDS[@]} - 1))
    $(complete -p \${COMP_WORDS[0]} | grep -o '_ibtool') \${COMP_WORDS[0]} \${COMP_WORDS[-1]} \${COMP_WORDS[-2]}; echo \${COMPREPLY[@]}`,
    "bash",
  ],
  fish: (script) => ["fish", "--no-config", "-c", `source ${script}; complete -C $argv[1]`],
  // zsh completes only on a terminal. The line is completed, and then run as the arguments of a stand-in.
  zsh: (script) => [
    "zsh",
    "-fc",
    `zmodload zsh/zpty; zpty shell zsh -f
    zpty -w shell 'fpath[1,0]=${
      script.replace(/\/[^/]*$/, "")
    }; autoload compinit; compinit -u -D; ibtool perfquery() { echo "<$*>" DO""NE }; echo REA""DY'
    zpty -r shell line '*READY*'; zpty -w shell "$1"$'\\t'; zpty -r shell line '*DONE*'; echo \${line##*<}; zpty -d shell`,
    "zsh",
  ],
};

for (const [shell, offer] of Object.entries(SHELLS)) {
  Deno.test(`${shell} completes commands, options and words`, async () => {
    using scratch = new Scratch();
    const script = scratch.write("_ibtool", await mustRun([...BINARY, "completions", shell]));
    // fish completes only commands that exist.
    for (const name of ["ibtool", "perfquery"]) Deno.symlinkSync(BINARY[0], `${scratch.path}/${name}`);
    const env = { HOME: scratch.path, TERM: "xterm", PATH: `${scratch.path}:${Deno.env.get("PATH")}` };
    const cases = {
      "ibtool ibque": "ibqueryerrors",
      "ibtool ibqueryerrors --thr": "--threshold-file",
      "perfquery --vlopp": "--vloppackets",
      "ibtool completions fi": "fish",
    };
    for (const [line, word] of Object.entries(cases)) {
      const offered = await mustRun([...offer(script), line], { env, cwd: scratch.path, timeoutMs: 60_000 });
      assert.ok(offered.includes(word), `${line} gave ${offered}`);
    }
  });
}
