/** Partitions, QoS, groups and subnet managers, as a real OpenSM sets them. */
import { assert } from "../lab/assert.ts";
import { Exporter } from "../lab/exporter.ts";
import { BINARY, until } from "../lab/process.ts";
import { faultsOf, fixture, kindsOf, portGuidOf, simHost, startSubnet, tree } from "../lab/subnets.ts";

const twoLeaves = (flag, name) => startSubnet(fixture("two-leaves.net"), { [flag]: fixture(name) });
const obstaclesOf = ({ rails: [{ there }] }) => there.obstacles.map(({ kind }) => kind);
const AT_EDR = "Default=0x7fff, ipoib, rate=16 : ALL=full;";

Deno.test("hosts that share no partition cannot talk, live and in a snapshot, and that alone is no fault", async () => {
  await using subnet = await twoLeaves("-P", "no-shared-partition.conf");
  await subnet.ibtool("snapshot saved");
  for (const where of ["", " --fabric saved"]) {
    const path = await subnet.json(`path n2 n4${where}`);
    assert.deepEqual([path.status, obstaclesOf(path)], [1, ["no-shared-partition"]]);
    const { status, rails: [{ there }] } = await subnet.json(`path n2 n3${where}`);
    assert.deepEqual([status, there.pkey, there.sl, there.mtu, there.rateGbps], [0, "0x8010", 0, 2048, 40]);
    assert.deepEqual(there.hops.map(({ vl }) => vl), [0, 0, 0]);
    assert.deepEqual(faultsOf(await subnet.findings(`--hosts n2,n4${where}`)), [
      "critical no-shared-partition",
    ]);
    assert.deepEqual(kindsOf(await subnet.findings(`--hosts n2,n3${where}`)), ["advice pkey-index"]);
    assert.deepEqual(await subnet.findings(where.trim()), []);
    const { reach: [{ canTalkTo, cannotTalkTo }] } = await subnet.json(`subnet n2${where}`);
    assert.deepEqual([canTalkTo.list, cannotTalkTo.list], ["n[1,3]", "n4"]);
    assert.match(
      (await subnet.ibtool(`show n4${where}`)).stdout,
      /0x0020 \(full\), 0x7fff \(limited, index 0\)/,
    );
  }
  const { from, to } = (await subnet.json("path n2 n4")).rails[0].there;
  assert.equal(await subnet.saPath(from.lid, to.lid), undefined);
  assert.doesNotMatch(
    (await subnet.ibtool(`saquery --fabric saved --src-to-dst ${from.lid}:${to.lid}`)).stdout,
    /dlid/,
  );
  // The SA hides n2's paths from n4, which must not be taken for the lack of one.
  const hidden = await subnet.json("path n2 n3 -t 100", { SIM_HOST: "n4 mlx5_0" });
  assert.deepEqual([hidden.status, hidden.rails[0].there.sa.answer], [0, "hidden"]);
});

Deno.test("a job is told of a host with another P_Key at index 0", async () => {
  await using subnet = await twoLeaves("-P", "pkey-index.conf");
  const [finding, ...more] = await subnet.findings("--hosts n[2-4]");
  assert.deepEqual([finding.kind, finding.severity, more], ["pkey-index", "warning", []]);
  assert.match(finding.title, /of n4 is not that of n\[2-3\]/);
  assert.deepEqual(await subnet.findings("--hosts n[2-3]"), []);
});

Deno.test("tenants that leak are wider access, and the way back is not", async () => {
  const { fabric, hosts } = tree(4, 4, 2);
  const guids = (...numbers) => numbers.map((number) => portGuidOf(hosts[number - 1])).join();
  const tenants = (everyone, ...ofA) =>
    `Default=0x7fff,ipoib : ${everyone};\nA=0x10,ipoib,defmember=full : ${guids(...ofA)};\n` +
    `B=0x20,ipoib,defmember=full : ${guids(13, 14, 15, 16)};\n`;
  const isolated = tenants("ALL=limited, SELF=full, ALL_SWITCHES=full", 9, 10, 11, 12);
  await using subnet = await startSubnet(fabric, { "-P": isolated });
  await subnet.ibtool("snapshot good");
  assert.deepEqual(await subnet.findings("--baseline good"), []);
  assert.equal((await subnet.ibtool("diff good")).stdout, "No differences.\n");
  await subnet.rewrite("-P", tenants("ALL=full", 9, 10, 11, 13));
  await subnet.ibtool("snapshot leaking");
  for (const line of ["diff good --strict", "diff good leaking --strict"]) {
    const { drift, status } = await subnet.json(line);
    assert.equal(status, 1);
    assert.deepEqual(drift.map(({ kind, text }) => `${kind}: ${text}`).sort(), [
      "access-widened: gpu013 joined partition 0x0010 with full membership",
      "access-widened: gpu[002-016] went from limited to full membership of partition 0x7fff",
      "membership-changed: gpu012 left partition 0x0010",
    ]);
  }
  assert.deepEqual(faultsOf(await subnet.findings("--baseline good")), [
    "critical access-widened",
    "critical access-widened",
    "warning membership-changed",
  ]);
  const back = (await subnet.json("diff leaking good")).drift.filter(({ kind }) => kind === "access-widened");
  assert.deepEqual(back.map(({ text }) => text), ["gpu012 joined partition 0x0010 with full membership"]);
});

