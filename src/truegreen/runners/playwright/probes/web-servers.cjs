// With `reuseExistingServer`, Playwright tests whatever listens on a web server's port, and not the gate's tree.
"use strict";

const ADVICE = 'Stop it, let the config take another port when CI is set, or use a sandbox with network = "none".';

function portOf({ port, url }) {
  if (!url) return port;
  const address = new URL(url);
  return Number(address.port || (address.protocol === "https:" ? 443 : 80));
}

/** Why the run may not go on, given the ports that were `taken` before it began. */
function foreignServer(config, taken) {
  if (taken.length === 0) return undefined;
  // Reporters are shown a list of servers only under this symbol.
  const symbol = Object.getOwnPropertySymbols(config).find(({ description }) => description === "configInternalSymbol");
  const servers = config[symbol]?.webServers;
  if (!Array.isArray(servers)) {
    return 'This Playwright does not say which servers it reuses. Use a sandbox with network = "none".';
  }
  const port = servers.map(portOf).find((one) => taken.includes(one));
  return port && `The server on port ${port} ran before the gate began, so it does not serve this tree. ${ADVICE}`;
}

module.exports = { foreignServer };
