// Who is being looked for, and which sightings the operator has marked as right or wrong.
// Marks are kept by track, as another search may show another crop of the same sighting.

import { json } from "../lib/api.js";
import { blobOf } from "../lib/pictures.js";

const MOST_CROPS = 31; // in one query, beside a picture

export class Inquiry {
  picture = null; // see picture.js
  crops = []; // stored crops that are part of the query; a mark alone adds none
  marks = new Map(); // by track: `mark`, `record`, and in a case `who`
  case = null;
  hasUnsavedMarks = false;
  #saving = Promise.resolve();

  static ofPicture = (picture) => Object.assign(new Inquiry(), { picture });

  static ofCrop(record) {
    const inquiry = Object.assign(new Inquiry(), { crops: [record] });
    inquiry.marks.set(record.track, { mark: "right", record });
    return inquiry;
  }

  static ofCase(whole) {
    const inquiry = new Inquiry();
    inquiry.#takeCase(whole);
    return inquiry;
  }

  #takeCase(whole) {
    this.case = whole;
    this.marks = new Map(whole.sightings.filter((each) => each.record).map((each) => [each.record.track, each]));
  }

  // One call at a time, so that an older reply never replaces a newer one.
  #withCase(method, path, fields) {
    const send = async () => this.#takeCase(await json(method, `/cases/${this.case.id}${path}`, fields));
    return (this.#saving = this.#saving.then(send, send));
  }

  // Colleagues may have marked sightings too.
  reloadCase = () => this.#withCase("GET", "");

  get showsSomeone() {
    return Boolean(this.picture || this.crops.length || this.case?.image_url);
  }

  get fields() {
    return this.case ? { case: this.case.id } : { ...this.picture?.fields, gallery_id: this.crops.map(({ id }) => id) };
  }

  // The one picture that stands for the person, as the fields of a call.
  async firstPicture() {
    if (this.case) return { image: await blobOf(this.case) };
    return this.picture?.fields ?? { gallery_id: [this.crops[0].id] };
  }

  markOf = (record) => this.marks.get(record.track)?.mark;

  marked = (kind) => [...this.marks.values()].filter(({ mark }) => mark === kind).map(({ record }) => record);

  // Pressing a sighting's present mark takes it off.
  async toggle(record, pressed) {
    const mark = this.markOf(record) === pressed ? "none" : pressed;
    if (this.case) await this.#withCase("POST", "/marks", { gallery_id: record.id, mark });
    else if (mark === "none") this.marks.delete(record.track);
    else this.marks.set(record.track, { mark, record });
    this.hasUnsavedMarks = !this.case && this.marks.size > 0;
  }

  // A case's right marks are in each of its queries already.
  joinMarks() {
    if (!this.case) this.crops = this.marked("right").slice(0, MOST_CROPS);
  }

  // `gone` has the ids of deleted crops. Returns whether the query has lost one.
  forget(gone) {
    const before = this.crops.length;
    this.crops = this.crops.filter(({ id }) => !gone.has(id));
    for (const [track, { record }] of this.marks) if (gone.has(record.id)) this.marks.delete(track);
    return this.crops.length < before;
  }
}
