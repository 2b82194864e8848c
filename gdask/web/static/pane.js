// One leaf's pictures: which side shows, and how it is moved, scaled and turned.
import { element } from "./common.js";

const FILL = 0.96; // of the stage, by a fragment that is fitted to it
const LEAST_ZOOM = 0.1; // times the fitted scale
const MOST_SCALE = 16; // screen pixels for one of the photograph's
// Someone who steps quickly through a list should not set a library fetching every original.
const ORIGINAL_DELAY_MILLISECONDS = 200;
const RING_PITCHES = 1.1;

export class Pane {
  /** `viewer` says whether writing is shown upright, and hears of zooms and turns that concern both panes. */
  constructor(root, viewer) {
    this.root = root;
    this.viewer = viewer;
    this.stage = root.querySelector(".stage");
    this.slider = root.querySelector(".angle");
    this.views = [...root.querySelectorAll(".view")];
    this.layouts = this.views.map((view) => JSON.parse(view.dataset.layout));
    this.views.forEach((view, side) => this.layouts[side] && place(view, this.layouts[side]));
    this.listen();
    this.show(this.views.findIndex((view) => "written" in view.dataset));
  }

  get layout() {
    return this.layouts[this.side];
  }

  /** A blank side borrows the pitch of a written one, in proportion to their sizes. */
  get pitch() {
    const written = this.layout?.line_pitch ? this.layout : this.layouts.find((each) => each?.line_pitch);
    return this.layout && written && (written.line_pitch * diagonal(this.layout.box)) / diagonal(written.box);
  }

  show(side) {
    this.side = side;
    this.views.forEach((view, n) => (view.hidden = n !== side));
    this.root.querySelector(".side-label").textContent = this.views[side].dataset.label;
    clearTimeout(this.waiting);
    this.waiting = setTimeout(() => this.loadOriginal(), ORIGINAL_DELAY_MILLISECONDS);
    this.fit();
  }

  turn() {
    this.show((this.side + 1) % this.views.length);
  }

  loadOriginal() {
    const image = this.views[this.side].querySelector(".original");
    const quality = this.views[this.side].querySelector(".quality");
    if (!image || image.src) return;
    quality.textContent = "Preview";
    image.src = image.dataset.src;
    image.decode().then(
      () => {
        image.hidden = false;
        quality.textContent = "";
      },
      () => (quality.textContent = "Preview: the original cannot be reached"),
    );
  }

  /** Stops what is still loading, which would hold one of the browser's few connections. */
  close() {
    clearTimeout(this.waiting);
    this.resizes.disconnect();
    for (const image of this.root.querySelectorAll(".original")) image.removeAttribute("src");
  }

  fit() {
    if (!this.layout) return;
    const [left, top, right, bottom] = this.layout.box;
    this.centre = { x: (left + right) / 2, y: (top + bottom) / 2 };
    this.angle = (this.viewer.upright && this.layout.angle) || 0;
    this.scale = this.fittedScale();
    this.moved = false;
    this.draw();
  }

  fittedScale() {
    const [left, top, right, bottom] = this.layout.box;
    // The box already leaves room for a slight tilt, so only the nearest quarter turn counts.
    const sides = [right - left, bottom - top];
    const [width, height] = Math.round(this.angle / 90) % 2 ? sides.reverse() : sides;
    return FILL * Math.min(this.stage.clientWidth / width, this.stage.clientHeight / height);
  }

  /** Shows the writing with its lines this many screen pixels apart. */
  setPitch(pixels) {
    if (!this.pitch) return;
    this.scale = pixels / this.pitch;
    this.draw();
  }

  /** About a point that is measured from the middle of the stage. */
  zoom(factor, about = { x: 0, y: 0 }) {
    if (!this.layout) return;
    const least = Math.min(LEAST_ZOOM * this.fittedScale(), this.scale);
    this.pan(-about.x, -about.y);
    this.scale = Math.min(Math.max(this.scale * factor, least), Math.max(MOST_SCALE, this.scale));
    this.pan(about.x, about.y);
    this.viewer.zoomed(this);
  }