Deno.test("OpenSM refuses just the joins that are said to fail", async () => {
  const links = ["4xEDR", "4xQDR", "4xEDR", "4xFDR", "1xEDR", "4xHDR"];
  const rates = [...links.slice(0, 3), "4xEDR", ...links.slice(3), "4xEDR"].values();
  const { fabric, hosts } = tree(2, 3, 1, 1, () => rates.next().value);
  for (const [flags, count] of [["rate=12", 2], ["rate=16", 3], ["rate=3, mtu=5", 6], ["rate=15", 0]]) {
    await using subnet = await startSubnet(fabric, { "-P": `Default=0x7fff, ipoib, ${flags} : ALL=full;` });
    const { findings } = await subnet.json("check --only ipoib");
    const predicted = findings.flatMap(({ links }) => links.map(({ from }) => from.name)).sort();
    assert.deepEqual(kindsOf(findings), count ? ["critical cannot-join-group"] : [], flags);
    const refused = [];
    for (const host of hosts) {
      const gid = `fe80::${(host.guid + 1n).toString(16).padStart(16, "0").match(/..../g).join(":")}`;
      const join = `mad set --write McMemberRecord mgid=ff12:401b:ffff::ffff:ffff portGid=${gid} joinState=1`;
      if ((await subnet.ibtool(join, simHost(host))).status) refused.push(host.name);
    }
    assert.deepEqual([refused, refused.length], [predicted, count], flags);
    assert.equal(subnet.log().split("ERR 1B12").length - 1, count);
  }
});

Deno.test("a group that is too fast is a fault, and one that is missing or slow is advice", async () => {
  {
    await using subnet = await twoLeaves("-P", "group-too-fast.conf");
    const [{ kind, evidence, action }] = await subnet.findings();
    assert.equal(kind, "cannot-join-group");
    assert.match(evidence[0], /rate \(100 Gb\/s\) and MTU \(4096 bytes\) exceed/);
    await using mended = await startSubnet(fixture("two-leaves.net"), {
      "-P": `Default=0x7fff, ${/`(.*)`/.exec(action)[1]} : ALL=full;`,
    });
    assert.deepEqual(await mended.findings(), []);
  }
  {
    await using subnet = await twoLeaves("-P", "no-ipoib-group.conf");
    assert.deepEqual(kindsOf(await subnet.findings()), ["advice no-broadcast-group"]);
  }
  await using subnet = await startSubnet(tree(2, 2, 1).fabric);
  assert.deepEqual(kindsOf(await subnet.findings()), ["advice slow-group"]);
});

Deno.test("a table of groups that is cut is not taken for the whole", async () => {
  const partitions = [1, 2, 3, 4, 5].map((pkey) =>
    `P${pkey}=${pkey}, ipoib :\nmgid=ff12::${pkey}\nALL=full;`
  );
  await using subnet = await startSubnet(fixture("two-leaves.net"), {
    "-P": [AT_EDR.replace("16", "7"), ...partitions, ""].join("\n"),
  });
  await subnet.ibtool("snapshot saved");
  await subnet.ibtool("snapshot hidden --anonymize");
  for (const where of ["", " --fabric saved", " --fabric hidden"]) {
    const { groups, unknown } = await subnet.json(`subnet${where}`);
    assert.deepEqual([groups.length, groups.filter(({ isBroadcast }) => isBroadcast).length], [11, 6]);
    assert.equal(groups.some(({ mgid }) => mgid === "ff12::3"), !where.includes("hidden"));
    assert.match(unknown.join(), /did not come whole/);
  }
});

Deno.test("an SL that is discarded or starved stops the path, and is a fault", async () => {
  for (const [file, kind] of [["sl0-discarded.opts", "sl-discarded"], ["lane-starved.opts", "vl-starved"]]) {
    await using subnet = await twoLeaves("-F", file);
    await subnet.ibtool("snapshot saved");
    for (const where of ["", " --fabric saved"]) {
      assert.deepEqual(kindsOf(await subnet.findings(where.trim())), [`critical ${kind}`]);
      const path = await subnet.json(`path n2 n4${where}`);
      assert.deepEqual([path.status, obstaclesOf(path)], [1, [kind]]);
    }
  }
});

