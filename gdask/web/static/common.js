// What every page needs: elements, messages, and calls to the API.

const MESSAGE_MILLISECONDS = 5000;
let clearing;

export const byId = (id) => document.getElementById(id);

/** Strings among the children become text, never markup. */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Text that keeps its own direction within a sentence. */
export const isolated = (text) => `\u2068${text}\u2069`;

/** Whether two names are one person's, in whatever case and spacing. */
export function isSamePerson(...names) {
  const [first, second] = names.map((name) => (name ?? "").normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " "));
  return first === second;
}

/** A key by its place, so that a Hebrew or Arabic layout has the same keys. */
export function keyName({ key, code }) {
  // These go by their labels, since German and French keyboards move some.
  if (/^[a-z]$/i.test(key)) return key.toUpperCase();
  if (/^([-+=?]|[A-Z][a-z].+)$/.test(key) && key !== "Dead") return key.replace("=", "+");
  return code.replace(/^(Key|Digit|Numpad)/, "");
}

/** Shows a dialog until `send` takes its form's values. Gives what that returns, or nothing if it is cancelled. */
export function submitted(dialog, send) {
  const form = dialog.querySelector("form");
  const fault = form.querySelector(".fault");
  let result, isSending;
  form.reset();
  fault.textContent = "";
  if (form.elements.name) form.elements.name.value = localStorage.getItem("name") ?? "";
  form.onsubmit = async (event) => {
    if (event.submitter?.value === "cancel") return;
    event.preventDefault();
    if (isSending) return;
    isSending = true;
    const values = Object.fromEntries(new FormData(form));
    if (values.name) localStorage.setItem("name", values.name);
    try {
      result = await send(values);
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    isSending = false;
  };
  dialog.showModal();
  return new Promise((done) => dialog.addEventListener("close", () => done(result), { once: true }));
}

export function say(text, { fault = false, lasting = false } = {}) {
  const message = byId("message");
  message.textContent = text;
  message.classList.toggle("fault", fault);
  clearTimeout(clearing);
  if (!lasting) clearing = setTimeout(() => say("", { lasting: true }), MESSAGE_MILLISECONDS * (fault ? 2 : 1));
}

export const complain = (error) => say(error.message, { fault: true });

/** Throws an error that can be shown as it is. */
export async function request(address, options = {}) {
  // Whatever a page asks is answered from the run that it shows.
  const headers = { ...options.headers, "Gdask-Run": document.body.dataset.run };
  const response = await fetch(address, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The workbench does not answer.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.detail ?? "The workbench does not answer. Try again in a moment."), { status: response.status });
}

export const json = async (address, options) => (await request(address, options)).json();

/** Changes a verdict, and asks for the token when the workbench wants one. */
export async function change(method, address, body) {
  for (;;) {
    const token = localStorage.getItem("token");
    const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
    try {
      return await json(address, { method, headers, body: body && JSON.stringify(body) });
    } catch (error) {
      if (error.status !== 401 || !byId("token") || !(await askForToken(Boolean(token)))) throw error;
    }
  }
}

async function askForToken(refused) {
  const dialog = byId("token");
  const form = dialog.querySelector("form");
  localStorage.removeItem("token");
  if (refused) byId("token-title").textContent = "That token was refused";
  form.reset();
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (dialog.returnValue) localStorage.setItem("token", form.elements.token.value.trim());
  return Boolean(dialog.returnValue);
}
