// Stored pictures. Each is fetched once it is near the screen, as each fetch is a viewing in the audit trail.

import { call } from "./api.js";
import { html } from "./dom.js";

const MOST_KEPT = 1000;

const kept = new Map(); // by key, a promise of a picture's blob: address
const waiting = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      load(target, waiting.get(target));
    }
  },
  { rootMargin: "200px" },
);

// An id can be used again after a deletion, and a case's picture can change with its marks.
const keyOf = (source) => [source.image_url, source.track, source.right, source.deleted].join();

export const blobOf = async (source) => (await call("GET", source.image_url)).blob();

function addressOf(source) {
  const key = keyOf(source);
  if (!kept.has(key)) kept.set(key, blobOf(source).then(URL.createObjectURL));
  if (kept.size > MOST_KEPT) forgetPicture(kept.keys().next().value);
  return kept.get(key);
}

function forgetPicture(key) {
  kept.get(key)?.then(URL.revokeObjectURL, () => {});
  kept.delete(key);
}

export const forgetPictureOf = (source) => forgetPicture(keyOf(source));

async function load(image, source) {
  try {
    image.src = await addressOf(source);
  } catch (error) {
    forgetPictureOf(source);
    image.alt = error.status === 404 ? "Deleted" : "Not loaded";
  }
}

// `source` is anything with an `image_url`: a crop, a case or a watched person.
export function picture(source, alt = "") {
  if (!source.image_url) return html("span", { class: "crop none" }, "No picture");
  const image = html("img", { class: "crop", alt, draggable: "false" });
  if (kept.has(keyOf(source))) load(image, source);
  else {
    waiting.set(image, source);
    watcher.observe(image);
  }
  return image;
}
