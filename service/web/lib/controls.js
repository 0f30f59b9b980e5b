// The controls and panels that every tab is made of.

import { html } from "./dom.js";
import { icon } from "./icons.js";

export function button(text, onclick, { icon: name, ...attributes } = {}) {
  const title = text ? null : attributes["aria-label"];
  return html("button", { type: "button", title, onclick, ...attributes }, name && icon(name), text);
}

export const input = (attributes) => html("input", { autocomplete: "off", ...attributes });
export const textInput = (attributes) => input({ maxlength: 256, ...attributes });
export const field = (text, control) => html("label", { class: "field" }, html("span", {}, text), control);
export const check = (text, box) => html("label", { class: "check" }, box, text);
export const hint = (...text) => html("p", { class: "hint" }, text);
export const row = (...children) => html("div", { class: "row" }, children);
export const fieldset = (legend, ...children) => html("fieldset", {}, html("legend", {}, legend), children);
export const details = (summary, ...children) =>
  html("details", {}, html("summary", {}, summary), html("div", { class: "stack" }, children));

// `options` are pairs of a value and its text.
export function select(options, chosen) {
  return html(
    "select",
    {},
    options.map(([value, text]) => html("option", { value, selected: value === chosen }, text)),
  );
}

export function fileButton(text, attributes, take) {
  const onchange = ({ target }) => {
    if (target.files.length) take([...target.files]);
    target.value = ""; // so that the same file can be picked again
  };
  return html("label", { class: "button file" }, text, html("input", { type: "file", onchange, ...attributes }));
}

export const title = (text, ...actions) =>
  html("div", { class: "title" }, html("h1", { tabindex: -1 }, text), row(actions));

export const panel = (heading, actions, ...children) =>
  html("section", { class: "panel" }, html("header", {}, html("h2", {}, heading), actions), children);

export const empty = (name, heading, text) =>
  html("div", { class: "empty" }, icon(name), html("strong", {}, heading), html("p", {}, text));

// Each cell is named by its column too, as a narrow screen stacks a row's cells.
export function table(headings, body) {
  const head = html(
    "tr",
    {},
    headings.map((text) => html("th", { scope: "col" }, text)),
  );
  return html("table", { class: "data" }, html("thead", {}, head), body);
}

export const tableRow = (headings, cells) =>
  html(
    "tr",
    {},
    cells.map((cell, i) => html("td", { "data-heading": headings[i] }, html("div", {}, cell))),
  );

export const tableOf = (headings, rows) =>
  table(
    headings,
    html(
      "tbody",
      {},
      rows.map((cells) => tableRow(headings, cells)),
    ),
  );
