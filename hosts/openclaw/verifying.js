// `memlens verify` and `tidy` print private notes, and OpenClaw lets any authorised sender start a skill, also in a group.
// So the skill's commands and its packets are refused in every turn but the owner's own, in private.
import { audienceOf } from "./turns.js";

const REFUSAL = "memlens verify and tidy are only for the owner, in a direct chat. Say so, and do not try it another way.";

/** @param {any} event */
function isVerifying({ toolName, params }) {
  const command = /^(?:exec|bash)$/.test(toolName) ? String(params?.command ?? params?.code ?? "") : "";
  return (command.includes("memlens") && /\b(?:verify|tidy)\b/.test(command)) || String(params?.path ?? "").includes("memlens-verify.");
}

/** Without the server, only the host's own word counts, and only in a session that cannot be a group's.
 * @param {any} ctx @param {boolean} groupsShareMain */
function isOwnerInPrivate(ctx, groupsShareMain) {
  const audience = audienceOf(ctx);
  if (audience) return audience === "owner";
  const { senderIsOwner, senderId } = ctx.requester ?? {}, key = ctx.sessionKey ?? "";
  const isMain = /^agent:[^:]+:main$/.test(key) && !groupsShareMain;
  return senderIsOwner === true && (isMain || (Boolean(senderId) && key.endsWith(`:direct:${senderId}`)));
}

/** Return why a tool call is refused, or nothing. @param {any} event @param {any} ctx @param {boolean} groupsShareMain */
export function refusalToVerify(event, ctx, groupsShareMain) {
  return isVerifying(event) && !isOwnerInPrivate(ctx, groupsShareMain) ? REFUSAL : undefined;
}
