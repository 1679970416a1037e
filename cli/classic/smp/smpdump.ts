import { bytesToHex, cString, printable } from "../../../base/text.ts";
import { SUBNET_MANAGEMENT } from "../../../mad/wire/classes.ts";
import { MadError } from "../../../mad/wire/errors.ts";
import { MadHeader, statusOf } from "../../../mad/wire/packet.ts";
import { command, flag } from "../../core/command.ts";
import { ClassicFailure, ExitError } from "../../core/failures.ts";
import {
  numberOperand,
  reach,
  requireOperands,
  routeJson,
  strictOption,
  targetOptions,
  warnIfFromText,
} from "../common/target.ts";
import { lowerHex, rowsOf } from "../common/transcript.ts";

const DATA_BYTES = 64;
const { smLid: _, ...common } = targetOptions;

export default command({
  operands: "<destination> <attribute> [modifier]",
  examples: ["3 0x15 2", "--string -D 0,1 0x10"],
  options: { string: flag("-s, --string", "show the data as text"), ...strictOption, ...common },
  async run(options, operands, context) {
    requireOperands(operands, "the destination", "the attribute");
    const id = numberOperand(operands[1], "the attribute", 0xffff);
    const modifier = numberOperand(operands[2], "the modifier", 0xffffffff);
    const target = await reach(options, context, { destination: operands[0] }).catch((error) => {
      // This tool alone keeps its failures off standard output.
      throw error instanceof ClassicFailure ? new ExitError(error.message, error.status) : error;
    });
    const { mad, route } = target;
    if (!options.string) warnIfFromText(target, context);
    const attribute = {
      name: `attribute ${lowerHex(id, 4)}`,
      class: SUBNET_MANAGEMENT,
      id,
      bytes: DATA_BYTES,
    };
    const request = { attribute, route, modifier, acceptsAnyStatus: true };
    const outcome = await mad.attempt(request, (reply) => reply.slice());
    const reply = outcome.ok ? outcome.value : outcome.error;
    const asked = { destination: routeJson(route), attributeId: id, modifier };
    if (reply instanceof MadError) {
      if (reply.kind !== "timeout") throw reply;
      context.incomplete(reply.message);
      // The C tool prints its own unanswered request, which reads as an attribute of zeros.
      return { text: () => {}, json: () => ({ ...asked, error: reply.reason }) };
    }
    if (statusOf(reply)) context.incomplete();
    // The text is the C tool's, keys and all. Finding them loads every attribute, which the text need not wait for.
    const hidesKeys = context.json && !options.showKeys;
    const shown = hidesKeys ? (await import("../../../mad/trace/dissect.ts")).withoutKeys(reply) : reply;
    const data = shown.subarray(SUBNET_MANAGEMENT.dataOffset).subarray(0, DATA_BYTES);
    return {
      text(out): void {
        if (options.string) out.line(printable(cString(data)));
        else rowsOf(bytesToHex(data).match(/.{4}/g)!, 8).forEach((words) => out.line(words.join(" ")));
        const status = MadHeader.fields.status.get(reply);
        if (status) out.line(`SMP status: ${lowerHex(status)}`);
      },
      json: () => ({
        ...asked,
        status: statusOf(reply),
        data: bytesToHex(data),
        text: options.string ? cString(data) : undefined,
      }),
    };
  },
});
