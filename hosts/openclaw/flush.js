// The turn in which the agent saves what matters, before its conversation is compacted.
// OpenClaw asks for this plan synchronously, so it cannot come from the server.

const RESERVED_TOKENS = 20_000, RESERVED_SHARE = 0.25, SOFT_TOKENS = 4000, TRANSCRIPT_BYTES = 2 * 1024 * 1024;

/** The host takes a number of bytes, or a size such as "2mb". @param {unknown} size */
function bytes(size) {
  const match = /^([\d.]+)\s*([kmg]?)b?$/i.exec(String(size ?? ""));
  return match ? Math.floor(Number(match[1]) * 1024 ** " kmg".indexOf(match[2].toLowerCase() || " ")) : TRANSCRIPT_BYTES;
}

/** @param {{cfg?: any, nowMs?: number, contextWindowTokens?: number}} asked @param {string | null} ownTimeZone */
export function flushPlan({ cfg, nowMs, contextWindowTokens }, ownTimeZone) {
  const settings = cfg?.agents?.defaults?.compaction?.memoryFlush ?? {};
  if (settings.enabled === false) return null;
  const timeZone = cfg?.agents?.defaults?.userTimezone ?? ownTimeZone ?? undefined;
  // Swedish writes a date as YYYY-MM-DD.
  const relativePath = `memory/${new Date(nowMs ?? Date.now()).toLocaleDateString("sv-SE", { timeZone })}.md`;
  const window = contextWindowTokens || Infinity;
  const reserveTokensFloor = Math.min(RESERVED_TOKENS, Math.floor(RESERVED_SHARE * window));
  const rules =
    `Append to ${relativePath} what must outlast this conversation: decisions, open tasks, and what people asked you to keep. ` +
    "Change no line that is there, and write to no other file. Leave out secrets, and what memory holds already. " +
    "Reply NO_REPLY when you are done, or if there is nothing to keep.";
  return {
    softThresholdTokens: Math.min(settings.softThresholdTokens ?? SOFT_TOKENS, Math.floor((window - reserveTokensFloor) / 2)),
    forceFlushTranscriptBytes: bytes(settings.forceFlushTranscriptBytes),
    reserveTokensFloor,
    model: settings.model,
    // Readers of transcripts know a housekeeping turn by this opening.
    prompt: `Pre-compaction memory flush. ${rules}`,
    systemPrompt: `This conversation is about to be compacted. ${rules}`,
    relativePath,
  };
}
