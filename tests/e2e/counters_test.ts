import { PortRcvErrorDetails, PortXmitDiscardDetails } from "../../mad/attributes/optional_counters.ts";
import { assert, assertSameText } from "../lab/assert.ts";
import { assertAllSame, assertSameFromSource, withEach } from "../lab/classic_table.ts";
import { compareWithOracles } from "../lab/classic_tools.ts";
import { fatTree, irregularFabric } from "../lab/fabrics.ts";
import { BINARY, buildShim } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

const IN_IBSIM = [
  "-D",
  "-E",
  "--oprcvcounters",
  "--flowctlcounters",
  "--vloppackets",
  "--vlopdata",
  "--vlxmitflowctlerrors",
  "--vlxmitcounters",
];
const NOT_IN_IBSIM = [
  "-X",
  "-S",
  "-T",
  "--swportvlcong",
  "--rcvcc",
  "--slrcvfecn",
  "--slrcvbecn",
  "--xmitcc",
  "--vlxmittimecc",
  "-c",
];

const DETAIL_LABELS = [PortRcvErrorDetails, PortXmitDiscardDetails]
  .flatMap(({ fields }) => Object.values(fields).map(({ label }) => label));

/** The C tools show VL15Dropped as QP1Dropped, and read each kind of details by the layout of the other. */
const withoutClassicFaults = (text) =>
  text.replace(/^(QP1Dropped:\.+)\d+(?=\nVL15Dropped)/gm, "$1N")
    .replace(new RegExp(` \\[(${DETAIL_LABELS.join("|")}) == \\d+\\]`, "g"), "");

/** ibsim counts the queries themselves as traffic. */
const withoutTraffic = (text) =>
  withoutClassicFaults(text).replace(/(Port(?:Unicast)?(?:Xmit|Rcv)(?:Data|Pkts):\.+)\d+/g, "$1N")
    .replace(/ \[Port(?:Unicast)?(?:Xmit|Rcv)(?:Data|Pkts) == [^\]]*\]/g, "");

