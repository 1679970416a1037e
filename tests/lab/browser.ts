/** Headless Chromium, on local files only. */
import { mustRun, Scratch } from "./process.ts";

const FLAGS = [
  ...["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"],
  ...["--disable-background-networking", "--disable-component-update"],
  // Chromium will not start as root with its sandbox.
  ...Deno.uid() === 0 ? ["--no-sandbox"] : [],
];

/** Opens the page, runs `probe` in it once its own scripts have run, and returns what that returns. */
export async function inBrowser(html: string, probe: () => unknown): Promise<unknown> {
  using scratch = new Scratch();
  const script = `<script type="module">
    let result;
    try { result = { value: (${probe})() }; } catch (error) { result = { error: error.stack }; }
    document.documentElement.textContent = "RESULT:" + encodeURIComponent(JSON.stringify(result));
  </script>`;
  const page = scratch.write("page.html", html + script);
  const dom = await mustRun([
    "chromium",
    ...FLAGS,
    `--user-data-dir=${scratch.path}/profile`,
    "--dump-dom",
    `file://${page}`,
  ]);
  const { value, error } = JSON.parse(decodeURIComponent(/RESULT:([^<]*)/.exec(dom)![1]));
  if (error) throw new Error(`in the browser: ${error}`);
  return value;
}
