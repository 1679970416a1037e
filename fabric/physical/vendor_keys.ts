/** The keys that guard the vendor class. A subnet manager writes them to a file such as `guid2vs_key`. */
import { InputError } from "../../base/errors.ts";
import { numberedLines } from "../../base/files.ts";
import { guidOf, parseKey } from "../../base/text.ts";
import type { VendorKeys } from "../capture/source.ts";

/** Lines of `0xGUID 0xKEY`. An error gives the line's number, and never its text. */
export function parseVendorKeys(text: string, source: string): Map<bigint, bigint> {
  const keys = new Map<bigint, bigint>();
  for (const [line, number] of numberedLines(text)) {
    const words = line.split("#")[0].split(/[\s,;"]+/).filter(Boolean);
    if (words.length === 0) continue;
    const guid = guidOf(words[0]);
    if (guid === undefined || words.length !== 2) {
      throw new InputError(
        `${source} line ${number}: expected a port's GUID and its key, as in 0x2c903001 0x1f`,
      );
    }
    keys.set(guid, parseKey(words[1], `${source} line ${number}: the key`));
  }
  if (keys.size === 0) throw new InputError(`${source} holds no keys`);
  return keys;
}

/** A port's own key, or its node's, or else the one for all. */
export function vendorKeysOf(byGuid: ReadonlyMap<bigint, bigint> | undefined, forAll?: bigint): VendorKeys {
  return ({ guid, node }) => byGuid?.get(guid) ?? byGuid?.get(node.guid) ?? forAll;
}
