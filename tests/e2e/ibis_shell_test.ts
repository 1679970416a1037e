/** The shell on the model: the manual's list, the command line, and what ibsim cannot answer. */
import { assert } from "../lab/assert.ts";
import { BINARY, BUILDS, ROOT, run, Scratch } from "../lab/process.ts";
import { WITH_DEVICES } from "../lab/vendor_devices.ts";

const FABRIC = ["--fabric", `${ROOT}/fixtures/clean.topo`];
const START = `source ${ROOT}/fixtures/ibis/common.tcl; start\n`;
const MANUAL = Deno.readTextFileSync(`${ROOT}/fixtures/ibis/manual_names.txt`).trim().split("\n").map((
  line,
) => line.split(" "));

async function tcl(script: string, flags: string[] = [], build = BINARY) {
  using scratch = new Scratch();
  const result = await run(
    [...build, "ibis", ...FABRIC, ...flags, scratch.write("test.tcl", START + script)],
    { cwd: scratch.path },
  );
  return {
    ...result,
    lines: result.stdout.trimEnd().split("\n"),
    log: Deno.readTextFileSync(`${scratch.path}/ibis.log`),
  };
}

/** The result of each command, or `! ` and its error. */
async function results(commands: string[], flags: string[] = [], build = BINARY) {
  const script = commands.map((command) => `puts [expr {[catch {${command}} result] ? "! " : ""}]$result`)
    .join("\n");
  const { stdout, ...rest } = await tcl(script, flags, build);
  return { ...rest, lines: stdout.split("\n").slice(0, -1) };
}

for (const [name, build] of BUILDS) {
  Deno.test(`every command, class, field, method and constant of the manual exists (${name})`, async () => {
    const usage = (command: string, parameters: string[]) =>
      `catch {${command} 1 2 3 4 5 6 7 8 9} error; string equal $error {Wrong # args. ${
        [command, ...parameters].join(" ")
      } }`;
    const checks = MANUAL.slice(1).map(([kind, first, ...rest]) => {
      if (kind === "constant") return `info exists ${first}`;
      if (kind === "command") return usage(first, rest);
      if (kind === "method") return usage(`${first}_${rest[0]}`, [`{ ${first} * }`, ...rest.slice(1)]);
      return `llength [info commands ${kind === "field" ? `${first}_${rest[0]}_get` : first}]`;
    });
    const { lines } = await results(checks, [], build);
    assert.equal(lines.length, 671);
    assert.deepEqual(MANUAL.slice(1).filter((_, index) => lines[index] !== "1"), []);
  });
}

Deno.test("the manual's masks keep their values, but for the 64 wrong ones, which the docs list", async () => {
  const constants = MANUAL.filter(([kind]) => kind === "constant");
  const { lines } = await results(constants.map(([, name]) => `set ${name}`));
  const changed = constants.map(([, name, value], index) =>
    [name, BigInt(value), BigInt(lines[index])] as const
  )
    .filter(([, old, now]) => old !== now);
  const bit = (number: number) => 1n << BigInt(number);
  const right: Record<string, bigint> = {
    PIR_LINKWIDTHENABLED: 0x800n,
    PIR_LNKWIDTHSUPPORT: 0x1000n,
    PIR_LNKWIDTHACTIVE: 0x2000n,
    PIR_PORTSTATE: 0x8000n,
    PIR_PORTPHYSTATE: 0x10000n,
    PIR_LINKDWNDFLTSTATE: 0x20000n,
    PIR_MKEYPROTBITS: 0x40000n,
    PIR_RESV2: bit(19),
    PIR_SUBNTO: bit(45),
    PIR_RESV3: bit(44),
    PIR_RESPTIME: bit(47),
    PIR_LOCALPHYERR: bit(48),
    PIR_OVERRUNERR: bit(49),
    SMR_GUID: 0x4n,
    SMR_SM_KEY: 0x8n,
    SMR_ACT_COUNT: 0x10n,
    SMR_STATE: 0x40n,
    SWR_LIN_CAP: 0x4n,
    SWR_RAND_CAP: 0x8n,
    SWR_MCAST_CAP: 0x10n,
    SWR_LIN_TOP: 0x20n,
    SWR_DEF_PORT: 0x40n,
    SWR_DEF_MCAST_PRI: 0x80n,
    SWR_DEF_MCAST_NOT: 0x100n,
    SWR_STATE: 0x400n,
    SWR_LMC: 0x1000n,
    SWR_ENFORCE_CAP: 0x2000n,
    SWR_FLAGS: 0x7c000n,
  };
  const docs = Deno.readTextFileSync(`${ROOT}/docs/ibis.md`);
  for (const [name, old, now] of changed) {
    assert.equal(
      now,
      name.startsWith("IB_SR_") ? 2n * old : right[name.replace(/^IB_|COMPMASK_/g, "")],
      name,
    );
    const [, prefix, field] = name.replace(/SDATA.*/, "SDATA…").match(/(.*COMPMASK_)(.*)/);
    const listed = docs.match(new RegExp(`^- \`${prefix}\`: (.*)`, "m"))[1].split(", ");
    assert.ok(listed.includes(field), `${name} in the docs`);
  }
  assert.equal(changed.length, 64);
});

