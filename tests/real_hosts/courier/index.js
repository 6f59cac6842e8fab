// A tool that hands chat messages to OpenClaw as a channel would, and returns the replies. It stands in for Telegram.
import { dispatchInboundMessageWithDispatcher } from "openclaw/plugin-sdk/reply-runtime";

async function send(cfg, { text, sender, group }) {
  const replies = [];
  const ctx = {
    Body: text, CommandBody: text, SenderId: sender, Provider: "telegram", Surface: "telegram", CommandAuthorized: true,
    From: group ? `telegram:group:${group}` : `telegram:${sender}`,
    To: `telegram:${group ?? sender}`,
    ChatType: group ? "group" : "direct",
    SessionKey: group ? `agent:main:telegram:group:${group}` : `agent:main:telegram:direct:${sender}`,
  };
  await dispatchInboundMessageWithDispatcher({ cfg, ctx, dispatcherOptions: { deliver: async (reply) => replies.push(reply.text) } });
  return replies.join("\n");
}

export default {
  id: "courier",
  register(api) {
    const tool = {
      name: "courier",
      description: "Deliver chat messages.",
      catalogMode: "direct-only",
      parameters: { type: "object", properties: { messages: { type: "array", items: { type: "object" } } } },
      async execute(_, { messages }) {
        const replies = [];
        for (const message of messages) replies.push(await send(api.config, message));
        return { content: [{ type: "text", text: JSON.stringify(replies) }], details: {} };
      },
    };
    api.registerTool(() => tool, { names: ["courier"] });
  },
};
