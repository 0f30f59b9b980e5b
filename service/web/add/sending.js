// Sending crops in batches. A fault in one file is that file's alone.

import { json, Refusal } from "../lib/api.js";

const BATCH_FILES = 32;
const BATCH_BYTES = 16 * 2 ** 20;
const FILE_BYTES = 63 * 2 ** 20;
const BUSY_RETRIES = 60;

// `item` is what the API is told of the crop.
/** @typedef {{ file: File | null, name: string, item: object }} Upload */
/** @typedef {Upload & { outcome: Api["Outcome"] }} Sent */
/** @typedef {(cause: string) => void} OnWait */

/** @type {(crops: Upload[], options: { update: boolean, onWait: OnWait }) => AsyncGenerator<Sent>} */
export async function* sendAll(crops, { update, onWait }) {
  /** @type {{ crop: Upload, image: Blob }[]} */
  let batch = [];
  let bytes = 0;
  for (const crop of crops) {
    const image = await read(crop.file);
    if (typeof image === "string") {
      yield { ...crop, outcome: { id: null, status: "rejected", error: image, differs: [] } };
      continue;
    }
    if (batch.length === BATCH_FILES || (batch.length && bytes + image.size > BATCH_BYTES)) {
      yield* await send(batch, update, onWait);
      [batch, bytes] = [[], 0];
    }
    batch.push({ crop, image });
    bytes += image.size;
  }
  if (batch.length) yield* await send(batch, update, onWait);
}

// A file that fails while it is being sent fails the whole request, as if the server were down. So it is read first.
// Resolves to its bytes, or to why it can't be sent.
/** @type {(file: File | null) => Promise<Blob | string>} */
async function read(file) {
  if (file && file.size > FILE_BYTES) return "the file is over 63 MiB";
  const bytes = await file?.arrayBuffer().catch(() => null);
  return bytes ? new Blob([bytes]) : "this computer can't read the file; it may have been moved, changed or locked";
}

/** @type {(batch: { crop: Upload, image: Blob }[], update: boolean, onWait: OnWait) => Promise<Sent[]>} */
async function send(batch, update, onWait) {
  const fields = {
    image: batch.map(({ image }) => image),
    items: JSON.stringify(batch.map(({ crop }) => crop.item)),
    update,
  };
  /** @param {Api["Outcome"][]} outcomes */
  const paired = (outcomes) => batch.map(({ crop }, i) => ({ ...crop, outcome: outcomes[i] }));
  for (let retries = BUSY_RETRIES; ; retries--) {
    try {
      return paired((await json("POST", "/gallery", fields)).items);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.problem.items) return paired(error.problem.items);
      if (error.status !== 503 || !retries) throw error;
      onWait(error.message);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}
