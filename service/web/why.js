// "Why this match": two crops, the stripes that were paired, and the regions that the network chose.

import { imageOf, json } from "./api.js";
import { $, attempt, html, svg } from "./dom.js";
import { camera, moment } from "./words.js";

const [WIDTH, HEIGHT, BETWEEN] = [128, 256, 110];
const LEFTS = [0, WIDTH + BETWEEN];

// `asked` is the query's picture, or a stored crop's record.
export function explain(asked, match) {
  const stored = !(asked instanceof Blob);
  $("#why-figure").replaceChildren();
  $("#why").showModal();
  attempt($("#why .status"), "Comparing…", async (signal) => {
    const fields = stored ? { gallery_id: [asked.id, match.id] } : { image: asked, gallery_id: match.id };
    const [why, ...pictures] = await Promise.all([
      json("POST", "/explain", fields, signal),
      stored ? imageOf(asked) : asked,
      imageOf(match),
    ]);
    signal.throwIfAborted();
    const legend = why.stripes
      ? "Lines join the stripes that were paired; a stronger line is a closer pair. Orange boxes are the regions that the network chose."
      : "This model compares whole pictures: it has no stripes or regions.";
    $("#why-figure").replaceChildren(figure(why, pictures), html("p", { class: "hint" }, legend));
    return `${camera(match.camera_id)}, ${moment(match.timestamp)}. These two alone score ${why.score.toFixed(2)}.`;
  });
}

function figure(why, pictures) {
  const band = HEIGHT / why.stripes;
  const pairs = why.pairs.map(({ first, second, similarity }) => {
    const strength = Math.max(similarity, 0.1);
    const ends = { x1: WIDTH, y1: (first + 0.5) * band, x2: LEFTS[1], y2: (second + 0.5) * band };
    const look = { class: "pair", "stroke-width": 4 * strength, "stroke-opacity": strength };
    const title = `Stripes ${first + 1} and ${second + 1}: ${similarity.toFixed(2)}`;
    return svg("line", { ...ends, ...look }, svg("title", {}, title));
  });
  const sides = pictures.map((picture, side) => {
    const href = URL.createObjectURL(picture);
    const onload = () => URL.revokeObjectURL(href);
    const bands = Array.from({ length: Math.max(why.stripes - 1, 0) }, (_, i) => (i + 1) * band);
    return svg(
      "g",
      { transform: `translate(${LEFTS[side]})` },
      svg("image", { href, onload, width: WIDTH, height: HEIGHT, preserveAspectRatio: "none" }),
      bands.map((y) => svg("line", { class: "band", x2: WIDTH, y1: y, y2: y })),
      why.regions[side].map(region),
      svg("text", { x: WIDTH / 2, y: HEIGHT + 15 }, ["Asked with", "Sighting"][side]),
    );
  });
  const viewBox = `-2 -2 ${LEFTS[1] + WIDTH + 4} ${HEIGHT + 24}`;
  return svg("svg", { viewBox, role: "img", "aria-label": "The two crops and their paired stripes" }, sides, pairs);
}

function region({ box: [x1, y1, x2, y2], weight }) {
  const place = { x: x1 * WIDTH, y: y1 * HEIGHT, width: (x2 - x1) * WIDTH, height: (y2 - y1) * HEIGHT };
  return svg("rect", { ...place, class: "region", "stroke-opacity": 0.3 + 0.7 * weight });
}
