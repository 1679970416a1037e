/** XDR ports, which ibsim lacks. The model gives the bytes, and infiniband-diags 65 says what they mean. */
import { bytesToHex } from "../../base/text.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { Method } from "../../mad/wire/classes.ts";
import { assert } from "../lab/assert.ts";
import { DIAGS_65_XDR, EXTENDED_SPEED_2_LINES } from "../lab/classic_tools.ts";
import { checkAll, linesOf, words } from "../lab/command_lines.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { machineOn, modelAnswer, modelOf, portOf } from "../lab/modelled_machine.ts";
import { BINARY } from "../lab/process.ts";

/** LIDs 1 to 7, in this order. Only "old" and "old-host" lack the capability. */
function xdrModel() {
  const fabric = new FabricBuilder();
  // These devices have no MlnxExtPortInfo in version 65.
  const adapter = (name) => fabric.add("Ca", name, 1, { deviceId: 0x1023 });
  const head = adapter("head");
  const [leaf, spine, old] = ["leaf", "spine", "old"].map((name) =>
    fabric.add("Switch", name, 8, { deviceId: 0xd2f4 })
  );
  const [host, slow, oldHost] = ["host", "slow", "old-host"].map(adapter);
  fabric.cable(head, 1, leaf, 1, "4xXDR");
  fabric.cable(leaf, 2, spine, 1, "4xXDR");
  fabric.cable(leaf, 3, old, 1, "4xNDR");
  fabric.cable(leaf, 4, host, 1, "1xXDR");
  fabric.cable(leaf, 5, slow, 1, "4xXDR");
  fabric.cable(old, 2, oldHost, 1, "4xHDR");
  const model = modelOf(fabric);
  // This link has fallen back to NDR.
  for (const port of [portOf(model, "leaf", 5), portOf(model, "slow", 1)]) {
    PortInfo.encode({ extendedSpeed2Active: 0 }, port.info);
  }
  return model;
}

const undated = (text) => text.replace(/generated on .*/, "generated on DATE");
const countXdrLines = (text) => text.match(EXTENDED_SPEED_2_LINES)?.length ?? 0;

