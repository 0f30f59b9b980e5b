// An entry of the audit trail, in words and local time, with links to its crops and its case.

import { IDS_IN_A_URL } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { moment, period } from "../lib/words.js";
import { galleryAddress } from "../parts/sighting.js";

// The description leaves `details` open, as they differ from action to action.
/** @typedef {Omit<Api["Entry"], "details"> & { details: Record<string, any> }} Entry */

/** @type {Record<Entry["action"], string>} */
export const ACTIONS = {
  search: "Searched",
  route: "Searched for a route",
  export: "Exported",
  explain: "Compared",
  verify: "Compared two pictures",
  list: "Listed crops",
  view: "Viewed",
  label: "Labelled",
  tell_apart: "Told two people apart",
  update: "Updated crops",
  shift_times: "Shifted times",
  delete: "Deleted crops",
  expire: "Deleted by retention",
  backup: "Backed up",
  adapt: "Adapted",
  drop_metric: "Took a metric back",
  change_model: "Changed the model",
  set_retention: "Set retention",
  set_camera: "Set a playback address",
  read_audit: "Read the audit trail",
  create_key: "Made a key",
  revoke_key: "Revoked a key",
  set_webhook: "Set a webhook",
  remove_webhook: "Removed a webhook",
  test_webhook: "Tested a webhook",
  start_standing_query: "Started watching",
  end_standing_query: "Stopped watching",
  send_event: "Sent an alert",
  acknowledge_alert: "Acknowledged alerts",
  open_case: "Opened a case",
  change_case: "Changed a case",
  mark: "Marked sightings",
  report: "Made a report",
  delete_case: "Deleted a case",
};
const UTC_PERIOD = /\d{4}-\d\d-\d\d \d\d:\d\d( to \d{4}-\d\d-\d\d \d\d:\d\d)? UTC$/;
const ISO_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d/;
const IN_THE_SUMMARY = ["count", "cameras", "first", "last"];
const TIMES = ["since", "until", "timestamp", "created", "expires", "time"];
const IN_SIGHT = ["name", "label", "mark", "role", "cause", "upper", "lower"];
const MOST_IDS = 20; // listed one by one; the API gives them all

/** @param {Entry} entry */
export function describe({ summary, details, action }) {
  const { ids = [], case: caseId, ...rest } = details;
  const fields = Object.entries(rest).filter(([name]) => !IN_THE_SUMMARY.includes(name));
  /** @param {[string, unknown]} field */
  const line = ([name, value]) => html("div", {}, `${name}: `, shownValue(name, value));
  const { plain = [], folded = [] } = Object.groupBy(fields, ([name]) =>
    IN_SIGHT.includes(name) ? "plain" : "folded",
  );
  const exist = !["delete", "expire"].includes(action);
  if (ids.length) folded.push([exist ? "ids" : "deleted", ids]);
  return [
    summary &&
      html(
        "div",
        { class: "summary" },
        summary.replace(UTC_PERIOD, () => period(details.first, details.last)),
      ),
    action === "view" && !ids.length && html("div", {}, caseId ? `A case's ${rest.part}` : "A watched person's image"),
    plain.map(line),
    html(
      "div",
      { class: "row" },
      ids.length && exist && cropsLink(ids),
      caseId && html("a", { href: `#cases?${new URLSearchParams({ id: caseId })}` }, "Open the case"),
      folded.length && html("details", {}, html("summary", {}, "Details"), folded.map(line)),
    ),
  ];
}

/** @param {string[]} ids */
function cropsLink(ids) {
  const text =
    ids.length > IDS_IN_A_URL ? `Open the first ${IDS_IN_A_URL} crops` : `Open the crop${ids.length > 1 ? "s" : ""}`;
  return html("a", { href: galleryAddress(ids.slice(0, IDS_IN_A_URL).map((id) => ["id", id])) }, text);
}

/** @type {(name: string, value: unknown) => Child} */
function shownValue(name, value) {
  if (TIMES.includes(name) && typeof value === "string" && ISO_TIME.test(value)) return moment(value);
  if (!Array.isArray(value)) return typeof value === "string" ? value : JSON.stringify(value);
  /** @param {string} id */
  const item = (id) =>
    ["ids", "gallery_id"].includes(name) ? html("a", { href: galleryAddress({ id }) }, id) : `${id}`;
  return [value.slice(0, MOST_IDS).map((id, i) => [i && ", ", item(id)]), value.length > MOST_IDS && ", …"];
}

// Each thumbnail is a viewing, so one key's viewings in a row are shown as one entry. Returns null for any others.
/** @type {(newer: Entry | null, older: Entry) => Entry | null} */
export function merged(newer, older) {
  /** @param {Entry} entry */
  const isViewing = (entry) => entry.action === "view" && entry.details.ids && entry.details.first;
  if (!(newer && isViewing(newer) && isViewing(older) && newer.who === older.who && newer.address === older.address))
    return null;
  /** @param {string} name */
  const both = (name) => [...new Set([newer.details[name], older.details[name]].flat())];
  const [ids, cameras, times] = [both("ids"), both("cameras").sort(), [...both("first"), ...both("last")].sort()];
  const from = cameras.length ? ` from ${cameras.join(", ")}` : "";
  const summary = `${ids.length} crop${ids.length > 1 ? "s" : ""}${from}, ${period(times[0], times.at(-1))}`;
  return { ...newer, summary, details: { ids, cameras, first: times[0], last: times.at(-1) } };
}
