// The map of the report and the explorer. Stored text reaches the page only through textContent and fillText.
// `links`, if given, makes the address of a line and of a topic. `picked` is what `pick` once returned, to start from.
/* exported drawMap */
function drawMap(data, links, picked) {
  const MOST_LISTED = 30;
  const byId = (id) => document.getElementById(id);
  const nameOf = (field, at) => data[field].names[data[field].codes[at]];
  const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d"), tip = byId("tip");
  const all = data.x.map((_, at) => at), lowered = data.text.map((text, at) => `${text}\n${nameOf("topic", at)}\n${nameOf("theme", at)}`.toLowerCase());
  const sorted = (values) => values.filter((value) => value !== null).sort((a, b) => a - b);
  const [xs, ys, days] = [data.x, data.y, data.day].map(sorted);
  const isoDay = (day) => (day === null ? "undated" : new Date(day * 864e5).toISOString().slice(0, 10));
  const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  let zoom = 1, panX = 0, panY = 0, colouring, chosen = null, topic = null, drag = null, lit = all, drawnLabels = [];

  const screenX = (x) => canvas.clientWidth * (0.5 + 0.92 * zoom * ((x - xs[0]) / (xs.at(-1) - xs[0] || 1) - 0.5)) + panX;
  const screenY = (y) => canvas.clientHeight * (0.5 + 0.92 * zoom * ((y - ys[0]) / (ys.at(-1) - ys[0] || 1) - 0.5)) + panY;

  function byDate() {
    const ramp = ["#5b3a9b", "#3b74b8", "#21a08c", "#7cc44e", "#e8c420"];
    const step = Math.ceil((days.at(-1) - days[0] + 1) / ramp.length);
    const names = days.length ? ramp.map((_, at) => `from ${isoDay(days[0] + at * step)}`) : [];
    const codes = data.day.map((day) => (day === null ? names.length : Math.floor((day - days[0]) / step)));
    return { names: [...names, "undated"], codes, colours: [...ramp.slice(0, names.length), data.grey] };
  }

  function byName(field) {
    let used = 0;
    const colours = data[field].names.map((name) => (field === "finding" && name === "none" ? data.grey : data.palette[used++] ?? data.grey));
    return { ...data[field], colours };
  }

  // Names on the map itself, so that no reader has to tell themes apart by colour alone.
  const labels = Object.fromEntries(["theme", "topic"].map((level) => {
    const members = data[level].names.map(() => []);
    all.forEach((at) => members[data[level].codes[at]].push(at));
    const middle = (group, axis) => sorted(group.map((at) => axis[at]))[group.length >> 1];
    return [level, members.map((group, code) => {
      const [x, y] = [middle(group, data.x), middle(group, data.y)];
      const distance = (at) => Math.hypot(data.x[at] - x, data.y[at] - y);
      return { text: data[level].names[code], at: group.reduce((best, at) => (distance(at) < distance(best) ? at : best), group[0]) };
    })];
  }));

  function draw() {
    const [width, height, ratio] = [canvas.clientWidth, canvas.clientHeight, window.devicePixelRatio];
    [canvas.width, canvas.height] = [width * ratio, height * ratio];
    pen.scale(ratio, ratio);
    const radius = Math.min(5, Math.max(all.length > 5000 ? 1 : 2, Math.sqrt((width * height * zoom) / all.length) / 8));
    for (const [points, alpha] of lit === all ? [[all, 0.8]] : [[all, 0.07], [lit, 0.95]]) {
      pen.globalAlpha = alpha;
      for (const at of points) {
        pen.fillStyle = colouring.colours[colouring.codes[at]];
        pen.beginPath();
        pen.arc(screenX(data.x[at]), screenY(data.y[at]), radius, 0, 7);
        pen.fill();
      }
    }
    const page = getComputedStyle(canvas.closest(".panel"));
    drawnLabels = [];
    Object.assign(pen, { globalAlpha: 1, font: "600 12px system-ui, sans-serif", textAlign: "center", lineWidth: 4, lineJoin: "round" });
    Object.assign(pen, { fillStyle: page.color, strokeStyle: page.backgroundColor });
    for (const { text, at } of labels[zoom > 1.4 || labels.topic.length <= 60 ? "topic" : "theme"]) {
      const short = text.split(", ").slice(0, 2).join(", "), half = pen.measureText(short).width / 2 + 4;
      const [spotX, y] = [screenX(data.x[at]), screenY(data.y[at]) - 12], x = Math.min(Math.max(spotX, half), width - half);
      const isClear = drawnLabels.every((other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y) > 17);
      if (spotX >= 0 && spotX <= width && isClear) {
        drawnLabels.push({ x, y, half, text });
        pen.strokeText(short, x, y);
        pen.fillText(short, x, y);
      }
    }
  }

  function highlight() {
    const words = byId("filter").value.trim().toLowerCase();
    const isOfTopic = (at) => topic === null || topic === nameOf("topic", at) || topic === nameOf("theme", at);
    const matches = (at) => lowered[at].includes(words) && isOfTopic(at) && (chosen === null || colouring.codes[at] === chosen);
    lit = words || chosen !== null || topic !== null ? all.filter(matches) : all;
    listMatches();
    [...byId("legend").children].forEach((button, code) => button.setAttribute("aria-pressed", code === chosen));
    draw();
  }

  function listMatches() {
    const link = (text, href) => (href ? Object.assign(element("a", text), { href }) : text);
    const count = `${lit.length.toLocaleString("en")} ${lit.length === 1 ? "match" : "matches"}`;
    const within = topic === null ? [] : [" in ", link(topic, data.topic_ids[topic] && links?.topic(data.topic_ids[topic]))];
    byId("match-count").replaceChildren(...(lit === all ? [] : [count, ...within, lit.length > MOST_LISTED ? `. The first ${MOST_LISTED}:` : ""]));
    byId("matches").replaceChildren(...(lit === all ? [] : lit.slice(0, MOST_LISTED)).map((at) => {
      const quote = element("blockquote", data.text[at]), place = `${nameOf("path", at)}:${data.line[at]}`;
      quote.appendChild(element("cite", "")).append(link(place, links?.source(`${nameOf("corpus", at)}:${place}`)));
      return quote;
    }));
  }

  function showTopic(name) {
    [topic, chosen, byId("filter").value] = [name, null, ""];
    highlight();
  }

  function recolour() {
    colouring = byId("colour").value === "date" ? byDate() : byName(byId("colour").value);
    chosen = topic = null;
    byId("legend").replaceChildren(...colouring.names.map((name, code) => {
      const button = element("button", ` ${name}`), dot = Object.assign(element("i", ""), { className: "dot" });
      dot.style.background = colouring.colours[code];
      button.prepend(dot);
      button.onclick = () => { chosen = chosen === code ? null : code; highlight(); };
      return button;
    }));
    highlight();
  }

  function nearestTo(x, y, points) {
    let nearest = null, reach = 18;
    const [left, top, right, bottom] = [screenX(0), screenY(0), screenX(1), screenY(1)];
    for (const at of points) {
      const distance = Math.hypot(left + data.x[at] * (right - left) - x, top + data.y[at] * (bottom - top) - y);
      if (distance < reach) [nearest, reach] = [at, distance];
    }
    return nearest;
  }

  function point({ offsetX: x, offsetY: y }) {
    const nearest = nearestTo(x, y, lit);
    tip.hidden = nearest === null;
    if (tip.hidden) return;
    const name = (field) => nameOf(field, nearest);
    const place = `${isoDay(data.day[nearest])} · ${name("path")}:${data.line[nearest]}`;
    tip.replaceChildren(element("b", name("topic")), element("p", data.text[nearest]), element("small", place));
    tip.style.left = `${Math.max(0, Math.min(x + 14, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${y > canvas.clientHeight / 2 ? y - tip.offsetHeight - 14 : y + 14}px`;
  }

  function zoomBy(factor, x = canvas.clientWidth / 2, y = canvas.clientHeight / 2) {
    const next = Math.min(60, Math.max(1, zoom * factor)), [dx, dy] = [x - canvas.clientWidth / 2, y - canvas.clientHeight / 2];
    [panX, panY] = next === 1 ? [0, 0] : [dx + ((panX - dx) * next) / zoom, dy + ((panY - dy) * next) / zoom];
    zoom = next;
    // At full view a swipe scrolls the page, and zoomed in it moves the map.
    canvas.style.touchAction = zoom === 1 ? "pan-y" : "none";
    tip.hidden = true;
    draw();
  }

  let pressedAt = [0, 0];
  canvas.onpointerdown = (event) => { pressedAt = [event.clientX, event.clientY]; drag = [event.clientX - panX, event.clientY - panY]; point(event); };
  canvas.onpointerup = canvas.onpointercancel = () => { drag = null; };
  canvas.onpointerleave = (event) => { drag = null; tip.hidden ||= event.pointerType === "mouse"; };
  canvas.onpointermove = (event) => {
    if (!drag) return point(event);
    [panX, panY] = [event.clientX - drag[0], event.clientY - drag[1]];
    draw();
  };
  canvas.onclick = ({ offsetX: x, offsetY: y, clientX, clientY }) => {
    if (Math.hypot(clientX - pressedAt[0], clientY - pressedAt[1]) > 5) return; // It was a drag.
    const label = drawnLabels.find((one) => Math.abs(one.x - x) < one.half && Math.abs(one.y - 4 - y) < 9), dot = nearestTo(x, y, all);
    showTopic(label?.text ?? (dot === null ? null : nameOf("topic", dot)));
  };
  canvas.ondblclick = (event) => zoomBy(2, event.offsetX, event.offsetY);
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && zoom === 1) return;
    event.preventDefault();
    zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX, event.offsetY);
  }, { passive: false });
  byId("zoom-in").onclick = () => zoomBy(1.6);
  byId("zoom-out").onclick = () => zoomBy(1 / 1.6);
  byId("reset").onclick = () => { byId("filter").value = ""; recolour(); zoomBy(0); };
  byId("colour").onchange = recolour;
  byId("filter").oninput = () => { topic = null; highlight(); };
  const redraw = () => canvas.isConnected && draw();
  window.addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  if (picked) byId("colour").value = picked.colour;
  recolour();
  if (picked) {
    ({ topic, chosen, zoom, panX, panY } = picked);
    byId("filter").value = picked.words;
    highlight();
  }
  const pick = () => ({ topic, chosen, zoom, panX, panY, colour: byId("colour").value, words: byId("filter").value });
  return { showTopic, pick };
}
