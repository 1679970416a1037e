/** A failure whose message is written for the operator: it names the cause and needs no stack trace. */
export class IbtoolError extends Error {
  override get name(): string {
    return this.constructor.name;
  }
}

/** A file or a typed value that cannot be used. */
export class InputError extends IbtoolError {}

/** The message of anything thrown, without the runtime's error number and system call. */
export function reasonOf(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/ \(os error \d+\).*$/s, "");
}
