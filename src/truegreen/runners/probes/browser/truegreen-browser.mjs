// The origin guard and the clipboard witness, for scripts that drive truegreen's Chromium. It has no dependencies.
/* oxlint-disable unicorn/prefer-add-event-listener -- Each handler is meant to replace the last. */
import process from "node:process";

const LOOPBACK = /^(\[.*\]|[\d.]+|(.*\.)?localhost\.?)$/;

export class OriginError extends Error {
  name = "OriginError";

  constructor(problem) {
    super(`origin guard: ${problem}`);
  }
}

function hostName() {
  const host = process.env.TRUEGREEN_HOST;
  if (!host) throw new OriginError("TRUEGREEN_HOST is not set. Give `hostname` under [sandbox] in truegreen.toml.");
  if (!URL.canParse(`http://${host}`) || LOOPBACK.test(new URL(`http://${host}`).hostname)) {
    throw new OriginError(`TRUEGREEN_HOST is ${host}, and must be a name that is not loopback.`);
  }
  return host;
}

export function appUrl(port, path = "/") {
  return checkUrl(new URL(path, `http://${hostName()}:${port}`)).href;
}

export function checkUrl(url) {
  const host = hostName();
  const parsed = URL.canParse(url) ? new URL(url) : undefined;
  if (parsed?.protocol === "http:" && parsed.hostname === host) return parsed;
  const shown = String(url).slice(0, 200);
  throw new OriginError(`${shown} may not be opened. Open the app as http://${host}:PORT, as its users will.`);
}

export async function checkPage(page, url) {
  const { origin, isSecure } = await placeOf(page);
  const { origin: wanted } = checkUrl(url ?? origin);
  if (origin !== wanted) throw new OriginError(`the page is on ${origin}, and not on ${wanted}.`);
  if (isSecure !== false) throw new OriginError(`${origin} is a secure context here, and will not be for its users.`);
  console.log(`origin guard: ${origin} is not a secure context`);
}

/** A page that moves on by itself takes the question with it. */
async function placeOf(page, tries = 5) {
  try {
    return await page.evaluate("({ origin: location.origin, isSecure: window.isSecureContext })");
  } catch (error) {
    if (tries === 1 || !/navigat|destroyed/i.test(error.message)) throw error;
    return placeOf(page, tries - 1);
  }
}

export async function openApp(page, url, options) {
  const response = await page.goto(checkUrl(url).href, options);
  await checkPage(page, url);
  return response;
}

export async function connect(endpoint = process.env.TRUEGREEN_CDP) {
  if (!endpoint) throw new Error("TRUEGREEN_CDP is not set. Give the gate `browser = true`, or use `run --browser`.");
  const { webSocketDebuggerUrl } = await (await fetch(`${endpoint}/json/version`)).json();
  const socket = new WebSocket(webSocketDebuggerUrl);
  const [waiting, listeners] = [new Map(), new Set()];
  let issued = 0;
  function giveUp(isLost) {
    for (const [id, call] of waiting) if (isLost(call)) settle({ id, error: { message: "the target is gone" } });
  }
  function settle({ id, result, error }) {
    const call = waiting.get(id);
    waiting.delete(id);
    if (error) call?.reject(new Error(`${call.method}: ${error.message}`));
    else call?.resolve(result);
  }
  socket.addEventListener("message", ({ data }) => {
    const message = JSON.parse(data);
    if (message.id) return settle(message);
    if (message.method === "Target.detachedFromTarget") giveUp((call) => call.sessionId === message.params.sessionId);
    if (message.method === "Inspector.targetCrashed") giveUp((call) => call.sessionId === message.sessionId);
    return listeners.forEach((listener) => listener(message));
  });
  socket.addEventListener("close", () => giveUp(() => true));
  await new Promise((resolve, reject) => {
    socket.addEventListener("open", resolve);
    socket.addEventListener("error", () => reject(new Error(`${endpoint} refused the connection`)));
  });
  const send = (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      waiting.set(++issued, { method, sessionId, resolve, reject });
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ id: issued, method, params, sessionId }));
      else giveUp(() => true);
    });
  return { send, listen: (listener) => void listeners.add(listener), close: () => socket.close() };
}

