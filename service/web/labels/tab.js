// The Labels tab: answering pairs, and importing labels from a CSV file. Both feed Adapt.

import { json } from "../lib/api.js";
import { check, fileButton, hint, input, panel, title } from "../lib/controls.js";
import { html } from "../lib/dom.js";
import { onDrop } from "../lib/files.js";
import { attempt, statusLine } from "../lib/status.js";
import { count } from "../lib/words.js";
import { labelWithConsent } from "./dialog.js";
import { answerByKey, focusQueue, loadQueue, queue } from "./queue.js";

const status = statusLine();
const wholeTracks = input({ type: "checkbox", checked: true });
const zone = html(
  "div",
  { class: "drop" },
  html("p", {}, "Drop a CSV file here"),
  fileButton("Pick a CSV file", { accept: ".csv,.tsv,.txt" }, importFile),
);
const importing = panel(
  "Import labels",
  null,
  hint(
    "The file needs a column “label”, and a column “id” or “file” that names each crop. If one row is at fault, none is applied.",
  ),
  check("Label each crop's whole track", wholeTracks),
  zone,
  status,
);

export const element = html(
  "section",
  { id: "labels", onkeydown: answerByKey },
  title("Labels"),
  html("div", { class: "beside" }, queue, importing),
);
export const enter = loadQueue;
export const skip = focusQueue;

onDrop(zone, ({ files }) => importFile(files));

/** @param {File[] | FileList} files */
function importFile([file]) {
  attempt(status, "Importing…", async () => {
    const bytes = await file.arrayBuffer().catch(() => {
      throw new Error(`${file.name} can't be read from this computer.`);
    });
    const fields = { table: new Blob([bytes]), whole_tracks: wholeTracks.checked };
    const labelled = await labelWithConsent((replace) => json("POST", "/labels", { ...fields, replace }));
    loadQueue();
    return `Labelled ${count(labelled, "crop")} from ${file.name}.`;
  });
}
