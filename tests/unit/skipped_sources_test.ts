import { FabricModel } from "../../fabric/model/model.ts";
import { assert } from "../lab/assert.ts";
import { FaultInjector } from "../lab/faults.ts";
import { healthyCapture } from "../lab/health.ts";
import { ibtool } from "../lab/process.ts";

const MELLANOX_CLASS = 0x0a;

async function vendorMadsOf(...flags) {
  const wire = new FaultInjector(new FabricModel(healthyCapture()), {});
  await ibtool(["check", ...flags], undefined, () => wire);
  return wire.sent.filter(({ mad }) => mad[1] === MELLANOX_CLASS).length;
}

Deno.test("--skip firmware spares a healthy fabric the vendor class, unless a version is expected", async () => {
  assert.ok(await vendorMadsOf() > 0);
  assert.equal(await vendorMadsOf("--skip", "firmware"), 0);
  assert.ok(await vendorMadsOf("--skip", "firmware", "--firmware", "MT_0000000223=20.39.1002") > 0);
});
