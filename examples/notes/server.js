// Serves `public` on every address. `node server.js PORT` starts it.
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";

const TYPES = { ".html": "text/html; charset=utf-8", ".js": "text/javascript" };

export const server = createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://any");
  const name = pathname === "/" ? "/index.html" : pathname;
  try {
    const content = await readFile(new URL(`./public${name}`, import.meta.url));
    response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "text/plain" }).end(content);
  } catch {
    response.writeHead(404).end("Not found");
  }
});

if (process.argv[1] === fileURLToPath(import.meta.url)) server.listen(Number(process.argv[2]));
