// Stepping through pairs, judging them, and the keys for both.
import { byId, change, complain, element, isolated, isSamePerson, json, keyName, request, say } from "./common.js";
import { Viewer } from "./viewer.js";

const SWITCHES = ["upright", "invert"];
const PAN_PIXELS = 60;
const MOST_UNDOS = 200;
// Another collection may later be served at this address, and its verdicts have the same numbers.
const JUDGED = `judged in ${document.body.dataset.run}`;
const viewer = new Viewer();
const verdictButtons = [...document.querySelectorAll("[data-verdict]")];
// A second verdict so soon after a new pair appears is a slip of the finger.
const GLANCE_MILLISECONDS = 400;

// One thing at a time, in the order asked.
let queue = Promise.resolve();
let waiting = 0;
function inTurn(work) {
  waiting += 1;
  byId("main").ariaBusy = "true";
  queue = queue
    .then(work)
    .catch(complain)
    .finally(() => (byId("main").ariaBusy = String(--waiting > 0)));
}

const here = () => `/compare${byId("pair").dataset.address}`;

// A note waits with its pair, so that it cannot slip into a verdict on another.
const draft = () => `note on ${byId("pair").dataset.names}`;

/** The note that was begun on this pair, or else that of one's own verdict on it. */
function recallNote() {
  const own = [...byId("said").children].find(({ dataset }) => isSamePerson(dataset.name, byId("name")?.value));
  if (byId("note")) byId("note").value = localStorage.getItem(draft()) ?? own?.dataset.note ?? "";
}

async function show(address) {
  const page = new DOMParser().parseFromString(await (await request(address)).text(), "text/html");
  const focused = document.activeElement.id;
  for (const part of document.querySelectorAll("[data-part], .pane")) {
    const fresh = page.getElementById(part.id);
    if (!part.dataset.leaf || part.dataset.leaf !== fresh.dataset.leaf) part.replaceWith(fresh);
  }
  recallNote();
  document.title = page.title;
  if (focused) byId(focused)?.focus();
  viewer.adopt();
  remember();
  byId("announcement").textContent = `${page.title}. ${byId("position").textContent}.`;
}

/** The address names the pair and the view, so that it can be sent to someone. */
function remember() {
  const on = [...SWITCHES.filter((id) => byId(id).checked), ...(viewer.explains ? ["why"] : [])].join(",");
  localStorage.setItem("view", on);
  history.replaceState(null, "", here() + (on && `#${on}`));
}

function step(id) {
  inTurn(() => (byId(id) ? show(byId(id).href) : say(id === "next" ? "This is the last." : "This is the first.")));
}

function undoable(edit = (judged) => judged) {
  const judged = edit(JSON.parse(sessionStorage.getItem(JUDGED) ?? "[]")).slice(-MOST_UNDOS);
  sessionStorage.setItem(JUDGED, JSON.stringify(judged));
  if (byId("undo")) byId("undo").disabled = !judged.length;
  return judged;
}

function judge(verdict) {
  // Queued behind a step, it would fall on a pair that nobody has seen.
  if (waiting) return say("Not recorded for this pair: it had only just appeared.", { fault: true });
  const name = byId("name").value.trim();
  if (!name) {
    byId("name").focus();
    return say("Not recorded yet: type your name, press Enter, and give the verdict again.", { fault: true });
  }
  inTurn(async () => {
    const names = JSON.parse(byId("pair").dataset.names);
    const { id, disputed } = await change("POST", "/api/verdicts", { ...names, verdict, name, note: byId("note").value });
    undoable((judged) => [...judged, { id, address: here() }]);
    localStorage.removeItem(draft());
    if (disputed) {
      await show(here());
      return say(`Recorded “${verdict}”, but it contradicts other verdicts, so none of them binds. They are listed under Verdicts.`, { fault: true });
    }
    // Asked afresh, since this verdict may have settled the pair that was next.
    const { next } = await json(`/api/comparison${byId("pair").dataset.address}`);
    say(`Recorded “${verdict}” for ${isolated(names.shelfmark_a)} + ${isolated(names.shelfmark_b)}.${next ? "" : " That was the last."}`);
    await show(next ?? here());
    await new Promise((glanced) => setTimeout(glanced, GLANCE_MILLISECONDS));
  });
}

