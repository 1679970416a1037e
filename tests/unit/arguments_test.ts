import { parseArguments } from "../../cli/core/arguments.ts";
import { flag, level, repeated, value } from "../../cli/core/command.ts";
import { UsageError } from "../../cli/core/failures.ts";
import { InputError } from "../../base/errors.ts";
import { assert } from "../lab/assert.ts";
import { run } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const OPTIONS = {
  verbose: level("-v, --verbose", ""),
  version: flag("--version", ""),
  short: flag("-s", ""),
  hops: repeated("-n, --hops <hops>", ""),
  hopsLeft: value("--hops-left <hops>", ""),
};

/** Our reading of the words, in the form that getopt(1) prints: each option with its value, then the operands. */
function ourReading(args) {
  const read = [];
  const options = Object.entries(OPTIONS).map(([key, option]) => [key, {
    ...option,
    take: (text) => read.push(key, ...option.flags.includes("<") ? [`'${text}'`] : []),
  }]);
  try {
    const { operands } = parseArguments(Object.fromEntries(options), args);
    return [...read, "--", ...operands.map((operand) => `'${operand}'`)].join(" ");
  } catch (error) {
    assert(error instanceof UsageError, String(error));
    return "refused";
  }
}

async function getoptReading(args) {
  const longs = "verbose,version,hops:,hops-left:";
  const { status, stdout } = await run(["getopt", "-o", "vsn:", "-l", longs, "--", ...args]);
  const keys = { "-v": "verbose", "-s": "short", "-n": "hops", "--hops-left": "hopsLeft" };
  const words = stdout.trim().split(" ").map((word) => keys[word] ?? word.replace(/^--(?=.)/, ""));
  return status ? "refused" : words.join(" ");
}

Deno.test("command lines are read as glibc's getopt_long reads them", async () => {
  const random = new Random(27);
  const words = [
    "-v",
    "-vs",
    "-n",
    "-n3",
    "-svn",
    "-vn=3",
    "--verb",
    "--ver",
    "--hops",
    "--hops=a=b",
    "--hops-",
  ];
  const odd = ["--", "-", "", "x", "0,1", "-7", "--verbose=1", "--hops=", "--hop", "-q", "--nothing"];
  let accepted = 0;
  for (let round = 0; round < 300; round++) {
    const args = Array.from({ length: 1 + round % 4 }, () => random.pick([...words, ...odd]));
    const ours = ourReading(args);
    assert.equal(ours, await getoptReading(args), JSON.stringify(args));
    if (ours !== "refused") accepted++;
  }
  assert(accepted > 80 && accepted < 220, String(accepted));
});

Deno.test("a bad command line is refused with its cause", () => {
  const options = {
    ...OPTIONS,
    port: value("-P <port>", "", () => {
      throw new InputError("no such\nport");
    }),
  };
  for (
    const [args, message] of [
      [["--ver"], "option '--ver' is ambiguous: --verbose or --version"],
      [["--verbsoe"], "unknown option '--verbsoe' (Did you mean --verbose?)"],
      [["-vq"], "unknown option '-q'"],
      [["-n"], "option '-n, --hops <hops>' argument missing"],
      [["--version=2"], "option '--version' takes no argument"],
      [["-P9"], "no such port"],
    ]
  ) assert.throws(() => parseArguments(options, args), { message });
});

Deno.test("our own options leave the classic prefixes alone, and a script keeps its arguments", () => {
  const options = { ...OPTIONS, fabric: value("--fabric <file>", ""), full: flag("--full", "") };
  assert.deepEqual(parseArguments(options, ["--f", "--fa", "x"]).given, ["full", "fabric"]);
  const { given, operands } = parseArguments(options, ["-v", "a.ts", "--ver", "--", "-v"], true);
  assert.deepEqual([given, operands], [["verbose"], ["a.ts", "--ver", "--", "-v"]]);
});
