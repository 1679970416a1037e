// The checks ber, optics and hardware; replaced cables; adaptive routing; and `cables`.
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { berField, setPortRegister } from "../../fabric/files/sample/equip.ts";
import { storeRegister } from "../../fabric/physical/stored_registers.ts";
import { encodeSnapshot } from "../../fabric/files/snapshot/writer.ts";
import { parseBerLimits } from "../../fabric/physical/ber_limits.ts";
import { PhysicalLayer } from "../../fabric/physical/layer.ts";
import { linkSummary } from "../../fabric/physical/text.ts";
import { NameMap } from "../../fabric/naming/name_map.ts";
import { PerformanceClassPortInfo, PortCounters } from "../../mad/attributes/counters.ts";
import { PortExtendedSpeedsCountersRsFec } from "../../mad/attributes/optional_counters.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { PortInfoExtended } from "../../mad/attributes/port_info_extended.ts";
import { LinearForwardingTable } from "../../mad/attributes/tables.ts";
import { AccessRegister, AdaptiveRoutingInfo } from "../../mad/vendor/mellanox/attributes.ts";
import * as R from "../../mad/vendor/mellanox/registers.ts";
import { assert } from "../lab/assert.ts";
import { diagnosisOf, healthyCapture, nodeOf, portOf, twoLevels, unplug } from "../lab/health.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { equippedCapture, isRegisterRequest, live } from "../lab/registers.ts";

const fabric = () => equippedCapture(twoLevels(2, 2, 4));
const kinds = (capture, settings) =>
  diagnosisOf(capture, settings).findings.map(({ severity, kind }) => `${severity} ${kind}`);
const only = (capture, settings) => {
  const { findings } = diagnosisOf(capture, settings);
  assert.equal(findings.length, 1, findings.map(({ title }) => title).join("\n"));
  return { ...findings[0], text: [...findings[0].evidence, findings[0].action].join("\n") };
};
/** Transceivers join port 17 of a leaf to a spine; port 3 has an active optical cable, and port 1 copper. */
const trunk = (capture) => portOf(capture, "leaf1", 17);
const linked = ({ topology }) => topology.links.flatMap(({ ends }) => ends);
const setBer = (capture, port, values) => setPortRegister(capture, port, R.PhysicalStatistics, values);
const setModule = (capture, port, values) => setPortRegister(capture, port, R.ModulePage, values);
const addErrors = ({ attributes }, { node, number }) =>
  PortCounters.encode({ symbolErrors: 999 }, attributes.get(node, PortCounters, { port: number }));
const setChips = (capture, technology, operation) => {
  for (const node of capture.topology.nodes) {
    storeRegister(capture.attributes, node, R.ChipInfo, { technology });
  }
  for (const port of linked(capture)) setPortRegister(capture, port, R.OperationPage, operation);
};
const isVendorSmp = ({ mad }) => mad[16] === 0xff && (mad[17] === 0x17 || mad[17] === 0x20);

Deno.test("a healthy fabric has no finding, and a routine check asks it nothing new", async () => {
  assert.deepEqual(kinds(fabric()), []);
  const { sent, stdout } = await live(fabric(), ["check", "--json"]);
  const { checked, scope, sound } = JSON.parse(stdout);
  assert(sound && !sent.some((request) => isRegisterRequest(request) || isVendorSmp(request)));
  assert(!checked.some((name) => ["ber", "optics", "hardware"].includes(name)));
  assert(scope.notLookedAt.includes("bit error rates, optics and switch hardware, which --physical reads"));
});

Deno.test("a routine check reads only the links that have a finding, and naming a check reads all", async () => {
  const capture = fabric(), hidden = portOf(capture, "leaf0", 3);
  addErrors(capture, trunk(capture));
  setBer(capture, hidden, { rawBer: berField(1, 4) });
  const routine = await live(capture, ["check", "--json"]), { findings, scope } = JSON.parse(routine.stdout);
  const asked = new Set(routine.sent.filter(isRegisterRequest).map(({ to }) => to.lid));
  assert.deepEqual(asked, new Set(trunk(capture).ends.map(({ lid }) => lid)));
  assert.deepEqual(findings.map(({ kind }) => kind), ["link-errors"]);
  assert.match(
    findings[0].evidence.join("\n"),
    /"leaf1" port 17: Sample SR4-HDR, serial SMP\w+[^]*"leaf1" port 17: raw BER/,
  );
  assert.equal(
    findings[0].measurements.filter(({ name, limit }) => name === "rawBer" && limit === 1e-5).length,
    2,
  );
  assert.match(scope.notLookedAt.join(), /which --physical reads, but for 1 link with a finding/);
  for (const flags of [["--physical"], ["--only", "ber"]]) {
    assert.match(
      (await live(capture, ["check", ...flags])).stdout,
      /\[ber\] The link between "leaf0" port 3/,
    );
  }
  for (const flags of [["--only", "errors"], ["--skip", "ber,optics"]]) {
    assert(!(await live(capture, ["check", ...flags])).sent.some(isRegisterRequest));
  }
});

