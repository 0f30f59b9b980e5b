// A list from the server, a page at a time, that always matches its form of filters.

import { button } from "./controls.js";
import { liveForm } from "./live_form.js";
import { attempt, interrupt, statusLine } from "./status.js";

// `fetchPage` gets the page that follows `before`, or the first. `clear` empties the list.
// `append` is given each page, and returns what to say.
/**
 * @template Filters
 * @template {{ next_cursor: string | null }} Page
 * @param {object} options
 * @param {HTMLFormElement} options.form
 * @param {() => Filters} options.read
 * @param {(filters: Filters, before: Page | undefined, signal: AbortSignal) => Promise<Page>} options.fetchPage
 * @param {() => void} options.clear
 * @param {(page: Page) => string} options.append
 */
export function pagedList({ form, read, fetchPage, clear, append }) {
  const status = statusLine();
  const more = button("Show more", null, { class: "more", hidden: true });

  /** @param {Filters} [asked] @param {Page} [before] */
  const load = (asked, before) =>
    attempt(status, "Loading…", async (signal) => {
      const filters = asked ?? read();
      const page = await fetchPage(filters, before, signal);
      more.hidden = !page.next_cursor;
      more.onclick = () => load(filters, page);
      return append(page);
    });

  function stale() {
    interrupt(status, "Loading…");
    more.hidden = true;
    clear();
  }

  return { status, more, reload: liveForm(form, { read, stale, run: () => load() }) };
}
