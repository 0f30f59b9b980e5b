// The pieces that show a crop or a sighting, wherever it appears.

import { html } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { camera, clock, count, day, place, start } from "../lib/words.js";

export const VERDICTS = {
  sure: { name: "Sure", meaning: "Very likely the same person" },
  possible: { name: "Possible", meaning: "May be the same person" },
  unlikely: { name: "Unlikely", meaning: "Probably someone else" },
};

/** @param {Verdict | null} verdict */
export const verdictBadge = (verdict) => verdict && html("span", { class: `badge ${verdict}` }, VERDICTS[verdict].name);

/** @param {Record<string, string> | string[][]} filters */
export const galleryAddress = (filters) => `#gallery?${new URLSearchParams(filters)}`;

/** @param {Sighting} record */
export function facts(record) {
  const time = start(record);
  return html(
    "div",
    { class: "facts" },
    html("strong", {}, camera(record.camera_id)),
    html("time", { datetime: time }, html("b", {}, clock(time)), " ", html("span", {}, day(time))),
    record.label && html("span", { class: "label" }, icon("tag"), record.label),
  );
}

/** @param {Sighting} record */
export function trackLink(record) {
  const text = `Track of ${count(record.span?.crops ?? 1, "crop")}`;
  return html("a", { href: galleryAddress({ track: `${record.track}` }) }, text);
}

/** @type {(address: unknown, schemes: string[], text: (url: URL) => string, record: Sighting) => Child} */
function outsideLink(address, schemes, text, record) {
  const url = typeof address === "string" && URL.parse(address);
  if (!url || !schemes.includes(url.protocol)) return null;
  const attributes = { href: url.href, target: "_blank", rel: "noreferrer", class: "footage" };
  return html("a", { ...attributes, "aria-label": `${text(url)}: ${place(record)}` }, icon("play"), text(url));
}

// A link from a crop's metadata names its host, as any camera's key may set it. Only an admin sets playback.
/** @param {Sighting} record */
export const footageLinks = (record) => [
  outsideLink(record.playback_url, ["http:", "https:", "rtsp:", "rtsps:"], () => "Footage", record),
  outsideLink(record.metadata.url, ["http:", "https:"], (url) => `Open on ${url.hostname}`, record),
];