Deno.test("a file without registers says so, and gives no verdict on them", async () => {
  const file = `${ROOT}/fixtures/sample-v1.snapshot`;
  assert.match(
    (await ibtool(["check", file])).stdout,
    /Not looked at: .*hardware, which --physical reads/,
  );
  const named = await ibtool(["check", file, "--only", "ber,optics,hardware"]);
  assert.equal(named.status, 3);
  assert.match(named.stdout, /Could not run: ber, optics, hardware: the file does not hold/);
  const listed = await ibtool(["cables", "--strict", "--fabric", file]);
  assert.deepEqual([listed.status, listed.stdout.split("\n").length], [1, 42]);
});

Deno.test("BER is judged by the limit for the chip, the speed, the FEC and the medium", () => {
  const verdict = (technology, speed, fec, number, values) => {
    const capture = fabric();
    setChips(capture, technology, { speed, fec });
    for (const port of linked(capture)) setBer(capture, port, { rawBer: berField(1, 14) });
    setBer(capture, portOf(capture, "leaf1", number), values);
    return kinds(capture).join();
  };
  const raw = (coefficient, exponent) => ({ rawBer: berField(coefficient, exponent) });
  const [NDR, HDR, EDR, COPPER, OPTICAL] = [0x80, 0x40, 0x20, 1, 3];
  assert.equal(verdict(4, NDR, 14, COPPER, raw(2, 6)), "warning high-ber");
  assert.equal(verdict(4, NDR, 14, OPTICAL, raw(2, 6)), "");
  assert.equal(verdict(4, NDR, 14, OPTICAL, raw(7, 6)), "advice ber-near-limit");
  assert.equal(verdict(4, NDR, 14, OPTICAL, { effectiveBer: berField(2, 12) }), "");
  assert.equal(verdict(4, NDR, 7, OPTICAL, { effectiveBer: berField(2, 12) }), "warning high-ber");
  assert.equal(verdict(4, NDR, 14, OPTICAL, { symbolBer: berField(2, 14) }), "warning high-ber");
  assert.equal(verdict(4, HDR, 13, OPTICAL, raw(2, 7)), "warning high-ber");
  assert.equal(verdict(3, HDR, 13, OPTICAL, raw(2, 7)), "");
  assert.equal(verdict(3, EDR, 2, COPPER, raw(2, 10)), "");
  assert.equal(verdict(4, EDR, 2, COPPER, raw(2, 10)), "warning high-ber");
});

Deno.test("a file's limits go before NVIDIA's, however it was typed", () => {
  const warnings = [], parse = (text) => parseBerLimits(text, "limits", (message) => warnings.push(message));
  const capture = fabric();
  setBer(capture, trunk(capture), { rawBer: berField(3, 5) });
  assert.deepEqual(
    kinds(capture, { berLimits: parse("Raw, HDR  16 nm FEC 13 optical = 1,0E-04 # ours\r\n") }),
    [],
  );
  assert.deepEqual(kinds(capture, { berLimits: parse("raw = 1e-4\nraw hdr = 1e-6\nraw NDR = 1") }), [
    "warning high-ber",
  ]);
  assert.deepEqual(warnings, []);
  assert.deepEqual(parse("raw\nHDR = 1e-5\nraw = 0\nraw QQQ = 1e-5\nraw HDR NDR = 1e-5\nraw = soon"), []);
  assert.equal(warnings.length, 6);
});

