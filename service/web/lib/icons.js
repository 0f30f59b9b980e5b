// Line icons on a grid of 24. They are decoration: each control that has one also has a name.

import { svg } from "./dom.js";

/** @typedef {keyof typeof PATHS} IconName */

const PATHS = {
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  folder: "M3 6h6l2 2.5h10V19H3z",
  bell: "M4.5 17h15l-2-3v-4a5.5 5.5 0 0 0-11 0v4zM10 20.5h4",
  grid: "M4 4h6v7H4zM14 4h6v7h-6zM4 15h6v5H4zM14 15h6v5h-6z",
  camera: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  tag: "M4 4h8l9 9l-8 8l-9-9zM8.5 8.5h.01",
  upload: "M12 15V4M7.5 8.5L12 4l4.5 4.5M4 15v5h16v-5",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M4 15v5h16v-5",
  sliders: "M4 7h16M4 17h16M9 4v6M15 14v6",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.01M4.5 12h.01M4.5 18h.01",
  check: "M5 12.5l4.5 4.5L19 7",
  close: "M6 6l12 12M18 6L6 18",
  play: "M8 5l11 7l-11 7z",
  box: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  person: "M8.5 7.5a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0M5 20a7 6 0 0 1 14 0",
  bin: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
  theme: "M20 14A8.5 8.5 0 1 1 10 4a7 7 0 0 0 10 10",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4l-4 4",
};

/** @param {IconName} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
