/** Refuses, before a command starts, a command line that would lose a file. */
import { isReadOnly } from "../../base/writing.ts";
import {
  descriptorOf,
  followLinks,
  isSameFile,
  isStandardInput,
  STANDARD_STREAM,
  statOf,
} from "../../base/paths.ts";
import { UsageError } from "./failures.ts";
import type { NamedFile, Writing } from "./file_roles.ts";
import { requireInherited } from "./streams.ts";

/** The descriptor that an output stands for, if it is `-` or names one. */
export function outputDescriptorOf(path: string): number | undefined {
  return path === STANDARD_STREAM ? 1 : descriptorOf(path);
}

function placeOf({ path, writing }: NamedFile): string {
  if (path !== STANDARD_STREAM) return followLinks(path);
  return followLinks(writing ? "/dev/stdout" : "/dev/stdin");
}

/** A device such as /dev/null or a terminal can serve twice. */
function collide(output: NamedFile, other: NamedFile): boolean {
  const [one, two] = [output, other].map((file) => statOf(placeOf(file)));
  if (one?.isFile && two) return isSameFile(one, two);
  return other.writing !== undefined && !one?.isCharDevice && placeOf(output) === placeOf(other);
}

function refusalOf(output: NamedFile, other: NamedFile): UsageError {
  const name = output.path === STANDARD_STREAM ? "standard output" : output.path;
  if (other.writing) return new UsageError(`two outputs would both go to ${name}`);
  return new UsageError(`${name} is also an input of this run, and would be lost; write to another file`);
}

/** The files that one run reads and writes. */
export class RunFiles {
  readonly #outputs: NamedFile[] = [];

  isOutput(path: string): boolean {
    return this.#outputs.some((output) => output.path === path);
  }

  /** Takes the files of a command line, or throws a `UsageError`. */
  async admit(files: readonly NamedFile[], isOnTerminal: boolean): Promise<void> {
    const inputs = files.filter(({ writing }) => !writing);
    if (inputs.filter(({ path }) => isStandardInput(path)).length > 1) {
      throw new UsageError("only one file can come from standard input");
    }
    for (const { path, writing } of files) {
      if (!writing) continue;
      const descriptor = outputDescriptorOf(path);
      if (descriptor !== undefined && descriptor > 2) requireInherited(descriptor, path);
      if (descriptor === 1 && writing.isBinary && isOnTerminal) {
        throw new UsageError("binary data is not written to a terminal; name a file, or redirect the output");
      }
      await this.#admitOutput(path, writing, inputs);
    }
  }

  /** Takes an input that the command line does not name, such as the default name map. */
  admitInput(path: string): void {
    const output = this.#outputs.find((output) => collide(output, { path }));
    if (output) throw refusalOf(output, { path });
  }

  async #admitOutput(path: string, writing: Writing, inputs: readonly NamedFile[]): Promise<void> {
    const output = { path, writing };
    const isNew = path === STANDARD_STREAM || !statOf(path);
    // The readers of fabric files are loaded only if there is something to lose.
    const keptFiles = isNew ? undefined : await import("../../fabric/files/kept_files.ts");
    const kept = await keptFiles?.keptKindAt(path);
    // As in `ibnetdiscover --diff c --cache c`, which brings a cache up to date.
    const isUpdate = writing.isClassic && kept !== undefined && kept === writing.form;
    const other = [...this.#outputs, ...isUpdate ? [] : inputs].find((other) => collide(output, other));
    if (other) throw refusalOf(output, other);
    const loss = keptFiles?.lossOf(path, kept, writing);
    const mayMeanInput = !writing.form && kept !== keptFiles?.KEY_FILE;
    if (loss) {
      throw new UsageError(
        `${loss}; ${mayMeanInput ? "read it with --fabric, or " : ""}write to another file`,
      );
    }
    // A classic command fails as its C tool does, once it comes to write.
    if (!isNew && !writing.isClassic && isReadOnly(path)) {
      throw new UsageError(`${path} is read-only; write to another file`);
    }
    this.#outputs.push(output);
  }
}
