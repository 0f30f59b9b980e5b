// Picking the person in a frame: one of the detector's boxes, or a box that is dragged or typed.
// Nothing changes until the box is accepted, so a stray swipe costs no work.

/** @import { Frame } from "./picture.js" */
import { button, field, hint, input, row } from "../lib/controls.js";
import { formDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { count } from "../lib/words.js";

const MIN_SIDE = 8; // pixels, as the server asks
const STILL = 4; // A pointer that moves fewer screen pixels than this is clicking, not dragging.

// Resolves to [left, top, right, bottom] in the frame's pixels, or to undefined.
/** @type {(frame: Frame, before?: Box | null) => Promise<Box | undefined>} */
export function pickBox(frame, before) {
  const sides = [frame.width, frame.height];
  const outline = html("div", { class: "outline" });
  const edges = [0, 1, 2, 3].map((i) => input({ type: "number", min: 0, value: before?.[i], oninput: draw }));
  const read = () => edges.map((edge, i) => Math.min(edge.valueAsNumber, sides[i % 2] || Infinity));
  /** @param {Box} box */
  const isWhole = ([left, top, right, bottom]) => Math.min(right - left, bottom - top) >= MIN_SIDE;

  function draw() {
    outline.hidden = !isWhole(read());
    position(outline, read(), sides);
  }

  /** @param {Box} box */
  function set(box) {
    for (const [i, edge] of edges.entries()) edge.valueAsNumber = Math.max(0, Math.min(box[i], sides[i % 2]));
    draw();
  }

  /** @param {Box} box */
  const accepting = (box) => () => {
    set(box);
    outline.closest("form")?.requestSubmit();
  };

  /** @type {(box: Box, i: number) => HTMLElement} */
  function offer(box, i) {
    const attributes = { class: "found", "aria-label": `Person ${i + 1}`, autofocus: !i };
    return position(button(html("span", {}, `${i + 1}`), accepting(box), attributes), box, sides);
  }

  function submit() {
    if (!isWhole(read())) throw new Error(`The box needs all four edges, and ${MIN_SIDE} pixels a side or more.`);
    return read();
  }

  const image = frame.image && html("img", { src: frame.image.src, alt: "The frame", draggable: "false" });
  const stage = html("div", { class: "stage", hidden: !frame.width }, image, frame.people.map(offer), outline);
  stage.style.setProperty("--shape", `${frame.width / frame.height}`);
  followDrags(stage, sides, set);
  draw();
  const typed = html(
    "div",
    { class: "edges" },
    ["Left", "Top", "Right", "Bottom"].map((name, i) => field(name, edges[i])),
  );
  const whole = frame.width && row(button("Use the whole picture", accepting([0, 0, ...sides]), { class: "link" }));
  const body = [hint(advice(frame)), stage, typed, whole];
  return formDialog({ heading: "Pick the person", kind: "wide", body, action: "Search with this box", submit });
}

/** @param {Frame} frame */
function advice({ image, people }) {
  const found = people.length ? `Found ${count(people.length, "person", "people")}. Pick one, or drag` : "Drag";
  if (image) return `${found} a box around the person. You can also type its edges, in pixels.`;
  return `This browser can't show the picture's format. ${people.length ? "Pick a box, or type" : "Type"} the edges in pixels.`;
}

/** @type {(element: HTMLElement, box: Box, sides: number[]) => HTMLElement} */
function position(element, [x1, y1, x2, y2], sides) {
  const [left, top, width, height] = [x1, y1, x2 - x1, y2 - y1].map((n, i) => `${(100 * n) / sides[i % 2]}%`);
  Object.assign(element.style, { left, top, width, height });
  return element;
}

/** @type {(stage: HTMLElement, sides: number[], set: (box: Box) => void) => void} */
function followDrags(stage, sides, set) {
  stage.onpointerdown = (down) => {
    const shown = stage.getBoundingClientRect();
    /** @param {PointerEvent} event */
    const at = ({ clientX, clientY }) => [
      Math.round(((clientX - shown.left) / shown.width) * sides[0]),
      Math.round(((clientY - shown.top) / shown.height) * sides[1]),
    ];
    stage.onpointermove = (move) => {
      if (!move.buttons || Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < STILL) return;
      stage.setPointerCapture(down.pointerId); // only now, or a click would not reach an offered box
      const [[x1, y1], [x2, y2]] = [at(down), at(move)];
      set([Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)]);
    };
  };
  stage.onpointerup = stage.onpointercancel = () => (stage.onpointermove = null);
}
