import { VERSION } from "../../base/version.ts";
import { COMMANDS } from "../../cli/commands.ts";
import { assert } from "../lab/assert.ts";
import { mustRun, ROOT, run, Scratch } from "../lab/process.ts";

/** The variables of the make that runs these tests must not reach another. */
const make = (cwd, ...args) =>
  mustRun(["env", "-u", "MAKEFLAGS", "-u", "MAKELEVEL", "make", "-s", ...args], { cwd, timeoutMs: 300_000 });

/** Makes the loader find neither library, as on a node that has none, and logs what is opened in their place. */
const WITHOUT_LIBRARIES = `#define _GNU_SOURCE
#include <link.h>
#include <stdio.h>
#include <string.h>
unsigned la_version(unsigned version) { return version; }
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
  return strstr(name, "libibumad") || strstr(name, "libmnl") ? NULL : (char *)name;
}
unsigned la_objopen(struct link_map *map, Lmid_t space, uintptr_t *cookie) {
  return fprintf(stderr, "loaded %s\\n", map->l_name), 0;
}
`;

Deno.test("the release unpacks, checks out, and runs elsewhere on the libraries that it carries", async () => {
  using scratch = new Scratch();
  await make(ROOT, "-o", "dist/ibtool", "dist", "install", `PREFIX=${scratch.path}/prefix`);
  const name = `ibtool-${VERSION}-linux-${(await mustRun(["dpkg", "--print-architecture"])).trim()}`,
    cwd = `${scratch.path}/${name}`;
  await mustRun(["sha256sum", "-c", `${name}.tar.gz.sha256`], { cwd: `${ROOT}/dist` });
  await mustRun(["tar", "-xzf", `${ROOT}/dist/${name}.tar.gz`, "-C", scratch.path]);
  await mustRun(["sha256sum", "-c", "SHA256SUMS"], { cwd });
  assert.match(
    Deno.readTextFileSync(`${cwd}/LICENSES.txt`),
    /== libibumad ==[^]*== libmnl ==[^]*LESSER GENERAL PUBLIC LICENSE/,
  );
  await mustRun(["bash", "-n", "completions/ibtool.bash"], { cwd });

  const types = `${scratch.path}/prefix/share/ibtool/types/mod.d.ts`;
  scratch.write("deno.json", JSON.stringify({ imports: { "@ibtool/ibtool": types } }));
  const typeCheck = (type) => {
    const script = `import { check, Session } from "@ibtool/ibtool";
      export const kind: ${type} = (await check(await Session.open())).findings[0].kind;`;
    return run([Deno.execPath(), "check", scratch.write(`${type}.ts`, script)], { cwd: scratch.path });
  };
  const [right, wrong] = [await typeCheck("string"), await typeCheck("number")];
  assert.equal(right.status, 0, right.stderr);
  assert.match(wrong.stderr, /'string' is not assignable to type 'number'/);
  assert.equal((await run(["grep", "-rlF", ROOT, "types"], { cwd })).stdout, "");

  const manual = await run(["man", "--warnings", "-l", `${scratch.path}/prefix/share/man/man8/ibtool.8`], {
    env: { MANWIDTH: "200" },
  });
  assert.equal(manual.stderr, "");
  for (const command of COMMANDS) {
    assert(manual.stdout.includes(`ibtool ${command.name} [options]`), command.name);
  }
  const [version, runtime] = (await mustRun([`${scratch.path}/prefix/bin/ibtool`, "--version"])).split("\n");
  assert.equal(version, `ibtool ${VERSION}`);
  assert.match(runtime, /^runtime: Deno \d+\.\d+\.\d+$/);
  assert.equal(Deno.statSync(`${ROOT}/dist/ibtool`).mode & 0o777, 0o755);
  assert.doesNotMatch(await mustRun(["readelf", "-d", "ibtool"], { cwd }), /RPATH|RUNPATH/);

  await mustRun([
    "gcc",
    "-shared",
    "-fPIC",
    "-o",
    `${scratch.path}/hide.so`,
    scratch.write("hide.c", WITHOUT_LIBRARIES),
  ]);
  const bare = (...args) =>
    run(["env", "-i", `LD_AUDIT=${scratch.path}/hide.so`, "./ibtool", ...args], { cwd });
  assert.match((await bare("iblinkinfo", "--fabric", "sample")).stdout, /^Switch: /m);
  for (const args of [["iblinkinfo", "-C", "absent"], ["rdma", "dev"]]) {
    const { stderr } = await bare(...args);
    assert.match(stderr, /^loaded \/proc\/self\/fd\/\d+$/m);
    assert.doesNotMatch(stderr, /cannot load|internal error|loaded .*lib(ibumad|mnl)/);
  }
});

Deno.test("a fresh clone passes make run", async () => {
  using scratch = new Scratch();
  const clone = `${scratch.path}/clone`;
  await mustRun(["git", "clone", "-q", `file://${ROOT}`, clone]);
  const output = await make(clone, "run");
  assert.match(output, /^Switch: 0x/m);
  assert.match(output, /dist\/ibtool check( --fabric sample)?\n$/);
  assert.equal(await mustRun(["git", "status", "--porcelain"], { cwd: clone }), "");
});

Deno.test("another Deno project can import and type-check mod.ts", async () => {
  using scratch = new Scratch();
  scratch.write("deno.json", JSON.stringify({ imports: { ibtool: `${ROOT}/mod.ts` } }));
  scratch.write(
    "main.ts",
    `import { NodeInfo } from "ibtool";\nconst ports: number = NodeInfo.decode(NodeInfo.encode({ numPorts: 41 })).numPorts;\nconsole.log(String(ports));\n`,
  );
  assert.equal(
    await mustRun([Deno.execPath(), "run", "--check", "--cached-only", "main.ts"], { cwd: scratch.path }),
    "41\n",
  );
  scratch.write("plan.csv", "StartDevice,StartPort,EndDevice,EndPort\nleaf-1,13,spine-2,1\n");
  scratch.write(
    "plan.ts",
    `import { check, readPlan, Session } from "ibtool";
     using session = await Session.open({ fabric: "sample" });
     const { findings } = await check(session, { plans: [await readPlan("plan.csv")], only: ["plan"] });
     console.log(findings.map(({ kind }) => kind).join());`,
  );
  assert.match(
    await mustRun([Deno.execPath(), "run", "-A", "--check", "--cached-only", "plan.ts"], {
      cwd: scratch.path,
    }),
    /wrong-port/,
  );
});
