// Who is being looked for, and which sightings the operator has marked as right or wrong.
// Marks are kept by track, as another search may show another crop of the same sighting.

/** @import { Picture } from "./picture.js" */
import { json } from "../lib/api.js";
import { blobOf } from "../lib/pictures.js";

/** @typedef {{ mark: Mark, record: Sighting, who?: string }} Marking */

const MOST_CROPS = 31; // in one query, beside a picture

export class Inquiry {
  /** @type {Picture | null} */
  picture = null;
  /** @type {Sighting[]} */
  crops = []; // stored crops that are part of the query; a mark alone adds none
  /** @type {Map<number, Marking>} */
  marks = new Map(); // by track
  /** @type {WholeCase | null} */
  case = null;
  hasUnsavedMarks = false;
  #saving = Promise.resolve();

  /** @param {Picture} picture */
  static ofPicture = (picture) => Object.assign(new Inquiry(), { picture });

  /** @param {Sighting} record */
  static ofCrop(record) {
    const inquiry = Object.assign(new Inquiry(), { crops: [record] });
    inquiry.marks.set(record.track, { mark: "right", record });
    return inquiry;
  }

  /** @param {WholeCase} whole */
  static ofCase(whole) {
    const inquiry = new Inquiry();
    inquiry.#takeCase(whole);
    return inquiry;
  }

  /** @param {WholeCase} whole */
  #takeCase(whole) {
    this.case = whole;
    this.marks = new Map(
      whole.sightings.flatMap(({ mark, record, who }) => (record ? [[record.track, { mark, record, who }]] : [])),
    );
  }

  // One call at a time, so that an older reply never replaces a newer one.
  /** @param {(id: string) => Promise<WholeCase>} ask */
  #withCase(ask) {
    const send = async () => {
      if (this.case) this.#takeCase(await ask(this.case.id));
    };
    this.#saving = this.#saving.then(send, send);
    return this.#saving;
  }

  // Colleagues may have marked sightings too.
  reloadCase = () => this.#withCase((id) => json("GET", "/cases/{id}", { id }));

  get showsSomeone() {
    return Boolean(this.picture || this.crops.length || this.case?.image_url);
  }

  get fields() {
    return this.case ? { case: this.case.id } : { ...this.picture?.fields, gallery_id: this.crops.map(({ id }) => id) };
  }

  // The one picture that stands for the person, as the fields of a call.
  /** @returns {Promise<{ image?: Blob, box?: string, gallery_id?: string[] }>} */
  async firstPicture() {
    if (this.case) return { image: await blobOf(this.case) };
    return this.picture?.fields ?? { gallery_id: [this.crops[0].id] };
  }

  /** @param {Pick<Crop, "track">} record */
  markOf = (record) => this.marks.get(record.track)?.mark;

  /** @param {Mark} kind */
  marked = (kind) => [...this.marks.values()].filter(({ mark }) => mark === kind).map(({ record }) => record);

  // Pressing a sighting's present mark takes it off.
  /** @param {Sighting} record @param {Mark} pressed */
  async toggle(record, pressed) {
    const mark = this.markOf(record) === pressed ? "none" : pressed;
    if (this.case) await this.#withCase((id) => json("POST", "/cases/{id}/marks", { id, gallery_id: record.id, mark }));
    else if (mark === "none") this.marks.delete(record.track);
    else this.marks.set(record.track, { mark, record });
    this.hasUnsavedMarks = !this.case && this.marks.size > 0;
  }

  // A case's right marks are in each of its queries already.
  joinMarks() {
    if (!this.case) this.crops = this.marked("right").slice(0, MOST_CROPS);
  }

  // `gone` has the ids of deleted crops. Returns whether the query has lost one.
  /** @param {Map<string, Crop>} gone */
  forget(gone) {
    const before = this.crops.length;
    this.crops = this.crops.filter(({ id }) => !gone.has(id));
    for (const [track, { record }] of this.marks) if (gone.has(record.id)) this.marks.delete(track);
    return this.crops.length < before;
  }
}