async function undo() {
  const last = undoable().at(-1);
  if (!last) return say("There is nothing to undo.");
  const { verdict, note } = await change("DELETE", `/api/verdicts/${last.id}`);
  undoable((judged) => judged.slice(0, -1));
  say(`Withdrew “${verdict}”.`);
  await show(last.address);
  if (note) localStorage.setItem(draft(), note);
  recallNote();
}

function adjustContrast(steps) {
  byId("contrast").stepUp(steps);
  viewer.filter();
}

function actionFor(event) {
  const { shiftKey } = event;
  const focused = viewer.panes.filter((pane) => pane.stage === document.activeElement);
  const panes = focused.length ? focused : viewer.panes;
  const each = (act) => () => panes.forEach(act);
  const degrees = shiftKey ? 90 : 1;
  return {
    ArrowLeft: () => step("previous"),
    ArrowRight: () => step("next"),
    "+": () => viewer.zoom(panes, 1.25),
    "-": () => viewer.zoom(panes, 0.8),
    "?": () => byId("keys").showModal(),
    Escape: () => [viewer.measure(false), document.activeElement.blur()],
    Enter: focused[0]?.ruler.isOn && (() => focused[0].ruler.mark()),
    ...Object.fromEntries(verdictButtons.map((button, n) => [n + 1, () => button.click()])),
    0: () => viewer.fit(panes),
    U: () => byId("undo")?.click(),
    N: () => byId("note")?.focus(),
    Y: () => byId("explain").click(),
    E: () => byId("upright").click(),
    M: () => byId("measure").click(),
    L: () => byId("to-table")?.click(),
    I: () => byId("invert").click(),
    C: () => adjustContrast(shiftKey ? -2 : 2),
    T: () => viewer.turn(panes),
    W: each((pane) => pane.viewport.pan(0, PAN_PIXELS)),
    A: each((pane) => pane.viewport.pan(PAN_PIXELS, 0)),
    S: each((pane) => pane.viewport.pan(0, -PAN_PIXELS)),
    D: each((pane) => pane.viewport.pan(-PAN_PIXELS, 0)),
    BracketLeft: each((pane) => pane.rotate(-degrees)),
    BracketRight: each((pane) => pane.rotate(degrees)),
  }[keyName(event)];
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type]), [type=file]")) {
    if (target.closest(".judging") && ["Enter", "Escape"].includes(key)) target.blur();
    return;
  }
  if (target.type === "range" && key.startsWith("Arrow")) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down neither judges again nor piles up steps.
  if (!event.repeat || !(waiting || /^(Digit|Numpad)[1-4]$|^KeyU$/.test(event.code))) action();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("#previous, #next");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  step(link.id);
});
// A slider that kept the focus after a drag would take the arrow keys.
document.addEventListener("pointerup", ({ target }) => target.type === "range" && target.blur());

for (const button of verdictButtons) {
  button.addEventListener("click", ({ detail }) => {
    // A button that kept the focus after a click would judge the next pair on Space.
    if (detail) button.blur();
    if (detail < 2) judge(button.dataset.verdict);
  });
}
byId("note")?.addEventListener("input", ({ target }) => localStorage.setItem(draft(), target.value));
byId("undo")?.addEventListener("click", () => inTurn(undo));
byId("name")?.addEventListener("input", ({ target }) => localStorage.setItem("name", target.value));
byId("upright").addEventListener("change", () => viewer.fit());
for (const id of ["invert", "contrast"]) byId(id).addEventListener("input", () => viewer.filter());
for (const id of SWITCHES) byId(id).addEventListener("change", remember);
byId("measure").addEventListener("click", () => viewer.measure(!viewer.measures));
byId("explain").addEventListener("click", () => {
  viewer.explain(!viewer.explains);
  remember();
});

const on = (location.hash.slice(1) || localStorage.getItem("view") || "").split(",");
for (const id of SWITCHES) byId(id).checked = on.includes(id);
byId("why").hidden = !on.includes("why");
if (byId("name")) byId("name").value ||= localStorage.getItem("name") ?? "";
byId("main").append(element("p", { id: "announcement", className: "unseen", role: "status" }));
recallNote();
viewer.filter();
viewer.adopt();
undoable();
remember();
byId("main").ariaBusy = "false";
