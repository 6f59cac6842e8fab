// The report's own script, which follows map.js.
/* global drawMap */
(() => {
  const points = document.getElementById("points");
  const map = points && drawMap(JSON.parse(points.textContent));
  for (const button of document.querySelectorAll("[data-topic]")) {
    button.onclick = () => {
      map.showTopic(button.dataset.topic);
      document.getElementById("map-panel").scrollIntoView();
    };
  }
  for (const link of document.querySelectorAll(".cards a")) {
    link.onclick = () => { document.getElementById(link.hash.slice(1)).open = true; };
  }
})();
