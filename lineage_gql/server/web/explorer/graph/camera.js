// Pan, zoom and fit, by pointer and by keyboard.

const MARGIN = 32;
const STEP = 80;
const ZOOM = { least: 0.1, legible: 0.5, readable: 0.7, most: 2.5 };

// Of a very tall card, the top matters most.
const visibleHeight = (box) => Math.min(box.height, 360);

export class Camera {
  #x = 0;
  #y = 0;
  #scale = 1;
  #boxes = new Map();
  #pointers = new Map(); // where each finger, or the mouse, last was

  constructor(viewport, world) {
    Object.assign(this, { viewport, world });
    viewport.addEventListener("pointerdown", (event) => this.#grab(event));
    viewport.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel"]) viewport.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    viewport.addEventListener("keydown", (event) => this.#key(event));
    viewport.addEventListener("focusin", ({ target }) => target.matches("button:focus-visible") && this.#reveal(target));
  }

  /** After a new layout, keep the anchor where it was. With none, show all if that is legible, or else what is `wanted`. */
  follow(boxes, anchor, wanted) {
    const [before, after] = [this.#boxes.get(anchor), boxes.get(anchor)];
    this.#boxes = boxes;
    if (before && after) return this.#pan((before.x - after.x) * this.#scale, (before.y - after.y) * this.#scale);
    const chosen = [after, ...wanted.map((mcon) => boxes.get(mcon))].filter(Boolean);
    // Take in as many of them as stay legible, the first before the others.
    const shown = chosen.reduce((some, box) => (this.#scaleFor([...some, box]) >= ZOOM.legible ? [...some, box] : some), chosen.slice(0, 1));
    const whole = this.#scaleFor([...boxes.values()]);
    this.#frame(shown, whole >= ZOOM.legible ? whole : Math.max(ZOOM.legible, Math.min(ZOOM.readable, this.#scaleFor(shown))));
  }

  fit() {
    const boxes = [...this.#boxes.values()];
    this.#frame(boxes, Math.max(ZOOM.least, this.#scaleFor(boxes)));
  }

  #extents(boxes) {
    return [["x", "width", this.viewport.clientWidth], ["y", "height", this.viewport.clientHeight]].map(([at, size, room]) => ({
      start: Math.min(...boxes.map((box) => box[at])),
      end: Math.max(...boxes.map((box) => box[at] + box[size])),
      room,
    }));
  }

  #scaleFor(boxes) {
    return Math.min(1, ...this.#extents(boxes).map(({ start, end, room }) => (room - 2 * MARGIN) / (end - start)));
  }

  /** Centre on some cards, but leave no empty band at a side while there is more at the other. */
  #frame(boxes, scale) {
    const tops = this.#extents(boxes.length === 1 ? [{ ...boxes[0], height: visibleHeight(boxes[0]) }] : boxes);
    this.#scale = scale;
    [this.#x, this.#y] = this.#extents([...this.#boxes.values()]).map(({ start, end, room }, axis) => {
      const [first, last] = [MARGIN - start * scale, room - MARGIN - end * scale];
      const centred = room / 2 - ((tops[axis].start + tops[axis].end) / 2) * scale;
      return first <= last ? (first + last) / 2 : Math.max(last, Math.min(first, centred));
    });
    this.#pan(0, 0);
  }

  /** Move to a card, unless its header is in sight. */
  bringIntoView(mcon) {
    const box = this.#boxes.get(mcon);
    if (!box) return;
    const [left, top] = [this.#x + box.x * this.#scale, this.#y + box.y * this.#scale];
    const fitsAcross = left >= 0 && left + box.width * this.#scale <= this.viewport.clientWidth;
    if (!fitsAcross || top < 0 || top + MARGIN > this.viewport.clientHeight) this.centreOn(mcon);
  }

  centreOn(mcon) {
    const box = this.#boxes.get(mcon);
    if (!box) return;
    this.#x = this.viewport.clientWidth / 2 - (box.x + box.width / 2) * this.#scale;
    this.#y = this.viewport.clientHeight / 2 - (box.y + visibleHeight(box) / 2) * this.#scale;
    this.#pan(0, 0);
  }

  zoom(factor, x = this.viewport.clientWidth / 2, y = this.viewport.clientHeight / 2) {
    const scale = Math.max(ZOOM.least, Math.min(ZOOM.most, this.#scale * factor));
    const growth = scale / this.#scale - 1;
    this.#scale = scale;
    this.#pan((this.#x - x) * growth, (this.#y - y) * growth);
  }

  #pan(across, down) {
    this.#x += across;
    this.#y += down;
    this.world.classList.toggle("far", this.#scale < ZOOM.readable);
    this.world.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  #grab(down) {
    // A finger has little room between the cards, so it may drag on them too.
    if (down.button !== 0 || (down.pointerType === "mouse" && down.target.closest("button, a"))) return;
    this.#pointers.set(down.pointerId, down);
    if (down.pointerType === "mouse") this.viewport.setPointerCapture(down.pointerId);
  }

  /** One pointer pans, and two fingers zoom as well. */
  #drag(now) {
    const last = this.#pointers.get(now.pointerId);
    if (!last) return;
    const other = [...this.#pointers.values()].find((pointer) => pointer !== last);
    const distance = (from) => Math.hypot(from.clientX - other.clientX, from.clientY - other.clientY) || 1;
    const { left, top } = this.viewport.getBoundingClientRect();
    if (other) this.zoom(distance(now) / distance(last), other.clientX - left, other.clientY - top);
    else this.#pan(now.clientX - last.clientX, now.clientY - last.clientY);
    this.#pointers.set(now.pointerId, now);
  }

  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.viewport.getBoundingClientRect();
    // A pinch arrives as a wheel with Ctrl, in much smaller steps.
    const speed = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.0015;
    this.zoom(Math.exp(-event.deltaY * speed), event.clientX - left, event.clientY - top);
  }

  #key(event) {
    const action = {
      ArrowLeft: () => this.#pan(STEP, 0),
      ArrowRight: () => this.#pan(-STEP, 0),
      ArrowUp: () => this.#pan(0, STEP),
      ArrowDown: () => this.#pan(0, -STEP),
      "+": () => this.zoom(1.25),
      "=": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
      0: () => this.fit(),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #reveal(element) {
    const [inner, outer] = [element, this.viewport].map((box) => box.getBoundingClientRect());
    const shift = (start, end) => Math.max(0, outer[start] + MARGIN - inner[start]) + Math.min(0, outer[end] - MARGIN - inner[end]);
    this.#pan(shift("left", "right"), shift("top", "bottom"));
  }
}
