// Calls to `memlens serve`, which is started when there is none.
import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";

const SECONDS_BETWEEN_STARTS = 10;

/** @typedef {{port: number, pid: number, token: string, deadline_seconds: number}} Address */

/** A text that was cut may end in half an emoji, which Buffer mends. @param {object} body */
export function wellFormedJson(body) {
  return Buffer.from(JSON.stringify(body, (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value)));
}

export class Server {
  #startedAt = -Infinity;

  /** @param {string} home @param {string[]} command */
  constructor(home, command) {
    this.home = home;
    this.command = command;
  }

  /** A killed server leaves its file, and its port may be another program's by now. @returns {Address | null} */
  address() {
    try {
      const address = JSON.parse(readFileSync(join(this.home, "server.json"), "utf8"));
      process.kill(address.pid, 0);
      return address;
    } catch {
      return null;
    }
  }

  /** A gateway keeps the plugin loaded after `memlens disconnect`, until it is restarted. */
  isConnected() {
    return existsSync(join(this.home, "hosts", "openclaw.json"));
  }

  start() {
    if (Date.now() - this.#startedAt < 1000 * SECONDS_BETWEEN_STARTS || !this.isConnected()) return;
    this.#startedAt = Date.now();
    const child = spawn(this.command[0], this.command.slice(1), { detached: true, stdio: "ignore", cwd: "/" });
    child.on("error", () => {}); // `memlens doctor` finds a command that is gone.
    child.unref();
  }

  /** For a hook: it returns null for any fault, and never waits past the deadline.
   * @param {object} event @returns {Promise<any>} */
  async tell(event) {
    const address = this.address();
    if (!address) this.start();
    return address ? this.post(address, "openclaw/event", event, address.deadline_seconds).catch(() => null) : null;
  }

  /** For a tool or a command, which somebody asked for: it waits for the server to start, and throws on a fault.
   * @param {string} route @param {object} body @returns {Promise<any>} */
  async ask(route, body, seconds = 60) {
    const end = Date.now() + 1000 * seconds;
    let address = this.address();
    if (!address && !this.isConnected()) throw new Error("memlens was disconnected. Restart the gateway.");
    while (!address && Date.now() < end) {
      this.start();
      await new Promise((resolve) => setTimeout(resolve, 200));
      address = this.address();
    }
    if (!address) throw new Error("memlens did not start. Run `memlens doctor`.");
    return this.post(address, route, body, seconds);
  }

  /** @param {Address} address @param {string} route @param {object} body @param {number} seconds @returns {Promise<any>} */
  post(address, route, body, seconds, keepsHostAlive = true) {
    // Not fetch, which the host may send through a proxy.
    const content = wellFormedJson(body);
    const headers = { authorization: `Bearer ${address.token}`, "content-type": "application/json", "content-length": content.length };
    const signal = AbortSignal.timeout(Math.ceil(1000 * seconds));
    return new Promise((resolve, reject) => {
      const options = { host: "127.0.0.1", port: address.port, path: `/v1/${route}`, method: "POST", agent: false, headers, signal };
      const call = request(options, async (response) => {
        try {
          const reply = JSON.parse(Buffer.concat(await response.toArray()).toString());
          if (response.statusCode !== 200) throw new Error(reply.error);
          resolve(reply);
        } catch (error) {
          reject(error);
        }
      });
      call.on("socket", (socket) => keepsHostAlive || socket.unref());
      call.on("error", (/** @type {NodeJS.ErrnoException} */ error) => {
        if (error.code === "ECONNREFUSED") this.start();
        reject(new Error("memlens did not answer. Run `memlens doctor`."));
      });
      call.end(content);
    });
  }
}
