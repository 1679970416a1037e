// Our requests and our decoding, against what mstflint sent and printed for the same images; and what goes on the wire.
import { bytesToHex, hexToBytes } from "../../base/text.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { decodeSnapshot } from "../../fabric/files/snapshot/reader.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { portPhysicalJson } from "../../fabric/physical/json.ts";
import { PhysicalLayer } from "../../fabric/physical/layer.ts";
import { parseVendorKeys } from "../../fabric/physical/vendor_keys.ts";
import { routesAdaptively } from "../../fabric/routing/adaptive_routing.ts";
import { storedFirmware } from "../../fabric/sources/firmware.ts";
import { anonymize, disguiseBy } from "../../fabric/sources/sweep/anonymize.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { AccessRegister, GeneralInfo, VENDOR_SPECIFIC } from "../../mad/vendor/mellanox/attributes.ts";
import * as registers from "../../mad/vendor/mellanox/registers.ts";
import { RequestPacker } from "../../mad/wire/packet.ts";
import { lidRoute } from "../../mad/wire/route.ts";
import { assert } from "../lab/assert.ts";
import { FabricBuilder } from "../lab/fabrics.ts";
import { healthyCapture, nodeOf, portOf, twoLevels } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Random } from "../lab/random.ts";
import { equippedCapture, images, isRegisterRequest, live } from "../lab/registers.ts";

const CONFIRMED = JSON.parse(Deno.readTextFileSync(`${ROOT}/fixtures/physical/confirmed.json`));
const small = () => twoLevels(2, 1, 3);
const registerId = ({ mad }) => mad[22] << 8 | mad[23];

/** A switch that holds the fixture's images. */
function imaged() {
  const fabric = new FabricBuilder(),
    first = fabric.add("Ca", "host1", 1),
    node = fabric.add("Switch", "switch", 4);
  ["4xNDR", "4xNDR", "2xHDR", "4xNDR"].forEach((link, at) =>
    fabric.cable(at ? fabric.add("Ca", `host${at + 1}`, 1) : first, 1, node, at + 1, link)
  );
  const capture = healthyCapture(fabric), owner = nodeOf(capture, "switch");
  for (const { id, index, page, bytes } of images()) {
    if (id === GeneralInfo.id) {
      capture.attributes.set(
        owner,
        GeneralInfo,
        {},
        Uint8Array.from({ length: 144 }, (_, at) => bytes[at] ?? 0),
      );
    } else {capture.attributes.set(
        owner,
        AccessRegister,
        { modifier: id, port: index, page },
        AccessRegister.encode({ data: bytes.slice(0, 220) }),
      );}
  }
  return { capture, owner, layer: new PhysicalLayer(capture) };
}

Deno.test("each of our requests is, byte for byte, one that mstflint sent", () => {
  const packer = new RequestPacker();
  const indexes = { MTMP: 33, MFSM: 14 };
  for (const register of registers.REGISTERS) {
    const data = register.request(indexes[register.name] ?? (register.id < 0x9000 ? 7 : 0));
    const mad = packer.pack(
      { attribute: AccessRegister, route: lidRoute(1), modifier: register.id, data },
      0,
      {},
      1,
    );
    assert(CONFIRMED.requests.includes(bytesToHex(mad).replace(/(00)+$/, "")), register.name);
  }
});

