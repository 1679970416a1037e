// @ts-self-types="./papaparse.d.cts"
// `require` finds a package beside this file, so a project that imports mod.ts need not list it.
exports.parse = require("papaparse").parse;
