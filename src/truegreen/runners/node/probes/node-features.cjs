// Tells how this Node finds test files.
"use strict";

require("../../probes/channel.cjs").send({
  globs: Number.parseInt(process.versions.node) >= 21,
  typescript: Boolean(process.features.typescript),
});
