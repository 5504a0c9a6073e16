// Runs in a sandbox in place of Vite, and serves the app's files as they are. Its argument is the port.
const { readFile } = require("node:fs/promises");
const { createServer } = require("node:http");

createServer(async (request, response) => {
  const { pathname } = new URL(request.url, "http://app");
  const content = await readFile(pathname === "/" ? "index.html" : `.${pathname}`).catch(() => null);
  response.writeHead(content ? 200 : 404).end(content);
}).listen(process.argv[2], "127.0.0.1");
