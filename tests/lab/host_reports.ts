/** What many made-up hosts print for `check --local --json`. */
import { hostReport } from "../../rdma/check/json.ts";
import { type Design, MadeUpHost } from "./hosts.ts";

/** Gives the text of this design's report for any name. Each has addresses of its own. */
export function reporter(design: Design & { host?: object }) {
  using host = new MadeUpHost(design);
  const report = hostReport(host.diagnose());
  const text = JSON.stringify({ ...report, host: { ...report.host, name: "NAME", ...design.host } }, null, 2);
  let count = 0;
  return (name: string) =>
    text.replace("NAME", name).replaceAll('.0.1"', `.${++count >> 8}.${count & 255}"`) + "\n";
}

/** The lines of all, in turn, each after its label: the worst that a fan-out can do. */
export function* interleaved(labelsAndTexts: readonly string[][]) {
  const streams = labelsAndTexts.map(([label, text]) => ({ label, text, at: 0 }));
  for (let left = streams; left.length; left = left.filter(({ text, at }) => at < text.length)) {
    yield left.map((stream) => {
      const { label, text, at } = stream;
      stream.at = text.indexOf("\n", at) + 1 || text.length;
      return `${label}: ${text.slice(at, stream.at).trimEnd()}\n`;
    }).join("");
  }
}
