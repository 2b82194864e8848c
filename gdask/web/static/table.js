// The light table: what its buttons and keys do.
import { byId, complain, element, isolated, json, keyName, say } from "./common.js";
import { Ruler } from "./ruler.js";
import { offerExport, save, scaleFromRuler } from "./table_dialogs.js";
import { listenForGestures } from "./table_gestures.js";
import { about, fields, isTurnedOver, matrixOf, queryOf, sizeOf, TableState } from "./table_state.js";
import { showTray } from "./table_tray.js";
import { TableView, upperFace } from "./table_view.js";

const PAN_PIXELS = 60;
const SETTLE_MILLISECONDS = 250;
// In breadths of the piece. Within reach it snaps to any fit, however unlikely; further, only to a likely one.
const SNAP_REACH = 0.3;
const SAME_PLACE = 0.02;

const state = new TableState();
const view = new TableView(byId("table"), state);
const { viewport } = view;
const ruler = new Ruler(viewport, () => state.said.units_per_mm, warnOfScale);
let settling, asking, lastEdit;
let isWorking = false;

function warnOfScale() {
  if (state.pieces.every((piece) => piece.to_scale)) return;
  say(state.said.units_per_mm ? "Lengths are true only on the pieces whose scale is known." : "The scale is unknown. Choose a piece, and set its scale from a ruler.");
}

function show() {
  view.draw();
  ruler.draw();
  showTray(state, choose);
}

function choose(key) {
  state.chosenKey = key;
  show();
}

/** The keys of the pieces that move with the chosen one. */
const moving = () => (byId("together").checked && state.said.sheets.find((sheet) => sheet.includes(state.chosenKey))) || [state.chosenKey];

/** Whatever the workbench is about to say of the table is out of date. */
function begin() {
  clearTimeout(settling);
  asking?.abort();
  byId("main").ariaBusy = "true";
}

/** The address follows the table, so that it can be reloaded or sent, and so does the caption. */
async function settle() {
  begin();
  const { signal } = (asking = new AbortController());
  history.replaceState(null, "", `/table?${state.query}`);
  await state.load(state.query, { signal, keepsPoses: true }).catch((error) => signal.aborted || complain(error));
  if (signal.aborted) return;
  show();
  byId("main").ariaBusy = String(isWorking);
}

function changed() {
  begin();
  show();
  settling = setTimeout(settle, SETTLE_MILLISECONDS);
}

/** Changes the chosen piece. Changes of one `kind` in quick succession are undone as one. */
function edit(change, kind) {
  if (isWorking) return;
  if (!state.chosen) return say("Choose a piece first.");
  const [now, run] = [performance.now(), kind && `${kind} ${state.chosenKey} `];
  if (!run || run + state.past.length !== lastEdit?.run || now - lastEdit.time > 1000) state.keep();
  lastEdit = { run: run + state.past.length, time: now };
  change();
  changed();
}

/** Does what needs the workbench. Until it answers, the pieces stay where they are. */
async function work(task) {
  if (isWorking) return;
  isWorking = true;
  begin();
  byId("table").classList.add("working");
  await task().catch(complain);
  isWorking = false;
  byId("table").classList.remove("working");
  await settle();
}

const turn = (change, kind) => edit(() => state.move(moving(), about(state.middleOf(state.chosen), change)), kind);
const rotate = (degrees) => turn(new DOMMatrix().rotate(degrees), "turn");
const nudge = (x, y) => edit(() => state.move(moving(), new DOMMatrix().translate(x / viewport.scale, y / viewport.scale)), "move");

/** Lays the chosen piece at the place that `pick` takes of those where it may fit. */
async function fit(pick, otherwise) {
  const { chosen } = state;
  if (!chosen) return say("Choose a piece first.");
  const keys = moving();
  const others = state.pieces.filter(({ key }) => !keys.includes(key));
  const place = pick(await json(`/api/table/places?${queryOf(fields([...others, chosen]))}`));
  if (!place) return say(otherwise);
  const change = matrixOf(place.pose).multiply(chosen.pose.inverse());
  state.keep();
  state.move(keys, state.facing.multiply(change).multiply(state.facing));
  view.follow();
  const turned = isTurnedOver(change) ? ", turned over" : "";
  say(`${place.is_likely ? "A fit" : "Only a guess at a fit"} with ${isolated(place.against)}${turned}: ${place.words}.`);
}

