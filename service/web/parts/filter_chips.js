// The filters in force, in words, each with a button that takes it away.

import { button } from "../lib/controls.js";
import { fill } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { capital } from "../lib/words.js";

// `changed` is called after any has been cleared.
/** @type {(element: HTMLElement, filters: Filter[], changed: () => unknown) => void} */
export function showFilters(element, filters, changed) {
  /** @param {Filter[]} chosen */
  const clearing = (chosen) => () => {
    for (const { clear } of chosen) clear();
    changed();
  };
  /** @param {Filter} filter */
  const chip = (filter) =>
    button([capital(filter.words), icon("close")], clearing([filter]), {
      class: "chip on",
      "aria-label": `Remove the filter: ${filter.words}`,
    });
  fill(element, filters.map(chip), filters.length > 1 && button("Clear all", clearing(filters), { class: "plain" }));
}
