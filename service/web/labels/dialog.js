// Giving crops a label, or taking theirs away. No label is replaced until the operator has agreed.

import { isRefusal, json } from "../lib/api.js";
import { check, field, hint, input, textInput } from "../lib/controls.js";
import { confirmed, formDialog } from "../lib/dialogs.js";
import { count } from "../lib/words.js";

// `send` posts to /label or /labels. Returns how many crops were labelled.
/** @type {(send: (replace: boolean) => Promise<Api["Labelled"]>) => Promise<number>} */
export async function labelWithConsent(send) {
  try {
    return (await send(false)).labelled;
  } catch (error) {
    if (!isRefusal(error, "label-in-use")) throw error;
    if (!(await confirmed("Replace the label?", [error.message], "Replace"))) throw new Error("No label was changed.");
    return (await send(true)).labelled;
  }
}

// Resolves to what was done, in words, or to undefined if nothing was.
/** @type {(records: Crop[], noun: string) => Promise<string | undefined>} */
export function labelDialog(records, noun) {
  const known = [...new Set(records.map((record) => record.label).filter(Boolean))];
  const text = textInput({
    required: true,
    pattern: ".*\\S.*",
    autofocus: true,
    value: known.length === 1 && known[0],
  });
  const remove = input({ type: "checkbox", onchange: () => (text.disabled = remove.checked) });
  const fields = { gallery_id: records.map((record) => record.id), whole_tracks: true };

  async function submit() {
    if (remove.checked) {
      const { labelled } = await json("POST", "/label", { ...fields, clear: true });
      return `Took the label off ${count(labelled, "crop")}.`;
    }
    const label = text.value.trim();
    const labelled = await labelWithConsent((replace) => json("POST", "/label", { ...fields, label, replace }));
    return `Gave the label “${label}” to ${count(labelled, "crop")}.`;
  }

  const body = [
    hint("A label is your name for the person. It goes on every crop of each track."),
    field("Label", text),
    known.length && check(`Remove ${known.map((label) => `“${label}”`).join(", ")} instead`, remove),
  ];
  return formDialog({ heading: `Label ${count(records.length, noun)}`, body, action: "Save", submit });
}
