// The least of an ACP agent. Its prompt's last block says what it is to do.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "only", update } });
let mode;
let promptId;

for await (const line of createInterface(process.stdin)) {
  const { id, method, params, result } = JSON.parse(line);
  const order = params?.prompt?.at(-1).text;
  if (method === "initialize") {
    send({ id, result: { protocolVersion: 1 } });
  } else if (method === "session/new") {
    send({ id, result: { sessionId: "only" } });
  } else if (method === "session/set_mode") {
    mode = params.modeId;
    send({ id, result: {} });
  } else if (order === "crash") {
    throw new Error("out of cheese");
  } else if (order === "fail") {
    const details = 'API Error: 400 {"error":{"message":"No such model."}}';
    send({ id, error: { code: -32603, message: "Internal error", data: { details } } });
  } else if (order) {
    promptId = id;
    update({ sessionUpdate: "plan", entries: [{ content: "Ask first", priority: "high", status: "pending" }] });
    const options = [
      { optionId: "no", name: "No", kind: "reject_once" },
      { optionId: "yes", name: "Yes", kind: "allow_once" },
    ];
    const toolCall = { toolCallId: "one", title: "Do it" };
    send({ id: "ask", method: "session/request_permission", params: { sessionId: "only", toolCall, options } });
  } else if (id === "ask") {
    const text = `${result.outcome.optionId} in ${mode} mode`;
    update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    send({ id: promptId, result: { stopReason: "end_turn" } });
  }
}
