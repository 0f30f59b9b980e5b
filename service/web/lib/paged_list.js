// A list from the server, a page at a time, that always matches its form of filters.

import { json } from "./api.js";
import { button } from "./controls.js";
import { liveForm } from "./live_form.js";
import { attempt, interrupt, statusLine } from "./status.js";

// `clear` empties the list. `append` is given each page with the fields that asked for it, and returns what to say.
export function pagedList({ form, path, read, clear, append }) {
  const status = statusLine();
  const more = button("Show more", null, { class: "more", hidden: true });

  const load = (fields) =>
    attempt(status, "Loading…", async (signal) => {
      fields ??= read();
      const page = await json("GET", path, fields, signal);
      more.hidden = !page.next_cursor;
      more.onclick = () => load({ ...fields, cursor: page.next_cursor, as_of: page.as_of });
      return append(page, fields);
    });

  function stale() {
    interrupt(status, "Loading…");
    more.hidden = true;
    clear();
  }

  return { status, more, reload: liveForm(form, { read, stale, run: () => load() }) };
}
