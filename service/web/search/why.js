// One sighting beside the person that was asked for: how sure the match is, and which parts of the body agree.

/** @import { Inquiry } from "./inquiry.js" */
import { json } from "../lib/api.js";
import { hint, row } from "../lib/controls.js";
import { openDialog } from "../lib/dialogs.js";
import { fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { attempt, statusLine } from "../lib/status.js";
import { camera, moment } from "../lib/words.js";
import { footageLinks, trackLink, VERDICTS } from "../parts/sighting.js";
import { ownPicture } from "./person.js";

// Each part of the body, with the share of a crop's height at which it ends.
/** @type {[string, number][]} */
const PARTS = [
  ["Head", 0.125],
  ["Upper body", 0.5],
  ["Legs", 0.875],
  ["Feet", 1],
];
// The least cosine for each word. Unrelated parts have one near 0, and the same pixels have 1.
/** @type {[number, string, Verdict][]} */
const AGREEMENTS = [
  [0.65, "Alike", "sure"],
  [0.4, "Partly alike", "possible"],
  [-Infinity, "Different", "unlikely"],
];

// There is no `inquiry` for a sighting that was found by its colours alone.
/** @type {(inquiry: Inquiry | null, sighting: Match, markButtons: HTMLElement) => void} */
export function explain(inquiry, sighting, markButtons) {
  /** @type {(image: HTMLElement, caption: string) => HTMLElement} */
  const figure = (image, caption) => html("figure", {}, image, html("figcaption", {}, caption));
  const [status, parts] = [statusLine(), html("div", { class: "stack" })];
  const compared = inquiry?.showsSomeone;
  const asked =
    compared && (inquiry.picture ? ownPicture(inquiry.picture, "") : picture(inquiry.case ?? inquiry.crops[0]));
  const pair = html(
    "div",
    { class: "pair" },
    asked && figure(asked, "Looking for"),
    figure(picture(sighting), "This sighting"),
  );
  const reasons = html(
    "div",
    { class: "stack" },
    html("p", {}, html("strong", {}, `${camera(sighting.camera_id)}, ${moment(sighting.timestamp)}`)),
    compared
      ? scale(sighting)
      : hint(`The chance that it shows these colours is about ${Math.round(100 * sighting.score)}%.`),
    parts,
    status,
    row(trackLink(sighting), footageLinks(sighting)),
    markButtons,
  );
  const unjudged = compared ? "No verdict for this sighting" : "Found by its colours";
  const heading = sighting.verdict ? VERDICTS[sighting.verdict].meaning : unjudged;
  openDialog(heading, html("div", { class: "why" }, pair, reasons), "wide");
  if (!compared) return;
  attempt(status, "Comparing…", async (signal) => {
    const first = await inquiry.firstPicture();
    const why = await json(
      "POST",
      "/explain",
      { ...first, gallery_id: [...(first.gallery_id ?? []), sighting.id] },
      signal,
    );
    fill(
      parts,
      why.stripes ? bodyParts(why) : hint("This model compares whole pictures, so it can't say which parts agree."),
    );
    if (!sighting.verdict || !why.verdict || why.verdict === sighting.verdict) return "";
    return `These two pictures alone would be “${why.verdict}”. The search also uses the person's other sightings.`;
  });
}

/** @param {Match} sighting */
function scale({ verdict, score }) {
  /** @param {[string, { name: string }]} entry */
  const step = ([key, { name }]) => html("li", { class: key, "aria-current": key === verdict && "true" }, name);
  return [
    verdict && html("ol", { class: "scale", "aria-label": "Verdict" }, Object.entries(VERDICTS).reverse().map(step)),
    hint(`It scores ${score.toFixed(2)}, where a stranger scores about 0 and the same picture scores 1.`),
    verdict && hint("The verdict also weighs how common the outfit is here, so it doesn't follow the score alone."),
  ];
}

// The model pairs horizontal stripes of the two crops. Each of the sighting's stripes counts by its best pair.
/** @param {Api["Explanation"]} explanation */
function bodyParts({ stripes, pairs }) {
  /** @param {number} stripe */
  const best = (stripe) => Math.max(...pairs.filter((pair) => pair.second === stripe).map((pair) => pair.similarity));
  /** @param {number} stripe */
  const partOf = (stripe) => PARTS.find(([, end]) => (stripe + 0.5) / stripes <= end)?.[0];
  const rows = [...Map.groupBy(Array(stripes).keys(), partOf)].map(([name, own]) => {
    const similarity = own.reduce((sum, stripe) => sum + best(stripe), 0) / own.length;
    const [, word, kind] = AGREEMENTS.find(([least]) => similarity >= least) ?? [];
    const bar = html("span", { class: `bar ${kind}` });
    bar.style.setProperty("--share", `${Math.max(similarity, 0.03)}`);
    return html("tr", {}, html("th", { scope: "row" }, name), html("td", {}, bar), html("td", {}, word));
  });
  return html(
    "table",
    { class: "parts" },
    html("caption", {}, "How the parts of the body compare"),
    html("tbody", {}, rows),
  );
}
