// Node loads this before the dev server. It passes a turn's own requests to the app's scratch server, and leaves
// every other request alone. It works below the app's framework, so it serves an app's own dev command too.
const fs = require("node:fs");
const http = require("node:http");
const net = require("node:net");
const { setTimeout: sleep } = require("node:timers/promises");

const settings = JSON.parse(process.env.TAKEBACK_DIVERT);
const START_WITHIN_MS = 30_000;
const ASK_AGAIN_AFTER_MS = 500;
const ASSETS = ["script", "style", "font", "image"];

function orElse(fallback, read) {
  try {
    return read();
  } catch {
    return fallback;
  }
}

/** The sockets of the agent's processes. While it runs, its browser's count too, for new tabs and service workers. */
function socketsOfTurn() {
  const pids = fs.readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const having = (file, word) =>
    pids.filter((pid) =>
      orElse("", () => fs.readFileSync(`/proc/${pid}/${file}`, "latin1"))
        .split(/[\0 ]/)
        .includes(word),
    );
  const agent = having("environ", settings.variable);
  const browser = agent.length > 0 ? having("cmdline", `--user-data-dir=${settings.browserProfile}`) : [];
  const open = (pid) =>
    orElse([], () => fs.readdirSync(`/proc/${pid}/fd`)).map((fd) =>
      orElse("", () => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)),
    );
  return new Set([...agent, ...browser].flatMap(open));
}

function isOpenedByTurn({ remoteAddress, remotePort, localPort }) {
  const sockets = socketsOfTurn();
  if (sockets.size === 0) return false;
  // Where the guest forwards the preview's port to this one, it calls from another address with the caller's port.
  const called = remoteAddress?.endsWith("127.0.0.1") ? [localPort] : [localPort, settings.previewPort];
  const port = (address) => Number.parseInt(address?.split(":")[1], 16);
  return ["tcp", "tcp6"]
    .flatMap((table) => orElse("", () => fs.readFileSync(`/proc/net/${table}`, "latin1")).split("\n"))
    .map((line) => line.trim().split(/\s+/))
    .some((row) => port(row[1]) === remotePort && called.includes(port(row[2])) && sockets.has(`socket:[${row[9]}]`));
}

const openedByTurn = new WeakMap();

function isToDivert({ url, headers, socket }) {
  if (settings.onlyRoutes && !(/^\/api([/?]|$)/.test(url) && fs.existsSync("server/api.ts"))) return false;
  if (headers["user-agent"]?.includes(settings.userAgentMark)) return true;
  if (!openedByTurn.has(socket)) openedByTurn.set(socket, isOpenedByTurn(socket));
  return openedByTurn.get(socket);
}

let asking;
let lastAnswer;

/** Has Takeback bring the copy up to date, and say where requests go. */
function ask() {
  asking ??= new Promise((resolve, reject) => {
    http.request(settings.url, { method: "POST", agent: false }, resolve).on("error", reject).end();
  })
    .then(async (reply) => {
      const body = Buffer.concat(await reply.toArray());
      // A sandbox that belongs to no app is a throwaway copy itself.
      lastAnswer = reply.statusCode === 403 ? { to: "app" } : JSON.parse(body);
      return lastAnswer;
    })
    .finally(() => {
      asking = undefined;
    });
  return asking;
}

async function connectToCopy({ localAddress, localPort }) {
  for (const until = Date.now() + ASK_AGAIN_AFTER_MS; Date.now() < until; await sleep(10)) {
    const socket = net.connect({ host: localAddress, port: localPort + settings.portOffset, noDelay: true });
    const isOpen = await new Promise((done) => socket.on("connect", () => done(true)).on("error", () => done(false)));
    if (isOpen) return socket;
  }
}

/** Gives a connection to the scratch server, or nothing if the dev server may answer. It throws to refuse. */
async function route(request) {
  // A page loads hundreds of these, just after the request that brought the copy up to date.
  const isAsset = ASSETS.includes(request.headers["sec-fetch-dest"]) && ["copy", "app"].includes(lastAnswer?.to);
  let answer = isAsset ? lastAnswer : await ask();
  for (const until = Date.now() + START_WITHIN_MS; answer.to === "copy"; answer = await ask()) {
    const copy = await connectToCopy(request.socket);
    if (copy) return copy;
    if (Date.now() > until) {
      answer = { to: "only_reads", why: "Its server did not start." };
      break;
    }
  }
  if (answer.to === "app" || (answer.to === "only_reads" && ["GET", "HEAD"].includes(request.method))) return;
  throw new Error(answer.why ?? "No turn is running.");
}

function passRequest(copy, request, response) {
  const { method, url: path, headers } = request;
  const passed = http.request({ createConnection: () => copy, method, path, headers }, (reply) => {
    reply.on("error", () => response.destroy()).pipe(response.writeHead(reply.statusCode, reply.headers));
  });
  request.pipe(passed.on("error", () => response.destroy()));
  response.on("close", () => copy.destroy());
}

function passUpgrade(copy, { method, url, rawHeaders }, client, head) {
  const headers = rawHeaders.map((text, at) => text + (at % 2 ? "\r\n" : ": ")).join("");
  copy.write(`${method} ${url} HTTP/1.1\r\n${headers}\r\n`, "latin1");
  copy.write(head);
  client.on("close", () => copy.destroy()).pipe(copy);
  copy.on("close", () => client.destroy()).pipe(client);
}

function refuse(response, error) {
  const text = `Tests never change the app's real data, and there is no scratch copy for this request. ${error.message}`;
  response.writeHead(503, { "content-type": "text/plain; charset=utf-8" }).end(text);
}

const { emit } = http.Server.prototype;
http.Server.prototype.emit = function (event, ...details) {
  const isUpgrade = event === "upgrade";
  if (!(isUpgrade || event === "request") || !isToDivert(details[0])) return emit.call(this, event, ...details);
  const [request, client] = details;
  if (isUpgrade) client.on("error", () => {});
  route(request).then(
    (copy) => (copy ? (isUpgrade ? passUpgrade : passRequest)(copy, ...details) : emit.call(this, event, ...details)),
    (error) => (isUpgrade ? client.destroy() : refuse(client, error)),
  );
  return true;
};
