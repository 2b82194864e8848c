// The light table's dialogs: saving, exporting, and setting a piece's scale on its whole photograph.
import { byId, change, element, isolated, json, request, submitted } from "./common.js";
import { askForScale, Ruler } from "./ruler.js";
import { fields } from "./table_state.js";
import { cover, Viewport } from "./viewport.js";

const PAN_PIXELS = 10;

/** Gives the saved arrangement, or nothing if the user thinks better of it. */
export function save(state, theyFit) {
  const titleOf = (key) => isolated(state.pieces.find((piece) => piece.key === key).title);
  const sheets = state.said.sheets.map((sheet) => sheet.map(titleOf).join(" + ")).join("; ");
  if (theyFit && !sheets) throw new Error("No two pieces lie edge to edge yet. Lay them together first.");
  byId("saving-title").textContent = theyFit ? "Record a physical join" : "Save this arrangement";
  byId("saving-note").textContent =
    (theyFit ? `You confirm that these fit edge to edge, and so are of one manuscript: ${sheets}. ` : "") +
    "The arrangement is kept with the verdicts, under your name and today's date, at an address that lasts.";
  return submitted(byId("saving"), (typed) => change("POST", "/api/arrangements", { ...fields(state.pieces), ...typed, they_fit: theyFit }));
}

export function offerExport({ query, said }) {
  const [dialog, percent, note] = ["exporting", "percent", "export-size"].map(byId);
  const buttons = [...dialog.querySelectorAll("[data-figure]")];
  const sized = () => `${query}&percent=${percent.value}`;

  async function measure() {
    const size = await json(`/api/table/figure?${sized()}`);
    percent.value = size.percent;
    return size.refusal || `${size.width.toLocaleString("en")} × ${size.height.toLocaleString("en")} pixels.`;
  }

  async function download(suffix) {
    note.textContent = "Drawing the figure from the original photographs…";
    const file = await (await request(`/table/figure.${suffix}?${sized()}`)).blob();
    element("a", { href: URL.createObjectURL(file), download: `figure.${suffix}` }).click();
    return "The figure is downloaded.";
  }

  const report = async (work) => percent.reportValidity() && (note.textContent = await work().catch((error) => error.message));
  percent.onchange = () => report(measure);
  // Enter would close the dialog.
  percent.onkeydown = ({ key }) => key !== "Enter" || Boolean(buttons[0].focus());
  for (const button of buttons) {
    button.onclick = async () => {
      if (button.ariaDisabled) return;
      for (const each of buttons) each.ariaDisabled = "true";
      await report(() => download(button.dataset.figure));
      for (const each of buttons) each.ariaDisabled = null;
    };
  }
  note.textContent = "";
  byId("export-caption").textContent = said.caption.join(" ");
  byId("manifest").href = `/table/manifest.json?${query}&run=${document.body.dataset.run}`;
  percent.value = 100;
  dialog.showModal();
  percent.onchange();
}

/** Shows a face's whole photograph, where its ruler is. Gives its pixels a millimetre, or nothing. */
export async function scaleFromRuler({ side, size, preview_box }) {
  const dialog = byId("photograph");
  const stage = dialog.querySelector(".stage");
  const pictures = [side.preview, side.original].map((src) => element("img", { src, alt: "", draggable: false }));
  pictures[1].onerror = () => pictures[1].remove();
  cover(pictures[0], preview_box);
  cover(pictures[1], [0, 0, ...size]);
  const sheet = element("div", { className: "sheet" }, ...pictures);
  stage.replaceChildren(element("div", { className: "view" }, sheet));
  dialog.showModal();

  let scale;
  const viewport = new Viewport(stage, () => (sheet.style.transform = viewport.matrix));
  const ruler = new Ruler(viewport, () => {}, async () => {
    scale = await askForScale(side.image, ruler.span);
    scale ? dialog.close() : ruler.clear();
  });
  ruler.switch(true);
  const fitted = Math.min(viewport.width / size[0], viewport.height / size[1]);
  viewport.limit(fitted / 2, Math.max(8, fitted));
  viewport.look({ centre: { x: size[0] / 2, y: size[1] / 2 }, scale: fitted });
  stage.onkeydown = ({ key, shiftKey }) => {
    const step = shiftKey ? 1 : PAN_PIXELS;
    const pan = { ArrowLeft: [step, 0], ArrowRight: [-step, 0], ArrowUp: [0, step], ArrowDown: [0, -step] }[key];
    const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[key];
    if (pan) viewport.pan(...pan);
    if (factor) viewport.zoom(factor);
    if (key === "Enter") ruler.mark();
    return !(pan || key === "Enter");
  };
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  viewport.close();
  return scale;
}
