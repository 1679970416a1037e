/**
 * What ibsim cannot answer. The C tool and ours get the same replies, of seeded random bytes, and must print the
 * same text and send the same requests.
 */
import { bytesToHex, hex } from "../../base/text.ts";
import { NodeInfo } from "../../mad/attributes/node.ts";
import { Capability2, PortInfo } from "../../mad/attributes/port_info.ts";
import { NodeRecord, PortInfoRecord } from "../../mad/attributes/records.ts";
import { Method } from "../../mad/wire/classes.ts";
import { MadHeader, responseTo } from "../../mad/wire/packet.ts";
import { assert } from "../lab/assert.ts";
import { checkAll, linesOf, words } from "../lab/command_lines.ts";
import { FakeMachine, type Sent } from "../lab/fake_sysfs.ts";
import { BINARY, BUILDS, ibtool, ROOT, until } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const SWITCH = 2, ADAPTER = 3, INFINISCALE_3 = 4, REFUSING = 5, SILENT = 6, PROTECTED = 8;
const M_KEY = 0x1122334455667788n, NAMES = `${ROOT}/fixtures/names.map`;
/** By attribute id. */
// deno-fmt-ignore
const RECORD_BYTES: Record<number, number> = {
  0x11: 112, 0x12: 72, 0x13: 16, 0x14: 24, 0x15: 72, 0x17: 72, 0x18: 32, 0x20: 8, 0x30: 72, 0x31: 176, 0x33: 72,
  0x35: 64, 0x36: 72, 0x38: 56, 0xf3: 64,
};
const ascii = (text: string) => new TextEncoder().encode(text);
/** Fills all 64 bytes, and holds a quote, an escape character and byte 0xff. */
const ODD_NAME = Uint8Array.of(...ascii('a "b" \x1b[2J'), 0xff, ...ascii("x".repeat(53)));

function noise(length: number, seed: number): Uint8Array {
  return new Random(seed).bytes(length);
}

/** Makes a record's random bytes plausible where the C tool would print them raw, or we differ on purpose. */
function tidy(id: number, record: Uint8Array, index: number): void {
  if (id === 0x11) {
    record.fill(0, 44).set(index === 3 ? ODD_NAME : ascii(`host-${index % 5}`), 44);
    const guid = 0xb00n + BigInt(index) * 0x10n;
    NodeRecord.encode({ lid: index + 1, nodeType: index % 5, nodeGuid: guid, portGuid: guid + 1n }, record);
  }
  // Only version 65 is an oracle for ports with XDR, which have a test of their own.
  if (id === 0x12) {
    PortInfoRecord.encode({
      capabilityMask2: PortInfoRecord.decode(record).capabilityMask2 & ~Capability2.ExtendedSpeeds2,
    }, record);
  }
  if (id === 0x31) record.fill(0, 48, 112).set(ascii("a service"), 48);
  if (id === 0x33) record[3] = 0;
  if (id === 0x36) record.forEach((_, at) => record[at] &= at >= 8 && at % 2 === 0 ? 0x0f : 0xff);
  if (id === 0x38) {
    record.fill(0, 16, 30).set([0x0b, index << 4 | 1], 30);
    record.set([0xc0, index % 2], 36);
    record[49] &= 1;
  }
  if (id === 0xf3) record[46] = index % 2;
}

function table(mad: Uint8Array, id: number, count: number): Uint8Array {
  const stride = RECORD_BYTES[id], data = noise(stride * count, id);
  for (let index = 0; index < count; index++) {
    tidy(id, data.subarray(index * stride, (index + 1) * stride), index);
  }
  const reply = responseTo(mad, 56, 0, data).slice(0, 56 + data.length);
  reply[45] = stride / 8;
  return reply;
}

