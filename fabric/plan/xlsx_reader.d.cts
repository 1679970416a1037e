type Archive = Record<string, Uint8Array>;

export function readWorkbook(bytes: ArrayBuffer): Promise<{ sheet: string; data: unknown[][] }[]>;
export function unzipSync(
  bytes: Uint8Array,
  options: { filter(file: { name: string; originalSize: number }): boolean },
): Archive;
export function zipSync(parts: Archive, options: { level: number }): Uint8Array;
