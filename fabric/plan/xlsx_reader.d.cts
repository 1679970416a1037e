type Decode = (text: string) => string;

export function unzipSync(
  bytes: Uint8Array,
  options: { filter(file: { name: string; originalSize: number }): boolean },
): Record<string, Uint8Array>;

export class XmlParser {
  on(
    event: "openTag",
    take: (name: string, attributes: () => Record<string, string>, decode: Decode) => void,
  ): void;
  on(event: "text", take: (text: string, decode: Decode) => void): void;
  on(event: "closeTag" | "cdata", take: (text: string) => void): void;
  /** Throws at malformed XML. */
  parse(xml: string): void;
}
