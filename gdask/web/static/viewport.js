// What part of a picture a stage shows. OpenSeadragon takes every gesture and keeps the view; the pictures
// are plain elements that follow its matrix, so that the browser's compositor draws them.
const { Point } = OpenSeadragon;
// OpenSeadragon runs only while it holds a picture. This one is never loaded, and is larger than any table.
const GROUND = { tileSource: { width: 1, height: 1, tileSize: 1, getTileUrl: () => "" }, opacity: 0, x: -1e6, y: -1e6, width: 2e6 };
// With flicks enabled a drag follows the pointer at once, and at this speed there is never a flick.
const GESTURES = { clickToZoom: false, dblClickToZoom: false, dblClickDragToZoom: false, flickEnabled: true, flickMinSpeed: Infinity };

export class Viewport {
  /** `changed` is called whenever the view has, and is told whether a gesture did it. */
  constructor(stage, changed, { twists = false } = {}) {
    this.stage = stage;
    this.listeners = [changed];
    const holder = Object.assign(document.createElement("div"), { className: "gestures" });
    stage.prepend(holder);
    this.viewer = OpenSeadragon({
      element: holder,
      drawer: "canvas",
      tabIndex: "",
      showNavigationControl: false,
      keyboardNavEnabled: false,
      autoResize: false,
      preserveViewport: true,
      visibilityRatio: 0,
      animationTime: matchMedia("(prefers-reduced-motion)").matches ? 0 : 0.25,
      gestureSettingsMouse: GESTURES,
      gestureSettingsPen: GESTURES,
      gestureSettingsTouch: { ...GESTURES, pinchRotate: twists },
    });
    this.viewer.addTiledImage(GROUND);
    this.view = this.viewer.viewport;
    /** What is put in here can be pressed without hindering a gesture. */
    this.surface = this.viewer.canvas;
    this.on("viewport-change", () => this.notify(true));
    // A drag is drawn in the frame of its event, not the one after.
    this.on("canvas-drag", () => queueMicrotask(() => this.notify(true)));
    this.on("canvas-press", () => stage.focus({ preventScroll: true }));
    // Each finger's move is an event of its own. OpenSeadragon would count the other's last turn again.
    this.on("canvas-pinch", ({ gesturePoints, originalEvent }) => {
      for (const point of gesturePoints) if (point.id !== originalEvent.pointerId) point.lastPos = point.currentPos;
    });
    this.measure();
  }

  on(name, handler) {
    this.viewer.addHandler(name, handler);
  }

  notify(byGesture) {
    const drawn = `${this.matrix}`;
    if (byGesture && drawn === this.drawn) return;
    this.drawn = drawn;
    for (const listener of this.listeners) listener(byGesture);
  }

  /** Screen pixels to one of the picture's. */
  get scale() {
    return this.view.getZoom(true) * this.width;
  }

  get angle() {
    const angle = this.view.getRotation(true);
    return Math.abs(angle) <= 180 ? angle : angle - 360 * Math.round(angle / 360);
  }

  get centre() {
    return this.view.getCenter(true);
  }

  /** From the picture to the stage. */
  get matrix() {
    const { x, y } = this.centre;
    return new DOMMatrix().translate(this.width / 2, this.height / 2).rotate(this.angle).scale(this.scale).translate(-x, -y);
  }

  /** The picture's point under a point of the stage. */
  pointAt({ x, y }) {
    return this.matrix.inverse().transformPoint({ x, y });
  }

  /** Takes up the stage's present size, keeping the middle and the scale. */
  measure() {
    const [{ centre, scale }, ratio] = [this, this.width / Math.max(this.stage.clientWidth, 1)];
    [this.width, this.height] = [Math.max(this.stage.clientWidth, 1), Math.max(this.stage.clientHeight, 1)];
    this.view.resize(new Point(this.width, this.height));
    if (!scale) return;
    this.limit(this.view.minZoomLevel * this.width * ratio, this.view.maxZoomLevel * this.width * ratio);
    this.place({ centre, scale });
  }

  /** The least and the greatest scale to which one can zoom. */
  limit(least, most) {
    Object.assign(this.view, { minZoomLevel: least / this.width, maxZoomLevel: most / this.width });
  }

  place({ centre = this.centre, scale = this.scale, angle = this.angle }) {
    this.view.setRotation(angle, true).zoomTo(scale / this.width, null, true).panTo(new Point(centre.x, centre.y), true);
  }

  /** Sets any of the centre, the scale and the angle. */
  look(view) {
    this.place(view);
    this.notify(false);
  }

  pan(x, y) {
    this.view.panBy(this.view.deltaPointsFromPixels(new Point(-x, -y)), true);
    this.notify(true);
  }

  zoom(factor) {
    this.view.zoomBy(factor, null, true).applyConstraints(true);
    this.notify(true);
  }

  close() {
    this.viewer.destroy();
  }
}

/** Lays an element over a box of the picture. */
export function cover({ style }, [left, top, right, bottom]) {
  Object.assign(style, { left: `${left}px`, top: `${top}px`, width: `${right - left}px`, height: `${bottom - top}px` });
}
