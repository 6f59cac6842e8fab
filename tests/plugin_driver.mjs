// Loads the OpenClaw plugin, and calls what it registers. Each line of input is a call, and each line of output its result.
// The real host runs it in `make test-host`.
import { createInterface } from "node:readline";

const plugin = (await import(process.argv[2])).default;
const sent = [], adapters = { telegram: { sendText: async ({ to, text }) => sent.push([to, text]) } };
const registered = { sent: () => sent }, config = JSON.parse(process.argv[3]);
plugin.register({
  config,
  logger: console,
  runtime: { channel: { outbound: { loadAdapter: async (channel) => adapters[channel] } }, llm: { complete: async ({ messages }) => ({ text: `Heard: ${messages[0].content}` }) } },
  on: (name, handler) => (registered[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (registered.tool_result = handler),
  registerTool: (make, { names }) => (registered[names[0]] = (parameters, ctx) => make(ctx).execute("1", parameters)),
  registerCommand: ({ name, handler }) => (registered[`/${name}`] = (args, ctx) => handler({ args, config, ...ctx })),
  registerMemoryCapability: ({ flushPlanResolver }) => (registered.flush = flushPlanResolver),
  registerService: ({ start }) => (registered.start = start),
});
for await (const line of createInterface({ input: process.stdin })) {
  const [name, event, ctx] = JSON.parse(line);
  try {
    console.log(JSON.stringify((await registered[name](event, ctx)) ?? {}));
  } catch (error) {
    console.log(JSON.stringify({ threw: error.message }));
  }
}
