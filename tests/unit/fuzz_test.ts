// Seeded mutations of good input. Each must be read, or refused with a message: never a crash or a stall.
// FUZZ_SECONDS, which `make fuzz` sets, shares that long among the targets; FUZZ_SEED picks other seeds.
import { unzipSync, zipSync } from "fflate/browser";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { bytesToHex } from "../../base/text.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { assert } from "../lab/assert.ts";
import { directorFabric } from "../lab/directors.ts";
import { irregularFabric } from "../lab/fabrics.ts";
import { FaultInjector } from "../lab/faults.ts";
import { railFabric } from "../lab/logged_fabric.ts";
import { MadeUpLog } from "../lab/made_up_log.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { Watchdog } from "../lab/watchdog.ts";

const encode = (text) => new TextEncoder().encode(text);
const fixture = (name) => Deno.readFileSync(`${ROOT}/fixtures/${name}`);
// deno-fmt-ignore
const TOKENS = [
  "0", "1", "-1", "255", "256", "65535", "65536", "4294967296", "18446744073709551616", "1e9", "0x", "null", "{}", "[]", '""',
  "true", '"', "[", "#", "\n", "__proto__", "constructor", "\u2028",
];

function mutate(original, random) {
  let bytes = original;
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const at = random.below(bytes.length),
      end = Math.min(bytes.length, at + 1 + random.below(random.pick([4, 200])));
    const splice = (from, to, middle) => Buffer.concat([bytes.subarray(0, from), middle, bytes.subarray(to)]);
    const word = /[\w-]+|"[^"]*"/.exec(Buffer.from(bytes.subarray(at, at + 200)).toString("latin1"));
    const replaceWord = () =>
      word ? splice(at + word.index, at + word.index + word[0].length, encode(random.pick(TOKENS))) : bytes;
    bytes = random.pick([
      () => splice(at, at + 1, Uint8Array.of(random.pick([0, 1, 0x7f, 0xff, random.below(256)]))),
      () => splice(at, at + 1, Uint8Array.of(bytes[at] ^ 1 << random.below(8))),
      () => splice(at, at + 1, encode(String(random.below(10)))),
      () => splice(at, end, new Uint8Array()),
      () => splice(at, at, bytes.subarray(at, end)),
      () => random.chance(0.2) ? bytes.subarray(0, at) : replaceWord(),
      replaceWord,
    ])();
  }
  return bytes;
}

async function saved(...args) {
  using scratch = new Scratch();
  await ibtool([...args, `${scratch.path}/out`, "--fabric", "sample"]);
  return Deno.readFileSync(`${scratch.path}/out`);
}

const unzip = async (bytes) =>
  new Uint8Array(
    await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer(),
  );

// deno-fmt-ignore
const FABRIC_READERS = [
  "iblinkinfo --fabric", "iblinkinfo --json --load-cache", "ibnetdiscover -g --load-cache", "check", "diff sample",
  "export slurm --fabric", "export dot --fabric", "ibqueryerrors -r --fabric", "dump_fts --fabric", "exporter --once --fabric",
  "saquery --fabric", "report OUT.html --fabric", "snapshot /dev/null --anonymize --fabric",
];

/** A target takes mutated files, as the last argument of one of its commands. */
function files(samples, commands) {
  let loaded;
  return async (random, scratch) => {
    const file = scratch.write("input", mutate(random.pick(loaded ??= await samples()), random));
    return [[...random.pick(commands).split(" "), file]];
  };
}

const forms = (...names) => files(() => names.map((name) => fixture(`forms/${name}`)), FABRIC_READERS);

const PLAN_READERS = [
  "check sample --only plan --worklist OUT.csv --plan",
  "report OUT.html --fabric sample --plan",
];
const PLAN =
  "Hall 2\nRack;Host;HCA;Switch;Port;Cable\nR1;gpu-01;mlx5_0;leaf-1;Port 3;C1\n;gpu-05;1;;1/2;C2\n" +
  "R2;leaf-1;13;spine-1;Blade 1_Port 2/3;C3\nR2;gpu-99;;leaf-9;1/1/1;C4\n";

function withMutatedPart(workbook, random) {
  const parts = unzipSync(workbook),
    name = random.pick(Object.keys(parts).filter((name) => /sheet|Strings|workbook/.test(name)));
  return zipSync({ ...parts, [name]: mutate(parts[name], random) });
}

/** A line of each kind, about the sample's first switch and host where it names a GUID. */
function logs() {
  const log = new MadeUpLog(railFabric()).start().line("Entering MASTER state", 0x80).swept();
  log.traps("leaf-0", "spine-1").state("leaf-0", 5, "ACTIVE to DOWN").removed("gpu01 mlx5_0", "leaf-1").swept(
    "minhop",
  );
  log.received(129, 25, 3).timeout("0,1,5,2").refusedJoin("gpu02 mlx5_0").traps("leaf-0").found(
    "gpu01 mlx5_0",
  ).swept();
  log.line('ERR 5431: SymbolErrorCounter : 7 : node "x" (NodeGUID: 0x2c90300b00020) : port 3');
  const text = log.take().replaceAll("0x0002c90300000020", "0x0002c90300b00010")
    .replaceAll("0x0002c90300000071", "0x0002c90300c00091");
  const end = { name: "leaf-1", type: "switch", guid: "0x0002c90300b00010", port: 3 };
  const event = {
    time: "2025-12-09T03:00:01Z",
    event: "link-flapped",
    text: "x",
    count: 2,
    until: "2025-12-09T03:01Z",
  };
  const saved = JSON.stringify({
    ...event,
    links: [{ name: "x", from: end }],
    nodes: [end],
    counters: { linkDowned: "2" },
  });
  const others =
    `${saved}\nDec  9 03:00:02 head OpenSM[1]: Exiting SM\n2025-12-09T03:00:03+01:00 head opensm: SM port is down\n`;
  return [encode(text), encode(others), gzipSync(text)];
}

