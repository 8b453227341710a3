// Pan, zoom and fit, by pointer and by keyboard.

const MARGIN = 36;
const STEP = 80;
const FEW_CARDS = 12;
const ZOOM = { least: 0.1, legible: 0.55, readable: 0.7, most: 2.5 };

// Of a very tall card, the top matters most.
const visibleHeight = (box) => Math.min(box.height, 360);

export class Camera {
  #x = 0;
  #y = 0;
  #scale = 1;
  #boxes = new Map();

  constructor(viewport, world) {
    Object.assign(this, { viewport, world });
    viewport.addEventListener("pointerdown", (event) => this.#drag(event));
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    viewport.addEventListener("keydown", (event) => this.#key(event));
    viewport.addEventListener("focusin", ({ target }) => target.matches("button:focus-visible") && this.#reveal(target));
  }

  /** After a new layout, keep the anchor where it was. With none, show as much as stays readable. */
  follow(boxes, anchor, centre) {
    const [before, after] = [this.#boxes.get(anchor), boxes.get(anchor)];
    this.#boxes = boxes;
    if (before && after) this.#pan((before.x - after.x) * this.#scale, (before.y - after.y) * this.#scale);
    else this.fit(ZOOM.readable, after ?? boxes.get(centre));
  }

  fit(least = ZOOM.least, centre = null) {
    const boxes = [...this.#boxes.values()];
    const axes = [["x", "width", this.viewport.clientWidth], ["y", "height", this.viewport.clientHeight]].map(([at, size, room]) => ({
      start: Math.min(...boxes.map((box) => box[at])),
      end: Math.max(...boxes.map((box) => box[at] + box[size])),
      middle: centre && centre[at] + (at === "y" ? visibleHeight(centre) : centre.width) / 2,
      room,
    }));
    const whole = Math.min(1, ...axes.map(({ start, end, room }) => (room - 2 * MARGIN) / (end - start)));
    // Smaller print is worth it if that shows all of a short path.
    const scale = boxes.length <= FEW_CARDS && whole >= ZOOM.legible ? whole : Math.max(least, whole);
    this.#scale = scale;
    [this.#x, this.#y] = axes.map(({ start, end, middle, room }) => {
      const [first, last] = [MARGIN - start * scale, room - MARGIN - end * scale];
      // Too large to fit: centre on one card, but leave no empty band at either side.
      return first <= last || !centre ? (first + last) / 2 : Math.max(last, Math.min(first, room / 2 - middle * scale));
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
    this.world.style.transform = `translate(${this.#x}px, ${this.#y}px) scale(${this.#scale})`;
  }

  #drag(down) {
    if (down.button !== 0 || down.target.closest("button")) return;
    let last = down;
    const dragging = new AbortController();
    const options = { signal: dragging.signal };
    const move = (event) => {
      this.#pan(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    this.viewport.setPointerCapture(down.pointerId);
    this.viewport.addEventListener("pointermove", move, options);
    this.viewport.addEventListener("lostpointercapture", () => dragging.abort(), options);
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
