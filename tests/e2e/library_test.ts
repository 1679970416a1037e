/** The library against ibsim and OpenSM, with Debian's tools reading back what it did. */
import { NoticeType } from "../../mad/attributes/notice.ts";
import { SaStatus } from "../../mad/wire/classes.ts";
import { assert } from "../lab/assert.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, Scratch, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

Deno.test("the library on ibsim", async (test) => {
  using settings = new Scratch();
  const opensmArgs = ["-F", settings.write("opensm.conf", "ignore_other_sm TRUE\n"), "-s", "0"];
  await using simulator = await Simulator.start(fatTree(4, 2), { opensmArgs });
  // OpenSM has the first host's port, and would take the reports meant for us.
  const env = { SIM_HOST: "h0-0-1" };
  const output = async (...command) => {
    const { status, stdout, stderr } = await simulator.run(command, { env });
    assert.equal(status, 0, `${command.join(" ")}: ${stderr}`);
    return stdout;
  };
  const classic = (line) => output("env", ...line.split(" "));
  const mad = (line) => output(...BINARY, "mad", ...line.split(" "));
  const script = async (body) => {
    const path = simulator.scratch.write(
      "script.ts",
      `import * as ib from "@ibtool/ibtool";
       using session = await ib.Session.open({ smKey: 1n });
       const { sm, sa, pm } = session, leaf = (await sm.get(ib.PortInfo, "0,1")).lid;
       const result = await (async () => { ${body} })();
       console.log(JSON.stringify(result ?? null, (_, value) => typeof value === "bigint" ? String(value) : value));`,
    );
    return JSON.parse(await output(...BINARY, "run", "--write", path));
  };
  const leaf = await script("return leaf");
  const changedLines = (before, after) =>
    after.split("\n").filter((line) => !before.split("\n").includes(line));

  await test.step("a Get prints what smpquery prints, by both kinds of route", async () => {
    for (const [name, theirs] of [["NodeInfo", "nodeinfo"], ["SwitchInfo", "switchinfo"]]) {
      for (const [flag, to] of [["-L", leaf], ["-D", "0,1"]]) {
        const expected = (await classic(`smpquery ${flag} ${theirs} ${to}`)).replace(/^#.*\n/, "");
        assert.equal(await mad(`get ${flag} ${name} ${to}`), expected);
      }
    }
  });

  await test.step("a Set of PortInfo or SwitchInfo changes one field, and leaves the link up", async () => {
    const read = async () =>
      await classic(`smpquery portinfo ${leaf} 3`) + await classic(`smpquery switchinfo ${leaf}`);
    const before = await read();
    await script(`await sm.set(ib.PortInfo, "0,1", { hoqLife: 7 }, { port: 3 });`);
    await mad(`set --write SwitchInfo ${leaf} LifeTime=9`);
    assert.deepEqual(changedLines(before, await read()).map((line) => line.replace(/\.+/, "")), [
      "HoqLife:7",
      "LifeTime:9",
    ]);
  });

  await test.step("Sets of tables are read back", async () => {
    await script(`
      await sm.set(ib.PKeyTable, leaf, { pkeys: [0xffff, 0x8123] }, { port: 3 });
      await sm.set(ib.SlToVlTable, "0,1", { lanes: [3, 2, 1] }, { inputPort: 1, port: 3 });
      await sm.set(ib.VlArbitrationTable, leaf, { lanes: [5], weights: [0x77] }, { port: 3, block: 1 });
      await sm.set(ib.MulticastForwardingTable, leaf, { portMasks: Object.assign([], { 9: 0b1010 }) });`);
    assert.match(await classic(`smpquery pkeys ${leaf} 3`), /0: 0xffff 0x8123 /);
    assert.match(await classic(`smpquery sl2vl ${leaf} 3`), /in +1, out +3: \| 3\| 2\| 1\| 3\|/);
    assert.match(await classic(`smpquery vlarb ${leaf} 3`), /VL +: \|0x5 .*\nWEIGHT: \|0x77/);
    assert.match(await classic(`ibroute -M ${leaf} 0xc009 0xc009`), /0xc009 +x {3}x/);
    const routes = () => classic(`ibroute -n ${leaf}`), before = await routes();
    const [, lid, port] = [...before.matchAll(/^0x(\w+) 00([34])/gm)].at(-1), other = 7 - Number(port);
    await mad(`set --write LinearForwardingTable ${leaf} ports[${parseInt(lid, 16)}]=${other}`);
    assert.deepEqual(changedLines(before, await routes()).map((line) => line.trim()), [
      `0x${lid} 00${other}`,
    ]);
  });

  await test.step("every record can be asked of OpenSM", async () => {
    const found = await script(`
      const lid = session.port.lid, { smLid } = session.port;
      return {
        lid, smLid,
        node: (await sa.get(ib.NodeRecord, { lid })).description,
        port: (await sa.get(ib.PortInfoRecord, { endPortLid: leaf, port: 2 })).state,
        sm: (await sa.getTable(ib.SmInfoRecord)).map(({ lid, state }) => [lid, state]),
        top: (await sa.get(ib.SwitchInfoRecord, { lid: leaf })).linearFdbTop,
        links: (await sa.getTable(ib.LinkRecord, { fromLid: leaf })).map(({ fromPort }) => fromPort),
        path: (await sa.get(ib.PathRecord, { slid: lid, dlid: leaf, qosClass: 0, trafficClass: 0 })).sgid === session.gid,
        exit: (await sa.get(ib.LinearForwardingTableRecord, { lid: leaf, block: 0 })).ports[lid],
        lanes: (await sa.get(ib.SlToVlTableRecord, { lid: leaf, inputPort: 1, outputPort: 2 })).outputPort,
        arbitration: (await sa.get(ib.VlArbitrationTableRecord, { lid: leaf, port: 2, block: 1 })).block,
        pkeys: (await sa.getTable(ib.PKeyTableRecord, { lid })).map(({ block, pkeys }) => [block, pkeys[0]]),
        guid: (await sa.get(ib.GuidInfoRecord, { lid, block: 0 })).guids[0] === session.port.guid,
        version: (await sa.classPortInfo()).classVersion,
        state: (await sm.get(ib.SmInfo, smLid)).state,
        none: await sa.get(ib.NodeRecord, { lid: 999 }).catch((error) => error.status === ${SaStatus.NoRecords}),
      };`);
    assert.deepEqual(found, {
      ...{
        lid: found.lid,
        smLid: found.smLid,
        node: "h0-0-1",
        port: 4,
        sm: [[found.smLid, 3]],
        top: found.top,
      },
      ...{ links: [1, 2, 3, 4], path: true, exit: 2, lanes: 2, arbitration: 1, pkeys: [[0, 0xffff], [1, 0]] },
      ...{ guid: true, version: 2, state: 3, none: true },
    });
    assert.match(await classic(`smpquery switchinfo ${leaf}`), new RegExp(`LinearFdbTop:\\.+${found.top}\n`));
  });

  await test.step("a table that ibsim cuts is not passed off as whole", async () => {
    const cut = `sa.getTable(ib.NodeRecord).catch((error) => [error.name, error.records.length])`;
    assert.deepEqual(await script(`return await ${cut}`), ["TableCutError", 1]);
    const { status, stdout, stderr } = await simulator.run(
      [...BINARY, "mad", "get", "LinkRecord", "--json", "--strict"],
      { env },
    );
    assert.deepEqual([status, JSON.parse(stdout).complete], [1, false]);
    assert.match(stderr, /cut after 25 records/);
  });

  await test.step("saquery sees a join and a service, until they are deleted", async () => {
    const member = `{ mgid: "ff12:1234::42", portGid: session.gid, joinState: 1 }`;
    const service = `{ serviceId: 0x1234n, gid: session.gid, pkey: 0xffff }`;
    const seen = async () => await classic("saquery MCMR --mgid ff12:1234::42") + await classic("saquery -S");
    const mlid = await script(`
      await sa.set(ib.ServiceRecord, { ...${service}, lease: 0xffffffff, name: "scratch-fs", data16: [0xbeef] });
      const group = { qkey: 0x77, pkey: 0xffff, sl: 0, flowLabel: 0, trafficClass: 0 };
      return (await sa.set(ib.McMemberRecord, { ...${member}, ...group })).mlid;`);
    const expected = `qkey\\.+0x77\\s+mlid\\.+0x${
      mlid.toString(16)
    }.*0x0+1234.*scratch-fs.*Data16\\.1\\.+0xbeef`;
    assert.match(await seen(), new RegExp(expected, "is"));
    await script(
      `await sa.delete(ib.McMemberRecord, ${member}); await sa.delete(ib.ServiceRecord, ${service});`,
    );
    assert.equal(await seen(), "");
  });

  await test.step("OpenSM reads our trap, and holds a subscription until it is closed", async () => {
    const result = await script(`
      const reports = await sa.subscribe({ trapNumber: 129 });
      const held = () => sa.getTable(ib.InformInfoRecord).then((rows) => rows.map((row) => row.trapNumber));
      const during = await held();
      reports.close();
      session.settings.timeoutMs = 200;
      await sm.trap(ib.genericNotice(129, { lid: leaf, port: 3 }));
      return [during, await held()];`);
    assert.deepEqual(result, [[129], []]);
    const log = () => Deno.readTextFileSync(`${simulator.scratch.path}/opensm.log`);
    await until("OpenSM to log the trap", () => /type:1 num:129 .*Producer:1 .* Port 3/.test(log()));
  });

  await test.step("OpenSM's reports arrive in order", async () => {
    // ibsim hands requests only to a client that says it is a subnet manager.
    env.SIM_SET_ISSM = "1";
    const seen = await script(`
      const reports = await sa.subscribe({ type: ${NoticeType.SubnetManagement} }), seen = [];
      const member = { mgid: "ff12:1234::7", portGid: session.gid, joinState: 1 };
      await sa.set(ib.McMemberRecord, { ...member, qkey: 1, pkey: 0xffff, sl: 0, flowLabel: 0, trafficClass: 0 });
      await sa.delete(ib.McMemberRecord, member);
      for await (const { trapNumber, decoded } of reports) if (seen.push([trapNumber, decoded.gid]) === 2) break;
      return seen;`).finally(() => delete env.SIM_SET_ISSM);
    assert.deepEqual(seen, [[66, "ff12:1234::7"], [67, "ff12:1234::7"]]);
  });

  await test.step("counters come singly and in batches, and are cleared", async () => {
    await simulator.console(`PerformanceSet "l0-0"[3] PortCounters.SymbolErrorCounter=41`);
    assert.deepEqual(
      await script(`
        session.settings.timeoutMs = 200;
        const port = { lid: leaf, port: 3 }, batch = await pm.counters([port, { lid: 999, port: 1 }, { ...port, port: 4 }]);
        const { portSelect } = await pm.extendedCounters(port);
        await pm.clear([port]);
        return [batch.map((one) => one.ok ? one.value.symbolErrors : one.error.kind), portSelect];`),
      [[41, "timeout", 0], 3],
    );
    assert.match(await classic(`perfquery ${leaf} 3`), /SymbolErrorCounter:\.+0\n/);
  });
});
