import { IbtoolError, InputError } from "../../base/errors.ts";
import { replaceFile } from "../../ffi/replace_file.ts";
import type { Capture } from "../capture/capture.ts";
import { diagnoseLive, type SweepSettings } from "../check/live.ts";
import { AT_REST, type Unrest } from "../discovery/steady.ts";
import { encodeSnapshot } from "../files/snapshot/writer.ts";
import type { PhysicalSettings } from "../physical/settings.ts";
import { diffFabrics } from "../topology/diff.ts";
import { type DiffJson, diffJson } from "../naming/diff_json.ts";
import { NameMap } from "../naming/name_map.ts";
import type { Topology } from "../topology/topology.ts";
import { readFabricFile } from "./files.ts";
import type { FabricConnection } from "./connection.ts";
import type { Session } from "./session.ts";

/** One view of a fabric: its topology, and the tables and counters that were read with it. */
export interface Snapshot {
  readonly topology: Topology;
  /** What it holds beyond the topology, such as `routes` and `counters`. */
  readonly parts?: readonly string[];
  /** When the sweep began, in ISO 8601. */
  readonly takenAt?: string;
}

/** A live fabric is checked too, since it is by confirming the findings that a sweep learns of changes. */
export async function captureFabric(
  { mad, capture }: FabricConnection,
  settings: SweepSettings & PhysicalSettings,
): Promise<{ capture: Capture; unrest: Unrest }> {
  if (capture) return { capture, unrest: AT_REST };
  const { evidence } = await diagnoseLive(mad, { ...settings, names: new NameMap(), forSnapshot: true });
  if (evidence.links.length === 0) {
    const { device, number } = mad.port;
    const cause = evidence.topology.localPort?.isLinkUp ? "nothing answers beyond" : "there is no link on";
    throw new IbtoolError(`no fabric was seen: ${cause} ${device} port ${number}`);
  }
  return { capture: evidence.capture, unrest: evidence.live!.unrest };
}

/**
 * Reads all that `ibtool snapshot` saves, with Gets only; with `physical`, the cables, optics and switch health too.
 * Rejects if the local port leads to no fabric.
 *
 * ```ts
 * import { check, Session, takeSnapshot } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const before = await takeSnapshot(session);
 * const { findings } = await check(session, { baseline: before, only: ["baseline"] });
 * console.log(`${findings.length} changes since ${before.takenAt}`);
 * ```
 */
export async function takeSnapshot(
  session: Session,
  options: { readonly sl?: number; readonly physical?: boolean } = {},
): Promise<Snapshot> {
  return (await captureFabric(session.connection, { sl: options.sl, physical: options.physical })).capture;
}

/** Reads a snapshot, or any other fabric file or folder as a snapshot of what it holds. */
export function readSnapshot(path: string): Promise<Snapshot> {
  return readFabricFile(path);
}

/** Replaces the file, unless it is a key or another kind of saved fabric. With `anonymizeWith`, names, GUIDs and serial numbers give way to ones derived from that secret. */
export async function saveSnapshot(
  snapshot: Snapshot,
  path: string,
  { anonymizeWith }: { readonly anonymizeWith?: string } = {},
): Promise<void> {
  if (anonymizeWith === "") {
    throw new InputError("the secret is empty; it can be any text that others cannot guess");
  }
  const secret = anonymizeWith === undefined ? undefined : new TextEncoder().encode(anonymizeWith);
  const capture = snapshot as Capture;
  await refuseLoss(path, secret !== undefined || capture.isAnonymized);
  replaceFile(path, await snapshotBytes(capture, secret));
}

/** Throws an `InputError` if a snapshot must not replace what is at the path. */
export async function refuseLoss(path: string, isAnonymized: boolean | undefined): Promise<void> {
  const { keptKindAt, lossOf } = await import("../files/kept_files.ts");
  const loss = lossOf(path, await keptKindAt(path), { form: "snapshot", isAnonymized });
  if (loss) throw new InputError(`${loss}; write to another file`);
}

/** With a secret, they are anonymized. */
export async function snapshotBytes(capture: Capture, secret?: Uint8Array): Promise<Uint8Array> {
  if (!secret) return await encodeSnapshot(capture);
  const { anonymize, disguiseBy } = await import("../sources/sweep/anonymize.ts");
  return await encodeSnapshot(anonymize(capture, disguiseBy(secret)));
}

/**
 * What changed in the cabling, as `ibtool diff --json` prints it.
 *
 * ```ts
 * import { diff, discover, readTopology, Session } from "@ibtool/ibtool";
 *
 * using session = await Session.open({ fabric: "sample" });
 * const { lost, slowed } = diff(await readTopology("sample"), await discover(session));
 * console.log(`${lost.length} links lost, ${slowed.length} slowed`);
 * ```
 */
export function diff(before: Topology, after: Topology, names: NameMap = new NameMap()): DiffJson {
  return diffJson(diffFabrics(before, after), after, names);
}
