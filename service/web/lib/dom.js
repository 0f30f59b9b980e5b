// Building the page. Strings only ever become text nodes or attribute values, never markup.

// It is for elements that the page is known to have.
/** @type {<E extends Element = HTMLElement>(selector: string, root?: ParentNode) => E} */
export const $ = (selector, root = document) => /** @type {any} */ (root.querySelector(selector));

/** @type {<E extends Element = HTMLElement>(selector: string, root?: ParentNode) => E[]} */
export const $$ = (selector, root = document) => /** @type {any} */ ([...root.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {<E extends Element>(element: E, attributes: Attributes | undefined, children: Child[]) => E} */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value != null) element.setAttribute(name, `${value}`);
  }
  element.append(...present(children));
  return element;
}

/** @type {(child: Child) => (Node | string)[]} */
const present = (child) => (Array.isArray(child) ? child.flatMap(present) : child ? [child] : []);

// Replaces an element's children. A control with a `data-key` hands the focus to its replacement.
/** @type {(element: Element, ...children: Child[]) => void} */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...present(children));
  if (focused) refocus(focused, element);
}

// Focuses a control, or else its replacement, or else the nearest heading, so that the keyboard keeps its place.
/** @type {(control: Element | null, near: Element) => void} */
export function refocus(control, near) {
  const key = control?.getAttribute("data-key");
  const twin = key ? near.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
  const heading = (near.closest("section") ?? near).querySelector("h1, h2");
  for (const target of [control, twin, heading]) {
    if (target === heading) heading?.setAttribute("tabindex", "-1");
    if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    if (target === document.activeElement) return;
  }
}
