import { directedRoute, parseDirectedRoute } from "../../../mad/wire/route.ts";
import { command, flag } from "../../core/command.ts";
import { parseLid } from "../../core/destination.ts";
import { findOperation, namedHelp, runOperation } from "../common/operation.ts";
import { reach, requireOperands, targetOptions, warnIfFromText } from "../common/target.ts";
import { SMP_OPERATIONS } from "./smp_operations.ts";

export default command({
  operands: "<operation> <destination> [route, with -c] [port]",
  details: namedHelp("Operations", SMP_OPERATIONS),
  examples: ["portinfo 3 1", "-D nodeinfo 0,1", "-G nodedesc 0x0002c90300a1b2c3", "-c nodeinfo 6 0,12"],
  options: {
    combined: flag("-c, --combined", "the destination is a LID, then a directed route from there"),
    extendedSpeeds: flag("-x, --extended", "tell the port that extended speeds are understood"),
    ...targetOptions,
  },
  async run(options, all, context) {
    const isCombined = context.lastOf("combined", "direct", "byLid", "byGuid") === "combined";
    requireOperands(all, "the operation", "the destination", ...isCombined ? ["the directed route"] : []);
    const [typed, ...operands] = all;
    const operation = findOperation(SMP_OPERATIONS, typed);
    const where = operands.splice(0, isCombined ? 2 : 1);
    const target = await reach(options, context, {
      destination: where.join(" "),
      route: isCombined
        ? () => directedRoute(parseDirectedRoute(where[1]).path, parseLid(where[0]))
        : undefined,
    });
    if (operation.name !== "NodeDesc") warnIfFromText(target, context);
    return await runOperation(operation, { ...options, typed, target, operands }, context);
  },
});
