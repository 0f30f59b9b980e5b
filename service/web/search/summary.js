// What a search found, in a sentence or two. It always names the filters, as they may be why it found nobody.

import { count } from "../lib/words.js";

/** @typedef {{ filters: Filter[], hasPerson: boolean, most: number }} Asked */

/** @type {(sightings: Match[], asked: Asked, markOf: (sighting: Match) => Mark | undefined) => string} */
export function summary(sightings, { filters, hasPerson, most }, markOf) {
  const narrowed = filters.length ? ` with these filters: ${filters.map(({ words }) => words).join("; ")}` : "";
  if (!sightings.length) return narrowed ? `No sightings${narrowed}.` : "No sightings. The gallery may be empty.";
  const all = count(sightings.length, "sighting");
  if (!hasPerson)
    return `${all}${narrowed}. Colours alone give no verdict: mark the person as right, and search again.`;
  if (!sightings[0].verdict) return `The nearest ${all}${narrowed}. This model gives no verdict yet.`;

  /** @param {Verdict} verdict */
  const having = (verdict) => sightings.filter((each) => each.verdict === verdict && markOf(each) !== "wrong");
  const [sure, possible] = [having("sure"), having("possible")];
  const maybe = possible.length ? ` ${count(possible.length, "possible sighting")} to check.` : "";
  if (!sure.length) return `No sure match${narrowed}.${maybe || " The nearest sightings are probably other people."}`;
  const cameras = new Set(sure.map((sighting) => sighting.camera_id).filter(Boolean)).size;
  const where = cameras ? ` on ${count(cameras, "camera")}` : "";
  const cut = sure.length + possible.length === most ? " The list is full, so there may be more." : "";
  return `${count(sure.length, "sure sighting")}${where}${narrowed}.${maybe}${cut}`;
}
