// The package's ES build imports Node's `module` without the `node:` prefix, which the binary's runtime refuses.
exports.readWorkbook = require("read-excel-file/universal").default;
