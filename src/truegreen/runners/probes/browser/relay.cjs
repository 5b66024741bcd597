// Runs a command with a stand-in for the sidecar's endpoint, which has counts saved before the command closes anything.
// So any driver in any language gives coverage. Run as `node relay.cjs COMMAND...`.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const { createServer, request } = require("node:http");
const { connect } = require("node:net");
const { resolveToLoopback } = require("./loopback.cjs");
const { Pages } = require("./pages.cjs");

const { TRUEGREEN_RELAY, ...inherited } = process.env;
const { folder, test, loopbackName, env } = JSON.parse(TRUEGREEN_RELAY);
const sidecar = new URL(inherited.TRUEGREEN_CDP);
const ENDS = /"(Target\.(closeTarget|disposeBrowserContext)|(Page|Browser)\.close|ServiceWorker\.\w+)"/;
const COUNTS = /"method":\s*"Profiler\.(disable|\w+PreciseCoverage)"/;
const [CLOSE_OPCODE, LONGEST_PEEK] = [8, 4096];

/** The first of a client's WebSocket frames, if it is all there, with its text if that is short. */
function firstFrame(bytes) {
  const short = bytes[1] & 127;
  const start = 6 + ({ 126: 2, 127: 8 }[short] ?? 0);
  if (bytes.length < start) return undefined;
  const length = short < 126 ? short : short === 126 ? bytes.readUInt16BE(2) : bytes.readUIntBE(4, 6);
  if (bytes.length < start + length) return undefined;
  const masked = bytes.subarray(start, length > LONGEST_PEEK ? start : start + length);
  const text = Buffer.from(masked.map((byte, index) => byte ^ bytes[start - 4 + (index % 4)])).toString();
  return { whole: bytes.subarray(0, start + length), text, isClose: (bytes[0] & 15) === CLOSE_OPCODE };
}

function relaySocket(pages, asked, client, head) {
  const browser = connect({ port: sidecar.port, host: sidecar.hostname, noDelay: true });
  // Compressed frames could not be read.
  const headers = Object.entries(asked.headers).filter(([name]) => name !== "sec-websocket-extensions");
  browser.write([`GET ${asked.url} HTTP/1.1`, ...headers.map((pair) => pair.join(": ")), "", ""].join("\r\n"));
  browser.pipe(client);
  let [unread, held] = [head, Promise.resolve()];
  // Other frames go past one that is held, since a page may be waiting for them.
  const hold = (save, action) => (held = held.then(save).then(action));
  client.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let frame; (frame = firstFrame(unread)); unread = unread.subarray(frame.whole.length)) {
      const { whole, text, isClose } = frame;
      if (COUNTS.test(text)) pages.lose("the test took coverage of its own, which resets the counts");
      if (!isClose && !ENDS.test(text)) browser.write(whole);
      else hold(() => (text.includes('"Browser.close"') ? pages.end() : pages.save()), () => browser.write(whole));
    }
  });
  // Contexts may be disposed of when their driver goes.
  client.on("end", () => client.destroy());
  client.on("close", () => hold(() => pages.save(), () => browser.end()));
  client.on("error", () => {});
  browser.on("error", () => client.destroy());
}

async function relayRequest(pages, asked, answer) {
  if (asked.url.startsWith("/json/close")) await pages.save();
  // Chromium names its endpoints after the `Host` that it is asked by, so they all lead back here.
  const { url: path, method, headers } = asked;
  const passed = request({ host: sidecar.hostname, port: sidecar.port, path, method, headers }, (reply) =>
    reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
  );
  asked.pipe(passed.on("error", () => answer.destroy()));
}

async function main([program, ...words]) {
  if (loopbackName) resolveToLoopback(loopbackName);
  const pages = await Pages.follow(sidecar.origin, folder, () => ({ test, title: "" }));
  const server = createServer((...given) => relayRequest(pages, ...given));
  await once(server.on("upgrade", (...given) => relaySocket(pages, ...given)).listen(0, "127.0.0.1"), "listening");
  const TRUEGREEN_CDP = `http://127.0.0.1:${server.address().port}`;
  const child = spawn(program, words, { stdio: "inherit", env: { ...inherited, ...env, TRUEGREEN_CDP } });
  const [code, signal] = await once(child, "exit").catch((error) => (console.error(error.message), [127]));
  await pages.end();
  if (signal) process.kill(process.pid, signal);
  process.exit(code ?? 1);
}

main(process.argv.slice(2));
