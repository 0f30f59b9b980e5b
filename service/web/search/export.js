// The sightings on the screen, with their marks, as CSV. The first columns are those of `POST /export`.

/** @import { Marking } from "./inquiry.js" */
import { call } from "../lib/api.js";
import { save } from "../lib/files.js";
import { count, moment, start, ZONE } from "../lib/words.js";

// As in service/api/spreadsheet.py: a spreadsheet that expects another separator starts a new cell at one.
const FORMULA = /(^|[;,\t])(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])/g;
const BYTE_ORDER_MARK = "\ufeff"; // without which Excel doesn't read UTF-8

/** @param {Match} sighting @param {Marking} [marked] */
function columns(sighting, marked) {
  const { rank, score, is_match, camera_id, timestamp, track_id, label, id, span, metadata, verdict } = sighting;
  return {
    rank,
    score,
    is_match,
    camera_id,
    timestamp,
    track_id,
    label,
    id,
    track_crops: span?.crops,
    track_first: span?.first,
    track_last: span?.last,
    metadata: Object.keys(metadata).length ? JSON.stringify(metadata) : null,
    verdict,
    mark: marked?.mark,
    marked_by: marked?.who,
    local_time: `${moment(start(sighting))} ${ZONE}`,
    playback_url: sighting.playback_url,
  };
}

/** @param {unknown} value */
function cell(value) {
  if (typeof value !== "string") return String(value ?? "");
  return `"${value.replace(FORMULA, "$1'").replaceAll('"', '""')}"`;
}

/** @type {(sightings: Match[], marks: Map<number, Marking>) => Promise<string>} */
export async function exportSightings(sightings, marks) {
  const rows = sightings.map((sighting) => columns(sighting, marks.get(sighting.track)));
  await call("POST", "/export/note", { gallery_id: rows.map(({ id }) => id) }); // no file without its audit entry
  const lines = [Object.keys(rows[0]), ...rows.map((row) => Object.values(row).map(cell))];
  save(
    new Blob([BYTE_ORDER_MARK, ...lines.map((line) => `${line.join()}\r\n`)], { type: "text/csv" }),
    "sightings.csv",
  );
  return `Saved ${count(rows.length, "sighting")} to sightings.csv.`;
}
