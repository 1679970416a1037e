import { cString } from "../../base/text.ts";
import { readCapture } from "../../fabric/files/fabric_file.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { pingClass, serveText, sysstatClass } from "../../mad/clients/liveness.ts";
import { MadClient } from "../../mad/engine/client.ts";
import { MadHeader } from "../../mad/wire/packet.ts";
import { assert } from "../lab/assert.ts";
import { ROOT } from "../lab/process.ts";

/** What the server sends back to LID 2. */
async function replyTo(managementClass: ReturnType<typeof pingClass>, text: string): Promise<Uint8Array> {
  const model = new FabricModel(await readCapture(`${ROOT}/fixtures/clean.topo`));
  using mad = new MadClient(model);
  const { promise, resolve, reject } = Promise.withResolvers<Uint8Array>();
  model.send = (_, reply, to) => to.lid === 2 && resolve(reply);
  using _ = serveText(mad, managementClass, () => text, reject);
  const request = MadHeader.encode(
    { classId: managementClass.id, method: 1 },
    new Uint8Array(256).fill(0xee, 24),
  );
  model.deliver(request, { lid: 2, qp: 1, qkey: 0, sl: 0, pkeyIndex: 0 });
  return await promise;
}

Deno.test("a server asks for segmentation only for a reply that passes one MAD", async () => {
  for (const [length, bytes, isSegmented] of [[3, 256, 0], [215, 256, 0], [216, 257, 1], [9000, 9041, 1]]) {
    const text = "x".repeat(length), reply = await replyTo(sysstatClass(), text);
    assert.deepEqual([reply.length, reply[26] & 1, cString(reply.subarray(40))], [bytes, isSegmented, text]);
  }
});

Deno.test("a pong is always one MAD, and its text ends within it", async () => {
  const reply = await replyTo(pingClass(), "x".repeat(300));
  assert.deepEqual([reply.length, reply[26] & 1, reply[255]], [256, 0, 0]);
});
