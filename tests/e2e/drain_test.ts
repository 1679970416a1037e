/** drain, impact and check beside a real OpenSM, whose subnet administrator says which hosts have a path. */
import { assert } from "../lab/assert.ts";
import { drainFixture, smallTree } from "../lab/outages.ts";
import { BINARY, Scratch, until } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { Simulator } from "../lab/simulator.ts";
import { range } from "../lab/sites.ts";

const SEEDS = Number(Deno.env.get("DRAIN_SEEDS") ?? 1);
/** Only updn with a root file shows that a refusal is right, so it gets more steps. */
const STEPS = { exact: 10, other: 4 };

/** Prints the pairs of hosts for which the SA has no path. The LIDs are those from before any change. */
const ASK_ALL_PAIRS = `
  import { PathRecord, Session } from "@ibtool/ibtool";
  using session = await Session.open();
  const lids = Deno.args.map(Number), lacking = [];
  for (const slid of lids) {
    for (const dlid of lids) await session.sa.get(PathRecord, { slid, dlid }).catch(() => lacking.push([slid, dlid]));
  }
  console.log(JSON.stringify(lacking));`;

const hex = (guid) => BigInt(guid).toString(16).padStart(16, "0");
const consoleName = ({ guid, port }) => `"S-${hex(guid)}"[${port}]`;
const logOf = (simulator) => Deno.readTextFileSync(`${simulator.scratch.path}/opensm.log`);
const lastEngine = (simulator) => [...logOf(simulator).matchAll(/(\w+) tables configured/g)].at(-1)[1];

async function json(simulator, line) {
  const { status, stdout, stderr } = await simulator.run([...BINARY, ...line.split(" "), "--json"]);
  assert(stdout, stderr);
  return { status, ...JSON.parse(stdout) };
}

/** `roots` are the GUIDs for a root file, which OpenSM reads from `scratch` at each sweep. */
function routedBy(engine, text, scratch, roots) {
  const rootFile = roots
    ? ["-a", scratch.write("roots", roots.map((guid) => `0x${hex(guid)}\n`).join(""))]
    : [];
  return Simulator.start(text, { opensmArgs: ["-R", engine, ...rootFile] });
}

/** Drains cables and switches at random. What is approved stays out, and what is refused is put back. */
async function search(engine, hasRoots, design, seed, totals) {
  const random = new Random(seed), fabric = smallTree(design);
  using scratch = new Scratch();
  await using simulator = await routedBy(
    engine,
    String(fabric),
    scratch,
    hasRoots && fabric.roots.map(({ guid }) => guid),
  );
  assert.equal(lastEngine(simulator), engine);
  const script = scratch.write("pairs.ts", ASK_ALL_PAIRS);
  const lids = [...(await simulator.run(["env", "ibnetdiscover"])).stdout.matchAll(/# lid (\d+) lmc/g)].map((
    [, lid],
  ) => lid);
  assert.equal(lids.length, design.pods * design.leaves);
  const lacking = async () => JSON.parse((await simulator.run([...BINARY, "run", script, ...lids])).stdout);
  assert.deepEqual(await lacking(), []);
  let ends = fabric.nodes.filter(({ kind }) => kind === "Switch").flatMap((node) =>
    [...node.cables].filter(([, { peer }]) => peer.kind === "Switch").map(([port, { peer }]) => ({
      name: node.name,
      port,
      far: peer.name,
    }))
  );
  const isExact = engine === "updn" && hasRoots;
  for (let step = 0; step < STEPS[isExact ? "exact" : "other"] && ends.length; step++) {
    const { name } = random.pick(ends);
    // Mostly no switch's last cable, whose refusal is plain.
    const spare = ends.filter((end) =>
      [end.name, end.far].every((name) => ends.filter((other) => other.name === name).length > 1)
    );
    const choices = spare.length && random.chance(0.9) ? spare : ends;
    const cables = range(1 + random.below(3)).map(() => random.pick(choices)).map(({ name, port }) =>
      `${name}/${port}`
    );
    const targets = random.chance(0.2) && !name.startsWith("leaf") ? name : cables.join(" ");
    const { refused, links, cutOff, separated, loseFabric } = await json(simulator, `drain ${targets}`);
    const story = `${engine}, seed ${seed}, step ${step}: drain ${targets}: ${refused}`;
    // A switch without hosts is a node too, and its last cable is refused.
    if (refused && separated.length + loseFabric.hosts.length === 0) {
      assert(cutOff.length > 0 && cutOff.every(({ type }) => type === "switch"), story);
      continue;
    }
    if (refused && !isExact) continue;
    await simulator.change(...links.map(({ from }) => `Unlink ${consoleName(from)}`));
    const pairs = await lacking();
    assert.equal(pairs.length > 0, refused !== undefined, `${story}; no path for ${pairs.join(" ")}`);
    totals[refused ? "refused" : "approved"]++;
    totals.separating += Number(separated.length > 0);
    if (refused) await simulator.change(...links.map(({ from }) => `ReLink ${consoleName(from)}`));
    else {ends = ends.filter((end) =>
        !links.some(({ from, to }) =>
          [from, to].some(({ name, port }) => name === end.name && port === end.port)
        )
      );}
  }
}

