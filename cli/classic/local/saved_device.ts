import { activeSpeed, activeWidth, rateGbps, speedName, widthName } from "../../../fabric/topology/link.ts";
import { NodeInfo } from "../../../mad/attributes/node.ts";
import { PortInfo } from "../../../mad/attributes/port_info.ts";
import type { LocalDevice } from "../../../mad/transport/transport.ts";
import { LOCAL_ROUTE } from "../../../mad/wire/route.ts";
import { connect } from "../../core/connection.ts";
import type { Context } from "../../core/context.ts";
import { warnIfFromText } from "../common/target.ts";

const NOT_CAPTURED = "not captured";

/** The adapter from which a fabric file was made, with the port that was used, and its rate as sysfs spells it. */
export async function savedDevice(
  fabric: string,
  context: Context,
): Promise<{ device: LocalDevice; rate?: string }> {
  const connection = await connect({ fabric }, context);
  const { mad, capture } = connection;
  warnIfFromText(connection, context);
  const { nodeType, nodeGuid, systemGuid } = await mad.get(NodeInfo, LOCAL_ROUTE);
  const port = capture!.topology.origin.ports[mad.port.number];
  const gbps = port && rateGbps(port);
  return {
    device: {
      name: mad.port.device,
      nodeType,
      nodeGuid,
      systemGuid,
      model: NOT_CAPTURED,
      firmwareVersion: NOT_CAPTURED,
      hardwareVersion: NOT_CAPTURED,
      // The model's own port points at itself where the file names no subnet manager.
      ports: [{ ...mad.port, smLid: port ? PortInfo.fields.smLid.get(port.info) : 0 }],
    },
    rate: gbps
      ? `${gbps} Gb/sec (${widthName(activeWidth(port))} ${speedName(activeSpeed(port))})`
      : undefined,
  };
}
