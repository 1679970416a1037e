export function parse(
  text: string,
  options: { delimiter: string; newline: string },
): { data: string[][]; errors: { code: string; row?: number }[] };
