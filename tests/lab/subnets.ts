/** Small fabrics under a real OpenSM with given settings, and what ibtool and the C tools say of them. */
import { hex } from "../../base/text.ts";
import { assert } from "./assert.ts";
import { FabricBuilder } from "./fabrics.ts";
import { BINARY, ROOT, Scratch } from "./process.ts";
import { Simulator } from "./simulator.ts";

export const fixture = (name) => Deno.readTextFileSync(`${ROOT}/fixtures/opensm/${name}`);
export const portGuidOf = (host) => `0x${hex(host.guid + 1n)}`;
/** How `SIM_HOST` names a node of a {@link FabricBuilder}. */
export const simHost = (host) => ({ SIM_HOST: `H-${hex(host.guid, 16)}` });

/** Its nodes get no vendor MADs, which ibsim's preload may hand to an OpenSM that then crashes. */
class PlainFabric extends FabricBuilder {
  override add(kind, name, ports) {
    return super.add(kind, name, ports, { vendorId: 0, deviceId: 0 });
  }
}

/** Hosts `gpu001`... from port 1 of each leaf, and uplinks from port 17. `linkOf` gives each cable's rate. */
export function tree(leaves, hostsEach, spines, cables = 1, linkOf = () => "4xEDR") {
  const fabric = new PlainFabric();
  const hosts = Array.from(
    { length: leaves * hostsEach },
    (_, index) => fabric.add("Ca", `gpu${String(index + 1).padStart(3, "0")} mlx5_0`, 1),
  );
  const tops = Array.from({ length: spines }, (_, index) => fabric.add("Switch", `spine-${index + 1}`, 24));
  for (let index = 0; index < leaves; index++) {
    const leaf = fabric.add("Switch", `leaf-${index + 1}`, 24);
    hosts.slice(index * hostsEach, (index + 1) * hostsEach).forEach((host, place) =>
      fabric.cable(host, 1, leaf, place + 1, linkOf())
    );
    for (let uplink = 0; uplink < spines * cables; uplink++) {
      fabric.cable(
        leaf,
        17 + uplink,
        tops[uplink % spines],
        index * cables + Math.floor(uplink / spines) + 1,
        linkOf(),
      );
    }
  }
  return { fabric, hosts };
}

/** Switches `sw-X-Y` with one host each; a ring if `rows` is 1. `seed` is the file that torus-2QoS needs. */
export function torus(columns, rows, linkOf = () => "4xEDR") {
  const fabric = new PlainFabric(), count = columns * rows;
  const hosts = Array.from({ length: count }, (_, index) => fabric.add("Ca", `n${index + 1} mlx5_0`, 1));
  const switches = hosts.map((_, index) =>
    fabric.add("Switch", `sw-${index % columns}-${Math.floor(index / columns)}`, 6)
  );
  const at = (x, y) => switches[x % columns + y % rows * columns];
  switches.forEach((node, index) => {
    const x = index % columns, y = Math.floor(index / columns);
    fabric.cable(hosts[index], 1, node, 1, linkOf());
    fabric.cable(node, 2, at(x + 1, y), 3, linkOf());
    if (rows > 1) fabric.cable(node, 4, at(x, y + 1), 5, linkOf());
  });
  const link = (name, far) => `${name}_link 0x${hex(at(0, 0).guid)} 0x${hex(far.guid)}\n`;
  const seed = `torus ${columns} ${rows} 1\n${link("xp", at(1, 0))}${rows > 1 ? link("yp", at(0, 1)) : ""}`;
  return { fabric, hosts, seed };
}

/** `files` gives the text of the file for each of OpenSM's flags, such as `-P` and `-F`. */
export async function startSubnet(fabric, files = {}, args = []) {
  const settings = new Scratch();
  const paths = Object.fromEntries(
    Object.entries(files).map(([flag, text]) => [flag, settings.write(`file${flag}`, text)]),
  );
  const simulator = await Simulator.start(String(fabric), {
    opensmArgs: [...Object.entries(paths).flat(), ...args],
  });
  const ibtool = (line, env) => simulator.run([...BINARY, ...line.split(" ")], { env });
  const json = async (line, env) => {
    const { stdout, stderr, status } = await ibtool(`${line} --json`, env);
    assert(stdout, stderr);
    return { ...JSON.parse(stdout), status };
  };
  return {
    simulator,
    ibtool,
    json,
    log: () => Deno.readTextFileSync(`${simulator.scratch.path}/opensm.log`),
    /** Only those of the checks that concern the SM's settings. */
    async findings(flags = "", env) {
      const { findings } = await json(`check --skip speed,structure,balance ${flags}`.trim(), env);
      return findings;
    },
    async set(line) {
      const { status, stderr } = await ibtool(`mad set --write ${line}`);
      assert.equal(status, 0, stderr);
    },
    /** Replaces a file, and makes OpenSM read it. */
    async rewrite(flag, text) {
      Deno.writeTextFileSync(paths[flag], text);
      await simulator.change();
    },
    /** The fields of the SA's PathRecord as the C saquery prints them, or undefined if it has none. */
    async saPath(slid, dlid) {
      const { stdout } = await simulator.run([
        "saquery",
        "-p",
        "--slid",
        String(slid),
        "--dlid",
        String(dlid),
      ]);
      const fields = Array.from(
        stdout.matchAll(/(pkey|sl|mtu|rate)\.+(0x\w+)/g),
        ([, name, value]) => [name, Number(value)],
      );
      return fields.length ? Object.fromEntries(fields) : undefined;
    },
    async [Symbol.asyncDispose]() {
      await simulator[Symbol.asyncDispose]();
      settings[Symbol.dispose]();
    },
  };
}

export const kindsOf = (findings) => findings.map(({ severity, kind }) => `${severity} ${kind}`);
export const faultsOf = (findings) => kindsOf(findings.filter(({ severity }) => severity !== "advice"));
