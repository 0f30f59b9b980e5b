// A section that shows a list from the server, a page at a time, under a form of filters.

import { json } from "./api.js";
import { $, attempt, onSubmit } from "./dom.js";
import { fieldsOf } from "./words.js";

// `row` draws an item, given the last one drawn. `shown` is told the filters in force, and returns what to say.
export function pagedList(section, list, path, extra, row, shown) {
  const more = $(".more", section);
  const load = (filters, cursor, note = "") =>
    attempt($(".status", section), "Loading…", async (signal) => {
      more.hidden = true;
      filters ??= fieldsOf($("form", section));
      const page = await json("GET", path, { ...filters, ...extra, cursor }, signal);
      for (const item of page.items) list.append(row(item, list.lastElementChild));
      more.hidden = !page.next_cursor;
      more.onclick = () => load(filters, page.next_cursor);
      return note + shown(filters, list.children.length, Boolean(page.next_cursor));
    });
  const show = (note) => {
    list.replaceChildren();
    shown({}, 0, false);
    return load(null, null, note);
  };
  onSubmit($("form", section), show);
  return show;
}
