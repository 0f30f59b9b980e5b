// Numbers and times as the operator reads them, in the browser's time zone.

const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
/** @type {[number, string][]} */
const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
];

export const ZONE = DAY.resolvedOptions().timeZone;
export const byName = new Intl.Collator([], { numeric: true }).compare;

/** @type {(n: number, one: string, many?: string) => string} */
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {string} text */
export const sentence = (text) => capital(text) + (/[.?…]$/.test(text) ? "" : ".");
/** @param {Time} time */
export const day = (time) => DAY.format(new Date(time));
/** @param {Time} time */
export const clock = (time) => CLOCK.format(new Date(time));
/** @param {Time} time */
export const moment = (time) => `${day(time)} ${clock(time)}`;
/** @param {string | null} name */
export const camera = (name) => name ?? "No camera";
/** @param {Sighting} record */
export const start = (record) => record.span?.first ?? record.timestamp;
/** @param {Sighting} record */
export const place = (record) => `${camera(record.camera_id)}, ${moment(start(record))}`;
/** @param {Api["Named"]} query */
export const watchedName = ({ name, id }) => name ?? `Person ${id.slice(0, 6)}`;

/** @type {(first: Time, last: Time) => string} */
export function period(first, last) {
  if (moment(first) === moment(last)) return moment(first);
  return `${moment(first)} to ${day(first) === day(last) ? clock(last) : moment(last)}`;
}

/** @param {number} seconds */
export function duration(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}
