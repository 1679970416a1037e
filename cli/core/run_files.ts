/** Refuses, before a command starts, a command line that would lose a file. */
import { isReplaceable } from "../../base/writing.ts";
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

/** The form of saved fabric that writing to this path would replace. */
async function replacedFormOf(path: string): Promise<string | undefined> {
  if (path === STANDARD_STREAM || !isReplaceable(path) || !statOf(path)?.size) return undefined;
  const { savedFormOf } = await import("../../fabric/files/fabric_file.ts");
  return await savedFormOf(path);
}

function mayReplace({ form, isClassic }: Writing, replaced: string): boolean {
  return isClassic ? replaced !== "snapshot" : replaced === form;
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
    const replaced = await replacedFormOf(path);
    const output = { path, writing };
    // As in `ibnetdiscover --diff c --cache c`, which brings a cache up to date.
    const isUpdate = writing.isClassic && replaced !== undefined && replaced === writing.form;
    const other = [...this.#outputs, ...isUpdate ? [] : inputs].find((other) => collide(output, other));
    if (other) throw refusalOf(output, other);
    if (replaced !== undefined && !mayReplace(writing, replaced)) {
      throw new UsageError(
        `${path} is a ${replaced}, and would be lost; read it with --fabric, or write to another file`,
      );
    }
    this.#outputs.push(output);
  }
}
