// Learning a metric from the gallery's labelled crops, and taking it back.

import { call, json } from "./api.js";
import { $, attempt, html } from "./dom.js";
import { count, moment } from "./words.js";

const POLL_MS = 500;

const status = $("#adapt .status");
const bar = $("#adapt progress");

export const showAdaptation = () => attempt(status, "Loading…", refresh);

async function refresh() {
  const { metric, corrected_cameras: cameras } = await json("GET", "/adapt");
  $("#metric").textContent = metric
    ? `A metric is live, learned on ${moment(metric.time)}.`
    : "No learned metric is live.";
  $("#corrected").textContent = cameras.length ? `Corrected with no labels: ${cameras.join(", ")}.` : "";
  $("#unlearn").disabled = !metric;
  showFigures(metric);
}

function showFigures(report) {
  $("#adapt table").hidden = !report;
  if (!report) return;
  $("#adapt caption").textContent = `On ${report.people} held-out people, with ${count(report.crops, "crop")}`;
  const row = (name, { rank_1, mean_ap }) =>
    html("tr", {}, html("th", { scope: "row" }, name), [rank_1, mean_ap].map((n) => html("td", {}, n.toFixed(1))));
  $("#adapt tbody").replaceChildren(row("Before", report.before), row("After", report.after));
}

async function learn() {
  Object.assign(bar, { hidden: false, value: 0 });
  $("#learn").disabled = true;
  const poll = () => json("GET", "/adapt").then(({ progress }) => (bar.value = progress ?? 0), () => {});
  const polling = setInterval(poll, POLL_MS);
  try {
    const report = await json("POST", "/adapt");
    await refresh();
    showFigures(report);
    return report.applied ? "The new metric is live." : "Nothing changed: the new metric was not better beyond noise.";
  } finally {
    clearInterval(polling);
    bar.hidden = true;
    $("#learn").disabled = false;
  }
}

$("#learn").onclick = () => attempt(status, "Learning…", learn);
$("#unlearn").onclick = () =>
  attempt(status, "Taking it back…", async () => {
    await call("DELETE", "/adapt");
    await refresh();
    return "The learned metric is taken back.";
  });
