/** What the guard needs of a page. Those of Playwright and Puppeteer have it. */
export interface Page<Response = unknown, Options = unknown> {
  goto(url: string, options?: Options): Promise<Response>;
  evaluate(expression: string): Promise<unknown>;
}

export class OriginError extends Error {}

/** `http://$TRUEGREEN_HOST:port/path`. Throws if that name is missing or loopback. */
export function appUrl(port: number | string, path?: string): string;

/** Throws unless `url` is on plain HTTP at `TRUEGREEN_HOST`. */
export function checkUrl(url: string | URL): URL;

/** Throws unless the page is on an origin of the app, that of `url` if given, and is no secure context. Logs that. */
export function checkPage(page: Pick<Page, "evaluate">, url?: string | URL): Promise<void>;

/** `checkUrl`, then `page.goto`, then `checkPage`. */
export function openApp<Response, Options>(
  page: Page<Response, Options>,
  url: string | URL,
  options?: Options,
): Promise<Response>;

export interface Connection {
  send(method: string, params?: object, sessionId?: string): Promise<any>;
  listen(listener: (event: { method: string; params: any; sessionId?: string }) => void): void;
  close(): void;
}

/** A bare connection to the browser, by default at `TRUEGREEN_CDP`. */
export function connect(endpoint?: string): Promise<Connection>;

/** By type. Images and types that start with `web ` are bytes, and all others are text. */
export type ClipboardContents = Record<string, string | Uint8Array>;

export interface ClipboardWitness {
  read(): Promise<ClipboardContents>;
  /** Replaces all that the clipboard holds. */
  write(contents: ClipboardContents): Promise<void>;
  /** Writes what the clipboard held when the witness came. */
  restore(): Promise<void>;
  /** The script cannot end until this is called. */
  close(): void;
}

export const WITNESS_URL: string;

export function clipboardWitness(endpoint?: string): Promise<ClipboardWitness>;
