// Stored pictures. Each is fetched once it is near the screen, as each fetch is a viewing in the audit trail.

import { isRefusal, send } from "./api.js";
import { html } from "./dom.js";

const MOST_KEPT = 1000;

/** @type {Map<string, Promise<string>>} */
const kept = new Map(); // by key, a promise of a picture's blob: address
/** @type {WeakMap<Element, () => void>} */
const waiting = new WeakMap();
const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      waiting.get(target)?.();
    }
  },
  { rootMargin: "200px" },
);

// An id can be used again after a deletion, and a case's picture can change with its marks.
/** @param {Pictured} source */
const keyOf = (source) => [source.image_url, source.track, source.right, source.deleted].join();

/** @param {Pictured} source */
export const blobOf = async (source) => (await send(`${source.image_url}`)).blob();

/** @param {Pictured} source */
function addressOf(source) {
  const key = keyOf(source);
  const address = kept.get(key) ?? blobOf(source).then(URL.createObjectURL);
  kept.set(key, address);
  const [oldest] = kept.keys();
  if (kept.size > MOST_KEPT) forgetPicture(oldest);
  return address;
}

/** @param {string} key */
function forgetPicture(key) {
  kept.get(key)?.then(URL.revokeObjectURL, () => {});
  kept.delete(key);
}

/** @param {Pictured} source */
export const forgetPictureOf = (source) => forgetPicture(keyOf(source));

/** @type {(image: HTMLImageElement, source: Pictured) => Promise<void>} */
async function load(image, source) {
  try {
    image.src = await addressOf(source);
  } catch (error) {
    forgetPictureOf(source);
    image.alt = isRefusal(error, "unknown-crop", "not-found") ? "Deleted" : "Not loaded";
  }
}

// `source` is anything with an `image_url`: a crop, a case or a watched person.
/** @param {Pictured} source */
export function picture(source, alt = "") {
  if (!source.image_url) return html("span", { class: "crop none" }, "No picture");
  const image = html("img", { class: "crop", alt, draggable: "false" });
  if (kept.has(keyOf(source))) load(image, source);
  else {
    waiting.set(image, () => load(image, source));
    watcher.observe(image);
  }
  return image;
}
