// Node loads this before each of the app's programs. It lets @neondatabase/serverless use the sandbox's PostgreSQL.
//
// That driver speaks only to Neon's proxy: by a secure WebSocket for Pool and Client, and by HTTPS for neon().
// This answers both inside the process. It works below the driver, so that a bundled copy is served too.
const net = require("node:net");

const HOST = "127.0.0.1";
const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
const [CLOSE, PING, PONG, BINARY] = [8, 9, 10, 2];

function findDriver() {
  try {
    return require.resolve("@neondatabase/serverless", { paths: [process.cwd()] });
  } catch {}
}

function frame(opcode, payload) {
  const { length } = payload;
  const header = Buffer.alloc(length < 126 ? 2 : length < 0x10000 ? 4 : 10);
  header[0] = 0x80 | opcode;
  header[1] = { 2: length, 4: 126, 10: 127 }[header.length];
  if (header.length === 4) header.writeUInt16BE(length, 2);
  if (header.length === 10) header.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([header, payload]);
}

// A client's frame at the start of `bytes`, if all of it is there (RFC 6455, 5.2).
function readFrame(bytes) {
  const short = bytes[1] & 0x7f;
  const maskAt = short < 126 ? 2 : short === 126 ? 4 : 10;
  if (bytes.length < maskAt + 4) return;
  const length = short < 126 ? short : short === 126 ? bytes.readUInt16BE(2) : Number(bytes.readBigUInt64BE(2));
  const end = maskAt + 4 + length;
  if (bytes.length < end) return;
  const payload = bytes.subarray(maskAt + 4, end).map((byte, at) => byte ^ bytes[maskAt + (at % 4)]);
  return { opcode: bytes[0] & 0x0f, payload, end };
}

// The driver sends its password straight after its first message. This PostgreSQL asks for none, and would hang up.
function withoutPassword(send) {
  let held = Buffer.alloc(0);
  let greeted = false;
  return (bytes) => {
    if (!held) return send(bytes);
    held = Buffer.concat([held, bytes]);
    if (!greeted && held.length >= 4 && held.length >= held.readUInt32BE(0)) {
      send(held.subarray(0, held.readUInt32BE(0)));
      held = held.subarray(held.readUInt32BE(0));
      greeted = true;
    }
    if (!greeted || held.length < 5) return;
    const skipped = held[0] === "p".charCodeAt(0) ? 1 + held.readUInt32BE(1) : 0;
    if (held.length < skipped) return;
    send(held.subarray(skipped));
    held = null;
  };
}

function relayToPostgres(request, client) {
  const key = request.headers["sec-websocket-key"] + WEBSOCKET_GUID;
  const accept = require("node:crypto").createHash("sha1").update(key).digest("base64");
  client.write(
    `HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  const postgres = net.connect({ host: HOST, port: new URL(process.env.DATABASE_URL).port, noDelay: true });
  const send = withoutPassword((bytes) => postgres.write(bytes));
  let unread = Buffer.alloc(0);
  client.on("data", (bytes) => {
    unread = Buffer.concat([unread, bytes]);
    for (let read = readFrame(unread); read; read = readFrame(unread)) {
      unread = unread.subarray(read.end);
      if (read.opcode === CLOSE) postgres.end();
      else if (read.opcode === PING) client.write(frame(PONG, read.payload));
      else if (read.opcode !== PONG) send(read.payload);
    }
  });
  postgres.on("data", (bytes) => client.write(frame(BINARY, bytes)));
  postgres.on("close", () => client.end(frame(CLOSE, Buffer.alloc(0))));
  client.on("end", () => postgres.end()).on("close", () => postgres.destroy());
  // Each error is followed by a close.
  for (const socket of [client, postgres]) socket.on("error", () => {}).unref();
}

// The driver's WebSocket goes to port 443 of the database's host, whichever library opens it.
function serveWebSockets() {
  const tls = require("node:tls");
  const { connect } = tls;
  const path = `\0neon-proxy-${process.pid}-${Math.random()}`;
  // biome-ignore lint/correctness/noUnusedVariables: `??=` reads it, so that one server is made
  let server;
  tls.connect = (...args) => {
    if (args[0]?.host !== HOST || Number(args[0].port) !== 443) return connect(...args);
    server ??= require("node:http").createServer().on("upgrade", relayToPostgres).listen(path).unref();
    const socket = net.connect(path, () => socket.emit("secureConnect"));
    return socket;
  };
}

// Neon's reply has each value as PostgreSQL's text, which the driver parses.
async function runOverHttp(driver, headers, body) {
  const batch = JSON.parse(body);
  const client = new driver.Client(headers.get("neon-connection-string"));
  client.neonConfig.webSocketConstructor =
    globalThis.WebSocket ?? require(require.resolve("ws", { paths: [process.cwd()] }));
  const types = { getTypeParser: () => (text) => text };
  const run = async ({ query, params }) => {
    const { command, rowCount, rows, fields } = await client.query({
      text: query,
      values: params,
      rowMode: "array",
      types,
    });
    return { command, rowCount, rows, fields, rowAsArray: true };
  };
  try {
    await client.on("error", () => {}).connect();
    if (!batch.queries) return Response.json(await run(batch));
    const isolation = headers.get("neon-batch-isolation-level")?.replace(/(?<=[a-z])(?=[A-Z])/, " ");
    const readOnly = headers.get("neon-batch-read-only") === "true";
    await client.query(`begin ${isolation ? `isolation level ${isolation}` : ""} ${readOnly ? "read only" : ""}`);
    const results = [];
    for (const query of batch.queries) results.push(await run(query));
    await client.query("commit");
    return Response.json({ results });
  } catch (error) {
    return Response.json({ ...error, message: error.message }, { status: 400 });
  } finally {
    client.end().catch(() => {});
  }
}

function serveHttp(driverFile) {
  const { fetch } = globalThis;
  globalThis.fetch = (resource, options) => {
    const headers = String(resource).endsWith("/sql") ? new Headers(options?.headers) : undefined;
    const isOurs = headers?.get("neon-connection-string")?.includes(`@${HOST}:`);
    return isOurs ? runOverHttp(require(driverFile), headers, options.body) : fetch(resource, options);
  };
}

const driverFile = process.env.DATABASE_URL?.includes(`@${HOST}:`) && findDriver();
if (driverFile) {
  // The driver refuses an address with no password.
  process.env.DATABASE_URL = process.env.DATABASE_URL.replace(/\/\/([^:@]+)@/, "//$1:unused@");
  serveWebSockets();
  serveHttp(driverFile);
}
