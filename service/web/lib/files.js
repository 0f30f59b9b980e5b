// Files that come into the page or leave it.

import { html } from "./dom.js";

// Some systems give HEIC and AVIF files no media type, so they are named as well.
export const PICTURE_TYPES = "image/*,.avif,.heic,.heif,.hif";

/** @type {(blob: Blob, name: string) => void} */
export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Gives `take` whatever is dropped anywhere on the page while `zone` is on show.
/** @type {(zone: HTMLElement, take: (dropped: DataTransfer) => unknown) => void} */
export function onDrop(zone, take) {
  const isOpen = () => zone.checkVisibility() && !document.querySelector("dialog[open]");
  addEventListener("dragover", () => zone.classList.toggle("over", isOpen()));
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", ({ dataTransfer }) => {
    zone.classList.remove("over");
    if (isOpen() && dataTransfer?.files.length) take(dataTransfer);
  });
}
