import { decodeText, readBytes, statOf } from "../../base/files.ts";
import type { Capture } from "../capture/capture.ts";
import { AttributeStore } from "../capture/store.ts";
import { placeBoards } from "../topology/chassis/chassis.ts";
import { MAX_FABRIC_FILE_BYTES } from "../topology/limits.ts";
import { decodeCache, isCache } from "./cache.ts";
import { hasSignature, isGzip } from "./snapshot/format.ts";
import { parseTopology } from "./topology_text/reader.ts";

/** Stands for the bundled sample fabric, unless a file has this name. */
const SAMPLE = "sample";

/** Reads a fabric file of any kind, which its content tells. Rejects with an `InputError` that names it. */
export async function readCapture(path: string): Promise<Capture> {
  const capture = await decodeFile(path);
  placeBoards(capture.topology);
  return capture;
}

async function decodeFile(path: string): Promise<Capture> {
  if (path === SAMPLE && (statOf(path)?.isDirectory ?? true)) {
    return (await import("./sample/sample.ts")).sampleCapture();
  }
  const bytes = readBytes(path, MAX_FABRIC_FILE_BYTES);
  const attributes = new AttributeStore();
  if (isGzip(bytes) || hasSignature(bytes)) {
    return (await import("./snapshot/reader.ts")).decodeSnapshot(bytes, path);
  }
  if (isCache(bytes)) return { topology: decodeCache(bytes, path), attributes };
  return { topology: parseTopology(decodeText(bytes, path), path), attributes, isFromText: true };
}