const nearest = (places) => places.toSorted((a, b) => a.distance - b.distance)[0];
const snap = () =>
  fit((places) => {
    const [near, likely] = [places.filter((each) => each.distance <= SNAP_REACH), places.filter((each) => each.is_likely)];
    return nearest(near.filter((each) => each.is_likely)) ?? nearest(near) ?? nearest(likely);
  }, "No fit was found near here, and no likely one elsewhere.");
// The likeliest place first, and then each in turn.
const tryElsewhere = () =>
  fit((places) => places[(places.findIndex((each) => each.distance <= SAME_PLACE) + 1) % places.length], "No place was found where its edge might fit.");

async function replace(query) {
  const before = state.pieces;
  await state.load(query);
  state.keep(before);
}

async function add(shelfmark) {
  const before = state.pieces.length;
  await replace(queryOf(fields([...state.pieces, { shelfmark, leaf: "" }])));
  byId("added").value = "";
  if (state.pieces.length === before) return say("That is already on the table.");
  state.chosenKey = state.pieces.at(-1).key;
  if (before) await fit((places) => places.find((each) => each.is_likely), "No likely fit was found, so it is set beside the rest.");
  view.showAll();
}

async function setScale() {
  const { chosen, said } = state;
  const face = upperFace(state, chosen);
  const measured = await scaleFromRuler(face);
  if (!measured) return;
  const scale = measured * sizeOf(matrixOf(face.to_front));
  state.keep();
  if (!byId("save")) state.set(chosen.key, { ownScale: scale });
  const ruling = state.pieces.find((piece) => piece !== chosen && piece.pixels_per_mm && piece.to_scale);
  await state.load(state.query, { keepsPoses: true });
  // Where another piece already gives the table its scale, this one takes its true size.
  if (ruling && state.pieces.some((piece) => [chosen.key, ruling.key].includes(piece.key) && !piece.to_scale)) {
    state.move([chosen.key], about(state.middleOf(chosen), new DOMMatrix().scale(said.units_per_mm / scale / sizeOf(chosen.pose))));
  }
  say("The scale is set.");
}

async function record(theyFit) {
  await state.load(state.query, { keepsPoses: true });
  const saved = await save(state, theyFit);
  if (!saved) return;
  await state.load(queryOf({ arrangement: saved.id }));
  say(`${theyFit ? "Recorded as a physical join" : "Saved"}. This page's address now leads to it for good.`);
}

function turnAll() {
  state.showsOtherSide = !state.showsOtherSide;
  ruler.clear();
  viewport.look({ centre: { x: -viewport.centre.x, y: viewport.centre.y } });
  show();
}

function measure(isOn = !ruler.isOn) {
  ruler.switch(isOn);
  byId("measure").ariaPressed = String(isOn);
  if (isOn) say("Drag from one point to another, or click the two.");
}

function step(back) {
  if (isWorking) return;
  back ? state.undo() : state.redo();
  changed();
}

function chooseNext(steps) {
  const listed = state.pieces.toReversed();
  const piece = listed.at((Math.max(listed.indexOf(state.chosen), steps > 0 ? -1 : 0) + steps) % listed.length);
  choose(piece?.key);
  if (piece) say(`${isolated(piece.title)} is chosen.`);
}