Deno.test("without a limit of its own, a port is held to the ceilings, and compared with its peers below them", () => {
  const capture = fabric();
  setChips(capture, 5, { speed: 0x100, fec: 11 });
  setBer(capture, trunk(capture), { rawBer: berField(1, 6) });
  assert.deepEqual(kinds(capture), []);
  for (const port of linked(capture)) setBer(capture, port, { rawBer: berField(1, 10) });
  setBer(capture, trunk(capture), { rawBer: berField(1, 6) });
  assert.deepEqual(kinds(capture), ["advice ber-near-limit"]);
  assert.match(only(capture).text, /raw BER 1e-6 \(limit 1e-5; the median of its 24 peers is 1e-10\)/);
  setBer(capture, trunk(capture), { rawBer: berField(2, 4) });
  setPortRegister(capture, trunk(capture), R.OperationPage, { fec: 5 });
  assert.deepEqual(kinds(capture), ["warning high-ber"]);
  assert.match(only(capture).text, /raw BER 2e-4 \(limit 1e-5\)/);
});

Deno.test("a short time, or a handful of errors, is no evidence", () => {
  for (const [seconds, values] of [[30, { rawBer: berField(1, 3) }], [200, { symbolBer: berField(5, 13) }]]) {
    const capture = fabric();
    setBer(capture, trunk(capture), {
      ...values,
      millisecondsSinceClear: BigInt(1000 * seconds),
      receivedBits: BigInt(seconds * 2e11),
    });
    const { findings, unchecked } = diagnosisOf(capture);
    assert.deepEqual(findings, []);
    assert.match(unchecked.find(({ check }) => check === "ber").reason, /too short a time/);
    setBer(capture, trunk(capture), {
      millisecondsSinceClear: 86_400_000n,
      receivedBits: BigInt(86_400 * 2e11),
    });
    assert.deepEqual(kinds(capture), ["warning high-ber"]);
  }
});

Deno.test("a chip of 28 nm has no symbol BER, and counts effective errors in its place", () => {
  const capture = fabric(), port = trunk(capture);
  storeRegister(capture.attributes, port.node, R.ChipInfo, { technology: 2 });
  setBer(capture, port, { symbolErrors: 7n, symbolBer: berField(1, 3) });
  const { ber } = new PhysicalLayer(capture).port(port);
  assert.deepEqual([ber.symbol, ber.symbolErrors, ber.effectiveErrors], [undefined, undefined, 7n]);
});

Deno.test("one link is one finding, which says what to suspect", () => {
  const DARK = { rxPower: [900, 900, 0, 900] }, BAD = { rawBer: berField(1, 4) };
  const cases = [
    ["receive-power", /Suspect the fibre, and not the transceivers/, (set, port) => set(port, DARK)],
    ["module-fault", /Suspect the transceiver in "spine0" port 3/, (set, port) => {
      set(port, DARK);
      set(port.peer, { txPower: [1200, 1200, 0, 1200] });
    }],
    ["receive-power", /or else the far transceiver, which does not report/, (set, port) => {
      set(port, DARK);
      set(port.peer, { monitors: 0x0b });
    }],
    [
      "receive-power",
      /too much light reaches "leaf1" port 17/,
      (set, port) => set(port, { rxPower: [900, 5000, 900, 900] }),
    ],
    ["receive-power", /Suspect the cable\./, (set, port) => set(port.node.ports[3], DARK)],
    [
      "module-temperature",
      /temperature is 85 °C \(limit 80\)[^]*transceiver in "leaf1" port 17/,
      (set, port) => set(port, { temperature: 85 * 256 }),
    ],
    ["module-fault", /supply is 2.80 V/, (set, port) => set(port, { voltage: 28_000 })],
    [
      "module-fault",
      /lane 0 laser bias is 11.0 mA/,
      (set, port) => set(port, { txBias: [5500, 3700, 3700, 3700] }),
    ],
    ["module-fault", /in its fault state/, (set, port) => set(port, { form: 8, state: 5 })],
    ["high-ber", /Suspect the path into "spine0" port 3/, (_, port, ber) => ber(port.peer, BAD)],
    [
      "high-ber",
      /Suspect the fibre, since both directions/,
      (_, port, ber) => port.ends.forEach((end) => ber(end, BAD)),
    ],
    ["ber-near-limit", /Suspect the fibre, and not[^]*lane 2 receive power is dark/, (set, port, ber) => {
      set(port, DARK);
      ber(port, { rawBer: berField(8, 6) });
    }],
    [
      "link-errors",
      /raw BER 1e-4 \(limit 1e-5\)[^]*lane 2 receive power is dark/,
      (set, port, ber, capture) => {
        set(port, DARK);
        ber(port, BAD);
        addErrors(capture, port.peer);
      },
    ],
  ];
  for (const [kind, pattern, plant] of cases) {
    const capture = fabric();
    plant(
      (port, values) => setModule(capture, port, values),
      trunk(capture),
      (port, values) => setBer(capture, port, values),
      capture,
    );
    const finding = only(capture);
    assert.deepEqual([finding.kind, finding.severity], [kind, "warning"]);
    assert.match(finding.text, pattern);
    assert.match(finding.text, /serial SMP/);
    assert.equal(finding.text.match(/Suspect/g).length, 1);
    assert.equal(
      new Set(finding.measurements.map(({ name, where }) => `${name} ${where.lid}`)).size,
      finding.measurements.length,
    );
  }
});

