/** The names that a mistyped one may have been meant for, nearest first. Case and the zeros that pad a number do not count. */
export function nearest(typed: string, candidates: Iterable<string>): string[] {
  const reach = Math.ceil(typed.length / 3);
  const wanted = folded(typed);
  const near = [...new Set(candidates)].filter(({ length }) => Math.abs(length - typed.length) <= reach)
    .map((name) => ({ name, distance: editDistance(wanted, folded(name)) }))
    .filter(({ distance }) => distance <= reach);
  return near.sort((a, b) => a.distance - b.distance).map(({ name }) => name);
}

function folded(name: string): string {
  return name.toLowerCase().replace(/(?<!\d)0+(?=\d)/g, "");
}

/** Levenshtein's distance, a row of its table at a time. */
function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, column) => column);
  for (const letter of from) {
    const row = [above[0] + 1];
    for (let column = 1; column <= to.length; column++) {
      const replacing = above[column - 1] + Number(letter !== to[column - 1]);
      row.push(Math.min(replacing, above[column] + 1, row[column - 1] + 1));
    }
    above = row;
  }
  return above[to.length];
}
