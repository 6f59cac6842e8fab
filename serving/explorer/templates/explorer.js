// Moves between the explorer's pages, sends decisions, and follows the memory as it changes. It follows map.js and drafts.js.
// The server escapes all stored text, and this script adds none to a page but through textContent.
/* global drawMap, drafts */
(() => {
  const SECONDS_BETWEEN_LOOKS = 1.5, DOUBLE_CLICK_SECONDS = 0.4;
  const STOPPED = "The server has stopped. Run memlens explore to start it again.";
  const byId = (id) => document.getElementById(id);
  const undoable = JSON.parse(sessionStorage.undoable ?? "[]");
  const remember = (more) => history.replaceState({ ...history.state, ...more }, "");
  const here = () => location.pathname + location.search;
  let mark = document.body.dataset.mark, shown = here(), lastLoad = 0, isBusy = false, toastTimer;

  async function ask(address, body) {
    const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(address, options).catch(() => { throw new Error(STOPPED); });
    const isJson = response.headers.get("content-type")?.includes("json");
    if (!response.ok) throw new Error(isJson ? (await response.json()).error : await response.text());
    return response.json();
  }

  function say(sentence, isWhole = false) {
    byId("toast").hidden = false;
    byId("toast").classList.toggle("whole", isWhole);
    byId("toast").firstChild.textContent = sentence;
    byId("undo").hidden = !undoable.length || !byId("decisions");
    sessionStorage.undoable = JSON.stringify(undoable);
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => (byId("toast").hidden = true), 12_000);
  }

  async function prepare(keepsListOpen = false) {
    for (const element of document.querySelectorAll("[data-style]")) element.style.cssText = element.dataset.style;
    drafts.restore();
    if (byId("decisions") && matchMedia("(max-width: 820px)").matches) byId("decisions").open = keepsListOpen;
    const current = document.querySelector(".queue [aria-current]"), queue = current?.closest(".queue");
    if (current) queue.scrollTop = current.offsetTop - queue.offsetTop - queue.clientHeight / 2;
    const panel = byId("map-panel"), map = panel && (await ask("/data/map").catch(() => null));
    if (!map || !panel.isConnected) return;
    if (map.shown < map.total) byId("sample").textContent = `This is a sample of ${map.shown.toLocaleString("en")}.`;
    const links = { source: (at) => `/source?${new URLSearchParams({ at })}#cited`, topic: (id) => `/browse/topic/${id}` };
    mapPick = drawMap(map.data, links, history.state?.pick).pick;
  }

  // The place on this page and what is picked on its map, for Back and for a reload.
  let mapPick = null;
  const notePlace = () => remember({ scrollY, pick: byId("map-panel") && mapPick?.() });

  function goToPlace() {
    const target = byId(location.hash.slice(1));
    if (history.state?.scrollY === undefined && target) target.scrollIntoView();
    else scrollTo(0, history.state?.scrollY ?? 0);
  }

  // `how` is "new" for another view, "stay" for one that takes this one's place, and "back" for one from the history.
  async function load(address, how) {
    const number = ++lastLoad, focused = document.activeElement.id;
    const response = await fetch(address).catch(() => null), text = await response?.text();
    if (number !== lastLoad) return;
    const page = new DOMParser().parseFromString(text ?? "", "text/html");
    if (!page.getElementById("main")) return say(text || STOPPED, true);
    const keepsListOpen = how === "stay" && Boolean(byId("decisions")?.open);
    if (how !== "back") notePlace();
    if (how === "stay") history.replaceState(history.state, "", address);
    if (how === "new") history[new URL(address, location).href === location.href ? "replaceState" : "pushState"](null, "", address);
    for (const id of ["main", "freshness"]) byId(id).replaceChildren(...page.getElementById(id).childNodes);
    document.querySelector(".top nav").replaceChildren(...page.querySelector(".top nav").childNodes);
    [document.title, mark, shown, mapPick] = [page.title, page.body.dataset.mark, here(), null];
    const prepared = prepare(keepsListOpen);
    (how === "new" ? (document.querySelector("[autofocus]") ?? byId("main")) : byId(focused))?.focus({ preventScroll: true });
    goToPlace();
    // The map's list of matches makes the page longer.
    if (history.state?.pick) await prepared.then(goToPlace);
  }

  // One at a time. A second click would otherwise land on the next decision, which nobody has seen.
  async function send(address, body, button) {
    if (isBusy) return;
    document.body.ariaBusy = isBusy = true;
    const rested = new Promise((resolve) => setTimeout(resolve, 1000 * DOUBLE_CLICK_SECONDS));
    try {
      const reply = await ask(address, address === "/do/decide" ? { texts: drafts.of(body.target), ...body } : body);
      drafts.forget(reply.saved ?? []);
      if (reply.undo?.length) undoable.push(reply.undo);
      if (address === "/do/undo") undoable.pop();
      const own = document.querySelector("[data-address]")?.dataset.address ?? here();
      if (button?.ariaPressed) for (const other of button.parentNode.children) other.ariaPressed = other === button;
      else if (address !== "/do/run") await load(reply.go ?? own, !reply.go || reply.go.split("?")[0] === own.split("?")[0] ? "stay" : "new");
      if (reply.said) say(reply.said, !byId("decisions"));
      look();
    } catch (error) {
      say(error.message, true);
    }
    await rested;
    document.body.ariaBusy = isBusy = false;
  }

  // What the owner is typing is not replaced under their hands.
  const isInUse = () => Boolean(document.querySelector("form.edit:not([hidden])")) || document.activeElement.id === "filter" ||
    [...document.querySelectorAll("main input[name]")].some((input) => input.value !== input.defaultValue);

  async function look() {
    const state = await ask("/data/state").catch((error) => ({ mark, work: "", failure: error.message }));
    for (const name of ["work", "failure"]) Object.assign(byId(name), { textContent: state[name], hidden: !state[name] });
    if (byId("run")) byId("run").disabled = Boolean(state.is_running);
    if (state.mark !== mark && !isBusy && !isInUse()) await load(location.href, "stay");
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button"), link = event.target.closest("a[href]");
    const blame = !link && !getSelection().toString() && event.target.closest(".file .line")?.querySelector("a.number");
    if (button && event.detail > 1 && (button.dataset.post || button.id === "undo")) return;
    if (button?.dataset.post) send(button.dataset.post, JSON.parse(button.dataset.body ?? "{}"), button);
    else if (button?.id === "undo" && undoable.length) send("/do/undo", { times: undoable.at(-1) });
    else if (button?.dataset.copy) navigator.clipboard.writeText(byId(button.dataset.copy).textContent).then(() => say("Copied."));
    else if (button?.dataset.edit) {
      const form = (button.closest("article") ?? document).querySelector("form.edit");
      form.hidden = false;
      form.elements.text.focus();
      form.elements.text.selectionStart = form.elements.text.value.length;
    } else if (blame) blame.click();
    else if (link && !link.hasAttribute("download") && !link.matches(".skip") && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      load(link.href, "stay" in link.dataset ? "stay" : "new");
    }
  });

  document.addEventListener("submit", (event) => {
    const form = event.target, target = form.dataset.finding;
    event.preventDefault();
    if (target) send("/do/decide", { target, action: "edit", texts: { [target]: form.elements.text.value } });
    else load(`${form.action}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`, "new");
  });

  document.addEventListener("keydown", (event) => {
    const form = event.target.closest("form.edit"), isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (form && event.key === "Escape") {
      // Only the Cancel button throws typed text away.
      if (form.elements.text.value === form.elements.text.defaultValue) form.reset();
      byId("main").focus({ preventScroll: true });
    }
    if (form && event.key === "Enter" && isModified) form.requestSubmit();
    if (isModified || event.repeat || event.target.matches("input, textarea, select")) return;
    const control = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === event.key.toLowerCase());
    if (!control && event.key !== "/") return;
    event.preventDefault();
    if (!control) load("/search", "new");
    else if (control.matches("input")) control.select();
    else if (control.id !== "undo" || byId("decisions")) control.click();
  });

  history.scrollRestoration = "manual";
  addEventListener("popstate", () => shown !== here() && load(location.href, "back"));
  addEventListener("beforeunload", notePlace);
  addEventListener("scrollend", () => shown === here() && (!byId("map-panel") || mapPick) && remember({ scrollY }));

  (async () => {
    const prepared = prepare();
    goToPlace();
    if (history.state?.pick) await prepared.then(goToPlace);
    for (;;) {
      if (!document.hidden) await look();
      await new Promise((resolve) => setTimeout(resolve, 1000 * SECONDS_BETWEEN_LOOKS));
    }
  })();
})();
