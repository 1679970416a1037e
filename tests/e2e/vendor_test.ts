import { OPERATIONS } from "../../cli/vendor/operations.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { BaseboardClient } from "../../mad/vendor/baseboard.ts";
import { VendorSpecificClient } from "../../mad/vendor/mellanox/client.ts";
import { ConfigSpaceClient } from "../../mad/vendor/mellanox/config_space.ts";
import { assert } from "../lab/assert.ts";
import { ibtool, ROOT, Scratch } from "../lab/process.ts";
import { Devices } from "../lab/vendor_devices.ts";

const FABRIC = `${ROOT}/fixtures/clean.topo`;

function vendor(devices: Devices, line: string) {
  return ibtool(["vendor", "--fabric", FABRIC, ...line.split(" ")], devices.plug);
}

async function clientOf(devices: Devices, readOnly = false) {
  return new MadClient(devices.plug(new FabricModel(await readCapture(FABRIC))), { readOnly });
}

Deno.test("vendor reads back what it writes", async () => {
  const devices = new Devices();
  await vendor(devices, "--write flash-start 1 1 0 00");
  for (
    const [write, read, expected] of [
      ["cr-write 1 0xabcdef 0xdeadbeef", "cr-read 1 0xabcdef", { value: 0xdeadbeef }],
      ["cpu-write 1 2 0x80000000 0102030405", "cpu-read 1 2 0x80000001 4", { data: "02030405" }],
      ["i2c-write 1 2 0x50 7 aa", "i2c-read 1 2 0x50 6 3", { data: "00aa00" }],
      ["i2c-write 1 2 0x50 7 aa", "i2c-read 1 1 0x50 6 3", { data: "000000" }],
      ["flash-write 1 0x10004 0xcafe", "flash-read 1 0x10003 4", { data: "ffcafeff" }],
      ["flash-erase 1 0x10000", "flash-read 1 0x10003 4", { data: "ffffffff" }],
      ["mirror-write 1 5 6", "mirror-read 1", { rx: 5, tx: 6 }],
      ["gpio-write-raw 1 3,4", "gpio-read 1", { words: [3, 4, ...Array(54).fill(0)] }],
      ["vpd-write 1 0xa0 0x21 0b", "firmware-version 1", { major: 2, minor: 11, subMinor: 9 }],
    ] as const
  ) {
    assert.equal((await vendor(devices, `--write ${write}`)).status, 0, write);
    const { results } = JSON.parse((await vendor(devices, `--json ${read}`)).stdout);
    assert.deepEqual(results, [{ lid: 1, ok: true, ...expected }], read);
  }
  assert.match((await vendor(devices, "serial-number 1")).stdout, /^SerialNumber:\.+MT2043X01234$/m);
  assert.match((await vendor(devices, "chassis-sensors 1")).stdout, /Fans:\.+3\nFanRecords:\.+0x1770 /);
});

Deno.test("vendor sends no change without --write, even as a Get", async () => {
  const changes =
    "cr-write 1 0 0,cpu-write 1 0 0 00,i2c-write 1 1 0 0 00,gpio-write-raw 1 0,reset 1,flash-start 1 0 0 00," +
    "flash-stop 1 0,flash-set-bank 1 0,flash-erase 1 0,flash-write 1 0 00,mirror-write 1 0 0,vpd-write 1 0 0 00";
  for (const line of changes.split(",")) {
    const result = await ibtool(
      ["vendor", "--fabric", FABRIC, ...line.split(" ")],
      () => assert.fail("it connected"),
    );
    assert.match(result.stderr, /needs --write/, line);
    assert.equal(result.status, 2);
  }
  using mad = await clientOf(new Devices(), true);
  await assert.rejects(new VendorSpecificClient(mad).flashStop(1), /would change the device/);
  assert.equal(mad.statistics.sent, 0);
});

