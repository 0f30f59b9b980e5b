// The Audit tab: who did what, newest first.

import { json } from "../lib/api.js";
import { field, select, table, tableRow, textInput, title } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { pagedList } from "../lib/paged_list.js";
import { periodFields } from "../lib/period.js";
import { byName, count, moment } from "../lib/words.js";
import { ACTIONS, describe, merged } from "./entries.js";

const HEADINGS = ["Time", "Who", "Action", "What"];

const [who, period, rows] = [textInput(), periodFields(), html("tbody")];
const action = select([["", "Any"], ...Object.entries(ACTIONS).sort((a, b) => byName(a[1], b[1]))]);
const fields = [field("Key's name", who), field("Action", action), period.elements, html("button", {}, "Refresh")];
const form = html("form", { class: "panel filters", "aria-label": "Filters", novalidate: true }, fields);
const read = () => ({
  who: who.value.trim() || null,
  action: /** @type {Api["Entry"]["action"]} */ (action.value) || null,
  ...period.read(),
});
const pages = pagedList({
  form,
  read,
  fetchPage: (fields, before, signal) => json("GET", "/audit", { ...fields, cursor: before?.next_cursor }, signal),
  clear,
  append,
});
/** @type {Api["Entry"] | null} */
let last = null;
let entries = 0;

export const element = html(
  "section",
  { id: "audit" },
  title("Audit"),
  form,
  html("section", { class: "panel" }, pages.status, table(HEADINGS, rows), pages.more),
);

// Back finds the list as it was left.
/** @type {(params: URLSearchParams, afresh: boolean) => void} */
export function enter(_, afresh) {
  if (afresh || !entries) pages.reload();
}

function clear() {
  [last, entries] = [null, 0];
  fill(rows);
}

/** @param {Api["AuditPage"]} page */
function append({ items, next_cursor: hasMore }) {
  for (const entry of items) {
    const run = merged(last, entry);
    if (run) rows.lastChild?.remove();
    last = run ?? entry;
    const holder = [last.who, " ", last.address && html("small", {}, last.address)];
    rows.append(tableRow(HEADINGS, [moment(last.time), holder, ACTIONS[last.action] ?? last.action, describe(last)]));
  }
  entries += items.length;
  return entries
    ? `${hasMore ? "The newest " : ""}${count(entries, "entry", "entries")}.`
    : "Nothing passes these filters.";
}
