import { IbtoolError } from "../../base/errors.ts";

/** A mistake on the command line. The runner points to the help, and exits with 2. */
export class UsageError extends IbtoolError {}

/** A failure with its own exit status. Any other `IbtoolError` gives 1. */
export class ExitError extends IbtoolError {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

/**
 * A failure that the C tool reports on standard output, as `NAME: iberror: failed: CLASSIC`, with status 255.
 * The runner prints that line for scripts, and the cause on standard error for people.
 */
export class ClassicFailure extends ExitError {
  constructor(readonly classic: string, cause?: unknown) {
    super(cause instanceof Error ? cause.message : String(cause ?? ""), 255);
  }
}

/** Runs `action`, and turns a failure that the operator can act on into another. Bugs pass through. */
export async function failingWith<T>(
  convert: (cause: IbtoolError) => Error,
  action: () => T | Promise<T>,
): Promise<T> {
  try {
    return await action();
  } catch (error) {
    const isPlain = error instanceof IbtoolError &&
      !(error instanceof ExitError || error instanceof UsageError);
    throw isPlain ? convert(error) : error;
  }
}

/** Runs `action`; if it fails, the command ends as the C tool does with this message. */
export function orClassicFailure<T>(classic: string, action: () => T | Promise<T>): Promise<T> {
  return failingWith((cause) => new ClassicFailure(classic, cause), action);
}
