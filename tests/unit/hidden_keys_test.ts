/** No JSON shows a key unless it is asked for, on a fabric whose devices tell theirs. */
import { hex } from "../../base/text.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { SmInfo } from "../../mad/attributes/node.ts";
import { PortInfo } from "../../mad/attributes/port_info.ts";
import { assert } from "../lab/assert.ts";
import { checkAll, linesOf } from "../lab/command_lines.ts";
import { FROM_SOURCE, ibtool, run } from "../lab/process.ts";

/** Its bytes are letters, so that it would show as text too. */
const KEY = 0x5365637265744b79n;
const SPELLINGS = new RegExp(`${hex(KEY)}|${KEY}|SecretKy`, "i");

const capture = await readCapture("sample");
let managerLid;
for (const node of capture.topology.nodes) {
  for (const port of node.endPorts) PortInfo.fields.mKey.set(port.info, KEY);
  for (const port of node.ports) if (port) port.mlnxInfo = new Uint8Array(64);
  for (const { attribute, answer } of capture.attributes.answersOf(node)) {
    if (attribute.class.id !== SmInfo.class.id || attribute.id !== SmInfo.id) continue;
    SmInfo.fields.smKey.set(answer, KEY);
    managerLid = node.endPorts[0].lid;
  }
}

async function printed(args) {
  const { stdout, stderr } = await ibtool([...args, "--json"], undefined, () => new FabricModel(capture));
  assert.match(stdout, /^[[{]/, stderr);
  return stdout + stderr;
}

const SHOWING = [
  ...linesOf("smpdump", `-D 0 0x15 1|--string -D 0 0x15 1|${managerLid} 0x20`),
  ...linesOf("smpquery", "-D portinfo 0 1"),
  ...linesOf("mad get", `-D PortInfo 0 port=1|SmInfo ${managerLid}`),
];
const OTHERS = [
  ...["sminfo", "iblinkinfo", "ibnetdiscover", "ibqueryerrors", "ibaddr", "check", "cables"].map((
    name,
  ) => [name]),
  ...linesOf("ibportstate", "-D 0 1 query|-D 0,1 0 query"),
  ...linesOf("saquery", "PIR|SMIR|-s"),
  ...linesOf("show", "gpu-07|leaf-3"),
];

Deno.test("no command's JSON or trace shows the M_Key or the SM_Key", () =>
  checkAll([...SHOWING, ...OTHERS], async (args) => {
    const keyFlag = args[0] === "saquery" ? "--smkey" : "--m_key";
    assert.doesNotMatch(await printed([...args, "--trace", keyFlag, `0x${hex(KEY)}`]), SPELLINGS);
  }));

Deno.test("--show_keys shows them", () =>
  checkAll(SHOWING, async (args) => assert.match(await printed([...args, "--show_keys"]), SPELLINGS)));

Deno.test("the shell does not show the keys of its session, or the one in a notice", async () => {
  for (const json of [[], ["--json"]]) {
    const keys = ["--m_key", "--smkey", "--vendor-key"].flatMap((flag) => [flag, `0x${hex(KEY)}`]);
    const { stdout } = await run([...FROM_SOURCE, "shell", "--fabric", "sample", ...keys, ...json], {
      stdin: "session\nsession.settings\ngenericNotice(256, { mKey: session.settings.mKey })\n",
    });
    assert.match(stdout, /timeoutMs.*trapNumber/s);
    assert.doesNotMatch(stdout, SPELLINGS);
  }
});
