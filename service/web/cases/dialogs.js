// Opening a case, and changing its name, notes and hold.

import { inChunks, json, stillStored } from "../lib/api.js";
import { field, hint, input, textInput } from "../lib/controls.js";
import { formDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";

const DAY_MS = 86_400_000;
const [USUAL_DAYS, MOST_DAYS] = [90, 365];
const MARKS_IN_A_CALL = 500;

function caseFields({ name = "", notes = null } = {}, days = USUAL_DAYS) {
  const nameInput = textInput({ required: true, pattern: ".*\\S.*", autofocus: true, value: name });
  const notesInput = html("textarea", { rows: 4, maxlength: 10_000 }, notes);
  const daysInput = input({ type: "number", min: 0, max: MOST_DAYS, required: true, value: days });
  return {
    body: [
      field("Name, such as the incident's number", nameInput),
      field("Notes for the report", notesInput),
      field("Days to hold its crops", daysInput),
      hint("While the case is open, retention spares its confirmed sightings for this many days from its opening."),
    ],
    read: () => ({
      name: nameInput.value,
      notes: notesInput.value || (notes && " "), // the API takes a space to mean "no notes any more"
      hold: daysInput.valueAsNumber ? `${daysInput.valueAsNumber}d` : "0",
    }),
  };
}

// `person` has the fields of a picture, if there is one, and `marks` the records that are `right` and `wrong`.
// Resolves to the whole case, or to undefined.
export function newCaseDialog(person = {}, marks = {}) {
  const { body, read } = caseFields();
  let whole = null; // kept, so that trying again after a failure opens no second case

  async function submit() {
    whole ??= await json("POST", "/cases", { ...read(), ...person });
    for (const [mark, records] of Object.entries(marks)) {
      const stored = await stillStored(records.map(({ id }) => id));
      for (const gallery_id of inChunks([...stored.keys()], MARKS_IN_A_CALL)) {
        whole = await json("POST", `/cases/${whole.id}/marks`, { gallery_id, mark });
      }
    }
    return whole;
  }

  const purpose = hint("A case keeps the picture and your marks for you and your colleagues, and gives a report.");
  return formDialog({ heading: "Open a case", body: [purpose, body], action: "Open the case", submit });
}

export function editCaseDialog(whole) {
  const days = Math.round((new Date(whole.holds_until) - new Date(whole.created)) / DAY_MS);
  const { body, read } = caseFields(whole, days);
  const submit = () => json("POST", `/cases/${whole.id}`, read());
  return formDialog({ heading: "Edit the case", body, action: "Save", submit });
}
