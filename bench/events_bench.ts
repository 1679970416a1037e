/** A log of 1 GB: bad days on a fabric of 2,048 adapters, with restarts, bad cables, silent nodes and storms. */
import { assert } from "../tests/lab/assert.ts";
import { FabricBuilder } from "../tests/lab/fabrics.ts";
import { MadeUpLog } from "../tests/lab/made_up_log.ts";
import { BINARY, Scratch } from "../tests/lab/process.ts";
import { Random } from "../tests/lab/random.ts";
import { costOf, type Row } from "./measure.ts";

const LOG_BYTES = Number(Deno.env.get("LOG_MEGABYTES") ?? 1000) * 1e6;
const HOSTS = 256;
const RAILS = [0, 1, 2, 3, 4, 5, 6, 7];
const SPINES = 32;

const leafOf = (host: number, rail: number): string => `leaf-${8 * (host >> 5) + rail}`;
const adapterOf = (host: number, rail: number): string => `gpu${host} mlx5_${rail}`;

function railFabric(): FabricBuilder {
  const fabric = new FabricBuilder();
  const adapters = Array.from(
    { length: 8 * HOSTS },
    (_, index) => fabric.add("Ca", adapterOf(index >> 3, index & 7), 1),
  );
  const leaves = Array.from({ length: HOSTS / 4 }, (_, index) => fabric.add("Switch", `leaf-${index}`, 64));
  for (const [index, adapter] of adapters.entries()) {
    fabric.cable(leaves[8 * (index >> 8) + (index & 7)], 1 + (index >> 3) % 32, adapter, 1);
  }
  for (let index = 0; index < SPINES; index++) {
    const spine = fabric.add("Switch", `spine-${index}`, 64);
    for (const [number, leaf] of leaves.entries()) fabric.cable(leaf, 33 + index, spine, number + 1);
  }
  return fabric;
}

/** One restart, one cable down and up, and the errors that fill a real log. */
function addTrouble(log: MadeUpLog, random: Random): void {
  const host = random.below(HOSTS);
  const leaves = RAILS.map((rail) => leafOf(host, rail));
  const adapters = RAILS.map((rail) => adapterOf(host, rail));
  log.wait(20).traps(...leaves).removed(...adapters).swept().wait(20).traps(...leaves).found(...adapters)
    .swept();
  const ends = [leafOf(random.below(HOSTS), random.below(8)), `spine-${random.below(SPINES)}`];
  log.wait(10).traps(...ends).swept().wait(10).traps(...ends).swept();
  const [lid, port] = [8 * HOSTS + 1 + random.below(4), 1 + random.below(4)];
  for (let repeat = 0; repeat < 20; repeat++) {
    log.received(129, lid, port).timeout("0,1,33,9,7").refusedJoin(adapterOf(repeat, 0)).wait(1);
  }
}

export default async function* (): AsyncGenerator<Row> {
  using scratch = new Scratch();
  const fabric = railFabric();
  const topology = scratch.write("fabric.topo", String(fabric));
  const path = scratch.write("opensm.log", "");
  const log = new MadeUpLog(fabric).start(adapterOf(0, 0)).line("Entering MASTER state", 0x80);
  const random = new Random(1);
  while (Deno.statSync(path).size < LOG_BYTES) {
    for (let round = 0; round < 100; round++) addTrouble(log, random);
    Deno.writeTextFileSync(path, log.take(), { append: true });
  }
  const { stdout, seconds, megabytes } = await costOf(
    [...BINARY, "events", path, "--fabric", topology],
    scratch,
    1,
  );
  const [summary = ""] = /^\d+ events from.*/m.exec(stdout) ?? [];
  const rate = Deno.statSync(path).size / 1e6 / seconds;
  assert(parseInt(summary) > LOG_BYTES / 20_000, summary);
  yield {
    work: `events, a log of ${LOG_BYTES / 1e6} MB with ${parseInt(summary)} events`,
    result: `${seconds.toFixed(1)} s, ${rate.toFixed(0)} MB/s, ${megabytes.toFixed(0)} MB`,
    target: { text: "50 MB/s or more, within 300 MB", met: rate >= 50 && megabytes <= 300 },
  };
}
