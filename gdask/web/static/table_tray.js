// What stands around the light table: the list of pieces, the chosen one's controls, the caption and the credits.
import { byId, element } from "./common.js";
import { upperFace } from "./table_view.js";

const day = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const isolate = (text) => element("bdi", {}, text);

export function showTray(state, choose) {
  const { pieces, chosen, said } = state;
  const focused = document.activeElement.closest("#pieces button")?.value;
  byId("pieces").replaceChildren(...pieces.toReversed().map((piece) => row(state, piece, choose)));
  [...byId("pieces").querySelectorAll("button")].find((button) => button.value === focused)?.focus();

  byId("chosen").hidden = !chosen;
  byId("chosen-title").replaceChildren(chosen ? element("a", { href: chosen.url }, isolate(chosen.title)) : "Choose a piece to move it");
  if (chosen) {
    byId("opacity").value = chosen.opacity;
    byId("sizing").hidden = Boolean(chosen.pixels_per_mm);
    byId("set-scale").disabled = !upperFace(state, chosen)?.cutout;
  }
  byId("undo").disabled = !state.past.length;
  byId("redo").disabled = !state.future.length;
  for (const id of ["export", "save", "they-fit", "propose"]) if (byId(id)) byId(id).disabled = !pieces.length;
  byId("empty").hidden = pieces.length > 0;
  byId("turn-all").ariaPressed = String(state.showsOtherSide);

  const faces = pieces.map((piece) => upperFace(state, piece)).filter(Boolean);
  const sides = [...new Set(faces.map(({ side }) => side.label))];
  byId("side").textContent = sides.length === 1 && sides[0] !== "side not stated" ? sides[0] : state.showsOtherSide ? "turned over" : "";
  const caption = said.caption.join(" ");
  if (byId("caption").textContent !== caption) byId("caption").textContent = caption;
  const credits = new Set(faces.flatMap(({ side }) => [side.credit, side.rights]).filter(Boolean));
  byId("credits").replaceChildren(...[...credits].flatMap((text, n) => [n ? " · " : "", isolate(text)]));
  document.title = `${pieces.map(({ title }) => title).join(" + ") || "Light table"} · gdask`;

  byId("saved").hidden = !said.saved.length;
  byId("saved").querySelector("ul").replaceChildren(...said.saved.map((each) => savedRow(each, each.id === said.arrangement?.id)));
}

function row(state, piece, choose) {
  const face = upperFace(state, piece);
  const scale = piece.to_scale ? (piece.pixels_per_mm ? "" : "scale from its fit") : piece.pixels_per_mm ? "not to scale" : "scale unknown";
  const about = [face?.side.label ?? "not photographed", face?.side.status === "blank" && "blank", scale].filter(Boolean).join(" · ");
  const properties = { type: "button", value: piece.key, ariaPressed: String(piece === state.chosen), onclick: () => choose(piece.key) };
  const picture = face?.cutout ? element("img", { src: face.cutout, alt: "" }) : element("span", { className: "none" });
  return element("li", {}, element("button", properties, picture, isolate(piece.title), element("small", {}, about)));
}

function savedRow({ url, title, name, date, note, they_fit }, isShown) {
  const maker = element("small", {}, they_fit ? "They fit · " : "", isolate(name), ` · ${day.format(new Date(date))}`);
  const item = element("li", {}, element("a", { href: url, ariaCurrent: isShown ? "page" : null }, isolate(title)), maker);
  if (note) item.append(element("small", { dir: "auto" }, note));
  if (!isShown) return item;
  const copy = element("button", { type: "button" }, "Copy its address");
  copy.dataset.copy = new URL(url, location).href;
  item.append(copy);
  return item;
}
