// A search's sightings: the route on a timeline, and below it a card for each, grouped by verdict.

/** @import { Stop } from "../parts/timeline.js" */
/** @import { Inquiry } from "./inquiry.js" */
import { button, check, hint, input, panel, row } from "../lib/controls.js";
import { $$, fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { place } from "../lib/words.js";
import { facts, footageLinks, VERDICTS, verdictBadge } from "../parts/sighting.js";
import { timeline } from "../parts/timeline.js";

/** @typedef {(sighting: Match, mark: Mark) => void} Toggle */

/** @type {(string | null)[]} */
const ORDER = Object.keys(VERDICTS);

/** @param {Match[]} sightings */
export const bestFirst = (sightings) =>
  sightings.toSorted((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) || a.rank - b.rank);

/** @type {(sighting: Match, toggle: Toggle) => HTMLElement} */
export function markButtons(sighting, toggle) {
  /** @type {(mark: Mark, text: string, icon: "check" | "close") => HTMLElement} */
  const one = (mark, text, icon) =>
    button(text, () => toggle(sighting, mark), {
      icon,
      class: `mark ${mark}`,
      "aria-label": `${text}: ${place(sighting)}`,
      "data-key": `${mark} ${sighting.track}`,
      "data-mark": mark,
    });
  return html(
    "div",
    { class: "marks", "data-track": sighting.track },
    one("right", "Right", "check"),
    one("wrong", "Wrong", "close"),
  );
}

// In place, so that marking moves neither the page nor the focus.
/** @param {Inquiry} inquiry */
export function showMarkButtons(inquiry) {
  for (const pressable of $$(".marks button")) {
    const mark = inquiry.markOf({ track: Number(pressable.parentElement?.dataset.track) });
    pressable.ariaPressed = `${mark === pressable.dataset.mark}`;
  }
}

/**
 * @param {{ toggle: Toggle } & Record<"why" | "watch", (sighting: Match) => unknown>
 *   & Record<"again" | "label" | "more", () => unknown>} on
 */
export function resultsView({ toggle, why, watch, again, label, more }) {
  const lanes = timeline();
  const withPossible = input({ type: "checkbox", onchange: () => showMarks() });
  const noRoute = hint("No sighting is sure or confirmed yet. Those that you mark as right appear here.");
  const tally = html("p", { role: "status" });
  const againButton = button("Search again", again, { title: "Search with the sightings that are marked right" });
  const labelButton = button("Label", label, { title: "Label the sightings that are marked right" });
  const bar = html("div", { class: "tally" }, tally, row(againButton, labelButton));
  const groups = html("div", { class: "groups" });
  const moreButton = button("Show more", more, { class: "more" });
  const element = html(
    "div",
    { class: "stack", hidden: true },
    panel("Route", check("Show possible", withPossible), noRoute, lanes.element),
    html(
      "section",
      { class: "panel sightings" },
      html("h2", { class: "unseen" }, "Sightings"),
      bar,
      groups,
      moreButton,
    ),
  );
  /** @type {Match[]} */
  let sightings = [];
  /** @type {Inquiry} */
  let inquiry;

  /** @param {Match} sighting */
  function card(sighting) {
    /** @param {string} text */
    const named = (text) => ({ "aria-label": `${text}: ${place(sighting)}`, "data-key": `${text} ${sighting.track}` });
    const score = html("span", { class: "score" }, sighting.score.toFixed(2));
    const ask = html("span", { class: "score ask" }, "Why");
    return html(
      "li",
      { class: "card" },
      button([picture(sighting), verdictBadge(sighting.verdict), ask, score], () => why(sighting), {
        class: "photo",
        ...named("Why"),
        "aria-description": `Score ${sighting.score.toFixed(2)}`,
      }),
      facts(sighting),
      markButtons(sighting, toggle),
      html(
        "div",
        { class: "links" },
        button("Alert me", () => watch(sighting), { icon: "bell", class: "link", ...named("Alert me") }),
        footageLinks(sighting),
      ),
    );
  }

  /** @param {[Verdict | null, Match[]]} entry */
  function group([verdict, members]) {
    const { name, meaning } = verdict ? VERDICTS[verdict] : { name: "Best first", meaning: null };
    const heading = html(
      "h3",
      {},
      name,
      " ",
      html("span", { class: "number" }, `${members.length}`),
      " ",
      meaning && html("small", {}, meaning),
    );
    return html("div", { class: `group ${verdict ?? ""}` }, heading, html("ol", { class: "cards" }, members.map(card)));
  }

  /** @param {Match} sighting */
  function kindOf(sighting) {
    const mark = inquiry.markOf(sighting);
    if (mark) return mark === "right" && "confirmed";
    return (
      (sighting.verdict === "sure" || (sighting.verdict === "possible" && withPossible.checked)) && sighting.verdict
    );
  }

  function showMarks() {
    /** @type {Stop[]} */
    const stops = sightings.flatMap((record) => {
      const kind = kindOf(record);
      return kind ? [{ record, kind, onPick: () => why(record) }] : [];
    });
    lanes.draw(stops);
    noRoute.hidden = stops.length > 0;
    const [right, wrong] = [inquiry.marked("right").length, inquiry.marked("wrong").length];
    tally.textContent = right + wrong ? `${right} right, ${wrong} wrong` : "Mark each as right or wrong";
    againButton.disabled = !(right + wrong);
    labelButton.disabled = !right;
    showMarkButtons(inquiry);
  }

  /** @type {(found: Match[], of: Inquiry, hasMore: boolean) => void} */
  function show(found, of, hasMore) {
    [sightings, inquiry] = [found, of];
    fill(groups, [...Map.groupBy(sightings, (sighting) => sighting.verdict)].map(group));
    element.hidden = !sightings.length;
    moreButton.hidden = !hasMore;
    showMarks();
  }

  return { element, show, showMarks };
}
