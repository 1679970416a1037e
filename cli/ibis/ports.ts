import { MadClient } from "../../mad/client.ts";
import { choosePort, isInfiniBand, listLocalDevices } from "../../mad/local_ports.ts";
import { SaClient } from "../../mad/sa_client.ts";
import { UmadTransport } from "../../mad/umad_transport.ts";
import { configOf, connect, type ConnectionValues, wireWrapper } from "../core/connection.ts";
import type { Context } from "../core/context.ts";
import type { Ports } from "./shell.ts";

/** Does all the waiting now, since a Tcl command cannot. No local port is opened until a script chooses it. */
export async function portsOf(
  options: ConnectionValues & { readOnly: boolean },
  context: Context,
): Promise<Ports> {
  const { readOnly } = options, config = configOf(options, context);
  if (options.fabric !== undefined) {
    const connection = await connect(options, context, { writes: !readOnly });
    return { readOnly, list: () => [connection.mad.port], open: () => connection };
  }
  const wrap = await wireWrapper(options, context);
  return {
    readOnly,
    list: () => {
      const local = listLocalDevices();
      // Throws, with the remedy, if there is none.
      choosePort(local, { device: options.device });
      return local.devices.filter(({ name }) => name === (options.device ?? name)).flatMap(({ ports }) =>
        ports
      ).filter(isInfiniBand);
    },
    open: ({ guid }) => {
      const mad = context.own(
        new MadClient(wrap(UmadTransport.open({ portGuid: guid })), {
          readOnly,
          timeoutMs: config.timeoutMs,
          pkeyIndex: options.pkeyIndex,
        }),
      );
      return { mad, sa: new SaClient(mad, options.smLid), config };
    },
  };
}
