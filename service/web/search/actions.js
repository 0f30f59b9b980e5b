// What can be done with a search. Each dialog's code is fetched when it is first used, to keep the first load small.

/** @import { Inquiry } from "./inquiry.js" */
import { act } from "../lib/status.js";
import { place } from "../lib/words.js";

/** @typedef {() => Pick<Fields<"POST", "/cases">, "camera_id" | "timestamp">} Origin */

/** @param {Sighting} record */
export const watchSighting = (record) => act(async () => (await import("../watchlist/dialog.js")).watchCrop(record));

/** @type {(inquiry: Inquiry, origin: Origin) => Promise<void>} */
export const watchPerson = (inquiry, origin) =>
  act(async () => {
    const { watchCase, watchDialog } = await import("../watchlist/dialog.js");
    if (inquiry.case) return watchCase(inquiry.case);
    const name = inquiry.crops.length ? `Seen at ${place(inquiry.crops[0])}` : "";
    return watchDialog({ ...inquiry.fields, camera_id: origin().camera_id }, name);
  });

/** @type {(inquiry: Inquiry, changed: () => Promise<unknown>) => Promise<void>} */
export const labelMarked = (inquiry, changed) =>
  act(async () => {
    const done = await (await import("../labels/dialog.js")).labelDialog(inquiry.marked("right"), "sighting");
    if (done) await changed();
    return done;
  });

/** @type {(inquiry: Inquiry, origin: Origin, opened: (whole: WholeCase) => void) => Promise<void>} */
export const openCase = (inquiry, origin, opened) =>
  act(async () => {
    const person = { ...inquiry.picture?.fields, ...origin() };
    const marks = { right: inquiry.marked("right"), wrong: inquiry.marked("wrong") };
    const whole = await (await import("../cases/dialogs.js")).newCaseDialog(person, marks);
    if (whole) opened(whole);
  });

/** @type {(sightings: Match[], inquiry: Inquiry) => Promise<void>} */
export const exportShown = (sightings, inquiry) =>
  act(async () => (await import("./export.js")).exportSightings(sightings, inquiry.marks));
