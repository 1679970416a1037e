import { IbtoolError } from "../../base/errors.ts";
import { cargo } from "../../ffi/library.ts";
import { command } from "../core/command.ts";

export default command({
  options: {},
  run() {
    const licenses = Object.entries(cargo.licenses).map(([name, text]) => ({ name, text }));
    if (licenses.length === 0) {
      throw new IbtoolError("run from source, ibtool carries nothing; its licence is in LICENSE");
    }
    return {
      json: () => ({ licenses }),
      text: (out) => licenses.forEach(({ name, text }) => out.line(`==== ${name} ====\n\n${text}`)),
    };
  },
});