Deno.test("modules, rates and histograms decode as mstlink printed them", () => {
  const { owner, layer } = imaged();
  const numbers = (text) => text.match(/-?\d+(\.\d+)?(E-\d+)?/g).map(Number);
  const assertNear = (ours, text, what) => {
    const theirs = numbers(text);
    assert.equal(ours.length, theirs.length, what);
    ours.forEach((value, at) =>
      assert(Math.abs(value - theirs[at]) < 0.006, `${what}: ${ours} against ${text}`)
    );
  };
  const rates = (text) => numbers(text).map((rate) => rate < 1e-250 ? 0 : rate);
  for (const [number, theirs] of Object.entries(CONFIRMED.mstlink)) {
    const { module, ber, speed, fec, histogram, troubleshooting } = layer.port(owner.ports[number]);
    // mstlink takes the spaces out of a name.
    assert.deepEqual(
      [
        module.vendor.replace(" ", ""),
        module.part,
        module.serial,
        module.revision,
        module.form,
        module.firmware ?? "N/A",
      ],
      ["Vendor Name", "Vendor Part Number", "Vendor Serial Number", "Rev", "Identifier", "FW Version"].map((
        key,
      ) => theirs[key]),
    );
    assert.equal(module.length ?? 0, Number(theirs["Transfer Distance [m]"]));
    assert.equal(module.wavelength ?? 0, Number(theirs["Wavelength [nm]"]) || 0);
    assert.equal(module.state === "ready", theirs["Module State"] === "Ready state");
    assert.match(
      theirs["Cable Type"],
      {
        transceiver: /^Optical Module/,
        "active optical cable": /^Active cable/,
        "passive copper cable": /^Passive copper/,
      }[module.kind],
    );
    assert.equal(`IB-${speed}`, theirs.Speed);
    assert.equal(fec.name.includes("PLR"), theirs.FEC.includes("PLR"));
    assert.equal(parseInt(fec.name.slice(3)), parseInt(theirs.FEC.split("(")[1]));
    assert.equal(troubleshooting?.code ?? 0, Number(theirs["Status Opcode"]));
    assert.equal(troubleshooting?.message ?? "No issue was observed", theirs.Recommendation);
    assert.deepEqual(
      [ber.raw, ber.effective, ber.symbol, ...ber.rawByLane],
      ["Raw Physical BER", "Effective Physical BER", "Symbol BER", "Raw Physical BER Per Lane"].flatMap((
        key,
      ) => rates(theirs[key])),
    );
    assert.deepEqual(
      [ber.seconds / 60, ber.effectiveErrors, ber.symbolErrors].map(Number),
      ["Time Since Last Clear [Min]", "Effective Physical Errors", "Symbol Errors"].map((key) =>
        Number(theirs[key])
      ),
    );
    const bins = histogram.map(({ least, most, blocks }) =>
      `[${least === most ? least : `${least}:${most}`}]${blocks}`
    );
    assert.equal(bins.join(" "), theirs.Histogram);
    if (module.kind === "passive copper cable") {
      assert.deepEqual([module.lanes, module.limits, module.temperature], [[], {}, undefined]);
      continue;
    }
    const withLimits = (quantity) =>
      [
        module[quantity] ?? module.lanes.map((lane) => lane[quantity]),
        module.limits[quantity].low,
        module.limits[quantity].high,
      ].flat();
    const keys = {
      temperature: "Temperature [C]",
      txBias: "Bias Current [mA]",
      rxPower: "Rx Power Current [dBm]",
      txPower: "Tx Power Current [dBm]",
    };
    for (const [quantity, key] of Object.entries(keys)) {
      assertNear(withLimits(quantity), theirs[key].replace("..", " "), key);
    }
    assertNear(
      withLimits("voltage").map((volts) => 1000 * volts),
      theirs["Voltage [mV]"].replace("..", " "),
      "voltage",
    );
  }
});

Deno.test("switch health and the last link down decode as mstreg printed them", () => {
  const { owner, layer } = imaged(), health = layer.health(owner), { mstreg } = CONFIRMED;
  const word = (register, field) => Number(mstreg[register][field] ?? 0);
  const text = (register, ...fields) =>
    new TextDecoder().decode(hexToBytes(fields.map((field) => mstreg[register][field].slice(2)).join("")))
      .replaceAll("\0", "");
  const words = (name, first, count) => Array.from({ length: count }, (_, at) => `${name}[${first + at}]`);
  const degrees = (register, field) => (word(register, field) << 16 >> 16) / 8;
  assert.deepEqual(health, {
    product: text("MSGI", ...words("product_name", 0, 4)),
    part: text("MSGI", ...words("part_number", 0, 3)),
    revision: text("MSGI", "revision"),
    serial: text("MSGI", ...words("serial_number", 0, 3)),
    uptimeSeconds: word("MGIR", "uptime"),
    sensors: [[0, "asic"], [2, "inlet"], [33, "outlet"]].map(([index, name]) => ({
      index,
      name,
      temperature: degrees(`MTMP ${index}`, "temperature"),
      peak: degrees(`MTMP ${index}`, "max_temperature"),
      limit: degrees(`MTMP ${index}`, "temperature_threshold_hi"),
    })),
    fans: [[1], [2, "too slow"], [14, "too fast"]].map(([index, alarm]) => ({
      index,
      rpm: word(`MFSM ${index}`, "rpm"),
      alarm,
    })),
    supplies: [0, 1].map((index) => ({
      index,
      readsAsSound: true,
      watts: word("MSPS", `psu${index}[2]`) & 0xffff,
      part: text("MSPS", ...words(`psu${index}`, 12, 2)),
      serial: text("MSPS", ...words(`psu${index}`, 4, 3)),
    })),
  });
  assert.deepEqual(mstreg.FORE, { fan_under_limit: "0x4", fan_over_limit_msb: "0x10" });
  assert.deepEqual([word("MGIR", "technology"), layer.port(owner.ports[1]).chipNanometres], [4, 7]);
  const bits = BigInt(mstreg.PPCNT.phy_received_bits_high) << 32n |
    BigInt(mstreg.PPCNT.phy_received_bits_low);
  assert.equal(layer.port(owner.ports[2]).ber.receivedBits, bits);
  const codes = (local) =>
    ["down_blame", "down_intent", "local_reason_opcode", "remote_reason_opcode"].map((field) =>
      word(`PDDR page 6 of local port ${local}`, field)
    );
  assert.deepEqual([codes(7), layer.port(owner.ports[2]).lastDown], [[1, 2, 2, 21], {
    reason: "a high bit error rate",
    remoteReason: "the far end starting to train",
    blame: "local",
    wasIntended: false,
  }]);
  assert.deepEqual([codes(1), layer.port(owner.ports[3]).lastDown], [[2, 1, 33, 22], {
    reason: "the far end being disabled",
    remoteReason: "a management command",
    blame: "remote",
    wasIntended: true,
  }]);
});

