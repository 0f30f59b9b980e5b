// Browsing the gallery, and deleting from it.

import { cropImage, json, session, sourceLink } from "./api.js";
import { $, $$, attempt, confirmed, html, say } from "./dom.js";
import { pagedList } from "./pages.js";
import { searchWith } from "./search.js";
import { camera, count, moment } from "./words.js";

const PAGE = 60;

const section = $("#gallery");
const list = $(".cards", section);
const selected = () => $$(":checked", list).map((box) => box.value);
let inForce = {}; // the filters of what is on show, which the form may no longer hold

export const showGallery = pagedList(section, list, "/gallery", { limit: PAGE, newest_first: true }, card, shown);

function shown(filters, crops, more) {
  inForce = filters;
  const filtered = Object.keys(filters).length > 0;
  $("#delete-all").disabled = !filtered || !crops;
  $("#delete-selected").disabled = !selected().length;
  if (!crops) return filtered ? "No crop passes these filters." : "The gallery is empty.";
  return `${more ? "The newest " : ""}${count(crops, "crop")}.`;
}

function card(record) {
  const place = `${camera(record.camera_id)}, ${moment(record.timestamp)}`;
  const select = html("input", { type: "checkbox", value: record.id, "aria-label": `Select ${place}` });
  const find = { "aria-label": `Find this person: ${place}`, onclick: () => searchWith(record) };
  return html(
    "li",
    {},
    cropImage(record),
    html("strong", {}, camera(record.camera_id)),
    html("time", { datetime: record.timestamp }, moment(record.timestamp)),
    record.track_id && html("span", { class: "hint" }, `Track ${record.track_id}`),
    record.label && html("em", {}, record.label),
    sourceLink(record),
    html(
      "div",
      { class: "heading actions" },
      session.role === "admin" && html("label", { class: "check" }, select, "Select"),
      html("button", find, "Find"),
    ),
  );
}

// Each of `selections` is one call's filters.
function remove(selections, which) {
  const total = async (field, extra) => {
    let sum = 0;
    for (const each of selections) sum += (await json("DELETE", "/gallery", { ...each, ...extra }))[field];
    return count(sum, "crop");
  };
  attempt($(".status", section), "", async () => {
    const question = `Delete ${await total("matched", { dry_run: true })} ${which}? This can't be undone.`;
    if (!(await confirmed(question))) return "Nothing was deleted.";
    say($(".status", section), "Deleting…", "busy");
    await showGallery(`Deleted ${await total("deleted")}. `);
  });
}

list.onchange = () => ($("#delete-selected").disabled = !selected().length);
$("form", section).oninput = () => ($("#delete-all").disabled = true); // until Show says what they pass
$("#delete-all").onclick = () => {
  const filters = Object.entries(inForce).map(([name, value]) => `${name} “${value}”`);
  remove([inForce], `with ${filters.join(" and ")}`);
};
$("#delete-selected").onclick = () => {
  const [ids, selections] = [selected(), []];
  while (ids.length) selections.push({ id: ids.splice(0, 20) }); // a URL has room for only so many
  remove(selections, "that you selected");
};