Deno.test("XDR ports", async (test) => {
  const model = xdrModel();
  using machine = await machineOn(model);
  const ours = (line) => machine.run([...BINARY, ...words(line)]);
  const sameAs65 = (args) => machine.assertSameAsClassic(args, { oracles: [DIAGS_65_XDR], mask: undated });
  const textOf = async (line) => (await sameAs65(words(line))).ours.stdout;

  await test.step("scans equal those of version 65", async () => {
    const links = await textOf("iblinkinfo");
    assert.match(links, /4X +212\.5 Gbps Active.*"spine"/);
    assert.match(links, /4X +106\.25 Gbps Active.*"slow" \( Could be 212\.5 Gbps\)/);
    assert.match(await textOf("ibnetdiscover"), /"host" lid 5 1xXDR/);
    await checkAll([
      ...linesOf("iblinkinfo", "-l -p | -D 0,1"),
      ...linesOf("ibnetdiscover", "-p | -f"),
    ], sameAs65);
  });

  await test.step("a port with the capability has the lines of version 65, even when they are all zero", () =>
    checkAll([
      ...linesOf(
        "smpquery",
        "pi 1 | pi 5 1 | pi 6 | pi 2 | pi 2 2 | -x pi 2 5 | pi 2 3 | pi 2 8 | -D pi 0,1,2 1",
      ),
      ...linesOf("saquery", "PIR 5 | PIR 2 | PIR 2/0 | PIR 2/2 | PIR 2/3"),
      ...linesOf("ibportstate", "5 1 | 2 0 | 2 2 | 2 8 | -D 0,1 3 | -D 0,1 5 | -D 0,1,3 1"),
    ], async (args) => {
      const { ours } = await sameAs65(args);
      assert.equal(ours.status, 0);
      assert.ok(countXdrLines(ours.stdout) >= 3);
    }));

  await test.step("an older port of the same fabric prints as in version 44", async () => {
    await checkAll([
      ...linesOf("smpquery", "pi 7 | pi 4 | pi 4 1"),
      ...linesOf("saquery", "PIR 7 | PIR 4 | PIR 4/1"),
      ...linesOf("ibportstate", "7 1 | 4 2"),
    ], async (args) => assert.equal((await machine.assertSameAsClassic(args)).ours.status, 0));
    // Two switches of 9 ports and three adapters have three lines each.
    assert.equal(countXdrLines((await ours("saquery PIR")).stdout), 3 * (2 * 9 + 3));
  });

  await test.step("every code is spelled as version 65 spells it", async () => {
    const { info } = portOf(model, "spine", 7);
    for (let code = 0; code < 8; code++) {
      const codes = {
        extendedSpeed2Active: code >> 1,
        extendedSpeed2Supported: code & 3,
        extendedSpeed2Enabled: code,
      };
      PortInfo.encode(codes, info);
      assert.equal(countXdrLines(await textOf("smpquery pi 3 7")), 3);
    }
  });

  await test.step("where port 0 is not known, a port's own values decide", async () => {
    assert.equal(countXdrLines((await ours("mad get PortInfo 2 port=2")).stdout), 3);
    assert.match((await ours("mad get PortInfo 4 port=1")).stdout, /LinkSpeedExtEnabled:.*\n$/);
    // Only requests that name port 2 are answered.
    machine.answer = (sent) =>
      sent.mad[sent.mad[1] === 3 ? 58 : 23] === 2 ? modelAnswer(model, sent) : undefined;
    for (const line of ["smpquery pi 2 2", "saquery PIR 2/2"]) {
      assert.equal(countXdrLines(await textOf(line)), 3);
    }
    machine.answer = (sent) => modelAnswer(model, sent);
  });

  await test.step("ibportstate compares XDR with what both ends allow", async () => {
    const warnings = async (port) => JSON.parse((await ours(`ibportstate 2 ${port} --json`)).stdout).warnings;
    assert.deepEqual(await warnings(2), []);
    assert.deepEqual(await warnings(3), [], "the far end has no XDR");
    const fallenBack = ["the link runs at 106.25 Gbps, though both ends allow 212.5 Gbps"];
    assert.deepEqual(await warnings(5), fallenBack);
    const { info } = portOf(model, "slow", 1);
    PortInfo.encode({ extendedSpeed2Enabled: 7 }, info);
    assert.deepEqual(await warnings(5), fallenBack, "7 enables what is supported");
    PortInfo.encode({ extendedSpeed2Enabled: 0 }, info);
    assert.deepEqual(await warnings(5), []);
    PortInfo.encode({ extendedSpeedActive: 0 }, portOf(model, "leaf", 2).info);
    assert.deepEqual(await warnings(2), [], "the older field means nothing while XDR is active");
    PortInfo.encode({ extendedSpeed2Enabled: 0 }, portOf(model, "spine", 1).info);
    assert.deepEqual(await warnings(2), [
      "the link runs at 212.5 Gbps, though both ends allow only 106.25 Gbps",
    ]);
  });

  await test.step("a Set has the bytes of version 65, which leave XDR as it is", async () => {
    // An adapter that is given the speeds that it has is the same for the second program as for the first.
    PortInfo.encode({ smLid: 1 }, portOf(model, "host", 1).info);
    const { ours, theirs } = await sameAs65(words("ibportstate 5 1 speed 7"));
    const [actual, expected] = [ours, ...theirs].map(({ sent }) =>
      sent.find(({ mad }) => mad[3] === Method.Set).mad
    );
    assert.equal(bytesToHex(actual.subarray(16, 128)), bytesToHex(expected.subarray(16, 128)));
    assert.equal(PortInfo.fields.extendedSpeed2Enabled.get(actual, 64), 0);
  });
});
