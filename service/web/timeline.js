// A lane for each camera, and a column for each sighting, in the order of time.
// Columns are evenly spaced, as seconds and hours can't share a scale; each says how much later it is.

import { cropImage } from "./api.js";
import { $, $$, html, svg } from "./dom.js";
import { camera, clock, day, gap, moment } from "./words.js";

const start = (match) => match.span?.first ?? match.timestamp;
const resizes = new ResizeObserver(drawRoute);

export function drawTimeline(matches, isSure, onPick) {
  const ordered = matches.toSorted((a, b) => new Date(start(a)) - new Date(start(b)));
  const visits = ordered.filter(isSure).map((match) => match.camera_id);
  const route = visits.filter((name, i) => !i || name !== visits[i - 1]).map(camera);
  $("#route").textContent = route.length
    ? `Route: ${route.join(" → ")}`
    : "No sure sighting. Mark the right ones below, and they appear here.";
  $("#timeline").hidden = !ordered.length;

  const stop = (match, order) => {
    const title = `${camera(match.camera_id)}, ${moment(start(match))}`;
    const attributes = { title, class: isSure(match) ? "match" : "", "data-order": order };
    return html("button", { ...attributes, onclick: () => onPick(match) }, cropImage(match));
  };
  const lanes = [...new Set(ordered.map((match) => match.camera_id))].map((name) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, camera(name)),
      ordered.map((match, i) => html("td", {}, match.camera_id === name && stop(match, i))),
    ),
  );
  const times = ordered.map((match, i) => heading(start(match), i && start(ordered[i - 1])));
  const head = html("thead", {}, html("tr", {}, html("td"), times));
  const table = html("table", {}, head, html("tbody", {}, lanes));
  $("#timeline").replaceChildren(html("div", {}, table, svg("svg", { "aria-hidden": true }, svg("polyline"))));
  resizes.disconnect();
  resizes.observe(table);
}

function heading(time, before) {
  const note = before && day(before) === day(time) ? gap(before, time) : day(time);
  return html("th", { scope: "col" }, html("small", {}, note), clock(time));
}

function drawRoute() {
  const origin = $("#timeline table").getBoundingClientRect();
  const points = $$("#timeline button.match")
    .sort((a, b) => a.dataset.order - b.dataset.order)
    .map((stop) => stop.getBoundingClientRect())
    .map(({ x, y, width, height }) => [x + width / 2 - origin.x, y + height / 2 - origin.y]);
  $("#timeline polyline").setAttribute("points", points.join(" "));
}
