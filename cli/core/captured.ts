import { InputError } from "../../base/errors.ts";
import type { Connection } from "./connection.ts";

const PART_NAMES = { routes: "forwarding tables", multicast: "multicast tables", counters: "counters" };

/** Throws if the fabric is a file that lacks this part, which would otherwise seem to be empty or clean. */
export function requireCaptured({ capture }: Connection, part: keyof typeof PART_NAMES): void {
  if (capture && !capture.parts?.includes(part)) {
    throw new InputError(
      `${PART_NAMES[part]} are not captured in the fabric file; \`ibtool snapshot\` saves them`,
    );
  }
}
