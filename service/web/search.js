// Searching, and what an operator does with the sightings: mark, label, search again, export.

import { call, cropImage, json, sourceLink } from "./api.js";
import { $, $$, attempt, html, onSubmit, say } from "./dom.js";
import { clearPicture, croppedPicture, watchPicture } from "./picture.js";
import { drawTimeline } from "./timeline.js";
import { explain } from "./why.js";
import { camera, count, fieldsOf, moment } from "./words.js";

const MOST_PICTURES = 32; // in one query

const form = $("#query");
const status = $("#search-status");
const marked = new Map(); // by id, the records that the operator says show the person
let last = null; // the fields, pictures and matches of what is on show

export function offerCameras(names) {
  const chosen = chosenCameras();
  const boxes = names.map((value) => {
    const box = html("input", { type: "checkbox", value, checked: chosen.includes(value) });
    return html("label", { class: "check" }, box, value);
  });
  $("#cameras div").replaceChildren(...boxes);
  $("#cameras").hidden = !names.length;
}

export function searchWith(record) {
  clearPicture();
  startOver();
  marked.set(record.id, record);
  location.hash = "#search";
  search();
}

const chosenCameras = () => $$("#cameras :checked").map((box) => box.value);

function startOver() {
  marked.clear();
  say($("#marked .status"), "");
  last = null;
  render();
}

function search() {
  last = null;
  render();
  return attempt(status, "Searching…", async (signal) => {
    const image = await croppedPicture();
    const records = [...marked.values()].slice(0, MOST_PICTURES - Boolean(image));
    if (!image && !records.length) throw new Error("Drop, paste or pick a picture first.");
    const { fold, ...fields } = fieldsOf(form);
    Object.assign(fields, {
      image,
      gallery_id: records.map((record) => record.id),
      camera: chosenCameras(),
      group_by: fold && "track",
    });
    const { matches } = await json("POST", "/query", fields, signal);
    last = { fields, matches, shown: image ?? records[0] };
    render();
    return summary(matches, Number(fields.top_k));
  });
}

// On a narrow screen the answer is below the form.
async function searchAndShow() {
  await search();
  if (status.getBoundingClientRect().top > innerHeight / 2) status.scrollIntoView();
}

function summary(matches, asked) {
  if (!matches.length) return "No sightings: the gallery is empty, or the filters leave nothing.";
  const all = count(matches.length, "sighting");
  if (matches[0].is_match === null) return `The nearest ${all}. This model gives no verdict.`;
  const sure = matches.filter((match) => match.is_match).length;
  if (!sure) return `No sure match. These ${all} are only the nearest, and may all be other people.`;
  const more = sure === asked ? " There may be more: ask for more sightings." : "";
  return `${sure} of the nearest ${all} ${sure === 1 ? "is a match" : "are matches"}.${more}`;
}

function render() {
  $("#found").hidden = !last?.matches.length;
  $("#strip").replaceChildren(...(last?.matches ?? []).map(card));
  renderMarks();
}

function renderMarks() {
  $("#marked").hidden = !marked.size;
  const chips = [...marked.values()].map((record) => {
    const title = `Unmark ${camera(record.camera_id)}, ${moment(record.timestamp)}`;
    const onclick = () => {
      marked.delete(record.id);
      render();
    };
    return html("li", {}, html("button", { title, onclick }, cropImage(record)));
  });
  $("#marked ul").replaceChildren(...chips);
  const isSure = (match) => match.is_match !== false || marked.has(match.id);
  const shown = (last?.matches ?? []).filter((match) => isSure(match) || $("#with-unsure").checked);
  drawTimeline(shown, isSure, (match) => explain(last.shown, match));
}

function card(match) {
  const onchange = ({ target }) => {
    target.checked ? marked.set(match.id, match) : marked.delete(match.id);
    say($("#marked .status"), "");
    renderMarks();
  };
  const place = `${camera(match.camera_id)}, ${moment(match.timestamp)}`;
  const mark = { type: "checkbox", checked: marked.has(match.id), "aria-label": `Right: ${place}`, onchange };
  const why = { "aria-label": `Why this match: ${place}`, onclick: () => explain(last.shown, match) };
  return html(
    "li",
    { class: match.is_match ? "match" : "" },
    cropImage(match),
    html(
      "div",
      { class: "heading" },
      html("span", { class: "verdict" }, { true: "Match", false: "Unsure" }[match.is_match]),
      html("span", { title: "Score" }, match.score.toFixed(2)),
    ),
    html("strong", {}, camera(match.camera_id)),
    html("time", { datetime: match.timestamp }, moment(match.timestamp)),
    match.span?.crops > 1 && html("span", { class: "hint" }, `Track of ${match.span.crops} crops`),
    match.label && html("em", {}, match.label),
    sourceLink(match),
    html(
      "div",
      { class: "heading actions" },
      html("label", { class: "check" }, html("input", mark), "Right"),
      html("button", why, "Why"),
    ),
  );
}

async function giveLabel() {
  const label = $("#labelling").label.value.trim();
  const fields = { gallery_id: [...marked.keys()], label, whole_tracks: Boolean(last?.fields.group_by) };
  const { labelled } = await json("POST", "/label", fields);
  for (const match of last?.matches ?? []) if (marked.has(match.id)) match.label = label;
  render();
  return `Gave the label “${label}” to ${count(labelled, "crop")}.`;
}

async function download() {
  const href = URL.createObjectURL(await (await call("POST", "/export", last.fields)).blob());
  html("a", { href, download: "sightings.csv" }).click();
  URL.revokeObjectURL(href);
  return "Exported sightings.csv.";
}

watchPicture(
  () => {
    startOver();
    searchAndShow();
  },
  () => {
    startOver();
    attempt(status, "", () => "Waiting for you to draw a box.");
  },
);
onSubmit(form, searchAndShow);
onSubmit($("#labelling"), () => attempt($("#marked .status"), "Labelling…", giveLabel));
form.onchange = ({ target }) => last && target.type !== "file" && search();
$("#again").onclick = searchAndShow;
$("#with-unsure").onchange = renderMarks;
$("#export").onclick = () => attempt(status, "Exporting…", download);
say(status, "Give a picture of a person, to see where else they were, and when.");
