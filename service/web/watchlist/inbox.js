// The alerts that are waiting, each with both pictures.

import { json } from "../lib/api.js";
import { button, check, empty, hint, input, panel, row } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { act } from "../lib/status.js";
import { moment, place, watchedName } from "../lib/words.js";
import { facts, footageLinks, verdictBadge } from "../parts/sighting.js";
import { findPerson } from "../search/tab.js";
import { loadAlerts, onAlerts } from "./alerts.js";

const list = html("div", { class: "stack" });
const withOld = input({ type: "checkbox", onchange: () => act(loadAlerts) });
const all = button("Acknowledge all", () => acknowledge(waiting), { hidden: true });
/** @type {Api["Alert"][]} */
let waiting = [];
let drawn = "";

export const inbox = panel("Inbox", row(check("Show acknowledged", withOld), all), list);

onAlerts(async (reply) => {
  const wanted = withOld.checked && inbox.checkVisibility();
  const { items, waiting: total } = wanted ? await json("GET", "/alerts", { all: true }).catch(() => reply) : reply;
  if (wanted && !withOld.checked) return;
  const now = JSON.stringify([items, total]);
  if (now === drawn) return;
  drawn = now;
  waiting = items.filter((alert) => !alert.acknowledged);
  all.hidden = waiting.length < 2;
  fill(
    list,
    items.length
      ? html("ul", { class: "tiles" }, items.map(tile))
      : empty("check", "No alerts are waiting", "New ones appear here by themselves."),
    total > waiting.length && hint(`${(total - waiting.length).toLocaleString()} older alerts are waiting too.`),
  );
});

// By their ids, so that an alert which came a moment ago is not acknowledged unseen.
/** @param {Api["Alert"][]} alerts */
function acknowledge(alerts) {
  act(async () => {
    await json("POST", "/alerts/acknowledge", { id: alerts.map(({ id }) => id) });
    await loadAlerts();
  });
}

/** @param {Api["Alert"]} alert */
function tile(alert) {
  const { match, acknowledged } = alert;
  const name = watchedName(alert.standing_query);
  /** @param {string} text */
  const named = (text) => ({ "aria-label": `${text}: ${name}, ${place(match)}`, "data-key": `${text} ${alert.id}` });
  /** @type {(source: Pictured, caption: string) => HTMLElement} */
  const figure = (source, caption) => html("figure", {}, picture(source), html("figcaption", {}, caption));
  return html(
    "li",
    { class: `tile alert ${acknowledged ? "done" : ""}` },
    html("div", { class: "pair" }, figure({ image_url: alert.query_image_url }, "Watched"), figure(match, "Seen")),
    html(
      "div",
      {},
      html("h3", {}, name),
      row(verdictBadge(match.verdict), hint(`Score ${match.score.toFixed(2)}`)),
      facts(match),
      footageLinks(match),
      acknowledged && hint(`Acknowledged by ${alert.acknowledged_by}, ${moment(acknowledged)}`),
      row(
        !acknowledged &&
          button("Acknowledge", () => acknowledge([alert]), { class: "primary", ...named("Acknowledge") }),
        button("Follow", () => findPerson(match), named("Follow")),
      ),
    ),
  );
}