const designsOf = (seed) => ({
  two: { pods: 1, leaves: 5, spines: 3 },
  three: { pods: 2, leaves: 3, spines: 3, cores: 1 + seed % 2 },
});

for (
  const [engine, hasRoots] of [["updn", true], ["ftree", true], ["updn", false], ["ftree", false], [
    "minhop",
    false,
  ]]
) {
  const name = `${engine} ${hasRoots ? "with" : "without"} a root file`;
  Deno.test(`under ${name}, every pair has a path after what drain approves`, async () => {
    const totals = { approved: 0, refused: 0, separating: 0 };
    for (const seed of range(SEEDS)) {
      for (const design of Object.values(designsOf(seed))) {
        await search(engine, hasRoots, design, seed, totals);
      }
    }
    if (SEEDS > 1) console.log(totals);
    assert(totals.approved >= 3 * SEEDS, JSON.stringify(totals));
    if (engine === "updn" && hasRoots) assert(totals.separating >= SEEDS, JSON.stringify(totals));
  });
}

Deno.test("the last common spine is refused; without it, check names the cables and advises no sweep", async () => {
  using scratch = new Scratch();
  await using simulator = await routedBy("updn", drainFixture("two-spines.net"), scratch, [
    0x200003,
    0x200004,
  ]);
  const routeFindings = async () => (await json(simulator, "check --only routes")).findings;
  await simulator.change('Unlink "leaf-1"[8]');
  assert.deepEqual(await routeFindings(), []);
  assert.match((await json(simulator, "drain leaf-2/7")).refused, /no up-and-down path/);
  await simulator.change('Unlink "leaf-2"[7]');
  const [finding, ...others] = await routeFindings();
  assert.deepEqual([finding.severity, finding.kind, others], ["critical", "missing-route", []]);
  assert.deepEqual(finding.links.map(({ from, to }) => `${from.name}/${from.port} ${to.name}`).sort(), [
    "leaf-1/8 spine-2",
    "leaf-2/7 spine-1",
  ]);
  assert.doesNotMatch(finding.action, /sweep|SIGHUP/);
  await simulator.change('ReLink "leaf-1"[8]', 'ReLink "leaf-2"[7]', 'Unlink "leaf-3"[8]');
  assert.deepEqual((await routeFindings()).map(({ severity }) => severity), ["advice"]);
});

Deno.test("the port on which OpenSM runs is refused, though its adapter has another", async () => {
  await using simulator = await Simulator.start(drainFixture("manager-port.net"), { sm: "none" });
  simulator.spawn(["opensm", "-d2", "-f", simulator.scratch.write("opensm.log", "")], { SIM_HOST: "sm" });
  await until("OpenSM to start", () => logOf(simulator).includes("SUBNET UP"));
  assert.match((await json(simulator, "drain leaf-1/2")).refused, /master subnet manager, on sm\/1/);
  assert.deepEqual([
    (await json(simulator, "impact leaf-1/2")).status,
    (await json(simulator, "impact leaf-2/2")).status,
  ], [1, 0]);
});

Deno.test("drain warns of just those drains after which ftree falls back to minhop", async () => {
  await using simulator = await routedBy("ftree", String(smallTree({ leaves: 4, spines: 3 })));
  for (const [targets, engine] of [["spine0-2", "ftree"], ["leaf0-1/9", "minhop"]]) {
    const { breaksFatTree, links } = await json(simulator, `drain ${targets}`);
    await simulator.change(...links.map(({ from }) => `Unlink ${consoleName(from)}`));
    assert.deepEqual([breaksFatTree, lastEngine(simulator)], [engine === "minhop", engine]);
  }
});

Deno.test("SIGINT stops a drain between two Sets, and it says which port it has disabled", async () => {
  await using simulator = await Simulator.start(String(smallTree({ spines: 3 })), { sm: "once" });
  const { scratch } = simulator, sets = scratch.write("sets", "");
  const env = await simulator.wireEnv({ WIRE_SETS: sets });
  const drain = simulator.spawn(["sh", "-c", `exec ${BINARY[0]} drain spine0-2 --write >log 2>&1`], env);
  // ibsim leaves a disabled port active, so drain waits there for some seconds.
  await until("the first Set", () => Deno.readTextFileSync(sets) !== "");
  drain.kill("SIGINT");
  assert.equal((await drain.status).code, 130);
  const log = Deno.readTextFileSync(`${scratch.path}/log`);
  assert.equal(Deno.readTextFileSync(sets).trim().split("\n").length, 1);
  assert.match(
    log,
    /To put it back: ibtool undrain( \S+){3} --write[^]*after 1 of 3 ports[^]*those back: ibtool undrain \S+ --write/,
  );
});
