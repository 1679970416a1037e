import { Buffer } from "node:buffer";
import { bytesToHex, hexToBytes } from "../../base/text.ts";
import { assert } from "../lab/assert.ts";
import { Random } from "../lab/random.ts";

Deno.test("hex is written and read as node:buffer does it, and anything else is refused", () => {
  const random = new Random(1);
  for (const length of [0, 1, 1000, 3]) {
    const bytes = random.bytes(length), digits = Buffer.from(bytes).toString("hex");
    assert.equal(bytesToHex(bytes), digits);
    assert.deepEqual([hexToBytes(digits), hexToBytes(digits.toUpperCase())], [bytes, bytes]);
  }
  for (const text of ["0", "0g", "0x00", " 0", "-1", "0\u0130"]) {
    assert.equal(hexToBytes(text), undefined, text);
  }
  assert.equal(hexToBytes("00", new Uint8Array(2)), undefined);
});