const BUTTONS = {
  undo: () => step(true),
  redo: () => step(false),
  "turn-all": turnAll,
  measure: () => measure(),
  out: () => viewport.zoom(0.8),
  in: () => viewport.zoom(1.25),
  "show-all": () => view.showAll(),
  snap: () => work(snap),
  try: () => work(tryElsewhere),
  raise: () => edit(() => state.restack(1)),
  lower: () => edit(() => state.restack(-1)),
  "turn-one": () => turn(new DOMMatrix().scale(-1, 1)),
  remove: () => edit(() => (state.pieces = state.pieces.filter(({ key }) => key !== state.chosenKey))),
  "set-scale": () => work(setScale),
  propose: () => work(() => replace(queryOf({ ...fields(state.pieces), pose: [], proposed: true })).then(() => view.showAll())),
  save: () => work(() => record(false)),
  "they-fit": () => work(() => record(true)),
  export: () => work(() => state.load(state.query, { keepsPoses: true }).then(() => offerExport(state))),
};

function actionFor(event) {
  const { shiftKey } = event;
  const [pixels, degrees] = shiftKey ? [10, 2] : [1, 0.1];
  // An arrow moves the chosen piece, or else the view.
  const arrow = (x, y) => () => (state.chosen && !ruler.isOn ? nudge(x * pixels, y * pixels) : viewport.pan(-x * 10 * pixels, -y * 10 * pixels));
  if (event.ctrlKey || event.metaKey) return { Z: () => step(!shiftKey), Y: BUTTONS.redo }[keyName(event)];
  return {
    ArrowLeft: arrow(-1, 0),
    ArrowRight: arrow(1, 0),
    ArrowUp: arrow(0, -1),
    ArrowDown: arrow(0, 1),
    BracketLeft: () => rotate(-degrees),
    BracketRight: () => rotate(degrees),
    PageUp: BUTTONS.raise,
    PageDown: BUTTONS.lower,
    Delete: BUTTONS.remove,
    Escape: () => (ruler.isOn ? measure(false) : choose()),
    Enter: ruler.isOn && event.target === byId("table") && (() => ruler.mark()),
    "+": BUTTONS.in,
    "-": BUTTONS.out,
    "?": () => byId("keys").showModal(),
    0: BUTTONS["show-all"],
    N: () => chooseNext(shiftKey ? -1 : 1),
    F: BUTTONS.snap,
    G: BUTTONS.try,
    O: () => edit(() => state.set(state.chosenKey, { opacity: state.chosen.opacity < 1 ? 1 : 0.5 })),
    U: () => step(!shiftKey),
    T: turnAll,
    M: () => [measure(), byId("table").focus()],
    W: () => viewport.pan(0, PAN_PIXELS),
    A: () => viewport.pan(PAN_PIXELS, 0),
    S: () => viewport.pan(0, -PAN_PIXELS),
    D: () => viewport.pan(-PAN_PIXELS, 0),
  }[keyName(event)];
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.altKey || document.querySelector("dialog[open]") || target.matches("input:not([type]), [type=file]")) return;
  const action = !(target.type === "range" && /^(Arrow|Page)/.test(key)) && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

for (const [id, action] of Object.entries(BUTTONS)) byId(id)?.addEventListener("click", action);
byId("chosen").addEventListener("click", ({ target: { dataset } }) => {
  if (dataset.degrees) rotate(Number(dataset.degrees));
  if (dataset.size) turn(new DOMMatrix().scale(Number(dataset.size)), "size");
});
byId("opacity").addEventListener("input", ({ target }) => edit(() => state.set(state.chosenKey, { opacity: target.valueAsNumber }), "opacity"));
byId("lit").addEventListener("change", ({ target }) => byId("table").classList.toggle("lit", target.checked));
byId("add").addEventListener("submit", (event) => {
  event.preventDefault();
  work(() => add(byId("added").value));
});
byId("added").addEventListener("input", ({ target }) => {
  const offer = (shelfmarks) => byId("offered").replaceChildren(...shelfmarks.map((value) => element("option", { value })));
  json(`/api/suggestions?${queryOf({ q: target.value })}`).then(offer, () => {});
});
listenForGestures({ state, view, ruler, moving, choose, begin, changed });

begin();
try {
  await state.load(location.search.slice(1));
  byId("empty").textContent = "The table is empty. Add a shelfmark to lay it here.";
} catch (error) {
  byId("empty").textContent = error.message;
}
show();
view.showAll();
byId("main").ariaBusy = "false";
