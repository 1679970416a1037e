/** Runs each `*_bench.ts`, or those whose names start with an argument. Exits with 1 if a target is missed. */
import type { Benchmark } from "./measure.ts";

const files = [...Deno.readDirSync(new URL(".", import.meta.url))].map(({ name }) => name).sort()
  .filter((name) =>
    name.endsWith("_bench.ts") && (Deno.args.length === 0 || Deno.args.some((arg) => name.startsWith(arg)))
  );
for (const file of files) {
  const { default: benchmark } = await import(`./${file}`) as { default: Benchmark };
  for await (const { work, result, target } of benchmark()) {
    console.log(
      `${work}\n    ${result}${target ? `\n    ${target.met ? "met" : "MISSED"}: ${target.text}` : ""}`,
    );
    if (target && !target.met) Deno.exitCode = 1;
  }
}