Deno.test("a notice's members sit where the specification puts them", async () => {
  const details = (view: string, settings: string) =>
    `set all [smNoticeMad cget -data_details]; set raw [smNotice_data_details_raw_data_get $all]
     smNotice_data_details_raw_data_details_set $raw {}
     smNotice_data_details_${view} ${view} -this [smNotice_data_details_${view}_get $all]; ${view} configure ${settings}
     string map {0x "" " " ""} [smNotice_data_details_raw_data_details_get $raw]`;
  const { lines } = await results([
    details("ntc_144", "-lid 1 -local_changes 2 -new_cap_mask 3 -change_flgs 4 -cap_mask2 5 -pad2 0"),
    details(
      "ntc_256",
      "-lid 1 -dr_slid 0xa2 -pad2 0 -method 3 -attr_id 4 -attr_mod 5 -mkey 6 -dr_trunc_hop 7 -dr_rtn_path 8",
    ),
    details("ntc_257_258", "-lid1 1 -lid2 2 -key 3 -sl 4 -qp1 5 -qp2 6 -gid1 7:8"),
    details(
      "ntc_259",
      "-data_valid 1 -lid2 2 -key 3 -sl 4 -qp1 5 -qp2_msb 6 -qp2_lsb 7 -sw_lid 8 -port_no 9",
    ),
  ]);
  assert.deepEqual(
    lines,
    [
      "0000 0001 00 02 00000003 0004 0005",
      "0000 0001 00a2 03 00 0004 00000005 0000000000000006 00 07 08",
      "0000 0001 0002 00000003 40000005 00000006 0000000000000007 0000000000000008",
      `0001 0000 0002 0003 40000005 00060007 ${"00".repeat(32)} 0008 09`,
    ].map((text) => text.replaceAll(" ", "").padEnd(108, "0")),
  );
});

