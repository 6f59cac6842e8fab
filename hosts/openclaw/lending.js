// Answer the judge's prompts with the host's model.

const POLL_SECONDS = 60, SECONDS_BETWEEN_TRIES = 2;

/** The host may load this file more than once in a process, and only one loop may take the prompts.
 * @type {{isLending: boolean, timer?: NodeJS.Timeout}} */
const state = (/** @type {any} */ (globalThis)[Symbol.for("memlens.lending")] ??= { isLending: false });

/** @typedef {import("./server.js").Server} Server */

/** For the gateway's service. @param {any} api @param {Server} server */
export function startLending(api, server) {
  stopLending();
  const timer = setInterval(() => lend(api, server, () => state.timer === timer), 1000 * SECONDS_BETWEEN_TRIES);
  state.timer = timer.unref();
}

export function stopLending() {
  clearInterval(state.timer);
  state.timer = undefined;
}

/** For a local turn, which has no service. In the gateway, what a turn begins loses the model when that turn ends.
 * @param {any} api @param {Server} server */
export function lendInTurn(api, server) {
  lend(api, server, () => !state.timer);
}

/** @param {any} api @param {Server} server @param {() => boolean} isWanted */
async function lend(api, server, isWanted) {
  if (state.isLending) return;
  state.isLending = true;
  try {
    let done = {};
    for (let address = server.address(); address && isWanted(); address = server.address()) {
      const { job, prompt } = await server.post(address, "host-model/exchange", done, POLL_SECONDS, false);
      done = job ? { job, text: await completion(api, prompt) } : {};
    }
  } catch {
    // The timer or the next turn begins again.
  }
  state.isLending = false;
}

/** @param {any} api @param {string} prompt */
async function completion(api, prompt) {
  try {
    return (await api.runtime.llm.complete({ messages: [{ role: "user", content: prompt }], purpose: "memlens.judge" })).text;
  } catch (error) {
    api.logger.warn(`memlens: the model gave no answer: ${error}`);
    return null;
  }
}