Deno.test("lanes that are dark by design are no fault", () => {
  const oneFibre = { rxPower: [900, 0, 0, 0], txPower: [1200, 0, 0, 0], txBias: [3700, 0, 0, 0] };
  const cases = {
    "four lanes on one fibre": (capture, port) =>
      port.ends.forEach((end) => setModule(capture, end, oneFibre)),
    "no monitor of the transmitter": (capture, port) =>
      setModule(capture, port, { monitors: 0, txPower: [0, 0, 0, 0] }),
    "a monitor that reads nothing": (capture, port) => setModule(capture, port, { rxPower: [0, 0, 0, 0] }),
    "a far end that uses two lanes": (capture, port) => {
      setPortRegister(capture, port.peer, R.LaneMapping, { width: 2 });
      setModule(capture, port, { rxPower: [900, 900, 0, 0] });
    },
    "the other half of a twin transceiver": (capture, port) => {
      const upper = (value) => [0, 0, 0, 0, value, value, value, value];
      setPortRegister(capture, port, R.LaneMapping, { txLanes: [7, 6, 5, 4] });
      setModule(capture, port, { form: 8, rxPower: upper(900), txPower: upper(1200), txBias: upper(3700) });
    },
    "a host that is switched off": (capture) =>
      setModule(capture, portOf(capture, "leaf1", 9), {
        type: 1,
        monitors: 0x1f,
        txPower: [1200, 1200, 1200, 1200],
        rxPowerLimits: [3467, 91],
      }),
    "firmware that gives whole dBm": (capture, port) =>
      setModule(capture, port, {
        rxPower: [0, 0xffff, 0, 1],
        txPower: [0, 0, 0, 0],
        rxPowerLimits: [5, 0xfff6],
        txPowerLimits: [5, 0xfff8],
      }),
  };
  for (const [name, plant] of Object.entries(cases)) {
    const capture = fabric();
    plant(capture, trunk(capture));
    assert.deepEqual(kinds(capture), [], name);
  }
});

Deno.test("fibres are paired by the module's lanes, whatever the order of the port's", () => {
  const capture = fabric(), port = trunk(capture);
  setPortRegister(capture, port, R.LaneMapping, { txLanes: [7, 6, 5, 4] });
  const upper = (...values) => [0, 0, 0, 0, ...values];
  setModule(capture, port, {
    form: 8,
    rxPower: upper(900, 0, 900, 900),
    txPower: upper(1200, 1200, 1200, 1200),
    txBias: upper(3700, 3700, 3700, 3700),
  });
  setModule(capture, port.peer, { txPower: [1200, 0, 1200, 1200] });
  assert.match(
    only(capture).text,
    /port 17: lane 2 receive power is dark \(limit -10.4\), as the far end sends nothing/,
  );
});

Deno.test("a hot twin module is one finding, a switch of hot modules another, and a refused module needs no link", () => {
  const twin = fabric();
  for (const number of [17, 18]) {
    setModule(twin, portOf(twin, "leaf1", number), { serial: "TWIN", temperature: 90 * 256 });
  }
  assert.equal(only(twin).links.length, 2);
  const hot = fabric();
  for (const number of [3, 4, 17, 18, 19, 20]) {
    setModule(hot, portOf(hot, "leaf1", number), { temperature: 90 * 256 });
  }
  assert.equal(only(hot).title, '6 links of switch "leaf1" have modules beyond their temperature limits');
  const refused = fabric(), port = portOf(refused, "leaf1", 9);
  setModule(refused, port, { type: 2, serial: "ODD1" });
  setPortRegister(refused, port, R.TroubleshootingPage, { code: 1029, message: "Unsupported cable" });
  assert.match(only(refused).text, /ODD1[^]*the firmware says "Unsupported cable" \(code 1029\)/);
});

