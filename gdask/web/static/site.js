// Searching by shelfmark or photograph, copying, dialogs, and withdrawing a verdict.
import { byId, change, complain, element, isolated, isSamePerson, json, say } from "./common.js";

const MAX_TYPED = 300;
const LOOK_MILLISECONDS = 30_000;
const field = byId("q");
const list = byId("suggestions");
let asking;

function select(chosen) {
  for (const option of list.children) option.ariaSelected = String(option === chosen);
  if (chosen) field.setAttribute("aria-activedescendant", chosen.id);
  else field.removeAttribute("aria-activedescendant");
}

function offer(shelfmarks) {
  // An answer may arrive after the arrow keys have chosen from the one before.
  const chosen = list.querySelector("[aria-selected=true]")?.textContent;
  const options = shelfmarks.map((shelfmark, n) =>
    element("li", { id: `suggestion-${n}`, role: "option" }, element("bdi", {}, shelfmark)),
  );
  list.replaceChildren(...options);
  list.hidden = !options.length;
  field.ariaExpanded = String(!list.hidden);
  select(options.find((option) => option.textContent === chosen));
}

function close() {
  asking?.abort();
  offer([]);
}

function choose(option) {
  field.value = field.value.replace(/[^+]*$/, (_, at) => (at ? " " : "") + option.textContent);
  field.form.submit();
}

field.addEventListener("input", () => {
  select();
  asking?.abort();
  asking = new AbortController();
  const q = field.value.split("+").at(-1).slice(0, MAX_TYPED);
  // Without suggestions the form still works, so a failure is not worth a message.
  json(`/api/suggestions?${new URLSearchParams({ q })}`, { signal: asking.signal }).then(offer, () => {});
});

field.addEventListener("keydown", (event) => {
  const options = [...list.children];
  const at = options.findIndex((option) => option.ariaSelected === "true");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && options.length) {
    select(options.at((at < 0 && step < 0 ? -1 : at + step) % options.length));
  } else if (event.key === "Enter" && at >= 0) {
    choose(options[at]);
  } else if (event.key === "Escape") {
    if (list.hidden) field.blur();
    close();
  } else {
    return;
  }
  event.preventDefault();
});
field.addEventListener("blur", close);
list.addEventListener("mousedown", (event) => {
  event.preventDefault();
  const option = event.target.closest("li");
  if (option) choose(option);
});

async function searchWith(files) {
  const limit = Number(document.body.dataset.uploadLimit);
  const body = new FormData();
  for (const file of files) body.append("files", file);
  if (files.reduce((sum, file) => sum + file.size, 0) > limit) {
    throw new Error(`That is larger than the limit of ${limit / 1e6} MB.`);
  }
  if (files.length === 2 && !confirm(`Are ${files.map(({ name }) => isolated(name)).join(" and ")} the two sides of one fragment?`)) {
    return say("Then search with one photograph at a time.");
  }
  say("Reading the handwriting…", { lasting: true });
  const { url } = await json("/api/photographs", { method: "POST", body });
  say("");
  location.assign(url);
}

byId("upload").addEventListener("change", ({ target }) => {
  if (target.files.length) searchWith([...target.files]).catch(complain);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name === "drop") searchWith([...event.dataTransfer.files]).catch(complain);
  });
}

async function copy(button) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(button.dataset.copy);
  } else {
    // A site that is served over plain http has no clipboard object.
    const holder = element("textarea", { className: "unseen", value: button.dataset.copy });
    button.after(holder);
    holder.select();
    document.execCommand("copy");
    holder.remove();
    button.focus();
  }
  say("Copied.");
}

async function withdraw({ dataset: { withdraw: address, maker, what } }) {
  const own = localStorage.getItem("name") ?? "";
  const by = isSamePerson(own, maker)
    ? confirm(`Withdraw your ${what}?`) && own
    : prompt(`This is ${isolated(maker)}’s ${what}. To withdraw it, give your own name, which will be recorded.`, own)?.trim();
  if (!by) return;
  await change("DELETE", address + new URLSearchParams({ by }));
  location.reload();
}

async function lookForNewerRun() {
  if (!document.hidden) byId("newer").hidden = (await json("/api/run")).id === document.body.dataset.run;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.copy) copy(button).catch(complain);
  if (button?.dataset.opens) byId(button.dataset.opens).showModal();
  if (button?.dataset.withdraw) withdraw(button).catch(complain);
  if (button && "reload" in button.dataset) location.reload();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    field.select();
  }
});

// A failure here only means that the offer comes later.
const look = () => lookForNewerRun().catch(() => {});
setInterval(look, LOOK_MILLISECONDS);
document.addEventListener("visibilitychange", look);
// A page that the Back button revives would show the verdicts and the filter as they were.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
