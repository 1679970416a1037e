/** Fabrics whose nodes have registers: made-up ones in the model, and the images of fixtures/physical. */
import { bytesToHex, hexToBytes } from "../../base/text.ts";
import type { Capture } from "../../fabric/capture/capture.ts";
import { equip } from "../../fabric/files/sample/equip.ts";
import { FabricModel } from "../../fabric/model/model.ts";
import { AccessRegister, GeneralInfo, VENDOR_SPECIFIC } from "../../mad/vendor/mellanox/attributes.ts";
import type { FabricBuilder } from "./fabrics.ts";
import { FaultInjector, type Faults, type Sent } from "./faults.ts";
import { healthyCapture } from "./health.ts";
import { buildShim, ibtool, type Result, ROOT } from "./process.ts";
import type { SimRunOptions, Simulator } from "./simulator.ts";

export const IMAGES: string = Deno.readTextFileSync(`${ROOT}/fixtures/physical/registers.txt`);

/** A line of {@link IMAGES}. */
export interface Image {
  readonly id: number;
  readonly index: number;
  readonly page: number;
  readonly bytes: Uint8Array;
}

export function images(): Image[] {
  return IMAGES.split("\n").filter((line) => line.startsWith("-1")).map((line) => {
    const [, id, index, page, digits] = line.split(" ");
    return { id: parseInt(id, 16), index: Number(index), page: Number(page), bytes: hexToBytes(digits)! };
  });
}

export function equippedCapture(topology?: FabricBuilder | string): Capture {
  return equip(healthyCapture(topology));
}

export function isRegisterRequest({ mad }: Sent): boolean {
  return mad[1] === VENDOR_SPECIFIC.id && mad[16] === 0 && mad[17] === AccessRegister.id;
}

/** Runs a command with the capture playing the live fabric. */
export async function live(
  capture: Capture | FabricModel,
  args: readonly string[],
  faults?: Faults,
): Promise<Result & { sent: Sent[] }> {
  const wire = new FaultInjector(capture instanceof FabricModel ? capture : new FabricModel(capture), faults);
  return { ...await ibtool(args, undefined, () => wire), sent: wire.sent };
}

/** Makes every node of an ibsim file Mellanox's. */
export function asMellanox(topology: string): string {
  return topology.replace(/^Hca/gm, "vendid=0x2c9\ndevid=0x1021\nHca").replace(
    /^Switch/gm,
    "vendid=0x2c9\ndevid=0xd2f2\nSwitch",
  );
}

/** Images that give every node so many healthy ports, each as port 1 of the fixture, at every other local port. */
export function healthyImages(ports: number): string {
  const lines = IMAGES.split("\n").filter((line) => line.startsWith("-1"));
  const ofPort = lines.filter((line) => /^-1 (5002|5008|5031|503e) 5 /.test(line)).map((line) =>
    line.replace(" 5 ", " -1 ")
  );
  const ofNode = lines.filter((line) => !/^-1 (50..|9007) /.test(line));
  const byte = (value: number): string => value.toString(16).padStart(2, "0");
  const mapping = Array.from(
    { length: ports },
    (_, at) => `-1 500a ${2 * at + 1} 0 00${byte(2 * at + 1)}00${byte(at + 1)}`,
  );
  const adaptive = ["-1 ff17 4 0 00000002", "-1 ff20 0 0 0000000100000800"];
  const info = GeneralInfo.encode({ extendedFirmwareVersion: [31, 2014, 2084], capabilityMask: [1 << 20] });
  return [
    ...mapping,
    ...ofNode,
    `-1 17 0 0 ${bytesToHex(info)}`,
    "-1 9007 0 0 00",
    ...ofPort,
    ...adaptive,
    "",
  ].join("\n");
}

/** What makes a program in the simulator meet `register_agent.c`, on a wire with these settings. */
export async function withRegisters(
  simulator: Simulator,
  registerImages: string,
  wire: Record<string, string> = {},
  env: Record<string, string> = {},
): Promise<SimRunOptions> {
  const { path } = simulator.scratch;
  await buildShim("register_agent.c", `${path}/registers.so`);
  return {
    wire,
    env: {
      LD_PRELOAD: `${path}/registers.so ${path}/wire.so ${simulator.env.LD_PRELOAD}`,
      REGISTER_IMAGES: simulator.scratch.write("registers.txt", registerImages),
      REGISTER_STATS: `${path}/register_stats.txt`,
      ...env,
    },
  };
}

/** Of the last run: how many registers were read, and the most that one node was asked at once. */
export function registerStatistics({ scratch }: Simulator): { registers: number; peak: number } {
  const [registers, peak] = Deno.readTextFileSync(`${scratch.path}/register_stats.txt`).match(/\d+/g)!.map(
    Number,
  );
  return { registers, peak };
}
