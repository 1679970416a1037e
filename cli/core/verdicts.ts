/** What the commands that check a fabric and those that check a host share: the choice of checks, and the exit status. */
import type { CheckChoice } from "../../diagnosis/check.ts";
import type { Verdict } from "../../diagnosis/verdict.ts";
import { InputError } from "../../base/errors.ts";
import { type OptionValues, repeated } from "./command.ts";
import { ExitError, failingWith, UsageError } from "./failures.ts";

export const STATUS_OF: Readonly<Record<Verdict, number>> = { sound: 0, faulty: 1, inconclusive: 3 };

/** Runs `action`; if a file or the port cannot be read, the run ends without a verdict. */
export function orInconclusive<T>(action: () => T | Promise<T>): Promise<T> {
  return failingWith((cause) => new ExitError(cause.message, STATUS_OF.inconclusive), action);
}

function parseChecks(text: string): string[] {
  const names = text.toLowerCase().split(/[\s,]+/).filter(Boolean);
  return names.length ? names : [text];
}

export const checkChoiceOptions = {
  only: repeated("--only <checks>", "run only these checks, separated by commas", parseChecks),
  skip: repeated("--skip <checks>", "leave out these checks", parseChecks),
};

export function checkChoiceOf(
  options: OptionValues<typeof checkChoiceOptions>,
  checks: { chosen(choice: CheckChoice): readonly { readonly isImplicit?: boolean }[] },
): Required<CheckChoice> {
  const choice = { only: options.only.flat(), skip: options.skip.flat() };
  try {
    if (checks.chosen(choice).some(({ isImplicit }) => !isImplicit)) return choice;
  } catch (error) {
    throw error instanceof InputError ? new UsageError(error.message) : error;
  }
  throw new UsageError("--only and --skip leave no check to run");
}
