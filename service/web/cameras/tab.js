// The Cameras tab: the links that were learned between cameras, and each camera's playback address.

import { json, session } from "../lib/api.js";
import { button, empty, field, hint, input, panel, tableOf, title } from "../lib/controls.js";
import { formDialog } from "../lib/dialogs.js";
import { fill, html } from "../lib/dom.js";
import { attempt, statusLine } from "../lib/status.js";
import { byName, count, duration } from "../lib/words.js";
import { galleryAddress } from "../parts/sighting.js";
import { diagram } from "./diagram.js";
import { passedOn } from "./layout.js";

const PLACEHOLDERS = [
  ["{camera}", "The camera's name"],
  ["{time}", "The sighting's time, as in 2026-03-14T09:30:00Z"],
  ["{unix-10}", "Ten seconds before it, in Unix time; {unix_ms} is in milliseconds"],
  ["{time:%H%M@Europe/Paris}", "The time in your own layout and zone"],
];

const [linksStatus, camerasStatus] = [statusLine(), statusLine()];
const [links, cameras] = [html("div", { class: "stack" }), html("div")];

export const element = html(
  "section",
  { id: "cameras" },
  title("Cameras"),
  panel("Links between cameras", null, linksStatus, links),
  panel("Cameras and playback", null, camerasStatus, cameras),
);

export function enter() {
  attempt(linksStatus, "Loading…", async (signal) =>
    showLinks((await json("GET", "/cameras/links", {}, signal)).items),
  );
  attempt(camerasStatus, "Loading…", async (signal) => showCameras((await json("GET", "/cameras", {}, signal)).items));
}

/** @param {Api["CameraLink"][]} all */
function showLinks(all) {
  if (!all.length) {
    const why = "A link appears once enough people have been seen on two cameras, with the true times of their frames.";
    return fill(links, empty("camera", "No links have been learned yet", why));
  }
  const { direct = [], onward = [] } = Object.groupBy(all, (link) => (passedOn(link, all) ? "onward" : "direct"));
  /** @param {Api["CameraLink"]} link */
  const cells = (link) => [
    `${link.source} → ${link.target}`,
    duration(link.usual),
    `${duration(link.shortest)} to ${duration(link.longest)}`,
    link.matches.toLocaleString(),
  ];
  const headings = ["Way", "Usually takes", "Most take", "Times seen"];
  fill(
    links,
    hint("Passerby learns these from the gallery, with no map. A route favours sightings that fit their times."),
    diagram(direct),
    tableOf(headings, direct.map(cells)),
    onward.length &&
      html(
        "details",
        {},
        html("summary", {}, `${count(onward.length, "longer way")} past other cameras`),
        tableOf(
          [...headings, "Probably past"],
          onward.map((link) => [...cells(link), passedOn(link, all)]),
        ),
      ),
  );
}

/** @param {Api["Camera"][]} all */
function showCameras(all) {
  /** @param {Api["Camera"]} camera */
  const cells = (camera) => [
    html("strong", {}, camera.name),
    html("a", { href: galleryAddress({ camera: camera.name }) }, count(camera.crops, "crop")),
    html(
      "div",
      { class: "spread" },
      camera.playback ? html("code", {}, camera.playback) : hint("None"),
      session.isAdmin &&
        button("Set", () => setPlayback(camera), {
          "aria-label": `Set playback: ${camera.name}`,
          "data-key": camera.name,
        }),
    ),
  ];
  const rows = all.toSorted((a, b) => byName(a.name, b.name)).map(cells);
  const none = empty("camera", "No cameras yet", "A camera appears here with its first crop.");
  fill(cameras, rows.length ? tableOf(["Camera", "Gallery", "Playback address"], rows) : none);
}

/** @param {Api["Camera"]} camera */
async function setPlayback({ name, playback }) {
  const placeholder = "https://nvr.lan/play?camera={camera}&start={unix-10}";
  const address = input({ value: playback, placeholder, maxlength: 2000, autofocus: true, spellcheck: "false" });
  const body = [
    hint("With an address, each sighting on this camera links to its footage. Leave it blank for no link."),
    field("Playback address", address),
    html(
      "dl",
      {},
      PLACEHOLDERS.map(([code, meaning]) => [html("dt", {}, html("code", {}, code)), html("dd", {}, meaning)]),
    ),
  ];
  const submit = () => json("POST", "/cameras", { name, playback: address.value.trim() });
  const saved = await formDialog({ heading: `Playback for ${name}`, body, action: "Save", submit });
  if (saved) showCameras(saved.items);
}
