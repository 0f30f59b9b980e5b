// Saying how work is going: on a status line, or in a notice that is in view wherever the page is scrolled.

import { button } from "./controls.js";
import { $, $$, html } from "./dom.js";

const NOTICE_MS = 8000;
const MOST_NOTICES = 2; // more would cover a phone's results

export const statusLine = () => html("p", { class: "status", role: "status", tabindex: -1 });

/** @type {WeakMap<HTMLElement, HTMLElement>} */
const echoes = new WeakMap(); // by status line, the notice that repeats its error

/** @type {(status: HTMLElement, text: string, kind?: string) => void} */
export function say(status, text, kind = "") {
  status.className = `status ${kind}`;
  status.textContent = text;
  echoes.get(status)?.remove();
  if (kind !== "error") return;
  if (status.closest("dialog")) status.scrollIntoView({ block: "nearest" });
  else if (!isInView(status)) echoes.set(status, notify(text, { kind }));
}

/** @param {HTMLElement} element */
function isInView(element) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return [y + 2, y + height - 2].every((at) => element.contains(document.elementFromPoint(x + width / 2, at)));
}

// An error or an alarm stays until it is dismissed. `action` is a button's text and what it does.
/** @type {(text: string, options?: { kind?: string, action?: [string, () => unknown] }) => HTMLElement} */
export function notify(text, { kind = "", action } = {}) {
  const notice = html("div", { class: `notice ${kind}`, role: kind ? "alert" : null }, html("p", {}, text));
  /** @param {() => unknown} [then] */
  const closing = (then) => () => {
    notice.remove();
    then?.();
  };
  if (action) notice.append(button(action[0], closing(action[1])));
  notice.append(button("", closing(), { icon: "close", class: "plain", "aria-label": "Dismiss" }));
  $("#notices").append(notice);
  for (const old of $$("#notices > *").slice(0, -MOST_NOTICES)) old.remove();
  if (!kind) setTimeout(() => notice.matches(":hover, :focus-within") || notice.remove(), NOTICE_MS);
  return notice;
}

/** @type {WeakMap<HTMLElement, AbortController>} */
const tasks = new WeakMap();

// Aborts the task that is using a status line, so that its late answer is never shown.
/** @type {(status: HTMLElement, busy: string) => void} */
export function interrupt(status, busy) {
  tasks.get(status)?.abort();
  say(status, busy, "busy");
}

// Runs `work`, which returns what to say. A newer task on the same status line aborts this one.
/** @type {(status: HTMLElement, busy: string, work: (signal: AbortSignal) => Promise<Said>) => Promise<void>} */
export async function attempt(status, busy, work) {
  interrupt(status, busy);
  const task = new AbortController();
  tasks.set(status, task);
  try {
    const result = await work(task.signal);
    if (!task.signal.aborted) say(status, result || "");
  } catch (error) {
    if (!task.signal.aborted) say(status, error.message, "error");
  }
}

// The same for work that has no status line: what it returns or throws becomes a notice.
/** @param {() => Promise<Said>} work */
export async function act(work) {
  try {
    const result = await work();
    if (result) notify(result);
  } catch (error) {
    notify(error.message, { kind: "error" });
  }
}
