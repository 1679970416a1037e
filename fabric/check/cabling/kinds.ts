/** The kinds of finding about cabling, which several of its checks share. */
import { findingKind, type Kind } from "../../../diagnosis/kind.ts";

export const LOST_LINK: Kind = findingKind("lost-link", {
  explainsFarEnd: true,
  isLoss: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
export const LOST_NODE: Kind = findingKind("lost-node", {
  explainsFarEnd: true,
  isLoss: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
export const REPLACED_NODE: Kind = findingKind("replaced-node", {
  explainsFarEnd: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
export const MOVED_LINK: Kind = findingKind("moved-link", {
  explainsFarEnd: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
export const SLOWED_LINK: Kind = findingKind("slowed-link", { suspectsCable: true, upsetsRoutes: true });
export const REPLACED_CABLE: Kind = findingKind("replaced-cable", { suspectsCable: true });
export const FOREIGN_BASELINE: Kind = findingKind("foreign-baseline");
export const FABRIC_CHANGED: Kind = findingKind("fabric-changed", { upsetsRoutes: true });
export const SEPARATE_FABRICS: Kind = findingKind("separate-fabrics");
export const LOST_PLANE: Kind = findingKind("lost-plane", {
  isLoss: true,
  suspectsCable: true,
  upsetsRoutes: true,
});
export const SWAPPED_CABLES: Kind = findingKind("swapped-cables", {
  suspectsCable: true,
  upsetsRoutes: true,
});
export const WRONG_PORT: Kind = findingKind("wrong-port", { suspectsCable: true, upsetsRoutes: true });
export const MISSING_CABLE: Kind = findingKind("missing-cable", {
  isNamedBy: "links",
  suspectsCable: true,
  upsetsRoutes: true,
});
export const MISSING_SWITCH: Kind = findingKind("missing-switch", {
  suspectsCable: true,
  upsetsRoutes: true,
});
export const UNPLANNED_CABLE: Kind = findingKind("unplanned-cable", {
  suspectsCable: true,
  upsetsRoutes: true,
});
export const UNKNOWN_NAME: Kind = findingKind("unknown-name");
export const PLAN_ERROR: Kind = findingKind("plan-error");
export const FOREIGN_PLAN: Kind = findingKind("foreign-plan");
export const FACTORY_NAME: Kind = findingKind("factory-name");
export const AMBIGUOUS_NAME: Kind = findingKind("ambiguous-name");
export const SWAPPED_RAILS: Kind = findingKind("swapped-rails", { upsetsRoutes: true });
export const WRONG_RAIL: Kind = findingKind("wrong-rail", { upsetsRoutes: true });
export const MISSING_ADAPTER: Kind = findingKind("missing-adapter", { upsetsRoutes: true });
export const MISPLACED_CABLE: Kind = findingKind("misplaced-cable", { upsetsRoutes: true });
export const LOOPED_CABLE: Kind = findingKind("looped-cable", { upsetsRoutes: true });
export const UNEVEN_OVERSUBSCRIPTION: Kind = findingKind("uneven-oversubscription");
