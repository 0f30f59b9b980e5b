// Building the page. Strings only ever become text nodes or attribute values, never markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export const html = (tag, ...rest) => fill(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function fill(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export function say(status, text, kind = "") {
  status.className = `status ${kind}`;
  status.textContent = text;
}

const tasks = new WeakMap();

// Runs `work`, which returns what to say. A newer task on the same status line aborts this one.
export async function attempt(status, busy, work) {
  tasks.get(status)?.abort();
  const task = new AbortController();
  tasks.set(status, task);
  say(status, busy, "busy");
  try {
    const result = await work(task.signal);
    if (!task.signal.aborted) say(status, result ?? "");
  } catch (error) {
    if (!task.signal.aborted) say(status, error.message, "error");
  }
}

export function onSubmit(form, handler) {
  form.onsubmit = (event) => {
    event.preventDefault();
    handler();
  };
}

export function confirmed(question) {
  const dialog = $("#confirm");
  $("#question").textContent = question;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
