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
  const response = await fetch(address, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The workbench does not answer.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.detail ?? `The workbench failed (${response.status}).`), { status: response.status });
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
