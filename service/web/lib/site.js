// What `GET /info` last said of the server: its cameras, colours and detector.

import { json } from "./api.js";
import { byName } from "./words.js";

/** @type {((info: Api["Info"]) => unknown)[]} */
const listeners = [];

/** @type {{ info: Api["Info"] | null, cameras: string[] }} */
export const site = { info: null, cameras: [] };

export async function loadSite() {
  site.info = await json("GET", "/info");
  site.cameras = Object.keys(site.info.counts.cameras).sort(byName);
  for (const listener of listeners) listener(site.info);
  return site.info;
}

// Calls the listener now, if the site is known, and after each later load.
/** @param {(info: Api["Info"]) => unknown} listener */
export function onSite(listener) {
  listeners.push(listener);
  if (site.info) listener(site.info);
}
