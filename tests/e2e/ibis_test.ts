/** The same scripts under Debian's ibis and ours, on ibsim with OpenSM. */
import { assert, assertSameText } from "../lab/assert.ts";
import { DIAGS_44 } from "../lab/classic_tools.ts";
import { fatTree } from "../lab/fabrics.ts";
import { BINARY, BUILDS, buildShim, ROOT, until } from "../lab/process.ts";
import { Simulator } from "../lab/simulator.ts";

const SCRIPTS = `${ROOT}/fixtures/ibis`, THEIRS = ["env", "ibis"], OURS = [...BINARY, "ibis"];

Deno.test("ibis on ibsim", async (test) => {
  await using simulator = await Simulator.start(fatTree(4, 2));
  const { scratch } = simulator;
  const output = async (command: readonly string[], env?: Record<string, string>) => {
    const { status, stdout, stderr } = await simulator.run(command, { env });
    assert.equal(status, 0, `${command.join(" ")}: ${stderr}`);
    return stdout;
  };
  const classic = (line: string) => output(["env", ...line.split(" ")]);
  const ours = (script: string) =>
    output([...OURS, scratch.write("own.tcl", `source ${SCRIPTS}/common.tcl; start\n${script}`)]);
  const lidAt = async (path: string) =>
    /^Lid:\.+(\d+)/m.exec(await classic(`smpquery -D portinfo ${path} 0`))![1];
  const leaf = await lidAt("0,1"), host = await lidAt("0,1,2");

  for (const [script, ...args] of [["objects.tcl", "x", "y z"], ["reads.tcl", leaf, host, "999"]]) {
    await test.step(`${script} prints the same`, async () => {
      const expected = await output([...THEIRS, `${SCRIPTS}/${script}`, ...args]);
      assert.ok(expected.split("\n").length > 200);
      for (const [name, build] of BUILDS) {
        assertSameText(await output([...build, "ibis", `${SCRIPTS}/${script}`, ...args]), expected, name);
      }
    });
  }

  await test.step("every command and variable of Debian's is there", async () => {
    const script = scratch.write("names.tcl", 'puts [join [concat [info commands] [info globals]] "\\n"]');
    const names = new Set((await output([...OURS, script])).split("\n")),
      theirs = (await output([...THEIRS, script])).split("\n");
    assert.ok(theirs.length > 1200);
    // Debian's looks for tclreadline even for a script, which loads Tcl's package machinery.
    const tcls = /^(tclPkg|pkg_mkIndex|auto_index|tcl_rcFileName)/;
    assert.deepEqual(theirs.filter((name) => !names.has(name) && !tcls.test(name)), []);
  });

  await test.step("-port_num, with commands on standard input", async () => {
    const options = { stdin: "puts [ibis_get_port]<$argv>\nnonsense\nputs [smNodeInfoMad getByLid 1]\n" };
    const { stdout } = await simulator.assertSameAsClassic(["ibis", "-port_num", "1"], {
      ...options,
      oracles: [DIAGS_44],
    });
    assert.match(stdout, /^Port set to:(0x\w{16})\n\1<>\n0\n$/);
  });

  await test.step("Sets, joins and services are read back by smpquery and saquery", async () => {
    const expected = await output([...THEIRS, `${SCRIPTS}/writes.tcl`, leaf, "2"]);
    assertSameText(await output([...OURS, `${SCRIPTS}/writes.tcl`, leaf, "3"]), expected);
    assert.match(await classic(`smpquery portinfo ${leaf} 4`), /^HoqLife:\.+3$/m);
    assert.match(await classic(`smpquery sl2vl ${leaf} 4`), /in +1, out +4: \| 3\| 3\| 1\| 0\|/);
    assert.match(await classic(`smpquery pkeys ${leaf} 4`), /0xffff 0x8003/);
    assert.match(await classic("saquery MCMR --mgid ff12::3"), /MGID\.+ff12::3\n.*qkey\.+0x1234\n/s);
    assert.doesNotMatch(await classic("saquery MCMR --mgid ff12::f3"), /MGID/);
    assert.match(await classic("saquery SR"), /ServiceName\.+service-[23]\n.*ServiceData16\.2\.+0x8\n/s);
  });

  await test.step("directed routes, on which Debian's crashes", async () => {
    const text = await ours(`
      foreach path {{} 1 {1 2}} {smNodeInfoMad getByDr $path; puts [smNodeInfoMad cget -node_guid]}
      puts [smNodeInfoMad getByDr {1 2 1}]
      smVlArbTableMad configure -vl_entry {{1 0x22} {3 4}}
      puts [smVlArbTableMad setByDr 1 4 1]`);
    const guids = [];
    for (const path of ["0", "0,1", "0,1,2"]) {
      guids.push(/^Guid:\.+(\w+)/m.exec(await classic(`smpquery -D nodeinfo ${path}`))![1]);
    }
    assert.deepEqual(text.trim().split("\n"), [...guids, "6", "0"]);
    assert.match(await classic(`smpquery vlarb ${leaf} 4`), /VL +: \|0x1 \|0x3 .*\nWEIGHT: \|0x22\|0x4 /);
  });

  await test.step("queries that ibis gets wrong", async () => {
    const text = await ours(`
      sacPathQuery configure -slid ${host} -dlid ${leaf}
      puts [sacPathRec_dlid_get [sacPathQuery get [expr {$IB_PR_COMPMASK_DLID | $IB_PR_COMPMASK_SLID}]]]
      sacNodeInfo_node_type_set [sacNodeQuery cget -node_info] 2
      puts [sacNodeInfo_node_type_get [sacNodeRec_node_info_get [sacNodeQuery getTable $IB_NR_COMPMASK_NODETYPE]]]
      sacServiceQuery configure -service_name service-3
      puts [sacServiceRec_service_id_get [sacServiceQuery get $IB_SR_COMPMASK_SNAME]]
      ibis_opts configure -sm_key 1
      sacPKeyQuery configure -lid ${host} -port_num 1 -block_num 1
      puts [sacPKeyRec_block_num_get [sacPKeyQuery get 7]]
      sacInformInfoQuery configure -lid_range_begin 0xffff -is_generic 1 -subscribe 1 -trap_type 0xffff
      puts [sacInformInfo_subscribe_get [sacInformInfoQuery set]]
      puts [lindex [pmGetExtPortCountersMulti 3 {${leaf} 999 ${leaf}} {1 1 2}] 2 0]`);
    assert.deepEqual(text.trim().split("\n"), [leaf, "2", "0x0000000000000003", "1", "1", "port_select 2"]);
  });

  await test.step("--trace and --pcap see a port that the script opens", async () => {
    const script = scratch.write(
      "traced.tcl",
      `source ${SCRIPTS}/common.tcl; start; smNodeDescMad getByDr 1; exit 3`,
    );
    const { status, stderr } = await simulator.run([...OURS, "--trace", "--pcap", "out.pcap", script]);
    assert.equal(status, 3);
    assert.match(stderr, /NodeDescription.*l0-0/s);
    assert.match(Deno.readTextFileSync(`${scratch.path}/out.pcap`), /l0-0/);
  });

  await test.step("OpenSM hears a trap", async () => {
    await ours(`
      smNoticeMad configure -generic_type 0x81 -issuer_lid 1
      smNotice_g_or_v_generic generic -this [smNotice_g_or_v_generic_get [smNoticeMad cget -g_or_v]]
      generic configure -prod_type_lsb 2 -trap_num 131
      set details [smNotice_data_details_ntc_129_131_get [smNoticeMad cget -data_details]]
      smNotice_data_details_ntc_129_131_port_num_set $details 3
      smNoticeMad trapByLid 1`);
    await until(
      "the trap in OpenSM's log",
      () => /type:1 num:131 .*Producer:2 .*Port 3/.test(Deno.readTextFileSync(`${scratch.path}/opensm.log`)),
      20_000,
    );
  });

  await test.step("Debian's ibdiagnet runs unchanged", async () => {
    const folder = `${scratch.path}/bin`;
    Deno.mkdirSync(folder);
    Deno.symlinkSync(BINARY[0], `${folder}/ibis`);
    // Its launcher puts /usr/bin first in the path, and must find our ibis instead.
    const launcher = scratch.write(
      "ibdiagnet",
      Deno.readTextFileSync("/usr/bin/ibdiagnet").replace("exec ibis", `exec ${folder}/ibis`),
    );
    const text = await output(["sh", launcher, "-o", scratch.path, "-pm"]);
    assert.match(text, /20 nodes \(12 Switches & 8 CA-s\) discovered/);
    assert.match(text, /Performance Counters Report +0 /);
    assert.doesNotMatch(text, /^-E-/m);
  });

  // Last, since ibsim takes congestion control for subnet management, and its Sets spoil the switch.
  await test.step("vendor requests equal Debian's byte for byte", async () => {
    const shim = `${scratch.path}/vendor_echo.so`;
    await buildShim("vendor_echo.c", shim);
    const sentBy = async (command: string[], log: string) => {
      const env = { LD_PRELOAD: `${shim} ${simulator.env.LD_PRELOAD}`, VENDOR_LOG: log };
      const printed = await output([...command, `${SCRIPTS}/vendor.tcl`, leaf, host], env);
      return { printed, sent: Deno.readTextFileSync(`${scratch.path}/${log}`) };
    };
    const theirs = await sentBy(THEIRS, "theirs.hex"),
      mine = await sentBy([...OURS, "--legacy-gpio"], "ours.hex");
    assert.equal(theirs.sent.trim().split("\n").length, 52);
    assertSameText(mine.sent, theirs.sent, "the requests");
    // Debian's build prints a buffer into itself, which leaves only the last word of each list.
    assertSameText(
      mine.printed.replace(/\{vendor_key \w+\} ( \{data\d+ \w+\} )+/g, "$1"),
      theirs.printed,
      "the results",
    );
  });
});
