// Adding crops or a folder of them, in batches, with progress.

import { json } from "./api.js";
import { $, $$, attempt, html, onSubmit, say } from "./dom.js";
import { count, fieldsOf } from "./words.js";

const BATCH_FILES = 32;
const BATCH_BYTES = 16 * 2 ** 20;
const FILE_BYTES = 63 * 2 ** 20;
const BUSY_RETRIES = 60;
const PICTURE = /\.(jpe?g|jpe|jfif|png|webp|bmp|tiff?)$/i;
const HIDDEN = /\/(\.|__MACOSX\/|@eaDir\/)/;

const form = $("#add form");
const status = $(".status", form);
const bar = $("progress", form);
const controls = $$("input, select, button", form);
let files = [];

for (const input of $$("[type=file]", form)) {
  input.onchange = () => {
    const wanted = (file) => PICTURE.test(file.name) && !HIDDEN.test(file.webkitRelativePath);
    files = [...input.files].filter((file) => !input.webkitdirectory || wanted(file));
    const others = input.files.length - files.length;
    const left = others ? `, and ${count(others, "other file")} to pass over` : "";
    say(status, `${count(files.length, "picture")} to add${left}.`);
    $("button", form).disabled = !files.length;
    input.value = "";
  };
}

onSubmit(form, async () => {
  const fields = fieldsOf(form);
  for (const control of controls) control.disabled = true;
  onbeforeunload = (event) => event.preventDefault();
  await attempt(status, "Adding…", () => addAll(fields));
  onbeforeunload = null;
  for (const control of controls) control.disabled = false;
});

async function addAll({ subfolders, ...shared }) {
  const counts = { created: 0, duplicate: 0, rejected: 0 };
  Object.assign(bar, { hidden: false, max: files.length, value: 0 });
  $(".refused", form).replaceChildren();
  for (const batch of batches(files)) {
    const items = batch.map((file) => ({ ...describe(file, subfolders), ...shared }));
    for (const [i, outcome] of (await send(batch, items)).entries()) {
      counts[outcome.status] += 1;
      const refusal = outcome.error && html("li", {}, `${items[i].metadata.file}: ${outcome.error}`);
      if (refusal) $(".refused", form).append(refusal);
    }
    bar.value += batch.length;
    say(status, `Adding: ${bar.value.toLocaleString()} of ${count(files.length, "picture")}`, "busy");
  }
  return `${counts.created} added, ${counts.duplicate} already there, ${counts.rejected} refused.`;
}

function describe(file, subfolders) {
  const path = file.webkitRelativePath ? file.webkitRelativePath.split("/").slice(1) : [file.name];
  const item = { timestamp: new Date(file.lastModified).toISOString(), metadata: { file: path.join("/") } };
  return subfolders && path.length > 1 ? { ...item, [subfolders]: path[0] } : item;
}

async function send(batch, items) {
  if (batch[0].size > FILE_BYTES) return [{ status: "rejected", error: "the file is over 63 MiB" }];
  for (let retries = BUSY_RETRIES; ; retries--) {
    try {
      return (await json("POST", "/gallery", { image: batch, items: JSON.stringify(items) })).items;
    } catch (error) {
      if (error.problem?.items) return error.problem.items;
      if (error.status !== 503 || !retries) throw error;
      say(status, `Waiting: ${error.message}`, "busy");
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}

function* batches(all) {
  let [batch, bytes] = [[], 0];
  for (const file of all) {
    if (batch.length && (batch.length === BATCH_FILES || bytes + file.size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(file);
    bytes += file.size;
  }
  yield batch;
}
