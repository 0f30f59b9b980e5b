// What can be done with a search. Each dialog's code is fetched when it is first used, to keep the first load small.

import { act } from "../lib/status.js";
import { place } from "../lib/words.js";

export const watchSighting = (record) => act(async () => (await import("../watchlist/dialog.js")).watchCrop(record));

export const watchPerson = (inquiry, origin) =>
  act(async () => {
    const { watchCase, watchDialog } = await import("../watchlist/dialog.js");
    if (inquiry.case) return watchCase(inquiry.case);
    const name = inquiry.crops.length ? `Seen at ${place(inquiry.crops[0])}` : "";
    return watchDialog({ ...inquiry.fields, camera_id: origin().camera_id }, name);
  });

export const labelMarked = (inquiry, changed) =>
  act(async () => {
    const done = await (await import("../labels/dialog.js")).labelDialog(inquiry.marked("right"), "sighting");
    if (done) await changed();
    return done;
  });

export const openCase = (inquiry, origin, opened) =>
  act(async () => {
    const person = { ...inquiry.picture?.fields, ...origin() };
    const marks = { right: inquiry.marked("right"), wrong: inquiry.marked("wrong") };
    const whole = await (await import("../cases/dialogs.js")).newCaseDialog(person, marks);
    if (whole) opened(whole);
  });

export const exportShown = (sightings, inquiry) =>
  act(async () => (await import("./export.js")).exportSightings(sightings, inquiry.marks));
