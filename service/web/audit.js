// The audit trail.

import { $, html } from "./dom.js";
import { pagedList } from "./pages.js";
import { count, moment } from "./words.js";

const MOST_SHOWN = 10; // of a list; the API gives it whole

export const showAudit = pagedList($("#audit"), $("#audit tbody"), "/audit", {}, row, (_, rows, more) =>
  rows ? `${more ? "The newest " : ""}${count(rows, "action")}.` : "Nothing passes these filters.",
);

function row({ time, who, address, action, details }) {
  const what = Object.entries(details).map(([name, value]) => html("div", {}, `${name}: ${text(value)}`));
  const cells = [moment(time), address ? `${who} at ${address}` : who, action, what];
  return html("tr", {}, cells.map((cell) => html("td", {}, cell)));
}

function text(value) {
  if (!Array.isArray(value)) return typeof value === "string" ? value : JSON.stringify(value);
  return value.slice(0, MOST_SHOWN).join(", ") + (value.length > MOST_SHOWN ? ", …" : "");
}
