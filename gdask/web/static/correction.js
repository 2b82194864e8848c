// Correcting a photograph: values are typed, or measured by dragging on the picture.
import { byId, change, complain } from "./common.js";

const LEAST_DRAG = 4; // screen pixels
const form = byId("correction");
const picture = byId("photograph");
const tools = [...document.querySelectorAll("[data-tool]")];
let tool, start;

const number = (text) => Number(text.replace(",", ".")) || 0;
const angle = () => number(byId("angle").value || byId("angle").placeholder);
const wrapped = (degrees) => ((((degrees + 180) % 360) + 360) % 360) - 180;

// What a drag from (x, y) by (dx, dy) gives each field. The picture's y runs downward.
const MEASURES = {
  angle({ dx, dy }) {
    // A line has two directions, and the way up stays as it is.
    const turn = wrapped(2 * ((Math.atan2(-dy, dx) * 180) / Math.PI - angle())) / 2;
    return wrapped(angle() + turn).toFixed(1);
  },
  line_pitch({ dx, dy }) {
    const radians = (angle() * Math.PI) / 180;
    const across = Math.abs(dx * Math.sin(radians) + dy * Math.cos(radians));
    return (across / (number(byId("lines").value) || 1)).toFixed(1);
  },
  pixels_per_mm: ({ dx, dy }) => (Math.hypot(dx, dy) / (number(byId("millimetres").value) || 1)).toFixed(3),
  region: ({ x, y, dx, dy }) =>
    [Math.min(x, x + dx), Math.min(y, y + dy), Math.abs(dx), Math.abs(dy)].map(Math.round).join(" "),
};
const drags = {};

function set(shape, attributes) {
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
}

function show() {
  if (!picture) return;
  byId("turned").style.rotate = `${angle()}deg`;
  const [x = 0, y = 0, width = 0, height = 0] = byId("region").value.trim().split(/\s+/).map(number);
  set(byId("drawn-region"), { x, y, width, height });
}

function measure(name) {
  if (drags[name]) byId(name).value = MEASURES[name](drags[name]);
  show();
}

function placeOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
  const { width, height } = picture.viewBox.baseVal;
  return { x: Math.min(Math.max(x, 0), width), y: Math.min(Math.max(y, 0), height) };
}

for (const button of tools) {
  button.addEventListener("click", () => {
    tool = tool === button.dataset.tool ? undefined : button.dataset.tool;
    for (const each of tools) each.ariaPressed = String(each.dataset.tool === tool);
    picture.classList.toggle("drawing", Boolean(tool));
  });
}

picture?.addEventListener("pointerdown", (event) => {
  if (!tool) return;
  start = placeOf(event);
  picture.setPointerCapture(event.pointerId);
});
picture?.addEventListener("pointermove", (event) => {
  if (!start) return;
  const end = placeOf(event);
  const drag = { ...start, dx: end.x - start.x, dy: end.y - start.y };
  if (Math.hypot(drag.dx, drag.dy) * picture.getScreenCTM().a < LEAST_DRAG) return;
  drags[tool] = drag;
  if (tool !== "region") set(byId("drawn-line"), { x1: start.x, y1: start.y, x2: end.x, y2: end.y });
  // The angle waits for the end of the drag, or its first wobble could turn the writing over.
  if (tool !== "angle") measure(tool);
});
picture?.addEventListener("lostpointercapture", () => {
  start = undefined;
  measure(tool);
});

byId("lines").addEventListener("input", () => measure("line_pitch"));
byId("millimetres").addEventListener("input", () => measure("pixels_per_mm"));
byId("half-turn").addEventListener("click", () => {
  byId("angle").value = wrapped(angle() + 180).toFixed(1);
  show();
});
form.addEventListener("input", show);

async function save(values) {
  if (!form.reportValidity()) return;
  localStorage.setItem("name", values.name);
  await change("PUT", "/api/correction", values);
  location.reload();
}

const typed = () => Object.fromEntries(new FormData(form));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  save(typed()).catch(complain);
});
byId("withdraw")?.addEventListener("click", () => {
  const { image, name } = typed();
  if (confirm("Withdraw this correction?")) save({ image, name }).catch(complain);
});

byId("name").value = localStorage.getItem("name") ?? "";
show();