Deno.test("the standard FEC counters serve a vendor that has no registers", async () => {
  const builder = twoLevels(2, 1, 3);
  for (const node of builder.nodes) Object.assign(node, { vendorId: 0x1175, deviceId: 0x7322 });
  const capture = healthyCapture(builder), { attributes } = capture;
  for (const port of linked(capture)) {
    const { node, number } = port, { capabilityMask } = PortInfo.decode(port.endPortInfo);
    PortInfo.encode(
      { capabilityMask: (capabilityMask | 0x8000) >>> 0, capabilityMask2: 2 },
      port.endPortInfo,
    );
    PerformanceClassPortInfo.encode(
      { capabilityMask: 0x5200 },
      attributes.get(node, PerformanceClassPortInfo),
    );
    const fecModeActive = port === portOf(capture, "leaf0", 2) ? 1 : 2;
    attributes.set(
      node,
      PortInfoExtended,
      { port: node.isSwitch ? 0 : number, modifier: number },
      PortInfoExtended.encode({ capabilityMask: 1, fecModeActive }),
    );
    const uncorrectableBlocks = port === trunk(capture) || fecModeActive === 1 ? 50_000 : 12;
    attributes.set(
      node,
      PortExtendedSpeedsCountersRsFec,
      { port: number },
      PortExtendedSpeedsCountersRsFec.encode({
        correctableBlocks: 77,
        uncorrectableBlocks,
        correctableSymbolsLane3: 5,
      }),
    );
  }
  const { findings } = JSON.parse((await live(capture, ["check", "--physical", "--json"])).stdout);
  assert.deepEqual(findings.map(({ severity, kind, links }) => [severity, kind, links.length]), [[
    "advice",
    "uncorrectable-blocks",
    1,
  ]]);
  assert.match(
    (await live(capture, ["cables", "leaf1/17"])).stdout,
    /FEC corrected 77 blocks, and could not correct 50000\n.*Corrected symbols\n[^]*3 +5\n/,
  );
});

Deno.test("a switch gets one finding for its fans, heat and supplies, and none if its chassis has them", () => {
  const withLeaf = (...changes) => {
    const capture = fabric();
    for (const [register, values, index] of changes) {
      storeRegister(capture.attributes, nodeOf(capture, "leaf1"), register, values, index);
    }
    return capture;
  };
  const hot = [R.Temperature, { now: 8 * 107, peak: 8 * 108 }];
  assert.deepEqual(kinds(withLeaf(hot)), ["warning switch-hot"]);
  assert.deepEqual(kinds(withLeaf([R.Temperature, { peak: 8 * 108 }])), ["advice switch-was-hot"]);
  assert.deepEqual(kinds(withLeaf([R.FanSpeed, { rpm: 0 }, 12])), ["warning fan-fault"]);
  assert.deepEqual(kinds(withLeaf([R.PowerSupplies, { output: [1, 0] }])), ["advice power-supply"]);
  assert.match(
    only(withLeaf(hot, [R.FanAlarms, { tooSlow: 1 << 3 }])).text,
    /tachometer 3 is too slow, at \d+ rpm; asic is at 107 °C \(limit 105\)\n.*serial SMP/,
  );
  const inChassis = [[R.Fans, { present: 0 }], [R.FanAlarms, { tooSlow: 0xffff }], [R.PowerSupplies, {
    presence: [0, 0],
    output: [0, 0],
  }]];
  assert.deepEqual(
    kinds(withLeaf(...inChassis, [R.Temperature, { now: 0x210, peak: 0x328, limit: 0x348 }])),
    [],
  );
});

Deno.test("a register that does not come is said to be missed, and is not taken for healthy or unsupported", async () => {
  for (
    const [id, index, pattern] of [[0x9007, 0, /hardware: no answer came from 1 node/], [
      0x500a,
      8,
      /ber, optics: no answer came from 1 node/,
    ], [0x5002, 8, /optics: 1 port did not report which lanes/]]
  ) {
    const capture = fabric();
    setModule(capture, trunk(capture), { form: 8 });
    capture.attributes.set(trunk(capture).node, AccessRegister, { modifier: id, port: index }, "silent");
    const { stdout, status } = await live(capture, ["check", "--physical", "--strict"]);
    assert.equal(status, 1);
    assert.match(stdout, pattern);
    assert.doesNotMatch(stdout, /not supported/);
  }
});