Deno.test("no reading command sends a Set, a clear bit, or anything but an index in a register", async () => {
  using scratch = new Scratch();
  // The bits of the first two words that may be set, by register: its indexes, and PDDR's unit of power.
  const port = 0xff_0000_0000_0000n;
  const allowed = new Map([
    [0x500a, port],
    [0x5002, port],
    [0x503e, port],
    [0x5031, port | 0x2000_0007n],
    [0x5008, port | 0x37_0000_0000n],
    [0x900a, 0x3f_0000_0000n],
    [0x9003, 0x0fn << 56n],
    ...[0x9020, 0x9021, 0x9009, 0x9001, 0x9007, 0x900d].map((id) => [id, 0n]),
  ]);
  const seen = new Set();
  for (
    const line of [
      "check",
      "check --physical",
      "cables",
      "cables leaf-1",
      "cables leaf-1/13",
      "cables --serial X003",
      "ibtracert 1 2",
      `snapshot --physical ${scratch.path}/s`,
      `report --physical ${scratch.path}/r.html`,
    ]
  ) {
    const { sent, stderr } = await live(await readCapture("sample"), line.split(" "));
    assert.doesNotMatch(stderr, /internal error|no answer/, line);
    assert(line.startsWith("ibtracert") || sent.some(isRegisterRequest), line);
    assert.deepEqual(sent.filter(({ mad }) => mad[3] !== 1 && mad[3] !== 0x12), [], line);
    for (const request of sent.filter(isRegisterRequest)) {
      const words = new DataView(request.mad.buffer).getBigUint64(36);
      seen.add(registerId(request));
      assert.equal(words & ~allowed.get(registerId(request)), 0n, `${line}: ${bytesToHex(request.mad)}`);
      assert(![...request.mad.subarray(32, 36), ...request.mad.subarray(44)].some(Boolean), line);
    }
  }
  assert.equal(seen.size, allowed.size);
});

Deno.test("a node is asked one register at a time, and many nodes at once", async () => {
  const { sent, status } = await live(equippedCapture(small()), ["check", "--physical"], {
    delay: (request) => isRegisterRequest(request) ? 2 : undefined,
  });
  const requests = sent.filter(isRegisterRequest);
  assert.equal(status, 0);
  for (const own of Map.groupBy(requests, ({ to }) => to.lid).values()) {
    own.slice(1).forEach(({ at }, index) =>
      assert(at >= own[index].at + 2 - 1e-6, `LID ${own[0].to.lid} at ${at}`)
    );
  }
  assert(requests.some(({ at }, index) => index && at - requests[index - 1].at < 1));
});

