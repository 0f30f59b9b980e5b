// The Gallery tab: every crop, newest first, to search from, label or delete.

import { labelDialog } from "../labels/dialog.js";
import { IDS_IN_A_URL, inChunks, json, session, stillStored } from "../lib/api.js";
import { button, input, row, title } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { pagedList } from "../lib/paged_list.js";
import { forgetPictureOf, picture } from "../lib/pictures.js";
import { act, say, statusLine } from "../lib/status.js";
import { count, place } from "../lib/words.js";
import { showFilters } from "../parts/filter_chips.js";
import { facts, footageLinks } from "../parts/sighting.js";
import { findPerson } from "../search/tab.js";
import { watchCrop } from "../watchlist/dialog.js";
import { deleteCrops } from "./deletion.js";
import { galleryFilters } from "./filters.js";

/** @typedef {ReturnType<typeof filters.read>} Chosen */
/** @typedef {{ total: number, as_of?: number | null, filters: Filter[], fields: Chosen }} Listing */

/** @type {Fields<"GET", "/gallery">} */
const ORDER = { limit: 60, order: "time", newest_first: true, count: true };

const filters = galleryFilters();
const [list, chips, outcome] = [html("ul", { class: "cards" }), html("div", { class: "chips" }), statusLine()];
/** @type {Map<string, { record: Crop, element: HTMLElement, box: HTMLInputElement }>} */
const cards = new Map(); // by id
const pages = pagedList({
  form: filters.form,
  read: filters.read,
  fetchPage: (fields, before, signal) =>
    json("GET", "/gallery", { ...fields, ...ORDER, cursor: before?.next_cursor, as_of: before?.as_of }, signal),
  clear,
  append,
});
const labelButton = button("Label", () => act(labelSelected), { icon: "tag" });
const deleteSelected = button("Delete selected", () => act(removeSelected), { icon: "bin", class: "danger" });
const deleteAll = button("Delete all", () => act(removeAll), {
  class: "danger",
  title: "Delete all that pass the filters",
});
const bar = html(
  "div",
  { class: "tally" },
  pages.status,
  row(labelButton, session.isAdmin && [deleteSelected, deleteAll]),
);
/** @type {Listing | null} */
let listing = null; // what is on show

export const element = html(
  "section",
  { id: "gallery" },
  title("Gallery"),
  filters.form,
  chips,
  outcome,
  html("section", { class: "panel sightings" }, bar, list, pages.more),
);

// Back finds the list as it was left.
/** @type {(params: URLSearchParams, afresh: boolean) => void} */
export function enter(params, afresh) {
  if (filters.follow(params) || afresh || !listing) pages.reload();
}

const selected = () => [...cards.values()].filter(({ box }) => box.checked).map(({ record }) => record);

function clear() {
  listing = null;
  cards.clear();
  fill(list);
  fill(chips);
  say(outcome, "");
  enableActions();
}

/** @param {Api["Page"]} page */
function append({ items, total, as_of }) {
  listing = { total: total ?? 0, as_of, filters: filters.inForce(), fields: filters.read() };
  showFilters(chips, listing.filters, pages.reload);
  for (const record of items) list.append(card(record));
  enableActions();
  return summary(listing);
}

/** @param {Listing} listing */
function summary(listing) {
  const { total } = listing;
  if (listing.fields.id && total < listing.fields.id.length && listing.filters.length === 1) {
    return `${count(total, "crop")}. ${count(listing.fields.id.length - total, "has", "have")} been deleted.`;
  }
  if (!total) return listing.filters.length ? "No crop passes these filters." : "The gallery is empty.";
  return cards.size < total
    ? `The newest ${cards.size.toLocaleString()} of ${count(total, "crop")}.`
    : `${count(total, "crop")}.`;
}

function enableActions() {
  labelButton.disabled = deleteSelected.disabled = !selected().length;
  deleteAll.disabled = !listing?.total || !listing.filters.length;
}

/** @param {Crop} record */
function card(record, checked = false) {
  /** @param {string} text */
  const named = (text) => ({ "aria-label": `${text}: ${place(record)}`, "data-key": `${text} ${record.id}` });
  const box = input({ type: "checkbox", checked, onchange: enableActions, ...named("Select") });
  const element = html(
    "li",
    { class: "card" },
    html(
      "label",
      { class: "photo" },
      picture(record),
      box,
      record.track_id && html("span", { class: "score" }, `Track ${record.track_id}`),
    ),
    facts(record),
    html(
      "div",
      { class: "links" },
      button("Find", () => findPerson(record), { icon: "search", class: "link", ...named("Find") }),
      button("Alert me", () => act(() => watchCrop(record)), { icon: "bell", class: "link", ...named("Alert me") }),
      footageLinks(record),
    ),
  );
  cards.set(record.id, { record, element, box });
  return element;
}

export async function recheck() {
  const [before, checked] = [listing, [...cards.values()]];
  if (!before) return;
  const stored = await stillStored(checked.map(({ record }) => record.id));
  if (before !== listing) return;
  for (const { record, element, box } of checked) {
    const now = stored.get(record.id);
    if (!now) {
      element.remove();
      forgetPictureOf(record);
      before.total -= Number(cards.delete(record.id));
    } else if (now.label !== record.label) element.replaceWith(card(now, box.checked));
  }
  enableActions();
  say(pages.status, summary(before));
}

async function labelSelected() {
  const done = await labelDialog(selected(), "crop");
  if (done) await (listing?.fields.label ? pages.reload() : recheck());
  return done;
}

function removeSelected() {
  const ids = selected().map(({ id }) => id);
  return remove(
    inChunks(ids, IDS_IN_A_URL).map((id) => ({ id, as_of: listing?.as_of })),
    "that you selected",
  );
}

async function removeAll() {
  if (!listing) return;
  return remove([{ ...listing.fields, as_of: listing.as_of }], listing.filters.map(({ words }) => words).join(", "));
}

// The outcome stays on the page, as it may ask for more to be done.
/** @type {(selections: Fields<"DELETE", "/gallery">[], which: string) => Promise<Said>} */
async function remove(selections, which) {
  const done = await deleteCrops(selections, which);
  if (!done) return "Nothing was deleted.";
  await pages.reload();
  say(outcome, done.text, done.failed ? "error" : "done");
  outcome.focus();
}
