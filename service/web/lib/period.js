// Fields for local dates and times. They are apart, as one field for both has no value until both are whole.

import { fieldset, input } from "./controls.js";
import { html } from "./dom.js";
import { moment } from "./words.js";

// `read` gives a Date, or null if both fields are blank. A date alone takes `usualTime`, if there is one.
/** @param {string} name @param {{ usualTime?: string, step?: number }} [options] */
export function instantField(name, { usualTime, step } = {}) {
  const date = input({ type: "date", min: "1970-01-01", max: "9999-12-31", "aria-label": `${name} date` });
  const time = input({ type: "time", step, "aria-label": `${name} time` });
  return {
    element: fieldset(name, html("div", { class: "instant" }, date, time)),
    clear() {
      date.value = time.value = "";
    },
    read() {
      if (!date.validity.valid) throw new Error(`“${name}” needs a whole date.`);
      if (time.validity.badInput) throw new Error(`“${name}” needs a whole time${usualTime ? ", or none" : ""}.`);
      if (!date.value && !time.value) return null;
      if (!date.value) throw new Error(`“${name}” has a time, so it needs a date too.`);
      if (!time.value && !usualTime) throw new Error(`“${name}” has a date, so it needs a time too.`);
      return new Date(`${date.value}T${time.value || usualTime}`);
    },
  };
}

export function periodFields() {
  const from = instantField("From", { usualTime: "00:00" });
  const to = instantField("To", { usualTime: "23:59" });

  // As the API's `since` and `until`. "To" takes in the whole of its minute.
  function read() {
    const since = from.read()?.toISOString();
    const until = to.read()?.toISOString().replace("00.000Z", "59.999999Z");
    if (since && until && since > until) throw new Error("“From” is later than “To”.");
    return { since, until };
  }

  function inForce() {
    const { since, until } = read();
    return [
      ...(since ? [{ words: `from ${moment(since)}`, clear: from.clear }] : []),
      ...(until ? [{ words: `to ${moment(until)}`, clear: to.clear }] : []),
    ];
  }

  return { elements: [from.element, to.element], read, inForce };
}
