import { decodeText, readBytes } from "../../base/files.ts";
import { AttributeStore, type Capture } from "../capture.ts";
import { decodeCache, isCache } from "./cache.ts";
import { MAX_FABRIC_FILE_BYTES } from "./limits.ts";
import { parseTopology } from "./topology_reader.ts";

/** Reads a fabric file of any kind, which its content tells. Rejects with an `InputError` that names it. */
export function readCapture(path: string): Promise<Capture> {
  const bytes = readBytes(path, MAX_FABRIC_FILE_BYTES);
  const topology = isCache(bytes) ? decodeCache(bytes, path) : parseTopology(decodeText(bytes, path), path);
  return Promise.resolve({ topology, attributes: new AttributeStore() });
}
