// While the server does not answer, a short-lived process decides whether a write adds a secret.
import { execFile } from "node:child_process";
import { wellFormedJson } from "./server.js";

// The host blocks a tool whose hook takes 15 seconds.
const SECONDS = 10;

/** Return why the call is refused, or nothing. A fault refuses nothing.
 * @param {string[]} command @param {string} tool @param {object} parameters @param {string} [workspace]
 * @returns {Promise<string | undefined>} */
export function refusalWithoutServer(command, tool, parameters, workspace = "") {
  const event = { hook_event_name: "PreToolUse", session_id: "", cwd: workspace, tool_name: tool, tool_input: parameters };
  return new Promise((resolve) => {
    const child = execFile(command[0], command.slice(1), { cwd: "/", timeout: 1000 * SECONDS }, (_, output) => {
      try {
        resolve(JSON.parse(output).hookSpecificOutput.permissionDecisionReason);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin?.on("error", () => {}).end(wellFormedJson(event));
  });
}