Deno.test("each target has its own result, and one failure fails the command", async () => {
  const devices = new Devices();
  const { status, stdout, stderr } = await vendor(devices, "--write --json reset 1,77,2,1");
  assert.deepEqual(JSON.parse(stdout).results.map(({ lid, ok }: { lid: number; ok: boolean }) => [lid, ok]), [
    [1, true],
    [77, false],
    [2, true],
  ]);
  assert.match(stderr, /LID 77: no answer after 1 try/);
  assert.deepEqual([status, devices.leaf.resets, devices.host.resets], [1, 1, 1]);
  devices.leaf.vendorKey = 9n;
  assert.equal((await vendor(devices, "info 1")).status, 1);
  assert.match((await vendor(devices, "--vendor-key 9 info 1")).stdout, /PSID:\.+MT_\{0063/);
});

Deno.test("a snapshot answers `vendor info` alone, and a topology file no operation", async () => {
  using scratch = new Scratch();
  const snapshot = `${scratch.path}/saved`;
  assert.equal((await ibtool(["snapshot", snapshot, "--fabric", "sample"])).status, 0);
  for (const [fabric, expected] of [[FABRIC, []], [snapshot, ["info"]], ["sample", ["info"]]]) {
    const answered = [];
    for (const [name, { usage }] of Object.entries(OPERATIONS)) {
      const values = (usage.match(/\w+/g) ?? []).map((word) => word === "DATA" ? "00" : "1");
      const { status, stdout, stderr } = await ibtool([
        "vendor",
        "--write",
        "--fabric",
        fabric,
        name,
        "1",
        ...values,
      ]);
      if (status === 0) answered.push(name);
      else {assert.deepEqual(
          [status, stdout, /not captured/.test(stderr)],
          [1, "", true],
          `${name}: ${stderr}`,
        );}
    }
    assert.deepEqual(answered, expected, fabric);
  }
});

Deno.test("`vendstat -N` and `vendor info` agree on the sample", async () => {
  const json = async (...args) =>
    JSON.parse((await ibtool([...args, "--json", "--fabric", "sample"])).stdout);
  const classic = await json("vendstat", "-N", "1");
  const { results: [info] } = await json("vendor", "info", "1");
  assert.equal(classic.firmwareVersion, "20.39.1002");
  assert.deepEqual(
    [`${info.firmwareMajor}.${info.firmwareMinor}.${info.firmwareSubMinor}`, info.psid, info.deviceId],
    [classic.firmwareVersion, classic.psid, classic.deviceId],
  );
  const { stdout } = await ibtool(["vendor", "info", "1", "--fabric", "sample"]);
  assert.match(stdout, /^FwMajor:\.+20\nFwMinor:\.+39\nFwSubMinor:\.+1002$/m);
});

Deno.test("the clients check sizes and targets before anything is sent", async () => {
  using mad = await clientOf(new Devices());
  const cr = new ConfigSpaceClient(mad), vs = new VendorSpecificClient(mad), bbm = new BaseboardClient(mad);
  const cpu = { address: 0, targetSize: 0 },
    i2c = { port: 1, device: 0, address: 0 },
    vpd = { selector: 0, offset: 0 };
  const sized = (extra: number) => [
    () => vs.cpuRead(1, cpu, 216 + extra),
    () => vs.cpuWrite(1, cpu, new Uint8Array(216 + extra)),
    () => vs.i2cRead(1, i2c, 212 + extra),
    () => vs.i2cWrite(1, i2c, new Uint8Array(212 + extra)),
    () => vs.flashStart(1, { address: 0, last: 1, data: new Uint8Array(216 + extra) }),
    () => vs.flashRead(1, 0, 216 + extra),
    () => vs.flashWrite(1, 0, new Uint8Array(216 + extra)),
    () => bbm.vpdRead(1, vpd, 183 + extra),
    () => bbm.vpdWrite(1, vpd, new Uint8Array(183 + extra)),
    () => cr.read(1, 0xffffff + extra),
    () => vs.i2cRead(1, { ...i2c, port: 2 + extra }, 1),
    () => vs.i2cRead(1, { ...i2c, port: 1 - extra }, 1),
    () => vs.reset([1, 2 - 2 * extra]),
    () => vs.gpioWrite(1, { rawWords: extra ? [] : [1] }),
    () => vs.gpioWrite(1, { rawWords: Array(56 + extra).fill(0) }),
  ];
  for (const call of sized(1)) await assert.rejects(call, { name: "InputError" }, String(call));
  assert.equal(mad.statistics.sent, 0);
  for (const call of sized(0)) await call();
  assert.equal(mad.statistics.answered, 16);
  await cr.write(2, 4, 0x55);
  assert.deepEqual(
    (await cr.read([2, 9, 1], 4)).map((outcome) => outcome.ok ? outcome.value : outcome.error.kind),
    [0x55, "timeout", 0],
  );
});
