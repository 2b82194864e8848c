// A stage's centimetre scale, its measuring line, and the setting of a scale from that line.
import { byId, change, element, json, shape, submitted } from "./common.js";

const LEAST_DRAG = 5; // screen pixels
const MOST_BAR = 200; // screen pixels
const BLOCKS_MM = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];

const spelled = (mm) => (mm < 20 && mm !== 10 ? `${Number(mm.toFixed(1))} mm` : `${Number((mm / 10).toFixed(1))} cm`);

export class Ruler {
  ends = [];
  isOn = false;

  /** `perMillimetre` gives the picture's units to a millimetre, or nothing. `marked` hears of each finished line. */
  constructor(viewport, perMillimetre, marked = () => {}) {
    Object.assign(this, { viewport, perMillimetre, marked });
    this.line = shape("path");
    this.length = element("output", { className: "badge length", hidden: true });
    this.blocks = element("span", { className: "blocks" });
    this.reading = element("span");
    this.bar = element("p", { className: "badge scale-bar" }, this.blocks, this.reading);
    viewport.stage.append(shape("svg", { class: "marks", "aria-hidden": true }, this.line), this.length, this.bar);
    viewport.listeners.push(() => this.draw());
    this.listen();
  }

  /** In the picture's units. */
  get span() {
    const [from, to] = this.ends;
    return to ? Math.hypot(to.x - from.x, to.y - from.y) : 0;
  }

  switch(isOn) {
    this.isOn = isOn;
    this.viewport.stage.classList.toggle("measuring", isOn);
    this.clear();
  }

  clear() {
    this.ends = [];
    this.draw();
  }

  /** Begins a line, or ends the one that is begun. Without a point, at the middle of the stage. */
  mark(point = this.viewport.centre) {
    this.ends = this.ends.length === 1 ? [...this.ends, point] : [point];
    this.draw();
    if (this.span) this.marked();
  }

  /** A line is dragged, or its two ends are clicked. */
  listen() {
    const { viewport } = this;
    let pressed, isDragged;
    viewport.on("canvas-press", ({ position, originalEvent }) => {
      [pressed, isDragged] = [this.isOn && originalEvent.isPrimary && !originalEvent.shiftKey && position, false];
    });
    viewport.on("canvas-pinch", () => (pressed = undefined));
    viewport.on("canvas-drag", (event) => {
      if (!pressed) return;
      event.preventDefaultAction = true;
      isDragged ||= event.position.distanceTo(pressed) > LEAST_DRAG;
      if (isDragged) this.ends = [viewport.pointAt(pressed), viewport.pointAt(event.position)];
      this.draw();
    });
    viewport.on("canvas-release", () => {
      // Later, since a dialog that opened now would take the click.
      if (pressed) setTimeout(isDragged ? this.marked : this.mark.bind(this, viewport.pointAt(pressed)));
      pressed = undefined;
    });
  }

  draw() {
    const { matrix, scale } = this.viewport;
    const unit = this.perMillimetre();
    const ends = this.ends.map(({ x, y }) => matrix.transformPoint({ x, y }));
    const crosses = ends.map(({ x, y }) => `M${x - 7} ${y}h14m-7 -7v14`).join("");
    this.line.setAttribute("d", crosses + (ends[1] ? `M${ends[0].x} ${ends[0].y}L${ends[1].x} ${ends[1].y}` : ""));
    this.length.hidden = !ends[1];
    if (ends[1]) {
      write(this.length, unit ? spelled(this.span / unit) : "Scale unknown");
      this.length.style.translate = `calc(${(ends[0].x + ends[1].x) / 2}px - 50%) calc(${(ends[0].y + ends[1].y) / 2}px - 140%)`;
    }
    this.blocks.hidden = !unit;
    if (!unit) return write(this.reading, "Scale unknown");
    // Centimetres wherever they can be told apart.
    const perMm = unit * scale;
    const block = 10 * perMm >= 12 && 10 * perMm <= MOST_BAR ? 10 : (BLOCKS_MM.findLast((mm) => mm * perMm <= MOST_BAR / 2) ?? 0.1);
    const count = Math.min(Math.max(Math.floor(MOST_BAR / (block * perMm)), 1), 10);
    this.blocks.style.width = `${count * block * perMm}px`;
    this.blocks.style.backgroundSize = `${2 * block * perMm}px`;
    write(this.reading, spelled(count * block));
  }
}

/** Only a change is written, or a screen reader would repeat it at every frame. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Asks how long a line of so many full-size pixels is. Gives the pixels a millimetre, which it saves if it may. */
export function askForScale(image, pixels) {
  return submitted(byId("scaling"), async ({ millimetres, name }) => {
    const scale = Number((pixels / Number(millimetres.replace(",", "."))).toFixed(4));
    if (!(scale >= 0.1 && scale <= 1000)) throw new Error("That length cannot be right. Type it in millimetres, such as 50.");
    if (!name) return scale;
    // A correction replaces the one before, so whatever else that one set goes along.
    const { correction } = await json(`/api/correction?${new URLSearchParams({ image })}`);
    await change("PUT", "/api/correction", { ...correction?.values, image, name, pixels_per_mm: scale });
    return scale;
  });
}