Deno.test("a baseline shows a cable that was replaced", async () => {
  using scratch = new Scratch();
  const baseline = fabric(), capture = fabric(), file = scratch.write("good", await encodeSnapshot(baseline));
  assert.deepEqual(kinds(capture, { baseline }), []);
  for (const end of portOf(capture, "leaf1", 3).ends) setModule(capture, end, { serial: "NEW1" });
  const finding = only(capture, { baseline });
  assert.deepEqual([finding.kind, finding.severity], ["replaced-cable", "advice"]);
  assert.match(
    finding.links[0].note,
    /^Sample AOC-HDR-10M, serial NEW1 .* has replaced .* serial SMP\w+ [^;]*$/,
  );
  assert.match(
    (await live(capture, ["check", "--baseline", file])).stdout,
    /Not looked at: cables that were replaced, which --physical would show/,
  );
  assert.match(
    (await live(capture, ["check", "--baseline", file, "--only", "baseline", "--physical"])).stdout,
    /serial NEW1/,
  );
  const pulled = portOf(capture, "leaf1", 17);
  setModule(capture, pulled, { type: 4 });
  unplug(pulled);
  assert.match(
    (await live(capture, ["check", "--baseline", file])).stdout,
    /is lost[^]*"leaf1" port 17: nothing is plugged in/,
  );
});

Deno.test("where adaptive routing is on, the static path is said to be one of several", async () => {
  const run = async (info, plant, args) => {
    const capture = equippedCapture(twoLevels(2, 2, 16));
    for (const node of capture.topology.switches) {
      AdaptiveRoutingInfo.encode(info, capture.attributes.get(node, AdaptiveRoutingInfo));
    }
    const table = capture.attributes.table(nodeOf(capture, "leaf0"), LinearForwardingTable);
    const far = Array.from({ length: 16 }, (_, host) => portOf(capture, `host1-${host}`).lid);
    plant(table, far);
    return await live(capture, args?.(portOf(capture, "host0-0").lid, far[0]) ?? ["check"]);
  };
  const ON = { enabled: 1 },
    SEVERAL = /[Aa]daptive routing is on at "leaf0".*, so the static path is one of several/;
  const lopsided = (table, far) => far.forEach((lid) => table[lid] = 17),
    lost = (table, far) => table[far[0]] = 255;
  assert.match((await run({}, lopsided)).stdout, /^WARNING \[balance\]/);
  const balance = await run(ON, lopsided), routes = await run(ON, lost);
  assert.deepEqual([balance.status, routes.status], [0, 1]);
  for (const { stdout } of [balance, routes]) assert.match(stdout, SEVERAL);
  assert.doesNotMatch((await run({ enabled: 1, groupCap: 0 }, lost)).stdout, /daptive/);
  const trace = (...flags) => (from, to) => ["ibtracert", ...flags, String(from), String(to)];
  const [plain, adaptive] = [await run({}, () => {}, trace()), await run(ON, () => {}, trace())];
  assert.deepEqual([plain.stderr, adaptive.stdout], ["", plain.stdout]);
  assert.match(adaptive.stderr, SEVERAL);
  const { hops } = JSON.parse((await run(ON, () => {}, trace("--json"))).stdout);
  assert.deepEqual(hops.map(({ adaptiveRouting }) => adaptiveRouting), [true, true, true, undefined]);
});

Deno.test("a link that goes down while registers are read is reported as that, and not as a dark lane", async () => {
  const capture = fabric(), port = trunk(capture);
  const drop = (request) => {
    if (isRegisterRequest(request) && port.peer) {
      setModule(capture, port, { rxPower: [900, 0, 0, 900] });
      unplug(port);
    }
    return false;
  };
  const { findings } = JSON.parse((await live(capture, ["check", "--physical", "--json"], { drop })).stdout);
  assert.deepEqual(findings.map(({ kind }) => kind), ["lost-link"]);
});