// The witness's page is a secure context, though the app's is not. No request for it leaves the browser.
export const WITNESS_URL = "https://clipboard-witness.invalid/";
const CTRL_V = { key: "v", code: "KeyV", windowsVirtualKeyCode: 86, modifiers: 2 };

// The next three functions run in the witness's page.
function awaitPaste() {
  globalThis.pasted = {};
  globalThis.document.onpaste = ({ clipboardData: data }) => {
    for (const type of data.types) if (type !== "Files") globalThis.pasted[type] = data.getData(type);
  };
}

/** A paste shows the types that `setData` makes, and only `navigator.clipboard` shows the others. */
async function collectPaste() {
  const [item] = await navigator.clipboard.read();
  const others = (item?.types ?? []).filter((type) => /^(image\/|web )/.test(type));
  const bytesOf = async (type) => [type, [...new Uint8Array(await (await item.getType(type)).arrayBuffer())]];
  return { ...globalThis.pasted, ...Object.fromEntries(await Promise.all(others.map(bytesOf))) };
}

async function put(entries) {
  const { ClipboardItem, document } = globalThis;
  if (entries.length === 0) return navigator.clipboard.writeText("");
  if (entries.some(([, value]) => typeof value !== "string")) {
    const blobs = entries.map(([type, value]) => {
      const part = typeof value === "string" ? value : new Uint8Array(value);
      return [type, new Blob([part], { type: type.replace(/^web /, "") })];
    });
    return navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  }
  document.oncopy = (event) => {
    for (const [type, text] of entries) event.clipboardData.setData(type, text);
    event.preventDefault();
  };
  if (!document.execCommand("copy")) throw new Error("the browser refused to copy");
  return undefined;
}

/** A page in a browser context, and so a window, of its own. */
async function witnessPage({ send, listen }) {
  const { browserContextId } = await send("Target.createBrowserContext", { disposeOnDetach: true });
  const permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
  await send("Browser.grantPermissions", { browserContextId, permissions });
  const { targetId } = await send("Target.createTarget", { url: "about:blank", browserContextId, background: true });
  const { sessionId } = await send("Target.attachToTarget", { targetId, flatten: true });
  const tell = (method, params) => send(method, params, sessionId);
  listen(({ method, params }) => {
    const answer = { requestId: params.requestId, responseCode: 200, body: btoa("<html></html>") };
    if (method === "Fetch.requestPaused") tell("Fetch.fulfillRequest", answer).catch(() => {});
  });
  await tell("Fetch.enable");
  // Before the navigation: a renderer has crashed on being told this while its page was committed.
  await tell("Emulation.setFocusEmulationEnabled", { enabled: true });
  await tell("Page.navigate", { url: WITNESS_URL });
  async function call(action, ...given) {
    const expression = `(${action})(...${JSON.stringify(given)})`;
    const options = { awaitPromise: true, returnByValue: true, userGesture: true };
    const { result, exceptionDetails: thrown } = await tell("Runtime.evaluate", { expression, ...options });
    if (thrown) throw new Error(`clipboard witness: ${thrown.exception?.description ?? thrown.text}`);
    return result.value;
  }
  return { tell, call };
}

export async function clipboardWitness(endpoint) {
  const browser = await connect(endpoint);
  const { tell, call } = await witnessPage(browser);
  async function read() {
    await call(awaitPaste);
    await tell("Input.dispatchKeyEvent", { type: "rawKeyDown", ...CTRL_V, commands: ["paste"] });
    await tell("Input.dispatchKeyEvent", { type: "keyUp", ...CTRL_V });
    const entries = Object.entries(await call(collectPaste));
    return Object.fromEntries(entries.map(([type, is]) => [type, typeof is === "string" ? is : Uint8Array.from(is)]));
  }
  function write(contents) {
    const entries = Object.entries(contents).map(([type, is]) => [type, typeof is === "string" ? is : [...is]]);
    return call(put, entries);
  }
  const found = await read();
  return { read, write, restore: () => write(found), close: browser.close };
}
