// Moves between the explorer's pages, sends decisions, and follows the memory as it changes. It follows map.js.
// The server escapes all stored text, and this script adds none to a page but through textContent.
/* global drawMap */
(() => {
  const SECONDS_BETWEEN_LOOKS = 1.5, DOUBLE_CLICK_SECONDS = 0.4;
  const STOPPED = "The server has stopped. Run memlens explore to start it again.";
  const byId = (id) => document.getElementById(id);
  const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
  let mark = document.body.dataset.mark, shown = location.pathname + location.search, lastLoad = 0, isBusy = false, toastTimer;

  async function ask(address, body) {
    const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(address, options).catch(() => { throw new Error(STOPPED); });
    const isJson = response.headers.get("content-type")?.includes("json");
    if (!response.ok) throw new Error(isJson ? (await response.json()).error : await response.text());
    return response.json();
  }

  function say(sentence) {
    byId("toast").hidden = false;
    byId("toast").firstChild.textContent = sentence;
    byId("undo").hidden = !undoable.length || !location.pathname.startsWith("/fix");
    sessionStorage.undoable = JSON.stringify(undoable);
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (byId("toast").hidden = true), 12_000);
  }

  async function prepare() {
    for (const element of document.querySelectorAll("[data-style]")) element.style.cssText = element.dataset.style;
    const current = document.querySelector(".queue [aria-current]"), queue = current?.closest(".queue");
    if (current) queue.scrollTop = current.offsetTop - queue.offsetTop - queue.clientHeight / 2;
    const panel = byId("map-panel"), map = panel && (await ask("/data/map").catch(() => null));
    if (!map || !panel.isConnected) return;
    if (map.shown < map.total) byId("sample").textContent = `This is a sample of ${map.shown.toLocaleString("en")}.`;
    drawMap(map.data, { source: (at) => `/source?${new URLSearchParams({ at })}#cited`, topic: (id) => `/browse/topic/${id}` });
  }

  // `how` is "new" for another view, "stay" for one that keeps the scroll position, and "again" for the present address.
  async function load(address, how) {
    const number = ++lastLoad, focused = document.activeElement.id;
    const response = await fetch(address).catch(() => null), text = await response?.text();
    if (number !== lastLoad) return;
    const page = new DOMParser().parseFromString(text ?? "", "text/html");
    if (!page.getElementById("main")) return say(text || STOPPED);
    if (how !== "again" && new URL(address, location).href !== location.href) {
      history.replaceState({ scrollY }, "");
      history.pushState(null, "", address);
    }
    for (const id of ["main", "freshness"]) byId(id).replaceChildren(...page.getElementById(id).childNodes);
    document.querySelector(".top nav").replaceChildren(...page.querySelector(".top nav").childNodes);
    [document.title, mark, shown] = [page.title, page.body.dataset.mark, location.pathname + location.search];
    prepare();
    if (how !== "new") return byId(focused)?.focus({ preventScroll: true });
    (document.querySelector("[autofocus]") ?? byId("main")).focus({ preventScroll: true });
    const target = byId(location.hash.slice(1));
    if (target) target.scrollIntoView();
    else scrollTo(0, 0);
  }

  // One at a time. A second click would otherwise land on the next decision, which nobody has seen.
  async function send(address, body, button) {
    if (isBusy) return;
    isBusy = true;
    const rested = new Promise((resolve) => setTimeout(resolve, 1000 * DOUBLE_CLICK_SECONDS));
    try {
      const reply = await ask(address, body);
      if (reply.undo) undoable.push(reply.undo);
      if (address === "/do/undo") undoable.pop();
      if (reply.go) await load(reply.go, reply.go === location.pathname ? "stay" : "new");
      if (button?.ariaPressed) for (const other of button.parentNode.children) other.ariaPressed = other === button;
      if (reply.said) say(reply.said);
      else look();
    } catch (error) {
      say(error.message);
    }
    await rested;
    isBusy = false;
  }

  // What the owner is typing or has opened is not replaced under their hands.
  const isInUse = () => Boolean(document.querySelector("form.edit:not([hidden])") || byId("match-count")?.textContent) ||
    [...document.querySelectorAll("main input[name]")].some((input) => input.value !== input.defaultValue);

  async function look() {
    const progress = byId("progress");
    try {
      const { mark: latest, run } = await ask("/data/state");
      progress.textContent = run?.is_running ? `Reading the memory. ${run.step ?? ""}…` : run?.error ? `The last run failed. ${run.error}` : "";
      progress.className = run?.is_running ? "running" : "";
      if (run) byId("run").disabled = run.is_running;
      if (latest !== mark && !isBusy && !isInUse()) await load(location.href, "again");
    } catch (error) {
      [progress.textContent, progress.className] = [error.message, ""];
    }
    progress.hidden = !progress.textContent;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button"), link = event.target.closest("a[href]");
    const blame = !link && !getSelection().toString() && event.target.closest(".file .line")?.querySelector("a.number");
    if (button && event.detail > 1 && (button.dataset.post || button.id === "undo")) return;
    if (button?.dataset.post) send(button.dataset.post, JSON.parse(button.dataset.body ?? "{}"), button);
    else if (button?.id === "undo" && undoable.length) send("/do/undo", { decided_at: undoable.at(-1) });
    else if (button?.dataset.copy) navigator.clipboard.writeText(byId(button.dataset.copy).textContent).then(() => say("Copied."));
    else if (button?.dataset.edit) {
      const form = (button.closest("article") ?? document).querySelector("form.edit");
      form.hidden = false;
      form.elements.text.focus();
    } else if (blame) blame.click();
    else if (link && !link.hasAttribute("download") && !link.matches(".skip") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      load(link.href, "stay" in link.dataset ? "stay" : "new");
    }
  });

  document.addEventListener("submit", (event) => {
    const form = event.target, fields = [...new FormData(form)];
    event.preventDefault();
    if (form.dataset.post) send(form.dataset.post, { ...JSON.parse(form.dataset.body), ...Object.fromEntries(fields) });
    else load(`${form.action}?${new URLSearchParams(fields.filter(([, value]) => value))}`, "new");
  });
  document.addEventListener("reset", (event) => (event.target.hidden = true));

  document.addEventListener("keydown", (event) => {
    const form = event.target.closest("form.edit"), isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (form && event.key === "Escape") form.reset();
    if (form && event.key === "Enter" && isModified) form.requestSubmit();
    if (isModified || event.repeat || event.target.matches("input, textarea, select")) return;
    const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key);
    if (!control && event.key !== "/") return;
    event.preventDefault();
    if (!control) load("/search", "new");
    else if (control.matches("input")) control.select();
    else if (control.id !== "undo" || location.pathname.startsWith("/fix")) control.click();
  });

  history.scrollRestoration = "manual";
  addEventListener("popstate", async ({ state }) => {
    if (shown === location.pathname + location.search) return;
    await load(location.href, "again");
    scrollTo(0, state?.scrollY ?? 0);
  });

  (async () => {
    prepare();
    for (;;) {
      if (!document.hidden) await look();
      await new Promise((resolve) => setTimeout(resolve, 1000 * SECONDS_BETWEEN_LOOKS));
    }
  })();
})();
