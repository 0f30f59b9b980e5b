// Modal dialogs. Each is made when it is needed and removed when it closes.

import { button } from "./controls.js";
import { $, html, refocus } from "./dom.js";
import { attempt, statusLine } from "./status.js";

/** @type {(heading: string, body: Child, kind?: string) => HTMLDialogElement} */
export function openDialog(heading, body, kind = "") {
  const opener = document.activeElement;
  const close = button("", () => dialog.close(), { icon: "close", class: "plain", "aria-label": "Close" });
  const header = html("header", {}, html("h2", {}, heading), close);
  const dialog = html("dialog", { class: kind, "aria-label": heading }, header, body);
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (document.activeElement === document.body) refocus(opener, $("main > :not([hidden])"));
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// Resolves to what `submit` returns, or to undefined if the dialog is cancelled. Errors stay in the dialog.
/**
 * @template T
 * @param {{ heading: string, body: Child, action: string, submit: () => T | Promise<T> }
 *   & { kind?: string, danger?: boolean, cancel?: string }} options
 * @returns {Promise<T | undefined>}
 */
export function formDialog({ heading, body, action, submit, kind, danger = false, cancel = "Cancel" }) {
  const status = statusLine();
  const accept = html("button", { class: danger ? "danger solid" : "primary" }, action);
  const decline = button(cancel, () => dialog.close(), { autofocus: danger });
  const form = html("form", { class: "stack" }, body, status, html("footer", {}, decline, accept));
  const dialog = openDialog(heading, form, kind);
  /** @type {Promise<T> | null} */
  let work = null;
  form.onsubmit = (event) => {
    event.preventDefault();
    if (work) return;
    attempt(status, "Working…", async () => {
      try {
        work = Promise.resolve(submit());
        await work;
        dialog.close();
      } catch (error) {
        work = null;
        throw error;
      }
    });
  };
  // Work that was sent before the dialog was closed still counts.
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(work?.catch(() => undefined))));
}

/** @type {(heading: string, paragraphs: Child[], action: string, cancel?: string) => Promise<boolean>} */
export async function confirmed(heading, paragraphs, action, cancel = "Keep") {
  const body = paragraphs.filter(Boolean).map((text) => html("p", {}, text));
  return Boolean(await formDialog({ heading, body, action, cancel, danger: true, submit: () => true }));
}
