// Shows whatever the URL says, and again whenever it changes.

import { askForKey } from "./api.js";
import { Camera } from "./camera.js";
import { details } from "./details.js";
import { byId, fill, html, keepingFocus } from "./dom.js";
import { drawGraph } from "./graph.js";
import { impactPanel } from "./impact.js";
import { nameParts } from "./kinds.js";
import { loadScene } from "./scene.js";
import { startSearch } from "./search.js";
import { startPage } from "./start.js";
import { notice, toolbar } from "./toolbar.js";
import { currentView, link } from "./view.js";

const THEME = "lineage-gql.theme";

const camera = new Camera(byId("viewport"), byId("world"));
let latest = null;

function reveal(part) {
  for (const id of ["start", "explore", "failure"]) byId(id).hidden = id !== part;
}

function showScene(scene, view, anchor) {
  const { boxes, elements } = drawGraph(scene, view);
  const panel =
    scene.impact && !scene.selected
      ? impactPanel(scene, view, (mcon) => camera.centreOn(mcon))
      : details(scene.selected ?? scene.root, scene, view);
  reveal("explore");
  fill(byId("toolbar"), toolbar(scene, view));
  fill(byId("world"), elements);
  fill(byId("notice"), notice(scene));
  fill(byId("panel"), panel);
  camera.follow(boxes, anchor, (scene.trace?.start.node ?? scene.root).mcon);
  document.title = `${nameParts(scene.root).name} · lineage-gql`;
}

function showStart(content) {
  reveal("start");
  fill(byId("start"), content);
  document.title = "lineage-gql";
}

function showFailure(error, view) {
  reveal("failure");
  const hasExtras = view.asset && (view.trace || view.select || view.column.length > 0);
  fill(
    byId("failure"),
    html("h1", {}, "This cannot be shown"),
    html("p", { class: "alarm" }, error.message),
    html(
      "div",
      { class: "actions" },
      html("button", { onclick: () => render() }, "Try again"),
      hasExtras && link({ asset: view.asset }, { class: "button" }, "Show only the asset"),
      link({}, { class: "button" }, "Start page"),
    ),
  );
}

async function render(anchor) {
  const view = (latest = currentView());
  byId("loading").textContent = "Loading…";
  document.body.ariaBusy = true;
  try {
    const loaded = await (view.asset ? loadScene(view) : startPage(view));
    if (view === latest) keepingFocus(() => (view.asset ? showScene(loaded, view, anchor) : showStart(loaded)));
  } catch (error) {
    if (view === latest) showFailure(error, view);
  }
  if (view !== latest) return;
  byId("loading").textContent = "";
  document.body.ariaBusy = false;
}

function applyTheme() {
  const theme = localStorage.getItem(THEME) ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  const other = theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  byId("theme").textContent = other === "dark" ? "Dark theme" : "Light theme";
  byId("theme").onclick = () => {
    localStorage.setItem(THEME, other);
    applyTheme();
  };
}

byId("zoom-in").onclick = () => camera.zoom(1.25);
byId("zoom-out").onclick = () => camera.zoom(0.8);
byId("fit").onclick = () => camera.fit();
byId("change-key").onclick = () => askForKey().then(() => render());
addEventListener("viewchange", (event) => render(event.detail.anchor));
addEventListener("popstate", () => render());
applyTheme();
startSearch();
render();
