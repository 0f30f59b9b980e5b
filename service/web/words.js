// Numbers and times as the operator reads and types them, in the browser's time zone.

export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });
export const clock = (time) => new Date(time).toLocaleTimeString([], { hourCycle: "h23" });
export const moment = (time) => `${day(time)} ${clock(time)}`;
export const camera = (name) => name ?? "No camera";

export function gap(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([s]) => seconds >= 2 * s) ?? [1, "s"];
  return `+${Math.round(seconds / size)} ${unit}`;
}

// A form's filled fields, with its times in UTC. "To" takes in the whole of its minute.
export function fieldsOf(form) {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
  if (fields.since) fields.since = new Date(fields.since).toISOString();
  if (fields.until) fields.until = new Date(fields.until).toISOString().replace("00.000", "59.999999");
  if (fields.since > fields.until) throw new Error("From is later than To.");
  return fields;
}
