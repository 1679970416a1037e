import { bytesToHex } from "../../base/text.ts";
import { jsonText } from "../../cli/core/output.ts";
import { ATTRIBUTES } from "../../mad/attributes/registry.ts";
import { DecodedMad } from "../../mad/trace/decode.ts";
import { umadText } from "../../mad/trace/umad_dump.ts";
import { assert } from "../lab/assert.ts";
import { FaultInjector } from "../lab/faults.ts";
import { BINARY, ibtool, mustRun, run, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";

const KEY = "1122334455667788";

/** Sends one of everything with a key in it, and a table of many segments. */
const SCRIPT = `
  import * as ib from "@ibtool/ibtool";
  const key = 0x${KEY}n;
  using session = await ib.Session.open({ mKey: key, smKey: key, vendorKey: key });
  const { sm, sa, pm } = session;
  await sm.set(ib.PortInfo, "0,1", { mKey: key, hoqLife: 11 }, { port: 3 });
  await sm.tryGet(ib.SmInfo, session.port.smLid);
  await sm.trap(ib.genericNotice(256, { lid: 9, attributeId: 0x15, mKey: key }));
  await sm.trap(ib.genericNotice(257, { lid1: 3, lid2: 4, key: 0x8001, sl: 5, qp1: 6, qp2: 7, gid2: "fe80::9" }));
  await sa.set(ib.ServiceRecord, { serviceId: 1n, gid: session.gid, key: ib.ServiceRecord.fields.key.parse("${KEY}") });
  await sa.get(ib.PathRecord, { slid: session.port.lid, dlid: session.port.lid, qosClass: 5, trafficClass: 9 });
  await session.cr.read([1], 0xf0014);
  await pm.counters({ lid: session.port.lid, port: 1, sl: 2 });
  console.log(String((await sa.getTable(ib.NodeRecord)).length));`;

Deno.test("tshark reads the capture, and keys appear only when asked for", async () => {
  using scratch = new Scratch();
  const pcap = `${scratch.path}/wire.pcap`, script = scratch.write("script.ts", SCRIPT);
  const traced = (...more) =>
    run([...BINARY, "run", "--write", "--fabric", "sample", "--trace", "--pcap", pcap, ...more, script]);
  for (const more of [[], ["--json"]]) {
    const { status, stderr } = await traced(...more);
    assert.equal(status, 0, stderr.slice(-300));
    assert.ok(!(stderr + bytesToHex(Deno.readFileSync(pcap))).includes(KEY));
  }
  const { stdout, stderr } = await traced("--show_keys");
  assert.ok(stderr.includes(`M_Key:${".".repeat(27)}0x${KEY}`));
  const [, ...rows] = (await mustRun(["tshark", "-r", pcap, "-T", "pdml"])).split("<packet>");
  const packets = rows.map((row) =>
    Object.fromEntries(
      [...row.matchAll(/name="infiniband\.([\w.]+)".*? show="(.*?)"/g)].map((m) => m.slice(1)),
    )
  );
  assert.ok(!rows.some((row) => row.includes("_ws.malformed")));
  const sees = (wanted) =>
    assert.ok(
      packets.some((packet) =>
        Object.entries(wanted).every(([name, value]) => Number(packet[name]) === value)
      ),
      `no packet has ${JSON.stringify(wanted)}`,
    );
  sees({
    "lrh.vl": 15,
    "mad.method": 2,
    "mad.attributemodifier": 3,
    "portinfo.hoqlife": 11,
    "portinfo.portstate": 0,
  });
  sees({ "mad.method": 5, "notice.trapnumberdeviceid": 256, "trap.lidaddr": 9, "trap.attributeid": 0x15 });
  sees({
    "notice.trapnumberdeviceid": 257,
    "trap.lidaddr2": 4,
    "trap.key": 0x8001,
    "trap.sl": 5,
    "trap.qp2": 7,
  });
  sees({ "mad.method": 1, "pathrecord.tclass": 9, "sa.componentmask": 0x4430, "deth.q_key": 0x80010000 });
  sees({ "mad.mgmtclass": 4, "lrh.sl": 2, "bth.destqp": 1, "portcounters.portselect": 1 });
  sees({
    "mad.method": 0x92,
    "rmpp.rmppflags": 5,
    "rmpp.segmentnumber": Math.ceil(Number(stdout) * 112 / 200),
  });
});

Deno.test("a trace shows retries and round-trip times, and leaves the output alone", async () => {
  const line = ["mad", "get", "-D", "NodeInfo", "0,1", "--fabric", "sample"];
  const losingOne = (transport) => new FaultInjector(transport, { drop: (_, index) => index === 0 });
  const { stdout, stderr } = await ibtool([...line, "--trace"], losingOne);
  assert.equal(stdout, (await ibtool(line)).stdout);
  assert.deepEqual(stderr.split("\n").filter((text) => / ms #/.test(text)).map((text) => text.trim()), [
    "0.000 ms #1 sent to directed route 0,1: SubnGet(NodeInfo)",
    "1000.000 ms #1 timeout, after 1000.000 ms: SubnGet(NodeInfo)",
    "1000.000 ms #1 sent to directed route 0,1, retry 1: SubnGet(NodeInfo)",
    "1000.100 ms #1 received from directed route 0,1, retry 1, after 0.100 ms: SubnGetResp(NodeInfo)",
  ]);
  assert.match(
    (await ibtool([...line, "-d"], losingOne)).stderr,
    /umad_dump: agent id 0 status 6e timeout 1000\n/,
  );
});

Deno.test("a capture that runs out of room ends on a whole record, and the command goes on", async () => {
  using scratch = new Scratch();
  const limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 2; exec "$@"', "bash", ...BINARY];
  const { status, stderr } = await run([...limited, "iblinkinfo", "--fabric", "sample", "--pcap", "x.pcap"], {
    cwd: scratch.path,
  });
  assert.equal(status, 0);
  assert.match(stderr, /the capture in x\.pcap ends early/);
  assert.equal(Deno.statSync(`${scratch.path}/x.pcap`).size, 24 + 6 * 322);
});

Deno.test("umad_dump is libibumad's own text, but for the flow label's byte order", async () => {
  using scratch = new Scratch();
  const source = scratch.write(
    "dump.c",
    `#include <infiniband/umad.h>
     int main(void) {
       ib_user_mad_t umad = { .agent_id = 1, .status = 110, .timeout_ms = 200, .addr = { .grh_present = 1,
         .gid_index = 3, .hop_limit = 64, .traffic_class = 9, .gid = { 1, 2 }, .flow_label = htobe32(0x12345), .pkey_index = 21 } };
       umad_set_addr(&umad, 17, 1, 12, 0x80010000);
       umad_dump(&umad);
     }`,
  );
  await mustRun(["gcc", source, "-libumad", "-o", `${scratch.path}/dump`]);
  const theirs = (await run([`${scratch.path}/dump`])).stderr.replace(/\[\d+\]/g, `[${Deno.pid}]`);
  const gid = Uint8Array.of(1, 2, ...new Uint8Array(14));
  const global = { gid, gidIndex: 3, hopLimit: 64, trafficClass: 9, flowLabel: 0x12345 };
  const address = { lid: 17, qp: 1, sl: 12, qkey: 0x80010000, pkeyIndex: 21, global };
  assert.equal(
    umadText({ agent: 1, status: 110, timeoutMs: 200, address }),
    theirs.replace("0x45230100", "0x12345"),
  );
});

Deno.test("decode-mad reads hex however it is laid out", async () => {
  using scratch = new Scratch();
  const mad = new Uint8Array(256);
  mad.set([1, 1, 1, 0x81]);
  mad.set([0, 0x10], 16);
  mad.set(new TextEncoder().encode("ab cd ef 12 node\x1b[2J"), 64);
  const plain = bytesToHex(mad),
    rows = plain.match(/.{32}/g),
    offset = (row, width) => (16 * row).toString(16).padStart(width, "0");
  const expected = await ibtool(["decode-mad", plain]);
  assert.match(expected.stdout, /^SubnGetResp\(NodeDescription\)\n.*NodeDesc:\.+ab cd ef 12 node \[2J\n$/s);
  const layouts = [
    "\ufeff" + rows.join("\r\n").toUpperCase(),
    plain.replace(/../g, "0x$&, "),
    rows.map((row, at) => `${offset(at, 8)}: ${row.match(/.{4}/g).join(" ")}  ab cd ef 12 node`).join("\n"),
    rows.map((row, at) => `${offset(at, 4)}  ${row.match(/../g).join(" ")}   ab cd ef 12 node`).join("\n"),
    rows.slice(0, 7).map((row, at) =>
      `${offset(at, 8)}  ${row.replace(/../g, "$& ").replace(/.{24}/, "$& ")} |ab cd|\n`
    )
      .join("") + "*\n00000100\n",
  ];
  for (const text of layouts) {
    assert.deepEqual(await ibtool(["decode-mad", scratch.write("mad.hex", text)]), expected, text);
  }
  for (
    const [text, message] of [["0101", /at least 24 bytes/], ["010", /odd number/], [
      "01 zz",
      /line 1 is not/,
    ]]
  ) {
    assert.match((await ibtool(["decode-mad", scratch.write("mad.hex", text)])).stderr, message);
  }
});

Deno.test("any bytes of any length decode, as every attribute", () => {
  const random = new Random(4);
  for (const attribute of ATTRIBUTES) {
    for (const method of [0x01, 0x81, 0x92]) {
      const mad = random.bytes(24 + random.below(400));
      mad.set([1, attribute.class.id, 1, method]);
      mad.set([attribute.id >> 8, attribute.id], 16);
      const decoded = new DecodedMad(mad);
      assert.doesNotMatch(
        decoded.summary + decoded.text() + jsonText(decoded.json()),
        /NaN|[^\P{Cc}\n\t]/u,
      );
    }
  }
});
