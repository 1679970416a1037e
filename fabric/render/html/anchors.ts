/** The addresses within the page. page/main.js reads them, and page/data.js makes the same. */
import type { PageNode } from "./inventory.ts";

/** Findings are numbered from 1. */
export function findingId(index: number): string {
  return `finding-${index + 1}`;
}

export function nodeId({ index }: PageNode): string {
  return `node-${index}`;
}
