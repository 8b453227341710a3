// The side panel: the selected node, else the answer to the view's question.

import { html } from "../dom.js";
import { change } from "../view.js";
import { details } from "./details.js";
import { comparisonPanel, whyPanel } from "./history.js";
import { impactPanel } from "./impact.js";
import { tracePanel } from "./trace.js";

function answerOf(scene) {
  if (scene.impact) return { name: "impact", draw: impactPanel };
  if (scene.why) return { name: "suspects", draw: whyPanel };
  if (scene.comparison) return { name: "changes", draw: comparisonPanel };
  return scene.trace ? { name: scene.isFlow ? "flow" : "trace", draw: tracePanel } : null;
}

/** Return the panel's content, and its subject: it keeps its place for as long as that stays the same. */
export function panel(scene, view, camera) {
  const answer = answerOf(scene);
  if (answer && !scene.selected) return { subject: `${answer.name}:${scene.root.mcon}`, content: answer.draw(scene, view, camera) };
  const node = scene.selected ?? scene.root;
  const onclick = () => change({ select: "" }, node.mcon);
  const back = answer && html("button", { class: "back", onclick, "data-focus": "back" }, `← Back to the ${answer.name}`);
  return { subject: `${view.tab}:${node.mcon}`, content: [back, details(node, scene, view, camera)] };
}