function answer({ mad, lid }: Sent): Uint8Array | undefined {
  const { classId, method, attributeId: id, modifier } = MadHeader.decode(mad),
    isSmp = (classId & 0x7f) === 1;
  if (lid === SILENT || (lid === PROTECTED && PortInfo.fields.mKey.get(mad, 24) !== M_KEY)) return undefined;
  if (lid === REFUSING) return responseTo(mad, 64, 0x0c);
  if (method === Method.Set) return responseTo(mad, 64, 0);
  if (method === Method.GetTable) return table(mad, id, 12);
  const start = classId === 3 ? 56 : isSmp ? 64 : 32;
  const data = noise(isSmp ? 64 : 256 - start, id * 1000 + modifier % 997 + lid),
    kind = `${classId & 0x7f}/${hex(id)}`;
  if (kind === "1/10") data.set(ODD_NAME);
  if (kind === "1/11") {
    const nodeType = lid === ADAPTER ? 1 : 2;
    NodeInfo.encode({
      nodeType,
      numPorts: 50,
      nodeGuid: 0xa00n + BigInt(lid - SWITCH),
      partitionCap: 75,
      deviceId: 0xd2f0,
    }, data);
  }
  if (kind === "1/15") {
    const limits = { vlArbLowCap: 40, vlArbHighCap: 7, guidCap: 11, state: 4, lid: 9 };
    PortInfo.encode({ ...limits, capabilityMask: 0xc000, capabilityMask2: 2, mKey: M_KEY }, data);
    // Reserved on such a port. In a Set, version 44 gives these bits back and version 65 clears them.
    PortInfo.encode({ extendedSpeed2Enabled: 0 }, data);
  }
  if (kind === "33/13") data.fill(0, 76, 124)[0] = { [SWITCH]: 1, [ADAPTER]: 2 }[lid] ?? 3;
  if (kind === "33/17") data.set([0, lid === SWITCH ? 0 : 130], 32);
  if (kind === "10/17") {
    data.set(lid === INFINISCALE_3 ? [0xb9, 0x24] : [0xd2, 0xf0], 2);
    data.set(ascii("MT_0000000063\0"), 48);
  }
  if (kind === "10/90") data.fill(0, 0, 8)[3] = 2;
  return responseTo(mad, start, 0, data);
}

/** A request without its transaction id. The C tools leave earlier replies in the data of some Gets. */
function gist({ mad, lid, qp, sl }: Sent): string {
  const hasData = mad[3] !== Method.Get || mad[1] === 0x0a;
  return `${lid} ${qp} ${sl} ${bytesToHex(mad.subarray(0, 8))} ${
    bytesToHex(mad.subarray(16, hasData ? 256 : 40))
  }`;
}

/** Before it takes a link down, our ibportstate checks whether that is the local port's. */
function asksForLocalNode({ mad }: Sent): boolean {
  const { classId, method, attributeId, hopCount } = MadHeader.decode(mad);
  return classId === 0x81 && method === Method.Get && attributeId === NodeInfo.id && hopCount === 0;
}

const DELAYS = Array.from({ length: 64 }, (_, index) => `${index % 4}:${index * 9}`).join(" ");