Deno.test("a discarded SL matters only if a partition has it, wherever it is discarded", async () => {
  const cases = [["swe", 2, []], ["swe", 3, ["critical sl-discarded"]], ["ca", 3, [
    "critical no-path-record",
  ]]];
  for (const [where, sl, expected] of cases) {
    await using subnet = await startSubnet(fixture("two-leaves.net"), {
      "-F": `qos TRUE\nqos_${where}_sl2vl 0,1,2,15,4,5,6,7,0,1,2,3,4,5,6,7\n`,
      "-P": `Default=0x7fff, ipoib : ALL=full;\nstore=0x10, sl=${sl} : 0x100003=full, 0x100007=full;`,
    });
    assert.deepEqual(kindsOf(await subnet.findings()), expected);
    assert.equal((await subnet.json("path n2 n4")).status, expected.length);
    assert.equal((await subnet.json("path n2 n3")).status, 0);
  }
});

Deno.test("path says where the SM's QoS policy makes the SA differ from the tables", async () => {
  const policy = "qos-levels\nqos-level\nname: DEFAULT\nsl: 2\nmtu-limit: 3\nend-qos-level\nend-qos-levels\n";
  await using subnet = await startSubnet(fixture("two-leaves.net"), { "-Y": policy }, ["-Q"]);
  const { status, rails: [{ there }] } = await subnet.json("path n2 n4");
  assert.deepEqual([status, there.sl, there.hops[1].vl, there.sa.disagreements], [0, 2, 2, [
    "MTU 1024, not 2048",
  ]]);
  assert.match(
    (await subnet.ibtool("path n2 n4")).stdout,
    /The SA disagrees with the tables: it gives .*MTU 1024/,
  );
});

Deno.test("one odd port is found: by the sample if it is in it, and always by a path or by name", async () => {
  await using subnet = await startSubnet(tree(4, 4, 2).fabric, { "-P": AT_EDR }, ["-Q", "-s", "0"]);
  await subnet.ibtool("snapshot good");
  await subnet.set("SlToVlTable gpu007 lanes[5]=0");
  await subnet.set("VlArbitrationTable leaf-2 port=18 block=1 weights[3]=99");
  await subnet.set("SlToVlTable leaf-3 port=2 inputPort=4 lanes[0]=15");
  const routine = await subnet.json("check --skip speed");
  assert.deepEqual(kindsOf(routine.findings), ["warning odd-sl2vl"]);
  assert.match(routine.scope.notLookedAt.join(), /QoS tables beyond a sample/);
  const named = await subnet.json("check --only qos");
  assert.deepEqual(
    named.findings.map(({ kind, links: [{ from }] }) => `${kind} ${from.name}/${from.port}`).sort(),
    [
      "odd-arbitration leaf-2/18",
      "odd-sl2vl gpu007 mlx5_0/1",
      "sl-discarded leaf-3/2",
    ],
  );
  assert.doesNotMatch(named.scope.notLookedAt.join(), /QoS/);
  const { rails: [{ there, back }] } = await subnet.json("path gpu012 gpu010");
  assert.deepEqual([there.canTalk, back.canTalk], [false, true]);
  assert.deepEqual(faultsOf(await subnet.findings("--hosts gpu010,gpu012")), ["critical sl-discarded"]);
  const { qos } = await subnet.json("subnet");
  assert.deepEqual(qos.flatMap(({ odd }) => odd?.list ?? []).sort(), ["gpu007", "leaf-2/18", "leaf-3/2"]);
  assert.deepEqual(
    (await subnet.json("diff good")).drift.map(({ kind, ports }) => [kind, ports.length]).sort(),
    [
      ["qos-changed", 1],
      ["qos-changed", 2],
    ],
  );
});

Deno.test("a host with another SM LID or subnet prefix is a fault, in an anonymized snapshot too", async () => {
  await using subnet = await startSubnet(fixture("two-leaves.net"), {}, ["-s", "0"]);
  await subnet.set("PortInfo n3 smLid=77");
  await subnet.set("PortInfo n4 gidPrefix=0xfec0000000000001");
  await subnet.ibtool("snapshot hidden --anonymize");
  for (const where of ["", "--fabric hidden"]) {
    assert.deepEqual(kindsOf(await subnet.findings(where)), [
      "critical wrong-sm-lid",
      "critical wrong-subnet-prefix",
    ]);
  }
  assert.doesNotMatch((await subnet.ibtool("check hidden")).stdout, /fec0/);
});

