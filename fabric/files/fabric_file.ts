/** Reads a saved fabric in any of its forms, which the content tells. */
import { decodeDump, MIB, readBytes, statOf } from "../../base/files.ts";
import type { Capture } from "../capture/capture.ts";
import { AttributeStore } from "../capture/store.ts";
import { placeBoards } from "../cabling/chassis/chassis.ts";
import { MAX_FABRIC_FILE_BYTES } from "../topology/limits.ts";
import { decodeCache, isCache } from "./cache.ts";
import { gunzip, gunzipStart, refuseArchive, withoutByteOrderMark } from "./packing.ts";
import { hasSignature, isGzip, SIGNATURE } from "./snapshot/format.ts";
import { supplementFormOf } from "./supplement_forms.ts";
import { readTextForm, textFormOf, withoutEscapes } from "./text_forms.ts";

/** Stands for the bundled sample fabric, unless a file has this name. */
const SAMPLE = "sample";
/** So much of a file's start tells its form, even in a terminal's log. */
const START_BYTES = MIB;

export function isSample(path: string): boolean {
  return path === SAMPLE && (statOf(path)?.isDirectory ?? true);
}

/** Reads a fabric file of any kind, or a folder of them. Rejects with an `InputError` that names it. */
export async function readCapture(path: string): Promise<Capture> {
  if (isSample(path)) return placed(await (await import("./sample/sample.ts")).sampleCapture());
  if (statOf(path)?.isDirectory) {
    return placed(await (await import("./folder.ts")).readFolder(path, readDump));
  }
  return await decodeCapture(readBytes(path, MAX_FABRIC_FILE_BYTES), path);
}

/** As {@link readCapture}, for the bytes of the file that `source` names. */
export async function decodeCapture(bytes: Uint8Array, source: string): Promise<Capture> {
  const content = withoutByteOrderMark(await unwrapped(bytes, source));
  if (isGzip(content) || hasSignature(content)) {
    return placed(await (await import("./snapshot/reader.ts")).decodeSnapshot(content, source));
  }
  if (isCache(content)) {
    return placed({ topology: decodeCache(content, source), attributes: new AttributeStore() });
  }
  const text = textOf(content, source);
  const form = textFormOf(text) ? undefined : supplementFormOf(text);
  if (form) return placed(await (await import("./folder.ts")).readSupplement(form, text, source, readDump));
  return placed(await readTextForm(text, source));
}

function textOf(content: Uint8Array, source: string): string {
  refuseArchive(content, source);
  return withoutEscapes(decodeDump(content, source));
}

async function readDump(path: string): Promise<string> {
  const bytes = readBytes(path, MAX_FABRIC_FILE_BYTES);
  return textOf(isGzip(bytes) ? await gunzip(bytes, MAX_FABRIC_FILE_BYTES, path) : bytes, path);
}

function placed(capture: Capture): Capture {
  placeBoards(capture.topology);
  return capture;
}

/** Unpacks gzip, but for what the snapshot reader unpacks, a little at a time: its own, and what has no form. */
async function unwrapped(bytes: Uint8Array, source: string): Promise<Uint8Array> {
  if (!isGzip(bytes) || hasSignature((await gunzipStart(bytes, SIGNATURE.length)).bytes)) return bytes;
  const start = await gunzipStart(bytes, START_BYTES);
  if (start.end === "whole") return start.bytes;
  refuseArchive(start.bytes, source);
  const isWorthIt = start.end === "damaged" || formOfStart(start.bytes) !== undefined;
  return isWorthIt ? await gunzip(bytes, MAX_FABRIC_FILE_BYTES, source) : bytes;
}

export function formOfStart(start: Uint8Array): string | undefined {
  // Gzip within gzip is a snapshot that someone compressed again.
  if (isGzip(start) || hasSignature(withoutByteOrderMark(start))) return "snapshot";
  if (isCache(start)) return "cache";
  const text = withoutEscapes(new TextDecoder().decode(start));
  return (textFormOf(text) ?? supplementFormOf(text))?.name;
}

/** The name of the form of the fabric that these bytes start to tell, if they do. */
export async function formOf(bytes: Uint8Array): Promise<string | undefined> {
  return formOfStart(isGzip(bytes) ? (await gunzipStart(bytes, START_BYTES)).bytes : bytes);
}

/**
 * Names the form of a saved fabric, such as "snapshot", "cache" or "topology file", from the start of the file.
 * Undefined for any other file, for one that cannot be read, and for a pipe or device, which is left untouched.
 */
export async function savedFormOf(path: string): Promise<string | undefined> {
  if (!statOf(path)?.isFile) return undefined;
  const start = new Uint8Array(START_BYTES);
  let length: number;
  try {
    using file = Deno.openSync(path);
    length = file.readSync(start) ?? 0;
  } catch {
    return undefined;
  }
  return await formOf(start.subarray(0, length));
}
