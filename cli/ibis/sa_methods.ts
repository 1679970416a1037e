/** The methods of `sac...Query` and of the records that they find. */
import { NoSubnetManagerError } from "../../mad/clients/administration.ts";
import { cutTableText, isCutTable, recordsOf } from "../../mad/clients/sa_tables.ts";
import { Method as MadMethod, SaStatus, SUBNET_ADMINISTRATION } from "../../mad/wire/classes.ts";
import { MadStatusError } from "../../mad/wire/errors.ts";
import type { AttributeSpec } from "../../mad/wire/layout.ts";
import type { Instance, Method } from "./objects.ts";
import type { Shell } from "./shell.ts";

/** Frees a result. */
export const release: Method = { usage: "", run: (self, _, shell) => shell.objects.release(self) };

/** Puts right, in place, a record that the subnet manager is known to get wrong. */
export type Repair = (record: Uint8Array) => void;

/** Returns a handle for each record found. As in ibis, a failed query finds none. */
export function query(
  attribute: AttributeSpec,
  method: number,
  { masked = true, repair }: { masked?: boolean; repair?: Repair } = {},
): Method {
  return {
    usage: masked ? "comp_mask" : "",
    run(self, args, shell): string {
      const mask = masked ? args.mask("comp_mask") : 0n;
      return ask(shell, attribute, method, self, mask).map((record) => {
        repair?.(record);
        return shell.objects.adopt(self.type, record) + " ";
      }).join("");
    },
  };
}

function ask(
  shell: Shell,
  attribute: AttributeSpec,
  method: number,
  { bytes }: Instance,
  componentMask: bigint,
): Uint8Array[] {
  try {
    const [outcome] = shell.exchange([{
      attribute,
      method,
      route: shell.requirePort().sa.route,
      data: bytes,
      componentMask,
    }]);
    if (outcome.ok) {
      if (method !== MadMethod.GetTable) return [outcome.value.subarray(SUBNET_ADMINISTRATION.dataOffset)];
      const found = recordsOf(outcome.value);
      if (isCutTable(outcome.value)) shell.warn(cutTableText(attribute.name, found.length));
      return found;
    }
    // The script gets an empty result either way, so a failure is told on standard error.
    const { error } = outcome;
    const foundNone = error instanceof MadStatusError && error.status === SaStatus.NoRecords;
    if (!foundNone && (error.kind === "status" || error.kind === "timeout")) shell.warn(error.message);
  } catch (error) {
    if (!(error instanceof NoSubnetManagerError)) throw error;
    shell.warn(error.message);
  }
  return [];
}
