/** Runs `deno test` with these arguments, and ends with the counts from its report. */
const report = Deno.makeTempFileSync({ suffix: ".xml" });
const { success } = await new Deno.Command(Deno.execPath(), {
  args: ["test", "-A", "--no-check", "--parallel", `--junit-path=${report}`, ...Deno.args],
}).spawn().status;

const cases = Deno.readTextFileSync(report).split("<testcase ").slice(1);
Deno.removeSync(report);
// A skipped test proves nothing, so it counts as failed, as does a run that broke outside any test.
const failedCases = cases.filter((text) => /<(failure|error|skipped)\b/.test(text)).length;
const failed = Math.max(failedCases, success && cases.length ? 0 : 1);
console.log(`${cases.length - failedCases} passed, ${failed} failed`);
Deno.exit(failed ? 1 : 0);
