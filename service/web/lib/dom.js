// Building the page. Strings only ever become text nodes or attribute values, never markup.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export const html = (tag, ...rest) => build(document.createElement(tag), ...rest);
export const svg = (tag, ...rest) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), ...rest);

function build(element, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter(Boolean);

// Replaces an element's children. A control with a `data-key` hands the focus to its replacement.
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...present(children));
  if (focused) refocus(focused, element);
}

// Focuses a control, or else its replacement, or else the nearest heading, so that the keyboard keeps its place.
export function refocus(control, near) {
  const twin = control.dataset?.key && $(`[data-key="${CSS.escape(control.dataset.key)}"]`, near);
  const heading = $("h1, h2", near.closest("section") ?? near);
  for (const target of [control, twin, heading]) {
    if (target === heading) heading?.setAttribute("tabindex", -1);
    target?.focus({ preventScroll: true });
    if (target === document.activeElement) return;
  }
}
