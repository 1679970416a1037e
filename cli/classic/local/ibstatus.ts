import { guidOf, hex, printable } from "../../../base/text.ts";
import { listSysfs, readSysfs, SYSFS_DEVICES } from "../../../ffi/sysfs.ts";
import { physicalStateText, stateText } from "../../../mad/attributes/formats.ts";
import type { Json } from "../../../mad/wire/field.ts";
import { command } from "../../core/command.ts";
import { connectionOptions } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { ExitError } from "../../core/failures.ts";
import { loadNames, nameMapOption } from "../../core/settings_file.ts";
import { strictOption } from "../common/target.ts";
import { lowerHex, type Say, transcribed } from "../common/transcript.ts";

const FAILED = 255;
const KERNEL_STATES = ["NOP", "DOWN", "INIT", "ARMED", "ACTIVE"];

/** Each line's label, with its tabs, and the port's file that it shows. */
const LINES = [
  ["default gid:\t", "gids/0"],
  ["base lid:\t", "lid"],
  ["sm lid:\t\t", "sm_lid"],
  ["state:\t\t", "state"],
  ["phys state:\t", "phys_state"],
  ["rate:\t\t", "rate"],
  ["link_layer:\t", "link_layer"],
] as const;

/** The kernel's files, by their paths below the folder of devices. */
interface Files {
  list(path?: string): string[] | undefined;
  read(path: string): string | undefined;
}

export default command({
  operands: "[device[:port] ...]",
  examples: ["", "mlx5_0:1 mlx5_1"],
  usageStatus: FAILED,
  options: { ...strictOption, ...nameMapOption, fabric: connectionOptions.fabric },
  async run(options, operands, context) {
    const files = options.fabric === undefined
      ? { list: listSysfs, read: readSysfs }
      : await savedFiles(options.fabric, context);
    const { names } = loadNames(options, context);
    return await transcribed(context, (say) => {
      const fail = (message: string): never => {
        say(`Fatal error:  ${printable(message)}\n`);
        throw new ExitError(context.json ? message : "", FAILED);
      };
      const wanted = operands.length ? operands : files.list() ?? [];
      if (wanted.length === 0) fail("No devices");
      const ports: Json[] = [];
      const unreadable: Json[] = [];
      for (const operand of wanted) {
        const [device, ...rest] = operands.length ? operand.split(":") : [operand];
        const present = files.list(`${device}/ports`);
        if (!present) {
          const reason = `device '${device}': sys files not found (${SYSFS_DEVICES}/${device}/ports)`;
          if (operands.length || wanted.length === 1) fail(reason);
          context.incomplete(reason);
          unreadable.push({ name: device, reason });
          continue;
        }
        const name = names.get(guidOf(files.read(`${device}/node_guid`) ?? "") ?? -1n);
        for (const port of rest.length ? rest.slice(-1).filter(Boolean) : present) {
          if (!present.includes(port)) context.incomplete(`${device} has no port ${port}`);
          ports.push({ device, name, ...showPort(files, device, port, say) });
        }
      }
      return Promise.resolve({ ports, unreadable });
    });
  },
});

function showPort(files: Files, device: string, port: string, say: Say): Record<string, Json> {
  const texts = LINES.map(([, file]) => files.read(`${device}/ports/${port}/${file}`));
  const [gid, lid, smLid, state, physicalState, rate, linkLayer] = texts;
  say(`Infiniband device '${printable(device)}' port ${printable(port)} status:\n`);
  LINES.forEach(([label, file], index) => {
    const words = (texts[index] ?? (file === "link_layer" ? "IB" : "unknown")).match(/\S+/g) ?? [];
    say(`\t${[label, ...words.map(printable)].join(" ")}\n`);
  });
  say("\n");
  return {
    port: Number(port),
    gid,
    lid: lid && parseInt(lid),
    smLid: smLid && parseInt(smLid),
    state: state && stateText(parseInt(state)),
    physicalState: physicalState && physicalStateText(parseInt(physicalState)),
    rate,
    rateGbps: rate && parseFloat(rate),
    linkLayer,
  };
}

/** What the kernel showed on the machine where a fabric file was made, as far as the file tells. */
async function savedFiles(fabric: string, context: Context): Promise<Files> {
  const { device, rate } = await (await import("./saved_device.ts")).savedDevice(fabric, context);
  const [port] = device.ports;
  const folder = `${device.name}/ports/${port.number}`;
  const contents = new Map([
    [`${device.name}/node_guid`, lowerHex(device.nodeGuid)],
    [`${folder}/gids/0`, (hex(port.gidPrefix, 16) + hex(port.guid, 16)).match(/.{4}/g)!.join(":")],
    [`${folder}/lid`, lowerHex(port.lid)],
    [`${folder}/sm_lid`, port.smLid ? lowerHex(port.smLid) : undefined],
    [`${folder}/state`, `${port.state}: ${KERNEL_STATES[port.state] ?? "UNKNOWN"}`],
    [`${folder}/phys_state`, `${port.physicalState}: ${physicalStateText(port.physicalState)}`],
    [`${folder}/rate`, rate],
    [`${folder}/link_layer`, port.linkLayer],
  ]);
  const folders = new Map([["", [device.name]], [`${device.name}/ports`, [String(port.number)]]]);
  return { list: (path = "") => folders.get(path), read: (path) => contents.get(path) };
}
