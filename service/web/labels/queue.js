// "Same person?": pairs of crops from two cameras, asked one at a time.

import { isRefusal, json } from "../lib/api.js";
import { button, empty, hint, panel } from "../lib/controls.js";
import { $, fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { attempt, notify, statusLine } from "../lib/status.js";
import { count } from "../lib/words.js";
import { facts } from "../parts/sighting.js";

const [AT_ONCE, MOST] = [20, 100];
const ANSWERS = [
  { key: "y", text: "Same person", same: true, class: "primary" },
  { key: "n", text: "Different people", same: false },
  { key: "s", text: "Skip", same: null, class: "plain" },
];

const [status, progress, shown] = [statusLine(), html("div", { class: "progress" }), html("div")];
const answers = html("div", { class: "row answers", hidden: true }, ANSWERS.map(answerButton));
/** @type {Set<string>} */
const skipped = new Set();
/** @type {Api["Pair"][]} */
let pairs = [];
let busy = false;

// The verdict and the score are not shown, as they would sway the answer.
export const queue = panel("Same person?", progress, shown, answers, status);

/** @param {KeyboardEvent} event */
export function answerByKey(event) {
  const chosen = ANSWERS.find(({ key }) => key === event.key.toLowerCase());
  if (chosen && !(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) answer(chosen.same);
}

export const loadQueue = () => attempt(status, "Finding pairs…", fetchPairs);

export const focusQueue = () => $("button", answers).focus();

/** @param {typeof ANSWERS[number]} choice */
function answerButton({ key, text, same, ...attributes }) {
  const shortcut = html("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  return button([text, shortcut], () => answer(same), { ...attributes, "aria-keyshortcuts": key });
}

/** @param {Api["Pair"]} pair */
const idsOf = ({ first, second }) => [first.id, second.id];

/** @param {AbortSignal} signal */
async function fetchPairs(signal) {
  const { items, people, needed } = await json(
    "GET",
    "/pairs",
    { limit: Math.min(AT_ONCE + skipped.size, MOST) },
    signal,
  );
  pairs = items.filter((pair) => !skipped.has(idsOf(pair).sort().join()));
  const tally = `${count(people, "person is", "people are")} labelled on two cameras. Adapting needs ${needed}.`;
  fill(progress, hint(tally), html("progress", { max: needed, value: people, "aria-label": "People labelled" }));
  showPair();
}

function showPair() {
  const [pair] = pairs;
  /** @param {Crop} record */
  const figure = (record) => html("figure", {}, picture(record), html("figcaption", {}, facts(record)));
  const none = empty("check", "No pairs to ask about", "More appear as people pass more than one camera.");
  fill(shown, pair ? html("div", { class: "pair large" }, figure(pair.first), figure(pair.second)) : none);
  answers.hidden = !pair;
}

// The queue is fetched again after each "same", as that label may settle other pairs and changes the tally.
/** @param {boolean | null} same */
async function answer(same) {
  if (busy || !pairs.length) return;
  busy = true;
  await attempt(status, "Saving…", async (signal) => {
    const said = await send(pairs[0], same);
    pairs.shift();
    if (same || !pairs.length) await fetchPairs(signal).finally(showPair);
    else showPair();
    return said;
  });
  busy = false;
}

/** @type {(pair: Api["Pair"], same: boolean | null) => Promise<string>} */
async function send(pair, same) {
  try {
    if (same !== null) {
      const { label } = await json("POST", "/pairs", { gallery_id: idsOf(pair), same });
      return same ? `Both are now labelled “${label}”.` : "Noted as different people.";
    }
  } catch (error) {
    if (!isRefusal(error, "unknown-crop", "conflict", "label-in-use")) throw error;
    notify(`That pair can't be answered. ${error.message}`, { kind: "error" });
  }
  skipped.add(idsOf(pair).sort().join());
  return "Skipped.";
}
