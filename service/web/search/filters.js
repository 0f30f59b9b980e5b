// What narrows a search: the cameras, the period and the least verdict.

import { check, details, field, input, select } from "../lib/controls.js";
import { html } from "../lib/dom.js";
import { periodFields } from "../lib/period.js";
import { onSite } from "../lib/site.js";
import { cameraChoice } from "../parts/camera_choice.js";

const LEAST = { unlikely: "All verdicts", possible: "Sure and possible", sure: "Sure only" };
const SIZES = ["30", "100", "500"];
const BESIDE_RESULTS = "(min-width: 900px)";

export function filterFields() {
  const cameras = cameraChoice();
  const period = periodFields();
  const least = select(Object.entries(LEAST));
  const most = select(SIZES.map((size) => [size, size]));
  const rerank = input({ type: "checkbox" });
  const element = details(
    "Filters",
    cameras.element,
    period.elements,
    html("div", { class: "instant" }, field("Show", least), field("At most", most)),
    check("Re-rank by shared neighbours", rerank),
  );
  element.open = matchMedia(BESIDE_RESULTS).matches;
  onSite(cameras.update);

  // A search with no picture has no verdicts.
  const verdict = () => /** @type {Verdict} */ (least.disabled ? "unlikely" : least.value);

  return {
    element,
    /** @param {boolean} allowed */
    allowVerdicts: (allowed) => (least.disabled = rerank.disabled = !allowed),
    read: () => ({
      camera: cameras.read(),
      ...period.read(),
      verdict: verdict(),
      top_k: Number(most.value),
      rerank: rerank.checked && !rerank.disabled,
    }),
    inForce() {
      const own = { words: LEAST[verdict()].toLowerCase(), clear: () => (least.value = "unlikely") };
      return [...cameras.inForce(), ...period.inForce(), ...(verdict() === "unlikely" ? [] : [own])];
    },
    canAskForMore: () => most.value !== SIZES.at(-1),
    askForMore: () => (most.selectedIndex += 1),
  };
}
