// Sending crops in batches. A fault in one file is that file's alone.

import { json } from "../lib/api.js";

const BATCH_FILES = 32;
const BATCH_BYTES = 16 * 2 ** 20;
const FILE_BYTES = 63 * 2 ** 20;
const BUSY_RETRIES = 60;

// Each crop is { file, item }, where `item` is what the API is told of it. Yields each with its `outcome`.
export async function* sendAll(crops, { update = false, onWait }) {
  let [batch, bytes] = [[], 0];
  for (const crop of crops) {
    const { image, error } = await read(crop.file);
    if (error) {
      yield { ...crop, outcome: { status: "rejected", error } };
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
async function read(file) {
  if (file?.size > FILE_BYTES) return { error: "the file is over 63 MiB" };
  try {
    return { image: new Blob([await file.arrayBuffer()]) };
  } catch {
    return { error: "this computer can't read the file; it may have been moved, changed or locked" };
  }
}

async function send(batch, update, onWait) {
  const fields = {
    image: batch.map(({ image }) => image),
    items: JSON.stringify(batch.map(({ crop }) => crop.item)),
    update,
  };
  const paired = (outcomes) => batch.map(({ crop }, i) => ({ ...crop, outcome: outcomes[i] }));
  for (let retries = BUSY_RETRIES; ; retries--) {
    try {
      return paired((await json("POST", "/gallery", fields)).items);
    } catch (error) {
      if (error.problem?.items) return paired(error.problem.items);
      if (error.status !== 503 || !retries) throw error;
      onWait(error.message);
      await new Promise((resolve) => setTimeout(resolve, 1000));
    }
  }
}
