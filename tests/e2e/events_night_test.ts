/** A night of random changes under a real OpenSM. `NIGHTS=20` tries more seeds. */
import { assert } from "../lab/assert.ts";
import { HOSTS, LoggedFabric, railFabric, RAILS, SPINES } from "../lab/logged_fabric.ts";
import { ibtool } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const FAULTS_A_NIGHT = 12;

/** Each has ibsim's target, the ports that go with it, the nodes that it touches, and the kinds of its two events. */
function faultOf(lab, random, cables) {
  const [host, rail, spine] = [random.pick(HOSTS), random.pick(RAILS), random.pick(SPINES)];
  const [adapter, leaf] = [`${host} mlx5_${rail}`, `leaf-${rail}`];
  const link = `${leaf}/${HOSTS.indexOf(host) + 1} - ${host}/mlx5_${rail}`;
  const uplink = 5 + SPINES.indexOf(spine) * cables + random.below(cables);
  const ofHost = RAILS.map((rail) => `${host} mlx5_${rail}`);
  const ofLeaf = [leaf, ...HOSTS.map((host) => `${host} mlx5_${rail}`)];
  const whole = (name) => `"${lab.id(name)}"`;
  const [node, cable] = [["node-lost", "node-back"], ["link-down", "link-up"]];
  // Without a fabric, two adapters of a host that are out at once may be all that it has.
  const ofAdapter = { targets: [whole(adapter)], gone: [adapter], link, touches: [host] };
  return random.pick([
    { ...ofAdapter, kinds: cable },
    { ...ofAdapter, kinds: node, isSilent: true },
    { targets: ofHost.map(whole), gone: ofHost, kinds: node },
    { targets: [whole(leaf)], gone: ofLeaf, kinds: node, touches: ["switches"] },
    { targets: [whole(spine)], gone: [spine], kinds: node, touches: ["switches"] },
    {
      targets: [`${whole(leaf)}[${uplink}]`],
      gone: [],
      kinds: ["link-changed", "link-changed"],
      touches: ["switches"],
      port: `${leaf}/${uplink}`,
      ends: [leaf, spine],
    },
  ]);
}

function commandsOf({ targets, isSilent }, isRepair) {
  if (isSilent) return [`Error ${targets[0]}[1] ${isRepair ? 0 : 100}`];
  return targets.map((target) => `${isRepair ? "ReLink" : "Unlink"} ${target}`);
}

/** Two faults can stand at once, if they share no node. Gives each change, in order. */
async function night(lab, random, cables) {
  const changes = [];
  const standing = [];
  const change = async (fault, isRepair) => {
    await lab.change(commandsOf(fault, isRepair), fault.gone.length, { sendsTrap: !fault.isSilent });
    changes.push({ ...fault, kind: fault.kinds[Number(isRepair)] });
  };
  const partsOf = ({ gone, touches = [] }) => [...gone, ...touches];
  for (let made = 0; made < FAULTS_A_NIGHT || standing.length;) {
    const fault = faultOf(lab, random, cables);
    const isFree = !standing.flatMap(partsOf).some((part) => partsOf(fault).includes(part));
    // A fourth time would be a storm.
    const isFresh = changes.filter(({ targets }) => `${targets}` === `${fault.targets}`).length < 6;
    if (made < FAULTS_A_NIGHT && standing.length < 2 && isFree && isFresh && random.chance(0.6)) {
      await change(fault, false);
      standing.push(fault);
      made++;
    } else if (standing.length) await change(standing.splice(random.below(standing.length), 1)[0], true);
  }
  return changes;
}

async function eventsOf(...args) {
  const { status, stdout, stderr } = await ibtool(["events", "--json", ...args]);
  assert.deepEqual([status, stderr], [0, ""]);
  const [start, ...events] = stdout.trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(start.event, "new-master");
  assert.equal(events.pop().unknown, 0);
  return events;
}

const namesOf = (things) => things.map(({ name }) => name).sort();

async function assertNight(seed) {
  const cables = 1 + seed % 2;
  await using lab = await LoggedFabric.start(railFabric(cables), ["-s", "1"]);
  const changes = await night(lab, new Random(seed), cables);
  const events = await eventsOf(lab.logPath, "--fabric", `${lab.simulator.scratch.path}/fabric.topo`);
  assert.deepEqual(events.map(({ event }) => event), changes.map(({ kind }) => kind));
  for (const [index, { gone, link, port, ends, isSilent, kind }] of changes.entries()) {
    const { nodes, links, candidates, text } = events[index];
    if (port) {
      assert(namesOf(candidates ?? links).some((name) => name.split(" - ").includes(port)), text);
      assert(namesOf(nodes).every((name) => ends.includes(name)), text);
      assert(candidates || cables === 1, text);
    } else assert.deepEqual(namesOf(nodes), gone.toSorted(), text);
    if (link) assert.deepEqual(namesOf(links), [link], text);
    if (kind === "node-lost") assert.equal(/stopped answering/.test(text), isSilent ?? false, text);
  }

  const alone = await eventsOf(lab.logPath, "--offline");
  assert.deepEqual(alone.map(({ event }) => event), changes.map(({ kind }) => kind));
  for (const [index, { gone, port }] of changes.entries()) {
    if (!port) assert.deepEqual(namesOf(alone[index].nodes), gone.toSorted(), alone[index].text);
  }
}

for (let seed = 1; seed <= Number(Deno.env.get("NIGHTS") ?? 2); seed++) {
  Deno.test(`in night ${seed} each change is one event with the right names, and there are no others`, () =>
    assertNight(seed));
}
