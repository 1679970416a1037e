import { choosePort, isInfiniBand, listLocalDevices } from "../../mad/transport/local_ports.ts";
import type { LocalPort } from "../../mad/transport/transport.ts";
import { type ConnectionValues, keepOpen, prepareConnection } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import type { Ports } from "./shell.ts";

/** Throws, with the remedy, if there is none. */
function infiniBandPorts(device: string | undefined): LocalPort[] {
  const local = listLocalDevices();
  choosePort(local, { device });
  const ports = local.devices.flatMap(({ ports }) => ports);
  return ports.filter((port) => isInfiniBand(port) && port.device === (device ?? port.device));
}

/** Does all the waiting now, since a Tcl command cannot. No local port is opened until a script chooses it. */
export async function openablePorts(
  options: ConnectionValues & { readOnly: boolean },
  context: Context,
): Promise<Ports> {
  const { readOnly } = options;
  const open = await prepareConnection(options, context, { writes: !readOnly });
  if (options.fabric === undefined) {
    return {
      readOnly,
      list: () => infiniBandPorts(options.device),
      open: ({ guid }) => keepOpen(open({ portGuid: guid }), options, context),
    };
  }
  const model = keepOpen(open(), options, context);
  return { readOnly, list: () => [model.mad.port], open: () => model };
}
