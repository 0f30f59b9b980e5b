// A lane for each camera, and a column for each sighting, in the order of time.
// Columns are evenly spaced, as seconds and hours can't share a scale; each says how much later it is.

import { $, $$, fill, html, svg } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { camera, clock, day, duration, place, start } from "../lib/words.js";

/** @typedef {{ record: Sighting, kind: "confirmed" | "sure" | "possible", onPick: () => unknown }} Stop */

export function timeline() {
  const route = html("p", { class: "route" });
  const lanes = html("div", { class: "lanes" });
  const resizes = new ResizeObserver(() => drawLine(lanes));
  lanes.onkeydown = (event) => moveFocus(event, lanes);

  /** @param {Stop[]} given */
  function draw(given) {
    const stops = given.toSorted((a, b) => Date.parse(start(a.record)) - Date.parse(start(b.record)));
    const cameras = stops.filter((stop) => stop.kind !== "possible").map((stop) => stop.record.camera_id);
    const visits = cameras.filter((name, i) => !i || name !== cameras[i - 1]);
    route.textContent = visits.map(camera).join(" → ");
    const scrolled = lanes.scrollLeft;
    resizes.disconnect();
    fill(lanes, stops.length && html("div", {}, grid(stops), svg("svg", { "aria-hidden": "true" }, svg("polyline"))));
    if (stops.length) resizes.observe($("table", lanes));
    lanes.scrollLeft = scrolled;
  }

  return { element: html("div", { class: "timeline" }, route, lanes), draw };
}

/** @param {Stop[]} stops */
function grid(stops) {
  /** @param {string | null} name */
  const lane = (name) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, camera(name)),
      stops.map((stop, order) => html("td", {}, stop.record.camera_id === name && stopButton(stop, order))),
    );
  const times = stops.map((stop) => start(stop.record));
  return html(
    "table",
    { "aria-label": "Sightings by camera and time. The arrow keys move between them." },
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        html("td"),
        times.map((time, i) => heading(time, times[i - 1])),
      ),
    ),
    html("tbody", {}, [...new Set(stops.map((stop) => stop.record.camera_id))].map(lane)),
  );
}

/** @type {(time: string, before?: string) => HTMLElement} */
function heading(time, before) {
  const sameDay = before && day(before) === day(time);
  const note = sameDay ? `+${duration((Date.parse(time) - Date.parse(before)) / 1000)}` : day(time);
  return html("th", { scope: "col" }, html("small", {}, note), clock(time));
}

/** @type {(stop: Stop, order: number) => HTMLElement} */
function stopButton({ record, kind, onPick }, order) {
  const attributes = { type: "button", class: `stop ${kind}`, title: `${place(record)}, ${kind}`, onclick: onPick };
  const keys = { tabindex: order ? -1 : 0, "data-order": order, "data-key": `stop ${record.track}` };
  return html("button", { ...attributes, ...keys }, picture(record));
}

// The whole timeline is one stop for the Tab key.
/** @type {(event: KeyboardEvent, lanes: HTMLElement) => void} */
function moveFocus(event, lanes) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  const next = step && $(`[data-order="${Number(document.activeElement?.getAttribute("data-order")) + step}"]`, lanes);
  if (!next) return;
  event.preventDefault();
  for (const stop of $$(".stop", lanes)) stop.tabIndex = stop === next ? 0 : -1;
  next.focus();
}

/** @param {HTMLElement} lanes */
function drawLine(lanes) {
  const origin = $("table", lanes).getBoundingClientRect();
  const points = $$(".stop:not(.possible)", lanes)
    .sort((a, b) => Number(a.dataset.order) - Number(b.dataset.order))
    .map((stop) => stop.getBoundingClientRect())
    .map(({ x, y, width, height }) => [x + width / 2 - origin.x, y + height / 2 - origin.y]);
  $("polyline", lanes).setAttribute("points", points.join(" "));
}
