/** `compare-hosts` on 10,000 GPU servers with RoCE, whose lines all come in turn. */
import { assert } from "../tests/lab/assert.ts";
import { interleaved, reporter } from "../tests/lab/host_reports.ts";
import { changed, gpuServer, LOSSLESS, roce, times } from "../tests/lab/hosts.ts";
import { BINARY, Scratch } from "../tests/lab/process.ts";
import { costOf, type Row } from "./measure.ts";

const HOSTS = 10_000;

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  const design = gpuServer((index) => roce(index, LOSSLESS));
  const usual = reporter(design);
  const odd = reporter(changed(design, { cards: { 3: { firmware: "28.39.1002" } } }));
  const streams = times(
    HOSTS,
    (index) => [`gpu${index}`, (index === 4321 ? odd : usual)(`gpu${index}`)],
  );
  const path = `${scratch.path}/clush.out`;
  for (const lines of interleaved(streams)) Deno.writeTextFileSync(path, lines, { append: true });
  const { stdout, seconds, cpuSeconds, megabytes } = await costOf(
    [...BINARY, "compare-hosts", path],
    scratch,
    1,
  );
  assert.match(stdout, /^1 of 10000 hosts .*: gpu4321$/m);
  yield {
    work: `compare-hosts, ${HOSTS} hosts in ${(Deno.statSync(path).size / 1e6).toFixed(0)} MB`,
    result: `${seconds} s, ${cpuSeconds.toFixed(2)} s of CPU, ${megabytes.toFixed(0)} MB`,
    target: { text: "at most 5 s and 500 MB", met: seconds <= 5 && megabytes <= 500 },
  };
}
