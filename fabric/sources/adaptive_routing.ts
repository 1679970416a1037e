/** Whether each switch routes adaptively. Its tables of port groups are not read. */
import { AdaptiveRoutingInfo, SmpGeneralInfo } from "../../mad/vendor/mellanox/attributes.ts";
import { askIfScoutsAnswer, briefly } from "../capture/scouts.ts";
import { byModifier, NOTHING_TO_SCRUB, source } from "../capture/source.ts";
import { askAdaptiveRouting } from "../routing/adaptive_routing.ts";
import { answeringModels, learnGeneralInfo, STORED_GENERAL_INFO } from "../physical/vendor_class.ts";
import type { FabricNode } from "../topology/topology.ts";

export const adaptiveRouting = source({
  name: "adaptive-routing",
  title: "the states of adaptive routing",
  stage: "tables",
  travelsByLid: true,
  isOptional: true,
  readBy: "switch",
  stored: [
    STORED_GENERAL_INFO,
    { attribute: SmpGeneralInfo, keyOf: byModifier, scrub: NOTHING_TO_SCRUB },
    { attribute: AdaptiveRoutingInfo, keyOf: byModifier, scrub: NOTHING_TO_SCRUB },
  ],
  async gather(gathering): Promise<void> {
    const { mad, recorder, nodes } = gathering;
    const switches = nodes.filter((node) => node.isSwitch && node.ports[0] && node.route);
    await learnGeneralInfo(gathering, switches);
    // A model that ignores the vendor's class would only let the vendor's SMPs time out too.
    const answering = answeringModels(gathering);
    const tells = async (node: FabricNode): Promise<boolean> => {
      const state = await askAdaptiveRouting((request) =>
        recorder.ask(node.ports[0]!, { ...request, route: node.route!, ...briefly(mad, 3) })
      );
      return state !== undefined;
    };
    const models = Map.groupBy(switches.filter(({ model }) => answering.has(model)), ({ model }) => model);
    await Promise.all(Array.from(models.values(), (alike) => askIfScoutsAnswer(alike, tells)));
  },
});