const LINES = [
  ...linesOf(
    "ibccquery",
    `cp 2 | ci 2 | -c 0x55 ck 2 | cl 2 | cl 3 | cl 4 | ss 2 | sp 2 | sp 2 5 | sp 2 49 | cs 3 | ct 2 | ct 3 | Timestamp 3
    | ti 5 | cl 6`,
  ),
  ...linesOf(
    "ibccconfig",
    `--cckey 7 ck 2 0xffeeddccbbaa9988 1 60 0 | ck 2 1 2 0 0 | ck 2 1 1 65536 0 | ck 2 1 1 0 65536 | ck 2 z 1 0 0
    | ss 2 0x1f 0x1fffffffe 3 0xf 8 2 3:77 1 | ss 2 1 g 0 0 0 0 0:0 0 | ss 2 1 ${"f".repeat(65)} 0 0 0 0 0:0 0
    | ss 2 1 0 0 0 0 0 7 0 | ss 2 1 | sp 2 31 1 1 9 200 4000 | cs 3 1 0x8005 150 1 2 3 | ct 3 127 1 ${DELAYS}
    | ct 3 2 0 0:1 1:2 3:16383 | ct 3 0 0 | ct 3 9 0 0:1 | cs 5 0 1 0 0 0 0`,
  ),
  ...linesOf(
    "vendstat",
    `-N 2 | -N -w 4 | -w 2 | -N | -i 2 12 | -i | -c 2,8 2 12 | -R f0014 -R 0x10,ff00 2 | -W 10,5 -W 14,6,f 2 | --Read 20 2 | -N 5
    | -W 10,5 5`,
  ),
  ...linesOf(
    "smpquery",
    `pkeys 3 | vlarb 3 1 | gi 3 | -x -K pi 2 1 | nd 3 | si 2 | sl2vl 2 2 | -c ni 2 0,4,5 | ni 5 | -y ${M_KEY} pi 8`,
  ),
  ...linesOf("sminfo", "2 | -s 3 -p 14 -a 77 2 4"),
  ...linesOf("ibportstate", "2 7 | -K 3 1 fdr10 1 espeed 7 mkey 9 disable"),
  ...linesOf(
    "saquery",
    `-N | -D | -L host-1 | -l host-1 | -G host-2 | -N host-2 | -O 4 | -U 0xb31 | NR host-4 | -c | -s | -g | -m | -m 0xc001
    | -S | -K -S | -I | -K IIR fe80::5 | PIR 1/2/3 | SL2VL 1//3 | --smkey 0x77 PKTR 1/2/3 | VLAR 1/2/3 | LR 1/2 3/4 | LFTR 1/2
    | MFTR 1/2/3 | GIR 1/2 | SWIR 1 | SMIR 1 | -n 3 --src-to-dst host-1:host-3 | --sgid-to-dgid ::1-::2 --dgid ::3 -n 2
    | -p --service_id 0x1122334455 --slid 1 --dlid 2 -r 0 -Q 0x123 --sl 4 -M 0x85 -R 0x47 --pkt_lifetime 0xc2 -T 9 -F 200 -H 7 --pkey 0x8001
    | MCMR --mgid ff12::1 --gid fe80::2 --mlid 0xc001 -q 0xb1b --scope 2 -J 1 -X 0 --sl 4 -M 0x85 -R 0x47 -T 9 -F 200 -H 7`,
  ),
];

