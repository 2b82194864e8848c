// The dialogs in which a scholar builds a join.
import { byId, change, element, json, submitted } from "./common.js";

const PAUSE_MILLISECONDS = 250;
let asking, pause;

const post = ({ dataset: { address, version } }, body, method = "POST") => change(method, address, { ...body, version });

function choice(leaf, checked) {
  const preview = leaf.sides.find((side) => side.preview)?.preview;
  return element(
    "label",
    {},
    element("input", { type: "radio", name: "leaf", value: leaf.leaf, required: true, checked }),
    element("span", { className: "mat" }, ...(preview ? [element("img", { src: preview, alt: "" })] : [])),
    element("bdi", {}, leaf.title),
  );
}

/** Shows what the typed shelfmark is, so that nothing is added unseen or by a slip of the keyboard. */
async function lookUp(shelfmark, chosen) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  if (!shelfmark.trim()) return;
  const offer = (found) => byId("shelfmarks").replaceChildren(...found.map((value) => element("option", { value })));
  json(`/api/suggestions?${new URLSearchParams({ q: shelfmark })}`, { signal }).then(offer, () => {});
  try {
    const leaves = await json(`/api/leaves?${new URLSearchParams({ shelfmark })}`, { signal });
    byId("found").replaceChildren(...leaves.map((leaf) => choice(leaf, leaves.length === 1 || leaf.leaf === chosen)));
  } catch (error) {
    if (error.status !== 404) return;
    const box = element("input", { type: "checkbox", name: "elsewhere" });
    byId("found").replaceChildren(
      element("p", { className: "quiet" }, error.message),
      element("label", {}, box, "It is not in this collection. Add it by name."),
    );
  }
}

// Each readies its dialog, and gives the function that sends the form's values.
const DIALOGS = {
  adding(dialog, { shelfmark = "", leaf }) {
    dialog.querySelector("[name=shelfmark]").defaultValue = shelfmark;
    byId("found").replaceChildren();
    lookUp(shelfmark, leaf);
    return ({ partner, elsewhere, ...values }) =>
      post(dialog, { ...values, partner: partner ? JSON.parse(partner) : null, elsewhere: Boolean(elsewhere) });
  },
  removing(dialog, { shelfmark, leaf, title }) {
    byId("removed").textContent = title;
    return (values) => post(dialog, { ...values, shelfmark, leaf });
  },
  ordering(dialog) {
    const list = byId("order");
    list.append(...[...list.children].sort((a, b) => a.dataset.position - b.dataset.position));
    const order = () => [...list.children].map(({ dataset: { shelfmark, leaf } }) => ({ shelfmark, leaf }));
    return (values) => post(dialog, { ...values, order: order() }, "PATCH");
  },
  describing(dialog) {
    // A note that is being written outlasts a closed dialog and a reload.
    const note = dialog.querySelector("textarea");
    const draft = `note on ${dialog.dataset.address}`;
    note.defaultValue = sessionStorage.getItem(draft) ?? note.defaultValue;
    note.oninput = () => sessionStorage.setItem(draft, note.value);
    return async (values) => {
      const changed = await post(dialog, values, "PATCH");
      sessionStorage.removeItem(draft);
      return changed;
    };
  },
  confirming: (dialog) => (values) => post(dialog, values),
  undoing: (dialog) => ({ name }) => change("DELETE", `${dialog.dataset.address}?${new URLSearchParams({ by: name })}`),
};

async function edit({ dataset }) {
  const dialog = byId(dataset.edit);
  const changed = await submitted(dialog, DIALOGS[dataset.edit](dialog, dataset));
  if (!changed) return;
  if (changed.url === location.pathname + location.search) location.reload();
  else location.assign(changed.url);
}

function move(button) {
  const item = button.closest("li");
  // The neighbour moves, so that the button keeps the focus.
  if (button.dataset.step < 0) item.previousElementSibling && item.after(item.previousElementSibling);
  else item.nextElementSibling && item.before(item.nextElementSibling);
  item.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.edit) edit(button);
  if (button?.dataset.step) move(button);
});

document.querySelector("#adding [name=shelfmark]")?.addEventListener("input", ({ target }) => {
  asking?.abort();
  byId("found").replaceChildren();
  clearTimeout(pause);
  pause = setTimeout(lookUp, PAUSE_MILLISECONDS, target.value);
});
