// The Gallery's filters: those in its form, and the crops or track that a link has named.

import { field, select, textInput } from "../lib/controls.js";
import { fill, html } from "../lib/dom.js";
import { periodFields } from "../lib/period.js";
import { onSite, site } from "../lib/site.js";
import { count } from "../lib/words.js";

export function galleryFilters() {
  const [camera, label, trackId, period] = [select([]), textInput(), textInput(), periodFields()];
  const fields = [field("Camera", camera), field("Label", label), field("Track id", trackId), period.elements];
  const form = html(
    "form",
    { class: "panel filters", "aria-label": "Filters", novalidate: true },
    fields,
    html("button", {}, "Refresh"),
  );
  /** @type {{ id?: string[], track?: number }} */
  let linked = {};

  function offerCameras(chosen = camera.value) {
    const names = new Set(["", ...site.cameras, chosen]);
    fill(
      camera,
      [...names].map((value) => html("option", { value, selected: value === chosen }, value || "Any")),
    );
  }
  onSite(() => document.activeElement !== camera && offerCameras());

  /** @param {{ value: string }} control */
  const typed = (control) => control.value.trim() || null;
  const read = () => ({
    camera: typed(camera),
    label: typed(label),
    track_id: typed(trackId),
    ...period.read(),
    ...linked,
  });

  function inForce() {
    /** @type {(control: { value: string }, words: string) => Filter | null} */
    const own = (control, words) => (typed(control) ? { words, clear: () => (control.value = "") } : null);
    function unlink() {
      linked = {};
      history.replaceState(null, "", "#gallery");
    }
    return [
      linked.id ? { words: `among ${count(linked.id.length, "chosen crop")}`, clear: unlink } : null,
      "track" in linked ? { words: "in one track", clear: unlink } : null,
      own(camera, `on ${camera.value}`),
      own(label, `labelled “${typed(label)}”`),
      own(trackId, `with the track id “${typed(trackId)}”`),
      ...period.inForce(),
    ].filter((filter) => filter !== null);
  }

  // A link says all that is to be shown, so a new one clears the form. Returns whether the filters have changed.
  /** @param {URLSearchParams} params */
  function follow(params) {
    const before = JSON.stringify(linked);
    const [id, track] = [params.getAll("id"), params.get("track")];
    linked = id.length ? { id } : track === null ? {} : { track: Number(track) };
    const changed = params.has("camera") || JSON.stringify(linked) !== before;
    if (changed && params.size) {
      form.reset();
      offerCameras(params.get("camera") ?? "");
    }
    if (params.has("camera")) history.replaceState(null, "", "#gallery"); // the form holds it now
    return changed;
  }

  return { form, read, inForce, follow };
}
