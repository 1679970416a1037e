/** A connection to a live fabric, or to a fabric file. Commands use one as it is, and a `Session` wraps one. */
import type { MadClient } from "../../mad/engine/client.ts";
import type { Transport } from "../../mad/transport/transport.ts";
import type { Capture } from "../capture/capture.ts";
import { readFabricFile } from "./files.ts";

export interface FabricConnection {
  readonly mad: MadClient;
  /** What the fabric file holds, where one answers in place of the live fabric. */
  readonly capture?: Capture;
}

/** What a connection sends over. */
export interface Wire extends Pick<FabricConnection, "capture"> {
  readonly transport: Transport;
}

/** The model, which answers from a fabric file. */
export async function openModel(path: string): Promise<Wire> {
  const { FabricModel } = await import("../model/model.ts");
  const capture = await readFabricFile(path);
  return { transport: new FabricModel(capture), capture };
}
