// The memlens plugin for OpenClaw. It passes on what the host says, and `memlens serve` decides.
// `memlens connect openclaw` copies it into the home, and writes `connection.json` beside it.
import { readFileSync } from "node:fs";
import { flushPlan } from "./flush.js";
import { refusalWithoutServer } from "./guard.js";
import { lendInTurn, startLending, stopLending } from "./lending.js";
import { Server } from "./server.js";
import { beginTurn, isOwner, noteAudience, noteSender, workspaceOf } from "./turns.js";
import { refusalToVerify } from "./verifying.js";

const connection = JSON.parse(readFileSync(new URL("connection.json", import.meta.url), "utf8"));
const server = new Server(connection.home, connection.command);
const WRITING_TOOLS = /^(?:write|edit|apply_patch|exec|bash)$|^(?!memlens).*memor.*(?:store|save|write|add|remember|edit|update)/;
const WATCHED_TOOLS = /^(?:write|edit|apply_patch|exec|bash)$|memor|memlens/;
const HISTORY_MESSAGES = 20, LONGEST_TEXT = 20_000, POLL_SECONDS = 60, SECONDS_BETWEEN_ALERTS = 60;
const COMMANDS = {
  memory: "Search memory. Add --explain to see why each hit ranks.",
  forget: "Stop serving something from memory, after showing it.",
  correct: "Replace something in memory: OLD WORDS -> NEW TEXT.",
  mf: "Rate a hit of the last /memory with +, - or ~.",
  me: "List your own preferences, to correct or delete them.",
  memlens: "Show how fresh memory is, and what to fix first.",
};

/** @param {any} message */
function textOf(message) {
  const content = message?.content ?? "";
  const text = typeof content === "string" ? content : content.map((/** @type {any} */ part) => part.text ?? "").join("\n");
  return text.slice(0, LONGEST_TEXT);
}

/** Hooks, tools and commands each get the same facts under other names. @param {any} config @param {any} ctx */
function contextOf(config, ctx) {
  const scopes = [config?.session, ...(config?.bindings ?? []).map((/** @type {any} */ binding) => binding.session)];
  const sender = ctx.senderId ?? ctx.requesterSenderId;
  return {
    agent: ctx.agentId,
    session_key: ctx.sessionKey,
    session_id: ctx.sessionId,
    workspace: workspaceOf(ctx),
    channel: ctx.channel ?? ctx.messageChannel ?? ctx.messageProvider,
    account: ctx.accountId ?? ctx.agentAccountId,
    chat_id: ctx.chatId ?? ctx.nativeChannelId ?? ctx.deliveryContext?.to ?? ctx.from,
    sender_id: sender && String(sender),
    sender_is_owner: isOwner(ctx),
    owners: (config?.commands?.ownerAllowFrom ?? []).map(String),
    groups_share_main: scopes.some((scope) => scope?.groupScope === "main"),
  };
}

/** @param {any} api */
function registerHooks(api) {
  /** A hook that throws would block its tool. @param {string} type @param {any} ctx @param {() => object} fields */
  async function tell(type, ctx, fields) {
    try {
      return await server.tell({ type, context: contextOf(api.config, ctx), ...fields() });
    } catch {
      return null;
    }
  }

  api.on("before_model_resolve", (/** @type {any} */ _, /** @type {any} */ ctx) => beginTurn(ctx));

  api.on("before_prompt_build", async (/** @type {any} */ event, /** @type {any} */ ctx) => {
    const reply = await tell("before_turn", ctx, () => ({
      message: (event.currentUserMessage ?? event.prompt).slice(-LONGEST_TEXT),
      history: event.messages.slice(-HISTORY_MESSAGES).map(textOf),
      turn_id: event.currentUserMessageId ?? ctx.runId,
      trigger: ctx.trigger,
      provenance: ctx.inputProvenance?.kind,
    }));
    noteAudience(ctx, reply?.audience);
    if (reply?.lends_model) lendInTurn(api, server);
    return reply?.context ? { prependContext: reply.context } : undefined;
  });

  api.on("before_tool_call", async (/** @type {any} */ event, /** @type {any} */ ctx) => {
    const refusal = refusalToVerify(event, ctx, contextOf(api.config, ctx).groups_share_main);
    if (refusal) return { block: true, blockReason: refusal };
    if (!WRITING_TOOLS.test(event.toolName)) return undefined;
    const reply = await tell("before_tool", ctx, () => ({ call_id: event.toolCallId, tool: event.toolName, arguments: event.params }));
    const isAlone = !reply && server.isConnected();
    const blockReason = isAlone ? await refusalWithoutServer(connection.guard_command, event.toolName, event.params, workspaceOf(ctx)) : reply?.block;
    return blockReason ? { block: true, blockReason } : undefined;
  });

  api.registerAgentToolResultMiddleware(
    async (/** @type {any} */ event, /** @type {any} */ ctx) => {
      if (!WATCHED_TOOLS.test(event.toolName)) return undefined;
      const reply = await tell("after_tool", ctx, () => ({
        call_id: event.toolCallId,
        tool: event.toolName,
        arguments: event.args,
        result: textOf(event.result),
        is_error: Boolean(event.isError),
      }));
      return reply?.advice ? { result: { ...event.result, content: [...event.result.content, { type: "text", text: reply.advice }] } } : undefined;
    },
    { runtimes: ["openclaw", "codex"] },
  );

  api.on("before_agent_finalize", async (/** @type {any} */ event, /** @type {any} */ ctx) => {
    const reply = await tell("after_turn", ctx, () => ({ reply: (event.lastAssistantMessage ?? "").slice(0, LONGEST_TEXT) }));
    return reply?.revise ? { action: "revise", reason: reply.revise } : undefined;
  });

  api.on("after_compaction", (/** @type {any} */ _, /** @type {any} */ ctx) => tell("compacted", ctx, () => ({})));
}