Deno.test("vendor results from simulated devices", async () => {
  const key = "{vendor_key 0x0000000000000000}",
    cases = [
      ["vsCpuWrite 1 6 0 {0x01020304 0x05060708} 16", "0"],
      ["vsCpuRead 1 8 0 16", `${key}  {data0 0x1020304}  {data1 0x5060000} `],
      ["llength [vsMirrorRead 1]", "57"],
      ["llength [lindex [vsGpioRead 1] 0]", "57"],
      [
        "vsFlashReadSectorMulti 2 {1 9} 4 0",
        "{TARGET_ERROR : Got remote error:0x1c} {TARGET_ERROR : Failed to obtain VS mad response} ",
      ],
      ["vsI2cWriteMulti 2 {9 2} 1 5 4 0 7", "{TARGET_ERROR : Failed to obtain VS mad response} ACK "],
      ["crWriteMulti 2 {1 9} 5 0", /^! ERROR : Fail to write all targets CR space: .* at LID 9: no answer/],
      [
        "crReadMulti 3 {0x1 0 2} 0",
        `{${key} {data 0x5}} {TARGET_ERROR : Fail to obtain CR mad response} {${key} {data 0x0}} `,
      ],
      ["vsSWReset 2 {1 9}", /^! ERROR : Fail to reset: .*LID 9/],
      ["vsI2cWrite 9 1 5 4 0 7", "! ERROR : Fail to write i2c"],
      ["lindex [vsGetGeneralInfo 1] 11 1", "MT_{0063"],
      ["vsGetGeneralInfo 9", "! ERROR : Fail to get general info"],
      [
        "bbmFWVerRead 1",
        "{b_key 0x0000000000000000} {bm_sequence 0x1} {device_sel 0xa0} {bytes_num 0x3} {offset 0x20} {maj_fw_ver 0x2} {min_fw_ver 0x7} {sub_min_fw_ver 0x9}",
      ],
      ["bbmVpdWrite 1 0xa0 2 0x40 {1 2}", "0"],
      [
        "lrange [bbmVSDRead 1] 3 end",
        "{bytes_num 0x4} {offset 0x3e} {vsd0 0x4d} {vsd1 0x54} {vsd2 0x1} {vsd3 0x2}",
      ],
      ["bbmVpdRead 1 0xa0 1 0x20", /\{bytes_num 0x1 \} \{offset 0x20 \} \{data0 0x2\} $/],
      [
        "bbmModRead 1",
        /\{temp_sensor_count 0x1 \} \{temp1 0x12c\} .* \{power_sup_count 0x2\} {2}\{power1 0x2ee0\} /,
      ],
      ["bbmChaRead 1", /\{fan_count 0x3\} {2}\{fan1 0x1770\} .*\{fan7 0x0\} $/],
      ["bbmBSNRead 9", "! -E- Failed to read BSN"],
      ["vsGpioWriteRaw 1 {7 8}; lrange [lindex [vsGpioRead 1] 0] 1 2", "{data0 0x7} {data1 0x8}"],
    ] as const;
  const { lines } = await results(cases.map(([command]) => command), [], WITH_DEVICES);
  cases.forEach(([command, expected], index) =>
    typeof expected === "string"
      ? assert.equal(lines[index], expected, command)
      : assert.match(lines[index], expected, command)
  );
});

Deno.test("bad values are errors that name the cause, and nothing is sent", async () => {
  const cases = {
    "vsGpioWrite 1 1 1": /gpio_data is not known/,
    "vsCpuRead 1 220 0 0": /from 1 to 216, not 220/,
    "vsI2cRead 1 3 0 4 0": /I2C port must be/,
    "vsFlashWriteSectorMulti 1 1 8 0 {1}": /data must have 2 entries/,
    "bbmVpdWrite 1 0 4 0 7": /p_data must have 4 entries/,
    "crRead 1 0x1000000": /address must be/,
    "pmGetPortCountersMulti 3 {1 2} {1 1 1}": /lid_list must have 3 entries/,
    "pmGetPortCountersMulti 65 1 1": /num must be from 1 to 64/,
    "smPortInfoMad configure -base_lid 70000": /base_lid must be a number of at most 16 bits/,
    "smPortInfoMad setByLid one 1": /lid must be a number/,
    "smLftBlockMad configure -lft [lrepeat 65 1]": /holds only 64 entries/,
    "smNodeDescMad configure -description [string repeat x 65]": /holds 64 bytes/,
    "smNodeInfoMad getByDr [lrepeat 64 1]": /at most 63 hops/,
    "smMftBlockMad getByLid 1 32 0": /startLid must be/,
    "sacPathQuery configure -dgid fe80::1": /0xPREFIX:0xGUID/,
    "sacNodeQuery delete": /cannot be deleted/,
    "sacNodeRec_lid_get pir:4": /Type error/,
    "ibis_set_port 0x77": /no local port has the GUID 0x0000000000000077/,
  };
  const { lines, log } = await results(Object.keys(cases));
  Object.values(cases).forEach((expected, index) =>
    assert.match(lines[index], new RegExp(`^! .*${expected.source}`))
  );
  assert.equal(log, "");
});

