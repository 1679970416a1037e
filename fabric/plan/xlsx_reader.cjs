// @ts-self-types="./xlsx_reader.d.cts"
// `require` finds a package beside this file, so a project that imports mod.ts need not list it. The ES build of
// fflate also imports Node's `module` without the `node:` prefix, which the binary's runtime refuses.
exports.unzipSync = require("fflate/browser").unzipSync;
exports.XmlParser = require("saxen").Parser;
