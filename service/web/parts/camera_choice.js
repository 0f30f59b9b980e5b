// A tick box for each camera. With none ticked, every camera counts.

import { fieldset, input } from "../lib/controls.js";
import { $$, fill, html } from "../lib/dom.js";
import { site } from "../lib/site.js";
import { byName } from "../lib/words.js";

export function cameraChoice() {
  const boxes = html("div", { class: "chips" });
  const element = fieldset("Cameras", boxes);
  /** @type {() => HTMLInputElement[]} */
  const ticked = () => $$(":checked", boxes);
  const read = () => ticked().map((box) => box.value);

  // A ticked camera stays though its crops are gone, as it still narrows what is shown.
  function update() {
    const chosen = read();
    const names = [...new Set([...site.cameras, ...chosen])].sort(byName);
    element.hidden = !names.length;
    if (JSON.stringify(names) === JSON.stringify([...boxes.querySelectorAll("input")].map((box) => box.value))) return;
    /** @param {string} value */
    const box = (value) =>
      Object.assign(input({ type: "checkbox", value, "data-key": value }), { checked: chosen.includes(value) });
    fill(
      boxes,
      names.map((name) => html("label", { class: "chip" }, box(name), name)),
    );
  }

  function inForce() {
    function clear() {
      for (const box of ticked()) box.checked = false;
    }
    return read().length ? [{ words: `on ${read().join(" or ")}`, clear }] : [];
  }

  return { element, read, update, inForce };
}
