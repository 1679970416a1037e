/** A counter that has decreased was reset in between, and has grown by at least what it now shows. */
export function growth(now: bigint, then: bigint): bigint {
  return now >= then ? now - then : now;
}
