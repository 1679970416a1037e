import { parseInteger } from "../../../base/text.ts";
import { SmInfo, SmState } from "../../../mad/attributes/node.ts";
import { Method } from "../../../mad/wire/classes.ts";
import { isUnicastLid, LOCAL_ROUTE } from "../../../mad/wire/route.ts";
import { command, type Option, value } from "../../core/command.ts";
import { orClassicFailure } from "../../core/failures.ts";
import { numberOperand, reach, routeJson, targetOptions } from "../common/target.ts";
import { lowerHex } from "../common/transcript.ts";

const STATES = ["SMINFO_NOTACT", "SMINFO_DISCOVER", "SMINFO_STANDBY", "SMINFO_MASTER"];
const { smLid: _, ...common } = targetOptions;

function sent(flags: string, what: string, max: number): Option<number | undefined> {
  return value(flags, `${what} to send with a modifier`, (text) => parseInteger(text, what, 0, max));
}

export default command({
  operands: "[destination] [modifier]",
  details:
    "With no destination, asks the master. A modifier makes the query a Set, which tells that subnet " +
    "manager to take over (1), acknowledge (2), disable itself (3), stand by (4) or discover (5).",
  examples: ["", "-D 0,1,4"],
  options: {
    state: sent("-s, --state <0-3>", "the state", 15),
    priority: sent("-p, --priority <0-15>", "the priority", 15),
    activityCount: sent("-a, --activity <count>", "the activity count", 0xffffffff),
    ...common,
  },
  async run(options, [destination, modifierText], context) {
    const modifier = numberOperand(modifierText, "the modifier");
    const { mad, sa, route } = await reach(options, context, {
      destination,
      // A subnet manager on this very port may not have configured it yet.
      route: destination === undefined
        ? ({ mad, sa }) => isUnicastLid(mad.port.smLid) ? sa.route : LOCAL_ROUTE
        : undefined,
      writes: modifier !== 0,
    });
    const { state = SmState.Standby, priority, activityCount } = options;
    const info = await orClassicFailure("query", async () => {
      const select = { state, priority, activityCount };
      const outcome = await mad.tryGet(SmInfo, route, {
        modifier,
        select,
        method: modifier ? Method.Set : Method.Get,
      });
      if (outcome.ok) return outcome.value;
      // Where the port knows of no subnet manager, that is the better explanation, and this throws it.
      if (destination === undefined) void sa.route;
      throw outcome.error;
    });
    const stateName = STATES[info.state] ?? "???";
    return {
      text: (out) =>
        out.line(
          `sminfo: sm lid ${route.kind === "lid" ? route.lid : 0} sm guid ${lowerHex(info.guid)}, ` +
            `activity count ${info.activityCount} priority ${info.priority} state ${info.state} ${stateName}`,
        ),
      json: () => ({ destination: routeJson(route), ...SmInfo.json(info), stateName }),
    };
  },
});
