// The cameras, joined by the ways that people walk between them.

import { html, svg } from "../lib/dom.js";
import { byName, duration } from "../lib/words.js";
import { layOut } from "./layout.js";

const [ACROSS, UPRIGHT] = [220, 150]; // a link's length in pixels, on a wide screen and on a phone
const MARGIN = [85, 30];
const [LETTER_WIDTH, LONGEST_NAME] = [8.5, 16];

// The table beside it says the same for those who can't see it.
/** @param {Api["CameraLink"][]} links */
export function diagram(links) {
  const ways = [...Map.groupBy(links, ({ source, target }) => JSON.stringify([source, target].sort())).values()];
  const names = [...new Set(links.flatMap(({ source, target }) => [source, target]))].sort(byName);
  const places = layOut(
    names,
    ways.map(([{ source, target }]) => [source, target]),
  );
  const isPhone = matchMedia("(max-width: 640px)").matches;
  /** @param {string} name */
  function at(name) {
    const [x, y] = places[names.indexOf(name)];
    return isPhone ? [y * UPRIGHT, x * UPRIGHT] : [x * ACROSS, y * ACROSS];
  }
  const [[left, width], [top, height]] = MARGIN.map((margin, axis) => {
    const values = names.map((name) => at(name)[axis]);
    return [Math.min(...values) - margin, Math.max(...values) - Math.min(...values) + 2 * margin];
  });
  const most = Math.max(...ways.map(traffic));

  /** @param {Api["CameraLink"][]} own */
  function way(own) {
    const [[x1, y1], [x2, y2]] = [at(own[0].source), at(own[0].target)];
    const quickest = Math.min(...own.map(({ usual }) => usual));
    return [
      svg("line", { x1, y1, x2, y2, "stroke-width": 2 + (4 * traffic(own)) / most }),
      tag("walk", duration(quickest), [(x1 + x2) / 2, (y1 + y2) / 2], 24),
    ];
  }

  const attributes = {
    viewBox: [left, top, width, height].join(" "),
    width,
    height,
    role: "img",
    "aria-label": "The links between cameras",
  };
  const drawing = svg(
    "svg",
    attributes,
    ways.map(way),
    names.map((name) => tag("camera", name, at(name), 38)),
  );
  drawing.style.minWidth = `${0.7 * width}px`; // any smaller, and its names can't be read
  return html("div", { class: "diagram", tabindex: 0, role: "group", "aria-label": "Diagram" }, drawing);
}

/** @param {Api["CameraLink"][]} links */
const traffic = (links) => links.reduce((sum, { matches }) => sum + matches, 0);

/** @type {(kind: string, whole: string, centre: number[], height: number) => SVGElement} */
function tag(kind, whole, [x, y], height) {
  const text = whole.length > LONGEST_NAME ? `${whole.slice(0, LONGEST_NAME - 1)}…` : whole;
  const width = LETTER_WIDTH * text.length + 0.8 * height;
  return svg(
    "g",
    { class: kind, transform: `translate(${x} ${y})` },
    svg("title", {}, whole),
    svg("rect", { x: -width / 2, y: -height / 2, width, height, rx: kind === "walk" ? height / 2 : 8 }),
    svg("text", {}, text),
  );
}
