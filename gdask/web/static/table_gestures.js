// Moving and turning a piece by mouse, pen or fingers. All other gestures are the viewport's own.
import { about } from "./table_state.js";

const LEAST_DRAG = 3; // screen pixels: less is a click, which only chooses

const bearing = (from, to) => (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;

/** `table` has the state, the view and the ruler, says which pieces move, and hears when they have. */
export function listenForGestures(table) {
  const { state, view, ruler } = table;
  const { viewport } = view;
  let held;

  /** Every move starts from where the gesture found the pieces, so that no rounding piles up. */
  function lay(change) {
    state.pieces = held.before;
    state.move(table.moving(), change);
    held.hasMoved = true;
    view.draw();
  }

  viewport.on("canvas-press", ({ position, originalEvent: { target, shiftKey } }) => {
    if (ruler.isOn || shiftKey) return;
    const turns = target === view.handle;
    const key = turns ? state.chosenKey : target.dataset.key;
    held = key && { key, turns, from: position, before: state.pieces, wasChosen: key === state.chosenKey };
    if (!key) return;
    table.begin();
    table.choose(key);
  });

  viewport.on("canvas-click", ({ quick, originalTarget }) => {
    if (quick && !ruler.isOn && !originalTarget.dataset.key && originalTarget !== view.handle) table.choose();
  });

  viewport.on("canvas-drag", (event) => {
    if (!held) return;
    event.preventDefaultAction = true;
    if (held.twist || (!held.hasMoved && event.position.distanceTo(held.from) < LEAST_DRAG)) return;
    const [from, to] = [viewport.pointAt(held.from), viewport.pointAt(event.position)];
    if (!held.turns) return lay(new DOMMatrix().translate(to.x - from.x, to.y - from.y));
    const middle = state.middleOf(held.before.find(({ key }) => key === held.key));
    view.handleAt = event.position;
    lay(about(middle, new DOMMatrix().rotate(bearing(middle, to) - bearing(middle, from))));
  });

  // Two fingers twist a piece that was already chosen, if both are on it. Otherwise they zoom.
  viewport.on("canvas-pinch", (event) => {
    if (!held) return;
    const [first, second] = event.gesturePoints;
    if (!held.twist && !(held.wasChosen && second.originalTarget.dataset.key === held.key)) {
      state.pieces = held.before;
      held = undefined;
      return table.changed();
    }
    Object.assign(event, { preventDefaultPanAction: true, preventDefaultZoomAction: true });
    held.twist ??= { from: viewport.pointAt(event.lastCenter), bearing: bearing(first.lastPos, second.lastPos) };
    const [{ from }, to] = [held.twist, viewport.pointAt(event.center)];
    const turn = new DOMMatrix().rotate(bearing(first.currentPos, second.currentPos) - held.twist.bearing);
    lay(new DOMMatrix().translate(to.x - from.x, to.y - from.y).multiply(about(from, turn)));
  });

  function letGo() {
    if (!held) return;
    if (held.hasMoved) state.keep(held.before);
    held = view.handleAt = undefined;
    table.changed();
  }
  viewport.on("canvas-release", letGo);
  viewport.stage.addEventListener("pointercancel", letGo);
}
