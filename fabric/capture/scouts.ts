/** Where a whole class of nodes may be unable to answer, a few are asked first: waiting for all would take minutes. */
import type { MadClient } from "../../mad/engine/client.ts";
import type { Request } from "../../mad/wire/packet.ts";

const SCOUTS = 3;
const BRIEF_MS = 250;

export type Patience = Pick<Request, "tries" | "timeoutMs">;

/** So many short tries. */
export function briefly({ settings }: MadClient, tries: number): Patience {
  return { tries, timeoutMs: Math.min(BRIEF_MS, settings.timeoutMs) };
}

/** Three of a group, spread over it. */
export function scoutsOf<T>(group: readonly T[]): T[] {
  const step = Math.ceil(group.length / SCOUTS);
  return group.filter((_, index) => index % step === 0);
}

/** Asks the scouts of a group, and the rest only if a scout was heard. `ask` resolves to whether it was. */
export async function askIfScoutsAnswer<T>(
  group: readonly T[],
  ask: (member: T, isScout: boolean) => Promise<boolean>,
): Promise<void> {
  const scouts = scoutsOf(group);
  const heard = await Promise.all(scouts.map((member) => ask(member, true)));
  if (!heard.includes(true)) return;
  await Promise.all(group.filter((member) => !scouts.includes(member)).map((member) => ask(member, false)));
}
