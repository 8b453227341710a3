// The arrows between cards.

import { classes, svg } from "../dom.js";

const HEAD = 7;

function curve(from, to, bend = (to.x - from.x) / 2) {
  return `C${from.x + bend},${from.y} ${to.x - bend},${to.y} ${to.x},${to.y}`;
}

/** Out of the source's right side and into the destination's left, straight through each column between. */
function forwardPath(from, to, waypoints, cardWidth) {
  let [path, last] = [`M${from.x},${from.y}`, from];
  for (const { x, y } of waypoints) {
    path += `${curve(last, { x: x - cardWidth / 2, y })}H${x + cardWidth / 2}`;
    last = { x: x + cardWidth / 2, y };
  }
  return path + curve(last, to);
}

/** An edge that closes a cycle goes back over the top of its two cards. */
function backwardPath(from, to, top) {
  const [out, over] = [26, top - 11];
  return (
    `M${from.x},${from.y}C${from.x + out},${from.y} ${from.x + out},${over} ${from.x},${over}` +
    `H${to.x}C${to.x - out},${over} ${to.x - out},${to.y} ${to.x},${to.y}`
  );
}

/** `rows` are the heights, within each card, at which the arrow leaves and arrives. */
export function arrow(source, destination, rows, waypoints, ...styles) {
  const from = { x: source.x + source.width, y: source.y + rows[0] };
  const to = { x: destination.x - HEAD, y: destination.y + rows[1] };
  const isBackward = to.x < from.x;
  const path = isBackward
    ? backwardPath(from, to, Math.min(source.y, destination.y))
    : forwardPath(from, to, waypoints, source.width);
  return svg(
    "g",
    { class: classes("edge", isBackward && "backward", ...styles) },
    svg("path", { d: path }),
    styles.includes("copy") && svg("path", { class: "gap", d: path }), // which makes the line a double one
    svg("path", { class: "head", d: `M${to.x},${to.y - 3.5}l${HEAD},3.5l${-HEAD},3.5z` }),
  );
}
