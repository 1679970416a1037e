import { Buffer } from "node:buffer";
import { statOf } from "../base/files.ts";
import type { Cargo } from "../ffi/library.ts";

const SONAMES = ["libibumad.so.3", "libmnl.so.0"];
/** The npm packages that the bundle holds. */
const BUNDLED = ["commander", "fflate", "papaparse", "picocolors", "saxen", "sucrase"];
/** Those that sucrase brings with it. */
const BUNDLED_BY_SUCRASE = [
  "lines-and-columns",
  "ts-interface-checker",
  "@jridgewell/gen-mapping",
  "@jridgewell/trace-mapping",
  "@jridgewell/sourcemap-codec",
  "@jridgewell/resolve-uri",
];

/** npm puts an indirect dependency beside the direct ones, and Deno in a folder of its own. */
function licenseOf(name: string): string {
  const folder = [`node_modules/${name}`, `node_modules/.deno/node_modules/${name}`].find(statOf);
  return Deno.readTextFileSync(`${folder}/LICENSE`);
}

/** `folder` is what `fetch-libraries` made. */
export function readCargo(folder: string): Cargo {
  return {
    libraries: Object.fromEntries(
      SONAMES.map((name) => [name, Buffer.from(Deno.readFileSync(`${folder}/${name}`)).toString("base64")]),
    ),
    licenses: Object.fromEntries([
      ["ibtool", Deno.readTextFileSync("LICENSE")],
      ...["libibumad", "libmnl"].map((name) => [name, Deno.readTextFileSync(`${folder}/${name}.txt`)]),
      ...["deno", ...BUNDLED, ...BUNDLED_BY_SUCRASE].map((name) => [name, licenseOf(name)]),
    ]),
  };
}
