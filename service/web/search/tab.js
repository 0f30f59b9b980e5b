// The Search tab. One call to /route gives both the timeline and the cards, so the two always agree.

/** @import { Frame } from "./picture.js" */
/** @import { Asked } from "./summary.js" */
import { json, stillStored } from "../lib/api.js";
import { button, empty, title } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { liveForm } from "../lib/live_form.js";
import { forgetPictureOf } from "../lib/pictures.js";
import { act, attempt, interrupt, notify, say, statusLine } from "../lib/status.js";
import { count } from "../lib/words.js";
import { showFilters } from "../parts/filter_chips.js";
import { exportShown, labelMarked, openCase, watchPerson, watchSighting } from "./actions.js";
import { clothingFields } from "./clothing.js";
import { filterFields } from "./filters.js";
import { Inquiry } from "./inquiry.js";
import { personPanel } from "./person.js";
import { isCrop, pictureOf, readFrame } from "./picture.js";
import { bestFirst, markButtons, resultsView, showMarkButtons } from "./results.js";
import { summary } from "./summary.js";
import { explain } from "./why.js";

/** @typedef {{ sightings: Match[], asked: Asked, isFull: boolean }} Shown */

let inquiry = new Inquiry();
/** @type {Shown | null} */
let shown = null; // the sightings on the screen, and what was asked for
let cameByFind = false;

const [status, reading] = [statusLine(), statusLine()];
const [chips, caseLine] = [html("div", { class: "chips" }), html("div", { class: "case-line" })];
const person = personPanel({ takeFile, changeBox, removeCrop });
const [clothing, filters] = [clothingFields(), filterFields()];
const results = resultsView({
  toggle,
  why,
  watch: watchSighting,
  again: () => searchAfter(() => inquiry.joinMarks()),
  label: () => labelMarked(inquiry, recheck),
  more: () => searchAfter(filters.askForMore),
});
const actions = {
  clear: button("New search", startOver, { class: "plain" }),
  export: button("Export CSV", () => exportShown(shown?.sightings ?? [], inquiry), { icon: "download" }),
  watch: button("Alert me", () => watchPerson(inquiry, person.read), { icon: "bell" }),
  open: button("Open a case", () => openCase(inquiry, person.read, (whole) => begin(Inquiry.ofCase(whole), false)), {
    icon: "folder",
    class: "primary",
  }),
};
const welcome = empty(
  "search",
  "Who are you looking for?",
  "Give a picture of the person, or choose the colours of their clothes. You will see where they went, and when.",
);
const submit = html("button", {}, icon("search"), "Search");
const form = html(
  "form",
  { class: "panel query", "aria-label": "Query", novalidate: true },
  person.elements,
  reading,
  clothing.element,
  filters.element,
  submit,
);
const answer = html("div", { class: "answer stack" }, caseLine, status, chips, welcome, results.element);
const toolbar = html("div", { class: "row toolbar" }, Object.values(actions));
const search = liveForm(form, { read, stale, run });

export const element = html("section", { id: "search" }, title("Search"), form, toolbar, answer);

// On a narrow screen the answer is below the form, with the toolbar at its head.
export function skip() {
  if (!element.checkVisibility()) return;
  status.focus({ preventScroll: true });
  if (welcome.hidden && toolbar.offsetTop > form.offsetTop) toolbar.scrollIntoView();
  else scrollTo(0, 0);
}

/** @param {URLSearchParams} params */
export function enter(params) {
  const id = params.get("case");
  if (cameByFind) skip();
  cameByFind = false;
  if (!id || id === inquiry.case?.id) return showInquiry();
  act(async () => begin(Inquiry.ofCase(await json("GET", "/cases/{id}", { id }))));
}

/** @param {Sighting} record */
export function findPerson(record) {
  begin(Inquiry.ofCrop(record));
  cameByFind = true;
  location.hash = "#search";
}

function read() {
  return { ...person.read(), ...clothing.read(), ...filters.read() };
}

function stale() {
  interrupt(status, "Searching…");
  fill(chips);
  welcome.hidden = true;
  show(null);
}

function run() {
  return attempt(status, "Searching…", async (signal) => {
    const [fields, hasPerson] = [read(), inquiry.showsSomeone];
    const asked = { filters: [...clothing.inForce(), ...filters.inForce()], hasPerson, most: fields.top_k };
    showFilters(chips, asked.filters, () => searchAfter());
    welcome.hidden = Boolean(hasPerson || fields.upper || fields.lower);
    if (!welcome.hidden) return showInquiry();
    const [{ sightings }] = await Promise.all([
      json("POST", "/route", { ...inquiry.fields, ...fields }, signal),
      inquiry.case && inquiry.reloadCase(),
    ]);
    signal.throwIfAborted();
    show({ sightings: bestFirst(sightings), asked, isFull: sightings.length === fields.top_k });
    return summary(sightings, asked, inquiry.markOf);
  });
}

