// Draws the light table's pieces, and the outline and handle of the chosen one.
import { element, shape } from "./common.js";
import { isTurnedOver, matrixOf, sizeOf } from "./table_state.js";
import { Viewport } from "./viewport.js";

const FILL = 0.88; // of the stage, by all pieces
const MOST_SCALE = 12; // screen pixels for one of a photograph's
const HANDLE_PIXELS = 26; // from the piece
const SHARPEN_MILLISECONDS = 300;

const pathOf = (outlines) => outlines.map((points) => `M${points.join("L")}Z`).join("");

/** The side of a piece that is seen, if it was photographed. */
export const upperFace = (state, piece) => (isTurnedOver(state.facing.multiply(piece.pose)) ? piece.back : piece.front);

export class TableView {
  drawn = new Map();

  constructor(stage, state) {
    this.state = state;
    this.viewport = new Viewport(stage, () => this.draw());
    this.layers = element("div", { className: "layers" });
    this.outline = shape("path", { class: "outline" });
    this.handle = element("div", { className: "handle", title: "Drag to turn", ariaHidden: "true" }, "↻");
    this.viewport.surface.append(this.layers, shape("svg", { class: "marks", "aria-hidden": true }, this.outline), this.handle);
    new ResizeObserver(() => {
      this.viewport.measure();
      this.viewport.notify(false);
    }).observe(stage);
  }

  showAll() {
    const { state, viewport } = this;
    if (!state.pieces.length) return;
    viewport.measure();
    const { left, top, right, bottom } = state.boxOf(state.pieces);
    const scale = FILL * Math.min(viewport.width / (right - left), viewport.height / (bottom - top));
    viewport.limit(scale / 8, Math.max(scale, MOST_SCALE / Math.min(...state.pieces.map(({ pose }) => sizeOf(pose)))));
    viewport.look({ centre: { x: (left + right) / 2, y: (top + bottom) / 2 }, scale });
  }

  /** Shows all if the chosen piece has left the stage. */
  follow() {
    const { x, y } = this.viewport.matrix.transformPoint(this.state.middleOf(this.state.chosen));
    if (x < 0 || y < 0 || x > this.viewport.width || y > this.viewport.height) this.showAll();
  }

  draw() {
    const { state, viewport } = this;
    const toStage = viewport.matrix.multiply(state.facing);
    for (const [key, { layer }] of this.drawn) {
      if (state.pieces.some((piece) => piece.key === key)) continue;
      layer.remove();
      this.drawn.delete(key);
    }
    state.pieces.forEach((piece, order) => {
      const { layer, plain, note, images } = this.drawn.get(piece.key) ?? this.add(piece);
      const [face, matrix] = [upperFace(state, piece), toStage.multiply(piece.pose)];
      layer.style.zIndex = order;
      layer.style.opacity = piece.opacity;
      plain.style.transform = matrix;
      plain.classList.toggle("shown", !face?.cutout);
      note.hidden = Boolean(face?.cutout);
      if (!note.hidden) {
        const { x, y } = viewport.matrix.transformPoint(state.middleOf(piece));
        note.textContent = face ? "The library does not allow this picture to be shown" : "This side was not photographed";
        note.style.translate = `calc(${x}px - 50%) calc(${y}px - 50%)`;
      }
      for (const [side, image] of Object.entries(images)) {
        image.hidden = piece[side] !== face;
        if (!image.hidden) image.style.transform = matrix.multiply(matrixOf(face.to_front)).translate(face.box[0], face.box[1]);
      }
    });
    this.drawChoice(toStage);
    clearTimeout(this.waiting);
    this.waiting = setTimeout(() => this.sharpen(), SHARPEN_MILLISECONDS);
  }

  drawChoice(toStage) {
    const { state, viewport, outline, handle } = this;
    const { chosen } = state;
    outline.style.display = handle.style.display = chosen ? "" : "none";
    if (!chosen) return;
    if (this.outlined !== chosen.key) outline.setAttribute("d", pathOf(chosen.front.outlines));
    this.outlined = chosen.key;
    outline.setAttribute("transform", toStage.multiply(chosen.pose));
    const { x, y } = viewport.matrix.transformPoint({ x: state.middleOf(chosen).x, y: state.boxOf([chosen]).top });
    const at = this.handleAt ?? { x, y: Math.max(y - HANDLE_PIXELS, HANDLE_PIXELS) };
    handle.style.translate = `calc(${at.x}px - 50%) calc(${at.y}px - 50%)`;
  }

  add(piece) {
    const area = shape("path", { d: pathOf(piece.front.outlines), "data-key": piece.key }, shape("title", {}, piece.title));
    const plain = shape("svg", { class: "plain", "aria-hidden": true }, area);
    const images = {};
    for (const side of ["front", "back"].filter((side) => piece[side]?.cutout)) {
      const { cutout, box, side: { label } } = piece[side];
      images[side] = element("img", { src: cutout, alt: `${piece.title}, ${label}`, draggable: false });
      Object.assign(images[side].style, { width: `${box[2] - box[0]}px`, height: `${box[3] - box[1]}px` });
    }
    const note = element("span", { className: "note-on-piece" });
    const layer = element("div", { className: "piece" }, ...Object.values(images), plain, note);
    this.layers.append(layer);
    this.drawn.set(piece.key, { layer, plain, note, images });
    return this.drawn.get(piece.key);
  }

  /** Fetches the original of each picture that is in view and drawn larger than its preview. */
  sharpen() {
    const { state, viewport } = this;
    const stage = viewport.stage.getBoundingClientRect();
    for (const piece of state.pieces) {
      const face = upperFace(state, piece);
      // A piece that was just added is not drawn until its fit is known.
      const image = this.drawn.get(piece.key)?.images[face === piece.front ? "front" : "back"];
      if (!image || image.dataset.sharp) continue;
      const { left, top, right, bottom, width } = image.getBoundingClientRect();
      const isInView = left < stage.right && right > stage.left && top < stage.bottom && bottom > stage.top;
      if (!isInView || !(width * devicePixelRatio > (image.naturalWidth || Infinity))) continue;
      image.dataset.sharp = "asked";
      const original = element("img", { src: face.full_cutout });
      original.decode().then(() => (image.src = original.src), () => delete image.dataset.sharp);
    }
  }
}
