import { IbtoolError, reasonOf } from "../../base/errors.ts";
import { statOf } from "../../base/files.ts";
import { printable } from "../../base/text.ts";
import { COMMANDS } from "../commands.ts";
import { command, flag } from "../core/command.ts";
import { UsageError } from "../core/failures.ts";

type Action = "made" | "kept" | "replaced" | "skipped";

export default command({
  operands: "<folder>",
  details:
    "It leaves alone whatever is there under a classic name, unless that is a link to a file called ibtool, " +
    "and then exits with 1.",
  options: {
    force: flag("-f, --force", "replace other programs' files and links too"),
    dryRun: flag("-n, --dry-run", "say what would be done, and do nothing"),
  },
  examples: ["/usr/local/sbin"],
  run({ force, dryRun }, operands, context) {
    if (operands.length !== 1 || operands[0] === "") throw new UsageError("name one folder");
    const program = Deno.realPathSync(Deno.execPath());
    const [, home, file] = /^(.*)\/(.*)$/s.exec(program)!;
    const [folder] = operands;
    if (file === "deno") {
      throw new IbtoolError("links need the compiled program; `make build` makes dist/ibtool");
    }
    const attempt = (path: string, action: () => void): void => {
      try {
        if (!dryRun) action();
      } catch (error) {
        throw new IbtoolError(`cannot make ${path}: ${reasonOf(error)}`);
      }
    };
    attempt(folder, () => Deno.mkdirSync(folder, { recursive: true }));
    // Links beside the program are relative, so that the folder can be moved or copied as a whole.
    const target = statOf(folder) && Deno.realPathSync(folder) === home ? file : program;
    const links = COMMANDS.filter(({ replaces }) => replaces).map(({ name }) => name).sort().map((name) => {
      const path = `${folder.replace(/\/+$/, "")}/${name}`;
      const action = actionFor(path, program, force);
      if (action === "made") attempt(path, () => Deno.symlinkSync(target, path));
      if (action === "replaced") attempt(path, () => replaceWithLink(path, target));
      if (action === "skipped") {
        context.warn(`${path} is not ours, and stays; --force replaces all but folders`);
      }
      return { name, path, action };
    });
    return {
      status: links.some(({ action }) => action === "skipped") ? 1 : 0,
      text(out): void {
        for (const { path, action } of links) {
          if (action !== "skipped") {
            out.line(printable(`${dryRun ? "would have " : ""}${action} ${path} -> ${target}`));
          }
        }
      },
      json: () => ({ target, dryRun, links }),
    };
  },
});

function actionFor(path: string, program: string, force: boolean): Action {
  let existing: Deno.FileInfo;
  try {
    existing = Deno.lstatSync(path);
  } catch {
    return "made";
  }
  // This also protects the program itself, if it was installed under a classic name.
  if (statOf(path) && Deno.realPathSync(path) === program) return "kept";
  const isOurs = existing.isSymlink && /(^|\/)ibtool$/.test(Deno.readLinkSync(path));
  return isOurs || (force && !existing.isDirectory) ? "replaced" : "skipped";
}

/** Scripts that run meanwhile find the old program or the new one, never neither. */
function replaceWithLink(path: string, target: string): void {
  const temporary = `${path}.${crypto.randomUUID()}`;
  Deno.symlinkSync(target, temporary);
  try {
    Deno.renameSync(temporary, path);
  } catch (error) {
    Deno.removeSync(temporary);
    throw error;
  }
}
