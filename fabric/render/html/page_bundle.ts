/** Makes one script of page/main.ts and all that it imports. It needs the source tree, so the binary never runs it. */
export function bundledPageScript(): string {
  const { success, stdout, stderr } = new Deno.Command(new URL("../../../.tools/esbuild", import.meta.url), {
    args: ["page/main.ts", "--bundle", "--format=esm", "--target=es2022", "--minify", "--log-level=error"],
    cwd: new URL(".", import.meta.url),
  }).outputSync();
  if (!success) {
    throw new Error(`esbuild cannot bundle the page's script:\n${new TextDecoder().decode(stderr)}`);
  }
  return new TextDecoder().decode(stdout);
}