Deno.test("only devices whose mask offers registers are asked, and the others are not supported, once", async () => {
  const fabric = small();
  fabric.cable(fabric.add("Ca", "other", 1, { vendorId: 0x1175, deviceId: 0x7322 }), 1, fabric.nodes[2], 9);
  const capture = equippedCapture(fabric), old = nodeOf(capture, "leaf1");
  capture.attributes.set(old, GeneralInfo, {}, GeneralInfo.encode({ capabilityMask: [~(1 << 20) >>> 0] }));
  const { sent, status, stdout } = await live(capture, ["check", "--physical", "--strict"]);
  assert.equal(status, 0, stdout);
  assert.deepEqual(stdout.match(/not supported.*/g), ['not supported by 2 nodes ("leaf1", "other").']);
  assert(!sent.some((request) => isRegisterRequest(request) && request.to.lid === old.lid));
  assert(
    !sent.some(({ mad, to }) => mad[1] === VENDOR_SPECIFIC.id && to.lid === portOf(capture, "other").lid),
  );
});

Deno.test("a model that ignores registers costs three scouts, and a node that falls silent two requests", async () => {
  const capture = equippedCapture(twoLevels(2, 1, 8)), leaf = nodeOf(capture, "leaf1");
  const isHost = (lid) => !capture.topology.lidOwners.get(lid)[0].node.isSwitch;
  const drop = (request) =>
    isRegisterRequest(request) &&
    (isHost(request.to.lid) || (request.to.lid === leaf.lid && registerId(request) !== 0x9020));
  const { sent, status, stdout } = await live(capture, ["check", "--physical", "--strict"], { drop });
  const lost = sent.filter(drop),
    distinct = (list) => new Set(list.map(({ mad, to }) => to.lid + bytesToHex(mad.subarray(16)))).size;
  assert.equal(distinct(lost.filter(({ to }) => isHost(to.lid))), 3);
  assert.equal(distinct(lost.filter(({ to }) => !isHost(to.lid))), 2);
  assert.equal(status, 1);
  assert.match(
    stdout,
    /Checked in part: ber, optics: no answer came from 17 nodes[^]*hardware: no answer came from 1 node \("leaf1"\)[^]*No faults/,
  );
});

Deno.test("lost, late and busy replies change nothing", async () => {
  const clean = await live(await readCapture("sample"), ["cables", "--csv"]);
  const rough = await live(await readCapture("sample"), ["cables", "--csv"], {
    seed: 5,
    loss: 0.01,
    busy: 0.05,
    reorder: 0.2,
  });
  assert.equal(rough.stdout, clean.stdout);
  assert.equal(clean.stdout, (await ibtool(["cables", "--csv", "--fabric", "sample"])).stdout);
});

Deno.test("vendor keys come from a flag, or by GUID from a file, and never reach the output", async () => {
  using scratch = new Scratch();
  const capture = equippedCapture(small());
  const keyOf = (lid) => 0x5ec2e7000n + BigInt(lid);
  const guarded = (wanted) => ({
    drop: ({ mad, to }) =>
      mad[1] === VENDOR_SPECIFIC.id && new DataView(mad.buffer).getBigUint64(24) !== wanted(to.lid),
  });
  const lines = capture.topology.endPorts.map(({ guid, lid }) =>
    `0x${guid.toString(16)} 0x${keyOf(lid).toString(16)}`
  );
  const file = scratch.write("guid2vs_key", `\ufeff# keys\r\n${lines.join("\r\n\r\n")}`);
  const locked = await live(capture, ["check", "--only", "ber"], guarded(keyOf));
  assert.equal(locked.status, 3);
  assert.match(locked.stdout, /Could not run: ber: no node answered; .*--vendor-key/);
  const opened = await live(capture, [
    "check",
    "--physical",
    "--strict",
    "--trace",
    "--vendor-key-file",
    file,
  ], guarded(keyOf));
  assert.equal(opened.status, 0);
  assert.doesNotMatch(opened.stdout + opened.stderr, /5ec2e7|Could not run: ber/);
  assert.equal(
    (await live(capture, ["cables", "--strict", "--vendor-key", "9"], guarded(() => 9n))).status,
    0,
  );
  assert.throws(
    () => parseVendorKeys("0x1 0x2\n0x3 secret\n", "keys"),
    (error) => /line 2/.test(error.message) && !/secret/.test(error.message),
  );
  const missing = await live(capture, ["cables", "--vendor-key-file", `${scratch.path}/none`]);
  assert.deepEqual([missing.status, missing.sent.length], [1, 0]);
});

