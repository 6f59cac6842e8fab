// Whether the owner began a turn. OpenClaw counts a gateway client with the scope `operator.admin` as the owner.
// It tells that to a tool's factory, and not to the hook that adds hints. The factories run just before that hook.
// `reply_dispatch` is told the scopes too, but a handler for it turns the host's restart recovery off.

const MOST_SESSIONS = 256;

/** By session: its latest turn, and what the host said each time that it made our tools for it.
 * @type {Map<string, {runId?: string, workspace?: string, audience?: string, answers: boolean[]}>} */
const turns = new Map();

/** @param {any} ctx */
const keyOf = (ctx) => ctx.sessionKey ?? ctx.sessionId;

/** Forget the session's last turn, which may have been somebody else's. @param {any} ctx */
export function beginTurn(ctx) {
  turns.delete(keyOf(ctx));
  turns.set(keyOf(ctx), { runId: ctx.runId, workspace: ctx.workspaceDir, answers: [] });
  for (const key of [...turns.keys()].slice(0, -MOST_SESSIONS)) turns.delete(key);
}

/** @param {any} ctx The context of a tool's factory. */
export function noteSender(ctx) {
  const answers = turns.get(keyOf(ctx))?.answers, answer = ctx.senderIsOwner === true;
  if (answers && !answers.includes(answer)) answers.push(answer);
}

/** True only on proof. Another client may list the session's tools meanwhile, so every answer must agree.
 * @param {any} ctx The context of a hook, a tool or a command. @returns {boolean | undefined} */
export function isOwner(ctx) {
  if (ctx.senderIsOwner !== undefined) return ctx.senderIsOwner;
  if (ctx.channel === "webchat" && ctx.gatewayClientScopes) return ctx.gatewayClientScopes.includes("operator.admin");
  const turn = turns.get(keyOf(ctx));
  if (!turn?.answers.length || !ctx.runId || turn.runId !== ctx.runId) return undefined;
  if (turn.answers.every(Boolean)) return true;
  // A turn with no channel, such as a heartbeat, has no sender to be refused.
  return ctx.channel ? false : undefined;
}

/** The hooks around a tool call are not told the workspace. @param {any} ctx */
export function workspaceOf(ctx) {
  return ctx.workspaceDir ?? turns.get(keyOf(ctx))?.workspace;
}

/** Keep the server's word on who is there, for this turn alone. @param {any} ctx @param {string | undefined} audience */
export function noteAudience(ctx, audience) {
  const turn = turns.get(keyOf(ctx));
  if (turn && turn.runId === ctx.runId) turn.audience = audience;
}

/** @param {any} ctx The context of a hook around a tool call. */
export function audienceOf(ctx) {
  const turn = turns.get(keyOf(ctx));
  return ctx.runId && turn?.runId === ctx.runId ? turn?.audience : undefined;
}
