// Numbers and times as the operator reads them, in the browser's time zone.

const DAY = new Intl.DateTimeFormat([], { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "min"],
];

export const ZONE = DAY.resolvedOptions().timeZone;
export const byName = new Intl.Collator([], { numeric: true }).compare;

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text) + (/[.?…]$/.test(text) ? "" : ".");
export const day = (time) => DAY.format(new Date(time));
export const clock = (time) => CLOCK.format(new Date(time));
export const moment = (time) => `${day(time)} ${clock(time)}`;
export const camera = (name) => name ?? "No camera";
export const start = (record) => record.span?.first ?? record.timestamp;
export const place = (record) => `${camera(record.camera_id)}, ${moment(start(record))}`;
export const watchedName = ({ name, id }) => name ?? `Person ${id.slice(0, 6)}`;

export function period(first, last) {
  if (moment(first) === moment(last)) return moment(first);
  return `${moment(first)} to ${day(first) === day(last) ? clock(last) : moment(last)}`;
}

export function duration(seconds) {
  const [size, unit] = UNITS.find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.round(seconds / size)} ${unit}`;
}
