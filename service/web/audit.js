// The audit trail.

import { $, html } from "./dom.js";
import { pagedList } from "./pages.js";
import { count, moment } from "./words.js";

const MOST_SHOWN = 10; // of a list; the API gives it whole

export const showAudit = pagedList($("#audit"), $("#audit tbody"), "/audit", {}, row, (_, rows, more) =>
  rows ? `${more ? "The newest " : ""}${count(rows, "row")}.` : "Nothing passes these filters.",
);

// Each thumbnail is a viewing, so one key's viewings in a row share a line.
const viewings = new WeakMap();

function row({ time, who, address, action, details }, last) {
  const run = viewings.get(last);
  if (action === "view" && run?.who === who && run.address === address) {
    run.ids.push(...details.ids);
    last.lastChild.textContent = `${count(run.ids.length, "crop")} since ${moment(time)}: ${text(run.ids)}`;
    return last;
  }
  const what = Object.entries(details).map(([name, value]) => html("div", {}, `${name}: ${text(value)}`));
  const cells = [moment(time), address ? `${who} at ${address}` : who, action, what];
  const line = html("tr", {}, cells.map((cell) => html("td", {}, cell)));
  if (action === "view") viewings.set(line, { who, address, ids: [...details.ids] });
  return line;
}

function text(value) {
  if (!Array.isArray(value)) return typeof value === "string" ? value : JSON.stringify(value);
  return value.slice(0, MOST_SHOWN).join(", ") + (value.length > MOST_SHOWN ? ", …" : "");
}
