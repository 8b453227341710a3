// The controls above the graph, and the line below it.

import { counted, html } from "./dom.js";
import { hiddenNeighbours } from "./graph.js";
import { nameParts } from "./kinds.js";
import { change, DEPTHS } from "./view.js";

export function segments(label, name, view, choices, reset = {}) {
  const button = ([value, text]) => {
    const onclick = () => change({ [name]: value, ...reset });
    return html("button", { onclick, "aria-pressed": view[name] === value, "data-focus": `${name}:${value}` }, text);
  };
  return html("span", { class: "segments", role: "group", "aria-label": label }, Object.entries(choices).map(button));
}

export function toolbar({ trace }, view) {
  const anew = { more: [] };
  const depth = html(
    "select",
    { onchange: ({ target }) => change({ depth: target.value, ...anew }), "data-focus": "depth" },
    DEPTHS.map((value) => html("option", { selected: value === view.depth }, value)),
  );
  const traced = trace && `${nameParts(trace.start.node).name}.${trace.start.columnName}`;
  return [
    segments("Mode", "mode", view, { lineage: "Lineage", impact: "Impact" }, { ...anew, trace: "", select: "" }),
    view.mode === "lineage" && [
      segments("Direction", "direction", view, { upstream: "Upstream", both: "Both", downstream: "Downstream" }, anew),
      html("label", {}, "Depth ", depth),
    ],
    trace && html("button", { class: "tracing", onclick: () => change({ trace: "" }, trace.start.node.mcon) }, `✕  Tracing ${traced}`),
  ];
}

export function notice({ cards, pairs, trace, impact, isFull }) {
  const directions = impact ? ["downstream"] : ["upstream", "downstream"];
  const isPartial = [...cards.values()].some((node) => directions.some((way) => hiddenNeighbours(node, way, pairs) > 0));
  return [
    `${counted(cards.size, "asset")} drawn.`,
    isFull ? "No more fit: double-click a card to explore from there." : isPartial && "Click a + to show hidden neighbours.",
    trace && "Dashed lines are filters and joins.",
    trace && (trace.truncated || trace.places.some(({ node }) => !cards.has(node.mcon))) && "The trace goes on beyond them.",
    trace?.untraced.size > 0 && `${counted(trace.untraced.size, "neighbour")} could not be traced in full.`,
  ].filter(Boolean).join(" ");
}
