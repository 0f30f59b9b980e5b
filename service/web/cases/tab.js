// The Cases tab: the list of cases, or with ?id= one case.

import { json } from "../lib/api.js";
import { button, empty, title } from "../lib/controls.js";
import { $, fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { attempt, statusLine } from "../lib/status.js";
import { count, moment } from "../lib/words.js";
import { caseView, stateBadge } from "./case.js";
import { newCaseDialog } from "./dialogs.js";

const MOST = 1000;

const status = statusLine();
const content = html("div", { class: "stack" });
/** @type {string | null} */
let id = null;
/** @type {string | null} */
let drawn = null;

export const element = html("section", { id: "cases" }, content, status);

/** @param {URLSearchParams} params */
export function enter(params) {
  if (params.get("id") !== id) draw(null, () => null);
  id = params.get("id");
  attempt(status, drawn ? "" : "Loading…", load);
}

export async function recheck() {
  if (drawn) await attempt(status, "", load);
}

/** @param {AbortSignal} signal */
async function load(signal) {
  if (id) showCase(await json("GET", "/cases/{id}", { id }, signal));
  else draw((await json("GET", "/cases", { limit: MOST }, signal)).items, list);
}

/** @type {(whole: WholeCase) => void} */
const showCase = (whole) => draw(whole, () => caseView(whole, showCase));

// What has not changed is left alone, so that it keeps its place.
/** @type {<T extends object | null>(data: T, view: (data: T) => Child) => void} */
function draw(data, view) {
  if (drawn === (data && JSON.stringify(data))) return;
  const isFirst = !drawn;
  drawn = data && JSON.stringify(data);
  fill(content, view(data));
  if (isFirst) $("h1", content).focus({ preventScroll: true });
}

async function create() {
  const whole = await newCaseDialog();
  if (whole) location.hash = `#cases?id=${whole.id}`;
}

/** @param {Api["Case"][]} cases */
function list(cases) {
  const none = empty(
    "folder",
    "No cases yet",
    "Search for a person and press “Open a case”. It keeps your marks, and gives a report.",
  );
  return [
    title("Cases", button("New case", create, { icon: "folder", class: "primary" })),
    cases.length ? html("ul", { class: "tiles" }, cases.map(tile)) : none,
  ];
}

/** @param {Api["Case"]} each */
function tile(each) {
  const deleted = each.deleted ? `, ${each.deleted} deleted` : "";
  return html(
    "li",
    { class: "panel tile linked" },
    picture(each),
    html(
      "div",
      {},
      html("h2", {}, html("a", { href: `#cases?id=${each.id}`, "data-key": each.id }, each.name)),
      stateBadge(each),
      html("p", {}, `${count(each.right, "confirmed sighting")}${deleted}`),
      html("p", { class: "hint" }, `Opened by ${each.who}, ${moment(each.created)}`),
    ),
  );
}
