import { InputError } from "../../base/errors.ts";
import { decodeText, readBytes } from "../../base/files.ts";
import { isCache } from "../../fabric/files/cache.ts";
import { hasSignature, isGzip } from "../../fabric/files/snapshot/format.ts";
import { MAX_FABRIC_FILE_BYTES } from "../../fabric/topology/limits.ts";

/** "snapshot", "cache" or "topology file"; undefined for a file that holds no saved fabric. */
export async function savedFormOf(path: string): Promise<string | undefined> {
  try {
    const bytes = readBytes(path, MAX_FABRIC_FILE_BYTES);
    if (isGzip(bytes) || hasSignature(bytes)) return "snapshot";
    if (isCache(bytes)) return "cache";
    const { parseTopology } = await import("../../fabric/files/topology_text/reader.ts");
    parseTopology(decodeText(bytes, path), path);
    return "topology file";
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
