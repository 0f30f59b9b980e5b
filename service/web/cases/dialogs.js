// Opening a case, and changing its name, notes and hold.

import { inChunks, json, stillStored } from "../lib/api.js";
import { field, hint, input, textInput } from "../lib/controls.js";
import { formDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";

const DAY_MS = 86_400_000;
const [USUAL_DAYS, MOST_DAYS] = [90, 365];
const MARKS_IN_A_CALL = 500;

/** @param {Pick<Api["Case"], "name" | "notes">} [present] */
function caseFields({ name, notes } = { name: "", notes: null }, days = USUAL_DAYS) {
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
/** @param {Omit<Fields<"POST", "/cases">, "name">} person @param {{ [mark in Mark]?: Crop[] }} marks */
export function newCaseDialog(person = {}, marks = {}) {
  const { body, read } = caseFields();
  /** @type {WholeCase | null} */
  let whole = null; // kept, so that trying again after a failure opens no second case

  async function submit() {
    whole ??= await json("POST", "/cases", { ...read(), ...person });
    const { id } = whole;
    for (const mark of /** @type {const} */ (["right", "wrong"])) {
      const stored = await stillStored((marks[mark] ?? []).map(({ id }) => id));
      for (const gallery_id of inChunks([...stored.keys()], MARKS_IN_A_CALL)) {
        whole = await json("POST", "/cases/{id}/marks", { id, gallery_id, mark });
      }
    }
    return whole;
  }

  const purpose = hint("A case keeps the picture and your marks for you and your colleagues, and gives a report.");
  return formDialog({ heading: "Open a case", body: [purpose, body], action: "Open the case", submit });
}

/** @param {WholeCase} whole */
export function editCaseDialog(whole) {
  const days = Math.round((Date.parse(whole.holds_until) - Date.parse(whole.created)) / DAY_MS);
  const { body, read } = caseFields(whole, days);
  const submit = () => json("POST", "/cases/{id}", { id: whole.id, ...read() });
  return formDialog({ heading: "Edit the case", body, action: "Save", submit });
}
