// One leaf's pictures: which side shows, and how it is moved, scaled and turned.
import { complain, element, say } from "./common.js";
import { askForScale, Ruler } from "./ruler.js";
import { cover, Viewport } from "./viewport.js";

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
    this.viewport = new Viewport(this.stage, (byGesture) => this.draw(byGesture), { twists: true });
    this.ruler = new Ruler(this.viewport, () => this.layout?.pixels_per_mm, () => this.setScale().catch(complain));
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
    this.ruler.clear();
    this.ruler.bar.hidden = this.root.querySelector("[data-set-scale]").disabled = !this.layout;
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
    this.viewport.close();
    for (const image of this.root.querySelectorAll(".original")) image.removeAttribute("src");
  }

  fit() {
    if (!this.layout) return;
    const [left, top, right, bottom] = this.layout.box;
    const angle = (this.viewer.upright && this.layout.angle) || 0;
    const scale = this.fittedScale(angle);
    this.viewport.limit(LEAST_ZOOM * scale, Math.max(MOST_SCALE, scale));
    this.viewport.look({ centre: { x: (left + right) / 2, y: (top + bottom) / 2 }, angle, scale });
    this.moved = false;
  }

  fittedScale(angle = this.viewport.angle) {
    const [left, top, right, bottom] = this.layout.box;
    // The box already leaves room for a slight tilt, so only the nearest quarter turn counts.
    const sides = [right - left, bottom - top];
    const [width, height] = Math.round(angle / 90) % 2 ? sides.reverse() : sides;
    return FILL * Math.min(this.viewport.width / width, this.viewport.height / height);
  }

  /** Shows the writing with its lines this many screen pixels apart. */
  setPitch(pixels) {
    // Setting the scale that it has would cut short a zoom that is under way.
    if (this.pitch && this.viewport.scale * this.pitch !== pixels) this.viewport.look({ scale: pixels / this.pitch });
  }

  rotate(degrees) {
    this.viewport.look({ angle: this.viewport.angle + degrees });
    this.moved = true;
  }

  look(spot, pitch) {
    this.show(spot.side);
    if (!this.layout) return;
    this.viewport.look({ centre: spot, angle: this.layout.angle });
    this.moved = true;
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

  /** Turns the measuring line on or off. With `setsScale`, the next line sets this photograph's scale. */
  measure(isOn, setsScale = false) {
    this.setsScale = setsScale;
    this.ruler.switch(isOn);
  }

  async setScale() {
    const { layout } = this;
    if (!this.setsScale) return;
    const scale = await askForScale(this.views[this.side].dataset.image, this.ruler.span * layout.reduction);
    this.measure(this.viewer.measures);
    if (!scale) return;
    layout.pixels_per_mm = scale / layout.reduction;
    this.ruler.draw();
    say("The scale is set.");
  }

  draw(byGesture) {
    if (!this.layout) return;
    const { matrix, scale, angle } = this.viewport;
    const { style } = this.views[this.side].querySelector(".sheet");
    style.transform = matrix;
    style.setProperty("--scale", scale);
    this.slider.value = angle;
    this.root.querySelector(".degrees").textContent = `${Number(angle.toFixed(1))}°`;
    if (!byGesture) return;
    this.moved = true;
    this.viewer.zoomed(this);
  }

  listen() {
    this.slider.addEventListener("input", () => this.rotate(this.slider.valueAsNumber - this.viewport.angle));
    this.root.addEventListener("click", ({ target: { dataset } }) => {
      if (dataset.zoom) this.viewport.zoom(Number(dataset.zoom));
      if ("turn" in dataset) this.viewer.turn([this]);
      if ("fit" in dataset) this.viewer.fit([this]);
      if ("setScale" in dataset) {
        this.measure(true, true);
        this.stage.focus();
        say("Mark two points on the ruler in the photograph. Zoom out if it is not in view.");
      }
    });
    this.resizes = new ResizeObserver(() => this.viewer.resized());
    this.resizes.observe(this.stage);
  }
}

const diagonal = ([left, top, right, bottom]) => Math.hypot(right - left, bottom - top);

/** The sheet's coordinates are the original's pixels, and the preview covers a part of it. */
function place(view, { box, size }) {
  cover(view.querySelector(".preview"), box);
  cover(view.querySelector(".original"), [0, 0, ...size]);
}
