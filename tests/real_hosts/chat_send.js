// Send one message to the gateway as a chat client with one scope would, and print the reply.
const [port, token, scope, sessionKey, message] = process.argv.slice(2);
const socket = new WebSocket(`ws://127.0.0.1:${port}`);
const request = (method, params) => socket.send(JSON.stringify({ type: "req", id: method, method, params }));
const client = { id: "cli", version: "1", platform: "linux", mode: "cli" };
const runId = crypto.randomUUID();

socket.onmessage = ({ data }) => {
  const { event, id, ok, error, payload } = JSON.parse(data);
  if (ok === false) throw new Error(JSON.stringify(error));
  if (event === "connect.challenge") {
    request("connect", { minProtocol: 1, maxProtocol: 99, client, role: "operator", scopes: [scope, "operator.read"], auth: { token } });
  } else if (id === "connect") {
    request("chat.send", { sessionKey, message, idempotencyKey: runId });
  } else if (event === "chat" && payload.runId === runId && ["final", "error"].includes(payload.state)) {
    console.log(JSON.stringify(payload.message ?? payload));
    socket.close();
  }
};
