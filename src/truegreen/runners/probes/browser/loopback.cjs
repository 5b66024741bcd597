// Makes the sandbox's host name resolve in this process, under an engine that cannot. Chromium is told by a flag.
"use strict";

const dns = require("node:dns");
const { wrap } = require("../watch/wrap.cjs");

function resolveToLoopback(name) {
  const apply = (lookup, self, [host, ...rest]) => lookup.call(self, host === name ? "127.0.0.1" : host, ...rest);
  for (const owner of [dns, dns.promises]) wrap(owner, "lookup", { apply });
}

module.exports = { resolveToLoopback };
