// The panel that shows who is being looked for, and takes a new picture.

/** @import { Inquiry } from "./inquiry.js" */
/** @import { Picture } from "./picture.js" */
import { button, details, field, fileButton, hint, row, select } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { onDrop, PICTURE_TYPES } from "../lib/files.js";
import { icon } from "../lib/icons.js";
import { instantField } from "../lib/period.js";
import { picture } from "../lib/pictures.js";
import { onSite, site } from "../lib/site.js";
import { count, place } from "../lib/words.js";
import { mayBeFrame } from "./picture.js";

/** @type {(picture: Picture, alt: string) => HTMLElement} */
export const ownPicture = ({ preview }, alt) =>
  preview ? html("img", { class: "crop", src: preview, alt }) : html("span", { class: "crop none" }, "No preview");

/** @param {{ takeFile: (file: File) => void, changeBox: () => void, removeCrop: (crop: Crop) => void }} on */
export function personPanel({ takeFile, changeBox, removeCrop }) {
  const shown = html("div", { class: "asked" });
  const boxButton = button("Box", changeBox, { icon: "box", "aria-label": "Box around the person" });
  const picker = fileButton("Pick a picture", { accept: PICTURE_TYPES }, ([file]) => takeFile(file));
  const zone = html("div", { class: "drop" }, shown, row(picker, boxButton));
  const camera = select([]);
  const time = instantField("Taken", { step: 1 });
  const origin = details(
    "Where and when it was taken",
    hint("With both, sightings that fit the usual walking times rank higher."),
    field("Taken by camera", camera),
    time.element,
  );

  onSite(() => {
    const names = new Set(["", ...site.cameras, camera.value]);
    if (names.size === camera.length) return;
    fill(
      camera,
      [...names].map((value) => html("option", { value, selected: value === camera.value }, value || "Not known")),
    );
  });
  onDrop(zone, ({ files }) => takeFile(files[0]));
  addEventListener("paste", ({ clipboardData }) => {
    const file = clipboardData?.files[0];
    if (file && zone.checkVisibility() && !document.querySelector("dialog[open]")) takeFile(file);
  });

  /** @param {Sighting} record */
  function joined(record) {
    const attributes = { class: "joined", title: `Stop searching with ${place(record)}` };
    return button([picture(record), icon("close")], () => removeCrop(record), attributes);
  }

  /** @param {Inquiry} inquiry */
  function show(inquiry) {
    const alt = "The person to look for";
    boxButton.hidden = origin.hidden = !inquiry.picture;
    fill(
      shown,
      !inquiry.showsSomeone && [
        icon("person"),
        html("p", {}, "Drop or paste a picture of the person, or a whole frame"),
      ],
      inquiry.picture && ownPicture(inquiry.picture, alt),
      inquiry.case?.image_url && picture(inquiry.case, alt),
      inquiry.crops.map(joined),
      inquiry.picture && mayBeFrame(inquiry.picture) && hint("If this shows more than the person, press “Box”."),
      inquiry.case?.right && hint(`Each search uses the case's ${count(inquiry.case.right, "confirmed sighting")}.`),
    );
  }

  function read() {
    if (origin.hidden) return {};
    const timestamp = time.read()?.toISOString();
    if (timestamp && !camera.value) throw new Error("Say which camera took the picture, or clear its time.");
    return { camera_id: camera.value || null, timestamp };
  }

  function forgetOrigin() {
    camera.value = "";
    time.clear();
  }

  return { elements: [zone, origin], show, read, forgetOrigin };
}
