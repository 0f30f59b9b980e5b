// One case: its route, its marked sightings, its hold on retention, and its report.

import { call, json, session } from "../lib/api.js";
import { button, empty, hint, panel, row, tableOf, title } from "../lib/controls.js";
import { confirmed } from "../lib/dialogs.js";
import { $, html } from "../lib/dom.js";
import { save } from "../lib/files.js";
import { icon } from "../lib/icons.js";
import { picture } from "../lib/pictures.js";
import { site } from "../lib/site.js";
import { act } from "../lib/status.js";
import { count, moment, place, ZONE } from "../lib/words.js";
import { facts, footageLinks, trackLink } from "../parts/sighting.js";
import { timeline } from "../parts/timeline.js";
import { watchCase } from "../watchlist/dialog.js";
import { editCaseDialog } from "./dialogs.js";

/** @typedef {Sighting & { marked: string }} Marked */

/** @param {Api["Case"]} each */
export const stateBadge = ({ closed }) =>
  html("span", { class: `badge ${closed ? "unlikely" : "open"}` }, closed ? "Closed" : "Open");

// `changed` is given the case after each change that is made here.
/** @type {(whole: WholeCase, changed: (whole: WholeCase) => void) => Child} */
export function caseView(whole, changed) {
  /** @param {Sighting} record */
  async function takeMarkOff({ id: gallery_id }) {
    changed(await json("POST", "/cases/{id}/marks", { id: whole.id, gallery_id, mark: "none" }));
  }
  /** @param {Sighting} record */
  const unmark = (record) =>
    !whole.closed &&
    button("Unmark", () => act(() => takeMarkOff(record)), {
      "aria-label": `Unmark: ${place(record)}`,
    });
  /** @param {Mark} kind */
  const stored = (kind) => whole.sightings.filter(({ mark }) => mark === kind).flatMap(asSighting);
  const [right, wrong] = [stored("right"), stored("wrong")];
  const none = empty(
    "check",
    "Nothing is confirmed yet",
    "Search in this case, and mark the person's sightings as right.",
  );
  return [
    html("a", { href: "#cases", class: "back" }, "← All cases"),
    title(whole.name, mainActions(whole)),
    html("section", { class: "panel tile" }, picture(whole), about(whole, changed)),
    deletions(whole),
    right.length
      ? [route(right), panel("Confirmed sightings", null, sightingsTable(right, "Confirmed", unmark))]
      : none,
    wrong.length && panel("Ruled out", null, sightingsTable(wrong, "Ruled out", unmark)),
  ];
}

/** @type {(marked: Api["Marked"]) => Marked[]} */
const asSighting = ({ record, span, playback_url, who, time }) =>
  record ? [{ ...record, span, playback_url, marked: `${who}, ${moment(time)}` }] : [];

/** @param {WholeCase} whole */
function mainActions(whole) {
  return [
    html("a", { class: "button", href: `#search?case=${whole.id}` }, icon("search"), "Search in this case"),
    button("Alert me", () => act(() => watchCase(whole)), { icon: "bell", disabled: !whole.image_url }),
    button("Download the report", () => act(() => downloadReport(whole)), { icon: "download", class: "primary" }),
  ];
}

/** @type {(whole: WholeCase, changed: (whole: WholeCase) => void) => HTMLElement} */
function about(whole, changed) {
  const edit = async () => changed((await editCaseDialog(whole)) ?? whole);
  async function toggleClosed() {
    const releases = !whole.closed && whole.right && site.info?.retention_seconds;
    const warning =
      "Retention will then delete its sightings once they are old enough, which may be at once. Download the report first.";
    if (!releases || (await confirmed("Close the case?", [warning], "Close the case", "Keep it open")))
      changed(await json("POST", "/cases/{id}", { id: whole.id, closed: !whole.closed }));
  }
  return html(
    "div",
    {},
    row(stateBadge(whole), hint(`Opened by ${whole.who}, ${moment(whole.created)}`)),
    whole.notes && html("p", { class: "notes" }, whole.notes),
    hint(hold(whole)),
    row(
      button("Edit", edit, { "data-key": "edit" }),
      button(whole.closed ? "Open it again" : "Close the case", () => act(toggleClosed), { "data-key": "close" }),
      session.isAdmin && button("Delete the case", () => act(() => deleteCase(whole)), { class: "danger" }),
    ),
  );
}

/** @param {WholeCase} whole */
function hold({ closed, holds_until: until }) {
  if (closed) return `Closed ${moment(closed)}, so it holds no crops back from retention.`;
  if (Date.parse(until) < Date.now()) return `Its hold on retention ended ${moment(until)}.`;
  return `Retention spares its confirmed sightings until ${moment(until)}. An admin can still delete them.`;
}

/** @param {WholeCase} whole */
function deletions(whole) {
  const gone = whole.sightings.filter(({ mark, record }) => mark === "right" && !record);
  /** @param {Api["Marked"]} marked */
  const line = ({ deleted, deleted_by: who }) =>
    deleted && html("li", {}, `Deleted by ${who === "server" ? "retention" : who}, ${moment(deleted)}`);
  const heading = html(
    "strong",
    {},
    `${count(gone.length, "confirmed sighting has", "confirmed sightings have")} been deleted.`,
  );
  return gone.length && html("div", { class: "warning" }, heading, html("ul", {}, gone.map(line)));
}

/** @param {Sighting[]} sightings */
function route(sightings) {
  const lanes = timeline();
  /** @param {Sighting} record */
  const goToRow = (record) => () => $(`#cases [data-key="row ${record.track}"] a`).focus();
  lanes.draw(sightings.map((record) => ({ record, kind: "confirmed", onPick: goToRow(record) })));
  return panel("Route", null, lanes.element);
}

/** @type {(sightings: Marked[], verb: string, unmark: (record: Sighting) => Child) => HTMLElement} */
function sightingsTable(sightings, verb, unmark) {
  /** @param {Marked} each */
  const cells = (each) => [
    html("div", { class: "brief" }, picture(each), facts(each)),
    html("div", { class: "row", "data-key": `row ${each.track}` }, trackLink(each), footageLinks(each)),
    each.marked,
    unmark(each),
  ];
  return tableOf(["Sighting", "See", `${verb} by`, "Change"], sightings.map(cells));
}

// It is saved and not opened, as this page's policy would block the report's own styles.
/** @param {WholeCase} whole */
async function downloadReport({ id }) {
  const name = `case-${id.slice(0, 8)}.html`;
  save(await (await call("GET", "/cases/{id}/report", { id, timezone: ZONE })).blob(), name);
  return `Saved ${name}. Open it to read or print it.`;
}

/** @param {WholeCase} whole */
async function deleteCase({ id, name }) {
  const warning = `“${name}” will be deleted with its marks and its own picture. The gallery's crops stay.`;
  if (!(await confirmed("Delete the case?", [warning], "Delete for good"))) return null;
  await call("DELETE", "/cases/{id}", { id });
  location.hash = "#cases";
  return "The case is deleted.";
}
