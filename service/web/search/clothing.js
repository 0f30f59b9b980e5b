// The colours of the top and of the trousers or skirt. Only those that the model finds well are offered.

import { hint, input } from "../lib/controls.js";
import { $, fill, html } from "../lib/dom.js";
import { onSite } from "../lib/site.js";
import { capital } from "../lib/words.js";

/** @type {Record<string, string>} */
const PARTS = { upper: "top", lower: "trousers or skirt" };
/** @type {Record<string, string>} */
const SHADES = {
  black: "#16181d",
  white: "#ffffff",
  grey: "#8b909a",
  red: "#d13438",
  blue: "#2f6fdb",
  green: "#2e9b57",
  yellow: "#f2cf35",
  orange: "#ee8424",
  purple: "#8445bd",
  pink: "#f29ac0",
  brown: "#87603a",
};

export function clothingFields() {
  const element = html("div", { class: "stack" });
  /** @type {(part: string, state: string) => HTMLInputElement} */
  const radio = (part, state) => $(`[name=${part}]${state}`, element);
  /** @param {string} part */
  const chosen = (part) => radio(part, ":checked")?.value || null;
  const read = () => ({ upper: chosen("upper"), lower: chosen("lower") });
  let offered = "";

  onSite(({ colours }) => {
    if (offered === JSON.stringify(colours)) return;
    offered = JSON.stringify(colours);
    const parts = Object.keys(PARTS).filter((part) => colours[part]?.length);
    const none = hint("This model knows no colours of clothes, so it can only search by picture.");
    fill(element, parts.length ? parts.map((part) => swatches(part, colours[part], chosen(part))) : none);
  });

  function inForce() {
    return Object.keys(PARTS)
      .filter(chosen)
      .map((part) => ({
        words: `${chosen(part)} ${PARTS[part]}`,
        clear: () => (radio(part, '[value=""]').checked = true),
      }));
  }

  return { element, read, inForce };
}

// A colour that was chosen stays on offer after a change of model, so the server can say why it fails.
/** @type {(part: string, colours: string[], chosen: string | null) => HTMLElement} */
function swatches(part, colours, chosen) {
  /** @param {string} value */
  function swatch(value) {
    const text = capital(value || "any");
    const radio = input({ type: "radio", name: part, value, checked: !value, "aria-label": text }); // as a reset leaves it
    radio.checked = value === (chosen ?? "");
    const label = html(
      "label",
      { class: value in SHADES ? "swatch" : "chip", title: text },
      radio,
      !(value in SHADES) && text,
    );
    if (value in SHADES) label.style.setProperty("--shade", SHADES[value]);
    return label;
  }
  const values = [...new Set(["", ...colours, chosen ?? ""])];
  return html(
    "fieldset",
    {},
    html("legend", {}, capital(PARTS[part])),
    html("div", { class: "chips" }, values.map(swatch)),
  );
}
