// Shows whatever the URL says, and again whenever it changes.

import { showAccount } from "./account.js";
import { askForKey } from "./api.js";
import { byId, caution, fill, keepingPlace, returnTo } from "./dom.js";
import { Camera } from "./graph/camera.js";
import { drawGraph } from "./graph/graph.js";
import { forgetKey } from "./key.js";
import { isDashboard } from "./kinds.js";
import { shortName } from "./names.js";
import { checkPage } from "./pages/check.js";
import { failurePage } from "./pages/failure.js";
import { reportPage } from "./pages/reports.js";
import { foundPage, startPage } from "./pages/start.js";
import { panel } from "./panel/panel.js";
import { loadScene } from "./scene/scene.js";
import { startSearch } from "./search.js";
import { applyTheme } from "./theme.js";
import { notice, toolbar } from "./toolbar.js";
import { currentView, rememberScrolling } from "./view.js";

const camera = new Camera(byId("viewport"), byId("world"));
let latest = null;

function reveal(part) {
  for (const id of ["start", "explore", "failure"]) byId(id).hidden = id !== part;
}

/** Return the cards that a first view must show. The first is its centre, if they do not all fit. */
function inSight({ cards, trace, why, selected, root, lastDrawn }, anchor) {
  const centre = trace && !anchor ? trace.starts[0].node : (selected ?? lastDrawn ?? why?.suspects[0]?.node ?? root);
  const origins = trace?.places.filter((place) => place.isUpstream).map((place) => place.node) ?? [];
  return [centre, root, ...[...cards.values()].filter(isDashboard), ...origins].map((node) => node.mcon);
}

function showScene(scene, view, anchor) {
  const { boxes, elements } = drawGraph(scene, view);
  const { subject, content } = panel(scene, view, camera);
  const isNewSubject = byId("panel").dataset.scroll !== subject;
  reveal("explore");
  fill(byId("toolbar"), toolbar(scene, view));
  fill(byId("warnings"), scene.warnings.map((warning) => caution(warning)));
  fill(byId("world"), elements);
  fill(byId("notice"), notice(scene, view));
  fill(byId("panel"), content);
  byId("panel").dataset.scroll = subject;
  camera.follow(boxes, anchor, inSight(scene, anchor));
  if (scene.selected && isNewSubject) camera.bringIntoView(scene.selected.mcon);
  document.title = `${scene.isFlow ? view.tag : shortName(scene.root)} · lineage-gql`;
}

function showPage(part, content, view) {
  reveal(part);
  fill(byId(part), content);
  byId(part).dataset.scroll = [part, view.report, view.find, view.check, view.page].join(":");
  document.title = "lineage-gql";
}

/** Load a view, and return the function that shows it. */
async function prepare(view, anchor) {
  if (view.asset || view.mode === "flow") {
    const scene = await loadScene(view);
    return () => showScene(scene, view, anchor);
  }
  const content = await (view.check ? checkPage : view.report ? reportPage : view.find ? foundPage : startPage)(view);
  return () => showPage("start", content, view);
}

/** Find where the focus goes when its control is gone: to the card that the user acted on, else to the top of what is new. */
function heirToFocus(anchor) {
  const choices = [anchor && `.card [data-focus="${CSS.escape(anchor)}"]`, ".card.root .summary", "#viewport", "#start h1", "#failure h1"];
  return choices.filter(Boolean).map((selector) => document.querySelector(selector)).find((element) => element?.checkVisibility());
}

async function render(anchor) {
  const view = (latest = currentView());
  byId("loading").textContent = "Loading…";
  document.body.ariaBusy = true;
  const showIfLatest = (show) => view === latest && keepingPlace(show, () => heirToFocus(anchor));
  try {
    showIfLatest(await prepare(view, anchor));
  } catch (error) {
    const content = await failurePage(error, view, () => render());
    showIfLatest(() => showPage("failure", content, view));
  }
  if (view !== latest) return;
  byId("loading").textContent = "";
  document.body.ariaBusy = false;
}

function renderAsLeft() {
  returnTo(history.state?.scrolled);
  render();
}

byId("zoom-in").onclick = () => camera.zoom(1.25);
byId("zoom-out").onclick = () => camera.zoom(0.8);
byId("fit").onclick = () => camera.fit();
byId("change-key").onclick = () => askForKey().then(() => render());
byId("forget-key").onclick = forgetKey;
addEventListener("viewchange", (event) => {
  returnTo(null);
  render(event.detail.anchor);
});
addEventListener("popstate", renderAsLeft);
addEventListener("scrollend", () => document.body.ariaBusy === "false" && rememberScrolling(), { capture: true });
applyTheme(byId("theme"));
startSearch();
showAccount();
renderAsLeft();
