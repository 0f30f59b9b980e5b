// The Adapt tab: learning a metric from the gallery's labels, and taking it back.
// What it shows comes from the server, so it is true after a reload and when a colleague has started the work.

import { call, isRefusal, json } from "../lib/api.js";
import { button, hint, panel, row, tableOf, title } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { attempt, say, statusLine } from "../lib/status.js";
import { count, moment } from "../lib/words.js";

const POLL_MS = 500;
const [LIVE, NO_BETTER] = ["The new metric is live.", "Nothing changed: the new metric was not better beyond chance."];
/** @type {[string, (figures: Api["Accuracy"]) => number | undefined][]} */
const MEASURES = [
  ["The first result is the right person (rank-1)", (figures) => figures.rank_1],
  ["All their sightings rank high (mAP)", (figures) => figures.mean_ap],
  ["Someone who is there is found as sure", (figures) => figures.verdicts.sure?.found],
  ["Someone who is there is found as possible or sure", (figures) => figures.verdicts.possible?.found],
  ["Someone who is absent gets a false sure", (figures) => figures.verdicts.sure?.false],
  ["Someone who is absent gets a false possible or sure", (figures) => figures.verdicts.possible?.false],
];

const [status, state, corrected, figures] = [statusLine(), html("p", { class: "state" }), hint(), html("div")];
const bar = html("progress", { "aria-label": "Learning", hidden: true });
const learnButton = button("Learn from the labels", learn, { class: "primary", disabled: true });
const undoButton = button("Take it back", undo, { disabled: true });
let asking = false; // this page's own call is under way

export const element = html(
  "section",
  { id: "adapt", class: "narrow" },
  title("Adapt"),
  panel(
    "Fit the search to your cameras",
    null,
    hint(
      "It learns from the people who are ",
      html("a", { href: "#labels" }, "labelled"),
      " on two cameras or more. The result goes live only if it finds held-out people better. Searches go on meanwhile.",
    ),
    state,
    corrected,
    row(learnButton, undoButton),
    bar,
    status,
  ),
  figures,
);

export const enter = () => asking || attempt(status, "Loading…", follow);

const pause = () => new Promise((resolve) => setTimeout(resolve, POLL_MS));

// Shows the server's state, and waits out any learning that is under way.
/** @param {AbortSignal} signal */
async function follow(signal) {
  const before = await refresh(signal);
  if (before.progress === null) return "";
  say(status, "Learning…", "busy");
  let now = before;
  while (now.progress !== null) now = await pause().then(() => refresh(signal));
  return now.metric && now.metric.time !== before.metric?.time
    ? LIVE
    : "Learning has ended, and no new metric went live.";
}

/** @param {AbortSignal} signal */
async function refresh(signal) {
  const adaptation = await json("GET", "/adapt", {}, signal);
  const { progress, metric, corrected_cameras: cameras } = adaptation;
  const learning = asking || progress !== null;
  state.textContent = metric ? `A learned metric is live, since ${moment(metric.time)}.` : "No learned metric is live.";
  corrected.textContent = cameras.length
    ? `These cameras are corrected by themselves, with no labels: ${cameras.join(", ")}.`
    : "";
  Object.assign(bar, { hidden: !learning, value: progress ?? 0 });
  learnButton.disabled = learning;
  undoButton.disabled = learning || !metric;
  showFigures(metric);
  return adaptation;
}

/** @param {Api["Report"] | null} report */
function showFigures(report) {
  if (!report) return fill(figures);
  const rows = MEASURES.filter(([, of]) => of(report.before) != null && of(report.after) != null).map(([name, of]) => [
    name,
    ...[report.before, report.after].map((each) => `${of(each)?.toFixed(1)}%`),
  ]);
  const basis = hint(
    `Measured on ${count(report.people, "held-out person", "held-out people")}, with ${count(report.crops, "crop")}.`,
  );
  const heading = report.applied ? "The live metric" : "The last try, which did not go live";
  fill(figures, panel(heading, null, basis, tableOf(["Measure", "Before", "After"], rows)));
}

function learn() {
  attempt(status, "Learning…", async (signal) => {
    asking = learnButton.disabled = undoButton.disabled = true;
    const learned = json("POST", "/adapt");
    const ended = learned.catch(() => {}).then(() => (asking = false));
    while (asking) await Promise.race([ended, pause()]).then(() => refresh(signal).catch(() => {}));
    await refresh(signal);
    const report = await learned.catch((error) =>
      isRefusal(error, "already-learning") ? null : Promise.reject(error),
    );
    if (!report) return follow(signal); // a colleague was first
    showFigures(report);
    return report.applied ? LIVE : NO_BETTER;
  });
  status.focus();
}

function undo() {
  attempt(status, "Taking it back…", async (signal) => {
    await call("DELETE", "/adapt").finally(() => refresh(signal));
    return "The learned metric is taken back.";
  });
  status.focus();
}
