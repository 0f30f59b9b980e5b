// The controls and panels that every tab is made of.

/** @import { IconName } from "./icons.js" */
import { html } from "./dom.js";
import { icon } from "./icons.js";

/** @param {Child} text @param {(() => unknown) | null} onclick @param {Attributes & { icon?: IconName }} [options] */
export function button(text, onclick, { icon: name, ...attributes } = {}) {
  const title = text ? null : attributes["aria-label"];
  return html("button", { type: "button", title, onclick, ...attributes }, name && icon(name), text);
}

/** @param {Attributes} [attributes] */
export const input = (attributes) => html("input", { autocomplete: "off", ...attributes });
/** @param {Attributes} [attributes] */
export const textInput = (attributes) => input({ maxlength: 256, ...attributes });
/** @type {(text: string, control: Child) => HTMLElement} */
export const field = (text, control) => html("label", { class: "field" }, html("span", {}, text), control);
/** @type {(text: string, box: HTMLInputElement) => HTMLElement} */
export const check = (text, box) => html("label", { class: "check" }, box, text);
/** @param {Child[]} text */
export const hint = (...text) => html("p", { class: "hint" }, text);
/** @param {Child[]} children */
export const row = (...children) => html("div", { class: "row" }, children);
/** @type {(legend: string, ...children: Child[]) => HTMLElement} */
export const fieldset = (legend, ...children) => html("fieldset", {}, html("legend", {}, legend), children);
/** @type {(summary: string, ...children: Child[]) => HTMLDetailsElement} */
export const details = (summary, ...children) =>
  html("details", {}, html("summary", {}, summary), html("div", { class: "stack" }, children));

// `options` are pairs of a value and its text.
/** @type {(options: string[][], chosen?: string) => HTMLSelectElement} */
export function select(options, chosen) {
  return html(
    "select",
    {},
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)),
  );
}

/** @type {(text: string, attributes: Attributes, take: (files: File[]) => unknown) => HTMLElement} */
export function fileButton(text, attributes, take) {
  const picker = html("input", { type: "file", ...attributes });
  picker.onchange = () => {
    if (picker.files?.length) take([...picker.files]);
    picker.value = ""; // so that the same file can be picked again
  };
  return html("label", { class: "button file" }, text, picker);
}

/** @type {(text: string, ...actions: Child[]) => HTMLElement} */
export const title = (text, ...actions) =>
  html("div", { class: "title" }, html("h1", { tabindex: -1 }, text), row(actions));

/** @type {(heading: string, actions: Child, ...children: Child[]) => HTMLElement} */
export const panel = (heading, actions, ...children) =>
  html("section", { class: "panel" }, html("header", {}, html("h2", {}, heading), actions), children);

/** @type {(name: IconName, heading: string, text: string) => HTMLElement} */
export const empty = (name, heading, text) =>
  html("div", { class: "empty" }, icon(name), html("strong", {}, heading), html("p", {}, text));

// Each cell is named by its column too, as a narrow screen stacks a row's cells.
/** @type {(headings: string[], body: HTMLElement) => HTMLElement} */
export function table(headings, body) {
  const head = html(
    "tr",
    {},
    headings.map((text) => html("th", { scope: "col" }, text)),
  );
  return html("table", { class: "data" }, html("thead", {}, head), body);
}

/** @type {(headings: string[], cells: Child[]) => HTMLElement} */
export const tableRow = (headings, cells) =>
  html(
    "tr",
    {},
    cells.map((cell, i) => html("td", { "data-heading": headings[i] }, html("div", {}, cell))),
  );

/** @type {(headings: string[], rows: Child[][]) => HTMLElement} */
export const tableOf = (headings, rows) =>
  table(
    headings,
    html(
      "tbody",
      {},
      rows.map((cells) => tableRow(headings, cells)),
    ),
  );
