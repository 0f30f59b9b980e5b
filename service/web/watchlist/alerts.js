// Asks for new alerts whichever tab is on show, and says so when one comes.

import { json } from "../lib/api.js";
import { $, html } from "../lib/dom.js";
import { notify } from "../lib/status.js";
import { place, watchedName } from "../lib/words.js";

const POLL_MS = 4000;

const badge = html("span", { class: "waiting" });
/** @type {((inbox: Api["AlertList"]) => unknown)[]} */
const listeners = [];
/** @type {Set<string> | null} */
let seen = null; // the ids of the alerts that have been announced, or were waiting at the start
/** @type {HTMLElement | undefined} */
let notice;
let latest = 0;

/** @param {(inbox: Api["AlertList"]) => unknown} listener */
export const onAlerts = (listener) => listeners.push(listener);

export async function pollAlerts() {
  $("#offline").hidden = await loadAlerts().then(
    () => true,
    () => false,
  );
  setTimeout(pollAlerts, POLL_MS);
}

export async function loadAlerts() {
  const own = ++latest;
  const inbox = await json("GET", "/alerts");
  if (own !== latest) return; // it may list an alert that has since been acknowledged
  const [newest] = inbox.items.filter(({ id }) => seen && !seen.has(id));
  const isInboxShown = location.hash.startsWith("#watchlist");
  if (newest || isInboxShown) notice?.remove();
  if (newest && !isInboxShown) {
    /** @type {[string, () => unknown]} */
    const action = ["See it", () => (location.hash = "#watchlist")];
    notice = notify(`Alert: ${watchedName(newest.standing_query)} at ${place(newest.match)}.`, {
      kind: "alarm",
      action,
    });
  }
  seen ??= new Set();
  for (const { id } of inbox.items) seen.add(id);
  badge.textContent = `${inbox.waiting}`;
  badge.hidden = !inbox.waiting;
  $('nav [href="#watchlist"]').append(badge);
  document.title = inbox.waiting ? `(${inbox.waiting}) Passerby` : "Passerby";
  for (const listener of listeners) listener(inbox);
}