Deno.test("a fabric file: whole tables, directed routes, and word of what it lacks", async () => {
  const { lines, stderr, log } = await results([
    "smNodeDescMad getByDr 2; smNodeDescMad cget -description",
    "smPortInfoMad getByDr {} 99",
    "llength [sacPortQuery getTable 0]",
    "sacNodeQuery configure -lid 2; set found [sacNodeQuery get 1]; sacNodeRec_node_desc_get $found",
    "sacNodeRec_delete $found; sacNodeRec_lid_get $found",
    "sacPathQuery configure -qos_class 0x12 -sl 3; sacPathQuery cget -qos_class_sl",
    "smLftBlockMad getByLid 1 0",
    "crRead 1 0",
    "ibis_puts $IBIS_LOG_INFO unseen; ibis_set_verbosity 3; ibis_puts $IBIS_LOG_INFO {100%s}",
    "ibis_exit; ibis_opts configure -log_file other.log; ibis_init; ibis_set_port 0xa00; smNodeInfoMad getByLid 2",
  ]);
  assert.deepEqual(lines.toSpliced(2, 1).toSpliced(3, 1), [
    "node-b HCA-1",
    String(0x801c),
    "node-a HCA-1",
    "291",
    "6",
    "ERROR : Fail to obtain CR mad response",
    "0",
    "0",
  ]);
  assert.ok(Number(lines[2]) >= 4, "more records than one MAD holds");
  assert.match(lines[4], /^! Type error/);
  assert.match(stderr, /LinearForwardingTable: not captured.*\n.*ConfigSpaceAccess: not captured/);
  assert.match(log, /0x02 -> 100%s$/);
  assert.doesNotMatch(log, /unseen/);
});

Deno.test("--read-only refuses changes, and --json dumps without keys", async () => {
  const { lines } = await results([
    "smPortInfoMad getByLid 2 1; smPortInfoMad dump",
    "smPortInfoMad setByLid 2 1",
    "pmClrAllCounters 1 1",
    "vsFlashStopMulti 1 1 0",
    "sacMCMQuery set 1",
    "smNoticeMad trapByLid 1",
  ], ["--read-only", "--json"]);
  const port = JSON.parse(lines[0]);
  assert.deepEqual([port.base_lid, port.link_speed_ext >> 4, port.m_key], [2, 4, undefined]);
  for (const line of lines.slice(1)) assert.match(line, /^! .*--read-only/);
});

Deno.test("the command line is tclsh's", async () => {
  using scratch = new Scratch();
  const ibis = (args: string[], stdin?: string) =>
    run([...BINARY, "ibis", ...args], { cwd: scratch.path, stdin, env: { LC_ALL: "C" } });
  const script = 'puts "$argv0 <$argv> Süd"\nexit 7\n';
  for (const text of [script, "\ufeff" + script.replaceAll("\n", "\r\n")]) {
    scratch.write("a b.tcl", text);
    assert.deepEqual(await ibis(["a b.tcl", "--json", "-port_num", "1"]), {
      status: 7,
      stdout: "a b.tcl <--json -port_num 1> Süd\n",
      stderr: "",
    });
  }
  assert.equal((await ibis(["-v", "-P", "all=1"], script)).stdout, "ibis <-v -P all=1> Süd\n");
  assert.match((await ibis([], "set tcl_interactive 1\nexpr 6*7\n")).stdout, /% 42\n% $/);
  const failed = await ibis([scratch.write("bad.tcl", "\nnonsense")]);
  assert.equal(failed.status, 1);
  assert.match(failed.stderr, /invalid command name "nonsense".*line 2/s);
  assert.match((await ibis(["missing.tcl"])).stderr, /couldn't read file "missing.tcl"/);
  assert.match((await ibis(["--help"])).stdout, /^Usage: ibtool ibis/);
  assert.equal((await ibis(["-port_num"])).status, 2);
  assert.deepEqual(await ibis([...FABRIC, "-port_num", "2"]), {
    status: 1,
    stdout: "Port 2 is not ACTIVE: \n",
    stderr: "",
  });
});

Deno.test("a missing libtcl is named with its package", async () => {
  using scratch = new Scratch();
  scratch.write("libtcl8.6.so", "");
  const { status, stderr } = await run([...BINARY, "ibis"], { env: { LD_LIBRARY_PATH: scratch.path } });
  assert.equal(status, 1);
  assert.match(stderr, /install the package libtcl8\.6/);
});