/** @param {Shown | null} found */
function show(found) {
  shown = found;
  results.show(shown?.sightings ?? [], inquiry, Boolean(shown?.isFull) && filters.canAskForMore());
  showInquiry();
}

function showInquiry() {
  const whole = inquiry.case;
  person.show(inquiry);
  actions.export.disabled = !shown?.sightings.length;
  actions.watch.disabled = !inquiry.showsSomeone;
  actions.clear.hidden = !(welcome.hidden || inquiry.marks.size || whole);
  actions.open.hidden = Boolean(whole);
  actions.open.disabled = actions.clear.hidden;
  const note = whole?.closed ? "is closed, so its marks can't change." : "keeps your marks.";
  fill(
    caseLine,
    whole && [
      icon("folder"),
      html("p", {}, "The case ", html("a", { href: `#cases?id=${whole.id}` }, whole.name), ` ${note}`),
    ],
  );
  // The address names the case, so that a reload or a colleague's browser comes back to it.
  if (element.checkVisibility()) history.replaceState(null, "", whole ? `#search?case=${whole.id}` : "#search");
}

// The control that was pressed is about to go, so the focus moves to the answer.
/** @param {() => unknown} [change] */
function searchAfter(change) {
  change?.();
  filters.allowVerdicts(inquiry.showsSomeone);
  person.show(inquiry);
  search();
  skip();
}

function startOver() {
  form.reset();
  begin(new Inquiry());
}

// Another person never inherits marks. Those that no case has kept can be brought back.
/** @param {Inquiry} next */
function begin(next, offerUndo = true) {
  const old = inquiry;
  if (offerUndo && old.hasUnsavedMarks) {
    notify(`A new search has started, without the ${count(old.marks.size, "mark")} of the last.`, {
      action: ["Undo", () => begin(old)],
    });
  }
  if (next.picture?.frame !== old.picture?.frame) person.forgetOrigin();
  searchAfter(() => (inquiry = next));
}

/** @param {File} file */
function takeFile(file) {
  attempt(reading, "Reading the picture…", async (signal) => {
    const frame = await readFrame(file, signal);
    say(reading, "");
    if (isCrop(frame)) begin(Inquiry.ofPicture(pictureOf(frame)));
    else await chooseIn(frame);
  });
}

function changeBox() {
  const { picture } = inquiry;
  if (picture) act(() => chooseIn(picture.frame, picture.box));
}

/** @type {(frame: Frame, before?: Box | null) => Promise<void>} */
async function chooseIn(frame, before) {
  const box = await (await import("./box_dialog.js")).pickBox(frame, before);
  if (box && box.join() !== before?.join()) begin(Inquiry.ofPicture(pictureOf(frame, box)));
}

/** @param {Crop} record */
function removeCrop(record) {
  searchAfter(() => (inquiry.crops = inquiry.crops.filter((crop) => crop !== record)));
}

/** @type {(sighting: Match, mark: Mark) => void} */
function toggle(sighting, mark) {
  act(async () => {
    await inquiry.toggle(sighting, mark);
    results.showMarks();
    showInquiry();
  });
}

/** @param {Match} sighting */
function why(sighting) {
  explain(shown?.asked.hasPerson ? inquiry : null, sighting, markButtons(sighting, toggle));
  showMarkButtons(inquiry);
}

export async function recheck() {
  const [of, before] = [inquiry, shown];
  const records = [...(shown?.sightings ?? []), ...of.crops, ...of.marked("right"), ...of.marked("wrong")];
  const [stored] = await Promise.all([stillStored(records.map(({ id }) => id)), of.case && of.reloadCase()]);
  if (of !== inquiry || before !== shown) return;
  const gone = new Map(records.filter(({ id }) => !stored.has(id)).map((record) => [record.id, record]));
  const relabelled = records.filter((record) => !gone.has(record.id) && record.label !== stored.get(record.id)?.label);
  for (const record of relabelled) record.label = stored.get(record.id)?.label ?? null;
  gone.forEach(forgetPictureOf);
  if (gone.size) notify(`${count(gone.size, "crop was", "crops were")} deleted, and can no longer be shown.`);
  if (of.forget(gone)) return searchAfter();
  if (!shown) return;
  if (!gone.size && !relabelled.length) return results.showMarks();
  show({ ...shown, sightings: shown.sightings.filter(({ id }) => !gone.has(id)) });
  say(status, summary(shown.sightings, shown.asked, inquiry.markOf));
}

filters.allowVerdicts(false);
search();
