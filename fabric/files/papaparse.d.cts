export function parse(text: string, options: {
  delimiter: string;
  newline: string;
  fastMode: boolean;
  step(row: { data: string[]; errors: { code: string }[] }): void;
}): void;
