/** A script's packet capture or log, and the log of ibis, spoil no saved fabric and no key. */
import { openLog } from "../../cli/ibis/log.ts";
import { InputError, Session } from "../../mod.ts";
import { assert } from "../lab/assert.ts";
import { mustRun, ROOT, Scratch } from "../lab/process.ts";

const WRITERS = [
  async (pcap) => (await Session.open({ fabric: "sample", pcap })).close(),
  async (logFile) => (await Session.open({ fabric: "sample", logFile })).close(),
  (path) => openLog(path, {})(1, "a failed request\n"),
];
// The log of ibis stays open to the end of the run.
const test = (name, fn) => Deno.test({ name, fn, sanitizeResources: false });

test("logs and captures refuse a snapshot, a key and a topology file", async () => {
  using scratch = new Scratch();
  const [snapshot, key] = ["site.snapshot", "site.key"].map((name) => `${scratch.path}/${name}`);
  const ibtool = [Deno.execPath(), "run", "-A", "--no-check", `${ROOT}/cli/main.ts`];
  await mustRun([
    ...ibtool,
    "snapshot",
    "--fabric",
    "sample",
    "--anonymize",
    "--anonymize-key",
    key,
    snapshot,
  ]);
  const topology = scratch.write("site.topo", Deno.readTextFileSync(`${ROOT}/fixtures/clean.topo`));
  for (const path of [snapshot, key, topology]) {
    const before = Deno.readFileSync(path);
    for (const write of WRITERS) {
      await assert.rejects(
        async () => await write(path),
        (error) => error instanceof InputError && /would be lost/.test(error.message),
      );
      assert.deepEqual(Deno.readFileSync(path), before);
    }
  }
});

test("logs and captures may be written again", async () => {
  using scratch = new Scratch();
  for (const [index, write] of WRITERS.entries()) {
    const path = `${scratch.path}/${index}`;
    await write(path);
    await write(path);
    assert(Deno.statSync(path).size > 0);
  }
});
