/** How counts are judged, alike for the links of a fabric and for the ports of one host. */

/** Healthy links gather a few errors, as when a neighbouring cable is touched. This many are no fault. */
export const TOLERATED_LINK_ERRORS = 10n;

/** A host's link goes down once or twice with each restart. */
export const DOWNS_OF_A_RESTART = 2;
