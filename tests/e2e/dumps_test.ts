/** Our dumps of attributes, against libibmad's. */
import { cString } from "../../base/text.ts";
import { ClassPortInfo } from "../../mad/attributes/class_port_info.ts";
import { PortCounters, PortCountersExtended } from "../../mad/attributes/counters.ts";
import * as node from "../../mad/attributes/node.ts";
import { MlnxExtPortInfo, PortInfo } from "../../mad/attributes/port_info.ts";
import { parseGid } from "../../mad/wire/gid.ts";
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";

const DUMPERS = {
  mad_dump_nodeinfo: node.NodeInfo,
  mad_dump_switchinfo: node.SwitchInfo,
  mad_dump_portinfo: PortInfo,
  mad_dump_mlnx_ext_port_info: MlnxExtPortInfo,
  mad_dump_perfcounters: PortCounters,
  mad_dump_perfcounters_ext: PortCountersExtended,
  mad_dump_classportinfo: ClassPortInfo,
};

for (const [symbol, layout] of Object.entries(DUMPERS)) {
  Deno.test(`${layout.name} dumps random bytes as libibmad does`, () => {
    const library = Deno.dlopen("libibmad.so.5", {
      [symbol]: { parameters: ["buffer", "i32", "buffer", "i32"], result: "void" },
    });
    const random = new Random(1);
    for (let round = 0; round < 300; round++) {
      // Sparse bytes reach the valid codes. An invalid active width would make libibmad warn.
      const bytes = random.bytes(256).map((byte) =>
        round % 2 ? byte : byte & random.below(256) & random.below(256)
      );
      if (layout === PortInfo) PortInfo.fields.widthActive.set(bytes, 1 << random.below(5));
      // libibmad reads QP1Dropped from the bits of VL15Dropped; the specification has it at byte 20.
      if (layout === PortCounters) bytes.copyWithin(20, 22, 24);
      const text = new Uint8Array(8192);
      library.symbols[symbol](text, text.length, bytes, bytes.length);
      // This function of libibmad has no LinkSpeedExt2 lines in any release; smpquery adds them.
      const ours = layout.dump(layout.decode(bytes), { showKeys: true, optionalFields: false })
        .replace(
          /(?<=GID:\.+)[^.\n]+/g,
          (gid) => Array.from(parseGid(gid), (byte) => byte.toString(16).padStart(2, "0")).join(""),
        );
      assert.equal(ours, cString(text));
    }
    library.close();
  });
}
