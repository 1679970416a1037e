/** Things by the version of their firmware: the commonest first and, of equals, the newest. */
export function byVersion<T extends { readonly version: string }>(items: readonly T[]): [string, T[]][] {
  return [...Map.groupBy(items, ({ version }) => version)]
    .sort(([a, ours], [b, theirs]) =>
      theirs.length - ours.length || b.localeCompare(a, "en", { numeric: true })
    );
}
