// "Alert me": putting a person on the watchlist. Each function resolves to what was done, in words.

import { json, session } from "../lib/api.js";
import { check, details, field, fieldset, hint, input, select, textInput } from "../lib/controls.js";
import { formDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { blobOf } from "../lib/pictures.js";
import { moment, place } from "../lib/words.js";
import { cameraChoice } from "../parts/camera_choice.js";

const LENGTHS = [
  ["1h", "1 hour"],
  ["8h", "8 hours"],
  ["24h", "1 day"],
  ["7d", "1 week"],
  ["30d", "30 days"],
  ["90d", "90 days"],
];
const COOLDOWNS = [
  ["0", "No time"],
  ["1min", "1 minute"],
  ["10min", "10 minutes"],
  ["1h", "1 hour"],
];
const MOST_CROPS = 31;

/** @param {number} rate */
export const falseAlerts = (rate) =>
  `About ${rate < 10 ? rate : Math.round(rate)} false alerts for every 10,000 passers-by.`;

/** @param {Sighting} record */
export const watchCrop = (record) => watchDialog({ gallery_id: record.id }, record.label ?? `Seen at ${place(record)}`);

// Its confirmed crops are used if it has any, so that deleting those crops ends the watch too.
/** @param {WholeCase} whole */
export async function watchCase(whole) {
  const right = whole.sightings.flatMap(({ mark, record }) => (record && mark === "right" ? record.id : []));
  const person = right.length ? { gallery_id: right.slice(-MOST_CROPS) } : { image: await blobOf(whole) };
  return watchDialog(person, whole.name);
}

/** @param {Partial<Fields<"POST", "/standing-queries">>} person @param {string} suggestedName */
export async function watchDialog(person, suggestedName) {
  const [{ false_alerts: rates }, webhooks] = await Promise.all([
    json("GET", "/standing-queries"),
    session.isAdmin && json("GET", "/webhooks"),
  ]);
  const name = textInput({ value: suggestedName.slice(0, 256), autofocus: true, required: true, pattern: ".*\\S.*" });
  const [expires, cooldown] = [select(LENGTHS, "8h"), select(COOLDOWNS)];
  const trigger = rates ? verdictChoice(rates) : scoreChoice();
  const [cameras, oldFootage] = [cameraChoice(), input({ type: "checkbox" })];
  // Only an admin may list the webhooks, but any operator may name one.
  const webhook = webhooks
    ? select([["", "None"], ...webhooks.items.map((each) => [each.name, each.name])])
    : textInput();
  cameras.update();

  async function submit() {
    const started = await json("POST", "/standing-queries", {
      ...person,
      ...trigger.read(),
      name: name.value,
      expires: expires.value,
      cooldown: cooldown.value,
      camera: cameras.read(),
      old_footage: oldFootage.checked,
      webhook: webhook.value.trim() || null,
      inbox_only: !webhook.value.trim(),
    });
    return `“${started.name}” is on the watchlist until ${moment(started.expires)}.`;
  }

  const body = [
    field("Name for the alerts", name),
    trigger.element,
    html("div", { class: "halves" }, field("Watch for", expires), field("Quiet after an alert for", cooldown)),
    details(
      "More options",
      cameras.element,
      check("Also alert on old footage that is loaded later", oldFootage),
      field("Also send to this webhook", webhook),
    ),
  ];
  return formDialog({ heading: "Alert me when this person is seen", body, action: "Start watching", submit });
}

/** @param {Record<string, number>} rates */
function verdictChoice(rates) {
  /** @type {(value: Verdict, text: string) => HTMLElement} */
  const option = (value, text) => {
    const radio = input({ type: "radio", name: "verdict", value, checked: value === "sure" });
    return html(
      "label",
      { class: "option" },
      radio,
      html("span", {}, text, " ", html("small", {}, falseAlerts(rates[value]))),
    );
  };
  const element = fieldset("Alert on", option("sure", "Sure matches only"), option("possible", "Possible matches too"));
  /** @returns {{ verdict: Api["Standing"]["verdict"] }} */
  const read = () => ({ verdict: element.querySelector("[value=sure]:checked") ? "sure" : "possible" });
  return { element, read };
}

function scoreChoice() {
  const score = input({ type: "number", min: 0, max: 1, step: 0.01, value: 0.7, required: true });
  const element = [field("Least score", score), hint("This model gives no verdict yet, so a score decides.")];
  return { element, read: () => ({ min_score: score.valueAsNumber }) };
}