// deno-fmt-ignore
const LOG_READERS = [
  "events --offline -v", "events --fabric sample --json", "events --fabric sample --hosts gpu-05,gpu-06,x", "check sample --only log --log",
  "report OUT.html --fabric sample --only log --log",
];

const TARGETS = {
  "logs": files(logs, LOG_READERS),
  "topology text": files(
    () => [fixture("pasted.topo"), encode(irregularFabric(1, 3, 6)), encode(directorFabric())],
    FABRIC_READERS,
  ),
  "labelled topologies": forms("port-labels.topo", "no-rates.topo"),
  "port lists": forms("ports.txt"),
  "iblinkinfo listings": files(async () => [
    fixture("forms/iblinkinfo.txt"),
    encode((await ibtool(["iblinkinfo", "-l", "--fabric", `${ROOT}/fixtures/forms/xdr-planes.topo`])).stdout),
  ], FABRIC_READERS),
  ".lst files": forms("opensm-subnet.lst"),
  "db_csv files": forms("made-up.db_csv"),
  "compressed texts": files(() => [gzipSync(fixture("forms/ports.txt"))], FABRIC_READERS),
  "plans": files(
    async () => [encode((await ibtool(["export", "csv", "--fabric", "sample"])).stdout), encode(PLAN)],
    PLAN_READERS,
  ),
  "workbooks": (random, scratch) => {
    const workbook = fixture("forms/plan.xlsx");
    const content = random.chance(0.2) ? mutate(workbook, random) : withMutatedPart(workbook, random);
    return [[...random.pick(PLAN_READERS).split(" "), scratch.write("input", content)]];
  },
  "caches": files(async () => [await saved("ibnetdiscover", "--cache")], FABRIC_READERS),
  "snapshots": files(async () => [await unzip(await saved("snapshot"))], FABRIC_READERS),
  "compressed snapshots": files(async () => [await saved("snapshot")], FABRIC_READERS),
  "name maps": files(() => [fixture("names.map")], [
    `ibnetdiscover --fabric ${ROOT}/fixtures/clean.topo --node-name-map`,
  ]),
  "configurations": files(() => [encode("CA=mlx5_0\nPort=1\ntimeout=50\nMLX_EPI=false\nm_key=0x1\n")], [
    "ibhosts --fabric sample -z",
  ]),
  "thresholds": files(() => [encode("# limits\nSymbolErrorCounter=10\nPortXmitWait=0x10\n")], [
    "ibqueryerrors --fabric sample --threshold-file",
  ]),
  "MADs as hex": (random) => {
    const mad = random.bytes(random.pick([10, 24, 100, 256, 256, 256, 700]));
    mad.set([
      1,
      random.pick([1, 3, 4, 5, 9, 0x0a, 0x21, 0x81]),
      random.pick([1, 2]),
      random.pick([1, 2, 5, 6, 0x81, 0x92]),
    ]);
    if (mad.length > 18) mad.set([0, random.below(0x40)], 16);
    return [["decode-mad", bytesToHex(mad), ...random.pick([[], ["--json"]])]];
  },
  "replies": async (random) => {
    const command = random.pick([
      ...FABRIC_READERS.filter((line) => line.endsWith("--fabric")),
      "check --fabric",
      "ibtracert 1 20 --fabric",
    ]);
    const rewrite = (reply) =>
      random.chance(0.03) &&
      reply.fill(
        random.pick([0, 0xff, random.below(256)]),
        ...((at) => [at, at + 1 + random.below(4)])(24 + random.below(104)),
      );
    const model = new FabricModel(await readCapture("sample"));
    return [
      command.replace(" --fabric", "").split(" "),
      undefined,
      () => new FaultInjector(model, { rewrite }),
    ];
  },
};

const SECONDS = Number(Deno.env.get("FUZZ_SECONDS") ?? 0) / Object.keys(TARGETS).length;
const FIRST_SEED = Number(Deno.env.get("FUZZ_SEED") ?? 1), BRIEF_ROUNDS = 80;
/** An input takes well under a second. The rest is for a busy machine. */
const STALL_SECONDS = 60;

for (const [name, target] of Object.entries(TARGETS)) {
  Deno.test(`mutated ${name} are read or refused`, async () => {
    using scratch = new Scratch();
    using watchdog = new Watchdog(STALL_SECONDS);
    const deadline = Date.now() + 1000 * SECONDS;
    let accepted = 0;
    for (let seed = FIRST_SEED; seed < FIRST_SEED + BRIEF_ROUNDS || Date.now() < deadline; seed++) {
      watchdog.watch(`mutated ${name}, FUZZ_SEED=${seed}`);
      const [args, ...wires] = await target(new Random(seed), scratch),
        { stdout, stderr, status } = await ibtool(
          args.map((arg) => arg.replace(/^OUT/, `${scratch.path}/out`)),
          ...wires,
        );
      const label = `FUZZ_SEED=${seed}, ${args.join(" ").slice(0, 100)}: ${stderr.slice(-1500)}`;
      assert.doesNotMatch(stderr, /internal error|no command|see --help/, label);
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n\t]/u, label);
      assert(status === 0 || stdout || stderr, label);
      if (status === 0 || stdout) accepted++;
    }
    // Almost any change to a compressed file breaks its checksum.
    assert(accepted > 0 || name.startsWith("compressed"), "no input got past the parser");
  });
}