Deno.test("standbys, a hung master and a change of engine", async ({ step }) => {
  const { fabric, hosts } = tree(4, 4, 2, 2);
  await using subnet = await startSubnet(fabric, { "-P": AT_EDR }, ["-p", "5"]);
  const { simulator } = subnet;
  const managers = async () =>
    (await subnet.json("subnet -t 200")).managers.map(({ name, state }) => `${name.slice(0, 6)} ${state}`)
      .join();
  const startManager = async (number, expected, ...args) => {
    const folder = `${simulator.scratch.path}/sm${number}`;
    Deno.mkdirSync(folder);
    const partitions = simulator.scratch.write("partitions", AT_EDR);
    const env = { ...simHost(hosts[number - 1]), OSM_CACHE_DIR: folder, OSM_TMP_DIR: folder };
    const child = simulator.spawn(["env", "opensm", "-f", `${folder}/log`, "-P", partitions, ...args], env);
    await until(expected, async () => await managers() === expected, 60_000);
    return child;
  };
  const standby = await startManager(6, "gpu001 master,gpu006 standby", "-p", "1");
  await subnet.ibtool("snapshot good");
  await using exporter = await Exporter.start(["--skip-checks", "-t", "200"], {
    cwd: simulator.scratch.path,
    env: simulator.env,
  });
  simulator.spawn(["sh", "-c", `exec ${BINARY[0]} watch -i 0.3 --json >events 2>watching`]);
  const written = (name) => Deno.readTextFile(`${simulator.scratch.path}/${name}`).catch(() => "");
  const awaitEvent = (kind) =>
    until(kind, async () => (await written("events")).includes(`"${kind}"`), 30_000)
      .catch(async () => assert.fail(`no ${kind} in ${await written("events")}${await written("watching")}`));
  const awaitMetric = (pattern) =>
    until(String(pattern), async () => pattern.test(await exporter.scrape()), 60_000);
  await until("watch to start", async () => (await written("watching")).includes("watching"));
  await awaitMetric(/infiniband_sm_state\{.*gpu006.*\} 2/);

  await step("a standby that hangs, and then dies, is told", async () => {
    standby.kill("SIGSTOP");
    assert.deepEqual(kindsOf(await subnet.findings("-t 100")), ["warning silent-manager"]);
    standby.kill("SIGCONT");
    // It must have worked off what was sent to it meanwhile, or it can hang as it exits.
    await until("the standby to answer", async () => await managers() === "gpu001 master,gpu006 standby");
    await simulator.stopManager(standby);
    await awaitEvent("standby-lost");
    await awaitMetric(/infiniband_sm_state\{.*gpu006.*\} 0/);
    assert.deepEqual(
      faultsOf(await subnet.findings("--baseline good -t 100")),
      ["warning standby-lost"],
    );
  });

  let successor;
  await step("an SM with another engine takes over", async () => {
    // After a handover on ibsim, OpenSM sometimes hangs in its first sweep, so the old master goes first.
    await simulator.stopManager();
    successor = await startManager(11, "gpu011 master", "-p", "9", "--scatter-ports", "7", "-R", "updn");
    await awaitEvent("rerouted");
    await awaitMetric(/infiniband_reroutes_total [1-9]/);
    await startManager(1, "gpu011 master,gpu001 standby", "-p", "5");
    const kinds = async () => (await subnet.json("diff good")).drift.map(({ kind }) => kind).join();
    await until(
      "the new routes",
      async () => await kinds() === "master-changed,standby-lost,standby-added,routes-changed",
    );
    assert.deepEqual(faultsOf(await subnet.findings("--baseline good")), [
      "warning master-changed",
      "warning standby-lost",
      "warning routes-changed",
    ]);
  });

  await step("a master that hangs is to be restarted", async () => {
    successor.kill("SIGSTOP");
    const [{ kind, action }] = await subnet.findings("--only sm -t 100");
    assert.equal(kind, "no-master");
    assert.match(action, /^Restart the subnet manager on "gpu011/);
  });
});

Deno.test("the SM's settings add at most a tenth to the MADs of a healthy check", async () => {
  await using subnet = await startSubnet(tree(8, 8, 4, 2).fabric);
  const sent = (await subnet.ibtool("check --trace")).stderr.match(/ sent to .*/g);
  const added = sent.filter((line) => /SlToVl|VlArbitration|PathRecord|McMemberRecord/.test(line));
  assert(
    added.length > 76 && added.length <= (sent.length - added.length) / 10,
    `${added.length} of ${sent.length}`,
  );
});
