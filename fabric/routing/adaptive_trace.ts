/** Which switches on a traced way route adaptively. A trace has no capture, so they are asked as they are met. */
import type { MadClient } from "../../mad/engine/client.ts";
import { briefly } from "../capture/scouts.ts";
import type { Stop } from "./trace.ts";
import { askAdaptiveRouting } from "./adaptive_routing.ts";
import { hasVendorClass } from "../physical/vendor_class.ts";

export class AdaptiveSwitches {
  readonly #states = new Map<bigint, Promise<boolean | undefined>>();
  /** Asking another switch of these models would only cost its timeouts too. */
  readonly #silentModels = new Set<number>();

  constructor(readonly mad: MadClient) {}

  /** The stops at which it is on. No switch is asked twice. */
  async among(way: readonly Stop[]): Promise<Stop[]> {
    const switches = way.filter(({ port: { node } }) => node.isSwitch && hasVendorClass(node));
    const states = await Promise.all(switches.map((stop) => {
      const { guid } = stop.port.node;
      if (!this.#states.has(guid)) this.#states.set(guid, this.#ask(stop));
      return this.#states.get(guid);
    }));
    return switches.filter((_, index) => states[index]);
  }

  #ask({ port: { node }, route }: Stop): Promise<boolean | undefined> {
    return askAdaptiveRouting(async (request) => {
      if (this.#silentModels.has(node.model)) return undefined;
      const outcome = await this.mad.tryGetBytes({ ...request, route, ...briefly(this.mad, 2) });
      if (outcome.ok) return outcome.value;
      if (outcome.error.kind === "timeout") this.#silentModels.add(node.model);
      return undefined;
    });
  }
}
