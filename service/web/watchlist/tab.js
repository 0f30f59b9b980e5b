// The Watchlist tab: the inbox, who is watched, and for an admin the webhooks.

import { call, json, session } from "../lib/api.js";
import { button, empty, hint, panel, tableOf, title } from "../lib/controls.js";
import { confirmed } from "../lib/dialogs.js";
import { fill, html } from "../lib/dom.js";
import { picture } from "../lib/pictures.js";
import { act, attempt, statusLine } from "../lib/status.js";
import { count, duration, moment, watchedName } from "../lib/words.js";
import { loadAlerts } from "./alerts.js";
import { falseAlerts } from "./dialog.js";
import { inbox } from "./inbox.js";

const status = statusLine();
const [watched, webhooks] = [html("div"), html("div")];

export const element = html(
  "section",
  { id: "watchlist" },
  title("Watchlist"),
  status,
  inbox,
  panel("Watched people", null, watched),
  webhooks,
);

export const enter = () =>
  attempt(status, "", async (signal) => {
    const [{ items, false_alerts: rates }, hooks] = await Promise.all([
      json("GET", "/standing-queries", {}, signal),
      session.isAdmin ? json("GET", "/webhooks", {}, signal) : null,
      loadAlerts(),
    ]);
    const nobody = empty("bell", "Nobody is watched", "Press “Alert me” on a search, a sighting or a case.");
    fill(
      watched,
      items.length
        ? html(
            "ul",
            { class: "tiles" },
            items.map((each) => tile(each, rates)),
          )
        : nobody,
    );
    fill(
      webhooks,
      hooks?.items.length &&
        panel("Webhooks", null, tableOf(["Name", "Address", "Test"], hooks.items.map(webhookCells))),
    );
  });

/** @type {(query: Api["Standing"], rates: Record<string, number> | null) => HTMLElement} */
function tile(query, rates) {
  const { events, cooldown_seconds: cooldown } = query;
  const stop = button("Stop watching", () => act(() => stopWatching(query)), {
    "aria-label": `Stop watching: ${watchedName(query)}`,
  });
  const lines = [
    rates &&
      `${query.verdict === "sure" ? "Sure matches only" : "Possible matches too"}. ${falseAlerts(rates[query.verdict])}`,
    query.min_score != null && `Scores of ${query.min_score} or more.`,
    query.camera.length && `Only on ${query.camera.join(", ")}.`,
    query.exclude_camera.length && `Not on ${query.exclude_camera.join(", ")}.`,
    cooldown && `Quiet for ${duration(cooldown)} after an alert.`,
    query.old_footage && "Alerts on old footage too.",
    query.old_matches && `${count(query.old_matches, "match", "matches")} in old footage raised no alert.`,
    query.webhook &&
      `To ${query.webhook}: ${events.sent} sent, ${events.waiting} waiting, ${events.failed} failed. ${events.error ?? ""}`,
  ];
  return html(
    "li",
    { class: "tile" },
    picture(query),
    html(
      "div",
      {},
      html("h3", {}, watchedName(query)),
      html("p", {}, `Until ${moment(query.expires)}, for ${query.who}`),
      hint(lines.filter(Boolean).join(" ")),
      stop,
    ),
  );
}

/** @param {Api["Standing"]} query */
async function stopWatching(query) {
  const warning = `“${watchedName(query)}” will raise no more alerts, for any operator.`;
  if (!(await confirmed("Stop watching?", [warning], "Stop watching", "Keep watching"))) return;
  await call("DELETE", "/standing-queries/{id}", { id: query.id }).finally(enter);
}

/** @param {Api["Webhook"]} webhook */
function webhookCells({ name, origin }) {
  async function test() {
    const { delivered, error } = await json("POST", "/webhooks/{name}/test", { name });
    if (!delivered) throw new Error(`The test event did not reach ${name}: ${error}`);
    return `The test event reached ${name}.`;
  }
  return [name, origin, button("Send a test event", () => act(test), { "aria-label": `Send a test event: ${name}` })];
}