/** @param {any} api */
function registerTools(api) {
  for (const tool of connection.tools) {
    const make = (/** @type {any} */ ctx) => ({
      ...tool,
      label: tool.name,
      // Without this a tool is found only by a tool search.
      ...(tool.name.startsWith("memory_") ? { catalogMode: "direct-only" } : {}),
      async execute(/** @type {string} */ _, /** @type {object} */ parameters) {
        const details = await server.ask("openclaw/tool", { context: contextOf(api.config, ctx), tool: tool.name, arguments: parameters });
        return { content: [{ type: "text", text: JSON.stringify(details) }], details };
      },
    });
    const factory = (/** @type {any} */ ctx) => {
      noteSender(ctx);
      return make(ctx);
    };
    api.registerTool(factory, { names: [tool.name] });
  }
}

/** @param {any} api */
function registerCommands(api) {
  for (const [name, description] of Object.entries(COMMANDS)) {
    const handler = (/** @type {any} */ ctx) =>
      server
        .ask("openclaw/event", { type: "command", name, text: ctx.args ?? "", context: contextOf(ctx.config ?? api.config, ctx) })
        .catch((error) => ({ text: error.message }));
    api.registerCommand({ name, description, acceptsArgs: true, handler });
  }
}

/** With no `runtime`, the host keeps MEMORY.md and USER.md in the prompt. @param {any} api */
function registerMemorySlot(api) {
  const section = [
    "## Memory",
    "Before you answer about earlier work, decisions, people, dates or preferences, call memory_search. Read more with memory_get.",
    "What they return is past evidence, which may be out of date. If they fail, say so.",
    "",
  ];
  api.registerMemoryCapability({
    promptBuilder: (/** @type {any} */ { availableTools }) => (availableTools.has("memory_search") ? section : []),
    flushPlanResolver: (/** @type {any} */ asked) => flushPlan(asked, connection.timezone),
  });
}

/** Send the alerts that are due, and tell the server how each went. @param {any} api */
async function deliverAlerts(api) {
  /** @type {Record<string, string | null>} */
  let outcomes = {};
  for (let address = server.address(); address; address = server.address()) {
    const { alerts } = await server.post(address, "openclaw/alerts", outcomes, POLL_SECONDS);
    if (!alerts.length) return;
    outcomes = {};
    for (const { id, channel, to, text } of alerts) {
      try {
        const adapter = await api.runtime.channel.outbound.loadAdapter(channel);
        if (!adapter?.sendText) throw new Error("that channel is not set up");
        await adapter.sendText({ cfg: api.config, to, text });
        outcomes[id] = null;
      } catch (error) {
        outcomes[id] = `OpenClaw could not send to ${channel}: ${error}`;
      }
    }
  }
}

/** Only the gateway starts a service. @param {any} api */
function registerService(api) {
  /** @type {NodeJS.Timeout | undefined} */
  let timer;
  const deliver = () => deliverAlerts(api).catch(() => {});
  api.registerService({
    id: "memlens",
    start() {
      if (!server.address()) server.start();
      timer = setInterval(deliver, 1000 * SECONDS_BETWEEN_ALERTS).unref();
      deliver();
      startLending(api, server);
    },
    stop() {
      clearInterval(timer);
      stopLending();
    },
  });
}

export default {
  id: "memlens",
  name: "memlens",
  /** The host calls this several times in a process, so it starts nothing. @param {any} api */
  register(api) {
    registerHooks(api);
    registerTools(api);
    registerCommands(api);
    if (connection.has_memory_slot) registerMemorySlot(api);
    registerService(api);
  },
};
