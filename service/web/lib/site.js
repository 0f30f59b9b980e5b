// What `GET /info` last said of the server: its cameras, colours and detector.

import { json } from "./api.js";
import { byName } from "./words.js";

const listeners = [];

export const site = { info: null, cameras: [] };

export async function loadSite() {
  site.info = await json("GET", "/info");
  site.cameras = Object.keys(site.info.counts.cameras).sort(byName);
  for (const listener of listeners) listener();
}

// Calls the listener now, if the site is known, and after each later load.
export function onSite(listener) {
  listeners.push(listener);
  if (site.info) listener();
}
