// Uses each service of api.ts as a new person: `node use.mjs PORT NAME`. It prints the address of their checkout.
import assert from "node:assert/strict";
import { once } from "node:events";

const [port, name] = process.argv.slice(2);
const origin = `http://localhost:${port}`;
let cookie = "";

async function call(path, body, headers = {}) {
  const isJson = body && !(body instanceof FormData);
  const response = await fetch(origin + path, {
    method: body ? "POST" : "GET",
    headers: { cookie, origin, ...(isJson && { "content-type": "application/json" }), ...headers },
    body: isJson ? JSON.stringify(body) : body,
  });
  const text = await response.text();
  assert.equal(response.status, 200, `${path}: ${text}`);
  cookie ||= response.headers.getSetCookie().join("; ");
  return text;
}

async function connect(path) {
  const socket = new WebSocket(`ws://localhost:${port}${path}`);
  await once(socket, "open");
  return socket;
}
const nextMessage = async (socket) => (await once(socket, "message"))[0].data;

const change = nextMessage(await connect("/api/changes"));
await call("/api/auth/sign-up/email", { name, email: `${name}@example.test`, password: "a long password" });
assert.equal(await change, "changed");
const { url: consent } = JSON.parse(await call("/api/auth/sign-in/social", { provider: "github" }));
assert.equal(new URL(consent).searchParams.get("redirect_uri"), `${origin}/api/auth/callback/github`);

const echo = await connect("/api/echo");
echo.send(name);
assert.equal(await nextMessage(echo), `${name}!`);

const checkout = await call("/api/mug", {});

const form = new FormData();
form.set("file", new File([name], "name.txt", { type: "text/plain" }));
assert.equal(await call(JSON.parse(await call("/api/upload", form)).url), name);

assert.equal(await call("/api/ask", {}), "Stoneware");
const key = process.env.TAKEBACK_SCHEDULE_KEY ?? process.env.SCHEDULE_KEY;
assert.equal(await call("/api/tick", {}, { authorization: `Bearer ${key}` }), "ticked");
await assert.rejects(call("/api/tick", {}, { authorization: "Bearer test" }), /Only a schedule/);
console.log(checkout);
process.exit();
