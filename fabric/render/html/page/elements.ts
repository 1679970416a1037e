/** One of the elements that report.ts writes. */
export function byId<T extends Element = HTMLElement>(id: string): T {
  return document.getElementById(id) as Element as T;
}

export const searchBox = byId<HTMLInputElement>("search");
export const faultyBox = byId<HTMLInputElement>("faulty");
