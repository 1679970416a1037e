/** A congestion tree along the routes of a real OpenSM. ibsim does not tell its ticks, and counts what it is told to. */
import { hex } from "../../base/text.ts";
import { assert } from "../lab/assert.ts";
import { twoLevels } from "../lab/health.ts";
import { FROM_SOURCE } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

Deno.test("waiting that grows towards three senders is traced to the host that receives slowly", async () => {
  const fabric = twoLevels(), senders = ["host0-1", "host1-2", "host2-3"];
  await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-R", "ftree"] });
  const json = async (...args) =>
    JSON.parse((await simulator.run([...FROM_SOURCE, ...args, "--json"])).stdout);
  for (const sender of senders) {
    const { rails: [{ there: { hops } }] } = await json("path", sender, "host3-0");
    await simulator.change(...hops.map(({ from: { name, port } }, index) => {
      const { kind, guid } = fabric.nodes.find((node) => node.name === name);
      return `PerformanceSet "${kind[0] === "S" ? "S" : "H"}-${
        hex(guid, 16)
      }"[${port}] PortCounters.PortXmitWait=${(9 - 2 * index) * 1e6}`;
    }));
  }

  const findings = (await json("check")).findings.filter(({ check }) => check === "congestion");
  assert.deepEqual(findings.map(({ title }) => title), [
    'Past congestion because "host3-0 mlx5_0" received slowly',
  ]);
  const [{ links, trees: [{ feeders }], evidence }] = findings;
  assert.deepEqual([links[0].from.name, links[0].note, feeders], ["leaf3", "PortXmitWait 3000000", senders]);
  assert.match(evidence.join(), /The tick of \d+ ports is not known/);

  const { rails: [{ there, back }] } = await json("path", "host1-2", "host3-0");
  assert.deepEqual(
    [...there.hops, ...back.hops].filter(({ weakest }) => weakest).map((
      { from, to },
    ) => [from.name, to.name]),
    [
      ["leaf3", "host3-0 mlx5_0"],
    ],
  );
  assert.deepEqual(back.hops.flatMap(({ findings }) => findings).filter((kind) => kind === "congestion"), []);
  assert.deepEqual((await json("check", "--only", "congestion", "--interval", "0.1")).findings, []);
});