Deno.test("cables lists, sorts and searches, and reads only what it shows", async () => {
  const cables = async (...args) => await live(await readCapture("sample"), ["cables", ...args]);
  const firsts = async (...args) =>
    (await cables(...args)).stdout.trimEnd().split("\n").slice(1).map((line) => line.split(" ")[0]);
  assert.equal((await firsts()).length, 40);
  assert.deepEqual((await firsts("--sort", "ber")).slice(0, 2), ["leaf-2/14", "leaf-4/15"]);
  assert.deepEqual((await firsts("--sort", "Power")).slice(0, 2), ["leaf-3/3", "leaf-4/15"]);
  assert.deepEqual((await firsts("--sort", "part")).slice(0, 2), ["leaf-1/3", "leaf-1/4"]);
  assert.deepEqual(await firsts("gpu-[01-02]"), ["gpu-01/mlx5_0", "gpu-02/mlx5_0"]);
  assert.equal((await firsts("--serial", "smp0029")).length, 8);
  const one = await cables("leaf-4/15");
  assert.equal(new Set(one.sent.filter(isRegisterRequest).map(({ to }) => to.lid)).size, 2);
  assert.match(one.stdout, /FEC histogram: +0: 241[^]*\n {2}1 +-12.1 dBm .* 1e-4\n[^]*Suspect the fibre/);
  assert.equal((await cables("--serial", "SMP0028X015")).stdout, one.stdout);
  const [command] =
    diagnosisOf(await readCapture("sample")).findings.find(({ check }) => check === "ber").commands;
  assert.equal((await cables(command.split(" ").at(-1))).stdout, one.stdout);
  const { switches: [leaf], cables: rows, complete } = JSON.parse((await cables("leaf-4", "--json")).stdout);
  assert.deepEqual([leaf.health.fans.length, leaf.adaptiveRouting, rows.length, complete], [
    12,
    false,
    10,
    true,
  ]);
  assert.deepEqual(rows[8].weakestLane, { end: "from", lane: 1, rxPower: -12.08 });
  for (
    const [status, ...args] of [
      [1, "--serial", "none"],
      [1, "leaf-9"],
      [2, "--sort", "size"],
      [2, "--csv", "--json"],
      [1, "a", "b"],
      [2, "--serial", " "],
    ]
  ) {
    assert.equal((await cables(...args)).status, status, args.join(" "));
  }
});

Deno.test("cables finds one that has no link, and keeps a module's text as text", async () => {
  const capture = fabric();
  setModule(capture, portOf(capture, "leaf1", 9), { type: 3, vendor: '=cmd|"x"\x1b[2J', serial: "LOOSE1" });
  const { stdout: table } = await live(capture, ["cables"]),
    { stdout: csv } = await live(capture, ["cables", "--csv"]);
  assert.match(table, /^leaf1\/9 +\(no link\) +=cmd\|"x" \[2J +- +LOOSE1/m);
  assert.match(csv, /,"'=cmd\|""x"" \[2J",,LOOSE1,/);
  assert.match(csv, /,-0\.\d+,\de-\d,0,0$/m);
  assert.match(
    (await live(capture, ["cables", "--serial", "loose"])).stdout,
    /^The link at "leaf1" port 9: Down\/Polling/,
  );
});

Deno.test("a switch without PLIB is not supported, and is not guessed at", async () => {
  const capture = fabric(), leaf = nodeOf(capture, "leaf1");
  capture.attributes.set(leaf, AccessRegister, { modifier: 0x500a, port: 1 }, R.NO_SUCH_REGISTER);
  const { sent, stderr, status } = await live(capture, ["cables", "--strict"]);
  assert.deepEqual([status, stderr], [0, 'cables: registers are not supported by 1 node ("leaf1")\n']);
  assert.equal(sent.filter((request) => isRegisterRequest(request) && request.to.lid === leaf.lid).length, 2);
});

Deno.test("a link's summary is a few lines", async () => {
  const sample = await readCapture("sample");
  assert.deepEqual(linkSummary(new PhysicalLayer(sample).link(portOf(sample, "leaf-4", 4)), new NameMap()), [
    "Cable: Sample AOC-HDR-10M, serial SMP0028X004 (active optical cable, 10 m)",
    '"leaf-4" port 4: module at 51 °C; weakest lane 1, -0.8 dBm; raw BER 8e-9, effective 0, symbol 0, over 41 days',
    '"leaf-4" port 4: last went down for an unplugged cable',
    '"gpu-12 mlx5_0" port 1: module at 48 °C; raw BER 2e-8, effective 0, symbol 0, over 41 days',
  ]);
});