Deno.test("queries on scripted replies", async (test) => {
  using machine = await FakeMachine.create([{ name: "mlx5_0" }]);
  machine.answer = answer;
  const ours = (line: string, stdin?: string) => machine.run([...BINARY, ...words(line)], { stdin });
  const json = async (line: string) => JSON.parse((await ours(`${line} --json`)).stdout);

  await test.step("the same output and the same requests as the C tools", () =>
    checkAll(LINES, async (args) => {
      const { ours, theirs } = await machine.assertSameAsClassic(args);
      // The C tools repeat a query where we keep its answer, and try once less.
      const asked = args.includes("disable")
        ? ours.sent.filter((sent) => !asksForLocalNode(sent))
        : ours.sent;
      for (const { sent } of theirs) {
        assert.deepEqual([...new Set(asked.map(gist))], [...new Set(sent.map(gist))]);
      }
    }));

  await test.step("PortInfoExtended equals libibmad's but for the HDR and NDR halves that it swaps", async () => {
    const mask = (text: string) => text.replace(/^([HN]DR.*\.)0x.*/gm, "$1");
    const { ours, theirs } = await machine.assertSameAsClassic(words("smpquery pie 2 1"), { mask });
    const value = ({ stdout }: { stdout: string }, label: string) => stdout.match(`${label}:\\.+(.*)`)![1];
    for (const result of theirs) {
      assert.equal(value(result, "HDRFECModeSupported"), value(result, "EDRFECModeEnabled"));
    }
    const data = answer(ours.sent.at(-1)!)!.subarray(64);
    assert.equal(value(ours, "HDRFECModeSupported"), "0x" + bytesToHex(data.subarray(14, 16)));
    assert.equal(value(ours, "NDRFECModeEnabled"), "0x" + bytesToHex(data.subarray(20, 22)));
  });

  await test.step("a port's congestion setting changes, and its neighbours' do not", async () => {
    for (const [port, block] of [[33, 0], [49, 1]]) {
      const [, get, set] = (await ours(`ibccconfig sp 2 ${port} 1 0 9 200 4000`)).sent,
        at = 64 + port % 48 * 4;
      const expected = answer(get)!;
      expected.set([expected[at] & 0x30 | 0x89, 200, 4000 >> 8, 4000 & 0xff], at);
      assert.deepEqual([get.mad[23], set.mad[23], set.mad.subarray(64)], [
        block,
        block,
        expected.subarray(64),
      ]);
    }
  });

  await test.step("a mistyped value changes nothing", () =>
    checkAll([
      ...linesOf("ibportstate", "2 one disable | 2 1 speed fast"),
      ...linesOf("ibccconfig", "ss 2 1 0 0 16 0 0 0:0 0 | cs 3 0 1 65536 0 0 0"),
      ...linesOf("vendstat", "-W 10,5z 2 | -c 256,0 2 1"),
      ...linesOf("sminfo", "2 3x"),
    ], async (args) => {
      const { status, sent } = await machine.run([...BINARY, ...args]);
      assert.notEqual(status, 0);
      assert.deepEqual(sent, []);
    }));

  await test.step("a mistyped destination is looked for as a name, with Gets only", async () => {
    const { status, sent } = await machine.run([...BINARY, "ibportstate", "2x", "1", "disable"]);
    assert.notEqual(status, 0);
    assert.deepEqual([...new Set(sent.map(({ mad }) => mad[3]))], [1]);
  });

  await test.step("a directed route leads to a LID for the classes that need one", async () => {
    assert.deepEqual((await ours("ibccquery -D ci 0,1")).sent.map(({ lid, mad }) => [lid, mad[1]]), [[
      0xffff,
      0x81,
    ], [9, 0x21]]);
  });

  await test.step("an M_Key is asked for by the timeout, and keys are hidden", async () => {
    const locked = await ours("smpquery pi 8");
    assert.equal(locked.status, 255);
    assert.match(locked.stderr, /M_Key/);
    assert.equal((await ours("smpquery -y x ni 8", `${M_KEY}\n`)).status, 0);
    assert.equal((await ours(`smpdump --strict -y ${M_KEY} 8 17`)).status, 0);
    assert.equal((await ours("smpdump --strict 8 17")).status, 1);
    for (
      const line of ["smpquery pi 3", "smpquery pi 3 --json", "ibportstate 3 1", "ibportstate 3 1 --json"]
    ) {
      assert.doesNotMatch((await ours(line)).stdout, /1122334455667788/, line);
      assert.match((await ours(`${line} -K`)).stdout, /0x1122334455667788/, line);
    }
    assert.equal((await json("ibccquery ck 2")).fields.key, undefined);
    assert.equal((await json("saquery SMIR")).records[0].smKey, undefined);
  });

  await test.step("odd descriptions print whole and harmless, and the name map applies", async () => {
    for (const line of ["smpquery nd 3", "smpdump -s 3 16", "saquery -O 4", "saquery -m"]) {
      const { stdout } = await ours(line);
      assert.match(stdout, /a "b" {2}\[2J.x{53}/, line);
      assert.doesNotMatch(stdout, /[^\P{Cc}\n\t]/u, line);
    }
    assert.equal((await json("smpquery nd 3")).description, `a "b" \x1b[2J\ufffd${"x".repeat(53)}`);
    const mapped = (line: string) => ours(`${line} --node-name-map ${NAMES}`);
    const { stdout, stderr } = await mapped("smpquery nd 2");
    assert.match(stdout, /\.rack#3 leaf\n/);
    assert.match(stderr, /line 4/);
    assert.equal((await mapped("saquery -O 3")).stdout, "knoten-b (Süd)\n");
    assert.equal((await mapped("saquery -L 'knoten-b (Süd)'")).stdout, "3\n");
    assert.match((await mapped("saquery -m 0xc000")).stdout, /\(knoten-b \(Süd\)\)/);
  });

  await test.step("JSON", async () => {
    assert.equal((await json("ibccquery ct 3")).entries.length, 131);
    assert.equal((await json("ibccquery cl 2")).events.length, 11);
    assert.equal((await json("ibccconfig cs 3 1 4 150 1 2 3")).serviceLevels[0].timer, 150);
    assert.equal((await json("vendstat -N 2")).psid, "MT_0000000063");
    assert.equal((await json("saquery -m")).records[1].name, "host-1");
  });

  await test.step("a subnet manager that is silent, or refuses", async () => {
    machine.answer = () => undefined;
    assert.equal((await machine.assertSameAsClassic(["saquery"])).ours.status, 110);
    machine.answer = ({ mad }) => responseTo(mad, 56, 0x700);
    assert.equal((await machine.assertSameAsClassic(["saquery", "-c"])).ours.status, 5);
  });

  await test.step("a table of 5,000 nodes", async () => {
    machine.answer = ({ mad }) => table(mad, 0x11, 5000);
    assert.equal(
      (await machine.assertSameAsClassic(["saquery"])).ours.stdout.match(/^NodeRecord/gm)!.length,
      5000,
    );
  });

  await test.step("ibsysstat reads a reply of many packets", async () => {
    const text = "cpu 0: model  Some CPU MHZ  2000.000\n".repeat(100);
    machine.answer = ({ mad }) => responseTo(mad, 40, 0, ascii(text + "\0"));
    const { ours, theirs } = await machine.assertSameAsClassic(words("ibsysstat -o 0x2c9 2 cpu"));
    for (const { sent } of theirs) assert.deepEqual(ours.sent.map(gist), sent.map(gist));
    assert.deepEqual((await json("ibsysstat 2 cpu")).cpus[99], { cpu: 0, model: "Some CPU", mhz: 2000 });
  });

  for (const [name, [program, ...build]] of BUILDS) {
    await test.step(`ibping counts losses, and gives its totals when interrupted (${name})`, async () => {
      let pings = 0;
      // The first ping and its two repeats are lost.
      machine.answer = ({ mad }) => ++pings > 3 ? responseTo(mad, 40, 0, ascii("far\x1b")) : undefined;
      const args = [...build, "ibping", "-f", "--json", "--strict", "2"];
      const child = new Deno.Command(program, { args, env: machine.env, stdout: "piped", stderr: "null" })
        .spawn();
      await until("some pings", () => pings > 20);
      child.kill("SIGINT");
      const { code, stdout } = await child.output(),
        { host, transmitted, received } = JSON.parse(new TextDecoder().decode(stdout));
      assert.deepEqual([code, host], [1, "far\x1b"]);
      assert.ok(received > 10 && [1, 2].includes(transmitted - received));
    });
  }
});

Deno.test("queries on a fabric file", async () => {
  const saved = (line: string) => ibtool([...words(line), "--fabric", `${ROOT}/fixtures/clean.topo`]);
  assert.match((await saved("ibstat")).stdout, /Firmware version: not captured\n.*\n\tNode GUID: 0x0+a00/);
  assert.match((await saved("ibstatus")).stdout, /base lid:\t 0x1\n\tsm lid:\t\t unknown/);
  assert.equal((await saved("ibaddr -G 0xb11")).stdout, "GID fe80::b11 LID start 0x2 end 0x2\n");
  assert.match((await saved("smpquery nd 2")).stdout, /node-a HCA-1/);
  assert.equal((await saved("smpdump -s 1 16")).stdout, "leaf-1\n");
  assert.equal((await saved("saquery -L 'node-a HCA-1'")).stdout, "2\n");
  assert.match((await saved("ibportstate 1 1")).stdout, /Peer PortInfo:.*Lid:\.+2\n/s);
  for (
    const line of [
      "smpquery sl2vl 1",
      "smpdump 1 0x17",
      "sminfo",
      "ibccquery ci 1",
      "vendstat -i 1",
      "ibping 2",
      "ibsysstat 2",
    ]
  ) {
    const { status, stderr } = await saved(line);
    assert.notEqual(status, 0, line);
    assert.match(stderr, /not captured/, line);
  }
});