Deno.test("perfquery and ibqueryerrors on an irregular fabric", async (t) => {
  // The head is LID 1, and the first switch LID 2.
  const fabric = irregularFabric(2, 4, 10), [, first, second] = fabric.nodes;
  const host = fabric.nodes.findLast(({ kind, ports }) => kind === "Ca" && ports === 1);
  const dual = fabric.nodes.find(({ kind, cables }) => kind === "Ca" && cables.size === 2);
  await using simulator = await Simulator.start(fabric.toString(), { opensmArgs: ["-s", "0"] });
  const id = ({ kind, guid }) => `"${kind === "Switch" ? "S" : "H"}-${guid.toString(16).padStart(16, "0")}"`;
  const guid = (value) => "0x" + value.toString(16);
  const plant = (node, port, ...settings) =>
    simulator.console(...settings.map((setting) => `PerformanceSet ${id(node)}[${port}] ${setting}`));
  const ours = async (...args) => await simulator.run([...BINARY, ...args]);
  const [cabled] = first.cables.keys(),
    toSecond = [...first.cables].find(([, { peer }]) => peer === second)[0];
  const toHead = [...first.cables].find(([, { peer }]) => peer === fabric.nodes[0])[0];
  const free = [2, 3, 4, 5, 6, 7, 8, 9].find((port) => !first.cables.has(port) && port !== toHead);
  await plant(
    first,
    cabled,
    "PortCounters.SymbolErrorCounter=65535",
    "PortCounters.PortRcvErrors=7",
    "PortRcvErrorDetails.PortLoopingErrors=2",
    "PortRcvErrorDetails.PortMalformedPacketErrors=5",
  );
  await plant(
    first,
    free,
    "PortCounters.LinkDownedCounter=3",
    "PortCountersExtended.PortXmitData=5044493407069892",
  );
  await plant(second, 1, "PortCounters.PortRcvSwitchRelayErrors=12", "PortCounters.PortXmitWait=99");
  await plant(
    host,
    1,
    "PortCounters.VL15Dropped=40",
    "PortCounters.PortXmitDiscards=9",
    "PortXmitDiscardDetails.PortInactiveDiscards=9",
  );
  await plant(dual, 2, "PortCounters.LocalLinkIntegrityErrors=15");
  simulator.scratch.write(
    "limits",
    "# site\nSymbolErrorCounter=65535\n\nVL15Dropped=0x28\nPortRcvErrors=6\nNoSuchCounter=1\nLinkDownedCounter=1\nLinkDownedCounter=3\n",
  );
  simulator.scratch.write("names", `${guid(first.guid)} "top of rack"\n${guid(host.guid)} "n1"\n`);
  simulator.scratch.write("empty.conf", "");
  await simulator.run(["env", "ibnetdiscover", "--cache", "fabric.cache"]);

  await t.step("perfquery equals the C tool", async () => {
    const output = await assertAllSame(
      simulator,
      withEach("perfquery", [
        "",
        "-x",
        "-a",
        "2",
        `2 ${cabled}`,
        `${host.lid} 1`,
        `-x 2 ${free}`,
        "-a 2",
        "-a -l 2",
        "-l 2 255",
        "2 1-3",
        "-a 2 1,4,8",
        `-a ${host.lid}`,
        `-a -l ${dual.lid}`,
        `${host.lid} 255`,
        `-G ${guid(first.guid)} 1`,
        `-s 1 -G ${guid(host.guid + 1n)} 1`,
        "-L -C ibsim0 -P 1 -t 500 -y 0 -e -z empty.conf 2 1",
        ...IN_IBSIM.map((flag) => `${flag} 2 ${cabled}`),
        "-X -t 50 2 1",
        "-c -t 50 2 1",
        "2 99",
        "-x 2 99",
        "-R 2 99",
        "2 3-1",
        "0",
        "-G 0x99",
        "-C nosuch",
        "-t 0",
        "--nosuch",
        "-h",
        "-V",
      ]),
      { mask: withoutTraffic },
    );
    assert.match(output, /SymbolErrorCounter:\.+65535/);
    assert.match(output, /QP1Dropped:\.+0\nVL15Dropped:\.+40\n/);
  });

  await t.step("ibqueryerrors equals the C tool", async () => {
    const output = await assertAllSame(
      simulator,
      withEach("ibqueryerrors", [
        "",
        "--skip-sl",
        "-r",
        "--data",
        "--details",
        "--counters -r",
        "-c",
        "-s SymbolErrorCounter,Nonsense,PortXmitData -c -s VL15Dropped",
        "--switch",
        "--ca",
        "--router",
        "--ca --switch",
        "--threshold-file limits",
        "--threshold-file absent",
        "--node-name-map names -r",
        `-G ${guid(host.guid + 1n)}`,
        `-S ${guid(dual.guid + 2n)}`,
        "-G 0x99",
        "-D 0,1 -r",
        `-D 0,1,${toSecond}`,
        "-D 0",
        "-D 0,1 --ca",
        "--load-cache fabric.cache -r",
        `--load-cache fabric.cache -G ${guid(first.guid)}`,
        "--load-cache absent",
        "--load-cache fabric.cache -D 0,1",
        "-R -o 8 -C ibsim0 -P 1 -t 500 -y 0 -e -v -z empty.conf",
        "-C nosuch",
        "--nosuch",
        "-h",
        "-V",
      ]),
      { mask: withoutTraffic },
    );
    assert.match(output, /\[PortRcvErrors == 7\] \[PortMalformedPktErrors == 5\] \[PortLoopingErrors == 2\]/);
    assert.match(output, /port ALL: \[SymbolErrorCounter == 65535\]/);
    // The C tool hangs on ibsim when -G names a switch, so its -D is the reference.
    const theirs = await simulator.run(["env", "ibqueryerrors", "-r", "-D", "0,1"]);
    assertSameText((await ours("ibqueryerrors", "-r", "-G", guid(first.guid))).stdout, theirs.stdout);
  });

  await t.step(
    "from source too",
    () =>
      assertSameFromSource(simulator, ["perfquery -a 2", "ibqueryerrors -r --details --data"], {
        mask: withoutTraffic,
      }).then(() => {}),
  );

  await t.step("JSON is exact, marks saturation, and leaves out what the port lacks", async () => {
    const [wide] = JSON.parse((await ours("perfquery", "--json", "-x", "2", `${free}`)).stdout).ports;
    assert.deepEqual([wide.counters.xmitData, wide.xmitBytes], ["5044493407069892", "20177973628279568"]);
    assert.ok(!("symbolErrors" in wide.counters));
    const named = JSON.parse(
      (await ours("perfquery", "--json", "--node-name-map", "names", "--Direct", "0,1", `${cabled}`)).stdout,
    );
    assert.deepEqual([named.name, named.ports[0].saturated], ["top of rack", ["symbolErrors"]]);
    assert.ok(!("qp1Dropped" in named.ports[0].counters));
    const { status, stdout } = await ours(
      "ibqueryerrors",
      "--json",
      "--data",
      "--details",
      "-r",
      "-G",
      guid(first.guid),
    );
    const { nodes: [{ ports, sums }], complete } = JSON.parse(stdout),
      at = (number) => ports.find(({ port }) => port === number);
    assert.deepEqual([status, complete, sums.counters.linkDowned], [1, true, "3"]);
    assert.deepEqual([at(cabled).saturated, at(cabled).details.rcvErrors.counters.loopingErrors], [[
      "symbolErrors",
    ], "2"]);
    assert.deepEqual([at(free).xmitBytes, at(free).state], ["20177973628279568", "Down"]);
  });

  await t.step("reading sends no Set", async () => {
    for (
      const line of ["ibqueryerrors --data --details -r", "ibqueryerrors --counters", "perfquery -a -l 2"]
    ) {
      await simulator.run([...BINARY, ...line.split(" ")], { wire: {} });
      assert.equal(simulator.wireStatistics.sets, 0, line);
    }
  });

  await t.step(
    "every attribute, capability and reset equals the C tool's, under a made-up agent",
    async () => {
      const { path } = simulator.scratch;
      await buildShim("counter_agent.c", `${path}/agent.so`);
      const agent = (mask, mask2, more = {}) => ({
        mask: withoutClassicFaults,
        env: {
          LD_PRELOAD: `${path}/agent.so ${simulator.env.LD_PRELOAD}`,
          AGENT_MASK: mask,
          AGENT_MASK2: mask2,
          ...more,
        },
      });
      const modern = agent("0xd300", "2"), agents = [modern, agent("0", "0"), agent("0x1400", "0")];
      const output = await assertAllSame(
        simulator,
        [...IN_IBSIM, ...NOT_IN_IBSIM, "-c -S"].map((flag) => `perfquery ${flag} 2 1`),
        modern,
      );
      assert.match(output, /XmtDataSL15:\.+[1-9]/);
      assert.match(
        await assertAllSame(simulator, ["perfquery -T 2 1"], agent("0x4000", "0", { AGENT_FEC: "2" })),
        /with RS-FEC Active/,
      );
      await assertAllSame(simulator, ["perfquery -T 2 1"], agent("0x4000", "0", { AGENT_FEC: "1" }));
      const assertSameSets = async (line, { env }) => {
        const args = line.split(" ");
        const withSets = async (command) => {
          const log = simulator.scratch.write("sets.txt", "");
          const result = await simulator.run(command, { env: { ...env, AGENT_SETS: log } });
          const sets = Deno.readTextFileSync(log).split("\n").sort().join("\n");
          return { ...result, stdout: result.stdout + sets };
        };
        const { ours } = await compareWithOracles(
          args,
          { mask: withoutClassicFaults },
          (oracle) => withSets(oracle.command(args)),
          () => withSets([...BINARY, ...args]),
        );
        assert.match(ours.stdout, /lid \d+ attribute/);
      };
      for (const options of agents) {
        await assertAllSame(simulator, [
          "perfquery -a 2 2,5,8",
          "perfquery -x -a 2 1-5",
          "ibqueryerrors --counters",
        ], options);
        for (
          const line of ["perfquery -r -a 2", "perfquery -r -x 2 1,2", "ibqueryerrors -k -K --details --data"]
        ) await assertSameSets(line, options);
      }
      for (
        const line of [
          "perfquery -R 2 2 0xfff",
          "perfquery -R 2 2 0",
          "perfquery -R -x 2 2 3",
          "perfquery -r -T 2 1",
          "perfquery -R -E 2 1 5",
          "ibqueryerrors -k",
          "ibqueryerrors -K --counters",
        ]
      ) {
        await assertSameSets(line, modern);
      }

      // Where the 64-bit error counters stay at 0, the C tools miss what their own perfquery shows without -x.
      const stuck = agent("0xd300", "2", { AGENT_STUCK: "1" });
      const outputOf = async (command) => (await simulator.run(command, stuck)).stdout;
      const symbolErrors = (text) => /SymbolErrorCounter:\.+(\d+)/.exec(text)[1];
      const count = symbolErrors(await outputOf(["perfquery", "3", "1"]));
      assert.notEqual(count, "0");
      assert.equal(symbolErrors(await outputOf(["perfquery", "-x", "3", "1"])), "0");
      assert.equal(symbolErrors(await outputOf([...BINARY, "perfquery", "-x", "3", "1"])), count);
      assert.doesNotMatch(await outputOf(["ibqueryerrors"]), /SymbolErrorCounter/);
      assert.ok(
        (await outputOf([...BINARY, "ibqueryerrors"])).includes(`port 1: [SymbolErrorCounter == ${count} `),
      );
      assert.ok(
        (await outputOf([...BINARY, "check", "--only", "errors", "--json"])).includes(`"value": "${count}"`),
      );
    },
  );

  await t.step("a silent agent is counted as the C tool counts it, and named", async () => {
    await simulator.console(`Error ${id(host)}[1] 100 18`);
    const { stdout, stderr } = await simulator.assertSameAsClassic([
      "ibqueryerrors",
      "--ca",
      "-s",
      "PortXmitDiscards,PortRcvErrors",
    ]);
    assert.match(stdout, /1 PMA query failures/);
    assert.match(stderr, /cannot read PortCounters of .* cabled to "MF0;switch-\d.* port \d+: no answer/);
    await simulator.console(`Error ${id(host)}[1] 0`);
  });

  await t.step("-k clears after it has shown", async () => {
    assert.equal((await ours("ibqueryerrors", "-k")).status, 1);
    assert.equal((await simulator.assertSameAsClassic(["ibqueryerrors"])).status, 0);
  });
});

Deno.test("ibqueryerrors on a fat tree whose subnet manager has gone", async () => {
  await using simulator = await Simulator.start(fatTree(4, 4), { sm: "once" });
  await simulator.console('PerformanceSet "s2-1"[3] PortCounters.SymbolErrorCounter=5');
  assert.match(await assertAllSame(simulator, ["ibqueryerrors --skip-sl -r"]), /Errors for \w+ "s2-1"/);
  const { status, stdout, stderr } = await simulator.run([...BINARY, "ibqueryerrors", "--strict"]);
  assert.deepEqual([status, stdout], [1, ""]);
  assert.match(stderr, /no counters were read, and --skip-sl/);
});
