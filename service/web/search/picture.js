// From a file to the picture to search with: the file itself if it is a crop, or else the person picked in it.

import { json } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { site } from "../lib/site.js";

// `image` is null if the browser can't show the format, and the sides are then 0 unless the detector gives them.
/** @typedef {{ file: File, image: HTMLImageElement | null, width: number, height: number, people: Box[] }} Frame */
// `fields` are those of a call to the API.
/** @typedef {{ frame: Frame, box: Box | null, fields: { image: Blob, box?: string }, preview?: string }} Picture */

const UPRIGHT = 1.3; // A crop is at least this much taller than it is wide.
const NARROWEST_FRAME = 160; // pixels
const FILLS_A_CROP = 0.4; // A person whose box takes this share of a picture is all that it shows.

/** @type {(file: File, signal: AbortSignal) => Promise<Frame>} */
export async function readFrame(file, signal) {
  const image = new Image();
  image.src = URL.createObjectURL(file);
  const shown = await image.decode().then(
    () => image,
    () => null,
  );
  /** @type {Frame} */
  const frame = { file, image: shown, width: image.naturalWidth, height: image.naturalHeight, people: [] };
  // A portrait frame has a crop's shape, so only the detector can tell them apart.
  if (site.info?.detector && !(isUpright(frame) && frame.width < NARROWEST_FRAME)) {
    const { width, height, people } = await json("POST", "/detect", { image: file }, signal);
    Object.assign(frame, { width, height, people: people.map(({ box }) => box).sort((a, b) => a[0] - b[0]) });
  }
  signal.throwIfAborted();
  return frame;
}

/** @param {Frame} frame */
const isUpright = ({ width, height }) => width > 0 && height >= UPRIGHT * width;

// A file that only the server can read is taken as a crop, unless the detector says otherwise.
/** @param {Frame} frame */
export function isCrop(frame) {
  /** @param {Box} box */
  const fills = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1) >= FILLS_A_CROP * frame.width * frame.height;
  return !frame.width || (isUpright(frame) && frame.people.length < 2 && frame.people.every(fills));
}

// With no detector, a large upright picture may be a portrait frame.
/** @param {Picture} picture */
export const mayBeFrame = ({ frame, box }) => !box && !frame.people.length && frame.width >= NARROWEST_FRAME;

// The browser cuts the box out where it can, so that each search sends a crop and not the frame.
/** @type {(frame: Frame, box?: Box | null) => Picture} */
export function pictureOf(frame, box = null) {
  if (!box || !frame.image) {
    return { frame, box, fields: { image: frame.file, box: box?.join() }, preview: frame.image?.src };
  }
  const [left, top, right, bottom] = box;
  const canvas = html("canvas", { width: right - left, height: bottom - top });
  canvas.getContext("2d")?.drawImage(frame.image, -left, -top);
  const preview = canvas.toDataURL(); // toBlob waits for the browser to be idle, which can take seconds
  const image = new Blob([Uint8Array.from(atob(preview.split(",")[1]), (byte) => byte.charCodeAt(0))]);
  return { frame, box, fields: { image }, preview };
}