  pan(x, y) {
    if (!this.layout) return;
    const shift = new DOMMatrix().rotate(-this.angle).scale(1 / this.scale).transformPoint({ x, y });
    this.centre = { x: this.centre.x - shift.x, y: this.centre.y - shift.y };
    this.moved = true;
    this.draw();
  }

  rotate(degrees) {
    if (!this.layout) return;
    const angle = this.angle + degrees;
    this.angle = Math.abs(angle) <= 180 ? angle : angle - 360 * Math.round(angle / 360);
    this.moved = true;
    this.draw();
  }

  look(spot, pitch) {
    this.show(spot.side);
    if (!this.layout) return;
    Object.assign(this, { centre: spot, angle: this.layout.angle, moved: true });
    this.setPitch(pitch);
  }

  /** Rings one spot, or none. */
  mark(spot) {
    this.root.querySelector(".ring")?.remove();
    const layout = this.layouts[spot?.side];
    if (!layout) return;
    const ring = element("div", { className: "ring" });
    Object.assign(ring.style, { left: `${spot.x}px`, top: `${spot.y}px` });
    ring.style.setProperty("--size", `${RING_PITCHES * layout.line_pitch}px`);
    this.views[spot.side].querySelector(".sheet").append(ring);
  }

  draw() {
    const { style } = this.views[this.side].querySelector(".sheet");
    style.transform = new DOMMatrix()
      .translate(this.stage.clientWidth / 2, this.stage.clientHeight / 2)
      .rotate(this.angle)
      .scale(this.scale)
      .translate(-this.centre.x, -this.centre.y);
    style.setProperty("--scale", this.scale);
    this.slider.value = this.angle;
    this.root.querySelector(".degrees").textContent = `${Number(this.angle.toFixed(1))}°`;
  }

  listen() {
    const { root, stage } = this;
    const fingers = new Map();
    const at = (event) => {
      const { left, top, width, height } = stage.getBoundingClientRect();
      return { x: event.clientX - left - width / 2, y: event.clientY - top - height / 2 };
    };
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      // A wheel may count in lines, and a pinch on a touchpad comes as small steps with Ctrl.
      const pixels = event.deltaY * (event.deltaMode ? 30 : event.ctrlKey ? 5 : 1);
      this.zoom(Math.exp(-pixels / 500), at(event));
    });
    stage.addEventListener("pointerdown", (event) => {
      if (event.button || event.target.closest("a")) return;
      stage.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, at(event));
    });
    stage.addEventListener("pointermove", (event) => {
      const [from, to] = [fingers.get(event.pointerId), at(event)];
      if (!from) return;
      const other = [...fingers.values()].find((finger) => finger !== from);
      const reach = (point) => Math.max(Math.hypot(point.x - other.x, point.y - other.y), 1);
      if (other) this.zoom(reach(to) / reach(from), other);
      else this.pan(to.x - from.x, to.y - from.y);
      fingers.set(event.pointerId, to);
    });
    for (const name of ["pointerup", "pointercancel"]) {
      stage.addEventListener(name, (event) => fingers.delete(event.pointerId));
    }
    this.slider.addEventListener("input", () => this.rotate(this.slider.valueAsNumber - this.angle));
    root.addEventListener("click", ({ target: { dataset } }) => {
      if (dataset.zoom) this.zoom(Number(dataset.zoom));
      if ("turn" in dataset) this.viewer.turn([this]);
      if ("fit" in dataset) this.viewer.fit([this]);
    });
    this.resizes = new ResizeObserver(() => this.viewer.resized());
    this.resizes.observe(stage);
  }
}

const diagonal = ([left, top, right, bottom]) => Math.hypot(right - left, bottom - top);

/** The sheet's coordinates are the original's pixels, and the preview covers a part of it. */
function place(view, { box, size }) {
  for (const [kind, [left, top, right, bottom]] of [["preview", box], ["original", [0, 0, ...size]]]) {
    const lengths = { left, top, width: right - left, height: bottom - top };
    const { style } = view.querySelector(`.${kind}`);
    for (const [name, length] of Object.entries(lengths)) style[name] = `${length}px`;
  }
}
