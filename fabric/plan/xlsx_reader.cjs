// @ts-self-types="./xlsx_reader.d.cts"
// `require` finds a package beside this file, so a project that imports mod.ts need not list it. The packages' ES
// builds also import Node's `module` without the `node:` prefix, which the binary's runtime refuses.
const { unzipSync, zipSync } = require("fflate/browser");

exports.readWorkbook = require("read-excel-file/universal").default;
exports.unzipSync = unzipSync;
exports.zipSync = zipSync;
