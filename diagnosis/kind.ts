/** What a finding of one kind means to the code that narrows, follows and prints findings. */
export interface Traits {
  /** It concerns every host, wherever its cause is, so no question about a few hosts leaves it out. */
  readonly concernsAll?: boolean;
  /** What a monitor names it by, if not by all its nodes and links: by its links alone, the root of its tree, or no place. */
  readonly isNamedBy?: "links" | "root" | "fabric";
  /** Its links form a cycle, which would be none if some were left out. */
  readonly isCycle?: boolean;
  /** What it names is gone, so it stands although its places are out of sight. */
  readonly isLoss?: boolean;
  /** Nothing is known of its links' far ends. Several such links lead to a switch. */
  readonly hidesFarEnd?: boolean;
  /** It accounts for which node is at the far end of its links, so that a plan need not report them again. */
  readonly explainsFarEnd?: boolean;
  /** A cable or a module may be the cause, so the registers of its links are read as evidence. */
  readonly suspectsCable?: boolean;
  /** The forwarding tables are out of date around it, so that bad routes there are its effects. */
  readonly upsetsRoutes?: boolean;
}

/** A kind of finding. Checks list those that they report; the manual and the alert rules are tested against them. */
export interface Kind {
  /** Such as `duplicate-lid`. Scripts and alert rules match on it. */
  readonly name: string;
  readonly traits: Traits;
}

export function findingKind(name: string, traits: Traits = {}): Kind {
  return { name, traits };
}
