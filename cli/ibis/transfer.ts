/** The methods that send an object's bytes to a node, and take the reply's in their place. */
import { Method as MadMethod } from "../../mad/wire/classes.ts";
import { MadStatusError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import { DIRECTION_BIT } from "../../mad/wire/packet.ts";
import { directedRoute, type Route } from "../../mad/wire/route.ts";
import type { Method } from "./objects.ts";
import { toLid } from "./shell.ts";
import type { Arguments } from "./values.ts";

/** OpenSM's IB_TIMEOUT, which scripts get in place of a MAD status when nothing answers. */
const NO_ANSWER = 6;

/** The further arguments that make the attribute modifier. */
export interface Selector {
  readonly usage: string;
  modifier(args: Arguments): number;
}

const ROUTES = {
  Dr: { usage: "dr", of: (args: Arguments): Route => directedRoute(args.numbers("dr", 8, "decimal")) },
  Lid: { usage: "lid", of: (args: Arguments): Route => toLid(args.number("lid", 16)) },
};

const VERBS = { get: MadMethod.Get, set: MadMethod.Set, trap: MadMethod.Trap };

export type TransferName = `${keyof typeof VERBS}By${keyof typeof ROUTES}`;

/** Each returns 0, the reply's status, or {@link NO_ANSWER}. Only `attribute.bytes` of the object travel. */
export function transfers(
  attribute: AttributeSpec,
  names: readonly TransferName[],
  selector?: Selector,
): Record<string, Method> {
  return Object.fromEntries(names.map((name): [string, Method] => {
    const [verb, by] = name.split("By") as [keyof typeof VERBS, keyof typeof ROUTES];
    return [name, {
      usage: `${ROUTES[by].usage} ${selector?.usage ?? ""}`,
      run({ bytes }, args, shell): number {
        const [outcome] = shell.exchange([{
          attribute,
          route: ROUTES[by].of(args),
          method: VERBS[verb],
          modifier: selector?.modifier(args),
          data: bytes.subarray(0, attribute.bytes),
          // A trap is not retried, or the subnet manager could count it twice.
          tries: verb === "trap" ? 1 : undefined,
        }]);
        if (outcome.ok) {
          bytes.set(outcome.value.subarray(attribute.class.dataOffset).subarray(0, attribute.bytes));
          return 0;
        }
        if (!(outcome.error instanceof MadStatusError)) return NO_ANSWER;
        return outcome.error.status | (by === "Dr" ? DIRECTION_BIT : 0);
      },
    }];
  }));
}
