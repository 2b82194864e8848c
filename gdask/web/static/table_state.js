// What lies on the light table and where, with every earlier state for undoing.
// A pose is a DOMMatrix from a piece's front to the table; one that mirrors shows the back.
import { json } from "./common.js";

const MOST_UNDOS = 500;
const MIRROR = new DOMMatrix().scale(-1, 1);

export const matrixOf = ([a, b, c, d, e, f]) => new DOMMatrix([a, d, b, e, c, f]);
export const isTurnedOver = ({ a, b, c, d }) => a * d < b * c;
export const sizeOf = ({ a, b }) => Math.hypot(a, b);
export const about = ({ x, y }, change) => new DOMMatrix().translate(x, y).multiply(change).translate(-x, -y);
const spelled = ({ a, b, c, d, e, f }) => [a, c, e, b, d, f].map((number) => Number(number.toPrecision(7))).join(" ");

/** The parameters that describe these pieces to the workbench. */
export function fields(pieces) {
  return {
    shelfmark: pieces.map((piece) => piece.shelfmark),
    leaf: pieces.map((piece) => piece.leaf),
    pose: pieces.map((piece) => (piece.pose ? spelled(piece.pose) : "")),
    scale: pieces.some((piece) => piece.ownScale) ? pieces.map((piece) => piece.ownScale ?? 0) : [],
  };
}

export const queryOf = (values) =>
  `${new URLSearchParams(Object.entries(values).flatMap(([name, all]) => [all].flat().map((one) => [name, one])))}`;

export class TableState {
  /** From the lowest to the topmost. A piece is never changed, but replaced. */
  pieces = [];
  past = [];
  future = [];
  /** What the workbench last said of the table. */
  said = { sheets: [], caption: [], saved: [] };
  showsOtherSide = false;

  get chosen() {
    return this.pieces.find((piece) => piece.key === this.chosenKey);
  }

  /** From the table to the side of it that is shown, and back. */
  get facing() {
    return this.showsOtherSide ? MIRROR : new DOMMatrix();
  }

  /** The table's address. That of a saved arrangement lasts, until a piece is moved. */
  get query() {
    const query = queryOf(fields(this.pieces));
    return query === this.opened?.query ? this.opened.address : query;
  }

  /** Takes up a table from the workbench. What only this page knows of a piece stays with it. */
  async load(query, { signal, keepsPoses = false } = {}) {
    const said = await json(`/api/table?${query}`, { signal });
    signal?.throwIfAborted();
    const before = new Map(this.pieces.map((piece) => [piece.key, piece]));
    const loaded = said.pieces.map((piece) => {
      const key = JSON.stringify([piece.shelfmark, piece.leaf]);
      const pose = keepsPoses ? before.get(key).pose : matrixOf(piece.pose);
      return { opacity: 1, ...before.get(key), ...piece, key, pose };
    });
    this.pieces = loaded;
    this.said = { ...said, sheets: said.sheets.map((sheet) => sheet.map((n) => loaded[n].key)) };
    if (said.arrangement) this.opened = { query: queryOf(fields(loaded)), address: `arrangement=${said.arrangement.id}` };
  }

  /** Call before a change, so that it can be undone. */
  keep(pieces = this.pieces) {
    this.past = [...this.past.slice(-MOST_UNDOS), pieces];
    this.future = [];
  }

  undo(from = this.past, to = this.future) {
    if (!from.length) return;
    to.push(this.pieces);
    this.pieces = from.pop();
  }

  redo() {
    this.undo(this.future, this.past);
  }

  set(key, values) {
    this.pieces = this.pieces.map((piece) => (piece.key === key ? { ...piece, ...values } : piece));
  }

  /** Moves some pieces by a change that is given as it is seen. */
  move(keys, change) {
    const onTable = this.facing.multiply(change).multiply(this.facing);
    this.pieces = this.pieces.map((piece) => (keys.includes(piece.key) ? { ...piece, pose: onTable.multiply(piece.pose) } : piece));
  }

  /** Raises or lowers the chosen piece among the others. */
  restack(steps) {
    const { chosen } = this;
    const at = Math.max(this.pieces.indexOf(chosen) + steps, 0);
    this.pieces = this.pieces.filter((piece) => piece !== chosen).toSpliced(at, 0, chosen);
  }

  /** The box around some pieces, as they are seen. */
  boxOf(pieces) {
    const box = { left: Infinity, top: Infinity, right: -Infinity, bottom: -Infinity };
    for (const { pose, front } of pieces) {
      const { a, b, c, d, e, f } = this.facing.multiply(pose);
      for (const [u, v] of front.outlines.flat()) {
        const [x, y] = [a * u + c * v + e, b * u + d * v + f];
        [box.left, box.right, box.top, box.bottom] = [Math.min(box.left, x), Math.max(box.right, x), Math.min(box.top, y), Math.max(box.bottom, y)];
      }
    }
    return box;
  }

  /** The point about which a piece turns, as it is seen. */
  middleOf({ pose, front: { box } }) {
    return this.facing.multiply(pose).transformPoint({ x: (box[0] + box[2]) / 2, y: (box[1] + box[3]) / 2 });
  }
}
