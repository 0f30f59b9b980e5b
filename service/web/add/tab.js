// The Add crops tab: files or a folder of them, with progress and each one's outcome.

/** @import { Chosen } from "./choosing.js" */
/** @import { Sent, Upload } from "./sending.js" */
import { button, field, fileButton, hint, row, select, textInput, title } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { onDrop, PICTURE_TYPES } from "../lib/files.js";
import { icon } from "../lib/icons.js";
import { onSite, site } from "../lib/site.js";
import { attempt, say, statusLine } from "../lib/status.js";
import { count } from "../lib/words.js";
import { dropped, isWanted, picked } from "./choosing.js";
import { sendAll } from "./sending.js";

const DIFFERENCES = { label: "label", track_id: "track", metadata: "file name or other details" };
const MOST_LISTED = 200;

const [status, report] = [statusLine(), html("div", { class: "stack" })];
const bar = html("progress", { "aria-label": "Crops sent", hidden: true });
const cameraNames = html("datalist", { id: "camera-names" });
const typed = { camera_id: textInput({ list: "camera-names" }), label: textInput() };
const subfolders = select([
  ["", "Nothing"],
  ["camera_id", "Cameras"],
  ["label", "Labels"],
  ["track_id", "Tracks"],
]);
const add = html("button", { class: "primary", disabled: true }, "Add");
/** @param {File[]} files */
const choose = (files) => take(picked(files));
const zone = html(
  "div",
  { class: "drop tall" },
  icon("upload"),
  html("p", {}, "Drop pictures or folders here"),
  row(
    fileButton("Pick crops", { accept: PICTURE_TYPES, multiple: true }, choose),
    fileButton("Pick a folder", { webkitdirectory: true }, choose),
  ),
);
const fields = html(
  "div",
  { class: "thirds" },
  field("Subfolders name", subfolders),
  field("Camera", typed.camera_id),
  field("Label", typed.label),
);
const controls = html("fieldset", { class: "stack" }, zone, fields, row(add));
const advice = hint("Each picture shows one person, and its time is its file's. Nothing is added twice.");
const form = html("form", { class: "panel" }, advice, controls, bar, status, report, cameraNames);
/** @type {Chosen[]} */
let chosen = [];
let passedOver = 0;

export const element = html("section", { id: "add", class: "narrow" }, title("Add crops"), form);

onSite(() =>
  fill(
    cameraNames,
    site.cameras.map((value) => html("option", { value })),
  ),
);
onDrop(
  zone,
  (transfer) => !controls.disabled && attempt(status, "Reading…", async () => take(await dropped(transfer))),
);

// A field that the subfolders fill in is emptied and turned off, so that the two can't disagree.
subfolders.onchange = () => {
  for (const [name, control] of Object.entries(typed)) {
    control.disabled = name === subfolders.value;
    control.placeholder = control.disabled ? "From each subfolder" : "";
    if (control.disabled) control.value = "";
  }
  if (chosen.length) say(status, plan());
};

form.onsubmit = (event) => {
  event.preventDefault();
  run(
    chosen.map(({ file, path }) => ({ file, name: path.join("/"), item: describe(file, path) })),
    false,
  );
};

/** @param {Chosen[]} files */
function take(files) {
  chosen = files.filter(isWanted);
  passedOver = files.length - chosen.length;
  add.disabled = !chosen.length;
  bar.hidden = true;
  fill(report);
  say(status, plan());
  return plan();
}

function plan() {
  const loose = subfolders.value ? chosen.filter(({ path }) => path.length < 2).length : 0;
  const others = passedOver ? `, and ${count(passedOver, "other file")} to pass over` : "";
  const unnamed = loose ? ` ${count(loose, "is", "are")} in no subfolder, and will get no name from one.` : "";
  return `${count(chosen.length, "picture")} to add${others}.${unnamed}`;
}

/** @type {(file: File | null, path: string[]) => object} */
function describe(file, path) {
  const item = {
    camera_id: typed.camera_id.value.trim(),
    label: typed.label.value.trim(),
    metadata: { file: path.join("/") },
  };
  if (file) Object.assign(item, { timestamp: new Date(file.lastModified).toISOString(), timestamp_inferred: true });
  if (subfolders.value && path.length > 1) Object.assign(item, { [subfolders.value]: path[0] });
  return item;
}

/** @type {(crops: Upload[], update: boolean) => Promise<void>} */
async function run(crops, update) {
  /** @type {Sent[]} */
  const done = [];
  /** @param {Api["Outcome"]["status"]} kind */
  const having = (kind) => done.filter(({ outcome }) => outcome.status === kind).length.toLocaleString();
  const first = () => (update ? `${having("updated")} updated` : `${having("created")} added`);
  const tally = () => `${first()}, ${having("duplicate")} already there, ${having("rejected")} refused.`;
  controls.disabled = true;
  window.onbeforeunload = (event) => event.preventDefault();
  Object.assign(bar, { hidden: false, max: crops.length, value: 0 });
  fill(report);
  await attempt(status, `Sending ${count(crops.length, "picture")}…`, async () => {
    try {
      /** @param {string} cause */
      const onWait = (cause) => say(status, `Waiting. ${cause}`, "busy");
      for await (const crop of sendAll(crops, { update, onWait })) bar.value = done.push(crop);
      return tally();
    } catch (error) {
      throw new Error(
        `${error.message} It stopped after ${done.length} of ${count(crops.length, "picture")}: ${tally()}`,
      );
    }
  });
  window.onbeforeunload = null;
  controls.disabled = false;
  showReport(done);
  status.focus();
}

/** @param {Sent[]} done */
function showReport(done) {
  /** @type {(crops: Sent[], cause: (outcome: Api["Outcome"]) => string | null | undefined) => HTMLElement} */
  const listed = (crops, cause) =>
    html(
      "ul",
      { class: "files" },
      crops.slice(0, MOST_LISTED).map((crop) => html("li", {}, `${crop.name}: ${cause(crop.outcome)}`)),
    );
  const refused = done.filter(({ outcome }) => outcome.status === "rejected");
  const differing = done.filter(({ outcome }) => outcome.status === "duplicate" && outcome.differs);
  // Stored details, such as a video's name and frame, are worth more than a file's name, so they are left alone.
  const changes = differing
    .filter(({ outcome }) => outcome.differs.some((name) => name !== "metadata"))
    .map((crop) => ({ ...crop, item: { ...crop.item, metadata: null } }));
  fill(
    report,
    refused.length &&
      html(
        "div",
        { class: "warning refused" },
        html("strong", {}, "Refused"),
        listed(refused, ({ error }) => error),
      ),
    differing.length &&
      html(
        "div",
        { class: "warning differing" },
        html("strong", {}, "Already there with other details, which were kept"),
        listed(differing, ({ differs }) => `its ${differs.map((name) => DIFFERENCES[name]).join(" and ")} differed`),
        changes.length && button("Replace the stored labels and tracks", () => run(changes, true)),
      ),
  );
}