Deno.test("a snapshot keeps the registers, and replays only the requests that were made", async () => {
  using scratch = new Scratch();
  const file = `${scratch.path}/snapshot`, sample = await readCapture("sample");
  assert.equal((await live(sample, ["snapshot", "--physical", "--strict", file])).status, 0);
  const saved = await readCapture(file);
  const told = (capture) => {
    const layer = new PhysicalLayer(capture),
      nodes = sample.topology.nodes.map(({ guid }) => capture.topology.node(guid));
    return nodes.map((
      node,
    ) => [
      layer.health(node),
      routesAdaptively(layer.capture, node),
      node.externalPorts.map((port) => portPhysicalJson(layer.port(port), new NameMap())),
    ]);
  };
  assert.deepEqual(told(saved), told(sample));
  assert.deepEqual(saved.parts, sample.parts);
  using mad = new MadClient(new FabricModel(saved));
  const request = {
    attribute: AccessRegister,
    route: lidRoute(1),
    modifier: 0x5008,
    data: registers.PhysicalStatistics.request(1),
  };
  assert((await mad.tryGetBytes(request)).ok);
  const secondBlock = AccessRegister.encode({ block: 1 }, request.data.slice());
  assert.equal((await mad.tryGetBytes({ ...request, data: secondBlock })).error.kind, "not-captured");
});

Deno.test("a GeneralInfo that was saved without its mask gives a firmware version, and says nothing of registers", async () => {
  const earlier = await readCapture(`${ROOT}/fixtures/sample-v1.snapshot`), { attributes } = earlier;
  for (const node of earlier.topology.nodes) {
    attributes.set(node, GeneralInfo, {}, attributes.get(node, GeneralInfo).slice(0, 128));
  }
  const again = await decodeSnapshot(await encodeSnapshot(earlier), "again"), leaf = nodeOf(again, "leaf-1");
  assert.equal(storedFirmware(again, leaf).version, "27.2012.1010");
  assert.equal(new PhysicalLayer(again).port(leaf.ports[1]).moduleLack, "not read");
});

Deno.test("anonymizing replaces serial numbers, drops the bytes that we do not know, and keeps the rest", async () => {
  const { capture, owner, layer } = imaged();
  const hidden = anonymize(capture, disguiseBy(Uint8Array.of(1)));
  const text = await new Response(
    new Blob([await encodeSnapshot(hidden)]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).text();
  const mac = CONFIRMED.mstreg.MGIR.manufacturing_base_mac_31_0.slice(2);
  const secrets = [
    "AO2401X00017",
    "AO1907Y00342",
    "AC2312Z00005",
    "SW2401T00042",
    "PS2401T000P1",
    "PS2401T000P2",
  ];
  for (const digits of [mac, ...secrets.map((serial) => bytesToHex(new TextEncoder().encode(serial)))]) {
    assert(
      images().some(({ bytes }) => bytesToHex(bytes).includes(digits)) && !text.includes(digits),
      digits,
    );
  }
  const twin = hidden.topology.nodes[capture.topology.nodes.indexOf(owner)],
    after = new PhysicalLayer(hidden);
  const serials = [1, 2, 3].map((number) => after.port(twin.ports[number]).module.serial);
  assert(/^SN[0-9A-F]{10}$/.test(serials[0]) && serials[0] === serials[1] && serials[0] !== serials[2]);
  const rest = (own, node) =>
    JSON.stringify(
      [own.health(node), node.externalPorts.map(own.port)],
      (key, value) =>
        ["serial", "port"].includes(key) ? undefined : typeof value === "bigint" ? String(value) : value,
    );
  assert.equal(rest(after, twin), rest(layer, owner));
});

Deno.test("registers of random bytes break no command, and put nothing raw on a terminal", async () => {
  using scratch = new Scratch();
  for (let seed = 1; seed <= 4; seed++) {
    const random = new Random(seed), capture = equippedCapture(small());
    for (const node of capture.topology.nodes) {
      for (const { attribute, key, answer } of capture.attributes.answersOf(node)) {
        if (attribute.id === AccessRegister.id && key.modifier !== 0x500a) {
          answer.set(random.bytes(answer.length));
        }
      }
    }
    const file = scratch.write("random", await encodeSnapshot(capture));
    for (
      const line of [
        "check -v",
        "check --json",
        "cables",
        "cables --csv",
        "cables leaf0",
        "cables leaf0/17",
        "cables --json",
        `snapshot --anonymize ${file}2`,
      ]
    ) {
      const { status, stdout, stderr } = await ibtool([...line.split(" "), "--fabric", file]);
      assert(status <= 1 && !/internal error/.test(stderr), `${line}: ${stderr}`);
      assert.doesNotMatch(stdout.replaceAll("\n", ""), /\p{Cc}|NaN|undefined/u, line);
    }
  }
});
