/** The two releases of infiniband-diags that are our oracles, and the ways in which they differ from each other. */
import { statOf } from "../../base/files.ts";
import { assert, assertSameText } from "./assert.ts";
import { type Result, ROOT } from "./process.ts";

export interface Oracle {
  readonly version: number;
  /** The folder of its programs. */
  sbin(): string;
  /** The command line that runs one of its tools. */
  command(args: readonly string[]): string[];
  /** Whether it can run a command line at all. */
  canRun(args: readonly string[]): boolean;
  /** What we should give, where one of its tools gave this. docs/classic-tools.md lists each change. */
  expected(tool: string, result: Result): Result;
}

export interface Comparison {
  /** Both releases by default. */
  readonly oracles?: readonly Oracle[];
  /** Takes out what must differ. */
  readonly mask?: (text: string) => string;
}

/** The folder of a package that `make test-tools` installs. */
export function testTool(name: string): string {
  const folder = `${ROOT}/.tools/${name}`;
  assert.ok(statOf(`${folder}/installed`), `${name} is not installed; run make test-tools`);
  return folder;
}

/** Debian's. Other classic programs, such as ibis, run through it too. */
export const DIAGS_44: Oracle = {
  version: 44,
  sbin: () => "/usr/sbin",
  command: (args) => ["env", ...args],
  canRun: () => true,
  expected: (_tool, result) => result,
};

function sbin65(): string {
  return `${testTool("rdma-core-65.0")}/sbin`;
}

/** conda-forge's, taken at its word. It is the only oracle for ports that have XDR. */
export const DIAGS_65_XDR: Oracle = {
  version: 65,
  sbin: sbin65,
  command([tool, ...args]): string[] {
    const sbin = sbin65();
    // Debian drops the endings of the scripts' names.
    const program = [tool, `${tool}.sh`, `${tool}.pl`].find((name) => statOf(`${sbin}/${name}`));
    if (!program) throw new Error(`infiniband-diags 65 has no ${tool}`);
    // The tools print the name by which they were run, so it must not be a path.
    return [
      "env",
      `PATH=${sbin}:${Deno.env.get("PATH")}`,
      `PERL5LIB=${sbin}/../share/perl5`,
      program,
      ...args,
    ];
  },
  // Its multicast trace frees nodes that it has yet to visit, and crashes.
  canRun: ([tool, ...args]) => !(tool === "ibtracert" && args.includes("-m")),
  expected: (_tool, result) => result,
};

export const EXTENDED_SPEED_2_LINES = /^\t*LinkSpeedExt(Active|Supported|Enabled)2:.*\n/gm;
const SAQUERY_OPEN_FAILURE = /^saquery: iberror: failed: Failed to open .*\n$/;

/** The same release, less the changes since version 44 that we do not follow. */
export const DIAGS_65: Oracle = {
  ...DIAGS_65_XDR,
  expected(tool, { status, stdout, stderr }): Result {
    if (tool === "ibstat" && /stat of IB device .* failed/.test(stderr)) {
      return { status: 255, stdout, stderr };
    }
    if (tool === "saquery" && SAQUERY_OPEN_FAILURE.test(stdout)) return { status, stdout: "", stderr };
    // It prints these lines for every port, and we print them only for one that has the capability.
    const dumpsPortInfo = tool === "smpquery" || tool === "saquery";
    return { status, stdout: dumpsPortInfo ? stdout.replace(EXTENDED_SPEED_2_LINES, "") : stdout, stderr };
  },
};

export const ORACLES: readonly Oracle[] = [DIAGS_44, DIAGS_65];

/** Runs a command line with each oracle and then as ours, and demands the same standard output and status. */
export async function compareWithOracles<R extends Result>(
  args: readonly string[],
  { oracles = ORACLES, mask = (text) => text }: Comparison,
  runTheirs: (oracle: Oracle) => Promise<R>,
  runOurs: () => Promise<R>,
): Promise<{ ours: R; theirs: R[] }> {
  const able = oracles.filter((oracle) => oracle.canRun(args));
  assert.ok(able.length > 0, `no oracle can run ${args.join(" ")}`);
  const theirs: R[] = [];
  for (const oracle of able) theirs.push(await runTheirs(oracle));
  const ours = await runOurs();
  able.forEach((oracle, index) => {
    const { stdout, status } = oracle.expected(args[0], theirs[index]);
    const label = `${args.join(" ")} beside version ${oracle.version} (stderr: ${ours.stderr.slice(0, 400)})`;
    assertSameText(mask(ours.stdout), mask(stdout), label);
    assert.equal(ours.status, status, `${label} exits with ${ours.status}, not ${status}`);
  });
  return { ours, theirs };
}
