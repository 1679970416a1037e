/** `node1-3 node7`: names in order, each run of consecutive numbers as its first name and last number. */
export function hostRanges(names: readonly string[]): string[] {
  const runsByStem = new Map<string, string[][]>();
  const parts = names.map((name) => /^(.*?)(\d*)$/s.exec(name)!).sort((a, b) => Number(a[2]) - Number(b[2]));
  for (const [, stem, digits] of parts) {
    if (!runsByStem.has(stem)) runsByStem.set(stem, []);
    const runs = runsByStem.get(stem)!;
    const run = runs.at(-1);
    if (run && Number(run.at(-1)) === Number(digits) - 1) run.push(digits);
    else runs.push([digits]);
  }
  return [...runsByStem.keys()].sort().flatMap((stem) =>
    runsByStem.get(stem)!.map((run) => stem + (run.length > 1 ? `${run[0]}-${run.at(-1)}` : run[0]))
  );
}
